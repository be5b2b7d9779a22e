//! One thread's share of a pass over a pool, a block at a time, as machine code if there is some.

use std::{ops::Range, ptr::null_mut, time::Instant};

use fearless_simd::{Level, f32x16, prelude::*};

use super::{
    Lanes,
    eval::Interpreter,
    float_mode::FlushDenormals,
    native::Native,
    pool::Raw,
    set_bits,
    stream::{Stream, fence},
    tape::{Argument, BLOCK, REGISTER, Tape},
};
use crate::{Sprite, ir::Uniforms};

/// Instructions, each on a block, between looks at the time.
const PATIENCE: usize = 8192;

/// When a pass happens.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Steps completed at the moment that ages are taken.
    pub now: u32,
    /// Seconds in a step.
    pub step: f64,
}

impl Clock {
    /// Steps since the end of the one whose number is in `born`.
    #[inline(always)]
    pub fn steps_since(self, born: f32) -> i32 {
        self.now.wrapping_sub(born.to_bits()) as i32
    }

    /// The age of a particle that was `stored` seconds old at the end of the step whose number is in `born`.
    #[inline(always)]
    pub fn age(self, born: f32, stored: f32) -> f32 {
        (f64::from(self.steps_since(born)) * self.step + f64::from(stored)) as f32
    }
}

/// What every thread of a pass shares. `native` was made from `tape`, for `level` and the pool's layout.
pub(super) struct Pass<'a> {
    pub tape: &'a Tape,
    pub native: Option<&'a Native>,
    pub level: Level,
    pub uniforms: &'a Uniforms,
    pub splats: &'a [Lanes],
    pub tables: &'a [f32],
    pub given: &'a [f32],
    pub pool: Raw<'a>,
    pub clock: Clock,
    pub key: u64,
    pub deadline: Option<Instant>,
    pub most_records: usize,
}

/// One block to run. It has 1 to `BLOCK` groups, all within the pool, and no other thread is writing them. Every
/// column that the tape writes is stored.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub first_group: usize,
    pub groups: usize,
    /// The block's own bits. Only a tape with a fate writes them, or uses `dying`.
    pub live: *mut u16,
    pub dying: *mut u16,
    /// Whether the block before this one comes next, and not the one after.
    pub backwards: bool,
    /// For code that ends in sprites, which may be given any number of groups: room for the living, and for a
    /// group more.
    pub sprites: *mut Sprite,
    pub intensity: f32,
    /// For such code, if it streams.
    pub stream: *mut Stream,
}

impl Job {
    #[inline(always)]
    pub fn new(first_group: usize, live: *const [u16]) -> Self {
        let (groups, live) = (live.len(), live.cast_mut().cast());
        Self {
            first_group,
            groups,
            live,
            dying: null_mut(),
            backwards: false,
            sprites: null_mut(),
            intensity: 0.0,
            stream: null_mut(),
        }
    }
}

/// What machine code does with a tape's exports.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// Leaves them in their registers, as the interpreter does.
    Exports,
    Sprites,
}

/// How many particles a block lost.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Losses {
    pub died: u32,
    pub broken: u32,
}

/// The values that a tape left for one block.
#[derive(Clone, Copy)]
pub(super) struct Exports<'a>(&'a [[Lanes; REGISTER]]);

impl Exports<'_> {
    #[inline(always)]
    pub fn lanes<S: Simd>(self, simd: S, export: usize, group: usize) -> f32x16<S> {
        f32x16::load_array(simd, self.0[export][group].0)
    }

    #[inline(always)]
    pub fn one(self, export: usize, group: usize, lane: usize) -> f32 {
        self.0[export][group].0[lane]
    }
}

/// One thread's memory, and what its part of a pass found.
#[derive(Default)]
pub(super) struct Worker {
    registers: Vec<Lanes>,
    interpreter: Interpreter,
    /// For each action taken: its number, then its operands.
    pub records: Vec<f64>,
    pub lost_actions: usize,
    pub died: usize,
    pub broken: usize,
    /// The blocks that trapped, as ranges of groups, in order.
    pub trapped: Vec<Range<usize>>,
    pub timed_out: bool,
}

/// One thread's part of a pool.
pub(super) struct Part<'a> {
    pub first_group: usize,
    pub live: &'a mut [u16],
    pub dying: &'a mut [u16],
}

