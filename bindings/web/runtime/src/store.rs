//! The files that TypeScript has fetched for one effect.
//!
//! A [`Source`] must answer at once, and a fetch takes time. So a store notes each path that it has no answer for, and the
//! load fails. TypeScript then fetches those paths, and loads again.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use moonspark::{Memory, Source};
use wasm_bindgen::prelude::*;

use crate::values::list;

/// The reason in the message of a script that has read a path with no answer.
#[wasm_bindgen]
pub fn not_fetched() -> String {
    "it has not been fetched".into()
}

enum Answer {
    File(Vec<u8>),
    Missing,
    Unreadable(String),
}

#[derive(Default)]
struct State {
    answers: BTreeMap<String, Answer>,
    wanted: BTreeSet<String>,
    /// Whether every file has been named, so that there is nothing to fetch at any other path.
    is_listed: bool,
}

pub struct Files {
    /// What messages put before each path.
    prefix: String,
    /// Read in place of an image that has yet to be fetched, so that one load finds all the images that it lacks.
    stand_in: Vec<u8>,
    /// An empty file at each path that is known to exist, for listing folders.
    names: Memory,
    state: Mutex<State>,
}

impl Files {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source for Files {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut state = self.state();
        match state.answers.get(path) {
            Some(Answer::File(bytes)) => Ok(bytes.clone()),
            Some(Answer::Missing) => Err(io::ErrorKind::NotFound.into()),
            Some(Answer::Unreadable(reason)) => Err(io::Error::other(reason.clone())),
            None if state.is_listed && self.names.read(path).is_err() => Err(io::ErrorKind::NotFound.into()),
            None => {
                state.wanted.insert(path.to_owned());
                let is_image = [".png", ".jpg", ".jpeg"].iter().any(|end| path.to_ascii_lowercase().ends_with(end));
                if is_image { Ok(self.stand_in.clone()) } else { Err(io::Error::other(not_fetched())) }
            }
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.names.list(folder)
    }

    fn describe(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }
}

#[wasm_bindgen]
pub struct Store(pub(crate) Arc<Files>);

#[wasm_bindgen]
impl Store {
    #[wasm_bindgen(constructor)]
    pub fn new(prefix: String, stand_in: Vec<u8>, is_listed: bool) -> Self {
        let state = Mutex::new(State { is_listed, ..State::default() });
        Self(Arc::new(Files { prefix, stand_in, names: Memory::new(), state }))
    }

    /// Says that a file exists, so that a script can name it in another letter case.
    pub fn add_name(&self, path: &str) {
        self.0.names.insert(path, []);
    }

    pub fn put_file(&self, path: String, bytes: Vec<u8>) {
        self.add_name(&path);
        self.answer(path, Answer::File(bytes));
    }

    pub fn put_missing(&self, path: String) {
        self.0.names.remove(&path);
        self.answer(path, Answer::Missing);
    }

    pub fn put_unreadable(&self, path: String, reason: String) {
        self.answer(path, Answer::Unreadable(reason));
    }

    /// Takes back the answer for a path.
    pub fn forget(&self, path: &str) {
        self.0.state().answers.remove(path);
    }

    pub fn has_wanted(&self) -> bool {
        !self.0.state().wanted.is_empty()
    }

    /// The paths that have been read with no answer since the last call.
    #[wasm_bindgen(unchecked_return_type = "string[]")]
    pub fn take_wanted(&self) -> JsValue {
        let wanted = Vec::from_iter(std::mem::take(&mut self.0.state().wanted));
        list(&wanted, |path| path.into())
    }

    fn answer(&self, path: String, answer: Answer) {
        self.0.state().answers.insert(path, answer);
    }
}
