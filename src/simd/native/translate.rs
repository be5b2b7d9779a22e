//! Writes a tape's instructions as the processor's. Each does what the interpreter does, in the same order of
//! roundings.

use std::{
    collections::HashMap,
    f32::consts::{FRAC_PI_2, PI},
    mem::offset_of,
};

use super::{Context, Ending, Purpose, Set, body::*, calls, sprites};
use crate::{
    ir::{Binary, Id, Ternary, Unary},
    random,
    simd::{
        math::{ATAN, NEARLY_HALF, SHIFTER},
        pool::bit,
        tape::{self, COLUMNS, GIVEN, Op, Operand, REGISTER, REGISTERS, SPLATS, Simple, Tape},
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
pub fn main(tape: &Tape, Purpose { layout, set, shifts_in, ending, streams }: Purpose) -> Body {
    let mut translator = Translator::new(tape, layout, set);
    translator.all(&tape.instructions, ending == Ending::Exports);
    if ending == Ending::Sprites {
        let register = |number: usize| Operand { area: REGISTERS, offset: (number * REGISTER) as u32 };
        let exports: Vec<Value> = (0..tape.exports).map(|number| translator.read(register(number))).collect();
        sprites::pack(&mut translator.body, set, shifts_in, &exports);
    }
    translator.body.streams = streams;
    translator.body
}

/// Only as much as finds whether a block traps, if it can.
pub fn check(tape: &Tape, Purpose { layout, set, .. }: Purpose) -> Option<Body> {
    let trap = tape.instructions.iter().position(|instruction| instruction.op == Op::Trap)?;
    let mut translator = Translator::new(tape, layout, set);
    translator.all(&tape.instructions[..=trap], false);
    let (test, operands) = translator.condition(tape.instructions[trap].args[0]);
    translator.body.add(Kind::Trap(test), &operands);
    Some(translator.body)
}

struct Translator<'a> {
    tape: &'a Tape,
    layout: u64,
    set: Set,
    body: Body,
    /// What each of the tape's registers and columns holds now.
    held: HashMap<Operand, Value>,
    /// For a boolean that is one comparison, that comparison. Making it again costs less than keeping it.
    comparisons: HashMap<Value, (Test, [Value; 2])>,
}

impl<'a> Translator<'a> {
    fn new(tape: &'a Tape, layout: u64, set: Set) -> Self {
        let (body, held, comparisons) = Default::default();
        Self { tape, layout, set, body, held, comparisons }
    }

    fn all(&mut self, instructions: &[tape::Instruction], exporting: bool) {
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
                Op::Skip { .. } | Op::Trap => {}
                Op::Cull => self.cull(args),
                op => {
                    let value = self.operation(op, args);
                    self.held.insert(instruction.out, value);
                    if let Some(column) = instruction.out.area.checked_sub(COLUMNS) {
                        self.body.add(Kind::Store(self.tape.columns[column as usize]), &[value]);
                    } else if let Some(export) = self.tape.export(instruction.out).filter(|_| exporting) {
                        self.body.add(Kind::Export(export), &[value]);
                    }
                }
            }
        }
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
        let (size, infinity) = (self.body.with(AND, check, !SIGN), self.body.float(f32::INFINITY));
        self.body.add(Kind::Cull, &[age, lifetime, size, infinity]);
    }

    fn read(&mut self, operand: Operand) -> Value {
        if let Some(&value) = self.held.get(&operand) {
            return value;
        }
        let value = match operand.area {
            SPLATS => self.body.source(Source::Splat(operand.offset)),
            GIVEN => self.body.source(Source::Given(operand.offset)),
            area => match self.tape.columns[(area - COLUMNS) as usize] {
                column if self.layout & bit(column) == 0 => self.body.source(Source::Fill(column)),
                column => self.body.add(Kind::Load(column), &[]),
            },
        };
        self.held.insert(operand, value);
        value
    }

    /// The comparison that holds where a boolean does.
    fn condition(&mut self, operand: Operand) -> (Test, [Value; 2]) {
        let value = self.read(operand);
        self.comparisons.get(&value).copied().unwrap_or_else(|| (Test::NotEqual, [value, self.body.float(0.0)]))
    }

    fn flag(&mut self, test: Test, [a, b]: [Value; 2]) -> Value {
        let [yes, no] = [1.0, 0.0].map(|value| self.body.float(value));
        let flag = self.body.add(Kind::Select(test), &[a, b, yes, no]);
        self.comparisons.insert(flag, (test, [a, b]));
        flag
    }

    fn simple(&mut self, op: Simple, [a, b]: [Value; 2]) -> Value {
        match op {
            Simple::Add => self.body.plain(ADD, &[a, b]),
            Simple::Sub => self.body.plain(SUB, &[a, b]),
            Simple::Mul => self.body.plain(MUL, &[a, b]),
            Simple::Min => self.body.plain(MIN, &[b, a]),
            Simple::Max => self.body.plain(MAX, &[b, a]),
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
            Op::Unary(Unary::Neg) => self.body.with(XOR, a, SIGN),
            Op::Unary(Unary::Not) => {
                let zero = self.body.float(0.0);
                self.flag(Test::Equal, [a, zero])
            }
            Op::Unary(Unary::Abs) => self.body.with(AND, a, !SIGN),
            Op::Unary(Unary::Floor) => self.body.immediate(ROUND, &[a], DOWN),
            Op::Unary(Unary::Ceil) => self.body.immediate(ROUND, &[a], UP),
            Op::Unary(Unary::Trunc) => self.body.immediate(ROUND, &[a], TOWARDS_ZERO),
            Op::Unary(Unary::Round) => {
                let sign = self.body.with(AND, a, SIGN);
                let half = self.body.with(OR, sign, NEARLY_HALF.to_bits());
                let beyond = self.body.plain(ADD, &[a, half]);
                self.body.immediate(ROUND, &[beyond], TOWARDS_ZERO)
            }
            Op::Unary(Unary::Sqrt) => self.body.plain(SQRT, &[a]),
            Op::Unary(Unary::PowerOfTwo) => {
                let exponent = self.body.with(ADD, a, (SHIFTER + 127.0).to_bits());
                self.body.immediate(SHIFT_LEFT, &[exponent], 23)
            }
            Op::Binary(op) if let Some(simple) = Simple::of(op) => self.simple(simple, [a, b]),
            Op::Binary(Binary::Div) => self.body.plain(DIV, &[a, b]),
            Op::Binary(Binary::Less) => self.flag(Test::Less, [a, b]),
            Op::Binary(Binary::LessEqual) => self.flag(Test::LessEqual, [a, b]),
            Op::Binary(Binary::Equal) => self.flag(Test::Equal, [a, b]),
            Op::Binary(Binary::Atan2) => self.atan2(a, b),
            Op::Lookup { start, len } => {
                let index = self.small_integer(a);
                let index = self.body.with(INT_MIN, index, len.checked_sub(1).expect("a table is not empty"));
                self.body.add(Kind::Gather(start), &[index])
            }
            Op::Age => self.age(a, b),
            Op::StepsSince => {
                let steps = self.steps_since(a);
                self.body.plain(INT_TO_FLOAT, &[steps])
            }
            Op::Serial => {
                let low = self.body.with(AND, a, 0xff_ffff);
                self.body.plain(INT_TO_FLOAT, &[low])
            }
            Op::Stream(phase) => {
                let key = offset_of!(Context, keys) + phase as usize * size_of::<u64>();
                let [low, high] = [key, key + 4].map(|offset| self.body.source(Source::Field(offset)));
                let spread = self.body.with(INT_MUL, a, random::GOLDEN);
                let keyed = self.body.plain(XOR, &[spread, low]);
                let mixed = self.mix(keyed);
                self.body.plain(INT_ADD, &[mixed, high])
            }
            Op::Draw => {
                let n = self.small_integer(b);
                let spread = self.body.with(INT_MUL, n, random::GOLDEN);
                let counter = self.body.plain(INT_ADD, &[a, spread]);
                let mixed = self.mix(counter);
                let high = self.body.immediate(SHIFT_RIGHT, &[mixed], 8);
                let whole = self.body.plain(INT_TO_FLOAT, &[high]);
                self.body.with(MUL, whole, (1.0 / (1 << 24) as f32).to_bits())
            }
            _ => self.body.add(Kind::Call(calls::function(op, self.set)), &values[..count]),
        }
    }

    fn small_integer(&mut self, a: Value) -> Value {
        let shifted = self.body.with(ADD, a, SHIFTER.to_bits());
        self.body.with(AND, shifted, 0x7f_ffff)
    }

    fn mix(&mut self, mut x: Value) -> Value {
        let (shifts, factors) = random::MIX;
        for (round, shift) in shifts.into_iter().enumerate() {
            let shifted = self.body.immediate(SHIFT_RIGHT, &[x], shift as u8);
            x = self.body.plain(XOR, &[x, shifted]);
            x = factors.get(round).map_or(x, |&factor| self.body.with(INT_MUL, x, factor));
        }
        x
    }

    fn now(&mut self) -> Value {
        self.body.source(Source::Field(offset_of!(Context, now)))
    }

    fn steps_since(&mut self, born: Value) -> Value {
        let now = self.now();
        self.body.plain(INT_SUB, &[now, born])
    }

    fn age(&mut self, born: Value, stored: Value) -> Value {
        let (lower, step) = ([self.steps_since(born), stored], self.body.source(Source::Step));
        let upper = lower.map(|whole| self.body.immediate(UPPER_HALF, &[whole], 1));
        let halves = [lower, upper].map(|[steps, stored]| {
            let (steps, stored) =
                (self.body.plain(INT_TO_DOUBLE, &[steps]), self.body.plain(FLOAT_TO_DOUBLE, &[stored]));
            let since = self.body.plain(DOUBLE_MUL, &[steps, step]);
            let age = self.body.plain(DOUBLE_ADD, &[since, stored]);
            self.body.plain(DOUBLE_TO_FLOAT, &[age])
        });
        self.body.immediate(JOIN_HALVES, &halves, 1)
    }

    fn atan2(&mut self, y: Value, x: Value) -> Value {
        let [across, down] = [x, y].map(|side| self.body.with(AND, side, !SIGN));
        let [zero, one, quarter, half] = [0.0, 1.0, FRAC_PI_2, PI].map(|value| self.body.float(value));
        let (small, large) = (self.body.plain(MIN, &[across, down]), self.body.plain(MAX, &[down, across]));
        let (ratio, alike) = (self.body.plain(DIV, &[small, large]), self.flag(Test::NotEqual, [large, zero]));
        let ratio = self.body.add(Kind::Select(Test::Equal), &[small, large, alike, ratio]);
        let (squared, mut series) = (self.body.plain(MUL, &[ratio, ratio]), self.body.float(ATAN[0]));
        for &term in &ATAN[1..] {
            let term = self.body.float(term);
            series = self.body.add(Kind::MulAdd { negated: false }, &[series, squared, term]);
        }
        let angle = self.body.plain(MUL, &[ratio, series]);
        let steep = self.body.plain(SUB, &[quarter, angle]);
        let angle = self.body.add(Kind::Select(Test::Less), &[across, down, steep, angle]);
        // With the bits of 1 added, even −0 is below 0.
        let [x_sign, y_sign] = [x, y].map(|side| self.body.with(AND, side, SIGN));
        let (facing, behind) = (self.body.plain(OR, &[x_sign, one]), self.body.plain(SUB, &[half, angle]));
        let angle = self.body.add(Kind::Select(Test::Less), &[facing, zero, behind, angle]);
        self.body.plain(OR, &[angle, y_sign])
    }
}
