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
    /// For each key, how the curve goes from there to the next.
    eases: Vec<Ease>,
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
        let eases: Vec<Ease> = match value.get("ease") {
            Some(Value::List(names)) => names.iter().map(|name| Some(named(name)?.1)).collect::<Option<_>>()?,
            Some(name) => vec![named(name)?.1; times.len()],
            None => vec![Ease::Linear; times.len()],
        };
        let is_whole = !times.is_empty() && [values.len(), eases.len()] == [times.len(); 2] && times.is_sorted();
        let fits = times.iter().chain(values.iter().flatten()).all(|&number| (number as f32).is_finite());
        (is_whole && fits).then_some(Self { times, values, eases })
    }

    pub fn to_value(&self) -> Value {
        let value = |parts: &Vec<f64>| parts[..].try_into().map_or(Value::Number(parts[0]), Value::Color);
        Value::map([
            ("times", Value::List(self.times.iter().map(|&time| time.into()).collect())),
            ("values", Value::List(self.values.iter().map(value).collect())),
            ("ease", self.ease()),
        ])
    }

    /// The name of the ease, or a list of names if the keys differ.
    pub fn ease(&self) -> Value {
        let is_shared = self.eases.iter().all(|&ease| ease == self.eases[0]);
        if is_shared {
            self.eases[0].name().into()
        } else {
            Value::List(self.eases.iter().map(|it| it.name().into()).collect())
        }
    }

    /// As [`CurveSlots`] lays them out. `None` if there are too many.
    pub fn encode(&self, capacity: usize) -> Option<Vec<f64>> {
        let count = self.times.len();
        let keys = (0..capacity).map(|key| key.min(count - 1));
        // Adding 0 makes −0 into 0, from which there would otherwise be a step backwards.
        let numbers = keys.flat_map(|key| {
            [self.times[key] + 0.0, self.eases[key] as usize as f64].into_iter().chain(self.values[key].iter().copied())
        });
        (count <= capacity).then(|| [count as f64].into_iter().chain(numbers).collect())
    }

    pub fn decode(slots: CurveSlots, numbers: &[f64]) -> Self {
        let keys = 0..numbers[slots.count()] as usize;
        Self {
            times: keys.clone().map(|key| numbers[slots.time(key)]).collect(),
            values: keys.clone().map(|key| numbers[slots.value(key)..][..slots.channels].to_vec()).collect(),
            eases: keys.map(|key| slots.ease_in(key, numbers)).collect(),
        }
    }
}
