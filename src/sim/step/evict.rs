//! Takes back the room that has been borrowed at the limit on particles.

use super::simulation::Simulation;
use crate::sim::state::{Holder, Status};

impl Simulation {
    /// Tells the budget what each effect holds, at each priority.
    pub(super) fn count_holdings(&mut self) {
        let Self { budget, effects, instances, .. } = self;
        if budget.has_priorities {
            let playing = instances.iter().filter(|instance| instance.status == Status::Playing);
            budget.count_holdings(playing.map(|it| (it.holder(), effects[it.effect].load_of(it))));
        } else {
            budget
                .count_holdings(effects.iter().map(|(effect, loaded)| (Holder { priority: 0, effect }, loaded.load())));
        }
    }

    /// Removes the oldest particles of the holders that must give way. A holder's instances do so in the order played.
    #[inline(never)]
    pub(super) fn evict(&mut self) {
        self.count_holdings();
        while let Some((holder, mut owed)) = self.budget.take_lender() {
            let lenders = self.instances.iter().filter(|it| it.holder() == holder && it.status == Status::Playing);
            for (instance, index) in lenders.flat_map(|it| it.emitters.clone().map(move |index| (it, index))) {
                let run = &mut self.effects[holder.effect].emitters[index];
                let evicted = run.particles.evict(instance.span, &mut run.states[instance.span], owed);
                run.counts.recycled = run.counts.recycled.saturating_add(evicted as u64);
                self.budget.release(evicted);
                owed = owed.saturating_sub(evicted);
                if owed == 0 {
                    break;
                }
            }
        }
    }
}
