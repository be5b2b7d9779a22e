//! The top of the side panel: the choice of effect, saving and undoing, and conflicts to settle.

use egui::{Align, Button, Frame, Label, Layout, Popup, PopupCloseBehavior, RichText, Ui};

use super::{
    rows::Editing,
    theme::{self, note},
};
use crate::{catalog, editor::Held, player::stage::Stage};

/// True if Save was clicked.
pub fn header(ui: &mut Ui, stage: &mut Stage, editing: &Editing) -> bool {
    let title = RichText::new(if stage.name.is_empty() { "No effects here yet" } else { catalog::stem(&stage.name) });
    let title = title.size(16.0).color(egui::Color32::WHITE);
    ui.allocate_ui_with_layout([ui.available_width(), 26.0].into(), Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_height(26.0);
        if stage.names.iter().any(|name| *name != stage.name) {
            let chooser = egui::ComboBox::from_id_salt("effects").width(ui.available_width()).height(stage.size[1]);
            chooser.truncate().selected_text(title).show_ui(ui, |ui| list(ui, stage));
        } else {
            ui.add(Label::new(title).truncate());
        }
    });
    let is_saved = ui.horizontal(|ui| buttons(ui, editing)).inner;
    conflicts(ui, editing);
    is_saved
}

fn list(ui: &mut Ui, stage: &mut Stage) {
    let is_chosen = |name: &&String| ui.selectable_label(**name == stage.name, catalog::stem(name)).clicked();
    let chosen: Vec<String> = stage.names.iter().filter(is_chosen).cloned().collect();
    chosen.into_iter().for_each(|name| stage.open(name));
}

fn buttons(ui: &mut Ui, editing: &Editing) -> bool {
    let Editing { workspace, unsaved } = editing;
    let save =
        Button::new(if workspace.folder.is_some() { "Save" } else { "Save a copy" }).selected(!unsaved.is_empty());
    let is_saved =
        ui.add_enabled(!unsaved.is_empty() || workspace.folder.is_none(), save).on_hover_text("Ctrl+S").clicked();
    let [can_undo, can_redo] = workspace.history();
    if ui.add_enabled(can_undo, Button::new("Undo")).on_hover_text("Ctrl+Z").clicked() {
        workspace.undo();
    }
    if ui.add_enabled(can_redo, Button::new("Redo")).on_hover_text("Ctrl+Shift+Z").clicked() {
        workspace.redo();
    }
    if !unsaved.is_empty() {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let count = ui.add(
                Button::new(RichText::new(format!("{} unsaved", unsaved.len())).color(theme::UNSAVED)).frame(false),
            );
            Popup::menu(&count).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| changes(ui, editing));
        });
    }
    is_saved
}

fn changes(ui: &mut Ui, editing: &Editing) {
    ui.set_max_width(420.0);
    for (key, edit) in &editing.unsaved {
        ui.horizontal(|ui| {
            if theme::revert_button(ui).on_hover_text(format!("Revert to {}", edit.saved)).clicked() {
                editing.workspace.revert(key);
            }
            ui.label(note(&key.file));
            ui.label(key.address.to_string());
            ui.add(Label::new(RichText::new(edit.value.to_string()).monospace()).truncate());
        });
    }
}

fn conflicts(ui: &mut Ui, editing: &Editing) {
    for (key, edit) in editing.unsaved.iter().filter(|unsaved| unsaved.1.conflicts()) {
        Frame::new().stroke((1.0, theme::WARNING)).corner_radius(4).inner_margin(6).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.label(RichText::new(format!("{} has changed in {} too.", key.address, key.file)).color(theme::WARNING));
            for (whose, value) in [("Yours", &edit.value), ("The file's", &edit.saved)] {
                ui.add(Label::new(RichText::new(format!("{whose}: {value}")).monospace()).selectable(true));
            }
            ui.horizontal(|ui| {
                if ui.add_enabled(edit.saved != Held::Nowhere, Button::new("Keep mine")).clicked() {
                    editing.workspace.keep_edit(key);
                }
                if ui.button("Use the file's").clicked() {
                    editing.workspace.revert(key);
                }
            });
        });
    }
}
