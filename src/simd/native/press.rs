//! Packs the sprites of one small pool after another. Setting out a call costs as much as a small pool's particles do,
//! so it is set out once for all that are alike.

use super::{Context, Native};
use crate::{
    Sprite,
    simd::{Kernel, Lanes, Machine, Pool, SLACK, Scratch, pass::Ending},
};

pub struct Press<'a, const GIVEN: usize> {
    context: Context,
    given: [f32; GIVEN],
    /// The code, with the layout and the number of columns of the pool that it was found for.
    native: Option<(&'a Native, u64, usize)>,
    clock_shift: u32,
}

impl<const GIVEN: usize> Default for Press<'_, GIVEN> {
    #[inline]
    fn default() -> Self {
        Self { context: Context::BLANK, given: [0.0; GIVEN], native: None, clock_shift: 0 }
    }
}

impl<'a, const GIVEN: usize> Press<'a, GIVEN> {
    /// Readies it for a painter's kernel and pools like this one. Their clocks are to be shifted left by
    /// `clock_shift`. False if there is no code for that.
    #[inline]
    pub fn set(
        &mut self,
        kernel: &'a Kernel,
        pool: &Pool,
        machine: &Machine,
        given: [f32; GIVEN],
        clock_shift: u32,
    ) -> bool {
        assert!(kernel.only_reads && kernel.tape.given <= GIVEN);
        let (pool, context) = (pool.view(), &mut self.context);
        let native = kernel.native.find(&kernel.tape, pool, machine, Ending::Sprites).filter(|native| !native.streams);
        (self.native, self.given, self.clock_shift) =
            (native.map(|native| (native, pool.layout, pool.slots.len())), given, clock_shift);
        (context.splats, context.tables) = (kernel.splats.as_ptr(), kernel.tables.as_ptr());
        native.inspect(|native| context.stride = native.main.stride as isize).is_some()
    }

    /// Whether it is set for pools like this one.
    #[inline(always)]
    pub fn suits(&self, pool: &Pool) -> bool {
        self.native.is_some_and(|(_, layout, columns)| (layout, columns) == (pool.view().layout, pool.columns()))
    }

    /// Does what [`Kernel::pack`] does, at the end of step `now`, and meanwhile asks for the particles of `next`.
    ///
    /// # Panics
    /// Unless it [suits](Self::suits) the pool, which is not empty, and `out` has [`SLACK`] to spare.
    #[inline(always)]
    pub fn pack(
        &mut self,
        [pool, next]: [&Pool; 2],
        now: u32,
        scratch: &mut Scratch,
        (intensity, out): (f32, &mut [Sprite]),
    ) {
        let Some((native, ..)) = self.native.filter(|_| self.suits(pool)) else {
            panic!("the press is not set for this pool")
        };
        assert!(!pool.groups().is_empty() && pool.alive() + SLACK <= out.len());
        let (ours, ahead) = (pool.view(), if next.columns() == pool.columns() { next } else { pool }.view());
        let context = &mut self.context;
        (context.slots, context.first) = (ours.slots.as_ptr(), ours.first.cast());
        (context.slots_ahead, context.first_ahead) = (ahead.slots.as_ptr(), ahead.first.cast());
        (context.live, context.until) =
            (pool.live_bits().as_ptr().cast_mut(), (pool.groups().len() * size_of::<Lanes>()) as isize);
        (context.memory, context.given) = (scratch.workers(1)[0].memory(native.memory), self.given.as_ptr());
        (context.sprites, context.intensity, context.now) = (out.as_mut_ptr(), intensity, now << self.clock_shift);
        // SAFETY: the code was made for this layout. It only reads the pool, and writes to memory of the length that it
        // needs and to `out`, which has room for the living and a group more.
        unsafe { native.function(native.main.start)(context) }
    }
}
