//! The values that a host sets on an instance.
//!
//! A script declares each [`Param`] with a default, from which its [`ParamKind`] follows. A host reads and writes a param
//! as a [`Value`]. An instance holds all its params as one flat list of numbers, in which each param has fixed slots: one for
//! a number, a boolean or a choice, four for a colour, and room for all the keys of a curve. Compiled code reads those
//! slots as inputs, so setting a param compiles nothing.

mod keyframes;

use smallvec::{SmallVec, smallvec};

pub(crate) use self::keyframes::Keyframes;
use crate::{
    Value,
    curve::{CurveSlots, Ease},
    diagnostic, parse_color,
};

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
    /// The most keys that it can be given, if it is a curve or a gradient.
    pub(crate) capacity: usize,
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
    /// A list of two numbers, x and y.
    Pair,
    /// A list of two numbers, or one number for both ends.
    Range,
    /// A list of two colours, or one colour for both ends.
    ColorRange,
    /// A list of evenly spaced numbers; or a map of `values`, their `times` in order, and perhaps an `ease`: one
    /// name, or a list with a name for each key. It is read back as that map. It can have 8 keys, or as many as its default has.
    Curve,
    /// The same with colours.
    Gradient,
}

impl Param {
    /// How many numbers it is held as.
    pub(crate) fn width(&self) -> usize {
        match self.kind {
            ParamKind::Pair | ParamKind::Range => 2,
            ParamKind::Color => 4,
            ParamKind::ColorRange => 8,
            _ => self.curve_slots().map_or(1, |slots| slots.width()),
        }
    }

    /// Those of its first channel, if it is a curve or a gradient.
    pub(crate) fn curve_slots(&self) -> Option<CurveSlots> {
        let channels = match self.kind {
            ParamKind::Curve => 1,
            ParamKind::Gradient => 4,
            _ => return None,
        };
        Some(CurveSlots { first: self.slot, capacity: self.capacity, channels, channel: 0 })
    }

    /// Writes `value` to this param's place in an instance's numbers.
    pub(crate) fn write(&self, value: &Value, numbers: &mut [f64]) -> Result<(), String> {
        let is_finite = |encoded: &Encoded| encoded.iter().all(|number| number.is_finite());
        let encoded = self.encode(value).filter(is_finite);
        let wrong = || format!("param '{}' takes {}, not {}", self.name, self.wanted(), show(value));
        numbers[self.slot..][..self.width()].copy_from_slice(&encoded.ok_or_else(wrong)?);
        Ok(())
    }

    fn encode(&self, value: &Value) -> Option<Encoded> {
        let ends = || two_items(value).unwrap_or([value; 2]);
        Some(match (&self.kind, value) {
            (ParamKind::Number { .. }, &Value::Number(number)) => smallvec![number],
            (ParamKind::Bool, &Value::Bool(on)) => smallvec![on.into()],
            (ParamKind::Color, _) => color_of(value)?[..].into(),
            (ParamKind::Choice(choices), _) => smallvec![choices.iter().position(|choice| choice == value)? as f64],
            (ParamKind::Pair, _) => two_items(value)?.into_iter().map(Value::as_number).collect::<Option<_>>()?,
            (ParamKind::Range, _) => ends().into_iter().map(Value::as_number).collect::<Option<_>>()?,
            (ParamKind::ColorRange, _) => [color_of(ends()[0])?, color_of(ends()[1])?].as_flattened().into(),
            _ => Keyframes::from_value(value, self.curve_slots()?.channels)?.encode(self.capacity)?.into(),
        })
    }

    /// As a host sees it.
    pub(crate) fn read(&self, numbers: &[f64]) -> Value {
        let own = &numbers[self.slot..][..self.width()];
        let color = |first: usize| Value::Color(std::array::from_fn(|channel| own[first + channel]));
        match &self.kind {
            ParamKind::Number { .. } => Value::Number(own[0]),
            ParamKind::Bool => Value::Bool(own[0] != 0.0),
            ParamKind::Color => color(0),
            ParamKind::Choice(choices) => choices[own[0] as usize].clone(),
            ParamKind::Pair | ParamKind::Range => Value::List(vec![own[0].into(), own[1].into()]),
            ParamKind::ColorRange => Value::List(vec![color(0), color(4)]),
            ParamKind::Curve | ParamKind::Gradient => {
                Keyframes::decode(self.curve_slots().expect("it has them"), numbers).to_value()
            }
        }
    }

