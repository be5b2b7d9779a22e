//! A row of the panel: a name, a control, and the mark of a change that isn't saved.

use egui::{Align, Label, Layout, Popup, RichText, Sense, Ui, vec2};

use super::{
    controls::{self, Hints},
    theme::{self, note},
};
use crate::editor::{Edit, Held, Key, Literal, Workspace};

const NAME_WIDTH: f32 = 100.0;
const MARK_WIDTH: f32 = 22.0;

/// The workspace, as one frame of the panel sees it.
pub struct Editing<'a> {
    pub workspace: &'a Workspace,
    pub unsaved: Vec<(Key, Edit)>,
}

pub struct Row<'a> {
    pub name: &'a str,
    pub is_marked: bool,
    pub tooltip: String,
}

pub struct Shown<T> {
    pub name: egui::Response,
    pub inner: T,
    pub is_reverted: bool,
}

impl Row<'_> {
    pub fn show<T>(self, ui: &mut Ui, control: impl FnOnce(&mut Ui) -> T) -> Shown<T> {
        let along = Layout::left_to_right(Align::Center);
        let row = ui.horizontal_top(|ui| {
            let name_width = NAME_WIDTH.min(0.35 * ui.available_width());
            let name = ui.allocate_ui_with_layout(vec2(name_width, theme::ROW), along, |ui| {
                ui.set_min_size(vec2(name_width, theme::ROW));
                let text = RichText::new(self.name).color(if self.is_marked { theme::UNSAVED } else { theme::TEXT });
                ui.add(Label::new(text).truncate().sense(Sense::click())).on_hover_text(self.tooltip)
            });
            let size = vec2((ui.available_width() - MARK_WIDTH).max(1.0), theme::ROW);
            let inner = ui.allocate_ui_with_layout(size, along.with_main_wrap(true), |ui| {
                ui.set_min_size(size);
                control(ui)
            });
            let is_reverted =
                self.is_marked && theme::revert_button(ui).on_hover_text("Not saved. Click to revert.").clicked();
            Shown { name: name.inner, inner: inner.inner, is_reverted }
        });
        row.inner
    }
}

/// A row for what can only be looked at.
pub fn computed(ui: &mut Ui, name: &str, value: &str, place: &str) {
    let tooltip = format!("This is computed, at {place}. Change it in the script.");
    Row { name, is_marked: false, tooltip }.show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(note(place));
            let value = Label::new(RichText::new(value).color(theme::FAINT)).truncate();
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(value));
        });
    });
}

/// A value that is written as a literal.
pub struct LiteralRow<'a> {
    pub name: &'a str,
    pub key: &'a Key,
    pub literal: &'a Literal,
    pub line: u32,
    pub hints: Hints<'a>,
}

impl Editing<'_> {
    /// Whether it, or anything that it is within, has an edit.
    pub fn is_unsaved(&self, key: &Key) -> bool {
        self.unsaved.iter().any(|(edited, _)| edited.file == key.file && key.address.within(&edited.address).is_some())
    }

    pub fn set(&self, key: &Key, literal: Option<Literal>) {
        literal.into_iter().for_each(|literal| self.workspace.set(key, Held::Literal(literal)));
    }

    /// `menu` fills what a click on its name opens.
    pub fn literal(&self, ui: &mut Ui, row: LiteralRow, menu: Option<&dyn Fn(&mut Ui)>) {
        let LiteralRow { name, key, literal, line, hints } = row;
        ui.push_id(key, |ui| {
            let tooltip = format!("Line {line}{}", if menu.is_some() { ". Click for other forms." } else { "" });
            let shown = Row { name, is_marked: self.is_unsaved(key), tooltip }
                .show(ui, |ui| controls::beside(ui, literal, hints));
            self.set(key, shown.inner.or(controls::below(ui, literal, hints)));
            menu.into_iter().for_each(|menu| drop(Popup::menu(&shown.name).show(menu)));
            if shown.is_reverted {
                self.workspace.revert(key);
            }
        });
    }

    /// A row for each key that has been removed from a table.
    pub fn removed(&self, ui: &mut Ui, table: &Key) {
        for (key, _) in self.unsaved.iter().filter(|(key, edit)| key.file == table.file && edit.value == Held::Absent) {
            let Some([name]) = key.address.within(&table.address) else { continue };
            let row = Row { name, is_marked: true, tooltip: "It will be removed from the script.".into() };
            if row.show(ui, |ui| ui.label(note("removed"))).is_reverted {
                self.workspace.revert(key);
            }
        }
    }
}
