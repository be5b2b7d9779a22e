//! One item of the drawing order, with all that drawing it needs to know.

use super::order::{Framing, Item, Role};
use crate::{
    Blend, ShaderInput,
    backend::{LaunchMemory, Queue, Record},
    effect::{Order, Part, look::Moment},
    frame::Material,
    sim::{
        code::ShadedLook,
        particles::{EmitterRun, Particles},
        state::{Instance, Shown},
        step::Simulation,
    },
    store::{Store, set_bits},
};

/// What is the same for all of a frame.
#[derive(Clone, Copy)]
pub struct Exposure<'a> {
    pub simulation: &'a Simulation,
    pub framing: Framing,
    /// The share of the last step to go back by, for instances that took it.
    pub lag: f32,
}

/// A part of one emitter of one instance.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub exposure: &'a Exposure<'a>,
    pub run: &'a EmitterRun<Particles>,
    pub part: Part,
    pub role: Role,
    pub shown: Shown<'a>,
    pub moment: Moment,
    pub material: Material<'a>,
    /// What gives the inputs of its shader, and the part that all those inputs share.
    pub shaded_look: &'a ShadedLook,
    pub common: ShaderInput,
}

/// Memory for reading the particles of one instance at a time.
#[derive(Default)]
pub struct Reader {
    pub queue: Queue,
    pub launch: LaunchMemory,
}

/// The share of its last step that an instance is drawn behind by, in a frame that has some `lag`.
#[inline(always)]
pub fn lag_of(instance: &Instance, simulation: &Simulation, lag: f32) -> f32 {
    instance.paused.unwrap_or(if instance.last_step == simulation.world.steps { lag } else { 0.0 })
}

/// An item's material, as yet with no shader and no turn.
#[inline(always)]
pub fn material_of<'a>(Shown { emitter, instance, state, .. }: Shown<'a>, item: &Item) -> Material<'a> {
    let material = Material {
        layer: item.layer,
        image: match emitter.trail.as_ref().filter(|_| item.part == Part::Trails) {
            Some(trail) => &trail.image,
            None => state.texture.as_ref().map_or(&emitter.image, |texture| &texture.image),
        },
        blend: emitter.blend,
        filter: emitter.filter,
        instance: instance.controls.drawn_alone,
        shading: None,
        glow: state.keys.glow,
        scene_reach: None,
        turn: 0,
        canvas: item.canvas,
    };
    match emitter.shadow.as_ref().filter(|_| item.role == Role::Shadows) {
        Some(shadow) => Material { image: &shadow.image, blend: Blend::Alpha, glow: 0.0, ..material },
        None => material,
    }
}

impl<'a> Subject<'a> {
    /// It has no shader yet.
    #[inline(always)]
    pub fn new(exposure: &'a Exposure<'a>, item @ &Item { role, part, .. }: &Item) -> Self {
        let Exposure { simulation, lag, .. } = *exposure;
        let (instance, index) = (&simulation.instances[item.instance as usize], item.emitter as usize);
        let loaded = &simulation.effects[item.effect];
        let (run, shown) = (&loaded.emitters[index], loaded.shown(instance, index));
        let moment = shown.moment(lag_of(instance, simulation, lag), simulation.world.units);
        let (material, shaded_look) = (material_of(shown, item), &run.code.looks.unshaded);
        Self { exposure, run, part, role, shown, moment, material, shaded_look, common: ShaderInput::default() }
    }

    #[inline]
    pub fn has_shader(&self) -> bool {
        self.shown.emitter.is_shaded && self.shown.emitter.shades(self.part) && self.role != Role::Shadows
    }

    /// Whether its sprites must be [arranged](super::arranged).
    #[inline(always)]
    pub fn needs_arranging(&self) -> bool {
        let look = &self.shown.emitter.look;
        let is_ranked = match look.order {
            Order::Newest | Order::Oldest => false,
            Order::Lowest => self.run.particles.have_heights(),
            Order::By(_) => true,
        };
        self.role != Role::Whole || look.lies_flat || is_ranked || self.exposure.framing.is_holding
    }

    /// Calls `visit` with what is [`shaded`](crate::effect::look::shaded) for each particle, as a record and a lane.
    #[inline(never)]
    pub fn read_shaded(&self, store: &Store, reader: &mut Reader, mut visit: impl FnMut(&Record, usize)) {
        let Self { shown, moment, shaded_look, .. } = self;
        shaded_look.kernel(shown.emitter, moment.lag != 0.0).enqueue(&mut reader.queue, shown.instance, moment);
        self.exposure.simulation.world.cpu.read(&reader.queue, store, &mut reader.launch, |record| {
            for lane in set_bits(record.mask) {
                visit(&record, lane);
            }
        });
        reader.queue.clear();
    }
}
