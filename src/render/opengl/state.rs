//! Saves and restores all of the host's state that the renderer changes.

use glow::*;

use super::{Bindings, Host};

/// How pixels are laid out in memory, with the values that the renderer uploads by.
const UNPACKING: [(u32, i32); 4] =
    [(UNPACK_ALIGNMENT, 4), (UNPACK_ROW_LENGTH, 0), (UNPACK_SKIP_PIXELS, 0), (UNPACK_SKIP_ROWS, 0)];
/// The last two exist only in desktop OpenGL.
const CAPABILITIES: [u32; 7] =
    [BLEND, CULL_FACE, SCISSOR_TEST, SAMPLE_ALPHA_TO_COVERAGE, DITHER, FRAMEBUFFER_SRGB, PRIMITIVE_RESTART];

fn capabilities(gl: &Context) -> &'static [u32] {
    &CAPABILITIES[..CAPABILITIES.len() - if gl.version().is_embedded { 2 } else { 0 }]
}

pub unsafe fn set_enabled(gl: &Context, capability: u32, is_enabled: bool) {
    if is_enabled { gl.enable(capability) } else { gl.disable(capability) }
}

/// The state that a browser is slow to tell.
struct Settings {
    /// The four factors, and then the two equations.
    blending: [u32; 6],
    blend_color: [f32; 4],
    color_mask: [bool; 4],
    depth_mask: bool,
    unpacking: [i32; UNPACKING.len()],
}

impl Settings {
    /// Those of a new context.
    fn initial() -> Self {
        Self {
            blending: [ONE, ZERO, ONE, ZERO, FUNC_ADD, FUNC_ADD],
            blend_color: [0.0; 4],
            color_mask: [true; 4],
            depth_mask: true,
            unpacking: UNPACKING.map(|(_, value)| value),
        }
    }

    unsafe fn read(gl: &Context) -> Self {
        let mut blend_color = [0.0; 4];
        gl.get_parameter_f32_slice(BLEND_COLOR, &mut blend_color);
        Self {
            blending: [
                BLEND_SRC_RGB,
                BLEND_DST_RGB,
                BLEND_SRC_ALPHA,
                BLEND_DST_ALPHA,
                BLEND_EQUATION_RGB,
                BLEND_EQUATION_ALPHA,
            ]
            .map(|name| gl.get_parameter_i32(name) as u32),
            blend_color,
            color_mask: gl.get_parameter_bool_array(COLOR_WRITEMASK),
            depth_mask: gl.get_parameter_bool(DEPTH_WRITEMASK),
            unpacking: UNPACKING.map(|(name, _)| gl.get_parameter_i32(name)),
        }
    }
}

pub struct HostState {
    pub bindings: Bindings,
    viewport: [i32; 4],
    enabled: [bool; CAPABILITIES.len()],
    settings: Settings,
}

impl HostState {
    /// Saves the state, and then sets the state for uploading pixels.
    pub unsafe fn take(gl: &Context, host: &Host) -> Self {
        let mut state = Self {
            bindings: Bindings::take(gl, host),
            viewport: [0; 4],
            enabled: std::array::from_fn(|at| capabilities(gl).get(at).is_some_and(|&it| gl.is_enabled(it))),
            settings: if host.keeps_state() { Settings::read(gl) } else { Settings::initial() },
        };
        gl.get_parameter_i32_slice(VIEWPORT, &mut state.viewport);
        gl.bind_buffer(PIXEL_UNPACK_BUFFER, None);
        UNPACKING.into_iter().for_each(|(name, value)| gl.pixel_store_i32(name, value));
        state
    }

    /// Sets the state for drawing to a texture of the renderer's own, or for copying to one.
    pub unsafe fn set_for_own_target(&self, gl: &Context) {
        capabilities(gl).iter().for_each(|&capability| set_enabled(gl, capability, capability == BLEND));
        gl.color_mask(true, true, true, true);
    }

    /// Sets the state for drawing to the host's target, whose scissor, dithering, encoding and colour mask apply.
    pub unsafe fn set_for_hosts_target(&self, gl: &Context) {
        for (&capability, was_enabled) in capabilities(gl).iter().zip(self.enabled) {
            let is_the_hosts = matches!(capability, SCISSOR_TEST | DITHER | FRAMEBUFFER_SRGB);
            set_enabled(gl, capability, capability == BLEND || is_the_hosts && was_enabled);
        }
        self.restore_target(gl);
        gl.depth_mask(false);
    }

    unsafe fn restore_target(&self, gl: &Context) {
        let ([x, y, width, height], [red, green, blue, alpha]) = (self.viewport, self.settings.color_mask);
        self.bindings.bind_target(gl, DRAW_FRAMEBUFFER);
        gl.viewport(x, y, width, height);
        gl.color_mask(red, green, blue, alpha);
    }

    pub unsafe fn restore(&self, gl: &Context) {
        self.bindings.restore(gl);
        self.restore_target(gl);
        capabilities(gl).iter().zip(self.enabled).for_each(|(&capability, was)| set_enabled(gl, capability, was));
        let [source, target, source_alpha, target_alpha, equation, alpha_equation] = self.settings.blending;
        gl.blend_func_separate(source, target, source_alpha, target_alpha);
        gl.blend_equation_separate(equation, alpha_equation);
        let [red, green, blue, alpha] = self.settings.blend_color;
        gl.blend_color(red, green, blue, alpha);
        gl.depth_mask(self.settings.depth_mask);
        UNPACKING
            .into_iter()
            .zip(self.settings.unpacking)
            .for_each(|((name, _), value)| gl.pixel_store_i32(name, value));
    }
}
