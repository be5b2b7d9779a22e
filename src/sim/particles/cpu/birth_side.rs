//! Keeps a birth on the right side of a surface.
//!
//! `update` runs before collision, so it may see a particle a little way through a floor. The births that the particle
//! asks for there are moved to where the floor will stop it. A newborn's shape may then reach through the floor again,
//! and is cut short. `gpu/wgsl/birth_side.wgsl` does the same on a GPU.

use glam::{DVec2, Vec2};

use super::{
    collision::{CollisionContext, WORK_PER_FLIGHT, groups_of},
    particles::CpuParticles,
};
use crate::{
    effect::{Origin, Pass},
    ir::column::{LEAD, X},
    level::{Colliders, Groups, Sweep},
    meter::Meter,
    sim::particles::common::{EmitterStep, PassTarget, SpawnBuffer, pair, set_pair},
};

/// A colliding particle that has asked for births or for a child, in the world's space.
struct Requester<'a> {
    colliders: &'a Colliders,
    groups: Groups,
    meter: &'a Meter,
    /// Where it would have been, had its rule run after collision; and how far that is from where the rule saw it.
    position: DVec2,
    correction: DVec2,
}

impl Requester<'_> {
    /// The share of the way to a point that it can go without crossing a surface. `None` if it can go all the way.
    fn crossing(&self, point: DVec2) -> Option<f64> {
        self.colliders.crossing(Sweep::of_point(self.position, point, self.groups, 0.0), 0.0, self.meter)
    }

    /// Whether a point that its rule gave is behind a surface only because the rule saw the particle too far on.
    fn has_misplaced(&self, point: DVec2) -> bool {
        self.crossing(point).is_some() && self.crossing(point + self.correction).is_none()
    }
}

/// Corrects the places of the calls that a colliding emitter's rule has just made for instance `number`: its `emit`
/// calls from `first_emit` on, and its `play` calls that are yet to be placed. They are still in the emitter's own
/// space.
#[inline(never)]
pub fn correct_requests(step: &mut EmitterStep, cpu: &mut CpuParticles, pass: Pass, number: usize, first_emit: usize) {
    let colliders = &step.world.level.read_recursive().colliders;
    if colliders.is_empty() || step.effect_state.overrun.is_some() {
        return;
    }
    let (effect, emitter) = (step.effect, step.emitter);
    let groups = groups_of(emitter, colliders);
    let meter = step.meter();
    let context = CollisionContext::new(step, step.instances[number].span, colliders, groups, &meter);
    let instance = step.instances.get_mut(number);
    let waiting = std::mem::take(&mut cpu.collision.waiting);
    let (store, pose) = (&*cpu.store_for(pass).0, instance.track.to);
    let to_world = |point: DVec2, is_local: bool| if is_local { pose.to_world(point) } else { point };
    let from_world = |point: DVec2, is_local: bool| if is_local { pose.to_local(point) } else { point };

    // Moves the origin of a call, and gives its particle if that had to be moved.
    let correct = |origin: &mut Origin, place: u32| {
        let place = meter.spend(WORK_PER_FLIGHT).then_some(place as usize)?;
        let seen = match *origin {
            Origin::Particle { position, .. } => to_world(Vec2::from(position).as_dvec2(), emitter.local),
            Origin::Instance => context.position(&store.columns, place),
        };
        let position = match pass {
            Pass::Update | Pass::FirstUpdate => context.slide(store, place, seen),
            Pass::OnCollide => seen + waiting[place].hit.advance,
            _ => seen,
        };
        if position == seen || !position.is_finite() {
            return None;
        }
        if let Origin::Particle { position: own, .. } = origin {
            *own = from_world(position, emitter.local).as_vec2().into();
        }
        Some(Requester { colliders, groups, meter: &meter, position, correction: position - seen })
    };

    let outbox = &mut instance.script.outbox;
    for emit in outbox.emits.iter_mut().skip(first_emit) {
        let values = &mut outbox.values[emit.values.clone()];
        let has_point = values.iter().any(|value| value.column < X + 2);
        emit.is_confined = has_point || emit.origin != Origin::Instance;
        let Some(requester) = emit.is_confined.then(|| correct(&mut emit.origin, emit.particle)).flatten() else {
            continue;
        };
        if let Some(path) = emit.path.as_mut().filter(|_| emit.origin != Origin::Instance) {
            let end = from_world(requester.position, emitter.local);
            let seen = from_world(requester.position - requester.correction, emitter.local);
            let start = seen - Vec2::from(path.travel).as_dvec2();
            let share = requester.crossing(to_world(start, emitter.local)).unwrap_or(1.0);
            path.travel = ((end - start) * share).as_vec2().into();
        }
        let is_local = effect.emitters[emit.emitter].local;
        let own = from_world(requester.position, is_local);
        let shift = own - from_world(requester.position - requester.correction, is_local);
        let mut point = own;
        for value in values.iter().filter(|value| value.column < X + 2) {
            point[value.column - X] = value.ends[0].midpoint(value.ends[1]).into();
        }
        if has_point && requester.has_misplaced(to_world(point, is_local)) {
            for value in values.iter_mut().filter(|value| value.column < X + 2) {
                value.ends = value.ends.map(|end| (f64::from(end) + shift[value.column - X]) as f32);
            }
        }
    }
    for play in outbox.plays.iter_mut().rev().take_while(|play| !play.is_placed).filter(|play| !play.is_attached) {
        let has_point = play.position != [None; 2];
        play.is_confined = has_point || play.origin != Origin::Instance;
        let Some(requester) = play.is_confined.then(|| correct(&mut play.origin, play.particle)).flatten() else {
            continue;
        };
        let point = DVec2::from([0, 1].map(|axis| play.position[axis].unwrap_or(requester.position[axis])));
        if has_point && requester.has_misplaced(point) {
            play.position = [0, 1].map(|axis| play.position[axis].map(|given| given + requester.correction[axis]));
        }
    }
    cpu.collision.waiting = waiting;
    step.note_overrun(meter);
}

