//! Reading live particles, for tools and tests.

use glam::Vec2;

use super::{
    code::Details,
    loaded::Loaded,
    particles::{ParticleKind, age_of, is_departing},
    state::{Instance, Pose, World},
};
use crate::{
    Value,
    compile::{Attribute, AttributeKind, Names, Strings},
    effect::look::detail,
    ir::{Clock, Column, column},
    store::Columns,
};

/// A live particle after the last step, in the script's own units and its emitter's space.
#[derive(Clone, Copy)]
pub struct Particle<'a> {
    label: &'a str,
    names: &'a Names,
    strings: &'a Strings,
    columns: &'a Columns,
    place: usize,
    clock: Clock,
    kind: ParticleKind,
    id: u64,
    details: Details,
    /// Its instance's pose, if it is in local space.
    pose: Option<Pose>,
}

impl<'a> Particle<'a> {
    /// The name of its emitter or beam. A child's comes after the child's own, as in `boom/flash`.
    pub fn emitter(&self) -> &'a str {
        self.label
    }

    /// What it is.
    pub fn kind(&self) -> ParticleKind {
        self.kind
    }

    /// Its birth number in its emitter, or its place among a beam's nodes or points.
    pub fn id(&self) -> u64 {
        self.id
    }

    fn column(&self, column: Column) -> f32 {
        match column {
            column::X..=column::VY => self.details[detail::POSITION + column],
            column::ROTATION => self.details[detail::ROTATION],
            column::AGE => age_of(self.columns, self.place, self.clock),
            _ => self.columns.get(column, self.place),
        }
    }

    /// The built-in attributes, by the names that rules use. A node or point also has `u` and `strand`.
    pub fn attributes(&self) -> impl Iterator<Item = (&'static str, f32)> {
        let of_beams = [(column::U, "u"), (column::STRAND, "strand")].into_iter().filter(|_| self.names.is_beam);
        let count = column::ATTRIBUTES.len() - usize::from(self.names.hides_z());
        column::ATTRIBUTES
            .into_iter()
            .take(count)
            .enumerate()
            .chain(of_beams)
            .map(|(column, name)| (name, self.column(column)))
    }

    /// The script's own `attrs`, each a number, a boolean or a string.
    pub fn attrs(&self) -> impl Iterator<Item = (&'a str, Value)> {
        self.names.attributes().filter(|attribute| attribute.column >= column::FIRST_ATTR).map(
            |Attribute { name, column, kind }| {
                let stored = self.column(column);
                let value = match kind {
                    AttributeKind::Number => stored.into(),
                    AttributeKind::Bool => Value::Bool(stored != 0.0),
                    AttributeKind::Text => Value::Text(self.strings.text(stored as u32).to_string()),
                };
                (name, value)
            },
        )
    }

    /// Where it is in the world, in pixels, whichever space it is in.
    pub fn world_position(&self) -> [f32; 2] {
        let position = Vec2::new(self.details[detail::POSITION], self.details[detail::POSITION + 1]);
        self.pose.map_or(position, |pose| pose.to_world(position.into()).as_vec2()).into()
    }

    /// Its width and height in pixels, after curves and the instance's scale.
    pub fn drawn_size(&self) -> [f32; 2] {
        [0, 1].map(|axis| self.details[detail::SIZE + axis])
    }

    /// Its sRGB colour and alpha after curves and `fade_out`, not premultiplied and without `intensity`.
    pub fn drawn_color(&self) -> [f32; 4] {
        [0, 1, 2, 3].map(|channel| self.details[detail::COLOR + channel])
    }

    /// Which frame of its texture is drawn.
    pub fn drawn_frame(&self) -> u32 {
        self.details[detail::FRAME] as u32
    }
}

impl Loaded {
    /// How many steps within an instance's trails have no point of their own.
    #[cfg(feature = "editor")]
    pub fn spared_trail_points(&self, instance: &Instance) -> usize {
        let of_emitter = |index: usize| {
            let trails = self.emitters[index].particles.trails_of(instance.span)?;
            Some(trails.spared_points(self.effect.emitters[index].trail.as_ref()?.duration, instance.step()))
        };
        instance.emitters.clone().filter_map(of_emitter).sum()
    }

    /// Calls `visit` on each live particle, node and point of an instance. `prefix` goes before its emitters' names,
    /// and `is_wanted` is asked about each emitter by its number.
    pub fn inspect(
        &self,
        instance: &Instance,
        prefix: &str,
        world: &World,
        is_wanted: &dyn Fn(usize) -> bool,
        visit: &mut dyn FnMut(&Particle),
    ) {
        for index in instance.emitters.clone().filter(|&index| instance.is_showing() && is_wanted(index)) {
            let (run, shown) = (&self.emitters[index], self.shown(instance, index));
            let (names, strings) = (&self.effect.schema.emitters[index], &self.effect.schema.strings);
            let label = &format!("{prefix}{}", names.name);
            let (clock, pose) = (instance.clock(), shown.emitter.local.then_some(instance.track.to));
            run.particles.each_store(shown, world, |kind, store, next_id| {
                let columns = &store.columns;
                run.code.looks.each_detail(shown, store, world, |place, details| {
                    // Only the low bits of a birth number are stored. The rest are those of the latest birth before it.
                    let low = columns.word(column::ID, place);
                    let id =
                        next_id.map_or(low.into(), |next| next.wrapping_sub((next as u32).wrapping_sub(low).into()));
                    if !is_departing(columns, place) {
                        visit(&Particle { label, names, strings, columns, place, clock, kind, id, details, pose });
                    }
                });
            });
        }
    }
}
