//! The tape: a program as a straight list of vector instructions, made for one layout of a store.
//!
//! Every operation of the IR, sine and noise included, is spelled out here in a few dozen primitives. So each has one
//! definition, and a back end has only those to implement.

mod bounds;
mod builder;
mod instruction;
mod lower;
mod math;
mod needs;
mod plan;
mod primitive;
mod vector;

pub use self::{
    instruction::{Mask, Op, Tape, Test},
    lower::lower,
    plan::{Argument, Mode, Plan},
    primitive::{Apply, Primitive, Rounding},
};
