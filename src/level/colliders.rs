//! All the colliders of a runtime, and how they change.

use std::{sync::Arc, time::Duration};

use glam::{DVec2, UVec2};
use slotmap::{DefaultKey, SecondaryMap, SlotMap};

use super::{
    collider::Collider,
    edge::Edge,
    grid::{Grid, Surface},
    rect::Rect,
    shape::{FURTHEST, Shape},
};
use crate::{
    Error, Limits,
    clock::{Activity, Budget},
    meter::Meter,
    timing::Timing,
};

/// A segment counts towards the limit once more for each this many pixels of its length.
const PIXELS_PER_SEGMENT: f64 = 64.0;
/// A collider that goes further than this in a step, in pixels, jumps there.
const FASTEST: f64 = 256.0;
/// A collider stays among the [movers](super::movers) for this many steps after it has moved, in case the host moves it less
/// often than the runtime steps.
const STEPS_TO_SETTLE: u8 = 8;
/// The grid's space may get this far from the world's, in pixels. Any further would cost a GPU precision, so everything is
/// then listed again.
const FURTHEST_ORIGIN: f64 = 2.0 * FURTHEST;

/// A set of groups, as bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Groups(pub(super) u64);

impl Groups {
    pub const ALL: Self = Self(u64::MAX);

    pub fn bits(self) -> u64 {
        self.0
    }
}

/// A collider. Its offsets take its shape into the grid's space.
#[derive(Clone)]
pub(super) struct Body {
    /// A snapshot shares it.
    pub shape: Arc<Shape>,
    group: usize,
    pub tag: f32,
    segments: usize,
    /// The offset at which it was described, which the host's offsets are from.
    home: DVec2,
    /// Its offset as the host has it now, and as the host had it at the last update.
    latest: DVec2,
    anchor: DVec2,
    /// How far the host moved it in the update before this one, unless it has jumped since.
    had_moved: Option<DVec2>,
    /// How it is listed in the grid, if it is yet.
    pub listed: Option<Listing>,
    /// Above 0 while it is a mover.
    steps_to_settle: u8,
    jumps: bool,
    is_changing: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Listing {
    pub offset: DVec2,
    pub drift: DVec2,
}

impl Listing {
    /// Its offset a share of the step before the end.
    pub fn at(self, share_of_step: f64) -> DVec2 {
        self.offset - self.drift * share_of_step
    }
}

#[derive(Clone, Default)]
struct Group {
    name: String,
    members: usize,
}

#[derive(Default)]
pub struct Colliders {
    pub(super) bodies: SlotMap<DefaultKey, Body>,
    pub(super) grid: Grid,
    groups: Vec<Group>,
    /// Those that are to be listed again in the next step.
    changing: Vec<DefaultKey>,
    /// The colliders that have yet to settle. Some may have been removed.
    movers: Vec<DefaultKey>,
    segments: usize,
    /// These two only grow, so that the grid is seldom made again. The bounds are in the grid's space.
    listed_bounds: Rect,
    most_segments: usize,
    /// The same bounds in the world's space.
    pub(super) bounds: Rect,
    /// Where solids have appeared in this step with no travel, and since.
    pub appeared: Rect,
    appearing: Rect,
    pub has_movers: bool,
    /// While a copy of this is kept, its address changes whenever the grid does.
    pub version: Arc<()>,
}

fn cost(edge: Edge) -> usize {
    1 + (edge.span() / PIXELS_PER_SEGMENT) as usize
}

impl Body {
    pub fn group(&self) -> u64 {
        1 << self.group
    }

    /// Its offset as a step ends.
    fn offset_at(&self, timing: Timing) -> DVec2 {
        let predicted = timing.predict(self.latest - self.anchor, self.had_moved, Timing::LONGEST_FIRST_GUESS);
        self.latest.lerp(self.anchor, timing.share_left()) + predicted
    }

    fn surface(&self, key: DefaultKey, edge: Edge) -> Option<Surface> {
        self.listed.map(|Listing { offset, drift }| Surface {
            edge: edge.moved(offset),
            collider: key,
            drift: drift.as_vec2(),
            group: self.group(),
            tag: self.tag,
            is_solid: self.shape.is_solid(),
            is_one_way: self.shape.is_one_way,
        })
    }

    fn each_surface(&self, key: DefaultKey, mut visit: impl FnMut(Surface)) {
        self.shape.each_edge(|edge| self.surface(key, edge).into_iter().for_each(&mut visit));
    }

