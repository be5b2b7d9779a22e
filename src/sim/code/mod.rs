//! An emitter's compiled code, which is the same for every kind of particles.
//!
//! [`EmitterCode`] holds it all: the key functions, a program and a queue for each pass, the pixel rules, the kernels
//! that draw, and the upkeep. Each of a script's functions is compiled as [`variants`], by what it has captured.

mod emitter;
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
    keys::KeyFunctions,
    looks::{Details, Looks, ShadedLook, input_of},
    pixels::BoundPixels,
    pixels::Captured,
    programs::{PassProgram, PassState, Programs, Traits, tier_warning},
    script::Script,
    selection::{Passes, Selection},
    variants::Caller,
};
