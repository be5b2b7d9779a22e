//! What frames have left out of an effect, because it passed the limit on the area that it fills.

use parking_lot::Mutex;

use crate::{Diagnostic, Limits, effect::Effect, script::Vm};

/// It is locked because drawing has only a shared reference to the simulation.
#[derive(Default)]
pub struct Overfill(Mutex<Record>);

#[derive(Default)]
struct Record {
    /// By emitter, the sprites and pieces of strips that have been left out, over all frames.
    undrawn: Vec<u64>,
    warning: Option<Diagnostic>,
}

impl Overfill {
    /// Counts some of an emitter's sprites or pieces of strips as left out. The first time, that is also a warning.
    #[cold]
    pub fn note(&self, emitter: usize, count: u64, effect: &Effect, vm: &Vm, limits: &Limits) {
        let record = &mut *self.0.lock();
        record.undrawn.resize(effect.emitters.len(), 0);
        record.undrawn[emitter] = record.undrawn[emitter].saturating_add(count);
        record.warning.get_or_insert_with(|| {
            let (name, limit) = (effect.schema.label(emitter), limits.fill);
            let message = format!(
                "part of '{name}' is not drawn: the effect would cover more than the limit of {limit} screens (fill)"
            );
            let warning = vm.diagnostic(effect.emitters[emitter].place, message);
            log::warn!("warning: {warning}");
            warning
        });
    }

    pub fn undrawn(&self, emitter: usize) -> u64 {
        self.0.lock().undrawn.get(emitter).copied().unwrap_or_default()
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        self.0.lock().warning.clone()
    }
}
