//! The host's own images, for emitters to draw.

use std::{ffi::c_char, mem::MaybeUninit};

use super::{
    instances::moonspark_instance,
    pointers::{output, pixels, text},
    runtime::{moonspark_runtime, new_id},
    status::{Failure, guard, moonspark_status},
};
use crate::Texture;

/// Names an image of the host's within its runtime.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_texture {
    /// Never 0 for a real one.
    pub id: u64,
}

fn gone() -> Failure {
    Failure(moonspark_status::MOONSPARK_STALE, "the texture was destroyed or never created".into())
}

/// Copies an image, for moonspark_set_texture. `rgba` is `width` * `height` * 4 bytes of sRGB, not premultiplied, in
/// rows from the top. Instances that are given the same texture can share a batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_create_texture(
    runtime: moonspark_runtime,
    width: u32,
    height: u32,
    rgba: *const u8,
    texture: Option<&mut MaybeUninit<moonspark_texture>>,
) -> moonspark_status {
    guard(|| {
        let texture = output(texture, Default::default(), "texture")?;
        // SAFETY: the host gives null or that many pixels.
        let made = Texture::from_rgba(width, height, unsafe { pixels(rgba, width, height) }?)?;
        runtime.with(|host| {
            texture.id = new_id();
            host.textures.insert(texture.id, made);
            Ok(())
        })
    })
}

/// Frees a texture. Instances that have it keep it until they end.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_destroy_texture(
    runtime: moonspark_runtime,
    texture: moonspark_texture,
) -> moonspark_status {
    guard(|| runtime.with(|host| host.textures.remove(&texture.id).map(drop).ok_or_else(gone)))
}

/// Makes one emitter of an instance draw a texture in place of its own, or with a zero one, its own again. It is cut
/// into the emitter's columns and rows. If the emitter has no size, a frame is drawn at its size in pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_texture(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    emitter: *const c_char,
    texture: moonspark_texture,
) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or a string.
        let emitter = unsafe { text(emitter, "emitter") }?;
        runtime.with(|host| {
            let texture =
                (texture.id != 0).then(|| host.textures.get(&texture.id).cloned().ok_or_else(gone)).transpose()?;
            Ok(host.instance(instance)?.set_texture(emitter, texture.as_ref())?)
        })
    })
}
