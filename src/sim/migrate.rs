//! Carries an effect's instances over to a new version of it.

use glam::{DVec2, Vec2};
use slotmap::DefaultKey;

use super::{
    departures::dismiss,
    emitter::EmitterShared,
    instance::{Instance, Status},
    loaded::Loaded,
    simulation::Simulation,
    track::{Pose, Track},
    world::World,
};
use crate::{
    Diagnostic,
    compile::{AttributeKind, Names, Schema},
    effect::{Emit, EmitValue, Emitter, Key, Outbox, look::detail},
    ir::{Column, column::*},
    store::SpanId,
};

/// The column that `old` has for each of `new`'s, or else its default.
fn columns(old: &Names, new: &Names) -> Vec<Result<Column, f32>> {
    let own = new.attrs.iter().map(|attr| match old.attribute(&attr.name) {
        Some(known) if known.kind == attr.kind => Ok(known.column),
        _ => Err(attr.default),
    });
    (0..FIRST_ATTR).map(Ok).chain(own).collect()
}

/// What a column of one of `new`'s emitters holds for what the same attribute held in `old`. A string has another
/// number, or gives way to the default if the emitter has no room for it.
fn renumber(old: &Schema, new: &Schema, emitter: usize, column: Column, value: f32) -> f32 {
    match column.checked_sub(FIRST_ATTR).map(|own| &new.emitters[emitter].attrs[own]) {
        Some(attr) if attr.kind == AttributeKind::Text => {
            new.strings.hold(emitter, &old.strings.text(value as u32)).map_or(attr.default, |number| number as f32)
        }
        _ => value,
    }
}

impl Simulation {
    /// Puts `new` in the place of an effect.
    ///
    /// # Errors
    /// If its VM has no room for the instances' states. Nothing has then changed.
    pub fn replace(&mut self, effect: DefaultKey, mut new: Loaded) -> Result<(), Diagnostic> {
        let old = &mut self.effects[effect];
        let mut instances: Vec<_> = self.instances.iter_mut().filter(|instance| instance.effect == effect).collect();
        let handles = instances.iter().map(|instance| &instance.script.handle);
        let handles = new.script.vm.adopt(old.vm(), handles, new.effect.place)?;

        self.world.live -= old.load();
        new.spans = old.spans.clone();
        new.quota = old.quota;
        for index in 0..new.emitters.len() {
            migrate_emitter(old, &mut new, index, &instances, &self.world);
        }
        self.world.live += new.load();
        for (instance, handle) in instances.iter_mut().zip(handles) {
            instance.script.handle = handle;
            migrate_instance(instance, old, &new);
        }
        *old = new;
        Ok(())
    }
}

fn migrate_instance(instance: &mut Instance, old: &Loaded, new: &Loaded) {
    instance.params = new.effect.defaults[..].into();
    for setting in &instance.settings {
        // A setting that the new version can't take is kept, for a later version that can.
        let _ =
            new.effect.schema.param(&setting.name).and_then(|param| param.write(&setting.value, &mut instance.params));
    }
    migrate_emits(&mut instance.script.outbox, old, new);
    instance.lost_the_endless = false;
    if instance.status == Status::Halted {
        instance.status = Status::Playing;
        instance.steps = 0;
        instance.track = Track::new(instance.track.latest);
    }
}

/// Keeps the `emit` calls whose emitters are still there, with the values whose attributes are.
fn migrate_emits(outbox: &mut Outbox, old: &Loaded, new: &Loaded) {
    let values = std::mem::take(&mut outbox.values);
    outbox.emits.retain_mut(|emit| {
        let names = &old.effect.schema.emitters[emit.emitter];
        let Ok(emitter) = new.effect.schema.emitter(&names.name) else { return false };
        let columns = columns(names, &new.effect.schema.emitters[emitter]);
        let renamed = |value: &EmitValue| {
            let column = columns.iter().position(|&old| old == Ok(value.column))?;
            let ends = value.ends.map(|end| renumber(&old.effect.schema, &new.effect.schema, emitter, column, end));
            Some(EmitValue { column, ends })
        };
        let first = outbox.values.len();
        outbox.values.extend(values[emit.values.clone()].iter().filter_map(renamed));
        *emit = Emit { emitter, values: first..outbox.values.len(), ..*emit };
        true
    });
}

