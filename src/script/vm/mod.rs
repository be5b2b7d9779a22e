//! One effect's Lua state, and the runtime's own values in that state.
//!
//! [`sandbox`] builds a [`Vm`], and [`explain`] turns its errors into diagnostics.

mod explain;
pub mod sandbox;

use std::sync::Arc;

use foldhash::HashMap;
use mlua::{Function, IntoLuaMulti, Lua, MultiValue, Table, Value};
use parking_lot::Mutex;

use super::{
    callbacks::{CallbackState, Watchdog},
    data::SharedTable,
    sources::{Hooks, messages},
    stack::{RawValue, Read, Slot, Stack, codegen, skip_interrupts_within, spent_budget},
};
use crate::{
    Diagnostic,
    clock::Budget,
    compile::{Place, Schema, syntax::Name},
    diagnostic::Cause,
    effect::FunctionId,
};

/// An effect with more source than this stays interpreted, because generating its code can't be interrupted.
const MOST_GENERATED_BYTES: usize = 128 << 10;

pub struct Vm {
    pub(super) lua: Lua,
    pub(super) stack: Stack,
    pub(super) state: Arc<Mutex<CallbackState>>,
    pub(super) watchdog: Arc<Watchdog>,
    pub(super) internals: Internals,
    pub(super) shared: Arc<SharedTable>,
    pub(super) schema: Arc<Schema>,
    /// The script's functions that the effect uses.
    pub(super) functions: Vec<ScriptFunction>,
    /// The names of the functions that the compiler knows by name, by address.
    pub(super) natives: HashMap<usize, Name>,
    /// Rises whenever Lua runs, so a value that was read in the current epoch is still valid.
    pub(super) epoch: u64,
    /// The last epoch to begin after a write to a table that the write barrier watches.
    pub(super) touched_at: u64,
    /// The serial number of the instance whose `e` is current.
    pub(super) entered: u64,
    /// The serial number of the last instance to be given an `e`.
    pub(super) handles: u64,
    /// Whether the effect's files have been offered to Luau's native code generator.
    pub(super) has_generated: bool,
    pub warnings: Vec<Diagnostic>,
}

pub(super) struct ScriptFunction {
    pub slot: Slot,
    /// The line of the key that the function was given to.
    pub place: Place,
}

/// The runtime's own Lua values.
pub(super) struct Internals {
    pub on_error: Slot,
    pub hooks: Hooks,
    pub probe: Slot,
    /// The functions that the compiler knows by name.
    pub natives: Table,
    /// The table that `host.lua` returns.
    pub host: Table,
    /// The table in which `host.lua` keeps the current instance and particle.
    pub now: Slot,
    /// The bodies of `host.lua` and the prelude.
    pub own_chunks: [Function; 2],
    pub particle_methods: Table,
    pub instance_methods: Table,
    /// The metatables of curves and gradients, by kind.
    pub metatables: Table,
    /// The table that `compose.lua` returns.
    pub compose: Table,
    /// `e.shared`.
    pub shared: Slot,
    /// Scratch space for one value, such as an event's arguments.
    pub argument: Slot,
}

/// What an instrumented function reports when it is [probed](Vm::probe).
pub(super) struct Probed {
    pub file: usize,
    pub number: usize,
    pub upvalues: Vec<Value>,
}

impl Vm {
    /// The line where a function's key was given.
    pub fn place(&self, function: FunctionId) -> Place {
        self.functions[function.0].place
    }

    /// Numbers one of the script's functions. `place` is the line of the key that it was given to.
    pub(super) fn keep_function(&mut self, function: Function, place: Place) -> Result<FunctionId, Diagnostic> {
        let slot = Slot::new(&self.lua, function).map_err(|error| self.failed(&error, place))?;
        self.functions.push(ScriptFunction { slot, place });
        Ok(FunctionId(self.functions.len() - 1))
    }

    pub fn diagnostic(&self, place: Place, message: impl AsRef<str>) -> Diagnostic {
        self.state.lock().sources.diagnostic(place, message.as_ref())
    }

    /// The path of each of the script's files within its source, and its text, by number. The first is the prelude.
    #[cfg(feature = "editor")]
    pub fn with_files<T>(&self, read: impl FnOnce(&[super::sources::File]) -> T) -> T {
        read(&self.state.lock().sources.loaded)
    }

    pub fn out_of_time(&self, place: Place, budget: &Budget) -> Diagnostic {
        self.diagnostic(place, budget.message()).because(Cause::TimeLimit)
    }

    /// Fails at `place` if the script's time is up.
    pub(super) fn check_time(&self, place: Place) -> Result<(), Diagnostic> {
        spent_budget().map_or(Ok(()), |budget| Err(self.out_of_time(place, &budget)))
    }

    /// Holds the reading of captured values to a budget.
    #[inline]
    pub fn read_within(&self, budget: &Budget) {
        skip_interrupts_within(Some(*budget));
    }

    /// Whether any of the script runs after it has loaded.
    pub fn has_functions(&self) -> bool {
        !self.functions.is_empty()
    }

    /// While it is muted, the script prints nothing and gets no warnings.
    pub fn set_muted(&mut self, is_muted: bool) {
        self.state.lock().is_muted = is_muted;
    }

    pub fn is_muted(&self) -> bool {
        self.state.lock().is_muted
    }

    /// Whether the script has written to `math`, `fx` or another library.
    pub fn has_changed_libraries(&self) -> bool {
        self.stack.barrier.library_has_changed()
    }

    pub fn memory(&self) -> usize {
        self.lua.used_memory()
    }

