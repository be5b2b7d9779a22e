//! The `moonspark` command. It uses only the library's public API.

#![forbid(unsafe_code)]

mod args;
mod bench;
mod canvas;
mod catalog;
mod check;
mod dump;
mod export;
mod logger;
mod new;
mod player;
mod session;

use std::{io, process::ExitCode};

use clap::{CommandFactory, Parser};

use crate::args::{Cli, Command, Usage};

fn main() -> ExitCode {
    let cli = Cli::parse();
    logger::install();
    let result = match cli.command.unwrap_or(Command::Play(cli.play)) {
        Command::Play(args) => player::run(args),
        Command::Render(args) => export::run(&args),
        Command::Dump(args) => dump::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::New { name } => new::run(&name),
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

/// Writes an error to stderr, with its source line if it is a script's.
fn report(error: &anyhow::Error) {
    match error.downcast_ref() {
        Some(moonspark::Error::Script(diagnostic)) => logger::say(format_args!("{diagnostic:#}")),
        _ => logger::say(format_args!("moonspark: {error:#}")),
    }
}
