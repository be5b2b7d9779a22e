//! Where each particle has been, for as long as its trail lasts.

use std::ops::Range;

use glam::{DVec2, Vec2};

use super::{
    particles::CpuParticles,
    simplify::Tolerance,
    trail_path::{Growth, MOST_RESERVED, TrailPath, TrailPoint, prefetch_paths},
};
use crate::{
    ShaderInput,
    backend::Record,
    effect::{Part, Pass, look::detail},
    ir::column::{ID, JUMPS, MOVED_Z, Z},
    sim::{
        code::input_of,
        particles::common::EmitterStep,
        state::{Instance, Pose, plain_moment},
    },
    store::{Columns, LANES, Lanes, SpanId, lanes, set_bits},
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
    /// When the step starts and ends.
    times: [f32; 2],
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
        let spacing = step.world.step / MOST_POINTS_PER_STEP;
        let whole_length = ((trail.duration / instance.step().max(spacing)) as usize).saturating_add(3);
        let growth = Growth {
            duration: trail.duration as f32,
            spacing: spacing as f32,
            room: step.budget.room_after_recount(instance.holder(), most_points, [load, load_now]),
            reserved: if whole_length <= most_reserved { whole_length } else { 0 },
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
        own.begin_step(growth, [trail.duration, instance.step()], first..end);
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

    /// It is given the seconds in a trail and in the step. `bends` are the instance's, among its emitter's.
    fn begin_step(&mut self, growth: Growth, [duration, step]: [f64; 2], bends: Range<usize>) {
        /// A point that rounding has dated just after the horizon counts as on it.
        const JUST_UNDER: f64 = 0.999;
        if self.now > 2.0 * duration + SECONDS_PER_REWIND {
            let back = self.now.floor();
            self.now -= back;
            self.paths.iter_mut().flat_map(|path| &mut *path.points).for_each(|point| point.time -= back as f32);
        }
        self.now += step;
        let horizon = (self.now - step * JUST_UNDER - duration) as f32;
        let times = [self.now - step, self.now].map(|time| time as f32);
        self.pass = TrailPass { growth: Growth { horizon, ..growth }, times, bends, ..TrailPass::default() };
    }

    fn path_of(&mut self, id: u32) -> Option<&mut TrailPath> {
        let place = self.paths.partition_point(|path| is_older(path.id, id));
        self.paths.get_mut(place).filter(|path| path.id == id && !path.points.is_empty())
    }

    /// Adds this step's bends to a path, given all the emitter's `bends`. A particle that has died at a bend ends its trail there.
    #[inline(always)]
    fn add_bends(pass: &mut TrailPass, path: &mut TrailPath, up: Vec2, bends: &[Bend], grown: &mut usize) {
        while !pass.bends.is_empty()
            && let bend = &bends[pass.bends.start]
            && !is_older(path.id, bend.id)
        {
            if bend.id == path.id && path.points.count() > 0 {
                path.bend(bend.point + up * path.height, pass.times[1] - bend.seconds_left, &pass.growth, grown);
            }
            pass.bends.start += 1;
        }
    }

    /// Shortens the next paths, whose particles are dead, for as long as they are `wanted`.
    #[inline(always)]
    fn pass_dead(&mut self, wanted: impl Fn(&TrailPath) -> bool, bends: &[Bend], grown: &mut usize) {
        let pass = &mut self.pass;
        while let Some(path) = self.paths.get_mut(pass.next).filter(|path| wanted(path)) {
            Self::add_bends(pass, path, self.up, bends, grown);
            path.outlive(pass.growth.horizon);
            pass.ended += usize::from(path.points.count() == 0);
            pass.points += path.points.count();
            pass.next += 1;
            prefetch_paths(&self.paths[pass.next..]);
        }
    }

    /// Adds this step's point for a group of particles, given their [`detail`]s. The groups come in order.
    fn follow(&mut self, record: Record, columns: &Columns, bends: &[Bend], pool: &mut TrailPool) {
        let exports: &[Lanes; detail::INTENSITY + 1] = record.exports.first_chunk().expect("they are details");
        let group = |column| columns.group(column, record.group);
        let finite = |numbers: Lanes| {
            lanes(|lane| Some(numbers.floats()[lane]).filter(|it| it.abs() <= f32::MAX).unwrap_or(0.0))
        };
        let (ids, jumps, heights, raises) = (group(ID), group(JUMPS), finite(group(Z)), finite(group(MOVED_Z)));
        for lane in set_bits(record.mask).map(|lane| lane % LANES) {
            let read = |export: usize| exports[export].floats()[lane];
            let pair = |first: usize| Vec2::new(read(first), read(first + 1));
            let (id, jumps, height) = (ids.0[lane], jumps.floats()[lane], heights[lane]);
            self.pass_dead(|path| is_older(path.id, id), bends, &mut pool.grown);
            let (pass, up) = (&mut self.pass, self.up);
            let (position, moved) = (pair(detail::POSITION) + up * height, pair(detail::MOVED) + up * raises[lane]);
            if pass.next == self.paths.len() && pool.grown + 2 <= pass.growth.room {
                let start = TrailPoint { position: position - moved, time: pass.times[0] };
                self.paths.push(pool.spare.pop().unwrap_or_default().restart(id, jumps, height, start));
                pool.grown += 1;
            }
            let Some(path) = self.paths.get_mut(pass.next).filter(|path| path.id == id && path.points.count() > 0)
            else {
                continue;
            };
            Self::add_bends(pass, path, up, bends, &mut pool.grown);
            path.follow(TrailPoint { position, time: pass.times[1] }, jumps, &pass.growth, &mut pool.grown);
            (path.moved, path.height) = (Some(moved), height);
            path.is_behind = (pair(detail::POSITION) - self.origin).dot(up) > 0.0;
            (path.width, path.brightening) = (read(detail::SIZE).abs(), read(detail::INTENSITY));
            path.color =
                [read(detail::COLOR), read(detail::COLOR + 1), read(detail::COLOR + 2), read(detail::COLOR + 3)];
            pass.points += path.points.count();
            pass.next += 1;
            prefetch_paths(&self.paths[pass.next..]);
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
        self.pass_dead(|_| true, bends, &mut pool.grown);
        // Paths are large, so the gaps among them are closed only now and then.
        if self.pass.ended > self.paths.len() / 8 {
            self.paths.extract_if(.., |path| path.points.count() == 0).for_each(|path| pool.keep(path));
        }
        pool.points = pool.points - self.points + self.pass.points;
        self.points = self.pass.points;
    }

    /// Moves every point, as when the emitter's space changes.
    pub fn transform(&mut self, change: impl Fn(Vec2) -> Vec2) {
        self.paths.iter_mut().filter(|path| !path.points.is_empty()).for_each(|path| path.transform(&change));
    }
}
