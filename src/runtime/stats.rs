//! What a runtime can say about itself and its effects.

use std::time::Duration;

use super::{EffectId, Runtime};
use crate::{
    Diagnostic, Param, Placement, Preview, Tier,
    compile::{Refusal, Rule, Schema},
    effect::Part,
    sim::{Loaded, Status, tier_warning},
};

/// Totals for a runtime.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Steps run so far.
    pub steps: u64,
    /// Instances that are playing, paused or halted. Their children are not counted.
    pub instances: usize,
    /// The child effects that are playing under them.
    pub children: usize,
    /// Children that were not started, because they were too many or nested too deep.
    pub dropped_children: u64,
    /// Live particles, beam nodes and points, and trail points: what [`Limits::particles`](crate::Limits) bounds.
    pub particles: usize,
    /// Signals and other events lost because a queue was full.
    pub dropped_events: u64,
    /// Bytes of Lua memory in use by all effects.
    pub lua_memory: usize,
}

/// The time that one effect takes, over all its instances: in Lua, in its rules and in the runtime's work for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EffectStats {
    /// The time of its last step, with any prewarming that it has done since.
    pub step_time: Duration,
    /// The time of all its steps so far.
    pub total_time: Duration,
    /// The GPU's time for a recent step, which the other times leave out. It is measured if the device has timestamps, and
    /// is otherwise an estimate.
    pub gpu_time: Duration,
    /// Whether it sat out some of the last update that had steps, to keep within the
    /// [budget](Runtime::set_update_budget).
    pub is_slowed: bool,
    /// All the steps that it has sat out.
    pub skipped_steps: u64,
}

/// One emitter or beam, over all its effect's instances.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EmitterStats {
    /// Its `name`. A child's comes after the child's own, as in `boom/flash`.
    pub name: String,
    /// Live particles, or a beam's points.
    pub live: usize,
    /// Its `max_particles`, which holds for each instance; `None` for a beam.
    pub limit: Option<usize>,
    /// Births skipped so far, because the emitter or the runtime was full.
    pub dropped: u64,
    /// Particles replaced so far by newer ones.
    pub recycled: u64,
    /// Particles removed so far for having no finite position or size.
    pub invalid: u64,
    /// Sprites and pieces of strips left out of frames so far, because the effect passed [`Limits::fill`](crate::Limits).
    pub undrawn: u64,
    /// The time it took in a recent step, with an even share of what its effect took besides, as in `tick`. Its time on
    /// the GPU is included.
    pub time: Duration,
    /// Where it is simulated, and why. On the GPU, its counts are a few steps late.
    pub placement: Placement,
    /// Its rules.
    pub rules: Vec<RuleStats>,
}

/// How one rule runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RuleStats {
    /// `spawn`, `update`, `on_death`, `point`, `on_collide`, `pixel` or `trail.pixel`.
    pub name: &'static str,
    /// The tier it last ran on, or would.
    pub tier: Tier,
    /// The line of its key.
    pub line: u32,
    /// The place that keeps it in the VM, with the reason as the message.
    pub reason: Option<Diagnostic>,
    /// Each place that has sent any of its particles to the VM so far, with the reason as the message.
    pub fallbacks: Vec<Diagnostic>,
    /// How many times the VM has run it for a particle so far.
    pub vm_calls: u64,
}

/// A loaded effect, from [`Runtime::effect`].
#[derive(Clone, Copy)]
pub struct Effect<'a> {
    runtime: &'a Runtime,
    origin: &'a super::Origin,
    pub(super) loaded: &'a Loaded,
}

impl Runtime {
    /// Totals over all effects.
    pub fn stats(&self) -> Stats {
        let unfinished = self.sim.instances.iter().filter(|instance| instance.status != Status::Finished);
        let instances = unfinished.clone().filter(|instance| instance.family.is_root()).count();
        Stats {
            steps: self.sim.world.steps,
            instances,
            children: unfinished.count() - instances,
            dropped_children: self.sim.dropped_children,
            particles: self.sim.budget.live(),
            dropped_events: self.dropped_events
                + self.sim.effects.values().map(|loaded| loaded.state.quota.lost).sum::<u64>(),
            lua_memory: self.sim.effects.values().map(|loaded| loaded.vm().memory()).sum(),
        }
    }

    /// Describes an effect's current version, unless it has been unloaded.
    pub fn effect(&self, id: EffectId) -> Option<Effect<'_>> {
        Some(Effect {
            runtime: self,
            origin: self.origins.get(self.ids.key(id))?,
            loaded: self.sim.effects.get(self.ids.key(id))?,
        })
    }
}

impl<'a> Effect<'a> {
    /// Its main script, as messages name it.
    pub fn path(&self) -> String {
        self.origin.files.describe(&self.origin.path)
    }

