//! Running one emitter's keys and passes, on whichever tier each belongs to.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use super::{
    Running, World,
    programs::{Job, Site},
    track::Track,
};
use crate::{
    Diagnostic,
    compile::Rule,
    effect::{Coast, Effect, Emitter, Key, Pass},
    ir::column,
    random,
    script::{Rows, Turn, Vm},
    simd::{Clock, LONGEST_COAST, Outcome, Pool, Run, Scratch},
};

/// One emitter of one instance, during a step.
pub struct Step<'a, 't> {
    pub world: &'a World,
    pub effect: &'a Effect,
    pub emitter: &'a Emitter,
    pub index: usize,
    /// See [`Workspace::instance`](super::Workspace::instance).
    pub instance: usize,
    pub vm: &'a mut Vm,
    pub running: &'a mut Running,
    pub compile_time: &'a mut Duration,
    pub turn: &'a mut Turn<'t>,
    pub scratch: &'a mut Scratch,
    pub track: &'a Track,
    /// The instance's steps, this one included.
    pub steps: u64,
    /// The time from which nothing is emitted.
    pub until: f64,
    /// The instance's.
    pub seed: u64,
    /// While this is set, draws are the same in every step.
    pub timeless: bool,
}

macro_rules! site {
    ($step:ident) => {
        Site {
            world: $step.world,
            effect: $step.effect,
            index: $step.index,
            vm: $step.vm,
            keys: &$step.running.keys,
            turn: $step.turn,
            compile_time: $step.compile_time,
        }
    };
}

impl Step<'_, '_> {
    pub fn start(&self) -> Clock {
        Clock { now: (self.steps - 1) as u32, step: self.world.step }
    }

    pub fn end(&self) -> Clock {
        Clock { now: self.steps as u32, step: self.world.step }
    }

    /// What decides the emitter's draws.
    #[inline]
    pub fn key(&self) -> u64 {
        let key = random::combine(self.seed, self.emitter.name_key);
        if self.timeless { key } else { random::combine(key, self.steps) }
    }

    pub fn columns(&self) -> usize {
        self.effect.schema.emitters[self.index].columns()
    }

    /// The forces that its particles could coast under in this step.
    #[inline]
    pub fn coast(&self) -> Option<Coast> {
        if !self.emitter.may_coast() || self.steps >= LONGEST_COAST.into() {
            return None;
        }
        let (keys, zoom) = (&self.running.keys, if self.emitter.local { 1.0 } else { self.track.to.scale });
        Coast::new([0, 1].map(|axis| keys[Key::Gravity][axis] * zoom), keys.one(Key::Drag))
    }

    /// How many more particles and points the runtime may hold, as of the start of this emitter's step.
    pub fn room(&self) -> usize {
        self.world.limits.particles.saturating_sub(self.world.live)
    }

    pub fn out_of_time(&self, rule: Option<Rule>) -> Diagnostic {
        let function = rule.and_then(|rule| self.emitter.rule(rule));
        self.vm.diagnostic(function.map_or(self.effect.place, |id| self.vm.place(id)), self.turn.budget.message())
    }

    /// Does work of the runtime's own on `count` particles. That is bounded by the limit on particles, so a script
    /// is not charged for it: fresh memory alone can take longer than a step may.
    #[inline]
    pub fn excused<T>(&mut self, count: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = (count > 1 << 16).then(Instant::now);
        let result = work(self);
        if let Some(start) = start {
            self.turn.budget.deadline += start.elapsed();
        }
        result
    }

    /// Calls the keys that are functions, unless they are sure to give what they last did.
    #[inline]
    pub fn read_keys(&mut self) -> Result<(), Diagnostic> {
        let (epoch, params) = &self.running.keyed_for;
        let same_params = || params.iter().zip(self.turn.params).all(|(a, b)| a.to_bits() == b.to_bits());
        if self.emitter.functions.is_empty() || *epoch == Some(self.vm.epoch()) && same_params() {
            return Ok(());
        }
        self.call_keys()
    }

    fn call_keys(&mut self) -> Result<(), Diagnostic> {
        let mut epoch = Some(self.vm.epoch());
        self.running.keyed_for.0 = None;
        for &(key, function) in &self.emitter.functions {
            let variant = self.running.programs.find(Job::Key(function), &mut site!(self))?;
            epoch = epoch.filter(|_| variant.is_some_and(|variant| variant.goes_by_params));
            let mut results = variant.into_iter().flat_map(|variant| variant.kernel.results());
            if results.next() != Some(0.0) {
                self.vm.key(self.turn, function, key, &mut self.running.keys)?;
                epoch = None;
                continue;
            }
            let mut numbers = [0.0; 4];
            let count = numbers.iter_mut().zip(results).map(|(slot, result)| *slot = result).count();
            self.running
                .keys
                .set(key, &numbers[..count])
                .map_err(|problem| self.vm.key_error(function, key, &problem))?;
        }
        if epoch.is_some() {
            self.running.keyed_for.0 = epoch;
            self.turn.params.clone_into(&mut self.running.keyed_for.1);
        }
        Ok(())
    }

