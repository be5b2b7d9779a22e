//! Reading live particles, for tools and tests.

use super::{Instance, Loaded, Units, World};
use crate::{
    Value,
    compile::Names,
    ir::column,
    simd::{Clock, Drawn, Pool, Scratch},
};

/// What a [`Particle`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParticleKind {
    /// An emitter's particle.
    Particle,
    /// A beam's node.
    Node,
    /// A point on a beam's spline.
    Point,
}

/// A live particle after the last step, in the script's own units and its emitter's space.
#[derive(Clone, Copy)]
pub struct Particle<'a> {
    names: &'a Names,
    pool: &'a Pool,
    at: usize,
    clock: Clock,
    kind: ParticleKind,
    id: u64,
    drawn: Drawn,
}

impl<'a> Particle<'a> {
    /// The name of its emitter or beam.
    pub fn emitter(&self) -> &'a str {
        &self.names.name
    }

    /// What it is.
    pub fn kind(&self) -> ParticleKind {
        self.kind
    }

    /// Its birth number in its emitter, or its place among a beam's nodes or points.
    pub fn id(&self) -> u64 {
        self.id
    }

    fn column(&self, column: usize) -> f32 {
        let stored = self.pool.get(column, self.at);
        if column == column::AGE { self.clock.age(self.pool.get(column::BORN, self.at), stored) } else { stored }
    }

    /// The built-in attributes, by the names that rules use. A node or point also has `u` and `strand`.
    pub fn attributes(&self) -> impl Iterator<Item = (&'static str, f32)> {
        let of_beams = [(column::U, "u"), (column::STRAND, "strand")].into_iter().filter(|_| self.names.is_beam);
        column::ATTRIBUTES.into_iter().enumerate().chain(of_beams).map(|(column, name)| (name, self.column(column)))
    }

    /// The script's own `attrs`, each a number or a boolean.
    pub fn attrs(&self) -> impl Iterator<Item = (&'a str, Value)> {
        self.names.attributes().skip(column::ATTRIBUTES.len()).map(|(name, column, is_bool)| {
            (name, if is_bool { Value::Bool(self.column(column) != 0.0) } else { self.column(column).into() })
        })
    }

    /// Its width and height in pixels, after curves and the instance's scale.
    pub fn drawn_size(&self) -> [f32; 2] {
        self.drawn.size
    }

    /// Its sRGB colour and alpha after curves and `fade_out`, not premultiplied and without `intensity`.
    pub fn drawn_color(&self) -> [f32; 4] {
        self.drawn.color
    }

    /// Which frame of its texture is drawn.
    pub fn drawn_frame(&self) -> u32 {
        self.drawn.frame as u32
    }
}

impl Instance {
    pub fn inspect(&self, loaded: &Loaded, world: &World, visit: &mut dyn FnMut(&Particle)) {
        let (effect, scratch) = (&loaded.effect, &mut Scratch::default());
        for (index, emission) in self.emissions.iter().enumerate() {
            let (emitter, names) = (&effect.emitters[index], &effect.schema.emitters[index]);
            let between =
                self.between(self.setting((effect, emitter), emission, world, 0.0), emission, (world, Units::PIXELS));
            let pools = match (emitter.beam, &emission.strands) {
                (None, _) => [Some((&emission.pool, ParticleKind::Particle)), None],
                (Some(beam), strands) => [
                    (beam.nodes > 0).then_some((&emission.pool, ParticleKind::Node)),
                    strands.as_ref().map(|strands| (&strands.points, ParticleKind::Point)),
                ],
            };
            for (pool, kind) in pools.into_iter().flatten() {
                let settled = emission.coast.map(|coast| {
                    let mut copy = pool.copy();
                    coast.settle(&mut copy, between.clock, &world.machine, scratch);
                    copy
                });
                emitter.look.each(pool, &between, &world.machine, scratch, &mut |at, &drawn| {
                    let pool = settled.as_ref().unwrap_or(pool);
                    // Only the low bits of an id are stored. The rest are those of the latest birth before it.
                    let behind = (emission.next_id as u32).wrapping_sub(pool.get(column::ID, at).to_bits());
                    let id = if names.is_beam { at as u64 } else { emission.next_id.wrapping_sub(behind.into()) };
                    visit(&Particle { names, pool, at, clock: between.clock, kind, id, drawn });
                });
            }
        }
    }
}
