//! Saving, and the questions that go with it: whether to change a shared module or save a script that doesn't load,
//! where to put a copy, and whether to quit with changes unsaved.

use std::path::Path;

use egui::{Context, RichText, TextEdit, Ui};

use super::{dialog, theme};
use crate::editor::{
    document::Unsaved,
    stage::{Review, Stage},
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
    has_conflict: bool,
}

enum Question {
    Quit,
    Confirm(Review),
    /// With the folder as it is typed.
    Copy(String),
}

impl Saving {
    /// Forgets why a save failed once that may no longer hold: after a conflict is settled, or when nothing is unsaved.
    pub fn follow(&mut self, stage: &Stage, unsaved: &[Unsaved]) {
        let has_conflict = unsaved.iter().any(|edit| edit.conflict.is_some());
        let is_settled = std::mem::replace(&mut self.has_conflict, has_conflict) && !has_conflict;
        self.failure.take_if(|_| is_settled || unsaved.is_empty() && stage.has_folder());
    }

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
        match stage.has_folder() {
            true => self.finish(stage.save()),
            false => self.question = Some(Question::Copy("effects".into())),
        }
    }

    fn finish(&mut self, saved: anyhow::Result<()>) {
        self.failure = saved.err().map(|error| format!("{error:#}"));
        match &self.failure {
            Some(failure) => log::error!("moonspark: {failure}"),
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
        let ((), is_dismissed) = dialog::show(context, |ui| match question {
            Question::Quit => self.ask_to_quit(ui, stage),
            Question::Confirm(review) => self.ask_to_confirm(ui, stage, review),
            Question::Copy(folder) => self.ask_for_folder(ui, stage, folder),
        });
        if is_dismissed {
            *self = Self::default();
        }
    }

    fn ask_to_quit(&mut self, ui: &mut Ui, stage: &Stage) {
        self.question = Some(Question::Quit);
        ui.heading("Save before quitting?");
        let changes: Vec<String> = stage.workspace.unsaved().into_iter().map(|edit| edit.subject).collect();
        ui.label(format!("These changes are not saved: {}.", brief_list(&changes)));
        match dialog::answers(ui, &["Save", "Quit without saving"], self.failure.as_deref()) {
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
            let unsaved = stage.workspace.unsaved().into_iter().filter(|edit| edit.file == *file);
            let edits: Vec<String> = unsaved.map(|edit| edit.subject).collect();
            ui.label(RichText::new(format!("Saving changes {} in {file}.", brief_list(&edits))).color(theme::WARNING));
            ui.label(format!("That changes every effect that uses the file. In this folder: {}.", brief_list(users)));
        }
        let label = if review.errors.is_empty() { "Save" } else { "Save anyway" };
        self.question = Some(Question::Confirm(review));
        if dialog::answers(ui, &[label], self.failure.as_deref()).is_some() {
            self.write(stage);
        }
    }

    fn ask_for_folder(&mut self, ui: &mut Ui, stage: &mut Stage, mut folder: String) {
        ui.heading("Save a copy");
        ui.label("This effect has no folder of its own. Your copy goes in this folder, with the files that it needs, and plays from there.");
        dialog::name_field(ui, TextEdit::singleline(&mut folder));
        let path = Path::new(".").join(folder.trim());
        ui.label(theme::note(std::path::absolute(path.join(stage.file())).unwrap_or_default().display().to_string()));
        self.question = Some(Question::Copy(folder));
        if dialog::answers(ui, &["Save"], self.failure.as_deref()).is_some() {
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
