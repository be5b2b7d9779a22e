//! `effects/spark.lua` written by hand as one AVX2 loop, which also fills the sprites. It keeps no birth order and
//! nothing to blend between steps with: a dead spark is born again in its place.

use std::{arch::x86_64::*, f32::consts::*};

use rand::{RngExt, SeedableRng, rngs::SmallRng};

const DT: f32 = 1.0 / 60.0;

/// Eight sparks: x, y, vx, vy, age and lifetime.
#[derive(Clone, Default)]
#[repr(align(32))]
struct Eight([[f32; 8]; 6]);

pub struct Sparks {
    groups: Vec<Eight>,
    sprites: Vec<[[f32; 8]; 8]>,
    rng: SmallRng,
}

impl Sparks {
    /// `None` on a processor without AVX2 and FMA.
    pub fn new(count: usize) -> Option<Self> {
        let (groups, sprites) = (vec![Eight::default(); count / 8], vec![Default::default(); count / 8]);
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then(|| Self {
            groups,
            sprites,
            rng: SmallRng::seed_from_u64(0),
        })
    }

    pub fn step(&mut self) {
        // SAFETY: `new` found both features.
        unsafe { self.fused() };
        std::hint::black_box(&self.sprites);
    }

    #[target_feature(enable = "avx2,fma")]
    fn fused(&mut self) {
        let (all, sign) = (|value| _mm256_set1_ps(value), _mm256_set1_ps(-0.0));
        let less = |a, b| _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
        for (Eight(group), out) in self.groups.iter_mut().zip(&mut self.sprites) {
            let [x, y, vx, vy, age, life]: [__m256; 6] = bytemuck::cast(*group);
            let (x, y, age) =
                (_mm256_fmadd_ps(vx, all(DT), x), _mm256_fmadd_ps(vy, all(DT), y), _mm256_add_ps(age, all(DT)));
            let speed = _mm256_mul_ps(_mm256_sqrt_ps(_mm256_fmadd_ps(vx, vx, _mm256_mul_ps(vy, vy))), all(DT));
            let fade = _mm256_min_ps(
                _mm256_min_ps(_mm256_fnmadd_ps(all(2.0), _mm256_div_ps(age, life), all(2.0)), all(1.0)),
                speed,
            );
            let alpha = _mm256_mul_ps(fade, fade);
            let width = _mm256_mul_ps(_mm256_min_ps(_mm256_fmadd_ps(speed, all(0.1), all(0.1)), alpha), all(8.0));

            let (across, down) = (_mm256_andnot_ps(sign, vx), _mm256_andnot_ps(sign, vy));
            let ratio =
                _mm256_div_ps(_mm256_min_ps(across, down), _mm256_max_ps(_mm256_max_ps(across, down), all(1e-30)));
            let squared = _mm256_mul_ps(ratio, ratio);
            let series = [-0.085133, 0.180141, -0.3302995, 0.999866]
                .iter()
                .fold(all(0.0208351), |sum, &term| _mm256_fmadd_ps(sum, squared, all(term)));
            let angle = _mm256_mul_ps(series, ratio);
            let angle = _mm256_blendv_ps(angle, _mm256_sub_ps(all(FRAC_PI_2), angle), less(across, down));
            let angle =
                _mm256_or_ps(_mm256_blendv_ps(angle, _mm256_sub_ps(all(PI), angle), vx), _mm256_and_ps(vy, sign));

            let inward = |v, size, at, far| {
                let v = _mm256_blendv_ps(v, _mm256_or_ps(size, sign), less(all(far), at));
                _mm256_mul_ps(_mm256_blendv_ps(v, size, less(at, all(0.0))), all(0.96))
            };
            *group = bytemuck::cast([x, y, inward(vx, across, x, 1280.0), inward(vy, down, y, 720.0), age, life]);

            let color = _mm256_or_si256(
                _mm256_slli_epi32::<24>(_mm256_cvtps_epi32(_mm256_mul_ps(alpha, all(255.0)))),
                _mm256_set1_epi32(0xff_ffff),
            );
            let quads = |a, b, c, d| {
                let (low, high) = (
                    [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)],
                    [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)],
                );
                let (first, second) = (
                    |[a, b]: [__m256; 2]| _mm256_shuffle_ps::<0x44>(a, b),
                    |[a, b]: [__m256; 2]| _mm256_shuffle_ps::<0xee>(a, b),
                );
                [first(low), second(low), first(high), second(high)]
            };
            let (front, back) =
                (quads(x, y, width, all(1.0)), quads(angle, _mm256_castsi256_ps(color), all(1.0), all(0.0)));
            for i in 0..4 {
                out[i] = bytemuck::cast(_mm256_permute2f128_ps::<0x20>(front[i], back[i]));
                out[i + 4] = bytemuck::cast(_mm256_permute2f128_ps::<0x31>(front[i], back[i]));
            }

            let mut dead = !_mm256_movemask_ps(less(age, life)) & 0xff;
            while dead != 0 {
                let ((sin, cos), speed) =
                    (self.rng.random_range(0.0..TAU).sin_cos(), self.rng.random_range(60.0..1000.0));
                let [x, y, life] = [0.0..1280.0, 0.0..720.0, 1.0..3.0].map(|range| self.rng.random_range(range));
                for (column, value) in group.iter_mut().zip([x, y, speed * cos, speed * sin, 0.0, life]) {
                    column[dead.trailing_zeros() as usize] = value;
                }
                dead &= dead - 1;
            }
        }
    }
}
