//! The tape: a program as a list of vector instructions, made for one layout of a store.
//!
//! Every operation of the IR, sine and noise included, is spelled out here in a few dozen primitives. So each has one
//! definition, and a back end has only those to implement.

mod bounds;
mod builder;
mod exact;
mod instruction;
mod loops;
mod lower;
mod lowering;
mod math;
mod needs;
mod operations;
mod plan;
mod precision;
mod primitive;
mod prune;
#[cfg(any(target_arch = "x86_64", target_family = "wasm"))]
mod shape;
mod sharing;
mod vector;

#[cfg(target_arch = "x86_64")]
pub use self::instruction::Instruction;
#[cfg(any(target_arch = "x86_64", target_family = "wasm"))]
pub use self::primitive::Rounding;
pub use self::{
    instruction::{Mask, Op, Question, Tape, Test},
    lower::lower,
    plan::{Argument, Mode, Plan, PlannedAction},
    precision::{Part, Precision},
    primitive::{Apply, Primitive},
};
