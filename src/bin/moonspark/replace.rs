//! Replaces a file's contents, so that a crash or a full disk loses nothing and every link to the file sees the change.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use tempfile::TempPath;

/// A virus scanner or an indexer holds a file only briefly, so a busy file is tried again for two seconds.
const RETRIES: usize = 40;
const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// Windows' codes for a sharing violation, a lock violation, and a file that another process has mapped.
const BUSY_ON_WINDOWS: [i32; 3] = [32, 33, 1224];

/// The new contents reach the disk in a copy first. Where it is safe, the copy is then renamed over the file.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let Ok(path) = path.canonicalize() else { return crate::write_new(path, bytes) };
    let metadata = fs::metadata(&path)?;
    if metadata.permissions().readonly() {
        bail!("it is read-only");
    }
    let copy = write_beside(&path, bytes)?;
    if !may_rename_over(&metadata) {
        return rewrite_in_place(&path, bytes, copy, overwrite);
    }
    fs::set_permissions(&copy, metadata.permissions())?;
    Ok(copy.persist(&path).map_err(|failure| failure.error)?)
}

/// A rename would leave the file's other hard links with the old contents.
#[cfg(unix)]
fn may_rename_over(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) == 1
}

/// Windows also refuses a rename while another program has the file open.
#[cfg(not(unix))]
fn may_rename_over(_: &fs::Metadata) -> bool {
    false
}

/// Writes a new file, such as `fire.lua.Xq3f.unsaved` for `fire.lua`. It is deleted when the result is dropped.
pub fn write_beside(path: &Path, bytes: &[u8]) -> Result<TempPath> {
    let (folder, name) = path.parent().zip(path.file_name()).context("it is in no folder")?;
    let prefix = format!("{}.", name.display());
    let mut copy = tempfile::Builder::new().prefix(&prefix).rand_bytes(4).suffix(".unsaved").tempfile_in(folder)?;
    copy.write_all(bytes)?;
    copy.as_file().sync_all()?;
    Ok(copy.into_temp_path())
}

/// `copy` holds `bytes`, and is deleted only once the file is whole: either new, or put back as it was.
fn rewrite_in_place(
    path: &Path,
    bytes: &[u8],
    copy: TempPath,
    mut write: impl FnMut(&Path, &[u8]) -> io::Result<()>,
) -> Result<()> {
    let old = retrying(|| fs::read(path))?;
    let Err(error) = retrying(|| write(path, bytes)) else { return Ok(()) };
    if fs::read(path).is_ok_and(|now| now == old) || write(path, &old).is_ok() {
        return Err(error.into());
    }
    Err(error).context(format!("it may be damaged, and the edited script is in {}", copy.keep()?.display()))
}

/// The file is cut to length last, so it keeps the room to be put back on a full disk.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = fs::File::options().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

fn retrying<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let is_busy = |error: &io::Error| {
        error.kind() == ErrorKind::ResourceBusy
            || cfg!(windows) && error.raw_os_error().is_some_and(|code| BUSY_ON_WINDOWS.contains(&code))
    };
    for _ in 0..RETRIES {
        match attempt() {
            Err(error) if is_busy(&error) => thread::sleep(RETRY_INTERVAL),
            other => return other,
        }
    }
    attempt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rewrites a file of "old" as "newer". Each write that `failures` lists stops after one byte, with that error.
    /// Gives the outcome, and what each file in the folder then holds.
    fn rewrite_with(failures: &[ErrorKind]) -> (Result<()>, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.lua");
        fs::write(&path, "old").unwrap();
        let contents = || {
            let mut paths: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
            paths.sort();
            paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect::<Vec<_>>()
        };
        let mut failures = failures.iter();
        let outcome = rewrite_in_place(&path, b"newer", write_beside(&path, b"newer").unwrap(), |path, bytes| {
            assert_eq!(contents()[1], "newer", "a crash now would lose nothing");
            match failures.next() {
                Some(&kind) => overwrite(path, &bytes[..1]).and(Err(kind.into())),
                None => overwrite(path, bytes),
            }
        });
        (outcome, contents())
    }

    #[cfg(unix)]
    #[test]
    fn a_save_keeps_a_link_and_permissions_and_leaves_a_read_only_file_alone() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [link, real] = ["a.lua", "real.lua"].map(|name| folder.path().join(name));
        fs::write(&real, "old").unwrap();
        symlink(&real, &link).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
        assert_eq!(replace_file(&link, b"new").unwrap_err().to_string(), "it is read-only");
        fs::set_permissions(&real, fs::Permissions::from_mode(0o664)).unwrap();
        replace_file(&link, b"new").unwrap();
        assert!(fs::read(&real).unwrap() == b"new" && link.is_symlink());
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o664);
    }

    #[test]
    fn a_save_reaches_every_hard_link_and_leaves_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let [path, twin] = ["a.lua", "twin.lua"].map(|name| folder.path().join(name));
        replace_file(&path, b"old").unwrap();
        fs::hard_link(&path, &twin).unwrap();
        for text in ["longer", "7"] {
            replace_file(&path, text.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(&twin).unwrap(), text);
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_file_that_is_busy_is_tried_again() {
        let (outcome, contents) = rewrite_with(&[ErrorKind::ResourceBusy; 3]);
        assert!(outcome.is_ok() && contents == ["newer"], "{outcome:?} {contents:?}");
    }

    #[test]
    fn a_write_that_fails_is_undone() {
        let (outcome, contents) = rewrite_with(&[ErrorKind::StorageFull]);
        assert!(outcome.is_err() && contents == ["old"], "{outcome:?} {contents:?}");
    }

    #[test]
    fn a_write_that_cannot_be_undone_leaves_the_copy_and_names_it() {
        let (outcome, contents) = rewrite_with(&[ErrorKind::StorageFull; 2]);
        assert!(outcome.unwrap_err().to_string().ends_with(".unsaved"));
        assert_eq!(contents[1], "newer");
    }
}
