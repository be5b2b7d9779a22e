//! How the command and the editor play an effect.

use std::time::Duration;

use anyhow::Result;

use super::Usage;
use crate::{Config, EffectId, InstanceId, ParamKind, Play, Runtime, Tier, Value, parse_color};

/// Steps in a second.
pub const RATE: f64 = 60.0;

/// The options that all commands share.
#[derive(Clone)]
pub struct Options {
    /// The bounds, in pixels. The instance starts at their centre.
    pub size: [u32; 2],
    /// Decides the random draws.
    pub seed: u64,
    /// Params by name, each with its value as a user typed it.
    pub set: Vec<(String, String)>,
    /// As in [`Config::threads`].
    pub threads: usize,
    /// The time limit of a step, in place of the default.
    pub budget: Option<Duration>,
    /// As in [`Config::tier`].
    pub tier: Option<Tier>,
    /// How much like a game the effect is played.
    pub presentation: Presentation,
}

/// How much like a game an effect is played and drawn.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Presentation {
    /// Leaves out the preview's drive, bloom, backdrop, colliders and shared values.
    pub no_preview: bool,
    /// Blends in linear light.
    pub linear: bool,
}

impl Default for Options {
    fn default() -> Self {
        let presentation = Presentation::default();
        Self { size: [1280, 720], seed: 0, set: Vec::new(), threads: 0, budget: None, tier: None, presentation }
    }
}

impl Options {
    /// A runtime with no effects.
    pub fn runtime(&self) -> Runtime {
        let mut config = Config::default();
        (config.step_rate, config.seed, config.threads, config.tier) = (RATE, Some(self.seed), self.threads, self.tier);
        config.limits.step_time = self.budget.unwrap_or(config.limits.step_time);
        config.limits.load_time = config.limits.load_time.max(config.limits.step_time);
        let mut runtime = Runtime::new(config);
        runtime.set_scene_available(true);
        // What a command gives must not depend on the machine's speed.
        runtime.set_update_budget(None);
        runtime.set_prewarm_budget(None);
        runtime
    }

    /// The values of [`Self::set`] for an effect. Unless `strict`, values for params that the effect lacks are left out.
    pub(crate) fn settings(&self, runtime: &Runtime, effect: EffectId, strict: bool) -> Vec<(String, Value)> {
        let params = runtime.effect(effect).map_or(&[][..], |effect| effect.params());
        let color = |text: &str| typed_color(text).map(Value::Color);
        let setting = |(name, text): &(String, String)| {
            let kind = params.iter().find(|param| param.name == *name).map(|param| &param.kind);
            let parsed = text.parse().map(Value::Number).ok().or(text.parse().map(Value::Bool).ok());
            let value = match kind {
                None if !strict => return None,
                Some(ParamKind::Color) => color(text),
                Some(ParamKind::Pair | ParamKind::Range | ParamKind::Curve) => {
                    list(text, |it| it.parse().ok().map(Value::Number))
                }
                Some(ParamKind::ColorRange | ParamKind::Gradient) => list(text, color),
                Some(ParamKind::Choice(choices)) if choices.contains(&text.as_str().into()) => None,
                _ => parsed,
            };
            Some((name.clone(), value.unwrap_or_else(|| text.as_str().into())))
        };
        self.set.iter().filter_map(setting).collect()
    }

    /// Plays an effect in the middle of the bounds, with its params set. With no `seed`, the instance draws its own.
    ///
    /// # Errors
    /// [`Usage`] if a param is given a wrong value, or if `strict` and the effect lacks the param.
    pub fn play(&self, runtime: &mut Runtime, effect: EffectId, seed: Option<u64>, strict: bool) -> Result<InstanceId> {
        let size = self.size.map(|side| side as f32);
        let start = self.presentation.apply(Play::at(size.map(|side| side / 2.0)).bounds([0.0; 2], size));
        let id = runtime.play(effect, seed.map_or(start, |seed| start.seed(seed)))?;
        for (name, value) in self.settings(runtime, effect, strict) {
            let set = runtime.instance(id).map_or(Ok(()), |mut instance| instance.set(&name, value));
            set.map_err(|error| Usage(format!("--set: {error}")))?;
        }
        Ok(id)
    }
}

impl Presentation {
    pub(crate) fn apply(self, play: Play) -> Play {
        if self.no_preview { play } else { play.driven() }
    }
}

/// A colour, with or without the `#` that a shell takes for a comment.
pub fn typed_color(text: &str) -> Option<[f64; 4]> {
    parse_color(&format!("#{}", text.trim_start_matches('#')))
}

/// Items with commas between, or just one.
fn list(text: &str, item: fn(&str) -> Option<Value>) -> Option<Value> {
    let mut items = text.split(',').map(|part| item(part.trim())).collect::<Option<Vec<Value>>>()?;
    if items.len() == 1 { items.pop() } else { Some(Value::List(items)) }
}