    /// Whether the grid's own buckets list its surfaces.
    fn is_fixed(&self) -> bool {
        self.listed.is_some() && self.steps_to_settle == 0
    }

    fn each_fixed_surface(&self, key: DefaultKey, visit: impl FnMut(Surface)) {
        if self.is_fixed() {
            self.each_surface(key, visit);
        }
    }

    /// The bounds under which it is listed as a solid, if it is.
    fn solid_bounds(&self) -> Option<Rect> {
        let listing = self.listed.filter(|_| self.shape.is_solid())?;
        Some(self.shape.bounds.moved(listing.offset).grown(listing.drift.length()))
    }

    /// Adds it to the grid as its listing says.
    fn list(&self, key: DefaultKey, grid: &mut Grid, meter: &Meter) {
        self.each_fixed_surface(key, |surface| grid.add(surface, meter));
        self.solid_bounds().into_iter().for_each(|bounds| grid.add_solid(key, bounds, meter));
    }

    fn unlist(&self, key: DefaultKey, grid: &mut Grid) {
        self.each_fixed_surface(key, |surface| grid.remove(surface));
        self.solid_bounds().into_iter().for_each(|bounds| grid.remove_solid(key, bounds));
    }
}

impl Colliders {
    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    /// Checks a collider as far as that can be done alone.
    fn check(collider: &Collider, axes: DVec2) -> Result<Shape, String> {
        if !collider.tag.is_finite() {
            return Err("a collider's tag must be a finite number".into());
        }
        Shape::new(collider, axes)
    }

    /// `axes` are the pixels in one of its units, along each.
    pub fn add(&mut self, collider: &Collider, axes: DVec2, limits: &Limits) -> Result<DefaultKey, Error> {
        let shape = Arc::new(Self::check(collider, axes).map_err(Error::Invalid)?);
        let mut segments = 0;
        shape.each_edge(|edge| segments += cost(edge));
        self.admit(segments, limits)?;
        let group = self.join(&collider.group)?;
        self.segments += segments;
        let [home, latest, anchor] = [DVec2::ZERO - self.grid.origin; 3];
        let tag = collider.tag;
        let body = Body {
            shape,
            group,
            tag,
            segments,
            home,
            latest,
            anchor,
            had_moved: None,
            listed: None,
            steps_to_settle: 0,
            jumps: true,
            is_changing: true,
        };
        let key = self.bodies.insert(body);
        self.changing.push(key);
        Ok(key)
    }

    fn admit(&self, more: usize, limits: &Limits) -> Result<(), Error> {
        let limit = limits.collider_segments;
        match self.segments.saturating_add(more) > limit {
            true => {
                Err(Error::Limit(format!("the colliders would pass the limit of {limit} segments (collider_segments)")))
            }
            false => Ok(()),
        }
    }

    fn join(&mut self, name: &str) -> Result<usize, Error> {
        self.groups.resize_with(u64::BITS as usize, Group::default);
        let known = self.groups.iter().position(|group| group.name == name);
        let Some(number) = known.or_else(|| self.groups.iter().position(|group| group.members == 0)) else {
            return Err(Error::Limit(format!("the colliders would pass the limit of {} groups", u64::BITS)));
        };
        name.clone_into(&mut self.groups[number].name);
        self.groups[number].members += 1;
        Ok(number)
    }

    /// The groups of some names. One that no collider has is empty.
    pub fn groups<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Groups {
        let bit = |name| self.groups.iter().position(|group| group.name == name).map_or(0, |number| 1 << number);
        Groups(names.into_iter().fold(0, |bits, name| bits | bit(name)))
    }

    /// The group of a name, or all of them.
    pub fn group(&self, name: Option<&str>) -> Groups {
        name.map_or(Groups::ALL, |name| self.groups([name]))
    }

    pub fn remove(&mut self, key: DefaultKey) -> Result<(), Error> {
        self.bodies.contains_key(key).then(|| self.remove_all(&[key])).ok_or(Error::NoCollider)
    }

    /// Removes those of some colliders that are there.
    pub fn remove_all(&mut self, keys: &[DefaultKey]) {
        let removed = self.take_bodies(keys);
        if removed.is_empty() || self.is_empty() {
            return;
        }
        let mut buckets = Vec::new();
        for (key, body) in &removed {
            body.each_fixed_surface(*key, |surface| self.grid.find_surface(surface, &mut buckets));
            body.solid_bounds().into_iter().for_each(|bounds| self.grid.find_solid(bounds, &mut buckets));
        }
        self.grid.retain(buckets, |key| self.bodies.contains_key(key));
    }

