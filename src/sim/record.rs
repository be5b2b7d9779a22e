//! The first phase of a step. For each instance in turn, it runs the script's own Lua, works out the uniforms, counts
//! the births and queues the passes. No rule runs, unless one needs the VM.

use glam::Vec2;

use super::{
    beam::BeamState,
    births::Emitting,
    departures::dismiss,
    emitter::EmitterShared,
    flush::flush,
    instance::{Instance, Message},
    keys::Caller,
    loaded::{Loaded, compile_rules},
    pass::enqueue,
    selection::Passes,
    spawn_buffer::{Newborn, Parent},
    step::{Step, list},
    world::INSTANT,
};
use crate::{
    Diagnostic,
    compile::Rule,
    effect::{Beam, Emitter, Forces, Key, Pass, Spline},
};

/// Analytic particles are rebased once in this many steps, which dates the deaths that were too far off before.
const STEPS_PER_REBASE: u64 = 1 << 20;

/// One emitter of one instance.
#[derive(Clone, Copy)]
struct Recording {
    instance: usize,
    emitter: usize,
    /// The time from which nothing is emitted.
    until: f64,
    /// How many of the `emit` calls in the instance's outbox are for this step.
    emits: usize,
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
    let effect = &step.loaded.effect;
    let has_lua = effect.tick.is_some() || instance.steps == 1 || !instance.inbox.is_empty();
    if (has_lua && instance.stopped.is_none() || !step.loaded.is_warm)
        && let Err(error) = run_script(step, number)
    {
        return step.fail(number, 0, error);
    }

    let instance = &step.instances[number];
    let until = instance.stopped.or(step.loaded.effect.duration).unwrap_or(f64::INFINITY);
    let emits = instance.script.outbox.emits.len();
    for emitter in 0..step.loaded.emitters.len() {
        let recording = Recording { instance: number, emitter, until, emits };
        if let Err(error) = record_emitter(step, recording) {
            return step.fail(number, emitter, error);
        }
        if step.instances[number].fault.is_some() || step.loaded.overrun.is_some() {
            return;
        }
    }

