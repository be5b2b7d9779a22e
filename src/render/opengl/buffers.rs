//! A frame's geometry and uniforms in the context.

use glow::*;

use super::{
    canvas::CanvasPicture,
    programs::Block,
    target::TextureFormat,
    textures::{new_texture, set_level},
};
use crate::render::list::{Attribute, Format, Stream, UNIFORMS_WIDTH, Uploads};

const FLOATS: TextureFormat = [RGBA32F, RGBA, FLOAT];
/// One more than the greatest location of an attribute.
const LOCATIONS: u32 = 10;

pub struct Buffers {
    pub vertex_array: VertexArray,
    /// A bit for each location that is enabled in the vertex array.
    enabled: u32,
    /// By source.
    streams: [Buffer; 5],
    indices: Buffer,
    camera: Buffer,
    glow: Buffer,
    pub uniforms: Texture,
    uniform_rows: u32,
}

impl Buffers {
    pub unsafe fn new(gl: &Context) -> Result<Self, String> {
        let buffer = || gl.create_buffer();
        Ok(Self {
            vertex_array: gl.create_vertex_array()?,
            enabled: 0,
            streams: [buffer()?, buffer()?, buffer()?, buffer()?, buffer()?],
            indices: buffer()?,
            camera: buffer()?,
            glow: buffer()?,
            uniforms: new_texture(gl, [UNIFORMS_WIDTH, 1], FLOATS, None)?,
            uniform_rows: 1,
        })
    }

    pub unsafe fn write(&mut self, gl: &Context, uploads: Uploads, uniforms: &[[f32; 4]]) {
        gl.bind_vertex_array(Some(self.vertex_array));
        let streams =
            self.streams.into_iter().zip(uploads.streams).map(|(buffer, bytes)| (ARRAY_BUFFER, buffer, bytes));
        let all = streams.chain([(ELEMENT_ARRAY_BUFFER, self.indices, bytemuck::cast_slice(uploads.indices))]);
        for (target, buffer, bytes) in all.filter(|each| !each.2.is_empty()) {
            gl.bind_buffer(target, Some(buffer));
            gl.buffer_data_u8_slice(target, bytes, STREAM_DRAW);
        }

        gl.bind_texture(TEXTURE_2D, Some(self.uniforms));
        let rows = (uniforms.len() as u32).div_ceil(UNIFORMS_WIDTH);
        if rows > self.uniform_rows {
            self.uniform_rows = rows.next_power_of_two();
            set_level(gl, 0, [UNIFORMS_WIDTH, self.uniform_rows], FLOATS, None);
        }
        for (y, row) in (0..).zip(uniforms.chunks(UNIFORMS_WIDTH as usize)) {
            let pixels = PixelUnpackData::Slice(Some(bytemuck::cast_slice(row)));
            gl.tex_sub_image_2d(TEXTURE_2D, 0, 0, y, row.len() as i32, 1, RGBA, FLOAT, pixels);
        }
    }

    /// Fills and binds the camera's block or the glow's.
    pub unsafe fn set_block(&self, gl: &Context, block: Block, contents: &impl bytemuck::Pod) {
        gl.bind_buffer_base(
            UNIFORM_BUFFER,
            block as u32,
            Some(if block == Block::Glow { self.glow } else { self.camera }),
        );
        gl.buffer_data_u8_slice(UNIFORM_BUFFER, bytemuck::bytes_of(contents), STREAM_DRAW);
    }

    /// Makes some streams the only attributes of the vertex array, which must be bound. Each stream starts from its `first`
    /// item, because OpenGL 3.3 can't start from an instance other than 0. A `canvas` has streams of its own.
    pub unsafe fn set_attributes(
        &mut self,
        gl: &Context,
        streams: &[Stream],
        divisor: u32,
        first: impl Fn(&Stream) -> u32,
        canvas: Option<&CanvasPicture>,
    ) {
        let mut enabled = 0;
        for stream in streams {
            gl.bind_buffer(
                ARRAY_BUFFER,
                Some(canvas.map_or(self.streams[stream.source as usize], |it| it.buffer(stream.source))),
            );
            for &Attribute { location, format, offset } in stream.attributes {
                let [stride, offset] =
                    [stream.stride, first(stream) as usize * stream.stride + offset].map(|it| it as i32);
                match format {
                    Format::Floats(count) => {
                        gl.vertex_attrib_pointer_f32(location, count.into(), FLOAT, false, stride, offset)
                    }
                    Format::Color => gl.vertex_attrib_pointer_f32(location, 4, UNSIGNED_BYTE, true, stride, offset),
                    Format::Whole => gl.vertex_attrib_pointer_i32(location, 1, UNSIGNED_INT, stride, offset),
                }
                gl.vertex_attrib_divisor(location, divisor);
                enabled |= 1 << location;
            }
        }
        let changed = std::mem::replace(&mut self.enabled, enabled) ^ enabled;
        for location in (0..LOCATIONS).filter(|location| changed >> location & 1 == 1) {
            match enabled >> location & 1 == 1 {
                true => gl.enable_vertex_attrib_array(location),
                false => gl.disable_vertex_attrib_array(location),
            }
        }
    }

    pub unsafe fn delete(self, gl: &Context) {
        gl.delete_vertex_array(self.vertex_array);
        self.streams.into_iter().chain([self.indices, self.camera, self.glow]).for_each(|it| gl.delete_buffer(it));
        gl.delete_texture(self.uniforms);
    }
}
