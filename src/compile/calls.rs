//! Calls, which are inlined, and the variables of a call.

use std::{rc::Rc, sync::Arc};

use super::{
    Access, Compiler, Flow, PRELUDE, Place, Root, Seen,
    builtins::BUILTINS,
    flow::{Exit, Member},
    syntax::{Function, Variable},
    val::{Closure, Object, UpvalueHome, Val},
};
use crate::ir::{Id, Input};

const DEEPEST_CALL: usize = 64;
pub const UNCLEAR_ORDER: &str = "it calls a function that changes or reads a local which the same statement is using";

pub struct Frame {
    closure: Rc<Closure>,
    /// Tells the function being run from others of the same syntax.
    address: usize,
    pub locals: Object,
    /// The locals in scope, in the order they were declared.
    pub in_scope: Vec<usize>,
    pub varargs: Vec<Val>,
    /// How many conditions enclose the call.
    conditions: usize,
}

impl Frame {
    pub fn syntax(&self) -> &Function {
        &self.closure.syntax
    }

    pub fn is_used(&self, local: usize) -> bool {
        self.syntax().locals[local].is_used
    }

    pub fn is_builtin(&self) -> bool {
        self.closure.file == BUILTINS
    }

    pub fn is_the_preludes(&self) -> bool {
        self.closure.file == PRELUDE
    }

    pub fn is_the_runtimes(&self) -> bool {
        self.is_the_preludes() || self.is_builtin()
    }
}

impl Compiler<'_, '_> {
    pub(super) fn frame(&self) -> &Frame {
        self.frames.last().expect("code runs within a call")
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("code runs within a call")
    }

    /// Whether this place is in a branch of one of the runtime's own functions, as the checks of their arguments are.
    pub(super) fn is_in_a_branch_of_the_runtimes(&self) -> bool {
        let outermost = self.frames.iter().rev().take_while(|frame| frame.is_the_runtimes()).last();
        outermost.is_some_and(|frame| self.conditions.len() > frame.conditions)
    }

    /// Notes the line being compiled, unless it is the runtime's own.
    pub(super) fn at_line(&mut self, line: u32) {
        if !self.frame().is_the_runtimes() {
            self.place = Place { file: self.frame().closure.file, line };
        }
    }

    /// Reads a value from the VM.
    pub(super) fn capture(&mut self, step: Access) -> Flow<Val> {
        self.spend(2)?;
        let (path, seen) = self.context.heap.read(step);
        let graph = &mut self.program.graph;
        Ok(match seen {
            Seen::Nil | Seen::Keys(_) | Seen::Series(_) | Seen::Texts(_) => Val::Nil,
            Seen::Vector => {
                let mut parts = [Id::ZERO; 3];
                for (axis, part) in parts.iter_mut().enumerate() {
                    *part = self.capture(Access::Component(path, axis)).and_then(|part| self.as_number(&part))?;
                }
                Val::Vector(parts)
            }
            Seen::Bool(holds) => Val::Bool(graph.input(Input::Captured(path), holds.into())),
            Seen::Number(number) => Val::Num(graph.input(Input::Captured(path), number)),
            Seen::Text(text) => Val::Text(text),
            Seen::Table => Val::Captured(path),
            Seen::Script(script) => Val::Script(path, script),
            Seen::Native(name) => Val::Native(name),
            Seen::Other(what) => return self.refuse(format!("it uses {what}")),
        })
    }

    pub(super) fn call(&mut self, callee: &Val, args: Vec<Val>) -> Flow<Vec<Val>> {
        let callee = self.unpicked(callee)?;
        self.each(&callee, &mut |this, callee| match callee {
            Val::Native(name) => this.call_native(name, &args),
            Val::Closure(closure) => this.inline(closure.clone(), Rc::as_ptr(closure).addr(), args.clone()),
            Val::Script(path, script) => {
                let upvalues =
                    (0..script.syntax.upvalues.len()).map(|index| UpvalueHome::Captured(*path, index)).collect();
                let closure = Closure { file: script.file, syntax: script.syntax.clone(), upvalues };
                this.inline(Rc::new(closure), script.address, args.clone())
            }
            other => {
                let handler = this.metamethod(other, "__call")?;
                let args: Vec<Val> = std::iter::once(other).chain(&args).cloned().collect();
                this.each(&handler, &mut |this, handler| match handler.type_name() {
                    "function" => this.call(handler, args.clone()),
                    _ => this.fail_on(&[other], || format!("{} can't be called", other.kind())),
                })
            }
        })
    }

    pub(super) fn call_for_one(&mut self, callee: &Val, args: Vec<Val>) -> Flow<Val> {
        self.call(callee, args).map(|values| self.first(values))
    }

    /// A native function can tell how many arguments it has, so it is called once for each number that there may be.
    fn call_native(&mut self, name: &str, args: &[Val]) -> Flow<Vec<Val>> {
        let Some(at) = args.iter().position(|arg| arg.where_absent() != Id::FALSE) else {
            return self.native(name, args);
        };
        self.branch(args[at].where_absent(), &mut |this, is_absent| {
            let mut args = args[..if is_absent { at } else { args.len() }].to_vec();
            if let Some(arg) = args.get_mut(at) {
                *arg = arg.without(&mut this.program.graph, |value| matches!(value, Val::Absent));
            }
            this.call_native(name, &args)
        })
    }

