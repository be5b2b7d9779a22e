//! What a device must do. All sizes and places are in words.

use std::{
    ops::Range,
    sync::{Arc, OnceLock, atomic::AtomicU64},
};

pub(crate) use crate::frame::{Buffer, Handle};

/// A kernel's bindings are its launch, the uploaded words, and then this many buffers that it may write.
pub const STORAGE_BINDINGS: usize = 7;
/// From one launch to the next. Every device can bind a uniform at a multiple of this.
pub const LAUNCH_WORDS: usize = 64;

/// Words that will have been read from a buffer.
pub type Readback = Arc<OnceLock<Vec<u32>>>;

/// The nanoseconds that a device has measured for some dispatches. The device keeps a copy until it has added them all. It
/// stays 0 on a device that can't measure.
pub type PassTimer = Arc<AtomicU64>;

#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// In one binding.
    pub most_words: usize,
    pub has_doubles: bool,
    /// False if it is the CPU, standing in for a GPU.
    pub is_hardware: bool,
    /// The fewest particles for which an emitter gains by it. `None` if none does.
    pub least_particles: Option<usize>,
}

pub enum Command {
    /// `launch` is the number of one among the [`Commands::launches`].
    Dispatch {
        pipeline: Handle,
        launch: usize,
        workgroups: u32,
        buffers: [Option<Buffer>; STORAGE_BINDINGS],
        timer: Option<PassTimer>,
    },
    /// The commands that follow must be another submission, since a system resets its GPU if one submission takes long.
    Break,
    Copy {
        from: Buffer,
        words: Range<usize>,
        to: Buffer,
        at: usize,
    },
    Write {
        to: Buffer,
        at: usize,
        words: Vec<u32>,
    },
    Clear {
        buffer: Buffer,
        words: Range<usize>,
    },
    Read {
        from: Buffer,
        words: Range<usize>,
        readback: Readback,
    },
}

#[derive(Default)]
pub struct Commands {
    pub list: Vec<Command>,
    /// Each is [`LAUNCH_WORDS`] long.
    pub launches: Vec<u32>,
    /// What every kernel can read as `words`.
    pub uploaded: Vec<u32>,
}

/// No method panics, whatever has become of it.
pub trait Device: Send {
    fn abilities(&self) -> Abilities;

    /// It holds zeros. `None` if there is no memory for it.
    fn buffer(&mut self, words: usize) -> Option<Buffer>;

    /// `None` if the device has failed.
    fn pipeline(&mut self, source: &str, entry: &str) -> Option<Handle>;

    /// Each command sees what those before it have done.
    fn submit(&mut self, commands: &Commands);

    /// Fills in the readbacks that are ready, without waiting.
    fn poll(&mut self);

    /// Why it can no longer be used, once it can't.
    fn failure(&mut self) -> Option<String>;

    /// Whether a renderer on another device has been given its sprites, and so could not draw them.
    fn is_drawn_elsewhere(&self) -> bool;
}
