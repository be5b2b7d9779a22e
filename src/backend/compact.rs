//! Closes the gaps that the dead leave in spans.

use std::ops::Range;

use fearless_simd::{mask32x16, prelude::*, u32x16};

use super::{cpu::CpuBackend, launch::LaunchMemory};
use crate::store::{LANES, Lanes, SpanId, Store};

/// Fewest groups whose columns are worth sharing among threads.
const WORTH_SHARING: usize = 4096;

impl CpuBackend {
    /// Moves the living to the start of each of some spans, in order.
    pub fn compact(&self, store: &mut Store, spans: &[SpanId], memory: &mut LaunchMemory) {
        let groups = &mut memory.to_compact;
        groups.clear();
        groups.extend(spans.iter().map(|&id| store.span(id)).filter(|span| span.alive() > 0).map(|span| span.groups()));
        let is_large = groups.iter().map(Range::len).sum::<usize>() >= WORTH_SHARING;
        let (columns, masks) = store.open();
        self.threads.for_each(is_large, columns.all_stored(), |column| self.close_gaps(column, groups, &masks.live));
        for &id in spans {
            store.reset(id, store.span(id).alive());
            store.trim(id);
        }
    }

    fn close_gaps(&self, column: &mut [Lanes], spans: &[Range<usize>], live: &[u16]) {
        #[cfg(target_arch = "x86_64")]
        if self.wide {
            // SAFETY: only a processor with AVX-512 is wide.
            return unsafe { close_gaps_wide(column, spans, live) };
        }
        dispatch!(self.level, simd => close_gaps(column, spans, live, #[inline(always)] |lanes, bits| {
            Lanes(u32x16::load_array(simd, lanes.0).compress(mask32x16::from_bitmask(simd, bits.into())).to_array())
        }))
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,popcnt")]
fn close_gaps_wide(column: &mut [Lanes], spans: &[Range<usize>], live: &[u16]) {
    use std::{
        arch::x86_64::{__m512i, _mm512_maskz_compress_epi32},
        mem::transmute,
    };
    // SAFETY: both types are sixteen words.
    close_gaps(column, spans, live, |lanes, bits| unsafe {
        transmute::<__m512i, Lanes>(_mm512_maskz_compress_epi32(bits, transmute::<Lanes, __m512i>(lanes)))
    })
}

/// `compress` brings the lanes whose bits are set to the front.
#[inline(always)]
fn close_gaps(column: &mut [Lanes], spans: &[Range<usize>], live: &[u16], compress: impl Fn(Lanes, u16) -> Lanes) {
    for groups in spans {
        let span = &mut column[groups.clone()];
        let mut end = 0;
        for (group, &bits) in live[groups.clone()].iter().enumerate() {
            let lanes = compress(span[group], bits);
            bytemuck::cast_slice_mut(span)[end..][..LANES].copy_from_slice(&lanes.0);
            end += bits.count_ones() as usize;
        }
    }
}
