//! Runs a queue on a store. Everything that a routine assumes is checked here, so this is the one way to reach one.

use std::{ops::Range, ptr::null_mut};

use super::{
    cpu::CpuBackend,
    kernel::{Kernel, Mode},
    linked::Linked,
    oracle::{Oracle, OracleMemory},
    queue::{Queue, Segment},
    reports::{Record, Report, Reports},
    routine::{Block, Buffers, Memory, RECORDS_PER_PAUSE, Table},
    supervision::{Inquiry, OutOfTime, Supervision},
};
use crate::{
    Sprite,
    clock::Budget,
    store::{Lanes, Store},
};

/// Most groups in a block. Threads share out blocks.
const LONGEST_BLOCK: usize = 128;
/// Groups of memory for the records of one call to a routine, and instructions that one call may run.
const RECORD_ROOM: usize = 512;
const WORK_PER_CALL: usize = 1 << 20;
/// Least work, in instructions on a group, that is worth handing to another thread.
const WORK_PER_PART: usize = 40_000;
/// What a loop is taken to multiply a tape's work by.
const USUAL_PASSES: usize = 8;
const PARTS_PER_THREAD: usize = 8;
/// The sprites that take as long to pack as a launch takes to start, and the fewest whose queues are worth sharing out.
const SPRITES_PER_LAUNCH: usize = 300;
const SPRITES_WORTH_SHARING: usize = 40_000;
/// Each part keeps its scratch memory for the next launch, unless a huge rule has made that memory more bytes than this.
const MOST_KEPT_SCRATCH: usize = 4 << 20;

/// What a launch must keep within.
pub struct Launch<'a> {
    pub budget: &'a mut Budget,
    /// Whether it stops when the budget runs out. The runtime's own work is bounded by the limit on particles.
    pub is_scripted: bool,
    /// Numbers that each segment's [limited](crate::ir::Reporting::Limited) actions may take.
    pub most_reported: usize,
    /// A kernel that has queries needs one.
    pub oracle: Option<&'a dyn Oracle>,
}

/// Memory that launches reuse, and what the last one reported.
#[derive(Default)]
pub struct LaunchMemory {
    blocks: Vec<Block>,
    tables: Vec<Table>,
    parts: Vec<Part>,
    parts_used: usize,
    /// By span, the number of the last launch that wrote to it.
    written_in: Vec<u64>,
    launches: u64,
    pub(super) to_compact: Vec<Range<usize>>,
}

/// Memory that packing sprites reuses.
#[derive(Default)]
pub struct PackMemory {
    /// One for each thread.
    launches: Vec<LaunchMemory>,
    places: Vec<Range<usize>>,
}

struct SpritesStart(*mut Sprite);

// SAFETY: the threads of a call that has borrowed the sprites write to different sprites.
unsafe impl Sync for SpritesStart {}

/// The memory of one thread's share of a launch.
#[derive(Default)]
struct Part {
    buffers: Buffers,
    oracle_memory: OracleMemory,
    reports: Reports,
    out_of_time: Option<OutOfTime>,
}

