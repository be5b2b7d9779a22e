//! Saves and restores the objects that a host has bound in OpenGL. `webgl.rs` takes this file's place in a browser.

use glow::*;

use super::programs::{BLOCKS, UNITS};

/// What the renderer has been told of its host. In OpenGL, it can ask the context for everything.
#[derive(Clone)]
pub struct Host;

impl Host {
    pub fn keeps_state(&self) -> bool {
        true
    }
}

pub struct Bindings {
    program: Option<Program>,
    vertex_array: Option<VertexArray>,
    /// Those bound for arrays, for uniforms and for unpacking pixels.
    buffers: [Option<Buffer>; 3],
    /// The buffer, start and size at each binding of a uniform block.
    blocks: [[i64; 3]; BLOCKS.len()],
    active_unit: u32,
    units: [(Option<Texture>, Option<Sampler>); UNITS],
    draw_framebuffer: Option<Framebuffer>,
    read_framebuffer: Option<Framebuffer>,
}

impl Bindings {
    pub unsafe fn take(gl: &Context, _: &Host) -> Self {
        let block = |index| {
            [UNIFORM_BUFFER_BINDING, UNIFORM_BUFFER_START, UNIFORM_BUFFER_SIZE]
                .map(|name| gl.get_parameter_indexed_i64(name, index as u32))
        };
        let unit = |unit| {
            gl.active_texture(TEXTURE0 + unit as u32);
            (gl.get_parameter_texture(TEXTURE_BINDING_2D), gl.get_parameter_sampler(SAMPLER_BINDING))
        };
        Self {
            program: gl.get_parameter_program(CURRENT_PROGRAM),
            vertex_array: gl.get_parameter_vertex_array(VERTEX_ARRAY_BINDING),
            buffers: [ARRAY_BUFFER_BINDING, UNIFORM_BUFFER_BINDING, PIXEL_UNPACK_BUFFER_BINDING]
                .map(|name| gl.get_parameter_buffer(name)),
            blocks: std::array::from_fn(block),
            active_unit: gl.get_parameter_i32(ACTIVE_TEXTURE) as u32,
            units: std::array::from_fn(unit),
            draw_framebuffer: gl.get_parameter_framebuffer(DRAW_FRAMEBUFFER_BINDING),
            read_framebuffer: gl.get_parameter_framebuffer(READ_FRAMEBUFFER_BINDING),
        }
    }

    /// Binds the framebuffer that the host draws to, as `DRAW_FRAMEBUFFER` or as `READ_FRAMEBUFFER`.
    pub unsafe fn bind_target(&self, gl: &Context, binding: u32) {
        gl.bind_framebuffer(binding, self.draw_framebuffer);
    }

    pub unsafe fn restore(&self, gl: &Context) {
        gl.use_program(self.program);
        gl.bind_vertex_array(self.vertex_array);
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
        gl.bind_framebuffer(READ_FRAMEBUFFER, self.read_framebuffer);
    }
}
