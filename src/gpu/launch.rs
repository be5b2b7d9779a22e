//! Dispatches a kernel on some spans of a pool.

use std::sync::Arc;

use super::{
    context::{Bound, Gpu},
    pool::{Extent, Pool},
    shared::{BLOCK, LENGTH, Launch, NONE, Share, THREADS},
    source::{Entry, Recipe, Role, Stage},
    timing::Work,
};
use crate::{
    backend::Queue,
    effect::Meaning,
    level::{Level, MOST_CONTACTS},
    store::SpanId,
    words::{Plain, SharedStruct, halves},
};

/// One particle's loops may make this many passes in a step, unless all particles together could then run more
/// instructions than [`MOST_WORK`].
const FUEL: std::ops::RangeInclusive<u64> = 64..=8192;
const MOST_WORK: u64 = 1 << 36;
/// Looking at one collider or neighbour counts as a pass, of about this many instructions.
const WORK_PER_LOOK: usize = 40;
/// The most that a look at a collider can take, with the test of a path against it.
const WORK_PER_SWEEP: usize = 128;
/// What the fixed code round the passes does for a particle; and what it does for each contact, besides searching.
const WORK_PER_PARTICLE: usize = 100;
const WORK_PER_CONTACT: usize = 400;

/// One segment of a dispatch.
#[derive(Clone, Copy)]
pub struct Segment {
    pub span: SpanId,
    pub extent: Extent,
    /// The most particles that it runs on.
    pub count: usize,
}

impl Segment {
    pub fn whole(span: SpanId, extent: Extent) -> Self {
        Self { span, extent, count: extent.reach as usize }
    }
}

/// What each workgroup of a kernel takes.
#[derive(Clone, Copy)]
pub enum Grain {
    /// A block of particles.
    Particles,
    /// A block for each thread.
    Blocks,
    Segment,
}

impl Gpu {
    /// Gives a launch its segments.
    pub(super) fn share(&mut self, launch: Launch, segments: &[Segment], grain: Grain) -> Launch {
        let mut workgroups = 0;
        let shares = self.upload(|words| {
            for &Segment { span, extent: Extent { first, reach }, count } in segments {
                Share { first_workgroup: workgroups, span: span as u32, first, reach }.write(words);
                workgroups += match grain {
                    Grain::Particles => count.div_ceil(BLOCK as usize) as u32,
                    Grain::Blocks => count.div_ceil((BLOCK * THREADS) as usize) as u32,
                    Grain::Segment => 1,
                };
            }
        });
        Launch { shares, workgroups, count: segments.len() as u32, ..launch }
    }

    /// Uploads a stage's rows, and gives where they are.
    fn rows(&mut self, stage: &Stage, level: &Level) -> Option<u32> {
        let queue = stage.queue;
        let mut tail = vec![self.upload(|words| words.extend(queue.lookups()))];
        for arrays in queue.arrays() {
            let words = || arrays.words().to_vec();
            let table = match arrays.only() {
                Some(only) => self.table(only, words),
                None => self.table(&Arc::new(()), words),
            };
            tail.extend([table?, arrays.words().len().saturating_sub(1) as u32]);
        }
        for group in &stage.needs().groups {
            halves(level.colliders.group(group.as_deref()).bits()).write(&mut tail);
        }
        let rows = (0..queue.len()).flat_map(|segment| queue.words(segment).chain(tail.iter().copied()));
        Some(self.upload(|words| words.extend(rows)))
    }
}

fn fuel(recipe: Recipe, segments: &[Segment]) -> u32 {
    let work = recipe.stages.iter().map(|stage| stage.needs().work_in_loops).fold(WORK_PER_LOOK, usize::max);
    let particles: usize = segments.iter().map(|segment| segment.count).sum();
    (MOST_WORK / work as u64 / particles.max(1) as u64).clamp(*FUEL.start(), *FUEL.end()) as u32
}

