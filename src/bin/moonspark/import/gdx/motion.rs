//! Velocity and rotation. libGDX has no forces: wind and gravity are velocities, added to the one along the angle.

use anyhow::Result;

use super::{Conversion, Scaled};
use crate::import::lua;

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

        let mut heading = None;
        let needs_rules = goes_outward || is_aligned || !drift.iter().all(Scaled::is_zero);
        if let Some((speed, angle)) = speed.steady().zip(angle.steady()).filter(|_| !needs_rules) {
            if !speed.is_zero() {
                self.emitter.set("direction", angle.key(lua::degrees));
                self.emitter.set("speed", speed.key(lua::number));
            }
        } else {
            let direction =
                if goes_outward { "p.around".into() } else { self.over_life("angle", &angle, lua::degrees) };
            if moves {
                self.steer(&speed, &direction, &drift);
            }
            heading = Some(direction).filter(|_| is_aligned);
        }

        match (rotation.steady(), heading) {
            (Some(range), None) => self.emitter.set_unless_zero("rotation", range, lua::degrees),
            (_, heading) => {
                let own = (!rotation.is_zero()).then(|| self.over_life("rotation", &rotation, lua::degrees));
                let terms: Vec<_> = heading.into_iter().chain(own).collect();
                self.emitter.always(format!("p.rotation = {}", terms.join(" + ")));
            }
        }
        Ok(moves)
    }

    fn steer(&mut self, speed: &Scaled, direction: &str, [wind, gravity]: &[Scaled; 2]) {
        let speed = self.over_life("speed", speed, lua::number);
        let mut lines = vec![format!("p.vx, p.vy = fx.polar({speed}, {direction})")];
        for (name, drift, part) in [("wind", wind, "vx"), ("gravity", gravity, "vy")] {
            if !drift.is_zero() {
                lines.push(format!("p.{part} = p.{part} + {}", self.over_life(name, drift, lua::number)));
            }
        }
        lines.into_iter().for_each(|line| self.emitter.always(line));
    }
}
