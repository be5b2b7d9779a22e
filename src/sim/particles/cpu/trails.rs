//! Where each particle has been, for as long as its trail lasts.

use glam::{DVec2, Vec2};
use smallvec::SmallVec;

use super::{
    particles::CpuParticles,
    simplify::{Door, Tolerance},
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
    store::{Columns, LANES, SpanId, set_bits},
};

/// The longest trail whose memory is taken at once, and kept for another trail.
const MOST_RESERVED: usize = 1024;
/// In slow motion, a trail keeps no more points than this for each step of ordinary length.
const MOST_POINTS_PER_STEP: f64 = 8.0;
/// Points are dated in floats, so their clock is set back once it is this many seconds past twice a trail's duration.
const SECONDS_PER_REWIND: f64 = 16.0;

/// Most trails have no more points than this. A path holds them in itself, so that paths are read in one sweep of memory.
const USUAL_POINTS: usize = 10;

/// One instance's trails, in birth order.
#[derive(Clone, Default)]
pub struct Trails {
    /// A path that has run out may stay for a while, with no points.
    pub paths: Vec<TrailPath>,
    pub points: usize,
    /// During a step, the first path whose particle may be yet to come.
    next: usize,
    /// The end of the last step, in seconds on the clock that dates their points.
    pub now: f64,
    tolerance: Tolerance,
    /// In the emitter's space: where the instance is, and the direction that is up the screen.
    origin: Vec2,
    up: Vec2,
}

/// Where a particle struck a surface, part of the way through a step.
#[derive(Clone, Copy)]
pub struct Bend {
    pub span: SpanId,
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

/// Where a particle was, and when.
#[derive(Clone, Copy)]
pub struct TrailPoint {
    pub position: Vec2,
    pub time: f32,
}

/// One particle's trail.
#[derive(Clone, Default)]
pub struct TrailPath {
    id: u32,
    /// The newest first. There is a point for each bend, and for each step that no [chord](super::simplify) stands for.
    pub points: SmallVec<[TrailPoint; USUAL_POINTS]>,
    /// For the chord between the two newest points.
    door: Door,
    /// How many points it has ever had.
    pub added: usize,
    /// Its particle's count of teleports.
    jumps: f32,
    /// How far its particle moved in the last step. `None` if the particle was dead by then.
    pub moved: Option<Vec2>,
    /// During a step, whether its particle has been found alive.
    is_followed: bool,
    ends_at_bend: bool,
    /// Whether its particle was last further up the screen than its instance, and that particle's `z`.
    pub is_behind: bool,
    height: f32,
    /// How its particle was last drawn.
    pub width: f32,
    pub color: [f32; 4],
    /// What its curve multiplied the intensity by.
    pub brightening: f32,
    extras: Option<Box<PathExtras>>,
}

/// What few trails need.
#[derive(Clone, Default)]
struct PathExtras {
    /// For each teleport, how many points the path had ever had by the first point after it.
    breaks: Vec<usize>,
    input: ShaderInput,
}

/// How one instance's trails grow in this step.
#[derive(Clone, Copy)]
pub struct Growth<'a> {
    /// Seconds in a trail and in this step, and the fewest between two points that are kept.
    duration: f64,
    step: f64,
    spacing: f64,
    /// How many more points there may be among all its emitter's trails.
    room: usize,
    /// The most points that a new trail may take the memory for at once: its share of the limit on particles.
    most_reserved: usize,
    /// The instance's bends, by id and then in order of time.
    bends: &'a [Bend],
    tolerance: Tolerance,
}

