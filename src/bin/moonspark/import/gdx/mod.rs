//! The effects of libGDX's particle editor. Their y is up, their angles are anticlockwise degrees, and their times are ms.

mod births;
mod cycle;
mod look;
mod motion;
mod scaled;
mod sections;

use anyhow::{Context, Result};

use self::{
    cycle::Cycle,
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

/// The time over which a value's timeline runs, and for which its low and high are drawn.
#[derive(Clone, Copy)]
enum Span {
    /// A particle's life.
    Life,
    /// The emitter's duration. All the births of a cycle share a low and a high.
    Cycle,
    /// The emitter's duration, but each birth draws its own low and high.
    Birth,
}

/// Of one emitter.
struct Conversion<'a> {
    sections: &'a Sections<'a>,
    options: Section<'a>,
    import: &'a mut Import,
    emitter: Emitter,
    cycle: Cycle,
    /// Tells its curves from those of the other emitters.
    suffix: String,
    /// What the file's y and angles are multiplied by.
    y_sign: f64,
}

impl<'a> Conversion<'a> {
    fn run(sections: &'a Sections, name: &str, suffix: String, import: &'a mut Import) -> Result<Emitter> {
        let y_sign = if import.flips_y { 1.0 } else { -1.0 };
        let options = sections.get("Options")?;
        let cycle = Cycle::new(sections, &suffix)?;
        let mut this = Self { sections, options, import, emitter: Emitter::default(), cycle, suffix, y_sign };
        this.emitter.set("name", lua::text(name));
        this.emission();
        let starts_late_in_life = this.births()?;
        let moves = this.motion()?;
        if starts_late_in_life && moves {
            // libGDX covers the whole of a life offset at the velocity that the particle has at its end.
            this.emitter.spawn.push("p.x, p.y = p.x + p.vx * p.age, p.y + p.vy * p.age".into());
        }
        this.look()?;
        this.keep_cycle();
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
        self.value_over(Span::Life, name, value, unit)
    }

    /// How a function reads a number that is drawn once in each span.
    fn drawn_for(&mut self, span: Span, name: &str, range: Range, unit: Unit) -> String {
        match (span, &self.cycle.state) {
            (Span::Life, _) => self.emitter.drawn_once(name, range, unit),
            (Span::Cycle, Some(state)) if !range.is_fixed() => {
                self.cycle.draws.push(format!("{name} = {}", range.draw(unit)));
                format!("{state}.{name}")
            }
            _ => range.draw(unit),
        }
    }

    /// How a function reads a value.
    fn value_over(&mut self, span: Span, name: &str, value: &Scaled, unit: Unit) -> String {
        let (own_name, time) = match span {
            Span::Life => (format!("own_{name}"), "p.t".into()),
            Span::Cycle | Span::Birth => (name.into(), self.cycle.progress()),
        };
        if let Some(range) = value.steady() {
            return self.drawn_for(span, &own_name, range, unit);
        }
        if !value.is_random() {
            return format!("{}({time})", self.named_curve(name, &value.curve(Range::middle, unit)));
        }
        let share = format!("{}({time})", self.named_curve(name, &value.curve_of_shares()));
        let low = self.drawn_for(span, &format!("{name}_low"), value.low, unit);
        let high = self.drawn_for(span, &format!("{name}_high"), value.high, unit);
        match value.low.is_zero() {
            true => format!("{high} * {share}"),
            false if value.is_relative => format!("({low} + {high} * {share})"),
            false => format!("math.lerp({low}, {high}, {share})"),
        }
    }
}
