//! One version of an effect, with the particles of all its instances.

use super::{
    emitter::EmitterShared,
    host_texture::HostTexture,
    instance::{Instance, Status},
    resident::Residency,
    scene::Scene,
    schedule::emits_until,
    variants::{Script, Site},
    world::{INSTANT, Setup, World},
};
use crate::{
    Diagnostic, Limits, Mask, Texture,
    clock::{Activity, Budget, Stopwatch},
    diagnostic::Cause,
    effect::{Definition, Effect, Region, SignalQuota},
    ir::Field,
    script::{Environment, InstanceContext, ScriptState, Vm},
    source::Files,
    store::SpanId,
};

pub struct Loaded {
    pub effect: Effect,
    pub(super) script: Script,
    pub emitters: Vec<EmitterShared>,
    pub quota: SignalQuota,
    pub(super) spans: Spans,
    pub(super) residency: Residency,
    /// Its time in this step, and an instance's time for prewarming. They change places while that goes on.
    pub(super) budget: Budget,
    pub(super) other_budget: Budget,
    /// Set once it has passed a time limit in this step.
    pub(super) overrun: Option<Diagnostic>,
    /// The last of its instances to be recorded in this step.
    pub(super) last_recorded: Option<usize>,
    /// By scope, whether its rules have been compiled against a running instance.
    pub(super) is_warm: Vec<bool>,
    pub(super) scene: Scene,
    /// The version of the shared values that its VM has been shown.
    shared_version: u64,
    /// Whether a kernel that may trap is waiting in a queue, and whether one has ever trapped.
    pub(super) may_trap: bool,
    pub(super) has_trapped: bool,
    /// The VM's epoch as the last step began, and as this one did.
    epochs: [u64; 2],
    /// Those with a pixel rule that would fail, unless `start` or `tick` sets what it reads.
    doubted_scopes: Vec<usize>,
}

/// Which instance has which span of the effect's stores.
#[derive(Clone, Default)]
pub(super) struct Spans {
    /// By span, its instance's place in the order of play when it was last recorded.
    pub owners: Vec<usize>,
    free: Vec<SpanId>,
}

