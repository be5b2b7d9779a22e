//! The stack of inlined calls, and the local variables of each call.

use std::{rc::Rc, sync::Arc};

use super::{Builder, Exit, Flow};
use crate::compile::interface::{BUILTINS, PRELUDE, Place};
use crate::compile::syntax::{Function, Variable};
use crate::compile::values::{Closure, Member, Object, UpvalueHome, Val};

const DEEPEST_CALL: usize = 64;

/// A call that is being inlined.
pub struct Frame {
    closure: Rc<Closure>,
    /// Tells the function being run from other closures of the same syntax.
    address: usize,
    locals: Object,
    /// The locals in scope, in the order they were declared.
    in_scope: Vec<usize>,
    varargs: Vec<Val>,
    /// How many conditions enclose the call.
    conditions: usize,
}

impl Frame {
    pub fn syntax(&self) -> &Function {
        &self.closure.syntax
    }

    pub fn varargs(&self) -> &[Val] {
        &self.varargs
    }

    /// The file that the function is in, which may be [`PRELUDE`] or [`BUILTINS`].
    pub fn file(&self) -> usize {
        self.closure.file
    }

    /// Whether the function is the user's, and not the runtime's.
    pub fn is_in_script(&self) -> bool {
        !matches!(self.file(), PRELUDE | BUILTINS)
    }

    /// The object whose [`Member::Local`]s are the call's locals.
    pub fn locals(&self) -> Object {
        self.locals
    }
}

impl Builder<'_> {
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("code runs within a call")
    }

    pub(super) fn in_scope(&mut self) -> &mut Vec<usize> {
        &mut self.frames.last_mut().expect("code runs within a call").in_scope
    }

    /// Whether this code is in a branch of one of the runtime's own functions, as the checks of their arguments are.
    pub(super) fn is_in_runtime_branch(&self) -> bool {
        let outermost = self.frames.iter().rev().take_while(|frame| !frame.is_in_script()).last();
        outermost.is_some_and(|frame| self.conditions.len() > frame.conditions)
    }

    /// Notes the line being compiled, if it is in a script.
    pub fn at_line(&mut self, line: u32) {
        if self.frame().is_in_script() {
            self.place = Place { file: self.frame().file(), line };
        }
    }

    /// Runs `body` as a call of `closure`, and gives what the call returns. `address` identifies the closure.
    pub fn inline(
        &mut self,
        closure: Rc<Closure>,
        address: usize,
        mut args: Vec<Val>,
        body: impl FnOnce(&mut Self, &Function) -> Flow<()>,
    ) -> Flow<Vec<Val>> {
        // A behavior that is listed twice calls its own rule, through the runtime's `s:below`. So a script's function may come again
        // after one of the runtime's. Real recursion by such a way repeats the runtime's function too.
        let is_the_runtimes = matches!(closure.file, PRELUDE | BUILTINS);
        let mut callers = self.frames.iter().rev().take_while(|frame| is_the_runtimes || frame.is_in_script());
        if callers.any(|frame| frame.address == address) {
            return self.refuse("it calls a function that is recursive");
        }
        if self.frames.len() == DEEPEST_CALL {
            return self.refuse(format!("its calls are recursive, or nest more than {DEEPEST_CALL} deep"));
        }
        let (syntax, caller, locals) = (closure.syntax.clone(), self.place, self.new_object());
        let (varargs, conditions) = (args.split_off(syntax.params.min(args.len())), self.conditions.len());
        self.frames.push(Frame { closure, address, locals, in_scope: Vec::new(), varargs, conditions });
        self.at_line(syntax.line);
        let values = self.catch(Exit::Return, true, |ir| {
            ir.declare(0..syntax.params, args);
            body(ir, &syntax)
        });
        self.frames.pop();
        self.state.objects.remove(&locals);
        if !self.frames.is_empty() {
            self.place = caller;
        }
        values
    }

    /// Makes a closure of a function that is written within the current function.
    pub fn closure(&self, syntax: &Arc<Function>) -> Val {
        let upvalues = syntax.upvalues.iter().filter_map(|upvalue| self.shared_home(&upvalue.from)).collect();
        Val::Closure(Rc::new(Closure { file: self.frame().file(), syntax: syntax.clone(), upvalues }))
    }

    /// Brings locals into scope. A local past the last of `values` is nil.
    pub fn declare(&mut self, locals: impl IntoIterator<Item = usize>, values: impl IntoIterator<Item = Val>) {
        let mut values = values.into_iter();
        for local in locals {
            let mut value = values.next().unwrap_or_default().or_nil(self.graph());
            if self.frame().syntax().locals[local].is_captured {
                let cell = self.new_object();
                self.set(cell, Member::CONTENT, std::mem::replace(&mut value, Val::Cell(cell)));
            }
            self.set(self.frame().locals, Member::Local(local), value);
            self.in_scope().push(local);
        }
    }

    /// Where a variable lives, if closures share it.
    pub fn shared_home(&self, variable: &Variable) -> Option<UpvalueHome> {
        match *variable {
            Variable::Upvalue(index) => Some(self.frame().closure.upvalues[index]),
            Variable::Local(local) if let Val::Cell(cell) = self.get(self.frame().locals, Member::Local(local)) => {
                Some(UpvalueHome::Cell(cell))
            }
            _ => None,
        }
    }

    /// Runs `body`, and ends the scope of the locals that it declares.
    pub fn scoped(&mut self, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let outer = self.in_scope().len();
        let result = body(self);
        self.forget_locals(outer);
        self.in_scope().truncate(outer);
        result
    }

    /// Clears the locals after the first `keep`, which are going out of scope, so that no merge spends work on them.
    pub(super) fn forget_locals(&mut self, keep: usize) {
        let frame = self.frames.last().expect("code runs within a call");
        frame.in_scope[keep..].iter().for_each(|&local| self.state.set(frame.locals, Member::Local(local), Val::Nil));
    }
}
