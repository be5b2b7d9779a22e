//! Runs a tape over groups of particles, a block at a time.

use std::time::Instant;

use fearless_simd::{Level, f32x16, prelude::*};

use super::{
    LANES, Lanes,
    float_mode::FlushDenormals,
    math::{self, Math, flag, pick},
    pool::Raw,
    prefetch, set_bits,
    tape::{Argument, BLOCK, COLUMNS, Instruction, Op, Operand, REGISTER, Simple, Tape},
};
use crate::{
    ir::{Binary, Ternary, Unary, Uniforms},
    random,
};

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
    /// The age of a particle that was `stored` seconds old at the end of the step whose number is in `born`.
    #[inline(always)]
    pub fn age(self, born: f32, stored: f32) -> f32 {
        (f64::from(self.now.wrapping_sub(born.to_bits()) as i32) * self.step + f64::from(stored)) as f32
    }
}

/// What every thread of a pass shares.
pub(super) struct Pass<'a> {
    pub tape: &'a Tape,
    pub uniforms: &'a Uniforms,
    pub splats: &'a [Lanes],
    pub tables: &'a [f32],
    pub pool: Raw<'a>,
    pub clock: Clock,
    pub key: u64,
    pub deadline: Option<Instant>,
    pub most_records: usize,
}

/// One thread's memory, and what its part of a pass found.
#[derive(Default)]
pub(super) struct Worker {
    registers: Vec<Lanes>,
    /// For each column of the tape that is not stored, its value.
    fills: Vec<Lanes>,
    areas: Vec<Area>,
    /// For each action taken: its number, then its operands.
    pub records: Vec<f64>,
    pub lost_actions: usize,
    pub died: usize,
    pub broken: usize,
    /// The blocks that trapped, as ranges of groups.
    pub trapped: Vec<std::ops::Range<usize>>,
    pub timed_out: bool,
}

/// Memory that operands point into. `stride` is 1, or 0 if every group reads the same lanes.
#[derive(Clone, Copy)]
struct Area {
    first: *mut Lanes,
    stride: usize,
}

// SAFETY: the pointers are set at the start of a pass, by the thread that uses them, and not used after it.
unsafe impl Send for Area {}
// SAFETY: as above; a shared reference gives no access to them.
unsafe impl Sync for Area {}

/// One thread's part of a pool.
pub(super) struct Part<'a> {
    pub first_group: usize,
    pub live: &'a mut [u16],
    pub dying: &'a mut [u16],
}

pub(super) fn has_fma(level: Level) -> bool {
    #[cfg(target_arch = "x86_64")]
    return level.as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    return cfg!(target_arch = "aarch64") && !level.is_fallback();
}

impl Worker {
    /// # Safety
    /// Every column in `pass.tape.written` is stored, `part` lies within the pool, and no other thread has it.
    #[inline(always)]
    pub unsafe fn run<S: Simd>(&mut self, simd: S, pass: &Pass, part: Part) {
        let tape = pass.tape;
        self.bind(pass, part.first_group);
        self.records.clear();
        self.trapped.clear();
        (self.lost_actions, self.died, self.broken, self.timed_out) = (0, 0, 0, false);
        let _mode = FlushDenormals::new();
        let (groups, mut work) = (part.live.len(), 0);
        let mut done = 0;
        while done < groups {
            let count = BLOCK.min(groups - done);
            let (live, dying) = (&mut part.live[done..done + count], &mut part.dying[done..done + count]);
            work += tape.instructions.len();
            if work > PATIENCE {
                (work, self.timed_out) = (0, pass.deadline.is_some_and(|deadline| Instant::now() > deadline));
                if self.timed_out {
                    return;
                }
            }
            // SAFETY: the areas were bound for this tape, and the columns' point at group `done` of the part.
            let finished = unsafe {
                if count == 1 {
                    self.block::<S, true>(simd, pass, live, dying)
                } else {
                    self.block::<S, false>(simd, pass, live, dying)
                }
            };
            if !finished {
                self.trapped.push(part.first_group + done..part.first_group + done + count);
            }
            for area in &mut self.areas[COLUMNS as usize..] {
                area.first = area.first.wrapping_add(area.stride * BLOCK);
            }
            done += count;
        }
    }

