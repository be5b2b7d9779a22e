//! The first phase of a step. For each instance in turn, it runs the script's own Lua, works out the uniforms, counts
//! the births and queues the passes. No rule runs, unless one needs the VM.

use glam::Vec2;

use super::{
    births::Emitting,
    departures::dismiss,
    emitter::EmitterShared,
    flush::flush,
    instance::{Instance, Message},
    keys::Caller,
    loaded::{Loaded, compile_rules},
    on_gpu::record_resident,
    pass::enqueue,
    record_beam::record_beam,
    selection::Passes,
    step::{Step, list},
    world::{INSTANT, World},
};
use crate::{
    Diagnostic,
    compile::Rule,
    effect::{Allowances, Emitter, Forces, Key, Pass},
};

/// Analytic particles are rebased once in this many steps, which dates the deaths that were too far off before.
const STEPS_PER_REBASE: u64 = 1 << 20;

/// One emitter of one instance.
#[derive(Clone, Copy)]
pub struct Recording {
    pub instance: usize,
    pub emitter: usize,
    /// The time from which nothing is emitted.
    pub until: f64,
}

/// Records an instance's next step. Its track has been advanced.
#[inline]
pub fn record(step: &mut Step, number: usize) {
    let instance = &mut step.instances[number];
    step.loaded.spans.owners[instance.span] = number;
    instance.steps += 1;
    if !instance.script.outbox.emits.is_empty() {
        instance.script.outbox.calls = 0;
    }
    instance.has_missed_steps = std::mem::replace(&mut instance.last_step, step.world.steps) + 1 < step.world.steps;
    let has_lua =
        instance.definition(&step.loaded.effect).tick.is_some() || instance.steps == 1 || !instance.inbox.is_empty();
    let runs_script = has_lua && instance.stopped.is_none() || !step.loaded.is_warm[instance.scope];
    let shown = step.loaded.show_shared(step.world);
    if let Err(error) = shown.and_then(|()| if runs_script { run_script(step, number) } else { Ok(()) }) {
        return step.fail(number, 0, error);
    }

    let instance = &mut step.instances[number];
    let until = instance.stopped.unwrap_or(instance.duration);
    instance.script.outbox.due = instance.script.outbox.emits.len();
    for emitter in instance.emitters.clone() {
        let recording = Recording { instance: number, emitter, until };
        if let Err(error) = record_emitter(step, recording) {
            return step.fail(number, emitter, error);
        }
        if step.instances[number].fault.is_some() || step.loaded.overrun.is_some() {
            return;
        }
    }

    let instance = &mut step.instances[number];
    let may_end = instance.time() >= (until - INSTANT).min(instance.lasts_until);
    let outbox = &mut instance.script.outbox;
    if outbox.due > 0 {
        outbox.retire(outbox.due);
    }
    if may_end || outbox.has_deliveries() {
        list(instance, number, &mut step.work.listed);
    }
}

/// A trapped particle's rule must see the script's variables as they were in its own turn, so this comes before Lua.
/// Lua that `is_routine` runs in every step: if that has been changing nothing that rules read, the queues can wait.
#[inline]
pub fn flush_before_lua(step: &mut Step, is_routine: bool) {
    if step.loaded.may_trap && !(is_routine && step.loaded.captures_are_steady()) {
        flush(step);
    }
}

