//! What could make one frame of a game longer than the others: an effect's first play, and snapshots.

use std::hint::black_box;

use moonspark::{Config, EffectId, Frame, Play, Runtime};

use crate::{HERE, Medians, heap, milliseconds};

fn runtime() -> Runtime {
    let mut config = Config::default();
    (config.seed, config.threads) = (Some(0), 1);
    Runtime::new(config)
}

/// The slowest update and frame in the first half second of an instance, in milliseconds.
fn slowest_frame(runtime: &mut Runtime, effect: EffectId, frame: &mut Frame) -> f64 {
    runtime.play(effect, Play::at([640.0, 360.0])).unwrap();
    let time = |_| {
        milliseconds(|| {
            runtime.update(0.0166);
            runtime.write_frame(frame);
        })
    };
    let slowest = (0..30).map(time).fold(0.0, f64::max);
    runtime.remove_all();
    slowest
}

/// The slowest frame of any effect of the gallery, when each has been played so many times before.
fn hitch(plays_before: usize) -> f64 {
    let (mut runtime, mut frame) = (runtime(), Frame::new());
    let scripts = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts")).unwrap();
    let of_script = |path| {
        let effect = runtime.load(path).unwrap();
        (0..plays_before).for_each(|_| _ = slowest_frame(&mut runtime, effect, &mut frame));
        slowest_frame(&mut runtime, effect, &mut frame)
    };
    scripts.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).map(of_script).fold(0.0, f64::max)
}

/// 100,000 sparks, shared among some instances.
fn sparks(instances: u32) -> Runtime {
    let mut runtime = runtime();
    let effect = runtime.load(format!("{HERE}/effects/spark.lua")).unwrap();
    for _ in 0..instances {
        let id = runtime.play(effect, Play::at([640.0, 360.0])).unwrap();
        runtime.instance(id).unwrap().set("rate", 50_000 / instances).unwrap();
    }
    (0..200).for_each(|_| runtime.step());
    runtime
}

fn mean_of_twenty(mut work: impl FnMut()) -> f64 {
    milliseconds(|| (0..20).for_each(|_| work())) / 20.0
}

/// The plain copy is of as many bytes as a snapshot of a single instance takes.
pub fn steady() {
    println!("\n| work | its time | against | its time | times the cost |\n|---|---|---|---|---|");
    let row = |work: &str, against: &str, this: &mut dyn FnMut() -> f64, other: &mut dyn FnMut() -> f64| {
        let Medians { theirs, ours, ratio } = Medians::of(this, other);
        println!("| {work} | {theirs:.2} ms | {against} | {ours:.2} ms | {ratio:.2} |");
    };
    row(
        "The slowest frame as each effect of the gallery is first played",
        "its second play",
        &mut || hitch(0),
        &mut || hitch(1),
    );

    let (mut one, mut many) = (sparks(1), sparks(2000));
    let before = heap::usage().1;
    let snapshot = one.snapshot();
    let bytes = vec![1u8; heap::usage().1 - before];
    let against = format!("a copy of {} bytes a particle", bytes.len() / one.stats().particles);
    let mut copy = || mean_of_twenty(|| drop(black_box(bytes.clone())));
    row("A snapshot of 100,000 sparks", &against, &mut || mean_of_twenty(|| drop(one.snapshot())), &mut copy);
    row("Restoring them", "the same copy", &mut || mean_of_twenty(|| one.restore(&snapshot).unwrap()), &mut copy);
    row(
        "A snapshot of them as 2,000 instances",
        "the same copy",
        &mut || mean_of_twenty(|| drop(many.snapshot())),
        &mut copy,
    );
}
