//! What all of a runtime's effects share: values, fields, the quality and the origin.

use std::ffi::c_char;

use super::{
    pointers::{array, text},
    runtime::moonspark_runtime,
    status::{guard, invalid, moonspark_status},
    value::{Reader, moonspark_value},
};
use crate::{Field, Value};

/// Sets what every script sees as e.shared[name], from the next step on. NULL or nil removes it. Its numbers are not
/// converted, so give places in a script's pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_share(
    runtime: moonspark_runtime,
    name: *const c_char,
    value: Option<&moonspark_value>,
) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or a string.
        let name = unsafe { text(name, "name") }?;
        runtime.with(|host| {
            // SAFETY: the host gives a value whose pointers are null or good.
            let value =
                value.map_or(Ok(Value::Nil), |value| unsafe { Reader::of_shared(&host.limits).read(value, 0) })?;
            Ok(host.runtime.share(name, value)?)
        })
    })
}

/// Likewise sets a field, which scripts call with a place: e.shared.flow(x, y). It lies over the rectangle whose two
/// opposite corners are the four numbers of `rect`. `values` go cell by cell, in rows from the top left of the screen,
/// and `value_count` decides how many a cell has, from 1 to 4.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_share_field(
    runtime: moonspark_runtime,
    name: *const c_char,
    columns: u32,
    rows: u32,
    rect: *const f32,
    values: *const f32,
    value_count: usize,
) -> moonspark_status {
    guard(|| {
        // SAFETY: for each, the host gives null, or a string, four numbers and that many.
        let (name, rect, values) =
            unsafe { (text(name, "name")?, array(rect, 4, "rect")?, array(values, value_count, "values")?) };
        let &[x1, y1, x2, y2] = rect else { return Err(invalid("rect has four numbers")) };
        let field = Field::new(columns, rows, [x1, y1], [x2, y2], values)?;
        runtime.with(|host| Ok(host.runtime.share_field(name, &field)?))
    })
}

/// Thins out every emitter that isn't essential, from 1 for all its particles to 0 for none.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_quality(runtime: moonspark_runtime, quality: f32) -> moonspark_status {
    runtime.try_call(|runtime| runtime.set_quality(quality))
}

/// Makes the point `x`, `y` into 0, 0, by moving instances, particles, trails, colliders, fields and the view with no
/// travel. Places that scripts keep for themselves, or are given as params or shared values, are not moved.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_shift_origin(runtime: moonspark_runtime, x: f32, y: f32) -> moonspark_status {
    runtime.try_call(|runtime| runtime.shift_origin([x, y]))
}
