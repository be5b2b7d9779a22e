//! What the host tells effects of its world: colliders, shared values, quality, and where the origin is.

use glam::{DVec2, Vec2};

use super::Runtime;
use crate::{
    Collider, ColliderId, Error, Field, Value,
    backend::float_mode,
    level::{Colliders, Rect, SharedValue},
};

impl Runtime {
    /// The pixels in one of the host's units, along each axis.
    fn pixels_per_unit(&self) -> DVec2 {
        self.sim.world.units.to_pixels([1.0; 2])
    }

    fn change_colliders<T>(&mut self, change: impl FnOnce(&mut Colliders, &Self) -> T) -> T {
        float_mode::with_default(|| change(&mut self.sim.world.level.write().colliders, self))
    }

    /// Adds something for particles to hit, from the next step on.
    ///
    /// # Errors
    /// [`Error::Invalid`] if its geometry is unusable, or [`Error::Limit`].
    pub fn add_collider(&mut self, collider: &Collider) -> Result<ColliderId, Error> {
        self.change_colliders(|all, this| all.add(collider, this.pixels_per_unit(), &this.sim.world.limits))
            .map(|key| self.ids.id(key))
    }

    /// Says that a collider is now `offset` from where it was described. It travels there during the next update,
    /// pushing the particles in its way, unless that is over 256 pixels in a step.
    ///
    /// # Errors
    /// [`Error::NoCollider`], or [`Error::Invalid`] if `offset` is not finite.
    pub fn move_collider(&mut self, id: ColliderId, offset: impl Into<[f32; 2]>) -> Result<(), Error> {
        self.change_colliders(|all, this| {
            all.place(this.ids.key(id), this.sim.world.units.to_pixels(offset.into()), false)
        })
    }

    /// Like [`Runtime::move_collider`], with no travel and no velocity.
    ///
    /// # Errors
    /// As for that.
    pub fn teleport_collider(&mut self, id: ColliderId, offset: impl Into<[f32; 2]>) -> Result<(), Error> {
        self.change_colliders(|all, this| {
            all.place(this.ids.key(id), this.sim.world.units.to_pixels(offset.into()), true)
        })
    }

    /// Takes a collider away.
    ///
    /// # Errors
    /// [`Error::NoCollider`].
    pub fn remove_collider(&mut self, id: ColliderId) -> Result<(), Error> {
        self.change_colliders(|all, this| all.remove(this.ids.key(id)))
    }

    /// Makes one tile of a map solid or empty. Columns and rows count from 0 at the top left.
    ///
    /// # Errors
    /// [`Error::NoCollider`], [`Error::Limit`], or [`Error::Invalid`] if it has no such tile.
    pub fn set_tile(&mut self, id: ColliderId, column: u32, row: u32, is_solid: bool) -> Result<(), Error> {
        self.change_colliders(|all, this| {
            all.set_tile(this.ids.key(id), [column, row], is_solid, &this.sim.world.limits)
        })
    }

    /// Calls `visit` with the two ends of each of some segments that outline all colliders, for a debug view.
    pub fn outline_colliders(&self, mut visit: impl FnMut([[f32; 2]; 2])) {
        let axes = self.sim.world.units.axes();
        let colliders = &self.sim.world.level.read_recursive().colliders;
        colliders.outline(|ends| visit(ends.map(|end| (end * axes).as_vec2().into())));
    }

    /// Sets what every script sees as `e.shared[name]`, from the next step on. [`Value::Nil`] removes it. Its numbers
    /// are not converted, so give places in a script's pixels.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a number is not finite, or [`Error::Limit`].
    pub fn share(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        self.sim.world.share(name, SharedValue::Data(value.into()), true)
    }

    /// Likewise sets a field, which scripts call with a place: `e.shared.flow(x, y)`.
    ///
    /// # Errors
    /// [`Error::Limit`].
    pub fn share_field(&mut self, name: &str, field: &Field) -> Result<(), Error> {
        let mut field = field.clone();
        let scale = self.pixels_per_unit();
        field.area = Rect::between(field.area.min * scale, field.area.max * scale);
        self.sim.world.share(name, SharedValue::Field(field), true)
    }

    /// Thins out every emitter that isn't `essential`, from 1 for all its particles to 0 for none.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is not from 0 to 1.
    pub fn set_quality(&mut self, quality: f32) -> Result<(), Error> {
        if !(0.0..=1.0).contains(&quality) {
            return Err(Error::Invalid(format!("the quality must be from 0 to 1, not {quality}")));
        }
        self.sim.world.quality = quality.into();
        self.sim.world.quality_is_the_hosts = true;
        Ok(())
    }

    /// Makes the point `new_origin` into 0, 0, by moving all that the runtime knows the place of with no travel:
    /// instances and their bounds, particles, trails, colliders, fields and the view. A collider's offset stays as it was.
    /// Places that scripts keep in `e.state` or `attrs`, or are given as params or shared values, are not moved.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a number is not finite.
    pub fn shift_origin(&mut self, new_origin: impl Into<[f32; 2]>) -> Result<(), Error> {
        let new_origin = Vec2::from(new_origin.into());
        if !new_origin.is_finite() {
            return Err(Error::Invalid("the new origin must be finite".into()));
        }
        float_mode::with_default(|| {
            let by = -self.sim.world.units.to_pixels(new_origin.into());
            crate::sim::shift(&mut self.sim, by);
            self.drawing.get_mut().held = Default::default();
            for seen in [&mut self.framing.view, &mut self.framing.cameras].into_iter().flatten() {
                *seen = seen.moved(-new_origin.as_dvec2());
            }
            self.default_bounds = self.default_bounds.map(|bounds| bounds.moved(by));
            self.revision += 1;
        });
        Ok(())
    }
}
