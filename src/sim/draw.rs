//! Writes a frame. Sprites are one more queue: each emitter packs those of all its instances at once, straight to
//! their places in the drawing order.

use slotmap::{DefaultKey, SecondaryMap};

use super::{
    instance::Status,
    moment::Shown,
    ribbon::Ribbon,
    simulation::Simulation,
    strip::{Knots, Style},
    trails::TrailLook,
    world::World,
};
use crate::{
    Frame,
    backend::{Bindings, LaunchMemory, Queue},
    effect::look::Moment,
    frame::Material,
    store::Store,
};

/// Knots closer than this, in pixels, are one.
const GRAIN: f64 = 0.01;

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Drawing {
    order: Vec<Item>,
    /// By effect and emitter: the sprites at the end of a step, and those at a moment before it.
    queues: SecondaryMap<DefaultKey, Vec<[Queue; 2]>>,
    launch: LaunchMemory,
    ribbon_queue: Queue,
    ribbon: Ribbon,
    knots: Knots,
}

/// One emitter of one instance. These sort into drawing order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    layer: i32,
    instance: u32,
    emitter: u32,
}

impl Drawing {
    /// `lag` is the share of the last step to go back by, for instances that are not paused.
    pub fn draw(&mut self, simulation: &Simulation, lag: f32, frame: &mut Frame) {
        self.put_in_order(simulation);
        frame.script_pixel = simulation.world.units.axes().x as f32;
        frame.refill(|frame| {
            self.add_batches(simulation, lag, frame);
            self.pack_sprites(simulation, frame);
        });
    }

    fn put_in_order(&mut self, simulation: &Simulation) {
        self.order.clear();
        for (number, instance) in (0..).zip(&simulation.instances).filter(|each| each.1.status == Status::Playing) {
            for (emitter, shared) in (0..).zip(&simulation.effects[instance.effect].emitters) {
                let layer = shared.states[instance.span].layer.saturating_add(instance.layer_offset);
                self.order.push(Item { layer, instance: number, emitter });
            }
        }
        if !self.order.is_sorted_by_key(|item| item.layer) {
            self.order.sort_unstable();
        }
    }

    /// Goes through the order. Strips are written as they come, and sprites are given their places and queued.
    fn add_batches(&mut self, simulation: &Simulation, lag: f32, frame: &mut Frame) {
        let world = &simulation.world;
        for (key, loaded) in &simulation.effects {
            if let Some(queues) = self.queues.entry(key) {
                queues.or_default().resize_with(loaded.emitters.len(), Default::default);
            }
        }
        for item in 0..self.order.len() {
            let Item { layer, instance, emitter: index } = self.order[item];
            let instance = &simulation.instances[instance as usize];
            let loaded = &simulation.effects[instance.effect];
            let emitter = &loaded.effect.emitters[index as usize];
            let shared = &loaded.emitters[index as usize];
            let store = shared.drawn(emitter);
            let alive = store.span(instance.span).alive();
            let shown = Shown { effect: &loaded.effect, emitter, instance, state: &shared.states[instance.span] };
            if alive == 0 && shown.state.trails.is_none() {
                continue;
            }
            let moment = shown.moment(instance.paused.unwrap_or(lag), world, world.units);
            let material = Material { layer, image: &emitter.image, blend: emitter.blend, filter: emitter.filter };
            if shown.state.trails.is_some() {
                self.draw_trails(shown, moment, style(material, &moment, world), world, frame);
            }
            let is_blended = moment.lag != 0.0;
            let look = shared.looks.drawn(emitter, world, is_blended);
            if emitter.ribbon {
                self.gather_ribbon(shown, &moment, look, store, world);
                let style = style(material, &moment, world);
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
        let look = TrailLook { trail, steps: (trail.duration / world.step) as f32, moment, style };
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

fn style<'a>(material: Material<'a>, moment: &Moment, world: &World) -> Style<'a> {
    let grain = (GRAIN / world.units.pixels_per_unit) as f32;
    Style { material, region: 0, intensity: moment.intensity, grain, flip: world.units.flip as f32 }
}
