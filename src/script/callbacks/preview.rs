//! The methods of a preview's `host`. A call is checked at once, and carried out when `drive` has returned.

use mlua::Value as LuaValue;

use super::CallbackState;
use crate::{
    Limits, Mask, Value,
    compile::Schema,
    level::SharedValue,
    script::data::{self, describe, name as text, number_argument as number, shape, values},
};

pub const METHODS: [&str; 10] =
    ["move_to", "teleport", "set", "send", "set_mask", "stop", "share", "set_flip", "set_time_scale", "set_quality"];

/// What a preview's `drive` asks for, as a host would.
#[derive(Debug)]
pub enum Command {
    MoveTo([f64; 2], Option<f64>),
    Teleport([f64; 2]),
    Set(String, Value),
    Send(String, Value),
    SetMask(usize, Mask),
    Stop,
    Share(String, SharedValue),
    SetFlip(bool),
    SetTimeScale(f64),
    SetQuality(f64),
}

impl Command {
    pub const MOST_TIME_SCALE: f64 = 16.0;

    /// The size of the value that the command carries.
    pub(super) fn bytes(&self, limits: &Limits) -> usize {
        match self {
            Self::Set(_, value) | Self::Send(_, value) | Self::Share(_, SharedValue::Data(value)) => {
                value.size(limits).unwrap_or(limits.argument_bytes)
            }
            Self::Share(_, SharedValue::Field(field)) => field.bytes(),
            _ => 0,
        }
    }

    /// Checks the arguments of a call of the method `name`.
    pub(super) fn new(state: &mut CallbackState, name: &str, [a, b, c]: [LuaValue; 3]) -> Result<Self, String> {
        let up_to = |most: f64| match number(&a, name)? {
            given if (0.0..=most).contains(&given) => Ok(given),
            given => Err(format!("{name} needs a number from 0 to {most}, not {given}")),
        };
        Ok(match name {
            "move_to" => Self::MoveTo(
                [number(&a, name)?, number(&b, name)?],
                (!c.is_nil()).then(|| number(&c, name)).transpose()?,
            ),
            "teleport" => Self::Teleport([number(&a, name)?, number(&b, name)?]),
            "send" => Self::Send(text(&a, name)?, data::from_lua(&b, &state.limits)?.0),
            "set" => {
                let param = state.schema.scopes[Schema::ROOT].param(&text(&a, name)?)?;
                let value = match &b {
                    LuaValue::Table(_) if param.kind == crate::ParamKind::Color => {
                        Value::Color(values::color(&b).map_err(|problem| format!("'{}' {problem}", param.name))?)
                    }
                    plain => data::from_lua(plain, &state.limits)?.0,
                };
                param.write(&value, &mut vec![0.0; param.slot + param.width()])?;
                Self::Set(param.name.clone(), value)
            }
            "set_mask" => {
                let emitter = state.schema.emitter(Schema::ROOT, &text(&a, name)?)?;
                Self::SetMask(emitter, shape::mask(&text(&b, name)?, &c, &mut state.images)?)
            }
            "share" => Self::Share(text(&a, name)?, values::shared_value(&b, &state.limits)?),
            "set_flip" => Self::SetFlip(
                a.as_boolean().ok_or_else(|| format!("set_flip needs true or false, not {}", describe(&a)))?,
            ),
            "set_time_scale" => Self::SetTimeScale(up_to(Self::MOST_TIME_SCALE)?),
            "set_quality" => Self::SetQuality(up_to(1.0)?),
            _ => Self::Stop,
        })
    }
}
