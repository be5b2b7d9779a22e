//! Takes back the room that has been borrowed at the limit on particles.

use super::simulation::Simulation;
use crate::sim::state::{Holder, Status};

/// Tells the budget what each effect holds, at each priority.
pub(super) fn count_holdings(simulation: &mut Simulation) {
    let Simulation { budget, effects, instances, .. } = simulation;
    if budget.has_priorities {
        let playing = instances.iter().filter(|instance| instance.status == Status::Playing);
        budget.count_holdings(playing.map(|it| (it.holder(), effects[it.effect].load_of(it))));
    } else {
        budget.count_holdings(effects.iter().map(|(effect, loaded)| (Holder { priority: 0, effect }, loaded.load())));
    }
}

/// Removes the oldest particles of the holders that must give way. A holder's instances do so in the order played.
#[inline(never)]
pub(super) fn evict(simulation: &mut Simulation) {
    count_holdings(simulation);
    while let Some((holder, mut owed)) = simulation.budget.take_lender() {
        let lenders = simulation.instances.iter().filter(|it| it.holder() == holder && it.status == Status::Playing);
        for (instance, index) in lenders.flat_map(|it| it.emitters.clone().map(move |index| (it, index))) {
            let run = &mut simulation.effects[holder.effect].emitters[index];
            let evicted = run.particles.evict(instance.span, &mut run.states[instance.span], owed);
            run.counts.recycled = run.counts.recycled.saturating_add(evicted as u64);
            simulation.budget.release(evicted);
            owed = owed.saturating_sub(evicted);
            if owed == 0 {
                break;
            }
        }
    }
}
