//! Shorter ways to make wgpu's buffers, layouts and shaders.

/// A buffer that grows to fit what is written to it.
pub struct Upload(pub wgpu::Buffer);

impl Upload {
    pub fn new(device: &wgpu::Device, usage: wgpu::BufferUsages) -> Self {
        Self(buffer(device, usage, 4096))
    }

    /// Gives how many of the items the device had room for.
    pub fn write<T: bytemuck::Pod>(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, items: &[T]) -> u32 {
        let most =
            if size_of_val(items) as u64 > self.0.size() { device.limits().max_buffer_size } else { self.0.size() };
        let items = &items[..items.len().min((most / size_of::<T>() as u64) as usize)];
        if size_of_val(items) as u64 > self.0.size() {
            self.0 = buffer(device, self.0.usage(), (size_of_val(items) as u64).next_power_of_two().min(most));
        }
        if !items.is_empty() {
            queue.write_buffer(&self.0, 0, bytemuck::cast_slice(items));
        }
        items.len() as u32
    }
}

/// It is filled through the queue, because one that is made with its contents panics on a lost device.
pub fn buffer(device: &wgpu::Device, usage: wgpu::BufferUsages, size: u64) -> wgpu::Buffer {
    let usage = usage | wgpu::BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: Some("moonspark"), size, usage, mapped_at_creation: false })
}

/// A texture with one level, which shaders can read.
pub fn texture_view(
    device: &wgpu::Device,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("moonspark"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

pub const UNIFORM: wgpu::BindingType = wgpu::BindingType::Buffer {
    ty: wgpu::BufferBindingType::Uniform,
    has_dynamic_offset: false,
    min_binding_size: None,
};
pub const TEXTURE: wgpu::BindingType = wgpu::BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Float { filterable: true },
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};
/// One that is only loaded from, and so may have any float format.
pub const UNFILTERED: wgpu::BindingType = wgpu::BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Float { filterable: false },
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};
pub const SAMPLER: wgpu::BindingType = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

/// Its bindings are numbered from 0.
pub fn group_layout(device: &wgpu::Device, types: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| {
        let visibility = if ty == UNIFORM { wgpu::ShaderStages::VERTEX_FRAGMENT } else { wgpu::ShaderStages::FRAGMENT };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("moonspark"), entries: &entries })
}

pub fn bind<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("moonspark"), layout, entries: &entries })
}

pub fn pipeline_layout<const N: usize>(
    device: &wgpu::Device,
    groups: [&wgpu::BindGroupLayout; N],
) -> wgpu::PipelineLayout {
    let bind_group_layouts = &groups.map(Some);
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: Some("moonspark"),
        bind_group_layouts,
        immediate_size: 0,
    })
}

pub fn shader(device: &wgpu::Device, source: &str) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("moonspark"), source })
}
