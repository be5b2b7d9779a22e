//! The shapes that births are spread over. A point of a *figure* is a formula; one of any other shape is picked in Rust.

use std::sync::Arc;

use glam::DVec2;

use super::keys::Bound;
use crate::{Mask, random};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Circle,
    Ring,
    Box,
    Line,
    Ellipse,
}

impl Figure {
    pub const ALL: [Self; 5] = [Self::Circle, Self::Ring, Self::Box, Self::Line, Self::Ellipse];
    /// The functions of `fx` that make them.
    pub const NAMES: [&str; 5] = ["circle", "ring", "box", "line", "ellipse"];

    fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Circle => &["radius"],
            Self::Ring => &["inner_radius", "outer_radius"],
            Self::Box | Self::Ellipse => &["width", "height"],
            Self::Line => &["x1", "y1", "x2", "y2"],
        }
    }

    /// What the first of a shape's slots holds for it. For a point, that is 0.
    pub fn code(self) -> f64 {
        f64::from(self as u8 + 1)
    }

    pub fn usage(self) -> String {
        format!("must be fx.{}({})", Self::NAMES[self as usize], self.arguments().join(", "))
    }

    /// A figure's code and its arguments, given its place among them all and those. With no numbers, it is a point.
    pub fn slots(numbers: &[f64]) -> Result<[f64; 8], String> {
        let mut slots = [0.0; 8];
        let [place, arguments @ ..] = numbers else { return Ok(slots) };
        let figure = Self::ALL[*place as usize];
        if arguments.len() != figure.arguments().len() {
            return Err(figure.usage());
        }
        let bound = if figure == Self::Line { Bound::Finite } else { Bound::NotNegative };
        slots[0] = figure.code();
        for (slot, &argument) in slots[1..].iter_mut().zip(arguments) {
            *slot = bound.check(argument)?;
        }
        Ok(slots)
    }
}

/// A shape that is no figure.
#[derive(Clone)]
pub enum Region {
    Mask(Mask),
    Polygon(Arc<Polygon>),
}

pub struct Polygon {
    #[cfg(feature = "editor")]
    pub corners: Vec<DVec2>,
    triangles: Vec<[DVec2; 3]>,
    /// The area of each, with those before it.
    totals: Vec<f64>,
    pub centre: DVec2,
}

impl Polygon {
    pub const MOST_CORNERS: usize = 1024;

    /// It may be concave, and wind either way. `None` if it has no area.
    pub fn new(corners: &[[f64; 2]]) -> Option<Self> {
        let mut indices = Vec::<usize>::new();
        earcut::Earcut::new().earcut(corners.iter().copied(), &[], &mut indices);
        let triangles: Vec<[DVec2; 3]> =
            indices.as_chunks().0.iter().map(|triangle| triangle.map(|index| corners[index].into())).collect();
        let mut totals = Vec::new();
        let mut total = 0.0;
        let mut moment = DVec2::ZERO;
        for &[a, b, c] in &triangles {
            let area = (b - a).perp_dot(c - a).abs() / 2.0;
            total += area;
            moment += (a + b + c) / 3.0 * area;
            totals.push(total);
        }
        (total > 0.0).then(|| Self {
            #[cfg(feature = "editor")]
            corners: corners.iter().map(|&corner| corner.into()).collect(),
            triangles,
            totals,
            centre: moment / total,
        })
    }

    /// For a device: 1, the count of its triangles, and its centre; and then for each triangle, its share of the area
    /// with those before it, and its corners.
    pub fn pack(&self) -> Vec<u32> {
        let area = self.totals[self.totals.len() - 1];
        let triangles = self.triangles.iter().zip(&self.totals);
        let numbers = triangles.flat_map(|([a, b, c], total)| [total / area, a.x, a.y, b.x, b.y, c.x, c.y]);
        let numbers = self.centre.to_array().into_iter().chain(numbers).map(|number| (number as f32).to_bits());
        [1, self.triangles.len() as u32].into_iter().chain(numbers).collect()
    }

    /// The point that 32 random bits choose.
    pub fn pick(&self, bits: u32) -> DVec2 {
        let [which, across, along] = [0, 1, 2].map(|number| f64::from(random::draw(bits, number)));
        let area = which * self.totals[self.totals.len() - 1];
        let [a, b, c] = self.triangles[self.totals.partition_point(|&total| total <= area)];
        a.lerp(b.lerp(c, across), along.sqrt())
    }
}
