//! Lists that are longer than they need be, so that vector code needs no loop for its last few items.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use crate::store::LANES;

/// The items that a list has beyond those that are in use.
pub const PADDING: usize = LANES + 1;

/// Gives the first `len` items of a list and its padding, which it grows to have.
///
/// A loop takes all its lists in this way before it starts. They then have one length, and one check of an index does for all.
#[inline(always)]
pub fn padded<T: Clone + Default>(list: &mut Vec<T>, len: usize) -> &mut [T] {
    if list.len() < len + PADDING {
        grow(list, len);
    }
    &mut list[..len + PADDING]
}

#[cold]
fn grow<T: Clone + Default>(list: &mut Vec<T>, len: usize) {
    list.resize(2 * len + PADDING, T::default());
}

/// Reads and writes a whole group at a time, from any item that is in use.
pub trait Padded<T: bytemuck::Pod> {
    fn group(&self, first: usize) -> &[T; LANES];
    fn group_mut(&mut self, first: usize) -> &mut [T; LANES];

    /// Sets some items to `value`, and perhaps the rest of a group after them.
    #[inline(always)]
    fn fill_from(&mut self, mut places: Range<usize>, value: T) {
        loop {
            *self.group_mut(places.start) = [value; LANES];
            places.start += LANES;
            if places.is_empty() {
                return;
            }
        }
    }

    /// A group of words, as floats.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, first: usize) -> f32x16<S> {
        f32x16::load_array(simd, bytemuck::cast(*self.group(first)))
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, first: usize, words: f32x16<S>) {
        *self.group_mut(first) = bytemuck::cast(words.to_array());
    }
}

impl<T: bytemuck::Pod> Padded<T> for [T] {
    #[inline(always)]
    fn group(&self, first: usize) -> &[T; LANES] {
        self[first..].first_chunk().expect("it is padded")
    }

    #[inline(always)]
    fn group_mut(&mut self, first: usize) -> &mut [T; LANES] {
        self[first..].first_chunk_mut().expect("it is padded")
    }
}