    /// Runs a pass as compiled code. `None` if its rule belongs to the VM.
    fn compiled(
        &mut self,
        pass: Pass,
        pool: &mut Pool,
        groups: Range<usize>,
        clock: Clock,
    ) -> Result<Option<Outcome>, Diagnostic> {
        let key = self.key();
        let Some(variant) = self.running.programs.find(Job::Pass(pass), &mut site!(self))? else { return Ok(None) };
        let scripted = pass.rule().is_some_and(|rule| self.emitter.rule(rule).is_some());
        let deadline = scripted.then_some(self.turn.budget.deadline);
        let most_records = self.world.limits.emit_calls.saturating_mul(8);
        let run = Run { machine: &self.world.machine, clock, key, given: &[], deadline, most_records };
        let outcome = variant.kernel.run(pool, groups, &run, self.scratch);
        self.world.machine.excuse(&mut self.turn.budget.deadline);
        if !variant.requests.is_empty() {
            variant
                .kernel
                .actions(self.scratch)
                .for_each(|(n, operands)| self.turn.outbox.take(&variant.requests[n], operands));
            self.turn.outbox.lost_births = self.turn.outbox.lost_births.saturating_add(outcome.lost_actions as u64);
        }
        self.running.counts.broken += outcome.broken as u64;
        if outcome.timed_out { Err(self.out_of_time(pass.rule())) } else { Ok(Some(outcome)) }
    }

    /// Runs a pass on a pool. Gives how many died; their bits are in `scratch.dying`.
    pub fn pass(&mut self, pass: Pass, pool: &mut Pool, clock: Clock) -> Result<usize, Diagnostic> {
        let Some(outcome) = self.compiled(pass, pool, pool.groups(), clock)? else {
            return self.in_vm(pass, pool, pool.groups(), clock);
        };
        let mut died = outcome.died;
        if outcome.trapped {
            for groups in self.scratch.trapped().collect::<Vec<_>>() {
                died += self.in_vm(pass, pool, groups, clock)?;
            }
        }
        Ok(died)
    }

    fn in_vm(&mut self, pass: Pass, pool: &mut Pool, groups: Range<usize>, clock: Clock) -> Result<usize, Diagnostic> {
        let Some((rule, function)) = pass.rule().and_then(|rule| Some((rule, self.emitter.rule(rule)?))) else {
            return Ok(0);
        };
        self.world.machine.excuse(&mut self.turn.budget.deadline);
        let key = self.key();
        let newborn = matches!(pass, Pass::Advance { newborn: true, .. });
        if let Pass::Advance { newborn, spinning } = pass {
            self.compiled(Pass::Move { newborn, spinning }, pool, groups.clone(), clock)?;
        }
        let mut killed = std::mem::take(&mut self.scratch.killed);
        killed.resize(groups.end, 0);
        let rows = Rows {
            emitter: self.index,
            rule,
            function,
            pool,
            groups: groups.clone(),
            newborn,
            clock,
            key,
            killed: &mut killed,
        };
        let mut died = self.vm.rule(self.turn, rows)?.died;
        self.scratch.reserve(groups.end);
        self.scratch.dying[groups.clone()].fill(0);
        if rule == Rule::Update {
            // The killed are culled like the rest, so that one with no finite place gets no `on_death`.
            groups.clone().for_each(|group| pool.revive(group, killed[group]));
            died = self.compiled(Pass::Cull { newborn }, pool, groups.clone(), clock)?.unwrap_or_default().died;
            groups.clone().for_each(|group| killed[group] &= pool.live_bits()[group]);
            for group in groups.clone() {
                crate::simd::set_bits(killed[group]).for_each(|lane| pool.kill(group * crate::simd::LANES + lane));
                died += killed[group].count_ones() as usize;
            }
        }
        groups.for_each(|group| self.scratch.dying[group] |= killed[group]);
        self.scratch.killed = killed;
        Ok(died)
    }

    /// Moves a pool's particles through this step. Gives how many died.
    #[inline]
    pub fn advance(&mut self, pool: &mut Pool, newborn: bool) -> Result<usize, Diagnostic> {
        if pool.alive() == 0 {
            return Ok(0);
        }
        let spinning = pool.shared(column::SPIN) != Some(0.0);
        self.pass(Pass::Advance { newborn, spinning }, pool, self.end())
    }

    /// Runs `spawn`, `on_death` or `point`, if there is one. Gives how many it killed.
    #[inline]
    pub fn rule(&mut self, rule: Rule, pool: &mut Pool, clock: Clock) -> Result<usize, Diagnostic> {
        if pool.alive() == 0 || self.emitter.rule(rule).is_none() {
            Ok(0)
        } else {
            self.pass(Pass::Alone(rule), pool, clock)
        }
    }
}
