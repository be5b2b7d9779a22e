//! The game's own pictures, painted at start-up from polygons.

use glam::{Vec2, vec2};

use crate::game::heading;

/// The side of every picture.
pub const CELL: u32 = 64;

type Polygon = &'static [Vec2];

/// These point east.
const HULL: Polygon = &[vec2(27.0, 0.0), vec2(-20.0, 20.0), vec2(-11.0, 0.0), vec2(-20.0, -20.0)];
const LEFT_GUN: Polygon = &[vec2(18.0, -16.0), vec2(-10.0, -12.0), vec2(-10.0, -19.0)];
const RIGHT_GUN: Polygon = &[vec2(18.0, 16.0), vec2(-10.0, 12.0), vec2(-10.0, 19.0)];
const ENEMY: Polygon = &[vec2(18.0, 0.0), vec2(0.0, 18.0), vec2(-18.0, 0.0), vec2(0.0, -18.0)];
const BLOCK: Polygon = &[vec2(31.0, 31.0), vec2(-31.0, 31.0), vec2(-31.0, -31.0), vec2(31.0, -31.0)];
const BULLET: Polygon = &[vec2(3.0, 0.0), vec2(0.0, 3.0), vec2(-3.0, 0.0), vec2(0.0, -3.0)];

/// Premultiplied RGBA bytes.
pub type Picture = Vec<u8>;

pub struct Ship {
    pub hull: Picture,
    pub guns: Picture,
}

pub struct Art {
    /// By facing.
    pub ships: [Ship; 8],
    pub enemy: Picture,
    pub bullet: Picture,
    /// Two side by side make a wall.
    pub block: Picture,
}

impl Art {
    pub fn new() -> Self {
        let ship = |facing| Ship {
            hull: paint(&[HULL], heading(facing), [120, 255, 235]),
            guns: paint(&[LEFT_GUN, RIGHT_GUN], heading(facing), [255, 255, 255]),
        };
        Self {
            ships: std::array::from_fn(ship),
            enemy: paint(&[ENEMY], Vec2::X, [255, 90, 170]),
            bullet: paint(&[BULLET], Vec2::X, [255, 235, 150]),
            block: paint(&[BLOCK], Vec2::X, [70, 75, 90]),
        }
    }
}

/// From `point` to the polygon's edge; negative inside.
fn distance(polygon: Polygon, point: Vec2) -> f32 {
    let (mut nearest, mut inside) = (f32::MAX, false);
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (edge, offset) = (to - from, point - from);
        nearest = nearest.min(offset.distance(edge * (offset.dot(edge) / edge.length_squared()).clamp(0.0, 1.0)));
        inside ^= (from.y > point.y) != (to.y > point.y) && offset.x < edge.x * offset.y / edge.y;
    }
    if inside { -nearest } else { nearest }
}

/// A bright outline round a dark, solid body.
fn paint(polygons: &[Polygon], heading: Vec2, [r, g, b]: [u8; 3]) -> Picture {
    let pixel = |index: u32| {
        let point = vec2((index % CELL) as f32, (index / CELL) as f32) + 0.5 - CELL as f32 / 2.0;
        let unturned = vec2(heading.dot(point), heading.perp_dot(point));
        let distance = polygons.iter().map(|polygon| distance(polygon, unturned)).fold(f32::MAX, f32::min);
        let (cover, light) = ((1.5 - distance).clamp(0.0, 1.0), (1.5 + distance).clamp(0.1, 1.0));
        let [r, g, b] = [r, g, b].map(|channel| (f32::from(channel) * light * cover) as u8);
        [r, g, b, (255.0 * cover) as u8]
    };
    (0..CELL * CELL).flat_map(pixel).collect()
}
