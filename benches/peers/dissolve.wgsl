// effects/dissolve.lua by hand, for a screen of 1280 by 720. It follows the library that has `ms_noise`.

const EMBER = 0.08;

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

// The library's other functions need this.
fn moonspark_uniforms(index: i32) -> vec4f { return vec4f(); }

struct OnSprite {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    @location(2) @interpolate(flat) id_and_t: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32, @location(0) place: vec4f, @location(1) color: vec4f, @location(2) id_and_t: vec2f) -> OnSprite {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u));
    let world = place.xy + (uv - 0.5) * place.zw;
    return OnSprite(vec4f(world / vec2f(640.0, -360.0) + vec2f(-1.0, 1.0), 0.0, 1.0), uv, color, id_and_t);
}

@fragment
fn dissolve(in: OnSprite) -> @location(0) vec4f {
    let alpha = textureSample(image, image_sampler, in.uv).a * in.color.a;
    let left = ms_noise(in.uv.x * 4.0, 0u, in.uv.y * 4.0, 0u, in.id_and_t.x, 0u) * 0.5 + 0.5 - in.id_and_t.y;
    let color = mix(vec3f(1.0, 0.5, 0.0), in.color.rgb, smoothstep(0.0, EMBER, left));
    return vec4f(color, 1.0) * select(alpha, 0.0, left < 0.0);
}

// The library of noise needs this function. A shader written by hand has no reason to hide the 0 from its compiler.
fn ms_zero_bits() -> u32 { return 0u; }
