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
    behavior::Behavior,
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
            this.emitter.add(Behavior::new("catch_up"));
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

    /// Gives a behavior that sets an attribute its `value`, `high` and `share`.
    fn with_value(&mut self, behavior: Behavior, span: Span, name: &str, value: &Scaled, unit: Unit) -> Behavior {
        let share = match (span, value.steady()) {
            (Span::Cycle, _) => return behavior.with("value", self.function_of_cycle(name, value, unit)),
            (_, Some(range)) => return behavior.with("value", range.key(unit)),
            (Span::Life, _) if !value.is_random() => return behavior.with("value", value.curve(Range::middle, unit)),
            (Span::Life, _) => value.curve_of_shares(),
            (Span::Birth, _) => {
                let curve = self.named_curve(name, &value.curve_of_shares());
                format!("function(e) return {curve}({}) end", self.cycle.progress())
            }
        };
        let behavior = behavior.with_range("value", value.low, unit).with_range("high", value.high, unit);
        behavior.with("share", share).with_if(value.is_relative, "relative", true)
    }

    /// Has an attribute follow a value whose timeline is the particle's life.
    fn follow(&mut self, attribute: &str, value: &Scaled, unit: Unit) {
        let behavior = Behavior::setting(if value.steady().is_some() { "at_birth" } else { "timeline" }, attribute);
        let behavior = self.with_value(behavior, Span::Life, attribute, value, unit);
        self.emitter.add(behavior);
    }

    /// A value that all the births of a cycle share, as a number or a `function(e)`.
    fn function_of_cycle(&mut self, name: &str, value: &Scaled, unit: Unit) -> String {
        let now = self.value_in_cycle(name, value, unit);
        if value.steady().is_some_and(Range::is_fixed) { now } else { format!("function(e) return {now} end") }
    }

    /// How a function reads a number that is drawn once in each cycle.
    fn drawn_in_cycle(&mut self, name: &str, range: Range, unit: Unit) -> String {
        match &self.cycle.state {
            Some(state) if !range.is_fixed() => {
                self.cycle.draws.push(format!("{name} = {}", range.draw(unit)));
                format!("{state}.{name}")
            }
            _ => range.draw(unit),
        }
    }

    /// How a function reads a value that all the births of a cycle share.
    fn value_in_cycle(&mut self, name: &str, value: &Scaled, unit: Unit) -> String {
        if let Some(range) = value.steady() {
            return self.drawn_in_cycle(name, range, unit);
        }
        let time = self.cycle.progress();
        if !value.is_random() {
            return format!("{}({time})", self.named_curve(name, &value.curve(Range::middle, unit)));
        }
        let share = format!("{}({time})", self.named_curve(name, &value.curve_of_shares()));
        let low = self.drawn_in_cycle(&format!("{name}_low"), value.low, unit);
        let high = self.drawn_in_cycle(&format!("{name}_high"), value.high, unit);
        match value.low.is_zero() {
            true => format!("{high} * {share}"),
            false if value.is_relative => format!("({low} + {high} * {share})"),
            false => format!("math.lerp({low}, {high}, {share})"),
        }
    }
}
