// Sprites and strips. Textures hold premultiplied sRGB numbers.

// A side of a sprite that is shorter than this many pixels has soft edges, or its light would vary as it moves.
// In the glow's coarse picture, every side has.
const TINY = 3.0;
// The most texels of a sheet that one sample takes in.
const WIDEST_SAMPLE = 8.0;
// The largest number that every float format holds.
const CEILING = 64512.0;

@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(1) @binding(2) var<uniform> regions: array<vec4f, MAX_REGIONS>;
// The mean texel of each region.
@group(1) @binding(3) var<uniform> means: array<vec4f, MAX_REGIONS>;
// x is 1 for the linear filter, y is 1 for a sheet or list, and z and w are the size of the image.
@group(1) @binding(4) var<uniform> material: vec4f;

struct Sprite {
    @location(0) position: vec2f,
    @location(1) size: vec2f,
    @location(2) rotation: f32,
    @location(3) color: vec4f,
    @location(4) intensity: f32,
    @location(5) region: u32,
}

struct OnSprite {
    @builtin(position) position: vec4f,
    // From 0 to 1 over the sprite, and beyond in its soft edges.
    @location(0) place: vec2f,
    @location(1) @interpolate(flat, either) color: vec4f,
    @location(2) @interpolate(flat, either) region: vec4f,
    // 1 for each axis whose edges are soft.
    @location(3) @interpolate(flat, either) soft: vec2f,
    @location(4) @interpolate(flat, either) mean: vec4f,
}

// The world's units in a pixel of the target, along a direction at a place.
fn pixel_along(direction: vec2f, position: vec2f) -> f32 {
    let w = (camera.clip_from_world * vec4f(position, 0.0, 1.0)).w;
    let pixels = length((camera.clip_from_world * vec4f(direction, 0.0, 0.0)).xy * camera.pixels);
    return select(abs(w) / max(pixels, 1e-20), camera.script_pixel, camera.pixels.x == 0.0);
}

// A corner of a sprite, as it is drawn.
struct Corner {
    world: vec2f,
    place: vec2f,
    soft: vec2f,
    // The direction of the sprite's top edge.
    across: vec2f,
}

fn corner_of(index: u32, in: Sprite) -> Corner {
    // GPUs promise an accurate sine only within half a turn of zero.
    let angle = in.rotation - round(in.rotation * 0.15915494) * 6.2831853;
    let across = vec2f(cos(angle), sin(angle));
    let down = vec2f(-across.y, across.x);

    let pixel = vec2f(pixel_along(across, in.position), pixel_along(down, in.position));
    let side = abs(in.size);
    let is_visible = all(side > 1e-3 * pixel);
    let soft = ((side < 0.999 * TINY * pixel) | vec2(GLOW)) & vec2(is_visible && material.x == 1.0);
    let diagonal = sqrt(2.0) * pixel;
    let growth = select(vec2f(1.0), (max(side, diagonal) + diagonal) / max(side, vec2f(1e-30)), soft);
    let corner = (vec2f(f32(index & 1u), f32((index >> 1u) & 1u)) - 0.5) * growth;
    let offset = corner * in.size;
    return Corner(in.position + (offset.x * across + offset.y * down), corner + 0.5, vec2f(soft), across);
}

@vertex
fn sprite(@builtin(vertex_index) index: u32, in: Sprite) -> OnSprite {
    let corner = corner_of(index, in);
    let position = camera.clip_from_world * vec4f(corner.world, 0.0, 1.0);
    let color = vec4f(in.color.rgb * in.intensity, in.color.a) * camera.tint;
    return OnSprite(position, corner.place, color, regions[in.region], corner.soft, means[in.region]);
}

// A pixel's share of a sprite. One that is under a pixel across is drawn a pixel across, and fainter.
fn cover_of(place: vec2f, footprint: vec2f, soft: vec2f) -> f32 {
    let drawn = max(footprint, vec2f(1.0));
    let overlap = 0.5 * (drawn + footprint) - abs(place - 0.5);
    let cover = select(vec2f(1.0), saturate(overlap / footprint) / drawn, soft == vec2f(1.0));
    return cover.x * cover.y;
}

// `right` and `below` are how the place changes to the next pixels.
fn sample_sprite(place: vec2f, region: vec4f, right: vec2f, below: vec2f) -> vec4f {
    let extent = region.zw - region.xy;
    // A multisampled pixel's centre can be outside of its sprite, where the next frame is.
    return textureSampleGrad(image, image_sampler, region.xy + extent * saturate(place), right * extent, below * extent);
}

fn shade_sprite(in: OnSprite) -> vec4f {
    let extent = in.region.zw - in.region.xy;
    let right = dpdx(in.place);
    let below = dpdy(in.place);
    let footprint = abs(right) + abs(below);
    // Where several texels of a tiny sprite share a pixel, one sample would catch more or less of their light.
    let texels = extent * vec2f(textureDimensions(image)) * footprint * in.soft;
    let reach = 0.25 * saturate(texels - 1.0) * footprint;
    let samples = select(1u, 4u, any(reach > vec2f(0.0)));
    var texel = vec4f(0.0);
    var corner = 0u;
    // llvmpipe pays for a branch that no pixel takes, and for one more pass of a loop whose test is at its top.
    loop {
        let towards = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0;
        texel += sample_sprite(in.place + towards * reach, in.region, right, below);
        corner++;
        if corner == samples {
            break;
        }
    }
    texel /= f32(samples);
    if any(in.soft == vec2f(1.0)) {
        // A sheet has too few mipmaps for so small a sprite.
        texel = mix(texel, in.mean, material.y * saturate(min(texels.x, texels.y) / WIDEST_SAMPLE - 1.0));
        texel *= cover_of(in.place, footprint, in.soft);
    }
    return premultiplied(texel, in.color);
}

