//! Keys that are given by `fx.param`.

use mlua::Value;

use super::{KeyTable, Read, values};
use crate::{
    Param, ParamKind,
    curve::{Curve, CurveSlots},
    diagnostic,
    effect::{Key, Keys, keys::Form, param_key::ParamKey},
    script::{Vm, data},
};

/// The param that a key names, if it is an `fx.param`.
pub fn named<'a>(vm: &Vm, keys: &KeyTable, key: &str, params: &'a [Param]) -> Read<Option<&'a Param>> {
    let value = keys.get(key);
    if data::kind(&value).as_deref() != Some("param") {
        return Ok(None);
    }
    let name = values::items(&value).and_then(|[name]| values::text(&name).ok());
    let name = name.ok_or_else(|| keys.error(vm, key, "needs the name of a param, as in fx.param \"size\""))?;
    let unknown = || diagnostic::unknown("param", &name, params.iter().map(|param| &*param.name));
    let param = params.iter().find(|param| param.name == name);
    param.map(Some).ok_or_else(|| vm.diagnostic(keys.place_of(vm, key), unknown()))
}

/// A curve for each channel of a param, if the param is a curve or a gradient.
pub fn curves<const CHANNELS: usize>(param: &Param) -> Option<[Curve; CHANNELS]> {
    let slots = param.curve_slots().filter(|slots| slots.channels == CHANNELS)?;
    Some(std::array::from_fn(|channel| Curve::of_param(CurveSlots { channel, ..slots })))
}

/// A constant curve for each channel of a param, if the param is a plain number or colour.
pub fn level_curves<const CHANNELS: usize>(param: &Param) -> Option<[Curve; CHANNELS]> {
    let suits = matches!(param.kind, ParamKind::Number { .. } | ParamKind::Color) && param.width() == CHANNELS;
    let slots = |channel| CurveSlots { first: param.slot, capacity: 0, channels: CHANNELS, channel };
    suits.then(|| std::array::from_fn(|channel| Curve::of_param(slots(channel))))
}

/// Ends a sentence that starts with a key's name.
pub fn unsuitable(param: &Param) -> String {
    let kind = match param.kind {
        ParamKind::Number { .. } => "a number",
        ParamKind::Bool => "a boolean",
        ParamKind::Color => "a color",
        ParamKind::Choice(_) => "a choice",
        ParamKind::Pair => "a pair",
        ParamKind::Range => "a range of numbers",
        ParamKind::ColorRange => "a range of colors",
        ParamKind::Curve => "a curve",
        ParamKind::Gradient => "a gradient",
    };
    format!("can't take param '{}', which is {kind}", param.name)
}

/// Binds a key to a param that is not a curve. `defaults` gets the key's value for the param's default.
pub fn numeric(vm: &Vm, keys: &KeyTable, key: Key, param: &Param, defaults: &mut Keys) -> Read<ParamKey> {
    let spec = key.spec();
    let wrong = |problem: String| keys.error(vm, spec.name, problem);
    let choice = |choice: &crate::Value| {
        let value = data::to_lua(&vm.lua, choice).unwrap_or(Value::Nil);
        values::numeric(key, &value, defaults).map(|()| defaults[key].to_vec())
    };
    let choices = match (&param.kind, spec.form) {
        (ParamKind::Choice(choices), form) if form != Form::Shape => {
            choices.iter().map(choice).collect::<Result<_, _>>().map_err(wrong)?
        }
        (ParamKind::Number { .. }, Form::Number | Form::NumberOrCurve)
        | (ParamKind::Number { .. } | ParamKind::Range, Form::Range | Form::RangeOrCurve)
        | (ParamKind::Color | ParamKind::ColorRange, Form::Color)
        | (ParamKind::Pair, Form::Pair) => Vec::new(),
        _ => return Err(wrong(unsuitable(param))),
    };
    let slots = param.slot..param.slot + param.width();
    let mut numbers = vec![0.0; slots.end];
    let key = ParamKey { key, place: keys.place_of(vm, spec.name), param: param.name.clone(), slots, choices };
    let applied = param.write(&param.default, &mut numbers).and_then(|()| key.apply(&numbers, defaults));
    applied.map_err(|problem| vm.diagnostic(key.place, problem))?;
    Ok(key)
}
