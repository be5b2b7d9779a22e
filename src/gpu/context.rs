//! A device, and the commands that wait to be submitted to it.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::{
    device::{Abilities, Buffer, Command, Commands, Device, Handle, LAUNCH_WORDS, Readback},
    shared::{self, BLOCK, Launch, PackedSpan, THREADS},
    tables::Tables,
    timing::{Account, Work},
};
use crate::{
    frame::{FREE_SHARE, THINNEST},
    words::SharedStruct,
};

pub const BANKS: usize = 3;
/// A kernel that strides through its items has at most this many workgroups.
const MOST_STRIDING: usize = 4096;
/// Past either of these, commands are submitted before more are added.
const MOST_COMMANDS: usize = 1024;
const MOST_UPLOADED: usize = 1 << 20;
const MOST_RECENT: usize = 64;
/// The most [`Work`] that one submission can come to. A slow GPU does that in well under the two seconds after which
/// Windows resets it.
const MOST_SUBMITTED: u64 = 5 << 34;
/// A GPU runs about this many threads side by side, so a dispatch of fewer workgroups than these takes as long.
const LEAST_WORKGROUPS: u32 = 64;
/// What one of the [`FIXED`] kernels counts as for each of its items.
const WORK_PER_ITEM: u64 = 64;

/// The kernels that are the same for every emitter.
const FIXED: [&str; 5] = [
    include_str!("wgsl/entries.wgsl"),
    include_str!("wgsl/spans.wgsl"),
    include_str!("wgsl/requests.wgsl"),
    include_str!("wgsl/collect.wgsl"),
    include_str!("wgsl/sprites.wgsl"),
];

pub struct Gpu {
    _available: super::Available,
    device: Box<dyn Device>,
    pub abilities: Abilities,
    /// Tells it from every other.
    pub(super) id: usize,
    commands: Commands,
    /// The most work that the commands since the last break can come to.
    submitted: u64,
    /// What dispatches are charged to, while an emitter takes its step.
    pub(super) account: Option<Account>,
    fixed: HashMap<&'static str, Handle>,
    /// The last used comes first. A reload finds here the kernels that it has not changed.
    recent: Vec<Recent>,
    /// Compaction goes through the first, and sorting through the second.
    scratch: [Option<Buffer>; 2],
    pub(super) tables: Tables,
    /// The words that pools and requests have, and may have.
    claimed: Arc<AtomicUsize>,
    most_claimed: usize,
}

struct Recent {
    source: String,
    entry: &'static str,
    pipeline: Handle,
}

/// The buffers of one dispatch, besides the tables.
#[derive(Clone, Default)]
pub struct Bound {
    pub state: Option<Buffer>,
    pub banks: [Option<Buffer>; BANKS],
    pub output: Option<Buffer>,
    pub entries: Option<Buffer>,
}

/// A share of the limit on the device's memory.
#[derive(Default)]
pub struct Claim {
    total: Arc<AtomicUsize>,
    words: usize,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.total.fetch_sub(self.words, Relaxed);
    }
}

/// What every kernel's source starts with.
pub fn prelude() -> String {
    let uploaded = [shared::Share::loader, shared::InstanceStep::loader, shared::Mailbox::loader, PackedSpan::loader];
    [
        shared::constants(),
        // Where the sprite of an empty place is. A look puts no sprite so far off.
        format!("const NOWHERE = {:e};\n", crate::effect::look::LARGEST),
        format!("const FREE_SHARE = {FREE_SHARE:e};\nconst THINNEST = {THINNEST:e};\n"),
        Launch::declaration(),
        uploaded.map(|loader| loader("uploaded_word")).concat(),
        shared::Request::loader("request_word"),
        shared::Request::storer("set_request_word"),
        include_str!("wgsl/bindings.wgsl").into(),
    ]
    .concat()
}

