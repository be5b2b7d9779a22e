//! One effect's Lua state, and the runtime's own values in it.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use mlua::{Function, IntoLuaMulti, Lua, MultiValue, Table, Value};
use parking_lot::Mutex;

use super::{
    emit::EmitNames,
    messages,
    sources::Hooks,
    stack::{Glimpse, Slot, Stack, codegen},
    state::CallbackState,
    watchdog::Watchdog,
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
    pub(super) emit_names: Arc<OnceLock<EmitNames>>,
    pub(super) parts: Parts,
    pub(super) schema: Arc<Schema>,
    /// The script's functions that the effect uses.
    pub(super) functions: Vec<ScriptFunction>,
    /// The names of the functions that the compiler knows by name, by address.
    pub(super) natives: HashMap<usize, Name>,
    /// Rises whenever Lua runs, so what was read from it at the same count still holds.
    pub(super) epoch: u64,
    /// The last epoch to begin with a touch of a watched table.
    pub(super) touched_at: u64,
    /// The serial number of the instance whose `e` is current, and of the last to be given one.
    pub(super) entered: u64,
    pub(super) handles: u64,
    /// Whether its functions have been offered to Luau's generator of machine code.
    pub(super) has_generated: bool,
    pub warnings: Vec<Diagnostic>,
}

pub(super) struct ScriptFunction {
    pub slot: Slot,
    /// The line of its key.
    pub place: Place,
}

/// The runtime's own Lua values.
pub(super) struct Parts {
    pub on_error: Slot,
    pub hooks: Hooks,
    pub probe: Slot,
    /// The functions that the compiler knows by name.
    pub natives: Table,
    /// What `host.lua` returns, and its record of the current instance and particle.
    pub host: Table,
    pub now: Slot,
    /// The bodies of `host.lua` and the prelude.
    pub own_chunks: [Function; 2],
    pub particle_methods: Table,
    pub instance_methods: Table,
    /// Those of curves and gradients, by kind.
    pub metatables: Table,
    /// `e.shared`.
    pub shared: Slot,
    /// For an argument that is made afresh for each call.
    pub argument: Slot,
}

/// What a script's function says of itself.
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

    pub fn diagnostic(&self, place: Place, message: impl AsRef<str>) -> Diagnostic {
        self.state.lock().sources.diagnostic(place, message.as_ref())
    }

    /// The path of each of the script's files within its source, and its text, by number. The first is the prelude.
    #[cfg(feature = "cli")]
    pub fn with_files<T>(&self, read: impl FnOnce(&[super::sources::File]) -> T) -> T {
        read(&self.state.lock().sources.loaded)
    }

    pub fn out_of_time(&self, place: Place, budget: &Budget) -> Diagnostic {
        self.diagnostic(place, budget.message()).because(Cause::TimeLimit)
    }

    /// Whether any of the script runs after it has loaded.
    pub fn has_functions(&self) -> bool {
        !self.functions.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.lua.used_memory()
    }

    /// A number that changes whenever Lua runs, and so whenever a captured value may have.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Like [`Vm::epoch`], but it changes only if a watched table may have.
    #[inline]
    pub fn touched_at(&self) -> u64 {
        self.touched_at
    }

    /// Follows any running of Lua.
    #[inline]
    pub(super) fn end_epoch(&mut self) {
        self.epoch += 1;
        if self.stack.barrier.take_news() {
            self.touched_at = self.epoch;
        }
    }

    /// Makes all that has been read count as out of date.
    pub(super) fn note_change(&mut self) {
        self.end_epoch();
        self.touched_at = self.epoch;
    }

    /// Turns a function into machine code, and the first time, all the effect's Lua. What fails is left interpreted.
    pub(super) fn generate_code(&mut self, function: &Slot) {
        let state = self.state.lock();
        let files = &state.sources.loaded;
        if !std::mem::replace(&mut self.has_generated, true)
            && files.iter().map(|file| file.text.len()).sum::<usize>() <= MOST_GENERATED_BYTES
            && codegen::start_generator(&self.lua).is_ok_and(|has_started| has_started)
        {
            let mut chunks = self.parts.own_chunks.iter().chain(files.iter().filter_map(|file| file.body.as_ref()));
            _ = chunks.try_for_each(|chunk| codegen::generate(&self.lua, chunk));
        }
        _ = function.get(&self.lua).and_then(|function| codegen::generate(&self.lua, &function));
    }

    /// Lets Lua collect what belonged to instances that are gone.
    pub fn release_handles(&self) {
        self.lua.expire_registry_values();
    }

    /// Runs some of the runtime's own Lua, which no time limit may interrupt.
    pub(super) fn own<T>(&self, work: impl FnOnce() -> T) -> T {
        let _running_no_script = self.state.lock();
        work()
    }

    /// Puts a failure of Rust's own work on the VM, which can only be for want of memory, at `place`.
    pub(super) fn failed(&self, error: &mlua::Error, place: Place) -> Diagnostic {
        let message = messages::plain(error, &self.state.lock().limits);
        self.diagnostic(place, message)
    }

    /// Asks a script's function which it is.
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
        self.parts.hooks.probe.raw_seti(1, request)?;
        let answer = call();
        self.parts.hooks.probe.raw_seti(1, false).and(answer)
    }

    /// Reads an upvalue of a script's function. If it is not `before`, it is put in `into`.
    pub(super) fn upvalue(&mut self, function: &Slot, index: usize, before: Glimpse, into: &Slot) -> Glimpse {
        let _running_no_script = self.state.lock();
        self.stack.read_upvalue(&self.parts.probe, function, index as u8, before, into)
    }

    pub(super) fn upvalue_unkept(&mut self, function: &Slot, index: usize) -> Glimpse {
        let _running_no_script = self.state.lock();
        self.stack.read_upvalue(&self.parts.probe, function, index as u8, Glimpse::Nil, &self.parts.argument)
    }

    /// The function must be one that assigns to it.
    pub(super) fn set_upvalue(&self, function: &Function, index: usize, value: Value) -> mlua::Result<()> {
        let probe = &self.parts.hooks.probe;
        probe.raw_seti(2, value)?;
        let result = self.own(|| self.probing(Value::Number(index as f64 + 1.0), || function.call(())));
        probe.raw_seti(2, false).and(result)
    }

    /// Calls one of the library's functions, which must run no script.
    pub(super) fn call_native(&self, name: &str, args: impl IntoLuaMulti) -> mlua::Result<Value> {
        self.own(|| self.parts.natives.raw_get::<Function>(name)?.call(args))
    }
}
