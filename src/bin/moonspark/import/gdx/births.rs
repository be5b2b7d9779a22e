//! When and where particles are born, and how long they live. These values' timelines are the emitter's duration.

use anyhow::{Result, bail};

use super::{Conversion, Scaled};
use crate::import::{
    lua::{self, Range},
    quoted,
    script::LEAST_LIFETIME,
};

const SECONDS_IN_A_MILLISECOND: f64 = 0.001;
/// The shortest duration that a script may loop.
const LEAST_DURATION: f64 = 0.001;

impl Conversion<'_> {
    pub fn births(&mut self) -> Result<()> {
        let progress = self.timing()?;
        let emission = self.sections.get("Emission")?.scaled()?;
        if emission.is_random() {
            self.warn("Emission is drawn anew for each cycle, so the middle of its range is used");
        }
        let rate = |range: Range| range.middle().max(0.0);
        match emission.steady() {
            Some(range) => self.emitter.set("rate", lua::number(rate(range))),
            None => self.emitter.set("rate", emission.curve(rate, lua::number)),
        }
        let count = self.sections.get("Count")?;
        let most = count.number("max")?.floor();
        if count.number("min")? > 0.0 {
            self.emitter.set("population", count.number("min")?.min(most).floor());
        }
        self.emitter.set("max_particles", most);
        self.emitter.set("overflow", lua::text("drop"));
        self.lifetime(&progress)?;
        self.shape(&progress)
    }

    /// Gives how a key's function finds the share of the duration that has gone.
    fn timing(&mut self) -> Result<String> {
        let mut seconds = |title: &str| -> Result<f64> {
            let range = self.sections.active(title).map_or(Ok(Range::default()), |section| section.range("low"))?;
            if !range.is_fixed() {
                self.warn(&format!("{title} is drawn anew for each cycle, so the middle of its range is used"));
            }
            Ok(range.middle().max(0.0) * SECONDS_IN_A_MILLISECOND)
        };
        let (delay, duration) = (seconds("Delay")?, lua::number(seconds("Duration")?.max(LEAST_DURATION)));
        let mut time = "e.time".to_owned();
        if delay > 0.0 {
            self.emitter.set("delay", lua::number(delay));
            time = format!("(e.time - {})", lua::number(delay));
        }
        self.emitter.set("duration", &duration);
        if !self.options.is_on("continuous") {
            return Ok(format!("{time} / {duration}"));
        }
        self.emitter.set("loop", true);
        if delay > 0.0 {
            self.warn("Delay comes only before the first cycle, not before each");
        }
        Ok(format!("{time} / {duration} % 1"))
    }

    fn lifetime(&mut self, progress: &str) -> Result<()> {
        let section = self.sections.get("Life")?;
        let life = section.scaled()?.times(SECONDS_IN_A_MILLISECOND);
        if life.is_random() && !section.is_on("independent") {
            self.warn("Life is drawn for each particle, not once for each cycle");
        }
        if !self.sections.scaled("Life Offset")?.is_zero() {
            self.warn("Life Offset can't be expressed, and is left out");
        }
        let lifetime = match life.steady() {
            Some(range) => range.map(|life| life.max(LEAST_LIFETIME)).key(lua::number),
            None => {
                let shortest = life.curve(|range| range.low.max(LEAST_LIFETIME), lua::number);
                let longest = life.curve(|range| range.high.max(LEAST_LIFETIME), lua::number);
                let mut ends = vec![self.named_curve("life", &shortest)];
                ends.extend((longest != shortest).then(|| self.named_curve("longest_life", &longest)));
                let ends: Vec<_> = ends.iter().map(|curve| format!("{curve}({progress})")).collect();
                format!("function(e) return {} end", ends.join(", "))
            }
        };
        self.emitter.set("lifetime", lifetime);
        Ok(())
    }

    fn shape(&mut self, progress: &str) -> Result<()> {
        for (title, axis, sign) in [("X Offset", "x", 1.0), ("Y Offset", "y", self.y_sign)] {
            let offset = self.sections.active(title).map_or(Ok(Range::default()), |section| section.range("low"))?;
            if !offset.is_zero() {
                self.emitter.spawn.push(format!("p.{axis} = p.{axis} + {}", offset.times(sign).draw(lua::number)));
            }
        }
        let section = self.sections.get("Spawn Shape")?;
        let kind = section.text("shape").unwrap_or("point").to_lowercase();
        if kind == "point" {
            return Ok(());
        }
        let sides = [self.sections.scaled("Spawn Width")?, self.sections.scaled("Spawn Height")?];
        let is_line = kind == "line";
        let width = self.side("width", &sides[0], progress);
        let height = self.side("height", &sides[1].clone().times(if is_line { self.y_sign } else { 1.0 }), progress);
        let shape = match &*kind {
            "line" => format!("fx.line(0, 0, {width}, {height})"),
            "square" => format!("fx.box({width}, {height})"),
            "ellipse" if !section.is_on("edges") => format!("fx.ellipse({width}, {height})"),
            "ellipse" => {
                // libGDX names its sides as if y were down.
                let [low, high] = match section.text("side").map(str::to_lowercase).as_deref() {
                    Some("top") => [-179.0, 0.0],
                    Some("bottom") => [0.0, 179.0],
                    _ => [0.0, 360.0],
                };
                let around = self.emitter.attr("around", Range { low, high }.times(self.y_sign).draw(lua::degrees));
                self.emitter.spawn.push(format!("p.x = p.x + math.cos({around}) * {width} / 2"));
                self.emitter.spawn.push(format!("p.y = p.y + math.sin({around}) * {height} / 2"));
                return Ok(());
            }
            other => bail!("Spawn Shape is {}, which is not known", quoted(other)),
        };
        let is_steady = sides.iter().all(|side| side.steady().is_some());
        self.emitter.set("shape", if is_steady { shape } else { format!("function(e) return {shape} end") });
        Ok(())
    }

    fn side(&mut self, name: &str, side: &Scaled, progress: &str) -> String {
        if side.is_random() {
            self.warn(&format!(
                "Spawn Shape's {name} is drawn anew for each cycle, so the middle of its range is used"
            ));
        }
        match side.steady() {
            Some(range) => lua::number(range.middle()),
            None => format!("{}({progress})", self.named_curve(name, &side.curve(Range::middle, lua::number))),
        }
    }
}
