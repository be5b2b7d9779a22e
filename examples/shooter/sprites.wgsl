// Square cells from an atlas that is one column of them.

// Takes the outlines above white, so that they bloom.
const BRIGHTNESS = 1.6;

@group(0) @binding(0) var atlas: texture_2d<f32>;
@group(0) @binding(1) var atlas_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) cells: vec2f,
}

@vertex
fn place(
    @builtin(vertex_index) index: u32,
    @location(0) centre: vec2f,
    @location(1) size: vec2f,
    @location(2) cell: f32,
) -> Corner {
    let side = vec2f(f32(index % 2u), f32(index / 2u));
    return Corner(vec4f(centre + (side - 0.5) * size, 0.0, 1.0), side + vec2f(0.0, cell));
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    let size = vec2f(textureDimensions(atlas));
    let texel = textureSample(atlas, atlas_sampler, corner.cells * size.x / size);
    return vec4f(texel.rgb * BRIGHTNESS, texel.a);
}
