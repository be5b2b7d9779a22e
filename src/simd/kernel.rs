//! A program made ready to run on pools.

use std::{ops::Range, time::Instant};

use super::{
    Clock, LANES, Lanes, Machine, Pool,
    native::Variants,
    pass::{Ending, Part, Pass, Worker},
    pool::Raw,
    tape::{Argument, BLOCK, Tape},
};
use crate::ir::{Id, Inputs, Program, Uniforms};

pub struct Kernel {
    pub(super) tape: Tape,
    pub(super) native: Variants,
    pub(super) only_reads: bool,
    uniforms: Uniforms,
    pub(super) splats: Vec<Lanes>,
    pub(super) tables: Vec<f32>,
    guards: Vec<(Id, f64)>,
    results: Vec<Id>,
}

/// The circumstances of one pass.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub machine: &'a Machine,
    pub clock: Clock,
    /// Decides the draws.
    pub key: u64,
    pub given: &'a [f32],
    pub deadline: Option<Instant>,
    /// Actions stop being recorded at about this many numbers.
    pub most_records: usize,
}

impl<'a> Run<'a> {
    /// For a program of the runtime's own, with no draws or actions.
    #[inline]
    pub fn plain(machine: &'a Machine, clock: Clock, given: &'a [f32]) -> Self {
        Self { machine, clock, key: 0, given, deadline: None, most_records: 0 }
    }
}

/// Memory that passes share, and what the last one left there.
#[derive(Default)]
pub struct Scratch {
    workers: Vec<Worker>,
    used: usize,
    /// A bit for each particle that died in the last pass with a fate.
    pub dying: Vec<u16>,
    /// The same for those that a rule in the VM killed.
    pub killed: Vec<u16>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub died: usize,
    pub broken: usize,
    pub lost_actions: usize,
    /// Some groups trapped and are as they were: see [`Scratch::trapped`].
    pub trapped: bool,
    pub timed_out: bool,
}

impl Scratch {
    #[inline]
    pub(super) fn workers(&mut self, count: usize) -> &mut [Worker] {
        if self.workers.len() < count {
            self.workers.resize_with(count, Worker::default);
        }
        &mut self.workers[..count]
    }

    #[inline]
    pub fn reserve(&mut self, groups: usize) {
        if self.dying.len() < groups {
            self.dying.resize(groups + groups / 4, 0);
        }
    }

    /// The groups that the last pass left untouched.
    pub fn trapped(&self) -> impl Iterator<Item = Range<usize>> {
        self.workers[..self.used].iter().flat_map(|worker| worker.trapped.iter().cloned())
    }
}

impl Kernel {
    pub fn new(program: &Program) -> Self {
        let tape = Tape::new(program);
        let arguments = tape.actions.iter().flat_map(|action| &action.1);
        let wanted = (tape.splats.iter().chain(&tape.tables).chain(&program.results).copied())
            .chain(tape.fills.iter().map(|fill| fill.1))
            .chain(program.guards.iter().map(|guard| guard.0))
            .chain(arguments.filter_map(|a| if let Argument::Uniform(id) = a { Some(*id) } else { None }));
        let mut kernel = Self {
            uniforms: Uniforms::new(&program.graph, wanted),
            splats: vec![Lanes::splat(0.0); tape.splats.len()],
            tables: vec![0.0; tape.tables.len()],
            guards: program.guards.clone(),
            results: program.results.clone(),
            native: Variants::new(&tape),
            only_reads: program.stores.is_empty() && program.fate.is_none(),
            tape,
        };
        kernel.spread();
        kernel
    }

    fn spread(&mut self) {
        for (splat, &id) in self.splats.iter_mut().zip(&self.tape.splats) {
            *splat = Lanes::splat(self.uniforms.get(id) as f32);
        }
        for (entry, &id) in self.tables.iter_mut().zip(&self.tape.tables) {
            *entry = self.uniforms.get(id) as f32;
        }
    }

