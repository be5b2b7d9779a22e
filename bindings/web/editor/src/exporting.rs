//! The editor's platform in a browser. It has no folders, and it records exports between the editor's frames.

use std::{cell::RefCell, collections::BTreeMap, io::Cursor, path::Path, rc::Rc, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use moonspark::{
    catalog::{Catalog, Session},
    editor::{Export, ExportKind, Exporting, Platform},
    opengl::glow,
    recording::{self, Gif, Plan, Recording, Sheet},
};
use web_time::Instant;

use crate::{drawing::Canvas, page::Page};

/// How long an export works in each of the editor's frames. The step or the picture that is under way is finished.
const SLICE: Duration = Duration::from_millis(20);
/// The most pixels that an export may have, in all its frames. A module's memory is limited, and never shrinks.
const MOST_SHEET_PIXELS: u64 = 1 << 26;
const MOST_GIF_PIXELS: u64 = 1 << 29;
/// The most pixels along a side of one frame. The frames that a loop fades are all held at once.
const LONGEST_SIDE: u32 = 2048;
const NO_FOLDERS: &str = "a browser has no folders to write to";

/// The context that the editor is drawn with. It is `None` while that is lost.
pub type SharedContext = Rc<RefCell<Option<Arc<glow::Context>>>>;

#[derive(Clone)]
pub struct Browser {
    pub gl: SharedContext,
    pub page: Page,
}

impl Platform for Browser {
    fn replace_file(&self, _: &Path, _: &[u8]) -> Result<()> {
        bail!(NO_FOLDERS)
    }

    fn create_files(&self, _: &Path, _: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        bail!(NO_FOLDERS)
    }

    fn open_folder(&self, _: &Path) -> Result<Catalog> {
        bail!(NO_FOLDERS)
    }

    fn export(&self, pack: Vec<u8>, export: &Export) -> Result<Box<dyn Exporting>> {
        let Export { path, kind, options, seconds, scale, loops } = export;
        let size = recording::picture_size(options.size, *scale);
        ensure!(size[0].max(size[1]) <= LONGEST_SIDE, "a frame can be at most {LONGEST_SIDE} pixels a side here");
        let pixels = |count: usize| u64::from(size[0] * size[1]) * count as u64;
        let too_large = "that is too large for a browser; choose a smaller scale, or use the moonspark command";
        let (output, count, background) = match *kind {
            ExportKind::Gif => {
                let gif = Gif::new(size, *seconds, (seconds * Gif::USUAL_RATE).round() as usize)?;
                let count = gif.count();
                ensure!(pixels(count) <= MOST_GIF_PIXELS, too_large);
                (Output::Gif(gif), count, None)
            }
            ExportKind::Sheet(grid) => {
                let count = (grid[0] * grid[1]) as usize;
                ensure!(Sheet::fits(grid, size) && pixels(count) <= MOST_SHEET_PIXELS, too_large);
                (Output::Sheet(Sheet::new(grid, size)), count, Some(Sheet::BACKGROUND))
            }
        };
        let catalog = Catalog::unpack("the effect", Cursor::new(pack))?;
        let script = catalog.names(&options.runtime()).pop().context("there is no effect to record")?;
        let session = Session::start(&catalog, &script, options)?;
        let gl = self.gl.borrow().clone().context("there is nothing to draw with")?;
        Ok(Box::new(Job {
            recording: Recording::new(session, options, Plan { count, seconds: *seconds, loops: *loops, background }),
            output: Some(output),
            canvas: Canvas::new(gl)?,
            size,
            name: path.to_string_lossy().into_owned(),
            browser: self.clone(),
        }))
    }
}

enum Output {
    Gif(Gif),
    Sheet(Sheet),
}

struct Job {
    recording: Recording,
    /// `None` once it has been downloaded.
    output: Option<Output>,
    canvas: Canvas,
    size: [u32; 2],
    name: String,
    browser: Browser,
}

impl Job {
    /// Works for a slice of time, and says whether the file has been downloaded.
    fn work(&mut self) -> Result<bool> {
        let is_same_context = self.browser.gl.borrow().as_ref().is_some_and(|gl| self.canvas.is_of(gl));
        ensure!(is_same_context, "the browser took the graphics context away; try again");
        let start = Instant::now();
        while !self.recording.is_done() {
            if start.elapsed() > SLICE {
                return Ok(false);
            }
            let picture = self.recording.advance(|frame, shot| self.canvas.take_picture(frame, shot, self.size))?;
            match (picture, &mut self.output) {
                (Some(picture), Some(Output::Gif(gif))) => gif.add(picture)?,
                (Some(picture), Some(Output::Sheet(sheet))) => sheet.add(&picture),
                _ => {}
            }
        }
        match self.output.take() {
            Some(Output::Gif(gif)) => self.browser.page.download(&self.name, gif.finish()?),
            Some(Output::Sheet(sheet)) => self.browser.page.download(&self.name, recording::png(&sheet.pixels)?),
            None => {}
        }
        Ok(true)
    }
}

impl Exporting for Job {
    fn outcome(&mut self) -> Option<Result<()>> {
        self.work().map(|is_done| is_done.then_some(())).transpose()
    }

    fn progress(&self) -> Option<f32> {
        let [done, all] = self.recording.progress();
        Some(done as f32 / all.max(1) as f32)
    }
}
