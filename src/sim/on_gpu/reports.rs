//! Asks the GPU how each step went, and takes its answers once they have come.

use slotmap::DefaultKey;

use super::{faults::take_fault, upkeep::run_upkeep};
use crate::{
    gpu::Report,
    sim::{
        loaded::Loaded,
        resident::{AwaitedReport, AwaitedReports, Headcount},
        simulation::Simulation,
        step::Step,
    },
    store::SpanId,
};

/// A GPU that is this many steps behind is waited for.
const MOST_AWAITED: usize = 32;

impl Simulation {
    /// Comes after each step, if there is a GPU.
    #[inline(never)]
    pub(in crate::sim) fn submit_to_gpu(&mut self) {
        for loaded in self.effects.values_mut().filter(|loaded| loaded.residency.is_in_use) {
            run_upkeep(loaded, &self.world);
            if !std::mem::take(&mut loaded.residency.has_news) {
                continue;
            }
            let gpu = &mut self.world.gpu();
            let emitters = loaded.emitters.iter_mut().enumerate().filter_map(|(emitter, shared)| {
                let resident = shared.resident.as_mut()?;
                Some(AwaitedReport {
                    emitter,
                    changes: resident.take_changes(),
                    report: resident.pool.ask_for_report(gpu)?,
                })
            });
            let reports = AwaitedReports { serials: loaded.residency.serials.clone(), emitters: emitters.collect() };
            loaded.residency.awaited.push_back(reports);
        }
        if let Some(gpu) = &mut self.world.gpu {
            gpu.get_mut().submit();
            gpu.get_mut().tidy();
        }
    }

    /// Takes the reports that have come, or with `waits`, all of them. Errors are then among the notices.
    pub fn take_gpu_reports(&mut self, waits: bool) {
        let Some(gpu) = &self.world.gpu else { return };
        if waits {
            gpu.lock().finish()
        } else {
            gpu.lock().poll()
        }
        let in_use = self.effects.iter().filter(|effect| effect.1.residency.is_in_use);
        for effect in in_use.map(|effect| effect.0).collect::<Vec<_>>() {
            let mut step = self.step_of(effect);
            while let Some(reports) = next_reports(&mut step, if waits { 0 } else { MOST_AWAITED }) {
                for awaited in &reports.emitters {
                    let Some(report) = awaited.report.get() else { continue };
                    take_report(&mut step, effect, awaited.emitter, report, &reports.serials);
                }
            }
        }
        self.deliver();
    }
}

/// The oldest, if they have come or if more than `most_awaited` are out.
fn next_reports(step: &mut Step, most_awaited: usize) -> Option<AwaitedReports> {
    let awaited = &mut step.loaded.residency.awaited;
    let is_overdue = awaited.len() > most_awaited;
    let has_come = |each: &AwaitedReport| {
        each.report.get().is_some() || is_overdue && step.world.gpu().wait(&each.report.readback).is_some()
    };
    awaited.pop_front_if(|reports| reports.emitters.iter().all(has_come))
}

/// `serials` are those of the spans as it was asked for.
fn take_report(step: &mut Step, effect: DefaultKey, index: usize, report: Report, serials: &[u32]) {
    let load = step.loaded.emitters[index].load();
    let counts = &mut step.loaded.emitters[index].counts;
    for (total, count) in
        [&mut counts.dropped, &mut counts.recycled, &mut counts.broken].into_iter().zip(report.counts())
    {
        *total = total.saturating_add(count.into());
    }
    let mut faulted = Vec::new();
    for (span, &serial) in serials.iter().enumerate() {
        let is_current = serial != 0 && serial == step.loaded.residency.serial(span);
        let Some(told) = report.span(span).filter(|told| is_current && told.serial == serial) else { continue };
        recount(
            step.loaded,
            index,
            span,
            Headcount { counted: told.alive, has_emitted: told.has_emitted, ..Default::default() },
        );
        let shared = &mut step.loaded.emitters[index];
        shared.wanted.far |= told.is_far;
        shared.states[span].is_untame |= told.is_untame;
        shared.states[span].catch_up_id(told.next_id);
        faulted.extend(told.has_faulted.then_some(span));
    }
    step.world.live = step.world.live - load + step.loaded.emitters[index].load();
    take_fault(step, effect, index, report, &faulted);
}

/// Works out a span's estimate from what a report has `told`, and the steps since.
fn recount(loaded: &mut Loaded, index: usize, span: SpanId, told: Headcount) {
    let Some(resident) = &mut loaded.emitters[index].resident else { return };
    let old = resident.headcount(span);
    let later = loaded.residency.awaited.iter().flat_map(|reports| &reports.emitters);
    let changes = later.filter(|it| it.emitter == index).filter_map(|it| it.changes.get(span));
    let most = changes.chain([&old.change]).fold(told.counted, |count, change| change.after(count));
    let most = most.saturating_sub(old.to_evict).min(loaded.effect.emitters[index].max_particles);
    // The old one has allowed for the runtime's limit too.
    let estimate = if resident.is_fed { most } else { most.min(old.estimate) };
    resident.set_headcount(span, Headcount { estimate, change: old.change, to_evict: old.to_evict, ..told });
}
