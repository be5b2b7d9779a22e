//! A rule's writes to variables and tables that are not its own. Each such field or upvalue is a *location*.
//!
//! Particles run side by side, so no particle can see what another wrote. That makes no difference if each particle
//! writes a location before reading it: the location is then like a local, and is left with the last particle's value.
//! Nor does it for a [fold](super::folds). A read may be compiled before the write that reveals its location, so the
//! rule is compiled again whenever another location is found.

use std::{collections::BTreeSet, fmt::Display};

use super::Outside;
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{Access, Key, Path, Place, Rule, Step};
use crate::compile::values::{Member, Object, Val};

/// The object that holds what has been written, by the number of its location.
const WRITTEN: Object = 0;
const MOST_LOCATIONS: usize = 256;

/// A field or an upvalue that the rule writes.
#[derive(Clone)]
pub struct Location {
    pub(super) access: Access,
    pub path: Path,
    /// The field's key, or the variable's name.
    pub(super) name: Key,
    /// The line that first writes it.
    pub(super) place: Place,
    /// Whether it may be read before it is written.
    is_read: bool,
}

/// What the current path has left in a location. It is [`Val::Absent`] where nothing has been written.
pub fn written(ir: &Builder, location: usize) -> Val {
    ir.get(WRITTEN, Member::Local(location))
}

pub fn refuse_to_write(ir: &Builder, name: &impl Display) -> Flow<()> {
    ir.refuse(format!("it writes '{name}', and may write only its own locals and tables"))
}

impl Outside<'_> {
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    /// Whether the rule must be compiled again, with the [locations](Self::locations) as they are now.
    pub fn has_new_locations(&self) -> bool {
        self.has_new_locations
    }

    /// Gives each known location the value that a particle finds there.
    pub fn open_locations(&mut self, ir: &mut Builder) -> Flow<()> {
        for number in 0..self.locations.len() {
            let found = if self.locations[number].is_read { self.open_fold(ir, number)? } else { Val::Absent };
            ir.set(WRITTEN, Member::Local(number), found);
        }
        Ok(())
    }

    /// What the rule leaves in a location, or [`Val::Absent`] for a fold. Refuses a location that is also in an array.
    pub fn close_location(&mut self, ir: &mut Builder, number: usize) -> Flow<Val> {
        let Location { access, place, is_read, .. } = self.locations[number].clone();
        ir.set_place(place);
        if let Access::Field(table, key) = access {
            let could_read = |step: &Step| match step {
                Step::Field(read) => *read == key,
                Step::Items | Step::Length => matches!(key, Key::Item(_)),
                Step::Entries => true,
                Step::Metatable | Step::Key => false,
            };
            let readers = self.series.values().filter(|series| series.step.as_ref().is_some_and(could_read));
            for snapshot in readers.map(|series| series.snapshot).collect::<BTreeSet<_>>() {
                if self.holds_now(ir, Access::Includes(snapshot, table))? {
                    return ir.refuse(format!("it writes '{key}' in a table that it also reads as part of a list"));
                }
            }
        }
        Ok(if is_read { Val::Absent } else { written(ir, number) })
    }

    /// Whether a boolean from the VM is true. The program is used only while the answer stays the same.
    fn holds_now(&mut self, ir: &mut Builder, question: Access) -> Flow<bool> {
        let answer = self.capture(ir, question)?.truth(ir.graph());
        Ok(ir.specialise(answer, "this")? != 0.0)
    }

    fn are_one_table(&mut self, ir: &mut Builder, first: Path, second: Path) -> Flow<bool> {
        let same = self.identical(ir, &Val::Captured(first), &Val::Captured(second))?;
        Ok(ir.specialise(same, "this table")? != 0.0)
    }

    /// The number of the location that `access` leads to, if any. The rule may have reached it by another path.
    fn find_location(&mut self, ir: &mut Builder, access: &Access, name: &Key) -> Flow<Option<usize>> {
        for number in 0..self.locations.len() {
            let location = &self.locations[number];
            let is_same = match (&location.access, access) {
                (known, _) if known == access => true,
                _ if location.name != *name => false,
                (&Access::Field(known, _), &Access::Field(table, _)) => self.are_one_table(ir, known, table)?,
                (Access::Upvalue(..), Access::Upvalue(..)) => {
                    let question = Access::SameVariable(location.path, self.locate(ir, access)?);
                    self.holds_now(ir, question)?
                }
                _ => false,
            };
            if is_same {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    fn locate(&mut self, ir: &Builder, access: &Access) -> Flow<Path> {
        self.heap.locate(access.clone()).map_or_else(|| ir.refuse("it uses too many captured values"), Ok)
    }

    /// The keys of a table in the VM that the rule writes, on any path.
    pub fn written_keys(&mut self, ir: &mut Builder, table: Path) -> Flow<Vec<Key>> {
        let mut keys = Vec::new();
        for number in 0..self.locations.len() {
            if let Access::Field(known, key) = self.locations[number].access.clone()
                && self.are_one_table(ir, known, table)?
            {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    /// Reads a field or an upvalue, as the current path has left it.
    pub fn read(&mut self, ir: &mut Builder, access: Access, name: &Key) -> Flow<Val> {
        let Some(number) = self.find_location(ir, &access, name)? else { return self.capture(ir, access) };
        ir.each(&written(ir, number), |ir, value| {
            let Val::Absent = value else { return Ok(value.clone()) };
            self.locations[number].is_read = true;
            self.has_new_locations = true;
            self.capture(ir, access.clone())
        })
    }

    /// Writes a field or an upvalue.
    pub fn write(&mut self, ir: &mut Builder, access: Access, name: Key, value: Val) -> Flow<()> {
        if ir.rule() == Some(Rule::Pixel) {
            return refuse_to_write(ir, &name);
        }
        if ir.rule().is_none() || self.locations.len() == MOST_LOCATIONS {
            return ir.refuse(format!("it writes '{name}', and too much else that is not its own"));
        }
        if let Access::Field(table, _) = access
            && self.holds_now(ir, Access::IsFrozen(table))?
        {
            return ir.trap();
        }
        let number = self.find_location(ir, &access, &name)?.unwrap_or(self.locations.len());
        if number == self.locations.len() {
            let path = self.locate(ir, &access)?;
            self.locations.push(Location { access, path, name, place: ir.place(), is_read: false });
            self.has_new_locations = true;
        }
        ir.set(WRITTEN, Member::Local(number), value);
        Ok(())
    }
}
