//! Sprites that were packed on a GPU, and stay there.

use std::{
    any::Any,
    ops::Range,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
};

use super::{Frame, Geometry, Material};

/// Sprites in a buffer on the GPU that simulated them. Only that device's renderer can draw them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResidentSprites {
    /// Its place among the frame's [`Packed`].
    pub(crate) buffer: usize,
    pub(crate) range: Range<u32>,
}

/// One of a device's own objects.
pub(crate) type Handle = Arc<dyn Any + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Buffer {
    pub handle: Handle,
    pub words: usize,
}

// Nothing behind the handle is changed but by the device.
impl UnwindSafe for Buffer {}
impl RefUnwindSafe for Buffer {}

impl Buffer {
    /// Whether there is another copy of it.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.handle) > 1
    }
}

/// Some of a frame's resident sprites.
#[derive(Clone, Default)]
pub(crate) struct Packed {
    pub sprites: Option<Buffer>,
    /// A [`ShaderInput`](super::ShaderInput) for each, if they are shaded.
    pub inputs: Option<Buffer>,
    /// What tells the GPU that they are on from every other.
    pub gpu: usize,
    pub count: usize,
}

impl Frame {
    /// Adds to the batches some sprites that are yet to be packed.
    pub(crate) fn add_resident(&mut self, sprites: ResidentSprites, material: Material) {
        self.add_batch(Geometry::Resident(sprites), &material);
    }
}
