//! Images in the context.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glow::*;

use super::{
    programs::{Block, Unit},
    target::{BYTES, TextureFormat},
};
use crate::{
    Filter, Image,
    render::list::{ImageBlocks, mipmaps},
};

pub struct Textures {
    /// These two are by filter.
    samplers: [Sampler; 2],
    repeating_samplers: [Sampler; 2],
    /// One black pixel, for a rule that has no scene to read.
    pub no_scene: Texture,
    pub longest_side: u32,
    /// By id and version.
    uploaded: HashMap<(u64, u64), Uploaded>,
}

struct Uploaded {
    image: Weak<Image>,
    texture: Texture,
    /// Its regions, its means, and its material for each filter.
    blocks: [Buffer; 4],
}

/// A texture with one level, which is left bound.
pub unsafe fn new_texture(
    gl: &Context,
    size: [u32; 2],
    format: TextureFormat,
    pixels: Option<&[u8]>,
) -> Result<Texture, String> {
    let texture = gl.create_texture()?;
    gl.bind_texture(TEXTURE_2D, Some(texture));
    set_level(gl, 0, size, format, pixels);
    Ok(texture)
}

/// Makes a level of the bound texture, as its last.
pub unsafe fn set_level(
    gl: &Context,
    level: i32,
    size: [u32; 2],
    [internal, format, kind]: TextureFormat,
    pixels: Option<&[u8]>,
) {
    let [width, height] = size.map(|side| side as i32);
    gl.tex_image_2d(TEXTURE_2D, level, internal as i32, width, height, 0, format, kind, PixelUnpackData::Slice(pixels));
    gl.tex_parameter_i32(TEXTURE_2D, TEXTURE_MAX_LEVEL, level);
}

unsafe fn new_sampler(gl: &Context, filter: Filter, wrapping: u32) -> Result<Sampler, String> {
    let [shrinking, growing] = if filter == Filter::Linear { [LINEAR_MIPMAP_NEAREST, LINEAR] } else { [NEAREST; 2] };
    let sampler = gl.create_sampler()?;
    for (name, value) in [
        (TEXTURE_MIN_FILTER, shrinking),
        (TEXTURE_MAG_FILTER, growing),
        (TEXTURE_WRAP_S, wrapping),
        (TEXTURE_WRAP_T, wrapping),
    ] {
        gl.sampler_parameter_i32(sampler, name, value as i32);
    }
    Ok(sampler)
}

impl Textures {
    pub unsafe fn new(gl: &Context) -> Result<Self, String> {
        let samplers = |wrapping| {
            Ok::<_, String>([new_sampler(gl, Filter::Linear, wrapping)?, new_sampler(gl, Filter::Nearest, wrapping)?])
        };
        Ok(Self {
            samplers: samplers(CLAMP_TO_EDGE)?,
            repeating_samplers: samplers(REPEAT)?,
            no_scene: new_texture(gl, [1; 2], BYTES, Some(&[0; 4]))?,
            longest_side: gl.get_parameter_i32(MAX_TEXTURE_SIZE) as u32,
            uploaded: HashMap::default(),
        })
    }

    pub unsafe fn upload(&mut self, gl: &Context, image: &Arc<Image>) {
        let key = (image.id(), image.version());
        if !self.uploaded.contains_key(&key) {
            self.uploaded.extend(self.new_image(gl, image).ok().map(|uploaded| (key, uploaded)));
        }
    }

    unsafe fn new_image(&self, gl: &Context, image: &Arc<Image>) -> Result<Uploaded, String> {
        let levels = mipmaps(image, self.longest_side);
        let texture = new_texture(gl, levels[0].dimensions().into(), BYTES, Some(&levels[0]))?;
        (1..)
            .zip(&levels[1..])
            .for_each(|(number, level)| set_level(gl, number, level.dimensions().into(), BYTES, Some(level)));
        let block = |rows: &[[f32; 4]], bytes: usize| {
            let buffer = gl.create_buffer()?;
            gl.bind_buffer(UNIFORM_BUFFER, Some(buffer));
            gl.buffer_data_size(UNIFORM_BUFFER, bytes as i32, STATIC_DRAW);
            gl.buffer_sub_data_u8_slice(UNIFORM_BUFFER, 0, bytemuck::cast_slice(rows));
            Ok::<_, String>(buffer)
        };
        let ImageBlocks { regions, means, materials } = ImageBlocks::new(image, &levels);
        let [regions, means] = [regions, &means].map(|rows| block(rows, ImageBlocks::LIST_BYTES));
        let [linear, nearest] = materials.map(|material| block(&[material], size_of_val(&material)));
        Ok(Uploaded { image: Arc::downgrade(image), texture, blocks: [regions?, means?, linear?, nearest?] })
    }

    /// Frees the textures that no effect or frame holds any more.
    pub unsafe fn forget_unused(&mut self, gl: &Context) {
        self.uploaded.extract_if(|_, uploaded| uploaded.image.strong_count() == 0).for_each(|(_, it)| it.delete(gl));
    }

    /// Binds a texture that doesn't repeat.
    pub unsafe fn bind(&self, gl: &Context, unit: Unit, texture: Texture, filter: Filter) {
        bind(gl, unit as u32, texture, self.samplers[filter as usize]);
    }

    /// Binds a batch's image, with its blocks, and its maps. `None` if one of them could not be uploaded.
    pub unsafe fn bind_images(
        &self,
        gl: &Context,
        image: &Image,
        maps: Option<&[Arc<Image>]>,
        filter: Filter,
    ) -> Option<()> {
        let uploaded = |image: &Image| self.uploaded.get(&(image.id(), image.version()));
        let Uploaded { texture, blocks, .. } = uploaded(image)?;
        self.bind(gl, Unit::Image, *texture, filter);
        for (block, buffer) in
            [(Block::Regions, blocks[0]), (Block::Means, blocks[1]), (Block::Material, blocks[2 + filter as usize])]
        {
            gl.bind_buffer_base(UNIFORM_BUFFER, block as u32, Some(buffer));
        }
        for (unit, map) in (Unit::FirstMap as u32..).zip(maps.unwrap_or_default()) {
            bind(gl, unit, uploaded(map)?.texture, self.repeating_samplers[filter as usize]);
        }
        Some(())
    }

    pub unsafe fn delete(self, gl: &Context) {
        self.samplers.into_iter().chain(self.repeating_samplers).for_each(|sampler| gl.delete_sampler(sampler));
        gl.delete_texture(self.no_scene);
        self.uploaded.into_values().for_each(|uploaded| uploaded.delete(gl));
    }
}

unsafe fn bind(gl: &Context, unit: u32, texture: Texture, sampler: Sampler) {
    gl.active_texture(TEXTURE0 + unit);
    gl.bind_texture(TEXTURE_2D, Some(texture));
    gl.bind_sampler(unit, Some(sampler));
}

impl Uploaded {
    unsafe fn delete(self, gl: &Context) {
        gl.delete_texture(self.texture);
        self.blocks.into_iter().for_each(|buffer| gl.delete_buffer(buffer));
    }
}
