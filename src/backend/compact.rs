//! Closes the gaps that the dead leave in a span.

use fearless_simd::{mask32x16, prelude::*, u32x16};

use super::cpu::CpuBackend;
use crate::store::{LANES, Lanes, SpanId, Store};

/// Fewest groups whose columns are worth sharing among threads.
const WORTH_SHARING: usize = 2048;

impl CpuBackend {
    /// Moves the living to the start of their span, in order.
    pub fn compact(&self, store: &mut Store, id: SpanId) {
        let span = store.span(id);
        let (columns, masks) = store.open();
        let live = if span.alive() > 0 { &masks.live[span.groups()] } else { &[] };
        let columns = columns.all_stored().map(|column| &mut column[span.groups()]);
        if live.len() >= WORTH_SHARING {
            self.threads.for_each(columns, |column| self.close_gaps(std::iter::once(column), live));
        } else {
            self.close_gaps(columns, live);
        }
        store.reset(id, span.alive());
        store.trim(id);
    }

    fn close_gaps<'a>(&self, columns: impl Iterator<Item = &'a mut [Lanes]>, live: &[u16]) {
        #[cfg(target_arch = "x86_64")]
        if self.wide {
            // SAFETY: only a processor with AVX-512 is wide.
            return unsafe { close_gaps_wide(columns, live) };
        }
        dispatch!(self.level, simd => close_gaps(columns, live, #[inline(always)] |lanes, bits| {
            Lanes(u32x16::load_array(simd, lanes.0).compress(mask32x16::from_bitmask(simd, bits.into())).to_array())
        }))
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,popcnt")]
fn close_gaps_wide<'a>(columns: impl Iterator<Item = &'a mut [Lanes]>, live: &[u16]) {
    use std::{
        arch::x86_64::{__m512i, _mm512_maskz_compress_epi32},
        mem::transmute,
    };
    // SAFETY: both types are sixteen words.
    close_gaps(columns, live, |lanes, bits| unsafe {
        transmute::<__m512i, Lanes>(_mm512_maskz_compress_epi32(bits, transmute::<Lanes, __m512i>(lanes)))
    })
}

/// `compress` brings the lanes whose bits are set to the front.
#[inline(always)]
fn close_gaps<'a>(
    columns: impl Iterator<Item = &'a mut [Lanes]>,
    live: &[u16],
    compress: impl Fn(Lanes, u16) -> Lanes,
) {
    for column in columns {
        let mut end = 0;
        for (group, &bits) in live.iter().enumerate() {
            let lanes = compress(column[group], bits);
            bytemuck::cast_slice_mut(column)[end..][..LANES].copy_from_slice(&lanes.0);
            end += bits.count_ones() as usize;
        }
    }
}
