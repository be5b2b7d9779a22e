//! The first phase of a step. For each instance in turn, it runs the script's own Lua, works out the uniforms, counts
//! the births and queues the passes. No rule runs, unless a rule needs the VM.

use glam::Vec2;

use crate::{
    Diagnostic,
    effect::{Allowances, Key},
    sim::{
        code::{Caller, KeyFunctions, Script},
        loaded::compile_rules,
        particles::{EmitterRun, EmitterStep, Particles, Plan, Step, flush, plan_emitter},
        state::{INSTANT, Instance, Message, Timeline, follow_parent, settle_delays},
    },
    timing::Timing,
};

/// A first step that would be shorter than this many seconds is of ordinary length, so that it has something to show.
const SHORTEST_FIRST_STEP: f64 = 10.0 * INSTANT;
/// When an instance stops, if it is told to before its first step. What is due at its very start still comes.
const EARLIEST_STOP: f64 = 3.0 * INSTANT;

/// Takes an instance to where the host or its parent has it, and records its next step unless its time stands still.
#[inline(always)]
pub fn move_and_record(step: &mut Step, number: usize, timing: Timing) {
    let instance = step.instances.get_mut(number);
    let mut time_scale = instance.controls.whole_time_scale();
    if instance.is_new && instance.steps == 0 && step.world.step * time_scale < SHORTEST_FIRST_STEP {
        time_scale = 1.0;
    }
    if time_scale == 0.0 || instance.is_out_of_view {
        // As when the instance is paused, a move is a teleport.
        if instance.track.latest != instance.track.to {
            instance.track.jump();
        }
        return;
    }
    let seconds = step.world.step * time_scale;
    if seconds != instance.step() {
        change_step_length(instance, step.emitters, seconds);
    }
    if instance.family.is_root() || !follow_parent(&mut step.instances, number, &step.world.limits) {
        step.instances.get_mut(number).track.advance(seconds, time_scale, timing);
    }
    record(step, number);
}

/// Makes an instance's steps so many `seconds` long from now on. None of its particles may be queued.
#[inline(never)]
fn change_step_length(instance: &mut Instance, emitters: &mut [EmitterRun<Particles>], seconds: f64) {
    for run in &mut emitters[instance.emitters.clone()] {
        run.code.upkeep.restate_ages(instance.span, instance.clock(), seconds);
        run.code.has_work = true;
        // The rebase dates analytic deaths afresh.
        run.states[instance.span].needs_rebase = true;
    }
    instance.timeline = Timeline { step: seconds, steps_before: instance.steps, time_before: instance.time() };
}

/// Records the next step of an instance whose track has been advanced.
#[inline]
pub fn record(step: &mut Step, number: usize) {
    step.instances.note_number(number);
    let instance = step.instances.get_mut(number);
    instance.steps += 1;
    if !instance.script.outbox.emits.is_empty() {
        instance.script.outbox.calls = 0;
    }
    instance.has_missed_steps = std::mem::replace(&mut instance.last_step, step.world.steps) + 1 < step.world.steps;
    let has_lua = instance.definition(step.effect).tick.is_some() || instance.steps == 1 || !instance.inbox.is_empty();
    let runs_script = has_lua && instance.stopped.is_none() || !step.effect_state.is_warm[instance.scope];
    let shown = step.script.show_shared(step.effect, step.world);
    if let Err(error) = shown.and_then(|()| if runs_script { run_script(step, number) } else { Ok(()) }) {
        return step.fail(number, 0, error);
    }

    let instance = step.instances.get_mut(number);
    instance.script.outbox.due = instance.script.outbox.emits.len();
    for index in instance.emitters.clone() {
        if let Err(error) = record_emitter(step, number, index) {
            return step.fail(number, index, error);
        }
        if step.instances[number].fault.is_some() || step.effect_state.overrun.is_some() {
            return;
        }
    }

    let instance = step.instances.get_mut(number);
    let may_end = instance.time() >= (instance.stop_time() - INSTANT).min(instance.lasts_until);
    let outbox = &mut instance.script.outbox;
    if outbox.due > 0 {
        outbox.retire(outbox.due);
    }
    if may_end || outbox.has_deliveries() {
        step.work.list(instance, number);
    }
}

/// A trapped particle's rule must see the script's variables as they were in its own turn, so this comes before Lua.
/// Lua that `is_routine` runs in every step: if that Lua has been changing nothing that rules read, the queues can
/// wait.
#[inline]
pub fn flush_before_lua(step: &mut Step, is_routine: bool) {
    if step.effect_state.may_trap && !(is_routine && step.script.captures_are_steady()) {
        flush(step);
    }
}

