//! The component that plays an effect.

use bevy::prelude::*;
use moonspark::{Error, Instance, InstanceId, Value};

use crate::{EffectAsset, time::Pace};

/// Plays an effect once its asset has loaded. It follows the entity's transform and visibility, and is drawn among sprites
/// by its z. Removing it takes its particles away; inserting another starts afresh.
#[derive(Component, Debug)]
#[require(Transform, Visibility)]
pub struct ParticleEffect {
    pub(crate) asset: Handle<EffectAsset>,
    pub(crate) despawns: bool,
    pub(crate) seed: Option<u64>,
    pub(crate) instance: Option<InstanceId>,
    /// The pace that the instance was last given.
    pub(crate) pace: Pace,
    requests: Vec<Request>,
}

/// What waits for the next step, or for the asset.
#[derive(Debug)]
enum Request {
    Set { param: String, value: Value },
    Send { event: String, args: Value },
    Stop,
}

impl ParticleEffect {
    /// An effect with its script's default params.
    pub fn new(asset: Handle<EffectAsset>) -> Self {
        Self { asset, despawns: false, seed: None, instance: None, pace: Pace::NORMAL, requests: Vec::new() }
    }

    /// Starts it with a param set.
    #[must_use]
    pub fn with(mut self, param: &str, value: impl Into<Value>) -> Self {
        self.set(param, value);
        self
    }

    /// Starts it with a param set to a colour, of any colour space.
    #[must_use]
    pub fn with_color(mut self, param: &str, color: impl Into<Color>) -> Self {
        self.set_color(param, color);
        self
    }

    /// Starts it with a seed, so that it plays the same way each time.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Has its entity despawned once it has played out.
    #[must_use]
    pub fn despawn_when_finished(self) -> Self {
        Self { despawns: true, ..self }
    }

    /// Sets a param. An unknown param, or a value that the param can't take, is an [`EffectError`](crate::EffectError).
    pub fn set(&mut self, param: &str, value: impl Into<Value>) {
        self.requests.retain(|request| !matches!(request, Request::Set { param: earlier, .. } if earlier == param));
        self.requests.push(Request::Set { param: param.into(), value: value.into() });
    }

    /// Sets a param to a colour, of any colour space. Scripts see sRGB.
    pub fn set_color(&mut self, param: &str, color: impl Into<Color>) {
        self.set(param, Value::Color(color.into().to_srgba().to_f32_array().map(f64::from)));
    }

    /// Calls one of the script's `events` in the next step.
    pub fn send(&mut self, event: &str, args: impl Into<Value>) {
        self.requests.push(Request::Send { event: event.into(), args: args.into() });
    }

    /// Ends its emission, and lets it play out.
    pub fn stop(&mut self) {
        self.requests.push(Request::Stop);
    }

    /// Its name in the [runtime](crate::Effects::runtime), once it has started.
    pub fn instance(&self) -> Option<InstanceId> {
        self.instance
    }

    /// Carries out the waiting requests, and gives the failures. With no instance, the requests are dropped.
    pub(crate) fn serve(&mut self, instance: Option<&mut Instance>) -> Vec<Error> {
        let requests = self.requests.drain(..);
        let Some(instance) = instance else { return Vec::new() };
        let mut failures = Vec::new();
        for request in requests {
            match request {
                Request::Set { param, value } => failures.extend(instance.set(&param, value).err()),
                Request::Send { event, args } => drop(instance.send(&event, args)),
                Request::Stop => instance.stop(),
            }
        }
        failures
    }
}
