//! An imported effect, and its layout as a script.

use std::{collections::BTreeSet, fmt};

use super::{
    behavior::{Behavior, DEFINITIONS},
    lua::{self, Range, Unit},
};

/// The shortest life, in seconds, that is written. A script can't have none.
pub const LEAST_LIFETIME: f64 = 0.001;
/// The shortest duration that is written, since every engine emits for at least a frame. It is within one usual step.
pub const ONE_FRAME: f64 = 0.016;

/// An emitter's part of the effect's `tick`.
pub struct Tick {
    /// The functions that it calls. They are written once, at the top of the script.
    pub definitions: &'static str,
    pub lines: Vec<String>,
}

/// All its strings are Lua.
#[derive(Default)]
pub struct Emitter {
    keys: Vec<String>,
    behaviors: Vec<Behavior>,
    /// Entries of the script's table `curves`.
    pub curves: Vec<String>,
    pub tick: Option<Tick>,
    /// The time by which it has surely stopped emitting. None if it goes on for ever.
    pub end: Option<f64>,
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

    pub fn add(&mut self, behavior: Behavior) {
        self.behaviors.push(behavior);
    }

    fn write(&self, f: &mut fmt::Formatter, indent: &str) -> fmt::Result {
        writeln!(f, "fx.emitter {{")?;
        self.keys.iter().try_for_each(|key| writeln!(f, "{indent}  {key},"))?;
        self.behaviors.iter().try_for_each(|behavior| writeln!(f, "{indent}  {behavior},"))?;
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
        let is_used =
            |name: &str| self.emitters.iter().flat_map(|it| &it.behaviors).any(|behavior| behavior.name == name);
        DEFINITIONS.iter().filter(|(name, _)| is_used(name)).try_for_each(|(_, lua)| writeln!(f, "{lua}"))?;
        let curves: Vec<_> = self.emitters.iter().flat_map(|emitter| &emitter.curves).collect();
        if !curves.is_empty() {
            writeln!(f, "local curves = {{")?;
            curves.iter().try_for_each(|curve| writeln!(f, "  {curve},"))?;
            writeln!(f, "}}\n")?;
        }
        let ticks: Vec<_> = self.emitters.iter().filter_map(|emitter| emitter.tick.as_ref()).collect();
        let definitions: BTreeSet<_> = ticks.iter().map(|tick| tick.definitions).collect();
        definitions.iter().try_for_each(|definitions| writeln!(f, "{definitions}"))?;
        write!(f, "return ")?;
        if let ([only], []) = (self.emitters, &ticks[..]) {
            only.write(f, "")?;
            return writeln!(f);
        }
        write!(f, "fx.effect {{")?;
        if !ticks.is_empty() {
            // An effect with a `tick` finishes only once it has been stopped.
            if let Some(end) = self.emitters.iter().try_fold(0.0, |end, emitter| Some(emitter.end?.max(end))) {
                writeln!(f, "\n  duration = {},", lua::number(end))?;
            }
            writeln!(f, "\n  tick = function(e, dt)")?;
            ticks.iter().flat_map(|tick| &tick.lines).try_for_each(|line| writeln!(f, "    {line}"))?;
            writeln!(f, "  end,")?;
        }
        for emitter in self.emitters {
            write!(f, "\n  ")?;
            emitter.write(f, "  ")?;
            writeln!(f, ",")?;
        }
        writeln!(f, "}}")
    }
}
