//! The window's surface, and putting a frame and the controls on it.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use moonspark::{
    Frame,
    editor::{Editor, Shot},
    wgpu30::wgpu,
};
use winit::{event::WindowEvent, event_loop::OwnedDisplayHandle, window::Window};

use super::automation::Listing;
use crate::{
    canvas::{self, Canvas},
    gpu::Gpu,
};

pub struct Screen {
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    /// Whether the surface has been given `config`.
    configured: bool,
    instance: wgpu::Instance,
    pub gpu: Gpu,
    canvas: Canvas,
    input: egui_winit::State,
    painter: egui_wgpu::Renderer,
    listing: Option<Listing>,
    /// Why the device can no longer be used, once it can't.
    failure: Arc<OnceLock<String>>,
    pub window: Arc<Window>,
}

impl Screen {
    pub fn new(window: Arc<Window>, display: OwnedDisplayHandle) -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(display)));
        let surface = instance.create_surface(window.clone());
        // With no driver there is no surface either, and the adapter's error is the one that says what to do.
        let gpu = Gpu::new(&instance, surface.as_ref().ok())?;
        let surface = surface.context("can't draw to the window")?;
        let failure = Arc::new(OnceLock::new());
        let [on_loss, on_error] = [failure.clone(), failure.clone()];
        gpu.device.set_device_lost_callback(move |_, cause| _ = on_loss.set(format!("the device was lost: {cause}")));
        gpu.device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        let mut config =
            surface.get_default_config(&gpu.adapter, 1, 1).context("the graphics adapter can't draw to the window")?;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        config.format = surface
            .get_capabilities(&gpu.adapter)
            .formats
            .into_iter()
            .find(|format| plain.contains(format))
            .unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let context = Editor::context();
        let side = gpu.device.limits().max_texture_dimension_2d as usize;
        Ok(Self {
            listing: Listing::start(&context),
            canvas: Canvas::new(&gpu, config.format),
            input: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                &window,
                Some(window.scale_factor() as f32),
                None,
                Some(side),
            ),
            painter: egui_wgpu::Renderer::new(&gpu.device, config.format, Default::default()),
            surface,
            config,
            configured: false,
            instance,
            gpu,
            failure,
            window,
        })
    }

    /// `None` while it is minimised.
    pub fn logical_size(&self) -> Option<[f32; 2]> {
        let size = self.window.inner_size().to_logical::<f32>(self.window.scale_factor());
        (size.width > 0.0 && size.height > 0.0).then_some([size.width, size.height])
    }

    pub fn notice(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.window.request_redraw();
        }
    }

    pub fn lay_out(&mut self, contents: impl FnMut(&mut egui::Ui)) -> egui::FullOutput {
        let input = self.input.take_egui_input(&self.window);
        let mut output = self.input.egui_ctx().run_ui(input, contents);
        self.listing.iter_mut().for_each(|listing| listing.write(self.input.egui_ctx(), &output));
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        output
    }

    fn check_device(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| bail!("can't draw to the window: {cause}"))
    }

    /// The texture to draw to, unless the window can't be seen or is changing.
    fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let (size, most) = (self.window.inner_size(), self.gpu.device.limits().max_texture_dimension_2d);
        let size = (size.width.min(most), size.height.min(most));
        if size.0 == 0 || size.1 == 0 {
            return Ok(None);
        }
        if !self.configured || size != (self.config.width, self.config.height) {
            ((self.config.width, self.config.height), self.configured) = (size, true);
            self.surface.configure(&self.gpu.device, &self.config);
        }
        self.check_device()?;
        use wgpu::CurrentSurfaceTexture::*;
        match self.surface.get_current_texture() {
            Success(texture) | Suboptimal(texture) => return Ok(Some(texture)),
            Timeout | Occluded => {}
            Outdated => self.configured = false,
            Lost => (self.surface, self.configured) = (self.instance.create_surface(self.window.clone())?, false),
            Validation => bail!("the graphics driver refused to draw to the window"),
        }
        Ok(None)
    }

    /// False if there was nothing to draw to.
    pub fn present(&mut self, frame: &Frame, shot: Shot, mut ui: egui::FullOutput) -> Result<bool> {
        let texture = self.acquire()?;
        let Gpu { device, queue, .. } = &self.gpu;
        for (id, deltas) in ui.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.painter.update_texture(device, queue, id, delta));
        }
        let freed = std::mem::take(&mut ui.textures_delta.free);
        let shown = texture.map(|texture| {
            let (view, mut encoder) =
                (texture.texture.create_view(&Default::default()), device.create_command_encoder(&Default::default()));
            self.canvas.draw(&self.gpu, &mut encoder, frame, shot, &view);
            let shapes = self.input.egui_ctx().tessellate(ui.shapes, ui.pixels_per_point);
            let screen = egui_wgpu::ScreenDescriptor {
                size_in_pixels: [self.config.width, self.config.height],
                pixels_per_point: ui.pixels_per_point,
            };
            let uploads = self.painter.update_buffers(device, queue, &mut encoder, &shapes, &screen);
            self.painter.render(&mut canvas::begin_pass(&mut encoder, &view, wgpu::LoadOp::Load), &shapes, &screen);
            queue.submit(uploads.into_iter().chain([encoder.finish()]));
            self.window.pre_present_notify();
            queue.present(texture);
        });
        freed.iter().for_each(|id| self.painter.free_texture(id));
        Ok(shown.is_some())
    }
}
