//! Decodes image files, which come from strangers.
//!
//! The npm package links no decoder. It has the browser decode each image, and hands the pixels over as the file.

#[cfg(all(target_family = "wasm", not(feature = "editor")))]
mod browser;
#[cfg(any(not(target_family = "wasm"), feature = "editor"))]
mod formats;

#[cfg(all(target_family = "wasm", not(feature = "editor")))]
pub use self::browser::decode;
#[cfg(any(not(target_family = "wasm"), feature = "editor"))]
pub use self::formats::decode;

const NOT_AN_IMAGE: &str = "it is not a PNG or JPEG image";

/// Gives the error for a time limit that has passed.
pub type CheckTime = fn() -> Result<(), String>;
