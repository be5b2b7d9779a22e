//! Puts Rust's allocations on the C library's heap. Each allocator would otherwise take the free memory for its own.

use std::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn malloc(size: usize) -> *mut u8;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

/// The alignment that `malloc` gives every block.
const MALLOC_ALIGNMENT: usize = 16;

struct CHeap;

#[global_allocator]
static HEAP: CHeap = CHeap;

// SAFETY: the C library gives blocks of the size and alignment that are asked for, or null.
unsafe impl GlobalAlloc for CHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe {
            match layout.align() {
                ..=MALLOC_ALIGNMENT => malloc(layout.size()),
                alignment => aligned_alloc(alignment, layout.pad_to_align().size()),
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block is from this heap, by the trait's contract.
        unsafe { free(block) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: by the trait's contract, the block is from this heap and the new size makes a valid layout.
        unsafe {
            if layout.align() <= MALLOC_ALIGNMENT {
                return realloc(block, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                free(block);
            }
            moved
        }
    }
}
