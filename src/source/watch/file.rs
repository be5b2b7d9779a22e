//! Tells whether one file has changed, usually from a single look at its metadata.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use parking_lot::Mutex;

use crate::source::{files::join, fold, root::Root};

/// The longest that two writes can be apart and get the same timestamp, if timestamps are whole seconds. FAT's are even.
const COARSE_TICK: Duration = Duration::from_millis(2100);
/// The same, if timestamps have fractions of a second. Windows has the longest tick.
const FINE_TICK: Duration = Duration::from_millis(20);
/// How far a file server's clock may be behind ours.
const CLOCK_SKEW: Duration = Duration::from_secs(60);
/// NFS may answer from its cache of metadata for a minute, but asks the server whenever a file or folder is opened.
const REOPEN_INTERVAL: Duration = Duration::from_secs(1);

/// A path that an effect has read or looked for. There may be no such file.
#[derive(Debug)]
pub struct WatchedFile {
    root: Root,
    path: String,
    /// None until the first look.
    state: Mutex<Option<State>>,
    saved_in: AtomicU64,
}

#[derive(Debug)]
struct State {
    snapshot: Snapshot,
    /// Whether a look has seen a change that the poller has not yet taken.
    has_changed: bool,
    opened: Instant,
}

impl WatchedFile {
    pub fn new(root: &Root, path: &str) -> Self {
        Self { root: root.clone(), path: path.to_owned(), state: Mutex::new(None), saved_in: AtomicU64::new(0) }
    }

    /// The number of the batch that last reported a save of this file, or 0.
    pub fn saved_in(&self) -> u64 {
        self.saved_in.load(Relaxed)
    }

    pub fn set_saved_in(&self, batch: u64) {
        self.saved_in.store(batch, Relaxed);
    }

    /// Compares the file with how it was at the last look.
    pub fn look(&self) {
        let now = Instant::now();
        let mut state = self.state.lock();
        let Some(State { snapshot, has_changed, opened }) = &mut *state else {
            let snapshot = Snapshot::take(&self.root, &self.path, None);
            *state = Some(State { snapshot, has_changed: false, opened: now });
            return;
        };
        if cfg!(unix) && now - *opened >= REOPEN_INTERVAL {
            *opened = now;
            snapshot.reopen();
        }
        if snapshot.ambiguous_until.is_some() || snapshot.stamps.iter().any(|(place, stamp)| Stamp::of(place) != *stamp)
        {
            let new = Snapshot::take(&self.root, &self.path, Some(snapshot));
            *has_changed |= new.differs_from(snapshot);
            *snapshot = new;
        }
    }

    /// Looks, and says whether the file has changed since this was last called.
    pub fn take_change(&self) -> bool {
        self.look();
        self.state.lock().as_mut().is_some_and(|state| std::mem::take(&mut state.has_changed))
    }
}

/// How a file was at one look.
#[derive(Debug)]
struct Snapshot {
    /// The stamp of the file. For a missing file, the stamps of the folders in which it could appear.
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// Until this time, another write could leave the stamps as they are. So each look takes a new snapshot.
    ambiguous_until: Option<Instant>,
    found: Found,
}

#[derive(Debug, PartialEq)]
enum Found {
    /// The hash of its bytes is taken only while its stamp is ambiguous.
    File { hash: Option<u64> },
    /// There is no such file, but there are these paths, which differ from its path in letter case or Unicode form.
    Respellings(Vec<String>),
}

impl Snapshot {
    fn take(root: &Root, path: &str, previous: Option<&Self>) -> Self {
        let now = Instant::now();
        let stamp_of = |path: &str| root.spell_out(path).ok().map(|place| (place.clone(), Stamp::of(&place)));
        let mut stamps = Vec::from_iter(stamp_of(path));
        let respellings = (!matches!(stamps[..], [(_, Some(_))]))
            .then(|| respellings(root, path, |folder| stamps.extend(stamp_of(folder))));

        let until = match previous.filter(|previous| previous.stamps == stamps) {
            Some(previous) => previous.ambiguous_until,
            None => stamps.iter().filter_map(|(_, stamp)| stamp.as_ref()?.ambiguity()).max().map(|tick| now + tick),
        };
        let found = respellings
            .map_or_else(|| Found::File { hash: until.map(|_| hash(root.read(path).ok())) }, Found::Respellings);
        Self { stamps, ambiguous_until: until.filter(|until| now < *until), found }
    }

    fn differs_from(&self, previous: &Self) -> bool {
        // A folder's stamp also changes when other files come and go.
        let is_file = matches!(self.found, Found::File { .. });
        self.found != previous.found || is_file && self.stamps != previous.stamps
    }

