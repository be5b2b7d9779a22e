//! A loop's body as vector instructions on any number of values, before they are given registers.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::codes::{Codes, FusedCodes};
use crate::{
    backend::tape::{Mask, Test},
    ir::LoopId,
    store::Lanes,
};

/// The position of an instruction in its body, standing for its result.
pub type Value = usize;

/// A value that is in memory from the start.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Constant(usize),
    /// The rest are one word, which is spread as it is read.
    Row(u32),
    RowWidth,
    LastRow,
}

/// What a gather reads from.
#[derive(Clone, Copy)]
pub enum Table {
    /// One of the queue's tables.
    Lookups(u32),
    /// Its rows, from an offset.
    Rows(u32),
}

#[derive(Clone, Copy)]
pub enum Kind {
    Source(Source),
    /// On one operand or two, and perhaps an immediate.
    Plain(Codes, Option<u8>),
    Fused(FusedCodes),
    /// In AVX-512: `if a test b then c else d`.
    Select(Test),
    /// In AVX2: `b` where the [mask](super::masks) `a` has ones, and `c` elsewhere.
    Blend,
    /// The words at some indices.
    Gather(Table),
    /// The last index of one of the queue's tables.
    LastOf(u32),
    /// One word of a table, at the first lane's index plus an offset, clamped.
    Fetch {
        table: u32,
        offset: u32,
    },
    Variable,
    /// In AVX-512: the floats of `b` and `c` together that the indices in `a` pick.
    Permute,
    /// In AVX-512: the lanes of the selected particles, with no gaps.
    Compress,
    Load(u32),
    Answer(u32),

    // The rest have no result. All but `Sprites` are as on the tape, but in AVX2 the masks of a group's halves take the place of a
    // test's operands.
    Store(u32),
    Export(u32),
    /// Writes one of eight registers of sprites, which come in order. In AVX2, that register is a half of each of two operands.
    Sprites(usize),
    Mask {
        mask: Mask,
        test: Test,
        wanted: bool,
    },
    Skip {
        test: Test,
        wanted: bool,
    },
    Resume,
    Enter {
        test: Test,
        wanted: bool,
    },
    Assign,
    Repeat {
        of: LoopId,
        test: Test,
        wanted: bool,
    },
    Keep,
    Argument(u32),
    Operand(u32),
    Ask(u32),
    Report {
        action: u32,
        test: Test,
        wanted: bool,
    },
}

impl Kind {
    pub fn has_result(self) -> bool {
        use Kind::*;
        matches!(self, Source(_) | Plain(..) | Fused(_) | Select(_) | Blend | Permute | Compress)
            || matches!(self, Gather(_) | LastOf(_) | Fetch { .. } | Load(_) | Variable | Answer(_))
    }

    /// Whether it acts on the lanes where a test holds.
    fn tests(self) -> bool {
        matches!(
            self,
            Self::Mask { .. } | Self::Skip { .. } | Self::Enter { .. } | Self::Repeat { .. } | Self::Report { .. }
        )
    }

    /// Whether nothing may move past it.
    pub fn is_fixed(self) -> bool {
        use Kind::*;
        matches!(self, Skip { .. } | Resume | Argument(_) | Report { .. })
            || matches!(self, Operand(_) | Ask(_) | Answer(_))
            || matches!(self, Variable | Enter { .. } | Assign | Repeat { .. } | Keep)
    }
}

#[derive(Clone)]
pub struct Instruction {
    pub kind: Kind,
    pub args: SmallVec<[Value; 4]>,
    /// It is the same for every particle of a block, so it is computed before the loop.
    pub invariant: bool,
    /// Whether it is for the second register's particles, in a [doubled](Body::doubled) loop.
    pub second: bool,
}

#[derive(Default)]
pub struct Body {
    pub instructions: Vec<Instruction>,
    /// The back end's own constants. They come after the tape's, whose values the code must not depend on.
    pub constants: Vec<Lanes>,
    first_constant: usize,
    known_constants: HashMap<Lanes, usize>,
    sources: HashMap<Source, Value>,
}

impl Body {
    /// An empty body, for a tape that has so many `constants`.
    pub fn after(constants: usize) -> Self {
        Self { first_constant: constants, ..Self::default() }
    }

