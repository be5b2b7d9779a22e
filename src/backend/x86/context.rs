//! The one argument of generated code.

use crate::{
    Sprite,
    backend::routine::{Block, Memory},
    store::Lanes,
};

#[repr(C)]
pub struct Context {
    pub memory: Memory,
    pub blocks: *mut Block,
    pub blocks_end: *mut Block,
    pub constants: *const Lanes,
    /// Room for values that don't fit in registers.
    pub spills: *mut Lanes,
    /// Where the next record goes.
    pub records: *mut Lanes,
    /// The floating-point mode to run in, and room for the caller's.
    pub mode: u32,
    pub saved_mode: u32,
    /// With AVX2, the sprites of the dead are written here.
    pub discarded: Sprite,
}
