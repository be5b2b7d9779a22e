//! Each particle's path is swept against the colliders.
//!
//! Most particles are found to be near nothing, a group at a time. The rest fly one by one. With an `on_collide` rule,
//! a flight waits at each strike until the rule has [run](super::contacts) on all the particles that are waiting.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};
use glam::{DAffine2, DVec2};

use super::{
    contacts::{Contact, run_on_collide},
    deaths::rewind_deaths,
    particles::CpuParticles,
    trails::{Bend, enqueue_details},
};
use crate::{
    backend::dispatch,
    compile::Rule,
    effect::{Emitter, Pass, look::detail},
    ir::{Clock, Column, column::*},
    level::{Colliders, Flight, GROUPS_AT_A_TIME, Groups, Hit, Paths, STEPS_AT_REST, Screen, Surroundings},
    meter::Meter,
    sim::particles::common::{EmitterStep, age_of, pair, set_pair},
    store::{Columns, LANES, Lanes, SpanId, Store},
};

/// What a flight counts for on a meter, besides the surfaces that it looks at.
pub const WORK_PER_FLIGHT: usize = 16;

#[derive(Default)]
pub struct CollisionMemory {
    /// The flights that wait for `on_collide`.
    pub waiting: Vec<Contact>,
    /// Where particles that have trails have struck something in this step.
    pub bends: Vec<Bend>,
    /// By group, half of each drawn width.
    radii: Vec<(usize, Lanes)>,
    screen: Option<Box<Screen>>,
}

/// One instance's particles among the colliders.
pub struct CollisionContext<'a> {
    pub among: Surroundings<'a>,
    pub span: SpanId,
    emitter: &'a Emitter,
    clock: Clock,
    /// What radii are multiplied by.
    scale: f32,
    /// `None` in world space.
    local: Option<LocalSpace>,
    /// Whether solids may have come over any of the particles unnoticed.
    has_jumped: bool,
    first_newborn: u32,
}

struct LocalSpace {
    /// The transforms to world space at the start and the end of the step, and the inverse of the latter.
    from: DAffine2,
    to: DAffine2,
    back: DAffine2,
    velocity: DVec2,
}

pub fn collide(step: &mut EmitterStep, cpu: &mut CpuParticles) {
    let Some(collision) = &step.emitter.collision else { return };
    rewind_deaths(step, &mut cpu.store, Pass::Update);
    let colliders = &step.world.level.read_recursive().colliders;
    if colliders.is_empty() || step.effect_state.overrun.is_some() {
        return;
    }
    let groups = groups_of(step.emitter, colliders);
    if collision.follows_size {
        take_radii_from_sizes(step, cpu);
    }

    let meter = step.meter();
    dispatch!(step.world.cpu.level, simd => {
        for (segment, span) in step.code.programs.queue(Pass::Update).spans().enumerate() {
            let context = CollisionContext::new(step, span, colliders, groups, &meter);
            context.sweep(simd, &mut cpu.store, segment, &mut cpu.collision);
        }
    });
    step.note_overrun(meter);
    while !cpu.collision.waiting.is_empty() && step.effect_state.overrun.is_none() {
        run_on_collide(step, cpu, colliders, groups);
    }
    cpu.collision.waiting.clear();
}

/// The groups of colliders that an emitter's particles meet.
pub fn groups_of(emitter: &Emitter, colliders: &Colliders) -> Groups {
    let names = emitter.collision.as_ref().and_then(|collision| collision.groups.as_ref());
    names.map_or(Groups::ALL, |names| colliders.groups(names.iter().map(|name| &**name)))
}

fn take_radii_from_sizes(step: &mut EmitterStep, cpu: &mut CpuParticles) {
    enqueue_details(step);
    let radii = &mut cpu.collision.radii;
    step.world.cpu.read(&step.work.details_queue, &cpu.store, &mut step.work.launch, |record| {
        let widths = record.exports[detail::SIZE].floats();
        radii.push((record.group, Lanes(widths.map(|width| (0.5 * width.abs()).to_bits()))));
    });
    step.work.details_queue.clear();
    radii.drain(..).for_each(|(group, radii)| cpu.store.columns.make_stored(RADIUS)[group] = radii);
}

#[inline(always)]
fn group_of<S: Simd>(simd: S, columns: &Columns, column: Column, group: usize) -> u32x16<S> {
    match columns.stored(column) {
        Some(groups) => groups[group].load(simd),
        None => u32x16::splat(simd, columns.word(column, 0)),
    }
}