    pub fn add(&mut self, kind: Kind, args: &[Value]) -> Value {
        let invariant = kind.has_result()
            && !matches!(kind, Kind::Load(_) | Kind::Compress | Kind::Variable | Kind::Answer(_))
            && args.iter().all(|&arg| self.instructions[arg].invariant);
        self.instructions.push(Instruction { kind, args: args.into(), invariant, second: false });
        self.instructions.len() - 1
    }

    pub fn source(&mut self, source: Source) -> Value {
        let value = *self.sources.entry(source).or_insert(self.instructions.len());
        if value == self.instructions.len() { self.add(Kind::Source(source), &[]) } else { value }
    }

    pub fn constant(&mut self, lanes: Lanes) -> Value {
        let index = *self.known_constants.entry(lanes).or_insert_with(|| {
            self.constants.push(lanes);
            self.constants.len() - 1
        });
        self.source(Source::Constant(self.first_constant + index))
    }

    pub fn plain(&mut self, codes: Codes, args: &[Value]) -> Value {
        self.add(Kind::Plain(codes, None), args)
    }

    pub fn immediate(&mut self, codes: Codes, args: &[Value], immediate: u8) -> Value {
        self.add(Kind::Plain(codes, Some(immediate)), args)
    }

    pub fn source_of(&self, value: Value) -> Option<Source> {
        if let Kind::Source(source) = self.instructions[value].kind { Some(source) } else { None }
    }

    /// A loop that does the work of `single` for two registers of particles: the halves of a group in AVX2, or two groups in
    /// AVX-512. The two take turns, so that each fills the other's waits. They jump together, so a test has the operands of both.
    /// What is the same for both is computed once.
    pub fn doubled(&mut self, single: &[Value]) -> Vec<Value> {
        let (first, differs) = (self.instructions.len(), self.differences(single));
        let mut copies: Vec<[Value; 2]> = (0..first).map(|value| [value; 2]).collect();
        self.instructions.reserve(2 * single.len());
        for &value in single {
            let Instruction { kind, args, .. } = self.instructions[value].clone();
            let is_for_both = kind.tests() || matches!(kind, Kind::Ask(_) | Kind::Resume);
            let is_once = is_for_both || !differs[value];
            for half in 0..if is_once { 1 } else { 2 } {
                let mut copied: SmallVec<_> = args.iter().map(|&arg| copies[arg][half]).collect();
                copied.extend(args.iter().filter(|_| is_for_both).map(|&arg| copies[arg][1]));
                copies[value][half..].fill(self.instructions.len());
                self.instructions.push(Instruction { kind, args: copied, invariant: false, second: half == 1 });
            }
        }
        // Sprites are written last, and in order.
        let mut order: Vec<Value> = (first..self.instructions.len()).collect();
        let is_sprites = |instruction: &&Instruction| matches!(instruction.kind, Kind::Sprites(_));
        if self.instructions.last().as_ref().is_some_and(is_sprites) {
            order.sort_by_key(|&value| Some(&self.instructions[value]).filter(is_sprites).map(|each| each.second));
        }
        order
    }

    /// By value, whether the two registers of a doubled loop may differ in it. A loop's counter, and the items that it picks, seldom do.
    fn differences(&self, within: &[Value]) -> Vec<bool> {
        let mut differs = vec![false; self.instructions.len()];
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &value in within {
                let Instruction { kind, ref args, .. } = self.instructions[value];
                differs[value] |= args.iter().any(|&arg| differs[arg])
                    || matches!(kind, Kind::Load(_) | Kind::Answer(_) | Kind::Compress)
                    || !kind.has_result() && !matches!(kind, Kind::Assign | Kind::Keep);
                if matches!(kind, Kind::Assign) && differs[value] {
                    is_settled &= std::mem::replace(&mut differs[args[0]], true);
                }
            }
        }
        differs
    }

    /// The instructions that matter, in order: those before the loop, and those in it.
    pub fn schedule(&self) -> [Vec<Value>; 2] {
        let mut needed = vec![false; self.instructions.len()];
        for (value, instruction) in self.instructions.iter().enumerate().rev() {
            needed[value] |= !instruction.kind.has_result();
            if needed[value] {
                instruction.args.iter().for_each(|&arg| needed[arg] = true);
            }
        }
        let computed = (0..needed.len()).filter(|&value| needed[value] && self.source_of(value).is_none());
        computed.partition(|&value| self.instructions[value].invariant).into()
    }
}
