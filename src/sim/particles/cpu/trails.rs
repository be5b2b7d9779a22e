//! Where each particle has been, for as long as its trail lasts.

use std::ops::Range;

use glam::{DVec2, Vec2};

use super::{
    particles::CpuParticles,
    simplify::Tolerance,
    trail_path::{Growth, MOST_RESERVED, TrailPath, TrailPoint},
};
use crate::{
    ShaderInput,
    backend::Record,
    effect::{Part, Pass, look::detail},
    ir::column::{ID, JUMPS, MOVED_Z, Z},
    prefetch::prefetch_all,
    sim::{
        code::input_of,
        particles::common::EmitterStep,
        state::{Instance, Pose, plain_moment},
    },
    store::{Columns, LANES, Lanes, SpanId, set_bits},
};

/// In slow motion, a trail keeps no more points than this for each step of ordinary length.
const MOST_POINTS_PER_STEP: f64 = 8.0;
/// Points are dated in floats, so their clock is set back once it is this many seconds past twice a trail's duration.
const SECONDS_PER_REWIND: f64 = 16.0;

/// One instance's trails, in birth order.
#[derive(Clone, Default)]
pub struct Trails {
    /// A path that has run out may stay for a while, with no points.
    pub paths: Vec<TrailPath>,
    pub points: usize,
    pass: TrailPass,
    /// The end of the last step, in seconds on the clock that dates their points.
    pub now: f64,
    /// In the emitter's space: where the instance is, and the direction that is up the screen.
    origin: Vec2,
    up: Vec2,
}

/// How far a step has got in going through one instance's trails, alongside its particles and their bends.
#[derive(Clone, Default)]
struct TrailPass {
    growth: Growth,
    /// The first path that is yet to be reached, and the emitter's bends that are yet to be.
    next: usize,
    bends: Range<usize>,
    /// The points of the paths that have been reached, and how many of those paths have run out.
    points: usize,
    ended: usize,
}

/// Where a particle struck a surface, part of the way through a step.
#[derive(Clone, Copy)]
pub struct Bend {
    pub span: SpanId,
    pub place: usize,
    pub id: u32,
    /// In its emitter's space.
    pub point: Vec2,
    pub seconds_left: f32,
}

/// What the trails of an emitter's instances share.
#[derive(Default)]
pub struct TrailPool {
    /// The points of all the trails.
    pub points: usize,
    /// The points that they have gained in this step.
    grown: usize,
    /// The memory of trails that have ended.
    spare: Vec<TrailPath>,
}

/// Adds this step's point to each trail. `load` is what the emitter counts for in the particle budget.
pub fn extend_trails(step: &mut EmitterStep, cpu: &mut CpuParticles, load: usize) {
    let Some(trail) = &step.emitter.trail else { return };
    enqueue_details(step);
    let load_now = cpu.load();
    let CpuParticles { store, trails, trail_pool, collision, .. } = cpu;
    trails.resize_with(step.states.len(), || None);
    let bends = &mut collision.bends;
    bends.sort_by_key(|bend| (bend.span, bend.place));
    let most_points = 2 * store.alive() + bends.len();
    let most_reserved = MOST_RESERVED.min(step.world.limits.particles / store.alive().max(1));
    let queue = &mut step.work.details_queue;
    trail_pool.grown = 0;
    for span in queue.spans() {
        let instance @ Instance { params, track, .. } = step.instances.of(span);
        let growth = Growth {
            duration: trail.duration,
            step: instance.step(),
            spacing: step.world.step / MOST_POINTS_PER_STEP,
            room: step.budget.room_after_recount(instance.holder(), most_points, [load, load_now]),
            most_reserved,
            tolerance: Tolerance::new(&trail.for_instance(params), track.to.scale as f32, step.emitter.local),
            horizon: 0.0,
        };
        let [first, end] = [0, 1].map(|after| bends.partition_point(|bend| bend.span < span + after));
        let own = trails[span].get_or_insert_default();
        (own.origin, own.up) = match step.emitter.local {
            true => (
                Vec2::ZERO,
                Pose { position: DVec2::ZERO, ..track.to }.to_local(DVec2::NEG_Y).normalize_or_zero().as_vec2(),
            ),
            false => (track.to.position.as_vec2(), Vec2::NEG_Y),
        };
        own.begin_step(growth, first..end);
    }
    step.world.cpu.read(queue, store, &mut step.work.launch, |record| {
        let span = queue.span(record.segment);
        if let Some(trails) = &mut trails[span] {
            trails.follow(record, &store.columns, bends, trail_pool);
        }
    });
    for span in queue.spans() {
        trails[span].iter_mut().for_each(|trails| trails.end_step(bends, trail_pool));
    }
    queue.clear();
    bends.clear();

    // A trail outlasts its particle, and so keeps what its shader reads of that particle.
    for span in step.code.programs.queue(Pass::Update).spans().take_while(|_| step.emitter.is_shaded) {
        let Some((bound, trails)) = step.code.pixels_of(span, Part::Trails).zip(trails[span].as_mut()) else {
            continue;
        };
        let instance = step.instances.of(span);
        let moment = plain_moment(instance, &step.states[span]);
        bound.captured.program.look.kernel(step.emitter, false).enqueue(queue, instance, &moment);
        step.world.cpu.read(queue, store, &mut step.work.launch, |record| trails.take_inputs(record, &store.columns));
        queue.clear();
    }
}

