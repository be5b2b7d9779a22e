//! What a function reads and writes outside itself: the variables and tables of the running VM.
//!
//! Every read goes through the [`Heap`], which remembers it, so that the program is used only while the VM still has
//! that shape. A number that is read becomes an input of the program, and may change freely.

mod arrays;
mod folds;
mod strings;
mod writes;

use std::collections::BTreeMap;

pub use self::{
    arrays::Rows,
    writes::{Location, refuse_to_write},
};
use self::{arrays::Series, folds::Fold};
use super::builder::{Builder, Flow};
use super::interface::{Access, Heap, Key, Path, Seen, Strings, Template};
use super::values::Val;
use crate::ir::{Binary, Id, Input};

pub struct Outside<'a> {
    heap: &'a mut dyn Heap,
    strings: &'a Strings,
    /// The series that have been read as arrays.
    series: BTreeMap<Path, Series>,
    /// The fields and upvalues that the rule writes.
    locations: Vec<Location>,
    /// Whether this compilation has added a location, or found that a location is read before it is written.
    has_new_locations: bool,
    /// The folds whose placeholders are still in the graph.
    folds: Vec<Fold>,
}

impl<'a> Outside<'a> {
    /// `locations` are what earlier tries at compiling the function found it to write.
    pub fn new(heap: &'a mut dyn Heap, strings: &'a Strings, locations: Vec<Location>) -> Self {
        Self { heap, strings, series: BTreeMap::new(), locations, has_new_locations: false, folds: Vec::new() }
    }

    /// Reads a value from the VM, whatever the rule may have written there.
    pub fn capture(&mut self, ir: &mut Builder, access: Access) -> Flow<Val> {
        ir.spend(2)?;
        let (path, seen) = self.heap.read(access);
        Ok(match seen {
            Seen::Nil | Seen::Keys(_) | Seen::Series(_) | Seen::Texts(_) => Val::Nil,
            Seen::Vector => {
                let mut part = |axis| self.capture_number(ir, Access::Component(path, axis));
                Val::Vector([part(0)?, part(1)?, part(2)?])
            }
            Seen::Bool(holds) => Val::Bool(ir.graph().input(Input::Captured(path), holds.into())),
            Seen::Number(number) => Val::Num(ir.graph().input(Input::Captured(path), number)),
            Seen::Text(text) => Val::Text(text),
            Seen::Table => Val::Captured(path),
            Seen::Script(script) => Val::Script(path, script),
            Seen::Native(name) => Val::Native(name),
            Seen::Other(what) => return ir.refuse(format!("it uses {what}")),
        })
    }

    pub fn capture_number(&mut self, ir: &mut Builder, access: Access) -> Flow<Id> {
        self.capture(ir, access).and_then(|value| ir.as_number(&value))
    }

    /// The keys that a table has in the VM, in the order of `next`.
    pub fn keys(&mut self, ir: &Builder, table: Path) -> Flow<Vec<Key>> {
        let Seen::Keys(Some(keys)) = self.heap.read(Access::Keys(table)).1 else {
            return ir.refuse("it searches a table that is very large or has unusual keys");
        };
        Ok(keys)
    }

    /// How many keys a table has now. Counting stops once the table is too large to be compiled in.
    pub fn count_keys(&mut self, ir: &mut Builder, table: Path) -> usize {
        self.heap.count_keys(table, ir.unrolling().most_compiled_in() + 1)
    }

    /// Whether the VM can fill a template without an error.
    pub fn accepts(&mut self, template: &Template) -> bool {
        self.heap.accepts(template)
    }

    /// `rawequal`. Tables and functions in the VM are compared by address, and strings by number.
    pub fn raw_equal(&mut self, ir: &mut Builder, left: &Val, right: &Val) -> Flow<Id> {
        let [left, right] = [ir.table_cases(left)?, ir.table_cases(right)?];
        let equal = ir.each(&left, |ir, a| ir.each(&right, |ir, b| self.identical(ir, a, b).map(Val::Bool)))?;
        Ok(equal.truth(ir.graph()))
    }

    /// `rawequal` for values that are neither [`Val::Mixed`] nor [`Val::Pick`].
    fn identical(&mut self, ir: &mut Builder, left: &Val, right: &Val) -> Flow<Id> {
        let in_vm = |value: &Val| matches!(value, Val::Captured(_) | Val::Row(..) | Val::Script(..));
        let [a, b] = match (left, right) {
            _ if left.type_name() != right.type_name() => return Ok(Id::FALSE),
            (Val::Num(_) | Val::Bool(_) | Val::Vector(_), _) => [left.ids(), right.ids()],
            (Val::Neighbor(_), Val::Neighbor(_)) => [left.ids(), right.ids()],
            _ if left.same(right) => return Ok(Id::TRUE),
            (Val::Text(_), Val::Text(_)) => return Ok(Id::FALSE),
            _ if left.type_name() == "string" => [vec![self.text_id(ir, left)?], vec![self.text_id(ir, right)?]],
            _ if in_vm(left) && in_vm(right) => [self.address(ir, left)?.into(), self.address(ir, right)?.into()],
            _ => return Ok(Id::FALSE),
        };
        Ok(a.into_iter().zip(b).fold(Id::TRUE, |all, (a, b)| {
            let equal = ir.graph().binary(Binary::Equal, a, b);
            ir.graph().and(all, equal)
        }))
    }
}
