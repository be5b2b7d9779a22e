//! The component that plays an effect.

use bevy::prelude::*;
use moonspark::{Error, Instance, InstanceId, Value};

use crate::EffectAsset;

/// Plays an effect once its asset has loaded. It follows the entity's transform and visibility, and is drawn among sprites
/// by its z. Removing it takes its particles away; inserting another starts afresh.
#[derive(Component, Debug)]
#[require(Transform, Visibility)]
pub struct ParticleEffect {
    pub(crate) asset: Handle<EffectAsset>,
    pub(crate) despawns: bool,
    pub(crate) instance: Option<InstanceId>,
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
    /// One with its script's own params.
    pub fn new(asset: Handle<EffectAsset>) -> Self {
        Self { asset, despawns: false, instance: None, requests: Vec::new() }
    }

    /// Starts it with a param set.
    #[must_use]
    pub fn with(mut self, param: &str, value: impl Into<Value>) -> Self {
        self.set(param, value);
        self
    }

    /// Has its entity despawned once it has played out.
    #[must_use]
    pub fn despawn_when_finished(self) -> Self {
        Self { despawns: true, ..self }
    }

    /// Sets a param. One that the script lacks, or a value that it can't take, is an [`EffectError`](crate::EffectError).
    pub fn set(&mut self, param: &str, value: impl Into<Value>) {
        self.requests.retain(|request| !matches!(request, Request::Set { param: earlier, .. } if earlier == param));
        self.requests.push(Request::Set { param: param.into(), value: value.into() });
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

    /// Carries out what has been asked, and gives the failures. With no instance, that is forgotten.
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
