//! Times Moonspark beside its peers. `make bench` installs them and runs this; words after `--` choose the parts.

mod calls;
mod chart;
mod compute;
mod dissolve;
mod drawing;
#[cfg(target_arch = "x86_64")]
mod fused;
mod gallery;
mod game;
#[path = "../../tests/heap/mod.rs"]
mod heap;
mod scaling;
mod sharing;
mod steady;
mod world;

use std::{process::Command, time::Instant};

use moonspark::{Config, Frame, Play, Runtime, Tier};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");
const ROUNDS: usize = 5;

/// An effect to time.
#[derive(Clone, Copy)]
struct Work {
    script: &'static str,
    rate: Option<f64>,
    /// A boolean param to turn on.
    switch: Option<&'static str>,
    instances: usize,
    threads: usize,
    tier: Tier,
    machine_code: bool,
    blend: f32,
}

const FOUNTAIN: Work = Work {
    script: "fountain",
    rate: None,
    switch: None,
    instances: 1,
    threads: 1,
    tier: Tier::Simd,
    machine_code: true,
    blend: 1.0,
};
const SWARM: Work = Work { rate: Some(25.0), instances: 2000, ..FOUNTAIN };
const SPARK: Work = Work { script: "spark", ..FOUNTAIN };
const SMALL_SPARKS: Work = Work { script: "spark", ..SWARM };
const MILLION: Work = Work { rate: Some(500_000.0), ..SPARK };
const SPECKS: Work = Work { script: "specks", ..FOUNTAIN };
const SWIRL: Work = Work { script: "swirl", ..FOUNTAIN };
const WELLS: Work = Work { script: "wells", ..FOUNTAIN };
const SHORT_LIST: Work = Work { script: "short_list", ..FOUNTAIN };
const LOOKUP: Work = Work { script: "lookup", instances: 100, ..FOUNTAIN };