    /// Forgets some colliders. They stay in the grid, unless they were the last.
    fn take_bodies(&mut self, keys: &[DefaultKey]) -> Vec<(DefaultKey, Body)> {
        let removed: Vec<_> = keys.iter().filter_map(|&key| Some((key, self.bodies.remove(key)?))).collect();
        for (_, body) in &removed {
            Arc::make_mut(&mut self.version);
            self.groups[body.group].members -= 1;
            self.segments -= body.segments;
        }
        if self.is_empty() {
            let bodies = std::mem::take(&mut self.bodies);
            *self = Self { bodies, ..Self::default() };
        }
        removed
    }

    /// Puts one `offset` from where it was described.
    pub fn place(&mut self, key: DefaultKey, offset: DVec2, jumps: bool) -> Result<(), Error> {
        let body = self.bodies.get_mut(key).ok_or(Error::NoCollider)?;
        if !offset.abs().cmple(DVec2::splat(FURTHEST)).all() {
            return Err(Error::Invalid(format!("a collider's offset must be finite, and within {FURTHEST:e} pixels")));
        }
        if body.latest == body.home + offset && !body.is_changing {
            return Ok(());
        }
        body.latest = body.home + offset;
        body.jumps |= jumps;
        if !std::mem::replace(&mut body.is_changing, true) {
            self.changing.push(key);
        }
        Ok(())
    }

    pub fn set_tile(&mut self, key: DefaultKey, at: [u32; 2], is_solid: bool, limits: &Limits) -> Result<(), Error> {
        let room = limits.collider_segments.saturating_sub(self.segments);
        let body = self.bodies.get_mut(key).ok_or(Error::NoCollider)?;
        let tiles = Arc::make_mut(&mut body.shape)
            .tiles_mut()
            .ok_or_else(|| Error::Invalid("the collider is not a map of tiles".into()))?;
        let tile = tiles.find(at[0], at[1]).map_err(Error::Invalid)?;
        if tiles.has(tile) == is_solid {
            return Ok(());
        }
        let old = tiles.edges_round(tile);
        tiles.set(tile, is_solid);
        let new = tiles.edges_round(tile);
        let [old_cost, new_cost] = [&old, &new].map(|edges| edges.iter().copied().map(cost).sum::<usize>());
        if new_cost > old_cost + room {
            tiles.set(tile, !is_solid);
            return self.admit(new_cost - old_cost, limits);
        }
        let (square, meter) = (tiles.square(tile), Meter::new(None));
        Arc::make_mut(&mut self.version);
        let fixed = |edge: Edge| body.surface(key, edge).filter(|_| body.is_fixed());
        old.into_iter().filter_map(fixed).for_each(|surface| self.grid.remove(surface));
        new.into_iter().filter_map(fixed).for_each(|surface| self.grid.add(surface, &meter));
        body.segments = body.segments + new_cost - old_cost;
        self.segments = self.segments + new_cost - old_cost;
        if let Some(listing) = body.listed.filter(|_| is_solid) {
            self.appearing = self.appearing.union(square.moved(listing.offset + self.grid.origin));
        }
        Ok(())
    }

    /// Moves them all with no travel, as the origin is shifted.
    pub fn shift(&mut self, by: DVec2) {
        let origin = self.grid.origin + by;
        self.appearing = self.appearing.moved(by);
        self.bounds = self.listed_bounds.moved(origin);
        if origin.abs().max_element() <= FURTHEST_ORIGIN {
            return self.grid.set_origin(origin);
        }
        for body in self.bodies.values_mut() {
            let listed = body.listed.as_mut().map(|listing| &mut listing.offset);
            [&mut body.home, &mut body.latest, &mut body.anchor].into_iter().chain(listed).for_each(|at| *at += origin);
        }
        self.listed_bounds = self.bounds;
        self.grid.set_origin(DVec2::ZERO);
        self.list_all(self.grid.size(), &Meter::new(None));
    }

    fn list_all(&mut self, size: UVec2, meter: &Meter) {
        let origin = self.grid.origin;
        self.grid = Grid::new(size);
        self.grid.set_origin(origin);
        Arc::make_mut(&mut self.version);
        self.bodies.iter().for_each(|(key, body)| body.list(key, &mut self.grid, meter));
    }

