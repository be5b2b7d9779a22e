//! Lets the compiler leave the GPU tier out of a build that can have no device.

/// Without the feature `wgpu30` this type has no value, so nothing that holds it can exist.
#[derive(Clone, Copy)]
pub struct Available(#[cfg(not(feature = "wgpu30"))] std::convert::Infallible);

impl Available {
    /// # Panics
    /// If the build can have no device.
    #[inline(always)]
    pub fn assume() -> Self {
        #[cfg(feature = "wgpu30")]
        return Self();
        #[cfg(not(feature = "wgpu30"))]
        unreachable!("nothing can give this build a device")
    }
}
