//! Images on the device.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use wgpu::util::DeviceExt;

use super::{bind, textured_layout};
use crate::{Filter, Image, image::MAX_REGIONS};

pub struct Textures {
    pub layout: wgpu::BindGroupLayout,
    /// By filter.
    samplers: [wgpu::Sampler; 2],
    /// By id and version, with a bind group for each filter.
    uploaded: HashMap<(u64, u64), (Weak<Image>, [wgpu::BindGroup; 2])>,
}

/// Premultiplied pixels, so that filtering draws no colour out of transparent ones.
struct Level {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

impl Level {
    fn new(image: &Image) -> Self {
        let premultiply = |&[r, g, b, a]: &[u8; 4]| {
            let [r, g, b] = [r, g, b].map(|channel| ((u32::from(channel) * u32::from(a) + 127) / 255) as u8);
            [r, g, b, a]
        };
        Self {
            size: [image.width(), image.height()],
            pixels: image.pixels().as_chunks().0.iter().map(premultiply).collect(),
        }
    }

    fn halved(&self) -> Self {
        let ([width, height], size) = (self.size, self.size.map(|side| (side / 2).max(1)));
        // Where a side is odd, the source pixels are spread over all of it, so that the image doesn't creep.
        let span = |at: u32, from: u32, to: u32| at * from / to..((at + 1) * from).div_ceil(to);
        let average = |at: u32| {
            let (across, down) = (span(at % size[0], width, size[0]), span(at / size[0], height, size[1]));
            let (mut sum, count) = ([0; 4], (across.len() * down.len()) as u32);
            for pixel in down.flat_map(|y| &self.pixels[(y * width + across.start) as usize..][..across.len()]) {
                sum = std::array::from_fn(|channel| sum[channel] + u32::from(pixel[channel]));
            }
            sum.map(|total: u32| ((total + count / 2) / count) as u8)
        };
        Self { size, pixels: (0..size[0] * size[1]).map(average).collect() }
    }
}

impl Textures {
    pub fn new(device: &wgpu::Device) -> Self {
        let (filter, mipmap_filter) = (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Nearest);
        let linear =
            wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, mipmap_filter, ..Default::default() };
        let nearest = wgpu::SamplerDescriptor { lod_max_clamp: 0.0, ..Default::default() };
        Self {
            layout: textured_layout(device),
            samplers: [linear, nearest].map(|s| device.create_sampler(&s)),
            uploaded: HashMap::new(),
        }
    }

    /// Frees the textures that no effect or frame holds any more.
    pub fn forget_unused(&mut self) {
        self.uploaded.retain(|_, (image, _)| image.strong_count() > 0);
    }

    pub fn get(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        image: &Arc<Image>,
        filter: Filter,
    ) -> wgpu::BindGroup {
        let upload = || {
            let view = texture(device, queue, image).create_view(&Default::default());
            let mut regions = image.regions().to_vec();
            regions.resize(MAX_REGIONS, [0.0; 4]);
            let (contents, usage) = (bytemuck::cast_slice(&regions), wgpu::BufferUsages::UNIFORM);
            let regions = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("moonspark regions"),
                contents,
                usage,
            });
            let group = |sampler| {
                use wgpu::BindingResource::{Sampler, TextureView};
                bind(device, &self.layout, [TextureView(&view), Sampler(sampler), regions.as_entire_binding()])
            };
            (Arc::downgrade(image), self.samplers.each_ref().map(group))
        };
        self.uploaded.entry((image.id(), image.version())).or_insert_with(upload).1[filter as usize].clone()
    }
}

fn texture(device: &wgpu::Device, queue: &wgpu::Queue, image: &Image) -> wgpu::Texture {
    let (mut level, mut levels) = (Level::new(image), image.mip_levels());
    // An image too large for this device is drawn from a smaller level.
    while level.size[0].max(level.size[1]) > device.limits().max_texture_dimension_2d {
        (level, levels) = (level.halved(), levels.saturating_sub(1).max(1));
    }
    let size = wgpu::Extent3d { width: level.size[0], height: level.size[1], depth_or_array_layers: 1 };
    let mut pixels = level.pixels.clone();
    for _ in 1..levels {
        level = level.halved();
        pixels.extend(&level.pixels);
    }
    let descriptor = wgpu::TextureDescriptor {
        label: Some("moonspark image"),
        size,
        mip_level_count: levels,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    device.create_texture_with_data(queue, &descriptor, Default::default(), pixels.as_flattened())
}
