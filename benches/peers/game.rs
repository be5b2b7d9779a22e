//! A game's frame: a hundred different effects that move, and one-shots that are played in every frame.

use std::{fs, path::PathBuf};

use moonspark::{Config, EffectId, Frame, InstanceId, Play, Runtime};

use crate::{HERE, Medians, milliseconds, typical};

const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts");
/// Each of these would outweigh all the other effects.
const HEAVY: [&str; 4] = ["galaxy", "flock", "portal", "neon_arena"];
const EFFECTS: usize = 100;
const HITS_PER_FRAME: usize = 30;
const FRAMES: u32 = 120;

struct Game {
    runtime: Runtime,
    frame: Frame,
    /// Each effect has one instance, which is played again when it has finished.
    playing: Vec<(EffectId, Option<InstanceId>)>,
    hit: Option<EffectId>,
    frames: u32,
}

/// The gallery, as many times over as it takes. Each is loaded by itself, and so shares no code with its copies.
fn scripts() -> Vec<PathBuf> {
    let mut scripts: Vec<_> = fs::read_dir(GALLERY).unwrap().map(|entry| entry.unwrap().path()).collect();
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "lua"));
    scripts.retain(|path| !HEAVY.iter().any(|heavy| path.file_stem().unwrap() == *heavy));
    scripts.sort();
    scripts.into_iter().cycle().take(EFFECTS).collect()
}

impl Game {
    fn new(scripts: &[PathBuf], has_hits: bool, change: impl Fn(&mut Config)) -> Self {
        let mut config = Config::default();
        (config.seed, config.threads) = (Some(0), 1);
        change(&mut config);
        let mut runtime = Runtime::new(config);
        let playing = scripts.iter().map(|path| (runtime.load(path).unwrap(), None)).collect();
        let hit = has_hits.then(|| runtime.load(format!("{HERE}/effects/hit.lua")).unwrap());
        let mut game = Self { runtime, frame: Frame::new(), playing, hit, frames: 0 };
        game.time();
        game
    }

    /// The mean milliseconds of a frame: the host's calls, a step, and writing the frame.
    fn time(&mut self) -> f64 {
        milliseconds(|| (0..FRAMES).for_each(|_| self.play_frame())) / f64::from(FRAMES)
    }

    fn play_frame(&mut self) {
        let Self { runtime, frame, playing, hit, frames } = self;
        *frames += 1;
        for (number, (effect, id)) in playing.iter_mut().enumerate() {
            let (sine, cosine) = (*frames as f32 / 30.0 + number as f32).sin_cos();
            let place = [640.0 + 150.0 * cosine, 360.0 + 150.0 * sine];
            match id.and_then(|id| runtime.instance(id)) {
                Some(mut instance) => instance.move_to(place),
                None => *id = Some(runtime.play(*effect, Play::at(place)).unwrap()),
            }
        }
        for (number, &hit) in (0..HITS_PER_FRAME).zip(hit.iter().cycle()) {
            runtime.play(hit, Play::at([40.0 * number as f32, 360.0])).unwrap();
        }
        runtime.step();
        runtime.write_frame(frame);
        runtime.take_events();
    }
}

pub fn game() {
    let scripts = scripts();
    println!("| a game's frame | sprites | vertices | one thread | two threads | times faster | no machine code |");
    println!("|---|---|---|---|---|---|---|");
    let loads: [(&str, &[PathBuf], bool); 3] = [
        ("100 effects and 30 hits a frame", &scripts, true),
        ("100 effects", &scripts, false),
        ("30 hits a frame", &[], true),
    ];
    for (name, scripts, has_hits) in loads {
        let [mut one, mut two] = [1, 2].map(|threads| Game::new(scripts, has_hits, |config| config.threads = threads));
        let Medians { theirs, ours, ratio } = Medians::of(|| one.time(), || two.time());
        let mut interpreted = Game::new(scripts, has_hits, |config| config.machine_code = false);
        let interpreted = typical(&mut || interpreted.time());
        let [sprites, vertices] = [one.frame.sprites().len(), one.frame.vertices().len()];
        println!(
            "| {name} | {sprites} | {vertices} | {theirs:.2} ms | {ours:.2} ms | {ratio:.2} | {interpreted:.2} ms |"
        );
    }
    let load_all = || {
        let mut runtime = Runtime::default();
        milliseconds(|| scripts.iter().for_each(|path| _ = runtime.load(path).unwrap())) / EFFECTS as f64
    };
    println!("\nLoading and compiling one of the effects takes {:.1} ms.\n", typical(&mut { load_all }));
}
