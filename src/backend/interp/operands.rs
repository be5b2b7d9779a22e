//! Where the interpreter's values are, and the loops that run one operation on a batch of groups.

use bytemuck::cast;
use fearless_simd::{f32x16, mask32x16, prelude::*};

use crate::{
    backend::tape::{Apply, Test},
    store::Lanes,
};

/// Groups in a batch. At 2 KiB a register, a typical rule's registers stay in the L1 cache.
pub const BATCH: usize = 32;
/// Groups of scratch memory for a register. The last holds a value that is the same for the whole batch, which is so not
/// overwritten while a result takes its register. That group also spreads the registers over the cache's sets.
pub const REGISTER: usize = BATCH + 1;

/// Where a value is now: a whole batch of groups, in a register or a column, or one group that stands for them all.
#[derive(Clone, Copy)]
pub struct View {
    start: *const Lanes,
    /// Bytes from one group to the next.
    stride: usize,
}

// SAFETY: each is set by a call that has borrowed its memory, and is not used after that call.
unsafe impl Send for View {}
// SAFETY: as above.
unsafe impl Sync for View {}

impl View {
    /// # Safety
    /// [`BATCH`] groups can be read from `start`, for as long as the view is used.
    #[inline(always)]
    pub unsafe fn of_batch(start: *const Lanes) -> Self {
        Self { start, stride: size_of::<Lanes>() }
    }

    /// # Safety
    /// The group can be read for as long as the view is used.
    #[inline(always)]
    pub unsafe fn of_one(start: *const Lanes) -> Self {
        Self { start, stride: 0 }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }

    #[inline(always)]
    pub fn get(self, group: usize) -> Lanes {
        // SAFETY: by the contracts of the constructors.
        unsafe { self.start.byte_add(group % BATCH * self.stride).read() }
    }
}

/// One instruction's operands, and the groups that its result goes to.
#[derive(Clone, Copy)]
pub struct Operands {
    pub args: [View; 4],
    out: *mut Lanes,
    count: usize,
}

impl Operands {
    /// A result that `is_uniform` is worked out once. Gives with them where the result will be.
    ///
    /// # Safety
    /// `register` has room for `count` groups, or for a register's if `is_uniform`; and `count` is from 1 to [`BATCH`].
    #[inline(always)]
    pub unsafe fn new(args: [View; 4], register: *mut Lanes, count: usize, is_uniform: bool) -> (Self, View) {
        // SAFETY: by this function's contract.
        unsafe {
            match is_uniform {
                true => (Self { args, out: register.add(BATCH), count: 1 }, View::of_one(register.add(BATCH))),
                false => (Self { args, out: register, count }, View::of_batch(register)),
            }
        }
    }

    /// Makes each group of the result from its number and the operands' groups.
    #[inline(always)]
    pub fn map(self, function: impl Fn(usize, [Lanes; 4]) -> Lanes) {
        let [mut a, mut b, mut c, mut d] = self.args;
        for group in 0..self.count {
            // SAFETY: there is room for the result, and each view has moved on by fewer than a batch of groups.
            unsafe {
                self.out
                    .add(group)
                    .write(function(group, [a.start.read(), b.start.read(), c.start.read(), d.start.read()]));
                for view in [&mut a, &mut b, &mut c, &mut d] {
                    view.start = view.start.byte_add(view.stride);
                }
            }
        }
    }

    #[inline(always)]
    pub fn map_words(self, function: impl Fn(u32) -> u32) {
        self.map(
            #[inline(always)]
            |_, [a, ..]| Lanes(a.0.map(&function)),
        );
    }

    #[inline(always)]
    pub fn select<S: Simd>(self, simd: S, test: Test) {
        self.map(
            #[inline(always)]
            |_, [a, b, c, d]| {
                let [c, d] = [f32x16::load_array(simd, cast(c)), f32x16::load_array(simd, cast(d))];
                cast(compare(simd, test, a, b).select(c, d).to_array())
            },
        );
    }
}

impl Apply for Operands {
    #[inline(always)]
    fn with(self, function: impl Fn(Lanes, Lanes, Lanes) -> Lanes) {
        self.map(
            #[inline(always)]
            |_, [a, b, c, _]| function(a, b, c),
        );
    }
}

#[inline(always)]
fn compare<S: Simd>(simd: S, test: Test, a: Lanes, b: Lanes) -> mask32x16<S> {
    let [a, b] = [f32x16::load_array(simd, cast(a)), f32x16::load_array(simd, cast(b))];
    match test {
        Test::Equal => a.simd_eq(b),
        Test::Less => a.simd_lt(b),
        Test::LessEqual => a.simd_le(b),
    }
}

/// The lanes of a group where a test of the first two operands gives `wanted`.
#[inline(always)]
pub fn lanes_where<S: Simd>(simd: S, args: &[View; 4], test: Test, wanted: bool, group: usize) -> u16 {
    compare(simd, test, args[0].get(group), args[1].get(group)).to_bitmask() as u16 ^ if wanted { 0 } else { u16::MAX }
}
