//! Asks for memory before it is needed.

/// Bytes in a cache line.
const LINE: usize = 64;

/// Starts to bring the cache line at an address into the cache. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    // SAFETY: it reads nothing, and every x86-64 has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T1);
    }
}

/// Starts to bring the first few cache lines of some items into the cache. The processor's own prefetching finds the rest.
#[inline(always)]
pub fn prefetch_start<T>(items: &[T]) {
    for offset in (0..size_of_val(items).min(8 * LINE)).step_by(LINE) {
        prefetch(items.as_ptr().wrapping_byte_add(offset));
    }
    items.last().into_iter().for_each(|last| prefetch(last));
}
