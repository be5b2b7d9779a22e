//! A source that notes which files are read through it.

use std::{collections::BTreeSet, io, sync::Arc};

use parking_lot::Mutex;

use crate::Source;

/// It reports no changes, so that the player's own runtime still hears of every save.
pub struct Recorder {
    source: Arc<dyn Source>,
    paths: Mutex<BTreeSet<String>>,
}

impl Recorder {
    pub fn new(source: &Arc<dyn Source>) -> Arc<Self> {
        Arc::new(Self { source: source.clone(), paths: Mutex::default() })
    }

    /// The paths that have been asked for so far, whether or not they exist.
    pub fn paths(&self) -> BTreeSet<String> {
        self.paths.lock().clone()
    }
}

impl Source for Recorder {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.paths.lock().insert(path.to_owned());
        self.source.read(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.source.list(folder)
    }

    fn describe(&self, path: &str) -> String {
        self.source.describe(path)
    }
}
