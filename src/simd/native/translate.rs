//! Writes a tape's instructions as the processor's. Each does what the interpreter does, in the same order of
//! roundings.

use std::{
    collections::HashMap,
    f32::consts::{FRAC_PI_2, PI},
    mem::offset_of,
};

use super::{Context, Set, body::*, calls};
use crate::{
    ir::{Binary, Id, Ternary, Unary},
    random,
    simd::{
        math::{ATAN, NEARLY_HALF, SHIFTER},
        pool::bit,
        tape::{self, COLUMNS, GIVEN, Op, Operand, SPLATS, Simple, Tape},
    },
};

/// Fewest instructions worth a jump. It is decided for a register's particles, not a block's, so it is often
/// mispredicted.
const WORTH_JUMPING: usize = 32;
/// Roughly how many instructions a call is worth.
const CALL: usize = 32;

const SIGN: u32 = 1 << 31;
const DOWN: u8 = 9;
const UP: u8 = 10;
const TOWARDS_ZERO: u8 = 11;

/// The whole tape, on a block that does not trap.
pub fn main(tape: &Tape, layout: u64, set: Set) -> Body {
    Translator::new(tape, layout, set).all(&tape.instructions, false)
}

/// Only as much as finds whether a block traps, if it can.
pub fn check(tape: &Tape, layout: u64, set: Set) -> Option<Body> {
    let trap = tape.instructions.iter().position(|instruction| instruction.op == Op::Trap)?;
    Some(Translator::new(tape, layout, set).all(&tape.instructions[..=trap], true))
}

struct Translator<'a> {
    tape: &'a Tape,
    layout: u64,
    set: Set,
    body: Body,
    /// What each of the tape's registers and columns holds now.
    held: HashMap<Operand, Value>,
    sources: HashMap<Source, Value>,
    /// For a boolean that is one comparison, that comparison. Making it again costs less than keeping it.
    comparisons: HashMap<Value, (Test, [Value; 2])>,
}

impl<'a> Translator<'a> {
    fn new(tape: &'a Tape, layout: u64, set: Set) -> Self {
        let (body, held, sources, comparisons) = Default::default();
        Self { tape, layout, set, body, held, sources, comparisons }
    }

    fn all(mut self, instructions: &[tape::Instruction], checking: bool) -> Body {
        // Where a skip ends on the tape, and where it starts in the body.
        let mut skip = None;
        for (at, instruction) in instructions.iter().enumerate() {
            if let Some((_, start)) = skip.take_if(|&mut (end, _)| end == at) {
                self.resume(start);
            }
            let args = instruction.args;
            match instruction.op {
                Op::Skip { wanted, count } if at + (count as usize) < instructions.len() - 1 => {
                    // The columns are read first, since what follows the skip may need them too.
                    let skipped = instructions[at + 1..][..count as usize].iter().flat_map(|skipped| skipped.args);
                    skipped.filter(|arg| arg.area >= COLUMNS).for_each(|column| _ = self.read(column));
                    let (test, operands) = self.condition(args[0]);
                    skip = Some((at + 1 + count as usize, self.body.add(Kind::Skip(test, wanted), &operands)));
                }
                Op::Trap if checking => {
                    let (test, operands) = self.condition(args[0]);
                    self.body.add(Kind::Trap(test), &operands);
                }
                Op::Skip { .. } | Op::Trap => {}
                Op::Cull => self.cull(args),
                op => {
                    let value = self.operation(op, args);
                    self.held.insert(instruction.out, value);
                    if let Some(column) = instruction.out.area.checked_sub(COLUMNS) {
                        self.body.add(Kind::Store(self.tape.columns[column as usize]), &[value]);
                    } else if let Some(export) = self.tape.export(instruction.out).filter(|_| !checking) {
                        self.body.add(Kind::Export(export), &[value]);
                    }
                }
            }
        }
        self.body
    }

