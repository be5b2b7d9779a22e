//! Carries an effect's instances over to a new version of it.

use slotmap::DefaultKey;

use super::{
    loaded::Loaded,
    particles::{EmitterRun, Migration, Step, bring_back},
    state::{EmitterState, HostTexture, Instance, Status, Timeline, Track, World, parent_of, settle_delays},
    step::Simulation,
};
use crate::{
    Diagnostic,
    compile::{AttributeKind, Names, Schema},
    effect::{Emit, EmitValue, Emitter, Key, Outbox},
    ir::{Column, column::FIRST_ATTR},
    store::Store,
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
    /// If the new VM has no room for the instances' states. Nothing has then changed.
    pub fn replace(&mut self, effect: DefaultKey, mut new: Loaded) -> Result<(), Diagnostic> {
        let numbers: Vec<usize> = (0..self.instances.len()).filter(|&at| self.instances[at].effect == effect).collect();
        let handles = numbers.iter().map(|&number| &self.instances[number].script.handle);
        let handles = new.script.vm.adopt(self.effects[effect].vm(), handles, new.effect.place)?;
        bring_back(&mut self.step_of(effect));
        let scopes: Vec<Option<usize>> = numbers.iter().map(|&number| self.new_scope(number, &new)).collect();
        // A child with no scope is dropped, after its descendants.
        for (&number, _) in numbers.iter().zip(&scopes).rev().filter(|each| each.1.is_none()) {
            if self.instances[number].status == Status::Playing {
                self.finish(number);
            }
            self.instances[number].emitters = 0..0;
        }

        let old = &mut self.effects[effect];
        let old_load = old.load();
        new.spans = old.spans.clone();
        (new.state.quota, new.state.usage) = (old.state.quota, old.state.usage);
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
        self.budget.recount(old_load, new.load());
        (self.has_prewarming, self.has_new) = (true, true);
        if old.scene.is_set {
            old.scene.clear(&mut self.world);
            new.scene.set(&mut self.world, &new.effect, &new.script.vm);
        }
        *old = new;
        numbers.into_iter().for_each(|number| take_shaders(&mut self.step_of(effect), number));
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
}

fn migrate_instance(instance: &mut Instance, scope: usize, old: &Loaded, new: &Loaded, world: &World) {
    new.define(instance, scope);
    for setting in &instance.settings {
        // A setting that the new version can't take is kept, for a later version that can.
        let param = new.effect.schema.scopes[scope].param(&setting.name);
        let _ = param.and_then(|param| param.write(&setting.value, &mut instance.params));
    }
    if new.effect.definitions[scope].has_varying_delays {
        settle_delays(instance, &new.effect);
    }
    migrate_emits(&mut instance.script.outbox, scope, old, new);
    instance.lost_the_endless = false;
    instance.resting_extent = None;
    if instance.status == Status::Halted {
        instance.status = Status::Playing;
        instance.has_begun = false;
        instance.is_new = true;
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

/// Gives a new version's emitter the particles and states of the old emitter with the same name, if there is one.
fn migrate_emitter(old: &mut Loaded, new: &mut Loaded, index: usize, instances: &[&Instance], world: &World) {
    let (old_schema, schema) = (&old.effect.schema, &new.effect.schema);
    let (names, emitter, run) = (&schema.emitters[index], &new.effect.emitters[index], &mut new.emitters[index]);
    if let Some(old_index) = (0..old.emitters.len()).find(|&at| old_schema.label(at) == schema.label(index)) {
        let columns = columns(&old_schema.emitters[old_index], names);
        let remap = |store: &mut Store| {
            store.columns.remap(&columns);
            let texts = names.attributes().filter(|it| it.kind == AttributeKind::Text && columns[it.column].is_ok());
            for column in texts.map(|attribute| attribute.column) {
                let places = instances.iter().flat_map(|instance| store.span(instance.span).places());
                for place in places.filter(|&place| store.is_live(place)).collect::<Vec<_>>() {
                    let held = store.columns.get(column, place);
                    store.columns.set(column, place, renumber(old_schema, schema, index, column, held));
                }
            }
        };
        let EmitterRun { code, states, particles, counts, .. } = &mut old.emitters[old_index];
        let (old_effect, old_emitter, old_looks) = (&old.effect, &old.effect.emitters[old_index], &code.looks);
        let migration =
            Migration { old_effect, old_emitter, old_looks, emitter, instances, states, world, remap: &remap };
        run.counts = *counts;
        if run.particles.take_over(particles, migration) {
            run.states = std::mem::take(states);
            run.instances = instances.len();
            run.code.wanted = code.wanted;
            run.code.bound_pixels = std::mem::take(&mut code.bound_pixels);
            return instances.iter().for_each(|it| take_fixed_keys(&mut run.states[it.span], emitter, world));
        }
    }
    instances.iter().for_each(|instance| new.add_span(index, instance));
}

/// Shows at once what needs no step to change, as while the instance is paused.
fn take_fixed_keys(state: &mut EmitterState, emitter: &Emitter, world: &World) {
    let refitted = state.texture.take().map(|old| HostTexture::new(&old.texture, emitter, &world.limits));
    state.texture = refitted.and_then(Result::ok).map(Box::new);
    state.region = None;
    if !emitter.varies(Key::Layer) {
        state.keys.layer = emitter.keys.one(Key::Layer) as i32;
    }
    if !emitter.varies(Key::Intensity) {
        state.keys.intensity = emitter.keys.brightness(Key::Intensity);
    }
    if !emitter.varies(Key::Glow) {
        state.keys.glow = emitter.keys.brightness(Key::Glow);
    }
}

/// Gives an instance the new version's shaders in place of the old version's, so that it has them before its next step.
fn take_shaders(step: &mut Step, number: usize) {
    let can_bind = step.script.show_shared(step.effect, step.world).is_ok() && step.instances[number].steps > 0;
    let span = step.instances[number].span;
    for index in step.instances[number].emitters.clone() {
        let (mut step, _) = step.emitter(index);
        let old = step.code.unbind_pixels(span);
        if step.emitter.is_shaded && can_bind {
            // If this fails, the next step's `tick` may yet mend it, or else that step reports it.
            _ = step.with_caller(number, |code, caller| code.bind_pixels(caller, span));
            let new = step.code.bound_pixels[span].iter_mut();
            for (new, old) in new.zip(old).filter_map(|(new, old)| new.as_mut().zip(old)) {
                new.shading.replaces = old.shading.shader.id();
            }
        }
    }
}
