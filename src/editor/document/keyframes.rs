//! The keys of a curve or a gradient that is written as a literal.

use super::{Entry, Literal};
use crate::tools::{Curve, Ease};

#[derive(Clone, Debug, PartialEq)]
pub struct Keyframe {
    pub time: f64,
    /// A number or a colour.
    pub value: Literal,
    /// Its own ease, in place of the curve's.
    pub ease: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Keyframes {
    pub is_gradient: bool,
    /// There is at least one, and they are in order.
    pub keys: Vec<Keyframe>,
    pub ease: Option<String>,
    /// These two are how it is written: whether its keys have their times, and whether `ease` comes before them.
    is_placed: bool,
    leads_with_ease: bool,
}

fn evenly(key: usize, count: usize) -> f64 {
    key as f64 / (count - 1).max(1) as f64
}

/// A table's `ease`, and its list part. `None` if it has any other name.
fn ease_and_items(entries: &[Entry]) -> Option<(Option<String>, Vec<&Literal>)> {
    let (named, items): (Vec<&Entry>, Vec<&Entry>) = entries.iter().partition(|entry| entry.name.is_some());
    let ease = match named[..] {
        [] => None,
        [Entry { name: Some(name), value: Literal::Text(ease) }] if name == "ease" => Some(ease.clone()),
        _ => return None,
    };
    Some((ease, items.into_iter().map(|entry| &entry.value).collect()))
}

fn ease_entry(ease: &str) -> Entry {
    Entry { name: Some("ease".into()), value: Literal::Text(ease.into()) }
}

impl Keyframe {
    pub fn to_literal(&self) -> Literal {
        let items = [Literal::Number(self.time), self.value.clone()].map(|value| Entry { name: None, value });
        Literal::Table(items.into_iter().chain(self.ease.as_deref().map(ease_entry)).collect())
    }
}

impl Keyframes {
    /// The name of the ease from a key to the next.
    pub fn ease_of<'a>(&'a self, key: &'a Keyframe) -> &'a str {
        key.ease.as_deref().or(self.ease.as_deref()).unwrap_or(Ease::Linear.name())
    }

    pub fn of(literal: &Literal) -> Option<Self> {
        let Literal::Call { function, args } = literal else { return None };
        let is_gradient = Some(function == "gradient").filter(|&is_gradient| is_gradient || function == "curve")?;
        let is_value = |value: &&Literal| {
            if is_gradient { value.as_color().is_some() } else { value.as_number().is_some_and(f64::is_finite) }
        };
        let entries = match &args[..] {
            [table @ Literal::Table(entries)] if !is_value(&table) => entries.clone(),
            _ => args.iter().map(|value| Entry { name: None, value: value.clone() }).collect(),
        };
        let (ease, items) = ease_and_items(&entries)?;
        let is_placed = !is_value(items.first()?);
        let key = |(number, item): (usize, &&Literal)| {
            let (time, value, ease) = match item {
                Literal::Table(entries) if is_placed => match ease_and_items(entries)? {
                    (ease, items) if let [time, value] = items[..] => (time.as_number()?, value, ease),
                    _ => return None,
                },
                _ => (evenly(number, items.len()), Some(*item).filter(|_| !is_placed)?, None),
            };
            Some(Keyframe { time, value: Some(value).filter(is_value)?.clone(), ease })
        };
        let keys: Vec<Keyframe> = items.iter().enumerate().map(key).collect::<Option<_>>()?;
        let leads_with_ease = entries[0].name.is_some();
        keys.is_sorted_by_key(|key| key.time).then_some(Self { is_gradient, keys, ease, is_placed, leads_with_ease })
    }

    pub fn is_even(&self) -> bool {
        self.keys.iter().enumerate().all(|(number, key)| key.time == evenly(number, self.keys.len()))
    }

    /// Spreads the keys evenly from 0 to 1, so that they can be written without their times.
    pub fn space_evenly(&mut self) {
        let count = self.keys.len();
        self.keys.iter_mut().enumerate().for_each(|(number, key)| key.time = evenly(number, count));
        self.is_placed = false;
    }

    /// It is written as it was, unless its keys have come to need their times.
    pub fn to_literal(&self) -> Literal {
        let function = if self.is_gradient { "gradient" } else { "curve" };
        let is_placed = self.is_placed || !self.is_even() || self.keys.iter().any(|key| key.ease.is_some());
        let item = |key: &Keyframe| {
            let time = if self.is_placed { key.time } else { (key.time * 1e3).round() / 1e3 };
            if is_placed { Keyframe { time, ..key.clone() }.to_literal() } else { key.value.clone() }
        };
        if !is_placed && self.ease.is_none() {
            return Literal::call(function, self.keys.iter().map(item));
        }
        let mut entries: Vec<Entry> = self.keys.iter().map(|key| Entry { name: None, value: item(key) }).collect();
        if let Some(ease) = &self.ease {
            let place = if self.leads_with_ease { 0 } else { entries.len() };
            entries.insert(place, ease_entry(ease));
        }
        Literal::call(function, [Literal::Table(entries)])
    }

    /// One for each channel. A curve has its number in all four.
    pub fn curves(&self) -> [Curve; 4] {
        let ease = |key| Ease::CHOICES.into_iter().find(|choice| choice.0 == self.ease_of(key)).unwrap_or_default().1;
        let parts = |value: &Literal| value.as_color().unwrap_or([value.as_number().unwrap_or_default(); 4]);
        [0, 1, 2, 3].map(|channel| {
            Curve::new(
                &self.keys.iter().map(|key| (key.time, parts(&key.value)[channel], ease(key))).collect::<Vec<_>>(),
            )
        })
    }

    /// Gives its number.
    pub fn insert(&mut self, key: Keyframe) -> usize {
        let number = self.keys.partition_point(|other| other.time <= key.time);
        self.keys.insert(number, key);
        number
    }

    /// Moves a key towards a time, as far as its neighbours allow.
    pub fn move_key(&mut self, number: usize, time: f64) {
        let earliest = number.checked_sub(1).map_or(f64::NEG_INFINITY, |before| self.keys[before].time);
        let latest = self.keys.get(number + 1).map_or(f64::INFINITY, |after| after.time);
        self.keys[number].time = time.clamp(earliest, latest);
    }
}
