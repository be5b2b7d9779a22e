//! Takes one particle along its step's path, from contact to contact.
//!
//! A particle is kept a *skin* away from surfaces, which is more than rounding can move it. It is only ever moved along
//! a path that has been swept, so it can't get to the far side of one.

use glam::DVec2;

use super::{
    colliders::{Colliders, Groups},
    edge::Entry,
    grid::Surface,
    queries::Sweep,
};

pub const MOST_CONTACTS: u8 = 8;
/// A sliding particle goes over a bend whose sine is below this without striking it.
const GENTLE_BEND: f64 = 0.35;

/// What one instance's particles fly among.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub colliders: &'a Colliders,
    pub groups: Groups,
    pub gravity: DVec2,
    /// Seconds in its step.
    pub step: f64,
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
}

#[derive(Clone, Copy, Default)]
pub struct Hit {
    pub point: DVec2,
    pub normal: DVec2,
    pub speed: f64,
    pub tag: f32,
    /// False if the particle only goes on resting or sliding.
    pub is_strike: bool,
}

#[inline(always)]
fn at_least_zero(number: f64) -> f64 {
    if number > 0.0 { number } else { 0.0 }
}

impl Flight {
    #[inline(always)]
    fn skin(&self) -> f64 {
        0.004 + 1e-6 * (self.position.x.abs() + self.position.y.abs())
    }

    #[inline(always)]
    fn sweep(&self, among: &Surroundings, path: DVec2, reach: f64) -> Sweep {
        Sweep { start: self.position, path, reach, share_of_step: self.time / among.step, groups: among.groups }
    }

    /// Whether it may have been left inside a solid by something other than its own travel.
    #[inline(always)]
    pub fn may_be_engulfed(&self, among: &Surroundings) -> bool {
        among.colliders.has_movers || among.colliders.appeared.contains(self.position)
    }

    /// If it is inside a solid, takes it out by the shortest way that crosses no line.
    pub fn leave_solid(&mut self, among: &Surroundings) -> Option<Hit> {
        let colliders = among.colliders;
        colliders
            .solid_at(self.position, among.groups, self.time / among.step)
            .filter(|_| self.contacts < MOST_CONTACTS)?;
        let exit = colliders.nearest(self.position, f64::INFINITY, among.groups).filter(|exit| exit.distance <= 0.0)?;
        let way = exit.point + exit.normal * (self.radius + self.skin()) - self.position;
        let sweep = Sweep { share_of_step: 0.0, ..self.sweep(among, way, self.skin() / 2.0) };
        if colliders.sweep(sweep, |surface, entry| !surface.is_solid && entry.share > 0.0).is_some() {
            return None;
        }
        self.position += way;
        self.end += way;
        self.was_resting = true;
        self.contacts += 1;
        Some(Hit { point: exit.point, normal: exit.normal, speed: 0.0, tag: exit.tag, is_strike: true })
    }

    /// Goes on to its next contact, and bounces there. With none, it is left at its end.
    #[inline(always)]
    pub fn advance(&mut self, among: &Surroundings) -> Option<Hit> {
        self.velocity += std::mem::take(&mut self.gain);
        if self.contacts >= MOST_CONTACTS {
            return None;
        }
        // It is stored as floats, so that is the end to sweep to.
        self.end = self.end.as_vec2().as_dvec2();
        let path = self.end - self.position;
        let sweep = self.sweep(among, path, self.radius + self.skin() / 2.0);
        let counts = |surface: &Surface, entry: &mut Entry| {
            if entry.normal == DVec2::ZERO {
                entry.normal = side_of(surface, among.gravity, path);
            }
            // One that starts too near may be on its way out.
            entry.share >= 0.0
                || entry.share + (path - surface.drift.as_dvec2() * sweep.share_of_step).dot(entry.normal) < 0.0
        };
        let Some((surface, entry)) = among.colliders.sweep(sweep, counts) else {
            self.position = self.end;
            return None;
        };
        self.contacts += 1;
        Some(self.meet(&surface, entry, among))
    }

    /// Stops a whole skin short of a surface, having found where the path comes within half of one.
    #[inline(always)]
    fn meet(&mut self, surface: &Surface, Entry { share, normal }: Entry, among: &Surroundings) -> Hit {
        let skin = self.skin();
        let carried = surface.drift.as_dvec2() / among.step;
        let path = self.end - self.position;
        let relative = path - carried * self.time;
        let descent = -relative.dot(normal);
        let gap = if share < 0.0 { share } else { descent * share } - skin / 2.0;
        let share = if gap > 0.0 { gap / descent } else { 0.0 };
        self.position += path * share;
        self.time *= 1.0 - share;
        let lead = carried * self.time;
        let point = surface.edge.nearest(self.position + lead) - lead;

        self.velocity -= carried;
        let rebound = self.rebound(normal, relative * (1.0 - share), among);
        let is_gentle = rebound.speed < 2.0 * rebound.least + GENTLE_BEND * self.velocity.length();
        let is_strike = !(self.was_resting && rebound.rests && (gap < skin || is_gentle));
        self.velocity += carried;
        self.end = self.position + lead + rebound.path + normal * at_least_zero(-gap);
        self.was_resting |= rebound.rests;
        self.has_rested |= rebound.rests;
        Hit { point, normal, speed: rebound.speed, tag: surface.tag, is_strike }
    }

    /// Bounces its velocity and the `rest` of its path, both relative to the surface.
    #[inline(always)]
    fn rebound(&mut self, normal: DVec2, rest: DVec2, among: &Surroundings) -> Rebound {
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
        let approach = if final_approach > 0.0 { approach } else { 0.0 };
        let leaving = self.bounce * approach;
        let least = at_least_zero(weight) * among.step + pushed;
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
fn side_of(surface: &Surface, gravity: DVec2, path: DVec2) -> DVec2 {
    let outward = surface.edge.outward();
    let leanings = [f64::from(surface.is_solid), -gravity.dot(outward), path.dot(outward), -outward.y];
    outward * leanings.into_iter().find(|&leaning| leaning != 0.0).map_or(1.0, f64::signum)
}
