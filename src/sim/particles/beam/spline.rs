//! Splines, as cubic pieces that are filled in a group of points at a time.

use glam::{DVec2, Vec2};

use crate::{effect::Spline, store::LANES};

/// A Bézier curve's control points are left out where their weight is below this share of the greatest.
const NEGLIGIBLE: f64 = 1e-9;
/// The length of a piece of a Bézier curve, as a share of the width of the weights there. The error goes by the fourth
/// power.
const PIECE_LENGTH: f64 = 0.15;

/// A cubic over `count` points, at even steps from 0 to just short of 1.
#[derive(Clone, Copy)]
struct Piece {
    count: usize,
    /// From the constant term up.
    terms: [Vec2; 4],
}

impl Piece {
    /// From the places at its ends, and how fast it moves there.
    fn hermite(count: usize, [from, to]: [Vec2; 2], [leaving, arriving]: [Vec2; 2]) -> Self {
        let across = to - from;
        Self {
            count,
            terms: [from, leaving, 3.0 * across - 2.0 * leaving - arriving, leaving + arriving - 2.0 * across],
        }
    }
}

#[derive(Default)]
pub struct SplineMemory {
    /// One strand's ends and nodes, for the caller to fill.
    pub controls: Vec<Vec2>,
    pieces: Vec<Piece>,
}

impl SplineMemory {
    /// Writes `density` points for each span between the controls, and one at the end.
    #[inline(always)]
    pub fn sample(&mut self, spline: Spline, density: usize, [xs, ys]: [&mut [f32]; 2]) {
        self.divide(spline, density);
        let end = self.controls[self.controls.len() - 1];
        for (axis, out) in [xs, ys].into_iter().enumerate() {
            let mut first = 0;
            for piece in &self.pieces {
                let [a, b, c, d] = piece.terms;
                fill_cubic(&mut out[first..], piece.count, [a[axis], b[axis], c[axis], d[axis]]);
                first += piece.count;
            }
            out[first] = end[axis];
        }
    }

    fn divide(&mut self, spline: Spline, density: usize) {
        let controls = &self.controls[..];
        let spans = controls.len() - 1;
        let piece = |span: usize| {
            let [before, after] = [controls[span.saturating_sub(1)], controls[(span + 2).min(spans)]];
            let [from, to] = [controls[span], controls[span + 1]];
            match spline {
                Spline::Line => Piece { count: density, terms: [from, to - from, Vec2::ZERO, Vec2::ZERO] },
                _ => Piece::hermite(density, [from, to], [0.5 * (to - before), 0.5 * (after - from)]),
            }
        };
        self.pieces.clear();
        if spline != Spline::Bezier {
            return self.pieces.extend((0..spans).map(piece));
        }
        // The curve is a moving average of its controls, about √spans wide. So it is smooth on that scale, and about
        // √spans pieces, each found from about √spans controls, follow it.
        let last = spans * density;
        let mut first = 0;
        let mut start = bezier(controls, 0.0);
        while first < last {
            let u = first as f64 / last as f64;
            let width = (spans as f64 * u * (1.0 - u)).sqrt().max(0.5);
            let count = ((PIECE_LENGTH * width * density as f64) as usize).clamp(1, last - first);
            let end = bezier(controls, (first + count) as f64 / last as f64);
            let velocities =
                [start.velocity, end.velocity].map(|velocity| (velocity * count as f64 / last as f64).as_vec2());
            self.pieces.push(Piece::hermite(count, [start.position.as_vec2(), end.position.as_vec2()], velocities));
            start = end;
            first += count;
        }
    }
}

/// Writes `count` values of a cubic, at even steps from 0. It may overwrite the rest of `out`.
#[inline(always)]
pub fn fill_cubic(out: &mut [f32], count: usize, [a, b, c, d]: [f32; 4]) {
    let step = 1.0 / count as f32;
    for first in (0..count).step_by(LANES) {
        let mut values = [0.0; LANES];
        for (lane, value) in values.iter_mut().enumerate() {
            let s = (first as f32 + lane as f32) * step;
            *value = a + s * (b + s * (c + s * d));
        }
        match out[first..].first_chunk_mut() {
            Some(group) => *group = values,
            None => out[first..count].copy_from_slice(&values[..count - first]),
        }
    }
}

#[derive(Clone, Copy)]
struct Sample {
    position: DVec2,
    /// How far the curve moves for each unit of its parameter.
    velocity: DVec2,
}

/// The last step of de Casteljau's construction is along the tangent, between two curves of one degree less.
fn bezier(controls: &[Vec2], u: f64) -> Sample {
    let degree = controls.len() - 2;
    let greatest = (((degree + 1) as f64 * u) as usize).min(degree);
    let [mut from, mut to] = [DVec2::ZERO; 2];
    let mut total = 0.0;
    let mut add = |at: usize, weight: f64| {
        from += weight * controls[at].as_dvec2();
        to += weight * controls[at + 1].as_dvec2();
        total += weight;
        weight > NEGLIGIBLE
    };
    // Each Bernstein weight follows from its neighbour's. Starting from the greatest, as 1, none can overflow.
    add(greatest, 1.0);
    let mut weight = 1.0;
    _ = (greatest + 1..=degree).all(|at| {
        weight *= (degree + 1 - at) as f64 * u / (at as f64 * (1.0 - u));
        add(at, weight)
    });
    weight = 1.0;
    _ = (0..greatest).rev().all(|at| {
        weight *= (at + 1) as f64 * (1.0 - u) / ((degree - at) as f64 * u);
        add(at, weight)
    });
    Sample { position: from.lerp(to, u) / total, velocity: (to - from) * (degree + 1) as f64 / total }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    fn with_controls(count: usize) -> SplineMemory {
        let mut rng = SmallRng::seed_from_u64(0);
        let controls = (0..count).map(|_| Vec2::new(rng.random_range(-200.0..200.0), rng.random_range(-200.0..200.0)));
        SplineMemory { controls: controls.collect(), pieces: Vec::new() }
    }

    #[test]
    fn a_bezier_curve_is_within_a_hundredth_of_a_pixel_of_de_casteljaus() {
        for (count, density) in [(2, 16), (3, 100), (7, 1), (7, 48), (40, 16), (200, 5)] {
            let mut memory = with_controls(count);
            let last = (count - 1) * density;
            let [mut xs, mut ys] = [vec![0.0; last + 1], vec![0.0; last + 1]];
            memory.sample(Spline::Bezier, density, [&mut xs, &mut ys]);
            for point in 0..=last {
                let mut controls: Vec<DVec2> = memory.controls.iter().copied().map(Vec2::as_dvec2).collect();
                while controls.len() > 1 {
                    controls =
                        controls.windows(2).map(|pair| pair[0].lerp(pair[1], point as f64 / last as f64)).collect();
                }
                let error = controls[0].distance(Vec2::new(xs[point], ys[point]).as_dvec2());
                assert!(error < 0.01, "{count} controls, point {point}: {error}");
            }
        }
    }

    #[test]
    fn its_pieces_grow_in_number_as_the_root_of_its_controls() {
        let [few, many] = [100, 10_000].map(|count| {
            let mut memory = with_controls(count);
            memory.divide(Spline::Bezier, 16);
            memory.pieces.len()
        });
        assert!(many < 12 * few, "{few} and {many}");
    }
}
