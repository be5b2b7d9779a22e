//! The value of a param that is a curve or a gradient.

use super::color_of;
use crate::{
    Value,
    curve::{CurveSlots, Ease},
};

pub struct Keyframes {
    /// There is at least one, and they are in order.
    pub times: Vec<f64>,
    /// A number for each, or a colour.
    values: Vec<Vec<f64>>,
    ease: Ease,
}

fn list(value: Option<&Value>) -> Option<&[Value]> {
    if let Value::List(items) = value? { Some(items) } else { None }
}

fn numbers(value: Option<&Value>) -> Option<Vec<f64>> {
    list(value)?.iter().map(Value::as_number).collect()
}

impl Keyframes {
    /// From what a host may give, or from a copy of a script's `fx.curve` or `fx.gradient`.
    pub fn from_value(value: &Value, channels: usize) -> Option<Self> {
        let one =
            |item: &Value| if channels == 1 { Some(vec![item.as_number()?]) } else { Some(color_of(item)?.into()) };
        let values: Vec<Vec<f64>> = match list(value.get("values").or(Some(value))) {
            Some(items) => items.iter().map(one).collect::<Option<_>>()?,
            None if channels > 1 && value.get("times").is_some() => {
                let parts = ["r", "g", "b", "a"].map(|channel| numbers(value.get(channel)).unwrap_or_default());
                let color = |key: usize| parts.iter().map(|part| part.get(key).copied()).collect();
                (0..parts[0].len()).map(color).collect::<Option<_>>()?
            }
            None => vec![one(value)?],
        };
        let evenly = || (0..values.len()).map(|key| key as f64 / (values.len() - 1).max(1) as f64).collect();
        let times: Vec<f64> = if value.get("times").is_some() { numbers(value.get("times"))? } else { evenly() };
        let named = |name: &Value| Ease::CHOICES.into_iter().find(|choice| name.as_text() == Some(choice.0));
        let ease = value.get("ease").map_or(Some(Ease::Linear), |name| Some(named(name)?.1))?;
        let is_whole = !times.is_empty() && times.len() == values.len() && times.is_sorted();
        let fits = times.iter().chain(values.iter().flatten()).all(|&number| (number as f32).is_finite());
        (is_whole && fits).then_some(Self { times, values, ease })
    }

    pub fn to_value(&self) -> Value {
        let value = |parts: &Vec<f64>| parts[..].try_into().map_or(Value::Number(parts[0]), Value::Color);
        Value::map([
            ("times", Value::List(self.times.iter().map(|&time| time.into()).collect())),
            ("values", Value::List(self.values.iter().map(value).collect())),
            ("ease", self.ease.name().into()),
        ])
    }

    /// As [`CurveSlots`] lays them out. `None` if there are too many.
    pub fn encode(&self, capacity: usize) -> Option<Vec<f64>> {
        let count = self.times.len();
        let keys = (0..capacity).map(|key| key.min(count - 1));
        // Adding 0 makes −0 into 0, from which there would otherwise be a step backwards.
        let numbers = keys.flat_map(|key| [self.times[key] + 0.0].into_iter().chain(self.values[key].iter().copied()));
        (count <= capacity).then(|| [self.ease as usize as f64, count as f64].into_iter().chain(numbers).collect())
    }

    pub fn decode(slots: CurveSlots, numbers: &[f64]) -> Self {
        let keys = 0..numbers[slots.count()] as usize;
        Self {
            times: keys.clone().map(|key| numbers[slots.time(key)]).collect(),
            values: keys.map(|key| numbers[slots.value(key)..][..slots.channels].to_vec()).collect(),
            ease: slots.ease_in(numbers),
        }
    }
}
