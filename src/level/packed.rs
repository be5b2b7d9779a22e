//! The level as words, for a device. A place in them counts from their start, and a point is in the grid's space.

use glam::{DVec2, IVec2, UVec2, Vec2};
use slotmap::SecondaryMap;

use super::{
    Colliders,
    flight::{GENTLE_BEND, MOST_CONTACTS, STEPS_AT_REST},
    grid::{CELL, MARGIN, Surface},
    queries::{FURTHEST_QUERY, SOLID_PROBE},
    search::{DISTANCE_SLACK, LEAST_SKIPPED_LEVEL},
    skin::{FLOAT_SPACING, LEAST_ROUNDING, LEAST_SKIN, ROUNDINGS_IN_MARGIN, ROUNDINGS_ON_SURFACE},
    sweep::{LEAST_SKIPPED_PIECES, SKINS_IN_TOUCH, STRIDE},
    wedge::{NARROWEST_WEDGE, PARALLEL},
};
use crate::words::{SharedStruct, halves, shared_constants, shared_struct};

shared_struct! {
    /// What the words of the colliders start with. The buckets follow.
    struct PackedGrid {
        size: UVec2,
        /// Where all listings of surfaces are, and the solids that are in no bucket.
        listings: UVec2,
        large_solids: UVec2,
        /// Where the table is that has the place of each level of the occupancy, and the highest level.
        levels: u32,
        top_level: u32,
    }

    /// Where the grid is in the world. This changes with no change to the other words.
    struct Placement {
        /// The grid's origin is the sum of these two. It is also `within` pixels from the corner of `cell`.
        origin: Vec2,
        origin_error: Vec2,
        cell: IVec2,
        within: Vec2,
        /// The bounds of all colliders.
        least: Vec2,
        greatest: Vec2,
    }

    /// Where its listings are, and the places of its solids.
    struct PackedBucket {
        listings: UVec2,
        solids: UVec2,
    }

    /// A surface in one cell. It is measured from a point near that, since a float is too coarse for a long one.
    struct Listing {
        cell: IVec2,
        /// That point is the sum of these two.
        anchor: Vec2,
        anchor_error: Vec2,
        direction: Vec2,
        /// How far along from the anchor it starts and ends.
        ends: Vec2,
        radius: f32,
        drift: Vec2,
        group: UVec2,
        tag: f32,
        is_solid: bool,
        is_one_way: bool,
    }

    /// A circle fills its bounds. The words of a polygon or a map of tiles follow this: see `Shape::pack`.
    struct Solid {
        kind: u32,
        group: UVec2,
        tag: f32,
        /// The least corner of its bounds at the end of the step is the sum of these two.
        corner: Vec2,
        corner_error: Vec2,
        size: Vec2,
        drift: Vec2,
    }

    struct PackedField {
        /// Among the tables. With no channels, it is no field.
        values: u32,
        cells: UVec2,
        channels: u32,
        corner: Vec2,
        size: Vec2,
    }
}

shared_constants! {
    fn constants;
    CIRCLE = 0;
    POLYGON = 1;
    TILES = 2;
}

/// Declares in WGSL each of some of Rust's constants, under the same name.
macro_rules! in_wgsl {
    ($suffix:literal: $($name:ident),*) => {
        [$(format!("const {} = {:?}{};\n", stringify!($name), $name, $suffix)),*].concat()
    };
}

/// Declares all the above, and the constants of collision.
pub fn wgsl() -> String {
    let of_colliders = [PackedGrid::loader, PackedBucket::loader, Listing::loader, Solid::loader];
    [
        of_colliders.map(|loader| loader("level_word")).concat(),
        PackedField::loader("uploaded_word"),
        Placement::loader("uploaded_word"),
        constants(),
        in_wgsl!("u": MOST_CONTACTS, STEPS_AT_REST, LEAST_SKIPPED_LEVEL, LEAST_SKIPPED_PIECES),
        in_wgsl!("f": CELL, MARGIN, STRIDE, SKINS_IN_TOUCH, GENTLE_BEND, NARROWEST_WEDGE, PARALLEL),
        in_wgsl!("f": FURTHEST_QUERY, SOLID_PROBE, DISTANCE_SLACK),
        in_wgsl!("f": LEAST_ROUNDING, FLOAT_SPACING, ROUNDINGS_ON_SURFACE, ROUNDINGS_IN_MARGIN, LEAST_SKIN),
    ]
    .concat()
}