/// Fills the workspace's queue for [`detail`]s with the instances that are being updated.
pub fn enqueue_details(step: &mut EmitterStep) {
    let details = step.code.looks.details(step.emitter);
    for span in step.code.programs.queue(Pass::Update).spans() {
        let instance = step.instances.of(span);
        details.enqueue(&mut step.work.details_queue, instance, &plain_moment(instance, &step.states[span]));
    }
}

impl TrailPool {
    /// Takes the trails of an instance that is over. If it is the last instance, no memory is kept.
    pub fn take_back(&mut self, trails: Trails, is_last: bool) {
        self.points -= trails.points;
        trails.paths.into_iter().for_each(|path| self.keep(path));
        if is_last {
            self.spare = Vec::new();
        }
    }

    /// Removes an instance's oldest trails, until at least `points` are gone. Gives how many are.
    pub fn evict(&mut self, trails: &mut Trails, points: usize) -> usize {
        let mut evicted = 0;
        let is_needed = |path: &&TrailPath| {
            let is_needed = evicted < points;
            evicted += if is_needed { path.points.len() } else { 0 };
            is_needed
        };
        let count = trails.paths.iter().take_while(is_needed).count();
        trails.paths.drain(..count).for_each(|path| self.keep(path));
        trails.points -= evicted;
        self.points -= evicted;
        evicted
    }

    fn keep(&mut self, path: TrailPath) {
        self.spare.extend(Some(path).filter(TrailPath::is_worth_keeping));
    }
}

/// Whether a particle was born before another, though ids wrap round.
#[inline(always)]
fn is_older(id: u32, other: u32) -> bool {
    other.wrapping_sub(id) as i32 > 0
}

impl Trails {
    /// How many steps within the trails' `duration` have no point of their own, since a chord stands for them.
    #[cfg(feature = "editor")]
    pub fn spared_points(&self, duration: f64, step: f64) -> usize {
        let horizon = (self.now - step - duration) as f32;
        let spared = |path: &TrailPath| {
            let covered = path.points.first()?.time - path.points.last()?.time.max(horizon);
            Some(((covered / step as f32).round() as usize + 1).saturating_sub(path.points.len()))
        };
        self.paths.iter().filter_map(spared).sum()
    }

    /// `bends` are the instance's, among its emitter's.
    fn begin_step(&mut self, growth: Growth, bends: Range<usize>) {
        /// A point that rounding has dated just after the horizon counts as on it.
        const JUST_UNDER: f64 = 0.999;
        if self.now > 2.0 * growth.duration + SECONDS_PER_REWIND {
            let back = self.now.floor();
            self.now -= back;
            self.paths.iter_mut().flat_map(|path| &mut *path.points).for_each(|point| point.time -= back as f32);
        }
        self.now += growth.step;
        let horizon = (self.now - growth.step * JUST_UNDER - growth.duration) as f32;
        self.pass = TrailPass { growth: Growth { horizon, ..growth }, bends, ..TrailPass::default() };
    }

    fn path_of(&mut self, id: u32) -> Option<&mut TrailPath> {
        let place = self.paths.partition_point(|path| is_older(path.id, id));
        self.paths.get_mut(place).filter(|path| path.id == id && !path.points.is_empty())
    }

