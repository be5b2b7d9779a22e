//! Particle Designer's effects, as Starling plays a `.pex` and cocos2d-x a `.plist`.

mod blend;
mod look;
mod motion;
mod settings;
mod xml;

use anyhow::{Result, ensure};

use self::settings::Engine;
pub use self::settings::Settings;
use super::{
    Import,
    behavior::Behavior,
    lua::{self, Range, Unit},
    script::{Emitter, LEAST_LIFETIME, ONE_FRAME},
};

/// The duration of an effect with no end. Starling takes any negative duration for this, and cocos2d-x takes no other.
const ENDLESS: f64 = -1.0;
/// The lifespan, in seconds, that Starling gives an effect with none.
const STARLING_LEAST_LIFESPAN: f64 = 0.01;
/// As an end size or an end radius, cocos2d-x reads this as "the same as at the start".
const AS_AT_START: f64 = -1.0;

pub fn convert(settings: &Settings, import: &mut Import) -> Result<Emitter> {
    let mut emitter = Emitter::default();
    births(settings, &mut emitter, import)?;
    motion::add(settings, &mut emitter, import)?;
    look::add(settings, &mut emitter, import)?;
    Ok(emitter)
}

/// The rate is the most particles over the lifespan. A particle that draws a life of 0 or less is never seen.
fn births(settings: &Settings, emitter: &mut Emitter, import: &mut Import) -> Result<()> {
    let most = settings.number("maxParticles")?.floor();
    ensure!(most >= 1.0, "maxParticles is {most}, so it has no particles");
    let is_starling = settings.engine == Engine::Starling;
    let lifespan = settings.number("particleLifespan")?;
    let lifespan = if is_starling { lifespan.max(STARLING_LEAST_LIFESPAN) } else { lifespan };
    let lives = Range::around(lifespan, settings.number("particleLifespanVariance")?);
    let share_unseen = match lives {
        Range { high: ..=0.0, .. } => 1.0,
        Range { low, high } => (-low / (high - low)).max(0.0),
    };
    if share_unseen == 1.0 {
        import.warn("particleLifespan is not above 0, even with its variance, so no particle is seen".into());
    }

    if is_starling {
        emitter.set("rate", lua::number(most / lifespan * (1.0 - share_unseen)));
    } else {
        // With a lifespan of 0 the rate has no bound, so every frame fills the free places.
        let (key, value) = if lifespan > 0.0 { ("rate", most / lifespan) } else { ("population", most) };
        emitter.set(key, lua::number(value));
        // In cocos2d-x, an unseen particle keeps its place for the frame.
        if share_unseen > 0.0 {
            emitter.add(Behavior::new("unseen").with("share", lua::number(share_unseen)));
        }
    }
    emitter.set("max_particles", most);
    emitter.set("overflow", lua::text("drop"));
    let duration = settings.number_or("duration", ENDLESS)?;
    if duration >= 0.0 || !is_starling && duration != ENDLESS {
        emitter.set("duration", lua::number(duration.max(ONE_FRAME)));
    }
    emitter.set("lifetime", lives.map(|life| life.max(LEAST_LIFETIME)).key(lua::number));
    Ok(())
}

/// Something that goes evenly, over a particle's life, from one drawn value to another.
#[derive(Clone, Copy)]
struct Change {
    start: Range,
    /// `None` if it keeps the value that it drew.
    end: Option<Range>,
    /// What each draw is then kept within.
    limits: Range,
    unit: Unit,
}

impl Change {
    const UNLIMITED: Range = Range { low: f64::NEG_INFINITY, high: f64::INFINITY };

    fn new(start: Range, end: Option<Range>, unit: Unit) -> Self {
        Self { start, end: end.filter(|&end| !(end.is_fixed() && end == start)), limits: Self::UNLIMITED, unit }
    }

    fn within(self, low: f64, high: f64) -> Self {
        Self { limits: Range { low, high }, ..self }
    }

    fn limited(self, range: Range) -> Range {
        range.map(|end| end.clamp(self.limits.low, self.limits.high))
    }

    /// Its start and its end, if those are the same for every particle.
    fn fixed_ends(self) -> Option<[f64; 2]> {
        let ends = [self.start, self.end.unwrap_or(self.start)].map(|range| self.limited(range));
        ends.iter().all(|range| range.is_fixed()).then(|| ends.map(|range| range.low))
    }

    /// The behavior that gives one of a particle's attributes its start, and moves it in this way.
    fn of_attribute(self, attribute: &str) -> Behavior {
        let behavior = match self.end {
            Some(end) => Behavior::setting("change", attribute)
                .with("from", self.start.key(self.unit))
                .with("to", end.key(self.unit)),
            None => Behavior::setting("at_birth", attribute).with("value", self.start.key(self.unit)),
        };
        let (Range { low, high }, end) = (self.limits, self.end.unwrap_or(self.start));
        behavior.with_if(self.start.low.min(end.low) < low, "least", low).with_if(
            self.start.high.max(end.high) > high,
            "most",
            high,
        )
    }
}

impl Settings {
    /// The range of a setting of radius mode. cocos2d-x drops its fraction if the file has a `configName`.
    fn radius_mode_range(&self, name: &str) -> Result<Range> {
        let is_whole = self.engine == Engine::Cocos && self.text("configName").is_some();
        let middle = self.number(name)?;
        Ok(Range::around(if is_whole { middle.trunc() } else { middle }, self.number(&format!("{name}Variance"))?))
    }

    /// The range of a size or radius at the end of life, unless that means "as at the start".
    fn unless_as_at_start(&self, end: Range) -> Option<Range> {
        Some(end).filter(|_| self.engine != Engine::Cocos || (end.middle() - AS_AT_START).abs() > 1e-9)
    }
}