impl Worker {
    #[inline(always)]
    pub fn exports(&self) -> Exports<'_> {
        Exports(self.registers.as_chunks().0)
    }

    #[inline(always)]
    pub fn memory(&mut self, groups: usize) -> *mut Lanes {
        if self.registers.len() < groups {
            self.registers.resize(groups, Lanes::splat(0.0));
        }
        self.registers.as_mut_ptr()
    }

    #[inline(always)]
    pub fn begin(&mut self, pass: &Pass) {
        self.memory(pass.native.map_or(pass.tape.registers * REGISTER, |native| native.memory));
        if pass.native.is_none() {
            self.interpreter.bind(pass, self.registers.as_mut_ptr());
        }
    }

    /// Runs one block. `None` if it trapped, in which case nothing has changed.
    ///
    /// # Safety
    /// This is the pass that it last began, and `job` is as its type requires.
    #[inline(always)]
    pub unsafe fn block(&mut self, pass: &Pass, job: Job) -> Option<Losses> {
        // SAFETY: by this function's contract.
        unsafe {
            match pass.native {
                Some(native) => native.run(pass, job, self.registers.as_mut_ptr()),
                None => self.interpreter.run(pass, job),
            }
        }
    }

    /// # Safety
    /// Every column in `pass.tape.written` is stored, `part` lies within the pool, and no other thread has it.
    #[inline]
    pub unsafe fn run(&mut self, pass: &Pass, part: Part) {
        self.begin(pass);
        self.records.clear();
        self.trapped.clear();
        (self.lost_actions, self.died, self.broken, self.timed_out) = (0, 0, 0, false);
        let _mode = FlushDenormals::new();
        let (blocks, acts, mut work) = (part.live.len().div_ceil(BLOCK), !pass.tape.actions.is_empty(), 0);
        // Drawing goes from the oldest to the newest. Going the other way, each starts on what the other has just
        // left in the cache.
        let backwards = blocks > 1 && pass.native.is_some() && !acts;
        for turn in 0..blocks {
            work += pass.tape.instructions.len();
            if work > PATIENCE {
                (work, self.timed_out) = (0, pass.deadline.is_some_and(|deadline| Instant::now() > deadline));
                if self.timed_out {
                    break;
                }
            }
            let from = BLOCK * if backwards { blocks - 1 - turn } else { turn };
            let (first_group, groups) = (part.first_group + from, BLOCK.min(part.live.len() - from));
            let (live, dying) = (&mut part.live[from..][..groups], &mut part.dying[from..][..groups]);
            let mut before = [0; BLOCK];
            if acts {
                before[..groups].copy_from_slice(live);
            }
            let job = Job { dying: dying.as_mut_ptr(), backwards, ..Job::new(first_group, &raw mut *live) };
            // SAFETY: by this function's contract.
            match unsafe { self.block(pass, job) } {
                None => self.trapped.push(first_group..first_group + groups),
                Some(Losses { died, broken }) => {
                    (self.died, self.broken) = (self.died + died as usize, self.broken + broken as usize);
                    if acts {
                        dispatch!(pass.level, simd => self.record(simd, pass, &before[..groups]));
                    }
                }
            }
        }
        if backwards {
            self.trapped.reverse();
        }
        if pass.native.is_some_and(|native| native.streams) {
            fence();
        }
    }

    /// Records a block's actions by particle, then in the rule's order, and counts those that there is no room for.
    #[inline(always)]
    fn record<S: Simd>(&mut self, simd: S, pass: &Pass, live: &[u16]) {
        let exports = Exports(self.registers.as_chunks().0);
        for (group, live) in live.iter().enumerate() {
            let mut acting = 0;
            for &(when, _) in &pass.tape.actions {
                let bits = exports.lanes(simd, when, group).simd_ne(0.0).to_bitmask() as u16 & live;
                acting |= bits;
                self.lost_actions += bits.count_ones() as usize;
            }
            if self.records.len() > pass.most_records {
                continue;
            }
            for lane in set_bits(acting) {
                let read = |export: usize| f64::from(exports.one(export, group, lane));
                for (number, (_, arguments)) in pass.tape.actions.iter().enumerate().filter(|a| read(a.1.0) != 0.0) {
                    self.lost_actions -= 1;
                    self.records.push(number as f64);
                    self.records.extend(arguments.iter().map(|argument| match *argument {
                        Argument::Export(export) => read(export),
                        Argument::Uniform(id) => pass.uniforms.get(id),
                    }));
                }
            }
        }
    }
}
