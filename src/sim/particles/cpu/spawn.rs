//! The newborns of all an emitter's instances get their keys, and `spawn` runs on them.

use super::{
    birth_side::{confine_newborns, note_origins},
    particles::CpuParticles,
};
use crate::{
    compile::Rule,
    effect::{EmitValue, Pass, Region},
    ir::{Column, Phase, column::*},
    random,
    sim::{
        particles::common::{ALL, EmitterStep, Newborn, SpawnBuffer, pair},
        state::RibbonSource,
    },
    store::Columns,
};

pub fn spawn(step: &mut EmitterStep, cpu: &mut CpuParticles) {
    if cpu.spawn.newborns.is_empty() {
        return;
    }
    let emitter = step.emitter;
    step.uncharged(cpu.spawn.newborns.len(), |step| {
        cpu.spawn.fill(emitter, emitter.ribbon);
        pick_from_regions(step, &mut cpu.spawn);
        // Some of an `emit` call's values are what the keys start from. The rest replace what the keys give.
        let is_early = |column| matches!(column, X | Y | SPREAD..=SPEED);
        apply_overrides(&mut cpu.spawn, is_early);
        if emitter.collision.is_some() && !step.world.level.read_recursive().colliders.is_empty() {
            note_origins(&mut cpu.spawn);
        }
        step.run_pass(cpu, Pass::Keys);
        tint_from_masks(step, &mut cpu.spawn);
        apply_overrides(&mut cpu.spawn, |column| !is_early(column));
    });
    if !cpu.spawn.origins.is_empty() {
        confine_newborns(step, &mut cpu.spawn);
    }
    step.run_pass(cpu, Pass::Spawn);
    if emitter.ribbon && !emitter.local {
        note_ribbon_sources(step, &cpu.spawn);
    }
    set_aside_stillborn(&mut cpu.spawn, emitter.rule(Rule::OnDeath).is_some());
}

/// Notes where each instance's last newborn starts, so that its ribbon can be drawn on to where the instance goes next.
fn note_ribbon_sources(step: &mut EmitterStep, buffer: &SpawnBuffer) {
    let mut end = 0;
    for parent in &buffer.parents {
        end += parent.count;
        let (instance, newborn) = (step.instances.of(parent.span), &buffer.newborns[end - 1]);
        let pose = instance.track.at(f64::from(newborn.delay + newborn.lead) / instance.step());
        let place = pair(&buffer.store.columns, X, end - 1);
        **step.states[parent.span].source.get_or_insert_default() =
            RibbonSource { place, offset: pose.to_local(place) };
    }
}

/// The draws that place a newborn.
fn placement_stream(step_key: u64, newborn: &Newborn) -> u32 {
    random::stream(Phase::Placement.key(step_key), newborn.id)
}

/// Calls `visit` for each newborn that has a region, with its place and the random bits that choose its point.
#[inline]
fn for_each_pick(
    step: &EmitterStep,
    buffer: &mut SpawnBuffer,
    is_wanted: impl Fn(&Region) -> bool,
    visit: impl Fn(&Region, &mut Columns, usize, u32),
) {
    let SpawnBuffer { store, newborns, parents, .. } = buffer;
    let mut first = 0;
    for parent in parents.iter() {
        let places = first..first + parent.count;
        first = places.end;
        if let Some(region) = step.states[parent.span].birth_region(step.emitter).filter(|it| is_wanted(it)) {
            let bits = |place: usize| random::mix(placement_stream(parent.key, &newborns[place]));
            places.for_each(|place| visit(region, &mut store.columns, place, bits(place)));
        }
    }
}

fn pick_from_regions(step: &EmitterStep, buffer: &mut SpawnBuffer) {
    let pick = |region: &Region, columns: &mut Columns, place: usize, bits: u32| {
        let [x, y] = match region {
            Region::Mask(mask) => mask.pick(bits),
            Region::Polygon(polygon) => {
                let point = polygon.pick(bits);
                if step.emitter.outward {
                    columns.set(DIRECTION, place, (point - polygon.centre).to_angle() as f32);
                }
                point.as_vec2().into()
            }
        };
        columns.set(PICKED_X, place, x);
        columns.set(PICKED_Y, place, y);
    };
    for_each_pick(step, buffer, |_| true, pick);
}

/// A host's mask gives its colours if it asks to, or if the mask that it replaces does.
fn tint_from_masks(step: &EmitterStep, buffer: &mut SpawnBuffer) {
    let gives_colors = |region: &Region| matches!(region, Region::Mask(mask) if mask.gives_colors());
    let own_does = step.emitter.region.as_ref().is_some_and(gives_colors);
    let tint = |region: &Region, columns: &mut Columns, place: usize, bits: u32| {
        let Region::Mask(mask) = region else { return };
        for (column, part) in (R..=ALPHA).zip(mask.color(bits)) {
            columns.set(column, place, columns.get(column, place) * part);
        }
    };
    for_each_pick(step, buffer, |region| own_does || gives_colors(region), tint);
}

fn apply_overrides(buffer: &mut SpawnBuffer, is_wanted: impl Fn(Column) -> bool) {
    let SpawnBuffer { store, newborns, parents, overrides, values, .. } = buffer;
    for call in overrides.iter() {
        for &EmitValue { column, ends: [low, high] } in
            values[call.values.clone()].iter().filter(|value| is_wanted(value.column))
        {
            if matches!(column, VX | VY) {
                // The call replaces the velocity, so the newborn inherits none.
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

/// Notes the newborns that `spawn` killed, as they are, because the next pass changes the dead along with the living.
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
