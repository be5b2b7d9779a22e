//! A collider's geometry once it has been checked: its edges, and what is inside it.

use glam::{DVec2, IVec2};

use super::{
    collider::{Collider, Form},
    edge::Edge,
    packed::{POLYGON, Solid, TILES},
    rect::Rect,
};
use crate::{
    meter::Meter,
    words::{Plain, SharedStruct},
};

/// No coordinate may be further from 0, in pixels.
pub const FURTHEST: f64 = 1e8;
const MOST_TILES: usize = 1 << 24;
/// A polygon's edges are listed by upright bands, up to this many, so that one band decides what is inside.
const MOST_BANDS: usize = 64;

#[derive(Clone)]
pub struct Shape {
    pub bounds: Rect,
    pub is_one_way: bool,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Line(Vec<DVec2>),
    Circle {
        centre: DVec2,
        radius: f64,
    },
    /// Its points wind so that the inside is on the solid side of each edge.
    Polygon {
        points: Vec<DVec2>,
        bands: Vec<Vec<u32>>,
    },
    Tiles(Tiles),
}

#[derive(Clone)]
pub struct Tiles {
    size: IVec2,
    is_solid: Vec<bool>,
    cell: f64,
    at: DVec2,
}

fn bounds_of(points: &[DVec2]) -> Rect {
    points.iter().fold(Rect::EMPTY, |bounds, &point| bounds.union(Rect::at(point)))
}

impl Shape {
    /// `axes` are the pixels in one of the form's units, along each.
    pub fn new(Collider { form, is_one_way, .. }: &Collider, axes: DVec2) -> Result<Self, String> {
        let name = match form {
            Form::Line(_) => "line",
            Form::Circle { .. } => "circle",
            Form::Rect(_) => "rect",
            Form::Polygon(_) => "polygon",
            Form::Tiles { .. } => "map of tiles",
        };
        let is_one_way = *is_one_way;
        if is_one_way && !matches!(form, Form::Line(_)) {
            return Err(format!("only a line can be one-way, and this is a {name}"));
        }
        let place = |point: &DVec2| match (*point * axes).abs().cmple(DVec2::splat(FURTHEST)).all() {
            true => Ok(*point * axes),
            false => Err(format!("a {name} needs finite coordinates, within {FURTHEST:e} pixels of 0")),
        };
        let length = |length: f64, what: &str| match length > 0.0 && length * axes.x <= FURTHEST {
            true => Ok(length * axes.x),
            false => Err(format!("a {name} needs a {what} above 0 and within {FURTHEST:e} pixels, not {length}")),
        };
        let places = |points: &[DVec2], least: usize| match points.len() >= least {
            true => points.iter().map(place).collect::<Result<Vec<_>, _>>(),
            false => Err(format!("a {name} needs at least {least} points, not {}", points.len())),
        };
        Ok(match form {
            Form::Line(points) => {
                let points = places(points, 2)?;
                Self { bounds: bounds_of(&points), is_one_way, kind: Kind::Line(points) }
            }
            Form::Circle { centre, radius } => {
                let centre = place(centre)?;
                let radius = length(*radius, "radius")?;
                Self { bounds: Rect::at(centre).grown(radius), is_one_way, kind: Kind::Circle { centre, radius } }
            }
            Form::Rect(corners) => {
                let Rect { min, max } = bounds_of(&places(corners, 2)?);
                Self::polygon(vec![min, DVec2::new(max.x, min.y), max, DVec2::new(min.x, max.y)])
            }
            Form::Polygon(points) => Self::polygon(places(points, 3)?),
            Form::Tiles { rows, cell, at } => {
                let tiles = Tiles::new(rows, length(*cell, "cell")?, place(at)?)?;
                let far_corner = tiles.at + tiles.size.as_dvec2() * tiles.cell;
                place(&(far_corner / axes))?;
                Self { bounds: Rect::between(tiles.at, far_corner), is_one_way, kind: Kind::Tiles(tiles) }
            }
        })
    }

    fn polygon(mut points: Vec<DVec2>) -> Self {
        let area: f64 = points.windows(2).map(|side| (side[0] - points[0]).perp_dot(side[1] - points[0])).sum();
        if area < 0.0 {
            points.reverse();
        }
        points.push(points[0]);
        let bounds = bounds_of(&points);
        let mut bands = vec![Vec::new(); (points.len() / 8).clamp(1, MOST_BANDS)];
        let count = bands.len();
        for (number, side) in (0..).zip(points.windows(2)) {
            let [first, last] = [side[0].x.min(side[1].x), side[0].x.max(side[1].x)].map(|x| band(x, bounds, count));
            bands[first..=last].iter_mut().for_each(|band| band.push(number));
        }
        Self { bounds, is_one_way: false, kind: Kind::Polygon { points, bands } }
    }

    pub fn is_solid(&self) -> bool {
        !matches!(self.kind, Kind::Line(_))
    }

    pub fn tiles_mut(&mut self) -> Option<&mut Tiles> {
        if let Kind::Tiles(tiles) = &mut self.kind { Some(tiles) } else { None }
    }

    /// The column, row and new state of each tile that must change for this to be `other`. `None` unless the two are
    /// maps that differ in nothing else.
    pub fn tiles_to_change(&self, other: &Self) -> Option<Vec<([u32; 2], bool)>> {
        let (Kind::Tiles(own), Kind::Tiles(other)) = (&self.kind, &other.kind) else { return None };
        let changes = (0u32..).zip(own.is_solid.iter().zip(&other.is_solid)).filter(|(_, (own, other))| own != other);
        let columns = own.size.x as u32;
        ((own.size, own.cell, own.at) == (other.size, other.cell, other.at))
            .then(|| changes.map(|(index, (_, &is_solid))| ([index % columns, index / columns], is_solid)).collect())
    }

