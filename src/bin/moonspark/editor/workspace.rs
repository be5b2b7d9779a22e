//! The documents that are being edited, with their history. To the runtime it is a source of files.

use std::{collections::BTreeMap, io, path::PathBuf, sync::Arc};

use moonspark::Source;
use parking_lot::Mutex;

use super::{Address, Edit, Held, Outline, document::Document};

/// A value in one of the files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub file: String,
    pub address: Address,
}

impl Key {
    pub fn join(&self, name: &str) -> Self {
        Self { file: self.file.clone(), address: self.address.join(name) }
    }
}

pub struct Workspace {
    pub(super) source: Arc<dyn Source>,
    /// Where that has its files. The built-in gallery has nowhere.
    pub folder: Option<PathBuf>,
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub documents: BTreeMap<String, Document>,
    /// Each of these puts a key back as it was.
    undoing: Vec<Step>,
    redoing: Vec<Step>,
    /// The key that the drag or the typing which is under way has changed.
    gesture: Option<Key>,
    has_edits_to_load: bool,
}

struct Step {
    key: Key,
    value: Held,
}

impl State {
    /// Gives the step that undoes it.
    fn take(&mut self, Step { key, value }: Step) -> Option<Step> {
        let document = self.documents.get_mut(&key.file)?;
        let edit = document.edits().iter().find(|edit| edit.address == key.address);
        let before = edit.map_or_else(|| document.outline().held(&key.address), |edit| edit.value.clone());
        document.set(&key.address, value);
        self.has_edits_to_load = true;
        Some(Step { key, value: before })
    }
}

impl Workspace {
    pub fn new(source: Arc<dyn Source>, folder: Option<PathBuf>) -> Self {
        Self { source, folder, state: Mutex::default() }
    }

    /// With its edits. It is empty if the file can't be read.
    pub fn outline(&self, file: &str) -> Arc<Outline> {
        let documents = &mut self.state.lock().documents;
        if !documents.contains_key(file) {
            documents.insert(file.into(), Document::new(self.source.read(file).unwrap_or_default()));
        }
        documents[file].outline().clone()
    }

    /// Changes to one key are one step to undo, until the [gesture ends](Self::end_gesture).
    pub fn set(&self, key: &Key, value: Held) {
        let state = &mut *self.state.lock();
        let undoing = state.take(Step { key: key.clone(), value });
        if state.gesture.replace(key.clone()).as_ref() != Some(key) {
            state.undoing.extend(undoing);
        }
        state.redoing.clear();
    }

    pub fn is_in_gesture(&self) -> bool {
        self.state.lock().gesture.is_some()
    }

    pub fn end_gesture(&self) {
        self.state.lock().gesture = None;
    }

    /// Gives a key what its file has.
    pub fn revert(&self, key: &Key) {
        let saved = self.state.lock().documents.get(&key.file).map(|document| document.saved(&key.address));
        self.end_gesture();
        saved.into_iter().for_each(|saved| self.set(key, saved));
    }

    /// Settles a conflict for the edit.
    pub fn keep_edit(&self, key: &Key) {
        if let Some(document) = self.state.lock().documents.get_mut(&key.file) {
            document.keep_edit(&key.address);
        }
    }

    /// Whether there is anything to undo, and to redo.
    pub fn history(&self) -> [bool; 2] {
        let state = self.state.lock();
        [!state.undoing.is_empty(), !state.redoing.is_empty()]
    }

    pub fn undo(&self) {
        let state = &mut *self.state.lock();
        let redoing = state.undoing.pop().and_then(|step| state.take(step));
        state.redoing.extend(redoing);
        state.gesture = None;
    }

    pub fn redo(&self) {
        let state = &mut *self.state.lock();
        let undoing = state.redoing.pop().and_then(|step| state.take(step));
        state.undoing.extend(undoing);
        state.gesture = None;
    }

    /// Whether anything has been edited since the last call.
    pub fn take_edited(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_edits_to_load)
    }

    pub fn unsaved(&self) -> Vec<(Key, Edit)> {
        let documents = &self.state.lock().documents;
        let keyed =
            |file: &String, edit: &Edit| (Key { file: file.clone(), address: edit.address.clone() }, edit.clone());
        documents.iter().flat_map(|(file, document)| document.edits().iter().map(|edit| keyed(file, edit))).collect()
    }
}

impl Source for Workspace {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = self.source.read(path)?;
        let state = &mut *self.state.lock();
        let Some(document) = state.documents.get_mut(path) else { return Ok(bytes) };
        document.merge(bytes);
        Ok(document.bytes().to_vec())
    }

    fn changed(&self) -> Vec<String> {
        self.source.changed()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.source.list(folder)
    }

    fn describe(&self, path: &str) -> String {
        self.source.describe(path)
    }
}
