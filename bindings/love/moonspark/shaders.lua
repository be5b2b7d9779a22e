-- The shader for plain batches, and the one that is put round a pixel rule's source. Textures hold premultiplied sRGB.

local VERTEX = [[
attribute vec4 Tint;
attribute float Intensity;
varying vec4 tint;
#ifdef SHADED
varying float intensity;
attribute vec4 Input0, Input1, Input2, Input3;
varying vec4 input0, input1, input2, input3;
flat varying vec4 corner_tint, corner0, corner1, corner2, corner3;
varying vec2 world;
#endif

vec4 position(mat4 clip_from_local, vec4 place) {
#ifdef SHADED
  tint = Tint;
  intensity = Intensity;
  input0 = Input0; input1 = Input1; input2 = Input2; input3 = Input3;
  corner_tint = Tint; corner0 = Input0; corner1 = Input1; corner2 = Input2; corner3 = Input3;
  world = place.xy;
#else
  tint = vec4(Tint.rgb * Intensity, Tint.a);
#endif
  return clip_from_local * place;
}
]]

local BLENDING = [[
varying vec4 tint;
// 1 for that blend, and otherwise 0.
uniform float multiplies;

// `color` is premultiplied, `cover` is the share of its alpha that dims what is under it, and `given` is love.graphics' colour.
vec4 blended(vec3 color, float alpha, float cover, vec4 given) {
#ifdef LOVE_GAMMA_CORRECT
  color = gammaToLinear(max(color, 0.0) / max(alpha, 1e-5)) * alpha;
#endif
  vec4 drawn = vec4(color * given.rgb, alpha * cover) * given.a;
  return drawn + multiplies * (1.0 - drawn.a);
}
]]

local PLAIN = [[
vec4 effect(vec4 given, Image image, vec2 uv, vec2 pixel) {
  vec4 texel = Texel(image, uv) * tint.a;
  return blended(texel.rgb * tint.rgb, texel.a, 1.0, given);
}
]]

local SHADED = [[
#undef number
varying float intensity;
varying vec4 input0, input1, input2, input3;
// The tint and the inputs again, as one corner of the triangle has them.
flat varying vec4 corner_tint, corner0, corner1, corner2, corner3;
varying vec2 world;
uniform Image MainTex, map0, map1, map2, map3, scene, uniforms, regions;
uniform bool is_strip;

// How `uv` changes from a pixel to the next, and how the pixel changes with the world.
mat2 uv_slopes, pixels_from_world;

vec4 moonspark_uniforms(int index) {
  int width = textureSize(uniforms, 0).x;
  return texelFetch(uniforms, ivec2(index % width, index / width), 0);
}

vec4 moonspark_texture(vec2 uv, int frame) {
  vec4 region = texelFetch(regions, ivec2(clamp(frame, 0, textureSize(regions, 0).x - 1), 0), 0);
  vec2 extent = region.zw - region.xy;
  return textureGrad(MainTex, region.xy + extent * uv, uv_slopes[0] * extent, uv_slopes[1] * extent);
}

vec4 moonspark_map(vec2 uv, int index) {
  if (index == 0) return textureLod(map0, uv, 0.0);
  if (index == 1) return textureLod(map1, uv, 0.0);
  return index == 2 ? textureLod(map2, uv, 0.0) : textureLod(map3, uv, 0.0);
}

vec4 moonspark_scene(vec2 offset) {
  vec2 pixel = gl_FragCoord.xy + pixels_from_world * offset;
  return unGammaCorrectColor(textureLod(scene, pixel / vec2(textureSize(scene, 0)), 0.0));
}

vec4 moonspark_pixel(vec2 uv, vec2 place, vec3 color, mat4 inputs);

// Blending equal numbers can change their last digits, so a result that close to a corner's value is taken as that value.
vec4 exact_if_level(vec4 between, vec4 corner) {
  return mix(between, corner, lessThanEqual(abs(between - corner), abs(corner) * 1e-6));
}

void effect() {
  vec2 uv = is_strip ? input3.yz : VaryingTexCoord.xy;
  uv_slopes = mat2(dFdx(uv), dFdy(uv));
  pixels_from_world = inverse(mat2(dFdx(world), dFdy(world)));
  mat4 inputs = mat4(
    exact_if_level(input0, corner0), exact_if_level(input1, corner1), exact_if_level(input2, corner2), exact_if_level(input3, corner3));
  vec4 own = moonspark_pixel(uv, world, exact_if_level(tint, corner_tint).rgb, inputs);
  love_PixelColor = blended(own.rgb * intensity * own.a, own.a, 1.0 - input2.z, VaryingColor);
}
]]

local shaders = {}

---@return love.Shader
function shaders.newPlain() return love.graphics.newShader(BLENDING .. PLAIN, VERTEX) end

---@param glsl string defines moonspark_pixel
---@return love.Shader
function shaders.newShaded(glsl)
  local head = "#pragma language glsl3\n#define SHADED\nprecision highp float;\nprecision highp int;\n"
  return love.graphics.newShader(head .. BLENDING .. SHADED .. glsl, head .. VERTEX)
end

return shaders