impl Gpu {
    pub fn new(device: Box<dyn Device>, most_bytes: usize) -> Self {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
        Self {
            _available: super::Available::assume(),
            abilities: device.abilities(),
            device,
            id: NEXT_ID.fetch_add(1, Relaxed),
            commands: Commands::default(),
            submitted: 0,
            account: None,
            fixed: HashMap::new(),
            recent: Vec::new(),
            scratch: [None, None],
            tables: Tables::default(),
            claimed: Arc::default(),
            most_claimed: most_bytes / size_of::<u32>(),
        }
    }

    pub fn failure(&mut self) -> Option<String> {
        self.device.failure()
    }

    pub fn is_drawn_elsewhere(&self) -> bool {
        self.device.is_drawn_elsewhere()
    }

    /// Makes a claim this large, unless that would pass the limit.
    pub(super) fn claim(&self, claim: &mut Claim, words: usize) -> Option<()> {
        (self.claimed.load(Relaxed) - claim.words + words <= self.most_claimed).then(|| {
            self.claimed.fetch_add(words, Relaxed);
            *claim = Claim { total: self.claimed.clone(), words };
        })
    }

    pub(super) fn buffer(&mut self, words: usize) -> Option<Buffer> {
        (words <= self.abilities.most_words).then(|| self.device.buffer(words.max(THREADS as usize)))?
    }

    /// Replaces a buffer with a larger one, unless it is large enough.
    pub(super) fn enlarge(&mut self, buffer: &mut Option<Buffer>, words: usize) -> Option<Buffer> {
        if buffer.as_ref().is_none_or(|buffer| buffer.words < words) {
            *buffer = self.buffer((words + words / 4).min(self.abilities.most_words).max(words));
        }
        buffer.clone()
    }

    /// What it holds lasts only until it is next asked for.
    pub(super) fn scratch(&mut self, which: Scratch, words: usize) -> Option<Buffer> {
        let mut buffer = self.scratch[which as usize].take();
        self.scratch[which as usize] = self.enlarge(&mut buffer, words);
        buffer
    }

    pub(super) fn pipeline(&mut self, source: String, entry: &'static str) -> Option<Handle> {
        let known = self.recent.iter().position(|recent| recent.entry == entry && recent.source == source);
        let recent = match known {
            Some(place) => self.recent.remove(place),
            None => Recent { pipeline: self.new_pipeline(&source, entry)?, source, entry },
        };
        self.recent.truncate(MOST_RECENT - 1);
        self.recent.insert(0, recent);
        Some(self.recent[0].pipeline.clone())
    }

    fn new_pipeline(&mut self, source: &str, entry: &str) -> Option<Handle> {
        self.account.iter_mut().for_each(|account| account.has_new_kernel = true);
        self.device.pipeline(source, entry)
    }

    pub(super) fn add(&mut self, command: Command) {
        self.commands.list.push(command);
    }

    pub(super) fn copy(&mut self, from: &Buffer, words: Range<usize>, to: &Buffer, at: usize) {
        self.add(Command::Copy { from: from.clone(), words, to: to.clone(), at });
    }

    pub(super) fn write(&mut self, to: &Buffer, at: usize, words: Vec<u32>) {
        self.add(Command::Write { to: to.clone(), at, words });
    }

    pub(super) fn clear(&mut self, buffer: &Buffer, words: Range<usize>) {
        self.add(Command::Clear { buffer: buffer.clone(), words });
    }

    pub(super) fn read(&mut self, from: &Buffer, words: Range<usize>) -> Readback {
        let readback = Readback::default();
        self.add(Command::Read { from: from.clone(), words, readback: readback.clone() });
        readback
    }

    /// Gives where the words that `add` adds are.
    pub(super) fn upload(&mut self, add: impl FnOnce(&mut Vec<u32>)) -> u32 {
        let start = self.commands.uploaded.len() as u32;
        add(&mut self.commands.uploaded);
        start
    }

