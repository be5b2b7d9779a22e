//! Turns particles into sprites: columns become records, and the dead are left out.

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use super::{
    Kernel, LANES, Pool, Run, Scratch,
    direct::{AHEAD, Group},
    float_mode::FlushDenormals,
    math::SHIFTER,
    pass::{Ending, Job, Pass, Worker},
    prefetch, set_bits,
    stream::stream,
    tape::BLOCK,
};
use crate::{
    Sprite,
    ir::{Particles, Program},
};

/// Spare sprites after the wanted ones let the last group be written like any other.
pub const SLACK: usize = LANES;

/// One particle as it is drawn.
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

/// A formula for how particles are drawn. Where there is no machine code it is run as it stands, which is about twice
/// as quick as interpreting its tape, and differs only in rounding.
pub trait Painter: Sync {
    /// It and all that it calls must be `inline(always)`, to be compiled for the caller's instruction set.
    fn paint<P: Particles>(&self, particles: P) -> Drawn<P::Number>;

    fn kernel(&self) -> Kernel {
        let mut program = Program::new();
        program.exports = program.graph.with_terms(|terms| {
            let Drawn { position: [x, y], size: [width, height], rotation, color: [r, g, b, a], frame } =
                self.paint(terms);
            [x, y, width, height, rotation, r, g, b, a, frame].map(|term| term.id).into()
        });
        Kernel::new(&program)
    }
}

/// One thread's share of the packing.
struct Share<'a> {
    first_group: usize,
    live: &'a [u16],
    alive: usize,
    intensity: f32,
    /// Room for the living, at least.
    out: &'a mut [Sprite],
}

/// These are for the kernel of a [`Painter`].
impl Kernel {
    /// Writes a sprite for each live particle to the start of `out`, and may scribble on the rest. The caller is
    /// to hold a [`FlushDenormals`]: changing the mode for each small pool would stop one overlapping with the next.
    pub fn pack(
        &self,
        painter: &impl Painter,
        pool: &Pool,
        run: &Run,
        scratch: &mut Scratch,
        (intensity, out): (f32, &mut [Sprite]),
    ) {
        assert!(self.only_reads && pool.alive() <= out.len());
        let pass = self.pass(pool.view(), run, Ending::Sprites);
        let work = |worker: &mut Worker, share: Share| {
            // SAFETY: the tape only reads, and each share below is of the pass's pool and has its own count.
            unsafe {
                match pass.native {
                    Some(native) if native.streams => share.stream(&pass, worker),
                    Some(_) => share.pack_natively(&pass, worker),
                    None => share.pack(&pass, painter),
                }
            }
        };
        let (live, parts) = (pool.live_bits(), run.machine.parts(pool.groups().len()));
        let workers = scratch.workers(parts);
        if let [only] = workers {
            return work(only, Share { first_group: 0, live, alive: pool.alive(), intensity, out });
        }
        let (size, mut rest) = (live.len().div_ceil(parts), out);
        let shares = live.chunks(size).enumerate().map(|(i, live)| {
            let alive = live.iter().map(|bits| bits.count_ones() as usize).sum();
            let out = rest.split_off_mut(..alive).expect("there is room for every live particle");
            Share { first_group: i * size, live, alive, intensity, out }
        });
        run.machine.each(workers.iter_mut().zip(shares), |(worker, share)| {
            let _mode = FlushDenormals::new();
            work(worker, share);
        });
    }