    /// The table that a script would have written for it, unless it is a plain value or a colour. `number` gives what stands
    /// for each slot. A map's keys that are digits are those of its list.
    pub(crate) fn table(&self, numbers: &[f64], number: &dyn Fn(usize) -> f64) -> Option<Value> {
        let list =
            |slots: &mut dyn Iterator<Item = usize>| Value::List(slots.map(|slot| number(slot).into()).collect());
        let range = |[low, high]: [Value; 2]| Value::map([("kind", "range".into()), ("1", low), ("2", high)]);
        let first = self.slot;
        Some(match self.kind {
            ParamKind::Pair => list(&mut (first..first + 2)),
            ParamKind::Range => range([first, first + 1].map(|slot| number(slot).into())),
            ParamKind::ColorRange => range([first, first + 4].map(|red| list(&mut (red..red + 4)))),
            _ => {
                let slots = self.curve_slots()?;
                let (kind, channels) = match self.kind {
                    ParamKind::Curve => ("curve", &["values"][..]),
                    _ => ("gradient", &["r", "g", "b", "a"][..]),
                };
                let keys = 0..numbers[slots.count()] as usize;
                let times = list(&mut keys.clone().map(|key| slots.time(key)));
                let values = |channel| list(&mut keys.clone().map(|key| CurveSlots { channel, ..slots }.value(key)));
                let ease = Keyframes::decode(slots, numbers).ease();
                let ease = (ease.as_text() != Some(Ease::Linear.name())).then_some(("ease", ease));
                let fields = channels.iter().copied().zip((0..).map(values));
                Value::map(fields.chain([("kind", kind.into()), ("times", times)]).chain(ease))
            }
        })
    }

    fn wanted(&self) -> String {
        match &self.kind {
            ParamKind::Number { .. } => "a finite number".into(),
            ParamKind::Bool => "true or false".into(),
            ParamKind::Color => "a colour such as #ff8020".into(),
            ParamKind::Choice(choices) => format!("one of {}", choices.iter().map(show).collect::<Vec<_>>().join(", ")),
            ParamKind::Pair => "two finite numbers, x and y".into(),
            ParamKind::Range => "a finite number or a range of two".into(),
            ParamKind::ColorRange => "a colour such as #ff8020 or a range of two".into(),
            ParamKind::Curve => format!("a curve of 1 to {} finite numbers, in order of time", self.capacity),
            ParamKind::Gradient => format!("a gradient of 1 to {} colours, in order of time", self.capacity),
        }
    }
}

type Encoded = SmallVec<[f64; 8]>;

/// Those of a list, or of a script's `fx.range`.
fn two_items(value: &Value) -> Option<[&Value; 2]> {
    match value {
        Value::List(items) if let [first, second] = &items[..] => Some([first, second]),
        _ => Some([value.get("1")?, value.get("2")?]),
    }
}

/// A colour, its text, or a script's table for one.
fn color_of(value: &Value) -> Option<[f64; 4]> {
    let part = |place: usize, name: &str| match value {
        Value::List(parts) => parts.get(place),
        _ => value.get(name),
    };
    match value {
        Value::Color(color) => Some(*color),
        Value::Text(text) => parse_color(text),
        _ => {
            let alpha = part(3, "a").map_or(Some(1.0), Value::as_number)?;
            let color = [part(0, "r")?.as_number()?, part(1, "g")?.as_number()?, part(2, "b")?.as_number()?, alpha];
            color.iter().all(|part| (0.0..=1.0).contains(part)).then_some(color)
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
        Value::List(items) => format!("a list of {}", items.len()),
        Value::Map(_) => "a table".into(),
    }
}