    /// Dispatches a kernel whose workgroups don't depend on each other, in as many parts as their work needs. `each` is the
    /// work of one workgroup.
    pub(super) fn dispatch_in_parts(&mut self, pipeline: &Handle, launch: Launch, bound: &Bound, each: Work) {
        let most = (MOST_SUBMITTED / each.worst.max(1)).clamp(1, u32::MAX.into()) as u32;
        for first_workgroup in (0..launch.workgroups).step_by(most as usize) {
            let count = most.min(launch.workgroups - first_workgroup);
            let worst = each.worst * u64::from(count.max(LEAST_WORKGROUPS));
            let work = Work { certain: each.certain * u64::from(count), worst };
            let part = Launch { first_workgroup, workgroups: first_workgroup + count, ..launch };
            self.dispatch(pipeline.clone(), part, bound, work);
        }
    }

    fn dispatch(&mut self, pipeline: Handle, launch: Launch, bound: &Bound, work: Work) {
        if self.submitted > 0 && self.submitted + work.worst > MOST_SUBMITTED {
            self.add(Command::Break);
            self.submitted = 0;
        }
        self.submitted += work.worst;
        let timer = self.account.as_mut().map(|account| {
            account.add(work);
            account.timer.clone()
        });
        let launches = &mut self.commands.launches;
        let number = launches.len() / LAUNCH_WORDS;
        launch.write(launches);
        launches.resize((number + 1) * LAUNCH_WORDS, 0);
        let Bound { state, banks: [first, second, third], output, entries } = bound.clone();
        let buffers = [state, first, second, third, output, entries, self.tables.buffer.clone()];
        let workgroups = launch.workgroups - launch.first_workgroup;
        self.add(Command::Dispatch { pipeline, launch: number, workgroups, buffers, timer });
    }

    /// Dispatches one of the [`FIXED`] kernels.
    pub(super) fn run(&mut self, entry: &'static str, launch: Launch, bound: &Bound) -> Option<()> {
        if launch.workgroups > 0 {
            if !self.fixed.contains_key(entry) {
                let pipeline = self.new_pipeline(&(prelude() + &FIXED.concat()), entry)?;
                self.fixed.insert(entry, pipeline);
            }
            let work = u64::from(launch.workgroups) * u64::from(BLOCK) * WORK_PER_ITEM;
            self.dispatch(self.fixed[entry].clone(), launch, bound, Work { certain: work, worst: work });
        }
        Some(())
    }

    /// The same for one that strides through up to `items`.
    pub(super) fn run_over(&mut self, entry: &'static str, items: usize, launch: Launch, bound: &Bound) -> Option<()> {
        let workgroups = items.div_ceil(THREADS as usize).min(MOST_STRIDING) as u32;
        self.run(entry, Launch { workgroups, ..launch }, bound)
    }

    /// Nothing that has been uploaded may be referred to after this.
    pub fn submit(&mut self) {
        if !self.commands.list.is_empty() {
            self.device.submit(&self.commands);
        }
        self.submitted = 0;
        self.commands.list.clear();
        self.commands.launches.clear();
        self.commands.uploaded.clear();
    }

    pub fn submit_if_long(&mut self) {
        if self.commands.list.len() > MOST_COMMANDS || self.commands.uploaded.len() > MOST_UPLOADED {
            self.submit();
        }
    }

    pub fn poll(&mut self) {
        self.device.poll();
    }

    /// Submits, and waits for a readback. `None` if the device fails first.
    pub fn wait<'a>(&mut self, readback: &'a Readback) -> Option<&'a [u32]> {
        self.submit();
        let start = Instant::now();
        loop {
            self.poll();
            if readback.get().is_some() || self.failure().is_some() {
                return readback.get().map(Vec::as_slice);
            }
            std::thread::sleep((start.elapsed() / 32).min(Duration::from_millis(1)));
        }
    }

    /// Submits, and waits until all of that has been done or the device has failed.
    pub fn finish(&mut self) {
        if let Some(buffer) = self.scratch(Scratch::Columns, 1) {
            let readback = self.read(&buffer, 0..1);
            self.wait(&readback);
        }
    }

    /// Comes between steps. It frees what is no longer needed.
    pub fn tidy(&mut self) {
        self.tables.tidy();
        if self.claimed.load(Relaxed) == 0 {
            self.scratch = [None, None];
            self.tables = Tables::default();
        }
    }
}

#[derive(Clone, Copy)]
pub enum Scratch {
    Columns,
    Entries,
}
