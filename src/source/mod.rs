//! Where an effect's files come from.
//!
//! A [`Source`] gives the bytes at a path, and says which paths have changed. [`Folder`] is the disk and [`Memory`] is a
//! host's own map; a game can add its archive format by implementing the trait.
//!
//! Scripts never reach a source directly. `files` resolves each path that a script gives, keeps it under the effect's root,
//! matches it in another letter case, and notes what was read or looked for, which is what a reload depends on. `text`
//! turns a script's bytes into text, and `watch` notices saves on disk.

mod files;
mod folder;
mod memory;
mod root;
pub(crate) mod text;
#[cfg(feature = "watch")]
mod watch;

use std::io;

pub(crate) use self::files::{Files, fold, folder_of};
pub use self::{folder::Folder, memory::Memory, text::decode_script};

/// A store of scripts and images: a folder, an archive, a game's asset pack.
///
/// Paths are relative, use `/`, and never hold `.` or `..`: the runtime resolves those first, and refuses a path
/// that would leave the effect's root.
pub trait Source: Send + Sync + 'static {
    /// The bytes of a file.
    ///
    /// # Errors
    /// [`io::ErrorKind::NotFound`] if there is no such file; any other error is shown to the script's author.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The files and folders that changed since the last call. The runtime asks once in each update, and reloads
    /// the effects that read them or looked for them.
    fn changed(&self) -> Vec<String> {
        Vec::new()
    }

    /// The names of the files and folders in `folder`, which is `""` for the top. With these the runtime can match
    /// a path in another letter case or Unicode form, and suggest a name for a misspelt one.
    fn list(&self, folder: &str) -> Vec<String> {
        let _ = folder;
        Vec::new()
    }

    /// How to write `path` in a message.
    fn describe(&self, path: &str) -> String {
        path.to_owned()
    }
}
