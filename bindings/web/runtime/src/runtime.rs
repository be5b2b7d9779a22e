//! Making a runtime, and moving it on in time.

use std::time::Duration;

use moonspark::{Config, Runtime, opengl::Renderer};
use wasm_bindgen::prelude::*;

use crate::outcome::{Outcome, outcome};

#[wasm_bindgen]
#[derive(Default)]
pub struct Settings(Config);

#[wasm_bindgen]
impl Settings {
    #[wasm_bindgen(constructor)]
    pub fn new(seed: u64, step_rate: f64, pixels_per_unit: f32, y_up: bool, machine_code: bool) -> Self {
        let mut config = Config::default();
        (config.seed, config.step_rate, config.threads) = (Some(seed), step_rate, 1);
        (config.pixels_per_unit, config.y_up, config.machine_code) = (pixels_per_unit, y_up, machine_code);
        Self(config)
    }

    pub fn set_limit(&mut self, name: &str, value: f64) -> Outcome {
        outcome(self.0.limits.set(name, value))
    }

    pub fn image_side(&self) -> u32 {
        self.0.limits.image_side
    }

    pub fn image_bytes(&self) -> usize {
        self.0.limits.image_bytes
    }
}

/// A runtime, with its renderer if it has one.
#[wasm_bindgen]
pub struct Core {
    pub(crate) runtime: Runtime,
    pub(crate) renderer: Option<Renderer>,
}

#[wasm_bindgen]
pub struct Snapshot(moonspark::Snapshot);

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &Settings) -> Self {
        Self { runtime: Runtime::new(settings.0.clone()), renderer: None }
    }

    pub fn update(&mut self, dt: f64) {
        self.runtime.update(dt);
    }

    pub fn step(&mut self) {
        self.runtime.step();
    }

    /// Infinity is no bound, here and for prewarming.
    pub fn set_update_budget(&mut self, seconds: f64) {
        self.runtime.set_update_budget(Duration::try_from_secs_f64(seconds).ok());
    }

    pub fn set_prewarm_budget(&mut self, seconds: f64) {
        self.runtime.set_prewarm_budget(Duration::try_from_secs_f64(seconds).ok());
    }

    pub fn set_group_time_scale(&mut self, group: u32, factor: f32) -> Outcome {
        outcome(self.runtime.set_group_time_scale(group, factor))
    }

    pub fn remove_group(&mut self, group: u32) {
        self.runtime.remove_group(group);
    }

    pub fn remove_all(&mut self) {
        self.runtime.remove_all();
    }

    pub fn set_quality(&mut self, quality: f32) -> Outcome {
        outcome(self.runtime.set_quality(quality))
    }

    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot(self.runtime.snapshot())
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Outcome {
        outcome(self.runtime.restore(&snapshot.0))
    }
}
