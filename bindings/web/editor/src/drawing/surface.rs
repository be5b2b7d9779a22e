//! A texture that can be drawn to.

use std::sync::Arc;

use anyhow::{Error, Result};
use moonspark::opengl::glow::{self, HasContext};

use super::Target;

pub struct Surface {
    gl: Arc<glow::Context>,
    pub texture: glow::Texture,
    framebuffer: glow::Framebuffer,
    pub size: [u32; 2],
    /// The internal format that was asked for.
    format: u32,
}

impl Surface {
    /// A browser that can't draw to floats is given bytes, so nothing is brighter than white and nothing blooms.
    pub fn new(gl: &Arc<glow::Context>, size: [u32; 2], format: u32) -> Result<Self> {
        let extensions = gl.supported_extensions();
        let has_floats =
            ["EXT_color_buffer_float", "EXT_color_buffer_half_float"].iter().any(|&it| extensions.contains(it));
        let stored = if format == glow::RGBA16F && !has_floats { glow::RGBA8 } else { format };
        // SAFETY: a WebGL context is always current.
        unsafe {
            let (texture, framebuffer) =
                (gl.create_texture().map_err(Error::msg)?, gl.create_framebuffer().map_err(Error::msg)?);
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.tex_storage_2d(glow::TEXTURE_2D, 1, stored, size[0] as i32, size[1] as i32);
            let sampling = [
                (glow::TEXTURE_MIN_FILTER, glow::LINEAR),
                (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
                (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
            ];
            sampling.into_iter().for_each(|(name, value)| gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32));
            gl.bind_texture(glow::TEXTURE_2D, None);
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(texture), 0);
            Ok(Self { gl: gl.clone(), texture, framebuffer, size, format })
        }
    }

    /// The surface in a slot, which is made anew unless it has this size and format.
    pub fn fit<'a>(
        slot: &'a mut Option<Self>,
        gl: &Arc<glow::Context>,
        size: [u32; 2],
        format: u32,
    ) -> Result<&'a Self> {
        let kept = slot.take().filter(|surface| (surface.size, surface.format) == (size, format));
        Ok(slot.insert(kept.map_or_else(|| Self::new(gl, size, format), Ok)?))
    }

    pub fn target(&self) -> Target {
        Target { framebuffer: Some(self.framebuffer), viewport: [0, 0, self.size[0] as i32, self.size[1] as i32] }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: a WebGL context is always current, and ignores calls once it is lost.
        unsafe {
            self.gl.delete_framebuffer(self.framebuffer);
            self.gl.delete_texture(self.texture);
        }
    }
}
