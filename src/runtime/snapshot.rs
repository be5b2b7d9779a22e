//! Going back to an earlier moment, for rollback and for scrubbing.

use std::{collections::BTreeMap, fmt};

use slotmap::{DefaultKey, SlotMap};

use super::Runtime;
use crate::{
    Error,
    ids::Ids,
    sim::{self, SavedSimulation},
};

/// A runtime as it was at one moment, from [`Runtime::snapshot`]. It is in memory only, and is of use only to that runtime.
pub struct Snapshot {
    ids: Ids,
    sim: SavedSimulation,
    held: sim::HeldPictures,
    places: SlotMap<DefaultKey, usize>,
    unseeded: u64,
    group_time_scales: BTreeMap<u32, f64>,
}

impl Runtime {
    /// Copies all that plays: instances with their ids, particles and params, scripts' variables, colliders, shared
    /// values and the time. It costs about as much as copying the particles and the variables. Particles that are on a
    /// GPU are waited for.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot {
            ids: self.ids,
            sim: super::enter(|| sim::save(&mut self.sim)),
            held: self.drawing.get_mut().held.clone(),
            places: self.places.clone(),
            unseeded: self.unseeded,
            group_time_scales: self.group_time_scales.clone(),
        }
    }

    /// Goes back to a snapshot, which can be used again. The same calls then give the same particles, bit for bit, and
    /// the same ids. Events that are waiting to be taken stay.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the snapshot is another runtime's, or if an effect that was playing in it has since been
    /// reloaded or unloaded. Nothing has then changed.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if snapshot.ids != self.ids {
            return Err(Error::Invalid("the snapshot is another runtime's".into()));
        }
        if let Some(key) = sim::outdated_effect(&self.sim, &snapshot.sim) {
            let reloaded = self.effect(self.ids.id(key)).map(|effect| format!("{} has been reloaded", effect.path()));
            let change = reloaded.unwrap_or("an effect that was playing has been unloaded".into());
            return Err(Error::Invalid(format!("the snapshot is out of date: {change}")));
        }
        super::enter(|| sim::restore(&mut self.sim, &snapshot.sim));
        self.revision += 1;
        self.drawing.get_mut().held.clone_from(&snapshot.held);
        self.places.clone_from(&snapshot.places);
        self.unseeded = snapshot.unseeded;
        self.group_time_scales.clone_from(&snapshot.group_time_scales);
        Ok(())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("steps", &self.sim.steps()).finish_non_exhaustive()
    }
}
