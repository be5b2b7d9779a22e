//! `moonspark render`.

mod atlas;
mod camera;
mod overwriting;

use std::{
    collections::HashSet,
    fs,
    io::IsTerminal,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use image::RgbaImage;
use indicatif::{ProgressBar, ProgressStyle};
use moonspark::{
    catalog::{Catalog, Session, Usage, stem},
    recording::{self, Gif, Plan, Recording, Sheet, Unsteady},
};

use self::camera::Camera;
use crate::{
    args::{Format, Render},
    logger, session,
};

pub fn run(args: &Render) -> Result<()> {
    let length = args.sheet.zip(args.fps).map(|([columns, rows], fps)| f64::from(columns) * f64::from(rows) / fps);
    let args = &Render { time: length.unwrap_or(args.time), ..args.clone() };
    let catalog = Catalog::open(args.path.as_deref(), args.shared.root.as_deref())?;
    let size = recording::picture_size(args.shared.size, args.scale);
    if let Some(grid) = args.sheet.filter(|&grid| !Sheet::fits(grid, size)) {
        bail!(Usage(format!(
            "a sheet of {}x{} frames would be over {} pixels a side; give a smaller --size",
            grid[0],
            grid[1],
            Sheet::LONGEST_SIDE
        )));
    }
    let jobs = plan(&catalog, args)?;
    overwriting::refuse_inputs(&catalog, args, &jobs)?;
    let mut camera = None;
    let mut export = |job: &Job| -> Result<()> {
        let mut session = session::start(&catalog, &job.script, &args.shared)?;
        let camera = match &mut camera {
            Some(camera) => camera,
            none => none.insert(Camera::new(size)?),
        };
        session.runtime.set_simulator(Some(camera.gpu.simulator()));
        Export { args, session, camera }.write(job.format, &job.output)
    };
    if catalog.is_single() {
        return export(&jobs[0]);
    }
    let mut failed = 0;
    for job in &jobs {
        match export(job) {
            Err(error) if error.is::<moonspark::Error>() || error.is::<Unsteady>() => {
                crate::report(&error);
                failed += 1;
            }
            other => other?,
        }
    }
    match (jobs.len(), failed) {
        (0, _) => bail!("there are no effects in that folder"),
        (_, 0) => Ok(()),
        (all, _) => bail!("{failed} of {all} failed"),
    }
}

/// One effect to render.
struct Job {
    script: String,
    format: Format,
    /// For numbered frames, the pattern of their names.
    output: PathBuf,
}

impl Job {
    /// Every file that the job writes.
    fn files(&self, args: &Render) -> impl Iterator<Item = PathBuf> {
        let is_numbered = self.format == Format::Frames;
        let count = if is_numbered { frame_count(self.format, args) } else { 1 };
        (0..count)
            .map(move |index| numbered(&self.output, index).filter(|_| is_numbered).unwrap_or(self.output.clone()))
            .chain(args.atlas.then(|| atlas::path_beside(&self.output)))
    }
}

fn plan(catalog: &Catalog, args: &Render) -> Result<Vec<Job>, Usage> {
    let format = if catalog.is_single() {
        format_of(&args.output)?
    } else if format_of(&args.output).is_ok() && !args.output.is_dir() {
        return Err(Usage("to render several effects, give -o a folder, and choose what to make with --format".into()));
    } else {
        args.format.unwrap_or(Format::Png)
    };
    check_format(format, args)?;
    let ending = match format {
        Format::Png => ".png",
        Format::Gif => ".gif",
        Format::Frames => "/%04d.png",
    };
    let mut taken = HashSet::new();
    let job = |script: String| {
        let output = match catalog.is_single() {
            true => args.output.clone(),
            false => args.output.join(unused_name(&script, &mut taken) + ending),
        };
        Job { script, format, output }
    };
    Ok(catalog.names(&args.shared.options().runtime()).into_iter().map(job).collect())
}

/// How many pictures `--time` and `--fps` ask for.
fn frame_count(format: Format, args: &Render) -> usize {
    let fps = args.fps.unwrap_or(if format == Format::Gif { Gif::USUAL_RATE } else { 30.0 });
    ((args.time * fps).round() as usize).max(1)
}

/// A script's name without its ending; or if another's picture has that in any letter case, with it.
fn unused_name(script: &str, taken: &mut HashSet<String>) -> String {
    let plain = [stem(script), script].map(str::to_owned);
    let mut names = plain.into_iter().chain((2..).map(|number| format!("{script}.{number}")));
    names.find(|name| taken.insert(name.to_lowercase())).expect("there is no end to the names")
}

/// The name of frame `number`, if the file name of `pattern` has a `%d` or `%04d`.
fn numbered(pattern: &Path, number: usize) -> Option<PathBuf> {
    let (before, rest) = pattern.file_name()?.to_str()?.split_once('%')?;
    let (digits, after) = rest.split_once('d')?;
    let width = if digits.is_empty() { 0 } else { usize::from(digits.parse::<u8>().ok()?) };
    Some(pattern.with_file_name(format!("{before}{number:0width$}{after}")))
}

fn format_of(output: &Path) -> Result<Format, Usage> {
    match output.extension().map(|ending| ending.to_ascii_lowercase()).unwrap_or_default().to_str() {
        Some("png") if numbered(output, 0).is_some() => Ok(Format::Frames),
        Some("png") => Ok(Format::Png),
        Some("gif") => Ok(Format::Gif),
        _ => Err(Usage(format!("{} must end in .png or .gif", output.display()))),
    }
}

fn check_format(format: Format, args: &Render) -> Result<(), Usage> {
    match format {
        _ if args.format.is_some_and(|asked| asked != format) => {
            Err(Usage("--format doesn't match the output's name".into()))
        }
        Format::Gif | Format::Frames if args.sheet.is_some() => Err(Usage("a sheet is one .png file".into())),
        Format::Png if args.loops && args.sheet.is_none() => {
            Err(Usage("--loop is for a GIF, numbered frames or a sheet".into()))
        }
        _ if args.loops && args.time == 0.0 => Err(Usage("--loop needs a --time above 0".into())),
        Format::Gif if args.fps > Some(Gif::FASTEST) => {
            Err(Usage(format!("a GIF shows at most {} frames a second", Gif::FASTEST)))
        }
        _ => Ok(()),
    }
}

struct Export<'a> {
    args: &'a Render,
    session: Session,
    camera: &'a mut Camera,
}

