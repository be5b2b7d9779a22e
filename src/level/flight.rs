//! Takes one particle along its step's path, from contact to contact.
//!
//! A particle is kept a [skin] away from surfaces, which is more than rounding can move it. It is only ever moved along
//! a path that has been swept, so it can't get to the far side of a surface.

use glam::DVec2;

use super::{
    colliders::{Colliders, Groups},
    edge::Entry,
    grid::{MARGIN, Surface},
    skin::{LEAST_SKIN, beside, skin},
    sweep::Sweep,
    wedge::{PARALLEL, Wall, Wedge},
};
use crate::meter::Meter;

pub const MOST_CONTACTS: u8 = 8;
/// A particle counts as resting for this many steps after it has rested, since it needn't touch the surface in each.
pub const STEPS_AT_REST: u32 = 2;
/// A sliding particle goes over a bend whose sine is below this without striking it.
pub const GENTLE_BEND: f64 = 0.35;

/// What one instance's particles fly among.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub colliders: &'a Colliders,
    pub groups: Groups,
    pub gravity: DVec2,
    /// Seconds in its step.
    pub step: f64,
    /// Once it has run out, flights meet nothing.
    pub meter: &'a Meter,
}

/// It is all in the world's space.
#[derive(Clone, Copy, Default)]
pub struct Flight {
    /// Where it is, and where it would be in `time` seconds, as the step ends.
    pub position: DVec2,
    pub end: DVec2,
    pub time: f64,
    /// As it will be at the end, except just after a contact, when `gain` is yet to be added.
    pub velocity: DVec2,
    pub gain: DVec2,
    /// What its rule added to its velocity, after it had moved.
    pub push: DVec2,
    pub radius: f64,
    pub bounce: f64,
    pub friction: f64,
    /// Whether it has lately rested on something, and whether it has in this step.
    pub was_resting: bool,
    pub has_rested: bool,
    pub contacts: u8,
    /// Whether it is still where it was born or teleported to, which may be inside a solid or on a surface.
    pub is_arriving: bool,
    /// Whether it is inside a solid that it can't leave without crossing another surface. It is then held still.
    pub is_squeezed: bool,
    pub progress: Progress,
}

/// What a flight has found out so far.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    has_looked_for_solids: bool,
    /// Whether it started inside a solid. It then meets moving colliders only where they end the step.
    was_inside: bool,
    is_wedged: bool,
    last_wall: Wall,
}

#[derive(Clone, Copy, Default)]
pub struct Hit {
    pub point: DVec2,
    pub normal: DVec2,
    pub speed: f64,
    pub tag: f32,
    /// How far the surface goes on towards the particle in the rest of the step.
    pub advance: DVec2,
    /// False if the particle only goes on resting or sliding.
    pub is_strike: bool,
}

#[inline(always)]
fn at_least_zero(number: f64) -> f64 {
    if number > 0.0 { number } else { 0.0 }
}

impl Flight {
    /// The seconds for which moving colliders are still on their way.
    #[inline(always)]
    fn lag(&self) -> f64 {
        if self.progress.was_inside { 0.0 } else { self.time }
    }

    /// Makes a rare call. The flight's own address is then never taken, and so its parts can stay in registers.
    #[inline(always)]
    fn on_copy<T>(&mut self, call: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = *self;
        let result = call(&mut copy);
        *self = copy;
        result
    }

    /// Goes on to its next contact, and bounces there. With none, it is left at its end.
    #[inline(always)]
    pub fn next_hit(&mut self, among: &Surroundings) -> Option<Hit> {
        let colliders = among.colliders;
        if !std::mem::replace(&mut self.progress.has_looked_for_solids, true)
            && (self.is_arriving
                || self.is_squeezed
                || colliders.has_movers
                || !colliders.appeared.is_empty() && colliders.appeared.contains(self.position))
            && let Some(hit) = self.on_copy(|flight| flight.leave_solid(among))
        {
            return Some(hit);
        }
        if self.contacts >= MOST_CONTACTS {
            return None;
        }
        self.velocity += std::mem::take(&mut self.gain);
        // It is stored as floats, so that is the end to sweep to.
        self.end = self.end.as_vec2().as_dvec2();
        let Some((surface, entry)) = self.first_surface(among) else {
            self.position = self.end;
            return None;
        };
        self.contacts += 1;
        let hit = self.meet(&surface, entry, among);
        if self.contacts == MOST_CONTACTS {
            self.on_copy(|flight| flight.stop_short(hit.normal, among));
        }
        Some(hit)
    }

