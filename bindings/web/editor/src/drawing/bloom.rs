//! The bloom pass. Its shaders are the desktop's, which the build script translates.

use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use moonspark::{
    editor::{BloomLevels, Shot},
    opengl::glow::{self, HasContext},
};

use super::{Surface, Target};

macro_rules! glsl {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".glsl"))
    };
}

#[derive(Clone, Copy)]
enum Pass {
    Gather,
    Shrink,
    Spread,
    Finish,
    FinishLinear,
}

/// The fragment shader of each [`Pass`].
const SHADERS: [&str; 5] = [glsl!("gather"), glsl!("shrink"), glsl!("spread"), glsl!("finish"), glsl!("finish_linear")];

pub struct Bloom {
    gl: Arc<glow::Context>,
    /// By [`Pass`].
    programs: Vec<glow::Program>,
    settings: glow::Buffer,
    /// Each halving of the scene.
    levels: Vec<Option<Surface>>,
}

impl Bloom {
    pub fn new(gl: Arc<glow::Context>) -> Result<Self> {
        let programs = SHADERS.iter().map(|shader| link(&gl, shader)).collect::<Result<_>>()?;
        // SAFETY: a WebGL context is always current.
        let settings = unsafe { gl.create_buffer() }.map_err(Error::msg)?;
        Ok(Self { gl, programs, settings, levels: Vec::new() })
    }

    /// Replaces the target with the scene plus its glow, and leaves the target bound.
    pub fn apply(&mut self, scene: &Surface, shot: Shot, target: Target) -> Result<()> {
        let Self { gl, programs, settings, levels: slots } = self;
        let levels = BloomLevels::new(scene.size[0] as f32 / (shot.corners[1][0] - shot.corners[0][0]));
        let (strength, mut chain) = (shot.drawn_bloom(), vec![scene]);
        if strength > 0.0 {
            slots.resize_with(levels.sizes(scene.size).len(), || None);
            for (slot, size) in slots.iter_mut().zip(levels.sizes(scene.size)) {
                chain.push(Surface::fit(slot, gl, size, glow::RGBA16F)?);
            }
        }
        // SAFETY: a WebGL context is always current.
        unsafe {
            let draw = |pass: Pass, source: &Surface, target: Target| {
                target.bind(gl);
                gl.use_program(Some(programs[pass as usize]));
                gl.bind_texture(glow::TEXTURE_2D, Some(source.texture));
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            };
            let bind_glow = |texture| {
                gl.active_texture(glow::TEXTURE1);
                gl.bind_texture(glow::TEXTURE_2D, texture);
                gl.active_texture(glow::TEXTURE0);
            };
            gl.bind_vertex_array(None);
            gl.bind_buffer_base(glow::UNIFORM_BUFFER, 0, Some(*settings));
            let values = BloomLevels::settings(strength);
            gl.buffer_data_u8_slice(glow::UNIFORM_BUFFER, bytemuck::bytes_of(&values), glow::DYNAMIC_DRAW);
            bind_glow(None);
            gl.disable(glow::BLEND);
            for level in 1..chain.len() {
                draw(if level == 1 { Pass::Gather } else { Pass::Shrink }, chain[level - 1], chain[level].target());
            }
            gl.enable(glow::BLEND);
            gl.blend_equation(glow::FUNC_ADD);
            gl.blend_func_separate(glow::CONSTANT_COLOR, glow::ONE_MINUS_CONSTANT_COLOR, glow::ONE, glow::ZERO);
            for level in (2..chain.len()).rev() {
                let weight = levels.weight(level) as f32;
                gl.blend_color(weight, weight, weight, weight);
                draw(Pass::Spread, chain[level], chain[level - 1].target());
            }
            gl.disable(glow::BLEND);
            bind_glow(chain.get(1).map(|glow| glow.texture));
            draw(if shot.presentation.linear { Pass::FinishLinear } else { Pass::Finish }, scene, target);
            bind_glow(None);
            gl.bind_texture(glow::TEXTURE_2D, None);
        }
        Ok(())
    }
}

fn link(gl: &glow::Context, fragment: &str) -> Result<glow::Program> {
    // SAFETY: a WebGL context is always current.
    unsafe {
        let program = gl.create_program().map_err(Error::msg)?;
        for (kind, source) in [(glow::VERTEX_SHADER, glsl!("cover")), (glow::FRAGMENT_SHADER, fragment)] {
            let shader = gl.create_shader(kind).map_err(Error::msg)?;
            gl.shader_source(shader, source);
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
        }
        gl.link_program(program);
        ensure!(gl.get_program_link_status(program), "WebGL refused a shader: {}", gl.get_program_info_log(program));
        gl.use_program(Some(program));
        gl.uniform_1_i32(gl.get_uniform_location(program, "glow_unit").as_ref(), 1);
        Ok(program)
    }
}

impl Drop for Bloom {
    fn drop(&mut self) {
        // SAFETY: a WebGL context is always current, and ignores calls once it is lost.
        unsafe {
            self.programs.iter().for_each(|&program| self.gl.delete_program(program));
            self.gl.delete_buffer(self.settings);
        }
    }
}
