//! Remembers that an emitter's keys and programs are up to date. Instances of an effect mostly give them the same
//! inputs, and then only the first instance has any work to do.

use super::script::Reads;
use crate::{
    effect::Pass,
    ir::Fields,
    script::Vm,
    sim::state::{Instance, World},
    store::set_bits,
};

/// A set of passes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Passes(u16);

impl Passes {
    pub const NONE: Self = Self(0);

    /// Adds a pass if `is_wanted`, and otherwise removes it.
    #[inline(always)]
    pub fn with(self, pass: Pass, is_wanted: bool) -> Self {
        Self(self.0 & !(1 << pass as u8) | u16::from(is_wanted) << pass as u8)
    }

    #[inline(always)]
    pub fn has(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u8 != 0
    }

    /// Each pass, by its place in [`Pass::ALL`].
    #[inline(always)]
    pub fn numbers(self) -> impl Iterator<Item = usize> {
        set_bits(self.0)
    }

    #[inline(always)]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Default)]
pub struct Selection {
    /// The inputs of the last instance to be recorded. Captured values go by an epoch of the VM's and the instance's
    /// handle.
    pub fields: Fields,
    params: Vec<f64>,
    epoch: u64,
    handle: u64,
    /// The passes whose selected programs suit those inputs.
    pub current: Passes,
    /// The passes whose selected programs may trap, ask for things, or must run in their turn among all that Lua does.
    pub trapping: Passes,
    pub requesting: Passes,
    pub ordered: Passes,
}

impl Selection {
    /// Makes the next instance's inputs count as changed.
    pub fn forget(&mut self) {
        self.epoch = 0;
    }

    /// Takes the next instance's inputs. True if any input that is read has changed.
    #[inline(always)]
    pub fn take_inputs(&mut self, instance: &Instance, world: &World, vm: &Vm, reads: &Reads, runs_lua: bool) -> bool {
        let is_volatile = reads.volatile || runs_lua;
        let epoch = if is_volatile { vm.epoch() } else { vm.touched_at() };
        let handle = if is_volatile { instance.script.handle.serial() } else { 0 };
        let differ = |a: f64, b: f64| a.to_bits() != b.to_bits();
        let any_field_differs = || {
            let fields = instance.fields(world);
            reads.fields.iter().any(|&field| differ(self.fields[field], fields[field]))
        };
        let has_changed = self.epoch != epoch
            || self.handle != handle
            || !reads.fields.is_empty() && any_field_differs()
            || !self.params.is_empty() && self.params.iter().zip(&instance.params).any(|(&a, &b)| differ(a, b));
        if has_changed {
            self.fields = instance.fields(world);
            instance.params[..].clone_into(&mut self.params);
            self.epoch = epoch;
            self.handle = handle;
            self.current = Passes::NONE;
        }
        has_changed
    }
}
