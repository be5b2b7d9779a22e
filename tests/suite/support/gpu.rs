//! A device, and reading pictures back from it.

use moonspark::wgpu30::{Simulator, wgpu};

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// A device with no more than WebGL 2's limits. A validation error on it panics.
    pub fn new() -> Self {
        Self::with(wgpu::Limits::downlevel_webgl2_defaults(), wgpu::Features::empty())
    }

    /// One that can simulate.
    pub fn computing() -> Self {
        Self::with(wgpu::Limits::default(), Simulator::OPTIONAL_FEATURES)
    }

    /// It has those of `features` that the adapter has.
    pub fn with(required_limits: wgpu::Limits, features: wgpu::Features) -> Self {
        Self::of(wgpu::InstanceDescriptor::new_without_display_handle_from_env(), required_limits, features)
    }

    /// A device like that of [`Gpu::new`], on some of wgpu's back ends.
    #[cfg(all(feature = "opengl", target_os = "linux"))]
    pub fn on(backends: wgpu::Backends) -> Self {
        let instance = wgpu::InstanceDescriptor { backends, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        Self::of(instance, wgpu::Limits::downlevel_webgl2_defaults(), wgpu::Features::empty())
    }

    fn of(instance: wgpu::InstanceDescriptor, required_limits: wgpu::Limits, features: wgpu::Features) -> Self {
        let instance = wgpu::Instance::new(instance);
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .expect("a graphics adapter is needed; `make test` installs lavapipe");
        let required_features = features & adapter.features();
        let descriptor = wgpu::DeviceDescriptor { required_limits, required_features, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self { device, queue }
    }

    /// It takes every emitter that it can, however small.
    pub fn simulator(&self) -> Simulator {
        Simulator::new(&self.device, &self.queue).least_particles(0)
    }

    pub fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        sample_count: u32,
    ) -> wgpu::TextureView {
        let readable =
            wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::TEXTURE_BINDING;
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT
                | if sample_count == 1 { readable } else { wgpu::TextureUsages::empty() },
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    /// A texture whose width is a multiple of 64, as sRGB bytes. A float texture is taken to hold linear light.
    pub fn read(&self, view: &wgpu::TextureView) -> image::RgbaImage {
        let (texture, mut encoder) = (view.texture(), self.device.create_command_encoder(&Default::default()));
        let pixel = texture.format().block_copy_size(None).unwrap();
        let (size, usage) = (
            u64::from(texture.width() * texture.height() * pixel),
            wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        );
        let buffer =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(texture.width() * pixel), ..Default::default() };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let bytes = buffer.get_mapped_range(..).unwrap();
        let pixels = bytes.chunks(pixel as usize).flat_map(|p| match texture.format().remove_srgb_suffix() {
            wgpu::TextureFormat::Bgra8Unorm => [p[2], p[1], p[0], p[3]],
            wgpu::TextureFormat::Rgba16Float => [0, 1, 2, 3].map(|channel| {
                // A half float that is not negative: its bits, moved to a single's places, are it times 2⁻¹¹².
                let light = f32::from_bits(u32::from(u16::from_le_bytes([p[2 * channel], p[2 * channel + 1]])) << 13)
                    * 112f32.exp2();
                let encoded = if light <= 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
                (if channel == 3 { light } else { encoded } * 255.0).round() as u8
            }),
            _ => [p[0], p[1], p[2], p[3]],
        });
        image::RgbaImage::from_vec(texture.width(), texture.height(), pixels.collect()).unwrap()
    }
}
