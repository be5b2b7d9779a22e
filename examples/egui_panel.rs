//! An effect inside an egui panel, through a paint callback, beside sliders for its params. Drag to move it.
//!
//! `cargo run --example egui_panel [SCRIPT]`

mod window;

use std::collections::HashMap;

use egui_wgpu::{CallbackResources, CallbackTrait, ScreenDescriptor};
use moonspark::{
    EffectId, Event, Frame, InstanceId, ParamKind, Play, Runtime,
    wgpu30::{Renderer, Target, View, orthographic, wgpu},
};
use window::{Gpu, Turn};

/// Kept in egui's callback resources, where the callback finds it.
struct Drawing {
    frame: Frame,
    renderer: Renderer,
    view: View,
}

/// egui sets the viewport to the callback's rectangle. This puts the world's origin at its centre.
struct Paint {
    size: egui::Vec2,
}

impl CallbackTrait for Paint {
    fn prepare(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        if let Some(Drawing { frame, renderer, view }) = resources.get_mut() {
            renderer.prepare(device, queue, encoder, frame);
            view.set_camera(queue, orthographic(self.size / -2.0, self.size / 2.0));
        }
        Vec::new()
    }

    fn paint(&self, _: egui::PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, resources: &CallbackResources) {
        if let Some(Drawing { renderer, view, .. }) = resources.get() {
            renderer.draw(pass, view, ..);
        }
    }
}

struct App {
    runtime: Runtime,
    effect: EffectId,
    instance: InstanceId,
    /// What the sliders have been moved to.
    chosen: HashMap<String, f64>,
    /// The last error, until a good save.
    problem: String,
}

impl App {
    fn update(&mut self, dt: f32) -> window::Result {
        // Params belong to an instance, and one that finishes is replaced. A save may have removed a param.
        if let Some(mut instance) = self.runtime.instance(self.instance) {
            self.chosen.retain(|param, number| instance.set(param, *number).is_ok());
        }
        self.runtime.update(dt);
        for event in self.runtime.take_events() {
            match event {
                Event::Finished { .. } => self.instance = self.runtime.play(self.effect, Play::at([0.0, 0.0]))?,
                Event::Error { error, .. } => self.problem = error.to_string(),
                Event::Reloaded { .. } => self.problem.clear(),
                _ => {}
            }
        }
        Ok(())
    }

    fn sliders(&mut self, ui: &mut egui::Ui) {
        let params = self.runtime.effect(self.effect).map(|effect| effect.params().to_vec()).unwrap_or_default();
        for param in params {
            let ParamKind::Number { min: Some(min), max: Some(max), .. } = param.kind else { continue };
            let mut number = self.chosen.get(&param.name).copied().or(param.default.as_number()).unwrap_or(min);
            if ui.add(egui::Slider::new(&mut number, min..=max).text(&param.name)).changed() {
                self.chosen.insert(param.name, number);
            }
        }
        ui.colored_label(ui.visuals().error_fg_color, &self.problem);
    }

    fn canvas(&mut self, ui: &mut egui::Ui) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::drag());
        if let Some(mut instance) = self.runtime.instance(self.instance) {
            instance.set_bounds(rect.size() / -2.0, rect.size() / 2.0);
            if let Some(pointer) = response.interact_pointer_pos() {
                instance.move_to(pointer - rect.center());
            }
        }
        ui.painter().add(egui_wgpu::Callback::new_paint_callback(rect, Paint { size: rect.size() }));
    }

    fn show(&mut self, ui: &mut egui::Ui) {
        egui::Panel::left("params").exact_size(290.0).resizable(false).show(ui, |ui| self.sliders(ui));
        egui::CentralPanel::default()
            .show(ui, |ui| egui::Frame::dark_canvas(ui.style()).show(ui, |ui| self.canvas(ui)));
    }
}

fn main() {
    window::run("Effect in egui", |Gpu { device, queue, format, window }| {
        let mut runtime = Runtime::default();
        let effect = runtime.load(window::argument_or("scripts/fountain.lua"))?;
        let instance = runtime.play(effect, Play::at([0.0, 0.0]))?;
        let mut app = App { runtime, effect, instance, chosen: HashMap::new(), problem: String::new() };

        let egui = egui::Context::default();
        let mut input = egui_winit::State::new(egui.clone(), egui::ViewportId::ROOT, &window, None, None, None);
        let mut painter = egui_wgpu::Renderer::new(&device, format, Default::default());
        let renderer = Renderer::new(&device, &queue);
        let view = renderer.view(&device, Target::new(format));
        painter.callback_resources.insert(Drawing { frame: Frame::new(), renderer, view });

        Ok(move |turn: Turn| {
            app.update(turn.dt)?;
            if let Some(Drawing { frame, .. }) = painter.callback_resources.get_mut() {
                app.runtime.write_frame(frame);
            }

            // The rest is egui's usual frame, which eframe would do for you.
            for event in &turn.events {
                let _ = input.on_window_event(&window, event);
            }
            let mut output = egui.run_ui(input.take_egui_input(&window), |ui| app.show(ui));
            input.handle_platform_output(&window, output.platform_output);
            for (id, deltas) in output.textures_delta.set.drain() {
                deltas.iter().for_each(|delta| painter.update_texture(&device, &queue, id, delta));
            }
            let (pixels_per_point, texture) = (output.pixels_per_point, turn.output.texture());
            let shapes = egui.tessellate(output.shapes, pixels_per_point);
            let screen = ScreenDescriptor { size_in_pixels: [texture.width(), texture.height()], pixels_per_point };
            queue.submit(painter.update_buffers(&device, &queue, turn.encoder, &shapes, &screen));
            painter.render(&mut window::begin_pass(turn.encoder, turn.output), &shapes, &screen);
            std::mem::take(&mut output.textures_delta.free).iter().for_each(|id| painter.free_texture(id));
            Ok(())
        })
    });
}
