//! Adds instructions to a tape. Constants fold and equal instructions merge as it goes.
//!
//! Every simplification here is exact. Whether a column is constant depends on the other instances in its store, and
//! that must not show in any particle.

use foldhash::HashMap;

use super::{
    bounds::Bounds,
    instruction::{Instruction, Op, Test, Value},
    primitive::Primitive,
    prune::prune,
};
use crate::{ir::LoopId, store::Lanes};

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

#[derive(Default)]
pub struct Builder {
    instructions: Vec<Instruction>,
    bounds: Vec<Option<Bounds>>,
    constants: Vec<Lanes>,
    known: HashMap<Instruction, Value>,
    known_constants: HashMap<Lanes, Value>,
    /// Where the skip that is open starts.
    skip: Option<Value>,
    /// Where the loops that are open start.
    loops: Vec<Value>,
}

impl Builder {
    fn push(&mut self, instruction: Instruction) -> Value {
        self.bounds.push(match instruction.op {
            Op::Constant(index) => Bounds::exactly(self.constants[index as usize].floats()[0]),
            Op::Primitive(primitive) => Bounds::of(primitive, [0, 1, 2].map(|at| self.bounds[instruction.arg(at)])),
            _ => None,
        });
        self.instructions.push(instruction);
        self.instructions.len() - 1
    }

    pub fn add(&mut self, op: Op, args: &[Value]) -> Value {
        let instruction = Instruction::new(op, args);
        if !op.has_result() || matches!(op, Op::Variable | Op::Answer(_)) {
            return self.push(instruction);
        }
        let value = *self.known.entry(instruction).or_insert(self.instructions.len());
        if value == self.instructions.len() { self.push(instruction) } else { value }
    }

    pub fn constant(&mut self, lanes: Lanes) -> Value {
        let value = *self.known_constants.entry(lanes).or_insert(self.instructions.len());
        if value == self.instructions.len() {
            self.constants.push(lanes);
            self.push(Instruction::new(Op::Constant(self.constants.len() as u32 - 1), &[]));
        }
        value
    }

    pub fn float(&mut self, number: f32) -> Value {
        self.constant(Lanes::splat(number.to_bits()))
    }

    pub fn as_constant(&self, value: Value) -> Option<Lanes> {
        if let Op::Constant(index) = self.instructions[value].op { Some(self.constants[index as usize]) } else { None }
    }

    pub fn as_float(&self, value: Value) -> Option<f32> {
        self.as_constant(value).map(|lanes| lanes.floats()[0])
    }

    pub fn primitive(&mut self, primitive: Primitive, args: &[Value]) -> Value {
        use Primitive::*;
        if args.iter().all(|&arg| self.as_constant(arg).is_some()) {
            let operand = |at: usize| args.get(at).and_then(|&arg| self.as_constant(arg)).unwrap_or_default();
            return self.constant(primitive.evaluate(std::array::from_fn(operand)));
        }
        let is = |value: Value, number: f32| self.as_constant(value) == Some(Lanes::splat(number.to_bits()));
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
                constants.push(self.constants[*index as usize]);
                *index = constants.len() as u32 - 1;
            }
        }
        (instructions, constants)
    }
}
