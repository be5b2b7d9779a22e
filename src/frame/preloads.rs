//! What the loaded effects can draw, so that a renderer has its programs and textures before they are first needed.

use std::sync::{Arc, Weak};

use super::{Blend, Shading};
use crate::Image;

/// One way in which an emitter draws.
#[cfg_attr(not(any(feature = "opengl", feature = "wgpu30")), expect(dead_code, reason = "only a renderer reads it"))]
pub(crate) struct Preload {
    pub image: Arc<Image>,
    pub blend: Blend,
    pub shading: Option<Shading>,
    pub is_strip: bool,
    pub may_glow: bool,
    pub is_in_canvas: bool,
}

#[derive(Default)]
pub(crate) struct Preloads {
    /// The version of each loaded effect. Preloads with the same versions are the same.
    pub versions: Vec<Weak<()>>,
    #[cfg_attr(
        not(any(feature = "opengl", feature = "wgpu30")),
        expect(dead_code, reason = "only a renderer reads it")
    )]
    pub items: Vec<Preload>,
}

impl PartialEq for Preloads {
    fn eq(&self, other: &Self) -> bool {
        self.versions.iter().map(Weak::as_ptr).eq(other.versions.iter().map(Weak::as_ptr))
    }
}
