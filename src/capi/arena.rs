//! Memory that the host is given pointers into.

use std::{
    any::Any,
    ffi::{CString, c_char},
    ptr,
};

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Keeps what it is given at a fixed address until it is dropped.
#[derive(Default)]
pub(super) struct Arena(Vec<Box<dyn Any>>);

// SAFETY: it holds only `Copy` C data, whose pointers lead to memory that the same runtime owns.
unsafe impl Send for Arena {}

impl Arena {
    pub fn array<T: Copy + 'static>(&mut self, items: Vec<T>) -> *const T {
        if items.is_empty() {
            return ptr::null();
        }
        let address = items.as_ptr();
        self.0.push(Box::new(items));
        address
    }

    pub fn one<T: Copy + 'static>(&mut self, item: T) -> *const T {
        self.array(vec![item])
    }

    /// An array of pointers, so that the host does not depend on the size of `T`.
    pub fn each<T: Copy + 'static>(&mut self, items: Vec<T>) -> *const *const T {
        let (count, first) = (items.len(), self.array(items));
        self.array((0..count).map(|index| first.wrapping_add(index)).collect())
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).cast()
    }
}
