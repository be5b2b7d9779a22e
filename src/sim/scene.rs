//! A preview's colliders, shared values and quality. They are in the world while it has a driven instance.

use glam::DVec2;
use slotmap::DefaultKey;

use super::{loaded::Loaded, world::World};
use crate::{Error, Value, level::SharedValue};

/// What one effect's preview has put there.
#[derive(Default)]
pub struct Scene {
    is_set: bool,
    colliders: Vec<DefaultKey>,
    shared_names: Vec<String>,
    has_set_quality: bool,
}

impl Scene {
    pub fn is_set(&self) -> bool {
        self.is_set
    }

    /// Whether there is anything to take away.
    pub fn is_in_use(&self) -> bool {
        !self.colliders.is_empty() || !self.shared_names.is_empty() || self.has_set_quality
    }

    pub fn share(&mut self, world: &mut World, name: &str, value: SharedValue) -> Result<(), Error> {
        let is_nil = value == SharedValue::Data(Value::Nil);
        world.share(name, value, false)?;
        match self.shared_names.iter().position(|known| known == name) {
            Some(known) if is_nil => drop(self.shared_names.swap_remove(known)),
            None if !is_nil => self.shared_names.push(name.to_owned()),
            _ => {}
        }
        Ok(())
    }

    pub fn set_quality(&mut self, world: &mut World, quality: f64) {
        if !world.quality_is_the_hosts {
            world.quality = quality;
            self.has_set_quality = true;
        }
    }
}

impl Loaded {
    pub(super) fn set_the_scene(&mut self, world: &mut World) {
        if std::mem::replace(&mut self.scene.is_set, true) {
            return;
        }
        let scenery = &self.effect.scenery;
        let scene = &mut self.scene;
        let added = scenery.colliders.iter().try_for_each(|collider| {
            world.level.write().colliders.add(collider, DVec2::ONE, &world.limits).map(|key| scene.colliders.push(key))
        });
        let shared = scenery.shared.iter().try_for_each(|(name, value)| scene.share(world, name, value.clone()));
        if let Err(error) = added.and(shared) {
            log::warn!(
                "{}",
                self.script.vm.diagnostic(self.effect.place, format!("part of the preview is left out: {error}"))
            );
        }
    }

    pub(super) fn clear_the_scene(&mut self, world: &mut World) {
        let scene = std::mem::take(&mut self.scene);
        // Neither can fail.
        scene.colliders.into_iter().for_each(|key| _ = world.level.write().colliders.remove(key));
        scene.shared_names.iter().for_each(|name| _ = world.share(name, SharedValue::Data(Value::Nil), false));
        if scene.has_set_quality && !world.quality_is_the_hosts {
            world.quality = 1.0;
        }
    }
}