    #[inline(always)]
    fn bind(&mut self, pass: &Pass, first_group: usize) {
        let tape = pass.tape;
        if self.registers.len() < tape.registers * REGISTER {
            self.registers.resize(tape.registers * REGISTER, Lanes::splat(0.0));
        }
        if self.fills.len() < tape.columns.len() {
            self.fills.resize(tape.columns.len(), Lanes::splat(0.0));
        }
        let registers = Area { first: self.registers.as_mut_ptr(), stride: 1 };
        self.areas.resize(COLUMNS as usize + tape.columns.len(), registers);
        self.areas[..2].copy_from_slice(&[registers, Area { first: pass.splats.as_ptr().cast_mut(), stride: 0 }]);
        for ((&column, fill), area) in tape.columns.iter().zip(&mut self.fills).zip(&mut self.areas[COLUMNS as usize..])
        {
            *area = match pass.pool.column(column) {
                Ok(first) => Area { first: first.cast::<Lanes>().wrapping_add(first_group), stride: 1 },
                Err(value) => {
                    *fill = Lanes::splat(value);
                    Area { first: fill, stride: 0 }
                }
            };
        }
    }

    /// Runs the tape on one block. False if it trapped, in which case nothing has changed.
    ///
    /// `SINGLE` says that the block is one group, as most batches of births are; then no instruction loops.
    ///
    /// # Safety
    /// Every operand of the tape is valid for `live.len()` groups.
    #[inline(always)]
    unsafe fn block<S: Simd, const SINGLE: bool>(
        &mut self,
        simd: S,
        pass: &Pass,
        live: &mut [u16],
        dying: &mut [u16],
    ) -> bool {
        let m = Math { fused: has_fma(simd.level()) };
        let block = Block { areas: &self.areas, groups: live.len() };
        let mut instructions = pass.tape.instructions.iter();
        while let Some(instruction) = instructions.next() {
            // Applies a function of one lane of each operand to the whole block.
            macro_rules! map {
                (|$($name:ident),*| $body:expr) => {{
                    let mut operands = instruction.args.iter();
                    $(let mut $name = block.cursor(*operands.next().unwrap());)*
                    let mut out = block.cursor(instruction.out).first;
                    let mut fetch = block.cursor(instruction.fetch).first;
                    for _ in 0..if SINGLE { 1 } else { block.groups } {
                        if !SINGLE {
                            prefetch(fetch);
                            fetch = fetch.wrapping_add(1);
                        }
                        // SAFETY: by this function's contract. Operands are read whole before `out` is written.
                        $(let $name = unsafe { $name.next() };)*
                        let mut lanes = [0.0; LANES];
                        for i in 0..LANES {
                            $(let $name = $name[i];)*
                            lanes[i] = $body;
                        }
                        // SAFETY: as above.
                        unsafe { out.write(Lanes(lanes)) };
                        out = out.wrapping_add(1);
                    }
                }};
            }
            macro_rules! chain {
                ($simple:expr, $name:ident => $body:expr) => {
                    match $simple {
                        Simple::Add => {
                            let $name = std::ops::Add::add;
                            $body
                        }
                        Simple::Sub => {
                            let $name = std::ops::Sub::sub;
                            $body
                        }
                        Simple::Mul => {
                            let $name = std::ops::Mul::mul;
                            $body
                        }
                        Simple::Min => {
                            let $name = math::min;
                            $body
                        }
                        Simple::Max => {
                            let $name = math::max;
                            $body
                        }
                    }
                };
            }
            match instruction.op {
                Op::Chain { first, second, swapped: false } => {
                    chain!(first, f => chain!(second, g => map!(|a, b, c| g(f(a, b), c))))
                }
                Op::Chain { first, second: Simple::Sub, swapped: true } => {
                    chain!(first, f => map!(|a, b, c| std::ops::Sub::sub(c, f(a, b))))
                }
                Op::Chain { first, second: Simple::Min, swapped: true } => {
                    chain!(first, f => map!(|a, b, c| math::min(c, f(a, b))))
                }
                Op::Chain { first, swapped: true, .. } => chain!(first, f => map!(|a, b, c| math::max(c, f(a, b)))),
                Op::Copy => map!(|a| a),
                Op::MulAdd => map!(|a, b, c| m.mul_add(a, b, c)),
                Op::MulSubFrom => map!(|a, b, c| m.mul_add(-a, b, c)),
                Op::SelectLess => map!(|a, b, c, d| pick(a < b, c, d)),
                Op::Unary(Unary::Neg) => map!(|a| -a),
                Op::Unary(Unary::Not) => map!(|a| flag(a == 0.0)),
                Op::Unary(Unary::Abs) => map!(|a| a.abs()),
                Op::Unary(Unary::Floor) => map!(|a| a.floor()),
                Op::Unary(Unary::Ceil) => map!(|a| a.ceil()),
                Op::Unary(Unary::Round) => map!(|a| math::round(a)),
                Op::Unary(Unary::Trunc) => map!(|a| a.trunc()),
                Op::Unary(Unary::Sqrt) => map!(|a| a.sqrt()),
                Op::Unary(Unary::Sin) => map!(|a| m.sin(a)),
                Op::Unary(Unary::Cos) => map!(|a| m.cos(a)),
                Op::Unary(Unary::Tan) => map!(|a| m.sin(a) / m.cos(a)),
                Op::Unary(Unary::Asin) => map!(|a| m.asin(a)),
                Op::Unary(Unary::Acos) => map!(|a| m.acos(a)),
                Op::Unary(Unary::Sinh) => map!(|a| m.hyperbolic(a).0 as f32),
                Op::Unary(Unary::Cosh) => map!(|a| m.hyperbolic(a).1 as f32),
                Op::Unary(Unary::Tanh) => map!(|a| (m.hyperbolic(a).0 / m.hyperbolic(a).1) as f32),
                Op::Unary(Unary::Exp) => map!(|a| m.exp(a)),
                Op::Unary(Unary::Log) => map!(|a| m.log(a)),
                Op::Unary(Unary::Log2) => map!(|a| m.log2(a)),
                Op::Unary(Unary::Log10) => map!(|a| m.log10(a)),
                Op::Binary(Binary::Add) => map!(|a, b| a + b),
                Op::Binary(Binary::Sub) => map!(|a, b| a - b),
                Op::Binary(Binary::Mul | Binary::And) => map!(|a, b| a * b),
                Op::Binary(Binary::Div) => map!(|a, b| a / b),
                Op::Binary(Binary::Mod) => map!(|a, b| math::modulo(a, b)),
                Op::Binary(Binary::Fmod) => map!(|a, b| math::fmod(a, b)),
                Op::Binary(Binary::Pow) => map!(|a, b| m.pow(a, b)),
                Op::Binary(Binary::Atan2) => map!(|a, b| m.atan2(a, b)),
                Op::Binary(Binary::Min) => map!(|a, b| math::min(a, b)),
                Op::Binary(Binary::Max | Binary::Or) => map!(|a, b| math::max(a, b)),
                Op::Binary(Binary::Less) => map!(|a, b| flag(a < b)),
                Op::Binary(Binary::LessEqual) => map!(|a, b| flag(a <= b)),
                Op::Binary(Binary::Equal) => map!(|a, b| flag(a == b)),
                Op::Ternary(Ternary::Select) => map!(|a, b, c| pick(a != 0.0, b, c)),
                Op::Ternary(Ternary::Hash) => map!(|a, b, c| math::hash(a, b, c)),
                Op::Ternary(Ternary::Noise) => map!(|a, b, c| math::noise(a, b, c)),
                Op::Lookup { start, len } => {
                    let table = &pass.tables[start as usize..][..len as usize];
                    assert!(len > 0);
                    // SAFETY: the index is clamped to the table, which is not empty.
                    map!(|a| unsafe { *table.get_unchecked(math::small_integer(a).min(len - 1) as usize) });
                }
                Op::Now => map!(|_a| f32::from_bits(pass.clock.now)),
                Op::Age => {
                    let clock = pass.clock;
                    map!(|born, stored| clock.age(born, stored));
                }
                Op::Serial => map!(|id| (id.to_bits() & 0xff_ffff) as i32 as f32),
                Op::Stream(phase) => {
                    let key = phase.key(pass.key);
                    map!(|id| f32::from_bits(random::stream(key, id.to_bits())));
                }
                Op::Draw => map!(|stream, n| random::draw(stream.to_bits(), math::small_integer(n))),
                Op::Skip { wanted, count } => {
                    // SAFETY: by this function's contract.
                    if !unsafe { block.any(simd, instruction.args[0], wanted, live) } {
                        instructions.nth(count as usize - 1);
                    }
                }
                Op::Trap => {
                    // SAFETY: by this function's contract.
                    if unsafe { block.any(simd, instruction.args[0], true, live) } {
                        return false;
                    }
                }
                // SAFETY: by this function's contract.
                Op::Act => self.lost_actions += unsafe { block.act(simd, pass, live, &mut self.records) },
                Op::Cull => {
                    // SAFETY: by this function's contract.
                    let (died, broken) = unsafe { block.cull(simd, instruction, live, dying) };
                    (self.died, self.broken) = (self.died + died, self.broken + broken);
                }
            }
        }
        true
    }
}

