//! Loading, reloading and unloading effects.

use std::{collections::HashMap, ffi::c_char, mem::MaybeUninit, sync::Arc};

use parking_lot::Mutex;

use super::{
    files::HostFiles,
    pointers::{output, text},
    runtime::{moonspark_runtime, new_id},
    status::{Failure, Outcome, guard, moonspark_status},
};
use crate::{EffectId, Error, Loader, PreparedEffect};

/// What loading needs of a runtime.
pub(super) struct Loading {
    loader: Loader,
    pub files: Arc<HostFiles>,
    /// By their ids.
    prepared: Mutex<HashMap<u64, PreparedEffect>>,
}

impl Loading {
    pub fn new(loader: Loader) -> Self {
        Self { loader, files: Arc::default(), prepared: Mutex::default() }
    }

    fn keep(&self, effect: PreparedEffect) -> moonspark_prepared {
        let id = new_id();
        self.prepared.lock().insert(id, effect);
        moonspark_prepared { id }
    }

    fn take(&self, prepared: moonspark_prepared) -> Outcome<PreparedEffect> {
        let gone = || Failure(moonspark_status::MOONSPARK_STALE, "the prepared effect was added or discarded".into());
        self.prepared.lock().remove(&prepared.id).ok_or_else(gone)
    }
}

/// Names an effect that has been loaded, and has yet to be added to its runtime.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_prepared {
    /// Never 0 for a real one.
    pub id: u64,
}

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

/// Loads the script at `path` under the folder `root` of the files put in memory or given by the read callback; "" is
/// the top. It can reach no file outside `root`.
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
        let files = runtime.loading(|loading| Ok(loading.files.clone()))?;
        runtime.with(|host| {
            *effect = host.runtime.load_from(files, root, path)?.into();
            Ok(())
        })
    })
}

/// Does the work of moonspark_load without holding the runtime, so that another thread can call it while the game
/// goes on. Give the result to moonspark_add or moonspark_discard.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_prepare(
    runtime: moonspark_runtime,
    path: *const c_char,
    prepared: Option<&mut MaybeUninit<moonspark_prepared>>,
) -> moonspark_status {
    guard(|| {
        let prepared = output(prepared, Default::default(), "prepared")?;
        // SAFETY: the host gives null or a string.
        let path = unsafe { text(path, "path") }?;
        *prepared = runtime.loading(|loading| Ok(loading.keep(loading.loader.load(path)?)))?;
        Ok(())
    })
}

/// The same for moonspark_load_memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_prepare_memory(
    runtime: moonspark_runtime,
    root: *const c_char,
    path: *const c_char,
    prepared: Option<&mut MaybeUninit<moonspark_prepared>>,
) -> moonspark_status {
    guard(|| {
        let prepared = output(prepared, Default::default(), "prepared")?;
        // SAFETY: for each, the host gives null or a string.
        let (root, path) = unsafe { (text(root, "root")?, text(path, "path")?) };
        *prepared = runtime.loading(|it| Ok(it.keep(it.loader.load_from(it.files.clone(), root, path)?)))?;
        Ok(())
    })
}

/// Takes a prepared effect into its runtime, which takes next to no time.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_add(
    runtime: moonspark_runtime,
    prepared: moonspark_prepared,
    effect: Option<&mut MaybeUninit<moonspark_effect>>,
) -> moonspark_status {
    guard(|| {
        let effect = output(effect, Default::default(), "effect")?;
        runtime.with(|host| {
            *effect = host.runtime.add(runtime.loading(|loading| loading.take(prepared))?)?.into();
            Ok(())
        })
    })
}

/// Frees a prepared effect that is not wanted after all. Any thread may call this at any time.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_discard(runtime: moonspark_runtime, prepared: moonspark_prepared) -> moonspark_status {
    guard(|| runtime.loading(|loading| loading.take(prepared).map(drop)))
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
