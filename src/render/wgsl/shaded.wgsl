// Sprites and strips that have a shader of their own. This follows draw.wgsl, and `moonspark_pixel` follows it.

@group(0) @binding(1) var scene: texture_2d<f32>;
@group(2) @binding(0) var map_sampler: sampler;
@group(2) @binding(1) var map_0: texture_2d<f32>;
@group(2) @binding(2) var map_1: texture_2d<f32>;
@group(2) @binding(3) var map_2: texture_2d<f32>;
@group(2) @binding(4) var map_3: texture_2d<f32>;
@group(3) @binding(0) var uniforms: texture_2d<f32>;

// How `uv` changes to the pixels on the right and below.
var<private> uv_slopes: mat2x2f;
// The pixel's centre in the target, and the target's pixels in a unit of clip space.
var<private> centre: vec2f;
var<private> pixels_per_clip: vec2f;
// The greatest alpha that has been read from the scene.
var<private> scene_alpha = -1.0;

fn moonspark_uniforms(index: i32) -> vec4f {
    return textureLoad(uniforms, vec2u(u32(index) % UNIFORMS_WIDTH, u32(index) / UNIFORMS_WIDTH), 0);
}

fn moonspark_texture(uv: vec2f, frame: i32) -> vec4f {
    return sample_sprite(uv, regions[clamp(frame, 0, MAX_REGIONS - 1)], uv_slopes[0], uv_slopes[1]);
}

fn moonspark_map(uv: vec2f, number: i32) -> vec4f {
    switch number {
        case 0: { return textureSampleLevel(map_0, map_sampler, uv, 0.0); }
        case 1: { return textureSampleLevel(map_1, map_sampler, uv, 0.0); }
        case 2: { return textureSampleLevel(map_2, map_sampler, uv, 0.0); }
        default: { return textureSampleLevel(map_3, map_sampler, uv, 0.0); }
    }
}

// It is filtered here, since not every device can filter every format.
fn moonspark_scene(offset: vec2f) -> vec4f {
    let last = select(camera.scene_area.zw, vec2f(textureDimensions(scene)) - 1.0, all(camera.scene_area == vec4f(0.0)));
    let moved = (camera.clip_from_world * vec4f(offset, 0.0, 0.0)).xy * pixels_per_clip;
    let place = clamp(centre - 0.5 + moved, camera.scene_area.xy, last);
    let near = vec2i(place);
    let far = vec2i(min(floor(place) + 1.0, last));
    let share = fract(place);
    let upper = mix(textureLoad(scene, near, 0), textureLoad(scene, vec2i(far.x, near.y), 0), share.x);
    let lower = mix(textureLoad(scene, vec2i(near.x, far.y), 0), textureLoad(scene, far, 0), share.x);
    let texel = mix(upper, lower, share.y);
    scene_alpha = max(scene_alpha, saturate(texel.a));
    return vec4f(select(texel.rgb, to_srgb(max(texel.rgb, vec3f(0.0))), LINEAR), 1.0);
}

// A `ShaderInput`.
struct Inputs {
    @location(6) first_numbers: vec4f,
    @location(7) last_numbers: vec4f,
    @location(8) blending: vec4f,
    @location(9) place: vec4f,
}

// `places` is the pixel's place in the world, and then in clip space. `color` has the intensity for its alpha.
fn shade(position: vec2f, places: vec4f, uv: vec2f, color: vec4f, inputs: mat4x4f, cover: f32) -> vec4f {
    centre = position;
    pixels_per_clip = 1.0 / vec2f(dpdx(places.z), dpdy(places.w));
    let own = moonspark_pixel(uv, places.xy, color.rgb, inputs);
    let drawn = premultiplied(vec4f(1.0), vec4f(min(own.rgb * color.a, vec3f(BRIGHTEST)), own.a * cover) * camera.tint);
    let alpha = drawn.a * (1.0 - inputs[2].z);
    return select(blended(vec4f(drawn.rgb, alpha)), vec4f(alpha * abs(scene_alpha)), MOVES_ALPHA);
}

