//! The versions of one array of a snapshot.
//!
//! Queues, kernels and the GPU's tables share an array and tell it by its address, so it never changes while any of them
//! has it. A change goes to an older version that nothing has any more, which first catches up on the words it lacks.

use std::sync::Arc;

use crate::ir::Array;

/// An old version keeps track of the words that it lacks for up to one word in this many, and is then copied whole.
const WORDS_PER_TRACKED: usize = 8;

/// The first is the latest.
#[derive(Default)]
pub struct Versions(Vec<Version>);

#[derive(Default)]
struct Version {
    array: Arc<Array>,
    /// Whether `lacks` has the index of every word in which this version may differ from the latest.
    is_tracked: bool,
    lacks: Vec<usize>,
}

impl Versions {
    pub fn latest(&self) -> &Arc<Array> {
        &self.0[0].array
    }

    /// The place of a version that nothing else has, which is added if there is none.
    fn unused(&mut self) -> usize {
        let place = self.0.iter().position(|version| Arc::strong_count(&version.array) == 1).unwrap_or(self.0.len());
        self.0.resize_with(self.0.len().max(place + 1), Version::default);
        place
    }

    /// Makes an unused version the latest, and gives its array.
    fn promote(&mut self, place: usize) -> &mut Array {
        self.0.swap(0, place);
        let latest = &mut self.0[0];
        latest.is_tracked = true;
        latest.lacks.clear();
        Arc::get_mut(&mut latest.array).expect("nothing else has it")
    }

    /// Starts a latest version that is empty.
    pub fn start_afresh(&mut self, width: u32) -> &mut Array {
        self.0.iter_mut().for_each(|version| version.is_tracked = false);
        let place = self.unused();
        let array = self.promote(place);
        array.words.clear();
        array.width = width;
        array
    }

    /// Frees every version, and leaves a latest version that is empty.
    pub fn discard(&mut self) {
        self.0 = vec![Version::default()];
    }

    /// Sets some words, given by their indices. If they hold those bits already, the latest version stays the latest.
    pub fn change(&mut self, words: &[(usize, u32)]) {
        if words.iter().all(|&(index, bits)| self.latest().words[index] == bits) {
            return;
        }
        let place = self.unused();
        if let Ok([latest, old]) = self.0.get_disjoint_mut([0, place]) {
            let array = Arc::get_mut(&mut old.array).expect("nothing else has it");
            if old.is_tracked {
                old.lacks.iter().for_each(|&index| array.words[index] = latest.array.words[index]);
            } else {
                array.words.clone_from(&latest.array.words);
                array.width = latest.array.width;
            }
        }
        let array = self.promote(place);
        words.iter().for_each(|&(index, bits)| array.words[index] = bits);
        let most = array.words.len() / WORDS_PER_TRACKED;
        for old in &mut self.0[1..] {
            old.is_tracked &= old.lacks.len() + words.len() <= most;
            old.lacks.extend(words.iter().take_while(|_| old.is_tracked).map(|word| word.0));
        }
    }
}
