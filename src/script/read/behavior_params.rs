//! A behavior's `params`, and the values that a script gives them.

use mlua::{Table, Value};

use super::{KeyTable, Read, param_keys, params, values};
use crate::{
    Param, ParamKind, diagnostic,
    effect::keys::{self, Bound},
    script::{Vm, data},
};

const MOST_COLORS: usize = 256;
const KINDS: [&str; 4] = ["pair", "string", "image", "colors"];

/// What a behavior's param takes.
#[derive(Clone, PartialEq)]
pub enum Form {
    Number,
    Color,
    Pair,
    Flag,
    Choice(Vec<crate::Value>),
    Text,
    Image,
    Colors,
}

/// One entry of a behavior's `params`.
pub struct Declared {
    pub name: String,
    pub form: Form,
    /// It is nil for a string or an image that may be left out.
    pub default: Value,
}

/// A value that has been checked against its param.
pub enum Given {
    /// As the rules are to see it.
    Fixed(Value),
    /// A range, a curve or a gradient, which needs a particle.
    PerParticle(Value),
    Function(Value),
    Param(Param),
    Image(String),
}

/// The params of what `fx.behavior` was given.
pub fn declared(vm: &Vm, behavior: &KeyTable) -> Read<Vec<Declared>> {
    let Some(table) = behavior.table(vm, "params", "{ name = default }")? else { return Ok(Vec::new()) };
    let read = |name: String| {
        let (form, default) = match table.get(&name) {
            value @ Value::String(_) if values::color(&value).is_err() => (Form::Text, value),
            ref value @ Value::Table(ref keys) if params::is_described(value) => {
                described(vm, &table.within(vm, &name, keys.clone(), 1))?
            }
            value => (Form::of(&params::plain_param(vm, &table, &name)?.0), value),
        };
        Ok(Declared { name, form, default })
    };
    params::names(vm, behavior, &table)?.into_iter().map(read).collect()
}

fn described(vm: &Vm, keys: &KeyTable) -> Read<(Form, Value)> {
    keys.only(vm, keys::OF_PARAM)?;
    let default = keys.get("default");
    let form = match keys.with(vm, "kind", |kind| values::choice(kind, &KINDS))?.map(|kind| KINDS[kind]) {
        Some("string") => Form::Text,
        Some("image") => Form::Image,
        Some("colors") if default.is_nil() => return Err(keys.error(vm, "default", "is missing from this param")),
        Some("colors") => Form::Colors,
        None if default.is_string() && values::color(&default).is_err() && keys.get("choices").is_nil() => Form::Text,
        _ => {
            let (kind, first) = params::described(vm, keys)?;
            let first = || data::to_lua(&vm.lua, &first).unwrap_or_default();
            return Ok((Form::of(&kind), if default.is_nil() { first() } else { default }));
        }
    };
    keys.only(vm, &["default", "kind"])?;
    Ok((form, default))
}

impl Form {
    fn of(kind: &ParamKind) -> Self {
        match kind {
            ParamKind::Number { .. } | ParamKind::Range | ParamKind::Curve => Self::Number,
            ParamKind::Color | ParamKind::ColorRange | ParamKind::Gradient => Self::Color,
            ParamKind::Pair => Self::Pair,
            ParamKind::Bool => Self::Flag,
            ParamKind::Choice(choices) => Self::Choice(choices.clone()),
        }
    }

    /// Its name among the `FORMS` of `compose.lua`, and what a function must return for it.
    pub fn resolver(&self) -> [&'static str; 2] {
        match self {
            Self::Number => ["number", "a number, or two for a range"],
            Self::Color => ["color", "three numbers: r, g and b"],
            Self::Pair => ["pair", "two numbers, x and y"],
            _ => ["plain", "a value"],
        }
    }

    fn takes(&self, param: &Param) -> bool {
        match (self, Self::of(&param.kind)) {
            (_, Self::Choice(choices)) => choices.iter().all(|choice| match self {
                Self::Choice(own) => own.contains(choice),
                Self::Number => choice.as_number().is_some(),
                Self::Text => choice.as_text().is_some(),
                Self::Flag => matches!(choice, crate::Value::Bool(_)),
                _ => false,
            }),
            (own, other) => *own == other,
        }
    }

