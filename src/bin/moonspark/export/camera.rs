//! Takes pictures of frames, with no window.

use anyhow::{Result, bail};
use image::RgbaImage;
use moonspark::{Frame, catalog::Usage, editor::Shot, recording::straighten, wgpu30::wgpu};

use crate::{canvas::Canvas, gpu::Gpu};

const OUTPUT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub struct Camera {
    pub gpu: &'static Gpu,
    canvas: Canvas,
    output: wgpu::TextureView,
    pub size: [u32; 2],
}

impl Camera {
    pub fn new(size: [u32; 2]) -> Result<Self> {
        let gpu = Gpu::windowless()?;
        let most = gpu.device.limits().max_texture_dimension_2d.min(8192);
        if size[0].max(size[1]) > most {
            bail!(Usage(format!("a picture can be at most {most} pixels a side")));
        }
        Ok(Self {
            canvas: Canvas::new(gpu, OUTPUT),
            output: gpu.texture(size, OUTPUT, wgpu::TextureUsages::COPY_SRC),
            gpu,
            size,
        })
    }

    /// A picture with straight alpha.
    pub fn take(&mut self, frame: &Frame, shot: Shot) -> Result<RgbaImage> {
        let (Gpu { device, queue, .. }, [width, height]) = (self.gpu, self.size);
        let row = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let (size, usage) =
            (u64::from(row) * u64::from(height), wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
        let buffer =
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let mut encoder = device.create_command_encoder(&Default::default());
        self.canvas.draw(self.gpu, &mut encoder, frame, shot, &self.output);
        let (texture, layout) =
            (self.output.texture(), wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() });
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        let bytes = buffer.get_mapped_range(..)?;
        Ok(RgbaImage::from_fn(width, height, |x, y| {
            straighten(std::array::from_fn(|channel| bytes[(y * row + 4 * x) as usize + channel])).into()
        }))
    }
}
