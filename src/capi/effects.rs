//! Loading, reloading and unloading effects.

use std::{
    ffi::{c_char, c_void},
    mem::MaybeUninit,
};

use super::{
    pointers::{array, output, text},
    runtime::moonspark_runtime,
    status::{guard, invalid, moonspark_status},
};
use crate::{EffectId, Error};

/// Names a loaded effect within its runtime.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_effect {
    /// Never 0 for a real one.
    pub id: u64,
}

impl From<moonspark_effect> for EffectId {
    fn from(effect: moonspark_effect) -> Self {
        Self::from_bits(effect.id)
    }
}

impl From<EffectId> for moonspark_effect {
    fn from(effect: EffectId) -> Self {
        Self { id: effect.to_bits() }
    }
}

/// Loads the script at `path` on disk. It can reach no file outside its own folder. If the library was built with
/// the `watch` feature, saving it or a file that it uses reloads it in a later update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_load(
    runtime: moonspark_runtime,
    path: *const c_char,
    effect: Option<&mut MaybeUninit<moonspark_effect>>,
) -> moonspark_status {
    guard(|| {
        let effect = output(effect, Default::default(), "effect")?;
        // SAFETY: the host gives null or a string.
        let path = unsafe { text(path, "path") }?;
        runtime.with(|host| {
            *effect = host.runtime.load(path)?.into();
            Ok(())
        })
    })
}

/// Copies a script, module or image into the runtime's memory, for moonspark_load_memory. `path` is relative, uses
/// "/", and has no "." or ".." parts. Putting a path again reloads the effects that use it in the next update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_put_file(
    runtime: moonspark_runtime,
    path: *const c_char,
    bytes: *const c_void,
    size: usize,
) -> moonspark_status {
    guard(|| {
        // SAFETY: for each, the host gives null, or a string and `size` bytes.
        let (path, bytes) = unsafe { (text(path, "path")?, array(bytes.cast::<u8>(), size, "bytes")?) };
        if path.contains('\\') || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err(invalid(format!("'{path}' is not a plain relative path, such as mods/sparks.lua")));
        }
        runtime.with(|host| {
            host.files.insert(path, bytes);
            Ok(())
        })
    })
}

/// Loads the script at `path` under the folder `root` of the files put in memory; "" is the top. It can reach no
/// file outside `root`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_load_memory(
    runtime: moonspark_runtime,
    root: *const c_char,
    path: *const c_char,
    effect: Option<&mut MaybeUninit<moonspark_effect>>,
) -> moonspark_status {
    guard(|| {
        let effect = output(effect, Default::default(), "effect")?;
        // SAFETY: for each, the host gives null or a string.
        let (root, path) = unsafe { (text(root, "root")?, text(path, "path")?) };
        runtime.with(|host| {
            *effect = host.runtime.load_from(host.files.clone(), root, path)?.into();
            Ok(())
        })
    })
}

/// Loads an effect again now, and moves its instances over. If that fails, the old version plays on.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_reload(runtime: moonspark_runtime, effect: moonspark_effect) -> moonspark_status {
    guard(|| runtime.with(|host| Ok(host.runtime.reload(effect.into())?)))
}

/// Frees an effect and removes its instances.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_unload(runtime: moonspark_runtime, effect: moonspark_effect) -> moonspark_status {
    guard(|| {
        runtime.with(|host| {
            host.runtime.effect(effect.into()).ok_or(Error::NotLoaded)?;
            host.runtime.unload(effect.into());
            Ok(())
        })
    })
}
