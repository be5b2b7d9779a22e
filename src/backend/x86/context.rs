//! What only x86-64 code needs of its context.

use crate::{backend::context, store::Lanes};

/// Rounds to nearest with no exceptions, and takes denormals as zero. Each would otherwise cost a hundred cycles on
/// some processors, and a decaying velocity makes them on every particle.
const FLOAT_MODE: u32 = 0x9fc0;

pub type Context<'a> = context::Context<'a, Processor>;

#[repr(C)]
pub struct Processor {
    /// The floating-point mode to run in, and room for the caller's.
    pub mode: u32,
    pub saved_mode: u32,
    /// Room for every vector register, during a pause.
    pub saved: *mut Lanes,
    pub pause: unsafe extern "sysv64" fn(&mut Context, u32) -> bool,
}

impl Default for Processor {
    fn default() -> Self {
        Self { mode: FLOAT_MODE, saved_mode: 0, saved: std::ptr::null_mut(), pause }
    }
}

/// # Safety
/// As for [`Context::pause`].
unsafe extern "sysv64" fn pause(context: &mut Context, reason: u32) -> bool {
    // SAFETY: by this function's contract.
    unsafe { context.pause(reason) }
}
