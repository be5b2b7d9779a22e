//! Remembers that an emitter's keys and programs are up to date. Instances of an effect mostly give them the same
//! inputs, and then only the first instance has any work to do.

use super::script::Reads;
use crate::{
    effect::{Emitter, Forces, Key, Keys, Pass},
    ir::{Field, Fields},
    script::Vm,
    sim::state::{DrawnKeys, Instance, World},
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
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Default)]
pub struct Selection {
    /// The inputs of the last instance to be recorded.
    pub fields: Fields,
    params: Vec<f64>,
    captures: [u64; 2],
    /// The keys that an instance keeps for drawing, as those inputs give them.
    pub drawn_keys: DrawnKeys,
    /// The forces that those inputs give, if the emitter's motion is analytic.
    pub forces: Forces,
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
        self.captures = [0; 2];
    }

    /// What stands for the captured values that an instance would read: an epoch of the VM's, and the instance's handle.
    #[inline(always)]
    fn captures(instance: &Instance, vm: &Vm, is_volatile: bool) -> [u64; 2] {
        if is_volatile { [vm.epoch(), instance.script.handle.serial()] } else { [vm.touched_at(), 0] }
    }

    /// Whether the next instance differs from the last in any input that is read. Its facing and the length of its step
    /// always count, since they decide what the programs must [allow for](super::EmitterCode::allow_for).
    #[inline(always)]
    pub fn differs(&self, instance: &Instance, world: &World, vm: &Vm, reads: &Reads, runs_lua: bool) -> bool {
        let differ = |a: f64, b: f64| a.to_bits() != b.to_bits();
        let field_differs = |field: Field| differ(self.fields[field as usize], instance.field(field, world));
        self.captures != Self::captures(instance, vm, reads.volatile || runs_lua)
            || field_differs(Field::Facing)
            || field_differs(Field::Step)
            || !self.params.is_empty() && self.params.iter().zip(&instance.params).any(|(&a, &b)| differ(a, b))
            || set_bits(reads.fields).any(|number| field_differs(Field::OF_INSTANCE[number]))
    }

    /// Takes the inputs of an instance that [differs](Self::differs). No pass is then current.
    #[inline]
    pub fn take_inputs(&mut self, instance: &Instance, world: &World, vm: &Vm, reads: &Reads, runs_lua: bool) {
        self.fields = instance.fields(world);
        instance.params[..].clone_into(&mut self.params);
        self.captures = Self::captures(instance, vm, reads.volatile || runs_lua);
        self.current = Passes::NONE;
    }

    /// Takes the keys that the latest inputs give.
    #[inline]
    pub fn take_keys(&mut self, emitter: &Emitter, keys: &Keys) {
        self.drawn_keys = DrawnKeys::new(keys);
        if emitter.is_analytic() {
            let zoom = if emitter.local { 1.0 } else { self.fields[Field::Scale as usize] };
            self.forces = Forces::new([0, 1].map(|axis| keys[Key::Gravity][axis] * zoom), keys.one(Key::Drag));
        }
    }
}
