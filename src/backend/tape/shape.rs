//! All of a tape that its generated code depends on. Tapes that differ only in their constants have the same shape.

use std::hash::{Hash, Hasher};

use super::instruction::Tape;
use crate::ir::column;

/// The tape's instructions and sizes, in a few bytes for each instruction.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Shape(Vec<u8>);

impl Tape {
    pub fn shape(&self) -> Shape {
        let mut shape = Shape(Vec::with_capacity(8 * self.instructions.len()));
        (self.mode, self.exports, self.constants.len(), self.columns.len()).hash(&mut shape);
        self.columns.iter().for_each(|&it| column::is_integer(it).hash(&mut shape));
        for (place, instruction) in self.instructions.iter().enumerate() {
            instruction.op.hash(&mut shape);
            instruction.args().for_each(|arg| shape.write_usize(place.wrapping_sub(arg)));
        }
        shape.0.shrink_to_fit();
        shape
    }
}

/// Keeps all that it is given, so that only equal values give equal shapes. A number takes a byte for each 7 of its bits.
impl Hasher for Shape {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn write_usize(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn write_u32(&mut self, number: u32) {
        self.write_usize(number as usize);
    }

    fn finish(&self) -> u64 {
        unreachable!("a shape is compared whole")
    }
}
