// What a pass on particles needs besides math.wgsl and pairs.wgsl.

fn ms_zero() -> f32 { return ms_number(ms_zero_bits()); }
fn ms_infinity() -> f32 { return ms_number(0x7f800000u | ms_zero_bits()); }
fn ms_nan() -> f32 { return ms_number(0x7fc00000u | ms_zero_bits()); }
fn ms_has_sign(a: f32) -> bool { return ms_word(a) >= 0x80000000u; }

// NaN if the operand is, which math.wgsl's guards would hide.
fn ms_unless_nan(result: f32, operand: f32) -> f32 { return select(result, operand, ms_is_nan(operand)); }

// A result of math.wgsl's, where the largest floats stand for the infinities.
fn ms_unbounded(a: f32) -> f32 { return select(a, sign(a) * ms_infinity(), abs(a) >= 3e38); }

// These two are exact while the quotient is below 2²⁴.
fn ms_exact_fmod(a: f32, b: f32) -> f32 {
    let whole = ms_split(floor(ms_divide(abs(a), abs(b))));
    let parts = ms_split(abs(b));
    let roughly = ms_keep(ms_keep(abs(a) - whole.x * parts.x) - whole.x * parts.y);
    let rest = ms_keep(ms_keep(roughly - whole.y * parts.x) - whole.y * parts.y);
    let size = select(select(rest, rest - abs(b), rest >= abs(b)), rest + abs(b), rest < 0.0);
    return select(select(size, -size, a < 0.0), a, abs(a) < abs(b));
}
fn ms_exact_mod(a: f32, b: f32) -> f32 {
    let rest = ms_exact_fmod(a, b);
    let wrapped = ms_keep(rest + b);
    return select(select(wrapped, ms_number(ms_word(b) - 1u), wrapped == b), rest, rest == 0.0 || (rest < 0.0) == (b < 0.0));
}

// Unlike `ms_atan2`, it tells the two zeros apart.
fn ms_signed_atan2(y: f32, x: f32) -> f32 {
    let acute = ms_atan2(min(abs(y), 1e37), min(abs(x), 1e37));
    let angle = select(acute, 3.1415927 - acute, ms_has_sign(x));
    return select(angle, -angle, ms_has_sign(y));
}

// `steps * step + offset`, as good as rounded once. `step` is the sum of its two parts.
fn ms_age(steps: f32, step: vec2f, offset: f32) -> f32 {
    let high = ms_number(ms_word(step.x) & 0xfffff000u);
    let low = ms_keep(steps * ms_keep(step.x - high) + ms_keep(steps * step.y + offset));
    return ms_keep(steps * high + low);
}

// The same with all its digits, given the steps as the bits of a signed integer.
fn ms_pair_age(steps: u32, step: vec2f, offset: f32) -> vec2f {
    let count = ms_pair_sum(f32(bitcast<i32>(steps & 0xffff0000u)), f32(steps & 0xffffu));
    return ms_pair_add(ms_pair_multiply(count, step), vec2f(offset, 0.0));
}

// These two are `stream` and `draw` of random.rs.
fn ms_stream(id: u32, key_low: u32, key_high: u32) -> u32 { return ms_mix((id * 0x9e3779b9u) ^ key_low) + key_high; }
fn ms_draw(stream: u32, n: u32) -> f32 { return f32(ms_mix(stream + n * 0x9e3779b9u) >> 8u) * 5.9604645e-8; }
