//! Puts sprites that have been packed in birth order in an order that needs nothing of their particles.

use std::ops::Range;

use glam::Vec2;

use crate::{Frame, ShaderInput, Sprite, effect::Order};

/// One instance's sprites.
pub struct Reordering {
    pub places: Range<usize>,
    pub order: Order,
    pub pivot: [f32; 2],
    pub is_shaded: bool,
}

#[derive(Default)]
pub struct SpriteSorter {
    pub waiting: Vec<Reordering>,
    /// Each sprite's height on the screen and its place, from the back.
    ranks: Vec<(f32, u32)>,
    sprites: Vec<Sprite>,
    inputs: Vec<ShaderInput>,
}

impl SpriteSorter {
    /// `down` is −1 in a y-up frame, else 1.
    pub fn sort(&mut self, down: f32, frame: &mut Frame) {
        for Reordering { places, order, pivot, is_shaded } in self.waiting.drain(..) {
            let sprites = &mut frame.sprites_mut()[places.clone()];
            if order == Order::Oldest {
                sprites.reverse();
                frame.sprite_inputs.at(if is_shaded { places } else { 0..0 }).reverse();
                continue;
            }
            let depth = |sprite: &Sprite| {
                let to_pivot = (Vec2::from(pivot) - 0.5) * Vec2::from(sprite.size);
                let turned =
                    if to_pivot == Vec2::ZERO { to_pivot } else { Vec2::from_angle(sprite.rotation).rotate(to_pivot) };
                (sprite.position[1] + turned.y) * down + 0.0
            };
            self.ranks.clear();
            self.ranks.extend(sprites.iter().map(depth).zip(0..));
            self.ranks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            permute(sprites, &self.ranks, &mut self.sprites);
            if is_shaded {
                permute(frame.sprite_inputs.at(places), &self.ranks, &mut self.inputs);
            }
        }
    }
}

fn permute<T: Copy>(items: &mut [T], ranks: &[(f32, u32)], memory: &mut Vec<T>) {
    memory.clear();
    memory.extend(ranks.iter().map(|rank| items[rank.1 as usize]));
    items.copy_from_slice(memory);
}
