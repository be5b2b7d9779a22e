//! Holds an effect's time on the GPU to its time limits, once the reports on a step say what that time was.

use std::time::Duration;

use super::particles::Movable;
use crate::{
    diagnostic::Cause,
    gpu::AwaitedReports,
    sim::{particles::common::EffectStep, state::Status},
};

/// A GPU's clock also runs while the device serves another program, so one slow step proves nothing. Each step that passes
/// the limit adds this much to the effect's suspicion, and each other step takes 1 away.
const SUSPICION_PER_OVERRUN: u32 = 60;
/// An effect with more suspicion than this is halted, which takes three slow steps within about a second.
const MOST_SUSPICION: u32 = 2 * SUSPICION_PER_OVERRUN;

/// Charges an effect for the time that the device took over one step, and halts it if that is too much.
pub fn charge(step: &mut EffectStep<impl Movable>, reports: &AwaitedReports, time: Duration) {
    let (limits, residency) = (&step.world.limits, &mut *step.residency);
    let is_slow = time > limits.step_time;
    residency.suspicion =
        if is_slow { residency.suspicion + SUSPICION_PER_OVERRUN } else { residency.suspicion.saturating_sub(1) };
    if let Some(family) = reports.prewarming {
        let (last_family, total) = residency.prewarmed;
        // One slow step must not pass this limit either.
        residency.prewarmed =
            (family, time.min(limits.step_time) + if last_family == family { total } else { Duration::ZERO });
    }
    let (what, limit, name) = if residency.suspicion > MOST_SUSPICION {
        ("one step of the effect", limits.step_time, "step_time")
    } else if residency.prewarmed.1 > limits.load_time {
        ("the effect's prewarm", limits.load_time, "load_time")
    } else {
        return;
    };
    (residency.suspicion, residency.prewarmed) = Default::default();

    // If the instances that took the step have gone since, the others are not to blame.
    let took_step = |span: usize| reports.serials.get(span).is_some_and(|&it| it != 0 && it == residency.serial(span));
    let culprit = step.instances.own().find(|(_, it)| it.status == Status::Playing && took_step(it.span));
    if let Some((number, _)) = culprit {
        let message = format!("{what} took longer on the GPU than the time limit of {limit:?} ({name})");
        step.fail(number, 0, step.script.vm.diagnostic(step.effect.place, message).because(Cause::TimeLimit));
    }
}
