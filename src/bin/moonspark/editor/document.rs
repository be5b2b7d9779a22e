//! One file, and the edits to it that have not been saved.
//!
//! An edit goes by its address, not its place, and remembers what it replaced. So when the file changes under it, it
//! still applies, unless the same value has been changed there too: a *conflict*.

use std::sync::Arc;

use super::{Address, Entry, Held, Literal, Outline, encoded::Encoded, parser::outline, rewrite::rewrite};

#[derive(Clone, Debug)]
pub struct Edit {
    pub address: Address,
    /// A literal, or that the key is removed.
    pub value: Held,
    /// What the file had when it was made, and what it has now.
    base: Held,
    pub saved: Held,
}

impl Edit {
    pub fn conflicts(&self) -> bool {
        self.base != self.saved
    }
}

struct Version {
    file: Encoded,
    outline: Arc<Outline>,
}

impl Version {
    fn new(file: Encoded) -> Self {
        Self { outline: Arc::new(outline(&file.text)), file }
    }
}

pub struct Document {
    saved: Version,
    /// In the order made. None is within another.
    edits: Vec<Edit>,
    /// With those, if there are any.
    edited: Option<Version>,
}

impl Document {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { saved: Version::new(Encoded::new(bytes)), edits: Vec::new(), edited: None }
    }

    fn current(&self) -> &Version {
        self.edited.as_ref().unwrap_or(&self.saved)
    }

    /// These two are with the edits.
    pub fn bytes(&self) -> &[u8] {
        &self.current().file.bytes
    }

    pub fn outline(&self) -> &Arc<Outline> {
        &self.current().outline
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    pub fn saved(&self, address: &Address) -> Held {
        self.saved.outline.held(address)
    }

    /// Giving an address what the file has there ends its edit.
    pub fn set(&mut self, address: &Address, value: Held) {
        let outer = self.edits.iter().find_map(|edit| Some((edit, address.within(&edit.address)?)));
        if let Some((Edit { address: outer, value: Held::Literal(whole), .. }, path @ [_, ..])) = outer {
            let outer = outer.clone();
            return self.set(&outer, Held::Literal(with_part(whole.clone(), path, &value)));
        }
        let saved = self.saved(address);
        let is_edit = value != saved && matches!(value, Held::Literal(_) | Held::Absent);
        self.edits.retain(|edit| edit.address.within(address).is_none_or(|path| is_edit && path.is_empty()));
        match self.edits.iter_mut().find(|edit| edit.address == *address) {
            Some(edit) => edit.value = value,
            None if is_edit => self.edits.push(Edit { address: address.clone(), value, base: saved.clone(), saved }),
            None => {}
        }
        self.apply();
    }

    /// Settles a conflict for the edit, if the file has a place for it.
    pub fn keep_edit(&mut self, address: &Address) {
        let edits = self.edits.iter_mut().filter(|edit| edit.address == *address && edit.saved != Held::Nowhere);
        edits.for_each(|edit| edit.base = edit.saved.clone());
    }

    /// Takes what the file holds now.
    pub fn merge(&mut self, bytes: Vec<u8>) {
        if bytes != self.saved.file.bytes {
            self.saved = Version::new(Encoded::new(bytes));
            self.edits.iter_mut().for_each(|edit| edit.saved = self.saved.outline.held(&edit.address));
            self.edits.retain(|edit| edit.saved != edit.value);
            self.apply();
        }
    }

    fn apply(&mut self) {
        self.edited = None;
        for Edit { address, value, .. } in &self.edits {
            let Version { file, outline } = self.current();
            if let Some(file) = rewrite(file, outline, address, value) {
                self.edited = Some(Version::new(file));
            }
        }
    }
}

/// A table, with another value at the end of a path through it.
fn with_part(whole: Literal, path: &[String], part: &Held) -> Literal {
    let (Literal::Table(mut entries), [name, rest @ ..]) = (whole.clone(), path) else { return whole };
    match (entries.iter().rposition(|entry| entry.name.as_ref() == Some(name)), rest, part) {
        (Some(at), [_, ..], _) => entries[at].value = with_part(entries[at].value.clone(), rest, part),
        (Some(at), [], Held::Literal(value)) => entries[at].value = value.clone(),
        (Some(at), [], _) => drop(entries.remove(at)),
        (None, [], Held::Literal(value)) => entries.push(Entry { name: Some(name.clone()), value: value.clone() }),
        (None, ..) => {}
    }
    Literal::Table(entries)
}