    /// The size of grid that suits the colliders, once their `listed_bounds` are up to date.
    fn take_bounds(&mut self) -> UVec2 {
        self.bounds = self.listed_bounds.moved(self.grid.origin);
        self.most_segments = self.most_segments.max(self.segments);
        Grid::size_for(self.listed_bounds, self.most_segments)
    }

    /// Lists colliders that have just been added, and doesn't leave that to the next step. If listing them and working
    /// out their clearances takes longer than is `allowed`, they are removed, and the result is false. The other
    /// colliders' share of the work is not counted. `refresh` must call [`Self::refresh_clearances`].
    pub fn list_within(&mut self, keys: &[DefaultKey], allowed: Duration, refresh: impl Fn(&mut Self, &Meter)) -> bool {
        let unlimited = Meter::new(None);
        for &key in keys {
            let body = &self.bodies[key];
            let bounds = body.shape.bounds.moved(body.latest);
            self.listed_bounds = self.listed_bounds.union(bounds);
            if body.shape.is_solid() {
                self.appearing = self.appearing.union(bounds.moved(self.grid.origin));
            }
        }
        let size = self.take_bounds();
        if size != self.grid.size() {
            self.list_all(size, &unlimited);
        }
        refresh(self, &unlimited);

        let meter = Meter::new(Some(&Budget::new(allowed, Activity::Loading)));
        Arc::make_mut(&mut self.version);
        for &key in keys.iter().take_while(|_| !meter.has_run_out()) {
            let body = &mut self.bodies[key];
            body.listed = Some(Listing { offset: body.latest, drift: DVec2::ZERO });
            (body.jumps, body.is_changing) = (false, false);
            body.list(key, &mut self.grid, &meter);
        }
        self.changing.retain(|&key| self.bodies.get(key).is_some_and(|body| body.is_changing));
        refresh(self, &meter);
        if meter.has_run_out() {
            self.take_bodies(keys);
            self.list_all(self.grid.size(), &unlimited);
        }
        !meter.has_run_out()
    }

    /// Takes in the host's changes. With no `timing`, the last step is being taken by more instances, so only the
    /// colliders that have appeared or teleported are taken in.
    pub fn begin_step(&mut self, timing: Option<Timing>) {
        self.appeared = std::mem::take(&mut self.appearing);
        self.has_movers &= timing.is_none();
        self.changing.retain(|&key| self.bodies.contains_key(key));
        let waiting: Vec<_> =
            self.changing.extract_if(.., |key| timing.is_none() && !self.bodies[*key].jumps).collect();
        if timing.is_some() {
            self.settle_movers();
        }
        if !self.changing.is_empty() {
            Arc::make_mut(&mut self.version);
        }
        for &key in &self.changing {
            let body = &mut self.bodies[key];
            body.unlist(key, &mut self.grid);
            self.movers.extend(body.is_fixed().then_some(key));
            body.steps_to_settle = if body.listed.is_some() { STEPS_TO_SETTLE } else { 0 };
            if body.jumps {
                (body.anchor, body.had_moved) = (body.latest, None);
            }
            let offset = timing.map_or(body.latest, |timing| body.offset_at(timing));
            let drift = body.listed.map_or(DVec2::ZERO, |listing| offset - listing.offset);
            let jumps = std::mem::take(&mut body.jumps) || drift.length() > FASTEST;
            body.listed = Some(Listing { offset, drift: if jumps { DVec2::ZERO } else { drift } });
            let bounds = body.shape.bounds.moved(offset);
            self.listed_bounds = self.listed_bounds.union(bounds.grown(if jumps { 0.0 } else { drift.length() }));
            if jumps && body.shape.is_solid() {
                self.appeared = self.appeared.union(bounds.moved(self.grid.origin));
            }
            self.has_movers |= !jumps && drift != DVec2::ZERO;
        }
        let meter = Meter::new(None);
        match self.take_bounds() {
            size if size != self.grid.size() => self.list_all(size, &meter),
            _ => self.changing.iter().for_each(|&key| self.bodies[key].list(key, &mut self.grid, &meter)),
        }
        self.changing.retain(|&key| {
            let body = &mut self.bodies[key];
            body.is_changing = body.listed != Some(Listing { offset: body.latest, drift: DVec2::ZERO });
            if !body.is_changing {
                body.had_moved = body.had_moved.map(|_| DVec2::ZERO);
            }
            body.is_changing
        });
        self.changing.extend(waiting);
        if timing.is_none() {
            self.appearing = self.appeared;
        }
    }