    fn inline(&mut self, closure: Rc<Closure>, address: usize, mut args: Vec<Val>) -> Flow<Vec<Val>> {
        if self.frames.len() == DEEPEST_CALL || self.frames.iter().any(|frame| frame.address == address) {
            return self.refuse("it calls a function that is recursive");
        }
        let (syntax, caller, locals) = (closure.syntax.clone(), self.place, self.new_object());
        let varargs = args.split_off(syntax.params.min(args.len()));
        self.frames.push(Frame {
            closure,
            address,
            locals,
            in_scope: Vec::new(),
            varargs,
            conditions: self.conditions.len(),
        });
        self.at_line(syntax.line);
        let values = self.catching(Exit::Return, &mut |this| {
            (0..syntax.params).for_each(|local| this.declare(local, args.get(local).cloned().unwrap_or_default()));
            this.statements(&syntax.body)
        });
        self.frames.pop();
        self.state.objects.remove(&locals);
        if !self.frames.is_empty() {
            self.place = caller;
        }
        values
    }

    pub(super) fn closure(&mut self, syntax: &Arc<Function>) -> Val {
        let upvalues = syntax.upvalues.iter().filter_map(|upvalue| self.shared(&upvalue.from)).collect();
        Val::Closure(Rc::new(Closure { file: self.frame().closure.file, syntax: syntax.clone(), upvalues }))
    }

    pub(super) fn declare(&mut self, local: usize, value: Val) {
        let mut value = value.or_nil(&mut self.program.graph);
        if self.frame().syntax().locals[local].is_captured {
            let cell = self.new_object();
            self.state.set(cell, Member::Local(0), std::mem::replace(&mut value, Val::Cell(cell)));
        }
        self.state.set(self.frame().locals, Member::Local(local), value);
        self.frame_mut().in_scope.push(local);
    }

    /// The object that holds a local, if closures share it.
    pub(super) fn cell_of(&self, local: usize) -> Option<Object> {
        if let Val::Cell(cell) = self.state.get(self.frame().locals, &Member::Local(local)) { Some(cell) } else { None }
    }

    /// Where a variable lives, if closures share it.
    fn shared(&self, variable: &Variable) -> Option<UpvalueHome> {
        match *variable {
            Variable::Upvalue(index) => Some(self.frame().closure.upvalues[index]),
            Variable::Local(local) => self.cell_of(local).map(UpvalueHome::Cell),
            Variable::Global(_) => None,
        }
    }

    pub(super) fn read_variable(&mut self, variable: &Variable) -> Flow<Val> {
        match (self.shared(variable), variable) {
            (Some(UpvalueHome::Cell(cell)), Variable::Upvalue(_)) if self.half_assigned.contains(&cell) => {
                self.refuse(UNCLEAR_ORDER)
            }
            (Some(UpvalueHome::Cell(cell)), _) => Ok(self.state.get(cell, &Member::Local(0))),
            (Some(UpvalueHome::Captured(path, index)), &Variable::Upvalue(own)) => {
                let name = self.upvalue_name(own);
                let value = self.read_outside(Access::Upvalue(path, index), &name)?;
                if matches!(value, Val::Nil) {
                    self.leave_clue(|| format!("'{name}' is nil"));
                }
                Ok(value)
            }
            (_, Variable::Global(name)) if self.frame().is_builtin() => Ok(Val::Native(name.clone())),
            (_, Variable::Global(name)) => {
                let globals = self.capture(Access::Root(Root::Globals))?;
                self.index(&globals, &Val::Text(name.clone()))
            }
            (_, Variable::Local(local) | Variable::Upvalue(local)) => {
                Ok(self.state.get(self.frame().locals, &Member::Local(*local)))
            }
        }
    }

    pub(super) fn write_variable(&mut self, variable: &Variable, value: Val) -> Flow<()> {
        match (self.shared(variable), variable) {
            (Some(UpvalueHome::Cell(cell)), Variable::Upvalue(_)) if self.half_assigned.contains(&cell) => {
                return self.refuse(UNCLEAR_ORDER);
            }
            (Some(UpvalueHome::Cell(cell)), _) => self.state.set(cell, Member::Local(0), value),
            (Some(UpvalueHome::Captured(path, index)), &Variable::Upvalue(own)) => {
                return self.write_outside(Access::Upvalue(path, index), self.upvalue_name(own), value);
            }
            (_, Variable::Global(name)) => {
                let globals = self.capture(Access::Root(Root::Globals))?;
                return self.set_index(&globals, &Val::Text(name.clone()), &value);
            }
            (_, Variable::Local(local) | Variable::Upvalue(local)) => {
                self.state.set(self.frame().locals, Member::Local(*local), value);
            }
        }
        Ok(())
    }
}
