//! The surfaces that a bucket lists, rounded to bytes so that they fit in one cache line.
//!
//! Most paths that come near a surface never touch it, and a cell among tiles lists about ten surfaces. Comparing a path with
//! all the outlines at once takes less time than testing the path against one surface.

use glam::{DVec2, IVec2, Vec2};

use super::{
    grid::{CELL, MARGIN, Surface},
    rect::Rect,
    sweep::clip,
};
use crate::store::{LANES, mask_where};

/// Outlines are cut off at this many pixels from the centre of their cell.
const REACH: f64 = CELL / 2.0 + MARGIN + 1.0;
/// An outline's units in a pixel.
const SCALE: f32 = i8::MAX as f32 / REACH as f32;
/// The furthest that rounding can move a point of an outline, in its units.
const ROUNDING: f32 = 1.5;

/// The first lanes have the segments of a bucket's first surfaces, each from the centre of its own cell.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Outlines {
    /// The x and y of each middle, and of the way from there to an end. The last lane holds two masks instead: the
    /// surfaces that have outlines, and the surfaces that have none.
    lanes: [[i8; LANES]; 4],
}

/// A disc that goes along a short, straight path. All of it stays within [`MARGIN`] of the path's middle.
#[derive(Clone, Copy)]
pub struct Capsule {
    /// From the centre of the middle's cell.
    pub middle: Vec2,
    /// From the middle to an end.
    pub half: Vec2,
    pub radius: f32,
}

impl Outlines {
    /// How many surfaces there is room for.
    pub const MOST: usize = LANES - 1;

    pub fn new(listings: &[(IVec2, Surface)]) -> Self {
        let (mut lanes, mut outlined) = ([[0; LANES]; 4], 0u16);
        let mut others = u16::from(listings.len() > Self::MOST) << Self::MOST;
        for (lane, (cell, Surface { edge, .. })) in listings.iter().take(Self::MOST).enumerate() {
            let (from, way) = (edge.from - (cell.as_dvec2() + 0.5) * CELL, edge.direction * edge.length);
            let Some(shares) = clip(from, way, Rect::at(DVec2::ZERO).grown(REACH)).filter(|_| edge.radius == 0.0)
            else {
                others |= 1 << lane;
                continue;
            };
            let [middle, half] =
                [from + way * shares.start.midpoint(shares.end), way * (shares.end - shares.start) / 2.0];
            let bytes = [middle.x, middle.y, half.x, half.y].map(|it| (it * f64::from(SCALE)).round() as i8);
            lanes.iter_mut().zip(bytes).for_each(|(lanes, byte)| lanes[lane] = byte);
            outlined |= 1 << lane;
        }
        let masks: [i8; 4] = bytemuck::cast([outlined, others]);
        lanes.iter_mut().zip(masks).for_each(|(lanes, byte)| lanes[Self::MOST] = byte);
        Self { lanes }
    }

    /// A bit for each surface that a capsule may touch. The last bit stands for all the surfaces that there is no room for.
    #[inline(always)]
    pub fn touched_by(&self, Capsule { middle, half, radius }: Capsule) -> u16 {
        let (middle, half, radius) = (middle * SCALE, half * SCALE, radius * SCALE + ROUNDING);
        let (reach, [xs, ys, across, down]) = (half.abs() + radius, &self.lanes);
        // The two are apart if they are apart along either axis, or along the outline's normal.
        let touched = mask_where(
            #[inline(always)]
            |lane| {
                let [x, y] = [middle.x - f32::from(xs[lane]), middle.y - f32::from(ys[lane])];
                let [across, down] = [f32::from(across[lane]), f32::from(down[lane])];
                // This is no less than the length.
                let length = 0.71 * (across.abs() + down.abs()) + 0.3 * (across.abs() - down.abs()).abs();
                (x.abs() <= across.abs() + reach.x)
                    & (y.abs() <= down.abs() + reach.y)
                    & ((across * y - down * x).abs() <= (across * half.y - down * half.x).abs() + radius * length)
            },
        );
        let [outlined, others]: [u16; 2] =
            bytemuck::cast([xs[Self::MOST], ys[Self::MOST], across[Self::MOST], down[Self::MOST]]);
        touched & outlined | others
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::level::edge::Edge;

    #[test]
    fn a_capsule_is_given_each_surface_that_it_touches_and_few_others() {
        let mut rng = SmallRng::seed_from_u64(0);
        let (mut touches, mut given) = (0, 0);
        for round in 0..50_000 {
            let mut point = |reach: f64| DVec2::from([(); 2].map(|()| rng.random_range(-reach..reach)));
            let (cell, from) = (IVec2::new(-3, 7), point(30.0));
            let way = point([0.1, 20.0, 3000.0][round % 3]) * [DVec2::ONE, DVec2::X, DVec2::Y, DVec2::ONE][round % 4];
            let edge = Edge::segment(from - way, from + way / 2.0);
            let (middle, half, radius) = (point(CELL / 2.0), point(7.0), point(6.0).x.abs());
            let surface = Surface {
                edge: edge.moved((cell.as_dvec2() + 0.5) * CELL),
                collider: Default::default(),
                drift: Vec2::ZERO,
                group: 1,
                tag: 0.0,
                is_solid: false,
                is_one_way: false,
            };
            let capsule = Capsule { middle: middle.as_vec2(), half: half.as_vec2(), radius: radius as f32 };
            let is_given = Outlines::new(&[(cell, surface)]).touched_by(capsule) == 1;
            let does_touch = edge.entry(middle - half, 2.0 * half, radius).is_some();
            assert!(is_given || !does_touch, "{edge:?} is missed by {middle} ± {half}, of radius {radius}");
            (touches, given) = (touches + usize::from(does_touch), given + usize::from(is_given));
        }
        assert!(touches > 2000 && given < touches * 3 / 2, "{given} are given for {touches}");
    }
}
