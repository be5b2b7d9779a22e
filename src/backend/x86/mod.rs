//! The back end that turns a tape into one x86-64 loop, so that values stay in registers while memory streams.
//!
//! A script decides only which of a fixed set of instructions are used, and in what order: its numbers stay in
//! memory that is not executable, and the one kind of address that depends on them, a table's index, is clamped.

mod body;
mod code;
mod codes;
mod context;
mod emit;
mod masks;
mod order;
mod registers;
mod sprites;
mod translate;

pub use self::code::X86;