impl LaunchMemory {
    /// The actions of the last [`CpuBackend::update`], by segment, then by particle, then in the program's order.
    pub fn reports(&self) -> impl Iterator<Item = Report<'_>> {
        self.parts[..self.parts_used].iter().flat_map(|part| part.reports.iter())
    }

    /// How many more there were, past [`Launch::most_reported`].
    pub fn lost_reports(&self) -> u64 {
        self.parts[..self.parts_used].iter().map(|part| part.reports.lost).sum()
    }

    /// Divides a queue's spans into blocks. Gives how many groups they have.
    fn plan(&mut self, queue: &Queue, mode: Mode, store: &Store, linked: &Linked) -> usize {
        let longest = linked.groups_per_call().min(LONGEST_BLOCK);
        let segments = if mode == Mode::Packed { &[Segment { span: 0, first_sprite: 0 }] } else { &queue.segments[..] };
        // As locals, the spans and the list of blocks stay in registers.
        let (spans, mut blocks, mut total) = (store.spans(), std::mem::take(&mut self.blocks), 0);
        blocks.clear();
        for (segment, &Segment { span, first_sprite: mut sprite }) in (0..).zip(segments) {
            let span = &spans[span as usize];
            if (if mode == Mode::Ended { span.ended() } else { span.alive() }) == 0 {
                continue;
            }
            let Range { mut start, end } = span.groups();
            total += end - start;
            while end - start > longest {
                std::hint::cold_path();
                blocks.push(Block { start: start as u32, end: (start + longest) as u32, segment, sprite, ended: 0 });
                if mode == Mode::Sprites {
                    sprite += count_bits(&store.masks().live[start..][..longest]);
                }
                start += longest;
            }
            blocks.push(Block { start: start as u32, end: end as u32, segment, sprite, ended: 0 });
        }
        self.blocks = blocks;
        total
    }

    /// # Panics
    /// If a span is in the queue twice, since two threads could then write it at once.
    fn claim(&mut self, queue: &Queue, store: &Store) {
        self.launches += 1;
        self.written_in.resize(self.written_in.len().max(store.span_count()), 0);
        for span in queue.spans() {
            assert!(
                std::mem::replace(&mut self.written_in[span], self.launches) != self.launches,
                "a span is queued twice"
            );
        }
    }

    /// What a routine is handed, but for the masks and the sprites.
    fn memory(&mut self, kernel: &Kernel, linked: &Linked, queue: &Queue) -> Memory {
        self.tables.clear();
        self.tables.push(Table::new(queue.lookups.as_deref().unwrap_or_default()));
        self.tables.extend(queue.arrays.iter().map(|arrays| Table::new(arrays.words())));
        assert_eq!(queue.rows.len(), queue.len() * kernel.row_width, "the kernel was given other words");
        assert!(self.tables.len() > kernel.arrays && queue.rows.len() <= i32::MAX as usize);
        Memory {
            columns: linked.starts.as_ptr().cast(),
            selected: null_mut(),
            ended: null_mut(),
            rows: queue.rows.as_ptr(),
            row_width: kernel.row_width as u32,
            last_row: queue.len() as u32 - 1,
            tables: self.tables.as_ptr(),
            sprites: null_mut(),
        }
    }
}

#[inline(never)]
fn count_bits(masks: &[u16]) -> u32 {
    let (fours, rest) = masks.as_chunks::<4>();
    let in_fours: u32 = fours.iter().map(|&four| bytemuck::cast::<_, u64>(four).count_ones()).sum();
    in_fours + rest.iter().map(|bits| bits.count_ones()).sum::<u32>()
}

impl Linked {
    fn groups_per_call(&self) -> usize {
        (WORK_PER_CALL / (self.needs.work + 1))
            .min(RECORD_ROOM.checked_div(self.needs.record_size).unwrap_or(usize::MAX))
            .max(1)
    }

    /// Runs blocks in order, a few at a time, and hands over their records. It stops if `budget` runs out.
    ///
    /// # Safety
    /// The blocks are from [`LaunchMemory::plan`], and meet the contract of [`Routine::run`](super::routine::Routine::run).
    unsafe fn run(
        &self,
        memory: &Memory,
        mut blocks: &mut [Block],
        buffers: &mut Buffers,
        mut supervision: Supervision<impl FnMut(Record)>,
    ) -> Result<(), OutOfTime> {
        let most = self.groups_per_call();
        let records = most + if self.needs.has_loops { RECORDS_PER_PAUSE + 1 } else { 0 };
        buffers.records.resize(buffers.records.len().max(records * self.needs.record_size), Lanes::default());
        let mut work = 0;
        while !blocks.is_empty() {
            let mut groups = 0;
            let fits = |block: &&Block| {
                groups += (block.end - block.start) as usize;
                groups <= most
            };
            let call = blocks.split_off_mut(..blocks.iter().take_while(fits).count()).unwrap_or_default();
            // SAFETY: by this function's contract, and there is room for a record of each of the groups.
            let filled = unsafe { self.routine().run(memory, call, buffers, &mut supervision) };
            supervision.take(&buffers.records[..filled]);
            work += groups * self.needs.work;
            if work >= WORK_PER_CALL || self.needs.has_loops || self.needs.has_questions {
                supervision.check_time()?;
            }
            work %= WORK_PER_CALL;
        }
        Ok(())
    }
}

