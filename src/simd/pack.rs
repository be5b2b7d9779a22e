//! Turns particles into sprites: blends between steps, applies curves, and transposes columns into records.

use std::f32::consts::TAU;

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u32x16};

use super::{Clock, LANES, Machine, Pool, float_mode::FlushDenormals, math::Math, prefetch, set_bits};
use crate::{
    Sprite,
    curve::Curve,
    ir::{Column, column},
};

/// Spare sprites after the wanted ones let the last group be written like any other.
pub const SLACK: usize = LANES;
/// Larger numbers are drawn as 0, so that a renderer's own sums stay finite.
const LARGEST: f32 = 1e15;

/// How many groups ahead memory is asked for.
const AHEAD: usize = 4;

/// How an emitter's particles look, beyond their attributes.
#[derive(Clone, Debug)]
pub struct Look {
    pub size: Curve,
    pub scale: Curve,
    pub alpha: Curve,
    pub gradient: [Curve; 4],
    pub frame: Curve,
    /// Each frame's width and height, for a `size` of 1.
    pub frames: Vec<[f32; 2]>,
    pub aligned: bool,
    /// Curves run along `u`, not over the lifetime.
    pub along_beam: bool,
}

/// The moment to draw, and how an emitter's space then maps to the frame's.
#[derive(Clone, Copy, Debug)]
pub struct Between {
    pub clock: Clock,
    /// The share of the last step to go back by.
    pub lag: f32,
    /// The columns of the matrix that maps positions, then the translation.
    pub matrix: [[f32; 2]; 3],
    /// Added to rotations.
    pub turn: f32,
    /// Multiplies sizes.
    pub zoom: f32,
    /// −1 in a y-up frame, else 1.
    pub flip: f32,
    pub fade: f32,
    pub intensity: f32,
    pub pivot: [f32; 2],
    /// If the last step's travel follows from the velocity: what to multiply that by, then what to add in x and y.
    pub coasting: Option<[f32; 3]>,
}

impl Between {
    /// The end of a step, in the emitter's own space.
    pub fn unmoved(clock: Clock) -> Between {
        let matrix = [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
        Between {
            clock,
            lag: 0.0,
            matrix,
            turn: 0.0,
            zoom: 1.0,
            flip: 1.0,
            fade: 1.0,
            intensity: 1.0,
            pivot: [0.5; 2],
            coasting: None,
        }
    }
}

/// One particle as it is drawn.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drawn {
    pub position: [f32; 2],
    pub size: [f32; 2],
    pub color: [f32; 4],
    pub frame: u32,
}

struct Group<S: Simd> {
    position: [f32x16<S>; 2],
    size: [f32x16<S>; 2],
    rotation: f32x16<S>,
    color: [f32x16<S>; 4],
    frame: u32x16<S>,
}

struct Reader<'a, S: Simd> {
    simd: S,
    look: &'a Look,
    at: Between,
    pool: super::pool::Raw<'a>,
    curved: bool,
    framed: bool,
}

impl Look {
    /// Writes a sprite for each live particle to the start of `out`, and may scribble on the rest.
    pub fn pack(&self, pool: &Pool, at: &Between, machine: &Machine, out: &mut [Sprite]) {
        let live = pool.live_bits();
        let work = |first: usize, live: &[u16], out: &mut [Sprite]| {
            dispatch!(machine.level, simd => Reader::new(simd, self, pool, at).pack(first, live, out));
        };
        let parts = machine.parts(live.len());
        if parts == 1 {
            return work(0, live, out);
        }
        let (size, mut rest) = (live.len().div_ceil(parts), out);
        let parts = live.chunks(size).enumerate().map(|(i, live)| {
            let count = live.iter().map(|bits| bits.count_ones() as usize).sum();
            (i * size, live, rest.split_off_mut(..count).expect("there is room for every live particle"))
        });
        machine.each(parts, |(first, live, out)| work(first, live, out));
    }

    /// Calls `visit` with the place and look of each live particle, oldest first.
    pub fn each(&self, pool: &Pool, at: &Between, machine: &Machine, visit: &mut dyn FnMut(usize, &Drawn)) {
        dispatch!(machine.level, simd => Reader::new(simd, self, pool, at).each(pool.live_bits(), visit));
    }
}

impl<'a, S: Simd> Reader<'a, S> {
    #[inline(always)]
    fn new(simd: S, look: &'a Look, pool: &'a Pool, at: &'a Between) -> Self {
        let [r, g, b, a] = &look.gradient;
        let curved =
            [&look.size, &look.scale, &look.alpha, &look.frame, r, g, b, a].iter().any(|c| !c.ramps.is_empty());
        Self { simd, look, at: *at, pool: pool.view(), curved, framed: look.frames.len() > 1 }
    }

    #[inline(always)]
    fn splat(&self, value: f32) -> f32x16<S> {
        f32x16::splat(self.simd, value)
    }