/// Adds this step's point to each trail. `load` is what the emitter counts for in the particle budget.
pub fn extend_trails(step: &mut EmitterStep, cpu: &mut CpuParticles, load: usize) {
    let Some(trail) = &step.emitter.trail else { return };
    enqueue_details(step);
    let load_now = cpu.load();
    let CpuParticles { store, trails, trail_pool, collision, .. } = cpu;
    trails.resize_with(step.states.len(), || None);
    let bends = &mut collision.bends;
    bends.sort_by_key(|bend| (bend.span, bend.id));
    let most_points = 2 * store.alive() + bends.len();
    let most_reserved = MOST_RESERVED.min(step.world.limits.particles / store.alive().max(1));
    let mut growth_of = |span: SpanId, tolerance: Tolerance| {
        let instance = step.instances.of(span);
        let room = step.budget.room_after_recount(instance.holder(), most_points, [load, load_now]);
        let [first, end] = [0, 1].map(|after| bends.partition_point(|bend| bend.span < span + after));
        let spacing = step.world.step / MOST_POINTS_PER_STEP;
        Growth {
            duration: trail.duration,
            step: instance.step(),
            spacing,
            room,
            most_reserved,
            bends: &bends[first..end],
            tolerance,
        }
    };

    let queue = &mut step.work.details_queue;
    trail_pool.grown = 0;
    for span in queue.spans() {
        let Instance { params, track, .. } = step.instances.of(span);
        let tolerance = Tolerance::new(&trail.for_instance(params), track.to.scale as f32, step.emitter.local);
        let own = trails[span].get_or_insert_default();
        (own.origin, own.up) = match step.emitter.local {
            true => (
                Vec2::ZERO,
                Pose { position: DVec2::ZERO, ..track.to }.to_local(DVec2::NEG_Y).normalize_or_zero().as_vec2(),
            ),
            false => (track.to.position.as_vec2(), Vec2::NEG_Y),
        };
        own.begin_step(growth_of(span, tolerance), trail_pool);
    }
    step.world.cpu.read(queue, store, &mut step.work.launch, |record| {
        let span = queue.span(record.segment);
        if let Some(trails) = &mut trails[span] {
            trails.follow(record, &store.columns, trail_pool, growth_of(span, trails.tolerance));
        }
    });
    for span in queue.spans() {
        trails[span].iter_mut().for_each(|trails| trails.end_step(trail_pool, growth_of(span, trails.tolerance)));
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

impl Growth<'_> {
    /// About how many points a whole trail has.
    fn length(&self) -> usize {
        ((self.duration / self.step.max(self.spacing)).ceil() as usize).saturating_add(2)
    }

    /// The time of the oldest moment that a frame can show, until the next step.
    #[inline]
    fn horizon(&self, now: f64) -> f32 {
        /// A point that rounding has dated just after the horizon counts as on it.
        const JUST_UNDER: f64 = 0.999;
        (now - self.step * JUST_UNDER - self.duration) as f32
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
        if (path.points.spilled() || path.extras.is_some()) && path.points.capacity() <= MOST_RESERVED {
            self.spare.push(path);
        }
    }

    fn new_path(&mut self, id: u32, jumps: f32) -> TrailPath {
        let TrailPath { mut points, mut extras, .. } = self.spare.pop().unwrap_or_default();
        points.clear();
        extras.iter_mut().for_each(|extras| (_, extras.input) = (extras.breaks.clear(), ShaderInput::default()));
        TrailPath { id, points, extras, jumps, ..TrailPath::default() }
    }
}

impl TrailPath {
    /// For each teleport, what [`Self::added`] was by the first point after it.
    #[inline(always)]
    pub fn breaks(&self) -> &[usize] {
        self.extras.as_ref().map_or(&[], |extras| &extras.breaks)
    }

    /// What a shader last read of its particle.
    pub fn input(&self) -> ShaderInput {
        self.extras.as_ref().map(|extras| extras.input).unwrap_or_default()
    }

    #[inline]
    fn push(&mut self, position: Vec2, time: f32, growth: Growth) {
        if self.points.len() == self.points.capacity() && growth.length() <= growth.most_reserved {
            self.points.reserve(growth.length().saturating_sub(self.points.len()));
        }
        self.points.insert(0, TrailPoint { position, time });
        self.added += 1;
    }

    /// Drops the segments that are wholly before a time.
    #[inline]
    fn trim(&mut self, horizon: f32) {
        while self.tail_is_before(horizon) {
            self.points.pop();
        }
    }

    /// Whether all of its oldest segment is before a time.
    #[inline]
    fn tail_is_before(&self, horizon: f32) -> bool {
        self.points.len() > 1 && self.points[self.points.len() - 2].time <= horizon
    }

    /// Adds a point. At the runtime's limit a trail stops growing, but keeps up with its particle.
    #[inline(always)]
    fn extend(&mut self, point: Vec2, time: f32, horizon: f32, growth: Growth, grown: &mut usize) {
        let tolerance = &growth.tolerance;
        if let Some(&start) = self.points.get(1).filter(|_| !self.ends_at_bend) {
            let (offset, seconds) = (point - start.position, time - start.time);
            // A trail's curves are squeezed into what it covers so far, but a very young trail is too short to show them.
            let duration = growth.duration as f32;
            let covered = (time - self.points[self.points.len() - 1].time).max(0.5 * duration).min(duration);
            let is_straight =
                tolerance.allows(seconds, covered, self.width) & self.door.admit(offset, seconds, tolerance);
            if is_straight || self.points[0].time - start.time < growth.spacing as f32 {
                self.points[0] = TrailPoint { position: point, time };
                if !is_straight {
                    self.door = Door::open(offset, seconds, tolerance);
                }
                return;
            }
        }
        self.door = Door::open(point - self.points[0].position, time - self.points[0].time, tolerance);
        if self.tail_is_before(horizon) || *grown >= growth.room {
            self.points.pop();
        } else {
            *grown += 1;
        }
        self.push(point, time, growth);
        self.ends_at_bend = false;
    }

    fn bend(&mut self, bend: &Bend, up: Vec2, now: f64, growth: Growth, grown: &mut usize) {
        let time = (now as f32 - bend.seconds_left).max(self.points[0].time);
        self.extend(bend.point + up * self.height, time, growth.horizon(now), growth, grown);
        self.ends_at_bend = true;
    }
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

    /// Adds this step's bends to the trails that there are. A particle that has died at a bend ends its trail there.
    pub fn begin_step(&mut self, growth: Growth, TrailPool { grown, .. }: &mut TrailPool) {
        if self.now > 2.0 * growth.duration + SECONDS_PER_REWIND {
            let back = self.now.floor();
            self.now -= back;
            self.paths.iter_mut().flat_map(|path| &mut path.points).for_each(|point| point.time -= back as f32);
        }
        self.now += growth.step;
        self.tolerance = growth.tolerance;
        self.next = 0;
        let (now, up) = (self.now, self.up);
        for bend in growth.bends {
            self.path_of(bend.id).into_iter().for_each(|path| path.bend(bend, up, now, growth, grown));
        }
    }

    fn path_of(&mut self, id: u32) -> Option<&mut TrailPath> {
        let place = self.paths.partition_point(|path| (id.wrapping_sub(path.id) as i32) > 0);
        self.paths.get_mut(place).filter(|path| path.id == id && !path.points.is_empty())
    }

    /// Adds this step's point for a group of particles, given their [`detail`]s. The groups come in order.
    pub fn follow(&mut self, record: Record, columns: &Columns, pool: &mut TrailPool, growth: Growth) {
        let horizon = growth.horizon(self.now);
        let is_grounded = [Z, MOVED_Z].map(|column| columns.constant(column)) == [Some(0); 2];
        for lane in set_bits(record.mask) {
            let read = |export: usize| record.exports[export].floats()[lane];
            let pair = |first: usize| Vec2::new(read(first), read(first + 1));
            let id = columns.word(ID, record.group * LANES + lane);
            let jumps = columns.get(JUMPS, record.group * LANES + lane);
            let [height, raised] =
                [Z, MOVED_Z].map(|it| if is_grounded { 0.0 } else { columns.get(it, record.group * LANES + lane) });
            let [height, raised] = [height, raised].map(|it| if it.is_finite() { it } else { 0.0 });
            let [position, moved] = [pair(detail::POSITION) + self.up * height, pair(detail::MOVED) + self.up * raised];
            self.next +=
                self.paths[self.next..].iter().take_while(|path| (id.wrapping_sub(path.id) as i32) > 0).count();
            if self.next == self.paths.len() && pool.grown + 2 <= growth.room {
                let mut path = pool.new_path(id, jumps);
                path.height = height;
                path.push(position - moved, (self.now - growth.step) as f32, growth);
                pool.grown += 1;
                let bends = growth.bends[growth.bends.partition_point(|bend| bend.id < id)..].iter();
                bends
                    .take_while(|bend| bend.id == id)
                    .for_each(|bend| path.bend(bend, self.up, self.now, growth, &mut pool.grown));
                self.paths.push(path);
            }
            let Some(path) = self.paths.get_mut(self.next).filter(|path| path.id == id && !path.points.is_empty())
            else {
                continue;
            };
            // The points on both sides of a teleport are kept.
            let has_jumped = std::mem::replace(&mut path.jumps, jumps) != jumps;
            if has_jumped {
                path.door = Door::default();
            }
            path.extend(position, self.now as f32, horizon, growth, &mut pool.grown);
            path.trim(horizon);
            if has_jumped {
                path.door = Door::default();
                let breaks = &mut path.extras.get_or_insert_default().breaks;
                breaks.retain(|&added| path.added - added < path.points.len());
                breaks.push(path.added);
            }
            (path.moved, path.is_followed) = (Some(moved), true);
            (path.height, path.is_behind) = (height, (pair(detail::POSITION) - self.origin).dot(self.up) > 0.0);
            path.width = read(detail::SIZE).abs();
            path.color = std::array::from_fn(|channel| read(detail::COLOR + channel));
            path.brightening = read(detail::INTENSITY);
        }
    }

    /// Keeps what a shader reads of a group of particles, once all have been followed.
    pub fn take_inputs(&mut self, record: Record, columns: &Columns) {
        for lane in set_bits(record.mask) {
            let id = columns.word(ID, record.group * LANES + lane);
            if let Some(path) = self.path_of(id) {
                path.extras.get_or_insert_default().input = input_of(&record, lane, ShaderInput::default());
            }
        }
    }

    /// Shortens the trails of the dead, and drops those that have run out.
    pub fn end_step(&mut self, pool: &mut TrailPool, growth: Growth) {
        pool.points -= std::mem::take(&mut self.points);
        let horizon = growth.horizon(self.now);
        let mut ended = 0;
        for path in &mut self.paths {
            if !std::mem::take(&mut path.is_followed) {
                path.moved = None;
                path.trim(horizon);
                path.points.truncate(if path.points.len() > 1 { usize::MAX } else { 0 });
                ended += usize::from(path.points.is_empty());
            }
            self.points += path.points.len();
        }
        // Paths are large, so the gaps among them are closed only now and then.
        if ended > self.paths.len() / 8 {
            self.paths.extract_if(.., |path| path.points.is_empty()).for_each(|path| pool.keep(path));
        }
        pool.points += self.points;
    }

    /// Moves every point, as when the emitter's space changes.
    pub fn transform(&mut self, change: impl Fn(Vec2) -> Vec2) {
        for path in self.paths.iter_mut().filter(|path| !path.points.is_empty()) {
            let head = path.points[0].position;
            path.door = Door::default();
            path.moved = path.moved.map(|moved| change(head) - change(head - moved));
            path.points.iter_mut().for_each(|point| point.position = change(point.position));
        }
    }
}
