//! One version of an effect, with the particles of all its instances.

use super::{
    emitter::EmitterShared,
    instance::{Instance, Status},
    schedule::emits_until,
    variants::{Script, Site},
    world::World,
};
use crate::{
    Diagnostic, Mask,
    clock::{Activity, Budget, Stopwatch},
    effect::{Effect, SignalQuota},
    script::{InstanceContext, ScriptState, Vm},
    source::Files,
    store::SpanId,
};

pub struct Loaded {
    pub effect: Effect,
    pub(super) script: Script,
    pub emitters: Vec<EmitterShared>,
    pub quota: SignalQuota,
    pub(super) spans: Spans,
    /// Its time in this step, and an instance's time for prewarming. They change places while that goes on.
    pub(super) budget: Budget,
    pub(super) other_budget: Budget,
    /// Set once it has passed a time limit in this step.
    pub(super) overrun: Option<Diagnostic>,
    /// The last of its instances to be recorded in this step.
    pub(super) last_recorded: Option<usize>,
    /// Before this time, an instance that hasn't stopped is sure to go on.
    pub(super) lasts_until: f64,
    /// Whether its rules have been compiled against a running instance.
    pub(super) is_warm: bool,
    /// Whether a kernel that may trap is waiting in a queue, and whether one has ever trapped.
    pub(super) may_trap: bool,
    pub(super) has_trapped: bool,
    /// The VM's epoch as the last step began, and as this one did.
    epochs: [u64; 2],
}

/// Which instance has which span of the effect's stores.
#[derive(Clone, Default)]
pub(super) struct Spans {
    /// By span, its instance's place in the order of play when it was last recorded.
    pub owners: Vec<usize>,
    free: Vec<SpanId>,
}

impl Loaded {
    pub fn new(
        files: &Files,
        path: &str,
        world: &World,
        seed: u64,
        previous: Option<&Loaded>,
    ) -> Result<Self, Diagnostic> {
        let limits = &world.limits;
        let (vm, effect) = Vm::load(files, path, limits, seed, previous.map(Loaded::vm))?;
        let mut compile_time = Budget::new(limits.load_time, Activity::Loading);
        compile_time.pause(Stopwatch::start());
        let emitters = effect.emitters.iter().zip(&effect.schema.emitters);
        let waits = effect.tick.is_some() || !effect.events.is_empty();
        let emits_until = effect.emitters.iter().map(emits_until).fold(f64::NEG_INFINITY, f64::max);
        let mut loaded = Self {
            emitters: emitters.map(|(emitter, names)| EmitterShared::new(emitter, names)).collect(),
            script: Script {
                vm,
                captured: Default::default(),
                compile_time,
                reads: vec![Default::default(); effect.emitters.len()],
            },
            quota: SignalQuota::default(),
            spans: Spans::default(),
            budget: Budget::new(limits.step_time, Activity::Stepping),
            other_budget: Budget::new(limits.load_time, Activity::Prewarming),
            overrun: None,
            last_recorded: None,
            lasts_until: if waits { f64::INFINITY } else { emits_until },
            is_warm: false,
            may_trap: false,
            has_trapped: false,
            epochs: [0; 2],
            effect,
        };
        loaded.compile_ahead(world);
        Ok(loaded)
    }

    pub fn vm(&self) -> &Vm {
        &self.script.vm
    }

    pub(super) fn begin_step(&mut self) {
        self.budget.renew();
        self.epochs = [self.epochs[1], self.vm().epoch()];
    }

    /// Whether Lua has changed nothing that compiled code reads, in this step or the last.
    #[inline]
    pub(super) fn captures_are_steady(&self) -> bool {
        self.vm().touched_at() < self.epochs[0] && !self.script.reads.iter().any(|reads| reads.volatile)
    }

    pub(super) fn position(&self, emitter: &str) -> Option<usize> {
        self.effect.schema.emitters.iter().position(|names| names.name == emitter)
    }

    /// Compiles the rules for an instance with nothing set, which is usually the variant that real ones need.
    fn compile_ahead(&mut self, world: &World) {
        let Self { effect, script, emitters, quota, budget, .. } = self;
        let nobody = &mut ScriptState::new(0);
        let context =
            &mut InstanceContext { script: nobody, fields: [0.0; _], params: &effect.defaults, quota, budget };
        // A rule that can't be forced to compile may yet do so once `start` has run, so that error waits for a step.
        let _ = compile_rules(world, effect, script, emitters, context);
    }

    /// Gives a new instance a span of every store.
    pub(super) fn add_span(&mut self, seed: u64) -> SpanId {
        let span = self.spans.free.pop().unwrap_or(self.spans.owners.len());
        self.spans.owners.resize(self.spans.owners.len().max(span + 1), 0);
        self.emitters
            .iter_mut()
            .zip(&self.effect.emitters)
            .for_each(|(shared, emitter)| shared.add(span, emitter, seed));
        span
    }

    /// Takes back the span of an instance that has been [retired](Self::retire).
    pub(super) fn free_span(&mut self, span: SpanId) {
        self.spans.free.push(span);
        self.emitters.iter_mut().for_each(|shared| shared.states[span].mask = None);
    }

    pub(super) fn load(&self) -> usize {
        self.emitters.iter().map(EmitterShared::load).sum()
    }

    pub fn set_mask(&mut self, instance: &Instance, emitter: usize, mask: Mask) {
        self.emitters[emitter].states[instance.span].mask = Some(mask);
    }

    /// Ends an instance or halts it, and frees its particles. None of them may be queued.
    pub(super) fn retire(&mut self, instance: &mut Instance, status: Status, world: &mut World) {
        for shared in &mut self.emitters {
            let load = shared.load_of(instance.span);
            world.live -= load;
            shared.clear(instance.span, load == shared.load());
        }
        self.script.captured.release(&instance.script.handle);
        instance.end(status);
        self.script.vm.release_handles();
    }
}

pub(super) fn compile_rules(
    world: &World,
    effect: &Effect,
    script: &mut Script,
    emitters: &mut [EmitterShared],
    context: &mut InstanceContext,
) -> Result<(), Diagnostic> {
    emitters.iter_mut().enumerate().try_for_each(|(emitter, shared)| {
        shared.programs.compile_rules(&mut Site { world, effect, emitter, script, keys: &shared.keys.keys, context })
    })
}
