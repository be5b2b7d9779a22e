//! Shares out the particle budget among effects that step at the same time.
//!
//! Each effect gets an equal share of the room that is free as the step begins. An effect that wants more than its share
//! waits for its turn, and then has the whole budget as the effects before it have left it. So what an effect is given
//! depends neither on the threads nor on their timing. A later effect still has its share if an earlier effect has taken
//! all the room, and the excess is then evicted like any room that has been borrowed.

use std::{mem, sync::Arc};

use parking_lot::Mutex;

use super::budget::ParticleBudget;
use crate::threads;

#[derive(Clone, Default)]
pub struct Shares(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    /// The whole budget, with the changes of the first `settled` effects.
    whole: ParticleBudget,
    settled: usize,
    /// A share as it is given out.
    fresh: ParticleBudget,
    /// By the effect's place in the order: its share, and whether that share has been given back.
    shares: Vec<(ParticleBudget, bool)>,
}

impl Shares {
    /// Holds the budget until it is [closed](Self::close), for so many effects.
    pub fn open(&self, whole: ParticleBudget, count: usize) {
        let ledger = &mut *self.0.lock();
        ledger.fresh.become_share(&whole, count);
        (ledger.whole, ledger.settled) = (whole, 0);
        ledger.shares.resize_with(ledger.shares.len().max(count), Default::default);
    }

    /// Calls `work` with the share of the effect at some place in the order. It must be in that effect's job.
    pub fn with_share(&self, place: usize, work: impl FnOnce(&mut ParticleBudget)) {
        let mut share = {
            let Ledger { fresh, shares, .. } = &mut *self.0.lock();
            let mut share = mem::take(&mut shares[place].0);
            share.become_share(fresh, 1);
            share
        };
        share.share_of = Some((self.clone(), place));
        work(&mut share);

        let Ledger { whole, settled, fresh, shares } = &mut *self.0.lock();
        if share.share_of.take().is_some() {
            shares[place] = (share, true);
        } else {
            (*whole, *settled) = (share, place + 1);
        }
        while let Some((share, is_back @ true)) = shares.get_mut(*settled) {
            whole.settle(share, fresh);
            (*is_back, *settled) = (false, *settled + 1);
        }
    }

    /// Waits for an effect's turn, and puts the whole budget in the place of its share.
    pub(super) fn take_whole(&self, place: usize, share: &mut ParticleBudget) {
        threads::wait_for_turn();
        let Ledger { whole, fresh, shares, .. } = &mut *self.0.lock();
        whole.settle(share, fresh);
        shares[place].0 = mem::replace(share, mem::take(whole));
    }

    /// Gives the budget with the changes of all the effects.
    pub fn close(&self) -> ParticleBudget {
        mem::take(&mut self.0.lock().whole)
    }
}
