// A fragment shader's first part: the four functions that a batch's own source calls, and the `main` that calls that.

uniform sampler2D image, maps[4], scene, uniforms;
uniform vec4 regions[64];
uniform vec2 size;
uniform bool multiplies;

in vec2 uv, position;
in vec4 color;
in float intensity;
in mat4 inputs;
flat in mat4 corner_inputs;
out vec4 result;

vec2 right, below;

vec4 moonspark_uniforms(int index) { return texelFetch(uniforms, ivec2(index % 1024, index / 1024), 0); }

vec4 moonspark_texture(vec2 place, int frame) {
    vec4 region = regions[min(frame, 63)];
    vec2 extent = region.zw - region.xy;
    return textureGrad(image, region.xy + extent * place, right * extent, below * extent);
}

vec4 moonspark_map(vec2 place, int number) {
    if (number == 0) return textureLod(maps[0], place, 0.0);
    if (number == 1) return textureLod(maps[1], place, 0.0);
    return number == 2 ? textureLod(maps[2], place, 0.0) : textureLod(maps[3], place, 0.0);
}

// A unit of the world is a pixel of the window, whose y runs upward.
vec4 moonspark_scene(vec2 offset) { return textureLod(scene, (gl_FragCoord.xy + offset * vec2(1, -1)) / size, 0.0); }

vec4 moonspark_pixel(vec2 uv, vec2 position, vec3 color, mat4 inputs);

// Blending equal numbers can change their last digits, so a result that close to a corner's value is taken as that value.
vec4 exact_input(int column) {
    vec4 corner = corner_inputs[column];
    return mix(inputs[column], corner, lessThanEqual(abs(inputs[column] - corner), abs(corner) * 1e-6));
}

void main() {
    right = dFdx(uv);
    below = dFdy(uv);
#ifdef PLAIN
    vec4 drawn = texture(image, uv) * vec4(color.rgb * intensity, 1.0) * color.a;
#else
    vec4 own = moonspark_pixel(uv, position, color.rgb, mat4(exact_input(0), exact_input(1), exact_input(2), exact_input(3)));
    vec4 drawn = vec4(own.rgb * intensity, 1.0 - inputs[2].z) * own.a;
#endif
    result = multiplies ? drawn + 1.0 - drawn.a : drawn;
}