    /// Counts a step for each mover that is at rest, and lists as fixed the movers that have rested for long enough.
    fn settle_movers(&mut self) {
        self.movers.retain(|&key| {
            let Some(body) = self.bodies.get_mut(key) else { return false };
            body.steps_to_settle -= u8::from(!body.is_changing);
            if body.is_fixed() {
                Arc::make_mut(&mut self.version);
                body.each_surface(key, |surface| self.grid.add(surface, &Meter::new(None)));
            }
            !body.is_fixed()
        });
    }

    /// Follows [`Self::begin_step`].
    #[inline(always)]
    pub fn refresh_clearances(&mut self, meter: &Meter) {
        self.grid.lift_movers();
        self.grid.refresh_clearances(meter);
        // Of two surfaces that a path meets at once, the first listed is hit. That must not depend on their history.
        self.movers.sort_unstable();
        for (&key, body) in self.movers.iter().filter_map(|key| Some((key, self.bodies.get(*key)?))) {
            body.each_surface(key, |surface| self.grid.movers.surfaces.push(surface));
        }
        self.grid.lay_movers();
    }

    /// The host's next moves start from where it has each now.
    pub fn end_update(&mut self) {
        for &key in &self.changing {
            let Some(body) = self.bodies.get_mut(key) else { continue };
            body.had_moved = Some(body.latest - std::mem::replace(&mut body.anchor, body.latest));
        }
    }

    /// A copy in which nothing is listed, to [restore](Self::restore) from.
    pub(super) fn without_grid(&self) -> Self {
        let mut grid = Grid::default();
        grid.set_origin(self.grid.origin);
        self.with_grid(grid)
    }

    fn with_grid(&self, grid: Grid) -> Self {
        let (bodies, groups, changing) = (self.bodies.clone(), self.groups.clone(), self.changing.clone());
        Self { bodies, grid, groups, changing, movers: self.movers.clone(), version: Arc::default(), ..*self }
    }

    /// Goes back to a copy. Only the colliders and the tiles that differ are listed again.
    pub(super) fn restore(&mut self, saved: &Self) {
        let (meter, limits) = (Meter::new(None), Limits { collider_segments: usize::MAX, ..Limits::default() });
        let mut kept = SecondaryMap::new();
        for (key, wanted) in &saved.bodies {
            let listing = |body: &Body| (body.listed, body.is_fixed(), body.group, body.tag);
            let is_alike = |body: &&Body| listing(body) == listing(wanted);
            let Some(shape) = self.bodies.get(key).filter(is_alike).map(|body| body.shape.clone()) else { continue };
            let changes = if Arc::ptr_eq(&shape, &wanted.shape) {
                Some(Vec::new())
            } else {
                shape.tiles_to_change(&wanted.shape)
            };
            kept.extend(changes.is_some().then_some((key, ())));
            changes.into_iter().flatten().for_each(|(at, is_solid)| _ = self.set_tile(key, at, is_solid, &limits));
        }
        let mut grid = std::mem::take(&mut self.grid);
        self.bodies.iter().filter(|it| !kept.contains_key(it.0)).for_each(|(key, body)| body.unlist(key, &mut grid));
        grid.set_origin(saved.grid.origin);
        let version = std::mem::take(&mut self.version);
        *self = Self { version, ..saved.with_grid(grid) };
        Arc::make_mut(&mut self.version);
        match Grid::size_for(self.listed_bounds, self.most_segments) {
            _ if self.most_segments == 0 => self.list_all(UVec2::ONE, &meter),
            size if size != self.grid.size() => self.list_all(size, &meter),
            _ => {
                let changed = self.bodies.iter().filter(|it| !kept.contains_key(it.0));
                changed.for_each(|(key, body)| body.list(key, &mut self.grid, &meter));
            }
        }
    }

    /// Calls `visit` with the ends of segments that outline them all, where the host has them now.
    pub fn outline(&self, mut visit: impl FnMut([DVec2; 2])) {
        const SIDES_OF_A_CIRCLE: u32 = 48;
        for body in self.bodies.values() {
            body.shape.each_edge(|edge| {
                let sides = if edge.radius > 0.0 { SIDES_OF_A_CIRCLE } else { 1 };
                let corner =
                    |number: u32| edge.at(f64::from(number) / f64::from(sides)) + body.latest + self.grid.origin;
                (0..sides).for_each(|side| visit([side, side + 1].map(corner)));
            });
        }
    }
}
