//! The operations that write memory, jump or pause.

use super::assembler::*;
use crate::backend::{
    context::{NO_LOOP, QUESTION},
    program::{Operation, Slot},
    tape::{Mask, Op},
};

/// The number of the function that the module imports.
const PAUSE: u32 = 0;

impl Assembler<'_> {
    /// Writes the whole program for one slice.
    pub(super) fn operations(&mut self) {
        // Where each open skip ends.
        let mut skips = Vec::new();
        for (number, operation) in self.program.operations.iter().enumerate() {
            while skips.pop_if(|end| *end == number).is_some() {
                self.code().end();
            }
            if let Op::Skip { .. } = operation.op {
                skips.push(operation.target as usize);
            }
            match operation.op.has_result() || operation.op == Op::Assign {
                true => self.each_part(|this| this.compute(operation)),
                false => self.effect(number, operation),
            }
        }
        skips.iter().for_each(|_| _ = self.code().end());
    }

    fn effect(&mut self, number: usize, &Operation { op, args, target, .. }: &Operation) {
        let arguments = || &self.program.arguments[target as usize][..];
        match op {
            Op::Store(column) => self.each_part(|this| this.store(column, args[0])),
            Op::Mask { mask, test, wanted } => {
                let bits = if mask == Mask::Ends { ENDS } else { RECORDED };
                self.lanes_where(test, wanted, args).local_get(bits).i32_or().local_set(bits);
            }
            Op::Skip { test, wanted } => _ = self.lanes_where(test, wanted, args).if_(EMPTY),
            Op::Enter { test, wanted } => _ = self.lanes_where(test, wanted, args).if_(EMPTY).loop_(EMPTY),
            Op::Repeat { of, test, wanted } => {
                self.lanes_where(test, wanted, args).if_(EMPTY).local_get(CONTEXT);
                let length = (number + 1 - target as usize) * self.parts;
                self.load(field!(fuel)).i32_const(length as i32).i32_sub().local_tee(WORD).i32_store(field!(fuel));
                self.code().local_get(WORD).i32_const(0).i32_ge_s().br_if(1);
                self.pause(of.0);
                self.code().br(1).end().end().end();
            }
            Op::Report { action, test, wanted } => {
                let arguments = arguments();
                self.lanes_where(test, wanted, args).local_tee(WORD).if_(EMPTY);
                self.write_to(field!(records), 1, arguments);
                self.end_record(WORD, action);
                self.load(field!(records));
                self.load(field!(records_due)).i32_ge_u().if_(EMPTY);
                self.pause(NO_LOOP);
                self.code().end().end();
            }
            // A program that asks takes a whole group as its slice.
            Op::Ask(question) => {
                self.write_to(field!(exchange), 0, arguments());
                self.code().local_get(CONTEXT).local_get(SELECTED).i32_store(field!(asking));
                self.pause(QUESTION | question);
            }
            _ => unreachable!("{op:?} is no operation, or has a result"),
        }
    }

    /// A denormal float is stored as zero, as in the other back ends.
    fn store(&mut self, column: u32, value: Slot) {
        let place = at(self.part_offset());
        self.column(column);
        self.get(value);
        if self.program.holds_floats[column as usize] {
            self.get(value).v128_const(splat(0x7f80_0000)).v128_and().v128_const(0).i32x4_eq();
            self.code().i32_const(1).i32x4_shr_u().v128_andnot();
        }
        self.code().v128_store(place);
    }

    /// Calls Rust, and returns if that says to give up.
    fn pause(&mut self, reason: u32) {
        self.code().local_get(CONTEXT).i32_const(reason as i32).call(PAUSE).i32_eqz().if_(EMPTY).return_().end();
    }
}