/// What rounding a point to floats takes from it.
fn rounding_error(point: DVec2) -> Vec2 {
    (point - point.as_vec2().as_dvec2()).as_vec2()
}

impl Listing {
    fn new(cell: IVec2, surface: &Surface) -> Self {
        let edge = &surface.edge;
        let centre = (cell.as_dvec2() + 0.5) * CELL;
        let along = (centre - edge.from).dot(edge.direction).clamp(0.0, edge.length);
        let anchor = edge.from + edge.direction * along;
        Self {
            cell,
            anchor: anchor.as_vec2(),
            anchor_error: rounding_error(anchor),
            direction: edge.direction.as_vec2(),
            ends: DVec2::new(-along, edge.length - along).as_vec2(),
            radius: edge.radius as f32,
            drift: surface.drift,
            group: halves(surface.group),
            tag: surface.tag,
            is_solid: surface.is_solid,
            is_one_way: surface.is_one_way,
        }
    }
}

/// Gives the places of what `add` adds.
fn added(words: &mut Vec<u32>, add: impl FnOnce(&mut Vec<u32>)) -> UVec2 {
    let start = words.len() as u32;
    add(words);
    UVec2::new(start, words.len() as u32)
}

impl Colliders {
    pub fn placement(&self) -> Placement {
        let origin = self.grid.origin;
        let cell = (origin / CELL).floor();
        Placement {
            origin: origin.as_vec2(),
            origin_error: rounding_error(origin),
            cell: cell.as_ivec2(),
            within: (origin - cell * CELL).as_vec2(),
            least: self.bounds.min.as_vec2(),
            greatest: self.bounds.max.as_vec2(),
        }
    }

    /// As they are in this step.
    pub fn pack(&self) -> Vec<u32> {
        let mut words = vec![0; PackedGrid::WORDS + self.grid.buckets().len() * PackedBucket::WORDS];
        let solids = self.pack_solids(&mut words);
        let mut buckets = vec![PackedBucket::default(); self.grid.buckets().len()];
        let listings = added(&mut words, |words| {
            for (number, (packed, bucket)) in buckets.iter_mut().zip(self.grid.buckets()).enumerate() {
                let fixed = bucket.surfaces.iter().map(|(cell, surface)| Listing::new(*cell, surface));
                let parts = self.grid.movers.parts_in(number);
                let listings =
                    fixed.chain(parts.flat_map(|(cell, part)| part.iter().map(move |it| Listing::new(cell, it))));
                packed.listings = added(words, |words| listings.for_each(|listing| listing.write(words)));
            }
        });
        for (packed, bucket) in buckets.iter_mut().zip(self.grid.buckets()) {
            packed.solids = added(&mut words, |words| words.extend(bucket.solids.iter().map(|&key| solids[key])));
        }
        let occupancy = &self.grid.occupancy;
        let blocks = added(&mut words, |words| words.extend(&occupancy.blocks)).x;
        let levels = added(&mut words, |words| words.extend(occupancy.starts.iter().map(|start| blocks + start))).x;
        let large = self.grid.large_solids().iter().map(|&key| solids[key]);
        let grid = PackedGrid {
            size: self.grid.size(),
            listings,
            large_solids: added(&mut words, |words| words.extend(large)),
            levels,
            top_level: occupancy.top(),
        };
        let mut head = Vec::new();
        grid.write(&mut head);
        buckets.iter().for_each(|bucket| bucket.write(&mut head));
        words[..head.len()].copy_from_slice(&head);
        words
    }

    /// Gives where each is.
    fn pack_solids(&self, words: &mut Vec<u32>) -> SecondaryMap<slotmap::DefaultKey, u32> {
        let mut places = SecondaryMap::new();
        for (key, body) in self.bodies.iter().filter(|body| body.1.shape.is_solid()) {
            let Some(listing) = body.listed else { continue };
            places.insert(key, words.len() as u32);
            let bounds = body.shape.bounds;
            let solid = Solid {
                kind: CIRCLE,
                group: halves(body.group()),
                tag: body.tag,
                corner: (bounds.min + listing.offset).as_vec2(),
                corner_error: rounding_error(bounds.min + listing.offset),
                size: (bounds.max - bounds.min).as_vec2(),
                drift: listing.drift.as_vec2(),
            };
            body.shape.pack(solid, words);
        }
        places
    }
}
