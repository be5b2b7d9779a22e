//! Chooses what is drawn, and in which order.

use std::ops::Range;

use slotmap::DefaultKey;

use super::{canvases::CanvasItems, held::HeldPictures};
use crate::{
    effect::{Emitter, Part},
    frame::{CanvasRole, GLOW_REACH},
    level::Rect,
    sim::{particles::Drawn, state::family_of, step::Simulation},
};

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
    /// Whether the frame is to be held, so that its sprites can't be left on a GPU.
    pub is_holding: bool,
}

impl Framing {
    pub fn seen(&self) -> Option<Rect> {
        self.view.or(self.cameras)
    }
}

/// What an item draws of its part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Shadows,
    /// For an emitter with `behind`: what is further up the screen than its instance, and the rest.
    Behind,
    InFront,
    Whole,
    /// The picture of a canvas.
    Canvas,
}

impl Role {
    /// Whether it draws what is behind its instance. `None` if it draws both sides.
    pub fn side(self) -> Option<bool> {
        matches!(self, Self::Behind | Self::InFront).then_some(self == Self::Behind)
    }
}

/// A part of one emitter of one instance. These sort into the order played.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub layer: i32,
    pub instance: u32,
    /// If the instance's picture is held, the item's place in that picture, counted from 1. Otherwise 0.
    pub held: u32,
    pub emitter: u32,
    pub role: Role,
    pub part: Part,
    pub effect: DefaultKey,
    pub is_alone: bool,
    pub canvas: CanvasRole,
    /// How many sprites or knots it has, and that number again if it is strips with no shader.
    pub count: u32,
    pub plain_knots: u32,
    /// Whether it is all the sprites of an emitter that [has plain sprites](Emitter::has_plain_sprites), on the CPU.
    pub is_plain: bool,
}

impl DrawOrder {
    fn rank(self, item: &Item) -> impl Ord + use<> {
        // An instance that is drawn alone would split a batch of the others in two.
        let by_emitter = (item.is_alone.then_some(item.instance), item.emitter, item.role, item.part, item.effect);
        (item.layer, (self == Self::Emitter).then_some(by_emitter), *item)
    }
}

#[derive(Default)]
pub struct Ordering {
    pub items: Vec<Item>,
    has_canvases: bool,
    canvases: CanvasItems,
}

impl Ordering {
    /// Takes every instance that may be seen. `lag` is the frame's.
    pub fn take_visible(&mut self, simulation: &Simulation, framing: Framing, held: &HeldPictures, lag: f32) {
        self.items.clear();
        self.has_canvases = false;
        let (mut is_out_of_view, mut held_until) = (false, 0);
        let seen = framing.seen().map(|seen| seen.grown(f64::from(GLOW_REACH) * simulation.world.units.axes().x));
        for (number, instance) in simulation.instances.iter().enumerate() {
            if let Some(view) = seen.filter(|_| instance.family.is_root()) {
                is_out_of_view = instance.extent_at_rest().is_some_and(|extent| !extent.overlaps(view));
            }
            if !instance.controls.is_visible || is_out_of_view || number < held_until {
                continue;
            }
            match held.of(instance, simulation, lag) {
                None => self.add(simulation, number),
                Some(picture) => {
                    self.add_held(simulation, number, picture.items.iter().map(|held| held.item));
                    held_until =
                        if instance.family.is_root() { family_of(&simulation.instances, number).end } else { 0 };
                }
            }
        }
        if self.has_canvases {
            self.canvases.take_members(&mut self.items, simulation);
        }
        match framing.order {
            DrawOrder::Played if !self.has_canvases && self.items.is_sorted_by_key(|item| item.layer) => {}
            DrawOrder::Played => self.items.sort_unstable(),
            DrawOrder::Emitter => self.items.sort_unstable_by_key(|item| DrawOrder::Emitter.rank(item)),
        }
        if self.has_canvases {
            self.canvases.put_members(&mut self.items, simulation, |item| framing.order.rank(item));
        }
    }

