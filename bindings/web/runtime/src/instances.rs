//! The controls of an instance. Each does nothing once the instance is gone.

use moonspark::{Error, Instance, InstanceId, Value};
use wasm_bindgen::prelude::*;

use crate::{
    outcome::{Outcome, outcome},
    runtime::Core,
    values::{list, pop, to_js},
};

#[wasm_bindgen]
pub struct Mask(moonspark::Mask);

#[wasm_bindgen]
impl Mask {
    #[wasm_bindgen(constructor)]
    pub fn new(width: u32, height: u32, rgba: &[u8], has_colors: bool) -> Result<Self, JsError> {
        let mask = moonspark::Mask::from_rgba(width, height, rgba)?;
        Ok(Self(if has_colors { mask.with_colors() } else { mask }))
    }
}

#[wasm_bindgen]
pub struct Texture(moonspark::Texture);

#[wasm_bindgen]
impl Texture {
    #[wasm_bindgen(constructor)]
    pub fn new(width: u32, height: u32, rgba: &[u8]) -> Result<Self, JsError> {
        Ok(Self(moonspark::Texture::from_rgba(width, height, rgba)?))
    }
}

impl Core {
    fn instance(&mut self, id: u64) -> Option<Instance<'_>> {
        self.runtime.instance(InstanceId::from_bits(id))
    }

    fn try_to(&mut self, id: u64, change: impl FnOnce(&mut Instance) -> Result<(), Error>) -> Outcome {
        outcome(self.instance(id).map_or(Ok(()), |mut instance| change(&mut instance)))
    }
}

/// Exports each `name(parameters) => call of the instance`.
macro_rules! setters {
    ($($name:ident($($parameter:ident: $kind:ty),*) => $method:ident($($argument:expr),*);)*) => {
        #[wasm_bindgen]
        impl Core {$(
            pub fn $name(&mut self, id: u64, $($parameter: $kind),*) {
                if let Some(mut instance) = self.instance(id) {
                    instance.$method($($argument),*);
                }
            }
        )*}
    };
}

setters! {
    move_to(x: f32, y: f32) => move_to([x, y]);
    teleport(x: f32, y: f32) => teleport([x, y]);
    set_rotation(radians: f32) => set_rotation(radians);
    set_scale(scale: f32) => set_scale(scale);
    set_flip(is_flipped: bool) => set_flip(is_flipped);
    set_group(group: u32) => set_group(group);
    set_priority(priority: i32) => set_priority(priority);
    set_visible(is_visible: bool) => set_visible(is_visible);
    set_drawn_alone(is_alone: bool) => set_drawn_alone(is_alone);
    set_paused(is_paused: bool) => set_paused(is_paused);
    set_paused_out_of_view(margin: Option<f32>) => set_paused_out_of_view(margin);
    set_bounds(left: f32, top: f32, right: f32, bottom: f32) => set_bounds([left, top], [right, bottom]);
    set_layer_offset(offset: i32) => set_layer_offset(offset);
    stop() => stop();
}

#[wasm_bindgen]
impl Core {
    pub fn set_time_scale(&mut self, id: u64, factor: f32) -> Outcome {
        self.try_to(id, |instance| instance.set_time_scale(factor))
    }

    /// Takes the value from the stack. Nil gives the param its default.
    pub fn set(&mut self, id: u64, param: &str) -> Outcome {
        let value = pop();
        self.try_to(id, |instance| if value == Value::Nil { instance.reset(param) } else { instance.set(param, value) })
    }

    /// `undefined` if the instance is gone, or has no such param.
    #[wasm_bindgen(unchecked_return_type = "unknown")]
    pub fn get(&mut self, id: u64, param: &str) -> JsValue {
        to_js(&self.instance(id).and_then(|instance| instance.get(param)).unwrap_or_default())
    }

    /// Takes the arguments from the stack.
    pub fn send(&mut self, id: u64, event: &str) -> bool {
        let args = pop();
        self.instance(id).is_some_and(|mut instance| instance.send(event, args))
    }

    pub fn set_mask(&mut self, id: u64, emitter: &str, mask: &Mask) -> Outcome {
        self.try_to(id, |instance| instance.set_mask(emitter, &mask.0))
    }

    pub fn clear_mask(&mut self, id: u64, emitter: &str) -> Outcome {
        self.try_to(id, |instance| instance.clear_mask(emitter))
    }

    pub fn set_texture(&mut self, id: u64, emitter: &str, texture: &Texture) -> Outcome {
        self.try_to(id, |instance| instance.set_texture(emitter, Some(&texture.0)))
    }

    pub fn clear_texture(&mut self, id: u64, emitter: &str) -> Outcome {
        self.try_to(id, |instance| instance.set_texture(emitter, None))
    }

    pub fn remove(&mut self, id: u64) {
        if let Some(instance) = self.instance(id) {
            instance.remove();
        }
    }

    /// NaN once the instance is gone.
    pub fn time(&mut self, id: u64) -> f64 {
        self.instance(id).map_or(f64::NAN, |instance| instance.time())
    }

    #[wasm_bindgen(unchecked_return_type = "[number, number, number, number] | undefined")]
    pub fn extent(&mut self, id: u64) -> JsValue {
        let extent = self.instance(id).and_then(|instance| instance.extent());
        extent.map_or(JsValue::UNDEFINED, |corners| list(corners.as_flattened(), |&side| side.into()))
    }
}
