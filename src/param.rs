//! The values that a host sets on an instance.

use crate::{Value, diagnostic, parse_color};

/// One of an effect's `params`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Param {
    /// Its name in `e.params`.
    pub name: String,
    /// What it can be set to.
    pub kind: ParamKind,
    /// Its value until a host sets it.
    pub default: Value,
    /// Where its numbers start among the instance's.
    pub(crate) slot: usize,
}

/// What a [`Param`] can be set to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ParamKind {
    /// Any finite number.
    #[non_exhaustive]
    Number {
        /// The low end of a slider, if the script gave one. It is not a clamp.
        min: Option<f64>,
        /// The high end.
        max: Option<f64>,
    },
    /// A boolean.
    Bool,
    /// A [`Value::Color`], or text that [`parse_color`] reads.
    Color,
    /// One of these strings, numbers or booleans.
    Choice(Vec<Value>),
}

impl Param {
    /// How many numbers it is held as.
    pub(crate) fn width(&self) -> usize {
        if self.kind == ParamKind::Color { 4 } else { 1 }
    }

    /// Writes `value` to this param's place in an instance's numbers.
    pub(crate) fn write(&self, value: &Value, numbers: &mut [f64]) -> Result<(), String> {
        let one = |number: f64| Some([number; 4]);
        let encoded = match (&self.kind, value) {
            (ParamKind::Number { .. }, &Value::Number(number)) => one(number),
            (ParamKind::Bool, &Value::Bool(on)) => one(on.into()),
            (ParamKind::Color, &Value::Color(color)) => Some(color),
            (ParamKind::Color, Value::Text(text)) => parse_color(text),
            (ParamKind::Choice(choices), _) => choices.iter().position(|c| c == value).and_then(|at| one(at as f64)),
            _ => None,
        };
        match encoded.filter(|encoded| encoded.iter().all(|number| number.is_finite())) {
            Some(encoded) => numbers[self.slot..][..self.width()].copy_from_slice(&encoded[..self.width()]),
            None => return Err(format!("param '{}' takes {}, not {}", self.name, self.wanted(), show(value))),
        }
        Ok(())
    }

    pub(crate) fn read(&self, numbers: &[f64]) -> Value {
        let number = numbers[self.slot];
        match &self.kind {
            ParamKind::Number { .. } => Value::Number(number),
            ParamKind::Bool => Value::Bool(number != 0.0),
            ParamKind::Color => Value::Color(std::array::from_fn(|i| numbers[self.slot + i])),
            ParamKind::Choice(choices) => choices[number as usize].clone(),
        }
    }

    fn wanted(&self) -> String {
        match &self.kind {
            ParamKind::Number { .. } => "a finite number".into(),
            ParamKind::Bool => "true or false".into(),
            ParamKind::Color => "a colour such as #ff8020".into(),
            ParamKind::Choice(choices) => format!("one of {}", choices.iter().map(show).collect::<Vec<_>>().join(", ")),
        }
    }
}

fn show(value: &Value) -> String {
    match value {
        Value::Nil => "nil".into(),
        Value::Bool(on) => on.to_string(),
        Value::Number(number) => number.to_string(),
        Value::Text(text) => format!("\"{}\"", diagnostic::printable(text, 60)),
        Value::Color(_) => "a colour".into(),
        Value::List(_) | Value::Map(_) => "a table".into(),
    }
}
