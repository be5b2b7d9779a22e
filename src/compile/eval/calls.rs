//! Calls, which are inlined, and the variables that a function reads and writes.

use std::rc::Rc;

use super::{Evaluator, UNCLEAR_ORDER};

use crate::compile::api::{Api, PixelInputs};
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{Access, BUILTINS, Key, Root};
use crate::compile::values::{Closure, Member, Object, UpvalueHome, Val};
use crate::compile::{requests::Requests, syntax::Variable, tables::Tables};
use crate::ir::Id;

/// Where a variable's value is kept.
enum Storage {
    /// Among a call's locals, or in a cell that closures share.
    Own(Object, Member),
    /// In an upvalue of a closure in the VM, with the variable's name.
    Captured(Access, Key),
    /// In the VM's globals, under this name.
    Global(Val),
}

impl<'a, 'c> Evaluator<'a, 'c> {
    pub fn new(api: Api<'c>, tables: &'a mut Tables<'c>, pixel: Option<&'a mut PixelInputs<'c>>) -> Self {
        Self { api, tables, requests: Requests::new(api), pixel, half_assigned: Vec::new() }
    }

    /// Calls the function being compiled, and gives what it returns.
    pub fn run(mut self, ir: &mut Builder, args: Vec<Val>) -> Flow<Vec<Val>> {
        self.tables.outside().open_locations(ir)?;
        let function = self.root(ir, Root::Function)?;
        let values = self.call(ir, &function, args)?;
        if !self.tables.outside().has_new_locations() {
            self.requests.write_back(ir, self.tables)?;
        }
        Ok(values)
    }

    pub(super) fn root(&mut self, ir: &mut Builder, root: Root) -> Flow<Val> {
        self.tables.outside().capture(ir, Access::Root(root))
    }

    pub(super) fn call(&mut self, ir: &mut Builder, callee: &Val, args: Vec<Val>) -> Flow<Vec<Val>> {
        let callee = ir.table_cases(callee)?;
        ir.each(&callee, |ir, callee| {
            let (closure, address) = match callee {
                Val::Native(name) => return self.call_native(ir, name, &args),
                Val::Closure(closure) => (closure.clone(), Rc::as_ptr(closure).addr()),
                Val::Script(path, script) => (Rc::new(Closure::in_vm(*path, script)), script.address),
                other => {
                    let handler = self.tables.metamethod(ir, other, "__call")?;
                    return ir.each(&handler, |ir, handler| match handler.type_name() {
                        "function" => self.call(ir, handler, std::iter::once(other).chain(&args).cloned().collect()),
                        _ => ir.fail_on(&[other], || format!("{} can't be called", other.kind())),
                    });
                }
            };
            ir.inline(closure, address, args.clone(), |ir, function| self.statements(ir, &function.body))
        })
    }

    pub(super) fn call_for_one(&mut self, ir: &mut Builder, callee: &Val, args: &[&Val]) -> Flow<Val> {
        self.call(ir, callee, args.iter().copied().cloned().collect()).map(|values| ir.first(values))
    }

    /// A native function can tell how many arguments it has, so it is called once for each count that there may be.
    fn call_native(&mut self, ir: &mut Builder, name: &str, args: &[Val]) -> Flow<Vec<Val>> {
        let Some(at) = args.iter().position(|arg| arg.where_absent() != Id::FALSE) else {
            return self.native(ir, name, args);
        };
        ir.branch(args[at].where_absent(), |ir, is_absent| {
            let mut args = args[..if is_absent { at } else { args.len() }].to_vec();
            if let Some(arg) = args.get_mut(at) {
                *arg = arg.without_absent(ir.graph());
            }
            self.call_native(ir, name, &args)
        })
    }

    fn storage(&self, ir: &Builder, variable: &Variable) -> Flow<Storage> {
        Ok(match (ir.shared_home(variable), variable) {
            (Some(UpvalueHome::Cell(cell)), Variable::Upvalue(_)) if self.half_assigned.contains(&cell) => {
                return ir.refuse(UNCLEAR_ORDER);
            }
            (Some(UpvalueHome::Cell(cell)), _) => Storage::Own(cell, Member::CONTENT),
            (Some(UpvalueHome::Captured(path, index)), &Variable::Upvalue(own)) => {
                let name = ir.frame().syntax().upvalues[own].name.clone();
                Storage::Captured(Access::Upvalue(path, index), Key::Name(name))
            }
            (_, Variable::Global(name)) => Storage::Global(Val::Text(name.clone())),
            (_, &Variable::Local(at) | &Variable::Upvalue(at)) => Storage::Own(ir.frame().locals(), Member::Local(at)),
        })
    }

    pub(super) fn read_variable(&mut self, ir: &mut Builder, variable: &Variable) -> Flow<Val> {
        match self.storage(ir, variable)? {
            Storage::Own(object, member) => Ok(ir.get(object, member)),
            Storage::Captured(access, name) => {
                let value = self.tables.outside().read(ir, access, &name)?;
                if matches!(value, Val::Nil) {
                    ir.hint(|| format!("'{name}' is nil"));
                }
                Ok(value)
            }
            Storage::Global(Val::Text(name)) if ir.frame().file() == BUILTINS => Ok(Val::Native(name)),
            Storage::Global(name) => self.root(ir, Root::Globals).and_then(|globals| self.index(ir, &globals, &name)),
        }
    }

    pub(super) fn write_variable(&mut self, ir: &mut Builder, variable: &Variable, value: Val) -> Flow<()> {
        match self.storage(ir, variable)? {
            Storage::Own(object, member) => ir.set(object, member, value),
            Storage::Captured(access, name) => self.tables.outside().write(ir, access, name, value)?,
            Storage::Global(name) => {
                let globals = self.root(ir, Root::Globals)?;
                self.set_index(ir, &globals, &name, &value)?;
            }
        }
        Ok(())
    }
}
