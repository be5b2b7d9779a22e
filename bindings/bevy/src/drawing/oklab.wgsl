// Converts a picture between Oklab and linear sRGB, by the matrices of Björn Ottosson's definition of Oklab.
// Each matrix is written by rows, so the colour is on its left.

@group(0) @binding(0) var picture: texture_2d<f32>;

const CONES_FROM_LINEAR = mat3x3f(
    0.4122214708, 0.5363325363, 0.0514459929,
    0.2119034982, 0.6806995451, 0.1073969566,
    0.0883024619, 0.2817188376, 0.6299787005,
);
const OKLAB_FROM_ROOTS = mat3x3f(
    0.2104542553, 0.7936177850, -0.0040720468,
    1.9779984951, -2.4285922050, 0.4505937099,
    0.0259040371, 0.7827717662, -0.8086757660,
);
const ROOTS_FROM_OKLAB = mat3x3f(
    1.0, 0.3963377774, 0.2158037573,
    1.0, -0.1055613458, -0.0638541728,
    1.0, -0.0894841775, -1.2914855480,
);
const LINEAR_FROM_CONES = mat3x3f(
    4.0767416621, -3.3077115913, 0.2309699292,
    -1.2684380046, 2.6097574011, -0.3413193965,
    -0.0041960863, -0.7034186147, 1.7076147010,
);

// A strip of two triangles that covers the target.
@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(2.0 * vec2f(vec2u(corner % 2u, corner / 2u)) - 1.0, 0.0, 1.0);
}

@fragment
fn to_linear(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let color = textureLoad(picture, vec2i(pixel.xy), 0);
    let roots = color.rgb * ROOTS_FROM_OKLAB;
    return vec4f((roots * roots * roots) * LINEAR_FROM_CONES, color.a);
}

@fragment
fn to_oklab(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let color = textureLoad(picture, vec2i(pixel.xy), 0);
    let cones = color.rgb * CONES_FROM_LINEAR;
    // `pow` is not defined for 0 or less.
    let roots = sign(cones) * pow(max(abs(cones), vec3f(1e-20)), vec3f(1.0 / 3.0));
    return vec4f(roots * OKLAB_FROM_ROOTS, color.a);
}
