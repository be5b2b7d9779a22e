//! Counter-based random numbers and noise.
//!
//! A particle's draws have no generator state. Each draw is a hash of what it is for, so particles can be run in any
//! order, on any thread and on any tier, with the same results:
//!
//! ```text
//! key    = combine(combine(combine(seed, emitter's name), step), phase)
//! stream = stream(key, particle's id)
//! number = draw(stream, how many draws the particle has made in this phase)
//! ```
//!
//! These functions are the reference. `backend/tape` writes the same formulas for vectors, and `backend/shader` for GPUs.

pub const GOLDEN: u32 = 0x9e37_79b9;
/// The three shifts of [`mix`], and the factors between them.
pub const MIX_SHIFTS: [u8; 3] = [16, 15, 15];
pub const MIX_FACTORS: [u32; 2] = [0x21f0_aaad, 0x735a_2d97];

/// Scrambles 32 bits, one to one.
#[inline]
pub fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> MIX_SHIFTS[0])).wrapping_mul(MIX_FACTORS[0]);
    x = (x ^ (x >> MIX_SHIFTS[1])).wrapping_mul(MIX_FACTORS[1]);
    x ^ (x >> MIX_SHIFTS[2])
}

/// Folds `value` into a 64-bit key.
#[inline]
pub fn combine(key: u64, value: u64) -> u64 {
    let mut x = key.rotate_left(23) ^ value.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    x = (x ^ (x >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    x ^ (x >> 32)
}

/// A key for a name.
pub fn name_key(name: &str) -> u64 {
    name.bytes().fold(0, |key, byte| combine(key, byte.into()))
}

/// The stream of draws that particle `id` has under `key`.
#[inline]
pub fn stream(key: u64, id: u32) -> u32 {
    mix(id.wrapping_mul(GOLDEN) ^ key as u32).wrapping_add((key >> 32) as u32)
}

/// The `n`-th draw of a stream: a multiple of 2⁻²⁴ in `[0, 1)`.
#[inline]
pub fn draw(stream: u32, n: u32) -> f32 {
    unit(mix(stream.wrapping_add(n.wrapping_mul(GOLDEN))))
}

#[inline]
fn unit(bits: u32) -> f32 {
    (bits >> 8) as i32 as f32 / (1 << 24) as f32
}

/// The low 32 bits of a whole number below 2⁵¹. Unlike `as`, this vectorises.
#[inline(always)]
pub fn low_bits(whole: f64) -> u32 {
    (whole + (3u64 << 51) as f64).to_bits() as u32
}

/// A number in `[0, 1)` that depends only on three whole numbers.
#[inline]
pub fn hash([a, b, c]: [u32; 3]) -> f32 {
    unit(mix(mix(mix(a.wrapping_add(GOLDEN)).wrapping_add(b)).wrapping_add(c)))
}

/// Gradient noise in `[-1, 1]`, at `offset` (each 0 to 1) within the lattice cell `cell`.
#[inline]
pub fn noise(cell: [u32; 3], offset: [f32; 3]) -> f32 {
    fn corner(key: u32, x: f32, y: f32, z: f32) -> f32 {
        let bits = (key ^ (key >> 15) ^ GOLDEN).wrapping_mul(MIX_FACTORS[1]);
        let bits = bits ^ (bits >> 16);
        // Three overlapping fields of the hash, each read as a signed fraction, are the gradient.
        (bits as i32 as f32) * x + ((bits << 10) as i32 as f32) * y + ((bits << 20) as i32 as f32) * z
    }
    fn blend(a: f32, b: f32, t: f32) -> f32 {
        a + (b - a) * (t * t * t * (t * (t * 6.0 - 15.0) + 10.0))
    }
    fn edge(key: u32, x: f32, y: f32, z: f32) -> f32 {
        blend(corner(key, x, y, z), corner(key.wrapping_add(NOISE_STRIDES[0]), x - 1.0, y, z), x)
    }
    fn face(key: u32, x: f32, y: f32, z: f32) -> f32 {
        blend(edge(key, x, y, z), edge(key.wrapping_add(NOISE_STRIDES[1]), x, y - 1.0, z), y)
    }
    let [x, y, z] = offset;
    let key = (cell[0].wrapping_mul(NOISE_STRIDES[0]))
        .wrapping_add(cell[1].wrapping_mul(NOISE_STRIDES[1]))
        .wrapping_add(cell[2].wrapping_mul(NOISE_STRIDES[2]));
    let value = blend(face(key, x, y, z), face(key.wrapping_add(NOISE_STRIDES[2]), x, y, z - 1.0), z);
    (value * NOISE_SCALE).clamp(-1.0, 1.0)
}

/// Added to noise coordinates, because gradient noise is zero on the lattice and scripts often pass whole numbers.
pub const NOISE_SHIFT: [f32; 3] = [0.3125, 0.4375, 0.375];
/// What a step along each axis of the lattice adds to a corner's key.
pub const NOISE_STRIDES: [u32; 3] = [0x8da6_b343, 0xd816_3841, 0xcb1a_b31f];
/// Takes a blend of gradients, whose parts are 32-bit integers, to about -1 to 1.
pub const NOISE_SCALE: f32 = 1.5 / (1u32 << 31) as f32;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_are_even_and_unrelated() {
        let mut cells = [0u32; 64];
        for id in 0..64_000 {
            let stream = stream(combine(1, 2), id);
            cells[(draw(stream, 0) * 8.0) as usize * 8 + (draw(stream, 1) * 8.0) as usize] += 1;
        }
        assert!(cells.iter().all(|&n| (880..1120).contains(&n)), "{cells:?}");
    }

    #[test]
    fn noise_is_continuous_across_cells_and_uses_its_range() {
        let mut widest = 0f32;
        for cell in 0..2000 {
            let (left, right) = (noise([cell, 7, 9], [1.0, 0.3, 0.6]), noise([cell + 1, 7, 9], [0.0, 0.3, 0.6]));
            assert!((left - right).abs() < 1e-5);
            widest = widest.max(left.abs());
        }
        assert!(widest > 0.7);
    }
}
