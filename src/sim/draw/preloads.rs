//! Lists in a frame what the loaded effects can draw.

use std::sync::{Arc, Weak};

use crate::{
    Blend, Frame,
    effect::{Key, Part},
    frame::{Preload, Preloads},
    sim::{loaded::Loaded, step::Simulation},
};

/// Does nothing unless an effect has been loaded, reloaded or unloaded since the frame was last written.
pub fn list_preloads(simulation: &Simulation, frame: &mut Frame) {
    let versions = || simulation.effects.values().map(|loaded| &loaded.version);
    if !versions().map(Arc::as_ptr).eq(frame.preloads.versions.iter().map(Weak::as_ptr)) {
        let items = simulation.effects.values().flat_map(preloads_of).collect();
        frame.preloads = Arc::new(Preloads { versions: versions().map(Arc::downgrade).collect(), items });
    }
}

fn preloads_of(loaded: &Loaded) -> impl Iterator<Item = Preload> {
    loaded.effect.emitters.iter().zip(&loaded.emitters).flat_map(|(emitter, run)| {
        let trails = emitter.trail.iter().map(|trail| (Part::Trails, &trail.image));
        let is_in_canvas = emitter.drawn_into.is_some();
        let shadows = emitter.shadow.iter().map(move |shadow| Preload {
            image: shadow.image.clone(),
            blend: Blend::Alpha,
            shading: None,
            is_strip: false,
            may_glow: false,
            is_in_canvas,
        });
        let parts = trails.chain([(Part::Particles, &emitter.image)]).map(move |(part, image)| Preload {
            image: image.clone(),
            blend: emitter.blend,
            shading: run.code.pixels.latest_shading(emitter, part),
            is_strip: emitter.ribbon || emitter.look.lies_flat || part == Part::Trails,
            may_glow: emitter.may_be_above_zero(Key::Glow),
            is_in_canvas,
        });
        parts.chain(shadows)
    })
}
