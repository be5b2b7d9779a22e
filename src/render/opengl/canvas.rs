//! The textures that canvases are drawn into.

use glow::*;

use super::offscreen::Offscreen;
use crate::render::list::{CanvasPlan, ImageBlocks, Source};

/// A picture that has not been drawn for this many frames is freed.
const FRAMES_KEPT: u32 = 600;

pub struct CanvasPicture {
    pub number: u8,
    idle_frames: u32,
    pub offscreen: Offscreen,
    pub regions: Buffer,
    sprite: Buffer,
    input: Buffer,
}

impl CanvasPicture {
    /// The buffer that has its sprite, or the sprite's input.
    pub fn buffer(&self, source: Source) -> Buffer {
        if source == Source::Sprites { self.sprite } else { self.input }
    }

    unsafe fn new(gl: &Context, number: u8, size: [u32; 2]) -> Option<Self> {
        let offscreen = Offscreen::for_picture(gl, size)?;
        let buffer = || gl.create_buffer().ok();
        let new = Self { number, idle_frames: 0, offscreen, regions: buffer()?, sprite: buffer()?, input: buffer()? };
        gl.bind_buffer(UNIFORM_BUFFER, Some(new.regions));
        gl.buffer_data_size(UNIFORM_BUFFER, ImageBlocks::LIST_BYTES as i32, DYNAMIC_DRAW);
        Some(new)
    }

    unsafe fn delete(self, gl: &Context) {
        self.offscreen.delete(gl);
        [self.regions, self.sprite, self.input].into_iter().for_each(|buffer| gl.delete_buffer(buffer));
    }
}

#[derive(Default)]
pub struct CanvasPictures(Vec<CanvasPicture>);

impl CanvasPictures {
    pub fn get(&self, number: u8) -> Option<&CanvasPicture> {
        self.0.iter().find(|picture| picture.number == number)
    }

    /// Clears the picture for a plan, and draws to it from now on. `None` if it can't be made.
    pub unsafe fn begin(&mut self, gl: &Context, plan: &CanvasPlan) -> Option<()> {
        if let Some(size) = plan.new_texture_size(self.get(plan.number).map_or([0; 2], |old| old.offscreen.size)) {
            self.0.extract_if(.., |old| old.number == plan.number).for_each(|old| old.delete(gl));
            self.0.push(CanvasPicture::new(gl, plan.number, size)?);
        }
        let picture = self.0.iter_mut().find(|picture| picture.number == plan.number)?;
        picture.idle_frames = 0;
        gl.bind_buffer(UNIFORM_BUFFER, Some(picture.regions));
        gl.buffer_sub_data_u8_slice(UNIFORM_BUFFER, 0, bytemuck::bytes_of(&plan.region(picture.offscreen.size)));
        for (buffer, bytes) in
            [(picture.sprite, bytemuck::bytes_of(&plan.sprite)), (picture.input, bytemuck::bytes_of(&plan.input))]
        {
            gl.bind_buffer(ARRAY_BUFFER, Some(buffer));
            gl.buffer_data_u8_slice(ARRAY_BUFFER, bytes, STREAM_DRAW);
        }
        gl.bind_framebuffer(DRAW_FRAMEBUFFER, Some(picture.offscreen.framebuffer));
        gl.viewport(0, 0, plan.size[0] as i32, plan.size[1] as i32);
        gl.clear_buffer_f32_slice(COLOR, 0, &[0.0; 4]);
        Some(())
    }

    /// Begins a frame, and frees the pictures that have long been idle.
    pub unsafe fn forget_unused(&mut self, gl: &Context) {
        self.0.iter_mut().for_each(|picture| picture.idle_frames += 1);
        self.0.extract_if(.., |picture| picture.idle_frames > FRAMES_KEPT).for_each(|picture| picture.delete(gl));
    }

    pub unsafe fn delete(self, gl: &Context) {
        self.0.into_iter().for_each(|picture| picture.delete(gl));
    }
}
