//! An emitter's look, and the kernels that draw its particles with it.

use std::sync::OnceLock;

use super::{
    Coast, Drag,
    paint::{Case, GIVEN},
};
use crate::{
    Sprite,
    curve::Curve,
    simd::{Clock, Drawn, Kernel, Machine, Painter, Pool, Press, Run, Scratch},
};

/// How an emitter's particles look, beyond their attributes.
pub struct Look {
    pub size: Curve,
    pub scale: Curve,
    pub alpha: Curve,
    pub gradient: [Curve; 4],
    pub frame: Curve,
    /// Each frame's width, and each frame's height, for a `size` of 1.
    pub frames: [Vec<f32>; 2],
    pub frames_alike: bool,
    pub pivot: [f32; 2],
    pub aligned: bool,
    /// Curves run along `u`, not over the lifetime.
    pub along_beam: bool,
    pub kernels: Kernels,
}

/// One for each [`Case`], made when it is first drawn.
pub struct Kernels {
    each: Box<[OnceLock<Box<Kernel>>; Case::COUNT]>,
    /// See [`Look::is_moderate`].
    moderate: OnceLock<bool>,
}

impl Default for Kernels {
    fn default() -> Self {
        Self { each: Box::new([const { OnceLock::new() }; Case::COUNT]), moderate: OnceLock::new() }
    }
}

pub type SpritePress<'a> = Press<'a, GIVEN>;

/// The moment to draw, and how an emitter's space then maps to the frame's.
#[derive(Clone, Copy, Debug)]
pub struct Between {
    pub clock: Clock,
    /// The share of the last step to go back by.
    pub lag: f32,
    /// The columns of the matrix that maps positions, then the translation.
    pub matrix: [[f32; 2]; 3],
    /// Unless this is set, the matrix only scales.
    pub placed: bool,
    /// Added to rotations.
    pub turn: f32,
    /// Multiplies sizes.
    pub zoom: f32,
    /// −1 in a y-up frame, else 1.
    pub flip: f32,
    pub fade: f32,
    pub intensity: f32,
    pub coast: Option<Coast>,
    /// If it coasts and every particle is [ordinary](crate::simd::ORDINARY), the drag that suits them all.
    pub ordinary: Option<Drag>,
}

impl Between {
    /// The end of a step, in the emitter's own space.
    pub fn unmoved(clock: Clock) -> Between {
        let matrix = [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
        Between {
            clock,
            lag: 0.0,
            matrix,
            placed: false,
            turn: 0.0,
            zoom: 1.0,
            flip: 1.0,
            fade: 1.0,
            intensity: 1.0,
            coast: None,
            ordinary: None,
        }
    }
}

impl Look {
    /// Writes a sprite for each live particle to the start of `out`, and may scribble on the rest.
    pub fn pack(&self, pool: &Pool, at: &Between, machine: &Machine, scratch: &mut Scratch, out: &mut [Sprite]) {
        let (case, given) = (self.case(at), at.given());
        let run = Run::plain(machine, Clock { now: at.clock.now << case.clock_shift(), ..at.clock }, &given);
        self.kernel(case, machine).pack(&case, pool, &run, scratch, (at.intensity, out));
    }

    /// A press to do the same for small pools like this one, at moments that differ from `at` only in their clocks and
    /// intensities. `None` if there is no machine code for that.
    #[inline]
    pub fn press(&self, pool: &Pool, at: &Between, machine: &Machine) -> Option<SpritePress<'_>> {
        let case = self.case(at);
        Press::new(self.kernel(case, machine), pool, machine, at.given(), case.clock_shift())
    }

    #[inline(always)]
    fn case(&self, at: &Between) -> Case<'_> {
        Case::of_sprites(self, at, *self.kernels.moderate.get_or_init(|| self.is_moderate()))
    }

    /// Calls `visit` with the place and look of each live particle, oldest first. The pivot is not applied.
    pub fn each(
        &self,
        pool: &Pool,
        at: &Between,
        machine: &Machine,
        scratch: &mut Scratch,
        visit: &mut dyn FnMut(usize, &Drawn),
    ) {
        self.kernel(Case::exact(self, at), machine).each(
            pool,
            &Run::plain(machine, at.clock, &at.given()),
            scratch,
            visit,
        );
    }

    #[inline(always)]
    fn kernel(&self, case: Case, machine: &Machine) -> &Kernel {
        self.kernels.each[case.number()].get_or_init(move || machine.set_up(|| Box::new(case.kernel())))
    }
}
