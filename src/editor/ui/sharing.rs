//! The dialogs that make new files: an empty effect, a GIF, a sheet and a pack.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use egui::{Context, DragValue, Grid, ProgressBar, TextEdit, Ui};

use super::{dialog, theme};
use crate::{
    catalog,
    editor::{Export, ExportKind, Exporting, stage::Stage},
    recording,
};

/// A file that the editor makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    /// The script of an empty effect.
    Effect,
    /// An animated GIF.
    Gif,
    /// A flipbook.
    Sheet,
    /// A zip of the script and the files that it reads.
    Pack,
}

impl Product {
    /// Each with its item of the File menu.
    pub(super) const ALL: [(Self, &str); 4] = [
        (Self::Effect, "New effect"),
        (Self::Gif, "Export a GIF"),
        (Self::Sheet, "Export a sheet"),
        (Self::Pack, "Pack into a zip"),
    ];

    fn ending(self) -> &'static str {
        match self {
            Self::Effect => "lua",
            Self::Gif => "gif",
            Self::Sheet => "png",
            Self::Pack => "zip",
        }
    }
}

pub struct Sharing {
    product: Product,
    /// Whether the file goes to a browser's downloads, and so has no folder.
    is_download: bool,
    /// The file's name, as it is typed.
    name: String,
    export: Export,
    under_way: Option<Box<dyn Exporting>>,
    failure: Option<String>,
}

/// How a dialog has ended.
pub enum Ending {
    Cancelled,
    /// With what to tell the user.
    Made(Option<String>),
}

impl Sharing {
    pub fn new(product: Product, stage: &Stage, is_download: bool) -> Self {
        let mut options = stage.options();
        let (kind, scale) =
            if product == Product::Sheet { (ExportKind::Sheet([8, 4]), 0.25) } else { (ExportKind::Gif, 0.5) };
        if product == Product::Sheet {
            options.size = [512; 2];
        }
        let stem = if product == Product::Effect { "untitled" } else { catalog::stem(&stage.name) };
        let suffix = if product == Product::Sheet { "_sheet" } else { "" };
        let export = Export { path: PathBuf::new(), kind, options, seconds: 2.0, scale, loops: false };
        let name = format!("{stem}{suffix}.{}", product.ending());
        Self { product, is_download, name, export, under_way: None, failure: None }
    }

    /// A name is taken from the script's folder; or if there is none, from the current folder.
    fn path(&self, stage: &Stage) -> PathBuf {
        let folder =
            stage.catalog.root.as_ref().map_or(Path::new(".").into(), |root| root.join(stage.catalog.path("")));
        let (name, ending) = (self.name.trim(), format!(".{}", self.product.ending()));
        let name = if name.to_lowercase().ends_with(&ending) { name.into() } else { format!("{name}{ending}") };
        if self.is_download {
            return name.into();
        }
        let path = folder.join(name);
        std::path::absolute(&path).unwrap_or(path)
    }

    pub fn show(&mut self, context: &Context, stage: &mut Stage) -> Option<Ending> {
        let (ending, is_dismissed) = dialog::show(context, |ui| {
            ui.heading(Product::ALL.iter().find(|item| item.0 == self.product).map_or("", |item| item.1));
            let outcome = match self.under_way.as_mut() {
                Some(exporting) => {
                    ui.horizontal(|ui| (ui.spinner(), ui.label("Recording…")));
                    exporting
                        .progress()
                        .into_iter()
                        .for_each(|share| _ = ui.add(ProgressBar::new(share).show_percentage()));
                    dialog::answers(ui, &[], None);
                    exporting.outcome().inspect(|_| self.under_way = None)
                }
                None => self.form(ui, stage),
            };
            self.failure =
                outcome.as_ref().map_or(self.failure.take(), |it| it.as_ref().err().map(|error| format!("{error:#}")));
            outcome?.ok()?;
            let written = (self.product != Product::Effect).then(|| self.path(stage));
            written.iter().for_each(|path| log::info!("wrote {}", path.display()));
            let verb = if self.is_download { "Downloaded" } else { "Wrote" };
            Some(Ending::Made(written.map(|path| format!("{verb} {}", path.display()))))
        });
        ending.or(is_dismissed.then_some(Ending::Cancelled))
    }

    /// Gives the outcome once the file has been made, or has failed.
    fn form(&mut self, ui: &mut Ui, stage: &mut Stage) -> Option<Result<()>> {
        match self.product {
            Product::Effect => _ = ui.label("It starts empty, beside this effect."),
            Product::Pack => _ = ui.label("The zip holds the script with your edits, and every file that it reads."),
            Product::Gif | Product::Sheet => self.settings(ui),
        }
        dialog::name_field(ui, TextEdit::singleline(&mut self.name));
        if self.product != Product::Effect && !self.is_download {
            ui.label(theme::note(self.path(stage).display().to_string()));
        }
        let label = match self.product {
            Product::Effect => "Create",
            _ if self.is_download => "Download",
            _ => "Write",
        };
        dialog::answers(ui, &[label], self.failure.as_deref())?;
        self.export.path = self.path(stage);
        match self.product {
            Product::Effect => Some(stage.new_effect(&self.name)),
            Product::Pack => Some(stage.write_pack(&self.export.path)),
            Product::Gif | Product::Sheet => self.start(stage).err().map(Err),
        }
    }

    fn start(&mut self, stage: &Stage) -> Result<()> {
        ensure!(self.is_download || !self.name.contains('%'), "a name with % in it would make numbered frames");
        self.under_way = Some(stage.export(&self.export)?);
        Ok(())
    }

    fn settings(&mut self, ui: &mut Ui) {
        let Export { kind, options, seconds, scale, loops, .. } = &mut self.export;
        let row = |ui: &mut Ui, name: &str, controls: &mut dyn FnMut(&mut Ui)| {
            ui.label(name);
            ui.horizontal(controls);
            ui.end_row();
        };
        let pair = |ui: &mut Ui, pair: &mut [u32; 2], most: u32| {
            pair.iter_mut().for_each(|side| _ = ui.add(DragValue::new(side).range(1..=most)));
        };
        Grid::new("settings").spacing([12.0, 6.0]).show(ui, |ui| {
            row(ui, "Length", &mut |ui| {
                ui.add(DragValue::new(seconds).range(0.05..=60.0).speed(0.02).suffix(" s"));
                ui.checkbox(loops, "Loop with no seam").on_hover_text("For an effect that plays on");
            });
            row(ui, "Area", &mut |ui| pair(ui, &mut options.size, 8192));
            row(ui, "Scale", &mut |ui| {
                ui.add(DragValue::new(scale).range(0.02..=4.0).speed(0.005).suffix("×"));
                let [width, height] = recording::picture_size(options.size, *scale);
                ui.label(theme::note(format!("{width} × {height} px a frame")));
            });
            if let ExportKind::Sheet(grid) = kind {
                row(ui, "Columns, rows", &mut |ui| pair(ui, grid, 64));
            }
        });
    }
}
