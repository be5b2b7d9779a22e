//! Runs [programs](crate::ir::Program) on [stores](crate::store) of particles, a group of 16 particles at a time.
//!
//! ```text
//! Program -> Kernel -> tape -> routine: x86-64 machine code, a WebAssembly module, or the interpreter
//!                  \-> shader source, in WGSL or GLSL
//! ```
//!
//! A [`Kernel`] is a program that is ready to be queued. It is lowered to a [`tape`]: a list of vector instructions
//! from a few dozen primitives, in which even sines and noise are spelled out. A tape is made for one layout of a
//! store, so a column that is the same for every particle is a constant in the tape. When that column starts to vary,
//! the kernel is lowered again. Kernels of the same program share their routines, across effects and reloads.
//!
//! A [`Backend`](routine::Backend) turns a tape into a *routine* that runs. The back ends are asked in turn: machine
//! code if the processor and the tape allow it, and otherwise the interpreter, which runs anywhere.
//!
//! A caller runs a kernel for all the instances of an emitter at once:
//!
//! 1. It adds a *segment* to the kernel's [`Queue`] for each instance: the instance's span of the store, and a row with
//!    its uniform values.
//! 2. It launches the queue on the [`CpuBackend`], which shares the segments among threads. A launch checks
//!    everything that a routine assumes, and is the only way to reach a routine's unsafe code.
//! 3. While the routine runs, an [`Oracle`] answers its queries, and a loop that runs out of time is stopped.
//! 4. The caller reads the program's exports, and a [`Report`] for each action of a particle.
//!
//! Results depend on neither the threads nor the back end, and one suite in `tests` holds every back end to that.
//!
//! The [`shader`] back end runs nothing: it writes source for a GPU, where [`crate::gpu`] runs the same queues.

#![allow(unsafe_code)]

#[macro_use]
mod level;

mod arrays;
mod compact;
#[cfg(any(target_arch = "x86_64", target_family = "wasm"))]
mod context;
mod cpu;
pub mod float_mode;
mod interp;
mod kernel;
mod launch;
mod linked;
mod oracle;
mod program;
mod queue;
mod reports;
mod routine;
pub mod shader;
mod supervision;
mod tape;
#[cfg(test)]
mod tests;
#[cfg(target_family = "wasm")]
mod wasm;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use self::level::{BASELINE, dispatch};
pub use self::{
    cpu::CpuBackend,
    kernel::{Kernel, Mode},
    launch::{Launch, LaunchMemory, PackMemory},
    oracle::{Asking, Oracle, OracleMemory},
    queue::{Bindings, Queue},
    reports::{Record, Report},
    supervision::OutOfTime,
};
