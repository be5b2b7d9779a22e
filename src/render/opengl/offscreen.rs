//! Textures that are drawn or copied to: the scene, canvases and the pictures of the glow.

use glow::*;

use super::{
    target::{BYTES, HALF_FLOATS, TextureFormat},
    textures::new_texture,
};
use crate::render::list::GlowPlan;

pub struct Offscreen {
    pub texture: Texture,
    pub framebuffer: Framebuffer,
    pub size: [u32; 2],
    pub format: TextureFormat,
}

impl Offscreen {
    /// `None` if the context can't draw to the format. It changes the framebuffer that is drawn to.
    pub unsafe fn new(gl: &Context, size: [u32; 2], format: TextureFormat) -> Option<Self> {
        let texture = new_texture(gl, size, format, None).ok()?;
        let new = Self { texture, framebuffer: gl.create_framebuffer().ok()?, size, format };
        gl.bind_framebuffer(DRAW_FRAMEBUFFER, Some(new.framebuffer));
        gl.framebuffer_texture_2d(DRAW_FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, Some(texture), 0);
        if gl.check_framebuffer_status(DRAW_FRAMEBUFFER) != FRAMEBUFFER_COMPLETE {
            new.delete(gl);
            return None;
        }
        Some(new)
    }

    /// OpenGL ES needs an extension to draw to floats. Bytes give the same picture up to white, with bands where it is faint.
    pub unsafe fn for_picture(gl: &Context, size: [u32; 2]) -> Option<Self> {
        Self::new(gl, size, HALF_FLOATS).or_else(|| Self::new(gl, size, BYTES))
    }

    pub unsafe fn delete(self, gl: &Context) {
        gl.delete_framebuffer(self.framebuffer);
        gl.delete_texture(self.texture);
    }
}

/// By [`Picture`](crate::render::list::Picture), once anything has glowed.
#[derive(Default)]
pub struct GlowPictures(pub Vec<Offscreen>);

impl GlowPictures {
    /// Makes them large enough. False if they can't be made.
    pub unsafe fn fit(&mut self, gl: &Context, plan: &GlowPlan) -> bool {
        if let Some(size) = plan.new_texture_size(self.0.first().map_or([0; 2], |picture| picture.size)) {
            self.0.drain(..).for_each(|picture| picture.delete(gl));
            self.0.extend((0..3).filter_map(|_| Offscreen::for_picture(gl, size)));
        }
        self.0.len() == 3
    }

    pub unsafe fn delete(self, gl: &Context) {
        self.0.into_iter().for_each(|picture| picture.delete(gl));
    }
}