    /// Slides as far towards its end as the colliders allow, and gives where that is.
    pub fn slide(self, among: &Surroundings) -> DVec2 {
        let progress = Progress { has_looked_for_solids: true, ..Progress::default() };
        let mut flight = Self { bounce: 0.0, friction: 0.0, progress, ..self };
        while flight.next_hit(among).is_some() {}
        if flight.contacts > 0 { flight.position } else { self.end }
    }

    /// The part of a hit's advance that takes the particle across no other surface.
    pub fn free_advance(self, hit: &Hit, among: &Surroundings) -> DVec2 {
        let sweep = Sweep::of_point(self.position, self.position + hit.advance, among.groups, 0.0);
        let sweep = Sweep { lags: [self.lag() / among.step, 0.0], is_arriving: false, ..sweep };
        hit.advance * among.colliders.crossing(sweep, 0.0, among.meter).unwrap_or(1.0)
    }

    /// If it is inside a solid, takes it out by the shortest way. That way crosses no line, and unless the particle
    /// has only just arrived, no other solid either.
    fn leave_solid(&mut self, among: &Surroundings) -> Option<Hit> {
        let Surroundings { colliders, groups, meter, .. } = *among;
        self.is_squeezed = false;
        colliders
            .solid_at(self.position, groups, self.lag() / among.step, meter)
            .filter(|_| self.contacts < MOST_CONTACTS)?;
        self.progress.was_inside = true;
        colliders.solid_at(self.position, groups, 0.0, meter)?;
        // A particle under a closed press waits for the press to open, and doesn't leap to its far end.
        let is_overtaken = !self.is_arriving && !colliders.appeared.contains(self.position);
        let exit = colliders.nearest(self.position, if is_overtaken { MARGIN } else { f64::INFINITY }, groups, meter);
        let way_out = exit.and_then(|exit| {
            let way = exit.point + exit.normal * (self.radius + skin(exit.point, exit.normal)) - self.position;
            let at_exit = -exit.distance / way.length();
            let sweep = Sweep::of_point(self.position, self.position + way, groups, 0.0);
            let sweep = Sweep { is_arriving: self.is_arriving, ..sweep };
            match colliders.crossing(sweep, if self.is_arriving { at_exit } else { 0.0 }, meter) {
                None => Some((exit, way)),
                Some(blocked) => (blocked > at_exit).then_some((exit, way * at_exit.midpoint(blocked))),
            }
        });
        let Some((exit, way)) = way_out else {
            self.is_squeezed = true;
            self.velocity = DVec2::ZERO;
            self.end = self.position;
            self.contacts = MOST_CONTACTS;
            return None;
        };
        self.position += way;
        self.end += way;
        self.is_arriving = false;
        self.was_resting = true;
        self.contacts += 1;
        let point = beside(exit.point, exit.normal);
        Some(Hit { point, normal: exit.normal, tag: exit.tag, is_strike: true, ..Hit::default() })
    }

    /// The first surface that stops it. If the two overlap, the entry's share is below 0 by that much.
    #[inline(always)]
    fn first_surface(&self, among: &Surroundings) -> Option<(Surface, Entry)> {
        let path = self.end - self.position;
        let sweep = Sweep {
            start: self.position,
            path,
            radius: self.radius,
            least_skin: LEAST_SKIN,
            is_arriving: self.is_arriving,
            lags: [self.lag() / among.step, 0.0],
            groups: among.groups,
        };
        let (may_stay, last_normal) = (self.was_resting && !self.progress.is_wedged, self.progress.last_wall.normal);
        among.colliders.first_along(
            sweep,
            among.meter,
            #[inline(always)]
            move |surface| {
                let approach = sweep.approach(surface, || side_of(*surface, among.gravity, path))?;
                // A resting particle stays in contact, however many steps it would take to fall through its skin.
                let stays = may_stay
                    && approach.descent > 0.0
                    && approach.gap < approach.skin / 2.0
                    && approach.normal.dot(last_normal) < PARALLEL;
                // Pushing it out by less than half a skin would only fight the rounding.
                let overlap = if approach.gap < -approach.skin / 2.0 { approach.gap } else { 0.0 };
                match stays {
                    true => Some(Entry { share: overlap, normal: approach.normal }),
                    false => approach.penetrates.then(|| approach.stop()),
                }
            },
        )
    }

