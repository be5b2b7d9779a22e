//! One file, and the edits to it that have not been saved.
//!
//! The edits are a list, and each is applied to the script that the edit before it made. An edit of a value goes by its
//! address, and remembers what it replaced. An edit of structure is a patch of the text. So when the file changes under
//! them, both kinds still apply, unless the same value or the same text has been changed there too: a *conflict*.

use std::sync::Arc;

use super::{
    Address, Entry, Held, Literal, Script, Step,
    encoded::{Piece, Splice},
    layout::Layout,
    merge::{Hunk, differences, merge},
    rewrite::rewrite,
};

/// The label of a patch that was typed.
const TYPING: &str = "typing";

#[derive(Clone)]
pub enum Change {
    /// `value` is a literal, or says that the key is removed. `base` is what the script had when the edit was made.
    Value { address: Address, value: Held, base: Held },
    /// The hunks turn `before` into `after`.
    Patch { label: String, before: Arc<Script>, hunks: Vec<Hunk>, after: Arc<Script> },
}

/// A change, as it applies to a script.
pub struct Edit {
    pub change: Change,
    pub input: Arc<Script>,
    output: Arc<Script>,
    pub conflict: Option<Conflict>,
}

#[derive(Clone)]
pub struct Conflict {
    /// What the file has now in the same place.
    pub theirs: String,
    /// Whether the file still has a place for the edit.
    pub may_be_kept: bool,
}

impl Edit {
    fn new(change: Change, input: Arc<Script>) -> Arc<Self> {
        let (output, conflict) = match &change {
            Change::Value { address, value, base } => {
                let theirs = input.outline.held(address);
                let conflict = Conflict { theirs: theirs.to_string(), may_be_kept: theirs != Held::Nowhere };
                (rewrite(&input, address, value).map(Script::of), Some(conflict).filter(|_| theirs != *base))
            }
            Change::Patch { before, after, .. } if before.bytes() == input.bytes() => (Some(after.clone()), None),
            Change::Patch { before, hunks, .. } => {
                let (text, lost) = merge(before.text(), hunks, input.text());
                let Hunk { span, text } = Hunk::between(input.text(), &text);
                let merged = Script::of(input.file.spliced(&[Splice { span, piece: Piece::Text(text) }]));
                let may_be_kept = merged.outline.first_statement.is_some();
                let theirs = lost.iter().map(|hunk| hunk.text.trim()).collect::<Vec<_>>().join(" … ");
                let conflict = (!lost.is_empty() || !may_be_kept).then_some(Conflict { theirs, may_be_kept });
                (may_be_kept.then_some(merged), conflict)
            }
        };
        Arc::new(Self { change, output: output.unwrap_or_else(|| input.clone()), input, conflict })
    }

    fn address(&self) -> Option<&Address> {
        if let Change::Value { address, .. } = &self.change { Some(address) } else { None }
    }
}

/// A clone is cheap, and is how the history remembers a state.
#[derive(Clone)]
pub struct Document {
    pub(super) saved: Arc<Script>,
    /// In the order made. After the last patch, no edit is within another.
    edits: Vec<Arc<Edit>>,
    /// Whether a patch has moved or copied text since this was last cleared.
    pub(super) has_moved_text: bool,
}

