//! Comparisons in AVX-512. Their results stay in mask registers, since one condition often picks several values.

use iced_x86::{
    Instruction,
    Register::{self, K2},
};

use super::assembler::*;
use crate::backend::{
    tape::Test,
    x86::{
        body::Value,
        codes::{COMPARE, predicate},
    },
};

/// What the mask registers from `K2` on hold: a predicate and its operands. `K1` is for temporary use.
#[derive(Default)]
pub struct Comparisons {
    held: [Option<(u8, [Value; 2])>; 6],
    oldest: usize,
}

impl Assembler<'_> {
    /// The mask register that says where `a test b` is `wanted`.
    pub(super) fn compare(&mut self, test: Test, wanted: bool, operands @ [a, b]: [Value; 2]) -> Register {
        let (Comparisons { held, oldest }, predicate) = (&mut self.comparisons, predicate(test, wanted));
        if let Some(known) = held.iter().position(|&held| held == Some((predicate, operands))) {
            return K2 + known as u32;
        }
        let mask = K2 + *oldest as u32;
        held[*oldest] = Some((predicate, operands));
        *oldest = (*oldest + 1) % held.len();
        let a = self.whole(a);
        let b = self.place(b, false);
        emit!(self, self.code(COMPARE), mask, a; b, u32::from(predicate));
        mask
    }
}
