// Lua's arithmetic, where GLSL's differs or leaves a case open. `math.wgsl` is the same in WGSL, with the reasons.

uint ms_hidden_zero;
int ms_passes_left;
void ms_begin(float row, int most_passes) {
    ms_hidden_zero = uint(row < -1.0);
    ms_passes_left = most_passes;
}
bool ms_has_run_out() {
    ms_passes_left -= 1;
    return ms_passes_left < 0;
}

float ms_flag(bool holds) { return holds ? 1.0 : 0.0; }
float ms_select(bool holds, float yes, float no) { return holds ? yes : no; }
bool ms_either(bool holds, bool yes, bool no) { return holds ? yes : no; }
bool ms_is_nan(float a) { return (floatBitsToUint(a) & 0x7fffffffu) > 0x7f800000u; }
bool ms_is_finite(float a) { return (floatBitsToUint(a) & 0x7fffffffu) < 0x7f800000u; }
int ms_index(float a) { return int(a); }
float ms_whole(uint bits) { return float(bits); }

float ms_item(int first, int index, int last) {
    int place = first + clamp(index, 0, last);
    return moonspark_uniforms(place >> 2)[place & 3];
}

float ms_keep(float a) { return uintBitsToFloat(floatBitsToUint(a) | ms_hidden_zero); }
vec2 ms_split(float a) {
    float high = uintBitsToFloat(floatBitsToUint(a) & 0xfffff000u);
    return vec2(high, ms_keep(a - high));
}
vec2 ms_product(float a, float b) {
    float rounded = ms_keep(a * b);
    vec2 x = ms_split(a), y = ms_split(b);
    return vec2(rounded, ms_keep(ms_keep(ms_keep(ms_keep(x.x * y.x - rounded) + x.y * y.x) + x.x * y.y) + x.y * y.y));
}

float ms_divide(float a, float b) { return a / b; }
float ms_exact_divide(float a, float b) {
    float rough = ms_keep(ms_divide(a, b));
    vec2 back = ms_product(rough, b);
    float correction = ms_keep(ms_divide(ms_keep(a - back.x) - back.y, b));
    return ms_is_finite(correction) && correction != 0.0 ? ms_keep(rough + correction) : rough;
}

float ms_round(float a) { return trunc(a + sign(a) * 0.49999997); }
float ms_sqrt(float a) { return sqrt(max(a, 0.0)); }
float ms_log2(float a) { return a > 0.0 ? log2(a) : -3e38; }
float ms_asin(float a) { return asin(clamp(a, -1.0, 1.0)); }
float ms_acos(float a) { return acos(clamp(a, -1.0, 1.0)); }
float ms_tanh(float a) { return tanh(clamp(a, -10.0, 10.0)); }

float ms_reduce(float angle) {
    float turns = round(angle * 0.15915494);
    return angle - turns * 6.28125 - turns * 0.0019353072;
}
float ms_sin(float a) { return sin(ms_reduce(a)); }
float ms_cos(float a) { return cos(ms_reduce(a)); }

float ms_atan2(float y, float x) {
    float slope = atan(min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-37));
    float acute = abs(y) > abs(x) ? 1.5707964 - slope : slope;
    float angle = x < 0.0 ? 3.1415927 - acute : acute;
    return y < 0.0 ? -angle : angle;
}

float ms_mod(float a, float b) {
    float rest = a - floor(ms_divide(a, b)) * b;
    return rest * b < 0.0 ? rest + b : abs(rest) >= abs(b) ? rest - b : rest;
}
float ms_fmod(float a, float b) { return sign(a) * ms_mod(abs(a), abs(b)); }

float ms_pow(float a, float b) {
    float size = a != 0.0 ? pow(abs(a), b) : b < 0.0 ? 3e38 : 0.0;
    return b == 0.0 ? 1.0 : a < 0.0 && fract(b * 0.5) != 0.0 ? -size : size;
}

