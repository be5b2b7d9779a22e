//! Encodes a body as a function that loops over blocks, and over the groups of each.

#[macro_use]
mod assembler;

mod arithmetic;
mod comparisons;
mod effects;
mod function;
mod loops;

pub use self::function::function;