// A sprite is *even* if it shows a whole image, through an orthographic camera whose viewport is known. Every pixel of it
// then takes in as much of the image, so its mipmap and its soft edges are worked out once, and not for each pixel.
struct OnEvenSprite {
    @builtin(position) position: vec4f,
    // As in `OnSprite`; and then the way from its middle, in pixels, along each axis whose edges are soft.
    @location(0) places: vec4f,
    @location(1) @interpolate(flat, either) color: vec4f,
    // How far from its middle its cover comes to 0, along each axis; and its mipmap level.
    @location(2) @interpolate(flat, either) sampling: vec3f,
}

@vertex
fn even_sprite(@builtin(vertex_index) index: u32, in: Sprite) -> OnEvenSprite {
    let corner = corner_of(index, in);
    let position = camera.clip_from_world * vec4f(corner.world, 0.0, 1.0);
    // Its sides in pixels, and then how the place changes to the next pixels.
    let top = (camera.clip_from_world * vec4f(corner.across * in.size.x, 0.0, 0.0)).xy * camera.pixels;
    let left = (camera.clip_from_world * vec4f(vec2f(-corner.across.y, corner.across.x) * in.size.y, 0.0, 0.0)).xy * camera.pixels;
    let scale = abs(position.w) / max(abs(top.x * left.y - top.y * left.x), 1e-20);
    let right = abs(vec2f(left.y, top.y)) * scale;
    let below = abs(vec2f(left.x, top.x)) * scale;

    let is_soft = corner.soft == vec2f(1.0);
    let level = log2(max(max(length(right * material.zw), length(below * material.zw)), 1e-9));
    let footprint = max(right + below, vec2f(1e-20));
    let drawn = select(vec2f(1.0), max(footprint, vec2f(1.0)), is_soft);
    return OnEvenSprite(
        position,
        vec4f(corner.place, select(vec2f(0.0), (corner.place - 0.5) / footprint, is_soft)),
        vec4f(in.color.rgb * in.intensity, in.color.a / (drawn.x * drawn.y)) * camera.tint,
        // A tiny sprite takes texels that are no smaller than a pixel, or a sample would catch more or less of their light.
        vec3f(select(vec2f(1.0), 0.5 * (drawn / footprint + 1.0), is_soft), select(level, ceil(level - 0.01), any(is_soft))),
    );
}

fn shade_even_sprite(in: OnEvenSprite) -> vec4f {
    let cover = saturate(in.sampling.xy - abs(in.places.zw));
    let texel = textureSampleLevel(image, image_sampler, in.places.xy, in.sampling.z);
    return premultiplied(texel, vec4f(in.color.rgb, in.color.a * cover.x * cover.y));
}

struct Vertex {
    @location(0) position: vec2f,
    @location(1) uv: vec2f,
    @location(2) color: vec4f,
    @location(3) intensity: f32,
    // The strip's width here, the `v` of its middle, and the way from its middle to the vertex.
    @location(4) across: vec4f,
}

// A vertex's place in the world, and its intensity. The glow's picture is so coarse that a strip would flicker as it crossed
// rows of pixels, so there a strip is drawn a whole number of pixels wide, and fainter.
fn placed(in: Vertex) -> vec3f {
    if GLOW {
        let pixel = pixel_along(vec2f(1.0, 0.0), in.position);
        let width = max(in.across.x, 1e-3 * pixel);
        let growth = max(ceil(width / pixel), 2.0) * pixel / width;
        return vec3f(in.position + in.across.zw * (growth - 1.0), in.intensity / growth);
    }
    return vec3f(in.position, in.intensity);
}

struct OnStrip {
    @builtin(position) position: vec4f,
    // `u`; `v` from the middle, times the width; and the width. Where a strip tapers, these blend evenly and `v` doesn't.
    @location(0) place: vec3f,
    // The same, kept within the triangle when the pixel is multisampled.
    @location(1) @interpolate(perspective, centroid) inside: vec3f,
    @location(2) @interpolate(perspective, centroid) color: vec4f,
    @location(3) @interpolate(flat, either) middle: f32,
}

@vertex
fn strip(in: Vertex) -> OnStrip {
    let drawn = placed(in);
    let position = camera.clip_from_world * vec4f(drawn.xy, 0.0, 1.0);
    let place = vec3f(in.uv.x, (in.uv.y - in.across.y) * in.across.x, in.across.x);
    return OnStrip(position, place, place, vec4f(in.color.rgb * drawn.z, in.color.a) * camera.tint, in.across.y);
}

fn shade_strip(in: OnStrip) -> vec4f {
    let width = max(in.inside.z, 1e-20);
    let v = in.inside.y / width;
    let right = dpdx(in.place);
    let below = dpdy(in.place);
    let v_slope = (vec2f(right.y, below.y) - v * vec2f(right.z, below.z)) / width;
    let uv = vec2f(in.inside.x, in.middle + v);
    let texel = textureSampleGrad(image, image_sampler, uv, vec2f(right.x, v_slope.x), vec2f(below.x, v_slope.y));
    return premultiplied(texel, in.color);
}

@fragment
fn sprite_fragment(in: OnSprite) -> @location(0) vec4f { return blended(shade_sprite(in)); }
@fragment
fn even_sprite_fragment(in: OnEvenSprite) -> @location(0) vec4f { return blended(shade_even_sprite(in)); }
@fragment
fn strip_fragment(in: OnStrip) -> @location(0) vec4f { return blended(shade_strip(in)); }
@fragment
fn ceiling_fragment() -> @location(0) vec4f { return vec4f(vec3f(CEILING), 1.0); }
