//! A host's update: the steps that bring the simulation up to the host's time, and who takes them.
//!
//! The simulation runs until it is level with the host or up to a step [ahead](Pace::lead), and a frame is drawn by
//! blending back to the host's moment. Three things make an instance's steps differ from the runtime's:
//!
//! - An effect that would take the update past its budget is *slowed*: it sits out the rest of the update.
//! - A new instance must be in the next frame. If no step is due, the new instances take a step by themselves.
//! - A one-shot that would be over within its first update takes only its first step.

use std::time::Duration;

use slotmap::DefaultKey;

use super::{
    deliver::{News, Notice},
    simulation::{Cast, Simulation},
};
use crate::{
    sim::state::{DEEPEST, INSTANT, Instance, family_of, for_family},
    timing::Timing,
};

/// Most seconds that one update simulates.
const LONGEST_UPDATE: f64 = 0.25;
/// What an update may spend on catching up and on prewarming, unless the host says otherwise.
const USUAL_CATCH_UP: Duration = Duration::from_millis(16);
const USUAL_PREWARMING: Duration = Duration::from_millis(4);
/// The host is told again that an effect is slowed only if the effect has kept up for this many seconds.
const SECONDS_TO_RECOVER: f64 = 1.0;

/// How the simulation's time stands to the host's.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// Seconds by which the last step ends after the host's time.
    pub lead: f64,
    /// Whether time last advanced by a single step, not by an update.
    pub is_lockstep: bool,
    /// Seconds in the last update that had any.
    last_span: f64,
}

/// What the host lets one update spend.
pub struct Allowance {
    /// On the steps after its first.
    pub catching_up: Duration,
    /// `None` until the host chooses: an update then has [`USUAL_PREWARMING`], and a single step has no bound.
    pub prewarming: Option<Duration>,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { catching_up: USUAL_CATCH_UP, prewarming: None }
    }
}

/// An update that is under way. The host's side takes its steps one at a time, to look at the view and take the notices
/// between them.
pub struct Update {
    /// Its steps are yet to be given their `early`.
    timing: Timing,
    steps_left: u32,
    steps_taken: u32,
}

impl Simulation {
    /// The share of the last step by which a frame is behind its end.
    pub fn lag(&self) -> f32 {
        (self.pace.lead / self.world.step).clamp(0.0, 1.0) as f32
    }

    /// Begins an update of `dt` seconds; or with `None`, of exactly one step.
    pub fn begin_update(&mut self, dt: Option<f64>) -> Update {
        let step = self.world.step;
        let usual_prewarming = if dt.is_some() { USUAL_PREWARMING } else { Duration::MAX };
        self.prewarm_left = Some(self.allowance.prewarming.unwrap_or(usual_prewarming));
        let timing = match dt {
            None => Timing::lockstep(step),
            Some(dt) if dt > 0.0 => {
                let (span, last_span) = (dt.min(LONGEST_UPDATE.max(step)), self.pace.last_span);
                Timing { early: 0.0, span, last_span, lockstep: false }
            }
            Some(_) => {
                return Update {
                    timing: Timing { span: 0.0, ..Timing::lockstep(step) },
                    steps_left: 0,
                    steps_taken: 0,
                };
            }
        };
        let behind = timing.span - if timing.lockstep { 0.0 } else { self.pace.lead };
        let steps = ((behind - INSTANT) / step).ceil().max(0.0);
        let lead = steps * step - behind;
        // A host whose frames are as long as a step stays level, however its `dt` has been rounded.
        let lead = if lead < INSTANT { 0.0 } else { lead };
        self.pace = Pace { lead, is_lockstep: timing.lockstep, last_span: timing.span };
        if steps > 0.0 {
            self.effects.values_mut().for_each(|loaded| loaded.state.usage.is_slowed = false);
        }
        Update { timing, steps_left: steps as u32, steps_taken: 0 }
    }

    /// Takes the update's next step, which must be [due](Update::has_steps_left).
    pub fn take_step(&mut self, update: &mut Update) {
        if update.steps_taken > 0 {
            self.slow_the_costliest(update);
        }
        if update.steps_taken == 1 && self.has_new {
            self.hold_brief_one_shots(update.steps_left);
        }
        update.steps_left -= 1;
        update.steps_taken += 1;
        let early = f64::from(update.steps_left) * self.world.step - self.pace.lead;
        self.step(Timing { early, ..update.timing }, Cast::All);
    }

