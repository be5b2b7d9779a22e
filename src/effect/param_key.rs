//! A key that is given by `fx.param`, other than as a curve.

use std::ops::Range;

use super::keys::{Key, Keys};
use crate::compile::Place;

pub struct ParamKey {
    pub key: Key,
    pub place: Place,
    pub param: String,
    /// The param's, among an instance's numbers.
    pub slots: Range<usize>,
    /// If it has choices, the key's slots for each.
    pub choices: Vec<Vec<f64>>,
}

impl ParamKey {
    /// # Errors
    /// If the key can't take the param's value.
    pub fn apply(&self, params: &[f64], keys: &mut Keys) -> Result<(), String> {
        let numbers = &params[self.slots.clone()];
        let slots = self.choices.get(numbers[0] as usize).map_or(numbers, Vec::as_slice);
        if slots.len() == self.key.slots().len() && (self.key == Key::Color || !self.choices.is_empty()) {
            keys[self.key].copy_from_slice(slots);
            return Ok(());
        }
        let wrong = |problem| format!("'{}' {problem}, which param '{}' is", self.key.spec().name, self.param);
        keys.set(self.key, slots).map_err(wrong)
    }
}
