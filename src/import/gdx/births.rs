//! Where particles are born, and how long they live. These values' timelines are the emitter's duration.

use anyhow::{Result, bail};

use super::{Conversion, Scaled, Span, cycle::SECONDS_IN_A_MILLISECOND};
use crate::import::{
    behavior::Behavior,
    lua::{self, Range},
    quoted,
    script::LEAST_LIFETIME,
};

impl Conversion<'_> {
    /// Says whether particles are born with an age.
    pub fn births(&mut self) -> Result<bool> {
        self.lifetime()?;
        let has_offset = self.life_offset()?;
        self.shape()?;
        Ok(has_offset)
    }

    /// A time in seconds, and the span for which it is drawn.
    fn time(&self, title: &str) -> Result<(Scaled, Span)> {
        let is_independent = self.sections.find(title).is_some_and(|section| section.is_on("independent"));
        let span = if is_independent { Span::Birth } else { Span::Cycle };
        Ok((self.sections.scaled(title)?.times(SECONDS_IN_A_MILLISECOND), span))
    }

    fn lifetime(&mut self) -> Result<()> {
        self.sections.get("Life")?;
        let (life, span) = self.time("Life")?;
        let is_per_birth = matches!(span, Span::Birth) && life.is_drawn();
        if let Some(range) = life.steady().filter(|range| range.is_fixed() || is_per_birth) {
            self.emitter.set("lifetime", range.map(|life| life.max(LEAST_LIFETIME)).key(lua::number));
            return Ok(());
        }
        if is_per_birth {
            self.set_at_birth("lifetime", (&life, span), LEAST_LIFETIME);
        } else {
            let lifetime = life.at_least(LEAST_LIFETIME, self.value_in_cycle("life", &life, lua::number));
            self.emitter.set("lifetime", format!("function(e) return {lifetime} end"));
        }
        Ok(())
    }

    fn set_at_birth(&mut self, attribute: &str, (value, span): (&Scaled, Span), least: f64) {
        let behavior = self.with_value(Behavior::setting("at_birth", attribute), span, attribute, value, lua::number);
        self.emitter.add(behavior.with_if(value.can_be_below(least), "least", lua::number(least)));
    }

    fn life_offset(&mut self) -> Result<bool> {
        let (offset, span) = self.time("Life Offset")?;
        if !offset.is_zero() {
            self.set_at_birth("age", (&offset, span), 0.0);
            self.emitter.add(Behavior::new("within_life"));
        }
        Ok(!offset.is_zero())
    }

    /// Whether births are on the edge of an ellipse. libGDX takes an ellipse with no width or no height for a point.
    pub fn is_on_edge(&self) -> Result<bool> {
        let section = self.sections.get("Spawn Shape")?;
        Ok(section.is("shape", "ellipse") && section.is_on("edges") && !self.is_flat()?)
    }

    fn is_flat(&self) -> Result<bool> {
        Ok(self.sections.scaled("Spawn Width")?.is_zero() || self.sections.scaled("Spawn Height")?.is_zero())
    }

    fn shape(&mut self) -> Result<()> {
        let [x, y] = [self.sections.low("X Offset")?, self.sections.low("Y Offset")?.times(self.y_sign)];
        if !(x.is_zero() && y.is_zero()) {
            self.emitter.add(Behavior::new("offset").with_range("x", x, lua::number).with_range("y", y, lua::number));
        }
        let section = self.sections.get("Spawn Shape")?;
        let kind = section.text("shape").unwrap_or("point").to_lowercase();
        if kind == "point" || kind == "ellipse" && self.is_flat()? {
            return Ok(());
        }
        let sides = [self.sections.scaled("Spawn Width")?, self.sections.scaled("Spawn Height")?];
        let height = sides[1].clone().times(if kind == "line" { self.y_sign } else { 1.0 });
        // A negative side fills the same area as a positive, but points a line or an edge the other way.
        let is_filled = kind != "line" && !self.is_on_edge()?;
        let [width, height] = [("width", &sides[0]), ("height", &height)].map(|(name, side)| {
            let length = self.value_in_cycle(name, side, lua::number);
            if is_filled && side.can_be_below(0.0) { format!("math.abs({length})") } else { length }
        });
        let is_steady = sides.iter().all(|side| side.steady().is_some_and(Range::is_fixed));
        let as_key = |value: String| if is_steady { value } else { format!("function(e) return {value} end") };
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
                let edge = Behavior::new("on_edge").with("width", as_key(width)).with("height", as_key(height));
                self.emitter.add(edge.with("angle", Range { low, high }.times(self.y_sign).key(lua::degrees)));
                return Ok(());
            }
            other => bail!("Spawn Shape is {}, which is not known", quoted(other)),
        };
        self.emitter.set("shape", as_key(shape));
        Ok(())
    }
}
