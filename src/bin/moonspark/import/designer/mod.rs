//! Particle Designer's effects, as Starling plays a `.pex` and cocos2d-x a `.plist`.

mod blend;
mod look;
mod motion;
mod settings;

use anyhow::{Result, ensure};

use self::settings::Engine;
pub use self::settings::Settings;
use super::{
    Import,
    lua::{self, Range, Unit},
    script::{Emitter, LEAST_LIFETIME},
};

/// Both engines emit for one frame even if the duration is 0.
const LEAST_DURATION: f64 = 1.0 / 60.0;
/// The lifespan, in seconds, that Starling gives an effect with none.
const STARLING_LEAST_LIFESPAN: f64 = 0.01;
/// As an end size or an end radius, cocos2d-x reads this as "the same as at the start".
const AS_AT_START: f64 = -1.0;

pub fn convert(settings: &Settings, import: &mut Import) -> Result<Emitter> {
    let mut emitter = Emitter::default();
    births(settings, &mut emitter)?;
    motion::add(settings, &mut emitter, import)?;
    look::add(settings, &mut emitter, import)?;
    Ok(emitter)
}

fn births(settings: &Settings, emitter: &mut Emitter) -> Result<()> {
    let most = settings.number("maxParticles")?.floor();
    ensure!(most >= 1.0, "maxParticles is {most}, so it has no particles");
    let lifespan = settings.number("particleLifespan")?;
    let least = if settings.engine == Engine::Starling { STARLING_LEAST_LIFESPAN } else { 0.0 };
    let lives = settings.range("particleLifespan")?.map(|life| life + (least - lifespan).max(0.0));
    if lifespan > 0.0 {
        // One that draws a life below 0 is never seen.
        let seen = if lives.low < 0.0 { lives.high / (lives.high - lives.low) } else { 1.0 };
        emitter.set("rate", lua::number(most / lifespan.max(least) * seen));
    } else {
        // The rate is the most over the lifespan, so each that dies is replaced at once.
        emitter.set("population", most);
    }
    emitter.set("max_particles", most);
    emitter.set("overflow", lua::text("drop"));
    let duration = settings.number_or("duration", -1.0)?;
    if duration >= 0.0 {
        emitter.set("duration", lua::number(duration.max(LEAST_DURATION)));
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

    fn draw(self, range: Range) -> String {
        let (limited, drawn) = (self.limited(range), range.draw(self.unit));
        match [limited.low != range.low, limited.high != range.high] {
            _ if limited.is_fixed() => limited.draw(self.unit),
            [false, false] => drawn,
            [true, false] => format!("math.max({drawn}, {})", lua::number(limited.low)),
            _ => format!("math.clamp({drawn}, {}, {})", lua::number(self.limits.low), lua::number(self.limits.high)),
        }
    }

    /// Has the rules move one of a particle's attributes in this way, once that has its start.
    fn drive(self, emitter: &mut Emitter, attribute: &str) {
        if let Some(end) = self.end {
            let rate = format!("({} - p.{attribute}) / p.lifetime", self.draw(end));
            let rate = emitter.attr(&format!("{attribute}_rate"), rate);
            emitter.update.push(format!("p.{attribute} = p.{attribute} + {rate} * dt"));
        }
    }

    fn start_and_drive(self, emitter: &mut Emitter, attribute: &str) {
        emitter.spawn.push(format!("p.{attribute} = {}", self.draw(self.start)));
        self.drive(emitter, attribute);
    }
}

impl Settings {
    /// The range of a size or radius at the end of life, unless it stays as it starts.
    fn end_range(&self, name: &str) -> Result<Option<Range>> {
        let stays = self.engine == Engine::Cocos && self.number(name)? == AS_AT_START;
        Ok(Some(self.range(name)?).filter(|_| !stays))
    }
}
