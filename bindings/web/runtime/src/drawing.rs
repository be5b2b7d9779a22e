//! Drawing into a WebGL 2 context.

use std::sync::Arc;

use moonspark::{
    DrawOrder, InstanceId,
    opengl::{Renderer, View, glow},
};
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext;

use crate::{
    outcome::{Outcome, outcome},
    runtime::Core,
};

#[wasm_bindgen]
extern "C" {
    /// The class of that name in `../src/drawing/host-objects.ts`.
    #[wasm_bindgen(typescript_type = "{ bindTarget(binding: number): void }")]
    pub type HostObjects;

    #[wasm_bindgen(method, js_name = bindTarget)]
    fn bind_target(this: &HostObjects, binding: u32);
}

#[wasm_bindgen]
pub fn texture_units() -> usize {
    Renderer::TEXTURE_UNITS
}

#[wasm_bindgen]
pub fn uniform_blocks() -> usize {
    Renderer::UNIFORM_BLOCKS
}

/// The camera, tint and moment of the next draw.
#[wasm_bindgen]
pub struct Camera {
    view: View,
    blend: Option<f32>,
}

#[wasm_bindgen]
impl Camera {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self { view: View::new([[0.0; 4]; 4]), blend: None }
    }

    /// `numbers` are a matrix of 16, by columns, and then the 4 of a tint.
    pub fn set(&mut self, numbers: &[f32], is_linear: bool, blend: Option<f32>) {
        if let &[a, b, c, d, tint] = numbers.as_chunks().0 {
            (self.view.clip_from_world, self.view.tint) = ([a, b, c, d], tint);
        }
        (self.view.is_linear, self.blend) = (is_linear, blend);
    }
}

#[wasm_bindgen]
impl Core {
    /// The context must not be lost.
    pub fn create_renderer(&mut self, gl: WebGl2RenderingContext, host: HostObjects, keeps_state: bool) -> Outcome {
        #[expect(clippy::arc_with_non_send_sync, reason = "the renderer takes an `Arc` on every platform")]
        let gl = Arc::new(glow::Context::from_webgl2_context(gl));
        let renderer = Renderer::for_webgl(gl, move |binding| host.bind_target(binding), keeps_state);
        outcome(renderer.map(|renderer| self.renderer = Some(renderer)))
    }

    /// Forgets the renderer, and frees its objects unless they have gone with their context.
    pub fn destroy_renderer(&mut self, is_lost: bool) {
        if let Some(renderer) = self.renderer.take().filter(|_| !is_lost) {
            // SAFETY: a WebGL context is always current.
            unsafe { renderer.destroy() }
        }
    }

    /// Draws one `instance`, or else the layers from `lowest` to `highest`.
    pub fn draw(&mut self, camera: &Camera, instance: Option<u64>, lowest: i32, highest: i32) {
        let Some(renderer) = &mut self.renderer else { return };
        // SAFETY: a WebGL context is always current.
        unsafe {
            renderer.prepare_from(&mut self.runtime, &camera.view, camera.blend);
            match instance {
                Some(id) => renderer.draw_instance(&camera.view, InstanceId::from_bits(id)),
                None => renderer.draw(&camera.view, lowest..=highest),
            }
        }
    }

    pub fn draw_calls(&self) -> usize {
        self.renderer.as_ref().map_or(0, Renderer::draw_calls)
    }

    /// Makes what a camera shows the default bounds. False if it shows no rectangle.
    pub fn follow(&mut self, camera: &Camera) -> bool {
        camera.view.area().is_some_and(|[corner, opposite]| self.runtime.set_default_bounds(corner, opposite).is_ok())
    }

    pub fn set_default_bounds(&mut self, left: f32, top: f32, right: f32, bottom: f32) -> Outcome {
        outcome(self.runtime.set_default_bounds([left, top], [right, bottom]))
    }

    pub fn set_view(&mut self, left: f32, top: f32, right: f32, bottom: f32) -> Outcome {
        outcome(self.runtime.set_view([left, top], [right, bottom]))
    }

    pub fn clear_view(&mut self) {
        self.runtime.clear_view();
    }

    pub fn set_order_by_emitter(&mut self, is_by_emitter: bool) {
        self.runtime.set_draw_order(if is_by_emitter { DrawOrder::Emitter } else { DrawOrder::Played });
    }
}
