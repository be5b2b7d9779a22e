//! The parts that the side panel is made of: headings, and rows with a name and a control.

use egui::{Align, Button, Label, Layout, Popup, PopupCloseBehavior, Response, RichText, ScrollArea, Sense, Ui, vec2};

use super::{
    controls::{self, Hints, Kind},
    editing::Editing,
    forms::Forms,
    theme::{self, Icon, note},
};
use crate::editor::document::{Key, Literal};

const NAME_WIDTH: f32 = 92.0;
const MENU_WIDTH: f32 = 470.0;
const MENU_NAME_WIDTH: f32 = 125.0;

pub struct Row<'a> {
    pub name: &'a str,
    pub is_marked: bool,
    pub tooltip: String,
    /// The icon of its button that opens a menu, if it has a menu.
    pub menu: Option<Icon>,
}

pub struct Shown<T> {
    pub menu: Option<Response>,
    pub inner: T,
    pub is_reverted: bool,
}

impl Row<'_> {
    pub fn show<T>(self, ui: &mut Ui, control: impl FnOnce(&mut Ui) -> T) -> Shown<T> {
        let along = Layout::left_to_right(Align::Center);
        let row = ui.horizontal_top(|ui| {
            let name_width = NAME_WIDTH.min(0.35 * ui.available_width());
            ui.allocate_ui_with_layout(vec2(name_width, theme::ROW), along, |ui| {
                ui.set_min_size(vec2(name_width, theme::ROW));
                let text = RichText::new(self.name).color(if self.is_marked { theme::UNSAVED } else { theme::TEXT });
                ui.add(Label::new(text).truncate().sense(Sense::hover())).on_hover_text(self.tooltip);
            });
            let size = vec2((ui.available_width() - 2.0 * theme::ICON - 7.0).max(1.0), theme::ROW);
            let inner = ui.allocate_ui_with_layout(size, along.with_main_wrap(true), |ui| {
                ui.set_min_size(size);
                control(ui)
            });
            ui.spacing_mut().item_spacing.x = 1.0;
            let menu = self.menu.map(|icon| theme::icon_button(ui, icon, &format!("Options of {}", self.name)));
            let is_reverted = self.is_marked && theme::revert_button(ui).clicked();
            Shown { menu, inner: inner.inner, is_reverted }
        });
        row.inner
    }
}

/// A heading, with a button that opens a menu of things to add under it.
pub fn heading(ui: &mut Ui, title: &str, adder: Option<&str>, menu: impl FnOnce(&mut Ui)) {
    ui.add_space(3.0);
    ui.horizontal(|ui| {
        ui.label(note(title.to_uppercase()).extra_letter_spacing(1.0));
        let Some(adder) = adder else { return };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add_space(theme::ICON);
            let button =
                ui.add(Button::new(note(format!("+ {adder}")).color(theme::ACCENT)).frame_when_inactive(false));
            Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
                let room = ui.ctx().content_rect().size();
                ui.set_width(MENU_WIDTH.min(0.9 * room.x));
                ScrollArea::vertical().min_scrolled_height(0.8 * room.y).max_height(0.8 * room.y).show(ui, menu);
            });
        });
    });
}

pub fn plain_heading(ui: &mut Ui, title: &str) {
    heading(ui, title, None, |_| {});
}

/// An item of a heading's menu: a name, with its help beside it. True if it is chosen.
pub fn menu_item(ui: &mut Ui, name: &str, help: &str) -> bool {
    let item = ui.add(Button::new(name).min_size(vec2(ui.available_width(), theme::ROW)));
    let beside = item.rect.with_min_x(item.rect.left() + MENU_NAME_WIDTH.max(8.0 * name.len() as f32));
    let galley = theme::one_line(ui, help, beside.width() - 4.0);
    let item = if galley.elided { item.on_hover_text(help) } else { item };
    ui.painter().galley(beside.left_center() - vec2(0.0, galley.size().y / 2.0), galley, theme::FAINT);
    if item.clicked() {
        ui.close();
    }
    item.clicked()
}

/// A row for what can only be looked at.
pub fn computed(ui: &mut Ui, name: &str, value: &str, place: &str) {
    let tooltip = format!("This is computed, at {place}. Change it in the script.");
    Row { name, is_marked: false, tooltip, menu: None }.show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(note(place));
            let value = Label::new(RichText::new(value).color(theme::FAINT)).truncate();
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(value));
        });
    });
}

/// A value that is written as a literal, or could be.
#[derive(Clone, Copy)]
pub struct ValueRow<'a> {
    pub name: &'a str,
    pub key: &'a Key,
    pub literal: &'a Literal,
    pub hints: Hints<'a>,
    pub help: &'a str,
    /// The line that gives the value. `None` if it is a default, which the script doesn't write.
    pub line: Option<u32>,
    /// The local that holds the value, if the key only names that local.
    pub local: Option<&'a Key>,
    /// The words for taking the key out of its table, if that may be done.
    pub removal: Option<&'a str>,
}

impl<'a> ValueRow<'a> {
    pub fn new(name: &'a str, key: &'a Key, literal: &'a Literal, hints: Hints<'a>) -> Self {
        Self { name, key, literal, hints, help: "", line: None, local: None, removal: None }
    }

    pub fn show(self, ui: &mut Ui, editing: &Editing) {
        let Self { name, literal, hints, .. } = self;
        let edited = self.local.unwrap_or(self.key);
        let place = match (self.local, self.line) {
            (Some(local), _) => format!("It is the local {}, which other keys may use too.", local.address),
            (None, Some(line)) => format!("Line {line}."),
            (None, None) => "This is the default.".into(),
        };
        let forms = Forms::of(self, editing);
        let marked = [self.key, edited].into_iter().find(|key| editing.is_unsaved(key));
        let units = if hints.is_angle { " The control is in degrees." } else { "" };
        let tooltip = format!("{}{units}\n{place}", self.help).trim().into();
        let row = Row { name, is_marked: marked.is_some(), tooltip, menu: forms.icon() };
        ui.push_id(self.key, |ui| {
            if self.line.is_none() {
                ui.visuals_mut().widgets.inactive.fg_stroke.color = theme::FAINT;
            }
            let shown = row.show(ui, |ui| {
                let new = self.control(ui, editing);
                self.local.iter().for_each(|local| drop(ui.label(note(local.address.to_string()))));
                new
            });
            editing.set(edited, shown.inner.or(controls::below(ui, literal, hints)));
            if let Some(button) = shown.menu {
                Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| forms.menu(ui));
            }
            marked.filter(|_| shown.is_reverted).into_iter().for_each(|key| editing.workspace.revert(key));
        });
    }

    fn control(self, ui: &mut Ui, editing: &Editing) -> Option<Literal> {
        match (self.hints.kind, self.literal) {
            (_, Literal::Call { function, args }) if function == "param" => {
                let name = args.first().and_then(Literal::as_text).unwrap_or_default();
                ui.label(RichText::new(format!("param {name}")).color(theme::ACCENT));
                None
            }
            (Kind::Texture | Kind::Image, _) => super::textures::control(ui, editing, self),
            (Kind::EmitterName(prefix), Literal::Text(name)) => {
                controls::choice(ui, name, &editing.names_in(prefix)).map(Literal::Text)
            }
            (Kind::Choice(choices), _) => controls::literal_choice(ui, self.literal, choices),
            (Kind::Colors, _) => controls::palette(ui, self.literal),
            _ => controls::beside(ui, self.literal, self.hints),
        }
    }
}
