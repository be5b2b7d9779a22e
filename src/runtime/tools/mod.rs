//! What the command and the editor need of the runtime beyond its API. It is no part of that API, and changes with them.

mod emitters;
mod guides;
mod trails;
mod unseen;

use std::sync::Arc;

pub use self::{
    emitters::{EmitterSource, Location, WrittenKey},
    guides::{Guide, guides},
    unseen::{Sightings, Unseen},
};
use super::{Instance, Runtime};
use crate::{
    EffectId, Error, Particle, Source, Tier, Value,
    script::{Environment, Vm},
    sim::{Setup, family_of},
    source::{self, Files},
};
pub use crate::{
    compile::syntax::{
        plain::{number_length, plain_spelling},
        strings as literals,
    },
    curve::{Curve, Ease},
    diagnostic::{is_control_code, printable},
    effect::keys::Owner,
    script::with_syntax_tree,
    source::text::decode,
};

/// Runs the file at `path` under a runtime's limits, and says whether it is a module, which returns no effect.
///
/// # Errors
/// [`Error::Script`] if the file can't be read, parsed or run.
pub fn is_module(runtime: &Runtime, source: Arc<dyn Source>, path: &str) -> Result<bool, Error> {
    let files = Files::new(source, "").map_err(Error::Invalid)?;
    let Setup { limits, level, images, seed, .. } = &*runtime.sim.world;
    Ok(super::enter(|| Vm::is_module(&files, path, Environment { limits, level, images, seed: *seed }))?)
}

/// Reloads the effects whose files have changed. Unlike an update of no time, it has no instance take a step.
pub fn reload_changed(runtime: &mut Runtime) {
    super::enter(|| runtime.reload_changed());
}

/// A file's name in the form that the runtime compares: the same for every letter case and Unicode form.
pub fn fold_name(name: &str) -> String {
    source::fold(name)
}

/// Leaves an effect's `preview.backdrop` out of frames, until the effect is next reloaded.
pub fn hide_backdrop(runtime: &mut Runtime, effect: EffectId) {
    if let Some(loaded) = runtime.sim.effects.get_mut(runtime.ids.key(effect)) {
        loaded.effect.scenery.backdrop = None;
    }
}

/// Leaves some of an effect's emitters out of frames, by their numbers, until it is next reloaded.
pub fn hide_emitters(runtime: &mut Runtime, effect: EffectId, is_hidden: impl Fn(usize) -> bool) {
    let emitters =
        runtime.sim.effects.get_mut(runtime.ids.key(effect)).into_iter().flat_map(|loaded| &mut loaded.emitters);
    emitters.enumerate().for_each(|(index, shared)| shared.is_hidden = is_hidden(index));
}

/// Visits the particles of one emitter, by its number.
pub fn for_each_particle_of(instance: &Instance, emitter: usize, mut visit: impl FnMut(&Particle)) {
    instance.inspect(&|index| index == emitter, &mut visit);
}

/// Where an instance is, in pixels, and its rotation.
pub fn origin(instance: &Instance) -> ([f32; 2], f32) {
    let pose = instance.runtime.sim.instances[instance.index].track.to;
    (pose.position.as_vec2().into(), pose.rotation as f32)
}

/// Lines round the shapes of an instance's emitters that are not hidden, and its children's, in pixels. `is_wanted` is
/// given each emitter's number.
pub fn shape_outlines(instance: &Instance, is_wanted: impl Fn(usize) -> bool) -> Vec<Vec<[f32; 2]>> {
    let loaded = instance.loaded();
    let all = &instance.runtime.sim.instances;
    let mut lines = Vec::new();
    for member in all[family_of(all, instance.index)].iter().filter(|member| member.is_showing()) {
        let shown = member.emitters.clone().filter(|&index| is_wanted(index) && !loaded.emitters[index].is_hidden);
        lines.extend(shown.flat_map(|index| loaded.outline(member, index)));
    }
    lines.iter().map(|line| line.iter().map(|point| point.as_vec2().into()).collect()).collect()
}

/// Plain data as JSON. A whole number has no fraction.
pub fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Bool(holds) => serde_json::json!(holds),
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => serde_json::json!(*number as i64),
        Value::Number(number) => serde_json::json!(number),
        Value::Text(text) => serde_json::json!(text),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(fields) => fields.iter().map(|(key, field)| (key.clone(), to_json(field))).collect(),
        _ => serde_json::Value::Null,
    }
}

/// What the command and the editor call a tier.
pub fn tier_name(tier: Tier) -> &'static str {
    match tier {
        Tier::Lua => "lua",
        Tier::Shader => "shader",
        Tier::Gpu => "gpu",
        _ => "simd",
    }
}
