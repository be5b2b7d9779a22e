//! Works out the births that an instance's keys and `emit` calls ask for in a step, wherever its particles are.

use crate::{
    effect::{Amount, Emit, Emitter, Forces, Key, Keys},
    ir::Phase,
    random,
    sim::{
        code::{Passes, Selection},
        state::{EmitterState, Instance, Stream, World},
    },
};

/// Analytic particles are rebased once in this many steps, which dates the deaths that were too far off before.
const STEPS_PER_REBASE: u64 = 1 << 20;

/// One emitter of one instance, in the step being recorded.
#[derive(Clone, Copy)]
pub struct Emitting<'a> {
    pub emitter: &'a Emitter,
    pub index: usize,
    pub instance: &'a Instance,
    /// Seconds in a step, and the time from which nothing is emitted.
    pub step: f64,
    pub until: f64,
    /// What the counts of its keys are multiplied by.
    pub quality: f64,
}

/// The births of a step, in order: bursts, `population`, `emit` calls, and then two streams in order of time.
#[derive(Clone, Copy, Default)]
pub struct Births {
    /// The births that top the emitter up to its `population`.
    pub population: u64,
    /// All the births before the streams.
    pub at_start: u64,
    pub streams: [Stream; 2],
    /// Whether either rate is above 0.
    pub flows: bool,
    /// How many births come first and are recycled at once, and how many are then born.
    pub skipped: u64,
    pub count: usize,
}

/// What one emitter of one instance is about to queue on the CPU.
#[derive(Default)]
pub struct Plan {
    pub passes: Passes,
    pub births: usize,
    /// The forces from now on, if analytic particles must be rebased.
    pub new_forces: Option<Forces>,
    /// Whether it has particles whose last death will list the instance, as perhaps being over.
    pub awaits_deaths: bool,
}

impl<'a> Emitting<'a> {
    #[inline(always)]
    pub fn new(emitter: &'a Emitter, index: usize, instance: &'a Instance, world: &World) -> Self {
        let quality = if emitter.is_essential { 1.0 } else { world.quality };
        Self { emitter, index, instance, step: instance.step(), until: instance.stop_time(), quality }
    }

    /// A burst or a population at the emitter's quality.
    #[inline]
    fn reduced(&self, count: u64) -> u64 {
        /// A product that rounding has put just past a whole number is that number.
        const JUST_UNDER: f64 = 1.0 - 1e-7;
        if self.quality == 1.0 { count } else { (count as f64 * self.quality * JUST_UNDER).ceil() as u64 }
    }

    /// Calls `each` with the count of each burst.
    #[inline]
    pub fn bursts(&self, keys: &Keys, emitter_key: u64, mut each: impl FnMut(u64)) {
        let (mut fired, mut due) = (0, 0);
        self.emitter.schedule.of(self.instance, self.index).bursts(self.instance, self.until, |count| {
            let count = count.unwrap_or(Amount { ends: [0, 1].map(|end| keys[Key::Burst][end]), slots: None });
            let key = Phase::Placement.key(random::combine(emitter_key, self.instance.steps));
            let count = count.value(&self.instance.params, || random::draw(random::stream(key, u32::MAX - 1), due));
            due = due.wrapping_add(1);
            let draw = random::draw(random::stream(key, u32::MAX), fired);
            let count = (count as u64).saturating_add(u64::from(f64::from(draw) < count.fract()));
            fired += u32::from(count > 0);
            each(self.reduced(count));
        });
    }

    #[inline]
    pub fn emit_calls(&self) -> impl Iterator<Item = &Emit> {
        let outbox = &self.instance.script.outbox;
        outbox.emits[..outbox.due].iter().filter(|emit| emit.emitter == self.index)
    }

    /// The births of the two streams, with the whole `population` that is wanted. `due` is the instance's
    /// [`EmitterState::due`].
    #[inline(always)]
    pub fn flow(&self, keys: &Keys, due: &mut [f64; 2]) -> Births {
        let Self { emitter, instance, step, .. } = *self;
        let mut flow = Births::default();
        let timetable = emitter.schedule.of(instance, self.index);
        let Some(window) = timetable.window(instance.start_time(), step, self.until) else { return flow };
        if keys.one(Key::Population) > 0.0 {
            flow.population = self.reduced(keys.one(Key::Population) as u64).min(emitter.max_particles as u64);
        }
        let [mut rate, per_pixel] = [Key::Rate, Key::RateOverDistance].map(|key| keys.one(key) * self.quality);
        if let Some(curve) = &emitter.schedule.rate {
            let middle = instance.start_time() + 0.5 * (window.start + window.end);
            rate *= f64::from(curve.for_instance(&instance.params).at(timetable.phase(middle)));
        }
        flow.streams[0] = Stream::new(rate, window.clone(), &mut due[0]);
        if per_pixel > 0.0 {
            let speed = instance.track.from.position.distance(instance.track.to.position) / step;
            flow.streams[1] = Stream::new(per_pixel * speed, window, &mut due[1]);
        }
        flow.flows = rate > 0.0 || per_pixel > 0.0;
        flow
    }
}

/// The forces for an instance's step, if its particles must be rebased for that step. They must be analytic.
#[inline(always)]
pub fn changed_forces(instance: &Instance, selection: &Selection, state: &EmitterState) -> Option<Forces> {
    let is_due = state.needs_rebase || instance.steps.is_multiple_of(STEPS_PER_REBASE);
    (is_due || state.forces.words() != selection.forces.words()).then_some(selection.forces)
}