    let instance = &mut step.instances[number];
    let may_end = instance.time(step.world) >= (until - INSTANT).min(step.loaded.lasts_until);
    let outbox = &mut instance.script.outbox;
    if emits > 0 {
        outbox.retire(emits);
    }
    if may_end || outbox.stop || !outbox.signals.is_empty() {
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
    let start = (instance.steps - 1) as f64 * step.world.step;
    let is_playing = instance.stopped.is_none();
    // What the host sent waits for the first step after prewarming.
    let mut inbox = if instance.script.outbox.muted { Vec::new() } else { std::mem::take(&mut instance.inbox) };
    let context = &mut instance.context(step.world, quota, budget);
    let mut run = || {
        if let Some(start) = effect.start.filter(|_| is_first) {
            script.vm.run(context, start, None)?;
        }
        for message in &inbox {
            match message {
                _ if context.script.outbox.stop => break,
                Message::Stop => context.script.outbox.stop = true,
                Message::Event(name, args) if let Some(event) = effect.events.iter().find(|event| event.0 == *name) => {
                    script.vm.send(context, event.1, args)?;
                }
                Message::Event(..) => {}
            }
        }
        effect
            .tick
            .filter(|_| !context.script.outbox.stop)
            .map_or(Ok(()), |tick| script.vm.run(context, tick, Some(step.world.step)))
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
    if let Some(first) = emitters.first_mut() {
        first.counts.dropped =
            first.counts.dropped.saturating_add(std::mem::take(&mut instance.script.outbox.lost_births));
    }
    result
}

/// Calls `work` with an emitter, and what calling its functions for an instance needs.
#[inline(always)]
fn with_caller<T>(step: &mut Step, recording: Recording, work: impl FnOnce(&mut EmitterShared, &mut Caller) -> T) -> T {
    let Loaded { effect, script, emitters, quota, budget, .. } = step.loaded;
    let context = &mut step.instances[recording.instance].context(step.world, quota, budget);
    work(
        &mut emitters[recording.emitter],
        &mut Caller { world: step.world, effect, emitter: recording.emitter, script, context },
    )
}

#[inline(always)]
fn record_emitter(step: &mut Step, recording: Recording) -> Result<(), Diagnostic> {
    tidy(&mut step.loaded.emitters[recording.emitter], step.instances[recording.instance].span);
    let has_changed = with_caller(step, recording, |shared, Caller { context, script, .. }| {
        shared.selection.take_inputs(context, &script.vm, &script.reads[recording.emitter], shared.keys.have_run_lua)
    });
    if has_changed && !step.loaded.effect.emitters[recording.emitter].functions.is_empty() {
        call_keys(step, recording)?;
    }
    let emitter = &step.loaded.effect.emitters[recording.emitter];
    let shared = &mut step.loaded.emitters[recording.emitter];
    let instance = &step.instances[recording.instance];
    let state = &mut shared.states[instance.span];
    state.layer = shared.keys.keys.one(Key::Layer) as i32;
    state.intensity = shared.keys.keys.intensity();
    if let Some(beam) = emitter.beam {
        return record_beam(step, recording, beam);
    }

    let births = emitting(emitter, instance, recording, step.world.step).count(shared, step.world);
    let has_births = births.count > 0;
    let has_old = shared.store.span(instance.span).alive() > 0;
    let new_forces = emitter.is_analytic().then(|| changed_forces(emitter, shared, instance)).flatten();
    let has_trails = shared.states[instance.span].trails.as_ref().is_some_and(|trails| trails.points() > 0);
    let passes = Passes::NONE
        .with(Pass::Keys, has_births)
        .with(Pass::Spawn, has_births && emitter.rule(Rule::Spawn).is_some())
        .with(Pass::Rebase, has_old && new_forces.is_some())
        // Deaths and trails go by this queue.
        .with(Pass::Update, has_old || has_trails || has_births && !emitter.is_analytic())
        .with(Pass::FirstUpdate, has_births)
        .with(Pass::OnDeath, (has_old || has_births) && emitter.rule(Rule::OnDeath).is_some());
    queue(step, recording, passes, |step| {
        let instance = &step.instances[recording.instance];
        let shared = &mut step.loaded.emitters[recording.emitter];
        if let Some(forces) = new_forces {
            let state = &mut shared.states[instance.span];
            state.forces = forces;
            state.is_untame = !forces.are_tame();
        }
        if has_births {
            shared.unborn += births.count;
            step.world.live += births.count;
            let emitting =
                emitting(&step.loaded.effect.emitters[recording.emitter], instance, recording, step.world.step);
            emitting.add(&births, shared, &mut step.work.delays);
        }
    })
}

/// Acts on what earlier passes have left to be done.
#[inline(always)]
fn tidy(shared: &mut EmitterShared, span: usize) {
    let state = &mut shared.states[span];
    state.first_newborn = state.next_id as u32;
    if state.departing > 0 {
        dismiss(shared, span);
    }
    if shared.found_far {
        shared.found_far = false;
        shared.programs.go_far();
        shared.selection.forget();
    }
}

#[inline(never)]
fn call_keys(step: &mut Step, recording: Recording) -> Result<(), Diagnostic> {
    with_caller(step, recording, |shared, caller| shared.keys.call(caller).inspect_err(|_| shared.selection.forget()))
}

#[inline(always)]
fn emitting<'a>(emitter: &'a Emitter, instance: &'a Instance, recording: Recording, step: f64) -> Emitting<'a> {
    Emitting { emitter, index: recording.emitter, instance, step, until: recording.until, emits: recording.emits }
}

/// The forces for this step, if analytic particles must be rebased for it.
#[inline(always)]
fn changed_forces(emitter: &Emitter, shared: &EmitterShared, instance: &Instance) -> Option<Forces> {
    let keys = &shared.keys.keys;
    let state = &shared.states[instance.span];
    let zoom = if emitter.local { 1.0 } else { instance.track.to.scale };
    let gravity = [0, 1].map(|axis| keys[Key::Gravity][axis] * zoom);
    let is_due = state.is_untame || instance.steps.is_multiple_of(STEPS_PER_REBASE);
    (is_due || !state.forces.are(gravity, keys.one(Key::Drag))).then(|| Forces::new(gravity, keys.one(Key::Drag)))
}

/// Selects the program for each of some passes, and queues them. `commit` then adds whatever else they need.
#[inline(always)]
fn queue(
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
fn select(step: &mut Step, recording: Recording, passes: Passes) -> Result<bool, Diagnostic> {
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

#[inline(never)]
fn record_beam(step: &mut Step, recording: Recording, beam: Beam) -> Result<(), Diagnostic> {
    let instance = &step.instances[recording.instance];
    let span = instance.span;
    let shared = &mut step.loaded.emitters[recording.emitter];
    let has_stopped = (instance.steps - 1) as f64 * step.world.step >= recording.until - INSTANT;
    if has_stopped && (shared.states[span].beam.is_none() || step.loaded.effect.fade_out.is_none()) {
        return Ok(());
    }
    let room = step.world.room() + shared.load_of(span);
    step.world.live -= shared.load();
    let fits = lay_out(shared, span, beam, room);
    step.world.live += shared.load();
    if !fits {
        return Ok(());
    }

    with_caller(step, recording, |shared, caller| {
        let state = shared.states[span].beam.as_mut().expect("it has been laid out");
        for (index, strand) in state.strands.iter_mut().enumerate() {
            let from = shared.keys.end(caller, Key::From, index)?;
            let to = shared.keys.end(caller, Key::To, index)?;
            let ends = from.zip(to).map(|(from, to)| [from, to].map(|end| Vec2::from(end.map(|part| part as f32))));
            strand.ends = ends.filter(|ends| ends.iter().all(|end| end.is_finite()));
        }
        Ok::<_, Diagnostic>(())
    })?;

    // A node never dies of age, so one whose look depends on a key that has changed is given the new value too.
    let shared = &mut step.loaded.emitters[recording.emitter];
    let state = shared.states[span].beam.as_mut().expect("it has been laid out");
    state.changed = Key::OF_LOOK.map(|(key, _)| state.keys[key] != shared.keys.keys[key]);
    let nodes = shared.store.span(span);
    let missing = nodes.places().len() - nodes.alive();
    let renews = missing > 0 || state.changed.contains(&true);
    // Each pass over the spawn buffer needs a row for every instance there, even if all its nodes are alive.
    let spawns = renews && beam.nodes > 0 && step.loaded.effect.emitters[recording.emitter].rule(Rule::Spawn).is_some();
    let passes = Passes::NONE
        .with(Pass::Keys, renews)
        .with(Pass::Spawn, spawns)
        .with(Pass::Update, beam.nodes > 0)
        .with(Pass::Point, true);
    queue(step, recording, passes, |step| {
        if renews {
            step.loaded.emitters[recording.emitter].unborn += missing;
            step.world.live += missing;
            add_nodes(&mut step.loaded.emitters[recording.emitter], &step.instances[recording.instance]);
        }
    })
}

/// Gives a beam the places for its nodes and points. False if they are more than `room`, and it is left with none.
fn lay_out(shared: &mut EmitterShared, span: usize, beam: Beam, room: usize) -> bool {
    let density = shared.keys.keys.one(Key::Density) as usize;
    let points = (beam.nodes + 1).saturating_mul(density).saturating_add(1);
    let wanted = beam.strands.saturating_mul(points.saturating_add(beam.nodes.max(1)));
    if wanted > room {
        shared.counts.dropped = shared.counts.dropped.saturating_add(wanted as u64);
        shared.clear(span, false);
        return false;
    }
    let keys = &shared.keys.keys;
    let state = &mut shared.states[span].beam;
    state.take_if(|state| state.strands.len() != beam.strands || state.nodes != beam.nodes);
    let state = state.get_or_insert_with(|| {
        shared.store.reset(span, beam.strands * beam.nodes.max(1));
        shared.store.kill_oldest(span, usize::MAX);
        Box::new(BeamState::new(beam.strands, beam.nodes, keys))
    });
    state.spline = Spline::CHOICES[keys.one(Key::Spline) as usize].1;
    state.is_strung = false;
    if std::mem::replace(&mut state.density, density) != density {
        state.is_laid_out_anew = true;
        shared.point_count = shared.point_count - shared.points.span(span).places().len() + beam.strands * points;
        shared.points.reset(span, beam.strands * points);
    }
    true
}

/// Adds all of a beam's nodes to the spawn buffer. Those that are alive take only the keys that have changed.
fn add_nodes(shared: &mut EmitterShared, instance: &Instance) {
    let state = &mut shared.states[instance.span];
    let key = state.step_key(instance.steps);
    let beam = state.beam.as_mut().expect("it has been laid out");
    beam.keys.clone_from(&shared.keys.keys);
    let each = beam.places_per_strand();
    let count = beam.strands.len() * each;
    let row = shared.spawn.parents.len() as u32;
    shared.spawn.parents.push(Parent { span: instance.span, count, key });
    shared.spawn.newborns.extend((0..count).map(|node| Newborn {
        row,
        id: node as u32,
        born: instance.steps as u32 - 1,
        index: (node % each) as f32,
        strand: (node / each) as f32,
        u: (node % each + 1) as f32 / (each + 1) as f32,
        ..Newborn::default()
    }));
}
