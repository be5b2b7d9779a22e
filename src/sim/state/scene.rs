//! A preview's colliders, shared values and quality. They are in the world while its effect has a driven instance.

use glam::DVec2;
use slotmap::DefaultKey;

use super::world::World;
use crate::{
    Error, Value,
    effect::Effect,
    level::{Colliders, SharedValue},
    meter::Meter,
    script::Vm,
};

/// What one effect's preview has put in the world.
#[derive(Clone, Default)]
pub struct Scene {
    pub is_set: bool,
    colliders: Vec<DefaultKey>,
    shared_names: Vec<String>,
    has_set_quality: bool,
}

impl Scene {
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
    /// Puts a preview's colliders and shared values in the world, unless they are there.
    pub fn set(&mut self, world: &mut World, effect: &Effect, vm: &Vm) {
        if std::mem::replace(&mut self.is_set, true) {
            return;
        }
        let added = effect.scenery.colliders.iter().try_for_each(|collider| {
            world.level.write().colliders.add(collider, DVec2::ONE, &world.limits).map(|key| self.colliders.push(key))
        });
        let added = self.list_colliders(world).and(added);
        let shared = effect.scenery.shared.iter().try_for_each(|(name, value)| self.share(world, name, value.clone()));
        if let Err(error) = added.and(shared) {
            log::warn!("{}", vm.diagnostic(effect.place, format!("part of the preview is left out: {error}")));
        }
    }

    /// Lists the preview's colliders in the grid, which has the time limit of loading. If that passes, all are removed.
    fn list_colliders(&mut self, world: &World) -> Result<(), Error> {
        let refresh = |colliders: &mut Colliders, meter: &Meter| {
            world.cpu.vectorize(
                #[inline(always)]
                || colliders.refresh_clearances(meter),
            );
        };
        let limit = world.limits.load_time;
        if self.colliders.is_empty() || world.level.write().colliders.list_within(&self.colliders, limit, refresh) {
            return Ok(());
        }
        self.colliders.clear();
        Err(Error::Limit(format!("setting up its colliders took longer than the time limit of {limit:?} (load_time)")))
    }

    /// Takes away all that the preview has put in the world.
    pub fn clear(&mut self, world: &mut World) {
        let scene = std::mem::take(self);
        world.level.write().colliders.remove_all(&scene.colliders);
        // Removing a shared value can't fail.
        scene.shared_names.iter().for_each(|name| _ = world.share(name, SharedValue::Data(Value::Nil), false));
        if scene.has_set_quality && !world.quality_is_the_hosts {
            world.quality = 1.0;
        }
    }
}
