//! An imported effect, and its layout as a script.

use std::fmt;

use super::lua::{self, Range, Unit};

/// The shortest life, in seconds, that is written. A script can't have none.
pub const LEAST_LIFETIME: f64 = 0.001;

/// All its strings are Lua.
#[derive(Default)]
pub struct Emitter {
    keys: Vec<String>,
    attrs: Vec<String>,
    /// Entries of the script's table `curves`.
    pub curves: Vec<String>,
    pub spawn: Vec<String>,
    pub update: Vec<String>,
}

impl Emitter {
    pub fn set(&mut self, key: &str, value: impl fmt::Display) {
        self.keys.push(format!("{key} = {value}"));
    }

    /// Sets a key whose default is 0.
    pub fn set_unless_zero(&mut self, key: &str, range: Range, unit: Unit) {
        if !range.is_zero() {
            self.set(key, range.key(unit));
        }
    }

    /// Gives each particle an attribute at birth, and says how a rule reads it.
    pub fn attr(&mut self, name: &str, value: impl fmt::Display) -> String {
        self.attrs.push(format!("{name} = 0"));
        self.spawn.push(format!("p.{name} = {value}"));
        format!("p.{name}")
    }

    /// How a rule reads a value that each particle draws once.
    pub fn drawn_once(&mut self, name: &str, range: Range, unit: Unit) -> String {
        if range.is_fixed() { unit(range.low) } else { self.attr(name, range.draw(unit)) }
    }

    /// Adds a line that must hold from birth on.
    pub fn always(&mut self, line: String) {
        self.spawn.push(line.clone());
        self.update.push(line);
    }

    fn write(&self, f: &mut fmt::Formatter, indent: &str) -> fmt::Result {
        writeln!(f, "fx.emitter {{")?;
        self.keys.iter().try_for_each(|key| writeln!(f, "{indent}  {key},"))?;
        if !self.attrs.is_empty() {
            writeln!(f, "{indent}  attrs = {{ {} }},", self.attrs.join(", "))?;
        }
        for (head, lines) in [("spawn = function(p, e)", &self.spawn), ("update = function(p, dt, e)", &self.update)] {
            if !lines.is_empty() {
                writeln!(f, "\n{indent}  {head}")?;
                lines.iter().try_for_each(|line| writeln!(f, "{indent}    {line}"))?;
                writeln!(f, "{indent}  end,")?;
            }
        }
        write!(f, "{indent}}}")
    }
}

pub struct Script<'a> {
    /// The name of the file that it came from.
    pub origin: &'a str,
    pub emitters: &'a [Emitter],
}

impl fmt::Display for Script<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "-- Imported from {}.\n", lua::text(self.origin))?;
        let curves: Vec<_> = self.emitters.iter().flat_map(|emitter| &emitter.curves).collect();
        if !curves.is_empty() {
            writeln!(f, "local curves = {{")?;
            curves.iter().try_for_each(|curve| writeln!(f, "  {curve},"))?;
            writeln!(f, "}}\n")?;
        }
        write!(f, "return ")?;
        if let [only] = self.emitters {
            only.write(f, "")?;
            return writeln!(f);
        }
        write!(f, "fx.effect {{")?;
        for emitter in self.emitters {
            write!(f, "\n  ")?;
            emitter.write(f, "  ")?;
            writeln!(f, ",")?;
        }
        writeln!(f, "}}")
    }
}
