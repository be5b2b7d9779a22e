//! Saving, and the questions that go with it: whether to change a shared module or save a script that doesn't load,
//! where to put a copy, and whether to quit with changes unsaved.

use std::path::Path;

use egui::{Button, Context, Event, Key, Modal, RichText, TextEdit, Ui};

use super::theme;
use crate::{
    logger,
    player::stage::{Review, Stage},
};

/// The most scripts, or errors, that a question names.
const MOST_NAMED: usize = 5;

#[derive(Default)]
pub struct Saving {
    question: Option<Question>,
    /// Whether to quit once nothing is unsaved.
    is_leaving: bool,
    pub has_quit: bool,
    /// Why the last save failed.
    pub failure: Option<String>,
}

enum Question {
    Quit,
    Confirm(Review),
    /// With the folder as it is typed.
    Copy(String),
}

impl Saving {
    pub fn is_asking(&self) -> bool {
        self.question.is_some()
    }

    pub fn save(&mut self, stage: &Stage) {
        self.failure = None;
        match stage.review_save() {
            Some(review) => self.question = Some(Question::Confirm(review)),
            None => self.write(stage),
        }
    }

    fn write(&mut self, stage: &Stage) {
        match &stage.workspace.folder {
            Some(folder) => self.finish(stage.save(folder)),
            None => self.question = Some(Question::Copy("effects".into())),
        }
    }

    fn finish(&mut self, saved: anyhow::Result<()>) {
        self.failure = saved.err().map(|error| format!("{error:#}"));
        match &self.failure {
            Some(failure) => logger::say(format_args!("moonspark: {failure}")),
            None => {
                self.question = None;
                self.has_quit = self.is_leaving;
            }
        }
    }

    pub fn quit(&mut self, stage: &Stage) {
        self.has_quit = stage.workspace.unsaved().is_empty();
        self.is_leaving = true;
        self.failure = None;
        self.question = Some(Question::Quit);
    }

    pub fn ask(&mut self, context: &Context, stage: &mut Stage) {
        let Some(question) = self.question.take() else { return };
        let modal = Modal::new(egui::Id::unique("question"))
            .frame(egui::Frame::popup(&context.global_style()).inner_margin(16));
        let shown = modal.show(context, |ui| {
            ui.set_width(340.0);
            ui.spacing_mut().item_spacing = [8.0, 10.0].into();
            match question {
                Question::Quit => self.ask_to_quit(ui, stage),
                Question::Confirm(review) => self.ask_to_confirm(ui, stage, review),
                Question::Copy(folder) => self.ask_for_folder(ui, stage, folder),
            }
        });
        if shown.should_close() {
            *self = Self::default();
        }
    }

    /// A row of buttons, the first of which Enter presses too. Gives the label of the one that was pressed.
    fn answers(&self, ui: &mut Ui, labels: &[&'static str]) -> Option<&'static str> {
        self.failure.iter().for_each(|failure| drop(ui.label(RichText::new(failure).color(theme::ERROR))));
        // An Enter that is held down must not answer the next question too.
        let is_enter =
            |event: &Event| matches!(event, Event::Key { key: Key::Enter, pressed: true, repeat: false, .. });
        let by_key = ui.input(|input| input.events.iter().any(is_enter)).then_some(labels[0]);
        let buttons = ui.horizontal(|ui| {
            let clicked =
                labels.iter().filter(|&&label| ui.add(Button::new(label).selected(label == labels[0])).clicked());
            let clicked: Vec<&str> = clicked.copied().collect();
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            clicked.first().copied()
        });
        buttons.inner.or(by_key)
    }

    fn ask_to_quit(&mut self, ui: &mut Ui, stage: &Stage) {
        self.question = Some(Question::Quit);
        ui.heading("Save before quitting?");
        let names: Vec<String> =
            stage.workspace.unsaved().iter().map(|unsaved| unsaved.0.address.to_string()).collect();
        ui.label(format!("You have changed {}.", names.join(", ")));
        match self.answers(ui, &["Save", "Quit without saving"]) {
            Some("Save") => self.save(stage),
            Some(_) => self.has_quit = true,
            None => {}
        }
    }

    fn ask_to_confirm(&mut self, ui: &mut Ui, stage: &Stage, review: Review) {
        ui.heading(if review.errors.is_empty() { "Change a shared file?" } else { "Save a script that doesn't load?" });
        for error in review.errors.iter().take(MOST_NAMED) {
            ui.label(RichText::new(error).color(theme::ERROR));
        }
        for (file, users) in &review.shared {
            let unsaved = stage.workspace.unsaved().into_iter().filter(|(key, _)| key.file == *file);
            let edits: Vec<String> = unsaved.map(|(key, _)| key.address.to_string()).collect();
            ui.label(RichText::new(format!("Saving changes {} in {file}.", brief_list(&edits))).color(theme::WARNING));
            ui.label(format!("That changes every effect that uses the file. In this folder: {}.", brief_list(users)));
        }
        let label = if review.errors.is_empty() { "Save" } else { "Save anyway" };
        self.question = Some(Question::Confirm(review));
        if self.answers(ui, &[label]).is_some() {
            self.write(stage);
        }
    }

    fn ask_for_folder(&mut self, ui: &mut Ui, stage: &mut Stage, mut folder: String) {
        ui.heading("Save a copy");
        ui.label("The gallery is built in. Your copy goes in this folder, with the files that it needs, and plays from there.");
        ui.add(TextEdit::singleline(&mut folder).desired_width(f32::INFINITY)).request_focus();
        let path = Path::new(".").join(folder.trim());
        ui.label(theme::note(std::path::absolute(path.join(&stage.name)).unwrap_or_default().display().to_string()));
        self.question = Some(Question::Copy(folder));
        if self.answers(ui, &["Save"]).is_some() {
            self.finish(stage.save_copy(&path));
        }
    }
}

fn brief_list(names: &[String]) -> String {
    match names.split_at_checked(MOST_NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
