//! Decides which loops are unrolled, and which tables are *compiled in*: read item by item, and not as arrays.
//!
//! Such code is quickest, and lets what is common to all particles be worked out once, but it holds for only one count
//! of passes or items. So it is made for small counts that have not been seen to change.

use std::collections::{BTreeMap, BTreeSet};

use crate::compile::interface::Place;

/// The largest count that is compiled in by choice.
pub const SMALL: usize = 32;
/// The most passes that nested loops are unrolled to by choice.
const MOST_NESTED: usize = 256;
/// After this many compilations of a function, no count is taken to be steady.
const MOST_COMPILATIONS: usize = 8;

/// The counts that earlier compilations of one function found, by line.
#[derive(Default)]
pub struct History {
    compilations: usize,
    /// The counts that each line had when it was first compiled.
    counts: BTreeMap<Place, BTreeSet<usize>>,
    /// The counts in the compilation under way.
    latest: BTreeMap<Place, BTreeSet<usize>>,
    changing: BTreeSet<Place>,
}

impl History {
    /// How many times the function has been compiled.
    pub fn compilations(&self) -> usize {
        self.compilations
    }

    pub fn end_compilation(&mut self) {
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

/// Which counts a compilation specialises on.
#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    /// Small and steady counts.
    General,
    /// Every count within the limit. A rule may need this in order to know its functions or its strings.
    Specialised,
    /// As `Specialised`, for a key's function, which can have no loops or arrays in its IR.
    Key,
}

pub struct Unrolling<'a> {
    history: &'a mut History,
    strategy: Strategy,
    /// Whether some count was not compiled in.
    has_generalised: bool,
    /// The limit `loop_passes`.
    pub(super) most_passes: usize,
    /// How many passes have been unrolled in all.
    pub(super) passes: usize,
    /// How many copies of the current code the unrolled loops round it make.
    pub(super) copies: usize,
}

impl<'a> Unrolling<'a> {
    pub fn new(history: &'a mut History, strategy: Strategy, most_passes: usize) -> Self {
        Self { history, strategy, has_generalised: false, most_passes, passes: 0, copies: 1 }
    }

    /// Whether compiling again with [`Strategy::Specialised`] would make any difference.
    pub fn can_specialise_more(&self) -> bool {
        self.has_generalised && self.strategy == Strategy::General
    }

    /// Leaves a count out of the code, however steady it is, if the strategy allows. Says whether it does.
    pub fn keeps_general(&mut self) -> bool {
        self.has_generalised = true;
        self.strategy == Strategy::General
    }

    /// The size of the largest table that is compiled in.
    pub fn most_compiled_in(&self) -> usize {
        match self.strategy {
            Strategy::General => SMALL,
            Strategy::Specialised => self.most_passes,
            // A key is only a call in the VM, which costs less than reading a large table again.
            Strategy::Key => MOST_NESTED,
        }
    }

    /// Whether to compile in a count that can change.
    pub fn compiles_in(&mut self, place: Place, count: usize) -> bool {
        let is_steady = self.strategy != Strategy::General || self.history.is_steady(place, count);
        let compiles_in = is_steady && count <= self.most_compiled_in();
        self.has_generalised |= !compiles_in;
        compiles_in
    }

    /// Whether to unroll a loop of `count` passes. A count that `can_change` would be compiled in.
    pub fn unrolls(&mut self, place: Place, count: usize, can_change: bool) -> bool {
        let fits = self.strategy != Strategy::General || count <= SMALL && count * self.copies <= MOST_NESTED;
        let unrolls = fits && self.passes + count <= self.most_passes;
        self.has_generalised |= !unrolls;
        unrolls && (!can_change || self.compiles_in(place, count))
    }
}
