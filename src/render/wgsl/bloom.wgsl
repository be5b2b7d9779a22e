// Bloom: what is brighter than white is blurred down a chain of ever smaller textures and mixed back up it.

override SCENE_LINEAR: bool;
override OUTPUT_LINEAR: bool;

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var smoothly: sampler;
// The strength is in x.
@group(0) @binding(2) var<uniform> settings: vec4f;
@group(1) @binding(0) var glow: texture_2d<f32>;

struct Fragment {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Fragment {
    let uv = vec2f(f32((index & 1u) * 2u), f32(index & 2u));
    return Fragment(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

fn tap(image: texture_2d<f32>, uv: vec2f, offset: vec2f) -> vec3f {
    return textureSampleLevel(image, smoothly, uv + offset / vec2f(textureDimensions(image)), 0.0).rgb;
}

// The mean of four taps on the diagonals, `reach` texels out.
fn around(image: texture_2d<f32>, uv: vec2f, reach: f32) -> vec3f {
    let d = vec2f(reach, -reach);
    return 0.25 * (tap(image, uv, d.xx) + tap(image, uv, d.xy) + tap(image, uv, d.yx) + tap(image, uv, d.yy));
}

// The part of a pixel that is brighter than white, in its own hue.
fn excess(at: vec2u) -> vec3f {
    let color = min(textureLoad(source, min(at, textureDimensions(source) - 1u), 0).rgb, vec3f(256.0));
    let peak = max(max(color.r, color.g), max(color.b, 1.0));
    return color * ((peak - 1.0) / peak);
}

@fragment
fn gather(in: Fragment) -> @location(0) vec4f {
    let at = vec2u(in.position.xy) * 2u;
    return vec4f(0.25 * (excess(at) + excess(at + vec2u(1u, 0u)) + excess(at + vec2u(0u, 1u)) + excess(at + 1u)), 1.0);
}

@fragment
fn shrink(in: Fragment) -> @location(0) vec4f {
    return vec4f(0.25 * tap(source, in.uv, vec2f(0.0)) + 0.75 * around(source, in.uv, 1.0), 1.0);
}

@fragment
fn spread(in: Fragment) -> @location(0) vec4f {
    return vec4f(around(source, in.uv, 0.6), 1.0);
}

@fragment
fn finish(in: Fragment) -> @location(0) vec4f {
    let scene = textureSampleLevel(source, smoothly, in.uv, 0.0);
    var color = clamp(scene.rgb + settings.x * tap(glow, in.uv, vec2f(0.0)), vec3f(0.0), vec3f(BRIGHTEST));
    if SCENE_LINEAR && !OUTPUT_LINEAR {
        color = to_srgb(color);
    } else if OUTPUT_LINEAR && !SCENE_LINEAR {
        color = min(to_linear(color), vec3f(BRIGHTEST));
    }
    return vec4f(color, scene.a);
}
