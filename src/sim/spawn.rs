//! The second phase of a step: the newborns of all an emitter's instances get their keys, and `spawn` runs on them.

use super::{
    birth_side::{confine_newborns, note_origins},
    births::region,
    emitter::EmitterShared,
    spawn_buffer::{ALL, Newborn, SpawnBuffer},
    step::Step,
};
use crate::{
    compile::Rule,
    effect::{EmitValue, Emitter, Key, Pass, Region},
    ir::{Column, Phase, column::*},
    random,
    store::{Columns, Run, SpanId},
    threads::ThreadPool,
};

pub fn spawn(step: &mut Step, index: usize) {
    let count = step.loaded.emitters[index].spawn.newborns.len();
    if count == 0 {
        return;
    }
    step.uncharged(count, |step| {
        let emitter = &step.loaded.effect.emitters[index];
        let shared = &mut step.loaded.emitters[index];
        fill_buffer(&mut shared.spawn, emitter);
        pick_from_regions(shared, emitter);
        // Some of an `emit` call's values are what the keys start from. The rest replace what the keys give.
        let is_early = |column| matches!(column, X | Y | SPREAD..=SPEED);
        apply_overrides(&mut shared.spawn, is_early);
        let meets_colliders = emitter.collision.is_some() && !step.world.level.read_recursive().colliders.is_empty();
        if meets_colliders {
            note_origins(&mut shared.spawn);
        }
        step.run_pass(index, Pass::Keys);
        let shared = &mut step.loaded.emitters[index];
        tint_from_masks(shared, &step.loaded.effect.emitters[index]);
        apply_overrides(&mut shared.spawn, |column| !is_early(column));
    });
    if !step.loaded.emitters[index].spawn.origins.is_empty() {
        confine_newborns(step, index);
    }
    if step.loaded.effect.emitters[index].beam.is_none() {
        step.run_pass(index, Pass::Spawn);
        let has_on_death = step.loaded.effect.emitters[index].rule(Rule::OnDeath).is_some();
        return set_aside_stillborn(&mut step.loaded.emitters[index].spawn, has_on_death);
    }
    restyle_living_nodes(&mut step.loaded.emitters[index]);
    step.run_pass(index, Pass::Spawn);
    revive_nodes(&mut step.loaded.emitters[index], &mut step.work.runs, &step.world.cpu.threads);
}

fn fill_buffer(buffer: &mut SpawnBuffer, emitter: &Emitter) {
    #[inline(always)]
    fn write(columns: &mut Columns, column: Column, newborns: &[Newborn], word: impl Fn(&Newborn) -> u32 + Clone) {
        columns.write(column, newborns.iter().map(word));
    }
    let SpawnBuffer { store, newborns, .. } = buffer;
    store.reset(ALL, newborns.len());
    let columns = &mut store.columns;
    write(columns, ROW, newborns, |newborn| newborn.row);
    write(columns, ID, newborns, |newborn| newborn.id);
    write(columns, BORN, newborns, |newborn| newborn.born);
    write(columns, X, newborns, |newborn| newborn.position[0].to_bits());
    write(columns, Y, newborns, |newborn| newborn.position[1].to_bits());
    write(columns, AIM, newborns, |newborn| newborn.aim.to_bits());
    write(columns, DELAY, newborns, |newborn| newborn.delay.to_bits());
    if emitter.inherits_in_the_world() {
        write(columns, LEAD, newborns, |newborn| newborn.lead.to_bits());
    }
    if emitter.rule(Rule::Spawn).is_some() {
        write(columns, INDEX, newborns, |newborn| newborn.index.to_bits());
    }
    if emitter.ribbon || emitter.beam.is_some() {
        write(columns, STRAND, newborns, |newborn| newborn.strand.to_bits());
        write(columns, U, newborns, |newborn| newborn.u.to_bits());
    }
    (PICKED_X..=SPEED).for_each(|column| columns.fill(column, 0..newborns.len(), f32::NAN.to_bits()));
}

/// The draws that place a newborn.
fn placement_stream(step_key: u64, newborn: &Newborn) -> u32 {
    random::stream(Phase::Placement.key(step_key), newborn.id)
}

/// Calls `visit` for each newborn that has a region, with its place and the random bits that choose its point.
#[inline]
fn for_each_pick(
    shared: &mut EmitterShared,
    emitter: &Emitter,
    is_wanted: impl Fn(&Region) -> bool,
    visit: impl Fn(&Region, &mut Columns, usize, u32),
) {
    let SpawnBuffer { store, newborns, parents, .. } = &mut shared.spawn;
    let mut first = 0;
    for parent in parents.iter() {
        let places = first..first + parent.count;
        first = places.end;
        let Some(region) = region(emitter, &shared.states[parent.span]).filter(|it| is_wanted(it)) else { continue };
        for place in places {
            visit(region, &mut store.columns, place, random::mix(placement_stream(parent.key, &newborns[place])));
        }
    }
}