float ms_exact_pow(float a, float b) {
    uint bits = uint(clamp(b, 0.0, 31.0));
    float square = a * a, fourth = square * square, eighth = fourth * fourth;
    vec4 low = mix(vec4(1.0), vec4(a, square, fourth, eighth), notEqual(uvec4(bits) & uvec4(1u, 2u, 4u, 8u), uvec4(0u)));
    return float(bits) == b ? low.x * low.y * low.z * low.w * (bits >= 16u ? eighth * eighth : 1.0) : ms_pow(a, b);
}
float ms_exact_sqrt(float a) {
    float whole = round(ms_sqrt(a));
    return whole * whole == a ? whole : ms_sqrt(a);
}
float ms_exact_log(float rough, float base, float a) { return ms_exact_pow(base, round(rough)) == a ? round(rough) : rough; }

uint ms_bits(float a) {
    uint size = uint(abs(a) - floor(abs(a) * 2.3283064e-10) * 4294967296.0);
    return a < 0.0 ? 0u - size : size;
}
uint ms_shift_left(uint bits, uint by) { return by < 32u ? bits << by : 0u; }
uint ms_shift_right(uint bits, uint by) { return by < 32u ? bits >> by : 0u; }

uint ms_mix(uint bits) {
    uint once = (bits ^ (bits >> 16u)) * 0x21f0aaadu;
    uint twice = (once ^ (once >> 15u)) * 0x735a2d97u;
    return twice ^ (twice >> 15u);
}
float ms_hash(float x, uint i, float y, uint j, float z, uint k) {
    uvec3 cell = uvec3(ms_bits(floor(x)), ms_bits(floor(y)), ms_bits(floor(z))) + uvec3(i, j, k);
    return float(ms_mix(ms_mix(ms_mix(cell.x + 0x9e3779b9u) + cell.y) + cell.z) >> 8u) * 5.9604645e-8;
}

float ms_face(uint key, vec3 at, vec2 ease) {
    uvec4 keys = uvec4(key) + uvec4(0u, 0x8da6b343u, 0xd8163841u, 0x65bceb84u);
    uvec4 mixed = (keys ^ (keys >> 15u) ^ 0x9e3779b9u) * 0x735a2d97u;
    uvec4 bits = mixed ^ (mixed >> 16u);
    vec4 corners = vec4(ivec4(bits)) * (at.x - vec4(0.0, 1.0, 0.0, 1.0))
        + vec4(ivec4(bits << 10u)) * (at.y - vec4(0.0, 0.0, 1.0, 1.0))
        + vec4(ivec4(bits << 20u)) * at.z;
    vec2 edges = mix(corners.xz, corners.yw, ease.x);
    return mix(edges.x, edges.y, ease.y);
}
float ms_noise(float x, uint i, float y, uint j, float z, uint k) {
    vec3 place = vec3(x, y, z) + vec3(0.3125, 0.4375, 0.375);
    vec3 at = place - floor(place);
    uvec3 keys = (uvec3(ivec3(floor(place))) + uvec3(i, j, k)) * uvec3(0x8da6b343u, 0xd8163841u, 0xcb1ab31fu);
    uint key = keys.x + keys.y + keys.z;
    vec3 ease = at * at * at * (at * (at * 6.0 - 15.0) + 10.0);
    float sum = mix(ms_face(key, at, ease.xy), ms_face(key + 0xcb1ab31fu, at - vec3(0.0, 0.0, 1.0), ease.xy), ease.z);
    return clamp(sum * 6.9849193e-10, -1.0, 1.0);
}

vec4 ms_finish(vec4 color, bool is_nan, float fade) {
    if (ms_passes_left < 0) return vec4(1.0, 0.0, 1.0, fade);
    bool has_nan = any(greaterThan(floatBitsToUint(color) & 0x7fffffffu, uvec4(0x7f800000u)));
    return is_nan || has_nan ? vec4(0.0) : clamp(color, vec4(0.0), vec4(1e4, 1e4, 1e4, 1.0)) * vec4(1.0, 1.0, 1.0, fade);
}
