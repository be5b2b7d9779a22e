//! The thread that looks at every watched file of the process, and reports the saves that have settled.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{
        Arc, Weak,
        atomic::{
            AtomicU64,
            Ordering::{Acquire, Release},
        },
        mpsc::{self, RecvTimeoutError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::file::WatchedFile;
use crate::source::root::Root;

/// The pause between two polls.
const INTERVAL: Duration = Duration::from_millis(20);
/// The pause after a poll that saw a change. A file that stays the same for so long is taken to be wholly written.
const QUIET: Duration = Duration::from_millis(35);
/// How long a poll spends on the files that nobody is editing. With more files than fit, they take turns.
const BUDGET: Duration = Duration::from_micros(300);
/// However slow the file system, each file has a turn within so many polls.
const MOST_POLLS_IN_A_ROUND: usize = 25;
/// So many of the files that were saved last are looked at in every poll.
const MOST_RECENT: usize = 8;
/// Saves wait for other files that are being written, so that they load together, but only for so many polls.
const MOST_POLLS_WAITED: u32 = 8;

/// Owns the thread, and waits for its end when dropped.
#[derive(Debug)]
pub struct Poller {
    shared: Arc<Shared>,
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Debug, Default)]
struct Shared {
    /// A file that many effects use is looked at only once.
    files: Mutex<BTreeMap<(Root, String), Weak<WatchedFile>>>,
    batch: AtomicU64,
}

