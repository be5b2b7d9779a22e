//! Groups of instances, which share a time scale and can be removed together.

use super::{Runtime, instance::checked_time_scale};
use crate::Error;

impl Runtime {
    /// Multiplies the time scales of a group's instances by `factor`, from 0 to 16, now and as more join it. Every
    /// instance is in group 0 unless it is [given another](crate::Instance::set_group).
    ///
    /// To pause a game while its menu sparkles, put the menu's instances in group 1, set group 0 to 0, and go on calling
    /// [`Runtime::update`] with the real time.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the factor is out of range.
    pub fn set_group_time_scale(&mut self, group: u32, factor: f32) -> Result<(), Error> {
        let factor = checked_time_scale(factor)?;
        self.group_time_scales.insert(group, factor);
        let members = self.sim.instances.iter_mut().filter(|instance| instance.controls.group == group);
        members.for_each(|member| member.controls.group_time_scale = factor);
        Ok(())
    }

    pub(super) fn time_scale_of_group(&self, group: u32) -> f64 {
        self.group_time_scales.get(&group).copied().unwrap_or(1.0)
    }

    /// Takes a group's instances away at once, with their particles and with no report.
    pub fn remove_group(&mut self, group: u32) {
        self.remove_where(|instance| instance.controls.group == group);
    }

    /// Takes all instances away at once, as for a change of level. The effects stay loaded, and the world stays as it is.
    pub fn remove_all(&mut self) {
        self.remove_where(|_| true);
    }
}
