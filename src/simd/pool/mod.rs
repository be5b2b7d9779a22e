//! Particles in columns, in birth order. The dead keep their place, masked out, until enough gather to be worth
//! squeezing out.

mod calendar;
mod moving;

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::{LANES, prefetch, set_bits};
use crate::ir::{Column, column};

/// A column that has had one value in every particle so far is only that value.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Slot {
    /// Where it is stored, in pairs of floats from the first column, or `ABSENT`.
    pub offset: u32,
    pub fill: f32,
}

impl Slot {
    /// Where it is stored, in floats.
    #[inline(always)]
    fn first(self) -> usize {
        2 * self.offset as usize
    }
}

/// A bit for one of the first 64 columns, and none for the others.
#[inline(always)]
pub(super) fn bit(column: Column) -> u64 {
    1u64.unbounded_shl(column as u32)
}

const ABSENT: u32 = u32::MAX;
const UNSET: Slot = Slot { offset: ABSENT, fill: 0.0 };

#[derive(Default)]
pub struct Pool {
    /// The `stored` columns, each `stride` long, from `start`, which is aligned to a cache line.
    data: Vec<f32>,
    start: u32,
    stored: u32,
    stride: usize,
    /// The [`bit`] of each stored column.
    layout: u64,
    slots: Vec<Slot>,
    /// A bit for each live particle. No bit is set from `len` on.
    live: Vec<u16>,
    len: usize,
    alive: usize,
    calendar: Option<Box<calendar::Calendar>>,
}

impl Pool {
    pub fn new(columns: usize) -> Self {
        Self { slots: vec![UNSET; columns], ..Self::default() }
    }

    /// Empties the pool for another use, with every column 0. Keeps its memory unless that is large.
    pub fn reset(&mut self, columns: usize) {
        if self.data.len() > 1 << 22 && self.len < self.stride / 4 {
            *self = Self::default();
        }
        self.slots.resize(columns, UNSET);
        self.slots.fill(UNSET);
        self.vacate();
        (self.stored, self.layout) = (0, 0);
    }

    /// Forgets who is in which place.
    #[inline]
    fn vacate(&mut self) {
        self.live.clear();
        self.calendar.iter_mut().for_each(|calendar| calendar.places = 0);
        (self.len, self.alive) = (0, 0);
    }

    #[inline(always)]
    fn start(&self) -> usize {
        self.start as usize
    }

    /// Where the stored columns are in `data`.
    fn span(&self) -> Range<usize> {
        self.start()..self.start() + self.count() * self.stride
    }

    /// How many columns are stored.
    #[inline(always)]
    fn count(&self) -> usize {
        self.stored as usize
    }