impl Loaded {
    pub fn new(files: &Files, path: &str, setup: &Setup, previous: Option<&Loaded>) -> Result<Self, Diagnostic> {
        let Setup { limits, level, images, seed, .. } = setup;
        let environment = Environment { limits, level, images, seed: *seed };
        let (vm, effect) = Vm::load(files, path, environment, previous.map(Loaded::vm))?;
        let mut compile_time = Budget::new(limits.load_time, Activity::Loading);
        compile_time.pause(Stopwatch::start());
        let emitters = effect.emitters.iter().zip(&effect.schema.emitters);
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
            residency: Residency::default(),
            budget: Budget::new(limits.step_time, Activity::Stepping),
            other_budget: Budget::new(limits.load_time, Activity::Prewarming),
            overrun: None,
            last_recorded: None,
            is_warm: vec![false; effect.definitions.len()],
            scene: Scene::default(),
            shared_version: 0,
            may_trap: false,
            has_trapped: false,
            epochs: [0; 2],
            doubted_scopes: Vec::new(),
            effect,
        };
        for scope in 0..loaded.is_warm.len() {
            match loaded.compile_ahead(scope, setup, false) {
                Err(error) if error.cause() == Cause::Values => loaded.doubted_scopes.push(scope),
                other => other?,
            }
        }
        Ok(loaded)
    }

    pub fn vm(&self) -> &Vm {
        &self.script.vm
    }

    pub(super) fn begin_step(&mut self) {
        self.budget.renew();
        self.last_recorded = None;
        self.epochs = [self.epochs[1], self.vm().epoch()];
    }

    /// Whether Lua has changed nothing that compiled code reads, in this step or the last.
    #[inline]
    pub(super) fn captures_are_steady(&self) -> bool {
        self.vm().touched_at() < self.epochs[0] && !self.script.reads.iter().any(|reads| reads.volatile)
    }

    /// Comes before any of its Lua or its rules run.
    #[inline]
    pub(super) fn show_shared(&mut self, world: &World) -> Result<(), Diagnostic> {
        if self.shared_version != world.shared_version {
            self.script.vm.show_shared(self.effect.place)?;
            self.shared_version = world.shared_version;
        }
        Ok(())
    }

    /// Compiles the rules for an instance with nothing set, which is usually the variant that real ones need.
    /// If it `is_trial`, that instance first runs its `start` and a `tick`.
    ///
    /// # Errors
    /// If a pixel rule doesn't compile.
    fn compile_ahead(&mut self, scope: usize, setup: &Setup, is_trial: bool) -> Result<(), Diagnostic> {
        let Self { effect, script, emitters, quota, budget, .. } = self;
        let nobody = &mut ScriptState::new(0);
        let mut fields = [0.0; _];
        [Field::Facing, Field::Quality].into_iter().for_each(|field| fields[field as usize] = 1.0);
        let params = &effect.definitions[scope].defaults;
        let context = &mut InstanceContext { script: nobody, scope, fields, params, quota, budget };
        let Definition { start, tick, .. } = effect.definitions[scope];
        let calls = [(start, None), (tick, Some(setup.step))].into_iter().filter(|_| is_trial);
        let mut calls = calls.filter_map(|(function, dt)| Some((function?, dt)));
        if calls.try_for_each(|(function, dt)| script.vm.run(context, function, dt)).is_err() {
            return Ok(());
        }
        // A rule that can't be forced to compile may yet do so once `start` has run, so that error waits for a step.
        let _ = compile_rules(setup, effect, script, emitters, context);
        effect.schema.scopes[scope].emitters.clone().try_for_each(|emitter| {
            let EmitterShared { pixels, keys, .. } = &mut emitters[emitter];
            pixels.bind(&mut Site { setup, effect, emitter, script, keys: &keys.keys, context }, &mut [None, None])
        })
    }

    /// Whether only a [trial](Self::try_pixel_rules) can tell that its pixel rules compile.
    pub fn needs_trial(&self) -> bool {
        !self.doubted_scopes.is_empty()
    }

    /// Compiles them as a first step would. That runs the script's Lua, so it uses this copy up.
    pub fn try_pixel_rules(mut self, world: &World) -> Result<(), Diagnostic> {
        self.budget = Budget::new(world.limits.load_time, Activity::Loading);
        self.show_shared(world)?;
        std::mem::take(&mut self.doubted_scopes)
            .into_iter()
            .try_for_each(|scope| self.compile_ahead(scope, world, true))
    }

    /// Gives an instance this version's shaders in place of the last one's, so that it has them before its next step.
    pub(super) fn take_shaders(&mut self, instance: &mut Instance, world: &World) {
        let has_shared_values = self.show_shared(world).is_ok();
        let Self { effect, script, emitters, quota, budget, .. } = self;
        let span = instance.span;
        for emitter in instance.emitters.clone() {
            let EmitterShared { pixels, keys, states, .. } = &mut emitters[emitter];
            let old = states[span].pixels.take().unwrap_or_default();
            if !(effect.emitters[emitter].is_shaded && has_shared_values && instance.steps > 0) {
                continue;
            }
            let context = &mut instance.context(world, quota, budget);
            let new = states[span].pixels.insert(Box::default());
            // If this fails, the next step's `tick` may yet mend it, or else that step reports it.
            _ = pixels.bind(&mut Site { setup: world, effect, emitter, script, keys: &keys.keys, context }, new);
            for (new, old) in new.iter_mut().zip(old.iter()).filter_map(|(new, old)| new.as_mut().zip(old.as_ref())) {
                new.shading.replaces = old.shading.shader.id();
            }
        }
    }

    /// Gives an instance what follows from its scope, with no params set.
    pub(super) fn define(&self, instance: &mut Instance, scope: usize) {
        let definition = &self.effect.definitions[scope];
        instance.scope = scope;
        instance.emitters = self.effect.schema.scopes[scope].emitters.clone();
        instance.params = definition.defaults[..].into();
        let given_duration = instance.family.link.as_ref().and_then(|link| link.duration);
        instance.duration = definition.duration.min(given_duration.unwrap_or(f64::INFINITY));
        let waits = definition.tick.is_some() || !definition.events.is_empty() && instance.family.is_root();
        let own = self.effect.emitters[instance.emitters.clone()].iter();
        instance.lasts_until =
            if waits { f64::INFINITY } else { own.map(emits_until).fold(f64::NEG_INFINITY, f64::max) };
    }

    /// Defines a new instance, and gives it a span of each of its emitters' stores.
    pub(super) fn add(&mut self, instance: &mut Instance, scope: usize) {
        self.define(instance, scope);
        instance.span = self.spans.free.pop().unwrap_or(self.spans.owners.len());
        self.spans.owners.resize(self.spans.owners.len().max(instance.span + 1), 0);
        for index in instance.emitters.clone() {
            self.emitters[index].add(instance.span, &self.effect.emitters[index], instance.seed);
        }
    }

    pub(super) fn prewarm_steps(&self, instance: &Instance, world: &World) -> u64 {
        (instance.definition(&self.effect).prewarm / world.step + INSTANT).floor() as u64
    }

    /// Takes back the span of an instance that has been [retired](Self::retire).
    pub(super) fn free_span(&mut self, instance: &Instance) {
        self.spans.free.push(instance.span);
        for shared in &mut self.emitters[instance.emitters.clone()] {
            shared.states[instance.span] = Default::default();
            shared.instances -= 1;
        }
    }

    pub(super) fn load(&self) -> usize {
        self.emitters.iter().map(EmitterShared::load).sum()
    }

    pub fn set_mask(&mut self, instance: &Instance, emitter: usize, mask: Mask) {
        self.emitters[emitter].states[instance.span].mask = Some(Region::Mask(mask));
    }

    pub fn set_texture(
        &mut self,
        instance: &Instance,
        emitter: usize,
        texture: Option<&Texture>,
        limits: &Limits,
    ) -> Result<(), String> {
        let fitted = texture.map(|texture| HostTexture::new(texture, &self.effect.emitters[emitter], limits));
        self.emitters[emitter].states[instance.span].texture = fitted.transpose()?.map(Box::new);
        Ok(())
    }

    /// Frees an instance's particles. None of them may be queued.
    pub(super) fn clear(&mut self, instance: &Instance, world: &mut World) {
        for shared in &mut self.emitters[instance.emitters.clone()] {
            let load = shared.load_of(instance.span);
            world.live -= load;
            shared.clear(instance.span, load == shared.load());
        }
        self.residency.forget(instance.span);
    }

    /// Ends an instance or halts it, and frees its particles.
    pub(super) fn retire(&mut self, instance: &mut Instance, status: Status, world: &mut World) {
        self.clear(instance, world);
        self.script.captured.release(&instance.script.handle);
        instance.end(status);
        self.script.vm.release_handles();
    }
}

/// Those of the context's scope.
pub(super) fn compile_rules(
    setup: &Setup,
    effect: &Effect,
    script: &mut Script,
    emitters: &mut [EmitterShared],
    context: &mut InstanceContext,
) -> Result<(), Diagnostic> {
    effect.schema.scopes[context.scope].emitters.clone().try_for_each(|emitter| {
        let EmitterShared { programs, keys, .. } = &mut emitters[emitter];
        programs.compile_rules(&mut Site { setup, effect, emitter, script, keys: &keys.keys, context })
    })
}
