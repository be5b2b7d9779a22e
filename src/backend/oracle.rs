//! What answers a kernel's queries.

use super::tape::Question;
use crate::{
    clock::Budget,
    neighbors::Found,
    store::{LANES, Lanes},
};

pub trait Oracle: Sync {
    /// Fills in each wanted answer, for the asking lanes.
    fn answer(&self, asking: Asking);
}

pub struct Asking<'a> {
    pub question: &'a Question,
    pub lanes: u16,
    pub operands: &'a [Lanes],
    pub answers: &'a mut [Lanes],
    pub memory: &'a mut OracleMemory,
    /// A search gives up once this is spent. The kernel is then stopped too.
    pub budget: Option<&'a Budget>,
}

/// What one thread remembers from question to question, within a launch.
#[derive(Default)]
pub struct OracleMemory {
    /// The lanes for which neighbours have been found; and for each, whose they are, how many, and their rows.
    pub known: u16,
    pub rows: Lanes,
    pub counts: [u32; LANES],
    pub found: Box<[Found; LANES]>,
}
