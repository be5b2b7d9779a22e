//! The Lua VM of one effect: the sandbox, the `fx` functions, reading the description, and the `lua` tier.

mod captures;
mod data;
mod errors;
mod handle;
mod library;
mod natives;
mod read;
mod rows;
mod sandbox;
mod sources;

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use mlua::{Function, IntoLuaMulti, Lua, MultiValue, Table};
use parking_lot::Mutex;
use rand::{SeedableRng, rngs::SmallRng};

pub use self::{
    captures::Captures,
    handle::{Handle, Turn},
    natives::Command,
    rows::Rows,
};
use self::{library::Library, sources::Sources};
use crate::{
    Diagnostic, Limits,
    compile::{Place, Schema, syntax::Name},
    effect::{Effect, FunctionId, Outbox},
    source::Files,
};

/// The `__metatable` of the tables that belong to the runtime.
const SEALED: &str = "moonspark";

/// An error that has not yet been given its file's name and text.
#[derive(Clone, Debug)]
struct Fault {
    place: Option<Place>,
    message: String,
}

/// What the VM's callbacks share with it.
struct Shared {
    limits: Limits,
    sources: Sources,
    library: Library,
    schema: Arc<Schema>,
    /// The current instance's, while Lua runs.
    outbox: Outbox,
    rng: SmallRng,
    /// Decides the draws of the rule that is running.
    rule_key: u64,
    commands: Vec<Command>,
    /// When this second of printing began, and the lines in it so far.
    printed: (Instant, u32),
    /// The last error to reach a call from Rust.
    fault: Option<Fault>,
}

pub struct Vm {
    lua: Lua,
    shared: Arc<Mutex<Shared>>,
    watchdog: Arc<sandbox::Watchdog>,
    parts: sandbox::Parts,
    /// The script's functions that the effect uses, each with the place of its key.
    functions: Vec<(Function, Place)>,
    /// The names of the functions that the compiler knows by name, by address.
    natives: HashMap<usize, Name>,
    /// By function: for a rule, once it has run here.
    runners: Vec<Option<rows::Runner>>,
    /// Rises whenever Lua runs, so what was read from it at the same count still holds.
    epoch: u64,
    /// The instance whose `e` is current.
    entered: u64,
    handles: u64,
    /// How many references to Lua values have been set aside for keeping, and how many of those by compiled rules.
    kept: AtomicUsize,
    captured: AtomicUsize,
    pub warnings: Vec<Diagnostic>,
}

/// A time limit.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub deadline: Instant,
    pub allowed: Duration,
    pub kind: Spending,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spending {
    Loading,
    Prewarming,
    Stepping,
}

impl Budget {
    pub fn new(start: Instant, allowed: Duration, kind: Spending) -> Self {
        Self { deadline: start + allowed.min(Duration::from_secs(1 << 30)), allowed, kind }
    }

    pub fn message(&self) -> String {
        let (what, limit) = match self.kind {
            Spending::Loading => ("loading the effect", "load_time"),
            Spending::Prewarming => ("the effect's prewarm", "load_time"),
            Spending::Stepping => ("one step of the effect", "step_time"),
        };
        format!("{what} took longer than the time limit of {:?} ({limit})", self.allowed)
    }
}

