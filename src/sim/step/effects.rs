//! Takes each effect through a step, as a job that any thread may do.
//!
//! An effect has its own VM, code and particles, and only reads the world. All that effects share is the particle budget,
//! which is [shared out](Shares), and the host's log and files, which [wait their turn](crate::threads::on_host_thread).

use std::time::Duration;

use slotmap::DefaultKey;
use smallvec::SmallVec;

use super::{
    preview::drive,
    record::move_and_record,
    simulation::{Cast, Simulation},
};
use crate::{
    clock::Stopwatch,
    prefetch::{prefetch, prefetch_item},
    sim::{
        loaded::Loaded,
        particles::{Step, device, flush},
        state::{EffectState, Instance},
    },
    threads::OwnedItems,
    timing::Timing,
};

/// Instances of an effect that are recorded between looks at its time limit.
const INSTANCES_PER_CHECK: usize = 64;
/// Threads share out the effects if all but the costliest took this long in their last step.
const WORTH_SHARING: Duration = Duration::from_micros(150);

fn takes_step(cast: Cast, instance: &Instance, state: &EffectState) -> bool {
    let is_cast = match cast {
        Cast::All => instance.is_showing() && instance.paused.is_none() && !(instance.is_held | state.usage.is_slowed),
        Cast::New { .. } => instance.awaits_first_step(),
    };
    is_cast && state.overrun.is_none() && instance.fault.is_none()
}

/// Runs `drive` for each driven instance of the cast. It may change the world, so it comes before any effect's step.
pub(super) fn drive_previews(simulation: &mut Simulation, cast: Cast) {
    if !simulation.effects.values().any(|loaded| loaded.effect.drive.is_some()) {
        return;
    }
    // The effect whose time is running, and the calls since it resumed. Reading the clock takes as long as a short `drive`.
    let (mut stopwatch, mut running, mut calls) = (Stopwatch::start(), None, 0);
    for number in 0..simulation.instances.len() {
        let Some(key) = simulation.instances.get(number).filter(|it| it.driven).map(|it| it.effect) else { continue };
        if let Some(last) = running.take_if(|last| *last != key || calls == INSTANCES_PER_CHECK) {
            charge(&mut simulation.step_of(last), &mut stopwatch);
        }
        let (instance, Loaded { effect, state, .. }) =
            (&mut simulation.instances[number], &mut simulation.effects[key]);
        if effect.drive.is_some() && !instance.is_early && takes_step(cast, instance, state) {
            if running.replace(key).is_none() {
                state.time_budget.resume(stopwatch);
                calls = 0;
            }
            (instance.driven_steps, calls) = (instance.driven_steps + 1, calls + 1);
            drive(simulation, number);
        }
    }
    running.into_iter().for_each(|last| charge(&mut simulation.step_of(last), &mut stopwatch));
}

/// Records each effect's part of the cast in the order played, and runs the effect's queues.
pub(super) fn step_effects(simulation: &mut Simulation, timing: Timing, cast: Cast) {
    let Simulation { world, budget, shares, effects, instances, owners, workspaces, .. } = simulation;
    for run in instances.chunk_by(|a, b| a.effect == b.effect) {
        let first = instances.element_offset(&run[0]).expect("it is one of the instances");
        effects[run[0].effect].roster.push(first..first + run.len());
    }
    let mut jobs: SmallVec<[(DefaultKey, &mut Loaded); 32]> =
        effects.iter_mut().filter(|(_, loaded)| !loaded.roster.is_empty()).collect();
    owners.resize(instances.len(), 0);
    let (mut total, mut costliest) = (Duration::ZERO, Duration::ZERO);
    for (place, (_, loaded)) in (0..).zip(&jobs) {
        loaded.roster.iter().for_each(|numbers| owners[numbers.clone()].fill(place));
        (total, costliest) = (total + loaded.state.usage.step_before, costliest.max(loaded.state.usage.step_before));
    }
    // Commands for a GPU keep their order, and stay on the thread that the device may belong to.
    let uses_gpu = |job: &(_, &mut Loaded)| job.1.emitters.iter().any(|run| device::holds(&run.particles));
    let is_large = total - costliest >= WORTH_SHARING && !(world.gpu.is_some() && jobs.iter().any(uses_gpu));

    shares.open(std::mem::take(budget), jobs.len());
    let own_instances = OwnedItems::partition(instances, owners, jobs.len() as u32);
    let (world, jobs) = (&*world, jobs.iter_mut().zip(own_instances));
    world.cpu.threads.run_jobs(is_large, jobs, workspaces, |work, place, ((key, loaded), instances)| {
        let mut stopwatch = Stopwatch::start();
        let mut roster = std::mem::take(&mut loaded.roster);
        shares.with_share(place, |budget| {
            let step = &mut loaded.step(*key, instances, world, budget, work);
            step_effect(step, roster.drain(..).flatten(), timing, cast, &mut stopwatch);
        });
        loaded.roster = roster;
    });
    *budget = shares.close();
    let (first, others) = workspaces.split_first_mut().expect("there is one for each thread");
    others.iter_mut().for_each(|work| first.listed.append(&mut work.listed));
}

fn step_effect(
    step: &mut Step,
    numbers: impl Iterator<Item = usize>,
    timing: Timing,
    cast: Cast,
    stopwatch: &mut Stopwatch,
) {
    step.effect_state.time_budget.resume(*stopwatch);
    for run in &*step.emitters {
        run.code.programs.prefetch();
        prefetch(run.states.as_ptr());
    }
    for (count, number) in (1..).zip(numbers) {
        let instance = step.instances.get_mut(number);
        prefetch_item(std::ptr::from_ref(instance).wrapping_add(2).cast::<[u8; Instance::HOT_BYTES]>());
        if takes_step(cast, instance, step.effect_state) {
            if std::mem::replace(&mut instance.is_early, cast == Cast::New { is_early: true }) {
                instance.last_step = step.world.steps;
            } else {
                step.effect_state.last_recorded = Some(number);
                move_and_record(step, number, timing);
            }
        }
        if count % INSTANCES_PER_CHECK == 0 {
            charge(step, stopwatch);
            step.effect_state.time_budget.resume(*stopwatch);
        }
    }
    if step.effect_state.last_recorded.is_some() {
        flush(step);
    }
    charge(step, stopwatch);
}

/// Charges an effect for the time since its time budget resumed, and starts the next lap.
pub fn charge(Step { effect, script, effect_state: state, .. }: &mut Step, stopwatch: &mut Stopwatch) {
    state.usage.total += stopwatch.lap();
    state.time_budget.pause(*stopwatch);
    if state.time_budget.ran_out() && state.last_recorded.is_some() && script.vm.has_functions() {
        state.overrun.get_or_insert_with(|| script.vm.out_of_time(effect.place, &state.time_budget));
    }
}
