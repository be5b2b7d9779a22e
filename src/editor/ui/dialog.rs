//! What the editor's dialogs share. They are drawn in its own window, so they work wherever the editor does.

use egui::{Button, Context, Event, Key, Modal, RichText, TextEdit, Ui};

use super::theme;

const WIDTH: f32 = 340.0;
const MARGIN: i8 = 16;

/// Gives what `contents` gives, and whether the user has dismissed the dialog.
pub fn show<T>(context: &Context, contents: impl FnOnce(&mut Ui) -> T) -> (T, bool) {
    let frame = egui::Frame::popup(&context.global_style()).inner_margin(MARGIN);
    let shown = Modal::new(egui::Id::unique("question")).frame(frame).show(context, |ui| {
        ui.set_width(WIDTH.min(context.content_rect().width() - 3.0 * f32::from(MARGIN)).max(1.0));
        ui.spacing_mut().item_spacing = [8.0, 10.0].into();
        contents(ui)
    });
    let is_dismissed = shown.should_close();
    (shown.inner, is_dismissed)
}

/// A field for a file's name, which has the keyboard unless another control has taken it.
pub fn name_field(ui: &mut Ui, field: TextEdit) {
    let mut output = field.desired_width(f32::INFINITY).show(ui);
    if ui.memory(|memory| memory.focused().is_none()) && !ui.input(|input| input.pointer.any_down()) {
        output.response.request_focus();
        super::controls::select_all(ui, &mut output);
    }
    output.response.response.accessible_name("Name");
}

/// A row of buttons and Cancel, under any failure. Gives the label of the button that was pressed. Enter presses the first.
pub fn answers(ui: &mut Ui, labels: &[&'static str], failure: Option<&str>) -> Option<&'static str> {
    failure.into_iter().for_each(|failure| drop(ui.label(RichText::new(failure).color(theme::ERROR))));
    // An Enter that is held down must not answer the next question too.
    let is_enter = |event: &Event| matches!(event, Event::Key { key: Key::Enter, pressed: true, repeat: false, .. });
    let by_key = labels.first().copied().filter(|_| ui.input(|input| input.events.iter().any(is_enter)));
    let buttons = ui.horizontal(|ui| {
        let clicked = labels.iter().filter(|&&label| ui.add(Button::new(label).selected(label == labels[0])).clicked());
        let clicked: Vec<&str> = clicked.copied().collect();
        if ui.button("Cancel").clicked() {
            ui.close();
        }
        clicked.first().copied()
    });
    buttons.inner.or(by_key)
}
