//! The runtime's limit on particles, and the count that is held to it.
//!
//! At the limit, an instance may take the room of instances with a lower priority, and among its own priority, of an
//! effect that holds more than its own. It borrows that room as it is recorded, and the lender's oldest particles are
//! evicted as the step ends.

use std::cmp::Reverse;

use slotmap::DefaultKey;

use super::shares::Shares;
use crate::Limits;

/// An effect's births in one step are limited by its `step_time`, at about what a birth takes in fresh memory. The
/// clock can't be used for that, since a first large burst would then halt an innocent effect on a slow machine.
const NANOSECONDS_PER_BIRTH: u128 = 60;
const LEAST_BIRTHS_ALLOWED: u128 = 1 << 18;

/// The instances of one effect that have one priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    pub priority: i32,
    pub effect: DefaultKey,
}

struct Holding {
    holder: Holder,
    /// What the holder had when all were last counted, and the births that it has claimed since.
    held: usize,
    births: usize,
}

/// The only owner of the live count, which covers particles, beam points, trail points and claimed births.
#[derive(Default)]
pub struct ParticleBudget {
    limit: usize,
    most_births: usize,
    live: usize,
    /// Deaths in this step. Their room is free only from the next step, however early their emitters ran.
    pub freed: usize,
    /// Whether any instance has been given a priority.
    pub has_priorities: bool,
    /// In order of their holders, with the place of the holding that was last used.
    holdings: Vec<Holding>,
    last_used: usize,
    /// The births that all holders have claimed since they were last counted.
    births: usize,
    /// If it is only one effect's share: what has the whole, and the effect's place in the order. Its holdings are then
    /// only what the effect has added.
    pub(super) share_of: Option<(Shares, usize)>,
}

impl Holding {
    fn total(&self) -> usize {
        self.held + self.births
    }
}

impl ParticleBudget {
    pub fn new(limits: &Limits) -> Self {
        let most_births = (limits.step_time.as_nanos() / NANOSECONDS_PER_BIRTH).max(LEAST_BIRTHS_ALLOWED);
        Self { limit: limits.particles, most_births: most_births.try_into().unwrap_or(usize::MAX), ..Self::default() }
    }

    /// Makes it one of so many equal shares of the room that is free in `whole`.
    pub(super) fn become_share(&mut self, whole: &Self, count: usize) {
        let free = whole.limit.saturating_sub(whole.live + whole.freed);
        self.holdings.clear();
        let (limit, holdings) = (whole.live + free / count.max(1), std::mem::take(&mut self.holdings));
        *self = Self { limit, most_births: whole.most_births, live: whole.live, holdings, ..Self::default() };
    }

    /// Takes in what has changed in a share since it was `fresh`.
    pub(super) fn settle(&mut self, share: &Self, fresh: &Self) {
        self.live = self.live + share.live - fresh.live;
        self.freed += share.freed;
        self.births += share.births;
        for added in &share.holdings {
            let holding = self.holding(added.holder);
            (holding.held, holding.births) = (holding.held + added.held, holding.births + added.births);
        }
    }

    pub fn live(&self) -> usize {
        self.live
    }

    /// Counts births.
    #[inline]
    pub fn claim(&mut self, holder: Holder, count: usize) {
        self.live += count;
        self.births += count;
        self.holding(holder).births += count;
    }

    #[inline]
    fn holding(&mut self, holder: Holder) -> &mut Holding {
        if self.holdings.get(self.last_used).is_none_or(|holding| holding.holder != holder) {
            self.last_used = self.find(holder).unwrap_or_else(|place| {
                self.holdings.insert(place, Holding { holder, held: 0, births: 0 });
                place
            });
        }
        &mut self.holdings[self.last_used]
    }

    fn find(&self, holder: Holder) -> Result<usize, usize> {
        self.holdings.binary_search_by_key(&holder, |holding| holding.holder)
    }

    #[inline]
    pub fn release(&mut self, count: usize) {
        self.live -= count;
    }

    /// Releases what something counted for `before`, and claims what it counts for `now`.
    #[inline]
    pub fn recount(&mut self, before: usize, now: usize) {
        self.live = self.live - before + now;
    }