    pub fn each_edge(&self, mut visit: impl FnMut(Edge)) {
        match &self.kind {
            Kind::Line(points) | Kind::Polygon { points, .. } => {
                points.windows(2).for_each(|side| visit(Edge::segment(side[0], side[1])));
            }
            &Kind::Circle { centre, radius } => visit(Edge::circle(centre, radius)),
            Kind::Tiles(tiles) => {
                let all = (0..tiles.size.y).flat_map(|y| (0..tiles.size.x).map(move |x| IVec2::new(x, y)));
                all.flat_map(|tile| SIDES.map(|side| tiles.edge(tile, side))).flatten().for_each(visit);
            }
        }
    }

    /// Adds a solid to a device's words. After a polygon come the count of its bands, where the sides of each start and
    /// the last end, and then the sides. After tiles come their columns and rows, their size, and a bit for each.
    pub fn pack(&self, solid: Solid, words: &mut Vec<u32>) {
        match &self.kind {
            Kind::Line(_) | Kind::Circle { .. } => solid.write(words),
            Kind::Polygon { points, bands } => {
                Solid { kind: POLYGON, ..solid }.write(words);
                words.push(bands.len() as u32);
                let mut start = words.len() + bands.len() + 1;
                for sides in bands.iter().map(Vec::len).chain([0]) {
                    words.push(start as u32);
                    start += 4 * sides;
                }
                let corners = bands.iter().flatten().flat_map(|&side| &points[side as usize..][..2]);
                corners.for_each(|corner| (corner - self.bounds.min).as_vec2().write(words));
            }
            Kind::Tiles(tiles) => {
                Solid { kind: TILES, ..solid }.write(words);
                words.extend([tiles.size.x as u32, tiles.size.y as u32, (tiles.cell as f32).to_bits()]);
                let word = |tiles: &[bool]| tiles.iter().rfold(0, |bits, &is_solid| bits << 1 | u32::from(is_solid));
                words.extend(tiles.is_solid.chunks(u32::BITS as usize).map(word));
            }
        }
    }

    pub fn contains(&self, point: DVec2, meter: &Meter) -> bool {
        match &self.kind {
            _ if !self.bounds.contains(point) => false,
            Kind::Line(_) => false,
            Kind::Circle { centre, radius } => centre.distance_squared(point) < radius * radius,
            Kind::Polygon { points, bands } => {
                let passes_above = |&&number: &&u32| {
                    let [a, b] = [points[number as usize], points[number as usize + 1]];
                    (a.x <= point.x) != (b.x <= point.x) && (b - a).perp_dot(point - a) * (b.x - a.x) > 0.0
                };
                let sides = &bands[band(point.x, self.bounds, bands.len())];
                meter.spend(sides.len()) && sides.iter().filter(passes_above).count() % 2 == 1
            }
            Kind::Tiles(tiles) => tiles.has(((point - tiles.at) / tiles.cell).as_ivec2()),
        }
    }
}

fn band(x: f64, bounds: Rect, count: usize) -> usize {
    (((x - bounds.min.x) / (bounds.max.x - bounds.min.x) * count as f64) as usize).min(count - 1)
}

const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

impl Tiles {
    fn new(rows: &[Vec<bool>], cell: f64, at: DVec2) -> Result<Self, String> {
        let columns = rows.first().map_or(0, Vec::len);
        if let Some(ragged) = rows.iter().position(|row| row.len() != columns) {
            let length = rows[ragged].len();
            return Err(format!(
                "the rows of tiles must be of one length, but row 1 has {columns} and row {} has {length}",
                ragged + 1
            ));
        }
        if !(1..=MOST_TILES).contains(&(columns * rows.len())) {
            return Err(format!("a map has from 1 to the limit of {MOST_TILES} tiles"));
        }
        Ok(Self { size: IVec2::new(columns as i32, rows.len() as i32), is_solid: rows.concat(), cell, at })
    }

    /// The tile at a column and row, if the map has it.
    pub fn find(&self, column: u32, row: u32) -> Result<IVec2, String> {
        match column < self.size.x as u32 && row < self.size.y as u32 {
            true => Ok(IVec2::new(column as i32, row as i32)),
            false => Err(format!("a map of {} × {} tiles has no column {column}, row {row}", self.size.x, self.size.y)),
        }
    }

    fn index(&self, tile: IVec2) -> usize {
        (tile.y * self.size.x + tile.x) as usize
    }

    pub fn has(&self, tile: IVec2) -> bool {
        tile.cmpge(IVec2::ZERO).all() && tile.cmplt(self.size).all() && self.is_solid[self.index(tile)]
    }

    pub fn set(&mut self, tile: IVec2, is_solid: bool) {
        let index = self.index(tile);
        self.is_solid[index] = is_solid;
    }

    pub fn square(&self, tile: IVec2) -> Rect {
        Rect { min: self.corner(tile), max: self.corner(tile + 1) }
    }

    fn corner(&self, tile: IVec2) -> DVec2 {
        self.at + tile.as_dvec2() * self.cell
    }

    /// A side of a solid tile, unless another lies against it.
    fn edge(&self, tile: IVec2, outward: IVec2) -> Option<Edge> {
        let corner = |along: IVec2| self.corner(tile + (IVec2::ONE + outward + along) / 2);
        (self.has(tile) && !self.has(tile + outward))
            .then(|| Edge::segment(corner(-outward.perp()), corner(outward.perp())))
    }

    /// The edges that a change to one tile can affect.
    pub fn edges_round(&self, tile: IVec2) -> Vec<Edge> {
        SIDES.into_iter().filter_map(|side| self.edge(tile, side).or(self.edge(tile + side, -side))).collect()
    }
}