/// Runs `start`, the events and `tick`, until one of them stops the instance.
#[inline(never)]
fn run_script(step: &mut Step, number: usize) -> Result<(), Diagnostic> {
    let instance = &step.instances[number];
    flush_before_lua(step, instance.steps > 1 && instance.inbox.is_empty());
    let Step { world, effect, script, emitters, effect_state, .. } = step;
    let instance = step.instances.get_mut(number);
    let is_first = instance.steps == 1;
    let [start, dt] = [instance.start_time(), instance.step()];
    let definition = instance.definition(effect);
    if is_first && definition.has_varying_delays {
        settle_delays(instance, effect);
    }
    let is_warm = effect_state.is_warm[instance.scope];
    let is_playing = instance.stopped.is_none();
    // What the host sent waits for the first step after prewarming.
    let mut inbox = if instance.script.outbox.muted { Vec::new() } else { std::mem::take(&mut instance.inbox) };
    let context = &mut instance.context(world, effect_state);
    let mut stop_time = start;
    let mut run = || {
        if let Some(start) = definition.start.filter(|_| is_first) {
            script.vm.run(context, start, None)?;
        }
        for message in &inbox {
            match message {
                _ if context.script.outbox.stop => break,
                Message::Stop => {
                    context.script.outbox.stop = true;
                    stop_time = start.max(EARLIEST_STOP);
                }
                Message::Event(name, args)
                    if let Some(event) = definition.events.iter().find(|event| event.0 == *name) =>
                {
                    script.vm.send(context, event.1, args)?;
                }
                Message::Event(..) => {}
            }
        }
        definition
            .tick
            .filter(|_| !context.script.outbox.stop)
            .map_or(Ok(()), |tick| script.vm.run(context, tick, Some(dt)))
    };
    let mut result = if is_playing { run() } else { Ok(()) };
    if result.is_ok() && !is_warm {
        result = compile_rules(&mut Caller { setup: world, effect, emitter: 0, script, context }, emitters);
        effect_state.is_warm[instance.scope] = result.is_ok();
    }
    if instance.script.outbox.stop && is_playing {
        instance.stopped = Some(stop_time);
    }
    if !instance.script.outbox.muted {
        inbox.retain(|_| result.is_err());
        instance.inbox = inbox;
        instance.inbox_bytes = 0;
    }
    if let Some(EmitterRun { counts, .. }) = emitters[instance.emitters.clone()].first_mut() {
        counts.dropped = counts.dropped.saturating_add(std::mem::take(&mut instance.script.outbox.lost_births));
    }
    result
}

#[inline(always)]
fn record_emitter(step: &mut Step, number: usize, index: usize) -> Result<(), Diagnostic> {
    let (run, emitter, instance) = (&mut step.emitters[index], &step.effect.emitters[index], &step.instances[number]);
    // Functions are called even so, since they may raise errors or change variables.
    if run.particles.is_idle(instance) && !emitter.has_varying_keys() && !emitter.is_shaded {
        run.states[instance.span].torn = true;
        return Ok(());
    }
    take_inputs(&mut step.emitter(index).0, number)?;
    // A plan is large, and copying it out of a result stalls the processor.
    let mut plan = Plan::default();
    if !plan_emitter(step, number, index, &mut plan)? {
        return Ok(());
    }

    let lua_follows = step.effect_state.has_trapped;
    let can_join = step.emitter(index).0.select(number, plan.passes)?;
    let selection = &step.emitters[index].code.selection;
    let [may_trap, acts, is_ordered] =
        [selection.trapping, selection.requesting, selection.ordered].map(|set| set.overlaps(plan.passes));
    // What a rule writes or prints must keep its place in the order, and so must what a key in the VM asks for.
    let is_at_once = is_ordered || may_trap && lua_follows || (may_trap || acts) && step.script.keys_have_run_lua;
    if is_at_once || !can_join {
        flush(step);
    }

    let (mut emitter_step, particles) = step.emitter(index);
    emitter_step.enqueue(number, plan.passes);
    emitter_step.code.has_work = true;
    emitter_step.effect_state.may_trap |= may_trap;
    particles.commit(emitter_step, number, &plan);
    if is_at_once {
        step.work.is_at_once = true;
        flush(step);
        step.work.is_at_once = false;
    }
    Ok(())
}

/// Brings an emitter's keys and shaders up to date for an instance.
#[inline(always)]
fn take_inputs(step: &mut EmitterStep, number: usize) -> Result<(), Diagnostic> {
    let instance = &step.instances[number];
    let (span, flip) = (instance.span, instance.track.to.facing < 0.0);
    step.code.allow(Allowances { far: false, flip, time_scale: instance.step() != step.world.step });
    let (Script { vm, reads, .. }, runs_lua) = (&step.script, step.code.keys.have_run_lua);
    let has_changed = step.code.selection.take_inputs(instance, step.world, vm, &reads[step.index], runs_lua);
    if has_changed && step.emitter.has_varying_keys() {
        step.with_caller(number, |code, caller| code.call_keys(caller))?;
    }
    if step.emitter.is_shaded {
        step.with_caller(number, |code, caller| code.bind_pixels(caller, span))?;
    }
    let (KeyFunctions { keys, region, have_run_lua, .. }, state) = (&step.code.keys, &mut step.states[span]);
    state.first_newborn = state.next_id as u32;
    state.layer = keys.one(Key::Layer) as i32;
    state.intensity = keys.brightness(Key::Intensity);
    state.glow = keys.brightness(Key::Glow);
    state.tilt = keys.one(Key::Tilt) as f32;
    if *have_run_lua {
        state.region.clone_from(region);
    }
    if step.emitter.collision.is_some() {
        state.gravity = Vec2::from([0, 1].map(|axis| keys[Key::Gravity][axis] as f32));
    }
    Ok(())
}
