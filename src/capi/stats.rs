//! What a runtime can say about itself and its effects.

use std::{ffi::c_char, mem::MaybeUninit, ptr};

use super::{
    arena::Arena,
    effects::moonspark_effect,
    pointers::output,
    runtime::{Lent, moonspark_runtime},
    status::{Outcome, guard, moonspark_status},
};
use crate::{Diagnostic, EmitterStats, Error, RuleStats, Runtime, Tier};

/// Totals for a runtime.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_stats {
    pub steps: u64,
    /// Those that are playing, paused or halted, and the child effects under them.
    pub instances: usize,
    pub children: usize,
    /// Live particles, beam nodes and points, and trail points: what the limit on particles bounds.
    pub particles: usize,
    /// Signals and other events lost because a queue was full.
    pub dropped_events: u64,
    /// Children that were not started, because they were too many or nested too deep.
    pub dropped_children: u64,
    /// Bytes of Lua memory in use by all effects.
    pub lua_memory: usize,
}

/// The time that one effect takes, over all its instances: in Lua, in its rules and in the runtime's work for it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_effect_stats {
    /// Its last step, with any prewarming that it has done since; and all its steps so far.
    pub step_seconds: f64,
    pub total_seconds: f64,
    /// All the steps that it has sat out to keep updates within their budget, and whether the last update had any.
    pub skipped_steps: u64,
    pub is_slowed: bool,
}

/// A likely mistake in a script, or why a rule runs in the Lua VM.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_warning {
    pub path: *const c_char,
    /// From 1, or 0 if it concerns the whole file.
    pub line: u32,
    pub message: *const c_char,
}

/// How one rule runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_rule_stats {
    /// Its key, such as "update", and the line of that.
    pub name: *const c_char,
    pub line: u32,
    /// Otherwise it runs in the Lua VM, which is much slower.
    pub is_compiled: bool,
    /// What keeps it in the VM, or NULL.
    pub reason: *const moonspark_warning,
    /// How many times the VM has run it for a particle so far.
    pub vm_calls: u64,
}

/// One emitter or beam, over all its effect's instances.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_emitter_stats {
    /// A child's comes after the child's own, as in "boom/flash".
    pub name: *const c_char,
    /// Live particles, or a beam's points.
    pub live: usize,
    /// Its max_particles, which holds for each instance; 0 for a beam.
    pub limit: usize,
    /// Births skipped so far because it or the runtime was full; particles replaced by newer ones; and those removed
    /// for having no finite position or size.
    pub dropped: u64,
    pub recycled: u64,
    pub invalid: u64,
    /// The time it took in a recent step, with an even share of what its effect took besides, as in tick.
    pub seconds: f64,
    pub rules: *const *const moonspark_rule_stats,
    pub rule_count: usize,
    /// Sprites and pieces of strips left out of frames so far, because the effect passed the limit `fill`.
    pub undrawn: u64,
}

fn warning(arena: &mut Arena, warning: &Diagnostic) -> moonspark_warning {
    let [path, message] = [warning.path(), warning.message()].map(|text| arena.text(text));
    moonspark_warning { path, line: warning.line().unwrap_or(0), message }
}

fn rule(arena: &mut Arena, rule: &RuleStats) -> moonspark_rule_stats {
    let reason = rule.reason.as_ref().map(|reason| warning(arena, reason));
    moonspark_rule_stats {
        name: arena.text(rule.name),
        line: rule.line,
        is_compiled: rule.tier != Tier::Lua,
        reason: arena.array(reason.into_iter().collect()),
        vm_calls: rule.vm_calls,
    }
}

fn emitter(arena: &mut Arena, emitter: &EmitterStats) -> moonspark_emitter_stats {
    let rules = emitter.rules.iter().map(|each| rule(arena, each)).collect();
    moonspark_emitter_stats {
        name: arena.text(&emitter.name),
        live: emitter.live,
        limit: emitter.limit.unwrap_or(0),
        dropped: emitter.dropped,
        recycled: emitter.recycled,
        invalid: emitter.invalid,
        seconds: emitter.time.as_secs_f64(),
        rules: arena.each(rules),
        rule_count: emitter.rules.len(),
        undrawn: emitter.undrawn,
    }
}

