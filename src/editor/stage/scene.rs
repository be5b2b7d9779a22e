//! What stands in for a game round the effect: a character, and a camera that moves.

use super::{RATE, Stage};
use crate::{EffectId, InstanceId, Play, tools};

/// How far the camera goes across and down, in pixels, and the seconds in which it comes back to its start.
const REACH: [f32; 2] = [900.0, 120.0];
const PERIOD: f64 = 14.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Scene {
    pub has_character: bool,
    /// The bounds and the instance then move together, as a game's view and its hero do.
    pub is_camera_moving: bool,
}

/// The character is an effect of its own, in layer 0, so that it is sorted among the emitters as a game's sprite is.
#[derive(Default)]
pub struct Character {
    effect: Option<EffectId>,
    instance: Option<InstanceId>,
}

impl Stage {
    pub fn scene(&self) -> Scene {
        self.scene
    }

    pub fn set_scene(&mut self, scene: Scene) {
        if std::mem::replace(&mut self.scene, scene) != scene {
            if self.paused { self.rewind() } else { self.restart() }
        }
    }

    /// The middle of the bounds after so many steps.
    pub(super) fn centre_at(&self, steps: f64) -> [f32; 2] {
        let phase = if self.scene.is_camera_moving { std::f64::consts::TAU * steps / RATE / PERIOD } else { 0.0 };
        let swing = [phase.sin(), (2.0 * phase).sin()];
        [0, 1].map(|axis| self.centre[axis] + REACH[axis] * swing[axis] as f32)
    }

    /// Comes before the effect's own instance is played, which is then drawn over the character within layer 0.
    pub(super) fn place_character(&mut self) {
        let Self { character, runtime, .. } = self;
        character.instance.take().and_then(|id| runtime.instance(id)).into_iter().for_each(|old| old.remove());
        if self.scene.has_character {
            let load = || runtime.load_str("character.lua", include_str!("character.lua")).ok();
            character.effect = character.effect.or_else(load);
            character.instance = character.effect.and_then(|effect| runtime.play(effect, Play::at(self.centre)).ok());
        }
    }

    /// Moves the bounds, the instance and the character for the step that comes next.
    pub(super) fn move_scene(&mut self) {
        let (next, is_moving) = ((self.steps + 1) as f64, self.scene.is_camera_moving);
        let ([corner, opposite], centre) = (self.bounds_at(next), self.centre_at(next));
        let Some(mut instance) = self.instance() else { return };
        let place = if is_moving { centre } else { tools::origin(&instance).0 };
        if is_moving {
            instance.set_bounds(corner, opposite);
            instance.move_to(centre);
        }
        self.character.instance.and_then(|id| self.runtime.instance(id)).iter_mut().for_each(|it| it.move_to(place));
    }
}
