//! An effect playing as the shared flags describe.

use anyhow::Result;
use moonspark::{EffectId, Error, Event, InstanceId, Runtime, Tier, Value, catalog::Catalog};

use crate::{args::CommonArgs, gpu::Gpu};

pub struct Session {
    pub runtime: Runtime,
    pub effect: EffectId,
    pub instance: InstanceId,
}

impl Session {
    pub fn start(catalog: &Catalog, name: &str, shared: &CommonArgs) -> Result<Self> {
        let options = shared.options();
        let mut runtime = options.runtime();
        let effect = catalog.load(&mut runtime, name)?;
        let instance = options.play(&mut runtime, effect, Some(options.seed), catalog.is_single())?;
        if options.tier == Some(Tier::Gpu) {
            runtime.set_simulator(Some(Gpu::windowless()?.simulator()));
        }
        Ok(Self { runtime, effect, instance })
    }

    /// The signals since the last call, each with its step and arguments; or the script's error.
    pub fn take_signals(&mut self) -> Result<Vec<(u64, String, Value)>, Error> {
        self.runtime.wait_for_gpu();
        let signal = |event| match event {
            Event::Signal { step, name, args, .. } => Some(Ok((step, name, args))),
            Event::Error { error, instance: Some(_), .. } => Some(Err(error.into())),
            _ => None,
        };
        self.runtime.take_events().into_iter().filter_map(signal).collect()
    }

    pub fn step(&mut self) -> Result<(), Error> {
        self.runtime.step();
        self.take_signals().map(drop)
    }
}