    fn reopen(&self) {
        for (place, _) in &self.stamps {
            // Opening a named pipe would wait for a writer.
            if fs::metadata(place).is_ok_and(|metadata| metadata.is_file() || metadata.is_dir()) {
                _ = fs::File::open(place);
            }
        }
    }
}

/// The paths under `root` that [fold] to the same as `path`. Calls `before_listing` with each folder that it searches.
fn respellings(root: &Root, path: &str, mut before_listing: impl FnMut(&str)) -> Vec<String> {
    let mut found = vec![String::new()];
    for part in path.split('/').map(fold) {
        for folder in std::mem::take(&mut found) {
            before_listing(&folder);
            found.extend(root.list(&folder).iter().filter(|name| fold(name) == part).map(|name| join(&folder, name)));
        }
    }
    found.sort();
    found
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The metadata that a save changes. For a symbolic link, it is the metadata of the link's target.
#[derive(Debug, PartialEq)]
struct Stamp {
    length: u64,
    modified: SystemTime,
    /// Tells apart two files with the same length and time, as when a backup is put back.
    identity: Identity,
}

/// The inode's number, and the time of its last change, which no program can set.
#[cfg(unix)]
type Identity = (u64, i64, i64);
/// When the file was created.
#[cfg(not(unix))]
type Identity = Option<SystemTime>;

impl Stamp {
    fn of(place: &Path) -> Option<Self> {
        let metadata = fs::metadata(place).ok()?;
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = metadata.created().ok();
        Some(Self { length: metadata.len(), modified: metadata.modified().unwrap_or(UNIX_EPOCH), identity })
    }

    /// For how long another write could get the same timestamp. None if the timestamp is old.
    fn ambiguity(&self) -> Option<Duration> {
        let is_coarse = self.modified.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        let is_old = self.modified.elapsed().is_ok_and(|age| age > CLOCK_SKEW);
        (!is_old).then_some(if is_coarse { COARSE_TICK } else { FINE_TICK })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watch(folder: &Path, path: &str) -> WatchedFile {
        let file = WatchedFile::new(&Root::new(folder), path);
        assert!(!file.take_change());
        file
    }

    fn save_dated(place: &Path, text: &str, time: SystemTime) {
        fs::write(place, text).unwrap();
        fs::File::options().write(true).open(place).unwrap().set_modified(time).unwrap();
    }

    #[test]
    fn a_save_that_leaves_a_coarse_stamp_as_it_was_is_seen() {
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path().join("a.lua");
        let next_hour = UNIX_EPOCH + Duration::from_secs(UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600);
        save_dated(&place, "one", next_hour);
        assert_eq!(Stamp::of(&place).unwrap().ambiguity(), Some(COARSE_TICK));
        let file = watch(folder.path(), "a.lua");
        save_dated(&place, "two", next_hour);
        // The inode's time gives the save away on this file system. On FAT it would not.
        file.state.lock().as_mut().unwrap().snapshot.stamps[0].1 = Stamp::of(&place);
        assert!(file.take_change() && !file.take_change());
    }

    #[test]
    fn an_old_file_is_not_read() {
        let folder = tempfile::tempdir().unwrap();
        save_dated(&folder.path().join("a.lua"), "one", SystemTime::now() - 2 * CLOCK_SKEW);
        let Snapshot { found, ambiguous_until, .. } = Snapshot::take(&Root::new(folder.path()), "a.lua", None);
        assert_eq!((found, ambiguous_until), (Found::File { hash: None }, None));
    }

    #[test]
    fn a_missing_file_changes_only_when_it_appears_in_some_letter_case() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("mod");
        let file = watch(&root, "lib/wind.lua");
        fs::create_dir_all(root.join("Lib")).unwrap();
        fs::write(root.join("Lib/rain.lua"), "").unwrap();
        assert!(!file.take_change());
        fs::write(root.join("Lib/WIND.lua"), "").unwrap();
        assert!(file.take_change() && !file.take_change());
    }

    #[cfg(unix)]
    #[test]
    fn a_backup_with_the_same_length_and_time_is_seen() {
        let folder = tempfile::tempdir().unwrap();
        let [place, backup] = ["a.lua", "a.bak"].map(|name| folder.path().join(name));
        save_dated(&place, "one", UNIX_EPOCH);
        save_dated(&backup, "two", UNIX_EPOCH);
        let file = watch(folder.path(), "a.lua");
        fs::rename(backup, place).unwrap();
        assert!(file.take_change());
    }
}
