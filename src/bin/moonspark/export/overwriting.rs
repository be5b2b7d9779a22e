//! Keeps `render` from replacing a file that an effect reads.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use moonspark::{
    catalog::{Catalog, Inputs},
    recording,
};

use super::Job;
use crate::{args::Render, file_finder::FileFinder};

/// # Errors
/// If a job would write to a file that one of the effects reads, or that a script near the effects or the output reads.
pub fn refuse_inputs(catalog: &Catalog, args: &Render, jobs: &[Job]) -> Result<()> {
    let mut finder = FileFinder::default();
    let outputs = jobs.iter().flat_map(|job| job.files(args));
    let replaced: HashMap<_, _> = outputs.filter_map(|output| Some((finder.identify(&output)?, output))).collect();
    if replaced.is_empty() {
        return Ok(());
    }
    let existing: Vec<PathBuf> = replaced.values().filter_map(|output| finder.find(output)).collect();
    let seconds = args.time + if args.loops { recording::LONGEST_EXTRA } else { 0.0 };
    let mut refuse = |catalog: &Catalog, scripts: Vec<String>| {
        let Some(root) = &catalog.root else { return Ok(()) };
        for script in scripts {
            for input in Inputs::of(catalog, &script, &args.shared.options(), Some(seconds)).paths {
                if let Some(output) = finder.identify(&root.join(&input)).and_then(|file| replaced.get(&file)) {
                    bail!(
                        "can't write {}: {} reads that file, as '{input}'. Nothing was written; give -o another name",
                        output.display(),
                        catalog.describe(&script)
                    );
                }
            }
        }
        Ok(())
    };

    let rendered: Vec<String> = jobs.iter().map(|job| job.script.clone()).collect();
    let others = catalog.scripts_in_folder().into_iter().filter(|script| !rendered.contains(script));
    refuse(catalog, rendered.iter().cloned().chain(others).collect())?;

    let real = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
    let mut seen = HashSet::from([catalog.root.as_ref().and_then(|root| real(&root.join(catalog.path(""))))]);
    for folder in catalog.root.iter().cloned().chain(existing.iter().flat_map(|file| folders_round(file))) {
        if seen.insert(real(&folder)) {
            let nearby = Catalog::open(Some(&folder), None)?;
            refuse(&nearby, nearby.scripts_in_folder())?;
        }
    }
    Ok(())
}

/// The folders whose scripts are likely to read a file: the file's own, and those above it up to the current folder.
fn folders_round(file: &Path) -> Vec<PathBuf> {
    let (Ok(file), Ok(current)) = (file.canonicalize(), Path::new(".").canonicalize()) else { return Vec::new() };
    let shown =
        |folder: &Path| folder.strip_prefix(&current).map_or(folder.into(), |within| Path::new(".").join(within));
    let above = file.ancestors().skip(2).take_while(|folder| folder.starts_with(&current));
    file.parent().into_iter().chain(above).map(shown).collect()
}