/// Of 120 steps, each with its frame, after 200 more.
struct Run {
    mean: f64,
    slowest: f64,
    allocations: usize,
    bytes: usize,
    frame: Frame,
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Work {
    fn run(self) -> Run {
        let (mut config, before) = (Config::default(), heap::usage().1);
        (config.seed, config.threads, config.tier) = (Some(0), self.threads, Some(self.tier));
        config.machine_code &= self.machine_code;
        let (mut runtime, mut frame) = (Runtime::new(config), Frame::new());
        let effect = runtime.load(format!("{HERE}/effects/{}.lua", self.script)).unwrap();
        for _ in 0..self.instances {
            let id = runtime.play(effect, Play::at([640.0, 360.0])).unwrap();
            self.rate.into_iter().for_each(|rate| runtime.instance(id).unwrap().set("rate", rate).unwrap());
            self.switch.into_iter().for_each(|name| runtime.instance(id).unwrap().set(name, true).unwrap());
        }
        let mut step = || {
            milliseconds(|| {
                runtime.step();
                runtime.write_frame_at(&mut frame, self.blend);
            })
        };
        for _ in 0..200 {
            step();
        }
        let allocations = heap::usage().0;
        let times: [f64; 120] = std::array::from_fn(|_| step());
        let (allocations, bytes) = (heap::usage().0 - allocations, heap::usage().1.saturating_sub(before));
        assert!(runtime.take_events().is_empty());
        Run {
            mean: times.iter().sum::<f64>() / 120.0,
            slowest: times.into_iter().fold(0.0, f64::max),
            allocations,
            bytes,
            frame,
        }
    }

    fn time(self) -> f64 {
        self.run().mean
    }
}

/// Runs a peer that prints its milliseconds and its count of particles, which must be about `particles`.
fn peer(program: &str, args: &[&str], particles: f64) -> f64 {
    let done = Command::new(program).args(args).current_dir(HERE).output().expect("`make bench` installs the peers");
    let numbers: Vec<f64> = String::from_utf8_lossy(&done.stdout).split_whitespace().flat_map(str::parse).collect();
    assert!(matches!(numbers[..], [_, count] if (count / particles - 1.0).abs() < 0.05), "{program}: {done:?}");
    numbers[0]
}

fn love(args: &[&str]) -> f64 {
    peer("xvfb-run", &[&["-a", "love", "love"], args].concat(), 1e5)
}

/// A fountain that is stepped and drawn in LÖVE, by its own particle system and by the binding.
fn in_love() {
    // Cargo builds the shared library beside this program.
    let library = format!("LD_LIBRARY_PATH={}", std::env::current_exe().unwrap().parent().unwrap().display());
    println!("\n| particles | LuaJIT's compiler | LÖVE's own | the binding | times faster |\n|---|---|---|---|---|");
    for (count, jit) in [1e3, 1e4, 1e5].into_iter().flat_map(|count| [(count, "jit"), (count, "nojit")]) {
        let time = |by| peer("env", &[&library, "xvfb-run", "-a", "love", "love", by, &count.to_string(), jit], count);
        let Medians { theirs, ours, ratio } = Medians::of(|| time("own"), || time("binding"));
        println!("| {count} | {jit} | {theirs:.2} ms | {ours:.2} ms | {ratio:.2} |");
    }
}

#[derive(Default)]
struct Table {
    /// Each comparison's name and ratio.
    bars: Vec<(&'static str, f64)>,
}

/// Of two things that were timed in turn.
struct Medians {
    theirs: f64,
    ours: f64,
    ratio: f64,
}

impl Medians {
    fn of(mut theirs: impl FnMut() -> f64, mut ours: impl FnMut() -> f64) -> Self {
        let rounds = [(); ROUNDS].map(|()| [theirs(), ours()]);
        let of = |pick: fn([f64; 2]) -> f64| median(rounds.map(pick).into());
        Self { theirs: of(|[theirs, _]| theirs), ours: of(|[_, ours]| ours), ratio: of(|[theirs, ours]| theirs / ours) }
    }
}

/// Times two things in turn, prints their row, and gives how many times faster ours is.
fn print_row(name: &str, theirs: impl FnMut() -> f64, ours: impl FnMut() -> f64) -> f64 {
    let Medians { theirs, ours, ratio } = Medians::of(theirs, ours);
    println!("| {name} | {theirs:.2} ms | {ours:.2} ms | {ratio:.2} |");
    ratio
}

impl Table {
    fn compare(&mut self, name: &'static str, theirs: impl FnMut() -> f64, ours: impl FnMut() -> f64) {
        self.bars.push((name, print_row(name, theirs, ours)));
    }
}

fn simulation(table: &mut Table) {
    let luajit = || peer("luajit", &["luajit.lua"], 1e5);
    table.compare("fountain, against LÖVE", || love(&["fountain", "1"]), || FOUNTAIN.time());
    table.compare("2,000 fountains, against LÖVE", || love(&["fountain", "2000"]), || SWARM.time());
    table.compare("sparks, against LuaJIT with FFI", luajit, || SPARK.time());
    #[cfg(target_arch = "x86_64")]
    if let Some(mut sparks) = fused::Sparks::new(100_000) {
        let mut steps = |count: u32| milliseconds(|| (0..count).for_each(|_| sparks.step())) / f64::from(count);
        table.compare("sparks, against hand-fused AVX2", || (steps(200), steps(120)).1, || SPARK.time());
    }
    // The VM tier is no peer, so the chart has no bar for it.
    print_row("a rich rule, against the VM tier", || Work { tier: Tier::Lua, ..SWIRL }.time(), || SWIRL.time());
}

fn typical(measure: &mut dyn FnMut() -> f64) -> f64 {
    median((0..ROUNDS).map(|_| measure()).collect())
}

/// What a change to the Lua costs that should make no difference.
fn cliffs() {
    println!("\n| change | before | after | times the cost | allocations after |\n|---|---|---|---|---|");
    let changes = [
        ("a list's length changes in every step", WELLS, Work { switch: Some("changing"), ..WELLS }),
        ("a list of 30 items grows to 33", SHORT_LIST, Work { switch: Some("longer"), ..SHORT_LIST }),
        ("pairs for ipairs", WELLS, Work { switch: Some("pairs"), ..WELLS }),
        ("a tick beside a table of 4,096 items", LOOKUP, Work { script: "lookup_with_tick", ..LOOKUP }),
    ];
    for (name, before, after) in changes {
        let Medians { theirs, ours, ratio } = Medians::of(|| after.time(), || before.time());
        println!("| {name} | {ours:.3} ms | {theirs:.3} ms | {ratio:.2} | {} |", after.run().allocations);
    }
}

/// What behaviors cost, over the same lines in an emitter's own rule.
fn behaviors() {
    println!("\n| particles | own rule | behaviors | times the cost |\n|---|---|---|---|");
    for (name, work) in [("100,000 in one instance", FOUNTAIN), ("50 in each of 2,000 instances", SWARM)] {
        let time = |script| Work { script, ..work }.time();
        let Medians { theirs, ours, ratio } = Medians::of(|| time("behaviors"), || time("own_rules"));
        println!("| {name} | {ours:.2} ms | {theirs:.2} ms | {ratio:.2} |");
    }
}

fn on_a_gpu() {
    let Some(mut screen) = drawing::Screen::gpu() else { return println!("\nThere is no GPU to draw on.") };
    println!("\n| on {} | upload and draw | draw alone |\n|---|---|---|", screen.adapter);
    for (name, work) in [("100,000 specks", SPECKS), ("2,000 fountains", SWARM), ("1,000,000 sparks", MILLION)] {
        let frame = work.run().frame;
        let [both, alone] = [true, false].map(|uploading| typical(&mut || screen.time(&frame, 100, uploading)));
        println!("| {name} | {both:.2} ms | {alone:.2} ms |");
    }
}

fn costs() {
    let each = |run: Run| run.mean / run.frame.sprites().len() as f64;
    println!("\n| measure | result |\n|---|---|");
    println!(
        "| 1,000,000 sparks: cost a particle, over that at 100,000 | {:.2} |",
        typical(&mut || each(MILLION.run()) / each(SPARK.run()))
    );
    println!(
        "| 1,000,000 sparks: speed on two threads, over one | {:.2} |",
        typical(&mut || MILLION.time() / Work { threads: 2, ..MILLION }.time())
    );
    let million = MILLION.run();
    println!(
        "| 1,000,000 sparks: bytes a particle, frame included | {} |",
        million.bytes / million.frame.sprites().len()
    );
    for (name, work) in [("fountain", FOUNTAIN), ("2,000 fountains", SWARM), ("sparks", SPARK), ("a rich rule", SWIRL)]
    {
        let allocations = [1, 2].map(|threads| Work { threads, ..work }.run().allocations);
        println!("| {name}: allocations in 120 steps and frames, on one thread and on two | {allocations:?} |");
        println!(
            "| {name}: cost with no machine code, over with it | {:.2} |",
            typical(&mut || Work { machine_code: false, ..work }.time() / work.time())
        );
        println!(
            "| {name}: slowest step and frame, over the mean | {:.2} |",
            typical(&mut || Some(work.run()).map_or(0.0, |run| run.slowest / run.mean))
        );
        println!(
            "| {name}: cost when drawn between steps, over at a step | {:.2} |",
            typical(&mut || Work { blend: 0.5, ..work }.time() / work.time())
        );
    }
    println!(
        "| sparks: cost as 2,000 instances, over as one | {:.2} |",
        typical(&mut || SMALL_SPARKS.time() / SPARK.time())
    );
    println!(
        "| sparks as 2,000 instances: speed on two threads, over one | {:.2} |",
        typical(&mut || SMALL_SPARKS.time() / Work { threads: 2, ..SMALL_SPARKS }.time())
    );
    println!("| 2,000 fountains: draw calls | {} |", SWARM.run().frame.batches().len());

    // Ten copies of an emitter with a rule make a script of 200 lines.
    let one = std::fs::read_to_string(format!("{HERE}/effects/swirl.lua")).unwrap();
    let copy = |n| {
        format!(
            "(function() {} end)(),\n",
            one.trim_end().replace("fx.emitter {", &format!("fx.emitter {{ name = 'n{n}',"))
        )
    };
    let script = format!("return fx.effect {{ {}}}", (0..10).map(copy).collect::<String>());
    let mut runtime = Runtime::default();
    let (long, short) = (runtime.load_str("long.lua", &script).unwrap(), runtime.load_str("short.lua", &one).unwrap());
    runtime.play(long, Play::at([0.0; 2])).unwrap();
    runtime.step();
    let reload = median((0..50).map(|_| milliseconds(|| runtime.reload(long).unwrap())).collect());
    println!("| reloading a script of {} lines and ten rules | {reload:.1} ms |", script.lines().count());
    let play = milliseconds(|| (0..10_000).for_each(|_| drop(runtime.play(short, Play::at([0.0; 2])))));
    println!("| playing an instance | {:.2} µs |", play / 10.0);
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let (wanted, mut table) =
        (|part: &str| words.is_empty() || words.iter().any(|word| word == part), Table::default());
    if wanted("game") {
        game::game();
    }
    if wanted("gallery") {
        gallery::gallery();
    }
    if wanted("simulation") || wanted("drawing") {
        println!("| work | peer | Moonspark | times faster |\n|---|---|---|---|");
    }
    if wanted("simulation") {
        simulation(&mut table);
    }
    if wanted("drawing") {
        let (mut screen, frame) = (drawing::Screen::software(), SPECKS.run().frame);
        table.compare("drawing, against LÖVE", || love(&["specks"]), || screen.time(&frame, 10, true));
        println!("\nMoonspark drew on {}.", screen.adapter);
    }
    if wanted("sharing") {
        sharing::sharing();
    }
    if wanted("love") {
        in_love();
    }
    if wanted("dissolve") {
        dissolve::dissolve();
    }
    if wanted("compute") {
        compute::compute();
    }
    if wanted("cliffs") {
        cliffs();
        scaling::scaling();
    }
    if wanted("calls") {
        calls::calls();
    }
    if wanted("behaviors") {
        behaviors();
    }
    if wanted("world") {
        world::world();
    }
    if wanted("steady") {
        steady::steady();
    }
    if wanted("gpu") {
        on_a_gpu();
    }
    if wanted("costs") {
        costs();
    }
    if wanted("simulation") && wanted("drawing") {
        let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/performance.svg");
        std::fs::write(path, chart::svg(&table.bars)).unwrap();
        println!("\nThe chart is in {path}.");
    }
}
