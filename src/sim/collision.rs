//! The fourth phase of a step: each particle's path is swept against the colliders.
//!
//! Most are found to be near nothing, a group at a time. The rest fly one by one. With an `on_collide` rule, a flight
//! waits at each strike until that has [run](super::contacts) on all the others that are waiting.

use glam::{DAffine2, DVec2, Vec2};

use super::{
    contacts::{Contact, run_on_collide},
    departures::rewind_the_old,
    emitter::{EmitterShared, EmitterState},
    instance::Instance,
    loaded::Loaded,
    moment::plain_moment,
    step::Step,
    strip::lanes,
};
use crate::{
    clock::Budget,
    compile::Rule,
    effect::{Emitter, Pass, look::detail},
    ir::{Clock, Column, column::*},
    level::{Colliders, Flight, Groups, Hit, Surroundings},
    store::{Columns, LANES, Lanes, SpanId, Store, set_bits},
};

/// A particle counts as resting for this many steps after it has, since it needn't touch the surface in each.
const STEPS_AT_REST: u32 = 2;
const GROUPS_PER_TIME_CHECK: u32 = 32;

#[derive(Default)]
pub struct CollisionMemory {
    /// The flights that wait for `on_collide`.
    pub waiting: Vec<Contact>,
    /// By group, half of each drawn width.
    radii: Vec<(usize, Lanes)>,
}

/// One instance's particles among the colliders.
pub struct Course<'a> {
    pub among: Surroundings<'a>,
    pub span: SpanId,
    emitter: &'a Emitter,
    clock: Clock,
    /// What radii are multiplied by.
    scale: f32,
    /// `None` in world space.
    local: Option<LocalSpace>,
    /// Whether solids may have come over any of them unnoticed.
    has_jumped: bool,
    first_newborn: u32,
}

struct LocalSpace {
    /// To the world's, at the start and the end of the step; and back from the end.
    from: DAffine2,
    to: DAffine2,
    back: DAffine2,
    velocity: DVec2,
}

pub fn collide(step: &mut Step, index: usize) {
    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let emitter = &effect.emitters[index];
    let Some(collision) = &emitter.collision else { return };
    let EmitterShared { store, programs, .. } = &mut emitters[index];
    for span in programs.passes[Pass::Update as usize].queue.spans() {
        rewind_the_old(store, span, emitter, step.instances[spans.owners[span]].clock());
    }
    let level = step.world.level.clone();
    let colliders = &level.read_recursive().colliders;
    if colliders.is_empty() || step.loaded.overrun.is_some() {
        return;
    }
    let groups =
        collision.groups.as_ref().map_or(Groups::ALL, |names| colliders.groups(names.iter().map(|name| &**name)));
    if collision.follows_size {
        take_radii_from_sizes(step, index);
    }

    let Loaded { effect, emitters, spans, budget, .. } = step.loaded;
    let EmitterShared { store, programs, states, .. } = &mut emitters[index];
    let waiting = &mut step.work.collision.waiting;
    let mut timer = Timer { budget, groups: 0 };
    let is_in_time = step.world.cpu.vectorize(
        #[inline(always)]
        || {
            for (segment, span) in programs.passes[Pass::Update as usize].queue.spans().enumerate() {
                let instance = &step.instances[spans.owners[span]];
                let course = Course::new(&effect.emitters[index], instance, &states[span], colliders, groups);
                if !course.sweep(store, segment, waiting, &mut timer) {
                    return false;
                }
            }
            true
        },
    );
    if !is_in_time {
        step.loaded.overrun = Some(step.loaded.vm().out_of_time(step.loaded.effect.place, &step.loaded.budget));
    }
    while !step.work.collision.waiting.is_empty() && step.loaded.overrun.is_none() {
        run_on_collide(step, index, colliders, groups);
    }
    step.work.collision.waiting.clear();
}

fn take_radii_from_sizes(step: &mut Step, index: usize) {
    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let shared = &mut emitters[index];
    let queue = &mut step.work.details_queue;
    let details = shared.looks.details(&effect.emitters[index], false);
    for span in shared.programs.passes[Pass::Update as usize].queue.spans() {
        queue.push(span, plain_moment(&step.instances[spans.owners[span]], &shared.states[span]).words(), details);
    }
    let radii = &mut step.work.collision.radii;
    step.world.cpu.read(queue, &shared.store, &mut step.work.launch, |record| {
        let widths = record.exports[detail::SIZE].floats();
        radii.push((record.group, Lanes(widths.map(|width| (0.5 * width.abs()).to_bits()))));
    });
    queue.clear();
    radii.drain(..).for_each(|(group, radii)| shared.store.columns.make_stored(RADIUS)[group] = radii);
}

