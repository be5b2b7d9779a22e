//! Velocity and rotation. libGDX has no forces: wind and gravity are velocities, added to the one along the angle.

use anyhow::Result;

use super::{Conversion, Scaled, Span};
use crate::import::{behavior::Behavior, lua};

impl Conversion<'_> {
    /// Says whether particles move.
    pub fn motion(&mut self) -> Result<bool> {
        if self.options.is_on("attached") {
            self.emitter.set("space", lua::text("local"));
        }
        let angle = self.sections.scaled("Angle")?.times(self.y_sign);
        let rotation = self.sections.scaled("Rotation")?.times(self.y_sign);
        let speed = self.sections.scaled("Velocity")?;
        let moves = self.sections.active("Velocity").is_some();
        let drift = match moves {
            true => [self.sections.scaled("Wind")?, self.sections.scaled("Gravity")?.times(self.y_sign)],
            false => [Scaled::ZERO; 2],
        };
        let [angle_changes, rotation_changes] = [&angle, &rotation].map(|value| value.times.len() > 1);
        let goes_outward = self.is_on_edge()? && !angle_changes;
        // libGDX applies `aligned` only where it sets a rotation.
        let is_aligned = self.options.is_on("aligned")
            && match angle_changes {
                true => moves && rotation_changes,
                false => moves || rotation.times.len() == 1,
            };

        let needs_behaviors = goes_outward || is_aligned || !drift.iter().all(Scaled::is_zero);
        if let Some((speed, angle)) = speed.steady().zip(angle.steady()).filter(|_| !needs_behaviors) {
            if !speed.is_zero() {
                self.emitter.set("direction", angle.key(lua::degrees));
                self.emitter.set("speed", speed.key(lua::number));
            }
        } else {
            if !goes_outward && (moves || is_aligned) {
                self.follow("heading", &angle, lua::degrees);
            }
            if moves {
                let parts = ["pace", "wind", "fall"].into_iter().zip([&speed, &drift[0], &drift[1]]);
                parts.filter(|part| !part.1.is_zero()).for_each(|(name, value)| self.follow(name, value, lua::number));
                self.emitter.add(Behavior::new("steer"));
            }
        }

        if let Some(range) = rotation.steady().filter(|_| !is_aligned) {
            self.emitter.set_unless_zero("rotation", range, lua::degrees);
        } else {
            let timeline = self.with_value(
                Behavior::setting("timeline", "rotation"),
                Span::Life,
                "rotation",
                &rotation,
                lua::degrees,
            );
            self.emitter.add(timeline);
        }
        if is_aligned {
            self.emitter.add(Behavior::new("aligned"));
        }
        Ok(moves)
    }
}
