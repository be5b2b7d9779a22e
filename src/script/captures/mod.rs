//! What compiled functions have read from the VM, and reading it again once Lua may have changed it.
//!
//! | files | job |
//! |---|---|
//! | `node`, `recorder` | One path into the VM; and the paths that a compilation reads. |
//! | `layout`, `snapshots` | Which words rules read of a large table; and the arrays that hold those words. |
//! | `reading`, `visits`, `patch` | Going through a table: all of it, or only what has been written to. |
//! | `versions` | Changing an array while kernels still hold its old contents. |
//! | `templates` | The writes and the printing that compiled rules ask of the VM. |

mod layout;
mod node;
mod patch;
mod reading;
mod recorder;
mod snapshots;
mod templates;
mod versions;
mod visits;

use std::sync::Arc;

use foldhash::HashMap;

#[cfg(test)]
pub use self::reading::VALUES_READ;
use self::{
    layout::Layout,
    node::{Node, Shape, Stamp, Volatility},
    snapshots::Snapshots,
};
use super::{calls::Handle, stack::Slot, vm::Vm};
use crate::{
    compile::{Access, Path},
    ir::Array,
};

/// Every path that an effect's compiled functions have read. They share most, so each is read again only once.
#[derive(Default)]
pub struct CapturedValues {
    nodes: Vec<Node>,
    /// The function being compiled is known together with its number, and an upvalue with its function's.
    known: HashMap<(Access, Option<usize>), Path>,
    /// By path: the number or boolean there now.
    numbers: Vec<f64>,
    arrays: Vec<Arc<Array>>,
    /// Rises whenever one of those changes.
    version: u64,
    layouts: Vec<Layout>,
    snapshots: Snapshots,
    /// Keeps the strings and functions that shapes name, so that nothing else gets their addresses.
    kept: Vec<Slot>,
}

/// The shapes that one compilation found, where they can change. Each path comes after those that it starts from.
pub struct Captures {
    expected: Vec<(Path, Shape)>,
    volatility: Volatility,
    checked_at: Stamp,
    holds: bool,
}

impl Captures {
    fn new() -> Self {
        Self { expected: Vec::new(), volatility: Volatility::Fixed, checked_at: Stamp::NEVER, holds: true }
    }

    /// Whether they can change with no [watched table being touched](Vm::touched_at).
    pub fn are_volatile(&self) -> bool {
        self.volatility > Volatility::Watched
    }
}

impl CapturedValues {
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    #[inline]
    pub fn arrays(&self) -> &[Arc<Array>] {
        &self.arrays
    }

    #[inline]
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Brings the numbers and arrays of some captures up to date. False if anything else is not as it was compiled for.
    #[inline]
    pub fn refresh(&mut self, captures: &mut Captures, vm: &mut Vm, handle: &Handle) -> bool {
        let now = Stamp::now(vm, handle, captures.volatility);
        // Another instance's state may have been read since.
        if std::mem::replace(&mut captures.checked_at, now) != now || captures.volatility == Volatility::PerInstance {
            captures.holds = self.all_hold(&captures.expected, vm, handle);
        }
        captures.holds
    }

    fn all_hold(&mut self, expected: &[(Path, Shape)], vm: &mut Vm, handle: &Handle) -> bool {
        self.snapshots.take_touches(vm);
        expected.iter().all(|&(path, shape)| self.current(path, vm, handle).shape == shape)
    }

    /// Lets go of what was read for an instance that has ended.
    pub fn release(&mut self, handle: &Handle) {
        for layout in self.layouts.iter_mut().filter(|_| handle.serial() != 0) {
            self.snapshots.release(&mut layout.holders, handle.serial());
        }
    }
}