    /// Takes the inputs for the next passes. False if the program was specialised on others.
    #[inline]
    pub fn prepare(&mut self, inputs: &Inputs) -> bool {
        if self.uniforms.update(inputs) {
            self.spread();
        }
        self.guards.iter().all(|&(id, value)| self.uniforms.get(id) == value)
    }

    /// The program's uniform results, under the inputs last given.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = f64> {
        self.results.iter().map(|&id| self.uniforms.get(id))
    }

    /// The actions of the last pass, in order, each as its number and its operands.
    pub fn actions<'a>(&'a self, scratch: &'a Scratch) -> impl Iterator<Item = (usize, &'a [f64])> {
        scratch.workers[..scratch.used].iter().flat_map(move |worker| {
            let mut records = &worker.records[..];
            std::iter::from_fn(move || {
                let number = *records.split_off_first()? as usize;
                Some((number, records.split_off(..self.tape.actions[number].1.len())?))
            })
        })
    }

    #[inline(always)]
    pub(super) fn pass<'a>(&'a self, pool: Raw<'a>, run: &Run<'a>, ending: Ending) -> Pass<'a> {
        assert!(run.given.len() >= self.tape.given);
        Pass {
            tape: &self.tape,
            native: self.native.find(&self.tape, pool, run.machine, ending),
            level: run.machine.level,
            uniforms: &self.uniforms,
            splats: &self.splats,
            tables: &self.tables,
            given: run.given,
            pool,
            clock: run.clock,
            key: run.key,
            deadline: run.deadline.map(|deadline| deadline + run.machine.set_up_time()),
            most_records: run.most_records,
        }
    }

    /// Runs on a range of the pool's groups.
    pub fn run(&self, pool: &mut Pool, range: Range<usize>, run: &Run, scratch: &mut Scratch) -> Outcome {
        let (first, groups, whole) = (range.start, range.len(), range == pool.groups());
        for &column in &self.tape.written {
            pool.ensure(column);
        }
        scratch.used = run.machine.parts(groups);
        scratch.workers(scratch.used);
        scratch.reserve(range.end);
        let (raw, live, alive) = pool.open();
        let pass = self.pass(raw, run, Ending::Exports);
        // SAFETY: the written columns were stored above, and the parts below divide the pool between workers.
        let work = |worker: &mut Worker, part| unsafe { worker.run(&pass, part) };
        let (live, dying) = (&mut live[range.clone()], &mut scratch.dying[range.clone()]);
        if scratch.used == 1 {
            work(&mut scratch.workers[0], Part { first_group: first, live, dying });
        } else {
            let size = groups.div_ceil(scratch.used).next_multiple_of(BLOCK);
            scratch.used = groups.div_ceil(size);
            let parts = live.chunks_mut(size).zip(dying.chunks_mut(size)).zip(&mut scratch.workers).enumerate();
            run.machine.each(parts, |(i, ((live, dying), worker))| {
                work(worker, Part { first_group: first + i * size, live, dying });
            });
        }
        let mut outcome = Outcome::default();
        for worker in &scratch.workers[..scratch.used] {
            outcome.died += worker.died;
            outcome.broken += worker.broken;
            outcome.lost_actions += worker.lost_actions;
            outcome.trapped |= !worker.trapped.is_empty();
            outcome.timed_out |= worker.timed_out;
        }
        *alive -= outcome.died + outcome.broken;
        for &(column, id) in &self.tape.fills {
            let value = self.uniforms.get(id) as f32;
            if whole && !outcome.trapped {
                pool.fill(column, value);
                continue;
            }
            let mut from = first;
            for skipped in scratch.trapped().chain(std::iter::once(range.end..range.end)) {
                pool.column_mut(column)[from * LANES..skipped.start * LANES].fill(value);
                from = skipped.end;
            }
        }
        outcome
    }
}
