//! The workspace and the effect, as one frame of the controls sees them.

use std::{cell::RefCell, sync::Arc};

use anyhow::Result;

use crate::{
    EmitterStats, Param,
    editor::{
        document::{Address, Document, Held, Key, Literal, Root, Script, Unsaved, Workspace},
        reference::behaviors::Finder,
        stage::Stage,
    },
    tools::{EmitterSource, Owner},
};

pub struct Editing {
    pub workspace: Arc<Workspace>,
    pub unsaved: Vec<Unsaved>,
    /// The path of the script that is open, and of its folder. The folder is empty, or ends in `/`.
    pub file: String,
    pub folder: String,
    pub emitters: Vec<Emitter>,
    pub params: Vec<Param>,
    pub outcome: RefCell<Outcome>,
}

/// What the controls have asked of the interface in this frame.
#[derive(Default)]
pub struct Outcome {
    /// The emitter to open, by its name in the statistics; or `Some(None)` to close the open emitter.
    pub selection: Option<Option<String>>,
    /// Why a change could not be made.
    pub failure: Option<String>,
}

/// An emitter, a beam or a canvas: what is playing, joined to where it is written.
pub struct Emitter {
    pub stats: EmitterStats,
    pub source: EmitterSource,
    /// The file of its call of `fx`.
    pub script: Arc<Script>,
    /// Its table. A table that a function builds has no key.
    pub key: Option<Key>,
}

/// The value of one of an emitter's keys.
pub struct Setting {
    /// Where to write another value. `None` if the value is computed.
    pub key: Option<Key>,
    /// `None` if the emitter lacks the key, or the value is computed and is no plain number.
    pub literal: Option<Literal>,
}

impl Setting {
    pub fn number(&self) -> Option<f64> {
        self.literal.as_ref()?.as_number()
    }

    /// The least and the greatest of a number or a range.
    pub fn ends(&self) -> Option<[f64; 2]> {
        match self.literal.as_ref().filter(|literal| literal.function() == Some("range")) {
            Some(range) => range.numbers()?.try_into().ok().map(|[a, b]: [f64; 2]| [a.min(b), a.max(b)]),
            None => self.number().map(|number| [number; 2]),
        }
    }
}

impl Emitter {
    pub fn root(&self) -> Option<&Root> {
        self.key.as_ref().map(|key| &key.address.root)
    }

    pub fn owner(&self) -> Owner {
        match (self.source.is_canvas, self.source.is_beam) {
            (true, _) => Owner::Canvas,
            (_, true) => Owner::Beam,
            _ => Owner::Emitter,
        }
    }

    /// What comes before its name in the statistics: empty, or the name of a child effect and a slash.
    pub fn prefix(&self) -> &str {
        self.stats.name.strip_suffix(&self.source.name).unwrap_or_default()
    }

    /// A key that names a file-level local stands for that local.
    pub fn setting(&self, name: &str) -> Setting {
        let outline = &self.script.outline;
        let key = self.key.as_ref().map(|table| table.join(name)).map(|key| {
            let local = outline.node(&key.address).and_then(|node| outline.local_named_by(node));
            Key { address: local.map_or(key.address, |local| Address::of(&local.root)), file: key.file }
        });
        let playing = self.source.keys.iter().find(|key| key.name == name);
        match key.as_ref().map(|key| outline.held(&key.address)) {
            Some(Held::Literal(literal)) if literal.function() != Some("param") => {
                Setting { key, literal: Some(literal) }
            }
            Some(Held::Absent) if playing.is_none() => Setting { key, literal: None },
            _ => Setting { key: None, literal: playing.and_then(|key| key.value.parse().ok()).map(Literal::Number) },
        }
    }
}

impl Editing {
    pub fn of(stage: &Stage) -> Self {
        let workspace = stage.workspace.clone();
        let emitter = |(stats, source): (EmitterStats, EmitterSource)| {
            let script = workspace.script(&source.location.file);
            let rooted = script.outline.emitter(&source.name, source.location.line);
            let key = rooted.map(|it| Key { file: source.location.file.clone(), address: Address::of(&it.root) });
            Emitter { stats, source, script, key }
        };
        let effect = stage.current();
        Self {
            emitters: effect
                .iter()
                .flat_map(|it| it.emitters().into_iter().zip(it.emitter_sources()))
                .map(emitter)
                .collect(),
            params: effect.map(|effect| effect.params().to_vec()).unwrap_or_default(),
            unsaved: workspace.unsaved(),
            file: stage.file(),
            folder: stage.catalog.path(""),
            outcome: RefCell::default(),
            workspace,
        }
    }

    /// The emitters of the effect, or of the child effect, that has this [prefix](Emitter::prefix).
    pub fn emitters_of<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a Emitter> {
        self.emitters.iter().filter(move |emitter| emitter.prefix() == prefix)
    }

    pub fn names_in(&self, prefix: &str) -> Vec<String> {
        self.emitters_of(prefix).map(|emitter| emitter.source.name.clone()).collect()
    }

    /// Whether a key differs from what its saved file has, and can be given that again.
    pub fn is_unsaved(&self, key: &Key) -> bool {
        !self.unsaved.is_empty() && self.workspace.saved_if_changed(key).is_some_and(|saved| saved != Held::Nowhere)
    }

    /// Says whether a function that one of a file's tables calls last is a behavior. The modules are read now, since the workspace is
    /// locked during an edit.
    pub fn behavior_test(&self, file: &str) -> impl Fn(&str) -> bool + use<> {
        let (finder, script) = (Finder { workspace: &self.workspace, file }, self.workspace.script(file));
        let last_items =
            script.outline.roots.iter().filter_map(|rooted| rooted.node.fields()?.last()?.value.invocation());
        let behaviors: Vec<String> =
            last_items.filter(|call| finder.called(&call.callee).is_some()).map(|call| call.callee.clone()).collect();
        move |callee| behaviors.iter().any(|behavior| behavior == callee)
    }

    pub fn set(&self, key: &Key, literal: Option<Literal>) {
        literal.into_iter().for_each(|literal| self.workspace.set(key, Held::Literal(literal)));
    }

    /// Makes a change as one step to undo, or tells the user why it can't. `action` follows "can't".
    pub fn edit<T>(&self, action: &str, file: &str, change: impl FnOnce(&mut Document) -> Result<T>) -> Option<T> {
        let outcome = self.workspace.edit(file, change);
        outcome.map_err(|error| self.outcome.borrow_mut().failure = Some(format!("Can't {action}: {error:#}."))).ok()
    }

    pub fn select(&self, name: Option<String>) {
        self.outcome.borrow_mut().selection = Some(name);
    }
}
