//! Finds when an image or a shader that a frame has lent can appear in no later frame.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

/// How many objects are remembered as lent, since most of a frame's batches have an image that an earlier batch has.
const RECENT: usize = 64;

pub(super) struct Lifetimes<T> {
    /// By id, each object that has had the id in some frame.
    owners: BTreeMap<u64, Vec<Weak<T>>>,
    /// The addresses of some objects that this frame has lent, by the low bits of their ids.
    recent: [usize; RECENT],
}

impl<T> Default for Lifetimes<T> {
    fn default() -> Self {
        Self { owners: BTreeMap::new(), recent: [0; RECENT] }
    }
}

impl<T> Lifetimes<T> {
    /// Notes an object that is lent. With `is_lent` false, it is one that only keeps its id alive, if the id has been lent.
    pub fn note(&mut self, id: u64, object: &Arc<T>, is_lent: bool) {
        let address = Arc::as_ptr(object).addr();
        if is_lent && std::mem::replace(&mut self.recent[id as usize % RECENT], address) == address {
            return;
        }
        let owners = if is_lent { Some(self.owners.entry(id).or_default()) } else { self.owners.get_mut(&id) };
        if let Some(owners) = owners.filter(|owners| !owners.iter().any(|it| it.as_ptr() == Arc::as_ptr(object))) {
            owners.push(Arc::downgrade(object));
        }
    }

    /// The ids whose objects have all been freed since the last call.
    pub fn take_dead(&mut self) -> Vec<u64> {
        self.recent.fill(0);
        self.owners.values_mut().for_each(|owners| owners.retain(|owner| owner.strong_count() > 0));
        self.owners.extract_if(.., |_, owners| owners.is_empty()).map(|(id, _)| id).collect()
    }
}
