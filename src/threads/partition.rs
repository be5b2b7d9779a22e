//! Lends the items of one list to several threads at once, each item to its owner, under the same indices.

use std::{
    marker::PhantomData,
    ops::{Index, IndexMut},
    ptr::NonNull,
};

/// The items of a list that have one owner. Indexing any other item panics.
pub struct OwnedItems<'a, T> {
    start: NonNull<T>,
    /// The items before this index are all owned. Of the rest, an item is owned if `owners` has `owner` at its index.
    whole: usize,
    owners: &'a [u32],
    owner: u32,
    list: PhantomData<&'a mut [T]>,
}

// SAFETY: it is an exclusive borrow of its items.
unsafe impl<T: Send> Send for OwnedItems<'_, T> {}

impl<'a, T> OwnedItems<'a, T> {
    #[inline(always)]
    pub fn all(list: &'a mut [T]) -> Self {
        Self { whole: list.len(), start: NonNull::from(list).cast(), owners: &[], owner: 0, list: PhantomData }
    }

    /// The items of each of `count` owners, which are numbered from 0. A sole owner has all items, whatever `owners` says.
    pub fn partition(
        list: &'a mut [T],
        owners: &'a [u32],
        count: u32,
    ) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Send
    where
        T: Send,
    {
        let owners = &owners[..owners.len().min(list.len())];
        let all = Self::all(list);
        (0..count).map(move |owner| {
            let all = &all;
            Self { whole: if count == 1 { all.whole } else { 0 }, start: all.start, owners, owner, list: PhantomData }
        })
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> OwnedItems<'_, T> {
        OwnedItems { ..*self }
    }

    #[inline(always)]
    fn owns(&self, index: usize) -> bool {
        index < self.whole || self.owners.get(index) == Some(&self.owner)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&T> {
        // SAFETY: an owned item is within the list, and no other `OwnedItems` reaches it.
        self.owns(index).then(|| unsafe { self.start.add(index).as_ref() })
    }

    /// The owned items, with their indices.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let owned = (0..self.whole.max(self.owners.len())).filter(|&index| self.owns(index));
        // SAFETY: as for `get`, and each index comes once.
        owned.map(|index| (index, unsafe { self.start.add(index).as_mut() }))
    }
}

impl<T> Index<usize> for OwnedItems<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        self.get(index).expect("the item has another owner")
    }
}

impl<T> IndexMut<usize> for OwnedItems<'_, T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        assert!(self.owns(index), "the item has another owner");
        // SAFETY: as for `get`.
        unsafe { self.start.add(index).as_mut() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_owner_reaches_its_own_items_and_no_others() {
        let mut list = [10, 11, 12, 13];
        let parts: Vec<_> = OwnedItems::partition(&mut list, &[1, 0, 1, 7, 1], 2).collect();
        let reached = |part: &OwnedItems<i32>| Vec::from_iter((0..6).filter_map(|index| part.get(index).copied()));
        assert_eq!([reached(&parts[0]), reached(&parts[1])], [vec![11], vec![10, 12]]);
        parts.into_iter().for_each(|mut part| part.iter_mut().for_each(|(_, item)| *item += 100));
        assert_eq!(list, [110, 111, 112, 13]);
    }
}
