//! What a tape is made of.

use super::{plan::Mode, primitive::Primitive};
use crate::{ir::Column, store::Lanes};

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
    /// One of `len` words of the queue's tables, by an integer that is clamped to them.
    Lookup {
        start: u32,
        len: u32,
    },
    /// Where a row starts among the queue's, given its number, which is clamped to them.
    RowStart,
    /// A word of each particle's own row, given a `RowStart`.
    RowGather(u32),

    // The rest have no result.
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
}

impl Op {
    pub fn arity(self) -> usize {
        match self {
            Self::Constant(_) | Self::Row(_) | Self::Load(_) | Self::Resume => 0,
            Self::Lookup { .. } | Self::RowStart | Self::RowGather(_) | Self::Store(_) | Self::Export(_) => 1,
            Self::Mask { .. } | Self::Skip { .. } => 2,
            Self::Select(_) => 4,
            Self::Primitive(primitive) => primitive.arity(),
        }
    }

    pub fn has_result(self) -> bool {
        !matches!(self, Self::Store(_) | Self::Export(_) | Self::Mask { .. } | Self::Skip { .. } | Self::Resume)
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

#[derive(Debug)]
pub struct Tape {
    pub mode: Mode,
    pub instructions: Vec<Instruction>,
    pub constants: Vec<Lanes>,
    /// The stored columns that it reads or writes.
    pub columns: Vec<Column>,
    pub exports: usize,
}

impl Tape {
    pub fn has_mask(&self, wanted: Mask) -> bool {
        self.instructions.iter().any(|each| matches!(each.op, Op::Mask { mask, .. } if mask == wanted))
    }

    /// Groups of memory in the record of one group: a header, then the exports. 0 if it makes none.
    pub fn record_size(&self) -> usize {
        if self.exports == 0 || self.mode == Mode::Sprites { 0 } else { 1 + self.exports }
    }
}
