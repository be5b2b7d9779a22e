
// What a pixel rule needs besides math.wgsl and pairs.wgsl.

// One of the numbers from `first` to `first + last`.
fn ms_item(first: i32, index: i32, last: i32) -> f32 {
    let place = first + clamp(index, 0, last);
    return moonspark_uniforms(place >> 2u)[place & 3];
}

var<private> ms_hidden_zero: u32;
fn ms_zero_bits() -> u32 { return ms_hidden_zero; }

// Its loops stop after this many passes in all, whatever the program says.
var<private> ms_passes_left: i32;

// `row` is never negative.
fn ms_begin(row: f32, most_passes: i32) {
    ms_hidden_zero = u32(row < -1.0);
    ms_passes_left = most_passes;
}

fn ms_has_run_out() -> bool {
    ms_passes_left -= 1;
    return ms_passes_left < 0;
}

// Keeps a colour within what can be drawn. A pixel whose loops were stopped is magenta.
fn ms_finish(color: vec4f, is_nan: bool, fade: f32) -> vec4f {
    if (ms_passes_left < 0) { return vec4f(1.0, 0.0, 1.0, fade); }
    let has_nan = any((bitcast<vec4u>(color) & vec4u(0x7fffffffu)) > vec4u(0x7f800000u));
    return select(clamp(color, vec4f(0.0), vec4f(1e4, 1e4, 1e4, 1.0)) * vec4f(1.0, 1.0, 1.0, fade), vec4f(0.0), is_nan || has_nan);
}
