//! The runtime's limit on particles, and the count that is held to it.
//!
//! At the limit, an instance may take the room of instances with a lower priority. It borrows that room as it is
//! recorded, and their oldest particles are evicted as the step ends.

/// The only owner of the live count, which covers particles, beam points, trail points and claimed births.
#[derive(Default)]
pub struct ParticleBudget {
    limit: usize,
    live: usize,
    /// Deaths in this step. Their room is free only from the next step, however early their emitters ran.
    pub freed: usize,
    /// Whether any instance has been given a priority.
    pub has_priorities: bool,
    /// Each priority with the particles that it could give up as the step began, lowest first.
    ranks: Vec<(i32, usize)>,
}

impl ParticleBudget {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn live(&self) -> usize {
        self.live
    }

    #[inline]
    pub fn claim(&mut self, count: usize) {
        self.live += count;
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

    /// A [recount](Self::recount) after an emitter's queues have run. Any fall is deaths, whose room is not free yet.
    #[inline]
    pub fn recount_after_deaths(&mut self, before: usize, now: usize) {
        self.freed += before.saturating_sub(now);
        self.recount(before, now);
    }

    /// How many more particles and points an instance with this priority may have.
    #[inline]
    pub fn room(&self, priority: i32) -> usize {
        self.room_after_recount(priority, 0, 0)
    }

    /// The [room](Self::room) that there would be after a [recount](Self::recount).
    #[inline]
    pub fn room_after_recount(&self, priority: i32, before: usize, now: usize) -> usize {
        let borrowable = self.ranks.iter().take_while(|rank| rank.0 < priority).map(|rank| rank.1).sum();
        self.limit.saturating_add(borrowable).saturating_sub((self.live + self.freed + now).saturating_sub(before))
    }

    /// How many particles there are beyond the limit.
    pub fn excess(&self) -> usize {
        self.live.saturating_sub(self.limit)
    }

    /// `instances` gives each playing instance's priority, and the particles that it could give up.
    pub fn begin_step(&mut self, instances: impl Iterator<Item = (i32, usize)>) {
        self.freed = 0;
        self.ranks.clear();
        if self.has_priorities {
            instances.for_each(|(priority, count)| match self.ranks.binary_search_by_key(&priority, |rank| rank.0) {
                Ok(known) => self.ranks[known].1 += count,
                Err(place) => self.ranks.insert(place, (priority, count)),
            });
        }
    }

    /// The `n`-th lowest priority, if it may have lent room in this step. The highest priority lends none.
    pub fn lender(&self, n: usize) -> Option<i32> {
        (n + 1 < self.ranks.len()).then(|| self.ranks[n].0)
    }
}
