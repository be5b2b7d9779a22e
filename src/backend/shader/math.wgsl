// Lua's arithmetic, where WGSL's differs or leaves a case open. `math.glsl` is this and `pixel.wgsl` in GLSL.
// The shader that holds it defines `ms_zero_bits`, which gives 0, though no compiler can know that.

fn ms_flag(holds: bool) -> f32 { return select(0.0, 1.0, holds); }
fn ms_select(holds: bool, yes: f32, no: f32) -> f32 { return select(no, yes, holds); }
fn ms_either(holds: bool, yes: bool, no: bool) -> bool { return select(no, yes, holds); }
fn ms_word(a: f32) -> u32 { return bitcast<u32>(a); }
fn ms_number(word: u32) -> f32 { return bitcast<f32>(word); }
fn ms_is_nan(a: f32) -> bool { return (ms_word(a) & 0x7fffffffu) > 0x7f800000u; }
fn ms_is_finite(a: f32) -> bool { return (ms_word(a) & 0x7fffffffu) < 0x7f800000u; }
fn ms_index(a: f32) -> i32 { return i32(a); }
fn ms_whole(bits: u32) -> f32 { return f32(bits); }

// Keeps a compiler from merging an operation with those round it, which would undo compensated arithmetic.
fn ms_keep(a: f32) -> f32 { return ms_number(ms_word(a) | ms_zero_bits()); }

// Two parts of 12 bits, whose products are exact.
fn ms_split(a: f32) -> vec2f {
    let high = ms_number(ms_word(a) & 0xfffff000u);
    return vec2f(high, ms_keep(a - high));
}

// The rounded product, and what rounding took from it. This is Dekker's method, since `fma` need not be fused.
fn ms_product(a: f32, b: f32) -> vec2f {
    let rounded = ms_keep(a * b);
    let x = ms_split(a);
    let y = ms_split(b);
    return vec2f(rounded, ms_keep(ms_keep(ms_keep(ms_keep(x.x * y.x - rounded) + x.y * y.x) + x.x * y.y) + x.y * y.y));
}

// The GPU's own quotient, which may be off by 2.5 units of the last place.
fn ms_divide(a: f32, b: f32) -> f32 { return a / b; }

// One step of Newton's method, on the exact remainder, rounds the quotient as a CPU does.
fn ms_exact_divide(a: f32, b: f32) -> f32 {
    let rough = ms_keep(ms_divide(a, b));
    let back = ms_product(rough, b);
    let correction = ms_keep(ms_divide(ms_keep(a - back.x) - back.y, b));
    return select(rough, ms_keep(rough + correction), ms_is_finite(correction) && correction != 0.0);
}

fn ms_round(a: f32) -> f32 { return trunc(a + sign(a) * 0.49999997); }
fn ms_sqrt(a: f32) -> f32 { return sqrt(max(a, 0.0)); }
fn ms_log2(a: f32) -> f32 { return select(-3e38, log2(a), a > 0.0); }
fn ms_asin(a: f32) -> f32 { return asin(clamp(a, -1.0, 1.0)); }
fn ms_acos(a: f32) -> f32 { return acos(clamp(a, -1.0, 1.0)); }
fn ms_tanh(a: f32) -> f32 { return tanh(clamp(a, -10.0, 10.0)); }

// GPUs promise an accurate sine only within half a turn of zero.
fn ms_reduce(angle: f32) -> f32 {
    let turns = round(angle * 0.15915494);
    return angle - turns * 6.28125 - turns * 0.0019353072;
}
fn ms_sin(a: f32) -> f32 { return sin(ms_reduce(a)); }
fn ms_cos(a: f32) -> f32 { return cos(ms_reduce(a)); }

fn ms_atan2(y: f32, x: f32) -> f32 {
    let slope = atan(min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-37));
    let acute = select(slope, 1.5707964 - slope, abs(y) > abs(x));
    let angle = select(acute, 3.1415927 - acute, x < 0.0);
    return select(angle, -angle, y < 0.0);
}

// A GPU's quotient can be just short of a whole number that it should reach.
fn ms_mod(a: f32, b: f32) -> f32 {
    let rest = a - floor(ms_divide(a, b)) * b;
    return select(select(rest, rest - b, abs(rest) >= abs(b)), rest + b, rest * b < 0.0);
}
fn ms_fmod(a: f32, b: f32) -> f32 { return sign(a) * ms_mod(abs(a), abs(b)); }

