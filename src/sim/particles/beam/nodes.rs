//! Records one instance of a beam: its places, its ends, and the nodes that must be born. Later it gives birth to them.

use glam::Vec2;

use super::particles::{BeamParticles, BeamState};
use crate::{
    Diagnostic,
    compile::Rule,
    effect::{Beam, Key, Pass, Spline},
    sim::{
        code::Passes,
        particles::common::{ALL, EmitterStep, Newborn, Parent, Plan, Recording, SpawnBuffer},
        state::{Holder, INSTANT},
    },
    store::{Run, SpanId, Store},
};

/// Lays out an instance's beam, and chooses its passes. `None` if the beam has stopped, or has no room.
#[inline(never)]
pub fn plan_beam(step: &mut EmitterStep, all: &mut BeamParticles, number: usize) -> Result<Option<Plan>, Diagnostic> {
    let beam = step.emitter.beam.expect("the emitter is a beam");
    let instance = &step.instances[number];
    let span = instance.span;
    let has_stopped = instance.start_time() >= instance.stop_time() - INSTANT;
    if has_stopped && (all.beams[span].is_none() || instance.definition(step.effect).fade_out.is_none()) {
        return Ok(None);
    }
    let (holder, load) = (instance.holder(), all.load());
    lay_out(step, all, span, beam, holder);
    step.budget.recount_for(holder, load, all.load());
    let Some(state) = &mut all.beams[span] else { return Ok(None) };

    step.with_caller(number, |code, caller| {
        for (index, strand) in state.strands.iter_mut().enumerate() {
            let from = code.keys.end(caller, Key::From, beam.ends[0], index)?;
            let to = code.keys.end(caller, Key::To, beam.ends[1], index)?;
            let ends = from.zip(to).map(|(from, to)| [from, to].map(|end| Vec2::from(end.map(|part| part as f32))));
            strand.ends = ends.filter(|ends| ends.iter().all(|end| end.is_finite()));
        }
        Ok::<_, Diagnostic>(())
    })?;

    // A node never dies of age, so a node whose look depends on a key that has changed is given the new value too.
    state.changed = Key::OF_LOOK.map(|(key, _)| state.keys[key] != step.code.keys.keys[key]);
    let nodes = all.nodes.span(span);
    let births = nodes.places().len() - nodes.alive();
    let renews = births > 0 || state.changed.contains(&true);
    // Each pass over the spawn buffer needs a row for every instance there, even if all its nodes are alive.
    let spawns = renews && beam.nodes > 0 && step.emitter.rule(Rule::Spawn).is_some();
    let of_births = Passes::NONE.with(Pass::Keys, renews).with(Pass::Spawn, spawns);
    let passes = of_births.with(Pass::Update, beam.nodes > 0).with(Pass::Point, true);
    Ok(Some(Plan { passes, births, ..Plan::default() }))
}

/// Gives an instance's beam the places for its nodes and points. If there is no room for them, it removes the beam.
fn lay_out(step: &mut EmitterStep, all: &mut BeamParticles, span: SpanId, beam: Beam, holder: Holder) {
    let keys = &step.code.keys.keys;
    let density = keys.one(Key::Density) as usize;
    let points = (beam.nodes + 1).saturating_mul(density).saturating_add(1);
    let wanted = beam.strands.saturating_mul(points.saturating_add(beam.nodes.max(1)));
    let more = wanted.saturating_sub(all.load_of(span));
    if more > step.budget.room(holder, more) {
        step.counts.dropped = step.counts.dropped.saturating_add(wanted as u64);
        return all.remove(step, span);
    }
    // A node then keeps its place within a key's range, when that range moves.
    step.states[span].repeats_key_draws = true;
    let state = &mut all.beams[span];
    state.take_if(|state| state.strands.len() != beam.strands || state.nodes != beam.nodes);
    let state = state.get_or_insert_with(|| {
        all.nodes.reset(span, beam.strands * beam.nodes.max(1));
        all.nodes.kill_oldest(span, usize::MAX);
        BeamState::new(beam.strands, beam.nodes, keys)
    });
    state.spline = Spline::CHOICES[keys.one(Key::Spline) as usize].1;
    state.has_points = false;
    if std::mem::replace(&mut state.density, density) != density {
        state.is_laid_out_anew = true;
        all.point_count = all.point_count - all.points.span(span).places().len() + beam.strands * points;
        all.points.reset(span, beam.strands * points);
    }
}

/// If `passes` renew any node, adds all the instance's nodes to the spawn buffer. Of those, so many are `births`, and the
/// living take only the changed keys.
#[inline(never)]
pub fn add_nodes(recording: Recording, all: &mut BeamParticles, passes: Passes, births: usize) {
    let Recording { budget, instance, code, state, .. } = recording;
    let Some(beam) = all.beams[instance.span].as_mut().filter(|_| passes.has(Pass::Keys)) else { return };
    all.unborn += births;
    budget.claim(instance.holder(), births);
    let key = state.step_key(instance.steps);
    beam.keys.clone_from(&code.keys.keys);
    let each = beam.places_per_strand();
    let count = beam.strands.len() * each;
    let row = all.spawn.parents.len() as u32;
    all.spawn.parents.push(Parent { span: instance.span, count, key });
    all.spawn.newborns.extend((0..count).map(|node| Newborn {
        row,
        id: node as u32,
        born: instance.steps as u32 - 1,
        index: (node % each) as f32,
        strand: (node / each) as f32,
        u: (node % each + 1) as f32 / (each + 1) as f32,
        ..Newborn::default()
    }));
}

/// Gives the nodes in the spawn buffer their keys, runs `spawn` on the dead ones, and puts those back in their places.
pub fn spawn_nodes(step: &mut EmitterStep, all: &mut BeamParticles) {
    let count = all.spawn.newborns.len();
    step.uncharged(count, |step| {
        all.spawn.fill(step.emitter, true);
        step.run_pass(all, Pass::Keys);
    });
    (0..count).for_each(|place| restyle_if_alive(all, place));
    step.run_pass(all, Pass::Spawn);
    let runs = &mut step.work.runs;
    runs.clear();
    for place in (0..count).filter(|&place| all.spawn.store.is_live(place)) {
        let (span, node) = node_of(&all.spawn, &all.nodes, place);
        all.nodes.set_live(span, node, true);
        runs.push(Run { from: place, to: node, count: 1 });
    }
    all.spawn.copy_to(&mut all.nodes, &mut all.nodes_are_used, runs, &step.world.cpu.threads);
}

/// The span and place of the node that a place in the spawn buffer stands for.
fn node_of(buffer: &SpawnBuffer, nodes: &Store, place: usize) -> (SpanId, usize) {
    let newborn = &buffer.newborns[place];
    let span = buffer.parents[newborn.row as usize].span;
    (span, nodes.span(span).places().start + newborn.id as usize)
}

/// Gives a living node the keys that have changed, and takes it out of the spawn buffer.
fn restyle_if_alive(all: &mut BeamParticles, place: usize) {
    let (span, node) = node_of(&all.spawn, &all.nodes, place);
    let Some(beam) = all.beams[span].as_ref().filter(|_| all.nodes.is_live(node)) else { return };
    for &column in Key::OF_LOOK.iter().zip(beam.changed).filter(|key| key.1).flat_map(|(key, _)| key.1) {
        all.nodes.columns.set_word(column, node, all.spawn.store.columns.word(column, place));
    }
    all.spawn.store.set_live(ALL, place, false);
}