impl CpuBackend {
    /// Calls `run` on each thread's share of the blocks.
    fn share(&self, memory: &mut LaunchMemory, work: usize, run: impl Fn(&mut [Block], &mut Part) + Sync) {
        let is_shared = self.threads.count() > 1 && work >= self.worth_sharing;
        let most = if is_shared { self.threads.count() * PARTS_PER_THREAD } else { 1 };
        let size = memory.blocks.len().div_ceil((work / WORK_PER_PART).clamp(1, most)).max(1);
        memory.parts_used = memory.blocks.len().div_ceil(size);
        memory.parts.resize_with(memory.parts.len().max(memory.parts_used), Part::default);
        let shares = memory.blocks.chunks_mut(size).zip(&mut memory.parts);
        self.threads.for_each(memory.parts_used > 1, shares, |(blocks, part)| run(blocks, part));
    }

    /// Runs a queue whose kernel may change particles, end their lives and report actions.
    pub fn update(
        &self,
        queue: &Queue,
        store: &mut Store,
        launch: Launch,
        memory: &mut LaunchMemory,
    ) -> Result<(), OutOfTime> {
        memory.parts_used = 0;
        let Some(kernel) = queue.kernel() else { return Ok(()) };
        let mode = kernel.mode;
        let mut linked = kernel.linked_for(&store.columns, self);
        let linked = linked.get_or_insert_with(|| {
            let mut link = || kernel.link_to_write(&mut store.columns, self);
            if launch.is_scripted && kernel.is_linked_often() { link() } else { launch.budget.uncharged(link) }
        });
        assert!(matches!(mode, Mode::Living | Mode::Packed) || mode == Mode::Ended && !linked.needs.writes);
        let groups = memory.plan(queue, mode, store, linked);
        if linked.begin_launch(groups, memory.blocks.len(), self) {
            launch.budget.uncharged(|| kernel.unroll(linked, &store.columns, self));
        }
        if mode == Mode::Living && self.threads.count() > 1 {
            memory.claim(queue, store);
        }

        let (_, masks) = store.open();
        let ended = masks.ended.as_mut_ptr();
        let selected = if mode == Mode::Ended { ended } else { masks.live.as_mut_ptr() };
        let shared = Memory { selected, ended, ..memory.memory(kernel, linked, queue) };
        let budget = launch.is_scripted.then_some(&*launch.budget);
        let passes = if linked.needs.has_loops { USUAL_PASSES } else { 1 };
        let blocks_in_all = memory.blocks.len();
        self.share(memory, groups * linked.needs.work * passes, |blocks, part| {
            part.reports.clear();
            // No part starts once the time is up, or else each would add its own overrun.
            if blocks.len() < blocks_in_all && budget.is_some_and(Budget::is_spent) {
                part.out_of_time = Some(OutOfTime::default());
                return;
            }
            let report = |record: Record| part.reports.add(record, kernel.plan(), queue, launch.most_reported);
            part.oracle_memory.known = 0;
            let memory = &mut part.oracle_memory;
            let inquiry = launch.oracle.map(|oracle| Inquiry { questions: &linked.lowered.questions, oracle, memory });
            let supervision = Supervision::new(budget, inquiry, linked, report);
            // SAFETY: the store is borrowed mutably, its spans lie within its columns and masks and apart from each
            // other, and if there are threads then none is queued twice.
            part.out_of_time = unsafe { linked.run(&shared, blocks, &mut part.buffers, supervision) }.err();
            if part.out_of_time.is_none() && !part.reports.is_empty() {
                part.reports.put_in_order(kernel.plan());
            }
            if size_of_val(&*part.buffers.scratch) > MOST_KEPT_SCRATCH {
                part.buffers.scratch = Vec::new();
            }
        });

        for block in memory.blocks.iter().filter(|_| linked.needs.ends_lives) {
            store.count_ended(if mode == Mode::Packed { 0 } else { queue.span(block.segment as usize) }, block.ended);
        }
        let overruns = memory.parts[..memory.parts_used].iter().filter_map(|part| part.out_of_time);
        overruns.min_by_key(|overrun| overrun.in_loop.is_none()).map_or(Ok(()), Err)
    }