fn migrate_emitter(old: &mut Loaded, new: &mut Loaded, index: usize, instances: &[&mut Instance], world: &World) {
    let names = &new.effect.schema.emitters[index];
    let emitter = &new.effect.emitters[index];
    let shared = &mut new.emitters[index];
    let same_name = old.position(&names.name);
    same_name.into_iter().for_each(|old_index| shared.counts = old.emitters[old_index].counts);
    let Some(old_index) = same_name.filter(|&at| old.effect.schema.emitters[at].is_beam == names.is_beam) else {
        return instances.iter().for_each(|instance| shared.add(instance.span, emitter, instance.seed));
    };

    instances.iter().for_each(|instance| dismiss(&mut old.emitters[old_index], instance.span));
    let was = &old.effect.emitters[old_index];
    let changes_space = emitter.local != was.local && !names.is_beam;
    if changes_space
        || emitter.is_analytic() != was.is_analytic()
        || was.is_analytic() && emitter.has_drag() != was.has_drag()
    {
        instances.iter().for_each(|instance| settle(old, old_index, instance, emitter.is_analytic(), world));
    }
    let before = &mut old.emitters[old_index];
    std::mem::swap(&mut shared.store, &mut before.store);
    std::mem::swap(&mut shared.points, &mut before.points);
    shared.states = std::mem::take(&mut before.states);
    shared.store_is_used = before.store_is_used;
    shared.points_are_used = before.points_are_used;
    shared.found_far = before.found_far || before.programs.is_far;
    shared.point_count = before.point_count;
    let columns = columns(&old.effect.schema.emitters[old_index], names);
    shared.store.columns.remap(&columns);
    shared.points.columns.remap(&columns);
    let kept_texts = names.attributes().filter(|it| it.kind == AttributeKind::Text && columns[it.column].is_ok());
    for column in kept_texts.map(|attribute| attribute.column) {
        for store in [&mut shared.store, &mut shared.points] {
            for place in instances.iter().flat_map(|instance| store.span(instance.span).places()).collect::<Vec<_>>() {
                if store.is_live(place) {
                    let held = store.columns.get(column, place);
                    store.columns.set(
                        column,
                        place,
                        renumber(&old.effect.schema, &new.effect.schema, index, column, held),
                    );
                }
            }
        }
    }
    if emitter.trail.is_some() {
        shared.trail_pool = std::mem::take(&mut before.trail_pool);
    }
    for instance in instances {
        take_fixed_keys(shared, instance.span, emitter);
        if changes_space {
            change_space(shared, instance.span, instance.track.to, emitter.local);
        }
    }
}

/// Stores where an instance's particles are now, so that they can go on under either kind of motion.
fn settle(old: &mut Loaded, index: usize, instance: &Instance, to_be_analytic: bool, world: &World) {
    let mut all = Vec::new();
    old.each_detail(instance, index, false, world, |place, details| all.push((place, details)));
    let shared = &mut old.emitters[index];
    let columns = &mut shared.store.columns;
    let exports = [(X, detail::POSITION), (VX, detail::VELOCITY), (MOVED_X, detail::MOVED)];
    for (place, details) in all {
        for (column, export) in exports {
            (0..2).for_each(|axis| columns.set(column + axis, place, details[export + axis]));
        }
        columns.set(ROTATION, place, details[detail::ROTATION]);
        columns.set(TURNED, place, details[detail::TURNED]);
        if to_be_analytic {
            columns.set(
                START_AGE,
                place,
                instance.clock(world).age(columns.word(BORN, place), columns.get(AGE, place)),
            );
            [GREW_X, GREW_Y].into_iter().for_each(|column| columns.set(column, place, 0.0));
        }
    }
    // The rebase that this brings about dates their deaths.
    shared.states[instance.span].is_untame = true;
}

/// Shows at once what needs no step to change, as while the instance is paused.
fn take_fixed_keys(shared: &mut EmitterShared, span: SpanId, emitter: &Emitter) {
    let state = &mut shared.states[span];
    state.trails.take_if(|_| emitter.trail.is_none());
    if !emitter.varies(Key::Layer) {
        state.layer = emitter.keys.one(Key::Layer) as i32;
    }
    if !emitter.varies(Key::Intensity) {
        state.intensity = emitter.keys.intensity();
    }
}

/// Keeps the particles where they are on screen, as their emitter's `space` changes.
fn change_space(shared: &mut EmitterShared, span: SpanId, pose: Pose, to_local: bool) {
    let convert = |pose: Pose, point: Vec2| {
        (if to_local { pose.to_local(point.into()) } else { pose.to_world(point.into()) }).as_vec2()
    };
    let turning = Pose { position: DVec2::ZERO, ..pose };
    let turn = (if to_local { -pose.rotation } else { pose.rotation }) as f32;
    for place in shared.store.span(span).places() {
        let columns = &mut shared.store.columns;
        for (pose, column) in [(pose, X), (turning, VX), (turning, MOVED_X), (turning, HEADING_X)] {
            let point = convert(pose, Vec2::new(columns.get(column, place), columns.get(column + 1, place)));
            columns.set(column, place, point.x);
            columns.set(column + 1, place, point.y);
        }
        columns.set(ROTATION, place, columns.get(ROTATION, place) + turn);
    }
    shared.states[span].trails.iter_mut().for_each(|trails| trails.transform(|point| convert(pose, point)));
}
