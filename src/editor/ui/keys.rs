//! The keys of an emitter, in the manual's groups, and the keys of the tables within it.

use egui::{Popup, Ui};

use super::{
    controls::Hints,
    editing::{Editing, Emitter},
    rows::{Row, ValueRow, computed, heading, menu_item},
    theme::{Icon, note},
};
use crate::{
    editor::{
        document::{Address, Field, Form, Held, Key, Literal, Step},
        reference::manual,
    },
    tools::{Guide, Owner, guides},
};

const REMOVAL: &str = "Remove this key";

/// One table of an emitter's keys.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub editing: &'a Editing,
    pub emitter: &'a Emitter,
    /// For `attrs` and `maps` there is none.
    pub owner: Option<Owner>,
    /// What the names of its keys start with, among the keys of the emitter's source.
    pub prefix: &'a str,
    /// Where it is written. A table that a function builds has no key.
    pub table: Option<&'a Key>,
}

impl Keys<'_> {
    /// Shows the emitter's own keys under the manual's headings. `first` is the first row of the first group.
    pub fn show_groups(self, ui: &mut Ui, first: impl Fn(&mut Ui)) {
        let own = match self.owner {
            Some(Owner::Canvas) => "Canvas",
            Some(Owner::Beam) => "Beam",
            _ => "Emitter",
        };
        let groups = manual::groups(own);
        for group in if own == "Canvas" { &groups[..1] } else { &groups } {
            let is_in_group = |name: &str| name != "name" && (own == "Canvas" || manual::group_of(name, own) == *group);
            self.adder(ui, group, &is_in_group);
            if *group == own {
                first(ui);
            }
            self.rows(ui, &is_in_group);
        }
    }

    fn fields(&self) -> &[Field] {
        self.table.map_or(&[], |table| self.emitter.script.outline.fields(&table.address))
    }

    fn help(&self, name: &str) -> &'static str {
        self.owner.map_or("", |owner| manual::help(manual::class_of(owner), name))
    }

    /// The keys that the table has: those that are written in it, those that it is given elsewhere, and those just removed.
    fn names(&self) -> Vec<&str> {
        let written = self.fields().iter().filter_map(|field| field.name.as_deref());
        let given = self.emitter.source.keys.iter().filter_map(|key| key.name.strip_prefix(self.prefix));
        let removed = self.editing.unsaved.iter().filter_map(|edit| {
            let (table, (address, value)) = self.table.filter(|it| it.file == edit.file).zip(edit.value.as_ref())?;
            let [Step::Name(name)] = address.within(&table.address)? else { return None };
            (*value == Held::Absent && self.editing.is_unsaved(&table.join(name.as_str()))).then_some(name.as_str())
        });
        let mut names = Vec::new();
        for name in written.chain(given).chain(removed).filter(|name| !name.is_empty() && !name.contains('.')) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        if self.prefix.is_empty() {
            names.sort_by_key(|name| manual::rank_in_emitter(name).unwrap_or(usize::MAX));
        }
        names
    }

    fn rows(self, ui: &mut Ui, is_wanted: &dyn Fn(&str) -> bool) {
        let guides = self.owner.map(guides).unwrap_or_default();
        for name in self.names().into_iter().filter(|name| is_wanted(name)) {
            let key = self.table.map(|table| table.join(name));
            match (key, self.fields().iter().rfind(|field| field.name.as_deref() == Some(name))) {
                (Some(key), Some(field)) => self.field(ui, &key, field, guides.iter().find(|guide| guide.name == name)),
                (Some(key), None) if self.editing.is_unsaved(&key) => {
                    let tooltip = "It will be removed from the script.".into();
                    let row = Row { name, is_marked: true, tooltip, menu: None };
                    if ui.push_id(&key, |ui| row.show(ui, |ui| ui.label(note("removed")))).inner.is_reverted {
                        self.editing.workspace.revert(&key);
                    }
                }
                _ => self.computed(ui, name, None),
            }
        }
    }

    fn computed(self, ui: &mut Ui, name: &str, line: Option<u32>) {
        let source = &self.emitter.source;
        let known = source.keys.iter().find(|key| key.name.strip_prefix(self.prefix) == Some(name));
        let place = match known.filter(|key| key.location.file != source.location.file) {
            Some(key) => format!("{}:{}", key.location.file, key.location.line),
            None => format!("line {}", line.or(known.map(|key| key.location.line)).unwrap_or(source.location.line)),
        };
        computed(ui, name, known.map_or("computed", |key| &key.value), &place);
    }

    fn field(self, ui: &mut Ui, key: &Key, field: &Field, guide: Option<&Guide>) {
        let name = field.name.as_deref().unwrap_or_default();
        let owner = Owner::within(name);
        let is_nested = self.prefix.is_empty() && (owner.is_some() || matches!(name, "attrs" | "maps"));
        if is_nested && matches!(field.value.form, Form::Table(_)) {
            let prefix = &format!("{name}.");
            return Keys { owner, prefix, table: Some(key), ..self }.show_nested(ui, name, self.help(name));
        }
        let outline = &self.emitter.script.outline;
        let Some(literal) = &outline.resolve(&field.value).literal() else {
            return self.computed(ui, name, Some(field.line));
        };
        let local = outline.local_named_by(&field.value);
        let local = local.map(|local| Key { file: key.file.clone(), address: Address::of(&local.root) });
        let hints = guide.map_or(if self.prefix == "maps." { Hints::IMAGE } else { Hints::NONE }, Hints::of);
        let row = ValueRow::new(name, key, literal, hints);
        ValueRow {
            help: self.help(name),
            line: Some(field.line),
            local: local.as_ref(),
            removal: Some(REMOVAL),
            ..row
        }
        .show(ui, self.editing);
    }

    fn show_nested(self, ui: &mut Ui, name: &str, help: &str) {
        let Some(key) = self.table else { return };
        let row = Row { name, is_marked: self.editing.is_unsaved(key), tooltip: help.into(), menu: Some(Icon::More) };
        let shown = ui.push_id(key, |ui| row.show(ui, |_| {})).inner;
        if shown.is_reverted {
            self.editing.workspace.revert(key);
        }
        for button in shown.menu.iter() {
            Popup::menu(button).show(|ui| {
                for guide in self.absent(&|_| true) {
                    if ui.button(format!("Add {}", guide.name)).on_hover_text(self.help(guide.name)).clicked() {
                        self.editing.set(&key.join(guide.name), Literal::parse(&guide.start));
                    }
                }
                ui.separator();
                if ui.button(REMOVAL).clicked() {
                    self.editing.workspace.set(key, Held::Absent);
                }
            });
        }
        ui.indent(key, |ui| self.rows(ui, &|_| true));
    }

    /// The keys that can be added, in the manual's order.
    fn absent(&self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Guide> {
        let has = |name: &str| {
            self.fields().iter().any(|field| field.name.as_deref() == Some(name))
                || self.emitter.source.has_key(&format!("{}{name}", self.prefix))
        };
        let mut absent = self.owner.map(guides).unwrap_or_default();
        absent.retain(|guide| is_wanted(guide.name) && !has(guide.name));
        absent.sort_by_key(|guide| manual::rank_in_emitter(guide.name));
        absent
    }

    fn adder(self, ui: &mut Ui, group: &str, is_wanted: &dyn Fn(&str) -> bool) {
        heading(ui, group, self.table.map(|_| "Add a key"), |ui| {
            for (guide, table) in self.absent(is_wanted).iter().zip(self.table.into_iter().cycle()) {
                if menu_item(ui, guide.name, self.help(guide.name)) {
                    self.editing.set(&table.join(guide.name), Literal::parse(&guide.start));
                }
            }
        });
    }
}