/// Two columns of a group, as points that are moved by a matrix if there is one.
#[inline(always)]
fn points<S: Simd>(
    simd: S,
    columns: &Columns,
    first: Column,
    group: usize,
    matrix: Option<&DAffine2>,
) -> [f32x16<S>; 2] {
    let [x, y]: [f32x16<S>; 2] =
        [group_of(simd, columns, first, group).bitcast(), group_of(simd, columns, first + 1, group).bitcast()];
    let Some(matrix) = matrix else { return [x, y] };
    let [[xx, xy], [yx, yy], [shift_x, shift_y]] = matrix.as_affine2().to_cols_array_2d();
    [x * xx + y * yx + shift_x, x * xy + y * yy + shift_y]
}

impl<'a> CollisionContext<'a> {
    #[inline(always)]
    pub fn new(
        step: &EmitterStep<'a>,
        span: SpanId,
        colliders: &'a Colliders,
        groups: Groups,
        meter: &'a Meter,
    ) -> Self {
        let (emitter, instance, state) = (step.emitter, step.instances.of(span), &step.states[span]);
        let track = &instance.track;
        let local = emitter.local.then(|| {
            let [from, to, back] = track.matrices();
            LocalSpace { from, to, back, velocity: track.velocity }
        });
        let gravity = state.gravity.as_dvec2();
        let gravity = local.as_ref().map_or(gravity * track.to.scale, |space| space.to.transform_vector2(gravity));
        Self {
            among: Surroundings { colliders, groups, gravity, step: instance.step(), meter },
            span: instance.span,
            emitter,
            clock: instance.clock(),
            scale: track.to.scale.abs() as f32,
            has_jumped: instance.has_missed_steps || emitter.local && (track.teleported || track.flipped),
            local,
            first_newborn: state.first_newborn,
        }
    }