fn ms_pow(a: f32, b: f32) -> f32 {
    let size = select(pow(abs(a), b), select(0.0, 3e38, b < 0.0), a == 0.0);
    return select(select(size, -size, (a < 0.0) && fract(b * 0.5) != 0.0), 1.0, b == 0.0);
}

// A GPU's own powers, roots and logarithms are not exact even for small whole numbers.
fn ms_exact_pow(a: f32, b: f32) -> f32 {
    let bits = u32(clamp(b, 0.0, 31.0));
    let square = a * a;
    let fourth = square * square;
    let eighth = fourth * fourth;
    let low = select(vec4f(1.0), vec4f(a, square, fourth, eighth), (vec4u(bits) & vec4u(1u, 2u, 4u, 8u)) != vec4u(0u));
    return select(ms_pow(a, b), low.x * low.y * low.z * low.w * select(1.0, eighth * eighth, bits >= 16u), f32(bits) == b);
}
fn ms_exact_sqrt(a: f32) -> f32 {
    let whole = round(ms_sqrt(a));
    return select(ms_sqrt(a), whole, whole * whole == a);
}
fn ms_exact_log(rough: f32, base: f32, a: f32) -> f32 {
    return select(rough, round(rough), ms_exact_pow(base, round(rough)) == a);
}

// The low 32 bits of a number's whole part.
fn ms_bits(a: f32) -> u32 {
    let size = u32(abs(a) - floor(abs(a) * 2.3283064e-10) * 4294967296.0);
    return select(size, 0u - size, a < 0.0);
}
fn ms_shift_left(bits: u32, by: u32) -> u32 { return select(0u, bits << (by & 31u), by < 32u); }
fn ms_shift_right(bits: u32, by: u32) -> u32 { return select(0u, bits >> (by & 31u), by < 32u); }

// These two are `hash` and `noise` of random.rs. Each coordinate is a float plus a whole number.
fn ms_mix(bits: u32) -> u32 {
    let once = (bits ^ (bits >> 16u)) * 0x21f0aaadu;
    let twice = (once ^ (once >> 15u)) * 0x735a2d97u;
    return twice ^ (twice >> 15u);
}
fn ms_hash(x: f32, i: u32, y: f32, j: u32, z: f32, k: u32) -> f32 {
    let cell = vec3u(ms_bits(floor(x)), ms_bits(floor(y)), ms_bits(floor(z))) + vec3u(i, j, k);
    return f32(ms_mix(ms_mix(ms_mix(cell.x + 0x9e3779b9u) + cell.y) + cell.z) >> 8u) * 5.9604645e-8;
}

// The four corners of a face of the lattice, blended.
fn ms_face(key: u32, at: vec3f, ease: vec2f) -> f32 {
    let keys = vec4u(key) + vec4u(0u, 0x8da6b343u, 0xd8163841u, 0x65bceb84u);
    let mixed = (keys ^ (keys >> vec4u(15u)) ^ vec4u(0x9e3779b9u)) * 0x735a2d97u;
    let bits = bitcast<vec4i>(mixed ^ (mixed >> vec4u(16u)));
    let corners = vec4f(bits) * (at.x - vec4f(0.0, 1.0, 0.0, 1.0))
        + vec4f(bits << vec4u(10u)) * (at.y - vec4f(0.0, 0.0, 1.0, 1.0))
        + vec4f(bits << vec4u(20u)) * at.z;
    let edges = mix(corners.xz, corners.yw, ease.x);
    return mix(edges.x, edges.y, ease.y);
}
fn ms_noise(x: f32, i: u32, y: f32, j: u32, z: f32, k: u32) -> f32 {
    let place = vec3f(x, y, z) + vec3f(0.3125, 0.4375, 0.375);
    let at = place - floor(place);
    let keys = (bitcast<vec3u>(vec3i(floor(place))) + vec3u(i, j, k)) * vec3u(0x8da6b343u, 0xd8163841u, 0xcb1ab31fu);
    let key = keys.x + keys.y + keys.z;
    let ease = at * at * at * (at * (at * 6.0 - 15.0) + 10.0);
    let sum = mix(ms_face(key, at, ease.xy), ms_face(key + 0xcb1ab31fu, at - vec3f(0.0, 0.0, 1.0), ease.xy), ease.z);
    return clamp(sum * 6.9849193e-10, -1.0, 1.0);
}
