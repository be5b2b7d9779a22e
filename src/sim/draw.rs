//! Writes a frame. Sprites are one more queue: each emitter packs those of all its instances at once, straight to
//! their places in the drawing order.

use std::ops::Range;

use slotmap::{DefaultKey, SecondaryMap};

use super::{
    draw_order::{DrawOrder, Item, Ordering, Part},
    moment::Shown,
    ribbon::Ribbon,
    simulation::Simulation,
    strip::{Knots, Style},
    trails::{TrailLook, spacing},
    world::World,
};
use crate::{
    Blend, Filter, Frame, Sprite,
    backend::{Bindings, LaunchMemory, Queue},
    effect::look::Moment,
    frame::Material,
    level::Rect,
    store::Store,
};

/// Knots closer than this, in pixels, are one.
const GRAIN: f64 = 0.01;

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Drawing {
    ordering: Ordering,
    /// By effect and emitter: the sprites at the end of a step, and those at a moment before it.
    queues: SecondaryMap<DefaultKey, Vec<[Queue; 2]>>,
    launch: LaunchMemory,
    ribbon_queue: Queue,
    ribbon: Ribbon,
    knots: Knots,
    /// For finding extents.
    measured: Frame,
}

/// How the host wants frames to be written.
#[derive(Clone, Copy, Default)]
pub struct Framing {
    pub order: DrawOrder,
    /// In the host's units.
    pub view: Option<Rect>,
}

impl Drawing {
    /// `lag` is the share of the last step to go back by, for instances that took it.
    pub fn draw(&mut self, simulation: &Simulation, framing: Framing, lag: f32, frame: &mut Frame) {
        self.ordering.take_visible(simulation, framing);
        frame.script_pixel = simulation.world.units.axes().x as f32;
        frame.refill(|frame| {
            let backdrops = add_backdrops(simulation, frame);
            self.add_batches(simulation, framing.view, lag, frame);
            self.pack_sprites(simulation, frame);
            backdrops.enumerate().for_each(|(place, backdrop)| frame.sprites_mut()[place] = backdrop);
            framing.view.into_iter().for_each(|view| frame.cull_sprites(view));
        });
    }

    /// What some instances cover, in the host's units, whether or not they are visible.
    pub fn extent(&mut self, simulation: &Simulation, instances: Range<usize>, lag: f32) -> Rect {
        self.ordering.take_some(simulation, instances);
        let mut frame = std::mem::take(&mut self.measured);
        frame.refill(|frame| {
            self.add_batches(simulation, None, lag, frame);
            self.pack_sprites(simulation, frame);
        });
        self.measured = frame;
        self.measured.extent()
    }

    /// Goes through the order. Strips are written as they come, and sprites are given their places and queued.
    fn add_batches(&mut self, simulation: &Simulation, view: Option<Rect>, lag: f32, frame: &mut Frame) {
        let world = &simulation.world;
        for (key, loaded) in &simulation.effects {
            if let Some(queues) = self.queues.entry(key) {
                queues.or_default().resize_with(loaded.emitters.len(), Default::default);
            }
        }
        for item in 0..self.ordering.items.len() {
            let Item { layer, instance, emitter: index, part, .. } = self.ordering.items[item];
            let instance = &simulation.instances[instance as usize];
            let loaded = &simulation.effects[instance.effect];
            let emitter = &loaded.effect.emitters[index as usize];
            let shared = &loaded.emitters[index as usize];
            let store = shared.drawn(emitter);
            let alive = store.span(instance.span).alive();
            if alive == 0 && part == Part::Particles {
                continue;
            }
            let shown = Shown { effect: &loaded.effect, emitter, instance, state: &shared.states[instance.span] };
            let lag = instance.paused.unwrap_or(if instance.last_step == world.steps { lag } else { 0.0 });
            let moment = shown.moment(lag, world.units);
            let material = Material {
                layer,
                image: shown.state.texture.as_ref().map_or(&emitter.image, |texture| &texture.image),
                blend: emitter.blend,
                filter: emitter.filter,
                instance: instance.controls.drawn_alone,
            };
            if part == Part::Trails {
                self.draw_trails(shown, moment, style(material, &moment, view, world), world, frame);
                continue;
            }
            let is_blended = moment.lag != 0.0;
            let look = shared.looks.drawn(emitter, world, is_blended);
            if emitter.ribbon {
                self.gather_ribbon(shown, &moment, look, store, world);
                let style = style(material, &moment, view, world);
                world.cpu.vectorize(
                    #[inline(always)]
                    || self.ribbon.draw(emitter.beam.is_some(), style, &mut self.knots, frame),
                );
            } else {
                let queue = &mut self.queues[instance.effect][index as usize][usize::from(is_blended)];
                let segment = queue.push(instance.span, moment.words(), look);
                queue.set_first_sprite(segment, frame.add_sprites(alive, material));
            }
        }
    }

