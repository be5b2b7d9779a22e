//! Tells a folder's modules from its effects, by running each script to see what it returns.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use parking_lot::Mutex;

use super::{muting::muted, recorder::Recorder};
use crate::{Runtime, Source, tools};

pub struct Modules {
    source: Arc<dyn Source>,
    hasher: RandomState,
    /// By the script's path. The player lists its folder twice a second, and runs only the scripts that have changed.
    trials: Mutex<BTreeMap<String, Trial>>,
}

/// What running one script by itself showed.
struct Trial {
    /// `None` if the script failed.
    is_module: Option<bool>,
    /// Each path that the script asked for, with a hash of the file's bytes if the file could be read.
    files: BTreeMap<String, Option<u64>>,
}

impl Modules {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { source, hasher: RandomState::new(), trials: Mutex::default() }
    }

    /// The scripts among `paths` that are modules. A script that fails counts as an effect, so that its error is
    /// reported.
    pub fn among(&self, paths: &[String], runtime: &Runtime) -> BTreeSet<String> {
        let mut hashes = BTreeMap::new();
        let mut hash = |path: &str| {
            let of_file = || self.source.read(path).ok().map(|bytes| self.hasher.hash_one(bytes));
            *hashes.entry(path.to_owned()).or_insert_with(of_file)
        };
        let trials = &mut *self.trials.lock();
        trials.retain(|path, trial| paths.contains(path) && trial.files.iter().all(|(file, old)| hash(file) == *old));
        for path in paths {
            trials.entry(path.clone()).or_insert_with(|| {
                // Hashing the script first means that a save during the run brings another run.
                hash(path);
                let recorder = Recorder::new(&self.source);
                let is_module = muted(|| tools::is_module(runtime, recorder.clone(), path)).ok();
                Trial {
                    is_module,
                    files: recorder.paths().into_iter().map(|file| (file.clone(), hash(&file))).collect(),
                }
            });
        }
        // A module may fail by itself and work when it is required, as one that reads its effect's globals does.
        let is_required =
            |path| trials.values().any(|other| other.is_module.is_some() && other.files.contains_key(path));
        paths.iter().filter(|&path| trials[path].is_module.unwrap_or_else(|| is_required(path))).cloned().collect()
    }
}
