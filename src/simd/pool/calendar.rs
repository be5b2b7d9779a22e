//! Which particles of a large coasting pool die in each of the next few steps. Reading that costs a sixth of what
//! reading the steps of their deaths does, and it is compared for hundreds of particles at a time.

use fearless_simd::{prelude::*, u32x16};

use super::Pool;
use crate::{
    ir::column::DIES,
    simd::{LANES, prefetch},
};

/// Bits in the number of steps until a death. With all of them set, it is further off than that.
const BITS: usize = 5;
const FAR: u32 = (1 << BITS) - 1;
/// Groups whose bits are kept together.
const PAGE: usize = 32;

#[derive(Default)]
pub(super) struct Calendar {
    /// The step that it counts from.
    first: u32,
    /// It knows of this many places. None, once particles have changed places.
    pub places: usize,
    /// For each bit of that number, and each group, the particles that have it set.
    pages: Vec<[[u16; PAGE]; BITS]>,
}

impl Pool {
    /// Moves the bits of the particles whose last step is `now` to `dying`, and gives how many there were. It must
    /// have been called for every earlier step in which one died.
    #[inline(always)]
    pub(in crate::simd) fn expire_by_calendar<S: Simd>(&mut self, simd: S, now: u32, dying: &mut [u16]) -> usize {
        let mut calendar = self.calendar.take().unwrap_or_default();
        if calendar.places == 0 || now.wrapping_sub(calendar.first) >= FAR {
            (calendar.first, calendar.places) = (now, 0);
        }
        calendar.pages.resize(self.stride.div_ceil(LANES * PAGE), Default::default());
        let pool = self.view();
        for group in calendar.places / LANES..self.live.len() {
            if let Ok(first) = pool.column(DIES) {
                prefetch(first.wrapping_add((group + PAGE) * LANES));
            }
            // SAFETY: there is a group for each set of live bits.
            let dies: u32x16<S> = unsafe { pool.load(simd, DIES, group) }.to_bits();
            let until = (dies - calendar.first).min(u32x16::splat(simd, FAR));
            for (bit, plane) in calendar.pages[group / PAGE].iter_mut().enumerate() {
                plane[group % PAGE] = !((until & (1 << bit)).simd_eq(0).to_bitmask() as u16);
            }
        }
        calendar.places = self.len;

        let flips: [u16; BITS] = std::array::from_fn(|bit| ((now - calendar.first) as u16 >> bit & 1).wrapping_sub(1));
        let (dying, mut died) = (&mut dying[..self.live.len()], 0);
        let ((live, last_live), (dying, last_dying)) =
            (self.live.as_chunks_mut::<PAGE>(), dying.as_chunks_mut::<PAGE>());
        let last_page = calendar.pages.get(live.len());
        for ((live, dying), page) in live.iter_mut().zip(dying).zip(&calendar.pages) {
            died += cull(live, dying, page, flips);
        }
        died += last_page.map_or(0, |page| cull(last_live, last_dying, page, flips));
        (self.alive, self.calendar) = (self.alive - died, Some(calendar));
        died
    }
}

/// Takes out those whose bits are all set once they have been flipped.
#[inline(always)]
fn cull(live: &mut [u16], dying: &mut [u16], page: &[[u16; PAGE]; BITS], flips: [u16; BITS]) -> usize {
    let mut died = 0u16;
    for (group, (live, dying)) in (0..PAGE).zip(live.iter_mut().zip(dying)) {
        *dying = page.iter().zip(flips).fold(*live, |bits, (plane, flip)| bits & (plane[group] ^ flip));
        *live ^= *dying;
        died += dying.count_ones() as u16;
    }
    died.into()
}
