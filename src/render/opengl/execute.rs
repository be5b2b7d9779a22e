//! Executes a draw list.

use glow::*;

use super::{
    Renderer, View,
    offscreen::Offscreen,
    programs::{Block, Unit},
    state::HostState,
    target::Target,
};
use crate::{
    Filter, Geometry,
    frame::CanvasRole,
    render::list::{self, Blending, CameraBlock, Command, Draw, Equation, Factor, Picture, PixelRect, Shape, Source},
};

impl Renderer {
    pub(super) unsafe fn execute(&mut self, view: &View, target: &Target, host: &HostState) {
        let (gl, list) = (&*self.gl.clone(), std::mem::take(&mut self.list));
        gl.bind_vertex_array(Some(self.buffers.vertex_array));
        for plan in &list.canvases {
            host.set_for_own_target(gl);
            if self.canvases.begin(gl, plan).is_some() {
                self.buffers.set_block(gl, Block::Camera, &plan.camera);
                list.for_canvases[plan.commands.clone()]
                    .iter()
                    .for_each(|it| _ = self.run(gl, it, self.textures.no_scene));
            }
        }
        let glow = list.glow.as_ref().filter(|plan| self.glow.fit(gl, plan));
        if let Some(plan) = glow {
            host.set_for_own_target(gl);
            gl.viewport(0, 0, plan.size[0] as i32, plan.size[1] as i32);
            self.buffers.set_block(gl, Block::Glow, &plan.block);
            self.buffers.set_block(gl, Block::Camera, &plan.camera);
            list.for_glow.iter().for_each(|command| _ = self.run(gl, command, self.textures.no_scene));
        }

        let size = [target.viewport[2], target.viewport[3]].map(|side| side as u32);
        let PixelRect { corner: [x, y], size: [width, height] } = target.area();
        let mut camera = CameraBlock::new(view.clip_from_world, size, self.groups.script_pixel);
        camera.tint = view.tint;
        camera.scene_area = [x, y, (x + width).saturating_sub(1), (y + height).saturating_sub(1)].map(|it| it as f32);
        self.buffers.set_block(gl, Block::Camera, &camera);
        host.set_for_hosts_target(gl);
        for command in &list.for_target {
            match command {
                Command::CopyScene(area) => self.copy_scene(gl, *area, target, host),
                Command::Cover(..) if glow.is_none() => {}
                _ => {
                    _ = self.run(gl, command, self.scene.as_ref().map_or(self.textures.no_scene, |scene| scene.texture))
                }
            }
        }
        self.list = list;
    }

    unsafe fn copy_scene(&mut self, gl: &Context, area: PixelRect, target: &Target, host: &HostState) {
        let Some(format) = target.format else { return };
        let whole = target.area();
        let needed = [0, 1].map(|axis| whole.corner[axis] + whole.size[axis]);
        let is_too_small = |scene: &Offscreen| scene.size[0] < needed[0] || scene.size[1] < needed[1];
        let old = self.scene.take_if(|scene| scene.format != format || is_too_small(scene));
        if self.scene.is_none() {
            let size = [0, 1].map(|axis| needed[axis].max(old.as_ref().map_or(0, |old| old.size[axis])));
            self.scene = Offscreen::new(gl, size, format);
        }
        old.into_iter().for_each(|old| old.delete(gl));
        if let Some(scene) = &self.scene {
            host.set_for_own_target(gl);
            gl.bind_framebuffer(DRAW_FRAMEBUFFER, Some(scene.framebuffer));
            host.bindings.bind_target(gl, READ_FRAMEBUFFER);
            let read_buffer = gl.get_parameter_i32(READ_BUFFER) as u32;
            gl.read_buffer(target.buffer);
            let [[x, y], [width, height]] = [area.corner, area.size].map(|pair| pair.map(|it| it as i32));
            if target.is_canvas {
                // A browser may hide a format of its own behind an antialiased canvas, and then refuses a blit.
                self.textures.bind(gl, Unit::SceneOrUnblurred, scene.texture, Filter::Nearest);
                gl.copy_tex_sub_image_2d(TEXTURE_2D, 0, x, y, x, y, width, height);
            } else {
                gl.blit_framebuffer(
                    x,
                    y,
                    x + width,
                    y + height,
                    x,
                    y,
                    x + width,
                    y + height,
                    COLOR_BUFFER_BIT,
                    NEAREST,
                );
            }
            gl.read_buffer(read_buffer);
        }
        host.set_for_hosts_target(gl);
    }

