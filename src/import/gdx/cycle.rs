//! An emitter's cycle: a delay, then a duration. As each begins, libGDX draws values that all its births share.
//!
//! If every cycle is alike, the keys `delay`, `duration` and `loop` say it all. Otherwise the effect's `tick` keeps the
//! cycle in `e.state`, by the function in `cycles.lua`, and the keys are functions that read it.

use anyhow::Result;

use super::{Conversion, Scaled, Sections};
use crate::import::{
    lua::{self, Range},
    script::{ONE_FRAME, Tick},
};

pub const SECONDS_IN_A_MILLISECOND: f64 = 0.001;
/// Up to this minimum count, one particle too many at the start would show.
const FEW: f64 = 10.0;

/// Its times are in seconds.
pub struct Cycle {
    delay: Range,
    duration: Range,
    loops: bool,
    /// Births a second.
    emission: Scaled,
    /// The least number of particles that are alive while it emits, and the most.
    least: f64,
    most: f64,
    /// Where the script keeps the cycle, unless keys say it all.
    pub state: Option<String>,
    /// The entries of the table that each cycle draws.
    pub draws: Vec<String>,
}

impl Cycle {
    pub fn new(sections: &Sections, suffix: &str) -> Result<Self> {
        let seconds = |title: &str, least: f64| -> Result<Range> {
            Ok(sections.low(title)?.map(|time| (time * SECONDS_IN_A_MILLISECOND).max(least)))
        };
        let count = sections.get("Count")?;
        let most = count.number("max")?.floor();
        let emission = sections.get("Emission")?.scaled()?;
        let mut cycle = Self {
            delay: seconds("Delay", 0.0)?,
            duration: seconds("Duration", ONE_FRAME)?,
            loops: sections.get("Options")?.is_on("continuous"),
            // libGDX keeps only the whole part of a rate.
            emission: Scaled { low: emission.low.map(f64::trunc), high: emission.high.map(f64::trunc), ..emission },
            least: count.number("min")?.clamp(0.0, most.max(0.0)).floor(),
            most,
            state: None,
            draws: Vec::new(),
        };
        cycle.include_last_birth();
        if cycle.varies() || draws_for_births(sections)? {
            cycle.state = Some(format!("e.state.cycle{suffix}"));
        }
        Ok(cycle)
    }

    /// libGDX makes a birth that is due just as the duration ends. A script doesn't, so its duration is a little longer.
    fn include_last_birth(&mut self) {
        let rate = self.emission.steady().filter(|rate| rate.is_fixed() && self.duration.is_fixed() && !self.loops);
        let births = rate.map_or(0.0, |rate| rate.low * self.duration.low);
        if births >= 1.0 && (births - births.round()).abs() < 1e-6 {
            self.duration = self.duration.map(|duration| duration + SECONDS_IN_A_MILLISECOND);
        }
    }

    /// Whether the cycles differ in when they emit, or how much.
    fn varies(&self) -> bool {
        let is_random = !self.delay.is_fixed() || !self.duration.is_fixed() || self.emission.is_drawn();
        let first_differs = match self.starts_idle() {
            true => self.loops && self.least == 0.0,
            false => (1.0..=FEW).contains(&self.least) && self.least < self.most,
        };
        is_random || first_differs || self.loops && !self.delay.is_zero()
    }

    /// libGDX always starts with one particle, and so does a script's `rate`, unless that stays at 0 for a while.
    fn starts_idle(&self) -> bool {
        self.emission.shares.iter().take(2).all(|&share| self.emission.at(share).high <= 0.0)
    }

    /// How a function finds the share of the duration that has gone.
    pub fn progress(&self) -> String {
        if let Some(state) = &self.state {
            return format!("{state}.progress");
        }
        let time =
            if self.delay.is_zero() { "e.time".into() } else { format!("(e.time - {})", self.delay.key(lua::number)) };
        format!("{time} / {}{}", self.duration.key(lua::number), if self.loops { " % 1" } else { "" })
    }
}

/// Whether each cycle draws a life, a life offset or the size of a shape.
fn draws_for_births(sections: &Sections) -> Result<bool> {
    let has_shape =
        sections.get("Spawn Shape")?.text("shape").is_some_and(|shape| !shape.eq_ignore_ascii_case("point"));
    let sides = ["Spawn Width", "Spawn Height"].into_iter().filter(|_| has_shape);
    for section in ["Life", "Life Offset"].into_iter().chain(sides).filter_map(|title| sections.active(title)) {
        if section.scaled()?.is_drawn() && !section.is_on("independent") {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Conversion<'_> {
    /// Says when particles are born, and how many.
    pub fn emission(&mut self) {
        match self.cycle.state.clone() {
            Some(state) => self.emission_by_state(&state),
            None => self.emission_by_keys(),
        }
        self.emitter.set("max_particles", self.cycle.most);
        self.emitter.set("overflow", lua::text("drop"));
        let Cycle { delay, duration, loops, .. } = self.cycle;
        self.emitter.end = (!loops).then_some(delay.high + duration.high);
    }

    fn emission_by_keys(&mut self) {
        let (cycle, emitter) = (&self.cycle, &mut self.emitter);
        emitter.set_unless_zero("delay", cycle.delay, lua::number);
        emitter.set("duration", cycle.duration.key(lua::number));
        if cycle.loops {
            emitter.set("loop", true);
        }
        let rate = |range: Range| range.middle().max(0.0);
        match cycle.emission.steady() {
            Some(range) => emitter.set("rate", lua::number(rate(range))),
            None => emitter.set("rate", cycle.emission.curve(rate, lua::number)),
        }
        if cycle.least > 0.0 {
            emitter.set("population", cycle.least);
        } else if cycle.starts_idle() {
            emitter.set("burst", 1);
        }
    }

    fn emission_by_state(&mut self, state: &str) {
        let Cycle { delay, duration, least, .. } = self.cycle;
        self.cycle.draws.extend((!delay.is_zero()).then(|| format!("delay = {}", delay.draw(lua::number))));
        self.cycle.draws.push(format!("duration = {}", duration.draw(lua::number)));
        let while_emitting = |value: &str| format!("function(e) return {state}.is_emitting and {value} or 0 end");

        let emission = self.cycle.emission.clone();
        let rate = self.value_in_cycle("rate", &emission, lua::number);
        self.emitter.set("rate", while_emitting(&emission.at_least(0.0, rate)));

        // The first particle counts towards the minimum, and `population` is counted before the births of `rate`.
        let at_first = if self.cycle.starts_idle() { least.max(1.0) } else { (least - 1.0).max(0.0) };
        if at_first != least {
            self.emitter.set("population", while_emitting(&format!("({state}.has_emitted and {least} or {at_first})")));
        } else if least > 0.0 {
            self.emitter.set("population", while_emitting(&lua::number(least)));
        }
    }

    /// Has the effect's `tick` keep the cycle, if it must. All that the cycle draws is known by now.
    pub fn keep_cycle(&mut self) {
        let Cycle { state: Some(state), loops, draws, .. } = &self.cycle else { return };
        let mut lines = vec![format!("{state} = advance({state}, dt, {loops}, function()"), "  return {".into()];
        lines.extend(draws.iter().map(|draw| format!("    {draw},")));
        lines.extend(["  }".into(), "end)".into()]);
        self.emitter.tick = Some(Tick { definitions: include_str!("cycles.lua"), lines });
    }
}
