//! The kinds of particles that an emitter can have. Each operation on them is one `match`, and all are in this file.

use glam::DVec2;

use super::{
    beam::{BeamParticles, SavedBeam, add_nodes, plan_beam},
    common::{EffectStep, EmitterStep, Plan, Recording, SpawnBuffer, shift_positions},
    cpu::{CpuParticles, Migration, SavedCpuParticles, Trails, take_over},
    gpu::{GpuParticles, Movable, flush_on_gpu, record_on_gpu},
};
use crate::{
    Diagnostic,
    clock::Stopwatch,
    compile::Names,
    effect::Emitter,
    gpu::Available,
    ir::column::{LIFETIME, Z},
    sim::state::{EmitterState, ParticleBudget, Shown, World, last_scheduled_birth},
    store::{SpanId, Store},
};

#[expect(clippy::large_enum_variant, reason = "most emitters are on the CPU, and each instance's step reads theirs")]
pub enum Particles {
    Cpu(CpuParticles),
    Beam(Box<BeamParticles>),
    Gpu(Box<GpuParticles>, Available),
}

/// A copy of an emitter's particles, from between two steps.
pub enum SavedParticles {
    Cpu(SavedCpuParticles),
    Beam(SavedBeam),
}

/// One effect's part in a step.
pub type Step<'a> = EffectStep<'a, Particles>;

/// What a [`Particle`](crate::Particle) is.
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

