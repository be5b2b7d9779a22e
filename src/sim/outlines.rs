//! What the editor shows of an emitter as it plays.

use std::f64::consts::TAU;

use glam::DVec2;

use super::{loaded::Loaded, state::Instance};
use crate::effect::{Figure, Key, Keys, Region};

const SIDES_OF_A_CIRCLE: u32 = 48;

fn ellipse(radii: DVec2) -> Vec<DVec2> {
    (0..=SIDES_OF_A_CIRCLE)
        .map(|corner| DVec2::from_angle(TAU * f64::from(corner) / f64::from(SIDES_OF_A_CIRCLE)) * radii)
        .collect()
}

fn rectangle(size: DVec2) -> Vec<DVec2> {
    [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5]].map(|corner| DVec2::from(corner) * size).into()
}

fn of_figure(slots: &[f64]) -> Vec<Vec<DVec2>> {
    let first = DVec2::new(slots[1], slots[2]);
    match Figure::ALL.into_iter().find(|figure| figure.code() == slots[0]) {
        None => Vec::new(),
        Some(Figure::Circle) => vec![ellipse(DVec2::splat(first.x))],
        Some(Figure::Ring) => first.to_array().map(|radius| ellipse(DVec2::splat(radius))).into(),
        Some(Figure::Box) => vec![rectangle(first)],
        Some(Figure::Line) => vec![vec![first, DVec2::new(slots[3], slots[4])]],
        Some(Figure::Ellipse) => vec![ellipse(first / 2.0)],
    }
}

impl Loaded {
    /// An emitter's keys, for the last instance to be stepped.
    pub fn current_keys(&self, emitter: usize) -> &Keys {
        &self.emitters[emitter].code.keys.keys
    }

    /// Lines round the shape of one of an instance's emitters, in the world. For a mask, they go round its image.
    pub fn outline(&self, instance: &Instance, index: usize) -> Vec<Vec<DVec2>> {
        let mut lines = match self.emitters[index].states[instance.span].birth_region(&self.effect.emitters[index]) {
            Some(Region::Mask(mask)) => vec![rectangle(mask.size())],
            Some(Region::Polygon(polygon)) => {
                vec![polygon.corners.iter().chain(&polygon.corners[..1]).copied().collect()]
            }
            None => of_figure(&self.current_keys(index)[Key::Shape]),
        };
        let (pose, tilt) = (instance.track.to, DVec2::new(1.0, self.current_keys(index).one(Key::Tilt)));
        let in_world = |point: DVec2| match self.effect.emitters[index].local {
            true => pose.to_world(point * tilt),
            false => pose.position + (pose.to_world(point) - pose.position) * tilt,
        };
        lines.iter_mut().flatten().for_each(|point| *point = in_world(*point));
        lines
    }

    /// Whether any of an emitter's rules may do more than change its particle.
    pub fn may_act(&self, index: usize) -> bool {
        let programs = &self.emitters[index].code.programs;
        let asks = programs.passes.iter().filter_map(|pass| pass.current()).any(|program| program.traits.has_requests);
        asks || programs.refusals.iter().any(Option::is_some)
    }
}
