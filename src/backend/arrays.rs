//! The table that a queue has for one of its kernel's arrays. Each segment's row says where its own starts.

use std::sync::Arc;

use crate::ir::Array;

/// Most words in an array that is copied to stand beside others, and most in all. Past these, a launch is cheaper.
const LONGEST_COPIED: usize = 2048;
const MOST_COPIED: usize = 1 << 18;

#[derive(Default)]
pub struct QueuedArrays {
    /// That of the last segment, and where it starts. While all have had the same one, nothing is copied.
    last: Option<Arc<Array>>,
    start: u32,
    copied: Vec<u32>,
}

impl QueuedArrays {
    #[inline]
    pub fn accepts(&self, array: &Arc<Array>) -> bool {
        self.last.as_ref().is_none_or(|last| {
            Arc::ptr_eq(last, array)
                || last.words.len().max(array.words.len()) <= LONGEST_COPIED && self.copied.len() < MOST_COPIED
        })
    }

    /// Gives where the array starts.
    #[inline]
    pub fn add(&mut self, array: &Arc<Array>) -> u32 {
        if self.last.as_ref().is_some_and(|last| Arc::ptr_eq(last, array)) {
            return self.start;
        }
        if let Some(last) = self.last.replace(array.clone()) {
            if self.copied.is_empty() {
                self.copied.extend_from_slice(&last.words);
            }
            self.start = self.copied.len() as u32;
            self.copied.extend_from_slice(&array.words);
        }
        self.start
    }

    /// The array that all the segments have, if they do.
    pub fn only(&self) -> Option<&Arc<Array>> {
        self.last.as_ref().filter(|_| self.copied.is_empty())
    }

    pub fn words(&self) -> &[u32] {
        self.only().map_or(&self.copied, |only| &only.words)
    }

    pub fn clear(&mut self) {
        self.last = None;
        self.start = 0;
        self.copied.clear();
    }
}
