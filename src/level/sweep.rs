//! Finds the first surface along a path.

use std::ops::Range;

use glam::DVec2;

use super::{
    colliders::{Colliders, Groups},
    edge::Entry,
    grid::{MARGIN, Surface},
    rect::Rect,
    skin::{ROUNDINGS_ON_SURFACE, margin, rounding},
};
use crate::meter::Meter;

/// A path is searched in pieces of this length, each of which usually needs one cell.
pub const STRIDE: f64 = 24.0;
/// Empty space is looked for only while at least this many pieces are left to search.
pub const LEAST_SKIPPED_PIECES: u32 = 4;
/// A disc is touching a surface within this many skins of it.
pub const SKINS_IN_TOUCH: f64 = 1.5;

/// A disc that goes along a straight path.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub start: DVec2,
    pub path: DVec2,
    pub radius: f64,
    /// What the disc's skin has besides the [margin] for rounding.
    pub least_skin: f64,
    /// Whether it starts where a script or the host put it. It may then lie on a surface, on neither side.
    pub is_arriving: bool,
    /// The share of the step that moving colliders have yet to travel, at the start and at the end of the path.
    pub lags: [f64; 2],
    pub groups: Groups,
}

/// How a disc's path comes up to one surface.
#[derive(Clone, Copy)]
pub struct Approach {
    /// Towards the disc.
    pub normal: DVec2,
    pub skin: f64,
    /// How far the disc starts from where it would rest on the surface. It is negative if the two overlap.
    pub gap: f64,
    /// How far the whole path goes towards the surface.
    pub descent: f64,
    /// Whether the path ends too near the surface, or beyond it.
    pub penetrates: bool,
}

impl Approach {
    /// Where the disc stops, a skin away from the surface.
    #[inline(always)]
    pub fn stop(&self) -> Entry {
        Entry { share: if self.gap > 0.0 { self.gap / self.descent } else { self.gap }, normal: self.normal }
    }
}

impl Sweep {
    /// A point that goes from `start` to `end` in an instant, when moving colliders have `lag` of the step to go.
    pub fn of_point(start: DVec2, end: DVec2, groups: Groups, lag: f64) -> Self {
        Self { start, path: end - start, radius: 0.0, least_skin: 0.0, is_arriving: true, lags: [lag; 2], groups }
    }

    /// How far the disc may be from any surface that it touches.
    #[inline(always)]
    fn touch(&self) -> f64 {
        SKINS_IN_TOUCH * (self.least_skin + margin(self.start, DVec2::ONE))
    }

    /// `None` if the disc never touches the surface. `side` gives the normal for a disc that starts on the surface.
    #[inline(always)]
    pub fn approach(&self, surface: &Surface, side: impl Fn() -> DVec2) -> Option<Approach> {
        let edge = &surface.edge;
        let drift = surface.drift.as_dvec2();
        let start = self.start + drift * self.lags[0];
        let path = self.path - drift * (self.lags[0] - self.lags[1]);
        let mut reach = self.touch();
        let mut entry = edge.entry(start, path, self.radius + reach)?;
        // A skin round the end of a segment would stand above the next segment's skin, and particles would snag on it.
        if edge.radius == 0.0 && !edge.is_beside(start + path * entry.share.max(0.0)) {
            reach = (self.least_skin + margin(DVec2::ZERO, DVec2::ZERO)) / 2.0;
            entry = edge.entry(start, path, self.radius + reach)?;
        }
        let Entry { share, mut normal } = entry;
        let is_on_surface = || (share + reach + self.radius).abs() < ROUNDINGS_ON_SURFACE * rounding(start, normal);
        if normal == DVec2::ZERO || self.is_arriving && share < 0.0 && edge.radius == 0.0 && is_on_surface() {
            normal = side();
        }
        let skin = self.least_skin + margin(start + path * share.max(0.0), normal);
        let descent = -path.dot(normal);
        if surface.is_one_way && !(normal.dot(edge.outward()) > 0.0 && descent > 0.0) {
            return None;
        }
        let out_of_reach = if share < 0.0 { share } else { descent * share };
        let penetrates = out_of_reach - descent <= (skin / 2.0 - reach).min(0.0);
        Some(Approach { normal, skin, gap: out_of_reach + reach - skin, descent, penetrates })
    }
}

