//! Finds out what the host is drawing to.

use glow::*;

use crate::render::list::{Encoding, PixelRect};

/// A texture's internal format, and a format and a type that pixels for it may have.
pub type TextureFormat = [u32; 3];

pub const BYTES: TextureFormat = [RGBA8, RGBA, UNSIGNED_BYTE];
pub const HALF_FLOATS: TextureFormat = [RGBA16F, RGBA, HALF_FLOAT];

pub struct Target {
    pub(super) viewport: [i32; 4],
    pub(super) encoding: Encoding,
    /// Whether it is a texture or a page's canvas with alpha, which may be laid over something else.
    pub(super) is_transparent: bool,
    /// Whether it is a page's canvas.
    pub(super) is_canvas: bool,
    /// The buffer that is drawn to, for `read_buffer`.
    pub(super) buffer: u32,
    /// The format of a texture that it can be copied to. A multisampled target allows no format but its own.
    pub(super) format: Option<TextureFormat>,
}

impl Target {
    /// `None` if there is nothing to draw to. `is_linear` is the host's word.
    pub(super) unsafe fn bound(gl: &Context, is_linear: bool) -> Option<Self> {
        let mut viewport = [0; 4];
        gl.get_parameter_i32_slice(VIEWPORT, &mut viewport);
        let (buffer, is_embedded) = (gl.get_parameter_i32(DRAW_BUFFER0) as u32, gl.version().is_embedded);
        let is_window = !(COLOR_ATTACHMENT0..=COLOR_ATTACHMENT31).contains(&buffer);
        let attachment = match buffer {
            NONE => return None,
            BACK if !is_embedded => BACK_LEFT,
            FRONT | LEFT | FRONT_AND_BACK => FRONT_LEFT,
            buffer => buffer,
        };
        let ask = |name| gl.get_framebuffer_attachment_parameter_i32(DRAW_FRAMEBUFFER, attachment, name) as u32;
        if viewport[2] <= 0 || viewport[3] <= 0 || ask(FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == NONE {
            return None;
        }
        let is_float = ask(FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == FLOAT;
        let is_srgb =
            ask(FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == SRGB && (is_embedded || gl.is_enabled(FRAMEBUFFER_SRGB));
        let bits =
            [FRAMEBUFFER_ATTACHMENT_RED_SIZE, FRAMEBUFFER_ATTACHMENT_BLUE_SIZE, FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE]
                .map(ask);
        let format = match (is_float, bits) {
            (false, [8, 8, _]) if is_srgb => Some([SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE]),
            (false, [8, 8, 8]) => Some(BYTES),
            (false, [8, 8, 0]) => Some([RGB8, RGB, UNSIGNED_BYTE]),
            (false, [10, 10, _]) => Some([RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV]),
            (false, [16, 16, _]) => Some([RGBA16, RGBA, UNSIGNED_SHORT]),
            (false, [5, 5, 0]) if is_embedded => Some([RGB565, RGB, UNSIGNED_SHORT_5_6_5]),
            (false, [5, 5, _]) => Some([RGB5_A1, RGBA, UNSIGNED_SHORT_5_5_5_1]),
            (false, [4, 4, _]) => Some([RGBA4, RGBA, UNSIGNED_SHORT_4_4_4_4]),
            (true, [11, 10, 0]) => Some([R11F_G11F_B10F, RGB, FLOAT]),
            (true, [16, 16, _]) => Some(HALF_FLOATS),
            (true, [32, 32, _]) => Some([RGBA32F, RGBA, FLOAT]),
            _ => None,
        };
        let encoding = Encoding { is_linear: is_linear || is_srgb, is_float };
        let is_canvas = is_window && cfg!(target_family = "wasm");
        let is_transparent = (is_canvas || !is_window) && bits[2] > 0;
        Some(Self { viewport, encoding, is_transparent, is_canvas, buffer, format })
    }

    /// The part of the viewport that can have pixels.
    pub(super) fn area(&self) -> PixelRect {
        let [x, y, width, height] = self.viewport;
        PixelRect {
            corner: [x, y].map(|it| it.max(0) as u32),
            size: [width + x.min(0), height + y.min(0)].map(|it| it.max(0) as u32),
        }
    }
}
