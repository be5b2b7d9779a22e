//! Moves particles between pools, and closes the gaps within one.

use std::ops::Range;

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use super::{ABSENT, Pool, Slot};
use crate::{
    ir::{Column, column},
    simd::{LANES, Machine, prefetch, set_bits},
};

/// The bits of the built-in columns that outlast a birth.
const LASTING: u64 = (1 << column::FIRST_TRANSIENT) - 1;

/// Columns that are compared at once.
const COMPARED: usize = column::FIRST_TRANSIENT.next_power_of_two();

/// Particles that are gathered at a time.
const GATHERED: usize = 48;

/// How many groups ahead memory is asked for while one column is read.
const AHEAD: usize = 64;

impl Pool {
    /// Adds the particles of `newborns` at the end, with none of their transient columns.
    pub fn append(&mut self, newborns: &mut Pool, machine: &Machine) {
        if newborns.alive < newborns.len {
            newborns.compact(machine);
        }
        match newborns.len {
            0 => {}
            1 => self.push(newborns, 0, machine),
            count => self.extend(newborns, 0..count, machine),
        }
    }

    /// The same for one live particle of a pool that may have more columns.
    #[inline(always)]
    pub fn push(&mut self, newborns: &Pool, at: usize, machine: &Machine) {
        let place = self.len;
        if !(self.alive > 0 && place < self.stride && self.copy_if_alike(newborns, at, machine)) {
            return self.extend(newborns, at..at + 1, machine);
        }
        match self.live.get_mut(place / LANES) {
            Some(bits) => *bits |= 1 << (place % LANES),
            None => self.live.push(1),
        }
        (self.len, self.alive) = (place + 1, self.alive + 1);
        (column::FIRST_ATTR..self.slots.len())
            .for_each(|column| self.extend_column(column, place, newborns, at..at + 1));
    }

    /// Copies a newborn's built-in columns to the first free place. False if that would take one more column, which
    /// it seldom does: it nearly always differs only where the others do.
    #[inline(always)]
    fn copy_if_alike(&mut self, newborns: &Pool, at: usize, machine: &Machine) -> bool {
        assert!(self.len < self.stride && at < newborns.len);
        let (Some(ours), Some(theirs)) = (self.slots.first_chunk(), newborns.slots.first_chunk()) else { return false };
        let (to, from) =
            (self.data.as_mut_ptr().wrapping_add(self.start() + self.len), newborns.view().first.wrapping_add(at));
        let (clash, mut difference) = (dispatch!(machine.level, simd => clash(simd, ours, theirs)), 0);
        for column in set_bits(newborns.layout & LASTING).map(|column| column % COMPARED) {
            // SAFETY: the column is stored there, and `at` is one of its places.
            let value = unsafe { from.add(theirs[column].first()).read() };
            match ours[column] {
                Slot { offset: ABSENT, fill } => difference |= fill.to_bits() ^ value.to_bits(),
                // SAFETY: it is stored here too, with room for `stride` places.
                slot => unsafe { to.add(slot.first()).write(value) },
            }
        }
        for column in set_bits(self.layout & !newborns.layout & LASTING).map(|column| column % COMPARED) {
            // SAFETY: as above.
            unsafe { to.add(ours[column].first()).write(theirs[column].fill) };
        }
        clash == 0 && difference == 0
    }