impl Colliders {
    /// The surface for which `meet` gives the earliest entry, among those that the sweep may touch.
    #[inline(always)]
    pub(super) fn first_along(
        &self,
        sweep: Sweep,
        meter: &Meter,
        meet: impl Fn(&Surface) -> Option<Entry> + Copy,
    ) -> Option<(Surface, Entry)> {
        let reach = sweep.radius + sweep.touch();
        let near =
            if is_short(sweep.path, reach) { self.grid.along((sweep.start, sweep.path), reach, meter) } else { None };
        let Some(near) = near else {
            // Only copies are lent, so that the caller's own values can stay in registers.
            return self.search_along(&{ sweep }, meter, &{ meet });
        };
        let mut first: Option<(&Surface, Entry)> = None;
        for surface in near {
            if let Some(entry) = meet(&surface.moved(self.grid.origin))
                && surface.group & sweep.groups.0 != 0
                && first.is_none_or(|first| entry.share < first.1.share)
            {
                first = Some((surface, entry));
            }
        }
        first.map(|(surface, entry)| (surface.moved(self.grid.origin), entry))
    }

    /// The full search, for a long path, or in a crowded cell.
    #[inline(never)]
    fn search_along(
        &self,
        sweep: &Sweep,
        meter: &Meter,
        meet: &dyn Fn(&Surface) -> Option<Entry>,
    ) -> Option<(Surface, Entry)> {
        let Sweep { start, path, groups, .. } = *sweep;
        let reach = sweep.radius + sweep.touch();
        let mut first: Option<(Surface, Entry)> = None;
        let consider = |surface: &Surface, first: &mut Option<(Surface, Entry)>| {
            if surface.group & groups.0 != 0
                && let Some(entry) = meet(surface)
                && first.is_none_or(|first| entry.share < first.1.share)
            {
                *first = Some((*surface, entry));
            }
        };
        if is_short(path, reach) {
            self.grid.at(start + 0.5 * path, meter, |surface| consider(surface, &mut first));
            return first;
        }
        let within = clip(start, path, self.bounds.grown(reach))?;
        let pieces = ((within.end - within.start) * path.length() / STRIDE).ceil().max(1.0);
        let beyond_margin = (reach + STRIDE / 2.0 - MARGIN).max(0.0);
        let is_long = self.grid.is_most_of_it(pieces * (1.0 + beyond_margin / MARGIN).powi(2));
        let count = if is_long { 1 } else { pieces as u32 };
        let share = |piece: f64| within.start + (within.end - within.start) * piece / pieces;
        let (mut piece, mut next_skip) = (0, 0);
        while piece < count && !meter.has_run_out() {
            let middle = start + path * share(f64::from(piece) + 0.5);
            let area = Rect::at(middle).grown(if is_long { f64::INFINITY } else { beyond_margin });
            self.grid.near(area, groups, meter, |surface| consider(surface, &mut first));
            piece += 1;
            if beyond_margin == 0.0 && piece >= next_skip && count - piece >= LEAST_SKIPPED_PIECES {
                let stride = path * ((within.end - within.start) / pieces);
                let skipped = self.grid.empty_strides(middle, stride, groups);
                piece = piece.saturating_add(skipped);
                // A path that is among colliders is likely to stay among them for a while.
                next_skip = if skipped == 0 { piece + LEAST_SKIPPED_PIECES } else { piece };
            }
            if first.is_some_and(|first| first.1.share <= share(piece.into())) {
                break;
            }
        }
        first
    }

    /// The share of a [point's path](Sweep::of_point) that it can go before it would cross a line or enter a solid.
    /// `None` if it can go all the way. Solids count only from the share `solids_from` on.
    pub fn crossing(&self, sweep: Sweep, solids_from: f64, meter: &Meter) -> Option<f64> {
        let crosses = |surface: &Surface| {
            let outward = surface.edge.outward();
            let approach = sweep.approach(surface, || outward * f64::from(surface.is_solid))?;
            let stop = Some(approach).filter(|it| it.penetrates && it.descent > 0.0)?.stop();
            let is_outside = match surface.edge.radius {
                0.0 => approach.normal.dot(outward) > 0.0,
                _ => approach.gap > -approach.skin,
            };
            (!surface.is_solid || is_outside && stop.share.max(0.0) >= solids_from).then_some(stop)
        };
        let is_sound = sweep.path.is_finite() && sweep.start.is_finite();
        is_sound.then(|| self.first_along(sweep, meter, crosses))?.map(|first| first.1.share.max(0.0))
    }
}

/// Whether all that is within `reach` of a path is listed in the cell of the path's middle.
#[inline(always)]
fn is_short(path: DVec2, reach: f64) -> bool {
    path.abs().element_sum() / 2.0 + reach <= MARGIN
}

/// The shares of a path between which it is within an area.
pub fn clip(start: DVec2, path: DVec2, area: Rect) -> Option<Range<f64>> {
    let mut within = 0f64..1f64;
    for axis in 0..2 {
        let [a, b] = [area.min, area.max].map(|side| (side[axis] - start[axis]) / path[axis]);
        within = within.start.max(a.min(b))..within.end.min(a.max(b));
    }
    (within.start <= within.end && !area.is_empty()).then_some(within)
}