    /// Places in use, by the living and the dead.
    #[inline]
    pub fn places(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn alive(&self) -> usize {
        self.alive
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn groups(&self) -> Range<usize> {
        0..self.live.len()
    }

    #[inline]
    pub fn live_bits(&self) -> &[u16] {
        &self.live
    }

    #[inline]
    pub fn is_live(&self, at: usize) -> bool {
        self.live[at / LANES] >> (at % LANES) & 1 != 0
    }

    /// The places of the living, oldest first.
    pub fn living(&self) -> impl Iterator<Item = usize> {
        self.live.iter().enumerate().flat_map(|(group, &bits)| set_bits(bits).map(move |lane| group * LANES + lane))
    }

    /// The value that every particle has in `column`, unless they vary.
    #[inline]
    pub fn shared(&self, column: Column) -> Option<f32> {
        let slot = self.slots[column];
        (slot.offset == ABSENT).then_some(slot.fill)
    }

    /// A stored column, in whole groups.
    #[inline]
    pub fn stored(&self, column: Column) -> Option<&[f32]> {
        let slot = self.slots[column];
        (slot.offset != ABSENT).then(|| &self.data[self.start() + slot.first()..][..self.live.len() * LANES])
    }

    #[inline]
    pub fn get(&self, column: Column, at: usize) -> f32 {
        match self.slots[column] {
            Slot { offset: ABSENT, fill } => fill,
            slot => self.data[self.start() + slot.first() + at],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, column: Column, at: usize, value: f32) {
        if self.shared(column).is_none_or(|fill| fill.to_bits() != value.to_bits()) {
            self.column_mut(column)[at] = value;
        }
    }

    #[inline(always)]
    pub(super) fn set_group(&mut self, column: Column, group: usize, values: [f32; LANES]) {
        self.column_mut(column).as_chunks_mut().0[group] = values;
    }

    /// Gives every particle `value`.
    #[inline(always)]
    pub fn fill(&mut self, column: Column, value: f32) {
        match self.slots[column].offset {
            ABSENT => self.slots[column].fill = value,
            _ => self.column_mut(column).fill(value),
        }
    }

    /// A column to write to, in whole groups. It is stored from now on.
    #[inline(always)]
    pub fn column_mut(&mut self, column: Column) -> &mut [f32] {
        self.ensure(column);
        let first = self.start() + self.slots[column].first();
        &mut self.data[first..][..self.live.len() * LANES]
    }

    /// Makes sure that a column is stored.
    #[inline(always)]
    pub(super) fn ensure(&mut self, column: Column) {
        if self.slots[column].offset == ABSENT {
            self.store(column);
        }
    }

    fn store(&mut self, column: Column) {
        if self.stride == 0 || self.stride * (self.count() + 1) + LANES > self.data.len() {
            self.lay_out(self.stride.max(LANES), self.count() + 1);
        }
        self.slots[column].offset = (self.count() * self.stride / 2) as u32;
        let (slot, first) = (self.slots[column], self.start() + self.slots[column].first());
        self.layout |= bit(column);
        match self.data[first..][..self.live.len() * LANES].as_chunks_mut().0 {
            [only] => *only = [slot.fill; LANES],
            groups => groups.fill([slot.fill; LANES]),
        }
        self.stored += 1;
    }

    /// Makes room for `columns` of `stride` places, moving the stored ones within the one allocation.
    #[cold]
    fn lay_out(&mut self, stride: usize, columns: usize) {
        let needed = stride * columns + LANES;
        assert!(needed / 2 < ABSENT as usize, "a pool can't hold more than 32 GiB");
        if needed > self.data.len() {
            self.data.reserve_exact(needed - self.data.len());
            self.data.resize(needed, 0.0);
        }
        let start = self.data.as_ptr().addr().wrapping_neg() % 64 / size_of::<f32>();
        if stride == self.stride {
            let stored = self.span();
            self.data.copy_within(stored, start);
        } else {
            for stored in (0..self.count()).rev() {
                let from = self.start() + stored * self.stride;
                self.data.copy_within(from..from + self.len, start + stored * stride);
            }
            for slot in self.slots.iter_mut().filter(|slot| slot.offset != ABSENT) {
                slot.offset = (slot.first() / self.stride * stride / 2) as u32;
            }
        }
        (self.start, self.stride) = (start as u32, stride);
    }

    /// Makes sure of room for `places`.
    #[inline]
    pub fn reserve(&mut self, places: usize) {
        if places > self.stride {
            // An odd number of groups keeps the columns out of each other's cache sets.
            let groups = (places + places / 4).div_ceil(LANES) | 1;
            self.lay_out(groups * LANES, self.count());
            self.live.reserve_exact(groups - self.live.len());
        }
    }

    /// Adds `count` live particles. What their stored columns hold is left over from before.
    #[inline]
    pub fn grow(&mut self, count: usize) {
        let (from, len) = (self.len, self.len + count);
        self.reserve(len);
        if count > 0 {
            self.live.resize(len.div_ceil(LANES), u16::MAX);
            self.live[from / LANES] |= u16::MAX << (from % LANES);
            self.live[(len - 1) / LANES] &= u16::MAX >> (len.wrapping_neg() % LANES);
        }
        (self.len, self.alive) = (len, self.alive + count);
    }

    #[inline]
    pub fn kill(&mut self, at: usize) {
        self.alive -= usize::from(self.is_live(at));
        self.live[at / LANES] &= !(1 << (at % LANES));
    }

    /// Brings back the particles of a group whose bits are set.
    pub fn revive(&mut self, group: usize, bits: u16) {
        self.alive += (bits & !self.live[group]).count_ones() as usize;
        self.live[group] |= bits;
    }

    /// Removes the `count` oldest.
    pub fn kill_oldest(&mut self, count: usize) {
        let mut left = count.min(self.alive);
        self.alive -= left;
        for bits in &mut self.live {
            if left >= bits.count_ones() as usize {
                left -= std::mem::take(bits).count_ones() as usize;
            } else {
                (0..left).for_each(|_| *bits &= *bits - 1);
                break;
            }
        }
    }

    /// Asks for the memory that describes the pool, some time before it is needed.
    #[inline(always)]
    pub fn prefetch(&self) {
        self.prefetch_look();
        prefetch(self.slots.as_ptr().wrapping_add(column::DIES));
    }

    /// The part of that which drawing a coasting pool needs.
    #[inline(always)]
    pub fn prefetch_look(&self) {
        [0, 8, 16, column::STARTED].into_iter().for_each(|column| prefetch(self.slots.as_ptr().wrapping_add(column)));
        prefetch(self.live.as_ptr());
    }

    /// A large pool's memory is streamed as it is used. A small one's is best asked for ahead.
    #[inline]
    pub fn is_small(&self) -> bool {
        self.live.len() <= 8
    }

    /// Asks for the start of a column.
    #[inline(always)]
    pub fn prefetch_column(&self, column: Column) {
        if let Ok(first) = self.view().column(column) {
            (0..4).for_each(|group| prefetch(first.wrapping_add(group * LANES)));
        }
        prefetch(self.live.as_ptr());
    }

    #[inline]
    pub fn prefetch_particles(&self) {
        if self.is_small() {
            for stored in 0..self.count() {
                let first = self.data.as_ptr().wrapping_add(self.start() + stored * self.stride);
                (0..self.live.len()).for_each(|group| prefetch(first.wrapping_add(group * LANES)));
            }
        }
    }

    /// The memory of the stored columns, for reading only.
    #[inline]
    pub(super) fn view(&self) -> Raw<'_> {
        Raw {
            first: self.data.as_ptr().cast_mut().wrapping_add(self.start()),
            places: self.len,
            layout: self.layout,
            slots: &self.slots,
        }
    }

    /// The memory of the stored columns and the live bits, for the evaluator, which reports what it removes.
    #[inline]
    pub(super) fn open(&mut self) -> (Raw<'_>, &mut [u16], &mut usize) {
        let first = self.data.as_mut_ptr().wrapping_add(self.start());
        (Raw { first, places: self.len, layout: self.layout, slots: &self.slots }, &mut self.live, &mut self.alive)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Raw<'a> {
    pub first: *mut f32,
    pub places: usize,
    pub layout: u64,
    pub slots: &'a [Slot],
}

// SAFETY: this is a borrow of the pool's floats. The threads that share it each keep to their own groups.
unsafe impl Sync for Raw<'_> {}

impl Raw<'_> {
    /// # Safety
    /// The pool has this group.
    #[inline(always)]
    pub unsafe fn load<S: Simd>(&self, simd: S, column: Column, group: usize) -> f32x16<S> {
        match self.column(column) {
            // SAFETY: by this function's contract.
            Ok(first) => f32x16::load_array(simd, unsafe { first.cast::<[f32; LANES]>().add(group).read() }),
            Err(value) => f32x16::splat(simd, value),
        }
    }

    /// Where a stored column starts, or else the value that every particle has.
    #[inline]
    pub fn column(&self, column: Column) -> Result<*mut f32, f32> {
        match self.slots[column] {
            Slot { offset: ABSENT, fill } => Err(fill),
            slot => Ok(self.first.wrapping_add(slot.first())),
        }
    }
}
