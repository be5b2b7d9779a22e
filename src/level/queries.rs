//! Questions about the colliders as they are in this step.

use glam::DVec2;

use super::{
    colliders::{Body, Colliders, Groups, Listing},
    grid::{MARGIN, Surface},
    skin::{ROUNDINGS_ON_SURFACE, beside, margin, rounding, skin},
    sweep::{SKINS_IN_TOUCH, Sweep},
};
use crate::meter::Meter;

/// A ray this near a surface has hit it, so that none slips through a joint.
const RAY_WIDTH: f64 = 1e-6;
/// A query from further than this from the origin finds nothing.
pub const FURTHEST_QUERY: f64 = 1e10;
/// How far beyond a surface to look, to tell whether another solid covers that surface.
pub const SOLID_PROBE: f64 = 1e-3;

pub struct RayHit {
    pub point: DVec2,
    pub normal: DVec2,
    pub tag: f32,
}

/// The surface that is nearest to a point.
pub struct Nearest {
    /// Negative from inside a solid.
    pub distance: f64,
    pub point: DVec2,
    /// Out of a solid, or towards the point.
    pub normal: DVec2,
    pub tag: f32,
}

impl RayHit {
    /// As `e:raycast` gives them.
    pub fn numbers(&self) -> [f64; 5] {
        [self.point.x, self.point.y, self.normal.x, self.normal.y, self.tag.into()]
    }
}

impl Nearest {
    /// As `e:nearest` gives them. Going back along the normal by the distance ends just short of the surface.
    pub fn numbers(&self) -> [f64; 3] {
        let distance = self.distance - margin(self.point, self.normal);
        [if self.distance < 0.0 { distance } else { distance.max(0.0) }, self.normal.x, self.normal.y]
    }
}

/// A surface that a point is touching.
#[derive(Clone, Copy)]
pub struct Touched {
    /// How far it has moved in this step.
    pub drift: DVec2,
    /// False if the point lies on the surface itself.
    pub has_side: bool,
}

impl Colliders {
    /// A surface that is as near to a point as a resting particle of no radius would be.
    pub fn touched(&self, point: DVec2, groups: Groups, meter: &Meter) -> Option<Touched> {
        let mut touched = None;
        self.grid.at(point, meter, |surface| {
            let offset = point - surface.edge.nearest(point);
            let normal = offset.normalize_or(surface.edge.outward());
            if surface.group & groups.0 != 0 && offset.length() < SKINS_IN_TOUCH * skin(point, normal) {
                let has_side = offset.length() >= ROUNDINGS_ON_SURFACE * rounding(point, normal);
                touched = Some(Touched { drift: surface.drift.as_dvec2(), has_side });
            }
        });
        touched
    }

    /// A solid that has a point inside it. A moving one is taken to be `share_of_step` before the step's end.
    pub(super) fn solid_at(&self, point: DVec2, groups: Groups, share_of_step: f64, meter: &Meter) -> Option<&Body> {
        let in_grid = point - self.grid.origin;
        let holds = |body: &&Body| {
            let holds_at = |listing: Listing| body.shape.contains(in_grid - listing.at(share_of_step), meter);
            body.group() & groups.0 != 0 && body.listed.is_some_and(holds_at)
        };
        self.grid.solids_at(point).take_while(|_| meter.spend(1)).map(|key| &self.bodies[key]).find(holds)
    }

    pub fn raycast(&self, from: DVec2, to: DVec2, groups: Groups, meter: &Meter) -> Option<RayHit> {
        // An endless ray is cut to what a float can aim along.
        let path = (to.clamp(DVec2::splat(-1e30), DVec2::splat(1e30)) - from).clamp_length_max(1e10);
        if !path.is_finite() || to.is_nan() || from.abs().max_element() > FURTHEST_QUERY {
            return None;
        }
        let back = -path.normalize_or(DVec2::Y);
        if let Some(solid) = self.solid_at(from, groups, 0.0, meter) {
            return Some(RayHit { point: from, normal: back, tag: solid.tag });
        }
        let sweep = Sweep { path, ..Sweep::of_point(from, from, groups, 0.0) };
        let faces_ray = |surface: &Surface| !surface.is_one_way || surface.edge.outward().dot(path) < 0.0;
        let (Surface { edge, tag, .. }, entry) =
            self.first_along(sweep, meter, |it| it.edge.entry(from, path, RAY_WIDTH).filter(|_| faces_ray(it)))?;
        // A joint is hit as one of its segments.
        let face = edge.outward() * 1f64.copysign(edge.outward().dot(back));
        let normal = if edge.radius > 0.0 { entry.normal } else { face };
        Some(RayHit { point: beside(edge.nearest(from + path * entry.share.max(0.0)), normal), normal, tag })
    }

    /// The nearest surface within `reach`. From inside a solid, it is the nearest way out.
    pub fn nearest(&self, point: DVec2, reach: f64, groups: Groups, meter: &Meter) -> Option<Nearest> {
        let is_sound = point.abs().cmplt(DVec2::splat(FURTHEST_QUERY)).all() && reach >= 0.0;
        if !is_sound || self.bounds.is_empty() || !self.bounds.grown(reach + MARGIN).contains(point) {
            return None;
        }
        let is_inside = self.solid_at(point, groups, 0.0, meter).is_some();
        let sign = if is_inside { -1.0 } else { 1.0 };
        // With `breaks_ties`, the upper of two points at one distance is taken, or else the left.
        let consider = |nearest: &mut Option<Nearest>, surface: &Surface, breaks_ties: bool| {
            let on_surface = surface.edge.nearest(point);
            let distance = on_surface.distance(point);
            let is_nearer = nearest.as_ref().map_or(distance <= reach, |Nearest { distance: least, point, .. }| {
                distance < least.abs()
                    || breaks_ties && distance == least.abs() && [on_surface.y, on_surface.x] < [point.y, point.x]
            });
            if !is_nearer || surface.group & groups.0 == 0 {
                return false;
            }
            let normal = ((point - on_surface) * sign).normalize_or(surface.edge.outward());
            // Where solids touch or overlap, their edges are no way out.
            let counts = !is_inside
                || surface.is_solid && self.solid_at(on_surface + normal * SOLID_PROBE, groups, 0.0, meter).is_none();
            if counts {
                *nearest = Some(Nearest { distance: distance * sign, point: on_surface, normal, tag: surface.tag });
            }
            counts
        };
        let reach_left = |nearest: &Option<Nearest>| nearest.as_ref().map_or(reach, |nearest| nearest.distance.abs());
        let mut nearest = None;
        self.grid.at(point, meter, |surface| _ = consider(&mut nearest, surface, false));
        if reach_left(&nearest) > MARGIN {
            // A surface that the point's own cell lists wins a tie.
            let mut breaks_ties = false;
            self.grid.towards_nearest((point, reach_left(&nearest)), (groups, self.bounds), meter, |surface| {
                breaks_ties |= consider(&mut nearest, surface, breaks_ties);
                reach_left(&nearest)
            });
        }
        nearest
    }
}
