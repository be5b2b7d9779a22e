//! Turns what a program exports about each particle into sprites: columns become records, and the dead are left out.

use std::ops::Range;

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use super::{
    Kernel, LANES, Pool, Run, Scratch,
    float_mode::FlushDenormals,
    math::SHIFTER,
    pass::{Ending, Exports, Job, Worker},
    prefetch, set_bits,
};
use crate::Sprite;

/// Spare sprites after the wanted ones let the last group be written like any other.
pub const SLACK: usize = LANES;
/// How many groups ahead memory is asked for.
const AHEAD: usize = 4;

/// One particle as it is drawn. A program exports these, in this order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drawn<T = f32> {
    pub position: [T; 2],
    pub size: [T; 2],
    pub rotation: T,
    /// Each from 0 to 1.
    pub color: [T; 4],
    /// A whole number.
    pub frame: T,
}

impl<T> Drawn<T> {
    pub fn into_exports(self) -> Vec<T> {
        let Self { position: [x, y], size: [width, height], rotation, color: [r, g, b, a], frame } = self;
        vec![x, y, width, height, rotation, r, g, b, a, frame]
    }
}

macro_rules! drawn {
    (|$export:ident| $read:expr) => {
        drawn!(@ $export, $read, x 0 y 1 width 2 height 3 rotation 4 r 5 g 6 b 7 a 8 frame 9 =>
            Drawn { position: [x, y], size: [width, height], rotation, color: [r, g, b, a], frame })
    };
    (@ $export:ident, $read:expr, $($name:ident $number:literal)* => $drawn:expr) => {{
        $(let $name = { let $export = $number; $read };)*
        $drawn
    }};
}

impl Kernel {
    /// Writes a sprite for each live particle to the start of `out`, and may scribble on the rest.
    #[inline]
    pub fn pack(&self, pool: &Pool, run: &Run, scratch: &mut Scratch, intensity: f32, out: &mut [Sprite]) {
        let work = |worker: &mut Worker, groups, alive, out: &mut [Sprite]| {
            self.pack_part((pool, groups, alive), run, worker, intensity, out);
        };
        let (live, parts) = (pool.live_bits(), run.machine.parts(pool.groups().len()));
        let workers = scratch.workers(parts);
        if let [only] = workers {
            return work(only, pool.groups(), pool.alive(), out);
        }
        let (size, mut rest) = (live.len().div_ceil(parts), out);
        let parts = live.chunks(size).zip(workers).enumerate().map(|(i, (live, worker))| {
            let count = live.iter().map(|bits| bits.count_ones() as usize).sum();
            let out = rest.split_off_mut(..count).expect("there is room for every live particle");
            (worker, i * size..i * size + live.len(), out)
        });
        run.machine.each(parts, |(worker, groups, out)| work(worker, groups, out.len(), out));
    }

    /// The same for some groups, in which `alive` are.
    #[inline(always)]
    fn pack_part(
        &self,
        (pool, groups, alive): (&Pool, Range<usize>, usize),
        run: &Run,
        worker: &mut Worker,
        intensity: f32,
        out: &mut [Sprite],
    ) {
        assert!(self.only_reads && alive <= out.len());
        let (_mode, pass) = (FlushDenormals::new(), self.pass(pool.view(), run, Ending::Sprites));
        let (mut live, mut count) = (&pool.live_bits()[groups.clone()], alive);
        // Machine code always writes a whole group, so it leaves the last ones if that could overrun.
        while (pass.native.is_none() || count + SLACK > out.len())
            && let Some(bits) = live.split_off_last()
        {
            count -= bits.count_ones() as usize;
        }
        if !live.is_empty() {
            // SAFETY: there is code, the groups are within the pool, and `out` has room for theirs and a group more.
            unsafe {
                worker.block(&pass, Job { sprites: out.as_mut_ptr(), intensity, ..Job::new(groups.start, live) })
            };
        }
        if count < alive {
            self.pack_exports((pool, groups.start + live.len()..groups.end), run, worker, intensity, &mut out[count..]);
        }
    }

    #[inline(never)]
    fn pack_exports(
        &self,
        (pool, groups): (&Pool, Range<usize>),
        run: &Run,
        worker: &mut Worker,
        intensity: f32,
        out: &mut [Sprite],
    ) {
        let mut count = 0;
        self.read(pool, groups, run, worker, |_, live, exports| {
            count += dispatch!(run.machine.level, simd => pack(simd, exports, live, intensity, &mut out[count..]));
        });
    }

    /// Calls `visit` with the place and look of each live particle, oldest first.
    pub fn each(&self, pool: &Pool, run: &Run, scratch: &mut Scratch, visit: &mut dyn FnMut(usize, &Drawn)) {
        self.read(pool, pool.groups(), run, &mut scratch.workers(1)[0], |first, live, exports| {
            for (group, &bits) in live.iter().enumerate() {
                for lane in set_bits(bits) {
                    visit((first + group) * LANES + lane, &drawn!(|export| exports.one(export, group, lane)));
                }
            }
        });
    }
}