impl Area {
    /// # Safety
    /// The area has another group.
    #[inline(always)]
    unsafe fn next(&mut self) -> [f32; LANES] {
        // SAFETY: by this function's contract.
        let lanes = unsafe { self.first.read().0 };
        self.first = self.first.wrapping_add(self.stride);
        lanes
    }

    /// # Safety
    /// The area has this group.
    #[inline(always)]
    unsafe fn load<S: Simd>(self, simd: S, group: usize) -> f32x16<S> {
        // SAFETY: by this function's contract.
        f32x16::load_array(simd, unsafe { self.first.add(group * self.stride).read().0 })
    }
}

/// The block being run. Its unsafe methods need their operands to be valid for `groups` groups.
#[derive(Clone, Copy)]
struct Block<'a> {
    areas: &'a [Area],
    groups: usize,
}

impl Block<'_> {
    #[inline(always)]
    fn cursor(self, operand: Operand) -> Area {
        // SAFETY: a tape names only the areas that were bound for it.
        let area = unsafe { *self.areas.get_unchecked(operand.area as usize) };
        Area { first: area.first.wrapping_add(operand.offset as usize), ..area }
    }

    /// A bit for each lane of a group where a boolean operand holds.
    #[inline(always)]
    unsafe fn holds<S: Simd>(self, simd: S, operand: Operand, group: usize) -> u16 {
        // SAFETY: by the type's contract.
        unsafe { self.cursor(operand).load(simd, group) }.simd_ne(0.0).to_bitmask() as u16
    }

    #[inline(always)]
    unsafe fn any<S: Simd>(self, simd: S, operand: Operand, wanted: bool, live: &[u16]) -> bool {
        let flip = if wanted { 0 } else { u16::MAX };
        for (group, live) in live.iter().enumerate() {
            // SAFETY: by the type's contract.
            if (unsafe { self.holds(simd, operand, group) } ^ flip) & live != 0 {
                return true;
            }
        }
        false
    }

    /// Records actions by particle, then in the rule's order. Gives how many there was no room for.
    #[inline(always)]
    unsafe fn act<S: Simd>(self, simd: S, pass: &Pass, live: &[u16], records: &mut Vec<f64>) -> usize {
        let mut lost = 0;
        for (group, live) in live.iter().enumerate() {
            let mut acting = 0;
            for (when, _) in &pass.tape.actions {
                // SAFETY: by the type's contract.
                let bits = unsafe { self.holds(simd, *when, group) } & live;
                acting |= bits;
                lost += bits.count_ones() as usize;
            }
            if records.len() > pass.most_records {
                continue;
            }
            for lane in set_bits(acting) {
                let read = |operand: Operand| {
                    let area = self.cursor(operand);
                    // SAFETY: by the type's contract.
                    f64::from(unsafe { (*area.first.add(group * area.stride)).0[lane] })
                };
                for (number, (_, arguments)) in pass.tape.actions.iter().enumerate().filter(|a| read(a.1.0) != 0.0) {
                    lost -= 1;
                    records.push(number as f64);
                    records.extend(arguments.iter().map(|argument| match *argument {
                        Argument::Lanes(operand) => read(operand),
                        Argument::Uniform(id) => pass.uniforms.get(id),
                    }));
                }
            }
        }
        lost
    }

    /// Moves the bits of those that die from `live` to `dying`, and clears those of the broken. Counts both.
    #[inline(always)]
    unsafe fn cull<S: Simd>(self, simd: S, cull: &Instruction, live: &mut [u16], dying: &mut [u16]) -> (usize, usize) {
        let [age, lifetime, killed, check] = cull.args;
        let (age, lifetime, killed, check) =
            (self.cursor(age), self.cursor(lifetime), self.cursor(killed), self.cursor(check));
        let (mut died, mut broken) = (0, 0);
        for (group, (live, dying)) in live.iter_mut().zip(dying).enumerate() {
            // SAFETY: by the type's contract.
            let (goes_on, sound) = unsafe {
                let young = age.load(simd, group).simd_lt(lifetime.load(simd, group));
                (young & killed.load(simd, group).simd_eq(0.0), check.load(simd, group).abs().simd_lt(f32::INFINITY))
            };
            let (goes_on, sound) = (goes_on.to_bitmask() as u16, sound.to_bitmask() as u16);
            *dying = *live & sound & !goes_on;
            died += dying.count_ones() as usize;
            if *live & !sound != 0 {
                std::hint::cold_path();
                broken += (*live & !sound).count_ones() as usize;
            }
            *live &= sound & goes_on;
        }
        (died, broken)
    }
}
