//! Records one instance of an emitter on the GPU. It says what is asked for; the device works out what there is room for.

use glam::{DAffine2, DVec2, UVec2, Vec2};

use super::moves::{NO_ROOM, admit_feeds, bring_back};
use crate::{
    Diagnostic, Tier,
    compile::{Refusal, Rule},
    effect::{Emitter, Origin, Pass, Region},
    gpu::{Calls, InstanceStep, MOST_BIRTHS, QueuedInstance},
    ir::{Phase, column::*},
    sim::{
        births::{Emitting, region},
        collision::groups_of,
        emitter::{EmitterShared, EmitterState},
        flush::flush,
        loaded::Loaded,
        moment::plain_moment,
        pass::enqueue,
        record::{Recording, changed_forces, emitting, select},
        resident::{Change, Headcount, Hindrance},
        schedule::Stream,
        selection::Passes,
        step::Step,
        world::World,
    },
    words::halves,
};

/// False if the emitter has had to come back to the CPU, and is yet to be recorded there.
#[inline(never)]
pub fn record_resident(step: &mut Step, recording: Recording) -> Result<bool, Diagnostic> {
    let index = recording.emitter;
    let passes = passes_of(&step.loaded.effect.emitters[index]);
    let outdated = passes.without(step.loaded.emitters[index].selection.current);
    let can_join = outdated == Passes::NONE || select(step, recording, outdated)?;
    let mut goes_on = outdated == Passes::NONE || can_stay(step, index)?;
    if goes_on && !can_join {
        flush(step);
    }
    if goes_on && let Err(reason) = step.uncharged(usize::MAX, |step| queue(step, recording, passes)) {
        step.loaded.residency.mishap = Some((index, step.loaded.shortage(index, reason)));
        goes_on = false;
    }
    if !goes_on {
        flush(step);
        let effect = step.instances[recording.instance].effect;
        step.uncharged(usize::MAX, |step| bring_back(step.loaded, effect, step.instances, step.world));
    }
    Ok(goes_on)
}

/// The CPU can't tell which have particles to run on, so it queues them all.
fn passes_of(emitter: &Emitter) -> Passes {
    let is_wanted = |pass: Pass| match pass {
        Pass::Keys | Pass::Update | Pass::FirstUpdate => true,
        Pass::Rebase => emitter.is_analytic(),
        Pass::Motion | Pass::FirstMotion => emitter.moves_first(),
        _ => pass.rule().and_then(|rule| emitter.rule(rule)).is_some(),
    };
    Pass::ALL.into_iter().fold(Passes::NONE, |passes, pass| passes.with(pass, is_wanted(pass)))
}

/// Looks at the programs that have just been selected.
fn can_stay(step: &mut Step, index: usize) -> Result<bool, Diagnostic> {
    let loaded = &mut *step.loaded;
    let is_forced = step.world.tier == Some(Tier::Gpu);
    match loaded.obstacle(index, step.world) {
        Some(obstacle) if is_forced => {
            loaded.emitters[index].selection.forget();
            Err(loaded.unfit_for_gpu(index, obstacle))
        }
        Some(refusal) => {
            loaded.residency.mishap = Some((index, Hindrance { refusal, is_warning: false }));
            Ok(false)
        }
        None => {
            let feeds = loaded.new_feeds(index);
            let is_same = feeds.is_empty();
            loaded.residency.feeds.extend(feeds);
            Ok(is_same || admit_feeds(loaded))
        }
    }
}

impl Loaded {
    /// The error under [`Tier::Gpu`].
    pub(super) fn unfit_for_gpu(&self, index: usize, Refusal { place, reason }: Refusal) -> Diagnostic {
        self.vm()
            .diagnostic(place, format!("'{}' can't run on the gpu tier: {reason}", self.effect.schema.label(index)))
    }
}

