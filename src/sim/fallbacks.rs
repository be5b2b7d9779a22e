//! Keeps and logs the reasons for which a rule has run in the VM.

use crate::{
    Diagnostic,
    compile::{Refusal, Rule},
    script::Vm,
};

const MOST_KEPT: usize = 8;

/// Those of one rule.
#[derive(Default)]
pub struct Fallbacks {
    /// One for each line.
    pub reasons: Vec<Refusal>,
    /// The calls that the VM has made of it.
    pub calls: u64,
}

impl Fallbacks {
    pub fn note(&mut self, rule: Rule, reason: &Refusal, vm: &Vm) {
        if self.reasons.len() < MOST_KEPT && self.reasons.iter().all(|known| known.place != reason.place) {
            log::warn!(target: "moonspark::tier", "warning: {}", warning(rule, reason, vm));
            self.reasons.push(reason.clone());
        }
    }
}

pub fn warning(rule: Rule, Refusal { place, reason }: &Refusal, vm: &Vm) -> Diagnostic {
    vm.diagnostic(*place, format!("{} runs in the Lua VM, which is much slower: {reason}", rule.name()))
}