/// Notes where each newborn of a colliding emitter is before its shape moves it.
pub fn note_origins(buffer: &mut SpawnBuffer) {
    let SpawnBuffer { store, newborns, origins, .. } = buffer;
    origins.extend((0..newborns.len()).map(|place| pair(&store.columns, X, place).as_vec2()));
}

/// Stops each newborn's shape at the first surface from its origin, if that origin is known to be on one side: it is a
/// colliding particle's place, or it touches a surface.
#[inline(never)]
pub fn confine_newborns(step: &mut EmitterStep, buffer: &mut SpawnBuffer) {
    let colliders = &step.world.level.read_recursive().colliders;
    let emitter = step.emitter;
    let groups = groups_of(emitter, colliders);
    let SpawnBuffer { store, newborns, parents, origins, confined, .. } = buffer;
    let mut confined = confined.iter().peekable();
    let meter = step.meter();
    let mut last_look = (DVec2::NAN, None);
    for (place, (newborn, origin)) in newborns.iter().zip(origins.iter().map(|it| it.as_dvec2())).enumerate() {
        while confined.next_if(|places| places.end <= place).is_some() {}
        let instance = step.instances.of(parents[newborn.row as usize].span);
        let to_world = |point: DVec2| if emitter.local { instance.track.from.to_world(point) } else { point };
        let start = to_world(origin);
        if last_look.0 != start {
            last_look = (start, colliders.touched(start, groups, &meter));
        }
        let touched = last_look.1;
        let is_confined = instance.is_confined || confined.peek().is_some_and(|places| places.contains(&place));
        if !is_confined && touched.is_none() {
            continue;
        }
        if !meter.spend(WORK_PER_FLIGHT) {
            break;
        }

        // A birth that has a lead is placed as of the step's end, as a ray's hit is, but sets off as the step starts.
        let [lead, delay] = [newborn.lead, newborn.delay].map(|seconds| f64::from(seconds) / instance.step());
        let lag = if is_confined { (1.0 - delay).min(1.0) } else { (1.0 - delay - lead).clamp(0.0, 1.0) };
        let mut position = pair(&store.columns, X, place);
        if position != origin && (is_confined || touched.is_some_and(|touched| touched.has_side)) {
            let crossing = colliders.crossing(Sweep::of_point(start, to_world(position), groups, lag), 0.0, &meter);
            position = crossing.map_or(position, |share| origin.lerp(position, share));
        }
        if let Some(touched) = touched.filter(|_| !emitter.local) {
            position -= touched.drift * if is_confined { 0.0 } else { lead };
            store.columns.set(LEAD, place, 0.0);
        }
        set_pair(&mut store.columns, X, place, position);
    }
    step.note_overrun(meter);
}