/// Packs one block. Gives how many sprites that made.
#[inline(always)]
fn pack<S: Simd>(simd: S, exports: Exports, live: &[u16], intensity: f32, out: &mut [Sprite]) -> usize {
    let (exports, intensity, mut count) = (exports.first(10), f32x16::splat(simd, intensity), 0);
    for (group, &bits) in live.iter().enumerate() {
        for line in 0..LANES / 2 {
            prefetch(out.as_ptr().wrapping_add(count + AHEAD * LANES + 2 * line));
        }
        let Drawn { position: [x, y], size: [width, height], rotation, color: [r, g, b, a], frame } =
            drawn!(|export| exports.lanes(simd, export, group));
        let color = (byte(r) & 0xff) | byte(g) << 8 | byte(b) << 16 | byte(a) << 24;
        let region = (frame + SHIFTER).to_bits() & 0xffff;
        let fields = [x, y, width, height, rotation, color.bitcast(), intensity, region.bitcast()];
        let added = bits.count_ones() as usize;
        if let Some(room) = out[count..].first_chunk_mut() {
            transpose(simd, fields, bits, bytemuck::cast_mut(room as &mut [Sprite; LANES]));
        } else {
            let mut room = [Sprite::default(); LANES];
            transpose(simd, fields, bits, bytemuck::cast_mut(&mut room));
            out[count..count + added].copy_from_slice(&room[..added]);
        }
        count += added;
    }
    count
}

/// A colour channel as a byte in the low bits, under bits that shifting or masking removes.
#[inline(always)]
fn byte<S: Simd>(channel: f32x16<S>) -> u32x16<S> {
    channel.mul_add(255.0, SHIFTER).to_bits()
}

/// Writes a record of the eight fields for each lane whose bit is set, with no gaps.
#[inline(always)]
fn transpose<S: Simd>(simd: S, mut fields: [f32x16<S>; 8], bits: u16, out: &mut [[f32; 8]; LANES]) {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(_) = simd.level() {
        // SAFETY: the level is proof of AVX2.
        return unsafe { transpose_avx2(std::array::from_fn(|i| fields[i].to_array()), bits, out) };
    }
    let mask = mask32x16::from_bitmask(simd, bits.into());
    for field in &mut fields {
        *field = field.compress(mask);
    }
    // Three perfect shuffles of eight vectors interleave them.
    for _ in 0..3 {
        let before = fields;
        for i in 0..4 {
            (fields[2 * i], fields[2 * i + 1]) = before[i].interleave(before[i + 4]);
        }
    }
    for (pair, out) in fields.iter().zip(out.as_flattened_mut().chunks_exact_mut(LANES)) {
        pair.store_slice(out);
    }
}

/// AVX2 has no compress, and its shuffles keep to 128-bit halves. So every record is stored, and the place advances
/// only past the live ones.
///
/// # Safety
/// The processor has AVX2.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn transpose_avx2(fields: [[f32; LANES]; 8], bits: u16, out: &mut [[f32; 8]; LANES]) {
    use std::arch::x86_64::*;
    let mut count = 0;
    for half in [0, 8] {
        // SAFETY: AVX2 is present; each load is of half a field, and `count` is below 16 at each store.
        unsafe {
            let mut quads = [_mm256_setzero_ps(); 8];
            for i in [0, 4] {
                let (a, b) =
                    (_mm256_loadu_ps(fields[i][half..].as_ptr()), _mm256_loadu_ps(fields[i + 1][half..].as_ptr()));
                let (c, d) =
                    (_mm256_loadu_ps(fields[i + 2][half..].as_ptr()), _mm256_loadu_ps(fields[i + 3][half..].as_ptr()));
                let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                quads[i] = _mm256_shuffle_ps::<0x44>(ab_low, cd_low);
                quads[i + 1] = _mm256_shuffle_ps::<0xee>(ab_low, cd_low);
                quads[i + 2] = _mm256_shuffle_ps::<0x44>(ab_high, cd_high);
                quads[i + 3] = _mm256_shuffle_ps::<0xee>(ab_high, cd_high);
            }
            for lane in 0..8 {
                let (front, back) = (quads[lane % 4], quads[lane % 4 + 4]);
                let record = match lane {
                    0..4 => _mm256_permute2f128_ps::<0x20>(front, back),
                    _ => _mm256_permute2f128_ps::<0x31>(front, back),
                };
                _mm256_storeu_ps(out.as_mut_ptr().add(count).cast(), record);
                count += usize::from(bits >> (half + lane) & 1);
            }
        }
    }
}
