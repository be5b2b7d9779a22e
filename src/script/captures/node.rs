//! One path into the VM, and reading it again.

use mlua::Function;

use super::CapturedValues;
use crate::{
    compile::{Access, Kinds, Path, Root, TextSource},
    script::{
        calls::Handle,
        data,
        stack::{RawValue, Read, Slot},
        vm::Vm,
    },
};

/// Most keys in a table whose keys are compiled in.
pub const MOST_KEYS: usize = 4096;
/// What a node holds in place of a shared value that there is no memory for. The VM then raises the error.
pub const TOO_LARGE: RawValue = RawValue::Other(0);

/// What it takes for a value to change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    Fixed,
    /// A touch of a watched table.
    Watched,
    /// Any Lua running, as for a variable.
    Volatile,
    /// That, or another instance's turn.
    PerInstance,
}

/// When something was read: an epoch of the VM's, and the instance's serial number if that matters.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    epoch: u64,
    pub instance: u64,
}

impl Stamp {
    pub const NEVER: Self = Self { epoch: 0, instance: 0 };

    #[inline(always)]
    pub fn now(vm: &Vm, handle: &Handle, volatility: Volatility) -> Self {
        Self {
            epoch: if volatility > Volatility::Watched { vm.epoch } else { vm.touched_at },
            instance: if volatility == Volatility::PerInstance { handle.serial() } else { 0 },
        }
    }
}

pub struct Node {
    pub access: Access,
    pub source: Source,
    pub volatility: Volatility,
    pub read_at: Stamp,
    /// What is here now. `revision` rises whenever that changes.
    pub found: Slot,
    pub raw: RawValue,
    pub shape: Shape,
    pub revision: u64,
    /// The VM's [`touched_at`](Vm::touched_at) when it was last made sure that this table is watched.
    pub watched_at: u64,
}

/// What reading a node needs, besides its access.
pub enum Source {
    None,
    Key(Slot),
    /// The key is `state`. An instance that no Lua has run for has the empty table instead.
    State {
        key: Slot,
        empty: Slot,
    },
    /// One that is never assigned to is read again only if its function's revision is no longer this.
    Upvalue {
        is_assigned: bool,
        revision: u64,
    },
    Series {
        layout: usize,
        number: usize,
    },
}

/// All that a compilation depends on of a value. Numbers and booleans are its inputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Nil,
    Bool,
    Number,
    Vector,
    Table,
    /// The string or function at this address.
    Same(usize),
    /// A closure of the function that reports this number.
    Closure(usize),
    /// A hash of the keys, or a count of the strings.
    Summary(u64),
    Series(Kinds),
    Unusable,
}

impl CapturedValues {
    /// A node, read again if it might have changed. Those that it starts from must be current.
    #[inline(always)]
    pub(super) fn current(&mut self, path: Path, vm: &mut Vm, handle: &Handle) -> &Node {
        let node = &mut self.nodes[path as usize];
        let now = Stamp::now(vm, handle, node.volatility);
        if std::mem::replace(&mut node.read_at, now) != now {
            self.read_again(path, vm, handle);
        }
        &self.nodes[path as usize]
    }

    fn read_again(&mut self, path: Path, vm: &mut Vm, handle: &Handle) {
        let raw = match self.nodes[path as usize].access {
            Access::Keys(_) | Access::Snapshot(_) | Access::Each(..) | Access::Texts(_) => {
                return self.nodes[path as usize].shape = self.summarise(path, vm);
            }
            Access::SameVariable(first, second) => RawValue::Bool(self.are_one_variable(first, second, vm)),
            Access::Includes(snapshot, table) => RawValue::Bool(self.includes(snapshot, table)),
            _ => self.read_value(path, vm, handle),
        };
        let node = &mut self.nodes[path as usize];
        if raw.is(node.raw) {
            return;
        }
        node.raw = raw;
        node.revision += 1;
        node.watched_at = 0;
        node.shape = shape(node, vm);
        self.numbers[path as usize] = match raw {
            RawValue::Number(number) => number,
            RawValue::Bool(holds) => holds.into(),
            _ => return,
        };
        self.version += 1;
    }

    #[inline(always)]
    fn read_value(&mut self, path: Path, vm: &mut Vm, handle: &Handle) -> RawValue {
        let (earlier, [node, ..]) = self.nodes.split_at_mut(path as usize) else { unreachable!("the path is known") };
        let (table, read) = match (&node.access, &mut node.source) {
            (Access::Root(Root::State), Source::State { key, empty }) => {
                let (from, read) =
                    handle.0.as_ref().map_or((&*empty, Read::Itself), |tables| (&tables.fields, Read::Field(key)));
                return vm.stack.read(from, read, node.raw, &node.found);
            }
            (&Access::Upvalue(function, index), Source::Upvalue { is_assigned, revision }) => {
                let function = &earlier[function as usize];
                if std::mem::replace(revision, function.revision) == function.revision && !*is_assigned {
                    return node.raw;
                }
                return vm.upvalue(&function.found, index, node.raw, &node.found);
            }
            (&Access::Component(vector, axis), _) if let RawValue::Vector(parts) = earlier[vector as usize].raw => {
                return RawValue::Number(parts[axis].into());
            }
            (&Access::Address(of), _) => {
                return RawValue::Number(earlier[of as usize].raw.address().unwrap_or_default() as f64);
            }
            (&Access::Field(table, _), Source::Key(key)) => (table, Read::Field(key)),
            (&Access::Metatable(table), _) => (table, Read::Metatable),
            (&Access::Length(table), _) => (table, Read::Length),
            (&Access::IsFrozen(table), _) => (table, Read::IsFrozen),
            _ => return vm.stack.read(&node.found, Read::Itself, node.raw, &node.found),
        };
        let table = &mut earlier[table as usize];
        table.keep_watched(vm);
        if table.is_shared(vm)
            && let Some(raw) = prepare_shared(table, read, vm)
        {
            return raw;
        }
        vm.stack.read(&table.found, read, node.raw, &node.found)
    }

