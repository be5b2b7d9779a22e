//! The documents that are being edited, with their history. To the runtime it is a source of files.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;

use super::{
    Address, Document, Held, Script, Step,
    edits::{Change, Conflict, Edit},
};
use crate::{Memory, Source};

/// A value in one of the files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub file: String,
    pub address: Address,
}

impl Key {
    pub fn join(&self, step: impl Into<Step>) -> Self {
        Self { file: self.file.clone(), address: self.address.join(step) }
    }
}

/// An edit that is not saved, in words.
pub struct Unsaved {
    pub file: String,
    /// Its number among the edits of its file.
    pub number: usize,
    /// The key that it changes, or what it does to the structure.
    pub subject: String,
    /// For an edit of a value: its address, and the new value.
    pub value: Option<(Address, Held)>,
    pub conflict: Option<Conflict>,
    /// Whether no later edit depends on it.
    pub may_be_dropped: bool,
}

pub struct Workspace {
    source: Arc<dyn Source>,
    /// The files that have been dropped on an effect that has no folder to copy them to.
    added: Memory,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    documents: BTreeMap<String, Document>,
    undoing: Vec<Memento>,
    redoing: Vec<Memento>,
    /// The key that the drag or the typing which is under way has changed.
    gesture: Option<Key>,
    /// The file that the last step to undo has retyped, if that is what the step did.
    retyped: Option<String>,
    has_edits_to_load: bool,
    /// The files that have been edited or added since they were last taken.
    touched: BTreeSet<String>,
}

/// What a change is a part of. The changes of one gesture are one step to undo.
#[derive(Clone, Copy)]
enum Gesture<'a> {
    Single,
    OfKey(&'a Key),
    Typing { goes_on: bool },
}

/// One step of the history: what puts a document back as it was.
struct Memento {
    file: String,
    document: Document,
    /// The script that the step led to.
    result: Arc<Script>,
    moves_text: bool,
}

impl State {
    /// Gives the step that leads back again.
    fn restore(
        &mut self,
        Memento { file, document: wanted, result, moves_text }: Memento,
        label: &str,
    ) -> Option<Memento> {
        let document = self.documents.get_mut(&file)?;
        let before = document.clone();
        if Arc::ptr_eq(&wanted.saved, &document.saved) {
            *document = wanted;
        } else {
            // The file has been saved since, here or elsewhere, so the step is taken as a new edit.
            document.repeat(label, [result, wanted.script().clone()], moves_text);
        }
        (self.has_edits_to_load, self.gesture, self.retyped) = (true, None, None);
        self.touched.insert(file.clone());
        Some(Memento { result: document.script().clone(), file, document: before, moves_text })
    }
}

