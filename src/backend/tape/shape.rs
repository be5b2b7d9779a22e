//! All of a tape that its generated code depends on. Tapes that differ only in their constants have the same shape,
//! unless one of those constants is 0 or 1.

use std::hash::{Hash, Hasher};

use super::instruction::Tape;
use crate::{interner::Encoding, ir::column};

impl Tape {
    pub fn shape(&self) -> Encoding {
        Encoding::of(&Shape(self))
    }
}

struct Shape<'a>(&'a Tape);

impl Hash for Shape<'_> {
    fn hash<H: Hasher>(&self, shape: &mut H) {
        let tape = self.0;
        (tape.mode, tape.exports, tape.constants.len(), tape.columns.len()).hash(shape);
        tape.columns.iter().for_each(|&it| column::is_integer(it).hash(shape));
        for (place, instruction) in tape.instructions.iter().enumerate() {
            (instruction.op, tape.as_boolean(place)).hash(shape);
            instruction.args().for_each(|arg| shape.write_usize(place.wrapping_sub(arg)));
        }
    }
}
