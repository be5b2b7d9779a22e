//! Runs an effect's Lua. This is the only module that uses mlua.
//!
//! Each effect has a sandboxed Luau state of its own, a [`Vm`]. A script runs once, as it loads, and returns a
//! description of its effect:
//!
//! ```lua
//! local wind = 40
//! return fx.emitter { rate = 10, update = function(p, dt) p.vx += wind * dt end }
//! ```
//!
//! [`Vm::load`] checks that table and reads it into a plain [`Effect`](crate::effect::Effect), in which `update` is only
//! an id. From then on, the simulation comes back to the VM for three things:
//!
//! - It *calls* the functions that run once for an instance, such as `tick`, an event handler or a key's function.
//! - It has rules such as `update` compiled, so that they run without Lua. The values that a compiled rule has
//!   *captured*, such as `wind`, stay in the VM, and are read again whenever Lua may have changed them.
//! - It runs a rule that can't be compiled in the VM itself, on batches of particles. This is the *`lua` tier*, which is
//!   also the reference that compiled code is tested against.
//!
//! Lua never changes the simulation directly. A call such as `e:emit` adds a request to the instance's outbox, which the
//! simulation serves when Lua has returned.
//!
//! Each part imports only the parts above it:
//!
//! | part | job |
//! |---|---|
//! | `stack/` | Fast access to Luau's own stack, the write barrier and checks of the time. All the unsafe code is here. |
//! | `images`, `row` | An effect's textures and masks; the layout of the `lua` tier's buffer. |
//! | `data/` | Converts and checks single Lua values. |
//! | `sources/` | Finds, parses and compiles Lua files, and words Lua's errors. |
//! | `callbacks/` | The Rust functions that Lua calls, and the state that they share. |
//! | `vm/` | The [`Vm`], its sandbox, and the explanation of its errors. |
//! | `read/`, `load` | Turn what a script returned into an effect. |
//! | `calls/` | An instance's `e`, and the calls that are made for an instance. |
//! | `captures/`, `lua_tier/` | What compiled rules read from the VM; running rules in the VM. |
//! | `variables` | Saves a script's variables, and puts them back. |
//!
//! `lua/` holds the runtime's own Lua: `fx`, the `e` and `p` objects, and the sandbox's replacements for built-ins.

mod callbacks;
mod calls;
mod captures;
mod data;
mod images;
mod load;
mod lua_tier;
mod read;
mod row;
mod sources;
mod stack;
mod variables;
mod vm;

#[cfg(test)]
pub use self::captures::VALUES_READ;
pub use self::{
    callbacks::Command,
    calls::{InstanceContext, ScriptState},
    captures::{CapturedValues, Captures},
    load::Environment,
    lua_tier::{Batch, Runner},
    variables::{SavedVariables, Variables},
    vm::Vm,
};
#[cfg(feature = "editor")]
pub use self::{
    images::is_atlas,
    sources::{BUILT_INS, with_syntax_tree},
};
