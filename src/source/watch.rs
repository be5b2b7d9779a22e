//! Notices saves. Folders are watched, not files, because editors replace files as often as they rewrite them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use notify::{Event, EventKind, event::ModifyKind};
use notify_debouncer_full::DebounceEventResult;
use parking_lot::Mutex;

use super::{fold, watchers::Watchers};

/// One set of watchers serves the process, because systems allow few. It is locked before the others here, and
/// never by the threads that deliver events.
static WATCHERS: Mutex<Watchers> = Mutex::new(Watchers::new(deliver));
/// The folders that are watched, and have not been replaced since.
static WATCHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static INBOXES: Mutex<Vec<Arc<Mutex<Inbox>>>> = Mutex::new(Vec::new());

#[derive(Debug, Default)]
struct Inbox {
    followed: BTreeSet<Followed>,
    /// Those that it has asked to have watched.
    folders: BTreeSet<PathBuf>,
    /// Source paths.
    changed: BTreeSet<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Followed {
    /// On disk, [folded].
    file: PathBuf,
    /// In the source.
    path: String,
}

#[derive(Debug)]
pub struct Watch {
    root: PathBuf,
    inbox: Arc<Mutex<Inbox>>,
}

impl Watch {
    pub fn new(root: &Path) -> Self {
        let inbox = Arc::default();
        INBOXES.lock().push(Arc::clone(&inbox));
        Self { root: root.to_owned(), inbox }
    }

    /// Reports changes to `file`, and the replacing of a folder above it, as changes to `path`.
    pub fn follow(&self, file: &Path, path: &str) {
        self.inbox.lock().followed.insert(Followed { file: folded(file), path: path.to_owned() });
        let mut watchers = WATCHERS.lock();
        // The nearest folder above the root is watched too, to see the root replaced or brought back.
        let top = self.root.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&self.root);
        let folders: Vec<&Path> = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
        // From the top, so that a folder that is made meanwhile is either found or reported.
        for folder in folders.into_iter().rev() {
            if self.root.starts_with(folder) && folder.is_dir()
                || folder.canonicalize().is_ok_and(|real| real.starts_with(&self.root))
            {
                self.inbox.lock().folders.insert(folder.to_owned());
                if WATCHED.lock().insert(folder.to_owned()) {
                    watchers.watch(folder);
                }
            }
        }
    }

    pub fn take_changed(&self) -> Vec<String> {
        std::mem::take(&mut self.inbox.lock().changed).into_iter().collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watchers = WATCHERS.lock();
        let mut unwanted = std::mem::take(&mut self.inbox.lock().folders);
        let mut inboxes = INBOXES.lock();
        inboxes.retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
        unwanted.retain(|folder| !inboxes.iter().any(|inbox| inbox.lock().folders.contains(folder)));
        let is_last = inboxes.is_empty();
        drop(inboxes);
        WATCHED.lock().retain(|folder| !unwanted.contains(folder));
        unwanted.iter().for_each(|folder| watchers.unwatch(folder));
        if is_last {
            *watchers = Watchers::new(deliver);
        }
    }
}

fn folded(path: &Path) -> PathBuf {
    fold(&path.to_string_lossy()).into()
}

fn deliver(events: DebounceEventResult) {
    let events = match events {
        Ok(events) => events,
        Err(errors) => return errors.iter().for_each(|error| log::warn!("a save may have been missed: {error}")),
    };
    for event in events.iter().filter(|event| event.need_rescan() || replaces(event)) {
        let is_replaced = |folder: &PathBuf| event.paths.iter().any(|path| folder.starts_with(path));
        WATCHED.lock().retain(|folder| !event.need_rescan() && !is_replaced(folder));
    }
    // An inbox gets them all at once, so that files saved together load together.
    for inbox in INBOXES.lock().iter() {
        let Inbox { followed, changed, .. } = &mut *inbox.lock();
        for event in &events {
            let places: Vec<PathBuf> = event.paths.iter().map(|path| folded(path)).collect();
            let reaches = |file: &Path, place: &PathBuf| file == place || replaces(event) && file.starts_with(place);
            let is_changed =
                |each: &&Followed| event.need_rescan() || places.iter().any(|place| reaches(&each.file, place));
            changed.extend(followed.iter().filter(is_changed).map(|each| each.path.clone()));
        }
    }
}

/// Whether a path now leads to something else. Any other event on a folder says nothing of the files in it.
fn replaces(event: &Event) -> bool {
    matches!(event.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
}