    #[inline(always)]
    fn load(&self, column: Column, group: usize) -> f32x16<S> {
        match self.pool.column(column) {
            // SAFETY: groups are numbered by the pool's live bits, and a stored column has one for each.
            Ok(first) => unsafe {
                let lanes = first.cast::<[f32; LANES]>().add(group);
                prefetch(lanes.wrapping_add(AHEAD));
                f32x16::load_array(self.simd, lanes.read())
            },
            Err(value) => self.splat(value),
        }
    }

    /// `now`, taken back by the lag's share of the change in `change`.
    #[inline(always)]
    fn earlier(&self, now: f32x16<S>, change: Column, group: usize) -> f32x16<S> {
        if self.at.lag == 0.0 { now } else { self.load(change, group).mul_add(-self.at.lag, now) }
    }

    #[inline(always)]
    fn curve(&self, curve: &Curve, t: f32x16<S>) -> f32x16<S> {
        let mut sum = self.splat(curve.start);
        for ramp in &curve.ramps {
            sum = ((t - ramp.from) * ramp.slope).max(0.0).min(1.0).mul_add(ramp.rise, sum);
        }
        sum
    }

    /// `value` from 0 to 1, with NaN as 0.
    #[inline(always)]
    fn unit(&self, value: f32x16<S>) -> f32x16<S> {
        value.max_precise(0.0).min(1.0)
    }

    #[inline(always)]
    fn sane(&self, value: f32x16<S>) -> f32x16<S> {
        value.abs().simd_lt(LARGEST).select(value, self.splat(0.0))
    }

    #[inline(always)]
    fn progress(&self, group: usize) -> f32x16<S> {
        if self.look.along_beam {
            return self.load(column::U, group);
        }
        self.unit((self.age(group) - self.at.lag * self.at.clock.step as f32) / self.load(column::LIFETIME, group))
    }

    #[inline(always)]
    fn age(&self, group: usize) -> f32x16<S> {
        let Clock { now, step } = self.at.clock;
        let steps: i32x16<S> = (u32x16::splat(self.simd, now) - self.load(column::BORN, group).to_bits()).bitcast();
        steps.to_float::<f32x16<S>>().mul_add(step as f32, self.load(column::AGE, group))
    }

    /// The x, y and rotation at the moment drawn.
    #[inline(always)]
    fn pose(&self, group: usize) -> [f32x16<S>; 3] {
        let (x, y, rotation) =
            (self.load(column::X, group), self.load(column::Y, group), self.load(column::ROTATION, group));
        let step = self.at.clock.step as f32;
        let (back, moved_x, moved_y, turned) = match self.at.coasting {
            _ if self.at.lag == 0.0 => return [x, y, rotation],
            Some([by, x, y]) => (
                // A newborn goes back no further than its birth.
                -self.unit(self.age(group) * (1.0 / step)).min(self.at.lag),
                self.load(column::VX, group).mul_add(by, x),
                self.load(column::VY, group).mul_add(by, y),
                self.load(column::SPIN, group) * step,
            ),
            None => (
                self.splat(-self.at.lag),
                self.load(column::MOVED_X, group),
                self.load(column::MOVED_Y, group),
                self.load(column::TURNED, group),
            ),
        };
        let shortest = (turned * (1.0 / TAU)).round_ties_even().mul_add(-TAU, turned);
        [moved_x.mul_add(back, x), moved_y.mul_add(back, y), self.sane(shortest).mul_add(back, rotation)]
    }

    #[inline(always)]
    fn rotation(&self, mut rotation: f32x16<S>, group: usize) -> f32x16<S> {
        if self.look.aligned {
            let m = Math::on(self.simd);
            let (vx, vy) = (self.load(column::VX, group).to_array(), self.load(column::VY, group).to_array());
            let mut heading = [0.0; LANES];
            for i in 0..LANES {
                // Adding zero turns −0 into 0, so that a still particle points right.
                heading[i] = m.atan2(vy[i], vx[i] + 0.0);
            }
            rotation += f32x16::load_array(self.simd, heading);
        }
        self.sane((rotation + self.at.turn) * self.at.flip)
    }

    /// Each lane's frame, with the width and height that it has for a size of 1.
    #[inline(always)]
    fn frames(&self, group: usize, t: f32x16<S>) -> (u32x16<S>, [f32x16<S>; 2]) {
        let frames = &self.look.frames;
        if !self.framed {
            return (u32x16::splat(self.simd, 0), [self.splat(frames[0][0]), self.splat(frames[0][1])]);
        }
        let (frame, count) =
            (self.sane(self.load(column::FRAME, group) + self.curve(&self.look.frame, t)).floor(), frames.len() as f32);
        let frame = (frame - (frame / count).floor() * count).max(0.0).min(count - 1.0).to_int::<u32x16<S>>();
        let (mut width, mut height) = ([0.0; LANES], [0.0; LANES]);
        for (i, &frame) in frame.as_array().iter().enumerate() {
            [width[i], height[i]] = frames[frame as usize];
        }
        (frame, [f32x16::load_array(self.simd, width), f32x16::load_array(self.simd, height)])
    }

