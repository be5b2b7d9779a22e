//! Joins the two legs of a strip at a corner that is too sharp, or too tight, for a plain mitre.
//!
//! Each leg is cut along the line from the corner's knot `K` to the point `I` where the legs' inner edges meet, and a fan
//! round `K` fills the outside. No pixel is then covered twice, which a translucent strip would show as a bright shard.
//!
//! ```text
//!  ────────────o─.         Every knot between `I` and the corner has `I` for its inner vertex.
//!   leg        │  \
//!   ─ ─ ─ ─ ─ ─K───o
//!            ╱     │
//!  ─────────I      │
//!           │ leg  │
//! ```
//!
//! A leg is cut back by no more than the other leg can cover. Beyond that the legs really do overlap, as in a hairpin.

use glam::Vec2;

/// A leg is cut back by at most this many half widths.
const LONGEST_CUT: f32 = 4.0;
/// A corner of a strip that is wider than this many pixels is rounded in four steps, and any other in two.
const NARROW: f32 = 4.0;

/// One knot of a strip's middle line.
#[derive(Clone, Copy)]
pub struct Station {
    pub position: Vec2,
    /// The length of the strip up to it.
    pub distance: f32,
    /// The directions in which the strip comes to it and leaves it.
    pub directions: [Vec2; 2],
    /// Half the strip's width. It is negative in a y-up frame, where the strip's sides are swapped.
    pub half_width: f32,
    /// From it to the edge where `v` is 1, if it is mitred.
    pub mitre: Vec2,
    /// Whether it gets a join. Neither end of a strip does.
    pub is_corner: bool,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub position: Vec2,
    pub distance: f32,
    /// From 0 at one edge to 1 at the other.
    pub v: f32,
}

/// A pair of vertices, in order of `v`.
#[derive(Clone, Copy)]
pub struct Rung {
    /// The number of the knot that gives its colour.
    pub knot: usize,
    pub points: [Point; 2],
    /// Whether it is part of a join, and so may not lie straight across the strip.
    pub is_of_join: bool,
}

impl Station {
    fn cosine(&self) -> f32 {
        self.directions[0].dot(self.directions[1])
    }

    /// How far along each leg the inner edges meet.
    fn inset(&self) -> f32 {
        let cosine = self.cosine();
        self.half_width.abs() * ((1.0 - cosine) / (1.0 + cosine).max(f32::MIN_POSITIVE)).max(0.0).sqrt()
    }

    /// `side` is −1 for the edge where `v` is 0, 1 for the other edge, and 0 for the middle.
    fn point(&self, reach: Vec2, side: f32) -> Point {
        Point { position: self.position + side * reach, distance: self.distance, v: 0.5 + 0.5 * side }
    }

    /// From it to the edge where `v` is 1, square to a direction.
    fn square(&self, direction: Vec2) -> Vec2 {
        direction.perp() * self.half_width
    }
}

/// Memory that joining reuses.
#[derive(Default)]
pub struct Joiner {
    pub stations: Vec<Station>,
    pub rungs: Vec<Rung>,
    /// The numbers of the knots that get joins.
    corners: Vec<usize>,
}

impl Joiner {
    /// Makes the rungs for the stations. `pixel` is the size of a script's pixel.
    #[inline(never)]
    pub fn join(&mut self, pixel: f32) {
        let Self { stations, rungs, corners } = self;
        corners.clear();
        corners.extend((1..stations.len() - 1).filter(|&at| stations[at].is_corner));
        rungs.clear();
        let mut next = 0;
        for (number, &at) in corners.iter().enumerate() {
            let neighbors = [number.checked_sub(1), Some(number + 1)].map(|other| corners.get(other?).copied());
            let corner = Corner::new(stations, at, neighbors);
            rungs.extend((next..corner.first).map(|knot| mitred(stations, knot)));
            corner.add_rungs(stations, pixel, rungs);
            next = corner.end;
        }
        rungs.extend((next..stations.len()).map(|knot| mitred(stations, knot)));
    }
}

