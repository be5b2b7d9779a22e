//! Asks for memory before it is needed.
//!
//! A game's frame touches far more memory than the nearest caches hold, so particles, surfaces and even machine code are cold
//! when their turn comes. Loads that are started early are waited for together, and not one after another.
#![allow(unsafe_code)]

/// Whether this module's functions do anything on the target.
pub const CAN_PREFETCH: bool = cfg!(target_arch = "x86_64");

/// Starts to bring the cache line at an address into the cache. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    // SAFETY: it reads nothing, and every x86-64 has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

/// The same for all the cache lines of some items.
#[inline(always)]
pub fn prefetch_all<T>(items: &[T]) {
    (0..size_of_val(items)).step_by(64).for_each(|offset| prefetch(items.as_ptr().wrapping_byte_add(offset)));
}

/// The same for all the cache lines of one item. The address need not be valid.
#[inline(always)]
pub fn prefetch_item<T>(address: *const T) {
    (0..size_of::<T>().div_ceil(64)).for_each(|line| prefetch(address.wrapping_byte_add(64 * line)));
}
