//! The kernels that draw an emitter's particles, each made when it is first needed.

use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::{
    ShaderInput,
    backend::{Bindings, Kernel, LaunchMemory, Mode, Queue, Record},
    effect::{
        Emitter,
        look::{Moment, Output, Painting, detail, shaded},
    },
    ir::{Changes, Inputs, Node, Uniforms, surface::Reading},
    sim::state::{Instance, Shown, Units, World},
    store::{LANES, Lanes, Store, set_bits},
};

pub struct LookKernel {
    bindings: Bindings,
    /// If any of its curves is a param: the bindings with the params of the last instance to be queued.
    with_params: Option<Mutex<(Bindings, Uniforms)>>,
}

impl LookKernel {
    fn new(emitter: &Emitter, output: Output, blended: bool, units: Units) -> Self {
        let mode = if matches!(output, Output::Sprites) { Mode::Sprites } else { Mode::Living };
        let program = Painting { emitter, output, blended, axes: units.axes().into() }.program();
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
            Some(last) => Self::push_with_params(&mut last.lock(), queue, instance, moment.words()),
        }
    }

    #[inline(never)]
    fn push_with_params(
        last: &mut (Bindings, Uniforms),
        queue: &mut Queue,
        instance: &Instance,
        words: [u32; Moment::WORDS],
    ) -> usize {
        set_params(&mut last.0, &mut last.1, &instance.params);
        queue.push(instance.span, words, &last.0)
    }
}

/// Gives new values to a kernel whose only inputs are params.
#[inline]
pub fn set_params(bindings: &mut Bindings, uniforms: &mut Uniforms, params: &[f64]) {
    let inputs = Inputs { instance: &[0.0; _], params, keys: &[], captured: &[], arrays: &[], captured_version: 0 };
    let changed = uniforms.update(&inputs);
    if changed != Changes::NONE {
        bindings.refresh(uniforms, changed);
    }
}

/// A particle's [`detail`]s.
pub type Details = [f32; detail::INTENSITY + 1];

#[derive(Default)]
pub struct Looks {
    /// A kernel for the end of a step, and a kernel for a moment before it.
    drawn: [OnceLock<LookKernel>; 2],
    /// The kernel for sprites that are looked at before they are drawn.
    placed: OnceLock<LookKernel>,
    /// Inspecting a beam reads two stores with this kernel, which is then linked again for each.
    details: OnceLock<LookKernel>,
    /// The kernels for a ribbon with no shader, whose intensity has a curve.
    pub unshaded: ShadedLook,
}

/// Gives what one shader reads of particles.
#[derive(Default)]
pub struct ShadedLook {
    readings: Vec<Reading>,
    /// A kernel for the end of a step, and a kernel for a moment before it.
    kernels: [OnceLock<LookKernel>; 2],
}

impl ShadedLook {
    pub fn new(readings: Vec<Reading>) -> Self {
        Self { readings, ..Self::default() }
    }

    /// The kernel that exports what is [`shaded`](crate::effect::look::shaded).
    pub fn kernel(&self, emitter: &Emitter, blended: bool) -> &LookKernel {
        let new = || LookKernel::new(emitter, Output::Shaded(&self.readings), blended, Units::PIXELS);
        self.kernels[usize::from(blended)].get_or_init(new)
    }
}

impl Looks {
    /// The kernel that makes sprites, or the knots of a ribbon.
    #[inline]
    pub fn drawn(&self, emitter: &Emitter, world: &World, blended: bool) -> &LookKernel {
        let output = || if emitter.ribbon { Output::Knots } else { Output::Sprites };
        self.drawn[usize::from(blended)].get_or_init(|| LookKernel::new(emitter, output(), blended, world.units))
    }

    /// The kernel that exports what is [`placed`](crate::effect::look::placed), at any moment.
    pub fn placed(&self, emitter: &Emitter, world: &World) -> &LookKernel {
        self.placed.get_or_init(|| LookKernel::new(emitter, Output::Placed, true, world.units))
    }

    /// The kernel that exports [`detail`]s, in pixels.
    pub fn details(&self, emitter: &Emitter) -> &LookKernel {
        self.details.get_or_init(|| LookKernel::new(emitter, Output::Details, false, Units::PIXELS))
    }

    /// Calls `visit` with the place and details of each live particle that an instance has in `store`.
    pub fn each_detail(&self, shown: Shown, store: &Store, world: &World, mut visit: impl FnMut(usize, Details)) {
        let mut queue = Queue::default();
        self.details(shown.emitter).enqueue(&mut queue, shown.instance, &shown.moment(0.0, Units::PIXELS));
        world.cpu.read(&queue, store, &mut LaunchMemory::default(), |record| {
            for lane in set_bits(record.mask) {
                visit(record.group * LANES + lane, std::array::from_fn(|export| record.exports[export].floats()[lane]));
            }
        });
    }
}

/// One particle's input, from what is [`shaded`] and the part that all its instance's particles share.
#[inline(always)]
pub fn input_of(record: &Record, lane: usize, common: ShaderInput) -> ShaderInput {
    let exports: &[Lanes; shaded::INTENSITY + 1] = record.exports.first_chunk().expect("they are what is shaded");
    let read = |export: usize| exports[export].floats()[lane % LANES];
    ShaderInput {
        numbers: [read(0), read(1), read(2), read(3), read(4), read(5), read(6), read(7)],
        alpha: read(shaded::ALPHA),
        additive: read(shaded::ADDITIVE),
        frame: read(shaded::FRAME),
        ..common
    }
}
