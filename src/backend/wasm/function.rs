//! The loops round a program, over blocks, groups and slices, and what they do after each group.

use std::mem::offset_of;

use wasm_encoder::Function;

use super::assembler::*;
use crate::{
    Sprite,
    backend::{
        program::Program,
        routine::{Block, Header},
        tape::{Mode, Op},
    },
    store::LANES,
};

/// Bytes of locals. Until a browser has optimised a function, they are all on its small call stack.
const LARGEST_FRAME: usize = 32 << 10;

/// `None` if the function would have too many locals.
pub fn function(program: &Program, can_fuse: bool) -> Option<Function> {
    // An oracle answers for a whole group at little more than the cost of a lane.
    let asks = program.operations.iter().any(|operation| matches!(operation.op, Op::Ask(_)));
    let parts = if asks { LANES / VECTOR_LANES } else { 1 };
    if program.registers * parts * VECTOR_BYTES > LARGEST_FRAME {
        return None;
    }
    let mut assembler = Assembler::new(program, parts, can_fuse);
    assembler.each_block();
    assembler.code().end();
    Some(assembler.function)
}

macro_rules! of_block {
    ($name:ident) => {
        at(offset_of!(Block, $name))
    };
}

impl Assembler<'_> {
    fn each_block(&mut self) {
        self.load(field!(blocks)).local_set(BLOCK);
        self.load(field!(constants)).local_set(CONSTANTS);
        self.load(field!(memory.columns)).local_set(COLUMNS);
        self.code().loop_(EMPTY);

        self.load(field!(memory.rows)).local_get(BLOCK).i32_load(of_block!(segment));
        self.load(field!(memory.row_width)).i32_mul().i32_const(WORD_BYTES as i32).i32_mul().i32_add().local_set(ROW);
        if self.program.mode == Mode::Sprites {
            self.load(field!(memory.sprites)).local_get(BLOCK).i32_load(of_block!(sprite));
            self.code().i32_const(size_of::<Sprite>() as i32).i32_mul().i32_add().local_set(SPRITE);
        }
        self.code().local_get(BLOCK).i32_load(of_block!(start)).local_set(GROUP);
        self.each_group();

        self.code().local_get(BLOCK).i32_const(size_of::<Block>() as i32).i32_add().local_tee(BLOCK);
        self.load(field!(blocks_end)).i32_lt_u().br_if(0).end();
    }

    fn each_group(&mut self) {
        self.code().loop_(EMPTY);
        self.code().i32_const(0).local_tee(ENDS).local_tee(RECORDED).local_set(LANE);
        self.mask_of_group(field!(memory.selected));
        self.code().i32_load16_u(at(0)).local_tee(SELECTED).if_(EMPTY);
        self.each_slice();
        if self.program.mode != Mode::Sprites && !self.program.exports.is_empty() {
            self.keep_exports();
        }
        self.code().end();
        if self.program.ends_lives {
            self.end_lives();
        }
        self.code().local_get(GROUP).i32_const(1).i32_add().local_tee(GROUP);
        self.code().local_get(BLOCK).i32_load(of_block!(end)).i32_lt_u().br_if(0).end();
    }

    /// Stops after the last slice that has a selected particle, so that a small instance costs one slice.
    fn each_slice(&mut self) {
        let slice_lanes = (self.parts * VECTOR_LANES) as i32;
        self.code().loop_(EMPTY);
        self.code().local_get(GROUP).i32_const(LANES as i32).i32_mul().local_get(LANE).i32_add();
        self.code().i32_const(WORD_BYTES as i32).i32_mul().local_set(OFFSET);
        self.operations();
        match self.program.mode {
            Mode::Sprites => self.each_part(Self::write_sprites),
            // An action in a loop makes records too, so the exports wait in the scratch memory until the group's last slice.
            _ => self.write_to(field!(scratch), 0, &self.program.exports),
        }
        self.code().local_get(SELECTED).local_get(LANE).i32_const(slice_lanes).i32_add().local_tee(LANE);
        self.code().i32_shr_u().br_if(0).end();
    }

    /// Pushes the address of the group's bits in one of the masks.
    fn mask_of_group(&mut self, mask: wasm_encoder::MemArg) {
        self.load(mask).local_get(GROUP).i32_const(size_of::<u16>() as i32).i32_mul().i32_add();
    }

    fn end_lives(&mut self) {
        self.mask_of_group(field!(memory.ended));
        self.code().local_get(ENDS).i32_store16(at(0));
        self.mask_of_group(field!(memory.selected));
        self.code().local_get(SELECTED).local_get(ENDS).i32_xor().i32_store16(at(0));
        self.code().local_get(BLOCK).local_get(BLOCK).i32_load(of_block!(ended));
        self.code().local_get(ENDS).i32_popcnt().i32_add().i32_store(of_block!(ended));
    }

    /// Makes a record of the exports, if they are for any particle.
    fn keep_exports(&mut self) {
        let mask = if self.program.records_all { SELECTED } else { RECORDED };
        let bytes = (self.program.exports.len() * GROUP_BYTES) as i32;
        self.code().local_get(mask).if_(EMPTY);
        self.load(field!(records)).i32_const(GROUP_BYTES as i32).i32_add();
        self.load(field!(scratch)).i32_const(bytes).memory_copy(0, 0);
        self.end_record(mask, Header::WHOLE);
        self.code().end();
    }

    /// Writes the header of the record that is being made, and moves past that record. `mask` is a local.
    pub(super) fn end_record(&mut self, mask: u32, action: u32) {
        let header = |word: usize| at(word * WORD_BYTES);
        let bytes = (self.program.record_size * GROUP_BYTES) as i32;
        self.load(field!(records)).local_tee(ADDRESS).local_get(mask).i32_store(header(Header::MASK));
        let mut code = self.code();
        code.local_get(ADDRESS).local_get(BLOCK).i32_load(of_block!(segment)).i32_store(header(Header::SEGMENT));
        code.local_get(ADDRESS).local_get(GROUP).i32_store(header(Header::GROUP));
        code.local_get(ADDRESS).i32_const(action as i32).i32_store(header(Header::ACTION));
        code.local_get(CONTEXT).local_get(ADDRESS).i32_const(bytes).i32_add().i32_store(field!(records));
    }
}
