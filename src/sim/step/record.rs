//! The first phase of a step. For each instance in turn, it runs the script's own Lua, works out the uniforms, counts
//! the births and queues the passes. No rule runs, unless a rule needs the VM.

use glam::Vec2;

use crate::{
    Diagnostic,
    effect::Key,
    sim::{
        code::{Caller, KeyFunctions, Passes, Script},
        loaded::compile_rules,
        particles::{EmitterRun, EmitterStep, Particles, Recording, Step, flush, plan_off_cpu},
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
    let (births_from, mut awaits_deaths) = (instance.births_from(), false);
    for index in instance.emitters.clone() {
        let Some(awaits) = record_emitter(step, number, index, births_from) else { return };
        awaits_deaths |= awaits;
    }
    let instance = step.instances.get_mut(number);
    if instance.fault.is_some() || step.effect_state.overrun.is_some() {
        return;
    }
    let time = instance.time();
    let may_end = time >= instance.stop_time() - INSTANT || !awaits_deaths && time >= instance.lasts_until;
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

/// Instances of an effect are mostly alike. So the usual path calls nothing, and whatever is new is dealt with out of line.
///
/// Gives whether the emitter's last death will list the instance, or `None` if the instance can't go on.
#[inline(always)]
fn record_emitter(step: &mut Step, number: usize, index: usize, births_from: f64) -> Option<bool> {
    let (mut it, mut particles) = step.recording(number, index);
    let Recording { world, instance, emitter, script: Script { vm, reads, .. }, .. } = it;
    if instance.fault.is_some() || it.effect_state.overrun.is_some() {
        return None;
    }
    let backlog = if let Particles::Cpu(cpu) = particles { Some(cpu.backlog(instance, births_from)) } else { None };
    // Functions are called even so, since they may raise errors or change variables.
    if backlog.is_some_and(|backlog| backlog.is_empty()) && !emitter.has_varying_keys() && !emitter.is_shaded {
        it.state.torn = true;
        return Some(false);
    }
    let differs = it.code.selection.differs(instance, world, vm, &reads[index], it.code.keys.have_run_lua)
        || it.code.has_outdated_allowances();
    if differs || emitter.is_shaded {
        or_fail(step, number, index, |step| take_inputs(&mut step.emitter(index).0, number, differs))?;
        (it, particles) = step.recording(number, index);
    }
    keep_keys(&mut it);

    let plan;
    if let (Particles::Cpu(cpu), Some(backlog)) = (&mut *particles, backlog) {
        plan = cpu.plan(&mut it, backlog);
    } else {
        plan = or_fail(step, number, index, |step| plan_off_cpu(step, number, index))?;
        (it, particles) = step.recording(number, index);
    }
    if plan.passes == Passes::NONE {
        return Some(plan.awaits_deaths);
    }

    let outdated = plan.passes.without(it.code.selection.current);
    let mut is_at_once = outdated == Passes::NONE && must_run_at_once(&it, plan.passes);
    if outdated != Passes::NONE || is_at_once {
        let passes = plan.passes;
        is_at_once = or_fail(step, number, index, |step| make_way(step, number, index, passes))?;
        (it, particles) = step.recording(number, index);
    }
    it.code.enqueue(plan.passes, it.state, it.instance.span, it.instance.steps);
    it.code.has_work = true;
    it.effect_state.may_trap |= it.code.selection.trapping.overlaps(plan.passes);
    particles.commit(&mut it, &plan);
    if is_at_once {
        step.work.is_at_once = true;
        flush(step);
        step.work.is_at_once = false;
    }
    Some(plan.awaits_deaths)
}

/// Does work out of line for one emitter of an instance. An error is noted as the instance's.
#[inline(never)]
fn or_fail<T>(
    step: &mut Step,
    number: usize,
    index: usize,
    work: impl FnOnce(&mut Step) -> Result<T, Diagnostic>,
) -> Option<T> {
    work(step).map_err(|error| step.fail(number, index, error)).ok()
}

/// What a rule writes or prints must keep its place in the order, and so must what a key in the VM asks for.
#[inline(always)]
fn must_run_at_once(Recording { script, effect_state, code, .. }: &Recording, passes: Passes) -> bool {
    let selection = &code.selection;
    let traps = selection.trapping.only_if(effect_state.has_trapped | script.keys_have_run_lua);
    selection.ordered.union(traps).union(selection.requesting.only_if(script.keys_have_run_lua)).overlaps(passes)
}

/// Selects the programs of some passes, and runs the queues if the instance can't join them. True if its passes must run at once.
fn make_way(step: &mut Step, number: usize, index: usize, passes: Passes) -> Result<bool, Diagnostic> {
    let can_join = step.emitter(index).0.select(number, passes)?;
    let is_at_once = must_run_at_once(&step.recording(number, index).0, passes);
    if is_at_once || !can_join {
        flush(step);
    }
    Ok(is_at_once)
}

/// Brings an emitter's shaders up to date for an instance, and its keys too if that instance `differs` from the last.
fn take_inputs(step: &mut EmitterStep, number: usize, differs: bool) -> Result<(), Diagnostic> {
    let (instance, Script { vm, reads, .. }) = (&step.instances[number], &step.script);
    let span = instance.span;
    if differs {
        step.code.allow_for(instance, step.world);
        step.code.selection.take_inputs(instance, step.world, vm, &reads[step.index], step.code.keys.have_run_lua);
        if step.emitter.has_varying_keys() {
            step.with_caller(number, |code, caller| code.call_keys(caller))?;
        }
        step.code.selection.take_keys(step.emitter, &step.code.keys.keys);
    }
    if step.emitter.is_shaded {
        step.with_caller(number, |code, caller| code.bind_pixels(caller, span))?;
    }
    Ok(())
}

/// Gives an instance the keys that are read after it has been recorded.
#[inline(always)]
fn keep_keys(Recording { emitter, code, state, .. }: &mut Recording) {
    let KeyFunctions { keys, region, have_run_lua, .. } = &code.keys;
    state.first_newborn = state.next_id as u32;
    state.keys = code.selection.drawn_keys;
    if *have_run_lua {
        state.region.clone_from(region);
    }
    if emitter.collision.is_some() {
        state.gravity = Vec2::from([0, 1].map(|axis| keys[Key::Gravity][axis] as f32));
    }
}
