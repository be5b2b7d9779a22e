//! The top of the side panel: the choice of effect, the File menu, saving and undoing, and conflicts to settle.

use egui::{Align, Button, Frame, Label, Layout, Popup, PopupCloseBehavior, RichText, ScrollArea, Ui};

use super::{
    editing::Editing,
    sharing::Product,
    theme::{self, note},
};
use crate::{catalog, editor::stage::Stage};

/// The most characters that are shown of each side of a conflict.
const LONGEST_CONFLICT: usize = 300;

/// What has been chosen in the header.
pub enum Command {
    Save,
    Make(Product),
}

pub fn header(ui: &mut Ui, stage: &mut Stage, editing: &Editing) -> Option<Command> {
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
    let command = ui.horizontal(|ui| buttons(ui, stage, editing)).inner;
    conflicts(ui, editing);
    command
}

fn list(ui: &mut Ui, stage: &mut Stage) {
    let is_chosen = |name: &&String| ui.selectable_label(**name == stage.name, catalog::stem(name)).clicked();
    let chosen: Vec<String> = stage.names.iter().filter(is_chosen).cloned().collect();
    chosen.into_iter().for_each(|name| stage.open(name));
}

fn buttons(ui: &mut Ui, stage: &Stage, editing: &Editing) -> Option<Command> {
    let Editing { workspace, unsaved, .. } = editing;
    let mut command = None;
    Popup::menu(&ui.button("File")).show(|ui| {
        for (product, label) in Product::ALL {
            if ui.add_enabled(stage.effect.is_some() || product == Product::Effect, Button::new(label)).clicked() {
                command = Some(Command::Make(product));
            }
        }
    });
    let save = Button::new(if stage.has_folder() { "Save" } else { "Save a copy" }).selected(!unsaved.is_empty());
    if ui.add_enabled(!unsaved.is_empty() || !stage.has_folder(), save).on_hover_text("Ctrl+S").clicked() {
        command = Some(Command::Save);
    }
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
    command
}

fn changes(ui: &mut Ui, editing: &Editing) {
    ui.set_max_width(420.0);
    ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
        for edit in &editing.unsaved {
            ui.horizontal(|ui| {
                if !edit.may_be_dropped {
                    ui.add_space(theme::ICON + ui.spacing().item_spacing.x);
                } else if theme::revert_button(ui).clicked() {
                    editing.workspace.drop_edit(edit);
                }
                ui.label(note(&edit.file));
                ui.label(&edit.subject);
                for (_, value) in edit.value.iter() {
                    ui.add(Label::new(RichText::new(value.to_string()).monospace()).truncate());
                }
            });
        }
    });
}

/// Shows the first conflict. Settling it may settle or bring others, since later edits build on it.
fn conflicts(ui: &mut Ui, editing: &Editing) {
    let Some((edit, conflict)) = editing.unsaved.iter().find_map(|edit| Some((edit, edit.conflict.as_ref()?))) else {
        return;
    };
    let (subject, mine) = match &edit.value {
        Some((_, value)) => (edit.subject.clone(), value.to_string()),
        None => ("The same text".into(), edit.subject.clone()),
    };
    Frame::new().stroke((1.0, theme::WARNING)).corner_radius(4).inner_margin(6).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.label(RichText::new(format!("{subject} has changed in {} too.", edit.file)).color(theme::WARNING));
        for (whose, value) in [("Yours", &mine), ("The file's", &conflict.theirs)] {
            let value = crate::tools::printable(value, LONGEST_CONFLICT);
            ui.add(Label::new(RichText::new(format!("{whose}: {value}")).monospace()).selectable(true));
        }
        ui.horizontal(|ui| {
            if ui.add_enabled(conflict.may_be_kept, Button::new("Keep mine")).clicked() {
                editing.workspace.keep_edit(edit);
            }
            if ui.button("Use the file's").clicked() {
                editing.workspace.drop_edit(edit);
            }
        });
    });
}