    /// Flies each of its particles that may touch something, until time runs out.
    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, store: &mut Store, segment: usize, memory: &mut CollisionMemory) {
        let CollisionMemory { waiting, bends, screen, .. } = memory;
        let (screen, span) = (screen.get_or_insert_default(), store.span(self.span));
        let has_rule = [Rule::OnDeath, Rule::OnCollide].iter().any(|&rule| self.emitter.rule(rule).is_some());
        let has_ended = span.ended() > 0 && has_rule;
        // In birth order, the newborns come last.
        let is_old = |&group: &usize| !self.is_newborn(&store.columns, group * LANES);
        let newborns_from = span.groups().rev().find(is_old).unwrap_or(0);
        for first in span.groups().step_by(GROUPS_AT_A_TIME) {
            let groups = first..span.groups().end.min(first + GROUPS_AT_A_TIME);
            for group in groups.clone() {
                let present = store.masks().live[group] | if has_ended { store.masks().ended[group] } else { 0 };
                let paths = self.paths(simd, &store.columns, group, group >= newborns_from);
                screen.set(simd, group - first, Paths { present, ..paths }, self.among.colliders);
            }
            for &candidate in screen.candidates(simd, groups.len(), self.among.colliders) {
                if !self.among.meter.spend(WORK_PER_FLIGHT) {
                    return;
                }
                let place = first * LANES + candidate as usize;
                let mut contact = self.start_flight(store, place, segment);
                contact.flight.is_arriving |=
                    self.has_jumped || place >= newborns_from * LANES && self.is_newborn(&store.columns, place);
                if self.fly(&mut contact, store, bends) {
                    waiting.push(contact);
                }
            }
        }
    }

    #[inline(always)]
    fn is_newborn(&self, columns: &Columns, place: usize) -> bool {
        columns.word(ID, place).wrapping_sub(self.first_newborn) < 1 << 31
    }

    /// A newborn may start inside a solid, though it is near no surface.
    #[inline(always)]
    fn paths<S: Simd>(&self, simd: S, columns: &Columns, group: usize, may_have_newborns: bool) -> Paths<S> {
        let mut arriving = if self.has_jumped { u16::MAX } else { 0 };
        if may_have_newborns {
            let after_first: i32x16<S> = (group_of(simd, columns, ID, group) - self.first_newborn).bitcast();
            arriving |= after_first.simd_ge(0).to_bitmask() as u16;
        }
        Paths {
            from: points(simd, columns, PREVIOUS_X, group, self.local.as_ref().map(|space| &space.from)),
            to: points(simd, columns, X, group, self.local.as_ref().map(|space| &space.to)),
            radii: f32x16::from_bits(group_of(simd, columns, RADIUS, group)) * self.scale,
            present: u16::MAX,
            arriving,
            squeezed: !group_of(simd, columns, SQUEEZED, group).simd_eq(0).to_bitmask() as u16,
        }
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
    fn start_flight(&self, store: &Store, place: usize, segment: usize) -> Contact {
        let columns = &store.columns;
        let start = pair(columns, PREVIOUS_X, place);
        let start = self.local.as_ref().map_or(start, |space| space.from.transform_point2(start));
        let has_teleported = !start.is_finite();
        let end = self.position(columns, place);
        let age = age_of(columns, place, self.clock);
        let moving_for = f64::from(age - columns.get(START_AGE, place));
        let time = if moving_for > 0.0 && moving_for < self.among.step { moving_for } else { self.among.step };
        let (velocity, gravity) = (self.velocity(columns, place), self.among.gravity);
        let has_rule = self.emitter.rule(Rule::Update).is_some() && !has_teleported;
        let push = if has_rule { velocity - (end - start) / time - gravity * (0.5 * time) } else { DVec2::ZERO };
        let flight = Flight {
            position: if has_teleported { end } else { start },
            end,
            time,
            velocity,
            push,
            radius: (columns.get(RADIUS, place) * self.scale).into(),
            bounce: columns.get(BOUNCE, place).into(),
            friction: columns.get(FRICTION, place).into(),
            was_resting: columns.word(RESTS_UNTIL, place).wrapping_sub(self.clock.now) <= STEPS_AT_REST,
            is_arriving: has_teleported,
            is_squeezed: columns.word(SQUEEZED, place) != 0,
            ..Flight::default()
        };
        let was_killed = !store.is_live(place) && age < columns.get(LIFETIME, place);
        let runs_rule = self.emitter.rule(Rule::OnCollide).is_some() && !was_killed;
        Contact { segment, place, flight, hit: Hit::default(), runs_rule }
    }

    /// Where the colliders would stop a particle that had come to `end` in this step, if it didn't bounce.
    pub fn slide(&self, store: &Store, place: usize, end: DVec2) -> DVec2 {
        let flight = self.start_flight(store, place, 0).flight;
        let is_newborn = self.is_newborn(&store.columns, place);
        match flight.is_arriving || !end.is_finite() {
            true => end,
            false => Flight { end, is_arriving: is_newborn, ..flight }.slide(&self.among),
        }
    }

    /// Goes on to the end of its path, or to a strike that `on_collide` is to run for. True for a strike.
    #[inline(always)]
    pub fn fly(&self, contact: &mut Contact, store: &mut Store, bends: &mut Vec<Bend>) -> bool {
        let was_squeezed = contact.flight.is_squeezed;
        while let Some(hit) = contact.flight.next_hit(&self.among) {
            if hit.is_strike && self.emitter.trail.is_some() {
                self.note_bend(contact.place, (contact.flight.position, contact.flight.time), &store.columns, bends);
            }
            let runs_rule = contact.runs_rule && hit.is_strike;
            if runs_rule || self.kills() {
                contact.hit = hit;
                if hit.advance != DVec2::ZERO {
                    contact.hit.advance = contact.flight.free_advance(&{ hit }, &self.among);
                }
                self.put(contact, &mut store.columns);
                if !runs_rule {
                    self.kill(contact, store);
                }
                return runs_rule;
            }
        }
        if contact.flight.contacts > 0 || was_squeezed {
            self.put(contact, &mut store.columns);
        }
        false
    }

    /// A trail doesn't follow what is left of a path after a teleport.
    #[inline(never)]
    fn note_bend(&self, place: usize, (point, seconds_left): (DVec2, f64), columns: &Columns, bends: &mut Vec<Bend>) {
        if columns.get(PREVIOUS_X, place).is_finite() {
            let point = self.local.as_ref().map_or(point, |space| space.back.transform_point2(point));
            let id = columns.word(ID, place);
            bends.push(Bend { span: self.span, place, id, point: point.as_vec2(), seconds_left: seconds_left as f32 });
        }
    }

    #[inline(always)]
    pub fn kills(&self) -> bool {
        self.emitter.collision.as_ref().is_some_and(|collision| collision.kills)
    }

    /// Ends a particle at its contact. A moving surface takes the contact along, so `on_death` is not behind the
    /// surface.
    #[inline(always)]
    pub fn kill(&self, &Contact { place, ref hit, .. }: &Contact, store: &mut Store) {
        if hit.advance != DVec2::ZERO {
            let advance = self.local.as_ref().map_or(hit.advance, |space| space.back.transform_vector2(hit.advance));
            for first in [X, MOVED_X] {
                let advanced = pair(&store.columns, first, place) + advance;
                set_pair(&mut store.columns, first, place, advanced);
            }
        }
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
        columns.set(SQUEEZED, place, flight.is_squeezed.into());
        if flight.has_rested {
            columns.set_word(RESTS_UNTIL, place, self.clock.now.wrapping_add(STEPS_AT_REST));
        }
    }
}