impl Export<'_> {
    fn write(self, format: Format, output: &Path) -> Result<()> {
        let (time, size) = (self.args.time, self.camera.size);
        let count = frame_count(format, self.args);
        match (format, self.args.sheet) {
            (_, Some([columns, rows])) if self.args.atlas => {
                let mut frames = Vec::new();
                self.record((columns * rows) as usize, |_, picture| {
                    frames.push(atlas::Trimmed::new(&picture));
                    Ok(())
                })?;
                let (sheet, json) = atlas::pack(&frames, columns as usize, time, output);
                save_png(output, &sheet)?;
                save(&atlas::path_beside(output), json.as_bytes())?;
            }
            (_, Some([columns, rows])) => {
                let mut sheet = Sheet::new([columns, rows], size);
                self.record((columns * rows) as usize, |_, picture| {
                    sheet.add(&picture);
                    Ok(())
                })?;
                save_png(output, &sheet.pixels)?;
            }
            (Format::Png, _) => self.record(1, |_, picture| save_png(output, &picture))?,
            (Format::Frames, _) => {
                self.record(count, |index, picture| save_png(&numbered(output, index).unwrap_or_default(), &picture))?
            }
            (Format::Gif, _) => {
                let mut gif = Gif::new(size, time, count)?;
                self.record(gif.count(), |_, picture| gif.add(picture))?;
                save(output, &gif.finish()?)?;
            }
        }
        logger::say(format_args!("wrote {}", output.display()));
        Ok(())
    }

    /// Takes `count` evenly spaced pictures, over `--time`. Unless they loop, the last is at that time.
    fn record(self, count: usize, mut keep: impl FnMut(usize, RgbaImage) -> Result<()>) -> Result<()> {
        let Self { args, session, camera } = self;
        let background = args.background.or(args.sheet.map(|_| Sheet::BACKGROUND));
        let plan = Plan { count, seconds: args.time, loops: args.loops, background };
        let mut recording = Recording::new(session, &args.shared.options(), plan);
        let (mut progress, mut kept) = (Progress::new(recording.progress()[1]), 0);
        while !recording.is_done() {
            if let Some(picture) = recording.advance(|frame, shot| camera.take(frame, shot))? {
                keep(kept, picture)?;
                kept += 1;
            }
            progress.show(recording.progress()[0]);
        }
        Ok(())
    }
}

/// Shows nothing for a quick export; then a bar, or a line now and then if stderr is not a terminal.
struct Progress {
    bar: ProgressBar,
    next: Instant,
}

impl Progress {
    fn new(steps: u64) -> Self {
        let style = ProgressStyle::with_template("rendering {wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::new(steps).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, next: Instant::now() + Duration::from_secs(1) }
    }

    fn show(&mut self, steps: u64) {
        if Instant::now() >= self.next {
            self.bar.set_position(steps);
            if !std::io::stderr().is_terminal() {
                logger::say(format_args!("rendering {}%", 100 * steps / self.bar.length().unwrap_or(1).max(steps)));
                self.next = Instant::now() + Duration::from_secs(2);
            }
        }
    }
}

fn save_png(path: &Path, picture: &RgbaImage) -> Result<()> {
    save(path, &recording::png(picture)?)
}

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), crate::make_folder).and_then(|()| Ok(fs::write(path, bytes)?));
    written.with_context(|| format!("can't write {}", path.display()))
}