    /// Ends the skip at `start`, or takes it out if it would save too little.
    fn resume(&mut self, start: Value) {
        let cost = |instruction: &Instruction| match instruction.kind {
            _ if instruction.invariant => 0,
            Kind::Call(_) => CALL,
            _ => 1,
        };
        if self.body.instructions[start + 1..].iter().map(cost).sum::<usize>() >= WORTH_JUMPING {
            self.body.add(Kind::Resume, &[]);
        } else {
            // Nothing uses this result, so it is dropped.
            self.body.instructions[start].kind = Kind::Plain(AND, None);
        }
    }

    fn cull(&mut self, [age, lifetime, killed, check]: [Operand; 4]) {
        let [mut age, lifetime, check] = [age, lifetime, check].map(|operand| self.read(operand));
        if killed.area != SPLATS || self.tape.splats[killed.offset as usize] != Id::FALSE {
            let (test, [a, b]) = self.condition(killed);
            age = self.body.add(Kind::Select(test), &[a, b, lifetime, age]);
        }
        let (size, infinity) = (self.with(AND, check, !SIGN), self.float(f32::INFINITY));
        self.body.add(Kind::Cull, &[age, lifetime, size, infinity]);
    }

    fn read(&mut self, operand: Operand) -> Value {
        if let Some(&value) = self.held.get(&operand) {
            return value;
        }
        let value = match operand.area {
            SPLATS => self.source(Source::Splat(operand.offset)),
            GIVEN => self.source(Source::Given(operand.offset)),
            area => match self.tape.columns[(area - COLUMNS) as usize] {
                column if self.layout & bit(column) == 0 => self.source(Source::Fill(column)),
                column => self.body.add(Kind::Load(column), &[]),
            },
        };
        self.held.insert(operand, value);
        value
    }

    fn source(&mut self, source: Source) -> Value {
        *self.sources.entry(source).or_insert_with(|| self.body.add(Kind::Source(source), &[]))
    }

    fn bits(&mut self, bits: u32) -> Value {
        let literals = &mut self.body.literals;
        let index = literals.iter().position(|&known| known == bits).unwrap_or_else(|| {
            literals.push(bits);
            literals.len() - 1
        });
        self.source(Source::Literal(index))
    }

    fn float(&mut self, value: f32) -> Value {
        self.bits(value.to_bits())
    }

    fn plain(&mut self, codes: Codes, args: &[Value]) -> Value {
        self.body.add(Kind::Plain(codes, None), args)
    }

    fn immediate(&mut self, codes: Codes, args: &[Value], immediate: u8) -> Value {
        self.body.add(Kind::Plain(codes, Some(immediate)), args)
    }

    fn with(&mut self, codes: Codes, a: Value, bits: u32) -> Value {
        let b = self.bits(bits);
        self.plain(codes, &[a, b])
    }

    /// The comparison that holds where a boolean does.
    fn condition(&mut self, operand: Operand) -> (Test, [Value; 2]) {
        let value = self.read(operand);
        self.comparisons.get(&value).copied().unwrap_or_else(|| (Test::NotEqual, [value, self.float(0.0)]))
    }

    fn flag(&mut self, test: Test, [a, b]: [Value; 2]) -> Value {
        let [yes, no] = [1.0, 0.0].map(|value| self.float(value));
        let flag = self.body.add(Kind::Select(test), &[a, b, yes, no]);
        self.comparisons.insert(flag, (test, [a, b]));
        flag
    }

    fn simple(&mut self, op: Simple, [a, b]: [Value; 2]) -> Value {
        match op {
            Simple::Add => self.plain(ADD, &[a, b]),
            Simple::Sub => self.plain(SUB, &[a, b]),
            Simple::Mul => self.plain(MUL, &[a, b]),
            Simple::Min => self.plain(MIN, &[b, a]),
            Simple::Max => self.plain(MAX, &[b, a]),
        }
    }

