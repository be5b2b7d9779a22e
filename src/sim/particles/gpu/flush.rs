//! Turns what has been recorded for an effect's emitters on the GPU into commands.

use super::{moves::NO_ROOM, particles::Movable};
use crate::{
    compile::Request,
    effect::{Meaning, Pass},
    gpu::{Blocker, Demand, Gpu, Mailbox, StepJob},
    level::MOST_CONTACTS,
    sim::{
        code::Programs,
        particles::common::{EffectStep, EmitterRun},
    },
};

/// An `emit` call in a loop is given room for this many passes by each particle, and for at least this many in all.
const PASSES_PER_PARTICLE: usize = 64;
const LEAST_PASSES: usize = 1 << 14;

/// Runs what has been recorded for an effect's emitters on the GPU, if anything has.
#[inline(always)]
pub fn flush_on_gpu(step: &mut EffectStep<impl Movable>) {
    if step.residency.has_work {
        step.uncharged(|step| encode(step));
    }
}

#[inline(never)]
fn encode(step: &mut EffectStep<impl Movable>) {
    run_upkeep(step);
    let gpu = &mut step.world.gpu();
    let has_requests = collect_requests(step, gpu).is_some();
    for (index, EmitterRun { code, particles, .. }) in step.emitters.iter_mut().enumerate() {
        let Some(on_gpu) = particles.on_gpu_mut().filter(|on_gpu| !on_gpu.queued.is_empty()) else { continue };
        let passes = code.programs.passes.each_ref();
        let job = StepJob {
            emitters: &step.effect.emitters,
            index,
            instances: &on_gpu.queued,
            passes: passes.map(|pass| (&pass.queue, pass.traits.as_ref().map_or(&[][..], |traits| &traits.meanings))),
            measuring: &on_gpu.measuring,
            requests: &step.residency.requests,
            level: &step.world.level.read_recursive(),
        };
        if !(has_requests && on_gpu.pool.fit(gpu).and_then(|()| on_gpu.pool.step(gpu, &job)).is_some()) {
            step.residency.new_blocker = Some(Blocker::of_device(step.effect, index, NO_ROOM));
        }
        code.programs.clear_queues();
        on_gpu.queued.clear();
        on_gpu.measuring.clear();
    }
    gpu.submit_if_long();
    step.residency.prewarming = prewarming_family(step);
    step.residency.has_work = false;
    step.residency.needs_report = true;
}

/// The serial number of the family that has been recorded last, if it is taking steps that its script has asked for with
/// `prewarm`.
fn prewarming_family(step: &EffectStep<impl Movable>) -> Option<u64> {
    let number = step.effect_state.last_recorded.filter(|&number| step.instances[number].prewarm_left > 0)?;
    let root = (0..=number).map(|at| &step.instances[at]).rfind(|instance| instance.family.is_root())?;
    root.late_start.is_none().then_some(root.family.order.root)
}

/// Runs the [upkeep](crate::sim::code::Upkeep) that is queued for an effect's emitters on the GPU.
pub fn run_upkeep(EffectStep { emitters, residency, world, effect, .. }: &mut EffectStep<impl Movable>) {
    for (index, EmitterRun { code, particles, .. }) in emitters.iter_mut().enumerate() {
        let Some(on_gpu) = particles.on_gpu_mut() else { continue };
        code.upkeep.drain(|queue| {
            residency.needs_report = true;
            if on_gpu.pool.run_pass(&mut world.gpu(), queue, &[], &world.level.read_recursive()).is_none() {
                residency.new_blocker = Some(Blocker::of_device(effect, index, NO_ROOM));
            }
        });
    }
}

/// Hands the `emit` calls of the last step to the instances that are queued. `None` if the device has no room.
fn collect_requests(step: &mut EffectStep<impl Movable>, gpu: &mut Gpu) -> Option<()> {
    let span_count = step.residency.serials.len();
    let mut mailboxes = Vec::new();
    let mut demand = Demand::default();
    for (index, run) in step.emitters.iter_mut().enumerate() {
        mailboxes.extend(step.residency.serials.iter().map(|&serial| Mailbox { serial, step: 0 }));
        let Some(on_gpu) = run.particles.on_gpu_mut() else { continue };
        for queued in &mut on_gpu.queued {
            queued.step.mailbox = (index * span_count) as u32 + queued.step.span;
            mailboxes[queued.step.mailbox as usize].step = queued.step.step;
        }
        add_demand(&run.code.programs, on_gpu.pool.places(), &mut demand);
    }
    demand.calls = demand.calls.min(step.world.limits.emit_calls);
    step.residency.requests.collect(gpu, demand, &mailboxes, span_count)
}

/// Adds the most `emit` calls that the particles in so many `places` are likely to make.
fn add_demand(programs: &Programs, places: usize, demand: &mut Demand) {
    for pass in [Pass::Spawn, Pass::Update, Pass::OnCollide, Pass::OnDeath] {
        let state = &programs.passes[pass as usize];
        let Some((kernel, traits)) = state.queue.kernel().zip(state.traits.as_ref()) else { continue };
        let runs = places * if pass == Pass::OnCollide { MOST_CONTACTS as usize } else { 1 };
        for (meaning, action) in traits.meanings.iter().zip(&kernel.program().actions) {
            let Meaning::Request(Request::Emit { values, .. }) = meaning else { continue };
            demand.calls += if action.scope.is_some() { LEAST_PASSES.max(runs * PASSES_PER_PARTICLE) } else { runs };
            demand.values = demand.values.max(values.len());
        }
    }
}
