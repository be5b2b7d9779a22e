//! The system's watcher of folders, with polling for those that it can't watch. Both are debounced.

use std::{
    path::Path,
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use notify::{EventHandler, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher, WatcherKind};
use notify_debouncer_full::{Config, DebounceEventResult, Debouncer, NoCache, new_debouncer_opt};

/// How long a save must be quiet before it is reported.
const QUIET: Duration = Duration::from_millis(40);
const POLL_INTERVAL: Duration = Duration::from_millis(300);
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(2);

type Debounced<W> = Option<Debouncer<Awaited<W>, NoCache>>;

/// Each starts when it is first needed. No thread of theirs outlives this.
pub struct Watchers<Native: Watcher = RecommendedWatcher> {
    native: Debounced<Native>,
    polling: Debounced<PollWatcher>,
    deliver: fn(DebounceEventResult),
}

impl<Native: Watcher> Watchers<Native> {
    pub const fn new(deliver: fn(DebounceEventResult)) -> Self {
        Self { native: None, polling: None, deliver }
    }

    pub fn watch(&mut self, folder: &Path) {
        // One that has just gone is seen to come back from the folder above it.
        let is_there = |_: &notify::Error| folder.exists();
        let Some(error) = watch_with(&mut self.native, folder, self.deliver).err().filter(is_there) else { return };
        let shown = folder.display();
        match watch_with(&mut self.polling, folder, self.deliver) {
            Ok(()) => log::warn!("can't watch {shown}, so it is polled for changes: {error}"),
            Err(error) => log::warn!("can't watch or poll {shown}, so saves there are missed: {error}"),
        }
    }

    pub fn unwatch(&mut self, folder: &Path) {
        // Only one of them has it, or neither if it was deleted.
        self.native.iter_mut().for_each(|native| _ = native.unwatch(folder));
        self.polling.iter_mut().for_each(|polling| _ = polling.unwatch(folder));
    }
}

impl<Native: Watcher> Drop for Watchers<Native> {
    fn drop(&mut self) {
        self.native.take().into_iter().for_each(Debouncer::stop);
        self.polling.take().into_iter().for_each(Debouncer::stop);
    }
}

fn watch_with<W: Watcher>(
    watcher: &mut Debounced<W>,
    folder: &Path,
    deliver: fn(DebounceEventResult),
) -> notify::Result<()> {
    let watcher = match watcher {
        Some(watcher) => watcher,
        None => {
            let own = notify::Config::default().with_event_kinds(EventKindMask::CORE).with_poll_interval(POLL_INTERVAL);
            let config = Config::default().with_timeout(QUIET).with_notify_config(own);
            watcher.insert(new_debouncer_opt(config, deliver, NoCache::new())?)
        }
    };
    watcher.watch(folder, RecursiveMode::NonRecursive)
}

/// A watcher whose thread is waited for. notify only tells it to stop; its last act is to drop the event handler.
struct Awaited<W> {
    watcher: W,
    /// After the watcher, so that it is dropped after it.
    _handler: Alive,
}

struct Alive(Receiver<()>);

impl Drop for Alive {
    fn drop(&mut self) {
        _ = self.0.recv_timeout(LONGEST_SHUTDOWN);
    }
}

impl<W: Watcher> Watcher for Awaited<W> {
    fn new<F: EventHandler>(mut handler: F, config: notify::Config) -> notify::Result<Self> {
        let (alive, receiver) = mpsc::channel();
        let handler = move |event| {
            let _ = &alive;
            handler.handle_event(event);
        };
        Ok(Self { watcher: W::new(handler, config)?, _handler: Alive(receiver) })
    }

    fn watch(&mut self, path: &Path, mode: RecursiveMode) -> notify::Result<()> {
        self.watcher.watch(path, mode)
    }

    fn unwatch(&mut self, path: &Path) -> notify::Result<()> {
        self.watcher.unwatch(path)
    }

    fn kind() -> WatcherKind {
        W::kind()
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use parking_lot::{Condvar, Mutex};

    use super::*;

    /// As when the system has no watches left.
    struct Exhausted;

    impl Watcher for Exhausted {
        fn new<F: EventHandler>(_: F, _: notify::Config) -> notify::Result<Self> {
            Ok(Self)
        }

        fn watch(&mut self, _: &Path, _: RecursiveMode) -> notify::Result<()> {
            Err(notify::Error::new(notify::ErrorKind::MaxFilesWatch))
        }

        fn unwatch(&mut self, _: &Path) -> notify::Result<()> {
            Ok(())
        }

        fn kind() -> WatcherKind {
            WatcherKind::NullWatcher
        }
    }

    #[test]
    fn a_folder_that_cannot_be_watched_is_polled() {
        static SEEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
        static HAS_NEWS: Condvar = Condvar::new();
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.lua");
        let mut watchers = Watchers::<Exhausted>::new(|events| {
            SEEN.lock().extend(events.unwrap().into_iter().flat_map(|event| event.event.paths));
            HAS_NEWS.notify_all();
        });
        watchers.watch(folder.path());
        std::fs::write(&file, "saved").unwrap();
        let wait = HAS_NEWS.wait_while_for(&mut SEEN.lock(), |seen| !seen.contains(&file), Duration::from_secs(60));
        assert!(!wait.timed_out());
    }
}