    /// The shape of a node that stands for many values.
    fn summarise(&mut self, path: Path, vm: &mut Vm) -> Shape {
        match self.nodes[path as usize].access {
            Access::Keys(table) => {
                let table = &mut self.nodes[table as usize];
                table.keep_watched(vm);
                if table.is_shared(vm) && !vm.complete_shared() {
                    return Shape::Unusable;
                }
                Shape::Summary(vm.stack.hash_keys(&table.found, MOST_KEYS + 1))
            }
            Access::Texts(TextSource::Attribute(emitter)) => {
                Shape::Summary(vm.schema.strings.count_held(emitter) as u64)
            }
            Access::Texts(TextSource::Series(series)) => Shape::Summary(self.series(series).texts.len() as u64),
            Access::Snapshot(table) => {
                self.take_snapshot(path, table, vm);
                Shape::Series(self.series(path).kinds)
            }
            _ => Shape::Series(self.series(path).kinds),
        }
    }

    /// Puts a value in one upvalue for a moment, and looks for it in the other.
    fn are_one_variable(&self, first: Path, second: Path, vm: &mut Vm) -> bool {
        let upvalue = |path: Path| match self.nodes[path as usize].access {
            Access::Upvalue(function, index) => Some((self.nodes[function as usize].found.get(&vm.lua).ok()?, index)),
            _ => None,
        };
        let shared = || {
            let [(writer, written), (reader, read)]: [(Function, usize); 2] = [upvalue(first)?, upvalue(second)?];
            let old = vm.probe(&writer)?.upvalues.into_iter().nth(written)?;
            let marker = mlua::Value::Table(vm.internals.hooks.probe.clone());
            vm.set_upvalue(&writer, written, marker.clone()).ok()?;
            let found = vm.probe(&reader).and_then(|probed| probed.upvalues.into_iter().nth(read));
            vm.set_upvalue(&writer, written, old).ok()?;
            Some(found? == marker)
        };
        shared().unwrap_or(true)
    }
}

/// Does for a raw read of `e.shared` what its metatable would do. Gives the result, if that is not to be read.
fn prepare_shared(shared: &Node, read: Read, vm: &mut Vm) -> Option<RawValue> {
    match read {
        Read::Metatable => Some(RawValue::Nil),
        Read::Field(key) if vm.read_unkept(&shared.found, read).is(RawValue::Nil) => {
            (!vm.fetch_shared(key)).then_some(TOO_LARGE)
        }
        _ => None,
    }
}

impl Node {
    /// Whether it is `e.shared`.
    #[inline(always)]
    pub fn is_shared(&self, vm: &Vm) -> bool {
        self.raw.is(RawValue::Table(vm.shared.address))
    }

    /// What is read again after any Lua needs no watching.
    #[inline(always)]
    fn keep_watched(&mut self, vm: &mut Vm) {
        if self.volatility <= Volatility::Watched
            && std::mem::replace(&mut self.watched_at, vm.touched_at) != vm.touched_at
        {
            vm.stack.watch(&self.found);
        }
    }
}

fn shape(node: &Node, vm: &mut Vm) -> Shape {
    match node.raw {
        RawValue::Nil => Shape::Nil,
        RawValue::Bool(_) => Shape::Bool,
        RawValue::Number(_) => Shape::Number,
        RawValue::Vector(_) => Shape::Vector,
        RawValue::Text(address) => Shape::Same(address),
        RawValue::Table(_) => {
            let has_metatable = !vm.read_unkept(&node.found, Read::Metatable).is(RawValue::Nil);
            let is_sealed = has_metatable && node.found.get(&vm.lua).is_ok_and(|table| data::is_sealed(&table));
            if is_sealed { Shape::Unusable } else { Shape::Table }
        }
        raw if raw.is(TOO_LARGE) => Shape::Unusable,
        RawValue::Other(address) => match node.found.get::<Function>(&vm.lua) {
            Ok(_) if vm.natives.contains_key(&address) => Shape::Same(address),
            Ok(function) => vm.probe(&function).map_or(Shape::Same(address), |probed| Shape::Closure(probed.number)),
            Err(_) => Shape::Unusable,
        },
    }
}