/// Any flight can be long, among enough colliders.
struct Timer<'a> {
    budget: &'a Budget,
    groups: u32,
}

impl Timer<'_> {
    #[inline(always)]
    fn has_run_out(&mut self) -> bool {
        self.groups += 1;
        self.groups.is_multiple_of(GROUPS_PER_TIME_CHECK) && self.budget.is_spent()
    }
}

#[inline(always)]
fn group_of(columns: &Columns, column: Column, group: usize) -> Lanes {
    columns.stored(column).map_or_else(|| Lanes::splat(columns.word(column, 0)), |groups| groups[group])
}

#[inline(always)]
pub fn pair(columns: &Columns, first: Column, place: usize) -> DVec2 {
    DVec2::new(columns.get(first, place).into(), columns.get(first + 1, place).into())
}

#[inline(always)]
fn set_pair(columns: &mut Columns, first: Column, place: usize, pair: DVec2) {
    columns.set(first, place, pair.x as f32);
    columns.set(first + 1, place, pair.y as f32);
}

impl<'a> Course<'a> {
    #[inline(always)]
    pub fn new(
        emitter: &'a Emitter,
        instance: &Instance,
        state: &EmitterState,
        colliders: &'a Colliders,
        groups: Groups,
    ) -> Self {
        let track = &instance.track;
        let local = emitter.local.then(|| {
            let to = track.to.matrix();
            let back = if track.to.scale == 0.0 { DAffine2::ZERO } else { to.inverse() };
            LocalSpace { from: track.from.matrix(), to, back, velocity: track.velocity }
        });
        let gravity = state.gravity.as_dvec2();
        let gravity = local.as_ref().map_or(gravity * track.to.scale, |space| space.to.transform_vector2(gravity));
        Self {
            among: Surroundings { colliders, groups, gravity, step: instance.step() },
            span: instance.span,
            emitter,
            clock: instance.clock(),
            scale: track.to.scale.abs() as f32,
            has_jumped: instance.has_missed_steps || emitter.local && track.teleported,
            local,
            first_newborn: state.first_newborn,
        }
    }

    /// Flies each of its particles that may touch something. False if time has run out.
    #[inline(always)]
    fn sweep(&self, store: &mut Store, segment: usize, waiting: &mut Vec<Contact>, timer: &mut Timer) -> bool {
        let span = store.span(self.span);
        let has_rule = [Rule::OnDeath, Rule::OnCollide].iter().any(|&rule| self.emitter.rule(rule).is_some());
        let has_ended = span.ended() > 0 && has_rule;
        for group in span.groups() {
            let present = store.masks().live[group] | if has_ended { store.masks().ended[group] } else { 0 };
            let arrivals = self.arrivals(&store.columns, group);
            let near = present & (arrivals | self.near(&store.columns, group));
            if near == 0 {
                continue;
            }
            for lane in set_bits(near) {
                let mut contact = self.set_off(store, group * LANES + lane, segment);
                contact.is_arriving |= arrivals >> lane & 1 != 0;
                if self.fly(&mut contact, store) {
                    waiting.push(contact);
                }
            }
            if timer.has_run_out() {
                return false;
            }
        }
        true
    }

    /// The lanes that may start inside a solid, though they are near no surface.
    #[inline(always)]
    fn arrivals(&self, columns: &Columns, group: usize) -> u16 {
        let ids = group_of(columns, ID, group).0;
        let are_new = lanes(|i| u16::from(ids[i].wrapping_sub(self.first_newborn) < 1 << 31) << i);
        are_new.iter().fold(if self.has_jumped { u16::MAX } else { 0 }, |bits, bit| bits | bit)
    }

    /// The lanes whose paths may touch something.
    #[inline(always)]
    fn near(&self, columns: &Columns, group: usize) -> u16 {
        let point = |first: Column, matrix: Option<&DAffine2>| {
            let [xs, ys] = [*group_of(columns, first, group).floats(), *group_of(columns, first + 1, group).floats()];
            let Some(matrix) = matrix.map(DAffine2::as_affine2) else { return [xs, ys] };
            let moved = |i: usize| matrix.transform_point2(Vec2::new(xs[i], ys[i]));
            [lanes(|i| moved(i).x), lanes(|i| moved(i).y)]
        };
        let [from_x, from_y] = point(PREVIOUS_X, self.local.as_ref().map(|space| &space.from));
        let [to_x, to_y] = point(X, self.local.as_ref().map(|space| &space.to));
        let radii = *group_of(columns, RADIUS, group).floats();
        let [across, down] = [lanes(|i| 0.5 * (to_x[i] - from_x[i])), lanes(|i| 0.5 * (to_y[i] - from_y[i]))];
        let reach = lanes(|i| (across[i] * across[i] + down[i] * down[i]).sqrt() + radii[i] * self.scale);
        self.among.colliders.may_touch(&lanes(|i| from_x[i] + across[i]), &lanes(|i| from_y[i] + down[i]), &reach)
    }