    /// Calls `visit` with the place and look of each live particle, oldest first.
    pub fn each(&self, pool: &Pool, run: &Run, scratch: &mut Scratch, visit: &mut dyn FnMut(usize, &Drawn)) {
        assert!(self.only_reads);
        let (pass, worker) = (self.pass(pool.view(), run, Ending::Exports), &mut scratch.workers(1)[0]);
        worker.begin(&pass);
        for (first_group, live) in (0..).step_by(BLOCK).zip(pool.live_bits().chunks(BLOCK)) {
            // SAFETY: the block is within the pool, and the tape writes neither columns nor bits.
            unsafe { worker.block(&pass, Job::new(first_group, live)) };
            for (group, &bits) in live.iter().enumerate() {
                for lane in set_bits(bits) {
                    let [x, y, width, height, rotation, r, g, b, a, frame] =
                        std::array::from_fn(|export| worker.exports().one(export, group, lane));
                    let drawn = Drawn { position: [x, y], size: [width, height], rotation, color: [r, g, b, a], frame };
                    visit((first_group + group) * LANES + lane, &drawn);
                }
            }
        }
    }
}

/// Its unsafe methods need it to be a true account of some of the pass's pool, and the pass's tape only to read.
impl Share<'_> {
    /// The pass must have machine code that ends in sprites, and does not stream.
    #[inline(always)]
    unsafe fn pack_natively(self, pass: &Pass, worker: &mut Worker) {
        let Self { first_group, mut live, alive, intensity, out } = self;
        worker.begin(pass);
        let mut run = |first_group, live: &[u16], out: &mut [Sprite]| {
            // SAFETY: by the type's contract, and both calls give room for their living and a group more.
            unsafe { worker.block(pass, Job { sprites: out.as_mut_ptr(), intensity, ..Job::new(first_group, live) }) };
        };
        // Machine code always writes a whole group, so the last ones go by way of spare room if that could overrun.
        let (all, mut count) = (live, alive);
        while count + SLACK > out.len()
            && let Some(bits) = live.split_off_last()
        {
            count -= bits.count_ones() as usize;
        }
        if !live.is_empty() {
            run(first_group, live, out);
        }
        if count < alive {
            let mut spare = [Sprite::default(); 2 * LANES + SLACK];
            run(first_group + live.len(), &all[live.len()..], &mut spare);
            out[count..alive].copy_from_slice(&spare[..alive - count]);
        }
    }

    /// The pass must have machine code that streams sprites.
    #[inline(never)]
    unsafe fn stream(self, pass: &Pass, worker: &mut Worker) {
        worker.begin(pass);
        stream(self.live, self.out, |before, live, stream| {
            let job = Job {
                sprites: stream.end,
                stream,
                intensity: self.intensity,
                ..Job::new(self.first_group + before, live)
            };
            // SAFETY: by the type's contract. There is room to pack into, and only the living are copied from it.
            unsafe { worker.block(pass, job) };
        });
    }

    #[inline(never)]
    unsafe fn pack(self, pass: &Pass, painter: &impl Painter) {
        // SAFETY: by the type's contract.
        dispatch!(pass.level, simd => unsafe { self.pack_on(simd, pass, painter) })
    }

    #[inline(always)]
    unsafe fn pack_on<S: Simd>(self, simd: S, pass: &Pass, painter: &impl Painter) {
        let (out, intensity, mut count) = (self.out, f32x16::splat(simd, self.intensity), 0);
        for (group, &bits) in (self.first_group..).zip(self.live).filter(|group| *group.1 != 0) {
            for line in 0..LANES / 2 {
                prefetch(out.as_ptr().wrapping_add(count + AHEAD * LANES + 2 * line));
            }
            // SAFETY: by the type's contract.
            let particles = unsafe { Group::new(simd, (pass.pool, group), pass.given, pass.clock.now) };
            let Drawn { position: [x, y], size: [width, height], rotation, color: [r, g, b, a], frame } =
                painter.paint(particles);
            let color = (byte(r.0) & 0xff) | byte(g.0) << 8 | byte(b.0) << 16 | byte(a.0) << 24;
            let region = (frame.0 + SHIFTER).to_bits() & 0xffff;
            let fields = [x.0, y.0, width.0, height.0, rotation.0, color.bitcast(), intensity, region.bitcast()];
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
    }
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