impl Vm {
    /// Runs the script at `path` and reads the effect that it returns. Unchanged images are taken from `previous`.
    pub fn load(
        files: &Files,
        path: &str,
        limits: &Limits,
        seed: u64,
        previous: Option<&Vm>,
    ) -> Result<(Vm, Effect), Diagnostic> {
        let budget = Budget::new(Instant::now(), limits.load_time, Spending::Loading);
        let whole_file = |message: String| Diagnostic::new(&files.describe(path), None, message);
        let shared = Shared {
            limits: limits.clone(),
            sources: Sources::new(files.clone()),
            library: Library::new(
                files.clone(),
                path,
                limits,
                previous.map(|vm| vm.shared.lock()).as_ref().map(|s| &s.library),
            ),
            schema: Arc::default(),
            outbox: Outbox::default(),
            rng: SmallRng::seed_from_u64(seed),
            rule_key: 0,
            commands: Vec::new(),
            printed: (Instant::now(), 0),
            fault: None,
        };
        let mut vm = sandbox::open(shared, budget).map_err(|error| whole_file(errors::plain(&error, limits)))?;
        vm.keep_references(1).map_err(|error| whole_file(errors::plain(&error, limits)))?;
        let opened = vm.shared.lock().sources.open(&vm.lua, &vm.parts.probe, &[path.to_owned()], limits);
        let (file, main) = opened.map_err(|fault| match fault.place {
            Some(_) => vm.explain(fault, Place::default()),
            None => whole_file(fault.message),
        })?;
        let returned = vm.protected(&main, (), Place { file, line: 1 })?.pop_front().unwrap_or_default();
        let effect = read::effect(&mut vm, returned, file, &budget)?;
        vm.runners.resize_with(vm.functions.len(), || None);
        let mut shared = vm.shared.lock();
        shared.schema = effect.schema.clone();
        shared.library.forget_previous();
        drop(shared);
        Ok((vm, effect))
    }

    /// The line where a function's key was given.
    pub fn place(&self, function: FunctionId) -> Place {
        self.functions[function.0].1
    }

    pub fn diagnostic(&self, place: Place, message: impl AsRef<str>) -> Diagnostic {
        self.shared.lock().sources.diagnostic(place, message.as_ref())
    }

    /// Whether any of the script runs after it has loaded.
    pub fn has_functions(&self) -> bool {
        !self.functions.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.lua.used_memory()
    }

    /// Makes sure that `count` more references can be kept and still leave plenty free. mlua holds them on a Lua
    /// stack, and some of its calls panic if that can't grow, as it can't once a script has used all its memory.
    fn keep_references(&self, count: usize) -> mlua::Result<()> {
        const BATCH: usize = 256;
        let kept = self.kept.load(Relaxed);
        if kept == 0 || kept / BATCH != (kept + count) / BATCH {
            let limit = self.lua.set_memory_limit(0)?;
            let spare: mlua::Result<Vec<Table>> =
                (0..count + 4 * BATCH).map(|_| self.parts.host.raw_get("now")).collect();
            self.lua.set_memory_limit(limit)?;
            spare?;
        }
        self.kept.store(kept + count, Relaxed);
        Ok(())
    }

    /// Calls into Lua. An error with no better place is put at `fallback`.
    fn protected(
        &mut self,
        function: &Function,
        args: impl IntoLuaMulti,
        fallback: Place,
    ) -> Result<MultiValue, Diagnostic> {
        self.epoch += 1;
        let result = self.parts.xpcall.call::<(bool, MultiValue)>((function, &self.parts.on_error, args));
        let fault = match (self.watchdog.take_fault(), result) {
            (None, Ok((true, values))) => return Ok(values),
            (Some(limit), _) => limit,
            (None, result) => {
                let caught = self.shared.lock().fault.take();
                let limits = self.shared.lock().limits.clone();
                match (caught, result) {
                    (Some(fault), _) => fault,
                    (None, Err(error)) => Fault { place: None, message: errors::plain(&error, &limits) },
                    (None, Ok((_, mut values))) => {
                        Fault { place: None, message: errors::text(&values.pop_front().unwrap_or_default(), &limits) }
                    }
                }
            }
        };
        self.shared.lock().fault = None;
        // The rule that failed left its particle current.
        self.entered = 0;
        if self.lua.used_memory() > self.shared.lock().limits.lua_memory / 2 {
            // Collecting needs no memory, and can fail only through a finalizer, which Luau doesn't have.
            let _ = self.lua.gc_collect();
        }
        Err(self.explain(fault, fallback))
    }

    /// Puts a failure of Rust's own work on the VM, which can only be for want of memory, at `place`.
    fn failed(&self, error: &mlua::Error, place: Place) -> Diagnostic {
        let message = errors::plain(error, &self.shared.lock().limits);
        self.diagnostic(place, message)
    }
}

/// Whether a table is one of the runtime's own, such as `e` or `p`.
fn is_sealed(table: &Table) -> bool {
    let mark = table.metatable().and_then(|metatable| metatable.raw_get::<mlua::LuaString>("__metatable").ok());
    mark.is_some_and(|mark| mark == SEALED)
}