    /// `None` if the command needs something that could not be made.
    unsafe fn run(&mut self, gl: &Context, command: &Command, scene: Texture) -> Option<()> {
        match *command {
            Command::Begin(picture) => {
                gl.bind_framebuffer(DRAW_FRAMEBUFFER, Some(self.glow.0[picture as usize].framebuffer));
                gl.clear_buffer_f32_slice(COLOR, 0, &[0.0; 4]);
            }
            Command::Cover(program, picture) => {
                self.use_program(gl, program)?;
                for (unit, picture) in [(Unit::Image, picture), (Unit::SceneOrUnblurred, Picture::Unblurred)] {
                    self.textures.bind(gl, unit, self.glow.0[picture as usize].texture, Filter::Linear);
                }
                self.buffers.set_attributes(gl, &[], 0, |_| 0, None);
                gl.draw_arrays(TRIANGLE_STRIP, 0, 4);
            }
            Command::Draw(ref draw) => self.run_draw(gl, draw, scene)?,
            Command::CopyScene(_) => unreachable!("the scene is copied from the host's target"),
        }
        Some(())
    }

    unsafe fn run_draw(&mut self, gl: &Context, draw: &Draw, scene: Texture) -> Option<()> {
        let Draw { program, ref range, filter, constant, .. } = *draw;
        self.use_program(gl, program)?;
        let group = &self.groups.all[draw.group];
        let batch = &group.batch;
        if let Geometry::Resident(_) = batch.geometry {
            return None;
        }
        self.textures.bind_images(gl, &batch.image, batch.shading.as_ref().map(|shading| &*shading.maps), filter)?;
        let canvas =
            if let CanvasRole::Picture(number) = batch.canvas { Some(self.canvases.get(number)?) } else { None };
        if let Some(canvas) = canvas {
            self.textures.bind(gl, Unit::Image, canvas.offscreen.texture, filter);
            gl.bind_buffer_base(UNIFORM_BUFFER, Block::Regions as u32, Some(canvas.regions));
        }
        if program.shader.is_some() {
            self.textures.bind(gl, Unit::SceneOrUnblurred, scene, Filter::Nearest);
            self.textures.bind(gl, Unit::Uniforms, self.buffers.uniforms, Filter::Nearest);
        }
        gl.blend_color(constant, constant, constant, constant);
        if program.shape == Shape::Strips {
            self.buffers.set_attributes(gl, program.streams(), 0, |_| 0, None);
            gl.draw_elements(
                TRIANGLES,
                range.len() as i32,
                UNSIGNED_INT,
                (range.start as usize * size_of::<u32>()) as i32,
            );
        } else {
            let first = |stream: &list::Stream| match stream.source {
                _ if canvas.is_some() => 0,
                Source::Sprites => range.start,
                _ => group.input_of(range.start),
            };
            self.buffers.set_attributes(gl, program.streams(), 1, first, canvas);
            gl.draw_arrays_instanced(TRIANGLE_STRIP, 0, 4, if canvas.is_some() { 1 } else { range.len() as i32 });
        }
        Some(())
    }

    unsafe fn use_program(&mut self, gl: &Context, program: list::Program) -> Option<()> {
        gl.use_program(Some(self.programs.get(gl, program)?));
        let factor = |factor| match factor {
            Factor::Zero => ZERO,
            Factor::One => ONE,
            Factor::Source => SRC_COLOR,
            Factor::OneMinusSource => ONE_MINUS_SRC_COLOR,
            Factor::OneMinusSourceAlpha => ONE_MINUS_SRC_ALPHA,
            Factor::Target => DST_COLOR,
            Factor::Constant => CONSTANT_COLOR,
        };
        let Blending { color, alpha } = program.blending();
        let [color, alpha] = [color, alpha].map(|equation| match equation {
            Equation::Sum(source, target) => [FUNC_ADD, factor(source), factor(target)],
            Equation::Least => [MIN, ONE, ONE],
        });
        gl.blend_equation_separate(color[0], alpha[0]);
        gl.blend_func_separate(color[1], color[2], alpha[1], alpha[2]);
        Some(())
    }
}
