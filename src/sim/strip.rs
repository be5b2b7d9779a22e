//! Turns lines of points into triangles, for ribbons and trails.

use glam::Vec2;

use crate::{Frame, Image, Vertex};

/// Larger coordinates are not drawn, so that sums of them stay finite.
const LARGEST: f32 = 1e15;

#[derive(Clone, Copy, Debug)]
pub struct Knot {
    pub position: Vec2,
    pub width: f32,
    pub color: [f32; 4],
    pub frame: u32,
}

pub struct Strips<'a> {
    pub frame: &'a mut Frame,
    /// The strip so far.
    pub knots: &'a mut Vec<Knot>,
    pub image: &'a Image,
    pub intensity: f32,
    /// Knots closer than this are one.
    pub grain: f32,
    /// −1 in a y-up frame, else 1.
    pub flip: f32,
    /// Whether knots come tail first.
    pub backwards: bool,
}

impl Strips<'_> {
    pub fn add(&mut self, knot: Knot) {
        if !(knot.position.abs().cmplt(Vec2::splat(LARGEST)).all() && knot.width.abs() < LARGEST) {
            self.end();
        } else if self
            .knots
            .last()
            .is_none_or(|last| last.position.distance_squared(knot.position) > self.grain * self.grain)
        {
            self.knots.push(knot);
        }
    }

    /// Draws the strip so far, and starts another.
    pub fn end(&mut self) {
        if self.backwards {
            self.knots.reverse();
        }
        let knots = &self.knots[..];
        if knots.len() > 1 && knots.iter().any(|knot| knot.width != 0.0) && self.frame.vertices.len() < 1 << 30 {
            let length: f32 = knots.windows(2).map(|pair| pair[0].position.distance(pair[1].position)).sum();
            let [left, top, right, bottom] = self.image.regions()[knots[0].frame as usize];
            let (mut travelled, mut arriving, mut joined) = (0.0, None, false);
            for (index, knot) in knots.iter().enumerate() {
                let onward = knots.get(index + 1).map(|next| next.position - knot.position);
                let leaving = onward.map(|onward| onward.normalize_or(Vec2::X));
                let u = left + (right - left) * (travelled / length).clamp(0.0, 1.0);
                let mut rung = |across: Vec2| {
                    let (first, reach) =
                        (self.frame.vertices.len() as u32, across.perp() * (0.5 * knot.width.abs() * self.flip));
                    let color = knot.color.map(|channel| (channel * 255.0 + 0.5) as u8);
                    let vertex = |position: Vec2, v: f32| Vertex {
                        position: position.into(),
                        uv: [u, v],
                        color,
                        intensity: self.intensity,
                    };
                    self.frame
                        .vertices
                        .extend([vertex(knot.position - reach, top), vertex(knot.position + reach, bottom)]);
                    if std::mem::replace(&mut joined, true) {
                        self.frame.indices.extend([first - 2, first - 1, first, first - 1, first + 1, first]);
                    }
                };
                match (arriving, leaving) {
                    // A gentle bend is mitred. A sharp one would spike, so the strip turns on the spot instead.
                    (Some(a), Some(b)) if Vec2::dot(a, b) > 0.0 => rung((a + b) / (1.0 + a.dot(b))),
                    (Some(a), Some(b)) => [a, (a + b).normalize_or(Vec2::perp(a)), b].into_iter().for_each(rung),
                    (a, b) => rung(a.or(b).unwrap_or(Vec2::X)),
                }
                (travelled, arriving) = (travelled + onward.map_or(0.0, Vec2::length), leaving);
            }
        }
        self.knots.clear();
    }
}
