//! Loading and playing effects.

use moonspark::{EffectId, InstanceId, Play};
use wasm_bindgen::prelude::*;

use crate::{
    outcome::{IdOutcome, Outcome, id_outcome, outcome},
    runtime::Core,
    store::Store,
};

#[wasm_bindgen]
impl Core {
    pub fn load(&mut self, store: &Store, path: &str) -> IdOutcome {
        id_outcome(self.runtime.load_from(store.0.clone(), "", path).map(EffectId::to_bits))
    }

    pub fn reload(&mut self, effect: u64) -> Outcome {
        outcome(self.runtime.reload(EffectId::from_bits(effect)))
    }

    pub fn unload(&mut self, effect: u64) {
        self.runtime.unload(EffectId::from_bits(effect));
    }

    #[expect(clippy::too_many_arguments, reason = "a struct would be one more JavaScript object for each play")]
    pub fn play(
        &mut self,
        effect: u64,
        x: f32,
        y: f32,
        rotation: f32,
        scale: f32,
        layer: i32,
        group: u32,
        time: f64,
        seed: Option<u64>,
    ) -> IdOutcome {
        let play = Play::at([x, y]).rotation(rotation).scale(scale).layer_offset(layer).group(group).time(time);
        let play = seed.map_or(play, |seed| play.seed(seed));
        id_outcome(self.runtime.play(EffectId::from_bits(effect), play).map(InstanceId::to_bits))
    }
}
