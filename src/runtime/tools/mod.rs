//! What the `moonspark` command needs of the library beyond its API. It is no part of that, and changes with the command.

mod emitters;
mod guides;

pub use self::{
    emitters::{EmitterSource, Location, WrittenKey},
    guides::{Guide, Table, guides},
};
use super::{Instance, Runtime};
use crate::{EffectId, Particle, sim::family_of};
pub use crate::{
    compile::syntax::tokens::{Token, TokenKind, tokens},
    curve::{Curve, Ease},
    source::text::encoding_of,
};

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

/// Lines round the shapes of an instance's emitters that are not hidden, and its children's, in pixels.
pub fn shape_outlines(instance: &Instance) -> Vec<Vec<[f32; 2]>> {
    let loaded = instance.loaded();
    let all = &instance.runtime.sim.instances;
    let mut lines = Vec::new();
    for member in all[family_of(all, instance.index)].iter().filter(|member| member.is_showing()) {
        let shown = member.emitters.clone().filter(|&index| !loaded.emitters[index].is_hidden);
        lines.extend(shown.flat_map(|index| loaded.outline(member, index)));
    }
    lines.iter().map(|line| line.iter().map(|point| point.as_vec2().into()).collect()).collect()
}
