//! The values that the interpreter works on: a few groups at a time, in vector registers or in its slots.

use std::convert::identity;

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use crate::{
    backend::{
        program::Slot,
        tape::{Apply, Test},
    },
    store::Lanes,
};

/// Groups in a batch. A batch takes three quarters of AVX2's or NEON's registers, which leaves enough for an operation's own use.
/// AVX-512 has room for a wide batch, which shares the cost of choosing each operation among more groups.
pub const USUAL_BATCH: usize = 6;
pub const WIDE_BATCH: usize = 14;

/// Whether each [`Form`], and each common kind of batch, has code of its own. A browser has another back end, and is spared the download.
pub const HAS_SPECIAL_CASES: bool = !cfg!(target_family = "wasm");

/// One value for each group of a batch.
pub type Batch<S, const BATCH: usize> = [u32x16<S>; BATCH];

/// The memory of a program's constants and registers.
#[derive(Clone, Copy)]
pub struct Slots<const BATCH: usize>(*mut [Lanes; BATCH]);

impl<const BATCH: usize> Slots<BATCH> {
    /// # Safety
    /// For as long as it is used, the memory is its own, and has a batch for each slot that it is given.
    pub unsafe fn new(start: *mut Lanes) -> Self {
        Self(start.cast())
    }

    #[inline(always)]
    pub fn get(self, slot: Slot, group: usize) -> Lanes {
        // SAFETY: by the constructor's contract.
        unsafe { (*self.0.add(slot as usize))[group] }
    }

    #[inline(always)]
    pub fn set(self, slot: Slot, group: usize, lanes: Lanes) {
        // SAFETY: by the constructor's contract.
        unsafe { (*self.0.add(slot as usize))[group] = lanes }
    }
}

/// Sets each group of a batch. Unlike a closure that is given to `map`, it is always inlined.
macro_rules! each_group {
    ($batch:expr, |$group:ident| $value:expr) => {
        for $group in 0..BATCH {
            $batch[$group] = $value;
        }
    };
}

/// How widely a value is the same. If a whole batch has one value, only the slot's first group is written and read.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    #[default]
    Varying,
    /// A word of a segment's row.
    Segment,
    Constant,
}

/// How a step's first three operands are read. Loads and stores are most of the interpreter's time, and each form saves some.
#[derive(Clone, Copy, Default)]
pub struct Form {
    /// Whether the accumulator has the last operand, and not the first. The two have then changed places in the step's slots.
    pub is_reversed: bool,
    /// The uniformity of the second, third and fourth operands.
    pub uniformity: [Uniformity; 3],
}

/// Evaluates `$body`, in which `$operand` gives a group of one of the operands. There is a copy for each way of reading that operand.
macro_rules! reading {
    ($self:ident, $number:literal, |$operand:ident| $body:expr) => {{
        let (simd, slots, slot) = ($self.simd, $self.slots, $self.args[$number]);
        if HAS_SPECIAL_CASES && $self.form.uniformity[$number - 1] >= $self.uniform_from {
            let constant = slots.get(slot, 0).load(simd);
            let $operand = identity(
                #[inline(always)]
                |_: usize| constant,
            );
            $body
        } else {
            let $operand = identity(
                #[inline(always)]
                |group: usize| slots.get(slot, group).load(simd),
            );
            $body
        }
    }};
}

/// A step's operands. Its result replaces the accumulator.
pub struct Operands<'a, S: Simd, const BATCH: usize> {
    pub simd: S,
    pub accumulator: &'a mut Batch<S, BATCH>,
    pub slots: Slots<BATCH>,
    pub args: &'a [Slot; 4],
    pub form: &'a Form,
    /// A value of this uniformity, or of a greater uniformity, is the same for every group of this batch.
    pub uniform_from: Uniformity,
}

impl<S: Simd, const BATCH: usize> Operands<'_, S, BATCH> {
    /// `function` is given the number of a group, and the group's first two operands.
    #[inline(always)]
    fn binary(&mut self, mut function: impl FnMut(usize, u32x16<S>, u32x16<S>) -> u32x16<S>) {
        let held = &mut *self.accumulator;
        match HAS_SPECIAL_CASES && self.form.is_reversed {
            false => reading!(self, 1, |other| each_group!(held, |group| function(group, held[group], other(group)))),
            true => reading!(self, 1, |other| each_group!(held, |group| function(group, other(group), held[group]))),
        }
    }

    /// Gives `function` each group's mask of a test of the first two operands. Each mask is used at once, since AVX-512
    /// has too few registers for the masks of a batch.
    #[inline(always)]
    fn compare(&mut self, test: Test, mut function: impl FnMut(usize, mask32x16<S>) -> u32x16<S>) {
        macro_rules! with {
            ($method:ident) => {
                self.binary(
                    #[inline(always)]
                    |group, a, b| function(group, f32x16::from_bits(a).$method(f32x16::from_bits(b))),
                )
            };
        }
        match test {
            Test::Equal => with!(simd_eq),
            Test::Less => with!(simd_lt),
            Test::LessEqual => with!(simd_le),
        }
    }

    #[inline(always)]
    pub fn select(mut self, test: Test) {
        reading!(self, 2, |yes| reading!(self, 3, |no| self.compare(
            test,
            #[inline(always)]
            |group, holds| holds.select(yes(group), no(group))
        )));
    }

    /// For each group, the lanes where a test of the first two operands gives `wanted`.
    #[inline(always)]
    pub fn lanes_where(mut self, test: Test, wanted: bool) -> [u16; BATCH] {
        let (mut lanes, empty) = ([0; BATCH], u32x16::splat(self.simd, 0));
        self.compare(
            test,
            #[inline(always)]
            |group, holds| {
                lanes[group] = holds.to_bitmask() as u16;
                empty
            },
        );
        each_group!(lanes, |group| lanes[group] ^ if wanted { 0 } else { u16::MAX });
        lanes
    }
}

impl<S: Simd, const BATCH: usize> Apply<S> for Operands<'_, S, BATCH> {
    #[inline(always)]
    fn with(mut self, arity: usize, function: impl Fn(u32x16<S>, u32x16<S>, u32x16<S>) -> u32x16<S>) {
        if arity == 2 {
            return self.binary(
                #[inline(always)]
                |_, a, b| function(a, b, b),
            );
        }
        let held = self.accumulator;
        if arity == 1 {
            each_group!(held, |group| function(held[group], held[group], held[group]));
        } else if HAS_SPECIAL_CASES && self.form.is_reversed {
            reading!(self, 1, |b| reading!(self, 2, |a| each_group!(held, |group| function(
                a(group),
                b(group),
                held[group]
            ))));
        } else {
            reading!(self, 1, |b| reading!(self, 2, |c| each_group!(held, |group| function(
                held[group],
                b(group),
                c(group)
            ))));
        }
    }
}
