//! Packs the sprites of one small pool after another. Setting out a call costs as much as a small pool's particles do,
//! so it is set out once for all that are alike.

use std::marker::PhantomData;

use super::{Context, Function, Native};
use crate::{
    Sprite,
    simd::{Kernel, Lanes, Machine, Pool, SLACK, Scratch, pass::Ending},
};

pub struct Press<'a, const GIVEN: usize> {
    context: Context,
    given: [f32; GIVEN],
    native: &'a Native,
    shape: Shape,
    clock_shift: u32,
}

/// A pool's layout, and its number of columns.
type Shape = (u64, usize);

/// A press with memory to work in.
pub struct Pressing<'a> {
    context: &'a mut Context,
    function: Function,
    shape: Shape,
    clock_shift: u32,
    memory: PhantomData<&'a mut Scratch>,
}

#[inline(always)]
fn shape(pool: &Pool) -> Shape {
    (pool.view().layout, pool.columns())
}

impl<'a, const GIVEN: usize> Press<'a, GIVEN> {
    /// For a painter's kernel and small pools like this one, whose clocks are to be shifted left by `clock_shift`.
    /// `None` if there is no code for that.
    #[inline]
    pub fn new(
        kernel: &'a Kernel,
        pool: &Pool,
        machine: &Machine,
        given: [f32; GIVEN],
        clock_shift: u32,
    ) -> Option<Self> {
        assert!(kernel.only_reads && kernel.tape.given <= GIVEN && pool.is_small());
        let native = kernel.native.find(&kernel.tape, pool.view(), machine, Ending::Sprites)?;
        let (splats, tables, stride) = (kernel.splats.as_ptr(), kernel.tables.as_ptr(), native.main.stride as isize);
        let context = Context { splats, tables, stride, ..Context::BLANK };
        Some(Self { context, given, native, shape: shape(pool), clock_shift })
    }

    #[inline(always)]
    pub fn start<'b>(&'b mut self, scratch: &'b mut Scratch) -> Pressing<'b> {
        let Self { context, given, native, shape, clock_shift } = self;
        (context.memory, context.given) = (scratch.workers(1)[0].memory(native.memory), given.as_ptr());
        // SAFETY: that is where its main entry starts.
        let function = unsafe { native.function(native.main.start) };
        Pressing { context, function, shape: *shape, clock_shift: *clock_shift, memory: PhantomData }
    }
}

impl Pressing<'_> {
    #[inline(always)]
    pub fn suits(&self, pool: &Pool) -> bool {
        self.shape == shape(pool) && pool.is_small() && !pool.groups().is_empty()
    }

    /// Does what [`Kernel::pack`] does, at the end of step `now`, and meanwhile asks for the particles of `next`.
    ///
    /// # Panics
    /// Unless it [suits](Self::suits) the pool, and `out` has [`SLACK`] to spare.
    #[inline(always)]
    pub fn pack(&mut self, [pool, next]: [&Pool; 2], now: u32, intensity: f32, out: &mut [Sprite]) {
        assert!(self.suits(pool) && pool.alive() + SLACK <= out.len());
        let (ours, ahead) = (pool.view(), if next.columns() == pool.columns() { next } else { pool }.view());
        let context = &mut *self.context;
        (context.slots, context.first) = (ours.slots.as_ptr(), ours.first.cast());
        (context.slots_ahead, context.first_ahead) = (ahead.slots.as_ptr(), ahead.first.cast());
        (context.live, context.until) =
            (pool.live_bits().as_ptr().cast_mut(), (pool.groups().len() * size_of::<Lanes>()) as isize);
        (context.sprites, context.intensity, context.now) = (out.as_mut_ptr(), intensity, now << self.clock_shift);
        // SAFETY: the code was made for this layout, and for a pool too small to stream. It only reads the pool, and
        // writes to memory of the length that it needs and to `out`, which has room for the living and a group more.
        unsafe { (self.function)(context) }
    }
}
