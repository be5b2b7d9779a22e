//! The operations that give a register a value.

use std::mem::offset_of;

use super::assembler::*;
use crate::backend::{
    program::Operation,
    routine::Table,
    tape::{Op, Question},
};

impl Assembler<'_> {
    /// Writes an operation for one part.
    pub(super) fn compute(&mut self, &Operation { op, out, args: [a, b, c, d], .. }: &Operation) {
        let part_offset = self.part_offset();
        match op {
            Op::Primitive(primitive) => self.primitive(primitive, [a, b, c]),
            Op::Select(test) => {
                self.get(c);
                self.get(d);
                self.compare(test, a, b).v128_bitselect();
            }
            Op::Variable | Op::Assign => _ = self.get(a),
            Op::Load(column) => _ = self.column(column).v128_load(at(part_offset)),
            Op::Row(word) => _ = self.code().local_get(ROW).v128_load32_splat(at(word as usize * WORD_BYTES)),
            Op::Answer(number) => {
                let group = Question::GIVEN + number as usize;
                self.slice_of(field!(exchange)).v128_load(at(group * GROUP_BYTES + part_offset));
            }
            Op::RowStart => {
                self.get(a).local_get(CONTEXT).v128_load32_splat(field!(memory.last_row)).i32x4_min_u();
                self.code().local_get(CONTEXT).v128_load32_splat(field!(memory.row_width)).i32x4_mul();
            }
            Op::RowGather(word) => {
                self.get(a).local_get(CONTEXT).v128_load32_splat(field!(memory.rows));
                self.gather(word as usize * WORD_BYTES, VECTOR_LANES);
            }
            Op::Lookup { table, offset, is_shared } => {
                let of_table = |field: usize| at(table as usize * size_of::<Table>() + field);
                self.get(a).v128_const(splat(offset)).i32x4_add();
                self.load(field!(memory.tables)).v128_load32_splat(of_table(offset_of!(Table, last))).i32x4_min_u();
                self.load(field!(memory.tables)).v128_load32_splat(of_table(offset_of!(Table, words)));
                self.gather(0, if is_shared { 1 } else { VECTOR_LANES });
            }
            _ => unreachable!("{op:?} is no operation, or has no result"),
        }
        self.set(out);
    }

    /// Takes a vector of indices and a vector of an address, and pushes the words that lie `offset` bytes after those
    /// indices. Lanes after the first so many `lanes` get the first lane's word.
    fn gather(&mut self, offset: usize, lanes: usize) {
        let (addresses, gathered) = (TEMPORARY, TEMPORARY + 1);
        let mut code = self.code();
        code.local_set(addresses).i32_const(WORD_BYTES.ilog2() as i32).i32x4_shl().local_get(addresses).i32x4_add();
        code.local_tee(addresses).i32x4_extract_lane(0).v128_load32_splat(at(offset));
        for lane in 1..lanes as u8 {
            code.local_set(gathered).local_get(addresses).i32x4_extract_lane(lane);
            code.local_get(gathered).v128_load32_lane(at(offset), lane);
        }
    }
}