/// # Errors
/// If the device has no room for it. The instance is then as it was.
fn queue(step: &mut Step, recording: Recording, passes: Passes) -> Result<(), &'static str> {
    let Loaded { effect, emitters, residency, .. } = step.loaded;
    let emitter = &effect.emitters[recording.emitter];
    let shared = &mut emitters[recording.emitter];
    let instance = &step.instances[recording.instance];
    let span = instance.span;
    let new_forces = emitter.is_analytic().then(|| changed_forces(emitter, shared, instance)).flatten();
    let emitting = emitting(emitter, instance, recording, step.world);
    let mut due = shared.states[span].due;
    let mut queued = list_births(&emitting, shared, &mut due)?;
    let serial = residency.enrol(span);

    let EmitterShared { resident, programs, states, looks, .. } = shared;
    let resident = resident.as_mut().expect("it is on the GPU");
    let state = &mut states[span];
    let old = resident.headcount(span);
    let room = step.world.room(instance.controls.priority);
    let change =
        Change { evicted: old.to_evict, population: queued.step.population as usize, births: queued.most_births };
    let estimate =
        Change { evicted: 0, ..change }.after(old.estimate).min(emitter.max_particles).min(old.estimate + room);
    let most_alive = if resident.is_fed { emitter.max_particles.min(step.world.limits.particles) } else { estimate };
    let has_old = resident.pool.reach(span) > 0;
    let is_idle = !has_old && most_alive == 0 && queued.most_births == 0;
    if !is_idle {
        let kernels = Pass::ALL.into_iter().filter(|&pass| passes.has(pass));
        let kernels = kernels.filter_map(|pass| Some(programs.passes[pass as usize].current()?.bindings.kernel()));
        resident.pool.layout.admit(kernels);
        resident.pool.reserve(&mut step.world.gpu(), span, most_alive).ok_or(NO_ROOM)?;
    }

    state.due = due;
    if !is_idle {
        queued.most_births = if resident.is_fed { most_alive } else { change.after(0).min(most_alive) };
        queued.step = InstanceStep {
            serial,
            room: room.min(MOST_BIRTHS as usize) as u32,
            evicted: old.to_evict as u32,
            ..describe(&emitting, state, step.world, queued.step)
        };
        resident.queued.push(queued);
        resident.set_headcount(span, Headcount { estimate, change, to_evict: 0, ..old });
        step.world.live = step.world.live - old.estimate + estimate;
        if emitter.collision.as_ref().is_some_and(|collision| collision.follows_size) {
            looks.details(emitter, false).enqueue(&mut resident.measuring, instance, &plain_moment(instance, state));
        }
        shared.made_endless |= resident.is_fed || change.births > 0 || emitter.rule(Rule::Update).is_some();
        shared.made_endless |= emitter.rule(Rule::OnCollide).is_some();
        enqueue(shared, passes.with(Pass::Rebase, has_old && new_forces.is_some()), span, instance.steps);
        residency.has_work = true;
    }
    new_forces.into_iter().for_each(|forces| shared.states[span].set_forces(forces));
    Ok(())
}