    /// Its `params`, in the order they are written.
    pub fn params(&self) -> &'a [Param] {
        &self.loaded.effect.schema.scopes[Schema::ROOT].params
    }

    /// The names of the events that it handles.
    pub fn events(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.loaded.effect.definitions[Schema::ROOT].events.iter().map(|event| &*event.0)
    }

    /// How it asks to be shown.
    pub fn preview(&self) -> Preview {
        self.loaded.effect.preview
    }

    /// Likely mistakes in its script, the rules that are in the VM or have been, the emitters that have had to
    /// leave the GPU, and whether it has been too large to draw whole.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let loaded = self.loaded;
        let mut slow = Vec::new();
        for programs in loaded.emitters.iter().map(|run| &run.code.programs) {
            for rule in Rule::ALL {
                let now = programs.refusals[rule as usize].as_ref();
                let earlier = programs.fallbacks[rule as usize].reasons.iter();
                let earlier = earlier.filter(|reason| now.is_none_or(|now| now.place != reason.place));
                slow.extend(now.into_iter().chain(earlier).map(|reason| tier_warning(rule, reason, loaded.vm())));
            }
        }
        slow.extend(loaded.state.overfill.warning());
        let of_pixels = loaded.emitters.iter().flat_map(|run| &run.code.pixels.warnings);
        loaded.vm().warnings.iter().chain(of_pixels).cloned().chain(slow).chain(loaded.placement_warnings()).collect()
    }

    /// What it costs, and whether it keeps up.
    pub fn stats(&self) -> EffectStats {
        let usage = self.loaded.state.usage;
        let (is_slowed, skipped_steps) = (usage.is_slowed, usage.skipped_steps);
        let gpu_time = (0..self.loaded.emitters.len()).map(|index| self.gpu_time(index)).sum();
        EffectStats { step_time: usage.last_step(), total_time: usage.total, gpu_time, is_slowed, skipped_steps }
    }

    fn gpu_time(&self, emitter: usize) -> Duration {
        let run = &self.loaded.emitters[emitter];
        if run.particles.live() > 0 && self.loaded.placement(emitter, &self.runtime.sim.world) == Placement::Gpu {
            run.counts.gpu_time
        } else {
            Duration::ZERO
        }
    }

    /// Its emitters and beams in order, and then its children's.
    pub fn emitters(&self) -> Vec<EmitterStats> {
        let loaded = self.loaded;
        let besides = self.stats().step_time.saturating_sub(loaded.emitters.iter().map(|run| run.counts.time).sum());
        let stats = |index: usize| {
            let (emitter, run) = (&loaded.effect.emitters[index], &loaded.emitters[index]);
            let placement = loaded.placement(index, &self.runtime.sim.world);
            let compiled_tier = if placement == Placement::Gpu { Tier::Gpu } else { Tier::Simd };
            let rule = |rule: Rule| {
                let refusal = run.code.programs.refusals[rule as usize].as_ref();
                let fallbacks = &run.code.programs.fallbacks[rule as usize];
                let placed = |refusal: &Refusal| loaded.vm().diagnostic(refusal.place, &refusal.reason);
                let in_vm = refusal.is_some() || self.runtime.sim.world.tier == Some(Tier::Lua);
                Some(RuleStats {
                    name: rule.name(),
                    tier: if in_vm { Tier::Lua } else { compiled_tier },
                    line: loaded.vm().place(emitter.rule(rule)?).line,
                    reason: refusal.map(placed),
                    fallbacks: fallbacks.reasons.iter().map(placed).collect(),
                    vm_calls: fallbacks.calls,
                })
            };
            let pixel_rule = |part: Part| {
                Some(RuleStats {
                    name: part.rule_name(),
                    tier: Tier::Shader,
                    line: loaded.vm().place(emitter.pixels[part as usize]?).line,
                    reason: None,
                    fallbacks: Vec::new(),
                    vm_calls: 0,
                })
            };
            let pixel_rules = Part::ALL.into_iter().rev().filter_map(pixel_rule);
            EmitterStats {
                name: crate::diagnostic::printable(&loaded.effect.schema.label(index), usize::MAX),
                live: run.particles.live(),
                limit: emitter.beam.is_none().then_some(emitter.max_particles),
                dropped: run.counts.dropped,
                recycled: run.counts.recycled,
                invalid: run.counts.broken,
                undrawn: loaded.state.overfill.undrawn(index),
                time: run.counts.time + besides / loaded.emitters.len() as u32 + self.gpu_time(index),
                rules: Rule::ALL.into_iter().filter_map(rule).chain(pixel_rules).collect(),
                placement,
            }
        };
        (0..loaded.emitters.len()).map(stats).collect()
    }
}