    #[inline(never)]
    fn draw_trails(&mut self, shown: Shown, moment: Moment, style: Style, world: &World, frame: &mut Frame) {
        let Some((trail, trails)) = shown.emitter.trail.as_ref().zip(shown.state.trails.as_ref()) else { return };
        let style = Style { material: Material { image: &trail.image, ..style.material }, ..style };
        let look = TrailLook { trail, steps: (trail.duration / spacing(shown.instance, world)) as f32, moment, style };
        world.cpu.vectorize(
            #[inline(always)]
            || trails.draw(&look, &mut self.knots, frame),
        );
    }

    #[inline(never)]
    fn gather_ribbon(&mut self, shown: Shown, moment: &Moment, look: &Bindings, store: &Store, world: &World) {
        self.knots.reserve(store.span(shown.instance.span).alive());
        self.ribbon.clear();
        self.ribbon_queue.push(shown.instance.span, moment.words(), look);
        let is_beam = shown.emitter.beam.is_some();
        world.cpu.read(&self.ribbon_queue, store, &mut self.launch, |record| {
            self.ribbon.add(record, is_beam, &mut self.knots)
        });
        self.ribbon_queue.clear();
    }

    fn pack_sprites(&mut self, simulation: &Simulation, frame: &mut Frame) {
        let sprites = frame.sprites_mut();
        for (key, loaded) in &simulation.effects {
            let stores =
                loaded.emitters.iter().zip(&loaded.effect.emitters).map(|(shared, emitter)| shared.drawn(emitter));
            for (store, queues) in stores.zip(&mut self.queues[key]) {
                for queue in queues.iter_mut().filter(|queue| !queue.is_empty()) {
                    simulation.world.cpu.pack(queue, store, &mut self.launch, sprites);
                    queue.clear();
                }
            }
        }
    }
}

fn style<'a>(material: Material<'a>, moment: &Moment, view: Option<Rect>, world: &World) -> Style<'a> {
    let grain = (GRAIN / world.units.pixels_per_unit) as f32;
    Style { material, region: 0, intensity: moment.intensity, grain, flip: world.units.flip as f32, view }
}

/// Adds a batch for the backdrop of each preview that is playing, and gives their sprites.
fn add_backdrops<'a>(simulation: &'a Simulation, frame: &mut Frame) -> impl Iterator<Item = Sprite> + use<'a> {
    let backdrops = simulation.effects.iter().filter_map(|(key, loaded)| {
        let image = loaded.effect.scenery.backdrop.as_ref()?;
        Some((image, simulation.instances.iter().find(|instance| instance.driven && instance.effect == key)?))
    });
    for (image, _) in backdrops.clone() {
        let material =
            Material { layer: i32::MIN, image, blend: Blend::Alpha, filter: Filter::Nearest, instance: None };
        frame.add_sprites(1, material);
    }
    let axes = simulation.world.units.axes();
    backdrops.map(move |(image, instance)| Sprite {
        position: (instance.controls.bounds.centre() * axes).as_vec2().into(),
        size: (glam::UVec2::new(image.width(), image.height()).as_dvec2() * axes).as_vec2().into(),
        color: [u8::MAX; 4],
        intensity: 1.0,
        ..Sprite::default()
    })
}
