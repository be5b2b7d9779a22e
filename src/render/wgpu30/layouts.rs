//! The bind groups that drawing uses.

use super::device::{SAMPLER, TEXTURE, UNFILTERED, UNIFORM, group_layout, texture_view};

pub struct Layouts {
    /// Group 0: the camera and the scene.
    pub camera: wgpu::BindGroupLayout,
    /// Group 1 is one of these two.
    pub image: wgpu::BindGroupLayout,
    pub glow: wgpu::BindGroupLayout,
    /// Groups 2 and 3 are only for shaded batches.
    pub maps: wgpu::BindGroupLayout,
    pub uniforms: wgpu::BindGroupLayout,
    /// One black pixel, for a camera that has no scene.
    pub no_scene: wgpu::TextureView,
}

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            camera: group_layout(device, &[UNIFORM, UNFILTERED]),
            image: group_layout(device, &[TEXTURE, SAMPLER, UNIFORM, UNIFORM, UNIFORM]),
            glow: group_layout(device, &[TEXTURE, SAMPLER, UNIFORM, TEXTURE]),
            maps: group_layout(device, &[SAMPLER, TEXTURE, TEXTURE, TEXTURE, TEXTURE]),
            uniforms: group_layout(device, &[UNFILTERED]),
            no_scene: texture_view(device, [1; 2], wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::empty()),
        }
    }
}
