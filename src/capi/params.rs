//! Listing, reading and setting params.

use std::{ffi::c_char, mem::MaybeUninit, ptr};

use self::moonspark_param_kind::*;
use super::{
    arena::Arena,
    effects::moonspark_effect,
    instances::moonspark_instance,
    pointers::{self, output},
    runtime::moonspark_runtime,
    status::{Outcome, guard, invalid, moonspark_status},
    value::{Reader, moonspark_value},
};
use crate::{Error, Param, ParamKind, Value};

/// One of an effect's params.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_param {
    pub name: *const c_char,
    /// Its value until the host sets it. Unless there are choices, it takes any value of this kind.
    pub initial: moonspark_value,
    /// The low end of a number's slider, which is not a clamp. NaN if the script gave none.
    pub min: f64,
    /// The high end, likewise.
    pub max: f64,
    /// If there are any, the only values that it takes.
    pub choices: *const moonspark_value,
    pub choice_count: usize,
    /// A moonspark_param_kind.
    pub kind: u32,
}

/// What a param takes. The last five are set with moonspark_set_value, in which a colour may also be text.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum moonspark_param_kind {
    MOONSPARK_PARAM_NUMBER = 0,
    MOONSPARK_PARAM_BOOL = 1,
    MOONSPARK_PARAM_COLOR = 2,
    MOONSPARK_PARAM_CHOICE = 3,
    /// A list of two numbers.
    MOONSPARK_PARAM_PAIR = 4,
    /// A list of two numbers, or one for both ends.
    MOONSPARK_PARAM_RANGE = 5,
    /// The same with colours.
    MOONSPARK_PARAM_COLOR_RANGE = 6,
    /// A list of evenly spaced numbers; or a map of "values", their "times" in order, and perhaps an "ease".
    MOONSPARK_PARAM_CURVE = 7,
    /// The same with colours.
    MOONSPARK_PARAM_GRADIENT = 8,
}

fn describe(arena: &mut Arena, param: &Param) -> moonspark_param {
    let (min, max, choices) = match &param.kind {
        ParamKind::Number { min, max } => (*min, *max, Vec::new()),
        ParamKind::Choice(choices) => (None, None, choices.iter().map(|choice| arena.value(choice)).collect()),
        _ => (None, None, Vec::new()),
    };
    let kind = match param.kind {
        ParamKind::Number { .. } => MOONSPARK_PARAM_NUMBER,
        ParamKind::Bool => MOONSPARK_PARAM_BOOL,
        ParamKind::Color => MOONSPARK_PARAM_COLOR,
        ParamKind::Choice(_) => MOONSPARK_PARAM_CHOICE,
        ParamKind::Pair => MOONSPARK_PARAM_PAIR,
        ParamKind::Range => MOONSPARK_PARAM_RANGE,
        ParamKind::ColorRange => MOONSPARK_PARAM_COLOR_RANGE,
        ParamKind::Curve => MOONSPARK_PARAM_CURVE,
        ParamKind::Gradient => MOONSPARK_PARAM_GRADIENT,
    };
    moonspark_param {
        kind: kind as u32,
        name: arena.text(&param.name),
        initial: arena.value(&param.default),
        min: min.unwrap_or(f64::NAN),
        max: max.unwrap_or(f64::NAN),
        choice_count: choices.len(),
        choices: arena.array(choices),
    }
}

/// Gives an effect's param by its place in the script, from 0, or NULL past the last.
/// Valid until this is next called on the runtime.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_param_at(
    runtime: moonspark_runtime,
    effect: moonspark_effect,
    index: usize,
    param: Option<&mut MaybeUninit<*const moonspark_param>>,
) -> moonspark_status {
    guard(|| {
        let param = output(param, ptr::null(), "param")?;
        runtime.with(|host| {
            let mut arena = Arena::default();
            if let Some(found) = host.runtime.effect(effect.into()).ok_or(Error::NotLoaded)?.params().get(index) {
                let described = describe(&mut arena, found);
                *param = arena.one(described);
            }
            host.lent.params = arena;
            Ok(())
        })
    })
}

/// Gives the value that an instance's param has now. Valid until this is next called on the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_get_param(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    param: *const c_char,
    value: Option<&mut MaybeUninit<*const moonspark_value>>,
) -> moonspark_status {
    guard(|| {
        let value = output(value, ptr::null(), "value")?;
        // SAFETY: the host gives null or a string.
        let param = unsafe { pointers::text(param, "param") }?;
        runtime.with(|host| {
            let found =
                host.instance(instance)?.get(param).ok_or_else(|| invalid(format!("unknown param '{param}'")))?;
            let mut arena = Arena::default();
            let described = arena.value(&found);
            *value = arena.one(described);
            host.lent.param_value = arena;
            Ok(())
        })
    })
}

/// # Safety
/// `param` is null or a string.
unsafe fn set(runtime: moonspark_runtime, instance: moonspark_instance, param: *const c_char, value: Value) -> Outcome {
    // SAFETY: the caller's promise.
    let param = unsafe { pointers::text(param, "param") }?;
    runtime.with(|host| Ok(host.instance(instance)?.set(param, value)?))
}

/// Sets a param of an instance to a number. A param that is set keeps its value through reloads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_number(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    param: *const c_char,
    number: f64,
) -> moonspark_status {
    // SAFETY: the host gives null or a string.
    guard(|| unsafe { set(runtime, instance, param, number.into()) })
}

/// Sets a param to true or false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_bool(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    param: *const c_char,
    boolean: bool,
) -> moonspark_status {
    // SAFETY: the host gives null or a string.
    guard(|| unsafe { set(runtime, instance, param, boolean.into()) })
}

/// Sets a param to one of its choices, or to a colour such as "#ff8020".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_text(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    param: *const c_char,
    text: *const c_char,
) -> moonspark_status {
    // SAFETY: for each, the host gives null or a string.
    guard(|| unsafe { set(runtime, instance, param, pointers::text(text, "text")?.into()) })
}

/// Sets a param to an sRGB colour, each part from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_color(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    param: *const c_char,
    r: f64,
    g: f64,
    b: f64,
    a: f64,
) -> moonspark_status {
    // SAFETY: the host gives null or a string.
    guard(|| unsafe { set(runtime, instance, param, Value::Color([r, g, b, a])) })
}

/// Sets a param of any kind. NULL or nil gives it back its default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_value(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    param: *const c_char,
    value: Option<&moonspark_value>,
) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or a string.
        let param = unsafe { pointers::text(param, "param") }?;
        runtime.with(|host| {
            // SAFETY: the host gives a value whose pointers are null or good.
            match value.map_or(Ok(Value::Nil), |value| unsafe { Reader::new(&host.limits).read(value, 0) })? {
                Value::Nil => Ok(host.instance(instance)?.reset(param)?),
                value => Ok(host.instance(instance)?.set(param, value)?),
            }
        })
    })
}
