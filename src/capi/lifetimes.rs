//! Finds when an image or a shader that a frame has lent can appear in no later frame.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

/// By id, each object that has had the id in some frame.
pub(super) struct Lifetimes<T>(BTreeMap<u64, Vec<Weak<T>>>);

impl<T> Default for Lifetimes<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Lifetimes<T> {
    /// Notes an object that is lent. With `is_lent` false, it is one that only keeps its id alive, if the id has been lent.
    pub fn note(&mut self, id: u64, object: &Arc<T>, is_lent: bool) {
        let owners = if is_lent { Some(self.0.entry(id).or_default()) } else { self.0.get_mut(&id) };
        if let Some(owners) = owners.filter(|owners| !owners.iter().any(|it| it.as_ptr() == Arc::as_ptr(object))) {
            owners.push(Arc::downgrade(object));
        }
    }

    /// The ids whose objects have all been freed since the last call.
    pub fn take_dead(&mut self) -> Vec<u64> {
        self.0.values_mut().for_each(|owners| owners.retain(|owner| owner.strong_count() > 0));
        self.0.extract_if(.., |_, owners| owners.is_empty()).map(|(id, _)| id).collect()
    }
}
