//! Reading live particles, for tools and tests.

use glam::Vec2;

use super::{
    departures::is_departing,
    emitter::id_after,
    instance::Instance,
    loaded::Loaded,
    moment::Shown,
    resident::Resident,
    track::Pose,
    world::{Units, World},
};
use crate::{
    Value,
    backend::{LaunchMemory, Queue},
    compile::{Attribute, AttributeKind, Names, Strings},
    effect::look::detail,
    ir::{Clock, Column, column},
    store::{Columns, LANES, Store, set_bits},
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

/// A particle's [`detail`]s.
pub(super) type Details = [f32; detail::INTENSITY + 1];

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
    /// Its instance's, if it is in local space.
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
        let stored = self.columns.get(column, self.place);
        match column {
            column::X..=column::VY => self.details[detail::POSITION + column],
            column::ROTATION => self.details[detail::ROTATION],
            column::AGE => self.clock.age(self.columns.word(column::BORN, self.place), stored),
            _ => stored,
        }
    }

    /// The built-in attributes, by the names that rules use. A node or point also has `u` and `strand`.
    pub fn attributes(&self) -> impl Iterator<Item = (&'static str, f32)> {
        let of_beams = [(column::U, "u"), (column::STRAND, "strand")].into_iter().filter(|_| self.names.is_beam);
        column::ATTRIBUTES.into_iter().enumerate().chain(of_beams).map(|(column, name)| (name, self.column(column)))
    }

    /// The script's own `attrs`, each a number, a boolean or a string.
    pub fn attrs(&self) -> impl Iterator<Item = (&'a str, Value)> {
        self.names.attributes().skip(column::ATTRIBUTES.len()).map(|Attribute { name, column, kind }| {
            let stored = self.column(column);
            let value = match kind {
                AttributeKind::Number => stored.into(),
                AttributeKind::Bool => Value::Bool(stored != 0.0),
                AttributeKind::Text => Value::Text(self.strings.text(stored as u32).to_string()),
            };
            (name, value)
        })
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
    /// Calls `visit` with the place and details of each of an instance's live particles, or of a beam's points.
    pub(super) fn each_detail(
        &self,
        instance: &Instance,
        index: usize,
        store: &Store,
        of_points: bool,
        world: &World,
        mut visit: impl FnMut(usize, Details),
    ) {
        let emitter = &self.effect.emitters[index];
        let shared = &self.emitters[index];
        let shown = Shown { effect: &self.effect, emitter, instance, state: &shared.states[instance.span] };
        let mut queue = Queue::default();
        let moment = shown.moment(0.0, Units::PIXELS);
        shared.looks.details(emitter, of_points).enqueue(&mut queue, instance, &moment);
        world.cpu.read(&queue, store, &mut LaunchMemory::default(), |record| {
            for lane in set_bits(record.mask) {
                visit(record.group * LANES + lane, std::array::from_fn(|export| record.exports[export].floats()[lane]));
            }
        });
    }

    /// `prefix` goes before its emitters' names. `is_wanted` is asked about each by its number.
    pub fn inspect(
        &self,
        instance: &Instance,
        prefix: &str,
        world: &World,
        is_wanted: &dyn Fn(usize) -> bool,
        visit: &mut dyn FnMut(&Particle),
    ) {
        for index in instance.emitters.clone().filter(|&index| instance.is_showing() && is_wanted(index)) {
            let shared = &self.emitters[index];
            let names = &self.effect.schema.emitters[index];
            let label = &format!("{prefix}{}", names.name);
            let kinds = match self.effect.emitters[index].beam {
                None => &[ParticleKind::Particle][..],
                Some(beam) if beam.nodes == 0 => &[ParticleKind::Point],
                Some(_) => &[ParticleKind::Node, ParticleKind::Point],
            };
            let download = |resident: &Resident| resident.pool.download(&mut world.gpu(), &[instance.span]);
            let downloaded = shared.resident.as_deref().and_then(download);
            let reported = downloaded.iter().flat_map(|download| &download.next_ids);
            let next_id = reported.fold(shared.states[instance.span].next_id, |known, next| id_after(known, next.1));
            let particles = downloaded.as_ref().map_or(&shared.store, |download| &download.store);
            for &kind in kinds {
                let of_points = kind == ParticleKind::Point;
                let store = if of_points { &shared.points } else { particles };
                let columns = &store.columns;
                self.each_detail(instance, index, store, of_points, world, |place, details| {
                    if is_departing(columns, place) {
                        return;
                    }
                    // Only the low bits of an id are stored. The rest are those of the latest birth before it.
                    let low = columns.word(column::ID, place);
                    let behind = (next_id as u32).wrapping_sub(low);
                    let id = if names.is_beam { low.into() } else { next_id.wrapping_sub(behind.into()) };
                    let strings = &self.effect.schema.strings;
                    visit(&Particle {
                        label,
                        names,
                        strings,
                        columns,
                        place,
                        clock: instance.clock(),
                        kind,
                        id,
                        details,
                        pose: self.effect.emitters[index].local.then_some(instance.track.to),
                    });
                });
            }
        }
    }
}
