//! The calls into Lua that are made for one instance: `start`, `tick`, events, key functions and a preview's `drive`.
//!
//! Each call first brings the instance's `e` up to date ([`handle`]), and lends its outbox to the callbacks.

mod handle;

use mlua::{Function, Table};

pub use self::handle::{Handle, InstanceContext, ScriptState};
use super::{
    callbacks::Command,
    data::{self, shape, values},
    stack::{Arg, RawValue, Returned, Slot},
    vm::Vm,
};
use crate::{
    Diagnostic, Value,
    compile::Place,
    effect::{FunctionId, Key, Keys, Region},
};

impl Vm {
    /// Makes a call on the instance's behalf. `call` is given the VM with the instance's `e` current.
    #[inline]
    pub(super) fn call_for(
        &mut self,
        context: &mut InstanceContext,
        place: Place,
        call: impl FnOnce(&mut Self, &Slot) -> Result<Returned, RawValue>,
    ) -> Result<Returned, Diagnostic> {
        self.enter(context).map_err(|error| self.failed(&error, place))?;
        self.watchdog.hold_to(*context.budget);
        self.exchange(context);
        let outcome = call(self, &context.script.handle.tables().e);
        self.exchange(context);
        self.check(outcome, place)
    }

    /// Swaps the instance's outbox, generator and quota with the callbacks'. A second swap takes them back.
    #[inline]
    fn exchange(&self, context: &mut InstanceContext) {
        let mut state = self.state.lock();
        state.scope = context.scope;
        std::mem::swap(&mut state.outbox, &mut context.script.outbox);
        std::mem::swap(&mut state.rng, &mut context.script.rng);
        std::mem::swap(&mut state.quota, context.quota);
    }

    /// Calls a script's function with `e`, and then `number` if it is given.
    fn call_with_e(
        &mut self,
        context: &mut InstanceContext,
        id: FunctionId,
        number: Option<f64>,
    ) -> Result<Returned, Diagnostic> {
        self.call_for(context, self.place(id), |vm, e| {
            let args = [Arg::Slot(e), number.map_or(Arg::Nil, Arg::Number)];
            vm.stack.call(&vm.functions[id.0].slot, &vm.internals.on_error, &args[..1 + usize::from(number.is_some())])
        })
    }

    /// Calls `start`, or `tick` with its `dt`.
    pub fn run(&mut self, context: &mut InstanceContext, id: FunctionId, dt: Option<f64>) -> Result<(), Diagnostic> {
        self.call_with_e(context, id, dt).map(drop)
    }

    /// Calls an event's handler.
    pub fn send(&mut self, context: &mut InstanceContext, id: FunctionId, args: &Value) -> Result<(), Diagnostic> {
        // A handler can always index its arguments, even if the host gave none.
        let empty = Value::Map(Default::default());
        let args = data::to_lua(&self.lua, if *args == Value::Nil { &empty } else { args });
        args.and_then(|args| self.internals.argument.set(&self.lua, args))
            .map_err(|error| self.failed(&error, self.place(id)))?;
        let called = self.call_for(context, self.place(id), |vm, e| {
            vm.stack.call(
                &vm.functions[id.0].slot,
                &vm.internals.on_error,
                &[Arg::Slot(e), Arg::Slot(&vm.internals.argument)],
            )
        });
        _ = self.internals.argument.set(&self.lua, mlua::Value::Nil);
        called.map(drop)
    }

    /// Calls a key's `function(e)` and puts what it returns in `keys`.
    pub fn key(
        &mut self,
        context: &mut InstanceContext,
        id: FunctionId,
        key: Key,
        keys: &mut Keys,
    ) -> Result<(), Diagnostic> {
        let returned = self.call_with_e(context, id, None)?;
        let numbers = returned.map(|value| value.number().unwrap_or_default());
        let set = match returned[0] {
            RawValue::Nil | RawValue::Number(_) => {
                keys.set(key, &numbers[..returned.iter().map_while(|value| value.number()).count()])
            }
            other => values::returned(key, &self.stack.result(other), keys),
        };
        set.map_err(|problem| self.key_error(id, key, &problem))
    }

    /// Calls a `shape` function whose paths start from `folder`. Puts a figure in `keys`, or returns any other shape.
    pub fn shape(
        &mut self,
        context: &mut InstanceContext,
        id: FunctionId,
        folder: &str,
        keys: &mut Keys,
    ) -> Result<Option<Region>, Diagnostic> {
        let [returned, ..] = self.call_with_e(context, id, None)?;
        let value = self.stack.result(returned);
        let mut state = self.state.lock();
        let own_folder = std::mem::replace(&mut state.images.folder, folder.to_owned());
        let shape = shape::shape(&value, &mut state.images, keys);
        state.images.folder = own_folder;
        drop(state);
        shape.map_err(|problem| self.key_error(id, Key::Shape, &problem))
    }

    pub fn key_error(&self, id: FunctionId, key: Key, problem: &str) -> Diagnostic {
        self.diagnostic(self.place(id), format!("'{}' {problem}", key.spec().name))
    }

    /// Calls a beam's `from` or `to` for a strand. `None` means that the strand is hidden.
    pub fn end(
        &mut self,
        context: &mut InstanceContext,
        id: FunctionId,
        key: Key,
        strand: usize,
    ) -> Result<Option<[f64; 2]>, Diagnostic> {
        match self.call_with_e(context, id, Some(strand as f64))? {
            [RawValue::Nil | RawValue::Bool(false), ..] => Ok(None),
            [RawValue::Number(x), RawValue::Number(y), ..] => Ok(Some([x, y])),
            _ => Err(self.key_error(id, key, "must be a function that returns two numbers, x and y, or nothing")),
        }
    }

    /// Calls a preview's `drive`, and adds what it asked for to `commands`.
    pub fn drive(
        &mut self,
        context: &mut InstanceContext,
        id: FunctionId,
        time: f64,
        commands: &mut Vec<Command>,
    ) -> Result<(), Diagnostic> {
        let place = self.place(id);
        let host = self.take_preview(context).map_err(|error| self.failed(&error, place))?;
        let called = self.call_for(context, place, |vm, _| {
            vm.stack.call(&vm.functions[id.0].slot, &vm.internals.on_error, &[Arg::Slot(&host), Arg::Number(time)])
        });
        context.script.handle.0.iter_mut().zip([host]).for_each(|(tables, host)| tables.preview = Some(host));
        commands.append(&mut self.state.lock().commands);
        called.map(drop)
    }

    /// Takes the preview's `host` from the instance, or makes the `host` on the first call.
    fn take_preview(&mut self, context: &mut InstanceContext) -> mlua::Result<Slot> {
        if let Some(host) = context.script.handle.0.as_mut().and_then(|tables| tables.preview.take()) {
            return Ok(host);
        }
        self.enter(context)?;
        let bounds: Table = context.script.handle.tables().bounds.get(&self.lua)?;
        let host: Table = self.uninterrupted(|| self.internals.host.raw_get::<Function>("preview")?.call(bounds))?;
        Slot::new(&self.lua, host)
    }
}
