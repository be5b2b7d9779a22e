//! Errors, warnings, what the script prints, and its signals.

use egui::{Color32, Label, RichText, ScrollArea, Ui};

use super::theme::{self, note};
use crate::{
    Diagnostic,
    editor::stage::{PRINTED, Stage},
};

/// The outcome of something that the user did.
pub struct Notice {
    pub text: String,
    pub is_failure: bool,
}

impl Notice {
    pub fn failure(text: String) -> Self {
        Self { text, is_failure: true }
    }

    pub fn success(text: String) -> Self {
        Self { text, is_failure: false }
    }
}

/// Lies over the top of the stage, even with the controls hidden: otherwise a save would seem to do nothing.
pub fn errors(ui: &Ui, area: egui::Rect, stage: &Stage, notice: Option<&Notice>) {
    if stage.error.is_none() && notice.is_none() {
        return;
    }
    let is_bad = stage.error.is_some() || notice.is_some_and(|notice| notice.is_failure);
    let frame =
        theme::panel().fill(if is_bad { Color32::from_rgba_premultiplied(36, 16, 18, 240) } else { theme::SELECTED });
    egui::Area::new(egui::Id::unique("errors")).fixed_pos(area.min).constrain(false).show(ui.ctx(), |ui| {
        frame.show(ui, |ui| {
            ui.set_width((area.width() - frame.total_margin().sum().x).max(1.0));
            let most = 0.5 * area.height();
            ScrollArea::both().auto_shrink([false, true]).min_scrolled_height(most).max_height(most).show(ui, |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
                if let Some(Notice { text, is_failure }) = notice {
                    ui.label(RichText::new(text).color(if *is_failure { theme::ERROR } else { theme::TEXT }));
                }
                stage.error.iter().for_each(|error| error_with_excerpt(ui, error));
            });
        });
    });
}

fn error_with_excerpt(ui: &mut Ui, error: &Diagnostic) {
    ui.label(RichText::new(error.to_string()).color(theme::ERROR));
    if let Some(excerpt) = error.excerpt() {
        // Its first line is only a margin.
        let excerpt = excerpt.split_once('\n').map_or(&*excerpt, |(_, rest)| rest);
        ui.add(Label::new(RichText::new(excerpt).monospace()).extend());
    }
}

/// A titled list that follows its end.
pub fn log(ui: &mut Ui, title: &str, lines: &[RichText], if_empty: &str) {
    ui.label(note(title).extra_letter_spacing(1.0));
    ScrollArea::vertical().id_salt(title).auto_shrink(false).min_scrolled_height(0.0).stick_to_bottom(true).show(
        ui,
        |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
                lines.iter().for_each(|line| drop(ui.add(Label::new(line.clone().monospace()).selectable(true))));
                if lines.is_empty() {
                    ui.label(note(if_empty).color(theme::FAINT.gamma_multiply(0.6)));
                }
            });
        },
    );
}

pub fn messages(ui: &mut Ui, warnings: &[Diagnostic]) {
    let mut lines: Vec<RichText> = PRINTED.lock().iter().map(RichText::new).collect();
    lines.extend(warnings.iter().map(|warning| RichText::new(warning.to_string()).color(theme::WARNING)));
    log(ui, "MESSAGES", &lines, "Warnings, and what the script prints.");
}

pub fn signals(ui: &mut Ui, stage: &Stage) {
    log(ui, "SIGNALS", &stage.signals.iter().map(|signal| RichText::new(&signal.1)).collect::<Vec<_>>(), "");
}
