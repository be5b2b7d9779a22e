//! Makes the pipeline for a program.

use wgpu::{BlendFactor, BlendOperation};

use super::Target;
use crate::render::list::{Attribute, Blending, Equation, Factor, Format, Program, Shape};

fn blend_state(Blending { color, alpha }: Blending) -> wgpu::BlendState {
    let factor = |factor| match factor {
        Factor::Zero => BlendFactor::Zero,
        Factor::One => BlendFactor::One,
        Factor::Source => BlendFactor::Src,
        Factor::OneMinusSource => BlendFactor::OneMinusSrc,
        Factor::OneMinusSourceAlpha => BlendFactor::OneMinusSrcAlpha,
        Factor::Target => BlendFactor::Dst,
        Factor::Constant => BlendFactor::Constant,
    };
    let [color, alpha] = [color, alpha].map(|equation| {
        let (operation, source, target) = match equation {
            Equation::Sum(source, target) => (BlendOperation::Add, source, target),
            Equation::Least => (BlendOperation::Min, Factor::One, Factor::One),
        };
        wgpu::BlendComponent { src_factor: factor(source), dst_factor: factor(target), operation }
    });
    wgpu::BlendState { color, alpha }
}

fn attribute(&Attribute { location, format, offset }: &Attribute) -> wgpu::VertexAttribute {
    use wgpu::VertexFormat::*;
    let format = match format {
        Format::Floats(count) => [Float32, Float32x2, Float32x3, Float32x4][usize::from(count) - 1],
        Format::Color => Unorm8x4,
        Format::Whole => Uint32,
    };
    wgpu::VertexAttribute { format, offset: offset as u64, shader_location: location }
}

pub fn pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    (program, target): (Program, Target),
) -> wgpu::RenderPipeline {
    let constants = program.constants().map(|(name, value)| (name, f64::from(value)));
    let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
    let (step_mode, topology) = match program.shape {
        Shape::Strips => (wgpu::VertexStepMode::Vertex, wgpu::PrimitiveTopology::TriangleList),
        Shape::Sprites | Shape::Picture => (wgpu::VertexStepMode::Instance, wgpu::PrimitiveTopology::TriangleStrip),
    };
    let streams = program.streams();
    let attributes: Vec<Vec<_>> =
        streams.iter().map(|stream| stream.attributes.iter().map(attribute).collect()).collect();
    let buffers = streams.iter().zip(&attributes).map(|(stream, attributes)| {
        Some(wgpu::VertexBufferLayout { array_stride: stream.stride as u64, step_mode, attributes })
    });
    let [vertex, fragment] = program.entry_points();
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("moonspark"),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: options.clone(),
            buffers: &buffers.collect::<Vec<_>>(),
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
            entry_point: Some(fragment),
            compilation_options: options,
            targets: &[Some(wgpu::ColorTargetState {
                format: target.format,
                blend: Some(blend_state(program.blending())),
                write_mask: wgpu::ColorWrites::ALL,
            })],
        }),
        multiview_mask: None,
        cache: None,
    })
}
