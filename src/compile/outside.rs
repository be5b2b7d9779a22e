//! A rule's writes to variables and tables that are not its own.
//!
//! Particles run side by side, so none can see what another wrote. That makes no difference where each writes a place
//! before it reads it: the place is then like a local, and is left with what the last wrote. Nor does it for a
//! [fold](super::folds). A read may come before the write that makes its place one of these, so the rule is compiled
//! again whenever another is found.

use super::{
    Access, Compiler, Flow, Key, Path, Place, Request, Step,
    flow::Member,
    syntax::Name,
    val::{Object, Val},
};
use crate::ir::{Id, Reporting};

/// The object that holds what has been written, by the number of its location.
const OUTSIDE: Object = 0;
const MOST_LOCATIONS: usize = 256;

/// A field or an upvalue that the rule writes.
#[derive(Clone)]
pub struct Location {
    pub access: Access,
    pub path: Path,
    /// The key, or the variable's name.
    pub name: Key,
    pub place: Place,
    /// Whether it may be read before it is written.
    pub is_read: bool,
}

impl Compiler<'_, '_> {
    /// Gives each known location the value that a particle finds there.
    pub(super) fn open_locations(&mut self) -> Flow<()> {
        for number in 0..self.locations.len() {
            let found = if self.locations[number].is_read { self.open_fold(number)? } else { Val::Absent };
            self.state.set(OUTSIDE, Member::Local(number), found);
        }
        Ok(())
    }

    pub(super) fn written(&self, location: usize) -> Val {
        self.state.get(OUTSIDE, &Member::Local(location))
    }

    /// Adds the actions that leave each location as Lua would.
    pub(super) fn close_locations(&mut self) -> Flow<()> {
        for (number, location) in self.locations.clone().into_iter().enumerate() {
            self.place = location.place;
            self.check_arrays(&location)?;
            let written = self.written(number);
            if !location.is_read && !matches!(written, Val::Absent) {
                let graph = &mut self.program.graph;
                let when = graph.not(written.where_absent());
                let written = written.without(graph, |value| matches!(value, Val::Absent));
                let mut operands = Vec::new();
                let value = self.template(&written, &mut operands, 0)?;
                let request = Request::Write { target: location.path, value, place: location.place };
                self.request(request, when, operands, Reporting::Last);
            }
        }
        self.close_folds()
    }

    /// Refuses a write to a table that is also read as part of an array.
    fn check_arrays(&mut self, location: &Location) -> Flow<()> {
        let Access::Field(table, key) = &location.access else { return Ok(()) };
        let could_read = |step: &Step| match step {
            Step::Field(read) => read == key,
            Step::Items | Step::Length => matches!(key, Key::Item(_)),
            Step::Entries => true,
            Step::Metatable | Step::Key => false,
        };
        let readers = self.series.values().filter(|series| series.step.as_ref().is_some_and(could_read));
        for snapshot in readers.map(|series| series.snapshot).collect::<std::collections::BTreeSet<_>>() {
            if self.holds_now(Access::Includes(snapshot, *table))? {
                return self.refuse(format!("it writes '{key}' in a table that it also reads as part of a list"));
            }
        }
        Ok(())
    }

    /// Whether a boolean from the VM is true. The program is only good while it stays so.
    fn holds_now(&mut self, question: Access) -> Flow<bool> {
        let answer = self.capture(question)?.truth(&mut self.program.graph);
        Ok(self.specialise(answer, "this")? != 0.0)
    }

    fn are_one_table(&mut self, first: Path, second: Path) -> Flow<bool> {
        let same = self.identical(&Val::Captured(first), &Val::Captured(second))?;
        Ok(self.specialise(same, "this table")? != 0.0)
    }

    /// The location that a field or an upvalue is, if it is one. It may have been reached in another way.
    fn find_location(&mut self, access: &Access, name: &Key) -> Flow<Option<usize>> {
        for number in 0..self.locations.len() {
            let location = &self.locations[number];
            let is_same = match (&location.access, access) {
                (known, _) if known == access => true,
                _ if location.name != *name => false,
                (&Access::Field(known, _), &Access::Field(table, _)) => self.are_one_table(known, table)?,
                (Access::Upvalue(..), Access::Upvalue(..)) => {
                    let written = location.path;
                    let other = self.locate(access)?;
                    self.holds_now(Access::SameVariable(written, other))?
                }
                _ => false,
            };
            if is_same {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    fn locate(&mut self, access: &Access) -> Flow<Path> {
        self.context.heap.locate(access.clone()).map_or_else(|| self.refuse("it uses too many captured values"), Ok)
    }

    /// The keys of a table in the VM that the rule writes anywhere.
    pub(super) fn written_keys(&mut self, table: Path) -> Flow<Vec<Key>> {
        let mut keys = Vec::new();
        for number in 0..self.locations.len() {
            if let Access::Field(known, key) = self.locations[number].access.clone()
                && self.are_one_table(known, table)?
            {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    pub(super) fn has_written(&mut self, table: Path) -> Flow<bool> {
        Ok(!self.written_keys(table)?.is_empty())
    }

    /// Reads a field or an upvalue.
    pub(super) fn read_outside(&mut self, access: Access, name: &Key) -> Flow<Val> {
        let Some(number) = self.find_location(&access, name)? else { return self.capture(access) };
        self.each_one(&self.written(number), &mut |this, value| match value {
            Val::Absent => {
                this.locations[number].is_read = true;
                this.has_news = true;
                this.capture(access.clone())
            }
            written => Ok(written.clone()),
        })
    }

    pub(super) fn refuse_to_write(&self, name: &impl std::fmt::Display) -> Flow<()> {
        self.refuse(format!("it writes '{name}', and may write only its own locals and tables"))
    }

    pub(super) fn write_outside(&mut self, access: Access, name: Key, value: Val) -> Flow<()> {
        if self.pixel.is_some() {
            return self.refuse_to_write(&name);
        }
        if self.rule.is_none() || self.locations.len() == MOST_LOCATIONS {
            return self.refuse(format!("it writes '{name}', and too much else that is not its own"));
        }
        if let Access::Field(table, _) = access
            && self.holds_now(Access::IsFrozen(table))?
        {
            return self.trap();
        }
        let number = match self.find_location(&access, &name)? {
            Some(number) => number,
            None => {
                let path = self.locate(&access)?;
                self.locations.push(Location { access, path, name, place: self.place, is_read: false });
                self.has_news = true;
                self.locations.len() - 1
            }
        };
        self.state.set(OUTSIDE, Member::Local(number), value);
        Ok(())
    }

    pub(super) fn upvalue_name(&self, index: usize) -> Key {
        Key::Name(Name::clone(&self.frame().syntax().upvalues[index].name))
    }
}

/// Where a rule's results are decided, but for its folds.
pub fn results(compiler: &Compiler) -> Vec<Id> {
    let program = &compiler.program;
    let actions = program.actions.iter().flat_map(|action| action.operands.iter().chain([&action.when]));
    let guards = program.guards.iter().map(|guard| &guard.0);
    let others = actions.chain(guards).chain(&program.loops).copied();
    compiler.state.numbers().chain(others).collect()
}
