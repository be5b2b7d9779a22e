//! Runs programs on stores.
//!
//! A [`Kernel`] is lowered to a tape for the layout of its store, and a [`Backend`](routine::Backend) turns the tape
//! into something that runs: machine code if it can, or else the interpreter. [`CpuBackend`] is the safe way in. It
//! checks a [`Queue`] against the store, and shares its segments among threads. Results depend on neither the threads
//! nor the back end.
//!
//! The [`shader`] back end runs nothing: it writes source for a GPU, where [`crate::gpu`] runs the same queues.

#![allow(unsafe_code)]

#[macro_use]
mod level;

mod arrays;
mod compact;
mod cpu;
pub mod float_mode;
mod interp;
mod kernel;
mod launch;
mod oracle;
mod queue;
mod reports;
mod routine;
pub mod shader;
mod supervision;
mod tape;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use self::{
    cpu::CpuBackend,
    kernel::{Kernel, Mode},
    launch::{Launch, LaunchMemory},
    oracle::{Asking, Oracle, OracleMemory},
    queue::{Bindings, Queue},
    reports::{Record, Report},
    supervision::OutOfTime,
};