    /// Goes up to a surface, and bounces or rests there.
    #[inline(always)]
    fn meet(&mut self, surface: &Surface, Entry { share, normal }: Entry, among: &Surroundings) -> Hit {
        let carried = surface.drift.as_dvec2() / among.step;
        let path = self.end - self.position;
        let relative = path - carried * self.lag();
        let overlap = at_least_zero(-share);
        let share = at_least_zero(share);
        let was_touching = -relative.dot(normal) * share < skin(self.position, normal);
        self.position += path * share;
        self.time *= 1.0 - share;
        self.is_arriving &= share == 0.0;
        let lead = carried * self.lag();
        let point = beside(surface.edge.nearest(self.position + lead) - lead, normal);

        // In a corner, what presses it into this surface is the part of the force that runs along the other.
        let last = self.progress.last_wall;
        let is_cornered =
            last.normal != DVec2::ZERO && (last.rests || was_touching) && last.normal.dot(normal) < PARALLEL;
        let force = among.gravity * among.step + self.push;
        let along_last = if is_cornered { force.reject_from_normalized(last.normal) } else { DVec2::ZERO };
        let pressure = at_least_zero(-along_last.dot(normal));

        self.velocity -= carried;
        let rebound = self.rebound(normal, relative * (1.0 - share), pressure, among);
        let speed = self.velocity.length();
        let is_gentle = rebound.speed < 2.0 * rebound.least + GENTLE_BEND * speed;
        let is_nudge = was_touching && rebound.speed < 2.0 * force.length();
        let is_strike = !(self.was_resting && (is_nudge || rebound.rests && (was_touching || is_gentle)));
        let slides_back = force.reject_from_normalized(normal).dot(last.normal) < 0.0;
        let is_in_valley = pressure > 0.0 && slides_back && speed <= 2.0 * along_last.length();
        self.velocity += carried;
        self.end = self.position + lead + rebound.path + normal * overlap;

        let wall = Wall { normal, velocity: carried, overlap, rests: rebound.rests };
        self.progress.last_wall = wall;
        self.was_resting |= wall.rests;
        self.has_rested |= wall.rests;
        if is_cornered {
            let walls = [Wall { overlap: last.overlap * (1.0 - share), ..last }, wall];
            self.on_copy(|flight| flight.settle(walls, was_touching, is_in_valley));
        }
        let advance = normal * at_least_zero(lead.dot(normal));
        Hit { point, normal, speed: rebound.speed, tag: surface.tag, advance, is_strike }
    }

    /// Stops it between the last two walls that it met, if it could only go back and forth between them.
    /// `is_in_valley` says that the forces hold it in their corner, and that it is too slow to climb out.
    fn settle(&mut self, walls @ [first, second]: [Wall; 2], touches_both: bool, is_in_valley: bool) {
        let wedge = Wedge(walls);
        let is_acute = first.normal.dot(second.normal) < 0.0;
        let goes_back = is_acute && (self.end - self.position).dot(first.normal) < first.push(self.lag());
        if !(is_in_valley || goes_back && (first.rests && second.rests || touches_both && wedge.is_gap())) {
            return;
        }
        let [displacement, velocity] = match is_acute {
            true => wedge.motion(self.lag()),
            false => [second.velocity * self.lag() + second.normal * second.overlap, second.velocity],
        };
        // A gap may be too narrow for it. Its centre is still kept from crossing either wall.
        if is_acute && wedge.is_gap() {
            self.radius = 0.0;
        }
        self.end = self.position + displacement;
        self.velocity = velocity;
        self.gain = DVec2::ZERO;
        self.progress.is_wedged = true;
        self.was_resting = true;
        self.has_rested = true;
    }

