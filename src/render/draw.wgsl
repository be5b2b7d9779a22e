// Sprites and strips. Textures hold premultiplied sRGB numbers.

// The renderer puts the constant MAX_REGIONS before this file.

// Whether the target holds linear light.
override LINEAR: bool;

@group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(1) @binding(2) var<uniform> regions: array<vec4f, MAX_REGIONS>;

struct Fragment {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

fn corner(position: vec2f, uv: vec2f, color: vec4f, intensity: f32) -> Fragment {
    return Fragment(clip_from_world * vec4f(position, 0.0, 1.0), uv, vec4f(color.rgb * intensity, color.a));
}

struct Sprite {
    @location(0) position: vec2f,
    @location(1) size: vec2f,
    @location(2) rotation: f32,
    @location(3) color: vec4f,
    @location(4) intensity: f32,
    @location(5) region: u32,
}

@vertex
fn sprite(@builtin(vertex_index) index: u32, in: Sprite) -> Fragment {
    let side = vec2f(f32(index & 1u), f32((index >> 1u) & 1u));
    let offset = (side - 0.5) * in.size;
    // GPUs promise an accurate sine only within half a turn of zero.
    let angle = in.rotation - round(in.rotation * 0.15915494) * 6.2831853;
    let across = vec2f(cos(angle), sin(angle));
    let turned = offset.x * across + offset.y * vec2f(-across.y, across.x);
    let rectangle = regions[in.region];
    return corner(in.position + turned, mix(rectangle.xy, rectangle.zw, side), in.color, in.intensity);
}

@vertex
fn strip(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f, @location(3) intensity: f32) -> Fragment {
    return corner(position, uv, color, intensity);
}

fn premultiplied(in: Fragment) -> vec4f {
    let texel = textureSample(image, image_sampler, in.uv);
    if LINEAR {
        let light = to_linear(max(texel.rgb / max(texel.a, 1e-5) * in.color.rgb, vec3f(0.0)));
        return vec4f(min(light, vec3f(BRIGHTEST)), 1.0) * (texel.a * in.color.a);
    }
    return texel * vec4f(in.color.rgb, 1.0) * in.color.a;
}

@fragment
fn paint(in: Fragment) -> @location(0) vec4f {
    return premultiplied(in);
}

// What to multiply by. Its alpha is the cover of black that darkens as much, which is all that a transparent target
// can remember of it.
@fragment
fn darken(in: Fragment) -> @location(0) vec4f {
    let color = premultiplied(in);
    let factor = color.rgb + 1.0 - color.a;
    return vec4f(factor, saturate(1.0 - (factor.r + factor.g + factor.b) / 3.0));
}
