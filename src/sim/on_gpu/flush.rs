//! Turns what has been recorded for an effect's emitters on the GPU into commands.

use super::{moves::NO_ROOM, upkeep::run_upkeep};
use crate::{
    compile::Request,
    effect::{Meaning, Pass},
    gpu::{Demand, Gpu, Mailbox, StepJob},
    level::MOST_CONTACTS,
    sim::{emitter::EmitterShared, loaded::Loaded, step::Step, world::World},
};

/// An `emit` call in a loop is given room for this many passes by each particle, and for at least this many in all.
const PASSES_PER_PARTICLE: usize = 64;
const LEAST_PASSES: usize = 1 << 14;

#[inline(never)]
pub fn flush_resident(step: &mut Step) {
    step.uncharged(usize::MAX, |Step { loaded, world, .. }| {
        run_upkeep(loaded, world);
        let gpu = &mut world.gpu();
        let has_requests = collect_requests(loaded, gpu, world).is_some();
        for index in 0..loaded.emitters.len() {
            if loaded.emitters[index].resident.as_ref().is_some_and(|resident| !resident.queued.is_empty()) {
                if !(has_requests && step_emitter(loaded, index, gpu, world).is_some()) {
                    loaded.residency.mishap = Some((index, loaded.shortage(index, NO_ROOM)));
                }
                clear_queues(&mut loaded.emitters[index]);
            }
        }
        gpu.submit_if_long();
        loaded.residency.has_work = false;
        loaded.residency.has_news = true;
    });
}

fn collect_requests(loaded: &mut Loaded, gpu: &mut Gpu, world: &World) -> Option<()> {
    let Loaded { emitters, residency, .. } = loaded;
    let span_count = residency.serials.len();
    let mut mailboxes = Vec::new();
    let mut demand = Demand::default();
    for (index, shared) in emitters.iter_mut().enumerate() {
        mailboxes.extend(residency.serials.iter().map(|&serial| Mailbox { serial, step: 0 }));
        for queued in shared.resident.iter_mut().flat_map(|resident| &mut resident.queued) {
            queued.step.mailbox = (index * span_count) as u32 + queued.step.span;
            mailboxes[queued.step.mailbox as usize].step = queued.step.step;
        }
        add_demand(shared, &mut demand);
    }
    demand.calls = demand.calls.min(world.limits.emit_calls);
    residency.requests.collect(gpu, demand, &mailboxes, span_count)
}

/// Adds the most that an emitter's particles are likely to ask for.
fn add_demand(shared: &EmitterShared, demand: &mut Demand) {
    let Some(resident) = &shared.resident else { return };
    for pass in [Pass::Spawn, Pass::Update, Pass::OnCollide, Pass::OnDeath] {
        let state = &shared.programs.passes[pass as usize];
        let Some((kernel, traits)) = state.queue.kernel().zip(state.traits.as_ref()) else { continue };
        let runs = resident.pool.places() * if pass == Pass::OnCollide { MOST_CONTACTS as usize } else { 1 };
        for (meaning, action) in traits.meanings.iter().zip(&kernel.program().actions) {
            let Meaning::Request(Request::Emit { values, .. }) = meaning else { continue };
            demand.calls += if action.scope.is_some() { LEAST_PASSES.max(runs * PASSES_PER_PARTICLE) } else { runs };
            demand.values = demand.values.max(values.len());
        }
    }
}

fn step_emitter(loaded: &mut Loaded, index: usize, gpu: &mut Gpu, world: &World) -> Option<()> {
    let EmitterShared { resident, programs, .. } = &mut loaded.emitters[index];
    let resident = resident.as_mut()?;
    let passes = programs.passes.each_ref();
    let job = StepJob {
        emitters: &loaded.effect.emitters,
        index,
        instances: &resident.queued,
        passes: passes.map(|pass| (&pass.queue, pass.traits.as_ref().map_or(&[][..], |traits| &traits.meanings))),
        measuring: &resident.measuring,
        requests: &loaded.residency.requests,
        level: &world.level.read_recursive(),
    };
    resident.pool.fit(gpu)?;
    resident.pool.step(gpu, &job)
}

fn clear_queues(shared: &mut EmitterShared) {
    shared.programs.passes.iter_mut().for_each(|pass| pass.queue.clear());
    if let Some(resident) = &mut shared.resident {
        resident.queued.clear();
        resident.measuring.clear();
    }
}
