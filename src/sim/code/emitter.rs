//! All of one emitter's code, and the queues of instances that wait for its passes.

use std::convert::identity;

use super::{
    keys::KeyFunctions,
    looks::Looks,
    pixels::{BoundPixels, PixelRules},
    programs::{GIVEN, Programs},
    selection::{Passes, Selection},
    upkeep::Upkeep,
    variants::Caller,
};
use crate::{
    Diagnostic,
    effect::{Allowances, Part, Pass},
    sim::state::{EmitterState, Instance, World},
    store::SpanId,
};

#[derive(Default)]
pub struct EmitterCode {
    pub keys: KeyFunctions,
    pub programs: Programs,
    pub pixels: PixelRules,
    pub selection: Selection,
    pub looks: Looks,
    pub upkeep: Upkeep,
    /// By span and then by part. A part that has a shader but is missing here is not drawn.
    pub bound_pixels: Vec<[Option<BoundPixels>; 2]>,
    /// What the programs are to allow for, from when an instance is next recorded.
    pub wanted: Allowances,
    /// Whether anything has been queued for the CPU since the queues last ran.
    pub has_work: bool,
    /// Whether a pass may have given a particle an infinite lifetime in this step.
    pub made_endless: bool,
}

impl EmitterCode {
    /// Whether the programs allow for less or more than is wanted.
    #[inline(always)]
    pub fn has_outdated_allowances(&self) -> bool {
        self.wanted != self.programs.allowances
    }

    /// Makes the programs allow for what an instance needs too. If that is new, they must be selected again.
    #[inline]
    pub fn allow_for(&mut self, instance: &Instance, world: &World) {
        let (flip, time_scale) = (instance.track.to.facing < 0.0, instance.step() != world.step);
        self.wanted = self.wanted.union(Allowances { far: false, flip, time_scale });
        if self.has_outdated_allowances() {
            self.programs.allow(self.wanted);
            self.selection.forget();
        }
    }

    #[inline(never)]
    pub fn call_keys(&mut self, caller: &mut Caller) -> Result<(), Diagnostic> {
        self.keys.call(caller).inspect_err(|_| self.selection.forget())
    }

    /// Brings the shaders of the instance in `span` up to date.
    #[inline(never)]
    pub fn bind_pixels(&mut self, caller: &mut Caller, span: SpanId) -> Result<(), Diagnostic> {
        self.bound_pixels.resize_with(self.bound_pixels.len().max(span + 1), Default::default);
        self.pixels.bind(&mut caller.site(&self.keys.keys), &mut self.bound_pixels[span])
    }

    #[inline]
    pub fn pixels_of(&self, span: SpanId, part: Part) -> Option<&BoundPixels> {
        self.bound_pixels.get(span)?[part as usize].as_ref()
    }

    /// Takes away the shaders of the instance in `span`.
    pub fn unbind_pixels(&mut self, span: SpanId) -> [Option<BoundPixels>; 2] {
        self.bound_pixels.get_mut(span).map(std::mem::take).unwrap_or_default()
    }

    /// Selects the program for each of some passes. False if any of the programs can't join its queue.
    #[inline(never)]
    pub fn select(&mut self, caller: &mut Caller, passes: Passes) -> Result<bool, Diagnostic> {
        let Self { programs, selection, keys, .. } = self;
        // A new variant may read fields that have not been compared.
        selection.fields = caller.context.fields;
        let mut current = selection.current;
        let mut can_join = true;
        for pass in Pass::ALL.into_iter().filter(|&pass| passes.has(pass)) {
            programs.select(pass, &mut caller.site(&keys.keys))?;
            let (program, queue) = programs.passes[pass as usize].selected();
            can_join &= queue.accepts(&program.bindings);
            selection.trapping = selection.trapping.with(pass, program.traits.may_trap);
            selection.requesting = selection.requesting.with(pass, program.traits.has_requests);
            selection.ordered = selection.ordered.with(pass, program.traits.is_ordered);
            current = current.with(pass, true);
        }
        selection.current = current;
        Ok(can_join)
    }

    /// Adds an instance to the queues of some passes, whose programs have been selected for it.
    #[inline(always)]
    pub fn enqueue(&mut self, passes: Passes, state: &EmitterState, span: SpanId, steps: u64) {
        let queues = &mut self.programs.passes;
        let mut add = identity(
            #[inline(always)]
            |pass: Pass| {
                if passes.has(pass) {
                    queues[pass as usize].enqueue::<GIVEN>(span, |traits| {
                        let key = if traits.draws { pass_key(pass, state, steps) } else { 0 };
                        [pass_time(pass, steps), key as u32, (key >> 32) as u32]
                    });
                }
            },
        );
        // A loop would not be unrolled, and each of these calls is half as long when its pass is known.
        add(Pass::Keys);
        add(Pass::Spawn);
        add(Pass::Update);
        add(Pass::FirstUpdate);
        add(Pass::OnDeath);
        add(Pass::Point);
        if passes
            .overlaps(Passes::NONE.with(Pass::Motion, true).with(Pass::FirstMotion, true).with(Pass::OnCollide, true))
        {
            add(Pass::Motion);
            add(Pass::FirstMotion);
            add(Pass::OnCollide);
        }
        if passes.has(Pass::Rebase) {
            let [across, down, drag, inverse] = state.forces.words();
            queues[Pass::Rebase as usize]
                .enqueue(span, |_| [pass_time(Pass::Rebase, steps), across, down, drag, inverse]);
        }
    }
}

/// The step number at which a pass takes ages, during an instance's step number `steps`.
#[inline(always)]
pub fn pass_time(pass: Pass, steps: u64) -> u32 {
    steps as u32 - u32::from(matches!(pass, Pass::Keys | Pass::Spawn | Pass::Rebase))
}

/// The random key that decides a pass's draws.
#[inline(always)]
pub fn pass_key(pass: Pass, state: &EmitterState, steps: u64) -> u64 {
    pass.phase().key(if pass == Pass::Keys && state.repeats_key_draws { state.key } else { state.step_key(steps) })
}
