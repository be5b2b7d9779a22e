//! One step of one emitter on a device, for all its queued instances.

use super::{
    context::{Bound, Gpu, Scratch},
    launch::{Dispatch, Grain, Segment},
    pool::{Extent, Memory, Pool},
    requests::{Calls, Requests},
    shared::{InstanceStep, LENGTH, Launch, NONE, OLD_LENGTH, THREADS},
    sort,
    source::{Entry, Owner, Recipe, Role, Stage},
};
use crate::{
    backend::Queue,
    effect::{Emitter, Meaning, Pass, Region},
    level::Level,
    words::SharedStruct,
};

/// An instance that waits for its step. Its room has been [reserved](Pool::reserve).
pub struct QueuedInstance {
    /// What only the pool knows is filled in later.
    pub step: InstanceStep,
    pub calls: Calls,
    pub region: Option<Region>,
    pub most_births: usize,
}

pub struct StepJob<'a> {
    /// All the effect's, and which this is.
    pub emitters: &'a [Emitter],
    pub index: usize,
    pub instances: &'a [QueuedInstance],
    /// These have a segment for each of those, or none. `measuring` is for a radius that follows the size.
    pub passes: [(&'a Queue, &'a [Meaning]); Pass::ALL.len()],
    pub measuring: &'a Queue,
    pub requests: &'a Requests,
    pub level: &'a Level,
}

impl<'a> StepJob<'a> {
    /// `update` moves particles, or runs the rule of that name, or both.
    fn stages(&self, entry: Entry, update: Pass, has_end: bool) -> Vec<Stage<'a>> {
        let stage = |role, pass: Pass| {
            let (queue, meanings) = self.passes[pass as usize];
            Stage { role, queue, meanings }
        };
        let start = [stage(Role::Keys, Pass::Keys), stage(Role::Spawn, Pass::Spawn)];
        let measure = Stage { role: Role::Measure, queue: self.measuring, meanings: &[] };
        let end = [measure, stage(Role::OnCollide, Pass::OnCollide), stage(Role::OnDeath, Pass::OnDeath)];
        let start = start.into_iter().filter(|_| entry == Entry::GiveBirth);
        let all = start.chain([stage(Role::Update, update)]).chain(end.into_iter().filter(|_| has_end));
        all.filter(|stage| !stage.queue.is_empty()).collect()
    }
}

/// A job that is being turned into commands.
struct Stepping<'a> {
    pool: &'a Pool,
    memory: &'a Memory,
    job: &'a StepJob<'a>,
    /// Where each span is after compaction.
    spans: Vec<Segment>,
    launch: Launch,
    bound: Bound,
}

impl Pool {
    /// `None` if the device has no room for something that it needs.
    pub fn step(&mut self, gpu: &mut Gpu, job: &StepJob) -> Option<()> {
        gpu.account = Some(std::mem::take(&mut self.account));
        let outcome = self.encode_step(gpu, job);
        self.account = gpu.account.take().expect("it has been set");
        outcome
    }

    fn encode_step(&mut self, gpu: &mut Gpu, job: &StepJob) -> Option<()> {
        let (rebasing, meanings) = job.passes[Pass::Rebase as usize];
        self.run_pass(gpu, rebasing, meanings, job.level)?;
        let memory = self.memory.as_ref()?;
        let spans = job.instances.iter().map(|queued| queued.step.span as usize);
        let launch = Launch { details: self.upload_steps(gpu, job)?, ..job.requests.launch(memory.launch()) };
        let mut stepping = Stepping {
            pool: self,
            memory,
            job,
            spans: spans.clone().map(|span| Segment::whole(span, self.rooms[span].next)).collect(),
            launch,
            bound: job.requests.bind(memory.bound()),
        };
        stepping.make_room(gpu)?;
        let outcome = stepping.advance(gpu);
        let counted = stepping.pool.count(gpu, &stepping.spans);
        spans.for_each(|span| self.rooms[span].arrive());
        outcome.and(counted)
    }

    fn upload_steps(&self, gpu: &mut Gpu, job: &StepJob) -> Option<u32> {
        let mut steps = Vec::new();
        for QueuedInstance { step, calls, region, .. } in job.instances {
            let room = &self.rooms[step.span as usize];
            let step = InstanceStep {
                first: room.next.first,
                reach: room.next.reach,
                moves: room.moves(),
                calls: gpu.upload(|words| calls.write(words)),
                call_count: calls.count() as u32,
                region: region.as_ref().map_or(Some(NONE), |region| gpu.region(region))?,
                ..*step
            };
            step.write(&mut steps);
        }
        Some(gpu.upload(|words| words.append(&mut steps)))
    }
}

