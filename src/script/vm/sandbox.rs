//! Builds a VM with only what scripts may use.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use mlua::{BorrowedStr, Function, Lua, LuaOptions, StdLib, Table, Value};
use parking_lot::Mutex;

use super::{Internals, Vm, explain};
use crate::{
    clock::Budget,
    script::{
        callbacks::{CallbackState, Watchdog, natives},
        data::SharedTable,
        sources::{self, Hooks, own_chunk},
        stack::{self, Barrier, Slot, Stack},
    },
};

/// How many of mlua's handles there is always room for. mlua keeps handles on a Lua stack, and some of its calls panic
/// if that stack can't grow, which happens once a script has used all its memory.
const SPARE_HANDLES: usize = 2048;

const LIBRARIES: [&str; 8] = ["math", "table", "string", "bit32", "utf8", "buffer", "vector", "coroutine"];

/// Makes the library's functions check the time limit, and gives instrumented code its operator for doing so.
fn add_checkpoints(lua: &Lua, barrier: &Barrier) -> mlua::Result<()> {
    let globals = lua.globals();
    for library in LIBRARIES.into_iter().filter(|&library| library != "coroutine") {
        stack::add_checkpoints(lua, &globals.get(library)?, |_| true)?;
    }
    stack::add_checkpoints(lua, &globals, |name| ["next", "select", "tonumber", "unpack"].contains(&name))?;
    stack::add_checkpoint_operator(lua, &barrier.watched)
}

/// Makes each library function that writes to a table report the write to the barrier.
fn add_barriers(lua: &Lua, barrier: &Barrier) -> mlua::Result<()> {
    let globals = lua.globals();
    let table: Table = globals.get("table")?;
    let of_tables = [c"insert", c"remove", c"sort", c"move", c"clear", c"freeze"].map(|name| (&table, name));
    for (owner, name) in of_tables.into_iter().chain([(&globals, c"rawset"), (&globals, c"setmetatable")]) {
        let key = name.to_string_lossy();
        owner.set(&*key, barrier.touching(lua, name, owner.get(&*key)?)?)?;
    }
    Ok(())
}

/// Makes each library function that reads a table's names without its metatable first `complete` the `shared` table.
fn guard_raw_readers(lua: &Lua, environment: &Table, shared: &Table, complete: &Function) -> mlua::Result<()> {
    let globals = lua.globals();
    for name in [c"pairs", c"next", c"rawget"] {
        let key = name.to_string_lossy();
        let guarded = stack::filling_first(lua, name, globals.get(&*key)?, shared, complete)?;
        environment.set(&*key, &guarded)?;
        globals.set(&*key, guarded)?;
    }
    let table: Table = globals.get("table")?;
    table.set("clone", stack::filling_first(lua, c"clone", table.get("clone")?, shared, complete)?)
}