    /// Takes back the speed along a surface that it would have gained on the rest of a path, which it won't travel.
    fn stop_short(&mut self, normal: DVec2, among: &Surroundings) {
        if self.progress.is_wedged {
            return;
        }
        let tangent = normal.perp();
        let along = self.velocity.dot(tangent);
        let unpushed = along - self.push.dot(tangent) * self.time / among.step;
        let fall = at_least_zero(among.gravity.dot(tangent) * (self.end - self.position).dot(tangent));
        let slower = at_least_zero(unpushed * unpushed - 2.0 * fall).sqrt().min(along.abs());
        self.velocity += tangent * (slower.copysign(along) - along);
    }

    /// Bounces its velocity and the `rest` of its path, both relative to the surface. In a corner, `pressure` is the
    /// speed towards the surface that it gains in a step.
    #[inline(always)]
    fn rebound(&mut self, normal: DVec2, rest: DVec2, pressure: f64, among: &Surroundings) -> Rebound {
        let time = self.time;
        let weight = -among.gravity.dot(normal);
        let pushed = at_least_zero(-self.push.dot(normal));
        let depth = at_least_zero(-rest.dot(normal));
        let outward = self.velocity.dot(normal);
        // Its speed at the contact follows from its energy, so a bounce gains no height.
        let final_approach = at_least_zero(-outward - pushed);
        // A push that is small beside that is a rule's own gravity. Half of it belongs to this step, and half to the next.
        let steady_push = if pushed < final_approach { pushed } else { 0.0 };
        let pull = weight + steady_push / among.step;
        let final_approach = final_approach + 0.5 * steady_push;
        let approach = at_least_zero(final_approach * final_approach - 2.0 * pull * depth).sqrt();
        // Some of its depth may be from a push out of another surface, which gave it no speed.
        let approach = if final_approach > 0.0 { approach.min(final_approach + pull.abs() * time) } else { 0.0 };
        let leaving = self.bounce * approach;
        let least = (at_least_zero(weight) * among.step + pushed).max(2.0 * pressure);
        let rests = leaving <= least;

        let after = if rests { at_least_zero(outward) } else { leaving };
        let change = if rests { after - outward } else { approach + leaving };
        let height = if rests { 0.0 } else { (leaving - 0.5 * pull * time) * time };
        // The blow slows it at once, and its weight all through the rest of the step.
        let blow = if rests { approach.min(change) } else { change };
        let shortening = self.friction * (blow + 0.5 * (change - blow)) * time;
        let tangent = normal.perp();
        let shrink = |along: f64, by: f64| at_least_zero(along.abs() - by).copysign(along);
        self.velocity = normal * after + tangent * shrink(self.velocity.dot(tangent), self.friction * change);
        self.gain = if rests { DVec2::ZERO } else { normal * (-pull * time - pushed + 0.5 * steady_push) };
        Rebound {
            path: normal * height + tangent * shrink(rest.dot(tangent), shortening),
            // A rule may have moved it with no velocity.
            speed: if final_approach > 0.0 || time == 0.0 { approach } else { depth / time },
            least,
            rests,
        }
    }

    /// Goes on from where a rule has put it at a contact, and as fast.
    pub fn redirect(&mut self, position: DVec2, velocity: Option<DVec2>, among: &Surroundings) {
        if let Some(velocity) = velocity {
            self.velocity = velocity;
            self.gain = among.gravity * self.time;
            self.end = self.position + (velocity + 0.5 * self.gain) * self.time;
        }
        self.end += position - self.position;
    }

    /// Goes on from somewhere else, with no travel there.
    pub fn teleport(&mut self, position: DVec2) {
        self.position = position;
        self.is_arriving = true;
        self.progress = Progress::default();
    }
}

struct Rebound {
    path: DVec2,
    /// Of approach.
    speed: f64,
    /// The speed of a rebound that would last two steps.
    least: f64,
    rests: bool,
}

/// The side for a particle that is exactly on a surface: outside a solid, on top of a line, or else where it is going.
#[cold]
fn side_of(surface: Surface, gravity: DVec2, path: DVec2) -> DVec2 {
    let outward = surface.edge.outward();
    let leanings = [f64::from(surface.is_solid), -gravity.dot(outward), path.dot(outward), -outward.y];
    outward * leanings.into_iter().find(|&leaning| leaning != 0.0).map_or(1.0, f64::signum)
}
