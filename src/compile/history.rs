//! Decides which loops are unrolled, and which tables are compiled in item by item.
//!
//! That is quickest, and lets what is common to all particles be worked out once, but it holds only for one count. So
//! it is done for small counts that have not been seen to change.

use std::collections::{BTreeMap, BTreeSet};

use super::{Compiler, Place};

/// The largest count that is compiled in by choice, and the most passes that nested loops are unrolled to by choice.
pub const SMALL: usize = 32;
const MOST_NESTED: usize = 256;
/// After this many compilations of a function, no count is taken to be steady.
const MOST_COMPILATIONS: usize = 8;

/// What earlier compilations of one function found.
#[derive(Default)]
pub struct History {
    compilations: usize,
    /// By line, the counts that it had when it was first compiled.
    counts: BTreeMap<Place, BTreeSet<usize>>,
    latest: BTreeMap<Place, BTreeSet<usize>>,
    changing: BTreeSet<Place>,
}

impl History {
    pub(super) fn end_compilation(&mut self) {
        self.compilations += 1;
        for (place, counts) in std::mem::take(&mut self.latest) {
            self.counts.entry(place).or_insert(counts);
        }
    }

    fn is_steady(&mut self, place: Place, count: usize) -> bool {
        if self.counts.get(&place).is_some_and(|known| !known.contains(&count)) {
            self.changing.insert(place);
        }
        self.latest.entry(place).or_default().insert(count);
        // A list that is empty is waiting to be filled.
        count > 0 && self.compilations < MOST_COMPILATIONS && !self.changing.contains(&place)
    }
}

/// Which way a compilation leans.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaning {
    /// Small and steady counts are compiled in.
    General,
    /// Every count that can be is. A rule may need that in order to know its functions or its strings.
    Specialised,
}

impl Compiler<'_, '_> {
    /// The largest table that is compiled in.
    pub(super) fn most_compiled_in(&self) -> usize {
        match self.leaning {
            Leaning::General => SMALL,
            // A key is only a call in the VM, which costs less than reading a large table again.
            Leaning::Specialised if self.rule.is_none() => MOST_NESTED,
            Leaning::Specialised => self.context.limits.loop_passes,
        }
    }

    /// Whether to compile in a count that can change.
    pub(super) fn compiles_in(&mut self, count: usize) -> bool {
        let is_steady = self.leaning == Leaning::Specialised || self.context.history.is_steady(self.place, count);
        let compiles_in = is_steady && count <= self.most_compiled_in();
        self.has_generalised |= !compiles_in;
        compiles_in
    }

    /// Whether to unroll a loop of `count` passes. A count that `can_change` would be compiled in.
    pub(super) fn unrolls(&mut self, count: usize, can_change: bool) -> bool {
        let fits = match self.leaning {
            Leaning::General => count <= SMALL && count * self.unrolled_round <= MOST_NESTED,
            Leaning::Specialised => true,
        };
        let unrolls = fits && self.passes + count <= self.context.limits.loop_passes;
        self.has_generalised |= !unrolls;
        unrolls && (!can_change || self.compiles_in(count))
    }
}