    fn operation(&mut self, op: Op, args: [Operand; 4]) -> Value {
        let count = match op {
            Op::Now => return self.now(),
            Op::SelectLess => 4,
            Op::Ternary(_) | Op::MulAdd | Op::MulSubFrom | Op::Chain { .. } => 3,
            Op::Binary(_) | Op::Age | Op::Draw => 2,
            _ => 1,
        };
        let values: [Value; 4] = std::array::from_fn(|i| if i < count { self.read(args[i]) } else { 0 });
        let [a, b, c, _] = values;
        match op {
            Op::Copy => a,
            Op::MulAdd | Op::MulSubFrom => self.body.add(Kind::MulAdd { negated: op == Op::MulSubFrom }, &[a, b, c]),
            Op::Chain { first, second, swapped } => {
                let inner = self.simple(first, [a, b]);
                self.simple(second, if swapped { [c, inner] } else { [inner, c] })
            }
            Op::SelectLess => self.body.add(Kind::Select(Test::Less), &values),
            Op::Ternary(Ternary::Select) => {
                let (test, [left, right]) = self.condition(args[0]);
                self.body.add(Kind::Select(test), &[left, right, b, c])
            }
            Op::Unary(Unary::Neg) => self.with(XOR, a, SIGN),
            Op::Unary(Unary::Not) => {
                let zero = self.float(0.0);
                self.flag(Test::Equal, [a, zero])
            }
            Op::Unary(Unary::Abs) => self.with(AND, a, !SIGN),
            Op::Unary(Unary::Floor) => self.immediate(ROUND, &[a], DOWN),
            Op::Unary(Unary::Ceil) => self.immediate(ROUND, &[a], UP),
            Op::Unary(Unary::Trunc) => self.immediate(ROUND, &[a], TOWARDS_ZERO),
            Op::Unary(Unary::Round) => {
                let sign = self.with(AND, a, SIGN);
                let half = self.with(OR, sign, NEARLY_HALF.to_bits());
                let beyond = self.plain(ADD, &[a, half]);
                self.immediate(ROUND, &[beyond], TOWARDS_ZERO)
            }
            Op::Unary(Unary::Sqrt) => self.plain(SQRT, &[a]),
            Op::Unary(Unary::PowerOfTwo) => {
                let exponent = self.with(ADD, a, (SHIFTER + 127.0).to_bits());
                self.immediate(SHIFT_LEFT, &[exponent], 23)
            }
            Op::Binary(op) if let Some(simple) = Simple::of(op) => self.simple(simple, [a, b]),
            Op::Binary(Binary::Div) => self.plain(DIV, &[a, b]),
            Op::Binary(Binary::Less) => self.flag(Test::Less, [a, b]),
            Op::Binary(Binary::LessEqual) => self.flag(Test::LessEqual, [a, b]),
            Op::Binary(Binary::Equal) => self.flag(Test::Equal, [a, b]),
            Op::Binary(Binary::Atan2) => self.atan2(a, b),
            Op::Lookup { start, len } => {
                let index = self.small_integer(a);
                let index = self.with(INT_MIN, index, len.checked_sub(1).expect("a table is not empty"));
                self.body.add(Kind::Gather(start), &[index])
            }
            Op::Age => self.age(a, b),
            Op::StepsSince => {
                let steps = self.steps_since(a);
                self.plain(INT_TO_FLOAT, &[steps])
            }
            Op::Serial => {
                let low = self.with(AND, a, 0xff_ffff);
                self.plain(INT_TO_FLOAT, &[low])
            }
            Op::Stream(phase) => {
                let key = offset_of!(Context, keys) + phase as usize * size_of::<u64>();
                let [low, high] = [key, key + 4].map(|offset| self.source(Source::Field(offset)));
                let spread = self.with(INT_MUL, a, random::GOLDEN);
                let keyed = self.plain(XOR, &[spread, low]);
                let mixed = self.mix(keyed);
                self.plain(INT_ADD, &[mixed, high])
            }
            Op::Draw => {
                let n = self.small_integer(b);
                let spread = self.with(INT_MUL, n, random::GOLDEN);
                let counter = self.plain(INT_ADD, &[a, spread]);
                let mixed = self.mix(counter);
                let high = self.immediate(SHIFT_RIGHT, &[mixed], 8);
                let whole = self.plain(INT_TO_FLOAT, &[high]);
                self.with(MUL, whole, (1.0 / (1 << 24) as f32).to_bits())
            }
            _ => self.body.add(Kind::Call(calls::function(op, self.set)), &values[..count]),
        }
    }

