//! What an emitter keeps while its particles are on the CPU.

use glam::Vec2;

use super::{
    birth_side::correct_requests,
    births::{add_births, count_births},
    collision::{CollisionMemory, collide},
    deaths::{deaths, remove_departing},
    spawn::spawn,
    trails::{TrailPool, Trails, extend_trails},
    update::update,
};
use crate::{
    compile::{Names, Rule},
    effect::{Emitter, Pass},
    neighbors::{Arrival, Neighborhood},
    sim::{
        code::Passes,
        particles::common::{Births, EmitterStep, PassTarget, Plan, Recording, SpawnBuffer, changed_forces, new_store},
        state::{EmitterState, Instance, last_scheduled_birth},
    },
    store::{SavedStore, SpanId, Store},
};

#[derive(Default)]
pub struct CpuParticles {
    pub store: Store,
    /// Whether the store has ever held a particle.
    pub store_is_used: bool,
    pub spawn: SpawnBuffer,
    /// The time after which only `emit` calls give births.
    pub last_birth: f64,
    /// These two follow from the emitter's description. Every instance needs them in every step.
    is_analytic: bool,
    passes_for: PassesFor,
    /// Places that have been claimed for births that are yet to join the store.
    pub unborn: usize,
    /// The departing particles of all spans. They are live in the store, and count for nothing else.
    pub departing: usize,
    /// By span. It stays empty unless the emitter has trails.
    pub trails: Vec<Option<Trails>>,
    pub trail_pool: TrailPool,
    /// Copies of the particles that wait for `on_collide`, in one span.
    pub contacts: Store,
    /// `None` if the emitter has no neighbours, or while the VM has taken them.
    pub neighborhood: Option<Box<Neighborhood>>,
    /// The rest is scratch memory: for collision, for sorting neighbours, for the spans that are to be compacted, and
    /// for merging the delays of births from two streams.
    pub collision: Box<CollisionMemory>,
    pub arrivals: Vec<Arrival>,
    pub sparse: Vec<SpanId>,
    pub delays: Vec<f64>,
}

/// The passes that an instance needs if it has each of these.
#[derive(Clone, Copy, Default)]
struct PassesFor {
    old: Passes,
    newborns: Passes,
    trails: Passes,
}

impl PassesFor {
    fn new(emitter: &Emitter) -> Self {
        let has = |rule| emitter.rule(rule).is_some();
        // Neighbours, collision, deaths and trails go by the queue of `Update`.
        let update = Passes::NONE.with(Pass::Update, true).with(Pass::OnCollide, has(Rule::OnCollide));
        let newborns = update
            .only_if(!emitter.is_analytic())
            .with(Pass::Keys, true)
            .with(Pass::Spawn, has(Rule::Spawn))
            .with(Pass::FirstMotion, emitter.moves_first())
            .with(Pass::FirstUpdate, true);
        Self {
            old: update.with(Pass::Motion, emitter.moves_first()).with(Pass::OnDeath, has(Rule::OnDeath)),
            newborns: newborns.with(Pass::OnDeath, has(Rule::OnDeath)),
            trails: update,
        }
    }
}

/// What lasts of the particles from one step to the next.
pub struct SavedCpuParticles {
    store: SavedStore,
    departing: usize,
    trails: Vec<Option<Trails>>,
}

impl CpuParticles {
    /// An emitter with no particles, in so many `spans`.
    pub fn new(emitter: &Emitter, names: &Names, spans: usize) -> Self {
        Self {
            store: new_store(emitter, names, spans),
            spawn: SpawnBuffer::new(emitter, names),
            last_birth: last_scheduled_birth(emitter, emitter.schedule.delay.bound()),
            is_analytic: emitter.is_analytic(),
            passes_for: PassesFor::new(emitter),
            contacts: new_store(emitter, names, 1),
            neighborhood: emitter.moves_first().then(Box::default),
            ..Self::default()
        }
    }

    #[inline]
    pub fn load(&self) -> usize {
        self.store.alive() - self.departing + self.unborn + self.trail_pool.points
    }

    pub fn living(&self, span: SpanId, state: &EmitterState) -> usize {
        self.store.span(span).alive() - state.departing as usize
    }

    #[inline]
    pub fn trails_of(&self, span: SpanId) -> Option<&Trails> {
        self.trails.get(span)?.as_ref()
    }

    /// If the span `is_last` to have anything, the emitter's spare memory is freed too.
    pub fn clear(&mut self, span: SpanId, state: &EmitterState, is_last: bool) {
        self.store.release(span, is_last);
        self.departing -= state.departing as usize;
        if let Some(trails) = self.trails.get_mut(span).and_then(Option::take) {
            self.trail_pool.take_back(trails, is_last);
        }
    }

