//! Chooses what is drawn, and in which order.

use std::ops::Range;

use slotmap::DefaultKey;

use crate::{effect::Part, frame::GLOW_REACH, level::Rect, sim::step::Simulation};

/// The order of what is drawn within one layer, for [`Runtime::set_draw_order`](crate::Runtime::set_draw_order).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DrawOrder {
    /// Instance by instance, in the order played, each with its emitters in order. A later instance is wholly in front.
    #[default]
    Played,
    /// Every instance's first emitter, then every instance's second, and so on. The instances of an effect then share
    /// their batches, but where two overlap, they interleave.
    Emitter,
}

/// How the host wants frames to be written.
#[derive(Clone, Copy, Default)]
pub struct Framing {
    pub order: DrawOrder,
    /// The area that is seen, in the host's units.
    pub view: Option<Rect>,
    /// What the cameras of a renderer in the library show. It stands in for `view`, except in the limit on area, so that a
    /// small target loses nothing.
    pub cameras: Option<Rect>,
    /// Whether the host's own renderer draws the batches that read the scene.
    pub has_scene: bool,
    /// Whether the frame is written only to find its extent, so that no limit on its area applies.
    pub is_measuring: bool,
}

impl Framing {
    pub fn seen(&self) -> Option<Rect> {
        self.view.or(self.cameras)
    }
}

/// A part of one emitter of one instance. These sort into the order played.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub layer: i32,
    pub instance: u32,
    pub emitter: u32,
    pub part: Part,
    pub effect: DefaultKey,
    is_alone: bool,
    /// How many sprites or knots it has, and that number again if it is strips with no shader.
    pub count: u32,
    pub plain_knots: u32,
}

#[derive(Default)]
pub struct Ordering {
    pub items: Vec<Item>,
}

impl Ordering {
    /// Takes every instance that may be seen.
    pub fn take_visible(&mut self, simulation: &Simulation, framing: Framing) {
        self.items.clear();
        let mut is_out_of_view = false;
        let seen = framing.seen().map(|seen| seen.grown(f64::from(GLOW_REACH) * simulation.world.units.axes().x));
        for (number, instance) in simulation.instances.iter().enumerate() {
            if let Some(view) = seen.filter(|_| instance.family.is_root()) {
                is_out_of_view = instance.extent_at_rest().is_some_and(|extent| !extent.overlaps(view));
            }
            if instance.controls.is_visible && !is_out_of_view {
                self.add(simulation, number);
            }
        }
        match framing.order {
            DrawOrder::Played if self.items.is_sorted_by_key(|item| item.layer) => {}
            DrawOrder::Played => self.items.sort_unstable(),
            // An instance that is drawn alone would split a batch of the others in two.
            DrawOrder::Emitter => {
                self.items.sort_unstable_by_key(|&Item { layer, instance, emitter, part, effect, is_alone, .. }| {
                    (layer, is_alone.then_some(instance), emitter, part, effect, instance)
                })
            }
        }
    }

    /// Takes some instances, in no order.
    pub fn take_some(&mut self, simulation: &Simulation, instances: Range<usize>) {
        self.items.clear();
        instances.for_each(|number| self.add(simulation, number));
    }

    #[inline(always)]
    fn add(&mut self, simulation: &Simulation, number: usize) {
        let instance = &simulation.instances[number];
        let loaded = &simulation.effects[instance.effect];
        for index in instance.emitters.clone().filter(|_| instance.is_showing()) {
            let run = &loaded.emitters[index];
            let points = run.particles.trails_of(instance.span).map_or(0, |trails| trails.points);
            let alive = run.particles.drawn().count(instance.span);
            if points + alive == 0 || run.is_hidden {
                continue;
            }
            let emitter = &loaded.effect.emitters[index];
            let item = |part: Part, count: usize, is_strips: bool| Item {
                layer: run.states[instance.span].layer.saturating_add(instance.controls.layer_offset),
                instance: number as u32,
                emitter: index as u32,
                part,
                effect: instance.effect,
                is_alone: instance.controls.drawn_alone.is_some(),
                count: count as u32,
                plain_knots: if is_strips && !(emitter.is_shaded && emitter.shades(part)) { count as u32 } else { 0 },
            };
            if points > 0 {
                self.items.push(item(Part::Trails, points, true));
            }
            if alive > 0 {
                self.items.push(item(Part::Particles, alive, emitter.ribbon));
            }
        }
    }
}
