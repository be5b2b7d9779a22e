//! A program that is ready to be queued, and its routine for the layout that its store has now.

use std::sync::{
    OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use parking_lot::{Mutex, MutexGuard};

pub use super::tape::Mode;
use super::{
    routine::{Backend, Routine},
    shader::PassNeeds,
    tape::{self, Mask, Op, Plan, Question, Tape},
};
use crate::{
    ir::{Column, Node, Program},
    store::Columns,
};

/// About what a question costs, in instructions on a group.
const WORK_PER_QUESTION: usize = 1000;
const UNCHARGED_LINKS: usize = 2;

/// Each kernel is for one store. It would work on another, but be linked again at every change.
pub struct Kernel {
    pub(super) plan: Plan,
    /// The columns that it reads or writes.
    touched: Vec<Column>,
    linked: Mutex<Option<Linked>>,
    /// How many times it has been linked.
    links: AtomicUsize,
    shader_needs: OnceLock<Result<PassNeeds, String>>,
}

/// A routine, and what it assumes of its store.
pub(super) struct Linked {
    pub routine: Box<dyn Routine>,
    /// For each column that the kernel touches, its word if it is constant.
    assumed: Vec<Option<u32>>,
    /// The version of the columns that this was last checked against.
    version: u64,
    pub columns: Vec<Column>,
    pub record_size: usize,
    pub has_loops: bool,
    pub questions: Vec<Question>,
    pub ends_lives: bool,
    pub writes: bool,
    /// Instructions for each group.
    pub work: usize,
}

impl Kernel {
    /// Each of its rows starts with `given` words from the caller.
    pub fn new(program: Program, mode: Mode, given: usize) -> Self {
        let plan = Plan::new(program, mode, given);
        let graph = &plan.program.graph;
        let read = graph.ids().filter(|&id| plan.needs(id)).filter_map(|id| match *graph.node(id) {
            Node::Column(column) => Some(column),
            _ => None,
        });
        let written = plan.program.stores.iter().map(|store| store.0);
        let row = (mode == Mode::Packed).then_some(crate::ir::column::ROW);
        Self {
            touched: read.chain(written).chain(row).collect(),
            plan,
            linked: Mutex::new(None),
            links: AtomicUsize::new(0),
            shader_needs: OnceLock::new(),
        }
    }

    /// Whether it reads the given word at `index`.
    pub fn reads_given(&self, index: usize) -> bool {
        let graph = &self.plan.program.graph;
        graph
            .ids()
            .any(|id| matches!(*graph.node(id), Node::Given(at, _) if at as usize == index) && self.plan.needs(id))
    }

    /// What it needs as a part of a compute shader, or why it is too large for one.
    pub fn shader_needs(&self) -> Result<&PassNeeds, &String> {
        self.shader_needs.get_or_init(|| PassNeeds::new(&self.plan)).as_ref()
    }

    pub fn program(&self) -> &Program {
        &self.plan.program
    }

    /// Stores the columns that it would change.
    pub fn store_changed(&self, columns: &mut Columns) {
        self.lower_to_write(columns);
    }

    fn lower_to_write(&self, columns: &mut Columns) -> Tape {
        loop {
            match tape::lower(&self.plan, columns) {
                Ok(tape) => return tape,
                Err(changed) => changed.into_iter().for_each(|column| _ = columns.make_stored(column)),
            }
        }
    }

    /// Its routine, or `None` within if it has none that suits these columns.
    #[inline]
    pub(super) fn linked_for(&self, columns: &Columns) -> MutexGuard<'_, Option<Linked>> {
        let mut guard = self.linked.lock();
        if let Some(linked) = guard.as_mut().filter(|linked| linked.version != columns.version()) {
            linked.version = columns.version();
            guard.take_if(|linked| !self.layout(columns).eq(linked.assumed.iter().copied()));
        }
        guard
    }

    fn layout(&self, columns: &Columns) -> impl Iterator<Item = Option<u32>> {
        self.touched.iter().map(|&column| columns.constant(column))
    }

    /// Whether the time to link it again is to be charged to its script. A script can make a store's layout change in
    /// every step, so only the first few links are part of compiling.
    pub(super) fn is_linked_often(&self) -> bool {
        self.links.load(Relaxed) >= UNCHARGED_LINKS
    }

    /// Stores the columns that it would change, and makes its routine.
    #[cold]
    pub(super) fn link_to_write(&self, columns: &mut Columns, backends: &[Box<dyn Backend>]) -> Linked {
        let tape = self.lower_to_write(columns);
        self.compile(tape, columns, backends)
    }

    #[cold]
    pub(super) fn link_to_read(&self, columns: &Columns, backends: &[Box<dyn Backend>]) -> Linked {
        self.compile(tape::lower(&self.plan, columns).expect("the kernel only reads"), columns, backends)
    }

    fn compile(&self, tape: Tape, columns: &Columns, backends: &[Box<dyn Backend>]) -> Linked {
        self.links.fetch_add(1, Relaxed);
        let ends_lives = tape.has_mask(Mask::Ends);
        Linked {
            routine: backends.iter().find_map(|backend| backend.compile(&tape)).expect("the interpreter runs any tape"),
            assumed: self.layout(columns).collect(),
            version: columns.version(),
            record_size: tape.record_size(),
            has_loops: tape.has_loops(),
            ends_lives,
            writes: ends_lives || tape.instructions.iter().any(|instruction| matches!(instruction.op, Op::Store(_))),
            work: tape.instructions.len() + tape.questions.len() * WORK_PER_QUESTION,
            questions: tape.questions,
            columns: tape.columns,
        }
    }
}
