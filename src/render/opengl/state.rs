//! Saves and restores all of the host's state that the renderer changes.

use glow::*;

use super::programs::{BLOCKS, UNITS};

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

pub struct HostState {
    program: Option<Program>,
    vertex_array: Option<VertexArray>,
    /// Those bound for arrays, for uniforms and for unpacking pixels.
    buffers: [Option<Buffer>; 3],
    /// The buffer, start and size at each binding of a uniform block.
    blocks: [[i64; 3]; BLOCKS.len()],
    active_unit: u32,
    units: [(Option<Texture>, Option<Sampler>); UNITS],
    pub draw_framebuffer: Option<Framebuffer>,
    read_framebuffer: Option<Framebuffer>,
    viewport: [i32; 4],
    enabled: [bool; CAPABILITIES.len()],
    /// The four factors, and then the two equations.
    blending: [u32; 6],
    blend_color: [f32; 4],
    color_mask: [bool; 4],
    depth_mask: bool,
    unpacking: [i32; UNPACKING.len()],
}

impl HostState {
    /// Saves the state, and then sets the state for uploading pixels.
    pub unsafe fn take(gl: &Context) -> Self {
        let number = |name| gl.get_parameter_i32(name) as u32;
        let block = |index| {
            [UNIFORM_BUFFER_BINDING, UNIFORM_BUFFER_START, UNIFORM_BUFFER_SIZE]
                .map(|name| gl.get_parameter_indexed_i64(name, index as u32))
        };
        let unit = |unit| {
            gl.active_texture(TEXTURE0 + unit as u32);
            (gl.get_parameter_texture(TEXTURE_BINDING_2D), gl.get_parameter_sampler(SAMPLER_BINDING))
        };
        let mut state = Self {
            program: gl.get_parameter_program(CURRENT_PROGRAM),
            vertex_array: gl.get_parameter_vertex_array(VERTEX_ARRAY_BINDING),
            buffers: [ARRAY_BUFFER_BINDING, UNIFORM_BUFFER_BINDING, PIXEL_UNPACK_BUFFER_BINDING]
                .map(|name| gl.get_parameter_buffer(name)),
            blocks: std::array::from_fn(block),
            active_unit: number(ACTIVE_TEXTURE),
            units: std::array::from_fn(unit),
            draw_framebuffer: gl.get_parameter_framebuffer(DRAW_FRAMEBUFFER_BINDING),
            read_framebuffer: gl.get_parameter_framebuffer(READ_FRAMEBUFFER_BINDING),
            viewport: [0; 4],
            enabled: std::array::from_fn(|at| capabilities(gl).get(at).is_some_and(|&it| gl.is_enabled(it))),
            blending: [
                BLEND_SRC_RGB,
                BLEND_DST_RGB,
                BLEND_SRC_ALPHA,
                BLEND_DST_ALPHA,
                BLEND_EQUATION_RGB,
                BLEND_EQUATION_ALPHA,
            ]
            .map(number),
            blend_color: [0.0; 4],
            color_mask: gl.get_parameter_bool_array(COLOR_WRITEMASK),
            depth_mask: gl.get_parameter_bool(DEPTH_WRITEMASK),
            unpacking: UNPACKING.map(|(name, _)| gl.get_parameter_i32(name)),
        };
        gl.get_parameter_i32_slice(VIEWPORT, &mut state.viewport);
        gl.get_parameter_f32_slice(BLEND_COLOR, &mut state.blend_color);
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
        let ([x, y, width, height], [red, green, blue, alpha]) = (self.viewport, self.color_mask);
        gl.bind_framebuffer(DRAW_FRAMEBUFFER, self.draw_framebuffer);
        gl.viewport(x, y, width, height);
        gl.color_mask(red, green, blue, alpha);
    }

    pub unsafe fn restore(&self, gl: &Context) {
        gl.use_program(self.program);
        gl.bind_vertex_array(self.vertex_array);
        #[cfg(not(target_family = "wasm"))]
        for (index, [name, start, size]) in (0..).zip(self.blocks) {
            match std::num::NonZero::new(name as u32).map(NativeBuffer) {
                buffer @ Some(_) if size > 0 => {
                    gl.bind_buffer_range(UNIFORM_BUFFER, index, buffer, start as i32, size as i32)
                }
                buffer => gl.bind_buffer_base(UNIFORM_BUFFER, index, buffer),
            }
        }
        for (target, buffer) in [ARRAY_BUFFER, UNIFORM_BUFFER, PIXEL_UNPACK_BUFFER].into_iter().zip(self.buffers) {
            gl.bind_buffer(target, buffer);
        }
        for (unit, (texture, sampler)) in (0..).zip(self.units) {
            gl.active_texture(TEXTURE0 + unit);
            gl.bind_texture(TEXTURE_2D, texture);
            gl.bind_sampler(unit, sampler);
        }
        gl.active_texture(self.active_unit);
        self.restore_target(gl);
        gl.bind_framebuffer(READ_FRAMEBUFFER, self.read_framebuffer);
        capabilities(gl).iter().zip(self.enabled).for_each(|(&capability, was)| set_enabled(gl, capability, was));
        let [source, target, source_alpha, target_alpha, equation, alpha_equation] = self.blending;
        gl.blend_func_separate(source, target, source_alpha, target_alpha);
        gl.blend_equation_separate(equation, alpha_equation);
        let [red, green, blue, alpha] = self.blend_color;
        gl.blend_color(red, green, blue, alpha);
        gl.depth_mask(self.depth_mask);
        UNPACKING.into_iter().zip(self.unpacking).for_each(|((name, _), value)| gl.pixel_store_i32(name, value));
    }
}