/// A new VM with the safe libraries, `fx` and the limits in place, in which no script has run.
pub fn open(state: CallbackState, budget: Budget) -> mlua::Result<Vm> {
    static CODE: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
        [include_str!("../lua/sandbox.lua"), include_str!("../lua/host.lua")]
            .map(|source| sources::own_compiler().compile(source).expect("the runtime's own Lua compiles"))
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
    let memory = state.limits.lua_memory;
    let shared = SharedTable::install(&lua, state.world.level.clone())?;
    let state = Arc::new(Mutex::new(state));
    let watchdog = Arc::new(Watchdog::new(budget));
    let mut stack = Stack::new(&lua)?;

    let globals = lua.globals();
    let barrier = stack.barrier.clone();
    add_barriers(&lua, &barrier)?;
    add_checkpoints(&lua, &barrier)?;
    let environment = lua.create_table_from(globals.pairs::<Value, Value>().collect::<mlua::Result<Vec<_>>>()?)?;
    environment.set_safeenv(true);
    globals.set_safeenv(false);
    let hooks = Hooks {
        probe: lua.create_sequence_from([false; 3])?,
        touch: barrier.after_store(&lua)?,
        barrier,
        environment: environment.clone(),
    };
    // A named function is kept alive even if a script drops it, or else another function could be given its address.
    let mut names = HashMap::default();
    let kept = lua.create_table()?;
    let mut name_all = |table: &Table, prefix: &str| {
        table.for_each(|name: BorrowedStr, value: Value| {
            if value.is_function() {
                let name = [prefix, &name].concat();
                kept.raw_set(&*name, &value)?;
                names.entry(value.to_pointer().addr()).or_insert_with(|| name.into());
            }
            kept.raw_push(value)
        })
    };
    name_all(&globals.get("math")?, "math.")?;

    let native = natives::table(&lua, &mut stack, &state, watchdog.clone(), hooks.clone(), &shared)?;
    own_chunk(&lua, "=[sandbox]", &CODE[0], &environment)?.call::<()>((&native, &globals))?;
    let host_body = own_chunk(&lua, "=[host]", &CODE[1], &environment)?;
    let host: Table = host_body.call(&native)?;
    let primitives: Table = host.get("primitives")?;
    let declaring = ["effect", "emitter", "beam", "canvas", "behavior", "use", "built_in", "BUILT_INS", "path"];
    for name in ["hash", "noise", "parse_color", "field"].into_iter().chain(declaring) {
        primitives.set(name, native.get::<Value>(name)?)?;
    }
    guard_raw_readers(&lua, &environment, &shared.table, &host.get("complete_shared")?)?;
    name_all(&globals, "")?;
    name_all(&primitives, "")?;
    for library in LIBRARIES {
        name_all(&globals.get(library)?, &format!("{library}."))?;
    }

    let prelude_body = hooks.body(&lua, own_chunk(&lua, sources::PRELUDE_NAME, &sources::PRELUDE.1, &environment)?)?;
    let prelude: Table = prelude_body.call(primitives)?;
    globals.set("fx", prelude.get::<Table>("fx")?)?;
    let math: Table = globals.get("math")?;
    prelude.get::<Table>("math")?.for_each(|name: Value, function: Value| math.set(name, function))?;
    native.set("bit", prelude.get::<Table>("bit")?)?;
    environment.set("fx", globals.get::<Table>("fx")?)?;
    let libraries = LIBRARIES.into_iter().chain(["fx"]).map(|name| globals.get(name));
    hooks.barrier.watch_libraries(&libraries.collect::<mlua::Result<Vec<Table>>>()?)?;

    _ = shared.make_field.set(prelude.get("make_field")?);

    let on_error = {
        let state = state.clone();
        lua.create_function(move |lua, error: Value| {
            let mut state = state.lock();
            state.fault = Some(explain::locate(lua, &state, &error));
            Ok(())
        })?
    };
    let internals = Internals {
        on_error: Slot::new(&lua, on_error)?,
        probe: Slot::new(&lua, &hooks.probe)?,
        hooks,
        natives: kept,
        now: Slot::new(&lua, host.get::<Table>("now")?)?,
        own_chunks: [host_body, prelude_body],
        shared: Slot::new(&lua, &shared.table)?,
        argument: Slot::new(&lua, false)?,
        host,
        particle_methods: prelude.get("particle")?,
        instance_methods: prelude.get("instance")?,
        metatables: prelude.get("metatables")?,
        compose: prelude.get("compose")?,
    };
    lua.set_interrupt({
        let watchdog = watchdog.clone();
        let state = state.clone();
        move |lua| watchdog.interrupt(lua, &state)
    });
    stack::filter_interrupts(&mut stack);
    drop((0..SPARE_HANDLES).map(|_| lua.globals()).collect::<Vec<_>>());
    lua.set_memory_limit(memory.max(1))?;
    Ok(Vm {
        lua,
        stack,
        state,
        watchdog,
        internals,
        shared,
        functions: Vec::new(),
        natives: names,
        schema: Arc::default(),
        epoch: 1,
        touched_at: 1,
        entered: 0,
        handles: 0,
        has_generated: false,
        warnings: Vec::new(),
    })
}
