//! What any wgpu program has before it has effects: a window, a device and a loop. Nothing here is Moonspark's.

// No one example uses all of it.
#![allow(dead_code)]

use std::{path::PathBuf, sync::Arc, time::Instant};

use moonspark::wgpu30::wgpu;
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The window's size when it opens, in logical pixels.
pub const SIZE: [f32; 2] = [960.0, 540.0];

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The window's.
    pub format: wgpu::TextureFormat,
    pub window: Arc<Window>,
}

/// One turn of the loop. What is recorded in `encoder` is then submitted, and `output` shown.
pub struct Turn<'a> {
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub output: &'a wgpu::TextureView,
    /// In logical pixels.
    pub size: [f32; 2],
    /// Seconds since the last turn.
    pub dt: f32,
    /// What has happened since the last turn.
    pub events: Vec<WindowEvent>,
}

/// The path given on the command line, or else `shipped` in the repository.
pub fn argument_or(shipped: &str) -> PathBuf {
    std::env::args_os().nth(1).map_or_else(|| [env!("CARGO_MANIFEST_DIR"), shipped].iter().collect(), PathBuf::from)
}

/// Begins a pass that clears `view` to black.
pub fn begin_pass(encoder: &mut wgpu::CommandEncoder, view: &wgpu::TextureView) -> wgpu::RenderPass<'static> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() }).forget_lifetime()
}

/// Opens a window and calls `start`, then calls what that returns once a frame until the window is closed.
pub fn run<Draw: FnMut(Turn) -> Result>(title: &str, start: impl FnOnce(Gpu) -> Result<Draw>) {
    let mut app = App { title, start: Some(start), open: None, result: Ok(()) };
    let ran = EventLoop::new().and_then(|event_loop| event_loop.run_app(&mut app));
    if let Err(error) = ran.map_err(Into::into).and(app.result) {
        eprintln!("{error:#}");
        std::process::exit(1);
    }
}

struct Screen {
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    instance: wgpu::Instance,
    gpu: Gpu,
    events: Vec<WindowEvent>,
    last_turn: Option<Instant>,
}

impl Screen {
    fn open(event_loop: &ActiveEventLoop, title: &str) -> Result<Self> {
        let attributes = Window::default_attributes().with_title(title).with_inner_size(LogicalSize::<f32>::from(SIZE));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let named = pollster::block_on(wgpu::util::initialize_adapter_from_env(&instance, Some(&surface)));
        let adapter = named.or_else(|_| pollster::block_on(instance.request_adapter(&options)))?;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        let mut config = surface.get_default_config(&adapter, 0, 0).ok_or("the adapter can't draw to the window")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        if surface.get_capabilities(&adapter).formats.contains(&config.format.remove_srgb_suffix()) {
            config.format = config.format.remove_srgb_suffix();
        }
        let gpu = Gpu { device, queue, format: config.format, window };
        Ok(Self { surface, config, instance, gpu, events: Vec::new(), last_turn: None })
    }

    /// The texture to draw to, unless the window is hidden or changing.
    fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        use wgpu::CurrentSurfaceTexture::*;
        let size = self.gpu.window.inner_size();
        if size.width == 0 || size.height == 0 {
            return Ok(None);
        }
        if (size.width, size.height) != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = size.into();
            self.surface.configure(&self.gpu.device, &self.config);
        }
        match self.surface.get_current_texture() {
            Success(texture) | Suboptimal(texture) => return Ok(Some(texture)),
            Timeout | Occluded => return Ok(None),
            Outdated => {}
            Lost => self.surface = self.instance.create_surface(self.gpu.window.clone())?,
            Validation => return Err("the driver refused to draw to the window".into()),
        }
        self.surface.configure(&self.gpu.device, &self.config);
        Ok(None)
    }

    fn redraw(&mut self, draw: impl FnOnce(Turn) -> Result) -> Result {
        self.gpu.window.request_redraw();
        let Some(texture) = self.acquire()? else { return Ok(()) };
        let (Gpu { device, queue, window, .. }, now) = (&self.gpu, Instant::now());
        let mut encoder = device.create_command_encoder(&Default::default());
        draw(Turn {
            encoder: &mut encoder,
            output: &texture.texture.create_view(&Default::default()),
            size: window.inner_size().to_logical::<f32>(window.scale_factor()).into(),
            dt: self.last_turn.replace(now).map_or(0.0, |last| (now - last).as_secs_f32()),
            events: std::mem::take(&mut self.events),
        })?;
        queue.submit([encoder.finish()]);
        window.pre_present_notify();
        queue.present(texture);
        Ok(())
    }
}

struct App<'a, Start, Draw> {
    title: &'a str,
    start: Option<Start>,
    open: Option<(Screen, Draw)>,
    result: Result,
}

impl<Start: FnOnce(Gpu) -> Result<Draw>, Draw: FnMut(Turn) -> Result> ApplicationHandler for App<'_, Start, Draw> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some(start) = self.start.take() else { return };
        self.result = Screen::open(event_loop, self.title).and_then(|screen| {
            let draw = start(screen.gpu.clone())?;
            screen.gpu.window.request_redraw();
            self.open = Some((screen, draw));
            Ok(())
        });
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((screen, draw)) = &mut self.open else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested if self.result.is_ok() => self.result = screen.redraw(draw),
            event => screen.events.push(event),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.result.is_err() {
            event_loop.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // A surface can't outlive the connection to its display.
        self.open = None;
    }
}
