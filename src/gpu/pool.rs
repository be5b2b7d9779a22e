//! The particles of one emitter on a device, for all its instances.
//!
//! As in a store, each instance has a span, in birth order. Each stored column has a *slot*. The slots are shared among a
//! few buffers, the *banks*, because one binding can be only so large.

use std::ops::Range;

use parking_lot::Mutex;
use range_alloc::RangeAllocator;

use super::{
    context::{BANKS, Bound, Claim, Gpu},
    device::Buffer,
    layout::Layout,
    shared::{BLOCK, BLOCK_WORDS, FAULT_COLUMNS, Launch, SPAN_WORDS},
    source::Linked,
    timing::Account,
};
use crate::{ir::Column, store::SpanId};

/// Added to the length of a column, so that the same place in each doesn't compete for one set of a cache.
const SKEW: usize = 32;

pub struct Pool {
    pub layout: Layout,
    /// The most words that a particle takes in any one of a frame's buffers.
    drawn_words: usize,
    blocks: RangeAllocator<u32>,
    /// By span.
    pub(super) rooms: Vec<Room>,
    pub(super) memory: Option<Memory>,
    claim: Claim,
    pub(super) account: Account,
    pub(super) linked: Mutex<Vec<Linked>>,
}

/// Some places of a pool.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Extent {
    pub first: u32,
    /// No more than this many are in use.
    pub reach: u32,
}

#[derive(Clone, Default)]
pub struct Room {
    blocks: Range<u32>,
    /// Where its particles are, and where they will be after its next step.
    pub now: Extent,
    pub next: Extent,
    /// Whether its blocks have been exchanged since its last step. The new ones may start at the same place, but until
    /// that step they can still hold the particles of another span that is moving away.
    has_new_blocks: bool,
}

impl Room {
    /// Whether its next step must copy its particles from where they are to where they will be.
    pub fn moves(&self) -> bool {
        self.has_new_blocks || self.now.reach == 0
    }

    /// Its particles are now where they were to be.
    pub fn arrive(&mut self) {
        self.now = self.next;
        self.has_new_blocks = false;
    }
}

pub struct Memory {
    pub state: Buffer,
    pub banks: Vec<Buffer>,
    /// The column in each.
    pub slots: Vec<Column>,
    pub shape: Shape,
    /// That of the layout that it was made for.
    version: u64,
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// The words before the first span's in the state.
    pub head: usize,
    pub spans: usize,
    pub blocks: usize,
    pub slots_per_bank: usize,
}

impl Shape {
    pub fn stride(&self) -> usize {
        self.blocks * BLOCK as usize + SKEW
    }

    /// These two are in the state.
    pub fn start_of_span(&self, span: SpanId) -> usize {
        self.head + span * SPAN_WORDS as usize
    }

    pub fn start_of_block(&self, block: usize) -> usize {
        self.start_of_span(self.spans) + block * BLOCK_WORDS as usize
    }
}

impl Memory {
    /// A slot's bank, and where it starts in that.
    pub fn find(&self, slot: usize) -> (&Buffer, usize) {
        (&self.banks[slot / self.shape.slots_per_bank], slot % self.shape.slots_per_bank * self.shape.stride())
    }

    pub fn bound(&self) -> Bound {
        let banks = std::array::from_fn(|bank| self.banks.get(bank).cloned());
        Bound { state: Some(self.state.clone()), banks, ..Bound::default() }
    }

    pub fn launch(&self) -> Launch {
        Launch {
            spans: self.shape.head as u32,
            blocks: self.shape.start_of_block(0) as u32,
            stride: self.shape.stride() as u32,
            slots: self.slots.len() as u32,
            slots_per_bank: self.shape.slots_per_bank as u32,
            ..Launch::default()
        }
    }
}

impl Pool {
    /// `usual` has the word that each column most likely has in all particles.
    pub fn new(usual: impl Iterator<Item = u32>, drawn_words: usize) -> Self {
        Self {
            layout: Layout::new(usual),
            drawn_words,
            blocks: RangeAllocator::new(0..1),
            rooms: Vec::new(),
            memory: None,
            claim: Claim::default(),
            account: Account::default(),
            linked: Mutex::default(),
        }
    }

    /// How many places a span may have in use.
    pub fn reach(&self, span: SpanId) -> usize {
        self.rooms.get(span).map_or(0, |room| room.now.reach as usize)
    }

    /// The most that all spans may have in use, before or after their next steps.
    pub fn places(&self) -> usize {
        self.rooms.iter().map(|room| room.now.reach.max(room.next.reach) as usize).sum()
    }

    /// Frees a span's places. It must not be queued.
    pub fn release(&mut self, span: SpanId) {
        let Some(room) = self.rooms.get_mut(span).map(std::mem::take) else { return };
        if !room.blocks.is_empty() {
            self.blocks.free_range(room.blocks);
        }
        if self.blocks.is_empty() {
            self.blocks = RangeAllocator::new(0..1);
            self.memory = None;
            self.claim = Claim::default();
        }
    }

