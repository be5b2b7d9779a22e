
// What a pixel rule needs besides math.wgsl.

// One of the numbers from `first` to `first + last`.
fn ms_item(first: i32, index: i32, last: i32) -> f32 {
    let place = first + clamp(index, 0, last);
    return moonspark_uniforms(place >> 2u)[place & 3];
}

// Its loops stop after this many passes in all, whatever the program says.
var<private> ms_passes_left = 32768;
fn ms_has_run_out() -> bool {
    ms_passes_left -= 1;
    return ms_passes_left <= 0;
}

// Keeps a colour within what can be drawn.
fn ms_finish(color: vec4f, is_nan: bool, fade: f32) -> vec4f {
    let has_nan = any((bitcast<vec4u>(color) & vec4u(0x7fffffffu)) > vec4u(0x7f800000u));
    return select(clamp(color, vec4f(0.0), vec4f(1e4, 1e4, 1e4, 1.0)) * vec4f(1.0, 1.0, 1.0, fade), vec4f(0.0), is_nan || has_nan);
}