fn pick_from_regions(shared: &mut EmitterShared, emitter: &Emitter) {
    let pick = |region: &Region, columns: &mut Columns, place: usize, bits: u32| {
        let [x, y] = match region {
            Region::Mask(mask) => mask.pick(bits),
            Region::Polygon(polygon) => {
                let point = polygon.pick(bits);
                if emitter.outward {
                    columns.set(DIRECTION, place, (point - polygon.centre).to_angle() as f32);
                }
                point.as_vec2().into()
            }
        };
        columns.set(PICKED_X, place, x);
        columns.set(PICKED_Y, place, y);
    };
    for_each_pick(shared, emitter, |_| true, pick);
}

/// A host's mask gives its colours if it asks to, or if the one that it replaces does.
fn tint_from_masks(shared: &mut EmitterShared, emitter: &Emitter) {
    let gives_colors = |region: &Region| matches!(region, Region::Mask(mask) if mask.gives_colors());
    let own_does = emitter.region.as_ref().is_some_and(gives_colors);
    let tint = |region: &Region, columns: &mut Columns, place: usize, bits: u32| {
        let Region::Mask(mask) = region else { return };
        for (column, part) in (R..=ALPHA).zip(mask.color(bits)) {
            columns.set(column, place, columns.get(column, place) * part);
        }
    };
    for_each_pick(shared, emitter, |region| own_does || gives_colors(region), tint);
}

fn apply_overrides(buffer: &mut SpawnBuffer, is_wanted: impl Fn(Column) -> bool) {
    let SpawnBuffer { store, newborns, parents, overrides, values, .. } = buffer;
    for call in overrides.iter() {
        for &EmitValue { column, ends: [low, high] } in
            values[call.values.clone()].iter().filter(|value| is_wanted(value.column))
        {
            if matches!(column, VX | VY) {
                // It has inherited nothing after all.
                store.columns.fill(LEAD, call.newborns.clone(), 0);
            }
            if low.to_bits() == high.to_bits() || low == high {
                store.columns.fill(column, call.newborns.clone(), low.to_bits());
                continue;
            }
            for place in call.newborns.clone() {
                let newborn = &newborns[place];
                let draw =
                    random::draw(placement_stream(parents[newborn.row as usize].key, newborn), draw_number(column));
                store.columns.set(column, place, low + (high - low) * draw);
            }
        }
    }
}

/// Notes those that `spawn` killed, as they are, because the next pass changes the dead along with the living.
fn set_aside_stillborn(buffer: &mut SpawnBuffer, has_on_death: bool) {
    let SpawnBuffer { store, stillborn, stillborn_words, .. } = buffer;
    if has_on_death && store.span(ALL).ended() > 0 {
        stillborn.extend(store.span(ALL).places().filter(|&place| store.has_ended(ALL, place)));
        for &place in stillborn.iter() {
            stillborn_words.extend(lasting(store.columns.count()).map(|column| store.columns.word(column, place)));
        }
    }
    store.forget_ended(ALL);
}

/// The span and place of the node that a newborn stands for.
fn node_of(shared: &EmitterShared, place: usize) -> (SpanId, usize) {
    let newborn = &shared.spawn.newborns[place];
    let span = shared.spawn.parents[newborn.row as usize].span;
    (span, shared.store.span(span).places().start + newborn.id as usize)
}

/// Gives a beam's living nodes the keys that have changed, and takes them out of the spawn buffer.
fn restyle_living_nodes(shared: &mut EmitterShared) {
    for place in 0..shared.spawn.newborns.len() {
        let (span, node) = node_of(shared, place);
        let Some(beam) = shared.states[span].beam.as_ref().filter(|_| shared.store.is_live(node)) else { continue };
        for (_, columns) in Key::OF_LOOK.iter().zip(beam.changed).filter(|key| key.1).map(|key| key.0) {
            for &column in *columns {
                shared.store.columns.set_word(column, node, shared.spawn.store.columns.word(column, place));
            }
        }
        shared.spawn.store.set_live(ALL, place, false);
    }
}

/// Puts a beam's newborn nodes in their places.
fn revive_nodes(shared: &mut EmitterShared, runs: &mut Vec<Run>, threads: &ThreadPool) {
    runs.clear();
    for place in 0..shared.spawn.newborns.len() {
        if shared.spawn.store.is_live(place) {
            let (span, node) = node_of(shared, place);
            shared.store.set_live(span, node, true);
            runs.push(Run { from: place, to: node, count: 1 });
        }
    }
    shared.copy_newborns(runs, threads);
}
