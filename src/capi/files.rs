//! The files that a host puts in memory, or gives through a callback.

use std::{
    ffi::{c_char, c_void},
    io,
};

use parking_lot::Mutex;

use super::{
    arena::c_string,
    pointers::{array, text},
    runtime::moonspark_runtime,
    status::{Outcome, guard, invalid, moonspark_status},
    thread_callbacks::ThreadCallbacks,
};
use crate::{Memory, Source};

/// Takes the bytes of a file from the read callback.
pub struct moonspark_file {
    bytes: Vec<u8>,
}

/// Gives the file at `path` to moonspark_file_append, in any number of parts, and returns true; or returns false if
/// there is none. It is called on the thread that loads or updates, and must not call the runtime.
pub type moonspark_read_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, path: *const c_char, file: *mut moonspark_file) -> bool>;

#[derive(Clone, Copy, Default)]
struct Reader {
    callback: moonspark_read_callback,
    /// An address, which is only handed back.
    user: usize,
}

impl Reader {
    fn new(callback: moonspark_read_callback, user: *mut c_void) -> Self {
        Self { callback, user: user.expose_provenance() }
    }

    /// What the callback gives for a path. `None` if there is no callback, or it has no such path.
    fn ask(self, path: &str) -> Option<Vec<u8>> {
        let mut file = moonspark_file { bytes: Vec::new() };
        let user = std::ptr::with_exposed_provenance_mut(self.user);
        // SAFETY: the host has given a function of this type, with what it needs, for as long as it is set.
        let exists = unsafe { self.callback?(user, c_string(path).as_ptr(), &raw mut file) };
        exists.then_some(file.bytes)
    }
}

#[derive(Default)]
pub(super) struct HostFiles {
    memory: Memory,
    reader: Mutex<Reader>,
    /// Of the callback's.
    changed: Mutex<Vec<String>>,
}

impl Source for HostFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let own = ThreadCallbacks::current();
        let reader = if own.read.is_some() { Reader::new(own.read, own.user) } else { *self.reader.lock() };
        self.memory.read(path).or_else(|missing| reader.ask(path).ok_or(missing))
    }

    fn changed(&self) -> Vec<String> {
        let mut changed = self.memory.changed();
        changed.append(&mut self.changed.lock());
        changed
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let own = ThreadCallbacks::current();
        let listed = Reader::new(own.list, own.user).ask(folder).unwrap_or_default();
        let mut names = self.memory.list(folder);
        names.extend(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned));
        names.sort();
        names.dedup();
        names
    }
}

/// # Safety
/// `path` is null or a string that lasts for `'a`.
unsafe fn plain_path<'a>(path: *const c_char) -> Outcome<&'a str> {
    // SAFETY: the caller's promise.
    let path = unsafe { text(path, "path") }?;
    if path.contains('\\') || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return Err(invalid(format!("'{path}' is not a plain relative path, such as mods/sparks.lua")));
    }
    Ok(path)
}

fn change(runtime: moonspark_runtime, body: impl FnOnce(&HostFiles)) -> Outcome {
    runtime.loading(|loading| {
        body(&loading.files);
        Ok(())
    })
}

/// Copies a script, module or image into the runtime's memory, for moonspark_load_memory. `path` is relative, uses
/// "/", and has no "." or ".." parts. Putting a path again reloads the effects that use it in the next update.
/// Any thread may call this, and the next three, at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_put_file(
    runtime: moonspark_runtime,
    path: *const c_char,
    bytes: *const c_void,
    size: usize,
) -> moonspark_status {
    guard(|| {
        // SAFETY: for each, the host gives null, or a string and `size` bytes.
        let (path, bytes) = unsafe { (plain_path(path)?, array(bytes.cast::<u8>(), size, "bytes")?) };
        change(runtime, |files| files.memory.insert(path, bytes))
    })
}

/// Frees a file that was put in memory, if it was. Effects that use it try to reload, and play on if they can't.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_remove_file(runtime: moonspark_runtime, path: *const c_char) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or a string.
        let path = unsafe { plain_path(path) }?;
        change(runtime, |files| files.memory.remove(path))
    })
}

/// Has the files that are not in memory asked of `callback`, as from a game's own archive. NULL ends that.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_read_callback(
    runtime: moonspark_runtime,
    callback: moonspark_read_callback,
    user: *mut c_void,
) -> moonspark_status {
    guard(|| change(runtime, |files| *files.reader.lock() = Reader::new(callback, user)))
}

/// Says that one of the read callback's files has changed. The effects that use it reload in the next update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_file_changed(runtime: moonspark_runtime, path: *const c_char) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or a string.
        let path = unsafe { plain_path(path) }?;
        change(runtime, |files| {
            let mut changed = files.changed.lock();
            if !changed.iter().any(|known| known == path) {
                changed.push(path.to_owned());
            }
        })
    })
}

/// Copies bytes to the end of the file that the read callback has been asked for. It is only for that callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_file_append(
    file: Option<&mut moonspark_file>,
    bytes: *const c_void,
    size: usize,
) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or `size` bytes.
        let bytes = unsafe { array(bytes.cast::<u8>(), size, "bytes") }?;
        file.ok_or_else(|| invalid("file is NULL"))?.bytes.extend_from_slice(bytes);
        Ok(())
    })
}
