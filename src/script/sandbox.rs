//! Builds a VM with only what scripts may use, and stops it at its limits.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use mlua::{Function, Lua, LuaOptions, StdLib, Table, Value, VmState, chunk::ChunkMode};
use parking_lot::Mutex;

use super::{Budget, Fault, Shared, Vm, errors, natives, sources};

/// The interrupt fires at every call and loop pass; the clock is read at one in this many.
const INTERRUPTS_PER_CHECK: u32 = 8;

/// The runtime's own Lua values.
pub struct Parts {
    pub xpcall: Function,
    pub on_error: Function,
    /// See [`Chunk::instrument`](crate::compile::syntax::Chunk::instrument).
    pub probe: Table,
    /// What `host.lua` returns.
    pub host: Table,
    pub enter: Function,
    pub empty: Table,
    pub particle_methods: Table,
    pub instance_methods: Table,
    /// The globals as they were before any script ran, for the runtime's own chunks.
    pub environment: Table,
}

pub struct Watchdog {
    /// Interrupts until the next check. It stays 0 once a limit is passed.
    countdown: AtomicU32,
    pub budget: Mutex<Budget>,
    passed: Mutex<Option<Fault>>,
}

impl Watchdog {
    /// Makes every further interrupt an error, so that no `pcall` can carry on.
    pub fn trip(&self, fault: Fault) -> mlua::Error {
        self.countdown.store(0, Relaxed);
        mlua::Error::runtime(&self.passed.lock().get_or_insert(fault).message)
    }

    pub fn take_fault(&self) -> Option<Fault> {
        self.passed.lock().take()
    }

    fn interrupt(&self, lua: &Lua, shared: &Mutex<Shared>) -> mlua::Result<VmState> {
        if let Some(left) = self.countdown.load(Relaxed).checked_sub(1) {
            self.countdown.store(left, Relaxed);
            return Ok(VmState::Continue);
        }
        if let Some(fault) = &*self.passed.lock() {
            return Err(mlua::Error::runtime(&fault.message));
        }
        let budget = *self.budget.lock();
        // While the runtime itself holds the lock, it is running no script.
        if std::time::Instant::now() > budget.deadline
            && let Some(shared) = shared.try_lock()
        {
            return Err(self.trip(Fault { place: shared.sources.caller(lua), message: budget.message() }));
        }
        self.countdown.store(INTERRUPTS_PER_CHECK, Relaxed);
        Ok(VmState::Continue)
    }
}

/// Loads compiled code of the runtime's own, under globals that no script can change.
pub fn own_chunk(lua: &Lua, name: &str, code: &[u8], environment: &Table) -> mlua::Result<Function> {
    lua.load(code).set_name(name).set_mode(ChunkMode::Binary).set_environment(environment.clone()).into_function()
}

pub fn open(shared: Shared, budget: Budget) -> mlua::Result<Vm> {
    static CODE: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
        [include_str!("lua/sandbox.lua"), include_str!("lua/host.lua")]
            .map(|source| sources::compile(source).expect("the runtime's own Lua compiles"))
    });
    let libraries = StdLib::TABLE
        | StdLib::STRING
        | StdLib::MATH
        | StdLib::BIT
        | StdLib::UTF8
        | StdLib::BUFFER
        | StdLib::VECTOR
        | StdLib::COROUTINE;
    let lua = Lua::new_with(libraries, LuaOptions::new())?;
    let memory = shared.limits.lua_memory;
    let shared = Arc::new(Mutex::new(shared));
    let watchdog =
        Arc::new(Watchdog { countdown: AtomicU32::new(0), budget: Mutex::new(budget), passed: Mutex::new(None) });

    let globals = lua.globals();
    let environment = lua.create_table_from(globals.pairs::<Value, Value>().collect::<mlua::Result<Vec<_>>>()?)?;
    // Luau's fast calls to built-ins are sound only where the globals can't change, so scripts go without.
    environment.set_safeenv(true);
    globals.set_safeenv(false);
    let (xpcall, probe) = (globals.get("xpcall")?, lua.create_sequence_from([false])?);
    // A named function is kept alive even if a script drops it, or another could be given its address.
    let (mut names, kept) = (HashMap::new(), lua.create_table()?);
    lua.set_named_registry_value("natives", &kept)?;
    let mut name_all = |table: &Table, prefix: &str| {
        table.for_each(|name: String, value: Value| {
            if value.is_function() {
                names.entry(value.to_pointer().addr()).or_insert_with(|| format!("{prefix}{name}").into());
            }
            kept.raw_push(value)
        })
    };
    name_all(&globals.get("math")?, "math.")?;

    let native = natives::table(&lua, &shared, &watchdog, &probe)?;
    own_chunk(&lua, "=[sandbox]", &CODE[0], &environment)?.call::<()>((&native, &globals))?;
    let host: Table = own_chunk(&lua, "=[host]", &CODE[1], &environment)?.call(&native)?;
    let primitives: Table = host.get("primitives")?;
    for name in ["hash", "noise", "parse_color", "effect", "emitter", "beam"] {
        primitives.set(name, native.get::<Function>(name)?)?;
    }
    name_all(&globals, "")?;
    name_all(&primitives, "")?;
    for library in ["math", "table", "string", "bit32", "utf8", "buffer", "vector", "coroutine"] {
        name_all(&globals.get(library)?, &format!("{library}."))?;
    }

    let prelude: Function = own_chunk(&lua, sources::PRELUDE_NAME, &sources::PRELUDE.1, &environment)?.call(&probe)?;
    let prelude: Table = prelude.call(primitives)?;
    globals.set("fx", prelude.get::<Table>("fx")?)?;
    let math: Table = globals.get("math")?;
    prelude.get::<Table>("math")?.for_each(|name: Value, function: Value| math.set(name, function))?;

    let on_error = {
        let shared = shared.clone();
        lua.create_function(move |lua, error: Value| {
            let mut shared = shared.lock();
            shared.fault = Some(errors::locate(lua, &shared, &error));
            Ok(())
        })?
    };
    let parts = Parts {
        xpcall,
        on_error,
        probe,
        empty: lua.create_table()?,
        enter: host.get("enter")?,
        host,
        particle_methods: prelude.get("particle")?,
        instance_methods: prelude.get("instance")?,
        environment,
    };
    let (dog, state) = (watchdog.clone(), shared.clone());
    lua.set_interrupt(move |lua| dog.interrupt(lua, &state));
    lua.set_memory_limit(memory.max(1))?;
    let (functions, runners, warnings, kept, captured) = Default::default();
    Ok(Vm {
        lua,
        shared,
        watchdog,
        parts,
        functions,
        natives: names,
        runners,
        epoch: 1,
        entered: 0,
        handles: 0,
        kept,
        captured,
        warnings,
    })
}
