//! One version of an effect, with the particles of all its instances.

use std::{ops::Range, sync::Arc};

use slotmap::DefaultKey;

use super::{
    code::{Caller, EmitterCode, KeyFunctions, Script},
    particles::{
        EmitterRun, Particles, Placement, Step, TierState, Workspace, emits_until, forget_span, placement_of,
        placement_warnings,
    },
    state::{
        Counts, DrawnKeys, EffectState, EmitterState, HostTexture, Instance, OwnInstances, ParticleBudget, Scene,
        Setup, Shown, Spans, Status, World,
    },
};
use crate::{
    Diagnostic, Limits, Mask, Texture,
    clock::{Activity, Budget},
    diagnostic::Cause,
    effect::{Definition, Effect, Region},
    ir::Field,
    random,
    script::{Environment, InstanceContext, ScriptState, Vm},
    source::Files,
    threads::OwnedItems,
};

pub struct Loaded {
    pub effect: Effect,
    /// Its address tells this version of the effect from any other.
    pub(super) version: Arc<()>,
    pub(super) script: Script,
    pub state: EffectState,
    pub emitters: Vec<EmitterRun<Particles>>,
    pub(super) spans: Spans,
    /// As a step begins, the numbers of its instances.
    pub(super) roster: Vec<Range<usize>>,
    residency: TierState,
    pub(super) scene: Scene,
    /// The scopes with a pixel rule that would fail, unless `start` or `tick` sets what it reads.
    doubted_scopes: Vec<usize>,
}

impl Loaded {
    pub fn new(files: &Files, path: &str, setup: &Setup, previous: Option<&Loaded>) -> Result<Self, Diagnostic> {
        let Setup { limits, level, images, seed, .. } = setup;
        let environment = Environment { limits, level, images, seed: *seed };
        let (vm, effect) = Vm::load(files, path, environment, previous.map(Loaded::vm))?;
        let new_run = |(emitter, names)| EmitterRun {
            code: EmitterCode { keys: KeyFunctions::new(emitter), ..EmitterCode::default() },
            states: Vec::new(),
            particles: Particles::new(emitter, names),
            counts: Counts::default(),
            instances: 0,
            is_hidden: false,
        };
        let mut loaded = Self {
            emitters: effect.emitters.iter().zip(&effect.schema.emitters).map(new_run).collect(),
            version: Arc::default(),
            script: Script::new(vm, &effect, limits),
            state: EffectState::new(&effect, limits),
            spans: Spans::default(),
            roster: Vec::new(),
            residency: TierState::default(),
            scene: Scene::default(),
            doubted_scopes: Vec::new(),
            effect,
        };
        for scope in 0..loaded.effect.definitions.len() {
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

    /// Borrows the effect for a step. `key` is its key among the simulation's effects.
    #[inline]
    pub(super) fn step<'a>(
        &'a mut self,
        key: DefaultKey,
        instances: OwnedItems<'a, Instance>,
        world: &'a World,
        budget: &'a mut ParticleBudget,
        work: &'a mut Workspace,
    ) -> Step<'a> {
        let Self { effect, script, state: effect_state, emitters, spans, residency, .. } = self;
        let instances = OwnInstances::new(instances, spans, key);
        Step { world, budget, work, instances, effect, script, effect_state, emitters, residency }
    }

    /// Compiles the rules for an instance with nothing set, which is usually the variant that real instances need.
    /// If it `is_trial`, that instance first runs its `start` and a `tick`.
    ///
    /// # Errors
    /// If a pixel rule doesn't compile.
    fn compile_ahead(&mut self, scope: usize, setup: &Setup, is_trial: bool) -> Result<(), Diagnostic> {
        let Self { effect, script, emitters, state: EffectState { quota, time_budget: budget, .. }, .. } = self;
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
        let caller = &mut Caller { setup, effect, emitter: 0, script, context };
        let _ = compile_rules(caller, emitters);
        effect.schema.scopes[scope].emitters.clone().try_for_each(|index| {
            let EmitterCode { pixels, keys, .. } = &mut emitters[index].code;
            caller.emitter = index;
            pixels.bind(&mut caller.site(&keys.keys), &mut [None, None])
        })
    }

    /// Forgets what a rehearsal has counted and concluded, and selects the rules' variants as loading does.
    pub(super) fn forget_rehearsal(&mut self, setup: &Setup) {
        self.state = EffectState::new(&self.effect, &setup.limits);
        self.spans = Spans::default();
        self.script.keys_have_run_lua = false;
        for (run, emitter) in self.emitters.iter_mut().zip(&self.effect.emitters) {
            let EmitterCode { keys, programs, selection, .. } = &mut run.code;
            (keys.keys, keys.have_run_lua) = (emitter.keys.clone(), false);
            (programs.refusals, programs.fallbacks, run.counts) = Default::default();
            selection.forget();
            run.particles.forget_constants();
        }
        (0..self.emitters.len()).for_each(|index| self.set_far(index, false));
        // Any error has been found already.
        (0..self.effect.definitions.len()).for_each(|scope| _ = self.compile_ahead(scope, setup, false));
    }

