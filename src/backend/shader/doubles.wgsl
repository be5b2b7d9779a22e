// What a pass needs if it has doubles. This follows pass.wgsl.

// As `ms_keep`.
fn ms_keep_double(a: f64) -> f64 { return select(0.0lf, a, ms_zero_bits() == 0u); }

fn ms_double(parts: vec3f) -> f64 { return f64(parts.x) + f64(parts.y) + f64(parts.z); }

// A compiler may multiply by a reciprocal, which can fall just short of a whole quotient.
fn ms_double_divide(a: f64, b: f64) -> f64 {
    let quotient = a / b;
    let whole = floor(quotient + 0.5lf);
    return select(quotient, whole, whole * b == a && a != 0.0lf);
}
fn ms_double_mod(a: f64, b: f64) -> f64 { return a - ms_keep_double(floor(ms_double_divide(a, b)) * b); }
fn ms_double_fmod(a: f64, b: f64) -> f64 {
    let size = ms_double_mod(abs(a), abs(b));
    return select(size, -size, a < 0.0lf);
}

// The low 32 bits of a number's whole part, or 0 if that doesn't fit in 64.
fn ms_double_bits(a: f64) -> u32 {
    let whole = trunc(a);
    let low = whole - floor(whole / 4294967296.0lf) * 4294967296.0lf;
    return select(0u, u32(low), abs(a) < 9223372036854775808.0lf);
}