impl Document {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { saved: Script::new(bytes), edits: Vec::new(), has_moved_text: false }
    }

    /// With the edits.
    pub fn script(&self) -> &Arc<Script> {
        self.edits.last().map_or(&self.saved, |edit| &edit.output)
    }

    pub(super) fn edits(&self) -> &[Arc<Edit>] {
        &self.edits
    }

    /// The number of the first edit after the last patch. Earlier edits can't change, since that patch depends on them.
    pub(super) fn first_open(&self) -> usize {
        self.edits.iter().rposition(|edit| edit.address().is_none()).map_or(0, |patch| patch + 1)
    }

    /// Gives a key a value, and makes any tables that are missing on the way to it. Giving a key back the value that it had
    /// ends its edit.
    pub fn set(&mut self, address: &Address, value: Held) {
        if let (Held::Nowhere, Held::Literal(part), Some((table, step @ Step::Name(_)))) =
            (self.script().outline.held(address), &value, address.split())
            && matches!(self.script().outline.held(&table), Held::Absent | Held::Nowhere)
        {
            let whole = with_part(Literal::list([]), std::slice::from_ref(step), &Held::Literal(part.clone()));
            return self.set(&table, Held::Literal(whole));
        }
        let first = self.first_open();
        for edit in &self.edits[first..] {
            if let Change::Value { address: outer, value: Held::Literal(whole), .. } = &edit.change
                && let Some(path @ [_, ..]) = address.within(outer)
            {
                let (outer, whole) = (outer.clone(), with_part(whole.clone(), path, &value));
                return self.set(&outer, Held::Literal(whole));
            }
        }
        let mut open = self.edits.split_off(first);
        open.retain(|edit| edit.address().and_then(|own| own.within(address)).is_none_or(<[Step]>::is_empty));
        let same = open.iter().position(|edit| edit.address() == Some(address));
        let later = open.split_off(same.unwrap_or(open.len()));
        self.extend(open);
        let before = self.script().outline.held(address);
        if value != before && matches!(value, Held::Literal(_) | Held::Absent) {
            let base = match later.first().map(|edit| &edit.change) {
                Some(Change::Value { base, .. }) => base.clone(),
                _ => before,
            };
            self.push(Change::Value { address: address.clone(), value, base });
        }
        // One value may have two addresses, as in a local table that has a `name`. The newer edit of the value stands.
        for edit in later.into_iter().skip(1) {
            let had_conflict = edit.conflict.is_some();
            self.extend([edit]);
            self.edits.pop_if(|edit| edit.conflict.is_some() && !had_conflict);
        }
    }

    /// What a key had before its edits, if it differs from that now and can be given that again.
    pub(super) fn before_edits(&self, address: &Address) -> Option<Held> {
        let first_open = self.first_open();
        // A patch may have renumbered the items of a list.
        let is_numbered = address.path.iter().any(|step| !matches!(step, Step::Name(_)));
        let reaches_it = |own: &Address| own.within(address).or(address.within(own)).is_some();
        let mut edits = self.edits.iter().enumerate().skip(if is_numbered { first_open } else { 0 });
        let (number, edit) = edits.find(|(_, edit)| edit.address().is_some_and(reaches_it))?;
        let held = edit.input.outline.held(address);
        let may_be_written = number >= first_open || !matches!(held, Held::Computed(_));
        (may_be_written && held != self.script().outline.held(address)).then_some(held)
    }

    /// Changes the text by the splices that `lay_out` makes. `label` says what is done, for the list of unsaved changes.
    pub(super) fn patch(&mut self, label: String, lay_out: impl FnOnce(&mut Layout)) {
        let before = self.script().clone();
        let mut layout = Layout::new(&before);
        lay_out(&mut layout);
        let splices = layout.finish();
        self.has_moved_text |= splices.iter().any(|splice| matches!(splice.piece, Piece::Copy(_)));
        let hunks = splices.iter().map(|splice| Hunk { span: splice.span.clone(), text: splice.text(before.text()) });
        let (hunks, after) = (hunks.collect(), Script::of(before.file.spliced(&splices)));
        self.push(Change::Patch { label, before, hunks, after });
        self.forget_edits_that_cancel();
    }

    /// Replaces the whole text, which is given with line feeds. The file keeps its line endings, and becomes UTF-8.
    /// Typing that follows typing is one patch.
    pub(super) fn retype(&mut self, text: &str) {
        let after = Script::new(text.replace('\n', Layout::new(self.script()).line_ending()));
        self.edits.pop_if(|edit| matches!(&edit.change, Change::Patch { label, .. } if label == TYPING));
        self.repeat(TYPING, [self.script().clone(), after], false);
    }

    /// Makes the change that led from `before` to `after`, to a script that may have moved on since.
    ///
    /// A change that moves text is one hunk. Line by line, it would keep the lines that two emitters have in common where
    /// they are, and someone else's change to such a line would go to the wrong emitter.
    pub(super) fn repeat(&mut self, label: &str, [before, after]: [Arc<Script>; 2], moves_text: bool) {
        let (old, new) = (before.text(), after.text());
        let hunks = if moves_text { vec![Hunk::between(old, new)] } else { differences(old, new) };
        self.push(Change::Patch { label: label.into(), before, hunks, after });
        self.forget_edits_that_cancel();
    }

    /// Settles a conflict for the edit of this number, if the file has a place for the edit.
    pub(super) fn keep_edit(&mut self, number: usize) {
        let Some(edit) = self.edits.get_mut(number) else { return };
        let Edit { input, output, conflict: Some(Conflict { may_be_kept: true, .. }), .. } = &**edit else { return };
        let change = match edit.change.clone() {
            Change::Value { address, value, .. } => {
                Change::Value { base: input.outline.held(&address), address, value }
            }
            Change::Patch { label, .. } => {
                let hunks = vec![Hunk::between(input.text(), output.text())];
                Change::Patch { label, before: input.clone(), hunks, after: output.clone() }
            }
        };
        *edit = Arc::new(Edit { change, input: input.clone(), output: output.clone(), conflict: None });
    }

    /// Takes back the edit of this number.
    pub(super) fn drop_edit(&mut self, number: usize) {
        let later = self.edits.split_off(number.min(self.edits.len()));
        self.extend(later.into_iter().skip(1));
    }

    /// Takes what the file holds now.
    pub(super) fn merge(&mut self, bytes: Vec<u8>) {
        if bytes == self.saved.bytes() {
            return;
        }
        let is_all_saved = bytes == self.script().bytes();
        self.saved = Script::new(bytes);
        for edit in std::mem::take(&mut self.edits).into_iter().filter(|_| !is_all_saved) {
            let is_in_file = matches!(&edit.change, Change::Value { address, value, .. }
                if self.script().outline.held(address) == *value);
            self.extend((!is_in_file).then_some(edit));
        }
    }

    fn push(&mut self, change: Change) {
        self.edits.push(Edit::new(change, self.script().clone()));
    }

    /// Adds edits that have been made before, and applies again those whose input has changed.
    fn extend(&mut self, edits: impl IntoIterator<Item = Arc<Edit>>) {
        for edit in edits {
            if Arc::ptr_eq(&edit.input, self.script()) { self.edits.push(edit) } else { self.push(edit.change.clone()) }
        }
    }

    fn forget_edits_that_cancel(&mut self) {
        if self.script().bytes() == self.saved.bytes() && self.edits.iter().all(|edit| edit.conflict.is_none()) {
            self.edits.clear();
        }
    }
}

/// A table, with another value at the end of a path through it.
fn with_part(whole: Literal, path: &[Step], part: &Held) -> Literal {
    let (Literal::Table(mut entries), [step, rest @ ..]) = (whole.clone(), path) else { return whole };
    let (name, found) = match step {
        Step::Name(name) => (Some(name.clone()), entries.iter().rposition(|entry| entry.name.as_ref() == Some(name))),
        Step::Item(number) => (None, (0..entries.len()).filter(|&at| entries[at].name.is_none()).nth(*number)),
        Step::Call(..) => return whole,
    };
    match (found, rest, part) {
        (Some(at), [_, ..], _) => entries[at].value = with_part(entries[at].value.clone(), rest, part),
        (Some(at), [], Held::Literal(value)) => entries[at].value = value.clone(),
        (Some(at), [], _) => drop(entries.remove(at)),
        (None, [], Held::Literal(value)) => entries.push(Entry { name, value: value.clone() }),
        (None, ..) => {}
    }
    Literal::Table(entries)
}