    /// A [recount](Self::recount) as an instance is recorded, which later instances may need to borrow from.
    #[inline]
    pub fn recount_for(&mut self, holder: Holder, before: usize, now: usize) {
        self.recount(before, now);
        if now > before {
            self.holding(holder).held += now - before;
        }
    }

    /// A [recount](Self::recount) after an emitter's queues have run. Any fall is deaths, whose room is not free yet.
    #[inline]
    pub fn recount_after_deaths(&mut self, before: usize, now: usize) {
        self.freed += before.saturating_sub(now);
        self.recount(before, now);
    }

    /// How many more particles and points a holder may have. If `wanted` are free, the answer leaves out what could be
    /// borrowed besides.
    #[inline]
    pub fn room(&mut self, holder: Holder, wanted: usize) -> usize {
        self.room_after_recount(holder, wanted, [0, 0])
    }

    /// The [room](Self::room) that there would be after a [recount](Self::recount).
    #[inline]
    pub fn room_after_recount(&mut self, holder: Holder, wanted: usize, recount @ [before, now]: [usize; 2]) -> usize {
        let taken = (self.live + self.freed + now).saturating_sub(before);
        match self.limit.checked_sub(taken) {
            Some(free) if free >= wanted => free,
            _ if self.share_of.is_some() => self.room_in_whole(holder, wanted, recount),
            _ => self.limit.saturating_add(self.borrowable(holder)).saturating_sub(taken),
        }
    }

    #[cold]
    fn room_in_whole(&mut self, holder: Holder, wanted: usize, recount: [usize; 2]) -> usize {
        self.share_of.take().into_iter().for_each(|(shares, place)| shares.take_whole(place, self));
        self.room_after_recount(holder, wanted, recount)
    }

    /// All that lower priorities hold, and half of the lead that any equal has, which would make the two level.
    #[inline(never)]
    fn borrowable(&self, holder: Holder) -> usize {
        let with = |order| self.holdings.iter().filter(move |it| it.holder.priority.cmp(&holder.priority) == order);
        let own = self.find(holder).map_or(0, |place| self.holdings[place].total());
        let lead = with(std::cmp::Ordering::Equal).map(Holding::total).max().unwrap_or(0).saturating_sub(own);
        with(std::cmp::Ordering::Less).map(Holding::total).sum::<usize>() + lead / 2
    }

    /// How many of the births that a holder wants on the CPU there is time for in this step.
    #[inline]
    pub fn births_in_time(&self, holder: Holder, wanted: usize) -> usize {
        if self.births.saturating_add(wanted) <= self.most_births {
            return wanted;
        }
        wanted.min(self.most_births.saturating_sub(self.find(holder).map_or(0, |place| self.holdings[place].births)))
    }

    /// Makes the births so far count as those of an earlier step.
    pub fn forget_births(&mut self) {
        self.births = 0;
        self.holdings.iter_mut().for_each(|holding| holding.held += std::mem::take(&mut holding.births));
    }

    /// How many particles there are beyond the limit.
    pub fn excess(&self) -> usize {
        self.live.saturating_sub(self.limit)
    }

    /// Counts afresh what each holder has, from any number of parts.
    pub fn count_holdings(&mut self, parts: impl Iterator<Item = (Holder, usize)>) {
        self.holdings.clear();
        self.births = 0;
        parts.filter(|part| part.1 > 0).for_each(|(holder, count)| self.holding(holder).held += count);
    }

    /// Who is next to give way while there is an [excess](Self::excess), and by how many. It is the holder with the most
    /// in the lowest priority, which gives until it is level with the next. The holdings must have been counted.
    pub fn take_lender(&mut self) -> Option<(Holder, usize)> {
        let excess = Some(self.excess()).filter(|&excess| excess > 0)?;
        self.holdings.retain(|holding| holding.held > 0);
        let rank = |holding: &Holding| (holding.holder.priority, Reverse(holding.held));
        let place = (0..self.holdings.len()).min_by_key(|&place| rank(&self.holdings[place]))?;
        let Holding { holder, held, .. } = self.holdings[place];
        let equals = self.holdings.iter().filter(|it| it.holder.priority == holder.priority && it.holder != holder);
        let next = equals.map(|holding| holding.held).max().unwrap_or(0);
        let count = (held - next + excess).div_ceil(2).min(excess).min(held);
        self.holdings[place].held -= count;
        Some((holder, count))
    }
}
