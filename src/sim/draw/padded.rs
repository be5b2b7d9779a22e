//! A list that is longer than it need be, so that vector code needs no loop for its last few items.

use std::ops::Range;

use crate::store::LANES;

/// Numbers that can be read and written a whole group at a time, from any of the first `len`.
#[derive(Default)]
pub struct Padded<T>(Vec<T>);

impl<T: Copy + Default> Padded<T> {
    #[inline(always)]
    pub fn reserve(&mut self, len: usize) {
        if self.0.len() < len + 2 * LANES {
            self.0.resize(2 * len + 2 * LANES, T::default());
        }
    }

    #[inline(always)]
    pub fn group(&self, first: usize) -> [T; LANES] {
        *self.0[first..].first_chunk().expect("it is padded")
    }

    #[inline(always)]
    pub fn set_group(&mut self, first: usize, values: [T; LANES]) {
        *self.0[first..].first_chunk_mut().expect("it is padded") = values;
    }

    /// Sets some numbers to `value`, and perhaps the rest of a group after them.
    #[inline(always)]
    pub fn fill_from(&mut self, places: Range<usize>, value: T) {
        let mut first = places.start;
        while first < places.end {
            self.set_group(first, [value; LANES]);
            first += LANES;
        }
    }
}

impl<T> std::ops::Deref for Padded<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> std::ops::DerefMut for Padded<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
