//! An instance's time, whose steps change in length with its time scale.

use super::{instance::Instance, loaded::Loaded, on_gpu};
use crate::{
    ir::{
        Clock,
        column::{AGE, BORN},
    },
    store::{SpanId, Store},
};

/// Times are worked out from the last change, so that they never drift.
#[derive(Clone, Copy)]
pub struct Timeline {
    /// Seconds in a step since the change.
    pub step: f64,
    /// The steps and the seconds before it.
    steps_before: u64,
    time_before: f64,
}

impl Timeline {
    pub fn new(step: f64) -> Self {
        Self { step, steps_before: 0, time_before: 0.0 }
    }

    /// `steps` is no fewer than were taken before the change.
    #[inline]
    pub fn time_after(&self, steps: u64) -> f64 {
        self.time_before + (steps - self.steps_before) as i64 as f64 * self.step
    }
}

/// Makes an instance's steps `step` seconds long from now on. None of its particles may be queued.
#[inline(never)]
pub fn change_step(instance: &mut Instance, loaded: &mut Loaded, step: f64) {
    for shared in &mut loaded.emitters[instance.emitters.clone()] {
        match &mut shared.resident {
            Some(resident) => on_gpu::restate_ages(resident, instance.span, instance.clock(), step),
            None => restate_ages(&mut shared.store, instance.span, instance.clock(), step),
        }
        // The rebase that this brings about dates analytic deaths afresh.
        shared.states[instance.span].is_untame = true;
    }
    instance.timeline = Timeline { step, steps_before: instance.steps, time_before: instance.time() };
}

/// An age is worked out from the steps since another, so each is given again as of one new step ago. As of now would
/// make them all newborns, which can't die of age.
fn restate_ages(store: &mut Store, span: SpanId, old: Clock, step: f64) {
    for place in store.span(span).places() {
        let columns = &mut store.columns;
        let age = old.age(columns.word(BORN, place), columns.get(AGE, place));
        columns.set(AGE, place, (f64::from(age) - step) as f32);
        columns.set_word(BORN, place, old.now.wrapping_sub(1));
    }
}
