//! An emitter's compiled code, which is the same for every kind of particles.
//!
//! [`EmitterCode`] holds it all: the key functions, a program and a queue for each pass, the pixel rules, the kernels
//! that draw, and the upkeep. Each of a script's functions is compiled as [`variants`], by what it has captured.

mod emitter;
mod fallbacks;
mod keys;
mod looks;
mod pixels;
mod programs;
mod script;
mod selection;
mod upkeep;
mod variants;

pub use self::{
    emitter::{EmitterCode, pass_key, pass_time},
    fallbacks::tier_warning,
    keys::KeyFunctions,
    looks::{Details, LookKernel, Looks, ShadedLook, input_of},
    pixels::Captured,
    programs::{PassProgram, PassState, Programs, Traits},
    script::Script,
    selection::Passes,
    variants::Caller,
};
