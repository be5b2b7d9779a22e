//! What a tape is made of.

use super::{plan::Mode, primitive::Primitive};
use crate::{
    ir::{Column, LoopId, Query},
    store::Lanes,
};

/// The position of an instruction on its tape, standing for its result.
pub type Value = usize;

/// A comparison of floats. None holds for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Equal,
    Less,
    LessEqual,
}

impl Test {
    #[inline(always)]
    pub fn holds(self, a: f32, b: f32) -> bool {
        match self {
            Self::Equal => a == b,
            Self::Less => a < b,
            Self::LessEqual => a <= b,
        }
    }
}

/// A set of a group's particles that a tape picks out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mask {
    /// Their lives are over.
    Ends,
    /// The group's exports are kept for them. A tape that has exports and no such mask keeps them for all.
    Recorded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// One of [`Tape::constants`].
    Constant(u32),
    /// A word of the segment's row.
    Row(u32),
    /// One of [`Tape::columns`].
    Load(u32),
    Primitive(Primitive),
    /// `if a test b then c else d`
    Select(Test),
    /// The word of one of the queue's tables at an integer plus `offset`, which is clamped to it.
    Lookup {
        table: u32,
        offset: u32,
        /// Whether all of a segment's particles have the same index, so that one load does.
        is_shared: bool,
    },
    /// Where a row starts among the queue's, given its number, which is clamped to them.
    RowStart,
    /// A word of each particle's own row, given a `RowStart`.
    RowGather(u32),
    /// A copy of its operand, which an `Assign` can change.
    Variable,
    /// One of the answers that the last `Ask` wanted.
    Answer(u32),

    // The rest have no result.
    /// One of the words that the next `Ask` is given.
    Operand(u32),
    /// Asks one of [`Tape::questions`] for the live particles.
    Ask(u32),
    Store(u32),
    Export(u32),
    /// Adds to a mask those for which `a test b` is `wanted`.
    Mask {
        mask: Mask,
        test: Test,
        wanted: bool,
    },
    /// Goes on at the next `Resume`, unless `a test b` is `wanted` for some live particle.
    Skip {
        test: Test,
        wanted: bool,
    },
    Resume,
    /// Starts a loop, or goes on after its `Repeat` unless `a test b` is `wanted` for some live particle. Of what is
    /// computed in a loop, only what it assigns outlasts it.
    Enter {
        test: Test,
        wanted: bool,
    },
    /// Sets the `Variable` `a` to `b`. Only more of these come between it and a `Repeat`, and none reads a variable.
    Assign,
    /// Goes back to just after its `Enter`, if `a test b` is `wanted` for some live particle.
    Repeat {
        of: LoopId,
        test: Test,
        wanted: bool,
    },
    /// Follows a `Repeat` for each value that the loop takes from outside, which must last until here.
    Keep,
    /// An export of the next `Report`.
    Argument(u32),
    /// Makes a record of an action in a loop, for those for which `a test b` is `wanted`.
    Report {
        action: u32,
        test: Test,
        wanted: bool,
    },
}

impl Op {
    pub fn arity(self) -> usize {
        match self {
            Self::Constant(_) | Self::Row(_) | Self::Load(_) | Self::Resume | Self::Ask(_) | Self::Answer(_) => 0,
            Self::Lookup { .. } | Self::RowStart | Self::RowGather(_) | Self::Store(_) | Self::Export(_) => 1,
            Self::Variable | Self::Keep | Self::Argument(_) | Self::Operand(_) => 1,
            Self::Mask { .. } | Self::Skip { .. } => 2,
            Self::Enter { .. } | Self::Assign | Self::Repeat { .. } | Self::Report { .. } => 2,
            Self::Select(_) => 4,
            Self::Primitive(primitive) => primitive.arity(),
        }
    }

    /// The test of an operation that acts where its test gives what is wanted, and that wanted result.
    #[cfg(target_arch = "x86_64")]
    pub fn test_mut(&mut self) -> Option<(Test, &mut bool)> {
        use Op::*;
        match self {
            Mask { test, wanted, .. } | Skip { test, wanted } | Enter { test, wanted } => Some((*test, wanted)),
            Repeat { test, wanted, .. } | Report { test, wanted, .. } => Some((*test, wanted)),
            _ => None,
        }
    }

    pub fn has_result(self) -> bool {
        use Op::*;
        matches!(self, Constant(_) | Row(_) | Load(_) | Primitive(_) | Select(_))
            || matches!(self, Lookup { .. } | RowStart | RowGather(_) | Variable | Answer(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    operands: [u32; 4],
}

impl Instruction {
    pub fn new(op: Op, args: &[Value]) -> Self {
        assert_eq!(op.arity(), args.len());
        Self { op, operands: std::array::from_fn(|at| args.get(at).map_or(0, |&arg| arg as u32)) }
    }

    pub fn arg(&self, at: usize) -> Value {
        self.operands[at] as Value
    }

    pub fn args(&self) -> impl Iterator<Item = Value> {
        (0..self.op.arity()).map(|at| self.arg(at))
    }
}

/// A query, with the numbers of the answers that are wanted of it.
#[derive(Clone, Debug)]
pub struct Question {
    pub query: Query,
    pub wanted: Vec<u32>,
}

impl Question {
    /// It is given whether it is asked at all, and then its operands.
    pub const GIVEN: usize = 1 + Query::MOST_OPERANDS;
}

#[derive(Debug)]
pub struct Tape {
    pub mode: Mode,
    pub instructions: Vec<Instruction>,
    pub constants: Vec<Lanes>,
    /// The stored columns that it reads or writes.
    pub columns: Vec<Column>,
    pub exports: usize,
    pub questions: Vec<Question>,
}

impl Tape {
    pub fn has_mask(&self, wanted: Mask) -> bool {
        self.instructions.iter().any(|each| matches!(each.op, Op::Mask { mask, .. } if mask == wanted))
    }

    /// What a value is as a boolean, if it is the constant 0 or 1.
    pub fn as_boolean(&self, value: Value) -> Option<bool> {
        let Op::Constant(index) = self.instructions[value].op else { return None };
        [false, true].into_iter().find(|&it| self.constants[index as usize] == Lanes::splat(f32::from(it).to_bits()))
    }

    pub fn has_loops(&self) -> bool {
        self.instructions.iter().any(|each| matches!(each.op, Op::Enter { .. }))
    }

    /// Groups of memory for what a question is given, and after that its answers.
    pub fn exchange_size(&self) -> usize {
        self.questions.iter().map(|question| Question::GIVEN + question.wanted.len()).max().unwrap_or(0)
    }

    /// Groups of memory in a record: a header, then room for the most exports that any has. 0 if it makes none.
    pub fn record_size(&self) -> usize {
        let arguments = self.instructions.iter().filter_map(|each| match each.op {
            Op::Argument(number) => Some(number as usize + 1),
            Op::Report { .. } => Some(0),
            _ => None,
        });
        let exports = Some(self.exports).filter(|&exports| exports > 0 && self.mode != Mode::Sprites);
        arguments.chain(exports).max().map_or(0, |most| 1 + most)
    }
}
