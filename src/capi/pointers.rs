//! Reading and writing through the host's pointers.

use std::{
    ffi::{CStr, c_char},
    mem::MaybeUninit,
};

use super::status::{Failure, Outcome, invalid};

/// No options struct will grow past this, so a larger `size` was never set.
const LARGEST_OPTIONS: usize = 4096;

fn null(name: &str) -> Failure {
    invalid(format!("{name} is NULL"))
}

/// A place for a result, which holds `blank` unless the call succeeds.
pub(super) fn output<'a, T>(place: Option<&'a mut MaybeUninit<T>>, blank: T, name: &str) -> Outcome<&'a mut T> {
    place.map(|place| place.write(blank)).ok_or_else(|| null(name))
}

/// # Safety
/// `text` is null, or a NUL-terminated string that lasts for `'a`.
pub(super) unsafe fn text<'a>(text: *const c_char, name: &str) -> Outcome<&'a str> {
    if text.is_null() {
        return Err(null(name));
    }
    // SAFETY: it is not null, and the caller promises the rest.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| invalid(format!("{name} is not UTF-8")))
}

/// # Safety
/// `items` is null, or points to `count` items that last for `'a`.
pub(super) unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(null(name)),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(invalid(format!("{name} can't hold {count} items"))),
        // SAFETY: it is not null, its size fits an `isize`, and the caller promises the rest.
        _ => Ok(unsafe { std::slice::from_raw_parts(items, count) }),
    }
}

/// # Safety
/// `rgba` is null, or points to that many pixels of four bytes that last for `'a`.
pub(super) unsafe fn pixels<'a>(rgba: *const u8, width: u32, height: u32) -> Outcome<&'a [u8]> {
    let area = width.checked_mul(height).ok_or_else(|| invalid(format!("{width} × {height} is too large")))?;
    // SAFETY: the caller's promise.
    unsafe { array(rgba.cast::<[u8; 4]>(), area as usize, "rgba") }.map(<[_]>::as_flattened)
}

/// Reads an options struct from any version of the header. What the host's version lacks is zero, as is all of a
/// null one. `first_size` is where the struct ended in the first version.
///
/// # Safety
/// `T` starts with a `usize` and is valid when zeroed. `options` is null, or points to as many bytes as that says.
pub(super) unsafe fn options<T>(options: *const T, first_size: usize, name: &str) -> Outcome<T> {
    let mut known = MaybeUninit::<T>::zeroed();
    if !options.is_null() {
        // SAFETY: every version starts with its size.
        let size = unsafe { options.cast::<usize>().read() };
        if !(first_size..=LARGEST_OPTIONS).contains(&size) {
            return Err(invalid(format!("{name}->size is {size}; set it to the struct's sizeof")));
        }
        let (bytes, shared) = (options.cast::<u8>(), size.min(size_of::<T>()));
        // SAFETY: the host's struct has `size` bytes, and `known` has at least `shared`.
        let newer = unsafe {
            bytes.copy_to_nonoverlapping(known.as_mut_ptr().cast(), shared);
            std::slice::from_raw_parts(bytes.add(shared), size - shared)
        };
        if newer.iter().any(|&byte| byte != 0) {
            return Err(invalid(format!("{name} sets a field that this version of the library lacks")));
        }
    }
    // SAFETY: each field is the host's or zero.
    Ok(unsafe { known.assume_init() })
}
