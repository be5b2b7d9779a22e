//! An effect playing as the shared flags describe.

use std::time::Duration;

use anyhow::Result;
use moonspark::{Config, EffectId, Error, Event, InstanceId, ParamKind, Play, Runtime, Tier, Value};

use crate::{
    args::{self, CommonArgs, Presentation, Usage},
    catalog::Catalog,
    gpu::Gpu,
};

/// Steps in a second.
pub const RATE: f64 = 60.0;

pub struct Session {
    pub runtime: Runtime,
    pub effect: EffectId,
    pub instance: InstanceId,
}

impl CommonArgs {
    pub fn runtime(&self, seed: u64) -> Runtime {
        let mut config = Config::default();
        (config.step_rate, config.seed, config.threads) = (RATE, Some(seed), self.threads.unwrap_or(0).into());
        config.tier = self.tier.map(|tier| match tier {
            args::Tier::Lua => Tier::Lua,
            args::Tier::Simd => Tier::Simd,
            args::Tier::Gpu => Tier::Gpu,
        });
        config.limits.step_time = self.budget.map_or(config.limits.step_time, Duration::from_secs_f64);
        config.limits.load_time = config.limits.load_time.max(config.limits.step_time);
        let mut runtime = Runtime::new(config);
        runtime.set_scene_available(true);
        // What a command gives must not depend on the machine's speed.
        runtime.set_update_budget(None);
        runtime.set_prewarm_budget(None);
        runtime
    }

    /// The values of `--set` for an effect. Unless `strict`, those for params that it lacks are left out.
    pub fn settings(&self, runtime: &Runtime, effect: EffectId, strict: bool) -> Vec<(String, Value)> {
        let params = runtime.effect(effect).map_or(&[][..], |effect| effect.params());
        let setting = |(name, text): &(String, String)| {
            let kind = params.iter().find(|param| param.name == *name).map(|param| &param.kind);
            let parsed = text.parse().map(Value::Number).ok().or(text.parse().map(Value::Bool).ok());
            let value = match kind {
                None if !strict => return None,
                Some(ParamKind::Color) => args::color(text).map(Value::Color),
                Some(ParamKind::Pair | ParamKind::Range | ParamKind::Curve) => {
                    list(text, |it| it.parse().ok().map(Value::Number))
                }
                Some(ParamKind::ColorRange | ParamKind::Gradient) => list(text, |it| args::color(it).map(Value::Color)),
                Some(ParamKind::Choice(choices)) if choices.contains(&text.as_str().into()) => None,
                _ => parsed,
            };
            Some((name.clone(), value.unwrap_or_else(|| text.as_str().into())))
        };
        self.set.iter().filter_map(setting).collect()
    }
}

impl Presentation {
    pub fn apply(self, play: Play) -> Play {
        if self.no_preview { play } else { play.driven() }
    }
}

/// Items with commas between, or just one.
fn list(text: &str, item: fn(&str) -> Option<Value>) -> Option<Value> {
    let mut items = text.split(',').map(|part| item(part.trim())).collect::<Option<Vec<Value>>>()?;
    if items.len() == 1 { items.pop() } else { Some(Value::List(items)) }
}

impl Session {
    pub fn start(catalog: &Catalog, name: &str, shared: &CommonArgs) -> Result<Self> {
        let seed = shared.seed.unwrap_or(0);
        let mut runtime = shared.runtime(seed);
        let effect = catalog.load(&mut runtime, name)?;
        let instance = play(&mut runtime, effect, shared, Some(seed), catalog.is_single())?;
        if shared.tier == Some(args::Tier::Gpu) {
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

pub fn play(
    runtime: &mut Runtime,
    effect: EffectId,
    shared: &CommonArgs,
    seed: Option<u64>,
    strict: bool,
) -> Result<InstanceId> {
    let size = shared.size.map(|side| side as f32);
    let start = Play::at(size.map(|side| side / 2.0)).bounds([0.0; 2], size);
    let start = shared.presentation.apply(start);
    let id = runtime.play(effect, seed.map_or(start, |seed| start.seed(seed)))?;
    for (name, value) in shared.settings(runtime, effect, strict) {
        let set = runtime.instance(id).map_or(Ok(()), |mut instance| instance.set(&name, value));
        set.map_err(|error| Usage(format!("--set: {error}")))?;
    }
    Ok(id)
}
