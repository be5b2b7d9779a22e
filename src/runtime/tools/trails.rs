//! How much path the trails cover, which `bench` counts as its load.

use crate::Runtime;

impl Runtime {
    /// How many more points trails would have if each kept a point for every step that it covers. It visits every trail.
    #[doc(hidden)]
    pub fn spared_trail_points(&self) -> usize {
        self.sim.instances.iter().map(|instance| self.sim.effects[instance.effect].spared_trail_points(instance)).sum()
    }
}
