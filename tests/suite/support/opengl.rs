//! An OpenGL context with no window, and a framebuffer in it.

use std::sync::Arc;

use image::RgbaImage;
use khronos_egl as egl;
use moonspark::{
    Frame,
    opengl::{Renderer, View, glow, glow::HasContext},
};

/// Mesa's platform for a display that has no surfaces.
const SURFACELESS: u32 = 0x31dd;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    /// OpenGL 3.3, in its core profile.
    Core,
    /// OpenGL ES 3.0.
    Embedded,
}

/// Makes a context that is current on this thread from now on.
pub fn context(api: Api) -> Arc<glow::Context> {
    // SAFETY: the library is the system's EGL, and the context is current before anything is loaded from it.
    unsafe {
        let egl = egl::DynamicInstance::<egl::EGL1_5>::load_required().expect("`make test` installs EGL");
        let egl = Box::leak(Box::new(egl));
        let display = egl.get_platform_display(SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]).unwrap();
        egl.initialize(display).unwrap();
        let (kind, minor) = if api == Api::Core { (egl::OPENGL_API, 3) } else { (egl::OPENGL_ES_API, 0) };
        egl.bind_api(kind).unwrap();
        let config =
            egl.choose_first_config(display, &[egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::NONE]).unwrap().unwrap();
        let version = [egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, minor, egl::NONE];
        egl.make_current(display, None, None, Some(egl.create_context(display, config, None, &version).unwrap()))
            .unwrap();
        Arc::new(glow::Context::from_loader_function(|name| {
            egl.get_proc_address(name).map_or(std::ptr::null(), |it| it as _)
        }))
    }
}

/// A host on OpenGL. Its context must stay the thread's last.
pub struct GlScreen {
    pub gl: Arc<glow::Context>,
    pub renderer: Renderer,
    size: [i32; 2],
    /// The framebuffer that is drawn to, and the framebuffer that it is resolved to.
    framebuffers: [glow::Framebuffer; 2],
}

impl GlScreen {
    /// `format` has four bytes to a pixel.
    pub fn new(api: Api, size: [u32; 2], format: u32, samples: i32) -> Self {
        let (gl, size @ [width, height]) = (context(api), size.map(|side| side as i32));
        // SAFETY: the context is current.
        unsafe {
            let framebuffers = [samples, 0].map(|samples| {
                let (framebuffer, pixels) = (gl.create_framebuffer().unwrap(), gl.create_renderbuffer().unwrap());
                gl.bind_renderbuffer(glow::RENDERBUFFER, Some(pixels));
                gl.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, format, width, height);
                gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
                gl.framebuffer_renderbuffer(
                    glow::FRAMEBUFFER,
                    glow::COLOR_ATTACHMENT0,
                    glow::RENDERBUFFER,
                    Some(pixels),
                );
                framebuffer
            });
            if api == Api::Core {
                gl.enable(glow::FRAMEBUFFER_SRGB);
            }
            gl.viewport(0, 0, width, height);
            Self { renderer: Renderer::new(gl.clone()).unwrap(), gl, size, framebuffers }
        }
    }

    /// Clears the target, calls `draw`, and reads the picture.
    pub fn picture(&mut self, [r, g, b, a]: [f32; 4], draw: impl FnOnce(&mut Renderer)) -> RgbaImage {
        let (gl, [width, height]) = (&self.gl, self.size);
        let mut picture = RgbaImage::new(width as u32, height as u32);
        // SAFETY: the context is current.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffers[0]));
            gl.clear_color(r, g, b, a);
            gl.clear(glow::COLOR_BUFFER_BIT);
            draw(&mut self.renderer);
            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffers[0]));
            gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, Some(self.framebuffers[1]));
            gl.blit_framebuffer(0, 0, width, height, 0, 0, width, height, glow::COLOR_BUFFER_BIT, glow::NEAREST);
            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffers[1]));
            gl.read_pixels(
                0,
                0,
                width,
                height,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                glow::PixelPackData::Slice(Some(&mut picture)),
            );
            assert_eq!(gl.get_error(), glow::NO_ERROR);
        }
        image::imageops::flip_vertical(&picture)
    }

    pub fn draw(&mut self, frame: &Frame, view: View, background: [f32; 4]) -> RgbaImage {
        // SAFETY: the context is current.
        self.picture(background, |renderer| unsafe {
            renderer.prepare(frame);
            renderer.draw(&view, ..);
        })
    }
}