/// What an emitter draws.
#[derive(Clone, Copy)]
pub enum Drawn<'a> {
    /// Particles, in birth order.
    Particles(&'a Store),
    /// The points of strands. Each strand starts at its first point, and a dead point breaks it.
    Points(&'a Store),
    OnGpu(&'a GpuParticles, Available),
}

impl Drawn<'_> {
    /// How many sprites or knots an instance has.
    #[inline]
    pub fn count(self, span: SpanId) -> usize {
        match self {
            Self::Particles(store) | Self::Points(store) => store.span(span).alive(),
            Self::OnGpu(gpu, _) => gpu.places(span),
        }
    }
}

/// The time up to which an emitter may emit again unasked.
pub fn emits_until(emitter: &Emitter) -> f64 {
    if emitter.beam.is_some() { f64::INFINITY } else { last_scheduled_birth(emitter, emitter.schedule.delay.most()) }
}

impl Particles {
    pub fn new(emitter: &Emitter, names: &Names) -> Self {
        match emitter.beam {
            None => Self::Cpu(CpuParticles::new(emitter, names, 0)),
            Some(_) => Self::Beam(Box::new(BeamParticles::new(emitter, names))),
        }
    }

    pub fn add_span(&mut self, span: SpanId) {
        match self {
            Self::Cpu(cpu) => cpu.store.add_span(span),
            Self::Beam(beam) => beam.add_span(span),
            Self::Gpu(..) => {}
        }
    }

    /// Frees an instance's particles, none of which may be queued.
    pub fn clear(&mut self, span: SpanId, state: &EmitterState, budget: &mut ParticleBudget) {
        let load = self.load_of(span, state);
        let is_last = load == self.load();
        budget.release(load);
        match self {
            Self::Cpu(cpu) => cpu.clear(span, state, is_last),
            Self::Beam(beam) => beam.clear(span, is_last),
            Self::Gpu(gpu, _) => gpu.clear(span),
        }
    }

    /// What all the instances count for in the particle budget.
    #[inline]
    pub fn load(&self) -> usize {
        match self {
            Self::Cpu(cpu) => cpu.load(),
            Self::Beam(beam) => beam.load(),
            Self::Gpu(gpu, _) => gpu.estimate(),
        }
    }

    /// What one instance counts for in the particle budget, between steps.
    #[inline]
    pub fn load_of(&self, span: SpanId, state: &EmitterState) -> usize {
        match self {
            Self::Cpu(cpu) => cpu.living(span, state) + cpu.trails_of(span).map_or(0, |trails| trails.points),
            Self::Beam(beam) => beam.load_of(span),
            Self::Gpu(gpu, _) => gpu.estimate_of(span),
        }
    }

    /// Whether an instance has nothing left, and has asked a GPU for no births.
    #[inline]
    pub fn is_empty(&self, span: SpanId, state: &EmitterState) -> bool {
        self.load_of(span, state) == 0 && self.on_gpu().is_none_or(|gpu| !gpu.has_emitted(span))
    }

    /// The live particles or points of all instances, for statistics.
    pub fn live(&self) -> usize {
        match self {
            Self::Cpu(cpu) => cpu.store.alive() - cpu.departing,
            Self::Beam(beam) => beam.points.alive(),
            Self::Gpu(gpu, _) => gpu.counted(),
        }
    }

    /// Removes about `count` of an instance's oldest particles and points, if it has so many. Gives how many that is. A
    /// beam goes whole.
    pub fn evict(&mut self, span: SpanId, state: &mut EmitterState, count: usize) -> usize {
        match self {
            Self::Cpu(cpu) => cpu.evict(span, state, count),
            Self::Beam(beam) => {
                let load = beam.load_of(span);
                beam.clear(span, false);
                load
            }
            Self::Gpu(gpu, _) => gpu.evict(span, count),
        }
    }

    /// Carries out a plan whose passes have been queued.
    #[inline(always)]
    pub fn commit(&mut self, recording: &mut Recording, plan: &Plan) {
        match self {
            Self::Cpu(cpu) => cpu.commit(recording, plan),
            Self::Beam(beam) => add_nodes(recording.reborrow(), beam, plan.passes, plan.births),
            Self::Gpu(..) => unreachable!("an emitter on the GPU makes no plan"),
        }
    }

    /// Ends what would last for ever, of an instance that has stopped.
    pub fn end_the_endless(&mut self, step: &mut EmitterStep, span: SpanId) {
        let load = self.load();
        match self {
            Self::Cpu(cpu) => {
                step.code.upkeep.end_the_endless(span, cpu.store.columns.constant(LIFETIME));
                step.run_upkeep(&mut cpu.store);
            }
            Self::Beam(beam) => beam.remove(step, span),
            Self::Gpu(gpu, _) => step.code.upkeep.end_the_endless(span, gpu.constant(LIFETIME)),
        }
        step.budget.recount(load, self.load());
    }

    #[inline]
    pub fn drawn(&self) -> Drawn<'_> {
        match self {
            Self::Cpu(cpu) => Drawn::Particles(&cpu.store),
            Self::Beam(beam) => Drawn::Points(&beam.points),
            Self::Gpu(gpu, available) => Drawn::OnGpu(gpu, *available),
        }
    }

    /// Calls `read` with the store that has what an instance draws. Particles that are on a GPU are waited for.
    pub fn with_drawn_store(&self, shown: Shown, world: &World, read: impl FnOnce(&Store)) {
        match self.drawn() {
            Drawn::Particles(store) | Drawn::Points(store) => read(store),
            Drawn::OnGpu(gpu, _) if let Some((store, _)) = gpu.read(shown.instance.span, shown.state, world) => {
                read(&store)
            }
            Drawn::OnGpu(..) => {}
        }
    }

    /// Whether the particles may differ in `z`.
    pub fn have_heights(&self) -> bool {
        match self.drawn() {
            Drawn::Particles(store) | Drawn::Points(store) => store.columns.constant(Z).is_none(),
            Drawn::OnGpu(gpu, _) => gpu.constant(Z).is_none(),
        }
    }

    #[inline]
    pub fn trails_of(&self, span: SpanId) -> Option<&Trails> {
        self.on_cpu()?.trails_of(span)
    }

    /// Calls `visit` with each store that holds an instance's particles, nodes or points. Where ids are birth numbers,
    /// it is also given the id of the next birth.
    pub fn each_store(&self, shown: Shown, world: &World, mut visit: impl FnMut(ParticleKind, &Store, Option<u64>)) {
        match self {
            Self::Cpu(cpu) => visit(ParticleKind::Particle, &cpu.store, Some(shown.state.next_id)),
            Self::Beam(beam) => {
                if shown.emitter.beam.is_some_and(|described| described.nodes > 0) {
                    visit(ParticleKind::Node, &beam.nodes, None);
                }
                visit(ParticleKind::Point, &beam.points, None);
            }
            Self::Gpu(gpu, _) => {
                let copy = gpu.read(shown.instance.span, shown.state, world);
                copy.iter().for_each(|(store, next_id)| visit(ParticleKind::Particle, store, Some(*next_id)));
            }
        }
    }

    /// Moves an instance's particles, which are in world space.
    pub fn shift(&mut self, span: SpanId, by: DVec2) {
        match self {
            Self::Cpu(cpu) => {
                shift_positions(&mut cpu.store, span, by);
                cpu.transform_trails(span, |point| (point.as_dvec2() + by).as_vec2());
            }
            Self::Beam(beam) => beam.shift(span, by),
            Self::Gpu(..) => unreachable!("the particles have been brought back"),
        }
    }

    pub fn save(&self) -> SavedParticles {
        match self {
            Self::Cpu(cpu) => SavedParticles::Cpu(cpu.save()),
            Self::Beam(beam) => SavedParticles::Beam(beam.save()),
            Self::Gpu(..) => unreachable!("the particles have been brought back"),
        }
    }

    /// Puts back what was saved from the same emitter.
    pub fn restore(&mut self, saved: &SavedParticles) {
        match (self, saved) {
            (Self::Cpu(cpu), SavedParticles::Cpu(saved)) => cpu.restore(saved),
            (Self::Beam(beam), SavedParticles::Beam(saved)) => beam.restore(saved),
            _ => unreachable!("the emitter has left the GPU, and a beam stays a beam"),
        }
    }

    /// Forgets what earlier passes have left in the columns of the spawn buffer, which later passes may not write.
    pub fn renew_spawn_buffer(&mut self, emitter: &Emitter, names: &Names) {
        match self {
            Self::Cpu(cpu) => cpu.spawn = SpawnBuffer::new(emitter, names),
            Self::Beam(beam) => beam.spawn = SpawnBuffer::new(emitter, names),
            Self::Gpu(..) => {}
        }
    }

    /// Lets the next births decide the columns in which all particles are alike. There may be no particles.
    pub fn forget_constants(&mut self) {
        match self {
            Self::Cpu(cpu) => cpu.store_is_used = false,
            Self::Beam(beam) => (beam.nodes_are_used, beam.points_are_used) = (false, false),
            Self::Gpu(..) => {}
        }
    }

    /// Takes the particles of the emitter's last version. False if they are of another kind, and are left.
    pub fn take_over(&mut self, old: &mut Self, migration: Migration) -> bool {
        match (self, old) {
            (Self::Cpu(new), Self::Cpu(old)) => take_over(new, old, migration),
            (Self::Beam(new), Self::Beam(old)) => new.take_over(old, migration.remap),
            _ => return false,
        }
        true
    }
}

