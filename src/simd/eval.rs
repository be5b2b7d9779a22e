//! Interprets a tape on a block of particles, one instruction at a time.

use fearless_simd::{f32x16, prelude::*};

use super::{
    LANES, Lanes,
    math::{self, Math, flag, long_operations, pick},
    pass::{Job, Losses, Pass},
    prefetch,
    tape::{COLUMNS, Instruction, Op, Operand, Simple},
};
use crate::{
    ir::{Binary, Ternary, Unary},
    random,
};

#[derive(Default)]
pub(super) struct Interpreter {
    /// The given values; then for each column of the tape that is not stored, its value.
    fills: Vec<Lanes>,
    areas: Vec<Area>,
    /// The group that the columns' areas start at.
    group: usize,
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

impl Interpreter {
    /// Runs the tape on one block. `None` if it trapped, in which case nothing has changed.
    ///
    /// # Safety
    /// It was last bound for this pass, and `job` is as its type requires.
    pub unsafe fn run(&mut self, pass: &Pass, job: Job) -> Option<Losses> {
        let groups = job.first_group.wrapping_sub(std::mem::replace(&mut self.group, job.first_group));
        for area in &mut self.areas[COLUMNS as usize..] {
            area.first = area.first.wrapping_add(area.stride * groups);
        }
        dispatch!(pass.level, simd => {
            // SAFETY: the areas now point at this job.
            unsafe {
                if job.groups == 1 { self.block::<_, true>(simd, pass, job) } else { self.block::<_, false>(simd, pass, job) }
            }
        })
    }

    pub fn bind(&mut self, pass: &Pass, registers: *mut Lanes) {
        let tape = pass.tape;
        self.group = 0;
        self.fills.clear();
        self.fills.extend(pass.given[..tape.given].iter().map(|&value| Lanes::splat(value)));
        self.fills
            .extend(tape.columns.iter().map(|&column| Lanes::splat(pass.pool.column(column).err().unwrap_or(0.0))));
        let same_for_all = |first: *const Lanes| Area { first: first.cast_mut(), stride: 0 };
        self.areas.clear();
        self.areas.extend([
            Area { first: registers, stride: 1 },
            same_for_all(pass.splats.as_ptr()),
            same_for_all(self.fills.as_ptr()),
        ]);
        self.areas.extend(tape.columns.iter().zip(&self.fills[tape.given..]).map(|(&column, fill)| {
            let stored = |first: *mut f32| Area { first: first.cast(), stride: 1 };
            pass.pool.column(column).map_or(same_for_all(fill), stored)
        }));
    }

    /// `SINGLE` says that the block is one group, as most batches of births are; then no instruction loops.
    ///
    /// # Safety
    /// Every operand of the tape is valid for the job's groups.
    #[inline(always)]
    unsafe fn block<S: Simd, const SINGLE: bool>(&self, simd: S, pass: &Pass, job: Job) -> Option<Losses> {
        let m = Math::on(simd);
        let block = Block { areas: &self.areas, groups: job.groups, live: job.live };
        let mut losses = Losses::default();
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
                Op::Unary(Unary::PowerOfTwo) => map!(|a| math::power_of_two(a)),
                Op::Binary(Binary::Add) => map!(|a, b| a + b),
                Op::Binary(Binary::Sub) => map!(|a, b| a - b),
                Op::Binary(Binary::Mul | Binary::And) => map!(|a, b| a * b),
                Op::Binary(Binary::Div) => map!(|a, b| a / b),
                Op::Binary(Binary::Atan2) => map!(|a, b| m.atan2(a, b)),
                Op::Binary(Binary::Min) => map!(|a, b| math::min(a, b)),
                Op::Binary(Binary::Max | Binary::Or) => map!(|a, b| math::max(a, b)),
                Op::Binary(Binary::Less) => map!(|a, b| flag(a < b)),
                Op::Binary(Binary::LessEqual) => map!(|a, b| flag(a <= b)),
                Op::Binary(Binary::Equal) => map!(|a, b| flag(a == b)),
                Op::Ternary(Ternary::Select) => map!(|a, b, c| pick(a != 0.0, b, c)),
                op @ (Op::Unary(_) | Op::Binary(_) | Op::Ternary(_)) => long_operations!(op, m, map),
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
                Op::StepsSince => map!(|born| pass.clock.steps_since(born) as f32),
                Op::Serial => map!(|id| (id.to_bits() & 0xff_ffff) as i32 as f32),
                Op::Stream(phase) => {
                    let key = phase.key(pass.key);
                    map!(|id| f32::from_bits(random::stream(key, id.to_bits())));
                }
                Op::Draw => map!(|stream, n| random::draw(stream.to_bits(), math::small_integer(n))),
                Op::Skip { wanted, count } => {
                    // SAFETY: by this function's contract.
                    if !unsafe { block.any(simd, instruction.args[0], wanted) } {
                        instructions.nth(count as usize - 1);
                    }
                }
                Op::Trap => {
                    // SAFETY: by this function's contract.
                    if unsafe { block.any(simd, instruction.args[0], true) } {
                        return None;
                    }
                }
                // SAFETY: by this function's contract.
                Op::Cull => losses = unsafe { block.cull(simd, instruction, job.dying) },
            }
        }
        Some(losses)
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

/// The block being run. Its unsafe methods need their operands and bits to be valid for `groups` groups.
#[derive(Clone, Copy)]
struct Block<'a> {
    areas: &'a [Area],
    groups: usize,
    live: *mut u16,
}

impl Block<'_> {
    #[inline(always)]
    fn cursor(self, operand: Operand) -> Area {
        // SAFETY: a tape names only the areas that were bound for it.
        let area = unsafe { *self.areas.get_unchecked(operand.area as usize) };
        Area { first: area.first.wrapping_add(operand.offset as usize), ..area }
    }

    /// Whether a boolean operand is `wanted` for some live particle.
    #[inline(always)]
    unsafe fn any<S: Simd>(self, simd: S, operand: Operand, wanted: bool) -> bool {
        let (operand, flip) = (self.cursor(operand), if wanted { 0 } else { u16::MAX });
        for group in 0..self.groups {
            // SAFETY: by the type's contract.
            let (holds, live) = unsafe { (operand.load(simd, group).simd_ne(0.0), self.live.add(group).read()) };
            if (holds.to_bitmask() as u16 ^ flip) & live != 0 {
                return true;
            }
        }
        false
    }

    /// Moves the bits of those that die from `live` to `dying`, and clears those of the broken.
    #[inline(always)]
    unsafe fn cull<S: Simd>(self, simd: S, cull: &Instruction, dying: *mut u16) -> Losses {
        let [age, lifetime, killed, check] = cull.args;
        let (age, lifetime, killed, check) =
            (self.cursor(age), self.cursor(lifetime), self.cursor(killed), self.cursor(check));
        let mut losses = Losses::default();
        for group in 0..self.groups {
            // SAFETY: by the type's contract.
            let (live, dying, goes_on, sound) = unsafe {
                let young = age.load(simd, group).simd_lt(lifetime.load(simd, group));
                let goes_on = young & killed.load(simd, group).simd_eq(0.0);
                (
                    &mut *self.live.add(group),
                    &mut *dying.add(group),
                    goes_on,
                    check.load(simd, group).abs().simd_lt(f32::INFINITY),
                )
            };
            let (goes_on, sound) = (goes_on.to_bitmask() as u16, sound.to_bitmask() as u16);
            *dying = *live & sound & !goes_on;
            losses.died += dying.count_ones();
            losses.broken += (*live & !sound).count_ones();
            *live &= sound & goes_on;
        }
        losses
    }
}
