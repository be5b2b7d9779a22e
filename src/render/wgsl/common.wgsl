// What all that is drawn shares: the camera, and how a colour is handed to the blending.

// Whether the target holds linear light, and whether it holds floats.
override LINEAR: bool;
override FLOAT: bool;
// The number of a `Blend`.
override BLEND: u32;
// Whether the target is the small picture that a glow is blurred from.
override GLOW: bool;
// Whether to give only the alpha of what a rule has moved from the scene.
override MOVES_ALPHA: bool;

// The most light that one fragment adds. Bloom makes nothing of more than a quarter of it.
const MOST_ADDED = 1024.0;
// The least that a float target is multiplied by. A pixel that has overflowed would become NaN with 0.
const LEAST_FACTOR = 6.2e-5;

// A `CameraBlock`.
struct Camera {
    clip_from_world: mat4x4f,
    tint: vec4f,
    scene_area: vec4f,
    pixels: vec2f,
    script_pixel: f32,
}

@group(0) @binding(0) var<uniform> camera: Camera;

fn premultiplied(texel: vec4f, color: vec4f) -> vec4f {
    if LINEAR {
        let light = to_linear(max(texel.rgb / max(texel.a, 1e-5) * color.rgb, vec3f(0.0)));
        return vec4f(min(light, vec3f(BRIGHTEST)), 1.0) * (texel.a * color.a);
    }
    return texel * vec4f(color.rgb, 1.0) * color.a;
}

// What to add. Its alpha dims what is under it by so little as can't be seen, which keeps the sum below BRIGHTEST.
fn added(color: vec4f) -> vec4f {
    let light = min(color.rgb, vec3f(MOST_ADDED));
    return vec4f(light, select(0.0, max(light.r, max(light.g, light.b)) / BRIGHTEST, FLOAT));
}

// What to multiply by. Its alpha is the cover of black that darkens as much, which is all that a transparent target
// can remember of it.
fn factor(color: vec4f) -> vec4f {
    let factor = clamp(color.rgb + 1.0 - color.a, vec3f(select(0.0, LEAST_FACTOR, FLOAT)), vec3f(MOST_ADDED));
    return vec4f(factor, saturate(1.0 - (factor.r + factor.g + factor.b) / 3.0));
}

// What to give the blending that `list/program.rs` describes, for a premultiplied colour.
fn blended(color: vec4f) -> vec4f {
    switch BLEND {
        case 1u: { return added(color); }
        case 2u: { return factor(color); }
        case 3u: { return saturate(color); }
        case 4u: { return min(color, vec4f(MOST_ADDED)) + f32(FLOAT); }
        default: { return color; }
    }
}
