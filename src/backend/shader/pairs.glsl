
// Arithmetic on a pair of floats that stands for their sum. `pairs.wgsl` is the same in WGSL, with the reasons.

float ms_short_of(float rest, float divisor) { return rest == divisor ? uintBitsToFloat(floatBitsToUint(divisor) - 1u) : rest; }
uint ms_offset(float high, float low) { return (uint(high) << 16u) | uint(low); }

vec2 ms_pair_sum(float a, float b) {
    float rounded = ms_keep(a + b);
    float taken = ms_keep(rounded - a);
    return vec2(rounded, ms_keep(ms_keep(a - ms_keep(rounded - taken)) + ms_keep(b - taken)));
}
vec2 ms_pair_join(float high, float low) {
    vec2 sum = ms_pair_sum(high, ms_keep(low));
    return ms_is_finite(high) && ms_is_finite(low) ? sum : vec2(high, 0.0);
}

vec2 ms_pair_of_float(float a) { return vec2(a, 0.0); }
vec2 ms_pair_of_bits(uint bits) { return ms_pair_sum(float(bits & 0xffff0000u), float(bits & 0xffffu)); }
float ms_pair_float(vec2 a) { return a.x; }

vec2 ms_pair_select(bool holds, vec2 yes, vec2 no) { return holds ? yes : no; }
bool ms_pair_less(vec2 a, vec2 b) { return a.x < b.x || (a.x == b.x && a.y < b.y); }
bool ms_pair_equal(vec2 a, vec2 b) { return a == b; }

vec2 ms_pair_add(vec2 a, vec2 b) {
    vec2 sum = ms_pair_sum(a.x, b.x);
    return ms_pair_join(sum.x, sum.y + a.y + b.y);
}
vec2 ms_pair_multiply(vec2 a, vec2 b) {
    vec2 product = ms_product(a.x, b.x);
    return ms_pair_join(product.x, product.y + a.x * b.y + a.y * b.x);
}
vec2 ms_pair_divide(vec2 a, vec2 b) {
    float first = ms_exact_divide(a.x, b.x);
    vec2 rest = ms_pair_add(a, -ms_pair_multiply(vec2(first, 0.0), b));
    return ms_pair_join(first, ms_exact_divide(rest.x, b.x));
}

vec2 ms_pair_abs(vec2 a) { return a.x < 0.0 ? -a : a; }
vec2 ms_pair_floor(vec2 a) { return ms_pair_join(floor(a.x), floor(a.x) == a.x ? floor(a.y) : 0.0); }
vec2 ms_pair_trunc(vec2 a) { return sign(a.x) * ms_pair_floor(ms_pair_abs(a)); }
vec2 ms_pair_round(vec2 a) { return sign(a.x) * ms_pair_floor(ms_pair_add(ms_pair_abs(a), vec2(0.5, 0.0))); }

vec2 ms_pair_mod(vec2 a, vec2 b) {
    vec2 rest = ms_pair_add(a, -ms_pair_multiply(ms_pair_floor(ms_pair_divide(a, b)), b));
    float excess = ms_flag(!ms_pair_less(ms_pair_abs(rest), ms_pair_abs(b))) - ms_flag(rest.x * sign(b.x) < 0.0);
    return ms_pair_add(rest, -excess * b);
}
vec2 ms_pair_fmod(vec2 a, vec2 b) { return sign(a.x) * ms_pair_mod(ms_pair_abs(a), ms_pair_abs(b)); }

uint ms_pair_bits(vec2 a) {
    vec2 whole = ms_pair_trunc(a);
    return ms_bits(whole.x) + ms_bits(whole.y);
}

float ms_pair_fraction(vec2 a) { return ms_short_of(ms_pair_add(a, -ms_pair_floor(a)).x, 1.0); }

float ms_pair_angle(vec2 a) {
    vec2 turns = ms_pair_multiply(a, vec2(0.15915494, 6.4206382e-9));
    return 6.2831855 * (ms_keep(turns.x - round(turns.x)) + turns.y);
}
