//! Runs all that has been recorded for an effect. That is usually once a step, when all its instances have been.

use super::{collision::collide, deaths::deaths, on_gpu::flush_resident, spawn::spawn, step::Step, update::update};
use crate::clock::Stopwatch;

#[inline(never)]
pub fn flush(step: &mut Step) {
    for emitter in 0..step.loaded.emitters.len() {
        if !std::mem::take(&mut step.loaded.emitters[emitter].has_work) {
            continue;
        }
        let stopwatch = step.work.is_timed.then(Stopwatch::start);
        let load = step.loaded.emitters[emitter].load();
        spawn(step, emitter);
        update(step, emitter);
        collide(step, emitter);
        deaths(step, emitter, load);

        let shared = &mut step.loaded.emitters[emitter];
        shared.spawn.clear();
        shared.programs.passes.iter_mut().filter(|pass| !pass.queue.is_empty()).for_each(|pass| pass.queue.clear());
        step.world.freed += load.saturating_sub(shared.load());
        step.world.live = step.world.live - load + shared.load();
        shared.counts.time += stopwatch.map(Stopwatch::elapsed).unwrap_or_default();
    }
    if step.loaded.residency.has_work {
        flush_resident(step);
    }
    step.loaded.may_trap = false;
}
