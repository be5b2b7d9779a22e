//! Shields the runtime from its host's floating-point mode.
//!
//! A host may have unmasked exceptions, changed the rounding or turned on flushing to zero. Rust assumes none of that,
//! so the mode is never changed round Rust code: one block of assembly sets the default, makes a call and restores
//! what it found. Machine code sets a mode of its own in the same way, and calls nothing.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Runs `work` in the default mode, whatever this thread's is. Threads that it starts inherit the default.
#[inline]
pub fn with_default<T>(work: impl FnOnce() -> T) -> T {
    if processor::is_default() {
        return work();
    }
    let mut work = Some(work);
    let mut result = None;
    processor::call_in_default(&mut || result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work))));
    result.expect("the work was called").unwrap_or_else(|panic| resume_unwind(panic))
}

#[cfg(target_arch = "x86_64")]
mod processor {
    use std::arch::asm;

    /// The control registers of SSE and of the x87, by which the C library rounds the numbers that it parses.
    #[repr(C)]
    #[derive(Default)]
    struct Mode {
        sse: u32,
        x87: u16,
    }

    const DEFAULT: Mode = Mode { sse: 0x1f80, x87: 0x037f };
    /// The bits of SSE's that say what has happened, and those of the x87's that mask exceptions and choose rounding.
    const SSE_STATUS: u32 = 0x3f;
    const X87_CONTROL: u16 = 0x0c3f;

    #[inline]
    fn current() -> Mode {
        let mut mode = Mode::default();
        // SAFETY: it stores the two registers to the fields of a local.
        unsafe { asm!("stmxcsr [{0}]", "fnstcw [{0} + 4]", in(reg) &raw mut mode, options(nostack, preserves_flags)) };
        mode
    }

    #[inline]
    pub fn is_default() -> bool {
        let mode = current();
        mode.sse & !SSE_STATUS == DEFAULT.sse && mode.x87 & X87_CONTROL == DEFAULT.x87 & X87_CONTROL
    }

    /// `work` must not unwind.
    pub fn call_in_default(mut work: &mut dyn FnMut()) {
        extern "sysv64" fn enter(work: &mut &mut dyn FnMut()) {
            work();
        }
        let (host, default) = (current(), DEFAULT);
        // SAFETY: the call follows the ABI that the block names, under which `r12` outlasts it, and the mode is as it
        // was found when the block ends. Pending x87 exceptions are cleared, or unmasking them would raise them.
        unsafe {
            asm!(
                "ldmxcsr [{default}]",
                "fldcw [{default} + 4]",
                "call {enter}",
                "fnclex",
                "ldmxcsr [r12]",
                "fldcw [r12 + 4]",
                default = in(reg) &raw const default,
                enter = sym enter,
                in("r12") &raw const host,
                in("rdi") &raw mut work,
                clobber_abi("sysv64"),
            );
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod processor {
    use std::arch::asm;

    #[inline]
    fn current() -> u64 {
        let mode;
        // SAFETY: it only reads the control register.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nomem, nostack, preserves_flags)) };
        mode
    }

    #[inline]
    pub fn is_default() -> bool {
        current() == 0
    }

    /// `work` must not unwind.
    pub fn call_in_default(mut work: &mut dyn FnMut()) {
        extern "C" fn enter(work: &mut &mut dyn FnMut()) {
            work();
        }
        // SAFETY: the call follows the ABI that the block names, under which `x20` outlasts it, and the mode is as it
        // was found when the block ends.
        unsafe {
            asm!(
                "msr fpcr, xzr",
                "bl {enter}",
                "msr fpcr, x20",
                enter = sym enter,
                in("x20") current(),
                in("x0") &raw mut work,
                clobber_abi("C"),
            );
        }
    }
}

/// On other processors, the host must keep to the default.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod processor {
    pub fn is_default() -> bool {
        true
    }

    pub fn call_in_default(work: &mut dyn FnMut()) {
        work();
    }
}
