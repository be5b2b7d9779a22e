//! Adds instructions to a tape. Constants fold and equal instructions merge as it goes.
//!
//! Every simplification here is exact. Whether a column is constant depends on the other instances in its store, and
//! that must not show in any particle.

use foldhash::{HashMap, HashMapExt};

use super::{
    bounds::Bounds,
    instruction::{Instruction, Op, Test, Value},
    primitive::Primitive,
    prune::prune,
};
use crate::{
    ir::LoopId,
    store::{LANES, Lanes},
};

/// It holds where `a test b` is `wanted`.
#[derive(Clone, Copy)]
pub struct Condition {
    pub test: Test,
    pub a: Value,
    pub b: Value,
    pub wanted: bool,
}

#[derive(Clone, Copy)]
pub struct Assignment {
    pub variable: Value,
    pub value: Value,
}

pub struct Builder {
    instructions: Vec<Instruction>,
    bounds: Vec<Option<Bounds>>,
    /// Each constant is one float or one double in all lanes, so its first eight bytes stand for it.
    constants: Vec<u64>,
    known: HashMap<Instruction, Value>,
    known_constants: HashMap<u64, Value>,
    /// Where the skip that is open starts.
    skip: Option<Value>,
    /// Where the loops that are open start.
    loops: Vec<Value>,
}

/// The float that a constant's eight bytes hold twice, unless they hold a double.
fn as_word(bytes: u64) -> Option<u32> {
    (bytes >> 32 == bytes & u64::from(u32::MAX)).then_some(bytes as u32)
}

fn as_lanes(bytes: u64) -> Lanes {
    bytemuck::cast([bytes; LANES / 2])
}

impl Builder {
    /// It has room for about so many instructions.
    pub fn with_capacity(instructions: usize) -> Self {
        Self {
            instructions: Vec::with_capacity(instructions),
            bounds: Vec::with_capacity(instructions),
            constants: Vec::with_capacity(instructions / 4),
            known: HashMap::with_capacity(instructions),
            known_constants: HashMap::with_capacity(instructions / 4),
            skip: None,
            loops: Vec::new(),
        }
    }

    fn push(&mut self, instruction: Instruction) -> Value {
        self.bounds.push(match instruction.op {
            Op::Constant(index) => {
                as_word(self.constants[index as usize]).map(f32::from_bits).and_then(Bounds::exactly)
            }
            Op::Primitive(Primitive::ToFloat) => Some(Bounds::of_integer(self.greatest_integer(instruction.arg(0)))),
            Op::Select(_) => {
                self.bounds[instruction.arg(2)].zip(self.bounds[instruction.arg(3)]).map(|(a, b)| a.union(b))
            }
            Op::Primitive(primitive) => Bounds::of(primitive, [0, 1, 2].map(|at| self.bounds[instruction.arg(at)])),
            _ => None,
        });
        self.instructions.push(instruction);
        self.instructions.len() - 1
    }

    /// The most that an integer can be, if a mask or a shift has made it.
    fn greatest_integer(&self, value: Value) -> Option<u32> {
        let instruction = self.instructions[value];
        match instruction.op {
            Op::Primitive(Primitive::And) => instruction.args().find_map(|arg| as_word(self.as_constant(arg)?)),
            Op::Primitive(Primitive::ShiftRight(by)) => Some(u32::MAX >> by),
            _ => None,
        }
    }

    pub fn bounds(&self, value: Value) -> Option<Bounds> {
        self.bounds[value]
    }

    /// The primitive that makes a value, and that primitive's first operand.
    fn made_by(&self, value: Value) -> Option<(Primitive, Value)> {
        let instruction = &self.instructions[value];
        if let Op::Primitive(primitive) = instruction.op { Some((primitive, instruction.arg(0))) } else { None }
    }

    pub fn add(&mut self, op: Op, args: &[Value]) -> Value {
        let instruction = Instruction::new(op, args);
        if !op.has_result() || matches!(op, Op::Variable | Op::Answer(_)) {
            return self.push(instruction);
        }
        let value = *self.known.entry(instruction).or_insert(self.instructions.len());
        if value == self.instructions.len() { self.push(instruction) } else { value }
    }

    fn constant(&mut self, bytes: u64) -> Value {
        let value = *self.known_constants.entry(bytes).or_insert(self.instructions.len());
        if value == self.instructions.len() {
            self.constants.push(bytes);
            self.push(Instruction::new(Op::Constant(self.constants.len() as u32 - 1), &[]));
        }
        value
    }

    pub fn word(&mut self, word: u32) -> Value {
        self.constant(u64::from(word) << 32 | u64::from(word))
    }

    pub fn float(&mut self, number: f32) -> Value {
        self.word(number.to_bits())
    }

    pub fn double(&mut self, number: f64) -> Value {
        self.constant(number.to_bits())
    }

    fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Constant(index) = self.instructions[value].op { Some(self.constants[index as usize]) } else { None }
    }

    pub fn as_float(&self, value: Value) -> Option<f32> {
        self.as_constant(value).and_then(as_word).map(f32::from_bits)
    }

    pub fn primitive(&mut self, primitive: Primitive, args: &[Value]) -> Value {
        use Primitive::*;
        if args.iter().all(|&arg| self.as_constant(arg).is_some()) {
            let operand = |at: usize| as_lanes(args.get(at).and_then(|&arg| self.as_constant(arg)).unwrap_or_default());
            let result: [u64; LANES / 2] = bytemuck::cast(primitive.evaluate([operand(0), operand(1), operand(2)]));
            return self.constant(result[0]);
        }
        let is = |value: Value, number: f32| self.as_float(value).map(f32::to_bits) == Some(number.to_bits());
        let is_in_order = |a: Value, b: Value| self.bounds[a].zip(self.bounds[b]).is_some_and(|(a, b)| a.high <= b.low);
        match (primitive, args) {
            // Of two that are equal, these give the first, which matters only for the sign of a zero.
            (Min, &[a, b]) if is_in_order(a, b) => a,
            (Max, &[a, b]) if is_in_order(b, a) => a,
            (Max, &[a, b]) if self.bounds[a].zip(self.bounds[b]).is_some_and(|(a, b)| a.high < b.low) => b,
            (Mul, &[one, other]) | (Mul | Div, &[other, one]) if is(one, 1.0) => other,
            (Sub | Or | Xor | IntAdd | IntSub, &[other, zero]) if is(zero, 0.0) => other,
            (MulAdd, &[one, other, addend] | &[other, one, addend]) if is(one, 1.0) => {
                self.primitive(Add, &[other, addend])
            }
            (Round(_) | WideRound(_), &[a])
                if matches!(self.made_by(a), Some((Round(_) | WideRound(_) | ToFloat, _))) =>
            {
                a
            }
            (ToInt, &[a])
                if let Some((ToFloat, integer)) = self.made_by(a)
                    && self.greatest_integer(integer).is_some_and(|most| most <= 1 << f32::MANTISSA_DIGITS) =>
            {
                integer
            }
            (Div | WideDiv, &[a, b])
                if let Some(inverse) = self.as_constant(b).and_then(|b| exact_inverse(b, primitive)) =>
            {
                let inverse = if primitive == Div { self.float(inverse as f32) } else { self.double(inverse) };
                self.primitive(if primitive == Div { Mul } else { WideMul }, &[a, inverse])
            }
            _ => self.add(Op::Primitive(primitive), args),
        }
    }

    /// Where a boolean holds. If it was made by a comparison, making that again costs less than keeping it.
    pub fn condition(&mut self, boolean: Value) -> Condition {
        let instruction = self.instructions[boolean];
        if let Op::Select(test) = instruction.op
            && let [Some(yes), Some(no)] = [2, 3].map(|at| self.as_float(instruction.arg(at)))
            && (yes == 0.0) != (no == 0.0)
        {
            return Condition { test, a: instruction.arg(0), b: instruction.arg(1), wanted: no == 0.0 };
        }
        Condition { test: Test::Equal, a: boolean, b: self.float(0.0), wanted: false }
    }

    pub fn select(&mut self, Condition { test, a, b, wanted }: Condition, yes: Value, no: Value) -> Value {
        let [yes, no] = if wanted { [yes, no] } else { [no, yes] };
        match (self.as_float(a), self.as_float(b)) {
            _ if yes == no => yes,
            _ if let Some(holds) = self.bounds[a].zip(self.bounds[b]).and_then(|(a, b)| a.decide(test, b)) => {
                if holds {
                    yes
                } else {
                    no
                }
            }
            (Some(a), Some(b)) if test.holds(a, b) => yes,
            (Some(_), Some(_)) => no,
            _ => self.add(Op::Select(test), &[a, b, yes, no]),
        }
    }

    /// Starts instructions whose results matter only where `condition` holds.
    pub fn begin_skip(&mut self, Condition { test, a, b, wanted }: Condition) {
        self.skip = Some(self.add(Op::Skip { test, wanted }, &[a, b]));
    }

    /// Ends them, if some were begun. They may not have run, so nothing later merges with them.
    pub fn end_skip(&mut self) {
        let Some(start) = self.skip.take() else { return };
        self.forget_since(start);
        self.add(Op::Resume, &[]);
    }

    fn forget_since(&mut self, start: Value) {
        for (value, instruction) in (start..).zip(&self.instructions[start..]) {
            if self.known.get(instruction) == Some(&value) {
                self.known.remove(instruction);
            }
        }
    }

    pub fn begin_loop(&mut self, Condition { test, a, b, wanted }: Condition) {
        let start = self.add(Op::Enter { test, wanted }, &[a, b]);
        self.loops.push(start);
    }

    /// Gives each variable its next value, all at once, and repeats the loop while `again` holds.
    pub fn end_loop(&mut self, of: LoopId, assignments: &[Assignment], again: Condition) {
        let mut copy = |value: Value| match self.instructions[value].op {
            Op::Variable => self.add(Op::Primitive(Primitive::Or), &[value; 2]),
            _ => value,
        };
        let tested = [again.a, again.b].map(&mut copy);
        let changes = assignments.iter().filter(|each| each.variable != each.value);
        let changes: Vec<_> = changes.map(|each| [each.variable, copy(each.value)]).collect();
        changes.iter().for_each(|args| _ = self.add(Op::Assign, args));
        self.add(Op::Repeat { of, test: again.test, wanted: again.wanted }, &tested);
        let start = self.loops.pop().expect("a loop is open");
        self.forget_since(start);
    }

    /// The instructions that matter, with their constants.
    pub fn finish(self) -> (Vec<Instruction>, Vec<Lanes>) {
        let mut instructions = prune(&self.instructions);
        let mut constants = Vec::new();
        for instruction in &mut instructions {
            if let Op::Constant(index) = &mut instruction.op {
                constants.push(as_lanes(self.constants[*index as usize]));
                *index = constants.len() as u32 - 1;
            }
        }
        (instructions, constants)
    }
}

/// The inverse of a constant that is the divisor of a `division`, if the constant is a modest power of two.
fn exact_inverse(divisor: u64, division: Primitive) -> Option<f64> {
    let number =
        if division == Primitive::WideDiv { f64::from_bits(divisor) } else { f32::from_bits(divisor as u32).into() };
    (number.to_bits() << 12 == 0 && (1e-30..1e30).contains(&number.abs())).then(|| number.recip())
}
