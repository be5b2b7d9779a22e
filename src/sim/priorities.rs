//! At the limit on particles, an instance may take the room of those with a lower priority. It borrows that as it is
//! recorded, and their oldest particles go as the step ends.

use super::{
    departures::dismiss,
    instance::{Instance, Status},
    loaded::Loaded,
    simulation::Simulation,
};

#[derive(Default)]
pub struct Priorities {
    /// Whether any instance has been given one.
    pub are_used: bool,
    /// Lowest first, as the step began.
    ranks: Vec<Rank>,
}

struct Rank {
    priority: i32,
    particles: usize,
}

impl Priorities {
    /// The particles of the instances with a lower priority than this.
    #[inline]
    pub fn below(&self, priority: i32) -> usize {
        self.ranks.iter().take_while(|rank| rank.priority < priority).map(|rank| rank.particles).sum()
    }
}

/// The emitters of an instance that can give up particles. A beam is whole or not at all.
fn yielding(instance: &Instance, loaded: &Loaded) -> impl Iterator<Item = usize> {
    instance.emitters.clone().filter(|&index| loaded.effect.emitters[index].beam.is_none())
}

impl Simulation {
    pub(super) fn rank_priorities(&mut self) {
        let Priorities { are_used, ranks } = &mut self.world.priorities;
        ranks.clear();
        for instance in self.instances.iter().take_while(|_| *are_used).filter(|it| it.status == Status::Playing) {
            let loaded = &self.effects[instance.effect];
            let particles = yielding(instance, loaded).map(|index| loaded.emitters[index].living(instance.span)).sum();
            match ranks.binary_search_by_key(&instance.controls.priority, |rank| rank.priority) {
                Ok(known) => ranks[known].particles += particles,
                Err(place) => ranks.insert(place, Rank { priority: instance.controls.priority, particles }),
            }
        }
    }

    /// Takes back the room that has been borrowed.
    pub(super) fn evict(&mut self) {
        let world = &mut self.world;
        // The highest priority has lent nothing.
        for rank in 0..world.priorities.ranks.len().saturating_sub(1) {
            let priority = world.priorities.ranks[rank].priority;
            for instance in &self.instances {
                if world.live <= world.limits.particles {
                    return;
                }
                let loaded = &mut self.effects[instance.effect];
                let yields = instance.controls.priority == priority && instance.status == Status::Playing;
                for index in instance.emitters.clone().filter(|&at| yields && loaded.effect.emitters[at].beam.is_none())
                {
                    let shared = &mut loaded.emitters[index];
                    let count = world.live.saturating_sub(world.limits.particles).min(shared.living(instance.span));
                    if let Some(resident) = &mut shared.resident {
                        resident.evict(instance.span, count);
                    } else {
                        dismiss(shared, instance.span);
                        shared.store.kill_oldest(instance.span, count);
                    }
                    shared.counts.recycled = shared.counts.recycled.saturating_add(count as u64);
                    world.live -= count;
                }
            }
        }
    }
}
