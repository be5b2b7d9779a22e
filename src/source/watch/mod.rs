//! Notices saves, by polling the metadata of just the files that effects have read or looked for.
//!
//! The systems' own notifications are not used. Network and virtual file systems accept a watch and send nothing, a
//! watch on Windows stops a folder being renamed, and each system allows only so many watches.
//!
//! [`file`] tells whether one file has changed, and [`poller`] is the thread that asks each file in turn. The host's
//! thread touches no file to learn of a save: it only compares numbers.

mod file;
mod poller;

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;

use self::{file::WatchedFile, poller::Poller};
use super::root::Root;

/// The files that one [`Folder`](super::Folder) has been asked for.
#[derive(Debug, Default)]
pub struct Watch(Mutex<Followed>);

#[derive(Debug, Default)]
struct Followed {
    /// None until the first file is followed.
    poller: Option<Arc<Poller>>,
    /// Each by its path in the source, with the last [batch](Poller::batch) in which it was reported.
    files: BTreeMap<String, (Arc<WatchedFile>, u64)>,
    /// The last batch that has been searched for saves to these files.
    batch: u64,
}

impl Watch {
    /// From now on, reports a save of `path`, its removal, or its appearance in any letter case.
    pub fn follow(&self, root: &Root, path: &str) {
        let file = {
            let Followed { poller, files, .. } = &mut *self.0.lock();
            let poller = poller.get_or_insert_with(Poller::shared);
            files.entry(path.to_owned()).or_insert_with(|| (poller.file(root, path), poller.batch())).0.clone()
        };
        file.look();
    }

    pub fn take_changed(&self) -> Vec<String> {
        let Followed { poller, files, batch } = &mut *self.0.lock();
        let latest = poller.as_deref().map_or(0, Poller::batch);
        if std::mem::replace(batch, latest) == latest {
            return Vec::new();
        }
        let mut changed = Vec::new();
        for (path, (file, reported)) in files {
            // A batch after `latest` is still being gathered.
            if (*reported + 1..=latest).contains(&file.saved_in()) {
                *reported = latest;
                changed.push(path.clone());
            }
        }
        changed
    }
}
