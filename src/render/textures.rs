//! Images on the device.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use ::image::imageops;
use wgpu::{
    BindingResource::{Sampler, TextureView},
    util::DeviceExt,
};

use super::{
    device::{bind, buffer},
    layouts::Layouts,
};
use crate::{
    Batch, Filter, Image,
    frame::MOST_MAPS,
    image::{MAX_REGIONS, Pixels},
};

pub struct Textures {
    layout: wgpu::BindGroupLayout,
    maps_layout: wgpu::BindGroupLayout,
    /// These two are by filter.
    samplers: [wgpu::Sampler; 2],
    repeating_samplers: [wgpu::Sampler; 2],
    uploaded: HashMap<ImageKey, Uploaded>,
    maps: HashMap<([ImageKey; MOST_MAPS], Filter), wgpu::BindGroup>,
}

/// An image's id and version.
type ImageKey = (u64, u64);

struct Uploaded {
    image: Weak<Image>,
    view: wgpu::TextureView,
    /// By filter.
    groups: [wgpu::BindGroup; 2],
}

fn key_of(image: &Image) -> ImageKey {
    (image.id(), image.version())
}

impl Textures {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let samplers = |mode: wgpu::AddressMode| {
            let plain = wgpu::SamplerDescriptor { address_mode_u: mode, address_mode_v: mode, ..Default::default() };
            let filter = wgpu::FilterMode::Linear;
            let linear = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..plain };
            [linear, wgpu::SamplerDescriptor { lod_max_clamp: 0.0, ..plain }].map(|each| device.create_sampler(&each))
        };
        Self {
            layout: layouts.image.clone(),
            maps_layout: layouts.maps.clone(),
            samplers: samplers(wgpu::AddressMode::ClampToEdge),
            repeating_samplers: samplers(wgpu::AddressMode::Repeat),
            uploaded: HashMap::new(),
            maps: HashMap::new(),
        }
    }

    /// Frees the textures that no effect or frame holds any more.
    pub fn forget_unused(&mut self) {
        self.uploaded.retain(|_, uploaded| uploaded.image.strong_count() > 0);
        self.maps.retain(|(images, _), _| images.iter().all(|key| self.uploaded.contains_key(key)));
    }

    /// The group for a shaded batch's maps. Its own image fills the places that it has no map for.
    pub fn maps(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        batch: &Batch,
        maps: &[Arc<Image>],
    ) -> wgpu::BindGroup {
        let images: [&Arc<Image>; MOST_MAPS] = std::array::from_fn(|number| maps.get(number).unwrap_or(&batch.image));
        let keys = images.map(|image| key_of(image));
        if let Some(known) = self.maps.get(&(keys, batch.filter)) {
            return known.clone();
        }
        images.iter().for_each(|image| drop(self.get(device, queue, image, batch.filter)));
        let views = keys.iter().map(|key| TextureView(&self.uploaded[key].view));
        let sampler = Sampler(&self.repeating_samplers[batch.filter as usize]);
        let group = bind(device, &self.maps_layout, [sampler].into_iter().chain(views));
        self.maps.insert((keys, batch.filter), group.clone());
        group
    }

    pub fn get(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        image: &Arc<Image>,
        filter: Filter,
    ) -> wgpu::BindGroup {
        let uniform = |rows: &[[f32; 4]], room: usize| {
            let buffer = buffer(device, wgpu::BufferUsages::UNIFORM, (room * size_of::<[f32; 4]>()) as u64);
            queue.write_buffer(&buffer, 0, bytemuck::cast_slice(rows));
            buffer
        };
        let upload = || {
            let levels = mipmaps(image, device.limits().max_texture_dimension_2d);
            let view = texture(device, queue, &levels).create_view(&Default::default());
            let means: Vec<_> = image.regions().iter().map(|&region| mean(&levels[levels.len() - 1], region)).collect();
            let [regions, means] = [image.regions(), &means].map(|rows| uniform(rows, MAX_REGIONS));
            let group = |filter: Filter| {
                let flags = [filter == Filter::Linear, image.regions().len() > 1, false, false];
                let material = uniform(&[flags.map(f32::from)], 1);
                let uniforms = [&regions, &means, &material].map(wgpu::Buffer::as_entire_binding);
                let sampled = [TextureView(&view), Sampler(&self.samplers[filter as usize])];
                bind(device, &self.layout, sampled.into_iter().chain(uniforms))
            };
            Uploaded { image: Arc::downgrade(image), groups: [Filter::Linear, Filter::Nearest].map(group), view }
        };
        self.uploaded.entry(key_of(image)).or_insert_with(upload).groups[filter as usize].clone()
    }
}

/// They are premultiplied, so that filtering draws no colour out of transparent pixels. An image that is too large for
/// the device starts from a smaller level.
fn mipmaps(image: &Image, longest_side: u32) -> Vec<Pixels> {
    let mut first = image.to_pixels();
    for pixel in first.pixels_mut() {
        let alpha = u32::from(pixel[3]);
        pixel.0[..3].iter_mut().for_each(|channel| *channel = ((u32::from(*channel) * alpha + 127) / 255) as u8);
    }
    let halve = |level: &Pixels| imageops::thumbnail(level, (level.width() / 2).max(1), (level.height() / 2).max(1));
    let mut count = image.mip_levels();
    while first.width().max(first.height()) > longest_side {
        first = halve(&first);
        count = count.saturating_sub(1);
    }
    let mut levels = vec![first];
    (1..count).for_each(|_| levels.push(halve(&levels[levels.len() - 1])));
    levels
}

/// The light of a region over its area. Pixels that it covers in part count for as much.
fn mean(level: &Pixels, [left, top, right, bottom]: [f32; 4]) -> [f32; 4] {
    let covered = |from: f32, to: f32, side: u32| {
        let [from, to] = [from, to].map(|end| f64::from(end) * f64::from(side));
        (from as u32..side.min(to.ceil() as u32))
            .map(move |at| (at, (to.min(f64::from(at + 1)) - from.max(at.into())) / (to - from)))
    };
    let mut sum = glam::DVec4::ZERO;
    for (y, down) in covered(top, bottom, level.height()) {
        for (x, across) in covered(left, right, level.width()) {
            sum += glam::DVec4::from(level[(x, y)].0.map(f64::from)) * (across * down / 255.0);
        }
    }
    sum.as_vec4().into()
}

fn texture(device: &wgpu::Device, queue: &wgpu::Queue, levels: &[Pixels]) -> wgpu::Texture {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("moonspark image"),
        size: wgpu::Extent3d { width: levels[0].width(), height: levels[0].height(), depth_or_array_layers: 1 },
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let bytes = levels.iter().map(|level| &**level).collect::<Vec<&[u8]>>().concat();
    device.create_texture_with_data(queue, &descriptor, Default::default(), &bytes)
}