/// Gives out what `describe` makes, if anything, in place of what one of the arenas held.
fn lend<T: Copy + 'static>(
    runtime: moonspark_runtime,
    place: Option<&mut MaybeUninit<*const T>>,
    name: &str,
    arena_of: fn(&mut Lent) -> &mut Arena,
    describe: impl FnOnce(&Runtime, &mut Arena) -> Outcome<Option<T>>,
) -> moonspark_status {
    guard(|| {
        let place = output(place, ptr::null(), name)?;
        runtime.with(|host| {
            let mut arena = Arena::default();
            let described = describe(&host.runtime, &mut arena)?;
            *place = arena.array(described.into_iter().collect());
            *arena_of(&mut host.lent) = arena;
            Ok(())
        })
    })
}

/// Gives the totals over all effects. Valid until this is next called on the runtime.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_get_stats(
    runtime: moonspark_runtime,
    stats: Option<&mut MaybeUninit<*const moonspark_stats>>,
) -> moonspark_status {
    lend(
        runtime,
        stats,
        "stats",
        |lent| &mut lent.stats,
        |runtime, _| {
            let crate::Stats { steps, instances, children, particles, dropped_events, dropped_children, lua_memory } =
                runtime.stats();
            Ok(Some(moonspark_stats {
                steps,
                instances,
                children,
                particles,
                dropped_events,
                dropped_children,
                lua_memory,
            }))
        },
    )
}

/// Gives what an effect costs, and whether it keeps up. Valid until this is next called on the runtime.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_get_effect_stats(
    runtime: moonspark_runtime,
    effect: moonspark_effect,
    stats: Option<&mut MaybeUninit<*const moonspark_effect_stats>>,
) -> moonspark_status {
    lend(
        runtime,
        stats,
        "stats",
        |lent| &mut lent.effect_stats,
        |runtime, _| {
            let crate::EffectStats { step_time, total_time, is_slowed, skipped_steps, .. } =
                runtime.effect(effect.into()).ok_or(Error::NotLoaded)?.stats();
            let [step_seconds, total_seconds] = [step_time, total_time].map(|time| time.as_secs_f64());
            Ok(Some(moonspark_effect_stats { step_seconds, total_seconds, skipped_steps, is_slowed }))
        },
    )
}

/// Gives an effect's emitter or beam by its place, from 0, or NULL past the last. Its children's follow its own.
/// Valid until this is next called on the runtime.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_emitter_at(
    runtime: moonspark_runtime,
    effect: moonspark_effect,
    index: usize,
    stats: Option<&mut MaybeUninit<*const moonspark_emitter_stats>>,
) -> moonspark_status {
    lend(
        runtime,
        stats,
        "stats",
        |lent| &mut lent.emitter,
        |runtime, arena| {
            let emitters = runtime.effect(effect.into()).ok_or(Error::NotLoaded)?.emitters();
            Ok(emitters.get(index).map(|found| emitter(arena, found)))
        },
    )
}

/// Gives one of an effect's warnings by its place, from 0, or NULL past the last. Playing can add more.
/// Valid until this is next called on the runtime.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_warning_at(
    runtime: moonspark_runtime,
    effect: moonspark_effect,
    index: usize,
    found: Option<&mut MaybeUninit<*const moonspark_warning>>,
) -> moonspark_status {
    lend(
        runtime,
        found,
        "found",
        |lent| &mut lent.warning,
        |runtime, arena| {
            let warnings = runtime.effect(effect.into()).ok_or(Error::NotLoaded)?.warnings();
            Ok(warnings.get(index).map(|found| warning(arena, found)))
        },
    )
}