    /// Takes some instances as they are now, in the order played and not by layer.
    pub fn take_some(&mut self, simulation: &Simulation, instances: Range<usize>) {
        self.items.clear();
        instances.for_each(|number| self.add(simulation, number));
    }

    #[inline(always)]
    fn add(&mut self, simulation: &Simulation, number: usize) {
        let instance = &simulation.instances[number];
        if !instance.is_showing() {
            return;
        }
        let (loaded, own) = (&simulation.effects[instance.effect], instance.emitters.clone());
        let emitters = loaded.emitters[own.clone()].iter().zip(&loaded.effect.emitters[own.clone()]);
        for (index, (run, emitter)) in (own.start as u32..).zip(emitters) {
            let item = |part: Part, count: usize, is_strips: bool| Item {
                layer: run.states[instance.span].keys.layer.saturating_add(instance.controls.layer_offset),
                instance: number as u32,
                held: 0,
                emitter: index,
                role: Role::Whole,
                part,
                effect: instance.effect,
                is_alone: instance.controls.drawn_alone.is_some(),
                canvas: CanvasRole::None,
                count: count as u32,
                plain_knots: if is_strips && !(emitter.is_shaded && emitter.shades(part)) { count as u32 } else { 0 },
                is_plain: false,
            };
            match run.particles.drawn() {
                _ if run.is_hidden => {}
                Drawn::Particles(store) | Drawn::Points(store) if emitter.has_plain_sprites => {
                    let alive = store.span(instance.span).alive();
                    if alive > 0 {
                        self.items.push(Item { is_plain: true, ..item(Part::Particles, alive, false) });
                    }
                }
                drawn => {
                    let points = run.particles.trails_of(instance.span).map_or(0, |trails| trails.points);
                    let alive = drawn.count(instance.span);
                    let parts = [item(Part::Trails, points, true), item(Part::Particles, alive, emitter.ribbon)];
                    self.add_parts(emitter, parts, instance.controls.layer_offset);
                }
            }
        }
    }

    #[inline(never)]
    fn add_parts(&mut self, emitter: &Emitter, parts @ [_, particles]: [Item; 2], layer_offset: i32) {
        if emitter.is_plainly_placed {
            return parts.into_iter().filter(|item| item.count > 0).for_each(|item| self.items.push(item));
        }
        self.has_canvases |= emitter.canvas.is_some() || emitter.drawn_into.is_some();
        self.items.extend(emitter.canvas.map(|_| Item { role: Role::Canvas, ..particles }));
        let behind = emitter.look.behind.map(|layer| layer.saturating_add(layer_offset));
        if let Some(shadow) = emitter.shadow.as_ref().filter(|_| particles.count > 0) {
            let below = behind.map_or(particles.layer, |behind| behind.min(particles.layer)).saturating_sub(1);
            let layer = shadow.layer.map_or(below, |layer| layer.saturating_add(layer_offset));
            self.items.push(Item { layer, role: Role::Shadows, ..particles });
        }
        let parts = parts.into_iter().filter(|item| item.count > 0);
        self.items.extend(
            behind.into_iter().flat_map(|layer| parts.clone().map(move |it| Item { layer, role: Role::Behind, ..it })),
        );
        self.items.extend(
            parts.map(|item| Item { role: if behind.is_some() { Role::InFront } else { Role::Whole }, ..item }),
        );
    }

    /// Adds the items of the picture that is held for an instance.
    #[inline(never)]
    fn add_held(&mut self, simulation: &Simulation, number: usize, items: impl Iterator<Item = Item>) {
        let controls = &simulation.instances[number].controls;
        for (held, item) in (1..).zip(items) {
            let loaded = &simulation.effects[item.effect];
            let emitter = &loaded.effect.emitters[item.emitter as usize];
            self.has_canvases |= emitter.canvas.is_some() || emitter.drawn_into.is_some();
            let (layer, is_alone) = (item.layer.saturating_add(controls.layer_offset), controls.drawn_alone.is_some());
            let item = Item { layer, instance: number as u32, held, is_alone, plain_knots: 0, is_plain: false, ..item };
            self.items.extend((!loaded.emitters[item.emitter as usize].is_hidden).then_some(item));
        }
    }
}