    /// Makes room for a span to have `most_alive` after its next step, in all the columns that vary. If that fails, the
    /// pool is fit only to finish what is queued, and to be downloaded.
    pub fn reserve(&mut self, gpu: &mut Gpu, span: SpanId, most_alive: usize) -> Option<()> {
        self.rooms.resize(self.rooms.len().max(span + 1), Room::default());
        let most_blocks = self.most_blocks(gpu);
        let most_places = most_blocks * BLOCK as usize;
        // The quarter more is for the dead, so that compacting is rare.
        let reach = Some((most_alive + most_alive / 4).min(most_places)).filter(|&reach| reach >= most_alive)?;
        let needed = reach.div_ceil(BLOCK as usize).max(1);
        if needed > self.rooms[span].blocks.len() {
            let old = std::mem::take(&mut self.rooms[span].blocks);
            let wanted = if old.is_empty() { needed } else { (needed + needed / 2).min(most_blocks) };
            Some(old).filter(|old| !old.is_empty()).into_iter().for_each(|old| self.blocks.free_range(old));
            self.rooms[span].blocks = self.allocate(wanted as u32, most_blocks)?;
            self.rooms[span].has_new_blocks = true;
        }
        let room = &mut self.rooms[span];
        room.next = Extent { first: room.blocks.start * BLOCK, reach: reach as u32 };
        self.fit(gpu)
    }

    fn most_blocks(&self, gpu: &Gpu) -> usize {
        let words_per_place = self.layout.stored().count().div_ceil(BANKS).max(self.drawn_words);
        (gpu.abilities.most_words / words_per_place).saturating_sub(SKEW) / BLOCK as usize
    }

    fn allocate(&mut self, blocks: u32, most_blocks: usize) -> Option<Range<u32>> {
        self.blocks.allocate_range(blocks).ok().or_else(|| {
            let end = self.blocks.initial_range().end;
            let used = self.blocks.allocated_ranges().last().map_or(0, |last| last.end);
            self.blocks.grow_to((used + blocks).max(end + end / 2).min(most_blocks as u32).max(end + 1));
            self.blocks.allocate_range(blocks).ok()
        })
    }

    /// Makes the buffers suit the layout and the rooms.
    pub fn fit(&mut self, gpu: &mut Gpu) -> Option<()> {
        let blocks = self.blocks.initial_range().end as usize;
        let has_room = |memory: &Memory| memory.shape.blocks == blocks && memory.shape.spans >= self.rooms.len();
        if self.memory.as_ref().is_some_and(|memory| has_room(memory) && memory.version == self.layout.version()) {
            return Some(());
        }
        let mut slots = self.memory.as_ref().map_or(Vec::new(), |old| old.slots.clone());
        let old_slots = slots.len();
        slots.extend(self.layout.stored().filter(|column| !slots.contains(column)).collect::<Vec<_>>());
        if let Some(memory) = self.memory.as_mut().filter(|memory| has_room(memory) && slots.len() == old_slots) {
            memory.version = self.layout.version();
            return Some(());
        }
        let head = FAULT_COLUMNS as usize + 2 * self.layout.count();
        let mut shape = Shape { head, spans: self.rooms.len().next_power_of_two(), blocks, slots_per_bank: 0 };
        shape.slots_per_bank = (gpu.abilities.most_words / shape.stride()).min(slots.len());
        if shape.slots_per_bank * BANKS < slots.len() {
            return None;
        }
        gpu.claim(&mut self.claim, slots.len() * shape.stride() + shape.start_of_block(blocks))?;
        let banks = slots.chunks(shape.slots_per_bank).map(|bank| gpu.buffer(bank.len() * shape.stride()));
        let banks = banks.collect::<Option<_>>()?;
        let state = gpu.buffer(shape.start_of_block(blocks))?;
        let new = Memory { state, banks, slots, shape, version: self.layout.version() };
        if let Some(old) = &self.memory {
            self.move_between(gpu, old, &new)?;
        }
        self.memory = Some(new);
        Some(())
    }

    fn move_between(&self, gpu: &mut Gpu, old: &Memory, new: &Memory) -> Option<()> {
        let blocks = old.shape.start_of_block(0)..old.shape.start_of_block(old.shape.blocks);
        gpu.copy(&old.state, 0..blocks.start, &new.state, 0);
        gpu.copy(&old.state, blocks, &new.state, new.shape.start_of_block(0));
        let places = old.shape.stride();
        for (slot, &column) in new.slots.iter().enumerate() {
            let (bank, start) = new.find(slot);
            if slot < old.slots.len() {
                let (old_bank, old_start) = old.find(slot);
                gpu.copy(old_bank, old_start..old_start + places, bank, start);
            } else {
                let value = self.layout.usual(column);
                let launch = Launch { count: places as u32, details: start as u32, value, ..Launch::default() };
                gpu.run_over("fill", places, launch, &Bound { output: Some(bank.clone()), ..Bound::default() })?;
            }
        }
        Some(())
    }
}
