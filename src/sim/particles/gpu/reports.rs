//! Asks the GPU how each step went, and takes its answers once they have come.

use std::time::Duration;

use super::{
    faults::take_fault,
    flush::run_upkeep,
    particles::{Movable, SpanCount},
    time_limit::charge,
};
use crate::{
    gpu::{AwaitedReport, AwaitedReports, Report, Residency},
    sim::{
        particles::common::{EffectStep, EmitterRun},
        state::World,
    },
};

/// A GPU that is this many steps behind is waited for.
const MOST_AWAITED: usize = 32;
/// So is a GPU that is more than a few steps behind with an effect, if those steps may come to this much work. An effect
/// that turns out to be too slow has then not been given much more of the device's time.
const FEW_AWAITED: usize = 4;
const MOST_AWAITED_WORK: u64 = 1 << 41;

/// Ends an effect's step on the GPU: runs its upkeep, and asks for a report on each emitter if anything has run.
pub fn ask_for_reports(step: &mut EffectStep<impl Movable>) {
    if step.residency.is_in_use {
        // It may compile a kernel, and a prewarm's time limit is running.
        step.uncharged(run_upkeep);
    }
    if std::mem::take(&mut step.residency.needs_report) {
        let gpu = &mut step.world.gpu();
        let (serials, prewarming) = (step.residency.serials.clone(), step.residency.prewarming.take());
        let emitters = step.emitters.iter_mut().enumerate().filter_map(|(emitter, run)| {
            let on_gpu = run.particles.on_gpu_mut()?;
            Some(AwaitedReport { emitter, changes: on_gpu.take_changes(), report: on_gpu.pool.ask_for_report(gpu)? })
        });
        let reports = AwaitedReports { serials, prewarming, emitters: emitters.collect() };
        step.residency.awaited.push_back(reports);
    }
}

/// Takes an effect's reports that have come; or with `waits`, all of them.
pub fn take_reports(step: &mut EffectStep<impl Movable>, waits: bool) {
    while let Some(reports) = next_reports(step.residency, step.world, waits) {
        let mut time = Duration::ZERO;
        for awaited in &reports.emitters {
            let Some(report) = awaited.report.get() else { continue };
            take_report(step, awaited.emitter, report, &reports.serials);
            time += report.time();
        }
        charge(step, &reports, time);
    }
}

/// The oldest step's reports, if they have come or are waited for.
fn next_reports(residency: &mut Residency, world: &World, waits: bool) -> Option<AwaitedReports> {
    let work =
        || residency.awaited.iter().flat_map(|step| &step.emitters).map(|it| it.report.worst_work()).sum::<u64>();
    let steps = residency.awaited.len();
    let is_overdue = waits || steps > MOST_AWAITED || steps > FEW_AWAITED && work() > MOST_AWAITED_WORK;
    let has_come = |each: &AwaitedReport| {
        each.report.get().is_some() || is_overdue && world.gpu().wait(&each.report.readback).is_some()
    };
    residency.awaited.pop_front_if(|reports| reports.emitters.iter().all(has_come))
}

/// `serials` are the spans' serial numbers as of when the report was asked for.
fn take_report(step: &mut EffectStep<impl Movable>, index: usize, report: Report, serials: &[u32]) {
    let EmitterRun { code, states, particles, counts, .. } = &mut step.emitters[index];
    let Some(on_gpu) = particles.on_gpu_mut() else { return };
    let totals = [&mut counts.dropped, &mut counts.recycled, &mut counts.broken];
    totals.into_iter().zip(report.counts()).for_each(|(total, count)| *total = total.saturating_add(count.into()));
    counts.gpu_time = report.time();
    if report.undrawn() > 0 {
        let overfill = &step.effect_state.overfill;
        overfill.note(index, report.undrawn().into(), step.effect, &step.script.vm, &step.world.limits);
    }
    let mut faulted = Vec::new();
    for (span, &serial) in serials.iter().enumerate() {
        let is_current = serial != 0 && serial == step.residency.serial(span);
        let Some(told) = report.span(span).filter(|told| is_current && told.serial == serial) else { continue };

        // The estimate is the reported count, with what the steps since may have done to it.
        let old = on_gpu.count(span);
        let later = step.residency.awaited.iter().flat_map(|reports| &reports.emitters);
        let changes = later.filter(|it| it.emitter == index).filter_map(|it| it.changes.get(span));
        let most = changes.chain([&old.change]).fold(told.alive, |count, change| change.after(count));
        let most = most.saturating_sub(old.to_evict).min(step.effect.emitters[index].max_particles);
        // The old estimate has allowed for the runtime's limit too.
        let estimate = if on_gpu.receives_emits { most } else { most.min(old.estimate) };
        on_gpu.set_count(span, SpanCount { counted: told.alive, estimate, has_emitted: told.has_emitted, ..old });
        step.budget.recount(old.estimate, estimate);

        code.wanted.far |= told.is_far;
        states[span].needs_rebase |= told.is_near_overflow;
        states[span].catch_up_id(told.next_id);
        faulted.extend(told.has_faulted.then_some(span));
    }
    let fault = report.fault(&on_gpu.pool).inspect(|_| on_gpu.pool.forget_fault(&mut step.world.gpu()));
    if !faulted.is_empty() && step.residency.new_blocker.is_none() {
        take_fault(step, index, fault, &faulted);
    }
}
