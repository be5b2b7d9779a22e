//! Does in the VM what compiled rules have asked for: their writes, and their printing.

use std::slice::Iter;

use mlua::{Function, MultiValue, Table, Value};

use super::{CapturedValues, Vm, layout::key_slot, node::Source};
use crate::{
    compile::{Access, CONCATENATE, Path, Place, Template},
    script::stack::{RawValue, Read},
};

impl CapturedValues {
    /// Missing operands are taken as 0.
    pub(super) fn fill(&self, template: &Template, operands: &mut Iter<f64>, vm: &mut Vm) -> mlua::Result<Value> {
        let mut next = || operands.next().copied().unwrap_or_default();
        Ok(match template {
            Template::Nil => Value::Nil,
            Template::Text(text) => Value::String(vm.lua.create_string(&**text)?),
            Template::Number => Value::Number(next()),
            Template::Bool => Value::Boolean(next() != 0.0),
            Template::NumberedText => Value::String(vm.lua.create_string(&*vm.schema.strings.text(next() as u32))?),
            Template::Vector => Value::Vector(mlua::Vector::new(next() as f32, next() as f32, next() as f32)),
            Template::Outside(path) => self.nodes[*path as usize].found.get(&vm.lua)?,
            Template::Address => watched_table((next() + next()) as usize, vm)?,
            Template::Table(fields, metatable) => {
                let table = vm.lua.create_table()?;
                for (key, field) in fields {
                    table.raw_set(key_slot(key, &vm.lua)?.get::<Value>(&vm.lua)?, self.fill(field, operands, vm)?)?;
                }
                table.set_metatable(self.fill(metatable, operands, vm)?.as_table().cloned())?;
                Value::Table(table)
            }
            Template::Call(function, args) => {
                let args: MultiValue = args.iter().map(|arg| self.fill(arg, operands, vm)).collect::<Result<_, _>>()?;
                match &**function {
                    CONCATENATE => vm.call_native("table.concat", vm.lua.create_sequence_from(args)?)?,
                    name => vm.call_native(name, args)?,
                }
            }
            Template::OneOf(all) => {
                let picked = next() as usize;
                let mut value = Value::Nil;
                for (number, one) in all.iter().enumerate() {
                    match number == picked {
                        true => value = self.fill(one, operands, vm)?,
                        false => operands.take(one.operand_count()).for_each(drop),
                    }
                }
                value
            }
        })
    }

    pub fn print(&self, line: &Template, operands: &[f64], place: Place, vm: &mut Vm) -> Result<(), crate::Diagnostic> {
        if vm.state.lock().may_print() {
            let line = self.fill(line, &mut operands.iter(), vm).map_err(|error| vm.failed(&error, place))?;
            line.as_string().into_iter().for_each(|line| vm.state.lock().print(place, &line.as_bytes()));
        }
        Ok(())
    }

    /// The number that a field or an upvalue holds now.
    pub fn number_at(&self, target: Path, vm: &mut Vm) -> Option<f64> {
        let node = &self.nodes[target as usize];
        let found = match (&node.access, &node.source) {
            (&Access::Field(table, _), Source::Key(key)) => {
                vm.read_unkept(&self.nodes[table as usize].found, Read::Field(key))
            }
            (&Access::Upvalue(function, index), _) => vm.upvalue_unkept(&self.nodes[function as usize].found, index),
            _ => RawValue::Nil,
        };
        found.number()
    }

    /// Sets a field or an upvalue. An error is put at `place`.
    pub fn write(
        &self,
        target: Path,
        value: &Template,
        operands: &[f64],
        place: Place,
        vm: &mut Vm,
    ) -> Result<(), crate::Diagnostic> {
        let node = &self.nodes[target as usize];
        let written = self.fill(value, &mut operands.iter(), vm).and_then(|value| match (&node.access, &node.source) {
            (&Access::Field(table, _), Source::Key(key)) => {
                let table = &self.nodes[table as usize].found;
                vm.stack.touch(table);
                table.get::<Table>(&vm.lua)?.raw_set(key.get::<Value>(&vm.lua)?, value)
            }
            (&Access::Upvalue(function, index), _) => {
                vm.set_upvalue(&self.nodes[function as usize].found.get::<Function>(&vm.lua)?, index, value)
            }
            _ => unreachable!("only fields and upvalues are written"),
        });
        vm.end_epoch();
        written.map_err(|error| vm.failed(&error, place))
    }
}

/// Every table that is in an array has been watched.
fn watched_table(address: usize, vm: &mut Vm) -> mlua::Result<Value> {
    let found = &vm.internals.argument;
    let mut is_found = false;
    vm.stack.explore(found, |cursor| {
        cursor.watched().entries(|table, _| {
            is_found = table.value.is(RawValue::Table(address));
            if is_found {
                table.keep(found);
            }
            !is_found
        });
    });
    if is_found { found.get(&vm.lua) } else { Ok(Value::Table(vm.lua.create_table()?)) }
}
