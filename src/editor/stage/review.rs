//! Finds what the user must be told before a save or a rename.

use std::collections::BTreeMap;

use super::Stage;
use crate::catalog::{Inputs, is_script};

#[derive(Debug, Default, PartialEq)]
pub struct Review {
    /// Each edited file that is not the open script, with the other scripts of the folder that read the file.
    pub shared: BTreeMap<String, Vec<String>>,
    /// Why effects that read an edited file would not load once it is saved.
    pub errors: Vec<String>,
}

impl Stage {
    /// A script that the effect reads, other than `file`, which asks for an emitter by this name; and the line where it does.
    pub fn other_file_naming(&self, emitter: &str, file: &str) -> Option<(String, u32)> {
        let scripts = Inputs::of(&self.catalog, &self.name, &self.options, None).paths.into_iter();
        scripts.filter(|path| path != file && is_script(path)).find_map(|path| {
            let outline = &self.workspace.script(&path).outline;
            // A script that makes an effect has its own emitters.
            let is_child = path != self.file() && outline.returned_effect().is_some();
            let line = outline.mentions_of(emitter).next().filter(|_| !is_child)?.1;
            Some((path, line))
        })
    }

    /// `None` if saving the edits needs no question.
    pub fn review_save(&self) -> Option<Review> {
        let (edited, open) = (self.edited_files(), self.file());
        let is_only_open = edited.iter().all(|file| *file == open);
        let mut names = if is_only_open { Vec::new() } else { self.catalog.effects_in_folder(&self.runtime) };
        names.retain(|name| *name != self.name);
        names.insert(0, self.name.clone());

        let mut review = Review::default();
        for name in names {
            let Inputs { paths, error } = Inputs::of(&self.catalog, &name, &self.options, None);
            let error = error.filter(|_| !paths.is_disjoint(&edited)).map(|error| error.to_string());
            review.errors.extend(error.filter(|error| !review.errors.contains(error)));
            // The gallery is saved as a copy, which changes nothing that another effect reads.
            if self.has_folder() {
                for file in
                    paths.intersection(&edited).filter(|&file| *file != open && *file != self.catalog.path(&name))
                {
                    review.shared.entry(file.clone()).or_default().push(name.clone());
                }
            }
        }
        (review != Review::default()).then_some(review)
    }
}
