//! The kernels that draw an emitter's particles, each made when it is first needed.

use std::sync::OnceLock;

use parking_lot::Mutex;

use super::{
    instance::Instance,
    world::{Units, World},
};
use crate::{
    backend::{Bindings, Kernel, Mode, Queue},
    effect::{
        Emitter,
        look::{Moment, Output, Painting},
    },
    ir::{Changes, Inputs, Node, Uniforms, surface::Reading},
};

pub struct LookKernel {
    bindings: Bindings,
    /// If any of its curves is a param: the same for the last instance to be queued.
    with_params: Option<Mutex<(Bindings, Uniforms)>>,
}

impl LookKernel {
    fn new(painting: Painting, mode: Mode) -> Self {
        let program = painting.program();
        let has_params = program.graph.ids().any(|id| matches!(program.graph.node(id), Node::Input(_)));
        let (bindings, uniforms) = Bindings::new(Kernel::new(program, mode, Moment::WORDS), []);
        Self { with_params: has_params.then(|| Mutex::new((bindings.clone(), uniforms))), bindings }
    }

    pub fn can_join(&self, queue: &Queue) -> bool {
        queue.accepts(&self.bindings)
    }

    /// Adds a segment for an instance, and gives its number.
    #[inline(always)]
    pub fn enqueue(&self, queue: &mut Queue, instance: &Instance, moment: &Moment) -> usize {
        match &self.with_params {
            None => queue.push(instance.span, moment.words(), &self.bindings),
            Some(with_params) => enqueue_with_params(&mut with_params.lock(), queue, instance, moment),
        }
    }
}

#[inline(never)]
fn enqueue_with_params(
    last: &mut (Bindings, Uniforms),
    queue: &mut Queue,
    instance: &Instance,
    moment: &Moment,
) -> usize {
    let (bindings, uniforms) = last;
    let params = &instance.params;
    let inputs = Inputs { instance: &[0.0; _], params, keys: &[], captured: &[], arrays: &[], captured_version: 0 };
    let changed = uniforms.update(&inputs);
    if changed != Changes::NONE {
        bindings.refresh(uniforms, changed);
    }
    queue.push(instance.span, moment.words(), bindings)
}

#[derive(Default)]
pub struct Looks {
    /// For the end of a step, and for a moment before it.
    drawn: [OnceLock<LookKernel>; 2],
    /// For the emitter's own store, and for a beam's points.
    details: [OnceLock<LookKernel>; 2],
    /// For a ribbon with no shader, whose intensity has a curve.
    pub unshaded: ShadedLook,
}

/// Gives what one shader reads of particles.
#[derive(Default)]
pub struct ShadedLook {
    readings: Vec<Reading>,
    /// For the end of a step, and for a moment before it.
    kernels: [OnceLock<LookKernel>; 2],
}

impl ShadedLook {
    pub fn new(readings: Vec<Reading>) -> Self {
        Self { readings, ..Self::default() }
    }

    /// It exports what is [`shaded`](crate::effect::look::shaded).
    pub fn kernel(&self, emitter: &Emitter, blended: bool) -> &LookKernel {
        self.kernels[usize::from(blended)].get_or_init(|| {
            let output = Output::Shaded(&self.readings);
            let painting = Painting { emitter, output, blended, axes: Units::PIXELS.axes().into() };
            LookKernel::new(painting, Mode::Living)
        })
    }
}

impl Looks {
    /// It makes sprites, or the knots of a ribbon.
    #[inline]
    pub fn drawn(&self, emitter: &Emitter, world: &World, blended: bool) -> &LookKernel {
        self.drawn[usize::from(blended)].get_or_init(|| {
            let output = if emitter.ribbon { Output::Knots } else { Output::Sprites };
            let painting = Painting { emitter, output, blended, axes: world.units.axes().into() };
            let mode = if emitter.ribbon { Mode::Living } else { Mode::Sprites };
            LookKernel::new(painting, mode)
        })
    }

    /// It exports [`detail`](crate::effect::look::detail)s, in pixels.
    pub fn details(&self, emitter: &Emitter, of_points: bool) -> &LookKernel {
        self.details[usize::from(of_points)].get_or_init(|| {
            let painting =
                Painting { emitter, output: Output::Details, blended: false, axes: Units::PIXELS.axes().into() };
            LookKernel::new(painting, Mode::Living)
        })
    }
}
