//! The bind groups that drawing uses, and the source that declares them.

use super::device::{SAMPLER, TEXTURE, UNFILTERED, UNIFORM, group_layout};
use crate::image::MAX_REGIONS;

pub struct Layouts {
    /// Group 0 is one of these two.
    pub camera: wgpu::BindGroupLayout,
    pub camera_and_scene: wgpu::BindGroupLayout,
    pub image: wgpu::BindGroupLayout,
    /// These two are only for shaded batches.
    pub maps: wgpu::BindGroupLayout,
    pub uniforms: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            camera: group_layout(device, &[UNIFORM; 2]),
            camera_and_scene: group_layout(device, &[UNIFORM, UNIFORM, UNFILTERED]),
            image: group_layout(device, &[TEXTURE, SAMPLER, UNIFORM, UNIFORM, UNIFORM]),
            maps: group_layout(device, &[SAMPLER, TEXTURE, TEXTURE, TEXTURE, TEXTURE]),
            uniforms: group_layout(device, &[UNFILTERED]),
        }
    }
}

pub fn plain_source() -> String {
    format!("const MAX_REGIONS = {MAX_REGIONS};\n{}", include_str!("draw.wgsl"))
}
