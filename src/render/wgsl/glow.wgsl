// Blurs the picture of all that glows, and adds it to the target. The blur is a narrow Gaussian plus a wide one.

// The wide blur's standard deviation and its end, in cells of the finest picture.
const WIDE = 5.0;
const WIDE_END = 15.0;

// A `GlowBlock`.
struct Glow {
    area: vec4f,
    size: vec2f,
    spacing: f32,
    gain: f32,
}

// The picture that the last pass drew, and the picture before any blur.
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(1) @binding(2) var<uniform> glow: Glow;
@group(1) @binding(3) var unblurred: texture_2d<f32>;

struct OnPicture {
    @builtin(position) position: vec4f,
    // In the picture's texels.
    @location(0) place: vec2f,
}

// It covers the picture's area of the world, for the camera of the picture or of the target.
@vertex
fn picture(@builtin(vertex_index) index: u32) -> OnPicture {
    let corner = vec2f(f32(index & 1u), f32((index >> 1u) & 1u));
    let world = glow.area.xy + corner * glow.area.zw;
    return OnPicture(camera.clip_from_world * vec4f(world, 0.0, 1.0), corner * glow.size);
}

// It comes down to 0 at its end, so that a bright glow has no square edge.
fn wide_weight(cells: f32) -> f32 {
    return exp(-0.5 * cells * cells / (WIDE * WIDE)) - exp(-0.5 * WIDE_END * WIDE_END / (WIDE * WIDE));
}

// Each sample lies between two texels, and so takes in both.
fn wide_blur(place: vec2f, direction: vec2f) -> vec3f {
    let texel = 1.0 / vec2f(textureDimensions(image));
    var total = wide_weight(0.0);
    var sum = total * textureSampleLevel(image, image_sampler, place * texel, 0.0).rgb;
    for (var pair = 0; pair < i32(WIDE_END) / 2; pair++) {
        let near = f32(2 * pair + 1);
        let weight = wide_weight(near) + wide_weight(near + 1.0);
        let offset = direction * glow.spacing * (near + wide_weight(near + 1.0) / weight);
        sum += weight * textureSampleLevel(image, image_sampler, (place - offset) * texel, 0.0).rgb;
        sum += weight * textureSampleLevel(image, image_sampler, (place + offset) * texel, 0.0).rgb;
        total += 2.0 * weight;
    }
    return sum / total;
}

fn narrow_blur(place: vec2f) -> vec3f {
    let texel = 1.0 / vec2f(textureDimensions(unblurred));
    var sum = vec3f(0.0);
    for (var tap = 0; tap < 9; tap++) {
        let offset = 1.3 * glow.spacing * vec2f(f32(tap % 3 - 1), f32(tap / 3 - 1));
        sum += textureSampleLevel(unblurred, image_sampler, (place + offset) * texel, 0.0).rgb;
    }
    return sum / 9.0;
}

@fragment
fn blur_across(in: OnPicture) -> @location(0) vec4f {
    return vec4f(wide_blur(in.place, vec2f(1.0, 0.0)), 0.0);
}

@fragment
fn blur_down(in: OnPicture) -> @location(0) vec4f {
    return vec4f(0.5 * wide_blur(in.place, vec2f(0.0, 1.0)) + 0.5 * narrow_blur(in.place), 0.0);
}

// The picture holds sRGB numbers for every target, so that a glow spreads as far in linear light.
@fragment
fn add_glow(in: OnPicture) -> @location(0) vec4f {
    let light = textureSampleLevel(image, image_sampler, in.place / vec2f(textureDimensions(image)), 0.0).rgb;
    return added(premultiplied(vec4f(light * glow.gain, 1.0), camera.tint));
}
