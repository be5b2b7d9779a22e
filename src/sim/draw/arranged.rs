//! Draws the sprites that can't be packed straight into a frame, because each must be looked at first: shadows, sprites that
//! lie flat, sprites on one side of their instance, and sprites that are in order of an attribute or of their place on the ground.

use std::ops::Range;

use glam::Vec2;

use super::{
    order::Role,
    subject::{Reader, Subject},
};
use crate::{
    Frame, ShaderInput, Sprite, Vertex,
    effect::{Order, Shadow, look::placed},
    frame::Material,
    sim::code::input_of,
    store::{Store, set_bits},
};

/// A particle as it is drawn.
#[derive(Clone, Copy)]
struct Placed {
    sprite: Sprite,
    /// Where the sprite's pivot is, and the y of the ground under the pivot.
    pivot: Vec2,
    ground: f32,
    /// A sprite of higher rank is in front.
    rank: f32,
    /// Its place in birth order.
    number: u32,
}

/// Sprites that wait until a frame has room for all of its sprites.
#[derive(Default)]
pub struct StagedSprites {
    sprites: Vec<Sprite>,
    /// For each run of them, its places in the frame.
    places: Vec<Range<usize>>,
}

impl StagedSprites {
    /// Adds sprites to a frame's batches, and gives their places.
    pub fn add(
        &mut self,
        sprites: impl Iterator<Item = Sprite>,
        material: &Material,
        frame: &mut Frame,
    ) -> Range<usize> {
        let before = self.sprites.len();
        self.sprites.extend(sprites);
        let count = self.sprites.len() - before;
        let first = frame.add_sprites(count, material);
        self.places.push(first..first + count);
        first..first + count
    }

    /// Writes the sprites, once no more are to be added to the frame.
    pub fn write(&mut self, frame: &mut Frame) {
        let mut rest = &self.sprites[..];
        for places in self.places.drain(..) {
            let run = rest.split_off(..places.len()).expect("they have been staged");
            frame.sprites_mut()[places].copy_from_slice(run);
        }
        self.sprites.clear();
    }
}

#[derive(Default)]
pub struct Arranger {
    placed: Vec<Placed>,
    /// In birth order, if there is a shader.
    inputs: Vec<ShaderInput>,
}

impl Arranger {
    #[inline(never)]
    pub fn add(&mut self, subject: &Subject, reader: &mut Reader, staged: &mut StagedSprites, frame: &mut Frame) {
        let Subject { exposure, run, shown, role, moment, ref material, .. } = *subject;
        let world = &exposure.simulation.world;
        self.placed.clear();
        self.inputs.clear();
        run.particles.with_drawn_store(shown, world, |store| self.read(subject, store, reader));
        let down = world.units.flip as f32;
        if let Some(shadow) = shown.emitter.shadow.as_ref().filter(|_| role == Role::Shadows) {
            staged.add(self.placed.iter().map(|it| it.shadow(shadow, shown.state.keys.tilt * down)), material, frame);
            return;
        }
        if let Some(wants_behind) = role.side() {
            let own_ground = (shown.pose(moment.lag).position * world.units.axes()).y as f32;
            self.placed.retain(|it| (it.ground * down < own_ground * down) == wants_behind);
        }
        match shown.emitter.look.order {
            Order::Newest => {}
            Order::Oldest => self.placed.reverse(),
            _ => self.placed.sort_unstable_by(|a, b| a.rank.total_cmp(&b.rank).then(a.number.cmp(&b.number))),
        }
        if shown.emitter.look.lies_flat {
            return self.add_flat(shown.state.keys.tilt, material, frame);
        }
        let places = staged.add(self.placed.iter().map(|it| it.sprite), material, frame);
        if material.shading.is_some() {
            let inputs = self.placed.iter().map(|it| self.inputs[it.number as usize]);
            frame.sprite_inputs.at(places).iter_mut().zip(inputs).for_each(|(place, input)| *place = input);
        }
    }

    fn read(&mut self, subject: &Subject, store: &Store, reader: &mut Reader) {
        let Subject { exposure, run, shown, ref moment, common, .. } = *subject;
        let world = &exposure.simulation.world;
        run.code.looks.placed(shown.emitter, world).enqueue(&mut reader.queue, shown.instance, moment);
        world.cpu.read(&reader.queue, store, &mut reader.launch, |record| {
            for lane in set_bits(record.mask) {
                let read = |export: usize| record.exports[export].floats()[lane];
                let words: [u32; placed::FRAME + 1] = std::array::from_fn(|export| record.exports[export].0[lane]);
                self.placed.push(Placed {
                    sprite: Sprite { region: read(placed::FRAME) as u32, ..bytemuck::cast(words) },
                    pivot: Vec2::new(read(placed::PIVOT), read(placed::PIVOT + 1)),
                    ground: read(placed::GROUND),
                    // Adding 0 makes −0 into 0.
                    rank: read(placed::RANK) + 0.0,
                    number: self.placed.len() as u32,
                });
            }
        });
        reader.queue.clear();
        if subject.material.shading.is_some() {
            subject.read_shaded(store, reader, |record, lane| self.inputs.push(input_of(record, lane, common)));
        }
    }

    /// A sprite that is squashed after it has turned is no rectangle, so it is drawn as a strip of one piece.
    fn add_flat(&self, tilt: f32, material: &Material, frame: &mut Frame) {
        const CORNERS: [Vec2; 4] = [Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE];
        let (start, regions) = (frame.strips.end(), material.image.regions());
        for &Placed { sprite, pivot, number, .. } in &self.placed {
            if sprite.size.contains(&0.0) || frame.strips.add(2, [2].into_iter()).is_none() {
                continue;
            }
            let (vertices, inputs) = frame.strips.last_vertices(CORNERS.len(), material.shading.is_some());
            let turn = Vec2::from_angle(sprite.rotation);
            let [left, top, right, bottom] = regions[(sprite.region as usize).min(regions.len() - 1)];
            for (vertex, corner) in vertices.iter_mut().zip(CORNERS) {
                let offset =
                    Vec2::from(sprite.position) - pivot + turn.rotate((corner - 0.5) * Vec2::from(sprite.size));
                *vertex = Vertex {
                    position: finite(pivot + offset * Vec2::new(1.0, tilt)),
                    uv: (Vec2::new(left, top) + corner * Vec2::new(right - left, bottom - top)).into(),
                    color: sprite.color,
                    intensity: sprite.intensity,
                };
            }
            for (input, corner) in inputs.iter_mut().zip(CORNERS) {
                *input = ShaderInput { u: corner.x, v: corner.y, ..self.inputs[number as usize] };
            }
        }
        frame.add_strips_since(start, material);
    }
}

impl Placed {
    /// `squash` is its height over its width.
    fn shadow(&self, shadow: &Shadow, squash: f32) -> Sprite {
        let width = self.sprite.size[0].abs() * shadow.scale;
        Sprite {
            position: [self.pivot.x, self.ground],
            size: finite(Vec2::new(width, width * squash)),
            color: [0, 0, 0, (f32::from(self.sprite.color[3]) * shadow.alpha).round() as u8],
            intensity: 1.0,
            ..Sprite::default()
        }
    }
}

/// Keeps a pair within what a renderer can add up.
fn finite(pair: Vec2) -> [f32; 2] {
    pair.to_array().map(|part| if f64::from(part.abs()) < crate::effect::look::LARGEST { part } else { 0.0 })
}
