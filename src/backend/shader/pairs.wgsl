
// Arithmetic on a pair of floats that stands for their sum: the nearest float, and what that leaves out. A pair has
// about 48 bits, and needs nothing of the device. This follows math.wgsl, and `pairs.glsl` is the same in GLSL.

// The rounded sum, and what rounding took from it: Knuth's two-sum.
fn ms_pair_sum(a: f32, b: f32) -> vec2f {
    let rounded = ms_keep(a + b);
    let taken = ms_keep(rounded - a);
    return vec2f(rounded, ms_keep(ms_keep(a - ms_keep(rounded - taken)) + ms_keep(b - taken)));
}

// A result, from a float and a correction. Beside an infinity, the correction is NaN.
fn ms_pair_join(high: f32, low: f32) -> vec2f {
    return select(vec2f(high, 0.0), ms_pair_sum(high, ms_keep(low)), ms_is_finite(high) && ms_is_finite(low));
}

fn ms_pair_of_float(a: f32) -> vec2f { return vec2f(a, 0.0); }
fn ms_pair_of_bits(bits: u32) -> vec2f { return ms_pair_sum(f32(bits & 0xffff0000u), f32(bits & 0xffffu)); }
fn ms_pair_float(a: vec2f) -> f32 { return a.x; }

fn ms_pair_select(holds: bool, yes: vec2f, no: vec2f) -> vec2f { return select(no, yes, holds); }
fn ms_pair_less(a: vec2f, b: vec2f) -> bool { return (a.x < b.x) || (a.x == b.x && (a.y < b.y)); }
fn ms_pair_equal(a: vec2f, b: vec2f) -> bool { return all(a == b); }

fn ms_pair_add(a: vec2f, b: vec2f) -> vec2f {
    let sum = ms_pair_sum(a.x, b.x);
    return ms_pair_join(sum.x, sum.y + a.y + b.y);
}
fn ms_pair_multiply(a: vec2f, b: vec2f) -> vec2f {
    let product = ms_product(a.x, b.x);
    return ms_pair_join(product.x, product.y + a.x * b.y + a.y * b.x);
}
fn ms_pair_divide(a: vec2f, b: vec2f) -> vec2f {
    let first = ms_exact_divide(a.x, b.x);
    let rest = ms_pair_add(a, -ms_pair_multiply(vec2f(first, 0.0), b));
    return ms_pair_join(first, ms_exact_divide(rest.x, b.x));
}

fn ms_pair_abs(a: vec2f) -> vec2f { return select(a, -a, a.x < 0.0); }
fn ms_pair_floor(a: vec2f) -> vec2f { return ms_pair_join(floor(a.x), select(0.0, floor(a.y), floor(a.x) == a.x)); }
fn ms_pair_trunc(a: vec2f) -> vec2f { return sign(a.x) * ms_pair_floor(ms_pair_abs(a)); }
fn ms_pair_round(a: vec2f) -> vec2f { return sign(a.x) * ms_pair_floor(ms_pair_add(ms_pair_abs(a), vec2f(0.5, 0.0))); }

// The quotient's last digit can leave the remainder a whole divisor out.
fn ms_pair_mod(a: vec2f, b: vec2f) -> vec2f {
    let rest = ms_pair_add(a, -ms_pair_multiply(ms_pair_floor(ms_pair_divide(a, b)), b));
    let excess = ms_flag(!ms_pair_less(ms_pair_abs(rest), ms_pair_abs(b))) - ms_flag(rest.x * sign(b.x) < 0.0);
    return ms_pair_add(rest, -excess * b);
}
fn ms_pair_fmod(a: vec2f, b: vec2f) -> vec2f { return sign(a.x) * ms_pair_mod(ms_pair_abs(a), ms_pair_abs(b)); }

// The low 32 bits of a number's whole part.
fn ms_pair_bits(a: vec2f) -> u32 {
    let whole = ms_pair_trunc(a);
    return ms_bits(whole.x) + ms_bits(whole.y);
}

// From 0 to just under 1.
fn ms_pair_fraction(a: vec2f) -> f32 { return ms_short_of(ms_pair_add(a, -ms_pair_floor(a)).x, 1.0); }

// An angle less its whole turns.
fn ms_pair_angle(a: vec2f) -> f32 {
    let turns = ms_pair_multiply(a, vec2f(0.15915494, 6.4206382e-9));
    return 6.2831855 * (ms_keep(turns.x - round(turns.x)) + turns.y);
}

// A remainder that rounding has taken up to its divisor is put back to the float before.
fn ms_short_of(rest: f32, divisor: f32) -> f32 { return select(rest, ms_number(ms_word(divisor) - 1u), rest == divisor); }

// A whole number of 32 bits, from its halves.
fn ms_offset(high: f32, low: f32) -> u32 { return (u32(high) << 16u) | u32(low); }
