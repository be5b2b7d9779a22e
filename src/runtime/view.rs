//! What the host can see, and the instances that pause while it can't see them.

use super::Runtime;
use crate::{
    Error,
    backend::float_mode,
    level::Rect,
    sim::{Instance, RestingExtent, Status, family_of, for_family},
};

fn checked_rect(corners: [[f32; 2]; 2], whose: &str) -> Result<Rect, Error> {
    let [corner, opposite] = corners.map(|point| glam::Vec2::from(point).as_dvec2());
    let rect = (corner.is_finite() && opposite.is_finite()).then(|| Rect::between(corner, opposite));
    rect.ok_or_else(|| Error::Invalid(format!("{whose} corners must be finite")))
}

impl Runtime {
    /// Says what the camera sees, by two opposite corners. Sprites and strips that are wholly outside it are left out
    /// of frames. With several cameras, give a rectangle round them all, or write a frame for each.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a number is not finite.
    pub fn set_view(&mut self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> Result<(), Error> {
        self.framing.view = Some(checked_rect([corner.into(), opposite.into()], "the view's")?);
        self.revision += 1;
        Ok(())
    }

    /// Gives `e.bounds` to every instance that has no bounds of its own, now and later. Call it as the camera moves, so that
    /// rain and snow fill the screen. Until then, the default bounds are 0, 0 to 1280, 720 pixels.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a number is not finite.
    pub fn set_default_bounds(
        &mut self,
        corner: impl Into<[f32; 2]>,
        opposite: impl Into<[f32; 2]>,
    ) -> Result<(), Error> {
        let corners = [corner.into(), opposite.into()];
        checked_rect(corners, "the default bounds'")?;
        let bounds = float_mode::with_default(|| self.sim.world.units.rect_in_pixels(corners));
        self.default_bounds = Some(bounds);
        for instance in self.sim.instances.iter_mut().filter(|instance| !instance.controls.has_own_bounds) {
            instance.controls.bounds = bounds;
        }
        Ok(())
    }

    /// Makes everything count as in view again, as it does at first.
    pub fn clear_view(&mut self) {
        (self.framing.view, self.framing.cameras) = (None, None);
        self.revision += 1;
        self.sim.instances.iter_mut().for_each(|instance| instance.is_out_of_view = false);
    }

    /// What an instance and its children cover, in the host's units.
    pub(super) fn extent(&self, root: usize, lag: f32) -> Rect {
        let family = family_of(&self.sim.instances, root);
        float_mode::with_default(|| self.drawing.lock().extent(&self.sim, family, lag))
    }

    /// Comes before each step. It measures an instance that isn't stepping only once, so that it then costs next to
    /// nothing to step or draw.
    pub(super) fn watch_the_view(&mut self) {
        let Some(view) = self.framing.seen() else { return };
        let axes = self.sim.world.units.axes();
        for root in 0..self.sim.instances.len() {
            let instance = &self.sim.instances[root];
            let is_paused = instance.paused.is_some();
            if !(is_paused || instance.view_margin.is_some())
                || instance.status != Status::Playing
                || !instance.family.is_root()
            {
                continue;
            }
            let surroundings = view.grown(instance.view_margin.unwrap_or_default());
            let may_wait = instance.view_margin.is_some()
                && instance.can_wait()
                && !surroundings.contains(instance.track.latest.position * axes)
                && (instance.is_out_of_view || self.has_settled(instance));
            let extent = (may_wait || is_paused).then(|| self.extent_at_rest(root));
            let is_out_of_view = may_wait && extent.is_some_and(|extent| !extent.overlaps(surroundings));
            if is_out_of_view != self.sim.instances[root].is_out_of_view {
                for_family(&mut self.sim.instances, root, |member| member.is_out_of_view = is_out_of_view);
            }
        }
    }

    /// Whether an instance is past all that happens only once, and would look out of place if it were seen late.
    fn has_settled(&self, instance: &Instance) -> bool {
        let outlook = self.sim.effects[instance.effect].outlook(instance);
        outlook.over_by == f64::INFINITY && instance.time() > outlook.settled_by
    }

    fn extent_at_rest(&mut self, root: usize) -> Rect {
        self.sim.instances[root].extent_at_rest().unwrap_or_else(|| {
            let area = self.extent(root, 0.0);
            let instance = &mut self.sim.instances[root];
            instance.resting_extent =
                Some(RestingExtent { area, pose: instance.track.latest, last_step: instance.last_step });
            area
        })
    }
}
