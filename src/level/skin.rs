//! How far from a surface a point must be for rounding to leave it on the same side.
//!
//! Positions are stored as floats. Only the rounding along a surface's normal can take a point across the surface, so
//! a level floor needs no more room at x = 1,000,000 than at x = 0.

use glam::DVec2;

/// The error of a GPU's arithmetic on the short distances within a cell, in pixels.
pub const LEAST_ROUNDING: f64 = 3e-5;
/// The most that a float differs from the next, as a share of its size.
pub const FLOAT_SPACING: f64 = 1.2e-7;
/// A point that is nearer to a surface than this many [roundings](rounding) lies on the surface, and has no side.
pub const ROUNDINGS_ON_SURFACE: f64 = 0.75;
pub const ROUNDINGS_IN_MARGIN: f64 = 4.0;
/// What a particle's skin has besides the [margin], in pixels.
pub const LEAST_SKIN: f64 = 0.004;

/// The spacing of floats at a point, measured along a normal.
#[inline(always)]
pub fn rounding(point: DVec2, normal: DVec2) -> f64 {
    LEAST_ROUNDING + FLOAT_SPACING * (point * normal).abs().element_sum()
}

/// The distance from a surface at which a point is certain to keep its side.
#[inline(always)]
pub fn margin(point: DVec2, normal: DVec2) -> f64 {
    ROUNDINGS_IN_MARGIN * rounding(point, normal)
}

/// The distance that a resting particle's edge keeps from a surface.
#[inline(always)]
pub fn skin(point: DVec2, normal: DVec2) -> f64 {
    LEAST_SKIN + margin(point, normal)
}

/// Moves a point of a surface to the side that `normal` points to, so that a particle born there has that side.
#[inline(always)]
pub fn beside(point: DVec2, normal: DVec2) -> DVec2 {
    point + normal * margin(point, normal)
}
