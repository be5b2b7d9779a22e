//! What a runtime says about itself and its effects, as the objects that `../src/reports.ts` describes.

use moonspark::{Effect, EffectId, EmitterStats, Param, ParamKind, RuleStats, Tier};
use wasm_bindgen::prelude::*;

use crate::{
    outcome::diagnostic,
    runtime::Core,
    values::{list, record, to_js},
};

/// A count as a number, where wasm-bindgen would make a `bigint`.
fn count(count: u64) -> JsValue {
    (count as f64).into()
}

fn param(param: &Param) -> JsValue {
    let (kind, details) = match &param.kind {
        &ParamKind::Number { min, max, .. } => ("number", vec![("min", min.into()), ("max", max.into())]),
        ParamKind::Choice(choices) => ("choice", vec![("choices", list(choices, to_js))]),
        ParamKind::Bool => ("boolean", vec![]),
        ParamKind::Color => ("color", vec![]),
        ParamKind::Pair => ("pair", vec![]),
        ParamKind::Range => ("range", vec![]),
        ParamKind::ColorRange => ("colorRange", vec![]),
        ParamKind::Curve => ("curve", vec![]),
        ParamKind::Gradient => ("gradient", vec![]),
        _ => ("unknown", vec![]),
    };
    let mut fields = vec![("name", (&param.name).into()), ("kind", kind.into()), ("default", to_js(&param.default))];
    fields.extend(details);
    record(&fields)
}

fn rule(rule: &RuleStats) -> JsValue {
    record(&[
        ("name", rule.name.into()),
        ("line", rule.line.into()),
        ("isCompiled", (rule.tier != Tier::Lua).into()),
        ("reason", rule.reason.as_ref().map_or(JsValue::UNDEFINED, diagnostic)),
        ("vmCalls", count(rule.vm_calls)),
    ])
}

fn emitter(emitter: &EmitterStats) -> JsValue {
    record(&[
        ("name", (&emitter.name).into()),
        ("live", emitter.live.into()),
        ("limit", emitter.limit.into()),
        ("dropped", count(emitter.dropped)),
        ("recycled", count(emitter.recycled)),
        ("invalid", count(emitter.invalid)),
        ("undrawn", count(emitter.undrawn)),
        ("seconds", emitter.time.as_secs_f64().into()),
        ("rules", list(&emitter.rules, rule)),
    ])
}

impl Core {
    fn report(&self, effect: u64, report: fn(Effect) -> JsValue) -> JsValue {
        self.runtime.effect(EffectId::from_bits(effect)).map_or(JsValue::UNDEFINED, report)
    }
}

#[wasm_bindgen]
impl Core {
    pub fn particles(&self) -> usize {
        self.runtime.stats().particles
    }

    #[wasm_bindgen(unchecked_return_type = "unknown")]
    pub fn stats(&self) -> JsValue {
        let stats = self.runtime.stats();
        record(&[
            ("steps", count(stats.steps)),
            ("instances", stats.instances.into()),
            ("children", stats.children.into()),
            ("particles", stats.particles.into()),
            ("droppedEvents", count(stats.dropped_events)),
            ("droppedChildren", count(stats.dropped_children)),
            ("luaMemory", stats.lua_memory.into()),
            ("drawCalls", self.draw_calls().into()),
        ])
    }

    #[wasm_bindgen(unchecked_return_type = "unknown")]
    pub fn params(&self, effect: u64) -> JsValue {
        self.report(effect, |effect| list(effect.params(), param))
    }

    #[wasm_bindgen(unchecked_return_type = "Diagnostic[]")]
    pub fn warnings(&self, effect: u64) -> JsValue {
        self.report(effect, |effect| list(&effect.warnings(), diagnostic))
    }

    #[wasm_bindgen(unchecked_return_type = "unknown")]
    pub fn effect_stats(&self, effect: u64) -> JsValue {
        self.report(effect, |effect| {
            let stats = effect.stats();
            record(&[
                ("stepSeconds", stats.step_time.as_secs_f64().into()),
                ("totalSeconds", stats.total_time.as_secs_f64().into()),
                ("skippedSteps", count(stats.skipped_steps)),
                ("isSlowed", stats.is_slowed.into()),
                ("emitters", list(&effect.emitters(), emitter)),
            ])
        })
    }
}