/// The work of one pass of a kernel's loops or searches, or 0 if it has none.
fn work_per_pass(recipe: Recipe) -> usize {
    let of_stage = |stage: &Stage| {
        let needs = stage.needs();
        let of_search =
            if needs.groups.is_empty() { WORK_PER_LOOK * usize::from(needs.has_neighbors) } else { WORK_PER_SWEEP };
        needs.work_in_loops.max(of_search)
    };
    recipe.stages.iter().map(of_stage).fold(if recipe.collides() { WORK_PER_SWEEP } else { 0 }, usize::max)
}

/// The work of a workgroup, whose particles each have some `fuel`.
fn work_per_workgroup(recipe: Recipe, fuel: u32) -> Work {
    let work_of = |is_on_collide: bool| -> usize {
        let stages = recipe.stages.iter().filter(|stage| (stage.role == Role::OnCollide) == is_on_collide);
        stages.map(|stage| stage.needs().work_outside_loops + stage.needs().work_in_loops).sum()
    };
    let certain = WORK_PER_PARTICLE + work_of(false);
    let contacts = if recipe.collides() { usize::from(MOST_CONTACTS) * (WORK_PER_CONTACT + work_of(true)) } else { 0 };
    let worst = certain + contacts + fuel as usize * work_per_pass(recipe);
    Work { certain: certain as u64 * u64::from(BLOCK), worst: worst as u64 * u64::from(BLOCK) }
}

/// A kernel with passes in it, and all that it runs with.
pub struct Dispatch<'a> {
    pub recipe: Recipe<'a>,
    pub segments: &'a [Segment],
    pub launch: Launch,
    pub bound: &'a Bound,
    pub level: &'a Level,
}

impl Pool {
    pub(super) fn dispatch(&self, gpu: &mut Gpu, dispatch: Dispatch) -> Option<()> {
        let Dispatch { recipe, segments, launch, bound, level } = dispatch;
        let mut launch = gpu.share(launch, segments, Grain::Particles);
        if launch.workgroups == 0 {
            return Some(());
        }
        let pipeline = self.link(gpu, recipe)?;
        let rows = recipe.stages.iter().map(|stage| gpu.rows(stage, level)).collect::<Option<Vec<u32>>>()?;
        launch.stages = gpu.upload(|words| words.extend(rows));
        launch.fuel = fuel(recipe, segments);
        launch.work_per_pass = work_per_pass(recipe) as u32;
        if recipe.reads_level() {
            launch.level = gpu.level(level, recipe.stages.iter().any(|stage| stage.needs().has_fields))?;
        }
        gpu.dispatch_in_parts(&pipeline, launch, bound, work_per_workgroup(recipe, launch.fuel));
        Some(())
    }

    /// Counts the living of some spans, and ranks their blocks.
    pub(super) fn count(&self, gpu: &mut Gpu, segments: &[Segment]) -> Option<()> {
        let memory = self.memory.as_ref()?;
        for (kernel, grain) in [("count_blocks", Grain::Blocks), ("rank_blocks", Grain::Segment)] {
            let launch = gpu.share(memory.launch(), segments, grain);
            gpu.run(kernel, launch, &memory.bound())?;
        }
        Some(())
    }

    /// Runs a queue by itself, on the living of its spans as they are.
    pub fn run_pass(&mut self, gpu: &mut Gpu, queue: &Queue, meanings: &[Meaning], level: &Level) -> Option<()> {
        let Some(kernel) = queue.kernel().filter(|_| queue.spans().any(|span| self.reach(span) > 0)) else {
            return Some(());
        };
        self.layout.admit(std::iter::once(kernel));
        self.fit(gpu)?;
        let memory = self.memory.as_ref()?;
        let extent = |span: SpanId| self.rooms.get(span).map_or(Extent::default(), |room| room.now);
        let mut segments: Vec<Segment> = queue.spans().map(|span| Segment::whole(span, extent(span))).collect();
        let stages = &[Stage { role: Role::Update, queue, meanings }];
        let recipe = Recipe { entry: Entry::Advance, stages, owner: None, defers: false };
        let launch = Launch { first_field: NONE, end_field: LENGTH, ..memory.launch() };
        self.dispatch(gpu, Dispatch { recipe, segments: &segments, launch, bound: &memory.bound(), level })?;
        segments.retain(|segment| segment.count > 0);
        self.count(gpu, &segments)
    }
}