    /// The same for some of its places, which are all live.
    #[inline(never)]
    fn extend(&mut self, newborns: &Pool, places: Range<usize>, machine: &Machine) {
        if self.alive == 0 || self.len + places.len() > self.stride && self.len - self.alive > self.len / 16 {
            self.compact(machine);
        }
        let from = self.len;
        self.grow(places.len());
        for column in (0..column::FIRST_TRANSIENT).chain(column::FIRST_ATTR..self.slots.len()) {
            self.extend_column(column, from, newborns, places.clone());
        }
    }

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
            self.fill(column, other.slots[column].fill);
        }
        // Finding the chosen costs more than copying one column of them, so it is done once for all.
        let (mut places, mut count, mut done) = ([0; GATHERED + LANES], 0, 0);
        for (group, &bits) in chosen.iter().enumerate() {
            for lane in set_bits(bits) {
                (places[count], count) = (group * LANES + lane, count + 1);
            }
            if count >= GATHERED || group + 1 == chosen.len() {
                for (column, values) in (0..other.columns()).filter_map(|column| Some((column, other.stored(column)?)))
                {
                    let to = &mut self.column_mut(column)[done..][..count];
                    to.iter_mut().zip(&places).for_each(|(to, &place)| *to = values[place]);
                }
                (done, count) = (done + count, 0);
            }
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

    /// Squeezes out the dead, once they are an eighth of the pool and that would save a group.
    #[inline]
    pub fn tidy(&mut self, machine: &Machine) {
        let dead = self.len - self.alive;
        if dead > self.len / 8 && self.alive.div_ceil(LANES) < self.live.len() {
            self.compact(machine);
        }
    }

    fn compact(&mut self, machine: &Machine) {
        if self.alive > 0 {
            let (live, stored) = (&self.live, self.span());
            let squeeze = |values: &mut [f32]| squeeze(machine, values, live);
            let columns = self.data[stored].chunks_exact_mut(self.stride);
            if machine.parts(live.len()) > 1 { machine.each(columns, squeeze) } else { columns.for_each(squeeze) }
        }
        let alive = self.alive;
        self.vacate();
        self.grow(alive);
        // Memory follows use down as well as up, though not so closely that a pulsing effect keeps reallocating.
        if self.stride > 1 << 16 && alive < self.stride / 16 {
            *self = self.copy();
        }
    }
}

/// Not 0 if some lasting column that neither stores has a different value in each.
#[inline(always)]
fn clash<S: Simd>(simd: S, ours: &[Slot; COMPARED], theirs: &[Slot; COMPARED]) -> u64 {
    const OFFSETS: u64 = 0x5555_5555_5555_5555 >> (2 * (COMPARED - column::FIRST_TRANSIENT));
    let [ours, theirs]: [&[[u32; LANES]; 2 * COMPARED / LANES]; 2] =
        [bytemuck::cast_ref(ours), bytemuck::cast_ref(theirs)];
    let (mut absent, mut equal) = (0, 0);
    for (part, (&a, &b)) in ours.iter().zip(theirs).enumerate() {
        let (a, b) = (u32x16::load_array(simd, a), u32x16::load_array(simd, b));
        absent |= (a & b).simd_eq(ABSENT).to_bitmask() << (part * LANES);
        equal |= a.simd_eq(b).to_bitmask() << (part * LANES);
    }
    // Each fill follows its offset.
    absent & OFFSETS & !(equal >> 1)
}

/// Closes the gaps in one column.
fn squeeze(machine: &Machine, values: &mut [f32], live: &[u16]) {
    #[cfg(target_arch = "x86_64")]
    if machine.native && machine.wide {
        // SAFETY: only a processor with AVX-512 is wide.
        return unsafe { squeeze_wide(values, live) };
    }
    dispatch!(machine.level, simd => squeeze_by(values, live, #[inline(always)] |lanes, bits| {
        f32x16::load_array(simd, lanes).compress(mask32x16::from_bitmask(simd, bits.into())).to_array()
    }))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,popcnt")]
fn squeeze_wide(values: &mut [f32], live: &[u16]) {
    use std::{arch::x86_64::*, mem::transmute};
    // SAFETY: both types are sixteen floats.
    squeeze_by(values, live, |lanes, bits| unsafe {
        transmute::<__m512, [f32; LANES]>(_mm512_maskz_compress_ps(bits, transmute::<[f32; LANES], __m512>(lanes)))
    })
}

/// `compress` brings the lanes whose bits are set to the front.
#[inline(always)]
fn squeeze_by(values: &mut [f32], live: &[u16], compress: impl Fn([f32; LANES], u16) -> [f32; LANES]) {
    let mut end = 0;
    for (group, &bits) in live.iter().enumerate() {
        if live.len() > AHEAD {
            prefetch(values.as_ptr().wrapping_add((group + AHEAD) * LANES));
        }
        let lanes = compress(values.as_chunks().0[group], bits);
        values[end..][..LANES].copy_from_slice(&lanes);
        end += bits.count_ones() as usize;
    }
}