impl Poller {
    /// The poller of the process, which is started if there is none.
    pub fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Poller>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock();
        let poller = running.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *running = Arc::downgrade(&poller);
        poller
    }

    fn start() -> Self {
        let (stop, stopped) = mpsc::channel();
        let mut polling = Polling::default();
        let shared = polling.shared.clone();
        let thread = thread::Builder::new().name("moonspark watch".into()).spawn(move || {
            while stopped.recv_timeout(polling.pause()) == Err(RecvTimeoutError::Timeout) {
                polling.poll();
            }
        });
        let thread = thread.inspect_err(|error| log::warn!("can't start a thread, so saves are missed: {error}"));
        Self { shared, stop, thread: thread.ok() }
    }

    /// The file at `path` under `root`, which is polled for as long as the result is kept.
    pub fn file(&self, root: &Root, path: &str) -> Arc<WatchedFile> {
        self.shared.file(root, path)
    }

    /// The number of the last batch of saves. The files of a batch are reported together.
    pub fn batch(&self) -> u64 {
        self.shared.batch.load(Acquire)
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        _ = self.stop.send(());
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Shared {
    fn file(&self, root: &Root, path: &str) -> Arc<WatchedFile> {
        let mut files = self.files.lock();
        let entry = files.entry((root.clone(), path.to_owned())).or_default();
        let file = entry.upgrade().unwrap_or_else(|| Arc::new(WatchedFile::new(root, path)));
        *entry = Arc::downgrade(&file);
        file
    }
}

/// What the thread keeps from one poll to the next.
#[derive(Default)]
struct Polling {
    shared: Arc<Shared>,
    /// The files that have yet to have their turn in this round, and the least that have it in each poll.
    round: Vec<Weak<WatchedFile>>,
    least_turns: usize,
    recent: VecDeque<Weak<WatchedFile>>,
    /// The files that have changed and are not yet reported, by address.
    unreported: BTreeMap<usize, Arc<WatchedFile>>,
    polls_waited: u32,
}

impl Polling {
    fn pause(&self) -> Duration {
        if self.unreported.is_empty() { INTERVAL } else { QUIET }
    }

    fn poll(&mut self) {
        let mut changing = BTreeMap::new();
        let mut visit = |file: Arc<WatchedFile>| {
            if file.take_change() {
                changing.insert(Arc::as_ptr(&file).addr(), file);
            }
        };
        self.unreported.values().cloned().chain(self.recent.iter().filter_map(Weak::upgrade)).for_each(&mut visit);
        if self.round.is_empty() {
            self.begin_round();
        }
        let (start, mut turns) = (Instant::now(), 0);
        while (turns < self.least_turns || start.elapsed() < BUDGET)
            && let Some(file) = self.round.pop()
        {
            file.upgrade().into_iter().for_each(&mut visit);
            turns += 1;
        }

        self.polls_waited += 1;
        if changing.is_empty() || self.polls_waited >= MOST_POLLS_WAITED {
            self.polls_waited = 0;
            self.unreported.retain(|address, _| !changing.contains_key(address));
            self.report();
        }
        self.unreported.append(&mut changing);
    }

    fn begin_round(&mut self) {
        let mut files = self.shared.files.lock();
        files.retain(|_, file| file.strong_count() > 0);
        self.round.extend(files.values().cloned());
        self.least_turns = files.len().div_ceil(MOST_POLLS_IN_A_ROUND);
    }

    /// Makes a batch of the unreported files.
    fn report(&mut self) {
        if self.unreported.is_empty() {
            return;
        }
        let batch = self.shared.batch.load(Acquire) + 1;
        for file in std::mem::take(&mut self.unreported).into_values() {
            file.set_saved_in(batch);
            let file = Arc::downgrade(&file);
            self.recent.retain(|other| !other.ptr_eq(&file));
            self.recent.push_front(file);
            self.recent.truncate(MOST_RECENT);
        }
        self.shared.batch.store(batch, Release);
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Polling with no thread, of `count` files that are named by their numbers.
    struct Polled {
        folder: tempfile::TempDir,
        polling: Polling,
        files: Vec<Arc<WatchedFile>>,
    }

    impl Polled {
        fn new(count: usize) -> Self {
            let (folder, polling) = (tempfile::tempdir().unwrap(), Polling::default());
            let root = Root::new(folder.path());
            let files: Vec<_> = (0..count).map(|number| polling.shared.file(&root, &number.to_string())).collect();
            let this = Self { folder, polling, files };
            (0..count).for_each(|number| this.save(number, 0));
            this.files.iter().for_each(|file| file.look());
            this
        }

        fn save(&self, number: usize, length: usize) {
            fs::write(self.folder.path().join(number.to_string()), vec![0; length]).unwrap();
        }

        /// Saves a file and waits for its report, after which it is one of the recent.
        fn edit(&mut self, number: usize) {
            self.save(number, 1);
            (0..=2 * MOST_POLLS_IN_A_ROUND).for_each(|_| self.polling.poll());
            assert!(self.files[number].saved_in() > 0);
        }
    }

    #[test]
    fn among_many_files_the_next_save_of_one_takes_two_polls() {
        let mut polled = Polled::new(2000);
        polled.edit(1000);
        polled.save(1000, 2);
        let mut batches = [0; 2];
        for batch in &mut batches {
            polled.polling.poll();
            *batch = polled.files[1000].saved_in();
        }
        assert_eq!(batches, [1, 2]);
        assert_eq!(polled.files.iter().filter(|file| file.saved_in() > 0).count(), 1);
    }

    #[test]
    fn a_save_waits_for_a_file_that_is_being_written_but_not_for_ever() {
        let mut polled = Polled::new(2);
        polled.edit(0);
        polled.edit(1);
        for (polls, batches) in [(3, [3, 3]), (2 * MOST_POLLS_WAITED as usize, [4, 5])] {
            polled.save(0, polls);
            for length in 0..polls {
                polled.save(1, 10 + length);
                polled.polling.poll();
            }
            polled.polling.poll();
            assert_eq!([0, 1].map(|number| polled.files[number].saved_in()), batches);
        }
    }

    #[test]
    fn a_file_is_shared_while_it_is_wanted_and_then_forgotten() {
        let mut polled = Polled::new(1);
        assert!(Arc::ptr_eq(&polled.files[0], &polled.polling.shared.file(&Root::new(polled.folder.path()), "0")));
        polled.files.clear();
        polled.polling.poll();
        assert!(polled.polling.shared.files.lock().is_empty());
    }
}
