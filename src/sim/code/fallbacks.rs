//! Keeps and logs the reasons for which a rule has run in the VM.

use crate::{
    Diagnostic,
    compile::{Refusal, Rule},
    script::Vm,
};

const MOST_KEPT: usize = 8;

/// The times that one rule has run in the VM.
#[derive(Default)]
pub struct Fallbacks {
    /// One reason for each line of the script.
    pub reasons: Vec<Refusal>,
    /// The calls that the VM has made of the rule.
    pub calls: u64,
}

impl Fallbacks {
    pub fn note(&mut self, rule: Rule, reason: &Refusal, vm: &Vm) {
        if self.reasons.len() < MOST_KEPT && self.reasons.iter().all(|known| known.place != reason.place) {
            log::warn!(target: "moonspark::tier", "warning: {}", tier_warning(rule, reason, vm));
            self.reasons.push(reason.clone());
        }
    }
}

pub fn tier_warning(rule: Rule, Refusal { place, reason }: &Refusal, vm: &Vm) -> Diagnostic {
    vm.diagnostic(*place, format!("{} runs in the Lua VM, which is much slower: {reason}", rule.name()))
}
