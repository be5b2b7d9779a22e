//! Images on the device.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use wgpu::{
    BindingResource::{Sampler, TextureView},
    util::DeviceExt,
};

use super::{
    device::{bind, buffer},
    layouts::Layouts,
};
use crate::{
    Filter, Image, Shading,
    frame::MOST_MAPS,
    image::Pixels,
    render::list::{ImageBlocks, mipmaps},
};

pub struct Textures {
    layout: wgpu::BindGroupLayout,
    maps_layout: wgpu::BindGroupLayout,
    /// These two are by filter.
    samplers: [wgpu::Sampler; 2],
    repeating_samplers: [wgpu::Sampler; 2],
    uploaded: HashMap<ImageKey, Uploaded>,
    /// By filter.
    maps: HashMap<[ImageKey; MOST_MAPS], [wgpu::BindGroup; 2]>,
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

/// A batch's own image fills the places that it has no map for.
fn keys_of_maps(image: &Image, shading: &Shading) -> [ImageKey; MOST_MAPS] {
    std::array::from_fn(|number| key_of(shading.maps.get(number).map_or(image, |map| map)))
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
        self.maps.retain(|images, _| images.iter().all(|key| self.uploaded.contains_key(key)));
    }

    pub fn smooth_sampler(&self) -> &wgpu::Sampler {
        &self.samplers[Filter::Linear as usize]
    }

    /// The image must have been [uploaded](Self::upload).
    pub fn group(&self, image: &Image, filter: Filter) -> &wgpu::BindGroup {
        &self.uploaded[&key_of(image)].groups[filter as usize]
    }

    /// Likewise for the maps of a shaded batch.
    pub fn maps(&self, image: &Image, shading: &Shading, filter: Filter) -> &wgpu::BindGroup {
        &self.maps[&keys_of_maps(image, shading)][filter as usize]
    }

    /// Makes what is missing of all that a batch samples.
    pub fn upload(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        image: &Arc<Image>,
        shading: Option<&Shading>,
    ) {
        for image in [image].into_iter().chain(shading.iter().flat_map(|shading| shading.maps.iter())) {
            if !self.uploaded.contains_key(&key_of(image)) {
                let uploaded = self.new_image(device, queue, image);
                self.uploaded.insert(key_of(image), uploaded);
            }
        }
        let Some(keys) = shading.map(|shading| keys_of_maps(image, shading)) else { return };
        self.maps.entry(keys).or_insert_with(|| {
            self.repeating_samplers.each_ref().map(|sampler| {
                let views = keys.iter().map(|key| TextureView(&self.uploaded[key].view));
                bind(device, &self.maps_layout, [Sampler(sampler)].into_iter().chain(views))
            })
        });
    }

    /// The group that reads a texture as an image. `blocks` are its regions, its means and its material.
    pub fn image_group(
        &self,
        device: &wgpu::Device,
        view: &wgpu::TextureView,
        filter: Filter,
        blocks: [&wgpu::Buffer; 3],
    ) -> wgpu::BindGroup {
        let sampled = [TextureView(view), Sampler(&self.samplers[filter as usize])];
        bind(device, &self.layout, sampled.into_iter().chain(blocks.map(wgpu::Buffer::as_entire_binding)))
    }

    fn new_image(&self, device: &wgpu::Device, queue: &wgpu::Queue, image: &Arc<Image>) -> Uploaded {
        let uniform = |rows: &[[f32; 4]], bytes: usize| {
            let buffer = buffer(device, wgpu::BufferUsages::UNIFORM, bytes as u64);
            queue.write_buffer(&buffer, 0, bytemuck::cast_slice(rows));
            buffer
        };
        let levels = mipmaps(image, device.limits().max_texture_dimension_2d);
        let view = texture(device, queue, &levels).create_view(&Default::default());
        let blocks = ImageBlocks::new(image, &levels);
        let [regions, means] = [blocks.regions, &blocks.means].map(|rows| uniform(rows, ImageBlocks::LIST_BYTES));
        let groups = [Filter::Linear, Filter::Nearest].map(|filter| {
            let material = uniform(&[blocks.materials[filter as usize]], size_of::<[f32; 4]>());
            self.image_group(device, &view, filter, [&regions, &means, &material])
        });
        Uploaded { image: Arc::downgrade(image), groups, view }
    }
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
