//! AVX2's selects. Each comparison is made once, and booleans are combined as masks.
//!
//! On a tape, a boolean is the float 0 or 1, and `a and b` is a select. Taken literally, each such select would be a comparison
//! and a blend, where one bitwise instruction on masks will do. A boolean's float is still added, and is left out if nothing reads it.

use foldhash::HashMap;

use super::{
    body::{Body, Kind, Value},
    codes::*,
};
use crate::{
    backend::tape::{Instruction, Tape, Test},
    store::Lanes,
};

/// It holds in the lanes of `bits` that are all ones; or if it `is_inverted`, in the others.
#[derive(Clone, Copy)]
pub struct Mask {
    pub bits: Value,
    pub is_inverted: bool,
}

impl Mask {
    fn inverted(self) -> Self {
        Self { is_inverted: !self.is_inverted, ..self }
    }

    fn and(self, other: Self, body: &mut Body) -> Self {
        let (codes, args) = match (self.is_inverted, other.is_inverted) {
            (false, false) => (AND, [self.bits, other.bits]),
            (true, false) => (AND_NOT, [self.bits, other.bits]),
            (false, true) => (AND_NOT, [other.bits, self.bits]),
            (true, true) => (OR, [self.bits, other.bits]),
        };
        Self { bits: body.plain(codes, &args), is_inverted: self.is_inverted && other.is_inverted }
    }

    /// `value` where it holds, and 0 elsewhere.
    fn keep(self, value: Value, body: &mut Body) -> Value {
        body.plain(if self.is_inverted { AND_NOT } else { AND }, &[self.bits, value])
    }
}

#[derive(Default)]
pub struct Masks {
    /// The mask of each boolean, by the value of its float.
    booleans: HashMap<Value, Mask>,
    comparisons: HashMap<(Test, [Value; 2]), Value>,
}

impl Masks {
    /// Where a test of an instruction's first two operands holds. `args` are the operands in the body.
    pub fn of_test(
        &mut self,
        test: Test,
        instruction: &Instruction,
        args: &[Value],
        tape: &Tape,
        body: &mut Body,
    ) -> Mask {
        let is_with_zero = test == Test::Equal && tape.as_boolean(instruction.arg(1)) == Some(false);
        if let Some(boolean) = self.booleans.get(&args[0]).filter(|_| is_with_zero) {
            return boolean.inverted();
        }
        let args = [args[0], args[1]];
        let compare = || body.immediate(COMPARE, &args, predicate(test, true));
        Mask { bits: *self.comparisons.entry((test, args)).or_insert_with(compare), is_inverted: false }
    }

    pub fn select(
        &mut self,
        test: Test,
        instruction: &Instruction,
        args: &[Value],
        tape: &Tape,
        body: &mut Body,
    ) -> Value {
        let (when, [yes, no]) = (self.of_test(test, instruction, args, tape, body), [args[2], args[3]]);
        let [yes_mask, no_mask] = [yes, no].map(|arm| self.booleans.get(&arm).copied());
        let boolean = match [2, 3].map(|arm| tape.as_boolean(instruction.arg(arm))) {
            [Some(true), Some(false)] => when,
            [Some(false), Some(true)] => when.inverted(),
            [None, Some(false)] if let Some(yes) = yes_mask => when.and(yes, body),
            [Some(false), None] if let Some(no) = no_mask => when.inverted().and(no, body),
            [None, Some(true)] if let Some(yes) = yes_mask => when.and(yes.inverted(), body).inverted(),
            [Some(true), None] if let Some(no) = no_mask => when.inverted().and(no.inverted(), body).inverted(),
            [_, Some(false)] => return when.keep(yes, body),
            [Some(false), _] => return when.inverted().keep(no, body),
            _ => {
                return body
                    .add(Kind::Blend, &if when.is_inverted { [when.bits, no, yes] } else { [when.bits, yes, no] });
            }
        };
        let one = body.constant(Lanes::splat(1f32.to_bits()));
        let float = boolean.keep(one, body);
        self.booleans.insert(float, boolean);
        float
    }

    /// Forgets the comparisons from a value on, which may have been skipped.
    pub fn forget_since(&mut self, start: Value) {
        self.comparisons.retain(|_, &mut bits| bits < start);
    }
}
