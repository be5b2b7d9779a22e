//! `moonspark render`.

mod atlas;
mod camera;
mod looping;
mod overwriting;

use std::{
    collections::HashSet,
    fs,
    io::IsTerminal,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use image::{Delay, RgbaImage, codecs::gif};
use indicatif::{ProgressBar, ProgressStyle};
use moonspark::{
    Frame,
    catalog::{Catalog, RATE, Usage, stem},
    editor::{BACKGROUND, Shot},
    tools::{self},
};

use self::{camera::Camera, looping::Crossfade};
use crate::{
    args::{Format, Render},
    logger,
    session::Session,
};

/// Viewers slow down a GIF whose frames are shorter than 20 ms.
const FASTEST_GIF: f64 = 50.0;
const LARGEST_SHEET: u32 = 16384;

pub fn run(args: &Render) -> Result<()> {
    let length = args.sheet.zip(args.fps).map(|([columns, rows], fps)| f64::from(columns) * f64::from(rows) / fps);
    let args = &Render { time: length.unwrap_or(args.time), ..args.clone() };
    let catalog = Catalog::open(args.path.as_deref(), args.shared.root.as_deref())?;
    let size = args.shared.size.map(|side| ((f64::from(side) * args.scale).round() as u32).max(1));
    if let Some(grid) = args.sheet.filter(|grid| (0..2).any(|i| grid[i].saturating_mul(size[i]) > LARGEST_SHEET)) {
        bail!(Usage(format!(
            "a sheet of {}x{} frames would be over {LARGEST_SHEET} pixels a side; give a smaller --size",
            grid[0], grid[1]
        )));
    }
    let jobs = plan(&catalog, args)?;
    overwriting::refuse_inputs(&catalog, args, &jobs)?;
    let mut camera = None;
    let mut export = |job: &Job| -> Result<()> {
        let mut session = Session::start(&catalog, &job.script, &args.shared)?;
        let camera = match &mut camera {
            Some(camera) => camera,
            none => none.insert(Camera::new(size)?),
        };
        session.runtime.set_simulator(Some(camera.gpu.simulator()));
        Export { args, session, camera, steps: 0, frame: Frame::new() }.write(job.format, &job.output)
    };
    if catalog.is_single() {
        return export(&jobs[0]);
    }
    let mut failed = 0;
    for job in &jobs {
        match export(job) {
            Err(error) if error.is::<moonspark::Error>() || error.is::<looping::Unsteady>() => {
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
    let fps = args.fps.unwrap_or(if format == Format::Gif { 25.0 } else { 30.0 });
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
        Format::Gif if args.fps > Some(FASTEST_GIF) => {
            Err(Usage(format!("a GIF shows at most {FASTEST_GIF} frames a second")))
        }
        _ => Ok(()),
    }
}

struct Export<'a> {
    args: &'a Render,
    session: Session,
    camera: &'a mut Camera,
    steps: u64,
    frame: Frame,
}

impl Export<'_> {
    fn write(mut self, format: Format, output: &Path) -> Result<()> {
        let (time, [width, height]) = (self.args.time, self.camera.size);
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
                let mut sheet = RgbaImage::new(columns * width, rows * height);
                self.record((columns * rows) as usize, |index, picture| {
                    let (column, row) = (index as u32 % columns, index as u32 / columns);
                    image::imageops::replace(&mut sheet, &picture, (column * width).into(), (row * height).into());
                    Ok(())
                })?;
                save_png(output, &sheet)?;
            }
            (Format::Png, _) => self.record(1, |_, picture| save_png(output, &picture))?,
            (Format::Frames, _) => {
                self.record(count, |index, picture| save_png(&numbered(output, index).unwrap_or_default(), &picture))?
            }
            (Format::Gif, _) => {
                let mut bytes = Vec::new();
                let mut encoder = gif::GifEncoder::new_with_speed(&mut bytes, 10);
                encoder.set_repeat(gif::Repeat::Infinite)?;
                // A GIF counts in hundredths of a second. Rounding each frame's end keeps the whole in time.
                let shortest = (100.0 / FASTEST_GIF) as usize;
                let length = ((time * 100.0).round() as usize).max(shortest);
                let count = count.min(length / shortest);
                let end = |index: usize| ((index * length + count / 2) / count) as u32;
                self.record(count, |index, mut picture| {
                    picture.pixels_mut().for_each(|pixel| pixel[3] = if pixel[3] < 128 { 0 } else { 255 });
                    let delay = Delay::from_numer_denom_ms(10 * (end(index + 1) - end(index)), 1);
                    Ok(encoder.encode_frame(image::Frame::from_parts(picture, 0, 0, delay))?)
                })?;
                drop(encoder);
                save(output, &bytes)?;
            }
        }
        logger::say(format_args!("wrote {}", output.display()));
        Ok(())
    }

    /// Takes `count` evenly spaced pictures, over `--time`. Unless they loop, the last is at that time.
    fn record(&mut self, count: usize, mut keep: impl FnMut(usize, RgbaImage) -> Result<()>) -> Result<()> {
        let preview =
            self.session.runtime.effect(self.session.effect).map(|effect| effect.preview()).unwrap_or_default();
        let asked = self.args.background.or(self.args.sheet.map(|_| [0.0; 4]));
        if asked.is_some_and(|[.., alpha]| alpha < 1.0) {
            tools::hide_backdrop(&mut self.session.runtime, self.session.effect);
        }
        let background = asked.or(preview.background).unwrap_or(BACKGROUND);
        let shot = Shot {
            corners: [[0.0; 2], self.args.shared.size.map(|side| side as f32)],
            background,
            bloom: preview.bloom,
            presentation: self.args.shared.options().presentation,
        };
        let mut crossfade =
            Crossfade::new(count, if self.args.loops { looping::overlap(count, self.args.time) } else { 0 });
        let taken = count + crossfade.overlap;
        let spacing = self.args.time * RATE / count as f64;
        let mut progress = Progress::new((spacing * taken as f64).ceil() as u64);
        if self.args.loops {
            looping::settle(&mut self.session)?;
        }
        for index in 0..taken {
            let moment = self.args.time * RATE * (index + 1) as f64 / count as f64;
            while self.steps == 0 || (self.steps as f64) < moment - 1e-6 {
                self.session.step()?;
                self.steps += 1;
                progress.show(self.steps);
            }
            self.session.runtime.write_frame_at(&mut self.frame, (1.0 - (self.steps as f64 - moment)) as f32);
            if self.args.loops {
                looping::check_playing(&mut self.session)?;
            }
            if let Some(picture) = crossfade.add(self.camera.take(&self.frame, shot)?) {
                keep(index - crossfade.overlap, picture)?;
            }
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
    use image::codecs::png::{CompressionType, FilterType, PngEncoder};
    let mut bytes = Vec::new();
    picture.write_with_encoder(PngEncoder::new_with_quality(
        &mut bytes,
        CompressionType::Default,
        FilterType::Adaptive,
    ))?;
    save(path, &bytes)
}

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), crate::make_folder).and_then(|()| Ok(fs::write(path, bytes)?));
    written.with_context(|| format!("can't write {}", path.display()))
}
