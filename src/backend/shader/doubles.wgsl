// What a pass needs if it has doubles. This follows pass.wgsl. Each function has a twin in pairs.wgsl.

// As `ms_keep`.
fn ms_keep_double(a: f64) -> f64 { return select(0.0lf, a, ms_zero_bits() == 0u); }

fn ms_double(parts: vec3f) -> f64 { return f64(parts.x) + f64(parts.y) + f64(parts.z); }
fn ms_double_of_float(a: f32) -> f64 { return f64(a); }
fn ms_double_of_bits(bits: u32) -> f64 { return f64(bits); }
fn ms_double_of_pair(a: vec2f) -> f64 { return f64(a.x) + f64(a.y); }
fn ms_double_float(a: f64) -> f32 { return f32(a); }
fn ms_double_pair(a: f64) -> vec2f { return vec2f(f32(a), f32(a - f64(ms_keep(f32(a))))); }

fn ms_double_select(holds: bool, yes: f64, no: f64) -> f64 { return select(no, yes, holds); }
fn ms_double_less(a: f64, b: f64) -> bool { return a < b; }
fn ms_double_equal(a: f64, b: f64) -> bool { return a == b; }

fn ms_double_abs(a: f64) -> f64 { return abs(a); }
fn ms_double_floor(a: f64) -> f64 { return floor(a); }
fn ms_double_trunc(a: f64) -> f64 { return trunc(a); }
fn ms_double_round(a: f64) -> f64 { return trunc(a + select(0.49999999999999994lf, -0.49999999999999994lf, a < 0.0lf)); }
fn ms_double_add(a: f64, b: f64) -> f64 { return ms_keep_double(a + b); }
fn ms_double_multiply(a: f64, b: f64) -> f64 { return ms_keep_double(a * b); }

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
