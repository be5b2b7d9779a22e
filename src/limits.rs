//! How much a script may ask of its host.
//!
//! The numbers are plain data, and each is enforced where its resource is taken. Passing a limit on a size or a time is an
//! error that names the field. Passing a limit on a count, such as of particles or signals, drops the surplus and counts
//! it. `docs/sandbox.md` lists these limits with the fixed ones.

use std::time::Duration;

use crate::Error;

/// What one effect, or all of them together, may use. An error for passing a limit names its field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// Size of one script or module. Default 1 MiB.
    pub source_bytes: usize,
    /// Levels of brackets and blocks in a script, and of tables in event or signal arguments. Default 100.
    pub nesting: usize,
    /// Lua memory of one effect; its source files together may be a quarter of this. Default 64 MiB.
    pub lua_memory: usize,
    /// Time to load an effect; also the time that one instance may take to prewarm. Default 2 s.
    pub load_time: Duration,
    /// Time one effect may take in one step, all its instances together. Default 250 ms.
    pub step_time: Duration,
    /// Longest `prewarm`, in simulated time. Default 60 s.
    pub prewarm: Duration,
    /// Emitters and beams in one effect. Default 64.
    pub emitters: usize,
    /// Entries in one emitter's `attrs`. Default 32.
    pub attrs: usize,
    /// Live particles, beam points and trail points in the runtime. Births past it are dropped and counted.
    /// Default 4,000,000.
    pub particles: usize,
    /// Area that one effect may cover in a frame, in screens: the host's view, or else 1280 × 720 of a script's pixels. Each
    /// instance after the first adds an eighth of this, and a pixel rule counts for more than a plain pixel. What
    /// doesn't fit is left out and counted. Default 256.
    pub fill: usize,
    /// Width or height of an image. Default 8192.
    pub image_side: u32,
    /// Decoded size of all one effect's images. Default 256 MiB.
    pub image_bytes: usize,
    /// Loop passes that one rule may be unrolled to. Only a loop that must be unrolled, as over a list of functions, is
    /// held to this: past it, the rule runs in the VM. Default 4096.
    pub loop_passes: usize,
    /// Size of one event's or signal's arguments, counting 32 bytes a value plus its text. Default 256 KiB.
    pub argument_bytes: usize,
    /// Signals waiting for the host, and events waiting for one instance. More are dropped and counted.
    /// Default 4096.
    pub queued_events: usize,
    /// `emit` calls by one instance in one step. The births of further calls are dropped and counted.
    /// Default 1,000,000.
    pub emit_calls: usize,
    /// Lines one effect may `print` in a second. More are dropped. Default 60.
    pub prints_per_second: u32,
    /// Segments of all colliders. One counts again for each 64 pixels of its length, and a tile has one for each side
    /// that is exposed. Default 1,000,000.
    pub collider_segments: usize,
    /// Size of all shared values but fields, counted as for `argument_bytes`. Default 8 MiB.
    pub shared_bytes: usize,
    /// Size of all fields, at 4 bytes a number. Default 256 MiB.
    pub field_bytes: usize,
    /// Size of all the particles that are on a GPU. An emitter that would pass it runs on the CPU. Default 1 GiB.
    pub gpu_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_bytes: 1 << 20,
            nesting: 100,
            lua_memory: 64 << 20,
            load_time: Duration::from_secs(2),
            step_time: Duration::from_millis(250),
            prewarm: Duration::from_secs(60),
            emitters: 64,
            attrs: 32,
            particles: 4_000_000,
            fill: 256,
            image_side: 8192,
            image_bytes: 256 << 20,
            loop_passes: 4096,
            argument_bytes: 256 << 10,
            queued_events: 4096,
            emit_calls: 1_000_000,
            prints_per_second: 60,
            collider_segments: 1_000_000,
            shared_bytes: 8 << 20,
            field_bytes: 256 << 20,
            gpu_bytes: 1 << 30,
        }
    }
}

type Setter = fn(&mut Limits, f64);

const SETTERS: [(&str, Setter); 20] = [
    ("source_bytes", |limits, n| limits.source_bytes = n as usize),
    ("lua_memory", |limits, n| limits.lua_memory = n as usize),
    ("image_bytes", |limits, n| limits.image_bytes = n as usize),
    ("argument_bytes", |limits, n| limits.argument_bytes = n as usize),
    ("load_time", |limits, n| limits.load_time = Duration::from_secs_f64(n)),
    ("step_time", |limits, n| limits.step_time = Duration::from_secs_f64(n)),
    ("prewarm", |limits, n| limits.prewarm = Duration::from_secs_f64(n)),
    ("nesting", |limits, n| limits.nesting = n as usize),
    ("emitters", |limits, n| limits.emitters = n as usize),
    ("attrs", |limits, n| limits.attrs = n as usize),
    ("particles", |limits, n| limits.particles = n as usize),
    ("fill", |limits, n| limits.fill = n as usize),
    ("image_side", |limits, n| limits.image_side = n as u32),
    ("loop_passes", |limits, n| limits.loop_passes = n as usize),
    ("queued_events", |limits, n| limits.queued_events = n as usize),
    ("emit_calls", |limits, n| limits.emit_calls = n as usize),
    ("prints_per_second", |limits, n| limits.prints_per_second = n as u32),
    ("collider_segments", |limits, n| limits.collider_segments = n as usize),
    ("shared_bytes", |limits, n| limits.shared_bytes = n as usize),
    ("field_bytes", |limits, n| limits.field_bytes = n as usize),
];

impl Limits {
    /// Sets a limit by its field's name, in bytes, seconds or a count, as for a host in another language. `gpu_bytes` is not
    /// among the names, since only a Rust host can give the runtime a GPU.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such limit, or the value is not from 0 to 1e15.
    pub fn set(&mut self, name: &str, value: f64) -> Result<(), Error> {
        let Some((_, set)) = SETTERS.iter().find(|limit| limit.0 == name) else {
            let choices = SETTERS.map(|limit| limit.0).join(", ");
            return Err(Error::Invalid(format!("unknown limit '{name}'; the choices are {choices}")));
        };
        if !(0.0..=1e15).contains(&value) {
            return Err(Error::Invalid(format!("the limit '{name}' must be from 0 to 1e15, not {value}")));
        }
        set(self, value);
        Ok(())
    }
}
