//! A particle that touches two surfaces at once, where sliding along one would take it into the other.

use glam::DVec2;

/// Two surfaces that face each other at an angle whose sine is below this form a gap, and have no corner to go to.
pub const NARROWEST_WEDGE: f64 = 0.1;
/// Two normals whose cosine is above this are taken to be those of one surface.
pub const PARALLEL: f64 = 0.9999;

/// A surface as a particle has met it.
#[derive(Clone, Copy, Default)]
pub struct Wall {
    /// Towards the particle. It is zero if the particle has met nothing yet.
    pub normal: DVec2,
    pub velocity: DVec2,
    /// How far the particle must go along the normal to be clear of the surface.
    pub overlap: f64,
    /// Whether the particle stayed on the surface, and did not bounce off.
    pub rests: bool,
}

impl Wall {
    /// How far along its normal it pushes the particle, if it moves for `seconds`.
    #[inline(always)]
    pub fn push(&self, seconds: f64) -> f64 {
        self.overlap + self.velocity.dot(self.normal) * seconds
    }
}

/// Two walls at under a right angle to each other.
#[derive(Clone, Copy)]
pub struct Wedge(pub [Wall; 2]);

impl Wedge {
    pub fn is_gap(&self) -> bool {
        self.0[0].normal.perp_dot(self.0[1].normal).abs() < NARROWEST_WEDGE
    }

    /// The displacement and the velocity that keep a particle in the corner, or in the middle of the gap, while the
    /// walls move for `seconds`.
    pub fn motion(&self, seconds: f64) -> [DVec2; 2] {
        let [a, b] = self.0;
        if self.is_gap() {
            let velocity = if a.velocity.length_squared() < b.velocity.length_squared() { a } else { b }.velocity;
            let along = velocity.reject_from_normalized(a.normal) * seconds;
            return [along + a.normal * 0.5 * (a.push(seconds) - b.push(seconds)), velocity];
        }
        let with_components =
            |on_a: f64, on_b: f64| (a.normal.perp() * on_b - b.normal.perp() * on_a) / a.normal.perp_dot(b.normal);
        [
            with_components(a.push(seconds), b.push(seconds)),
            with_components(a.velocity.dot(a.normal), b.velocity.dot(b.normal)),
        ]
    }
}
