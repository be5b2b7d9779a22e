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
        particles::common::{Births, EmitterStep, PassTarget, Plan, SpawnBuffer, changed_forces, new_store},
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
    pub fn plan(&mut self, step: &mut EmitterStep, number: usize) -> Plan {
        let (emitter, span) = (step.emitter, step.instances[number].span);
        if step.states[span].departing > 0 {
            remove_departing(self, span, &mut step.states[span]);
        }
        let births = if self.is_past_births(&step.instances[number]) {
            step.states[span].torn = true;
            Births::default()
        } else {
            count_births(step, &mut self.store, number)
        };
        let has_births = births.count > 0;
        let has_old = self.store.span(span).alive() > 0;
        let new_forces = changed_forces(emitter, &step.instances[number], &step.code.keys.keys, &step.states[span]);
        let has_trails = self.trails_of(span).is_some_and(|trails| trails.points > 0);
        let updates = has_old || has_trails || has_births && !emitter.is_analytic();
        let passes = Passes::NONE
            .with(Pass::Keys, has_births)
            .with(Pass::Spawn, has_births && emitter.rule(Rule::Spawn).is_some())
            .with(Pass::Rebase, has_old && new_forces.is_some())
            .with(Pass::Motion, has_old && emitter.moves_first())
            .with(Pass::FirstMotion, has_births && emitter.moves_first())
            // Neighbours, collision, deaths and trails go by this queue.
            .with(Pass::Update, updates)
            .with(Pass::OnCollide, updates && emitter.rule(Rule::OnCollide).is_some())
            .with(Pass::FirstUpdate, has_births)
            .with(Pass::OnDeath, (has_old || has_births) && emitter.rule(Rule::OnDeath).is_some());
        Plan { passes, births, new_forces }
    }

    /// Carries out a plan whose passes have been queued.
    #[inline(always)]
    pub fn commit(&mut self, step: &mut EmitterStep, number: usize, plan: &Plan) {
        plan.new_forces.into_iter().for_each(|forces| step.states[step.instances[number].span].set_forces(forces));
        if plan.births.count > 0 {
            add_births(step, self, number, &plan.births);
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
