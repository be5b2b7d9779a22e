//! An effect that plays in a runtime of its own, as some options describe.

use anyhow::Result;

use super::{Catalog, Options};
use crate::{EffectId, Error, Event, InstanceId, Runtime, Value};

/// One instance of one effect.
pub struct Session {
    /// It has no other effect.
    pub runtime: Runtime,
    /// The effect that is playing.
    pub effect: EffectId,
    /// The instance, which may have finished.
    pub instance: InstanceId,
}

impl Session {
    /// Loads an effect, and plays it.
    ///
    /// # Errors
    /// If the effect doesn't load, or the options set a param wrongly.
    pub fn start(catalog: &Catalog, name: &str, options: &Options) -> Result<Self> {
        let mut runtime = options.runtime();
        let effect = catalog.load(&mut runtime, name)?;
        let instance = options.play(&mut runtime, effect, Some(options.seed), catalog.is_single())?;
        Ok(Self { runtime, effect, instance })
    }

    /// The signals since the last call, each with its step and arguments; or the script's error.
    pub fn take_signals(&mut self) -> Result<Vec<(u64, String, Value)>, Error> {
        #[cfg(feature = "wgpu30")]
        self.runtime.wait_for_gpu();
        let signal = |event| match event {
            Event::Signal { step, name, args, .. } => Some(Ok((step, name, args))),
            Event::Error { error, instance: Some(_), .. } => Some(Err(error.into())),
            _ => None,
        };
        self.runtime.take_events().into_iter().filter_map(signal).collect()
    }

    /// Takes a step, and gives the script's error if it fails.
    pub fn step(&mut self) -> Result<(), Error> {
        self.runtime.step();
        self.take_signals().map(drop)
    }
}
