//! An effect's `params`.

use mlua::Value as LuaValue;

use super::{KeyTable, Read, values};
use crate::{
    Param, ParamKind, Value,
    effect::keys::{self, Bound},
    param::Keyframes,
    script::{Vm, data},
};

const MOST_PARAMS: usize = 256;
const MOST_CHOICES: usize = 256;
/// A host can give a curve this many keys, or as many as its default has.
const LEAST_CAPACITY: usize = 8;
const PLAIN: &str =
    "a number, a boolean, a color (\"#rrggbb\", or { r, g, b } from 0 to 1), a range, a curve or a gradient";
const PLAIN_OR_DESCRIBED: &str = "a number, a boolean, a \"#rrggbb\" color, a range, a curve, a gradient, \
                                  { default =, min =, max = } or { default =, choices = }";

/// The params, and their defaults as an instance's numbers.
pub fn read(vm: &Vm, effect: &KeyTable) -> Read<(Vec<Param>, Vec<f64>)> {
    let (mut params, mut numbers) = (Vec::new(), Vec::new());
    let Some(table) = effect.table(vm, "params", "{ name = default }")? else { return Ok((params, numbers)) };
    for name in names(vm, effect, &table)? {
        let (kind, default) = match table.get(&name) {
            ref value @ LuaValue::Table(ref keys) if is_described(value) => {
                described(vm, &table.within(vm, &name, keys.clone(), 1))?
            }
            _ => plain_param(vm, &table, &name)?,
        };
        let keys = if let Some(Value::List(times)) = default.get("times") { times.len() } else { 0 };
        let param = Param { name, kind, default, slot: numbers.len(), capacity: keys.max(LEAST_CAPACITY) };
        numbers.resize(param.slot + param.width(), 0.0);
        let wrong = |problem| table.error(vm, &param.name, format!("has a wrong default: {problem}"));
        param.write(&param.default, &mut numbers).map_err(wrong)?;
        params.push(param);
    }
    Ok((params, numbers))
}

/// The names in the `params` of an effect or a behavior.
pub fn names(vm: &Vm, owner: &KeyTable, params: &KeyTable) -> Read<Vec<String>> {
    let names = params.names_as_written(vm, "param")?;
    if names.len() > MOST_PARAMS {
        return Err(owner.error(vm, "params", format!("has more than the limit of {MOST_PARAMS} entries")));
    }
    Ok(names)
}

/// Whether an entry of `params` is a table of keys, and not just a default.
pub fn is_described(value: &LuaValue) -> bool {
    value.as_table().is_some_and(|keys| keys.raw_len() == 0) && !is_keyframed(value)
}

/// An entry of `params` that is just a default.
pub fn plain_param(vm: &Vm, params: &KeyTable, name: &str) -> Read<(ParamKind, Value)> {
    plain(vm, &params.get(name), PLAIN_OR_DESCRIBED).map_err(|problem| params.error(vm, name, problem))
}

fn is_keyframed(value: &LuaValue) -> bool {
    matches!(data::kind(value).as_deref(), Some("curve" | "gradient"))
        && value.as_table().is_some_and(|it| it.metatable().is_some())
}

fn range(value: &LuaValue) -> Result<(ParamKind, Value), String> {
    const FORM: &str = "a range of two numbers or two colors";
    let ends = values::items::<2>(value).ok_or_else(|| format!("must be {FORM}"))?;
    if data::number(&ends[0]).is_some() {
        return Ok((ParamKind::Range, list_of(values::numbers(value, Bound::Finite, FORM)?)));
    }
    let colors = ends.iter().map(|end| values::color(end).map(Value::Color));
    Ok((ParamKind::ColorRange, Value::List(colors.collect::<Result<_, _>>()?)))
}

fn list_of(numbers: [f64; 2]) -> Value {
    Value::List(numbers.map(Value::Number).into())
}

fn keyframed(vm: &Vm, value: &LuaValue) -> Result<(ParamKind, Value), String> {
    let (kind, channels) = match data::kind(value).as_deref() {
        Some("curve") => values::curve(value, "values", Bound::Finite).map(|_| (ParamKind::Curve, 1))?,
        _ => values::gradient(value).map(|_| (ParamKind::Gradient, 4))?,
    };
    let limits = vm.state.lock().limits.clone();
    let keyframes = Keyframes::from_value(&data::from_lua(value, &limits)?.0, channels);
    Ok((kind, keyframes.ok_or("is not a whole curve")?.to_value()))
}

fn plain(vm: &Vm, value: &LuaValue, wanted: &str) -> Result<(ParamKind, Value), String> {
    match value {
        _ if is_keyframed(value) => keyframed(vm, value),
        _ if data::kind(value).as_deref() == Some("range") => range(value),
        _ if values::pair(value).is_ok() => {
            Err("needs a kind to be a pair: { default = { x, y }, kind = \"pair\" }".into())
        }
        LuaValue::Boolean(holds) => Ok((ParamKind::Bool, Value::Bool(*holds))),
        _ if data::number(value).is_some() => {
            Ok((ParamKind::Number { min: None, max: None }, values::number(value, Bound::Finite)?.into()))
        }
        _ if let Ok(color) = values::color(value) => Ok((ParamKind::Color, Value::Color(color))),
        LuaValue::Table(_) if data::kind(value).is_none() => {
            Err(format!("must be {PLAIN}; for any other table, make a param of each part"))
        }
        _ => Err(values::not(wanted, value)),
    }
}

pub fn choice(value: &LuaValue) -> Result<Value, String> {
    match value {
        LuaValue::Boolean(holds) => Ok(Value::Bool(*holds)),
        LuaValue::String(_) => Ok(Value::Text(values::text(value)?)),
        _ => values::number(value, Bound::Finite)
            .map(Value::Number)
            .map_err(|_| values::not("strings, numbers or booleans", value)),
    }
}

pub fn described(vm: &Vm, keys: &KeyTable) -> Read<(ParamKind, Value)> {
    keys.only(vm, keys::OF_PARAM)?;
    let missing = || keys.error(vm, "default", "is missing from this param");
    if keys.with(vm, "kind", |kind| values::choice(kind, &["pair"]))?.is_some() {
        keys.only(vm, &["default", "kind"])?;
        return Ok((ParamKind::Pair, list_of(keys.with(vm, "default", values::pair)?.ok_or_else(missing)?)));
    }
    let list = |value: &LuaValue| match value.as_table().filter(|list| (1..=MOST_CHOICES).contains(&list.raw_len())) {
        Some(list) => {
            (1..=list.raw_len()).map(|at| choice(&list.raw_get(at).unwrap_or_default())).collect::<Result<Vec<_>, _>>()
        }
        None => Err(format!("must be a list of 1 to {MOST_CHOICES} values")),
    };
    if let Some(choices) = keys.with(vm, "choices", list)? {
        let default = keys.with(vm, "default", choice)?.unwrap_or_else(|| choices[0].clone());
        return Ok((ParamKind::Choice(choices), default));
    }
    let (min, max) = (keys.number(vm, "min", Bound::Finite)?, keys.number(vm, "max", Bound::Finite)?);
    match keys.with(vm, "default", |value| plain(vm, value, PLAIN))?.ok_or_else(missing)? {
        _ if min.zip(max).is_some_and(|(min, max)| min > max) => Err(keys.error(vm, "min", "must not be above max")),
        (ParamKind::Number { .. }, default) => Ok((ParamKind::Number { min, max }, default)),
        _ if min.or(max).is_some() => Err(keys.error(vm, "default", "must be a number if there is a min or max")),
        other => Ok(other),
    }
}
