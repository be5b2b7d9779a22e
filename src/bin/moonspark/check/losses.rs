//! Warns of the particles, children and signals that an effect loses as it plays.

use std::collections::{BTreeMap, BTreeSet};

use moonspark::{
    Diagnostic, EmitterStats, Error, Limits,
    catalog::RATE,
    catalog::Session,
    tools::{self, EmitterSource},
};

/// An emitter that is filling up is followed for this many more seconds at most, and this many steps of particles.
const LONGEST_FILLING: u32 = 30;
const MOST_PARTICLE_STEPS: usize = 20_000_000;
/// Every particle is searched for NaN after steps 1, 2, 4, 8 and 16, and then at this interval.
const SEARCH_INTERVAL: u32 = 30;

#[derive(Default)]
pub struct Losses {
    steps: u32,
    /// By emitter number, the attributes that have been seen to be NaN in a live particle.
    nan_attributes: BTreeMap<usize, BTreeSet<&'static str>>,
    /// Each emitter's live particles at the end of the last whole second, and of the second before.
    live: [Vec<usize>; 2],
}

fn emitters(session: &Session) -> Vec<EmitterStats> {
    session.runtime.effect(session.effect).map(|effect| effect.emitters()).unwrap_or_default()
}

impl Losses {
    /// Comes after each step.
    pub fn observe(&mut self, session: &mut Session) {
        self.steps += 1;
        if self.steps.is_multiple_of(RATE as u32) {
            self.live =
                [emitters(session).iter().map(|emitter| emitter.live).collect(), std::mem::take(&mut self.live[0])];
        }
        if self.steps.is_multiple_of(SEARCH_INTERVAL) || self.steps < SEARCH_INTERVAL && self.steps.is_power_of_two() {
            self.search_for_nan(session);
        }
    }

    /// The runtime counts only a position or size that is NaN, since it removes such a particle.
    fn search_for_nan(&mut self, session: &mut Session) {
        let count = emitters(session).len();
        let Some(instance) = session.runtime.instance(session.instance) else { return };
        for emitter in 0..count {
            tools::for_each_particle_of(&instance, emitter, |particle| {
                for (name, _) in particle.attributes().filter(|(_, value)| value.is_nan()) {
                    self.nan_attributes.entry(emitter).or_default().insert(name);
                }
            });
        }
    }

    /// Plays on while an emitter is growing fast enough to reach its `max_particles`, as one with long lives may.
    pub fn play_until_full(&mut self, session: &mut Session) -> Result<(), Error> {
        let mut particle_steps = 0;
        for seconds_left in (1..=LONGEST_FILLING as usize).rev() {
            let is_filling = |(emitter, earlier): (&EmitterStats, &usize)| {
                let at_the_end = emitter.live + emitter.live.saturating_sub(*earlier) * seconds_left;
                emitter.dropped + emitter.recycled == 0 && emitter.limit.is_some_and(|limit| at_the_end > limit)
            };
            particle_steps += session.runtime.stats().particles * RATE as usize;
            if particle_steps > MOST_PARTICLE_STEPS || !emitters(session).iter().zip(&self.live[1]).any(is_filling) {
                break;
            }
            for _ in 0..RATE as u32 {
                session.step()?;
                self.observe(session);
            }
        }
        Ok(())
    }

    pub fn warnings(&self, session: &Session) -> Vec<Diagnostic> {
        let Some(effect) = session.runtime.effect(session.effect) else { return Vec::new() };
        let period = format!("in the first {} s", (f64::from(self.steps) / RATE).ceil());
        let mut warnings = Vec::new();
        for (number, (stats, source)) in effect.emitters().iter().zip(effect.emitter_sources()).enumerate() {
            let mut warn = |key: &str, problem: String| {
                warnings.push(effect.remark(number, key, &format!("'{}' {problem}", stats.name)));
            };
            if stats.invalid > 0 {
                let problem = format!(
                    "lost {} {period}, for a position or size that is NaN or infinite",
                    counted(stats.invalid, "particle")
                );
                warn(only_rule(stats), problem);
            }
            if let Some(attributes) = self.nan_attributes.get(&number) {
                let names = attributes.iter().copied().collect::<Vec<_>>().join(", ");
                warn(only_rule(stats), format!("has particles with NaN in {names}"));
            }
            overflows(stats, &source, &period).into_iter().for_each(|(key, problem)| warn(key, problem));
        }
        let totals = session.runtime.stats();
        let of_effect = [
            (totals.dropped_children, "child effect", "too many were playing, or they nested too deep"),
            (totals.dropped_events, "signal", "too many were waiting for the host (queued_events)"),
        ];
        for (count, noun, cause) in of_effect.into_iter().filter(|loss| loss.0 > 0) {
            warnings
                .push(effect.remark_on_effect(&format!("the effect lost {} {period}: {cause}", counted(count, noun))));
        }
        warnings
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name of the emitter's rule if it has only one that sets attributes. Otherwise empty, for the emitter's own line.
fn only_rule(stats: &EmitterStats) -> &'static str {
    let mut rules =
        stats.rules.iter().map(|rule| rule.name).filter(|name| !name.ends_with("pixel") && *name != "on_death");
    rules.next().filter(|_| rules.next().is_none()).unwrap_or_default()
}

/// What an emitter lost for want of room. Each problem comes with the key to point at.
fn overflows(stats: &EmitterStats, source: &EmitterSource, period: &str) -> Vec<(&'static str, String)> {
    let runtime_limit = Limits::default().particles;
    let limit = stats.limit.unwrap_or(usize::MAX);
    let full = format!("its max_particles of {limit}");
    let mut problems = Vec::new();
    // `overflow = "recycle"` is the default, so writing it beside a limit says that recycling is meant.
    if stats.recycled > 0 && !(source.has_key("max_particles") && source.has_key("overflow")) {
        let advice = "raise that, or if recycling is meant, write both max_particles and overflow = \"recycle\"";
        problems.push((
            "max_particles",
            format!("recycled {} {period}, at {full}; {advice}", counted(stats.recycled, "particle")),
        ));
    }
    if stats.dropped > 0 {
        let dropped = format!("dropped {} {period}", counted(stats.dropped, "birth"));
        problems.push(match !source.recycles && limit <= runtime_limit {
            true => ("max_particles", format!("{dropped}, at {full}")),
            false => ("", format!("{dropped}, at the runtime's limit of {runtime_limit} particles (particles), or on emit calls (emit_calls)")),
        });
    }
    if source.population.is_finite() && source.population.floor() > limit as f64 {
        problems
            .push(("population", format!("has a population of {}, which is cut to {full}", source.population.floor())));
    }
    problems
}
