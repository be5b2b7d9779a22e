//! What an emitter keeps for all its instances, and for each one.

use std::time::Duration;

use glam::Vec2;

use super::{
    beam::BeamState,
    host_texture::HostTexture,
    keys::KeyFunctions,
    looks::Looks,
    pixels::{BoundPixels, PixelRules},
    programs::Programs,
    resident::{Hindrance, Resident},
    selection::Selection,
    spawn_buffer::{ALL, SpawnBuffer, usual_words},
    trails::{TrailPool, Trails},
};
use crate::{
    compile::Names,
    effect::{Allowances, Emitter, Forces, Key, Pass, Region},
    ir::column,
    neighbors::Neighborhood,
    random,
    store::{Run, SpanId, Store},
    threads::ThreadPool,
};

/// One emitter of one effect.
pub struct EmitterShared {
    /// The particles, or a beam's nodes; and a beam's points.
    pub(super) store: Store,
    pub(super) points: Store,
    /// Set while its particles are on the GPU. The store is then empty.
    pub(super) resident: Option<Box<Resident>>,
    pub(super) hindrance: Option<Hindrance>,
    /// The spans that are in use.
    pub(super) instances: usize,
    /// Whether each store has ever held a particle.
    pub(super) store_is_used: bool,
    pub(super) points_are_used: bool,
    /// By span.
    pub(super) states: Vec<EmitterState>,
    pub(super) spawn: SpawnBuffer,
    /// Copies of the particles that wait for `on_collide`, in one span.
    pub(super) contacts: Store,
    /// It is taken only while the VM has it.
    pub(super) neighborhood: Option<Box<Neighborhood>>,
    pub(super) keys: KeyFunctions,
    pub programs: Programs,
    pub pixels: PixelRules,
    pub(super) selection: Selection,
    pub(super) looks: Looks,
    pub(super) trail_pool: TrailPool,
    /// Whether anything has been recorded for it since it last ran.
    pub(super) has_work: bool,
    /// Places that have been claimed for births that are yet to join the store.
    pub(super) unborn: usize,
    /// The places in all spans of `points`.
    pub(super) point_count: usize,
    /// Whether a particle may have become endless in this step.
    pub(super) made_endless: bool,
    /// What its programs are to allow for, from when an instance is next recorded.
    pub(super) wanted: Allowances,
    /// The [departing](super::departures) of all spans. They are live in the store, and count for nothing else.
    pub(super) departing: usize,
    pub counts: Counts,
    /// Set by a tool. It is then simulated and not drawn.
    pub is_hidden: bool,
}

pub(super) struct PassParts<'a> {
    pub store: &'a mut Store,
    pub programs: &'a mut Programs,
    pub neighborhood: &'a mut Option<Box<Neighborhood>>,
    pub counts: &'a mut Counts,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub dropped: u64,
    pub recycled: u64,
    pub broken: u64,
    /// Spent in the last timed step.
    pub time: Duration,
}

/// One emitter of one instance.
#[derive(Default)]
pub(super) struct EmitterState {
    /// As of the last step.
    pub layer: i32,
    pub intensity: f32,
    /// Under analytic motion, the forces since its particles set off, and whether they could reach infinity.
    pub forces: Forces,
    pub is_untame: bool,
    /// Whether the ribbon's next birth starts another piece, and the current piece.
    pub torn: bool,
    pub piece: u32,
    pub departing: u32,
    pub next_id: u64,
    /// The low bits of the first id to be given in its last step.
    pub first_newborn: u32,
    /// How much the totals of `rate` and of `rate_over_distance` must grow before their next births.
    pub due: [f64; 2],
    /// What decides its draws, together with the step.
    pub key: u64,
    /// If it collides, its `gravity` key in this step.
    pub gravity: Vec2,
    /// The host's, in place of the emitter's shape and texture.
    pub mask: Option<Region>,
    pub texture: Option<Box<HostTexture>>,
    /// What its `shape` function last returned, if that was no figure.
    pub region: Option<Region>,
    /// By part. One that has a shader but is missing here is not drawn.
    pub pixels: Option<Box<[Option<BoundPixels>; 2]>>,
    pub trails: Option<Box<Trails>>,
    pub beam: Option<Box<BeamState>>,
}

impl EmitterState {
    /// What decides the draws in one of the instance's steps.
    #[inline]
    pub fn step_key(&self, steps: u64) -> u64 {
        random::combine(self.key, steps)
    }

    #[inline]
    pub fn set_forces(&mut self, forces: Forces) {
        self.forces = forces;
        self.is_untame = !forces.are_tame();
    }

    /// Takes the low bits of the next id from a GPU.
    pub fn catch_up_id(&mut self, low: u32) {
        self.next_id = id_after(self.next_id, low);
    }
}

/// The id with these low bits that is nearest to `known`.
pub(super) fn id_after(known: u64, low: u32) -> u64 {
    known.wrapping_add_signed(low.wrapping_sub(known as u32).cast_signed().into())
}