    /// Adds this step's bends to the next path. A particle that has died at a bend ends its trail there.
    #[inline(always)]
    fn add_bends(&mut self, bends: &[Bend], grown: &mut usize) {
        let path = &mut self.paths[self.pass.next];
        while let Some(bend) = bends[self.pass.bends.clone()].first().filter(|bend| !is_older(path.id, bend.id)) {
            if bend.id == path.id && !path.points.is_empty() {
                path.bend(
                    bend.point + self.up * path.height,
                    self.now as f32 - bend.seconds_left,
                    &self.pass.growth,
                    grown,
                );
            }
            self.pass.bends.start += 1;
        }
    }

    /// Shortens the next path, whose particle is dead.
    #[inline(always)]
    fn pass_dead(&mut self, bends: &[Bend], grown: &mut usize) {
        self.add_bends(bends, grown);
        let path = &mut self.paths[self.pass.next];
        path.outlive(self.pass.growth.horizon);
        self.pass.ended += usize::from(path.points.is_empty());
        self.pass.points += path.points.len();
        self.pass.next += 1;
    }

    /// Adds this step's point for a group of particles, given their [`detail`]s. The groups come in order.
    fn follow(&mut self, record: Record, columns: &Columns, bends: &[Bend], pool: &mut TrailPool) {
        /// How many paths ahead their memory is asked for.
        const AHEAD: usize = 8;
        let exports: &[Lanes; detail::INTENSITY + 1] = record.exports.first_chunk().expect("they are details");
        let group = |column| columns.group(column, record.group);
        let (ids, jumps, heights, raises) = (group(ID), group(JUMPS), group(Z), group(MOVED_Z));
        let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
        for lane in set_bits(record.mask) {
            let read = |export: usize| exports[export].floats()[lane];
            let pair = |first: usize| Vec2::new(read(first), read(first + 1));
            let (id, jumps, height) = (ids.0[lane], jumps.floats()[lane], finite(heights.floats()[lane]));
            let position = pair(detail::POSITION) + self.up * height;
            let moved = pair(detail::MOVED) + self.up * finite(raises.floats()[lane]);
            while self.paths.get(self.pass.next).is_some_and(|path| is_older(path.id, id)) {
                self.pass_dead(bends, &mut pool.grown);
            }
            let TrailPass { ref growth, next, .. } = self.pass;
            if next == self.paths.len() && pool.grown + 2 <= growth.room {
                let start = TrailPoint { position: position - moved, time: (self.now - growth.step) as f32 };
                self.paths.push(pool.spare.pop().unwrap_or_default().restart(id, jumps, height, start));
                pool.grown += 1;
            }
            if self.paths.get(next).is_none_or(|path| path.id != id || path.points.is_empty()) {
                continue;
            }
            prefetch_all(self.paths.get(next + AHEAD..=next + AHEAD).unwrap_or_default());
            self.add_bends(bends, &mut pool.grown);
            let path = &mut self.paths[next];
            path.follow(TrailPoint { position, time: self.now as f32 }, jumps, &self.pass.growth, &mut pool.grown);
            (path.moved, path.height) = (Some(moved), height);
            path.is_behind = (pair(detail::POSITION) - self.origin).dot(self.up) > 0.0;
            (path.width, path.brightening) = (read(detail::SIZE).abs(), read(detail::INTENSITY));
            path.color =
                [read(detail::COLOR), read(detail::COLOR + 1), read(detail::COLOR + 2), read(detail::COLOR + 3)];
            self.pass.points += path.points.len();
            self.pass.next += 1;
        }
    }

    /// Keeps what a shader reads of a group of particles, once all have been followed.
    fn take_inputs(&mut self, record: Record, columns: &Columns) {
        for lane in set_bits(record.mask) {
            let id = columns.word(ID, record.group * LANES + lane);
            if let Some(path) = self.path_of(id) {
                path.set_input(input_of(&record, lane, ShaderInput::default()));
            }
        }
    }

    /// Shortens the trails that no particle has followed, and drops the trails that have run out.
    fn end_step(&mut self, bends: &[Bend], pool: &mut TrailPool) {
        while self.pass.next < self.paths.len() {
            self.pass_dead(bends, &mut pool.grown);
        }
        // Paths are large, so the gaps among them are closed only now and then.
        if self.pass.ended > self.paths.len() / 8 {
            self.paths.extract_if(.., |path| path.points.is_empty()).for_each(|path| pool.keep(path));
        }
        pool.points = pool.points - self.points + self.pass.points;
        self.points = self.pass.points;
    }

    /// Moves every point, as when the emitter's space changes.
    pub fn transform(&mut self, change: impl Fn(Vec2) -> Vec2) {
        self.paths.iter_mut().filter(|path| !path.points.is_empty()).for_each(|path| path.transform(&change));
    }
}