    /// Makes sure that the new instances can be seen, and that the host's next moves start from where it has everything
    /// now.
    pub fn end_update(&mut self, update: Update) {
        let has_span = update.timing.span > 0.0;
        let timing = if has_span {
            Timing { early: -self.pace.lead, ..update.timing }
        } else {
            Timing::lockstep(self.world.step)
        };
        if update.steps_taken == 0 && (self.has_prewarming || self.instances_await(Instance::awaits_first_step)) {
            // With no lead, the step that the others have taken is wholly past, so the next step is taken early.
            self.step(timing, Cast::New { is_early: self.pace.lead == 0.0 });
        }
        for _ in 0..if update.timing.lockstep && has_span { 0 } else { DEEPEST } {
            if !(self.has_new && self.call_on_children()) {
                break;
            }
            self.step(timing, Cast::New { is_early: true });
        }

        if has_span && !update.timing.lockstep {
            self.instances.iter_mut().for_each(|instance| instance.track.end_update());
            self.world.level.write().colliders.end_update();
        }
        if std::mem::take(&mut self.has_new) {
            for instance in &mut self.instances {
                instance.is_new &= instance.steps == 0;
                instance.is_held = false;
                self.has_new |= instance.is_new;
            }
        }
    }

    fn instances_await(&self, awaits: impl Fn(&Instance) -> bool) -> bool {
        self.has_new && self.instances.iter().any(awaits)
    }

    /// The roots that have been played since the last frame, and have taken a step. A preview's are left out, since no
    /// game is waiting to draw them.
    fn next_new_root(&self, from: usize) -> Option<usize> {
        let is_new_root = |it: &Instance| it.is_new && it.steps > 0 && it.family.is_root() && !it.driven;
        self.instances[from..].iter().position(is_new_root).map(|offset| from + offset)
    }

    fn has_particles(&self, root: usize) -> bool {
        let family = &self.instances[family_of(&self.instances, root)];
        family.iter().any(|member| self.effects[member.effect].load_of(member) > 0)
    }

    /// Has the children of each new instance take their first step now, if the instance has nothing else to show. False
    /// if there are no such children.
    fn call_on_children(&mut self) -> bool {
        let (mut next, mut has_any) = (0, false);
        while let Some(root) = self.next_new_root(next) {
            let family = family_of(&self.instances, root);
            next = family.end;
            if family.len() > 1 && !self.has_particles(root) {
                for child in self.instances[family].iter_mut().filter(|member| member.steps == 0) {
                    child.is_new = true;
                    child.is_called_on = true;
                    has_any |= child.awaits_first_step();
                }
            }
        }
        has_any
    }

    /// Holds each new one-shot whose particles would all be gone after so many more steps.
    fn hold_brief_one_shots(&mut self, steps: u32) {
        let mut next = 0;
        while let Some(root) = self.next_new_root(next) {
            next = root + 1;
            let instance = &self.instances[root];
            let end = instance.time() + f64::from(steps) * instance.step();
            let over_by = self.effects[instance.effect].outlook(instance).over_by;
            if instance.steps == 1 && end >= over_by - INSTANT && self.has_particles(root) {
                for_family(&mut self.instances, root, |member| member.is_held = true);
            }
        }
    }

    /// Comes before each step after an update's first. The effects that cost least are promised all the steps that are
    /// left, for as long as the budget lasts. Any other effect goes on only while its next step fits in the remainder.
    fn slow_the_costliest(&mut self, update: &Update) {
        let mut needs = std::mem::take(&mut self.needs);
        for (effect, loaded) in &mut self.effects {
            let usage = &mut loaded.state.usage;
            if update.steps_taken == 1 {
                usage.total_after_first_step = usage.total;
            }
            usage.skipped_steps += u64::from(usage.is_slowed);
            if loaded.state.last_recorded.is_some() && !usage.is_slowed {
                // What is not charged, such as compiling, is unlikely to come again.
                let (spent, each) = (usage.total - usage.total_after_first_step, loaded.state.time_budget.used());
                needs.push(Need { whole: spent + each * update.steps_left, next: spent + each, effect });
            }
        }
        needs.sort_unstable();
        let mut left = self.allowance.catching_up;
        for Need { whole, next, effect } in needs.drain(..) {
            if next <= left {
                left = left.saturating_sub(whole);
            } else {
                self.slow(effect);
            }
        }
        self.needs = needs;
    }

    fn slow(&mut self, effect: DefaultKey) {
        let (usage, now) = (&mut self.effects[effect].state.usage, self.world.steps);
        usage.is_slowed = true;
        usage.skipped_steps += 1;
        let has_recovered = |last: u64| now.abs_diff(last) as f64 * self.world.step > SECONDS_TO_RECOVER;
        if usage.slowed_at.replace(now).is_none_or(has_recovered) {
            self.notices.push(Notice { id: DefaultKey::default(), effect, news: News::Slowed });
        }
    }
}

impl Update {
    pub fn has_steps_left(&self) -> bool {
        self.steps_left > 0
    }
}

/// What an effect will have spent on catching up by the end of the update, and after one more step.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    whole: Duration,
    next: Duration,
    effect: DefaultKey,
}