    /// A number that changes whenever Lua runs, and so whenever a captured value may have.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Like [`Vm::epoch`], but it changes only if a watched table may have changed.
    #[inline]
    pub fn touched_at(&self) -> u64 {
        self.touched_at
    }

    /// Starts a new epoch. Call this after any Lua has run.
    #[inline]
    pub(super) fn end_epoch(&mut self) {
        self.epoch += 1;
        if self.stack.barrier.take_news() {
            self.touched_at = self.epoch;
        }
    }

    /// Marks every value that has been read from the VM as out of date.
    pub(super) fn note_change(&mut self) {
        self.end_epoch();
        self.touched_at = self.epoch;
    }

    /// Follows the host's changes to the shared values that the script has read. A failure is reported at `place`.
    pub fn show_shared(&mut self, place: Place) -> Result<(), Diagnostic> {
        let has_changed = self.uninterrupted(|| self.shared.update(&self.lua));
        if !matches!(has_changed, Ok(false)) {
            self.stack.touch(&self.internals.shared);
            self.note_change();
        }
        has_changed.map(drop).map_err(|error| self.failed(&error, place))
    }

    /// Copies the value of a name into `e.shared`, if the name is set. False if there is no memory for the value.
    pub(super) fn fetch_shared(&self, name: &Slot) -> bool {
        let Ok(Value::String(name)) = name.get(&self.lua) else { return true };
        self.uninterrupted(|| self.shared.fetch(&self.lua, &name).is_ok())
    }

    /// Copies all shared values into `e.shared`. False if there is no memory for them.
    pub(super) fn complete_shared(&self) -> bool {
        self.uninterrupted(|| self.shared.complete(&self.lua).is_ok())
    }

    /// Turns a function into machine code. The first call also does so for all the effect's files. Code that can't be
    /// generated stays interpreted.
    pub(super) fn generate_code(&mut self, function: &Slot) {
        let state = self.state.lock();
        let files = &state.sources.loaded;
        if !std::mem::replace(&mut self.has_generated, true)
            && files.iter().map(|file| file.text.len()).sum::<usize>() <= MOST_GENERATED_BYTES
            && codegen::start_generator(&self.lua).is_ok_and(|has_started| has_started)
        {
            let mut chunks = self.internals.own_chunks.iter().chain(files.iter().filter_map(|file| file.body.as_ref()));
            _ = chunks.try_for_each(|chunk| codegen::generate(&self.lua, chunk));
        }
        _ = function.get(&self.lua).and_then(|function| codegen::generate(&self.lua, &function));
    }

    /// Lets Lua collect what belonged to instances that are gone.
    pub fn release_handles(&self) {
        self.lua.expire_registry_values();
    }

    /// Runs some of the runtime's own Lua, which no time limit may interrupt.
    pub(super) fn uninterrupted<T>(&self, work: impl FnOnce() -> T) -> T {
        let _running_no_script = self.state.lock();
        work()
    }

    /// A diagnostic at `place` for a failure of the runtime's own work on the VM, which can only be a lack of memory.
    pub(super) fn failed(&self, error: &mlua::Error, place: Place) -> Diagnostic {
        let message = messages::plain(error, &self.state.lock().limits);
        self.diagnostic(place, message)
    }

    /// Asks a script's function for its number and its upvalues, without running its body.
    pub(super) fn probe(&self, function: &Function) -> Option<Probed> {
        let state = self.state.lock();
        let file = state.sources.named(&function.info().source?)?;
        if state.sources.loaded[file].syntax.functions.is_empty() {
            return None;
        }
        let answer = self.probing(Value::Boolean(true), || function.call::<(usize, MultiValue)>(()));
        answer.ok().map(|(number, upvalues)| Probed { file, number, upvalues: upvalues.into_vec() })
    }

    fn probing<T>(&self, request: Value, call: impl FnOnce() -> mlua::Result<T>) -> mlua::Result<T> {
        self.internals.hooks.probe.raw_seti(1, request)?;
        let answer = call();
        self.internals.hooks.probe.raw_seti(1, false).and(answer)
    }

    /// Reads an upvalue of a script's function. A value that differs from `before` is also stored in `into`.
    pub(super) fn upvalue(&mut self, function: &Slot, index: usize, before: RawValue, into: &Slot) -> RawValue {
        let _running_no_script = self.state.lock();
        self.stack.read_upvalue(&self.internals.probe, function, index as u8, before, into)
    }

    /// Reads from a table without keeping the value alive.
    #[inline]
    pub(super) fn read_unkept(&mut self, table: &Slot, read: Read) -> RawValue {
        self.stack.read(table, read, RawValue::Nil, &self.internals.argument)
    }

    /// Reads an upvalue without keeping its value alive.
    pub(super) fn upvalue_unkept(&mut self, function: &Slot, index: usize) -> RawValue {
        let _running_no_script = self.state.lock();
        self.stack.read_upvalue(&self.internals.probe, function, index as u8, RawValue::Nil, &self.internals.argument)
    }

    /// Sets an upvalue of a script's function. The function must have an assignment to that upvalue.
    pub(super) fn set_upvalue(&self, function: &Function, index: usize, value: Value) -> mlua::Result<()> {
        let probe = &self.internals.hooks.probe;
        probe.raw_seti(2, value)?;
        let result = self.uninterrupted(|| self.probing(Value::Number(index as f64 + 1.0), || function.call(())));
        probe.raw_seti(2, false).and(result)
    }

    /// Calls a function of Luau's library by name. The call must run no script code.
    pub(super) fn call_native(&self, name: &str, args: impl IntoLuaMulti) -> mlua::Result<Value> {
        self.uninterrupted(|| self.internals.natives.raw_get::<Function>(name)?.call(args))
    }
}
