//! Carries an effect's instances over to a new version of it.

use glam::{DVec2, Vec2};
use slotmap::DefaultKey;

use super::{
    departures::dismiss,
    emitter::EmitterShared,
    family::parent_of,
    host_texture::HostTexture,
    instance::{Instance, Status},
    loaded::Loaded,
    on_gpu::bring_back,
    simulation::Simulation,
    timeline::Timeline,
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
        let numbers: Vec<usize> = (0..self.instances.len()).filter(|&at| self.instances[at].effect == effect).collect();
        let handles = numbers.iter().map(|&number| &self.instances[number].script.handle);
        let handles = new.script.vm.adopt(self.effects[effect].vm(), handles, new.effect.place)?;
        bring_back(&mut self.effects[effect], effect, &mut self.instances, &mut self.world);
        let scopes: Vec<Option<usize>> = numbers.iter().map(|&number| self.new_scope(number, &new)).collect();
        for (&number, _) in numbers.iter().zip(&scopes).rev().filter(|each| each.1.is_none()) {
            self.drop_child(number);
        }

        let old = &mut self.effects[effect];
        self.world.live -= old.load();
        new.spans = old.spans.clone();
        new.quota = old.quota;
        let instances = self.instances.iter_mut().filter(|instance| instance.effect == effect);
        let mut kept = Vec::new();
        for ((instance, handle), scope) in instances.zip(handles).zip(scopes) {
            let Some(scope) = scope else { continue };
            instance.script.handle = handle;
            migrate_instance(instance, scope, old, &new, &self.world);
            kept.push(&*instance);
        }
        for index in 0..new.emitters.len() {
            let own: Vec<&Instance> =
                kept.iter().copied().filter(|instance| instance.emitters.contains(&index)).collect();
            migrate_emitter(old, &mut new, index, &own, &self.world);
        }
        self.world.live += new.load();
        self.has_prewarming = true;
        if old.scene.is_set() {
            old.clear_the_scene(&mut self.world);
            new.set_the_scene(&mut self.world);
        }
        *old = new;
        for instance in self.instances.iter_mut().filter(|instance| instance.effect == effect) {
            old.take_shaders(instance, &self.world);
        }
        Ok(())
    }

    /// An instance's scope in a new version. A child has none if its name has gone, or has come to mean another effect.
    fn new_scope(&self, number: usize, new: &Loaded) -> Option<usize> {
        let instance = &self.instances[number];
        let Some(link) = &instance.family.link else { return Some(Schema::ROOT) };
        let parent = parent_of(&self.instances, number).filter(|_| instance.status == Status::Playing)?;
        let scopes = &new.effect.schema.scopes;
        let scope = scopes[self.new_scope(parent, new)?].child(&link.name).ok()?.scope;
        (scopes[scope].prefix == self.effects[instance.effect].effect.schema.scopes[instance.scope].prefix)
            .then_some(scope)
    }

    /// Any that are under it have been dropped.
    fn drop_child(&mut self, number: usize) {
        let instance = &mut self.instances[number];
        if instance.status == Status::Playing {
            self.effects[instance.effect].retire(instance, Status::Finished, &mut self.world);
            self.ended += 1;
            self.disown(number);
        }
        self.instances[number].emitters = 0..0;
    }
}

fn migrate_instance(instance: &mut Instance, scope: usize, old: &Loaded, new: &Loaded, world: &World) {
    new.define(instance, scope);
    for setting in &instance.settings {
        // A setting that the new version can't take is kept, for a later version that can.
        let param = new.effect.schema.scopes[scope].param(&setting.name);
        let _ = param.and_then(|param| param.write(&setting.value, &mut instance.params));
    }
    migrate_emits(&mut instance.script.outbox, scope, old, new);
    instance.lost_the_endless = false;
    instance.resting_extent = None;
    if instance.status == Status::Halted {
        instance.status = Status::Playing;
        instance.has_begun = false;
        instance.steps = 0;
        instance.driven_steps = 0;
        instance.prewarm_time = Default::default();
        instance.timeline = Timeline::new(world.step);
        instance.track = Track::new(instance.track.latest);
    }
}

/// Keeps the `emit` calls whose emitters are still there, with the values whose attributes are.
fn migrate_emits(outbox: &mut Outbox, scope: usize, old: &Loaded, new: &Loaded) {
    let values = std::mem::take(&mut outbox.values);
    outbox.emits.retain_mut(|emit| {
        let names = &old.effect.schema.emitters[emit.emitter];
        let Ok(emitter) = new.effect.schema.emitter(scope, &names.name) else { return false };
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

fn migrate_emitter(old: &mut Loaded, new: &mut Loaded, index: usize, instances: &[&Instance], world: &World) {
    let names = &new.effect.schema.emitters[index];
    let emitter = &new.effect.emitters[index];
    let shared = &mut new.emitters[index];
    let label = new.effect.schema.label(index);
    let same_name = (0..old.emitters.len()).find(|&at| old.effect.schema.label(at) == label);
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
    shared.instances = instances.len();
    shared.store_is_used = before.store_is_used;
    shared.points_are_used = before.points_are_used;
    shared.wanted = before.wanted;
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
    if emitter.collision.is_some() && old.effect.emitters[old_index].collision.is_none() {
        give_collision_keys(shared, emitter, instances);
    }
    for instance in instances {
        take_fixed_keys(shared, instance.span, emitter, world);
        if changes_space {
            change_space(shared, instance.span, instance.track.to, emitter.local);
        }
    }
}

/// Stores where an instance's particles are now, so that they can go on under either kind of motion.
fn settle(old: &mut Loaded, index: usize, instance: &Instance, to_be_analytic: bool, world: &World) {
    let mut all = Vec::new();
    old.each_detail(instance, index, &old.emitters[index].store, false, world, |place, details| {
        all.push((place, details))
    });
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
            columns.set(START_AGE, place, instance.clock().age(columns.word(BORN, place), columns.get(AGE, place)));
            [GREW_X, GREW_Y].into_iter().for_each(|column| columns.set(column, place, 0.0));
        }
    }
    // The rebase that this brings about dates their deaths.
    shared.states[instance.span].is_untame = true;
}

/// Those that were born with no `collide` take the middle of each of its ranges.
fn give_collision_keys(shared: &mut EmitterShared, emitter: &Emitter, instances: &[&Instance]) {
    for (key, columns) in Key::OF_COLLIDE {
        let middle = ((emitter.keys[key][0] + emitter.keys[key][1]) / 2.0) as f32;
        for instance in instances {
            shared.store.columns.fill(columns[0], shared.store.span(instance.span).places(), middle.to_bits());
        }
    }
}

/// Shows at once what needs no step to change, as while the instance is paused.
fn take_fixed_keys(shared: &mut EmitterShared, span: SpanId, emitter: &Emitter, world: &World) {
    let state = &mut shared.states[span];
    let refitted = state.texture.take().map(|old| HostTexture::new(&old.texture, emitter, &world.limits));
    state.texture = refitted.and_then(Result::ok).map(Box::new);
    state.region = None;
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
