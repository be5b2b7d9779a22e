//! What the VM's callbacks share with it.

use std::{sync::Arc, time::Duration};

use rand::rngs::SmallRng;

use super::{library::Library, messages::Fault, sources::Sources};
use crate::{
    Limits, Mask, Value,
    clock::Stopwatch,
    compile::{Place, Schema},
    effect::{Outbox, SignalQuota},
};

pub struct CallbackState {
    pub limits: Limits,
    pub sources: Sources,
    pub library: Library,
    pub schema: Arc<Schema>,
    /// These three are the current instance's, or its effect's, while Lua runs.
    pub outbox: Outbox,
    pub rng: SmallRng,
    pub quota: SignalQuota,
    /// Decides the draws of the rule that is running.
    pub rule_key: u64,
    pub commands: Vec<Command>,
    /// Since this second of printing began, and the lines in it so far.
    pub printing: Stopwatch,
    pub printed: u32,
    /// The last error to reach a call from Rust.
    pub fault: Option<Fault>,
}

/// What a preview's `drive` asks for, as a host would.
#[derive(Debug)]
pub enum Command {
    MoveTo([f64; 2], Option<f64>),
    Teleport([f64; 2]),
    Set(String, Value),
    Send(String, Value),
    SetMask(usize, Mask),
    Stop,
}

impl CallbackState {
    /// Whether one more line may be printed now.
    pub fn may_print(&mut self) -> bool {
        if self.printing.elapsed() >= Duration::from_secs(1) {
            self.printing = Stopwatch::start();
            self.printed = 0;
        }
        let limit = self.limits.prints_per_second;
        self.printed = self.printed.saturating_add(1);
        if self.printed - 1 == limit {
            log::warn!(target: "moonspark::print", "print passed the limit of {limit} lines a second (prints_per_second); the rest are dropped");
        }
        self.printed <= limit
    }

    pub fn print(&self, place: Place, line: &[u8]) {
        let line = String::from_utf8_lossy(&line[..line.len().min(8192)]);
        log::info!(target: "moonspark::print", "{}", self.sources.diagnostic(place, &line));
    }

    pub fn push_command(&mut self, command: Command) {
        if self.commands.len() < self.limits.queued_events {
            self.commands.push(command);
        }
    }
}
