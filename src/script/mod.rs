//! The Lua VM of one effect: the sandbox, the `fx` functions, reading the description, and the `lua` tier.

mod call;
mod captures;
mod data;
mod emit;
mod explain;
mod handle;
mod library;
mod load;
mod messages;
mod natives;
mod preview;
mod read;
mod row;
mod row_loop;
mod rows;
mod sandbox;
mod sources;
mod stack;
mod state;
mod vm;
mod watchdog;
mod world;

pub use self::{
    captures::{CapturedValues, Captures},
    handle::{InstanceContext, ScriptState},
    load::Environment,
    preview::Command,
    rows::{Batch, Runner},
    vm::Vm,
};
