//! A kernel's routine for one layout of a store, and that routine's place in one store.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use smallvec::SmallVec;

use super::{
    cpu::CpuBackend,
    interp::Interpreter,
    routine::{Backend, Routine},
    tape::{Mask, Op, Question, Tape},
};
use crate::{
    ir::Column,
    store::{Columns, Lanes},
};

/// About what a question costs, in instructions on a group.
const WORK_PER_QUESTION: usize = 1000;
/// A launch is long if no more than this many such launches make its routine worth unrolling.
const LAUNCHES_BEFORE_UNROLLING: usize = 128;

/// For each column that a kernel touches, its word if it is constant.
pub type Layout = SmallVec<[Option<u32>; 32]>;

/// What a launch needs to know of a tape.
#[derive(Clone, Copy)]
pub struct Needs {
    pub record_size: usize,
    /// Instructions for each group.
    pub work: usize,
    pub has_loops: bool,
    pub has_questions: bool,
    pub ends_lives: bool,
    pub writes: bool,
}

/// A routine, and what it assumes of its store. Any kernel of the same program may share it.
pub struct Lowered {
    routine: Arc<dyn Routine>,
    /// The groups of its long launches so far, and its [unrolled](Backend::compile_unrolled) routine once those are enough.
    groups_run: AtomicUsize,
    unrolled: OnceLock<Option<Box<dyn Routine>>>,
    needs: Needs,
    columns: Vec<Column>,
    pub questions: Vec<Question>,
    pub layout: Layout,
    /// The [name](CpuBackend::backends_name) of the back ends that made it. `None` if it is provisional.
    pub backends: Option<String>,
}

impl Lowered {
    pub fn new(tape: Tape, layout: Layout, cpu: &CpuBackend) -> Self {
        let routine = match cpu.is_provisional {
            true => Interpreter(cpu.level).compile(&tape),
            false => cpu.backends.iter().find_map(|backend| backend.compile(&tape)),
        };
        let ends_lives = tape.has_mask(Mask::Ends);
        let needs = Needs {
            record_size: tape.record_size(),
            work: tape.instructions.len() + tape.questions.len() * WORK_PER_QUESTION,
            has_loops: tape.has_loops(),
            has_questions: !tape.questions.is_empty(),
            ends_lives,
            writes: ends_lives || tape.instructions.iter().any(|instruction| matches!(instruction.op, Op::Store(_))),
        };
        let (routine, backends) = (
            routine.expect("the interpreter runs any tape").into(),
            (!cpu.is_provisional).then(|| cpu.backends_name()),
        );
        let (groups_run, unrolled) = Default::default();
        Self {
            routine,
            groups_run,
            unrolled,
            needs,
            columns: tape.columns,
            questions: tape.questions,
            layout,
            backends,
        }
    }

    /// `tape` must be the tape that it was made from.
    pub fn unroll(&self, tape: &Tape, cpu: &CpuBackend) {
        assert_eq!(tape.columns, self.columns, "it is another tape");
        self.unrolled.get_or_init(|| cpu.backends[0].compile_unrolled(tape));
    }

    pub fn is_provisional(&self) -> bool {
        self.backends.is_none()
    }
}

#[repr(transparent)]
pub struct ColumnStart(*mut Lanes);

// SAFETY: each is used only by a launch that has borrowed its column.
unsafe impl Send for ColumnStart {}
// SAFETY: as above.
unsafe impl Sync for ColumnStart {}

/// A routine that is ready to run on one store. A game runs each kernel once in a frame, by when the kernel has left the cache,
/// so all that a launch reads is here, and not behind more pointers.
pub struct Linked {
    routine: Arc<dyn Routine>,
    /// Whether the current launch is long enough for an unrolled routine.
    is_long: bool,
    pub needs: Needs,
    pub is_provisional: bool,
    /// The version of the columns that it suits, and where the tape's columns start in that version.
    pub version: u64,
    pub starts: SmallVec<[ColumnStart; 16]>,
    pub lowered: Arc<Lowered>,
}

impl Linked {
    /// The columns must have the routine's layout.
    pub fn new(lowered: Arc<Lowered>, columns: &Columns) -> Self {
        let start = |&column| ColumnStart(columns.start_of(column).expect("the tape's columns are stored"));
        Self {
            routine: lowered.routine.clone(),
            is_long: false,
            needs: lowered.needs,
            is_provisional: lowered.is_provisional(),
            version: columns.version(),
            starts: lowered.columns.iter().map(start).collect(),
            lowered,
        }
    }

    /// Counts a launch on so many `groups` in so many `blocks`. True if the routine is now to be [unrolled](Lowered::unroll).
    #[inline]
    pub fn begin_launch(&mut self, groups: usize, blocks: usize, cpu: &CpuBackend) -> bool {
        self.is_long = groups >= cpu.worth_unrolling / LAUNCHES_BEFORE_UNROLLING && 2 * groups > 3 * blocks;
        self.is_long
            && !self.is_provisional
            && self.lowered.unrolled.get().is_none()
            && self.lowered.groups_run.fetch_add(groups, Relaxed) >= cpu.worth_unrolling
    }

    /// The routine for the current launch.
    #[inline]
    pub fn routine(&self) -> &dyn Routine {
        self.is_long.then(|| self.lowered.unrolled.get()?.as_deref()).flatten().unwrap_or(&*self.routine)
    }
}