    /// Says whether an emitter's passes keep what positions lose to rounding. The other
    /// [allowances](crate::effect::Allowances) change no result, so they are never taken back.
    pub(super) fn set_far(&mut self, index: usize, is_far: bool) {
        let run = &mut self.emitters[index];
        if std::mem::replace(&mut run.code.wanted.far, is_far) && !is_far {
            run.particles.renew_spawn_buffer(&self.effect.emitters[index], &self.effect.schema.emitters[index]);
        }
    }

    /// Whether only a [trial](Self::try_pixel_rules) can tell that the effect's pixel rules compile.
    pub fn needs_trial(&self) -> bool {
        !self.doubted_scopes.is_empty()
    }

    /// Compiles the pixel rules as a first step would. That runs the script's Lua, so it uses this copy up.
    pub fn try_pixel_rules(mut self, world: &World) -> Result<(), Diagnostic> {
        self.state.time_budget = Budget::new(world.limits.load_time, Activity::Loading);
        self.script.show_shared(&self.effect, world)?;
        self.doubted_scopes.clone().into_iter().try_for_each(|scope| self.compile_ahead(scope, world, true))
    }

    /// Gives an instance what follows from its scope, with no params set.
    pub(super) fn define(&self, instance: &mut Instance, scope: usize) {
        let definition = &self.effect.definitions[scope];
        instance.scope = scope;
        instance.emitters = self.effect.schema.scopes[scope].emitters.clone();
        instance.params = definition.defaults[..].into();
        instance.delays = Box::default();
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
        instance.span = self.spans.claim();
        instance.emitters.clone().for_each(|index| self.add_span(index, instance));
    }

    /// Starts an instance in an empty span of one emitter.
    pub(super) fn add_span(&mut self, index: usize, &Instance { span, seed, .. }: &Instance) {
        let (run, emitter) = (&mut self.emitters[index], &self.effect.emitters[index]);
        run.instances += 1;
        run.particles.add_span(span);
        run.states.resize_with(run.states.len().max(span + 1), EmitterState::default);
        let keys = DrawnKeys::new(&emitter.keys);
        run.states[span] = EmitterState { keys, key: random::combine(seed, emitter.name_key), ..Default::default() };
    }

    /// Takes back the span of an instance that has been [retired](Self::retire).
    pub(super) fn free_span(&mut self, instance: &Instance) {
        self.spans.release(instance.span);
        for run in &mut self.emitters[instance.emitters.clone()] {
            run.states[instance.span] = EmitterState::default();
            run.instances -= 1;
        }
    }

    /// What all the effect's instances count for in the particle budget.
    pub(super) fn load(&self) -> usize {
        self.emitters.iter().map(|run| run.particles.load()).sum()
    }

    /// What one instance counts for in the particle budget.
    pub(super) fn load_of(&self, instance: &Instance) -> usize {
        let own = self.emitters[instance.emitters.clone()].iter();
        own.map(|run| run.particles.load_of(instance.span, &run.states[instance.span])).sum()
    }

    /// One emitter of one instance, as it is to be shown.
    #[inline(always)]
    pub(super) fn shown<'a>(&'a self, instance: &'a Instance, index: usize) -> Shown<'a> {
        let state = &self.emitters[index].states[instance.span];
        Shown { effect: &self.effect, emitter: &self.effect.emitters[index], instance, state }
    }

    pub fn placement(&self, index: usize, world: &World) -> Placement {
        placement_of(index, &self.emitters, (&self.effect, self.vm(), &self.residency), world)
    }

    /// A warning for each emitter that would be on the GPU but for something unforeseen.
    pub fn placement_warnings(&self) -> Vec<Diagnostic> {
        placement_warnings((&self.effect, self.vm(), &self.residency))
    }

    pub fn set_mask(&mut self, instance: &Instance, emitter: usize, mask: Option<Mask>) {
        self.emitters[emitter].states[instance.span].mask = mask.map(Region::Mask);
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

    /// Frees an instance's particles, none of which may be queued.
    pub(super) fn clear(&mut self, instance: &Instance, budget: &mut ParticleBudget) {
        for run in &mut self.emitters[instance.emitters.clone()] {
            run.particles.clear(instance.span, &run.states[instance.span], budget);
            run.states[instance.span].clear();
            run.code.unbind_pixels(instance.span);
        }
        forget_span(&mut self.residency, instance.span);
    }

    /// Ends an instance or halts it, and frees its particles.
    pub(super) fn retire(&mut self, instance: &mut Instance, status: Status, budget: &mut ParticleBudget) {
        self.clear(instance, budget);
        self.script.captured.release(&instance.script.handle);
        instance.end(status);
        self.script.vm.release_handles();
    }
}

/// Compiles the rules of every emitter in the scope of the caller's instance.
pub fn compile_rules(caller: &mut Caller, emitters: &mut [EmitterRun<Particles>]) -> Result<(), Diagnostic> {
    caller.effect.schema.scopes[caller.context.scope].emitters.clone().try_for_each(|index| {
        let EmitterCode { programs, keys, .. } = &mut emitters[index].code;
        caller.emitter = index;
        programs.compile_rules(&mut caller.site(&keys.keys))
    })
}