struct OnShadedSprite {
    @builtin(position) position: vec4f,
    @location(0) places: vec4f,
    @location(1) place: vec2f,
    @location(2) @interpolate(flat, either) color: vec4f,
    @location(3) @interpolate(flat, either) first_numbers: vec4f,
    @location(4) @interpolate(flat, either) last_numbers: vec4f,
    @location(5) @interpolate(flat, either) blending: vec4f,
    // Its frame, and 1 for each axis whose edges are soft.
    @location(6) @interpolate(flat, either) others: vec3f,
}

@vertex
fn shaded_sprite(@builtin(vertex_index) index: u32, in: Sprite, inputs: Inputs) -> OnShadedSprite {
    let corner = corner_of(index, in);
    let position = camera.clip_from_world * vec4f(corner.world, 0.0, 1.0);
    return OnShadedSprite(
        position,
        vec4f(corner.world, position.xy),
        corner.place,
        vec4f(in.color.rgb, in.intensity),
        inputs.first_numbers,
        inputs.last_numbers,
        inputs.blending,
        vec3f(inputs.place.x, corner.soft),
    );
}

@fragment
fn shaded_sprite_fragment(in: OnShadedSprite) -> @location(0) vec4f {
    uv_slopes = mat2x2f(dpdx(in.place), dpdy(in.place));
    let cover = cover_of(in.place, abs(uv_slopes[0]) + abs(uv_slopes[1]), in.others.yz);
    let inputs = mat4x4f(in.first_numbers, in.last_numbers, in.blending, vec4f(in.others.x, 0.0, 0.0, 0.0));
    return shade(in.position.xy, in.places, in.place, in.color, inputs, cover);
}

struct OnShadedStrip {
    @builtin(position) position: vec4f,
    @location(0) places: vec4f,
    // As in `OnStrip`, and then the distance.
    @location(1) place: vec4f,
    @location(2) @interpolate(perspective, centroid) color: vec4f,
    @location(3) @interpolate(perspective, centroid) first_numbers: vec4f,
    @location(4) @interpolate(perspective, centroid) last_numbers: vec4f,
    @location(5) @interpolate(perspective, centroid) blending: vec4f,
    // Its uniforms and its frame.
    @location(6) @interpolate(flat, either) others: vec2f,
    // These four are the blended values again, as one corner of the triangle has them.
    @location(7) @interpolate(flat, either) corner_color: vec4f,
    @location(8) @interpolate(flat, either) corner_first_numbers: vec4f,
    @location(9) @interpolate(flat, either) corner_last_numbers: vec4f,
    @location(10) @interpolate(flat, either) corner_blending: vec4f,
}

// Blending equal numbers can change their last digits, so a result that close to a corner's value is taken as that value.
fn exact_if_level(between: vec4f, corner: vec4f) -> vec4f {
    return select(between, corner, abs(between - corner) <= abs(corner) * 1e-6);
}

@vertex
fn shaded_strip(in: Vertex, inputs: Inputs) -> OnShadedStrip {
    let drawn = placed(in);
    let position = camera.clip_from_world * vec4f(drawn.xy, 0.0, 1.0);
    return OnShadedStrip(
        position,
        vec4f(in.position, position.xy),
        vec4f(inputs.place.y, (inputs.place.z - 0.5) * in.across.x, in.across.x, inputs.place.w),
        vec4f(in.color.rgb, drawn.z),
        inputs.first_numbers,
        inputs.last_numbers,
        inputs.blending,
        vec2f(inputs.blending.w, inputs.place.x),
        vec4f(in.color.rgb, drawn.z),
        inputs.first_numbers,
        inputs.last_numbers,
        inputs.blending,
    );
}

@fragment
fn shaded_strip_fragment(in: OnShadedStrip) -> @location(0) vec4f {
    let uv = vec2f(in.place.x, 0.5 + in.place.y / max(in.place.z, 1e-20));
    uv_slopes = mat2x2f(dpdx(uv), dpdy(uv));
    let place = vec4f(in.others.y, 0.0, 0.0, in.place.w);
    let inputs = mat4x4f(
        exact_if_level(in.first_numbers, in.corner_first_numbers),
        exact_if_level(in.last_numbers, in.corner_last_numbers),
        vec4f(exact_if_level(in.blending, in.corner_blending).xyz, in.others.x),
        place,
    );
    return shade(in.position.xy, in.places, uv, exact_if_level(in.color, in.corner_color), inputs, 1.0);
}