    /// An error ends a sentence that starts with the param's name.
    fn check(&self, vm: &Vm, value: Value) -> Result<Given, String> {
        let (kind, failed) = (data::kind(&value), |error: mlua::Error| error.to_string());
        let frozen = |table: Table| {
            table.set_readonly(true);
            Value::Table(table)
        };
        let color = |value: &Value| {
            let channels = ["r", "g", "b", "a"].into_iter().zip(values::color(value)?);
            vm.lua.create_table_from(channels).map(frozen).map_err(failed)
        };
        let fixed = match (self, kind.as_deref()) {
            (Self::Number | Self::Color | Self::Pair, _) if value.is_function() => return Ok(Given::Function(value)),
            (Self::Number, Some("range")) => {
                values::numbers::<2>(&value, Bound::Finite, "a range of two numbers, fx.range(low, high)")?;
                return Ok(Given::PerParticle(value));
            }
            (Self::Number, Some("curve")) => {
                return values::curve(&value, "values", Bound::Finite).map(|_| Given::PerParticle(value));
            }
            (Self::Number, _) if data::number(&value).is_none() => {
                let wanted = "a number, fx.range(low, high), fx.curve(start, ..., finish) or a function(e)";
                return Err(values::not(wanted, &value));
            }
            (Self::Number, _) => Value::Number(values::number(&value, Bound::Finite)?),
            (Self::Color, Some("range")) => {
                let ends = values::items::<2>(&value).ok_or("must be a range of two colors")?;
                return ends
                    .iter()
                    .try_for_each(|end| values::color(end).map(drop))
                    .map(|()| Given::PerParticle(value));
            }
            (Self::Color, Some("gradient")) => return values::gradient(&value).map(|_| Given::PerParticle(value)),
            (Self::Color, _) => color(&value)?,
            (Self::Pair, _) => vm.lua.create_sequence_from(values::pair(&value)?).map(frozen).map_err(failed)?,
            (Self::Flag, _) if value.is_boolean() => value,
            (Self::Flag, _) => return Err(values::not("true or false", &value)),
            (Self::Choice(choices), _) if params::choice(&value).is_ok_and(|given| choices.contains(&given)) => value,
            (Self::Choice(choices), _) => {
                let shown = choices.iter().map(|it| data::describe(&data::to_lua(&vm.lua, it).unwrap_or_default()));
                return Err(values::not(&shown.collect::<Vec<_>>().join(" or "), &value));
            }
            (Self::Text | Self::Image, _) if matches!(value, Value::Nil | Value::Boolean(false)) => Value::Nil,
            (Self::Text, _) if value.is_string() => value,
            (Self::Text, _) => return Err(values::not("a string", &value)),
            (Self::Image, _) => {
                let wrong = |_| values::not("a built-in's name or an image's path", &value);
                return values::text(&value).map(Given::Image).map_err(wrong);
            }
            (Self::Colors, _) => {
                let list = values::list(&value, MOST_COLORS).filter(|list| !list.is_empty());
                let list = list.ok_or_else(|| values::not(&format!("a list of 1 to {MOST_COLORS} colors"), &value))?;
                let colors = list.iter().map(color).collect::<Result<Vec<_>, _>>()?;
                vm.lua.create_sequence_from(colors).map(frozen).map_err(failed)?
            }
        };
        Ok(Given::Fixed(fixed))
    }
}

impl Declared {
    /// The value that the table of `values` gives this param, or else its default. `params` are the effect's.
    pub fn given(&self, vm: &Vm, values: &KeyTable, params: &[Param]) -> Read<Given> {
        if let Some(param) = param_keys::named(vm, values, &self.name, params)? {
            let unsuitable = || values.error(vm, &self.name, param_keys::unsuitable(param));
            return self.form.takes(param).then(|| Given::Param(param.clone())).ok_or_else(unsuitable);
        }
        let given = values.with(vm, &self.name, |value| self.form.check(vm, value.clone()))?;
        let wrong = |problem| {
            let name = diagnostic::printable(&self.name, 60);
            vm.diagnostic(values.place, format!("the default of '{name}' {problem}"))
        };
        given.map_or_else(|| self.form.check(vm, self.default.clone()).map_err(wrong), Ok)
    }
}