/// Works out what one emitter of an instance needs to queue, if the emitter's particles are not [`Particles::Cpu`]. An emitter
/// on the GPU is recorded there instead, and needs nothing unless it has to fall back to the CPU.
#[inline(never)]
pub fn plan_off_cpu(step: &mut Step, number: usize, index: usize) -> Result<Plan, Diagnostic> {
    loop {
        match step.emitter(index) {
            (mut step, Particles::Beam(beam)) => return Ok(plan_beam(&mut step, beam, number)?.unwrap_or_default()),
            (_, Particles::Gpu(..)) => {
                if record_on_gpu(step, number, index, flush)? {
                    return Ok(Plan::default());
                }
            }
            (_, Particles::Cpu(_)) => {
                if let (mut recording, Particles::Cpu(cpu)) = step.recording(number, index) {
                    let backlog = cpu.backlog(recording.instance, recording.instance.births_from());
                    return Ok(cpu.plan(&mut recording, backlog));
                }
            }
        }
    }
}

/// Runs all that has been recorded for an effect. That is usually once a step, after all its instances.
#[inline(never)]
pub fn flush(step: &mut Step) {
    for index in 0..step.emitters.len() {
        if !std::mem::take(&mut step.emitters[index].code.has_work) {
            continue;
        }
        let (step, particles) = &mut step.emitter(index);
        let stopwatch = step.effect_state.usage.is_timed.then(Stopwatch::start);
        let load = particles.load();
        match particles {
            Particles::Cpu(cpu) => cpu.run_queues(step),
            Particles::Beam(beam) => beam.run_queues(step),
            // An effect's emitters on the GPU run together, below.
            Particles::Gpu(..) => continue,
        }
        step.code.programs.clear_queues();
        step.budget.recount_after_deaths(load, particles.load());
        step.counts.time += stopwatch.map(Stopwatch::elapsed).unwrap_or_default();
    }
    flush_on_gpu(step);
    step.effect_state.may_trap = false;
}

impl Movable for Particles {
    #[inline]
    fn on_cpu(&self) -> Option<&CpuParticles> {
        if let Self::Cpu(cpu) = self { Some(cpu) } else { None }
    }

    fn on_gpu(&self) -> Option<&GpuParticles> {
        if let Self::Gpu(gpu, _) = self { Some(gpu) } else { None }
    }

    fn on_gpu_mut(&mut self) -> Option<&mut GpuParticles> {
        if let Self::Gpu(gpu, _) = self { Some(gpu) } else { None }
    }

    fn move_to_cpu(&mut self, particles: CpuParticles) {
        *self = Self::Cpu(particles);
    }

    fn move_to_gpu(&mut self, particles: GpuParticles) {
        *self = Self::Gpu(Box::new(particles), Available::assume());
    }
}
