//! A program that is ready to be queued, and its routine for the layout that its store has now.

use std::sync::{
    Arc, OnceLock, Weak,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use parking_lot::{Mutex, MutexGuard};

pub use super::tape::Mode;
use super::{
    cpu::CpuBackend,
    linked::{Layout, Linked, Lowered},
    shader::PassNeeds,
    tape::{self, Plan, Tape},
};
use crate::{
    interner::{Encoding, Interned, Interner},
    ir::{Column, Node, Program},
    store::Columns,
};

const UNCHARGED_LINKS: usize = 2;

/// The plan of each program that is in use. A reload finds here the emitters that have not changed.
static PLANS: Interner<Encoding, SharedPlan> = Interner::new();

/// What all the kernels of one program share.
struct SharedPlan {
    plan: Plan,
    /// The columns that it reads, and the columns that it reads or writes.
    read: Vec<Column>,
    touched: Vec<Column>,
    /// The routines that those kernels are using.
    lowered: Mutex<Vec<Weak<Lowered>>>,
    shader_needs: OnceLock<Result<PassNeeds, String>>,
}

/// Each kernel is for one store. It would work on another, but be linked again at every change.
pub struct Kernel {
    shared: Arc<Interned<Encoding, SharedPlan>>,
    /// The next three fields are copies of the plan's. A launch reads them here, since the plan is seldom in the cache.
    pub(super) mode: Mode,
    pub(super) row_width: usize,
    pub(super) arrays: usize,
    linked: Mutex<Option<Linked>>,
    /// How many times it has been linked.
    links: AtomicUsize,
}

impl SharedPlan {
    fn new(plan: Plan) -> Self {
        let graph = &plan.program.graph;
        let read = graph.ids().filter(|&id| plan.needs(id)).filter_map(|id| match *graph.node(id) {
            Node::Column(column) => Some(column),
            _ => None,
        });
        let read: Vec<Column> = read.collect();
        let written = plan.program.stores.iter().map(|store| store.0);
        let row = (plan.mode == Mode::Packed).then_some(crate::ir::column::ROW);
        let mut touched: Vec<Column> = read.iter().copied().chain(written).chain(row).collect();
        touched.sort_unstable();
        touched.dedup();
        Self { read, touched, plan, lowered: Mutex::default(), shader_needs: OnceLock::new() }
    }
}

impl Kernel {
    /// Each of its rows starts with `given` words from the caller.
    pub fn new(program: Program, mode: Mode, given: usize) -> Self {
        let key = Encoding::of(&(&program, mode, given));
        let Ok(shared) = PLANS
            .get_or_make(key, || Ok::<_, std::convert::Infallible>(SharedPlan::new(Plan::new(program, mode, given))));
        let (row_width, arrays) = (shared.plan.row_width(), shared.plan.arrays.len());
        Self { shared, mode, row_width, arrays, linked: Mutex::new(None), links: AtomicUsize::new(0) }
    }

    #[inline]
    pub(super) fn plan(&self) -> &Plan {
        &self.shared.plan
    }

    /// Whether it reads the given word at `index`.
    pub fn reads_given(&self, index: usize) -> bool {
        let graph = &self.program().graph;
        graph
            .ids()
            .any(|id| matches!(*graph.node(id), Node::Given(at, _) if at as usize == index) && self.plan().needs(id))
    }

    /// The columns that it writes for every particle, whatever they held.
    pub fn overwritten(&self) -> impl Iterator<Item = Column> {
        self.program().stores.iter().map(|store| store.0).filter(|column| !self.shared.read.contains(column))
    }

    /// What it needs as a part of a compute shader, or why it is too large for one.
    pub fn shader_needs(&self) -> Result<&PassNeeds, &String> {
        self.shared.shader_needs.get_or_init(|| PassNeeds::new(self.plan())).as_ref()
    }

    pub fn program(&self) -> &Program {
        &self.plan().program
    }

    /// Stores the columns that it would change.
    pub fn store_changed(&self, columns: &mut Columns) {
        self.lower_to_write(columns);
    }

    fn lower_to_write(&self, columns: &mut Columns) -> Tape {
        loop {
            match tape::lower(self.plan(), columns) {
                Ok(tape) => return tape,
                Err(changed) => changed.into_iter().for_each(|column| _ = columns.make_stored(column)),
            }
        }
    }

    /// Its routine, or `None` within if it has none that suits these columns.
    #[inline]
    pub(super) fn linked_for(&self, columns: &Columns, cpu: &CpuBackend) -> MutexGuard<'_, Option<Linked>> {
        let mut guard = self.linked.lock();
        if guard.as_ref().is_some_and(|linked| linked.version != columns.version() || linked.is_provisional) {
            let suits =
                |it: &Arc<Lowered>| it.layout == self.layout(columns) && (cpu.is_provisional || !it.is_provisional());
            *guard = guard.take().map(|linked| linked.lowered).filter(suits).map(|it| Linked::new(it, columns));
        }
        guard
    }

    fn layout(&self, columns: &Columns) -> Layout {
        self.shared.touched.iter().map(|&column| columns.constant(column)).collect()
    }

    /// Whether the time to link it again is to be charged to its script. A script can make a store's layout change in
    /// every step, so only the first few links are part of compiling.
    pub(super) fn is_linked_often(&self) -> bool {
        self.links.load(Relaxed) >= UNCHARGED_LINKS
    }

    /// A routine that some kernel of the same program has for these back ends, in a layout that `suits`.
    fn find(&self, cpu: &CpuBackend, suits: impl Fn(&Layout) -> bool) -> Option<Arc<Lowered>> {
        let backends = Some(cpu.backends_name());
        self.shared
            .lowered
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .find(|it| it.backends == backends && suits(&it.layout))
    }

    /// Stores the columns that it would change, and finds or makes its routine.
    #[cold]
    pub(super) fn link_to_write(&self, columns: &mut Columns, cpu: &CpuBackend) -> Linked {
        // The later passes over a new buffer will store more of its columns. Another kernel's layout shows which.
        let (own, is_new) = (self.layout(columns), self.mode == Mode::Packed && cpu.is_provisional);
        let suits =
            |other: &Layout| own.iter().zip(other).all(|(own, other)| own == other || is_new && other.is_none());
        let lowered = self.find(cpu, suits).unwrap_or_else(|| self.compile(self.lower_to_write(columns), columns, cpu));
        let stored = self.shared.touched.iter().zip(&lowered.layout).filter(|each| each.1.is_none());
        stored.for_each(|(&column, _)| _ = columns.make_stored(column));
        Linked::new(lowered, columns)
    }

    #[cold]
    pub(super) fn link_to_read(&self, columns: &Columns, cpu: &CpuBackend) -> Linked {
        let own = self.layout(columns);
        let compile = || self.compile(tape::lower(self.plan(), columns).expect("the kernel only reads"), columns, cpu);
        Linked::new(self.find(cpu, |other| own == *other).unwrap_or_else(compile), columns)
    }

    /// Gives its routine an unrolled twin. `columns` are those that it is linked to.
    #[cold]
    pub(super) fn unroll(&self, linked: &Linked, columns: &Columns, cpu: &CpuBackend) {
        linked.lowered.unroll(&tape::lower(self.plan(), columns).expect("what it changes is stored"), cpu);
    }

    fn compile(&self, tape: Tape, columns: &Columns, cpu: &CpuBackend) -> Arc<Lowered> {
        let lowered = Arc::new(Lowered::new(tape, self.layout(columns), cpu));
        if !cpu.is_provisional {
            self.links.fetch_add(1, Relaxed);
            let mut all = self.shared.lowered.lock();
            all.retain(|it| it.strong_count() > 0);
            all.push(Arc::downgrade(&lowered));
        }
        lowered
    }
}
