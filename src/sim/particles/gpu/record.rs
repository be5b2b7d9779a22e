//! Records one instance of an emitter on the GPU. The CPU says what is asked for, and the device works out what there
//! is room for.

use glam::{DVec2, UVec2, Vec2};

use super::{
    blockers::Placer,
    moves::{NO_ROOM, bring_back, prepare_emit_targets},
    particles::{Movable, SpanCount},
};
use crate::{
    Diagnostic,
    compile::{Refusal, Rule},
    effect::{Emitter, Keys, Origin, Pass, Region},
    gpu::{Blocker, Calls, CountChange, InstanceStep, MOST_BIRTHS, Pool, QueuedInstance},
    ir::{Phase, column::*},
    sim::{
        code::Passes,
        particles::{
            common::{EffectStep, EmitterStep, Emitting, changed_forces},
            cpu::groups_of,
        },
        state::{EmitterState, Stream, Tier, World, plain_moment},
    },
    words::halves,
};

/// False if the emitter has had to come back to the CPU, and is yet to be recorded there. `flush` runs the effect's
/// queues.
#[inline(never)]
pub fn record_on_gpu<P: Movable>(
    step: &mut EffectStep<P>,
    number: usize,
    index: usize,
    flush: fn(&mut EffectStep<P>),
) -> Result<bool, Diagnostic> {
    let passes = passes_of(&step.effect.emitters[index]);
    let is_current = passes.without(step.emitters[index].code.selection.current) == Passes::NONE;
    let can_join = step.emitter(index).0.select(number, passes)?;
    let mut goes_on = is_current || can_stay(step, index)?;
    if goes_on && !can_join {
        flush(step);
    }
    if goes_on && let Err(reason) = step.uncharged(|step| queue(step, number, index, passes)) {
        step.residency.new_blocker = Some(Blocker::of_device(step.effect, index, reason));
        goes_on = false;
    }
    if !goes_on {
        flush(step);
        step.uncharged(|step| bring_back(step));
    }
    Ok(goes_on)
}

/// The CPU can't tell which passes have particles to run on, so it queues them all.
fn passes_of(emitter: &Emitter) -> Passes {
    let is_wanted = |pass: Pass| match pass {
        Pass::Keys | Pass::Update | Pass::FirstUpdate => true,
        Pass::Rebase => emitter.is_analytic(),
        Pass::Motion | Pass::FirstMotion => emitter.moves_first(),
        _ => pass.rule().and_then(|rule| emitter.rule(rule)).is_some(),
    };
    Pass::ALL.into_iter().fold(Passes::NONE, |passes, pass| passes.with(pass, is_wanted(pass)))
}

/// Whether an emitter can stay on the GPU with the programs that have just been selected.
fn can_stay(step: &mut EffectStep<impl Movable>, index: usize) -> Result<bool, Diagnostic> {
    if let Some(refusal) = Placer::of(step).blocker_in_script(index) {
        step.emitters[index].code.selection.forget();
        return fall_back(step, Blocker { emitter: index, refusal, is_warning: false }).map(|()| false);
    }
    let links = Placer::of(step).new_links(index);
    let is_same = links.is_empty();
    step.residency.links.extend(links);
    Ok(is_same || prepare_emit_targets(step))
}

/// Has an effect come back to the CPU, because of a blocker that has been found as it ran.
///
/// # Errors
/// Under [`Tier::Gpu`], where nothing may come back.
pub fn fall_back(step: &mut EffectStep<impl Movable>, blocker: Blocker) -> Result<(), Diagnostic> {
    if step.world.tier == Some(Tier::Gpu) {
        let (name, Refusal { place, reason }) = (step.effect.schema.label(blocker.emitter), blocker.refusal);
        return Err(step.script.vm.diagnostic(place, format!("'{name}' can't run on the gpu tier: {reason}")));
    }
    step.residency.new_blocker = Some(blocker);
    Ok(())
}

/// # Errors
/// If the device has no room for the instance, which is then as it was.
fn queue(step: &mut EffectStep<impl Movable>, number: usize, index: usize, passes: Passes) -> Result<(), &'static str> {
    let serial = step.residency.give_serial(step.instances[number].span);
    let (EmitterStep { world, budget, instances, emitter, code, states, .. }, particles) = step.emitter(index);
    let gpu = particles.on_gpu_mut().expect("the emitter is on the GPU");
    let instance = &instances[number];
    let span = instance.span;
    let state = &mut states[span];
    // The deaths of the particles that are born on the GPU are not known here.
    state.first_death = 0;
    let emitting = Emitting::new(emitter, index, instance, world);
    let new_forces = emitter.is_analytic().then(|| changed_forces(instance, &code.selection, state)).flatten();
    let mut due = state.due;
    let mut queued = list_births(&emitting, &code.keys.keys, state, &mut gpu.pool, &mut due)?;

    let old = gpu.count(span);
    let room = budget.room(instance.holder(), emitter.max_particles);
    let asked = CountChange { evicted: 0, population: queued.step.population as usize, births: queued.most_births };
    let estimate = asked.after(old.estimate).min(emitter.max_particles).min(old.estimate + room);
    let most_alive = if gpu.receives_emits { emitter.max_particles.min(world.limits.particles) } else { estimate };
    let has_old = gpu.pool.reach(span) > 0;
    let is_active = has_old || most_alive > 0 || queued.most_births > 0;
    if is_active {
        let programs = Pass::ALL.into_iter().filter(|&pass| passes.has(pass));
        let programs = programs.filter_map(|pass| code.programs.passes[pass as usize].current());
        gpu.pool.layout.admit(programs.map(|program| program.bindings.kernel()));
        gpu.pool.reserve(&mut world.gpu(), span, most_alive).ok_or(NO_ROOM)?;

        queued.most_births = if gpu.receives_emits { most_alive } else { asked.after(0).min(most_alive) };
        let (room, evicted) = (room.min(MOST_BIRTHS as usize) as u32, old.to_evict as u32);
        queued.step = InstanceStep { serial, room, evicted, ..describe(&emitting, state, world, queued.step) };
        gpu.queued.push(queued);
        let change = CountChange { evicted: old.to_evict, ..asked };
        gpu.set_count(span, SpanCount { estimate, change, to_evict: 0, ..old });
        budget.recount_for(instance.holder(), old.estimate, estimate);
        if emitter.collision.as_ref().is_some_and(|collision| collision.follows_size) {
            code.looks.details(emitter).enqueue(&mut gpu.measuring, instance, &plain_moment(instance, state));
        }
        let has_rule = emitter.rule(Rule::Update).is_some() || emitter.rule(Rule::OnCollide).is_some();
        code.made_endless |= gpu.receives_emits || asked.births > 0 || has_rule;
        code.enqueue(passes.with(Pass::Rebase, has_old && new_forces.is_some()), state, span, instance.steps);
    }
    state.due = due;
    new_forces.into_iter().for_each(|forces| state.set_forces(forces));
    step.residency.has_work |= is_active;
    Ok(())
}

/// The result's `most_births` leaves out the births for `population`, and the births that particles on the GPU ask for.
fn list_births(
    emitting: &Emitting,
    keys: &Keys,
    state: &EmitterState,
    Pool { layout, .. }: &mut Pool,
    due: &mut [f64; 2],
) -> Result<QueuedInstance, &'static str> {
    let Emitting { emitter, instance, .. } = *emitting;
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
    let region = state.birth_region(emitter).cloned();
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
    let [earlier, latest, back] = track.matrices();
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
