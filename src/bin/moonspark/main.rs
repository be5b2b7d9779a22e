//! The `moonspark` command. It uses the library's public API, and its hidden `tools`, `catalog`, `editor`, `import` and `recording`.
//!
//! `args` describes the subcommands, and most have a module of the same name; `render` is in `export`. Those that run a script
//! find it through the library's `Catalog`, and play it in a `session`. `player` is the window round the library's editor.

#![forbid(unsafe_code)]

mod args;
mod bench;
mod canvas;
mod check;
mod dump;
mod export;
mod file_finder;
mod gpu;
mod import;
mod json;
mod logger;
mod new;
mod pack;
mod player;
mod replace;
mod session;
mod streams;

use std::{io, path::Path, process::ExitCode};

use clap::CommandFactory;
use moonspark::catalog::Usage;

use crate::args::{Cli, Command};

fn main() -> ExitCode {
    let cli = args::parse();
    logger::install(!matches!(cli.command, Some(Command::Check(_))));
    let result = match cli.command.unwrap_or(Command::Play(cli.play)) {
        Command::Play(args) => player::run(args),
        Command::Render(args) => export::run(&args),
        Command::Dump(args) => dump::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Pack(args) => pack::run(&args),
        Command::New { name, empty } => new::run(&name, empty),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "moonspark", &mut script);
            io::Write::write_all(&mut io::stdout(), &script).map_err(Into::into)
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading has seen enough.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            report(&error);
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// Makes a folder and those above it.
fn make_folder(folder: &Path) -> anyhow::Result<()> {
    if let Some(file) = folder.ancestors().find(|part| part.is_file()) {
        anyhow::bail!("{} is a file, not a folder", file.display());
    }
    Ok(std::fs::create_dir_all(folder)?)
}

/// Makes a file, and the folders above it. It is an error if the file exists.
fn write_new(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    make_folder(path.parent().unwrap_or(Path::new(".")))?;
    Ok(io::Write::write_all(&mut std::fs::File::create_new(path)?, bytes)?)
}

/// Writes an error to stderr, with its source line if it is a script's.
fn report(error: &anyhow::Error) {
    match error.downcast_ref() {
        Some(moonspark::Error::Script(diagnostic)) => logger::say_diagnostic("", diagnostic),
        _ => logger::say(format_args!("moonspark: {error:#}")),
    }
}
