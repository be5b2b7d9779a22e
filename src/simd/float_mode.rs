//! Treats denormal floats as zero for a while. On x86 each one otherwise costs a hundred cycles, and a decaying
//! velocity makes them on every particle.

/// Restores the thread's floating-point mode when dropped.
pub struct FlushDenormals {
    #[cfg(target_arch = "x86_64")]
    before: u32,
}

#[cfg(target_arch = "x86_64")]
impl FlushDenormals {
    #[inline(always)]
    pub fn new() -> Self {
        const FLUSH_TO_ZERO: u32 = 1 << 15;
        const DENORMALS_ARE_ZERO: u32 = 1 << 6;
        let mut before = 0u32;
        // SAFETY: stores the control register to a local.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut before, options(nostack, preserves_flags)) };
        Self::set(before | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
        Self { before }
    }

    #[inline(always)]
    fn set(mode: u32) {
        // SAFETY: only the treatment of denormals differs from the mode that the thread had. Code under the guard
        // bases no address on a float without clamping it as an integer, so the change can alter only results.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack, preserves_flags)) };
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for FlushDenormals {
    #[inline(always)]
    fn drop(&mut self) {
        Self::set(self.before);
    }
}

/// Other processors handle denormals at full speed.
#[cfg(not(target_arch = "x86_64"))]
impl FlushDenormals {
    pub fn new() -> Self {
        Self {}
    }
}