    #[inline(always)]
    pub fn position(&self, columns: &Columns, place: usize) -> DVec2 {
        let own = pair(columns, X, place);
        self.local.as_ref().map_or(own, |space| space.to.transform_point2(own))
    }

    #[inline(always)]
    pub fn velocity(&self, columns: &Columns, place: usize) -> DVec2 {
        let own = pair(columns, VX, place);
        self.local.as_ref().map_or(own, |space| space.to.transform_vector2(own) + space.velocity)
    }

    #[inline(always)]
    fn set_off(&self, store: &Store, place: usize, segment: usize) -> Contact {
        let columns = &store.columns;
        let start = pair(columns, PREVIOUS_X, place);
        let start = self.local.as_ref().map_or(start, |space| space.from.transform_point2(start));
        let has_teleported = !start.is_finite();
        let end = self.position(columns, place);
        let age = self.clock.age(columns.word(BORN, place), columns.get(AGE, place));
        let moving_for = f64::from(age - columns.get(START_AGE, place));
        let time = if moving_for > 0.0 && moving_for < self.among.step { moving_for } else { self.among.step };
        let velocity = self.velocity(columns, place);
        let has_rule = self.emitter.rule(Rule::Update).is_some() && !has_teleported;
        let flight = Flight {
            position: if has_teleported { end } else { start },
            end,
            time,
            velocity,
            push: if has_rule {
                velocity - (end - start) / time - self.among.gravity * (0.5 * time)
            } else {
                DVec2::ZERO
            },
            radius: (columns.get(RADIUS, place) * self.scale).into(),
            bounce: columns.get(BOUNCE, place).into(),
            friction: columns.get(FRICTION, place).into(),
            was_resting: columns.word(RESTS_UNTIL, place).wrapping_sub(self.clock.now) <= STEPS_AT_REST,
            ..Flight::default()
        };
        let was_killed = !store.is_live(place) && age < columns.get(LIFETIME, place);
        let is_heard = self.emitter.rule(Rule::OnCollide).is_some() && !was_killed;
        Contact { segment, place, flight, hit: Hit::default(), is_arriving: has_teleported, is_heard }
    }

    /// Goes on to the end of its path, or to a strike that `on_collide` is to hear of. True for a strike.
    #[inline(always)]
    pub fn fly(&self, contact: &mut Contact, store: &mut Store) -> bool {
        let flight = &mut contact.flight;
        let is_suspect =
            std::mem::take(&mut contact.is_arriving) || flight.contacts == 0 && flight.may_be_engulfed(&self.among);
        let mut put_out = if is_suspect { flight.leave_solid(&self.among) } else { None };
        while let Some(hit) = if put_out.is_some() { put_out.take() } else { flight.advance(&self.among) } {
            if contact.is_heard && hit.is_strike {
                contact.hit = hit;
                self.put(contact, &mut store.columns);
                return true;
            }
            if self.kills() {
                self.kill(contact.place, store);
                break;
            }
        }
        if contact.flight.contacts > 0 {
            self.put(contact, &mut store.columns);
        }
        false
    }

    #[inline(always)]
    pub fn kills(&self) -> bool {
        self.emitter.collision.as_ref().is_some_and(|collision| collision.kills)
    }

    pub fn kill(&self, place: usize, store: &mut Store) {
        if store.is_live(place) {
            store.end(self.span, place);
        }
    }

    /// Gives a particle its flight's place and velocity.
    #[inline(always)]
    fn put(&self, &Contact { place, ref flight, .. }: &Contact, columns: &mut Columns) {
        let Flight { mut position, mut velocity, .. } = *flight;
        if let Some(space) = &self.local {
            position = space.back.transform_point2(position);
            velocity = space.back.transform_vector2(velocity - space.velocity);
        }
        let start = pair(columns, PREVIOUS_X, place);
        set_pair(columns, MOVED_X, place, if start.is_finite() { position - start } else { DVec2::ZERO });
        set_pair(columns, X, place, position);
        set_pair(columns, VX, place, velocity);
        set_pair(columns, RESIDUAL_X, place, DVec2::ZERO);
        if flight.has_rested {
            columns.set_word(RESTS_UNTIL, place, self.clock.now.wrapping_add(STEPS_AT_REST));
        }
    }
}
