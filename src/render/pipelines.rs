//! Makes the pipelines that draw sprites and strips.

use wgpu::{BlendComponent, BlendFactor, BlendOperation, BlendState};

use super::{Target, buffers::Across};
use crate::{Blend, ShaderInput, Sprite, Vertex};

const SPRITE: [wgpu::VertexAttribute; 6] =
    wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32, 3 => Unorm8x4, 4 => Float32, 5 => Uint32];
const VERTEX: [wgpu::VertexAttribute; 4] =
    wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4, 3 => Float32];
const ACROSS: [wgpu::VertexAttribute; 1] = wgpu::vertex_attr_array![4 => Float32x2];
const INPUTS: [wgpu::VertexAttribute; 4] =
    wgpu::vertex_attr_array![6 => Float32x4, 7 => Float32x4, 8 => Float32x4, 9 => Float32x4];

pub const BLENDS: [Blend; 5] = [Blend::Alpha, Blend::Add, Blend::Multiply, Blend::Screen, Blend::Light];

/// What tells apart the pipelines of one module.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PipelineKey {
    pub target: Target,
    pub is_strip: bool,
    pub blend: Blend,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    Shaded,
    /// A rule that moves a transparent scene must move its alpha, which is not the alpha that it is blended by. So one
    /// draw blends the colours and takes away the old alpha, and a second adds the new.
    MovingColor,
    MovingAlpha,
    /// No blending can stop a product from overflowing a float target. So a second draw of a batch that multiplies
    /// brings the infinite pixels back to the largest finite number.
    Ceiling,
}

/// Light leaves alpha alone, so that it stays additive when a transparent target is composited.
fn blend_state(PipelineKey { target, blend, role, .. }: PipelineKey) -> BlendState {
    use BlendFactor::*;
    let mix = |src_factor, dst_factor| BlendComponent { src_factor, dst_factor, operation: BlendOperation::Add };
    let kept = mix(Zero, One);
    match (blend, role) {
        (_, Role::MovingColor) => BlendState { color: BlendComponent::OVER, alpha: mix(Zero, OneMinusSrcAlpha) },
        (_, Role::MovingAlpha) => BlendState { color: kept, alpha: mix(One, One) },
        (_, Role::Ceiling) => {
            BlendState { color: BlendComponent { operation: BlendOperation::Min, ..mix(One, One) }, alpha: kept }
        }
        (Blend::Alpha, _) => BlendState::PREMULTIPLIED_ALPHA_BLENDING,
        (Blend::Add, _) => BlendState { color: BlendComponent::OVER, alpha: kept },
        (Blend::Multiply, _) => BlendState { color: mix(Zero, Src), alpha: BlendComponent::OVER },
        (Blend::Screen, _) => BlendState { color: mix(One, OneMinusSrc), alpha: kept },
        // The shader adds the 1, so that a pixel that has overflowed is not multiplied by 0.
        (Blend::Light, _) if target.is_float() => BlendState { color: mix(Zero, Src), alpha: kept },
        (Blend::Light, _) => BlendState { color: mix(Dst, One), alpha: kept },
    }
}

pub fn pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    key @ PipelineKey { target, is_strip, blend, role }: PipelineKey,
) -> wgpu::RenderPipeline {
    let is_shaded = !matches!(role, Role::Plain | Role::Ceiling);
    let mut constants = vec![
        ("LINEAR", f64::from(target.linear)),
        ("FLOAT", f64::from(target.is_float())),
        ("BLEND", f64::from(blend as u8)),
    ];
    constants.extend(is_shaded.then_some(("MOVES_ALPHA", f64::from(role == Role::MovingAlpha))));
    let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };

    let step_mode = if is_strip { wgpu::VertexStepMode::Vertex } else { wgpu::VertexStepMode::Instance };
    let buffer =
        |size: usize, attributes| Some(wgpu::VertexBufferLayout { array_stride: size as u64, step_mode, attributes });
    let mut buffers = match is_strip {
        true => vec![buffer(size_of::<Vertex>(), &VERTEX[..]), buffer(size_of::<Across>(), &ACROSS)],
        false => vec![buffer(size_of::<Sprite>(), &SPRITE)],
    };
    buffers.extend(is_shaded.then(|| buffer(size_of::<ShaderInput>(), &INPUTS)));
    let entry = format!("{}{}", if is_shaded { "shaded_" } else { "" }, if is_strip { "strip" } else { "sprite" });
    let topology =
        if is_strip { wgpu::PrimitiveTopology::TriangleList } else { wgpu::PrimitiveTopology::TriangleStrip };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("moonspark"),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(&entry),
            compilation_options: options.clone(),
            buffers: &buffers,
        },
        primitive: wgpu::PrimitiveState { topology, ..Default::default() },
        depth_stencil: target.depth.map(|(format, compare)| wgpu::DepthStencilState {
            format,
            depth_write_enabled: format.has_depth_aspect().then_some(false),
            depth_compare: format.has_depth_aspect().then_some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: target.samples, ..Default::default() },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(&format!("{}_fragment", if role == Role::Ceiling { "ceiling" } else { &entry })),
            compilation_options: options,
            targets: &[Some(wgpu::ColorTargetState {
                format: target.format,
                blend: Some(blend_state(key)),
                write_mask: wgpu::ColorWrites::ALL,
            })],
        }),
        multiview_mask: None,
        cache: None,
    })
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn shader_inputs_match_the_structs() {
        let offsets =
            |attributes: &[wgpu::VertexAttribute]| attributes.iter().map(|a| a.offset as usize).collect::<Vec<_>>();
        macro_rules! fields {
            ($name:ty: $($field:ident),*) => { [$(offset_of!($name, $field)),*] };
        }
        assert_eq!(offsets(&SPRITE), fields!(Sprite: position, size, rotation, color, intensity, region));
        assert_eq!(offsets(&VERTEX), fields!(Vertex: position, uv, color, intensity));
        assert_eq!(offsets(&INPUTS[2..]), fields!(ShaderInput: alpha, frame));
        assert_eq!(BLENDS.map(|blend| blend as usize), [0, 1, 2, 3, 4]);
    }
}