/// Runs `start`, the events and `tick`, until one of them stops the instance.
#[inline(never)]
fn run_script(step: &mut Step, number: usize) -> Result<(), Diagnostic> {
    let instance = &step.instances[number];
    flush_before_lua(step, instance.steps > 1 && instance.inbox.is_empty());
    let Loaded { effect, script, emitters, quota, budget, is_warm, .. } = step.loaded;
    let instance = &mut step.instances[number];
    let is_first = instance.steps == 1;
    let [start, dt] = [instance.start_time(), instance.step()];
    let definition = instance.definition(effect);
    let is_warm = &mut is_warm[instance.scope];
    let is_playing = instance.stopped.is_none();
    // What the host sent waits for the first step after prewarming.
    let mut inbox = if instance.script.outbox.muted { Vec::new() } else { std::mem::take(&mut instance.inbox) };
    let context = &mut instance.context(step.world, quota, budget);
    let mut run = || {
        if let Some(start) = definition.start.filter(|_| is_first) {
            script.vm.run(context, start, None)?;
        }
        for message in &inbox {
            match message {
                _ if context.script.outbox.stop => break,
                Message::Stop => context.script.outbox.stop = true,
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
    if result.is_ok() && !*is_warm {
        result = compile_rules(step.world, effect, script, emitters, context);
        *is_warm = result.is_ok();
    }
    if instance.script.outbox.stop && is_playing {
        instance.stopped = Some(start);
    }
    if !instance.script.outbox.muted {
        inbox.retain(|_| result.is_err());
        instance.inbox = inbox;
        instance.inbox_bytes = 0;
    }
    if let Some(first) = emitters[instance.emitters.clone()].first_mut() {
        first.counts.dropped =
            first.counts.dropped.saturating_add(std::mem::take(&mut instance.script.outbox.lost_births));
    }
    result
}

/// Calls `work` with an emitter, and what calling its functions for an instance needs.
#[inline(always)]
pub fn with_caller<T>(
    step: &mut Step,
    recording: Recording,
    work: impl FnOnce(&mut EmitterShared, &mut Caller) -> T,
) -> T {
    let Loaded { effect, script, emitters, quota, budget, .. } = step.loaded;
    let context = &mut step.instances[recording.instance].context(step.world, quota, budget);
    work(
        &mut emitters[recording.emitter],
        &mut Caller { world: step.world, effect, emitter: recording.emitter, script, context },
    )
}

#[inline(always)]
fn record_emitter(step: &mut Step, recording: Recording) -> Result<(), Diagnostic> {
    tidy(&mut step.loaded.emitters[recording.emitter], &step.instances[recording.instance], step.world);
    let has_changed = with_caller(step, recording, |shared, Caller { context, script, .. }| {
        shared.selection.take_inputs(context, &script.vm, &script.reads[recording.emitter], shared.keys.have_run_lua)
    });
    if has_changed && step.loaded.effect.emitters[recording.emitter].has_varying_keys() {
        call_keys(step, recording)?;
    }
    if step.loaded.effect.emitters[recording.emitter].is_shaded {
        record_pixels(step, recording)?;
    }
    let emitter = &step.loaded.effect.emitters[recording.emitter];
    let shared = &mut step.loaded.emitters[recording.emitter];
    let instance = &step.instances[recording.instance];
    let state = &mut shared.states[instance.span];
    state.layer = shared.keys.keys.one(Key::Layer) as i32;
    state.intensity = shared.keys.keys.intensity();
    if shared.keys.have_run_lua {
        state.region.clone_from(&shared.keys.region);
    }
    if let Some(beam) = emitter.beam {
        return record_beam(step, recording, beam);
    }

    if emitter.collision.is_some() {
        state.gravity = Vec2::from([0, 1].map(|axis| shared.keys.keys[Key::Gravity][axis] as f32));
    }
    if shared.resident.is_some() && record_resident(step, recording)? {
        return Ok(());
    }
    record_particles(step, recording)
}

/// Counts the births of an emitter on the CPU, and queues the passes that have anything to run on.
#[inline(always)]
fn record_particles(step: &mut Step, recording: Recording) -> Result<(), Diagnostic> {
    let emitter = &step.loaded.effect.emitters[recording.emitter];
    let shared = &mut step.loaded.emitters[recording.emitter];
    let instance = &step.instances[recording.instance];
    let births = emitting(emitter, instance, recording, step.world).count(shared, step.world);
    let has_births = births.count > 0;
    let has_old = shared.store.span(instance.span).alive() > 0;
    let new_forces = emitter.is_analytic().then(|| changed_forces(emitter, shared, instance)).flatten();
    let has_trails = shared.states[instance.span].trails.as_ref().is_some_and(|trails| trails.points() > 0);
    let updates = has_old || has_trails || has_births && !emitter.is_analytic();
    let passes = Passes::NONE
        .with(Pass::Keys, has_births)
        .with(Pass::Spawn, has_births && emitter.rule(Rule::Spawn).is_some())
        .with(Pass::Rebase, has_old && new_forces.is_some())
        .with(Pass::Motion, has_old && emitter.moves_first())
        .with(Pass::FirstMotion, has_births && emitter.moves_first())
        // Neighbours, collision, deaths and trails go by this queue.
        .with(Pass::Update, updates)
        .with(Pass::OnCollide, updates && emitter.rule(Rule::OnCollide).is_some())
        .with(Pass::FirstUpdate, has_births)
        .with(Pass::OnDeath, (has_old || has_births) && emitter.rule(Rule::OnDeath).is_some());
    queue(step, recording, passes, |step| {
        let instance = &step.instances[recording.instance];
        let shared = &mut step.loaded.emitters[recording.emitter];
        if let Some(forces) = new_forces {
            shared.states[instance.span].set_forces(forces);
        }
        if has_births {
            shared.unborn += births.count;
            step.world.live += births.count;
            let emitting = emitting(&step.loaded.effect.emitters[recording.emitter], instance, recording, step.world);
            emitting.add(&births, shared, &mut step.work.delays);
        }
    })
}

/// Acts on what earlier passes have left to be done.
#[inline(always)]
fn tidy(shared: &mut EmitterShared, instance: &Instance, world: &World) {
    let state = &mut shared.states[instance.span];
    state.first_newborn = state.next_id as u32;
    if state.departing > 0 {
        dismiss(shared, instance.span);
    }
    let flip = instance.track.to.facing < 0.0;
    shared.wanted = shared.wanted.union(Allowances { far: false, flip, time_scale: instance.step() != world.step });
    if shared.wanted != shared.programs.allowances {
        shared.programs.allow(shared.wanted);
        shared.selection.forget();
    }
}

#[inline(never)]
fn call_keys(step: &mut Step, recording: Recording) -> Result<(), Diagnostic> {
    with_caller(step, recording, |shared, caller| shared.keys.call(caller).inspect_err(|_| shared.selection.forget()))
}

#[inline(never)]
fn record_pixels(step: &mut Step, recording: Recording) -> Result<(), Diagnostic> {
    let span = step.instances[recording.instance].span;
    with_caller(step, recording, |shared, caller| {
        shared.pixels.bind(&mut caller.site(&shared.keys.keys), shared.states[span].pixels.get_or_insert_default())
    })
}

#[inline(always)]
pub fn emitting<'a>(emitter: &'a Emitter, instance: &'a Instance, recording: Recording, world: &World) -> Emitting<'a> {
    let Recording { emitter: index, until, .. } = recording;
    let quality = if emitter.is_essential { 1.0 } else { world.quality };
    Emitting { emitter, index, instance, step: instance.step(), until, quality }
}

/// The forces for this step, if analytic particles must be rebased for it.
#[inline(always)]
pub fn changed_forces(emitter: &Emitter, shared: &EmitterShared, instance: &Instance) -> Option<Forces> {
    let keys = &shared.keys.keys;
    let state = &shared.states[instance.span];
    let zoom = if emitter.local { 1.0 } else { instance.track.to.scale };
    let gravity = [0, 1].map(|axis| keys[Key::Gravity][axis] * zoom);
    let is_due = state.is_untame || instance.steps.is_multiple_of(STEPS_PER_REBASE);
    (is_due || !state.forces.are(gravity, keys.one(Key::Drag))).then(|| Forces::new(gravity, keys.one(Key::Drag)))
}

/// Selects the program for each of some passes, and queues them. `commit` then adds whatever else they need.
#[inline(always)]
pub fn queue(
    step: &mut Step,
    recording: Recording,
    passes: Passes,
    commit: impl FnOnce(&mut Step),
) -> Result<(), Diagnostic> {
    let lua_follows = step.loaded.has_trapped;
    let outdated = passes.without(step.loaded.emitters[recording.emitter].selection.current);
    let can_join = outdated == Passes::NONE || select(step, recording, outdated)?;
    let selection = &step.loaded.emitters[recording.emitter].selection;
    let [may_trap, acts, is_ordered] =
        [selection.trapping, selection.requesting, selection.ordered].map(|set| set.overlaps(passes));
    // What a rule writes or prints must keep its place in the order, and so must what a key in the VM asks for.
    let keys_run_lua = || step.loaded.emitters.iter().any(|shared| shared.keys.have_run_lua);
    let is_at_once = is_ordered || may_trap && lua_follows || (may_trap || acts) && keys_run_lua();
    if is_at_once || !can_join {
        flush(step);
    }

    let instance = &step.instances[recording.instance];
    let shared = &mut step.loaded.emitters[recording.emitter];
    enqueue(shared, passes, instance.span, instance.steps);
    shared.has_work = true;
    step.loaded.may_trap |= may_trap;
    commit(step);
    if is_at_once {
        step.work.is_at_once = true;
        flush(step);
        step.work.is_at_once = false;
    }
    Ok(())
}

/// Selects the program for each of some passes. False if any can't join its queue.
#[inline(never)]
pub fn select(step: &mut Step, recording: Recording, passes: Passes) -> Result<bool, Diagnostic> {
    with_caller(step, recording, |shared, caller| {
        let EmitterShared { programs, selection, keys, .. } = shared;
        // A new variant may read fields that have not been compared.
        selection.fields = caller.context.fields;
        let mut current = selection.current;
        let mut can_join = true;
        for pass in Pass::ALL.into_iter().filter(|&pass| passes.has(pass)) {
            programs.select(pass, &mut caller.site(&keys.keys))?;
            let (program, queue) = programs.passes[pass as usize].selected();
            can_join &= queue.accepts(&program.bindings);
            selection.trapping = selection.trapping.with(pass, program.traits.may_trap);
            selection.requesting = selection.requesting.with(pass, program.traits.has_requests);
            selection.ordered = selection.ordered.with(pass, program.traits.is_ordered);
            current = current.with(pass, true);
        }
        selection.current = current;
        Ok(can_join)
    })
}