fn mitred(stations: &[Station], knot: usize) -> Rung {
    let station = &stations[knot];
    Rung { knot, points: [station.point(station.mitre, -1.0), station.point(station.mitre, 1.0)], is_of_join: false }
}

struct Corner {
    at: usize,
    /// The knots that lie between the legs' cuts, the corner's own included.
    first: usize,
    end: usize,
    /// The side of the strip that is on the inside of the turn.
    inside: f32,
    /// Where the cut meets the inner edge of each leg.
    inner: [Point; 2],
}

impl Corner {
    /// `neighbors` are the corners before and after it, which get half of the leg between.
    fn new(stations: &[Station], at: usize, neighbors: [Option<usize>; 2]) -> Self {
        let station = &stations[at];
        let apart = |knot: usize| (stations[knot].distance - station.distance).abs();
        let room = |leg: usize, end: usize| neighbors[leg].map_or(apart(end), |corner| 0.5 * apart(corner));
        let longest = room(0, 0).min(room(1, stations.len() - 1)).min(LONGEST_CUT * station.half_width.abs());
        let cut = station.inset().min(longest);
        let [arriving, leaving] = station.directions;
        let inside = (arriving.perp_dot(leaving) * station.half_width).signum();
        let (mut first, mut last) = (at, at);
        while first > neighbors[0].unwrap_or(0) + 1 && apart(first - 1) < cut {
            first -= 1;
        }
        while last + 2 <= neighbors[1].unwrap_or(stations.len() - 1) && apart(last + 1) < cut {
            last += 1;
        }
        let on_edge = |within: usize, beyond: usize, direction: Vec2| {
            let edge_at = |knot: usize| stations[knot].point(stations[knot].square(direction), inside);
            let [near, far] = [edge_at(within), edge_at(beyond)];
            let share = (cut - apart(within)) / (apart(beyond) - apart(within));
            let share = if share > 0.0 { share.min(1.0) } else { 0.0 };
            let distance = near.distance + (far.distance - near.distance) * share;
            Point { position: near.position.lerp(far.position, share), distance, v: near.v }
        };
        let mut inner = [
            on_edge(first, first - 1, stations[first].directions[0]),
            on_edge(last, last + 1, stations[last].directions[1]),
        ];
        if cut < longest {
            // One shared point leaves no crack between the legs.
            let position = inner[0].position.midpoint(inner[1].position);
            inner.iter_mut().for_each(|point| point.position = position);
        }
        Self { at, first, end: last + 1, inside, inner }
    }

    fn add_rungs(&self, stations: &[Station], pixel: f32, rungs: &mut Vec<Rung>) {
        let mut add = |knot: usize, inner: Point, reach: Vec2| {
            let outer = stations[knot].point(reach, -self.inside);
            let points = if self.inside > 0.0 { [outer, inner] } else { [inner, outer] };
            rungs.push(Rung { knot, points, is_of_join: true });
        };
        let (at, station) = (self.at, &stations[self.at]);
        let [arriving, leaving] = station.directions;
        let knot = station.point(Vec2::ZERO, 0.0);
        (self.first..at).for_each(|each| add(each, self.inner[0], stations[each].mitre));
        add(at, self.inner[0], station.square(arriving));
        add(at, knot, station.square(arriving));
        if station.cosine() > 0.0 {
            add(at, knot, station.mitre);
        } else {
            let turned = arriving.perp() * self.inside * station.half_width.signum();
            let halfway = if station.cosine() < -0.999 { turned } else { (arriving + leaving).normalize() };
            let steps = [(arriving + halfway).normalize(), halfway, (halfway + leaving).normalize()];
            let is_narrow = 2.0 * station.half_width.abs() <= NARROW * pixel;
            steps[if is_narrow { 1..2 } else { 0..3 }].iter().for_each(|&step| add(at, knot, station.square(step)));
        }
        add(at, knot, station.square(leaving));
        add(at, self.inner[1], station.square(leaving));
        (at + 1..self.end).for_each(|each| add(each, self.inner[1], stations[each].mitre));
    }
}
