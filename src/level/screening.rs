//! Finds the few particles that may touch a surface in a step, in floats and a group at a time.
//!
//! A path is first compared with the clearance of its square, and what remains with the [outlines](super::outlines) of its cell.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u32x16};
use glam::Vec2;

use super::{
    colliders::Colliders,
    grid::{MARGIN, SQUARE, SQUARES, STEPS},
    outlines::Capsule,
    rect::Rect,
};
use crate::{prefetch::prefetch, store::LANES};

/// The groups that are screened together, so that they wait for memory together.
pub const GROUPS_AT_A_TIME: usize = 32;
const MOST: usize = GROUPS_AT_A_TIME * LANES;

/// The straight paths of a group's particles, in the world.
pub struct Paths<S: Simd> {
    pub from: [f32x16<S>; 2],
    pub to: [f32x16<S>; 2],
    pub radii: f32x16<S>,
    /// The lanes that have particles.
    pub present: u16,
    /// The lanes that must fly wherever they are, and the lanes that must fly if they are near any surface.
    pub arriving: u16,
    pub squeezed: u16,
}

/// What is known of some groups' paths. Each list but `masks` is by particle.
pub struct Screen {
    /// From the centre of the square that the middle of the path is in: the x and y of that middle, and of the way to an end.
    offsets: [[f32; MOST]; 2],
    halves: [[f32; MOST]; 2],
    /// The radius with room for rounding, and that plus half of the path.
    radii: [f32; MOST],
    reaches: [f32; MOST],
    squares: [u32; MOST],
    /// By group: the lanes that are within the level, the lanes that must fly, and the lanes that outlines can't rule out.
    masks: [[u16; 3]; GROUPS_AT_A_TIME],
    candidates: [u32; MOST + LANES],
}

/// Marks a candidate that is not to be compared with outlines.
const CERTAIN: u32 = 1 << 31;

impl Default for Screen {
    fn default() -> Self {
        Self {
            offsets: [[0.0; _]; _],
            halves: [[0.0; _]; _],
            radii: [0.0; _],
            reaches: [0.0; _],
            squares: [0; _],
            masks: [[0; _]; _],
            candidates: [0; _],
        }
    }
}

/// The lanes in which a disc is wholly outside an area. NaN is not.
#[inline(always)]
fn beyond<S: Simd>(area: Rect, [x, y]: [f32x16<S>; 2], radius: f32x16<S>) -> u16 {
    let [min, max] = [area.min.as_vec2(), area.max.as_vec2()];
    let is_before = (x + radius).simd_lt(min.x) | (y + radius).simd_lt(min.y);
    (is_before | (x - radius).simd_gt(max.x) | (y - radius).simd_gt(max.y)).to_bitmask() as u16
}

impl Screen {
    /// Takes the paths of one of the groups.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, group: usize, paths: Paths<S>, colliders: &Colliders) {
        let Paths { from, to, radii, present, arriving, squeezed } = paths;
        let half = [(to[0] - from[0]) * 0.5, (to[1] - from[1]) * 0.5];
        let middle = [from[0] + half[0], from[1] + half[1]];
        // Floats are coarse far from the origin.
        let radii = radii + (middle[0].abs() + middle[1].abs()) * 2e-6 + 0.01;
        let reaches = (half[0] * half[0] + half[1] * half[1]).sqrt() + radii;
        let within = present & !beyond(colliders.bounds, middle, reaches);
        let in_new_solid = if colliders.appeared.is_empty() { 0 } else { !beyond(colliders.appeared, middle, reaches) };
        let is_short = reaches.simd_le(MARGIN as f32).to_bitmask() as u16;
        self.masks[group] = [within, present & arriving | within & in_new_solid, squeezed | !is_short];

        let (squares, offsets) = colliders.grid.squares(simd, middle);
        squares.store_array(&mut self.squares.as_chunks_mut().0[group]);
        for axis in 0..2 {
            offsets[axis].store_array(&mut self.offsets[axis].as_chunks_mut().0[group]);
            half[axis].store_array(&mut self.halves[axis].as_chunks_mut().0[group]);
        }
        radii.store_array(&mut self.radii.as_chunks_mut().0[group]);
        reaches.store_array(&mut self.reaches.as_chunks_mut().0[group]);
    }

    /// The places among the first `groups` of the particles that must fly, in order. What their flights need is being fetched.
    #[inline(always)]
    pub fn candidates<S: Simd>(&mut self, simd: S, groups: usize, colliders: &Colliders) -> &[u32] {
        let grid = &colliders.grid;
        let mut count = 0;
        let (squares, reaches) = (self.squares.as_chunks().0, self.reaches.as_chunks().0);
        let mut clearances = [[0; LANES]; GROUPS_AT_A_TIME];
        grid.look_up_clearances(&squares[..groups], &mut clearances);
        for (group, &[within, must_fly, is_certain]) in self.masks[..groups].iter().enumerate() {
            let clearances: f32x16<S> = i32x16::load_array(simd, clearances[group].map(i32::from)).to_float();
            let is_clear =
                (f32x16::load_array_ref(simd, &reaches[group]) * STEPS).simd_lt(clearances).to_bitmask() as u16;
            let places = u32x16::from_fn(simd, |lane| lane as u32) + (group * LANES) as u32;
            let places = mask32x16::from_bitmask(simd, (must_fly | is_certain).into()).select(places | CERTAIN, places);
            let near = within & !is_clear | must_fly;
            places
                .compress(mask32x16::from_bitmask(simd, near.into()))
                .store_slice(&mut self.candidates[count..][..LANES]);
            count += near.count_ones() as usize;
        }

        let square_of = |candidate: u32| self.squares[candidate as usize % MOST] as usize;
        let bucket_of = |candidate: u32| square_of(candidate) / (SQUARES * SQUARES);
        self.candidates[..count].iter().for_each(|&it| prefetch(&grid.outlines[bucket_of(it)]));
        let mut kept = 0;
        for at in 0..count {
            let candidate = self.candidates[at];
            let (place, square, bucket) = (candidate as usize % MOST, square_of(candidate), bucket_of(candidate));
            let in_cell =
                Vec2::new((square % SQUARES) as f32, (square / SQUARES % SQUARES) as f32) - (SQUARES - 1) as f32 / 2.0;
            let capsule = Capsule {
                middle: in_cell * SQUARE + Vec2::new(self.offsets[0][place], self.offsets[1][place]),
                half: Vec2::new(self.halves[0][place], self.halves[1][place]),
                radius: self.radii[place],
            };
            let may_touch = (grid.outlines[bucket].touched_by(capsule) != 0) | grid.movers.cover(bucket);
            self.candidates[kept] = place as u32;
            kept += usize::from(may_touch | (candidate & CERTAIN != 0));
        }
        grid.prefetch(self.candidates[..kept].iter().map(|&place| bucket_of(place)));
        &self.candidates[..kept]
    }
}