impl Workspace {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { source, added: Memory::new(), state: Mutex::default() }
    }

    fn read_saved(&self, file: &str) -> io::Result<Vec<u8>> {
        self.added.read(file).or_else(|_| self.source.read(file))
    }

    /// A file with its edits. It is empty if the file can't be read.
    pub fn script(&self, file: &str) -> Arc<Script> {
        let documents = &mut self.state.lock().documents;
        if !documents.contains_key(file) {
            documents.insert(file.into(), Document::new(self.read_saved(file).unwrap_or_default()));
        }
        documents[file].script().clone()
    }

    /// Makes some changes to a file, as one step to undo. If they fail, the file is left as it was.
    pub fn edit<T>(&self, file: &str, change: impl FnOnce(&mut Document) -> Result<T>) -> Result<T> {
        self.edit_in(Gesture::Single, file, change)
    }

    fn edit_in<T>(&self, gesture: Gesture, file: &str, change: impl FnOnce(&mut Document) -> Result<T>) -> Result<T> {
        self.script(file);
        let state = &mut *self.state.lock();
        let mut document = state.documents[file].clone();
        let outcome = change(&mut document)?;
        let (result, moves_text) = (document.script().clone(), std::mem::take(&mut document.has_moved_text));
        let before = state.documents.insert(file.into(), document).expect("it has been opened");
        let goes_on = match gesture {
            Gesture::Single => false,
            Gesture::OfKey(key) => state.gesture.as_ref() == Some(key),
            Gesture::Typing { goes_on } => goes_on && state.retyped.as_deref() == Some(file),
        };
        match state.undoing.last_mut().filter(|_| goes_on) {
            Some(step) => step.result = result,
            None => state.undoing.push(Memento { file: file.into(), document: before, result, moves_text }),
        }
        state.gesture = if let Gesture::OfKey(key) = gesture { Some(key.clone()) } else { None };
        state.retyped = matches!(gesture, Gesture::Typing { .. }).then(|| file.into());
        state.has_edits_to_load = true;
        state.touched.insert(file.into());
        state.redoing.clear();
        Ok(outcome)
    }

    /// Changes to one key are one step to undo, until the [gesture ends](Self::end_gesture).
    pub fn set(&self, key: &Key, value: Held) {
        _ = self.edit_in(Gesture::OfKey(key), &key.file, |document| {
            document.set(&key.address, value);
            Ok(())
        });
    }

    /// Replaces a file's text with what has been typed, which has line feeds. If the typing `goes_on`, it joins the last
    /// step to undo, provided that was typing in the same file.
    pub fn retype(&self, file: &str, text: &str, goes_on: bool) {
        _ = self.edit_in(Gesture::Typing { goes_on }, file, |document| {
            document.retype(text);
            Ok(())
        });
    }

    /// Holds a new file, for an effect that has no folder to copy it to.
    pub fn add(&self, path: &str, bytes: Vec<u8>) {
        self.added.insert(path, bytes);
        self.state.lock().touched.insert(path.into());
    }

    /// The files that have been edited or added since the last call.
    pub fn take_touched(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.state.lock().touched)
    }

    pub fn is_in_gesture(&self) -> bool {
        self.state.lock().gesture.is_some()
    }

    pub fn end_gesture(&self) {
        self.state.lock().gesture = None;
    }

    /// What the saved file has for a key, if the edits have made the key differ from that.
    pub fn saved_if_changed(&self, key: &Key) -> Option<Held> {
        self.state.lock().documents.get(&key.file)?.before_edits(&key.address)
    }

    /// Gives a key what its file has.
    pub fn revert(&self, key: &Key) {
        self.end_gesture();
        self.saved_if_changed(key).into_iter().for_each(|saved| self.set(key, saved));
    }

    /// Settles a conflict for the edit.
    pub fn keep_edit(&self, edit: &Unsaved) {
        self.state.lock().documents.get_mut(&edit.file).into_iter().for_each(|it| it.keep_edit(edit.number));
    }

    /// Takes an edit back, which settles a conflict for the file.
    pub fn drop_edit(&self, edit: &Unsaved) {
        _ = self.edit(&edit.file, |document| {
            document.drop_edit(edit.number);
            Ok(())
        });
    }

    /// Whether there is anything to undo, and to redo.
    pub fn history(&self) -> [bool; 2] {
        let state = self.state.lock();
        [!state.undoing.is_empty(), !state.redoing.is_empty()]
    }

    pub fn undo(&self) {
        let state = &mut *self.state.lock();
        let redoing = state.undoing.pop().and_then(|step| state.restore(step, "undo"));
        state.redoing.extend(redoing);
    }

    pub fn redo(&self) {
        let state = &mut *self.state.lock();
        let undoing = state.redoing.pop().and_then(|step| state.restore(step, "redo"));
        state.undoing.extend(undoing);
    }

    pub fn has_edits_to_load(&self) -> bool {
        self.state.lock().has_edits_to_load
    }

    /// Whether anything has been edited since the last call.
    pub fn take_edited(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_edits_to_load)
    }

    pub fn unsaved(&self) -> Vec<Unsaved> {
        let documents = &self.state.lock().documents;
        documents.iter().flat_map(|(file, document)| describe_edits(file, document)).collect()
    }

    /// Each file that has unsaved edits, with those edits made.
    pub fn edited(&self) -> BTreeMap<String, Arc<Script>> {
        let documents = &self.state.lock().documents;
        let edited = documents.iter().filter(|(_, document)| !document.edits().is_empty());
        edited.map(|(file, document)| (file.clone(), document.script().clone())).collect()
    }

    /// Gives each edited file to `write`, with what others have changed in the file meanwhile.
    ///
    /// # Errors
    /// If a file can't be written, or has a conflict. Its edits are then kept.
    pub fn save(&self, write: impl Fn(&str, &[u8]) -> Result<()>) -> Result<()> {
        let documents = &mut self.state.lock().documents;
        for (file, document) in documents.iter_mut().filter(|entry| !entry.1.edits().is_empty()) {
            let cant_save = || format!("can't save {}", self.source.describe(file));
            match self.source.read(file) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                read => document.merge(read.with_context(cant_save)?),
            }
            if let Some(Unsaved { subject, value, .. }) =
                describe_edits(file, document).find(|it| it.conflict.is_some())
            {
                let subject = if value.is_some() { subject } else { format!("the text that '{subject}' changes") };
                bail!("{}: {subject} was changed there too; choose which to keep", cant_save());
            }
            let bytes = document.script().bytes().to_vec();
            write(file, &bytes).with_context(cant_save)?;
            *document = Document::new(bytes);
        }
        Ok(())
    }
}

fn describe_edits<'a>(file: &'a str, document: &'a Document) -> impl Iterator<Item = Unsaved> + 'a {
    let first_droppable = document.first_open().min(document.edits().len().saturating_sub(1));
    document.edits().iter().enumerate().map(move |(number, edit)| {
        let Edit { change, conflict, .. } = &**edit;
        let (subject, value) = match change {
            Change::Value { address, value, .. } => (address.to_string(), Some((address.clone(), value.clone()))),
            Change::Patch { label, .. } => (label.clone(), None),
        };
        let may_be_dropped = number >= first_droppable;
        Unsaved { file: file.into(), number, subject, value, conflict: conflict.clone(), may_be_dropped }
    })
}

impl Source for Workspace {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = self.read_saved(path)?;
        let state = &mut *self.state.lock();
        let Some(document) = state.documents.get_mut(path) else { return Ok(bytes) };
        document.merge(bytes);
        Ok(document.script().bytes().to_vec())
    }

    fn changed(&self) -> Vec<String> {
        self.source.changed()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let mut names = self.source.list(folder);
        let added: Vec<String> = self.added.list(folder).into_iter().filter(|name| !names.contains(name)).collect();
        names.extend(added);
        names
    }

    fn describe(&self, path: &str) -> String {
        self.source.describe(path)
    }
}
