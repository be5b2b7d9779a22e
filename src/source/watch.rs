//! Notices saves. Folders are watched, not files, because editors replace files as often as they rewrite them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Weak},
    time::{Duration, Instant},
};

use notify::{
    Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode, ModifyKind},
};
use parking_lot::Mutex;

/// How long a save must be quiet before it is reported.
const QUIET: Duration = Duration::from_millis(25);
/// The same for a file that is gone or still open for writing: the rest of the save is probably on its way.
const QUIET_IF_UNFINISHED: Duration = Duration::from_millis(250);
/// A stream of saves that never pauses is reported this often.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// One watcher serves the process, because systems allow few.
static WATCHER: LazyLock<Mutex<Option<SharedWatcher>>> = LazyLock::new(|| {
    let watcher = notify::recommended_watcher(deliver).inspect_err(|error| log::warn!("hot reload is off: {error}"));
    Mutex::new(watcher.ok().map(|watcher| SharedWatcher { watcher, users: HashMap::new() }))
});
static INBOXES: Mutex<Vec<Weak<Mutex<Inbox>>>> = Mutex::new(Vec::new());

struct SharedWatcher {
    watcher: RecommendedWatcher,
    users: HashMap<PathBuf, usize>,
}

#[derive(Debug, Default)]
struct Inbox {
    /// Places on disk, in lower case, with the source paths that lead to them.
    followed: BTreeSet<(PathBuf, String)>,
    /// Changed source paths, with when each will have settled.
    changed: BTreeMap<String, Instant>,
    waiting_since: Option<Instant>,
}

#[derive(Debug)]
pub struct Watch {
    root: PathBuf,
    inbox: Arc<Mutex<Inbox>>,
    folders: Mutex<BTreeSet<PathBuf>>,
}

impl Watch {
    pub fn new(root: &Path) -> Self {
        let inbox = Arc::default();
        let mut inboxes = INBOXES.lock();
        inboxes.retain(|inbox| inbox.strong_count() > 0);
        inboxes.push(Arc::downgrade(&inbox));
        Self { root: root.to_owned(), inbox, folders: Mutex::default() }
    }

    /// Reports changes to `file`, and to the folders above it, as changes to `path`.
    pub fn follow(&self, file: &Path, path: &str) {
        self.inbox.lock().followed.insert((lower_case(file), path.to_owned()));
        let mut shared = WATCHER.lock();
        let Some(SharedWatcher { watcher, users }) = &mut *shared else { return };
        // The root's parent is watched too, to see the root itself replaced.
        let top = self.root.parent().unwrap_or(&self.root);
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(top)) {
            let inside = folder == top || folder.canonicalize().is_ok_and(|real| real.starts_with(&self.root));
            // Watching again is harmless, and needed if the folder was deleted and made anew.
            if inside
                && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
                && self.folders.lock().insert(folder.to_owned())
            {
                *users.entry(folder.to_owned()).or_default() += 1;
            }
        }
    }

    /// The changed paths, once all of them have settled, so that files saved together load together.
    pub fn settled(&self) -> Vec<String> {
        let mut inbox = self.inbox.lock();
        let Some(since) = inbox.waiting_since else { return Vec::new() };
        let now = Instant::now();
        if now < since + LONGEST_WAIT && inbox.changed.values().any(|&settles| now < settles) {
            return Vec::new();
        }
        inbox.waiting_since = None;
        std::mem::take(&mut inbox.changed).into_keys().collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        for folder in std::mem::take(self.folders.get_mut()) {
            if let Some(SharedWatcher { watcher, users }) = &mut *WATCHER.lock()
                && let Some(count) = users.get_mut(&folder)
            {
                *count -= 1;
                if *count == 0 {
                    users.remove(&folder);
                    // A deleted folder is no longer watched anyway.
                    let _ = watcher.unwatch(&folder);
                }
            }
        }
    }
}

fn lower_case(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

fn deliver(event: notify::Result<Event>) {
    let Ok(event) = event else { return };
    let unfinished = match event.kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => false,
        EventKind::Access(_) => return,
        // Only Linux says when the writer has closed the file.
        EventKind::Create(_) | EventKind::Modify(ModifyKind::Data(_)) => cfg!(target_os = "linux"),
        _ => event.paths.iter().all(|path| !path.exists()),
    };
    let now = Instant::now();
    let settles = now + if unfinished { QUIET_IF_UNFINISHED } else { QUIET };
    let places: Vec<PathBuf> = event.paths.iter().map(|path| lower_case(path)).collect();
    for inbox in INBOXES.lock().iter().filter_map(Weak::upgrade) {
        let Inbox { followed, changed, waiting_since } = &mut *inbox.lock();
        for (file, path) in followed.iter() {
            if event.need_rescan() || places.iter().any(|place| file.starts_with(place)) {
                changed.insert(path.clone(), settles);
                waiting_since.get_or_insert(now);
            }
        }
    }
}
