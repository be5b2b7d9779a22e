// Lua's arithmetic, where GLSL's differs or leaves a case open. `math.wgsl` is the same in WGSL, with the reasons.

float ms_flag(bool holds) { return holds ? 1.0 : 0.0; }
float ms_select(bool holds, float yes, float no) { return holds ? yes : no; }
bool ms_either(bool holds, bool yes, bool no) { return holds ? yes : no; }
bool ms_is_nan(float a) { return (floatBitsToUint(a) & 0x7fffffffu) > 0x7f800000u; }
int ms_index(float a) { return int(a); }
float ms_whole(uint bits) { return float(bits); }

float ms_item(int first, int index, int last) {
    int place = first + clamp(index, 0, last);
    return moonspark_uniforms(place >> 2)[place & 3];
}

float ms_divide(float a, float b) { return a / b; }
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
    float rest = a - floor(a / b) * b;
    return rest * b < 0.0 ? rest + b : abs(rest) >= abs(b) ? rest - b : rest;
}
float ms_fmod(float a, float b) { return sign(a) * ms_mod(abs(a), abs(b)); }

float ms_pow(float a, float b) {
    float size = a != 0.0 ? pow(abs(a), b) : b < 0.0 ? 3e38 : 0.0;
    return b == 0.0 ? 1.0 : a < 0.0 && fract(b * 0.5) != 0.0 ? -size : size;
}

uint ms_bits(float a) {
    uint size = uint(abs(a) - floor(abs(a) / 4294967296.0) * 4294967296.0);
    return a < 0.0 ? 0u - size : size;
}
uint ms_shift_left(uint bits, uint by) { return by < 32u ? bits << by : 0u; }
uint ms_shift_right(uint bits, uint by) { return by < 32u ? bits >> by : 0u; }

uint ms_mix(uint bits) {
    uint once = (bits ^ (bits >> 16u)) * 0x21f0aaadu;
    uint twice = (once ^ (once >> 15u)) * 0x735a2d97u;
    return twice ^ (twice >> 15u);
}
float ms_hash(float a, float b, float c) {
    uint bits = ms_mix(ms_mix(ms_mix(ms_bits(floor(a)) + 0x9e3779b9u) + ms_bits(floor(b))) + ms_bits(floor(c)));
    return float(bits >> 8u) / 16777216.0;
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
float ms_noise(float x, float y, float z) {
    vec3 place = vec3(x, y, z) + vec3(0.3125, 0.4375, 0.375);
    vec3 at = place - floor(place);
    uvec3 keys = uvec3(ivec3(floor(place))) * uvec3(0x8da6b343u, 0xd8163841u, 0xcb1ab31fu);
    uint key = keys.x + keys.y + keys.z;
    vec3 ease = at * at * at * (at * (at * 6.0 - 15.0) + 10.0);
    float sum = mix(ms_face(key, at, ease.xy), ms_face(key + 0xcb1ab31fu, at - vec3(0.0, 0.0, 1.0), ease.xy), ease.z);
    return clamp(sum * 6.9849193e-10, -1.0, 1.0);
}

vec4 ms_finish(vec4 color, bool is_nan, float fade) {
    bool has_nan = any(greaterThan(floatBitsToUint(color) & 0x7fffffffu, uvec4(0x7f800000u)));
    return is_nan || has_nan ? vec4(0.0) : clamp(color, vec4(0.0), vec4(1e4, 1e4, 1e4, 1.0)) * vec4(1.0, 1.0, 1.0, fade);
}

int ms_passes_left = 32768;
bool ms_has_run_out() {
    ms_passes_left -= 1;
    return ms_passes_left <= 0;
}