    /// Runs a queue whose kernel only reads, and hands over the exports of each group that has a live particle.
    pub fn read(&self, queue: &Queue, store: &Store, memory: &mut LaunchMemory, visit: impl FnMut(Record)) {
        let Some(kernel) = queue.kernel() else { return };
        let mut linked = kernel.linked_for(&store.columns, self);
        let linked = linked.get_or_insert_with(|| kernel.link_to_read(&store.columns, self));
        assert!(kernel.mode == Mode::Living && !linked.needs.writes);
        if linked.begin_launch(memory.plan(queue, Mode::Living, store, linked), memory.blocks.len(), self) {
            kernel.unroll(linked, &store.columns, self);
        }
        let shared =
            Memory { selected: store.masks().live.as_ptr().cast_mut(), ..memory.memory(kernel, linked, queue) };
        memory.parts.resize_with(memory.parts.len().max(1), Part::default);
        let supervision = Supervision::new(None, None, linked, visit);
        // SAFETY: the store is borrowed, its spans lie within its columns and masks, and the tape writes to neither.
        _ = unsafe { linked.run(&shared, &mut memory.blocks, &mut memory.parts[0].buffers, supervision) };
    }

    /// Writes a sprite for each live particle of some queues, from each segment's first sprite on.
    ///
    /// # Panics
    /// If the segments' sprites overlap or don't fit, or are out of order within a queue.
    pub fn pack<'a>(
        &self,
        queues: impl DoubleEndedIterator<Item = (&'a Queue, &'a Store)> + ExactSizeIterator + Clone + Send,
        PackMemory { launches, places }: &mut PackMemory,
        sprites: &mut [Sprite],
    ) {
        let places_of = |(queue, store): (&'a Queue, &'a Store)| {
            let segments = queue.segments.iter().map(|segment| (segment.first_sprite as usize, segment.span as usize));
            segments.map(move |(first, span)| first..first + store.span(span).alive())
        };
        let count = sprites.len().min(u32::MAX as usize);
        let check = |end: usize, places: Range<usize>| {
            assert!(end <= places.start && places.end <= count, "two segments' sprites overlap, or they don't fit");
            places.end
        };
        let is_large = self.threads.count() > 1
            && queues.len() > 1
            && count + queues.len() * SPRITES_PER_LAUNCH >= SPRITES_WORTH_SHARING;
        if is_large {
            places.clear();
            places.extend(queues.clone().flat_map(places_of));
            places.sort_by_key(|places| places.start);
            places.iter().cloned().fold(0, check);
        }
        let sprites = SpritesStart(sprites.as_mut_ptr());
        self.threads.run_jobs(is_large, queues, launches, |memory, _, (queue, store)| {
            places_of((queue, store)).fold(0, check);
            // SAFETY: the segments' sprites fit, and are apart from each other and from those of any other thread.
            unsafe { self.pack_queue(queue, store, memory, &sprites) };
        });
    }

    /// # Safety
    /// Each segment's sprites are this call's to write.
    unsafe fn pack_queue(&self, queue: &Queue, store: &Store, memory: &mut LaunchMemory, sprites: &SpritesStart) {
        let Some(kernel) = queue.kernel() else { return };
        let mut linked = kernel.linked_for(&store.columns, self);
        let linked = linked.get_or_insert_with(|| kernel.link_to_read(&store.columns, self));
        assert!(kernel.mode == Mode::Sprites && !linked.needs.writes);
        let groups = memory.plan(queue, Mode::Sprites, store, linked);
        if linked.begin_launch(groups, memory.blocks.len(), self) {
            kernel.unroll(linked, &store.columns, self);
        }
        let selected = store.masks().live.as_ptr().cast_mut();
        let shared = Memory { selected, sprites: sprites.0, ..memory.memory(kernel, linked, queue) };
        self.share(memory, groups * (linked.needs.work + 2 * size_of::<Sprite>()), |blocks, part| {
            // SAFETY: as for `read`. A span has as many live bits as it counts, so the blocks' sprites are apart.
            _ = unsafe { linked.run(&shared, blocks, &mut part.buffers, Supervision::new(None, None, linked, |_| ())) };
        });
    }
}