impl EmitterShared {
    pub(super) fn new(emitter: &Emitter, names: &Names) -> Self {
        let mut contacts = Store::new(usual_words(emitter, names));
        contacts.add_span(ALL);
        Self {
            contacts,
            neighborhood: emitter.moves_first().then(Box::default),
            store: Store::new(usual_words(emitter, names)),
            points: Store::new(usual_words(emitter, names)),
            resident: None,
            hindrance: None,
            instances: 0,
            store_is_used: false,
            points_are_used: false,
            states: Vec::new(),
            spawn: SpawnBuffer::new(emitter, names),
            keys: KeyFunctions::new(emitter),
            programs: Programs::default(),
            pixels: PixelRules::default(),
            selection: Selection::default(),
            looks: Looks::default(),
            trail_pool: TrailPool::default(),
            has_work: false,
            unborn: 0,
            point_count: 0,
            made_endless: false,
            wanted: Allowances::default(),
            departing: 0,
            counts: Counts::default(),
            is_hidden: false,
        }
    }

    /// Starts an instance in an empty span.
    pub(super) fn add(&mut self, span: SpanId, emitter: &Emitter, seed: u64) {
        self.instances += 1;
        self.store.add_span(span);
        self.points.add_span(span);
        self.states.resize_with(self.states.len().max(span + 1), EmitterState::default);
        let layer = emitter.keys.one(Key::Layer) as i32;
        self.states[span] = EmitterState { layer, key: random::combine(seed, emitter.name_key), ..Default::default() };
    }

    /// Makes an instance's part as new, but for its layer and what the host gave it.
    pub(super) fn clear(&mut self, span: SpanId, is_last: bool) {
        self.point_count -= self.points.span(span).places().len();
        self.store.release(span, is_last);
        self.points.release(span, is_last);
        self.resident.iter_mut().for_each(|resident| resident.clear(span));
        let state = &mut self.states[span];
        self.departing -= state.departing as usize;
        state.trails.take().into_iter().for_each(|trails| self.trail_pool.take_back(*trails, is_last));
        let EmitterState { layer, key, mask, texture, .. } = std::mem::take(state);
        *state = EmitterState { layer, key, mask, texture, ..Default::default() };
    }

    /// Copies newborns from the spawn buffer to places that have been made for them.
    pub(super) fn copy_newborns(&mut self, runs: &[Run], threads: &ThreadPool) {
        let newborns = &self.spawn.store.columns;
        if let Some(first) = runs.first().filter(|_| !self.store_is_used) {
            self.store_is_used = true;
            column::lasting(newborns.count())
                .for_each(|column| self.store.columns.redefine(column, newborns.word(column, first.from)));
        }
        self.store.columns.copy_runs(newborns, 0..self.spawn.newborns.len(), runs, threads);
    }

    /// What all its instances count towards the runtime's limit.
    #[inline]
    pub(super) fn load(&self) -> usize {
        let on_gpu = self.resident.as_ref().map_or(0, |resident| resident.estimate());
        self.store.alive() - self.departing + on_gpu + self.unborn + self.point_count + self.trail_pool.points()
    }

    /// On the GPU, it is an estimate.
    pub(super) fn living(&self, span: SpanId) -> usize {
        match &self.resident {
            Some(resident) => resident.headcount(span).estimate,
            None => self.store.span(span).alive() - self.states[span].departing as usize,
        }
    }

    /// Whether an instance has nothing left in it, and has asked a GPU for no births.
    pub(super) fn is_empty(&self, span: SpanId) -> bool {
        self.load_of(span) == 0 && self.resident.as_ref().is_none_or(|resident| !resident.headcount(span).has_emitted)
    }

    /// The same as [`Self::load`] for one, between steps.
    pub(super) fn load_of(&self, span: SpanId) -> usize {
        let trails = self.states[span].trails.as_ref().map_or(0, |trails| trails.points());
        self.living(span) + self.points.span(span).places().len() + trails
    }

    /// The store that a pass runs on, with what else running it needs.
    #[inline]
    pub(super) fn parts_for(&mut self, pass: Pass) -> PassParts<'_> {
        let store = match pass {
            Pass::Point => &mut self.points,
            Pass::OnCollide => &mut self.contacts,
            _ if pass.is_for_newborns() => &mut self.spawn.store,
            _ => &mut self.store,
        };
        PassParts {
            store,
            programs: &mut self.programs,
            neighborhood: &mut self.neighborhood,
            counts: &mut self.counts,
        }
    }

    /// The particles, or a beam's points.
    #[inline]
    pub(super) fn drawn(&self, emitter: &Emitter) -> &Store {
        if emitter.beam.is_some() { &self.points } else { &self.store }
    }

    pub fn live(&self, emitter: &Emitter) -> usize {
        let on_gpu = self.resident.as_ref().map_or(0, |resident| resident.counted());
        self.drawn(emitter).alive() - self.departing + on_gpu
    }
}
