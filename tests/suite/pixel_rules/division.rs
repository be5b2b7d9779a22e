//! A shader's whole quotients are exact on a GPU whose division is as far off as WGSL allows.

use moonspark::wgpu30::wgpu;

use super::{scene_of, square};
use crate::support::gpu::Gpu;

const EXACT_DIVISION: &str = "fn ms_divide(a: f32, b: f32) -> f32 { return a / b; }";

/// Calls a rule for each pixel of a target, with a whole number `s.x`, a whole divisor in `s.v`, and their product in `s.u`.
/// Those two are in 4,096ths, since they are kept from 0 to 1.
const HOST: &str = "
fn moonspark_uniforms(index: i32) -> vec4f { return vec4f(0.0); }

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(vec2u(index & 1u, index >> 1u)) - 1.0, 0.0, 1.0);
}

@fragment
fn pixel(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let whole = ceil(place.xy);
    return moonspark_pixel(vec2f(whole.x * whole.y, whole.y) / 4096.0, whole, vec3f(1.0), mat4x4f(place, place, place, place));
}";

/// How many pixels a condition fails for, when each of the GPU's own quotients is off by some units of the last place.
fn failures(gpu: &Gpu, condition: &str, error: i32) -> usize {
    let frame = scene_of(&square(
        "",
        &format!("local a, b, n = 4096 * s.u, 4096 * s.v, s.x return {condition} and 1 or 0, 0, 0"),
    ))
    .frame();
    let source = frame.batches()[0].shading.as_ref().unwrap().shader.wgsl();
    assert!(source.contains(EXACT_DIVISION));
    let inexact = format!(
        "fn ms_divide(a: f32, b: f32) -> f32 {{ return select(bitcast<f32>(bitcast<i32>(a / b) + ({error})), 0.0, a == 0.0); }}"
    );
    let source = wgpu::ShaderSource::Wgsl((source.replace(EXACT_DIVISION, &inexact) + HOST).into());
    let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });

    let view = &gpu.texture([64; 2], format, 1);
    let target =
        wgpu::RenderPassColorAttachment { view, resolve_target: None, depth_slice: None, ops: Default::default() };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut pass = encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() });
    pass.set_pipeline(&pipeline);
    pass.draw(0..3, 0..1);
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
    gpu.read(view).pixels().filter(|pixel| pixel[0] != 255).count()
}

#[test]
fn whatever_rounds_or_compares_a_quotient_gets_the_exact_one() {
    let gpu = Gpu::new();
    let conditions = [
        "math.ceil(a / b) == n and math.floor(a / b) == n and a // b == n",
        "math.round((a + b / 2) / b) == n + 1 and math.modf(-a / b) == -n",
        "a / b == n and (a + 3 * b) / b <= n + 3 and not (2 * (a / b) - 1 < 2 * n - 1)",
        "a % b == 0 and math.fmod(-a, b) == 0 and (a / b) % 1 == 0",
        "bit32.band(a / b, 255) == n and fx.hash(a / b) == fx.hash(n)",
        "({ 1, 2 })[a / b - n + 1] == 1",
        "(a * 16777217) // b % 256 == n",
        "math.sqrt(a * a) == a and math.log10(10 ^ (n % 9)) == n % 9",
    ];
    for error in [-3, 3] {
        for condition in conditions {
            assert_eq!(failures(&gpu, condition, error), 0, "{condition}, with an error of {error}");
        }
    }
    // A quotient that only reaches a smooth function is left as the GPU gives it.
    assert!(failures(&gpu, "math.atan2(a / b - n, 1) == 0", 3) > 4000);
}