impl Stepping<'_> {
    /// Counts the births, removes those that make way for them, and compacts the spans that need it.
    fn make_room(&self, gpu: &mut Gpu) -> Option<()> {
        let scratch = gpu.scratch(Scratch::Columns, self.memory.banks[0].words)?;
        let count = self.spans.len() as u32;
        gpu.run("plan", Launch { count, workgroups: count.div_ceil(THREADS), ..self.launch }, &self.bound)?;

        let as_it_was = |&Segment { span, extent: next, .. }: &Segment| {
            let room = &self.pool.rooms[span];
            let reach = if room.moves() { room.now.reach } else { room.now.reach.max(next.reach) };
            Segment::whole(span, Extent { reach, ..room.now })
        };
        let before: Vec<Segment> = self.spans.iter().map(as_it_was).collect();
        let dismissing = gpu.share(self.launch, &before, Grain::Blocks);
        gpu.run("dismiss", dismissing, &self.bound)?;

        let [gathering, putting] = [&before, &self.spans].map(|spans| gpu.share(self.launch, spans, Grain::Particles));
        let banks = self.memory.banks.iter().zip(self.memory.slots.chunks(self.memory.shape.slots_per_bank));
        for (number, (bank, slots)) in banks.enumerate() {
            let banks = [Some(bank.clone()), None, None];
            let bound = Bound { banks, output: Some(scratch.clone()), ..self.memory.bound() };
            let slots = slots.len() as u32;
            let is_last = number + 1 == self.memory.banks.len();
            gpu.run("gather", Launch { slots, ..gathering }, &bound)?;
            gpu.run("put_back", Launch { slots, value: is_last.into(), ..putting }, &bound)?;
        }
        Some(())
    }

    fn advance(&mut self, gpu: &mut Gpu) -> Option<()> {
        let Some(neighbors) = self.emitter().neighbors.filter(|_| self.emitter().moves_first()) else {
            self.run(gpu, Entry::Advance, Pass::Update)?;
            return self.run(gpu, Entry::GiveBirth, Pass::FirstUpdate);
        };
        self.run(gpu, Entry::Advance, Pass::Motion)?;
        self.run(gpu, Entry::GiveBirth, Pass::FirstMotion)?;
        self.sort_by_cell(gpu, neighbors.radius)?;
        self.run(gpu, Entry::Advance, Pass::Update)?;
        self.run(gpu, Entry::Advance, Pass::FirstUpdate)
    }

    fn emitter(&self) -> &Emitter {
        &self.job.emitters[self.job.index]
    }

    fn run(&self, gpu: &mut Gpu, entry: Entry, update: Pass) -> Option<()> {
        let has_end = update != Pass::Motion;
        let stages = &self.job.stages(entry, update, has_end);
        let owner = has_end.then_some(Owner { emitters: self.job.emitters, index: self.job.index });
        let recipe = Recipe { entry, stages, owner, defers: matches!(update, Pass::Motion | Pass::FirstMotion) };
        let is_for_newborns = update.is_for_newborns();
        let [first_field, end_field] = if is_for_newborns { [OLD_LENGTH, LENGTH] } else { [NONE, OLD_LENGTH] };
        let part = |(&segment, queued): (&Segment, &QueuedInstance)| {
            let most = if is_for_newborns { queued.most_births } else { self.pool.reach(segment.span) };
            Segment { count: segment.count.min(most), ..segment }
        };
        let segments: &Vec<Segment> = &self.spans.iter().zip(self.job.instances).map(part).collect();
        let launch = Launch { first_field, end_field, ..self.launch };
        self.pool.dispatch(gpu, Dispatch { recipe, segments, launch, bound: &self.bound, level: self.job.level })
    }

    /// From here on, the entries are the particles in the order of a grid's cells, and not the requests.
    fn sort_by_cell(&mut self, gpu: &mut Gpu, radius: f32) -> Option<()> {
        self.pool.count(gpu, &self.spans)?;
        let room = self.spans.iter().map(|segment| segment.count).sum();
        let entries = gpu.scratch(Scratch::Entries, sort::words_for(room))?;
        gpu.forget_entries(&entries);
        self.launch.entry_room = room as u32;
        self.bound.entries = Some(entries.clone());
        let launch = gpu.share(Launch { value: radius.to_bits(), ..self.launch }, &self.spans, Grain::Particles);
        gpu.run("list_by_cell", launch, &self.bound)?;
        gpu.sort(&entries, room)
    }
}
