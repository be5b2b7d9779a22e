//! What the VM's callbacks share with it.

use std::{sync::Arc, time::Duration};

use rand::rngs::Xoshiro256PlusPlus;

use super::{library::Library, messages::Fault, preview::Command, sources::Sources, world::WorldView};
use crate::{
    Limits,
    clock::Stopwatch,
    compile::{Place, Schema},
    effect::{Outbox, SignalQuota},
};

pub struct CallbackState {
    pub limits: Limits,
    pub sources: Sources,
    pub library: Library,
    /// While a child's file runs, its folder, where its modules may be.
    pub child_folder: Option<String>,
    /// Whether `fx.effect`, `fx.emitter` or `fx.beam` has been called.
    pub has_declared: bool,
    pub world: WorldView,
    pub schema: Arc<Schema>,
    /// These four are the current instance's, or its effect's, while Lua runs.
    pub scope: usize,
    pub outbox: Outbox,
    pub rng: Xoshiro256PlusPlus,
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
