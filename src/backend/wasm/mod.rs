//! The back end that turns a tape into a WebAssembly module with SIMD, which the browser compiles as the effect plays.
//!
//! The module shares the runtime's memory, and its one function is called through the runtime's table. A vector has four lanes,
//! so the function goes through each group of 16 particles in *slices*. Each of the [program's](super::program) registers is a
//! local, and the browser gives those the processor's registers.
//!
//! A script decides only which of a fixed set of instructions are used, and in what order. Its numbers stay in memory, so an
//! edit of a number needs no new module.

mod assembler;
mod effects;
mod function;
mod fusing;
mod module;
mod primitives;
mod sprites;
mod values;

pub use self::module::Wasm;
