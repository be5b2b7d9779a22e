//! The Rust code that Lua calls, and the state that this code shares with the `Vm`.
//!
//! A callback can't borrow the `Vm`, which is busy running Lua. So everything that a callback reads or changes is in
//! [`CallbackState`], behind a lock. [`natives`] registers the callbacks.

mod declare;
pub mod emit;
pub mod natives;
mod preview;
mod watchdog;
mod world;

use std::{sync::Arc, time::Duration};

use rand::rngs::Xoshiro256PlusPlus;
use web_time::Instant;

pub use self::{
    declare::{MOST_ENTRIES, behavior_of, declaration},
    emit::EmitNames,
    preview::Command,
    watchdog::Watchdog,
    world::WorldView,
};
use super::{
    images::ImageCache,
    sources::{Fault, Sources},
};
use crate::{
    Limits,
    compile::{Place, Schema},
    effect::{Outbox, SignalQuota},
    threads::on_host_thread,
};

pub struct CallbackState {
    pub limits: Limits,
    pub sources: Sources,
    pub images: ImageCache,
    /// The folder of the child whose file is running, in which `require` also looks.
    pub child_folder: Option<String>,
    /// Whether `fx.effect`, `fx.emitter` or `fx.beam` has been called.
    pub has_declared: bool,
    pub world: WorldView,
    pub schema: Arc<Schema>,
    /// `None` until the script has loaded.
    pub emit_names: Option<EmitNames>,
    /// While Lua runs, `scope`, `outbox` and `rng` are the current instance's, and `quota` is its effect's.
    pub scope: usize,
    pub outbox: Outbox,
    pub rng: Xoshiro256PlusPlus,
    pub quota: SignalQuota,
    /// The key of the random draws of the rule that is running.
    pub rule_key: u64,
    /// What a preview's `drive` has asked for in this call, and the size of the values in those commands.
    pub commands: Vec<Command>,
    pub command_bytes: usize,
    /// When the current second of printing began. `printed` counts the lines in that second.
    pub printing: Instant,
    pub printed: u32,
    /// Whether the effect is only being rehearsed, so that nothing it does is to be logged.
    pub is_muted: bool,
    /// The last error to reach a call from Rust.
    pub fault: Option<Fault>,
}

impl CallbackState {
    /// Whether one more line may be printed now.
    pub fn may_print(&mut self) -> bool {
        if self.is_muted {
            return false;
        }
        if self.printing.elapsed() >= Duration::from_secs(1) {
            self.printing = Instant::now();
            self.printed = 0;
        }
        let limit = self.limits.prints_per_second;
        self.printed = self.printed.saturating_add(1);
        if self.printed - 1 == limit {
            let warning = format!("print passed the limit of {limit} lines a second (prints_per_second)");
            on_host_thread(|| log::warn!(target: "moonspark::print", "{warning}; the rest are dropped"));
        }
        self.printed <= limit
    }

    pub fn print(&self, place: Place, line: &[u8]) {
        let line = String::from_utf8_lossy(&line[..line.len().min(8192)]);
        let message = self.sources.diagnostic(place, &line);
        on_host_thread(|| log::info!(target: "moonspark::print", "{message}"));
    }

    /// Adds a command, unless there are too many. It is an error for the commands to take too much memory.
    pub fn push_command(&mut self, command: Command) -> Result<(), String> {
        if self.commands.len() < self.limits.queued_events {
            let earlier = if self.commands.is_empty() { 0 } else { self.command_bytes };
            self.command_bytes = earlier + command.bytes(&self.limits);
            if self.command_bytes > self.limits.lua_memory {
                let limit = crate::diagnostic::bytes(self.limits.lua_memory);
                return Err(format!("drive gave the host more than the limit of {limit} in one step (lua_memory)"));
            }
            self.commands.push(command);
        }
        Ok(())
    }
}
