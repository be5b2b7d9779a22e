//! An effect's VM, with what compiling and calling its functions keeps.

use crate::{
    Diagnostic, Limits,
    clock::{Activity, Budget, Stopwatch},
    effect::{Effect, Emitter},
    ir::Field,
    script::{CapturedValues, SavedVariables, ScriptState, Variables, Vm},
    sim::state::World,
};

pub struct Script {
    pub vm: Vm,
    pub captured: CapturedValues,
    pub variables: Variables,
    /// Whether the host has been warned that a snapshot lacks some of the variables.
    has_warned_of_variables: bool,
    /// What is left of the effect's time for compiling. It is paused.
    pub compile_time: Budget,
    /// What is left of the instructions that the effect's rules may be compiled to.
    pub instructions_left: usize,
    /// By emitter.
    pub reads: Vec<Reads>,
    /// Whether a key of any of the effect's emitters has ever been called in the VM.
    pub keys_have_run_lua: bool,
    /// The version of the shared values that the VM has been shown.
    shared_version: u64,
    /// The VM's epoch as the last step began, and as this step did.
    epochs: [u64; 2],
}

/// What any of an emitter's variants reads.
pub struct Reads {
    /// A bit for each of [`Field::OF_INSTANCE`].
    pub fields: u16,
    /// Whether any variant has [volatile](crate::script::Captures::are_volatile) captures.
    pub volatile: bool,
}

impl Reads {
    /// Before any variant is compiled, there are only the forces, which in world space follow the instance's scale.
    fn new(emitter: &Emitter) -> Self {
        Self { fields: u16::from(emitter.is_analytic() && !emitter.local) << Field::Scale as u8, volatile: false }
    }
}

impl Script {
    pub fn new(vm: Vm, effect: &Effect, limits: &Limits) -> Self {
        let mut compile_time = Budget::new(limits.load_time, Activity::Loading);
        compile_time.pause(Stopwatch::start());
        let (captured, reads) = (CapturedValues::default(), effect.emitters.iter().map(Reads::new).collect());
        Self {
            vm,
            captured,
            variables: Variables::default(),
            has_warned_of_variables: false,
            compile_time,
            instructions_left: crate::compile::most_instructions(limits),
            reads,
            keys_have_run_lua: false,
            shared_version: 0,
            epochs: [0; 2],
        }
    }

    pub fn begin_step(&mut self) {
        self.epochs = [self.epochs[1], self.vm.epoch()];
    }

    /// Whether Lua has changed nothing that compiled code reads, in this step or the last.
    #[inline]
    pub fn captures_are_steady(&self) -> bool {
        self.vm.touched_at() < self.epochs[0] && !self.reads.iter().any(|reads| reads.volatile)
    }

    /// Saves the variables for a snapshot, with those of some instances. `None` if there are none, or too many.
    pub fn save_variables<'a>(
        &mut self,
        effect: &Effect,
        instances: impl Iterator<Item = &'a ScriptState>,
    ) -> Option<SavedVariables> {
        if !self.vm.has_functions() {
            return None;
        }
        let saved = self.variables.save(&mut self.vm, instances.map(|instance| &instance.handle), usize::MAX);
        let lack = match &saved {
            Some(saved) if saved.is_whole => return Some(saved.clone()),
            Some(_) => "its coroutines and iterators, which can't be copied",
            None => "its variables, since the copies would pass the limit on Lua memory (lua_memory)",
        };
        if !std::mem::replace(&mut self.has_warned_of_variables, true) {
            log::warn!("warning: {}", self.vm.diagnostic(effect.place, format!("a snapshot leaves out {lack}")));
        }
        saved
    }

    /// Shows the VM the latest shared values. This must come before any of the effect's Lua or rules run.
    #[inline]
    pub fn show_shared(&mut self, effect: &Effect, world: &World) -> Result<(), Diagnostic> {
        if self.shared_version != world.shared_version {
            self.vm.show_shared(effect.place)?;
            self.shared_version = world.shared_version;
        }
        Ok(())
    }
}
