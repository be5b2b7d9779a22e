//! The source that the runtime reads an asset's files from.

use std::{
    collections::BTreeMap,
    fmt, io,
    sync::{Mutex, mpsc},
};

use async_channel::WeakSender;
use moonspark::Source;

/// A running script's request to the asset loader, for a file.
pub struct Request {
    pub path: String,
    pub reply: mpsc::Sender<io::Result<Vec<u8>>>,
}

/// The files that a script has read. While the script is loading, any other file is fetched by the asset loader.
pub struct Files {
    fetched: Mutex<BTreeMap<String, Vec<u8>>>,
    asset_loader: WeakSender<Request>,
}

impl Files {
    pub(super) fn new(script: &str, bytes: Vec<u8>, asset_loader: WeakSender<Request>) -> Self {
        Self { fetched: Mutex::new(BTreeMap::from([(script.to_owned(), bytes)])), asset_loader }
    }

    /// Swaps its files for the files of a `newer` version of the asset, for the runtime to reload from.
    pub fn take_over(&self, newer: &Self) {
        *self.fetched.lock().unwrap() = std::mem::take(&mut *newer.fetched.lock().unwrap());
    }

    /// Waits for the asset loader to read a file. `None` once the asset has loaded.
    fn fetch(&self, path: &str) -> Option<io::Result<Vec<u8>>> {
        let (reply, answer) = mpsc::channel();
        self.asset_loader.upgrade()?.try_send(Request { path: path.to_owned(), reply }).ok()?;
        answer.recv().ok()
    }
}

impl Source for Files {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if let Some(bytes) = self.fetched.lock().unwrap().get(path) {
            return Ok(bytes.clone());
        }
        let bytes = self.fetch(path).ok_or(io::ErrorKind::NotFound)??;
        self.fetched.lock().unwrap().insert(path.to_owned(), bytes.clone());
        Ok(bytes)
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.fetched.lock().unwrap().keys()).finish()
    }
}
