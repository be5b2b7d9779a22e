//! Plain data that passes between a host and its scripts.
//!
//! Params, the arguments of events and signals, and shared values all cross as a [`Value`], which is a copy. No host holds a
//! reference into a script's VM, so a reload or a fault can't leave it with a stale one. A value is measured against the
//! [`Limits`] as it crosses, in size and in depth.

use std::collections::BTreeMap;

use crate::{Error, Limits, diagnostic};

/// A param's value, or the arguments of an event or signal.
///
/// ```
/// use moonspark::Value;
///
/// let args = Value::map([("x", 10.0), ("y", 20.0)]);
/// assert_eq!(args.get("y").and_then(Value::as_number), Some(20.0));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Lua's `nil`.
    #[default]
    Nil,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string.
    Text(String),
    /// sRGB red, green, blue and alpha from 0 to 1. A script sees a table with `r`, `g`, `b` and `a`.
    Color([f64; 4]),
    /// A table whose keys are 1, 2, 3 and so on.
    List(Vec<Value>),
    /// Any other table, the empty one included. Number keys become text.
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// What each value counts towards [`Limits::argument_bytes`], besides its text.
    pub(crate) const COST: usize = 32;

    /// A table with named fields.
    pub fn map<K: Into<String>, V: Into<Value>>(fields: impl IntoIterator<Item = (K, V)>) -> Self {
        Self::Map(fields.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// A field of a [`Value::Map`].
    pub fn get(&self, key: &str) -> Option<&Value> {
        if let Self::Map(fields) = self { fields.get(key) } else { None }
    }

    /// The number, if this is one.
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// The text, if this is a string.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Its size by the measure of [`Limits::argument_bytes`], or an error if it is too large or too deep.
    pub(crate) fn size(&self, limits: &Limits) -> Result<usize, Error> {
        self.measure(|_, size, depth| Self::within(limits, size, depth).map_err(Error::Limit))
    }

    /// The same for a shared value, whose size is for the caller to judge. Its numbers must be finite.
    pub(crate) fn shared_size(&self, limits: &Limits) -> Result<usize, Error> {
        self.measure(|value, _, depth| match value {
            _ if depth > limits.nesting => Err(Error::Limit(format!(
                "a shared value is nested deeper than the limit of {} levels (nesting)",
                limits.nesting
            ))),
            Self::Number(number) if !number.is_finite() => {
                Err(Error::Invalid(format!("a shared value's numbers must be finite, not {number}")))
            }
            Self::Color(color) if !color.iter().all(|part| part.is_finite()) => {
                Err(Error::Invalid("a shared colour's parts must be finite".into()))
            }
            _ => Ok(()),
        })
    }

    /// Calls `check` with each value in it, the size so far, and the tables that that value is or is within.
    fn measure(&self, check: impl Fn(&Self, usize, usize) -> Result<(), Error>) -> Result<usize, Error> {
        let (mut size, mut open) = (0, vec![(self, 0)]);
        while let Some((value, depth)) = open.pop() {
            size += Self::COST;
            match value {
                Self::Text(text) => size += text.len(),
                Self::List(items) => open.extend(items.iter().map(|item| (item, depth + 1))),
                Self::Map(fields) => {
                    size += fields.keys().map(String::len).sum::<usize>();
                    open.extend(fields.values().map(|field| (field, depth + 1)));
                }
                _ => {}
            }
            let is_table = matches!(value, Self::List(_) | Self::Map(_) | Self::Color(_));
            check(value, size, depth + usize::from(is_table))?;
        }
        Ok(size)
    }

    /// `depth` counts tables, the innermost included.
    pub(crate) fn within(limits: &Limits, size: usize, depth: usize) -> Result<(), String> {
        if depth > limits.nesting {
            return Err(format!("args are nested deeper than the limit of {} levels (nesting)", limits.nesting));
        }
        if size > limits.argument_bytes {
            let limit = diagnostic::bytes(limits.argument_bytes);
            return Err(format!("args are larger than the limit of {limit} (argument_bytes)"));
        }
        Ok(())
    }
}

macro_rules! conversions {
    ($($from:ty => $convert:expr),* $(,)?) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                $convert(value)
            }
        }
    )*};
}

conversions! {
    () => |()| Value::Nil,
    bool => Value::Bool,
    f64 => Value::Number,
    f32 => |n: f32| Value::Number(n.into()),
    i32 => |n: i32| Value::Number(n.into()),
    u32 => |n: u32| Value::Number(n.into()),
    String => Value::Text,
    &str => |text: &str| Value::Text(text.to_owned()),
    Vec<Value> => Value::List,
}
