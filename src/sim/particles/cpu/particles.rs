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
    /// The births of the last plan that had any. Copying them about with the plan would stall the processor.
    pub planned_births: Births,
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

/// What one instance may need of an emitter in the step that is being recorded.
#[derive(Clone, Copy)]
pub struct Backlog {
    may_have_births: bool,
    has_particles: bool,
    has_trails: bool,
}

impl Backlog {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        !(self.may_have_births | self.has_particles | self.has_trails)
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

    /// `births_from` is the [instance's](Instance::births_from).
    #[inline(always)]
    pub fn backlog(&self, instance: &Instance, births_from: f64) -> Backlog {
        Backlog {
            may_have_births: births_from <= self.last_birth,
            has_particles: self.store.span(instance.span).alive() > 0,
            has_trails: self.trails_of(instance.span).is_some_and(|trails| trails.points > 0),
        }
    }

    /// Counts an instance's births, and chooses the passes that have anything to run on.
    #[inline(always)]
    pub fn plan(&mut self, recording: &mut Recording, backlog: Backlog) -> Plan {
        let (instance, span) = (recording.instance, recording.instance.span);
        if recording.state.departing > 0 {
            remove_departing(self, span, recording.state);
        }
        let (mut births, mut passes) = (0, self.passes_for.trails.only_if(backlog.has_trails));
        if backlog.may_have_births {
            births = count_births(recording, &mut self.store, &mut self.planned_births);
            passes = passes.union(self.passes_for.newborns.only_if(births > 0));
        } else {
            recording.state.torn = true;
        }
        let Recording { code, state, .. } = recording;
        let new_forces = if self.is_analytic { changed_forces(instance, &code.selection, state) } else { None };
        let span = self.store.span(span);
        // All that an analytic emitter's update does is to end lives, and to have the span compacted.
        let waits = self.is_analytic && instance.steps < state.first_death && new_forces.is_none() && !span.is_sparse();
        let old = self.passes_for.old.with(Pass::Rebase, new_forces.is_some());
        passes = passes.union(old.only_if(span.alive() > 0 && !waits));
        Plan { passes, births, new_forces, awaits_deaths: span.alive() > 0 || passes.has(Pass::Update) }
    }

    /// Carries out a plan whose passes have been queued.
    #[inline(always)]
    pub fn commit(&mut self, recording: &mut Recording, plan: &Plan) {
        plan.new_forces.into_iter().for_each(|forces| recording.state.set_forces(forces));
        if plan.births > 0 {
            add_births(recording.reborrow(), self);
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
