//! Runs one test in the Lua VM, in SIMD code and in compute shaders.

use moonspark::{Config, Runtime, Tier};

use super::{Scene, config};

/// Makes three tests of each named `fn(Tier)`.
macro_rules! test_every_tier {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn in_the_vm() {
                super::$name(moonspark::Tier::Lua);
            }

            #[test]
            fn compiled() {
                super::$name(moonspark::Tier::Simd);
            }

            #[cfg(not(target_family = "wasm"))]
            #[test]
            fn on_the_gpu() {
                super::$name(moonspark::Tier::Gpu);
            }
        }
    )*};
}

pub(crate) use test_every_tier;

/// An emitter that can't run on the tier is an error, so no test passes on another tier than it names.
pub fn runtime_on(tier: Tier, mut config: Config) -> Runtime {
    config.tier = Some(tier);
    #[cfg(not(target_family = "wasm"))]
    if tier == Tier::Gpu {
        let mut runtime = Runtime::new(config);
        runtime.set_simulator(Some(super::gpu::Gpu::computing().simulator()));
        return runtime;
    }
    Runtime::new(config)
}

impl Scene {
    /// Plays a script's text on one tier, with its preview driving.
    #[track_caller]
    pub fn on(tier: Tier, script: &str) -> Self {
        Self::on_with(tier, config(), script)
    }

    #[track_caller]
    pub fn on_with(tier: Tier, config: Config, script: &str) -> Self {
        // Shown if the test fails.
        println!("{tier:?}: {script}");
        Self::in_runtime(runtime_on(tier, config), &[("main.lua", script.as_bytes())])
            .unwrap_or_else(|error| panic!("{error:#}"))
    }
}
