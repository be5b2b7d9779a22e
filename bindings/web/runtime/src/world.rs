//! Colliders and shared values.

use moonspark::{Collider, ColliderId, Error, Field, Value};
use wasm_bindgen::prelude::*;

use crate::{
    outcome::{IdOutcome, Outcome, id_outcome, outcome},
    runtime::Core,
    values::pop,
};

/// A collider that was removed ignores its controls, as an instance that is gone does.
fn unless_removed(result: Result<(), Error>) -> Outcome {
    outcome(if let Err(Error::NoCollider) = result { Ok(()) } else { result })
}

#[wasm_bindgen]
impl Core {
    /// Takes the rows of a map of tiles from the stack, or nil for another kind.
    pub fn add_collider(&mut self, kind: &str, numbers: &[f32], group: Option<String>, tag: f32) -> IdOutcome {
        let points = numbers.as_chunks::<2>().0.iter().copied();
        let shape = match (kind, numbers, pop()) {
            ("rectangle", &[left, top, right, bottom], _) => Collider::rect([left, top], [right, bottom]),
            ("circle", &[x, y, radius], _) => Collider::circle([x, y], radius),
            ("tiles", &[x, y, width], Value::List(rows)) => {
                Collider::tiles(rows.iter().filter_map(Value::as_text), width, [x, y])
            }
            ("polygon", ..) => Collider::polygon(points),
            ("oneWayLine", ..) => Collider::line(points).one_way(),
            _ => Collider::line(points),
        };
        let shape = if let Some(group) = group { shape.group(&group) } else { shape };
        id_outcome(self.runtime.add_collider(&shape.tag(tag)).map(ColliderId::to_bits))
    }

    pub fn move_collider(&mut self, id: u64, dx: f32, dy: f32) -> Outcome {
        unless_removed(self.runtime.move_collider(ColliderId::from_bits(id), [dx, dy]))
    }

    pub fn teleport_collider(&mut self, id: u64, dx: f32, dy: f32) -> Outcome {
        unless_removed(self.runtime.teleport_collider(ColliderId::from_bits(id), [dx, dy]))
    }

    pub fn set_tile(&mut self, id: u64, column: u32, row: u32, is_solid: bool) -> Outcome {
        unless_removed(self.runtime.set_tile(ColliderId::from_bits(id), column, row, is_solid))
    }

    pub fn remove_collider(&mut self, id: u64) {
        _ = self.runtime.remove_collider(ColliderId::from_bits(id));
    }

    /// Takes the value from the stack.
    pub fn share(&mut self, name: &str) -> Outcome {
        outcome(self.runtime.share(name, pop()))
    }

    /// `area` is the left, top, right and bottom.
    pub fn share_field(&mut self, name: &str, columns: u32, rows: u32, area: &[f32], values: &[f32]) -> Outcome {
        let field = Field::new(columns, rows, [area[0], area[1]], [area[2], area[3]], values);
        outcome(field.and_then(|field| self.runtime.share_field(name, &field)))
    }

    pub fn shift_origin(&mut self, x: f32, y: f32) -> Outcome {
        outcome(self.runtime.shift_origin([x, y]))
    }
}
