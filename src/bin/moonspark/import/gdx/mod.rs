//! The effects of libGDX's particle editor. Their y is up, their angles are anticlockwise degrees, and their times are ms.

mod births;
mod look;
mod motion;
mod scaled;
mod sections;

use anyhow::{Context, Result};

use self::{
    scaled::Scaled,
    sections::{Section, Sections},
};
use super::{
    Import,
    lua::{self, Range, Unit},
    quoted,
    script::Emitter,
};

pub fn convert(text: &str, import: &mut Import) -> Result<Vec<Emitter>> {
    let all = sections::parse(text)?;
    let mut names: Vec<String> = Vec::new();
    let mut emitters = Vec::new();
    for (index, sections) in all.iter().enumerate() {
        let mut name = if sections.name.is_empty() { "emitter".into() } else { sections.name.replace('/', " ") };
        while names.contains(&name) {
            name = format!("{name} {}", index + 1);
        }
        let suffix = if all.len() > 1 { format!("_{}", index + 1) } else { String::new() };
        let converted = Conversion::run(sections, &name, suffix, import);
        emitters.push(converted.with_context(|| format!("in the emitter {}", quoted(&name)))?);
        names.push(name);
    }
    Ok(emitters)
}

/// Of one emitter.
struct Conversion<'a> {
    sections: &'a Sections<'a>,
    options: Section<'a>,
    import: &'a mut Import,
    emitter: Emitter,
    /// Tells its curves from those of the other emitters.
    suffix: String,
    /// What the file's y and angles are multiplied by.
    y_sign: f64,
}

impl<'a> Conversion<'a> {
    fn run(sections: &'a Sections, name: &str, suffix: String, import: &'a mut Import) -> Result<Emitter> {
        let y_sign = if import.flips_y { 1.0 } else { -1.0 };
        let options = sections.get("Options")?;
        let mut this = Self { sections, options, import, emitter: Emitter::default(), suffix, y_sign };
        this.emitter.set("name", lua::text(name));
        this.births()?;
        this.motion()?;
        this.look()?;
        Ok(this.emitter)
    }

    fn warn(&mut self, warning: &str) {
        self.import.warn(format!("in the emitter {}, {warning}", quoted(self.sections.name)));
    }

    /// Keeps a curve with the script's others, and says how a function calls it.
    fn named_curve(&mut self, name: &str, curve: &str) -> String {
        self.emitter.curves.push(format!("{name}{} = {curve}", self.suffix));
        format!("curves.{name}{}", self.suffix)
    }

    /// How a rule reads a value whose timeline is the particle's life.
    fn over_life(&mut self, name: &str, value: &Scaled, unit: Unit) -> String {
        if let Some(range) = value.steady() {
            return self.emitter.drawn_once(&format!("own_{name}"), range, unit);
        }
        if !value.is_random() {
            return format!("{}(p.t)", self.named_curve(name, &value.curve(Range::middle, unit)));
        }
        let share = format!("{}(p.t)", self.named_curve(name, &value.curve_of_shares()));
        let low = self.emitter.drawn_once(&format!("{name}_low"), value.low, unit);
        let high = self.emitter.drawn_once(&format!("{name}_high"), value.high, unit);
        match value.low.is_zero() {
            true => format!("{high} * {share}"),
            false if value.is_relative => format!("({low} + {high} * {share})"),
            false => format!("math.lerp({low}, {high}, {share})"),
        }
    }
}
