//! How a runtime is set up, and how an instance starts.

use crate::{Limits, Tier};

/// Settings for a [`Runtime`](crate::Runtime). Start from [`Config::default`] and change what you need.
///
/// ```
/// let mut config = moonspark::Config::default();
/// config.pixels_per_unit = 100.0;
/// config.y_up = true;
/// config.limits.particles = 200_000;
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// Steps in a second, from 1 to 10,000. Default 60.
    pub step_rate: f64,
    /// Threads that share out the effects, and a large emitter's particles. 1 starts none; the default, 0, is one for
    /// each core, up to 8. Each stays busy for 0.2 ms after its work, in case more follows.
    pub threads: usize,
    /// Decides the seeds of instances, and the draws that scripts make while loading. Default: a new one each run.
    pub seed: Option<u64>,
    /// How many of a script's pixels make one of the host's units. Positions, bounds and the frame are converted;
    /// params and the arguments of events and signals are not. Default 1.
    pub pixels_per_unit: f32,
    /// Whether the host's y grows upward, and its angles turn anticlockwise. Scripts see y-down either way.
    pub y_up: bool,
    /// Runs every rule on one tier, for testing. A rule that can't be compiled for that tier is then an error.
    /// By default each rule is compiled if it can be.
    pub tier: Option<Tier>,
    /// Whether rules on either tier may be turned into machine code, which is done on x86-64 with AVX2. Otherwise, or
    /// if the system refuses executable memory, they are interpreted, with the same particles as a result.
    /// Default true, except on Apple's systems, where a hardened program needs an entitlement to run such code.
    pub machine_code: bool,
    /// What scripts may use.
    pub limits: Limits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            step_rate: 60.0,
            threads: 0,
            seed: None,
            pixels_per_unit: 1.0,
            y_up: false,
            tier: None,
            machine_code: !cfg!(target_vendor = "apple"),
            limits: Limits::default(),
        }
    }
}

/// How an instance starts. Places are in the host's units.
///
/// ```
/// let play = moonspark::Play::at([10.0, 20.0]).rotation(0.5).seed(7);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Play {
    pub(super) position: [f32; 2],
    pub(super) rotation: f32,
    pub(super) scale: f32,
    pub(super) bounds: Option<[[f32; 2]; 2]>,
    pub(super) layer_offset: i32,
    pub(super) seed: Option<u64>,
    pub(super) group: u32,
    pub(super) time: f64,
    pub(super) driven: bool,
}

impl Play {
    /// Starts at `position`, unturned and at its own size.
    pub fn at(position: impl Into<[f32; 2]>) -> Self {
        Self {
            position: position.into(),
            rotation: 0.0,
            scale: 1.0,
            bounds: None,
            layer_offset: 0,
            seed: None,
            group: 0,
            time: 0.0,
            driven: false,
        }
    }

    /// Starts turned by `radians`.
    pub fn rotation(self, radians: f32) -> Self {
        Self { rotation: radians, ..self }
    }

    /// Starts `scale` times as large.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Gives `e.bounds` by two opposite corners. Without it a script sees
    /// [the default bounds](crate::Runtime::set_default_bounds).
    pub fn bounds(self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> Self {
        Self { bounds: Some([corner.into(), opposite.into()]), ..self }
    }

    /// Adds `offset` to every emitter's `layer`.
    pub fn layer_offset(self, offset: i32) -> Self {
        Self { layer_offset: offset, ..self }
    }

    /// Fixes its random draws. `e.seed` is the low 24 bits.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Starts in a [group](crate::Runtime::set_group_time_scale) other than 0.
    pub fn group(self, group: u32) -> Self {
        Self { group, ..self }
    }

    /// Starts as if it had been playing for so many `seconds`, as [`Instance::time`](crate::Instance::time) counts them,
    /// for a saved game or a late joiner. It is simulated up to then as for `prewarm`, with no signals.
    ///
    /// With the same seed, an instance that has stood still gets the very particles that it had. Only the first step
    /// and the last [`Limits::prewarm`] seconds are simulated, and fewer if they take over half of [`Limits::load_time`].
    pub fn time(self, seconds: f64) -> Self {
        Self { time: seconds, ..self }
    }

    /// Lets the script's `preview.drive` stand in for the game, as a preview tool would. Once the host moves the
    /// instance or sets a param itself, `drive` no longer does.
    pub fn driven(self) -> Self {
        Self { driven: true, ..self }
    }
}
