//! The kernels that draw an emitter's particles, each made when it is first needed.

use std::sync::OnceLock;

use super::world::{Units, World};
use crate::{
    backend::{Bindings, Kernel, Mode},
    effect::{
        Emitter,
        look::{Moment, Output, Painting},
    },
    ir::surface::Reading,
};

#[derive(Default)]
pub struct Looks {
    /// For the end of a step, and for a moment before it.
    drawn: [OnceLock<Bindings>; 2],
    /// For the emitter's own store, and for a beam's points.
    details: [OnceLock<Bindings>; 2],
    /// For a ribbon with no shader, whose intensity has a curve.
    pub unshaded: ShadedLook,
}

/// Gives what one shader reads of particles.
#[derive(Default)]
pub struct ShadedLook {
    readings: Vec<Reading>,
    /// For the end of a step, and for a moment before it.
    kernels: [OnceLock<Bindings>; 2],
}

impl ShadedLook {
    pub fn new(readings: Vec<Reading>) -> Self {
        Self { readings, ..Self::default() }
    }

    /// It exports what is [`shaded`](crate::effect::look::shaded).
    pub fn kernel(&self, emitter: &Emitter, blended: bool) -> &Bindings {
        self.kernels[usize::from(blended)].get_or_init(|| {
            let output = Output::Shaded(&self.readings);
            let painting = Painting { emitter, output, blended, axes: Units::PIXELS.axes().into() };
            Bindings::fixed(Kernel::new(painting.program(), Mode::Living, Moment::WORDS))
        })
    }
}

impl Looks {
    /// It makes sprites, or the knots of a ribbon.
    #[inline]
    pub fn drawn(&self, emitter: &Emitter, world: &World, blended: bool) -> &Bindings {
        self.drawn[usize::from(blended)].get_or_init(|| {
            let output = if emitter.ribbon { Output::Knots } else { Output::Sprites };
            let painting = Painting { emitter, output, blended, axes: world.units.axes().into() };
            let mode = if emitter.ribbon { Mode::Living } else { Mode::Sprites };
            Bindings::fixed(Kernel::new(painting.program(), mode, Moment::WORDS))
        })
    }

    /// It exports [`detail`](crate::effect::look::detail)s, in pixels.
    pub fn details(&self, emitter: &Emitter, of_points: bool) -> &Bindings {
        self.details[usize::from(of_points)].get_or_init(|| {
            let painting =
                Painting { emitter, output: Output::Details, blended: false, axes: Units::PIXELS.axes().into() };
            Bindings::fixed(Kernel::new(painting.program(), Mode::Living, Moment::WORDS))
        })
    }
}
