//! A beam's part in recording: its places, its ends, and the nodes that must be born.

use glam::Vec2;

use super::{
    beam::BeamState,
    emitter::EmitterShared,
    instance::Instance,
    record::{Recording, queue, with_caller},
    selection::Passes,
    spawn_buffer::{Newborn, Parent},
    step::Step,
    world::INSTANT,
};
use crate::{
    Diagnostic,
    compile::Rule,
    effect::{Beam, Key, Pass, Spline},
};

#[inline(never)]
pub fn record_beam(step: &mut Step, recording: Recording, beam: Beam) -> Result<(), Diagnostic> {
    let instance = &step.instances[recording.instance];
    let span = instance.span;
    let shared = &mut step.loaded.emitters[recording.emitter];
    let has_stopped = instance.start_time() >= recording.until - INSTANT;
    if has_stopped
        && (shared.states[span].beam.is_none() || instance.definition(&step.loaded.effect).fade_out.is_none())
    {
        return Ok(());
    }
    let room = step.world.room(instance.controls.priority) + shared.load_of(span);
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
