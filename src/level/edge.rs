//! The pieces that every collider's surface is made of, and where a path meets one.

use glam::DVec2;

use super::rect::Rect;

/// A segment; or with no length and a radius, a circle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub from: DVec2,
    /// Of length 1. A solid is on the side that its `perp` points to.
    pub direction: DVec2,
    pub length: f64,
    pub radius: f64,
}

/// Where a path comes within some distance of an edge.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The share of the path before that.
    pub share: f64,
    pub normal: DVec2,
}

impl Edge {
    pub fn segment(from: DVec2, to: DVec2) -> Self {
        Self { from, direction: (to - from).normalize_or(DVec2::X), length: from.distance(to), radius: 0.0 }
    }

    pub fn circle(centre: DVec2, radius: f64) -> Self {
        Self { radius, ..Self::segment(centre, centre) }
    }

    pub fn to(&self) -> DVec2 {
        self.from + self.direction * self.length
    }

    pub fn moved(self, by: DVec2) -> Self {
        Self { from: self.from + by, ..self }
    }

    pub fn bounds(&self) -> Rect {
        Rect::between(self.from, self.to()).grown(self.radius)
    }

    /// The length of its surface.
    pub fn span(&self) -> f64 {
        self.length + std::f64::consts::TAU * self.radius
    }

    /// The point of its surface that is a share of the way along.
    pub fn at(&self, share: f64) -> DVec2 {
        match self.radius {
            0.0 => self.from + self.direction * self.length * share,
            radius => self.from + DVec2::from_angle(std::f64::consts::TAU * share) * radius,
        }
    }

    pub fn outward(&self) -> DVec2 {
        -self.direction.perp()
    }

    /// To a point from the nearest of the segment's, or from the circle's centre.
    #[inline(always)]
    pub fn offset_of(&self, point: DVec2) -> DVec2 {
        let relative = point - self.from;
        let along = relative.dot(self.direction);
        let along = if along > self.length { self.length } else { along };
        relative - self.direction * if along < 0.0 { 0.0 } else { along }
    }

    /// Whether a point is to one side of the segment, and not beyond an end.
    #[inline(always)]
    pub fn is_beside(&self, point: DVec2) -> bool {
        (0.0..=self.length).contains(&(point - self.from).dot(self.direction))
    }

    /// The nearest point of its surface.
    #[inline]
    pub fn nearest(&self, point: DVec2) -> DVec2 {
        let offset = self.offset_of(point);
        if self.radius == 0.0 {
            point - offset
        } else {
            point - offset + offset.normalize_or(self.outward()) * self.radius
        }
    }

    /// Where a path first comes within `reach` of its surface. If it starts there, the share is below 0 by how deep it
    /// is, and the normal is zero if it starts on the segment itself.
    #[inline(always)]
    pub fn entry(&self, start: DVec2, path: DVec2, reach: f64) -> Option<Entry> {
        let reach = reach + self.radius;
        let relative = start - self.from;
        let height = self.direction.perp_dot(relative);
        let side = 1f64.copysign(height);
        let above = height * side - reach;
        let descent = -self.direction.perp_dot(path) * side;
        // The path may stay to one side of the segment, or beyond one end.
        let [first, travel] = [relative.dot(self.direction), path.dot(self.direction)];
        let is_before = (first < -reach) & (first + travel < -reach);
        let is_after = (first > self.length + reach) & (first + travel > self.length + reach);
        if (above > descent) & (above > 0.0) | is_before | is_after {
            return None;
        }
        let share = if above > 0.0 { above / descent } else { 0.0 };
        let along = (relative + path * share).dot(self.direction);
        if (0.0..=self.length).contains(&along) {
            let normal = self.direction.perp() * if height == 0.0 { 0.0 } else { side };
            return Some(Entry { share: if above > 0.0 { share } else { above }, normal });
        }

        let offset = relative - self.direction * along.clamp(0.0, self.length);
        if above <= 0.0 && offset.length_squared() <= reach * reach {
            return Some(Entry { share: offset.length() - reach, normal: offset.normalize_or_zero() });
        }
        let speed_squared = path.length_squared();
        let closing = -offset.dot(path);
        let discriminant = reach * reach * speed_squared - offset.perp_dot(path).powi(2);
        if closing <= 0.0 || discriminant < 0.0 {
            return None;
        }
        let share = (closing - discriminant.sqrt()) / speed_squared;
        (share <= 1.0).then(|| Entry { share, normal: (offset + path * share).normalize_or(offset.normalize()) })
    }
}
