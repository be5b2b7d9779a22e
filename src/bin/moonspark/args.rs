//! The command line.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum, ValueHint, error::ErrorKind};
use moonspark::{
    catalog::{Options, Presentation, typed_color},
    tools::printable,
};

const EXAMPLES: &str = "\
Examples:
  moonspark                                 play the gallery
  moonspark new sparks                      start an effect of your own
  moonspark sparks.lua                      play it, reloading on every save
  moonspark check mods/*.lua                find mistakes and slow rules
  moonspark render sparks.lua -o sparks.gif --time 2 --size 480x270

Exit status: 0 for success, 1 for a fault in a script or file, 2 for bad usage.";

/// Plays, checks and exports particle effects written in Lua.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub play: Play,
}

#[derive(Subcommand)]
pub enum Command {
    /// Open the player (the default)
    #[command(after_help = "Examples:\n  moonspark play\n  moonspark play mods/ --size 960x540")]
    Play(Play),
    /// Draw to a PNG, a GIF, numbered frames or a flipbook sheet, with no window
    #[command(after_help = "\
Examples:
  moonspark render fire.lua -o preview.png --time 1.5
  moonspark render fire.lua -o fire.gif --time 3 --size 320x240
  moonspark render fire.lua -o frames/%03d.png --fps 60
  moonspark render fire.lua -o sheet.png --sheet 8x4 --size 128x128
  moonspark render fire.lua -o fire.gif --time 2 --loop
  moonspark render mods/ -o pictures
  moonspark render -o gallery")]
    Render(Render),
    /// Print the live particles as JSON Lines
    #[command(after_help = "Example:\n  moonspark dump fire.lua --steps 120 --every 30")]
    Dump(Dump),
    /// Run scripts for two simulated seconds; report errors, warnings, each rule's tier and each emitter's place
    #[command(after_help = "Example:\n  moonspark check mods/*.lua")]
    Check(Check),
    /// Time a script's steps
    #[command(after_help = "Example:\n  moonspark bench fire.lua --instances 100 --threads 1")]
    Bench(Bench),
    /// Write a starter effect, with definitions for your editor
    #[command(after_help = "Example:\n  moonspark new sparks && moonspark sparks.lua")]
    New {
        /// The effect's name: NAME.lua is written
        name: PathBuf,
        /// Leave the effect empty, to build it by mouse
        #[arg(long)]
        empty: bool,
    },
    /// Gather an effect and the files that it reads into a zip, which every command opens
    #[command(after_help = "Example:\n  moonspark pack fire.lua -o fire.zip && moonspark fire.zip")]
    Pack(Pack),
    /// Turn a Particle Designer or libGDX effect into a script
    #[command(after_help = "Example:\n  moonspark import fire.pex -o effects/fire.lua")]
    Import(Import),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(moonspark completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Pack {
    pub script: PathBuf,
    /// The .zip file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub shared: CommonArgs,
}

#[derive(Args)]
pub struct Import {
    /// A .pex, .plist or .p file
    pub file: PathBuf,
    /// The script to write; its images go beside it
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Take y to go the other way from what the file suggests
    #[arg(long)]
    pub flip_y: bool,
}

#[derive(Args, Clone)]
pub struct CommonArgs {
    /// The bounds, in pixels; the instance starts at their centre
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = dimensions)]
    pub size: [u32; 2],
    /// Decides the random draws [default: 0, or any in the player]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Set a param; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Threads that share out the work [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub threads: Option<u16>,
    /// The folder that the script may read from [default: the script's own]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub root: Option<PathBuf>,
    /// The time limit of one step, and above 2 of loading too [default: 0.25]
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    pub budget: Option<f64>,
    /// Run every rule on one tier; with simd or gpu, what can't run there is an error
    #[arg(long)]
    pub tier: Option<Tier>,
    /// Play as a game would: without the preview's drive, bloom, backdrop, colliders and shared values
    #[arg(long)]
    pub no_preview: bool,
    /// Blend in linear light, as a host with an sRGB target does
    #[arg(long)]
    pub linear: bool,
}

impl CommonArgs {
    pub fn options(&self) -> Options {
        Options {
            size: self.size,
            seed: self.seed.unwrap_or(0),
            set: self.set.clone(),
            threads: self.threads.unwrap_or(0).into(),
            budget: self.budget.map(Duration::from_secs_f64),
            tier: self.tier.map(|tier| match tier {
                Tier::Lua => moonspark::Tier::Lua,
                Tier::Simd => moonspark::Tier::Simd,
                Tier::Gpu => moonspark::Tier::Gpu,
            }),
            presentation: Presentation { no_preview: self.no_preview, linear: self.linear },
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Tier {
    Lua,
    Simd,
    Gpu,
}

#[derive(Args)]
pub struct Play {
    /// A script, a folder of scripts or a pack [default: the built-in gallery]
    #[arg(value_name = "SCRIPT|DIR")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub shared: CommonArgs,
}

#[derive(Args, Clone)]
pub struct Render {
    /// A script, a folder of scripts or a pack [default: the built-in gallery]
    #[arg(value_name = "SCRIPT|DIR")]
    pub path: Option<PathBuf>,
    /// A .png or .gif file; a name with %d or %04d for numbered frames; or, for several effects, a folder
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The moment to draw, or the length to record, in seconds
    #[arg(long, value_name = "T", default_value_t = 1.0, value_parser = moment)]
    pub time: f64,
    /// #rrggbb or transparent [default: the script's; for a sheet, transparent]
    #[arg(long, value_name = "COLOUR", value_parser = background)]
    pub background: Option<[f64; 4]>,
    /// Frames a second [default: 25 for a GIF, 30 for numbered frames]
    #[arg(long, value_name = "F", value_parser = frame_rate)]
    pub fps: Option<f64>,
    /// Make a flipbook of this many frames, each of --size, evenly spaced up to --time or else at --fps
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = grid, conflicts_with = "format")]
    pub sheet: Option<[u32; 2]>,
    /// Trim the frames of a sheet, and describe them in a .json file beside it
    #[arg(long, requires = "sheet")]
    pub atlas: bool,
    /// Start once the effect is steady, and fade the end into the start, so that it repeats with no seam
    #[arg(long = "loop")]
    pub loops: bool,
    /// What to make of each effect when rendering to a folder [default: png]
    #[arg(long)]
    pub format: Option<Format>,
    /// Output pixels for each of the script's
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = positive)]
    pub scale: f64,
    #[command(flatten)]
    pub shared: CommonArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Png,
    Gif,
    Frames,
}

#[derive(Args)]
pub struct Dump {
    pub script: PathBuf,
    /// The step to stop after
    #[arg(long, value_name = "N", default_value_t = 60)]
    pub steps: u64,
    /// Print after every K-th step, not only the last
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u64).range(1..))]
    pub every: Option<u64>,
    /// Feed the runtime frames of 1/F seconds, as a game would
    #[arg(long, value_name = "F", value_parser = frame_rate)]
    pub fps: Option<f64>,
    #[command(flatten)]
    pub shared: CommonArgs,
}

#[derive(Args)]
pub struct Check {
    /// Scripts, or folders of them
    #[arg(required = true, value_name = "SCRIPT")]
    pub scripts: Vec<PathBuf>,
    /// Print a line of JSON for each script
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub shared: CommonArgs,
}

#[derive(Args)]
pub struct Bench {
    pub script: PathBuf,
    /// Steps to run before timing
    #[arg(long, value_name = "N", default_value_t = 120)]
    pub warmup: u32,
    /// Steps to time
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    pub steps: u32,
    /// Instances to play
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub instances: u32,
    /// Print one line of JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub shared: CommonArgs,
}

/// Exits on bad usage.
pub fn parse() -> Cli {
    // A misspelt command would be taken for the name of a script to play.
    let mut command = Cli::command();
    let first = std::env::args_os().nth(1).and_then(|word| word.into_string().ok());
    if let Some(word) = first.filter(|word| word.chars().all(char::is_alphabetic) && !Path::new(word).exists())
        && command.find_subcommand(&word).is_none()
        && let Some(near) = nearest_command(&command, &word)
    {
        let message = format!("'{word}' is not a command, a script or a folder; did you mean '{near}'?");
        command.error(ErrorKind::InvalidSubcommand, message).exit();
    }
    Cli::try_parse().unwrap_or_else(|error| {
        // clap quotes arguments as they are, and a shell's wildcard can put any file's name among them.
        let shown = std::env::args_os().map(|word| printable(&word.to_string_lossy(), usize::MAX));
        Cli::try_parse_from(shown).err().unwrap_or(error).exit()
    })
}

fn nearest_command(command: &clap::Command, word: &str) -> Option<String> {
    let distance = |name: &&str| strsim::osa_distance(name, &word.to_lowercase());
    let names = command.get_subcommands().map(clap::Command::get_name);
    names.filter(|name| distance(name) <= name.len().div_ceil(4)).min_by_key(distance).map(str::to_owned)
}

fn two_counts(text: &str) -> Option<[u32; 2]> {
    let count = |text: &str| text.trim().parse().ok().filter(|count| (1..=16384).contains(count));
    let (first, second) = text.split_once(['x', 'X', '×'])?;
    Some([count(first)?, count(second)?])
}

fn dimensions(text: &str) -> Result<[u32; 2], &'static str> {
    two_counts(text).ok_or("expected two whole numbers from 1 to 16384, such as 640x360")
}

fn grid(text: &str) -> Result<[u32; 2], &'static str> {
    two_counts(text).ok_or("expected columns and rows, each from 1 to 16384, such as 8x4")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
        .ok_or("expected NAME=VALUE")
}

fn number(text: &str, range: std::ops::RangeInclusive<f64>, wanted: &'static str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| range.contains(number)).ok_or(wanted)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    number(text, 1e-9..=1e9, "expected a number from 1e-9 to 1e9")
}

fn moment(text: &str) -> Result<f64, &'static str> {
    number(text, 0.0..=86_400.0, "expected seconds, from 0 to 86400")
}

fn frame_rate(text: &str) -> Result<f64, &'static str> {
    number(text, 0.001..=100_000.0, "expected frames a second, from 0.001 to 100000")
}

fn background(text: &str) -> Result<[f64; 4], &'static str> {
    if text == "transparent" { Ok([0.0; 4]) } else { typed_color(text).ok_or("expected #rrggbb or transparent") }
}