    /// Removes about `count` of a span's oldest particles and trail points, in proportion. Gives how many that is.
    pub fn evict(&mut self, span: SpanId, state: &mut EmitterState, count: usize) -> usize {
        remove_departing(self, span, state);
        let alive = self.store.span(span).alive();
        let points = self.trails.get_mut(span).and_then(Option::as_mut).map_or(0, |trails| {
            let share = trails.points as f64 / (trails.points + alive) as f64;
            self.trail_pool.evict(trails, (count as f64 * share).ceil() as usize)
        });
        let particles = count.saturating_sub(points).min(alive);
        self.store.kill_oldest(span, particles);
        points + particles
    }

    pub fn save(&self) -> SavedCpuParticles {
        SavedCpuParticles { store: self.store.save(), departing: self.departing, trails: self.trails.clone() }
    }

    pub fn restore(&mut self, saved: &SavedCpuParticles) {
        self.store.restore(&saved.store);
        self.store_is_used |= self.store.alive() > 0;
        self.departing = saved.departing;
        self.trails.clone_from(&saved.trails);
        self.trail_pool.points = self.trails.iter().flatten().map(|trails| trails.points).sum();
    }

    pub fn transform_trails(&mut self, span: SpanId, change: impl Fn(Vec2) -> Vec2) {
        if let Some(Some(trails)) = self.trails.get_mut(span) {
            trails.transform(change);
        }
    }

    /// Whether an instance, which is being recorded, is sure to have no births in this step.
    #[inline(always)]
    fn is_past_births(&self, instance: &Instance) -> bool {
        self.last_birth < f64::INFINITY && instance.script.outbox.due == 0 && instance.start_time() > self.last_birth
    }

    /// Whether it also has nothing to update.
    #[inline(always)]
    pub fn is_idle(&self, instance: &Instance) -> bool {
        self.store.span(instance.span).alive() == 0
            && self.is_past_births(instance)
            && self.trails_of(instance.span).is_none_or(|trails| trails.points == 0)
    }

    /// Counts an instance's births, and chooses the passes that have anything to run on.
    #[inline(always)]
    pub fn plan(&mut self, recording: &mut Recording) -> Plan {
        let (instance, span) = (recording.instance, recording.instance.span);
        if recording.state.departing > 0 {
            remove_departing(self, span, recording.state);
        }
        let births = if self.is_past_births(instance) {
            recording.state.torn = true;
            Births::default()
        } else {
            count_births(recording, &mut self.store)
        };
        let Recording { emitter, code, state, .. } = recording;
        let new_forces =
            if self.is_analytic { changed_forces(emitter, instance, &code.keys.keys, state) } else { None };
        let PassesFor { old, newborns, trails } = self.passes_for;
        let passes = old
            .with(Pass::Rebase, new_forces.is_some())
            .only_if(self.store.span(span).alive() > 0)
            .union(newborns.only_if(births.count > 0))
            .union(trails.only_if(self.trails_of(span).is_some_and(|trails| trails.points > 0)));
        Plan { passes, births, new_forces }
    }

    /// Carries out a plan whose passes have been queued.
    #[inline(always)]
    pub fn commit(&mut self, recording: &mut Recording, plan: &Plan) {
        plan.new_forces.into_iter().for_each(|forces| recording.state.set_forces(forces));
        if plan.births.count > 0 {
            add_births(recording, self, &plan.births);
        }
    }

    /// Takes all the instances that are queued through their step.
    pub fn run_queues(&mut self, step: &mut EmitterStep) {
        let load = self.load();
        step.run_upkeep(&mut self.store);
        spawn(step, self);
        update(step, self);
        collide(step, self);
        deaths(step, self);
        extend_trails(step, self, load);
        self.spawn.clear();
    }
}

impl PassTarget for CpuParticles {
    #[inline]
    fn store_for(&mut self, pass: Pass) -> (&mut Store, Option<&mut Option<Box<Neighborhood>>>) {
        let store = match pass {
            Pass::OnCollide => &mut self.contacts,
            _ if pass.is_for_newborns() => &mut self.spawn.store,
            _ => &mut self.store,
        };
        (store, Some(&mut self.neighborhood))
    }

    #[inline]
    fn correct_requests(&mut self, step: &mut EmitterStep, pass: Pass, number: usize, first_emit: usize) {
        if step.emitter.collision.is_some() {
            correct_requests(step, self, pass, number, first_emit);
        }
    }
}
