//! Which of a pool's columns vary, and so have to be stored. As on the CPU, the rest are constants.

use std::sync::Arc;

use crate::{
    backend::Kernel,
    effect::Emitter,
    ir::{Column, column::*},
    store::Columns,
};

/// The columns that collision may change.
pub const OF_COLLISION: [Column; 11] =
    [X, Y, VX, VY, MOVED_X, MOVED_Y, RESIDUAL_X, RESIDUAL_Y, RESTS_UNTIL, SQUEEZED, PREVIOUS_X];
/// The most kernels that are remembered.
const MOST_ADMITTED: usize = 64;

/// After an emitter's own columns comes a *copy* of each, which is what its neighbours see of a particle.
pub struct Layout {
    /// Those that vary are stored here, though it has no particles.
    columns: Columns,
    /// What each has in a newborn, before any pass.
    usual: Vec<u32>,
    /// Whether a newborn's first step is in a kernel of its own.
    defers: bool,
    /// The kernels that change no constant, as of a version of the columns.
    admitted: Vec<Arc<Kernel>>,
    version: u64,
}

impl Layout {
    pub fn new(usual: impl Iterator<Item = u32>) -> Self {
        let mut usual: Vec<u32> = usual.collect();
        usual.resize(2 * usual.len(), 0);
        let columns = Columns::new(usual.iter().copied());
        let mut layout = Self { version: columns.version(), columns, usual, defers: false, admitted: Vec::new() };
        [X, Y].into_iter().for_each(|column| layout.vary(column));
        layout
    }

    /// Allows for all that an emitter's kernels do outside its passes.
    pub fn suit(&mut self, emitter: &Emitter) {
        [ID, BORN, DELAY, LEAD, INDEX, AIM].into_iter().for_each(|column| self.vary(column));
        if let Some(collision) = &emitter.collision {
            let changed = OF_COLLISION.into_iter().filter(|column| !(RESIDUAL_X..=RESIDUAL_Y).contains(column));
            let radius = collision.follows_size.then_some(RADIUS);
            changed.chain(radius).chain(FIRST_HIT..FIRST_HIT + HIT.len()).for_each(|column| self.vary(column));
        }
        self.defers = emitter.moves_first();
        if self.defers {
            [X, Y].into_iter().for_each(|column| self.vary(self.copy_of(column)));
        }
    }

    /// The emitter's own columns.
    pub fn count(&self) -> usize {
        self.usual.len() / 2
    }

    pub fn copy_of(&self, column: Column) -> Column {
        self.count() + column
    }

    pub fn version(&self) -> u64 {
        self.columns.version()
    }

    pub fn usual(&self, column: Column) -> u32 {
        self.usual[column]
    }

    pub fn varies(&self, column: Column) -> bool {
        self.columns.constant(column).is_none()
    }

    pub fn vary(&mut self, column: Column) {
        self.columns.make_stored(column);
    }

    /// Those that vary and outlast a kernel.
    pub fn stored(&self) -> impl Iterator<Item = Column> {
        let lasts = |column: Column| !(FIRST_TRANSIENT..FIRST_ATTR).contains(&column) || column == DELAY && self.defers;
        (0..self.usual.len()).filter(move |&column| self.varies(column) && lasts(column))
    }

    /// Makes all the columns vary that some kernels would change between them.
    pub fn admit<'a>(&mut self, kernels: impl Iterator<Item = &'a Arc<Kernel>> + Clone) {
        loop {
            if self.version != self.version() || self.admitted.len() > MOST_ADMITTED {
                self.version = self.version();
                self.admitted.clear();
            }
            let is_known = |kernel: &Arc<Kernel>| self.admitted.iter().any(|known| Arc::ptr_eq(known, kernel));
            let Some(kernel) = kernels.clone().find(|kernel| !is_known(kernel)) else { return };
            kernel.store_changed(&mut self.columns);
            for &column in kernel.shader_needs().iter().flat_map(|needs| &needs.neighbors_columns) {
                self.vary(self.copy_of(column));
            }
            self.admitted.push(kernel.clone());
        }
    }
}