    fn small_integer(&mut self, a: Value) -> Value {
        let shifted = self.with(ADD, a, SHIFTER.to_bits());
        self.with(AND, shifted, 0x7f_ffff)
    }

    fn mix(&mut self, mut x: Value) -> Value {
        let (shifts, factors) = random::MIX;
        for (round, shift) in shifts.into_iter().enumerate() {
            let shifted = self.immediate(SHIFT_RIGHT, &[x], shift as u8);
            x = self.plain(XOR, &[x, shifted]);
            x = factors.get(round).map_or(x, |&factor| self.with(INT_MUL, x, factor));
        }
        x
    }

    fn now(&mut self) -> Value {
        self.source(Source::Field(offset_of!(Context, now)))
    }

    fn steps_since(&mut self, born: Value) -> Value {
        let now = self.now();
        self.plain(INT_SUB, &[now, born])
    }

    fn age(&mut self, born: Value, stored: Value) -> Value {
        let (lower, step) = ([self.steps_since(born), stored], self.source(Source::Step));
        let upper = lower.map(|whole| self.immediate(UPPER_HALF, &[whole], 1));
        let halves = [lower, upper].map(|[steps, stored]| {
            let (steps, stored) = (self.plain(INT_TO_DOUBLE, &[steps]), self.plain(FLOAT_TO_DOUBLE, &[stored]));
            let since = self.plain(DOUBLE_MUL, &[steps, step]);
            let age = self.plain(DOUBLE_ADD, &[since, stored]);
            self.plain(DOUBLE_TO_FLOAT, &[age])
        });
        self.immediate(JOIN_HALVES, &halves, 1)
    }

    fn atan2(&mut self, y: Value, x: Value) -> Value {
        let [across, down] = [x, y].map(|side| self.with(AND, side, !SIGN));
        let [zero, one, quarter, half] = [0.0, 1.0, FRAC_PI_2, PI].map(|value| self.float(value));
        let (small, large) = (self.plain(MIN, &[across, down]), self.plain(MAX, &[down, across]));
        let (ratio, alike) = (self.plain(DIV, &[small, large]), self.flag(Test::NotEqual, [large, zero]));
        let ratio = self.body.add(Kind::Select(Test::Equal), &[small, large, alike, ratio]);
        let (squared, mut series) = (self.plain(MUL, &[ratio, ratio]), self.float(ATAN[0]));
        for &term in &ATAN[1..] {
            let term = self.float(term);
            series = self.body.add(Kind::MulAdd { negated: false }, &[series, squared, term]);
        }
        let angle = self.plain(MUL, &[ratio, series]);
        let steep = self.plain(SUB, &[quarter, angle]);
        let angle = self.body.add(Kind::Select(Test::Less), &[across, down, steep, angle]);
        // With the bits of 1 added, even −0 is below 0.
        let [x_sign, y_sign] = [x, y].map(|side| self.with(AND, side, SIGN));
        let (facing, behind) = (self.plain(OR, &[x_sign, one]), self.plain(SUB, &[half, angle]));
        let angle = self.body.add(Kind::Select(Test::Less), &[facing, zero, behind, angle]);
        self.plain(OR, &[angle, y_sign])
    }
}
