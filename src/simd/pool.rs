//! Particles in columns, in birth order. The dead keep their place, masked out, until enough gather to be worth
//! squeezing out.

use std::ops::Range;

use fearless_simd::{f32x16, mask32x16, prelude::*};

use super::{LANES, Machine, set_bits};
use crate::ir::{Column, column};

/// A column that has had one value in every particle so far is only that value.
#[derive(Clone, Copy)]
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
    /// The stored columns, each `stride` long, from `start`, which is aligned to a cache line.
    data: Vec<f32>,
    start: usize,
    stride: usize,
    stored: usize,
    /// The [`bit`] of each stored column.
    layout: u64,
    slots: Vec<Slot>,
    /// A bit for each live particle. No bit is set from `len` on.
    live: Vec<u16>,
    len: usize,
    alive: usize,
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
        self.live.clear();
        (self.stored, self.layout, self.len, self.alive) = (0, 0, 0, 0);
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
    pub(super) fn stored(&self, column: Column) -> Option<&[f32]> {
        let slot = self.slots[column];
        (slot.offset != ABSENT).then(|| &self.data[self.start + slot.first()..][..self.live.len() * LANES])
    }

    #[inline]
    pub fn get(&self, column: Column, at: usize) -> f32 {
        match self.slots[column] {
            Slot { offset: ABSENT, fill } => fill,
            slot => self.data[self.start + slot.first() + at],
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
        &mut self.data[self.start + self.slots[column].first()..][..self.live.len() * LANES]
    }

    /// Makes sure that a column is stored.
    #[inline(always)]
    pub(super) fn ensure(&mut self, column: Column) {
        if self.slots[column].offset == ABSENT {
            self.store(column);
        }
    }

    fn store(&mut self, column: Column) {
        if self.stride == 0 || self.stride * (self.stored + 1) + LANES > self.data.len() {
            self.lay_out(self.stride.max(LANES), self.stored + 1);
        }
        let slot = &mut self.slots[column];
        (slot.offset, self.layout) = ((self.stored * self.stride / 2) as u32, self.layout | bit(column));
        match self.data[self.start + self.stored * self.stride..][..self.live.len() * LANES].as_chunks_mut().0 {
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
            self.data.copy_within(self.start..self.start + self.stored * stride, start);
        } else {
            for stored in (0..self.stored).rev() {
                let from = self.start + stored * self.stride;
                self.data.copy_within(from..from + self.len, start + stored * stride);
            }
            for slot in self.slots.iter_mut().filter(|slot| slot.offset != ABSENT) {
                slot.offset = (slot.first() / self.stride * stride / 2) as u32;
            }
        }
        (self.start, self.stride) = (start, stride);
    }

    /// Adds `count` live particles. What their stored columns hold is left over from before.
    #[inline]
    pub fn grow(&mut self, count: usize) {
        let (from, len) = (self.len, self.len + count);
        if len > self.stride {
            // An odd number of groups keeps the columns out of each other's cache sets.
            let groups = (len + len / 4).div_ceil(LANES) | 1;
            self.lay_out(groups * LANES, self.stored);
            self.live.reserve_exact(groups - self.live.len());
        }
        if count > 0 {
            self.live.resize(len.div_ceil(LANES), u16::MAX);
            self.live[from / LANES] |= u16::MAX << (from % LANES);
            self.live[(len - 1) / LANES] &= u16::MAX >> (len.wrapping_neg() % LANES);
        }
        (self.len, self.alive) = (len, self.alive + count);
    }

    /// Adds the particles of `newborns` at the end, with none of their transient columns.
    pub fn append(&mut self, newborns: &mut Pool, machine: &Machine) {
        if newborns.alive < newborns.len {
            newborns.compact(machine);
        }
        self.extend(newborns, 0..newborns.len, machine);
    }

    /// The same for some of its places, which are all live. It may have more columns.
    #[inline]
    pub fn extend(&mut self, newborns: &Pool, places: Range<usize>, machine: &Machine) {
        let count = places.len();
        if count == 0 {
            return;
        }
        if self.alive == 0 || self.len + count > self.stride && self.len - self.alive > self.len / 16 {
            self.compact(machine);
        }
        let from = self.len;
        self.grow(count);
        let fills = self.slots.iter().zip(&newborns.slots).take(column::FIRST_TRANSIENT).rev();
        let differing =
            fills.fold(0, |bits, (ours, theirs)| bits << 1 | u64::from(ours.fill.to_bits() != theirs.fill.to_bits()));
        let mut built_in = (differing | self.layout | newborns.layout) & (bit(column::FIRST_TRANSIENT) - 1);
        while built_in != 0 {
            self.extend_column(built_in.trailing_zeros() as usize, from, newborns, places.clone());
            built_in &= built_in - 1;
        }
        (column::FIRST_ATTR..self.slots.len())
            .for_each(|column| self.extend_column(column, from, newborns, places.clone()));
    }

    #[inline(always)]
    fn extend_column(&mut self, column: Column, from: usize, newborns: &Pool, places: Range<usize>) {
        let (ours, first) = (self.slots[column], newborns.get(column, places.start));
        let fill = if from == 0 { first } else { ours.fill };
        let same = |value: &f32| value.to_bits() == fill.to_bits();
        match newborns.stored(column).filter(|_| places.len() > 1).map(|values| &values[places.clone()]) {
            values if ours.offset == ABSENT && values.map_or(same(&first), |values| values.iter().all(same)) => {
                self.slots[column].fill = fill;
            }
            Some(values) => self.column_mut(column)[from..][..values.len()].copy_from_slice(values),
            None if places.len() == 1 => self.column_mut(column)[from] = first,
            None => self.column_mut(column)[from..][..places.len()].fill(first),
        }
    }

    /// Makes this a pool of those particles of `other` whose bit is set in `chosen`, dead or alive.
    pub fn gather(&mut self, other: &Pool, chosen: &[u16]) {
        self.reset(other.columns());
        self.grow(chosen.iter().map(|bits| bits.count_ones() as usize).sum());
        for column in 0..other.columns() {
            let Some(values) = other.stored(column) else {
                self.fill(column, other.slots[column].fill);
                continue;
            };
            let picked = values.chunks(LANES).zip(chosen).flat_map(|(group, &bits)| set_bits(bits).map(|i| group[i]));
            self.column_mut(column).iter_mut().zip(picked).for_each(|(place, value)| *place = value);
        }
    }

    /// The same particles, in no more memory than they need.
    pub fn copy(&self) -> Pool {
        self.with_columns(&(0..self.columns()).map(Ok).collect::<Vec<_>>())
    }

    /// The same particles with other columns: each is an old column, or else a value for all.
    pub fn with_columns(&self, columns: &[Result<Column, f32>]) -> Pool {
        let mut pool = Pool::new(columns.len());
        pool.grow(self.len);
        pool.live.copy_from_slice(&self.live);
        pool.alive = self.alive;
        for (column, from) in columns.iter().enumerate() {
            match from.map(|old| (self.stored(old), self.slots[old].fill)) {
                Ok((Some(values), _)) => pool.column_mut(column).copy_from_slice(values),
                Ok((None, value)) | Err(value) => pool.fill(column, value),
            }
        }
        pool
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

    /// Squeezes out the dead, once they are an eighth of the pool and that would save a group.
    #[inline]
    pub fn tidy(&mut self, machine: &Machine) {
        let dead = self.len - self.alive;
        if dead > self.len / 8 && dead >= LANES {
            self.compact(machine);
        }
    }

    fn compact(&mut self, machine: &Machine) {
        if self.alive > 0 {
            let (live, level) = (&self.live, machine.level);
            let squeeze = |values: &mut [f32]| dispatch!(level, simd => squeeze(simd, values, live));
            let columns = self.data[self.start..][..self.stored * self.stride].chunks_exact_mut(self.stride);
            if machine.parts(live.len()) > 1 { machine.each(columns, squeeze) } else { columns.for_each(squeeze) }
        }
        let alive = self.alive;
        self.live.clear();
        (self.len, self.alive) = (0, 0);
        self.grow(alive);
        // Memory follows use down as well as up, though not so closely that a pulsing effect keeps reallocating.
        if self.stride > 1 << 16 && alive < self.stride / 16 {
            *self = self.copy();
        }
    }

    /// Asks for the memory that describes the pool, some time before it is needed.
    #[inline]
    pub fn prefetch(&self) {
        (0..column::FIRST_TRANSIENT)
            .step_by(8)
            .for_each(|column| super::prefetch(self.slots.as_ptr().wrapping_add(column)));
        super::prefetch(self.live.as_ptr());
    }

    /// A large pool's memory is streamed as it is used. A small one's is best asked for ahead.
    #[inline]
    pub fn is_small(&self) -> bool {
        self.live.len() <= 8
    }

    #[inline]
    pub fn prefetch_column(&self, column: Column) {
        if let Some(values) = self.stored(column).filter(|_| self.is_small()) {
            values.iter().step_by(LANES).for_each(|first| super::prefetch(first));
        }
    }

    #[inline]
    pub fn prefetch_particles(&self) {
        if self.is_small() {
            for stored in 0..self.stored {
                let first = self.data.as_ptr().wrapping_add(self.start + stored * self.stride);
                (0..self.live.len()).for_each(|group| super::prefetch(first.wrapping_add(group * LANES)));
            }
        }
    }

    /// The memory of the stored columns, for reading only.
    #[inline]
    pub(super) fn view(&self) -> Raw<'_> {
        Raw { first: self.data.as_ptr().cast_mut().wrapping_add(self.start), layout: self.layout, slots: &self.slots }
    }

    /// The memory of the stored columns and the live bits, for the evaluator, which reports what it removes.
    #[inline]
    pub(super) fn open(&mut self) -> (Raw<'_>, &mut [u16], &mut usize) {
        let first = self.data.as_mut_ptr().wrapping_add(self.start);
        (Raw { first, layout: self.layout, slots: &self.slots }, &mut self.live, &mut self.alive)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Raw<'a> {
    pub first: *mut f32,
    pub layout: u64,
    pub slots: &'a [Slot],
}

// SAFETY: this is a borrow of the pool's floats. The threads that share it each keep to their own groups.
unsafe impl Sync for Raw<'_> {}

impl Raw<'_> {
    /// Where a stored column starts, or else the value that every particle has.
    #[inline]
    pub fn column(&self, column: Column) -> Result<*mut f32, f32> {
        match self.slots[column] {
            Slot { offset: ABSENT, fill } => Err(fill),
            slot => Ok(self.first.wrapping_add(slot.first())),
        }
    }
}

#[inline(always)]
fn squeeze<S: Simd>(simd: S, values: &mut [f32], live: &[u16]) {
    let mut end = 0;
    for (group, &bits) in live.iter().enumerate() {
        let lanes = f32x16::from_slice(simd, &values[group * LANES..][..LANES]);
        lanes.compress(mask32x16::from_bitmask(simd, bits.into())).store_slice(&mut values[end..][..LANES]);
        end += bits.count_ones() as usize;
    }
}