/// Its `most_births` leaves out those for `population`, and those that are fed to it.
fn list_births(
    emitting: &Emitting,
    shared: &mut EmitterShared,
    due: &mut [f64; 2],
) -> Result<QueuedInstance, &'static str> {
    let Emitting { emitter, instance, .. } = *emitting;
    let keys = &shared.keys.keys;
    let state = &shared.states[instance.span];
    let layout = &mut shared.resident.as_mut().expect("it is on the GPU").pool.layout;
    let mut calls = Calls::default();
    emitting.bursts(keys, state.key, |count| calls.add(count, None, &[]));
    let bursts = calls.births;
    let mut add_calls = |calls: &mut Calls, by_particles: bool| {
        for emit in emitting.emit_calls().filter(|emit| (emit.origin != Origin::Instance) == by_particles) {
            let values = &instance.script.outbox.values[emit.values.clone()];
            values.iter().for_each(|value| layout.vary(value.column));
            calls.add(emit.count as u64, Some(emit), values);
        }
    };
    add_calls(&mut calls, true);
    let before_requests = calls.births;
    add_calls(&mut calls, false);

    let flow = emitting.flow(keys, due);
    let total = flow.streams.iter().fold(calls.births, |sum, stream| sum.saturating_add(stream.count));
    if total.max(flow.population) > MOST_BIRTHS.into() {
        return Err("it asks for over 2^30 births in one step");
    }
    let region = region(emitter, state).cloned();
    let gives_colors = |region: &Region| matches!(region, Region::Mask(mask) if mask.gives_colors());
    let is_mask = matches!(region, Some(Region::Mask(_)));
    let takes_colors = is_mask && region.iter().chain(&emitter.region).any(gives_colors);
    let picked = [PICKED_X, PICKED_Y, DIRECTION].into_iter().filter(|_| region.is_some());
    picked.chain((R..=ALPHA).filter(|_| takes_colors)).for_each(|column| layout.vary(column));

    let both = |part: fn(&Stream) -> f64| Vec2::from(flow.streams.map(|it| part(&it) as f32));
    let step = InstanceStep {
        is_barren: matches!(&region, Some(Region::Mask(mask)) if mask.count() == 0),
        takes_colors,
        bursts: bursts as u32,
        before_requests: before_requests as u32,
        listed: calls.births as u32,
        population: flow.population as u32,
        stream_counts: UVec2::from(flow.streams.map(|stream| stream.count as u32)),
        rates: both(|stream| stream.rate),
        dues: both(|stream| stream.due),
        starts: both(|stream| stream.from),
        ..InstanceStep::default()
    };
    Ok(QueuedInstance { step, calls, region, most_births: total as usize })
}

/// Adds to `births` what the device needs to know of the instance.
fn describe(emitting: &Emitting, state: &EmitterState, world: &World, births: InstanceStep) -> InstanceStep {
    let Emitting { emitter, instance, step, .. } = *emitting;
    let track = &instance.track;
    let start = if emitter.local { track.to } else { track.at(0.0) };
    let [earlier, latest] = [track.from, track.to].map(|pose| pose.matrix());
    let back = if track.to.scale == 0.0 { DAffine2::ZERO } else { latest.inverse() };
    let gravity = state.gravity.as_dvec2();
    InstanceStep {
        span: instance.span as u32,
        step: instance.steps as u32,
        seconds: Vec2::new(step as f32, (step - f64::from(step as f32)) as f32),
        first_id: state.next_id as u32,
        max_particles: emitter.max_particles.min(MOST_BIRTHS as usize) as u32,
        recycles: emitter.recycles,
        position: (if emitter.local { DVec2::ZERO } else { track.to.position }).as_vec2(),
        aim: track.to.rotation as f32,
        travel: (track.to.position - start.position).as_vec2(),
        turn: (track.to.rotation - start.rotation) as f32,
        placement_key: halves(Phase::Placement.key(state.step_key(instance.steps))),
        earlier_x: earlier.x_axis.as_vec2(),
        earlier_y: earlier.y_axis.as_vec2(),
        earlier_shift: earlier.translation.as_vec2(),
        latest_x: latest.x_axis.as_vec2(),
        latest_y: latest.y_axis.as_vec2(),
        latest_shift: latest.translation.as_vec2(),
        back_x: back.x_axis.as_vec2(),
        back_y: back.y_axis.as_vec2(),
        velocity: track.velocity.as_vec2(),
        gravity: (if emitter.local { latest.transform_vector2(gravity) } else { gravity * track.to.scale }).as_vec2(),
        scale: track.to.scale.abs() as f32,
        has_jumped: instance.has_missed_steps || emitter.local && (track.teleported || track.flipped),
        is_confined: instance.is_confined,
        groups: halves(groups_of(emitter, &world.level.read_recursive().colliders).bits()),
        ..births
    }
}
