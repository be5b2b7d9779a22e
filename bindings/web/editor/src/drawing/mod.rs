//! Draws frames over a background and through bloom with WebGL 2, for the stage and for exports alike.
//!
//! A WebGL context is always current, and checks every call, so the OpenGL calls here ask nothing more of their callers.

mod bloom;
mod surface;

use std::{cell::Cell, rc::Rc, sync::Arc};

use anyhow::Result;
use moonspark::{
    Frame,
    catalog::Presentation,
    editor::Shot,
    opengl::{
        Renderer, View,
        glow::{self, HasContext},
        orthographic,
    },
    recording::{RgbaImage, straighten},
};

use self::{bloom::Bloom, surface::Surface};

/// A part of a framebuffer, or of the page's canvas.
#[derive(Clone, Copy)]
pub struct Target {
    pub framebuffer: Option<glow::Framebuffer>,
    /// The left, bottom, width and height.
    pub viewport: [i32; 4],
}

pub struct Canvas {
    gl: Arc<glow::Context>,
    /// `None` only while it is being dropped.
    renderer: Option<Renderer>,
    bloom: Bloom,
    /// What effects are drawn to, before bloom.
    scene: Option<Surface>,
    /// The scene's framebuffer, which the renderer binds again after it has drawn to its own.
    framebuffer: Rc<Cell<Option<glow::Framebuffer>>>,
}

/// A game's target has bytes, so light that piles up stops at white. A preview's has room above white, for bloom.
fn scene_format(Presentation { no_preview, linear }: Presentation) -> u32 {
    match (no_preview, linear) {
        (false, _) => glow::RGBA16F,
        (true, false) => glow::RGBA8,
        (true, true) => glow::SRGB8_ALPHA8,
    }
}

impl Canvas {
    pub fn new(gl: Arc<glow::Context>) -> Result<Self> {
        let framebuffer = Rc::new(Cell::new(None));
        let (context, bound) = (gl.clone(), framebuffer.clone());
        // SAFETY: a WebGL context is always current.
        let bind_scene = move |binding| unsafe { context.bind_framebuffer(binding, bound.get()) };
        let renderer = Renderer::for_webgl(gl.clone(), bind_scene, false)?;
        Ok(Self { renderer: Some(renderer), bloom: Bloom::new(gl.clone())?, scene: None, framebuffer, gl })
    }

    pub fn is_of(&self, gl: &Arc<glow::Context>) -> bool {
        Arc::ptr_eq(&self.gl, gl)
    }

    /// Draws a frame at a size in pixels, and stretches it over the target.
    pub fn draw(&mut self, frame: &Frame, shot: Shot, size: [u32; 2], target: Target) -> Result<()> {
        let Self { gl, renderer: Some(renderer), bloom, scene, framebuffer } = self else { return Ok(()) };
        let scene = Surface::fit(scene, gl, size, scene_format(shot.presentation))?;
        framebuffer.set(scene.target().framebuffer);
        let mut view = View::new(orthographic(shot.corners[0], shot.corners[1]));
        view.is_linear = shot.presentation.linear;
        let [r, g, b, a] = shot.clear_color().map(|channel| channel as f32);
        // SAFETY: a WebGL context is always current.
        unsafe {
            gl.disable(glow::SCISSOR_TEST);
            scene.target().bind(gl);
            gl.clear_color(r, g, b, a);
            gl.clear(glow::COLOR_BUFFER_BIT);
            renderer.prepare(frame);
            renderer.draw(&view, ..);
            // The renderer leaves its samplers bound, and they would override the filters of the bloom's and egui's textures.
            (0..Renderer::TEXTURE_UNITS as u32).for_each(|unit| gl.bind_sampler(unit, None));
        }
        bloom.apply(scene, shot, target)
    }

    /// A picture with straight alpha.
    pub fn take_picture(&mut self, frame: &Frame, shot: Shot, size: [u32; 2]) -> Result<RgbaImage> {
        let output = Surface::new(&self.gl, size, glow::RGBA8)?;
        let drawn = self.draw(frame, shot, size, output.target());
        let ([width, height], mut bytes) = (size, vec![0; 4 * (size[0] * size[1]) as usize]);
        // SAFETY: a WebGL context is always current, and checks that the pixels fit the slice.
        unsafe {
            let pixels = glow::PixelPackData::Slice(Some(&mut bytes));
            self.gl.read_pixels(0, 0, width as i32, height as i32, glow::RGBA, glow::UNSIGNED_BYTE, pixels);
            self.gl.bind_framebuffer(glow::FRAMEBUFFER, None);
        }
        let pixels = bytes.as_chunks::<4>().0;
        let from_the_top = |x, y| straighten(pixels[((height - 1 - y) * width + x) as usize]).into();
        drawn.map(|()| RgbaImage::from_fn(width, height, from_the_top))
    }
}

impl Target {
    fn bind(self, gl: &glow::Context) {
        let [left, bottom, width, height] = self.viewport;
        // SAFETY: a WebGL context is always current.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, self.framebuffer);
            gl.viewport(left, bottom, width, height);
        }
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        // SAFETY: a WebGL context is always current, and ignores calls once it is lost.
        self.renderer.take().into_iter().for_each(|renderer| unsafe { renderer.destroy() });
    }
}