    #[inline(always)]
    fn group(&self, group: usize) -> Group<S> {
        let (look, at) = (self.look, &self.at);
        let t = if self.curved { self.progress(group) } else { self.splat(0.0) };
        let [x, y, rotation] = self.pose(group);
        let [across, down, origin] = at.matrix;
        let size = self.load(column::SIZE, group);
        let zoom = self.curve(&look.size, t) * self.curve(&look.scale, t) * at.zoom;
        let (frame, shape) = self.frames(group, t);
        let width = self.earlier(size * self.load(column::SCALE_X, group), column::GREW_X, group) * zoom * shape[0];
        let height = self.earlier(size * self.load(column::SCALE_Y, group), column::GREW_Y, group) * zoom * shape[1];
        let alpha = self.load(column::ALPHA, group) * self.curve(&look.alpha, t) * self.curve(&look.gradient[3], t);
        Group {
            position: [
                self.sane(x.mul_add(across[0], y.mul_add(down[0], origin[0]))),
                self.sane(x.mul_add(across[1], y.mul_add(down[1], origin[1]))),
            ],
            size: [self.sane(width), self.sane(height * at.flip)],
            rotation: self.rotation(rotation, group),
            color: [
                self.unit(self.load(column::R, group) * self.curve(&look.gradient[0], t)),
                self.unit(self.load(column::G, group) * self.curve(&look.gradient[1], t)),
                self.unit(self.load(column::B, group) * self.curve(&look.gradient[2], t)),
                self.unit(alpha) * at.fade,
            ],
            frame,
        }
    }

    /// Moves each centre so that the pivot sits on the particle.
    #[inline(always)]
    fn pivot(&self, drawn: &mut Group<S>) {
        let m = Math::on(self.simd);
        let (angles, mut sin, mut cos) = (drawn.rotation.to_array(), [0.0; LANES], [0.0; LANES]);
        for i in 0..LANES {
            (sin[i], cos[i]) = (m.sin(angles[i]), m.cos(angles[i]));
        }
        let (sin, cos) = (f32x16::load_array(self.simd, sin), f32x16::load_array(self.simd, cos));
        let (x, y) = (drawn.size[0] * (0.5 - self.at.pivot[0]), drawn.size[1] * (0.5 - self.at.pivot[1]));
        drawn.position[0] = self.sane(drawn.position[0] + x * cos - y * sin);
        drawn.position[1] = self.sane(drawn.position[1] + x * sin + y * cos);
    }

    /// A colour channel as a byte in the low bits, under bits that shifting or masking removes.
    #[inline(always)]
    fn byte(&self, channel: f32x16<S>) -> u32x16<S> {
        channel.mul_add(255.0, (1 << 23) as f32).to_bits()
    }

    #[inline(always)]
    fn pack(&self, first: usize, live: &[u16], out: &mut [Sprite]) {
        let _mode = FlushDenormals::new();
        let mut count = 0;
        for (group, &bits) in (first..).zip(live) {
            if bits == 0 {
                continue;
            }
            for line in 0..LANES / 2 {
                prefetch(out.as_ptr().wrapping_add(count + AHEAD * LANES + 2 * line));
            }
            let mut drawn = self.group(group);
            if self.at.pivot != [0.5; 2] {
                self.pivot(&mut drawn);
            }
            let Group { position: [x, y], size: [width, height], rotation, color: [r, g, b, a], frame } = drawn;
            let color = (self.byte(r) & 0xff) | self.byte(g) << 8 | self.byte(b) << 16 | self.byte(a) << 24;
            let intensity = self.splat(self.at.intensity);
            let fields = [x, y, width, height, rotation, color.bitcast(), intensity, frame.bitcast()];
            let added = bits.count_ones() as usize;
            if let Some(room) = out[count..].first_chunk_mut() {
                transpose(self.simd, fields, bits, bytemuck::cast_mut(room as &mut [Sprite; LANES]));
            } else {
                let mut room = [Sprite::default(); LANES];
                transpose(self.simd, fields, bits, bytemuck::cast_mut(&mut room));
                out[count..count + added].copy_from_slice(&room[..added]);
            }
            count += added;
        }
    }

    #[inline(always)]
    fn each(&self, live: &[u16], visit: &mut dyn FnMut(usize, &Drawn)) {
        for (group, &bits) in live.iter().enumerate() {
            let Group { position, size, color, frame, .. } = self.group(group);
            for i in set_bits(bits) {
                let (position, size) = ([position[0][i], position[1][i]], [size[0][i], size[1][i]]);
                let color = [color[0][i], color[1][i], color[2][i], color[3][i]];
                visit(group * LANES + i, &Drawn { position, size, color, frame: frame[i] });
            }
        }
    }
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
