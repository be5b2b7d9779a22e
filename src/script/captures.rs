//! What compiled functions have read from the VM, and reading it again once Lua has run.

use std::collections::HashMap;

use mlua::{Function, Table, Value};

use super::{
    data,
    handle::Handle,
    stack::{Glimpse, Read, Slot},
    vm::{Probed, Vm},
};
use crate::{
    compile::{Access, Heap, Key, Path, Root, Script, Seen},
    effect::FunctionId,
};

/// Most keys in a table that is searched, most values that one function captures, and most that an effect's do.
const MOST_KEYS: usize = 4096;
const MOST_PATHS: usize = 65_536;
const MOST_IN_ALL: usize = 250_000;

/// Every path that an effect's compiled functions have read. They share most, so each is read again only once.
#[derive(Default)]
pub struct CapturedValues {
    nodes: Vec<Node>,
    /// A step from a root is known together with its function, if that is the root.
    known: HashMap<(Access, Option<usize>), Path>,
    /// By path: the number or boolean there now.
    numbers: Vec<f64>,
    /// Rises whenever one of those changes.
    version: u64,
    /// Keeps the strings and functions that shapes name, so that nothing else gets their addresses.
    kept: Vec<Slot>,
}

/// When something was read: the VM's epoch, and for a path from `e.state`, the instance's serial number.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    epoch: u64,
    instance: u64,
}

struct Node {
    source: Source,
    from_state: bool,
    /// Whether Lua could ever change what is here.
    can_change: bool,
    read_at: Stamp,
    /// What is here now. `revision` rises whenever that changes.
    found: Slot,
    glimpse: Glimpse,
    shape: Shape,
    revision: u64,
}

enum Source {
    Fixed,
    /// The key is `state`. An instance that no Lua has run for has the empty table instead.
    State {
        key: Slot,
        empty: Slot,
    },
    Field(Path, Slot),
    Metatable(Path),
    Length(Path),
    Keys(Path),
    /// One that is never assigned to is read again only if the function's revision is no longer `revision`.
    Upvalue {
        function: Path,
        index: usize,
        is_assigned: bool,
        revision: u64,
    },
}

/// All that a compilation depends on of a value. Numbers and booleans are its inputs.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Nil,
    Bool,
    Number,
    Table,
    /// The string or function at this address.
    Same(usize),
    /// A closure of the function that reports this number.
    Closure(usize),
    /// How many keys are numbers, and how many are not.
    Keys([usize; 2]),
    Unusable,
}

/// The shapes that one compilation found, where they can change. Each path comes after the one that it starts from.
pub struct Captures {
    expected: Vec<(Path, Shape)>,
    reads_state: bool,
    checked_at: Stamp,
    holds: bool,
}

impl Stamp {
    const NEVER: Self = Self { epoch: 0, instance: 0 };

    #[inline]
    fn now(vm: &Vm, handle: &Handle, from_state: bool) -> Self {
        Self { epoch: vm.epoch, instance: if from_state { handle.serial() } else { 0 } }
    }
}

impl CapturedValues {
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    #[inline]
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Brings the numbers of some captures up to date. False if anything else is not as it was when compiling.
    #[inline]
    pub fn refresh(&mut self, captures: &mut Captures, vm: &mut Vm, handle: &Handle) -> bool {
        let now = Stamp::now(vm, handle, captures.reads_state);
        // Another instance's state may have been read since.
        if std::mem::replace(&mut captures.checked_at, now) != now || captures.reads_state {
            captures.holds = self.all_hold(&captures.expected, vm, handle);
        }
        captures.holds
    }

    fn all_hold(&mut self, expected: &[(Path, Shape)], vm: &mut Vm, handle: &Handle) -> bool {
        expected.iter().all(|&(path, shape)| self.current(path, vm, handle).shape == shape)
    }

    /// A node, read again if it might have changed. The one that it starts from must be current.
    #[inline(always)]
    fn current(&mut self, path: Path, vm: &mut Vm, handle: &Handle) -> &Node {
        let node = &mut self.nodes[path as usize];
        let now = Stamp::now(vm, handle, node.from_state);
        if std::mem::replace(&mut node.read_at, now) != now {
            self.read_again(path as usize, vm, handle);
        }
        &self.nodes[path as usize]
    }

    fn read_again(&mut self, path: usize, vm: &mut Vm, handle: &Handle) {
        let (earlier, [node, ..]) = self.nodes.split_at_mut(path) else { return };
        let of = |path: &Path| &earlier[*path as usize].found;
        let (from, read) = match &mut node.source {
            Source::Fixed => (&node.found, Read::Itself),
            Source::State { key, empty } => {
                handle.0.as_ref().map_or((&*empty, Read::Itself), |tables| (&tables.fields, Read::Field(key)))
            }
            Source::Field(table, key) => (of(table), Read::Field(key)),
            Source::Metatable(table) => (of(table), Read::Metatable),
            Source::Length(table) => (of(table), Read::Length),
            Source::Keys(table) => return node.shape = Shape::Keys(vm.stack.count_keys(of(table), MOST_KEYS + 1)),
            Source::Upvalue { function, index, is_assigned, revision } => {
                let function = &earlier[*function as usize];
                if std::mem::replace(revision, function.revision) == function.revision && !*is_assigned {
                    return;
                }
                let probed = function.found.get::<Function>(&vm.lua).ok().and_then(|function| vm.probe(&function));
                let value = probed.and_then(|probed| probed.upvalues.into_iter().nth(*index)).unwrap_or_default();
                let is_nil = value.is_nil();
                _ = vm.parts.argument.set(&vm.lua, value);
                // The slot holds no table, so this reads nil.
                (&vm.parts.argument, if is_nil { Read::Length } else { Read::Itself })
            }
        };
        let glimpse = vm.stack.read(from, read, node.glimpse, &node.found);
        if glimpse.is(node.glimpse) {
            return;
        }
        node.glimpse = glimpse;
        node.revision += 1;
        node.shape = shape(node, vm);
        if let Some(number) =
            glimpse.number().or(if let Glimpse::Bool(holds) = glimpse { Some(holds.into()) } else { None })
        {
            self.numbers[path] = number;
            self.version += 1;
        }
    }

    /// Starts recording what is read of `function`, for the instance that has `handle`.
    pub fn record<'a>(&'a mut self, vm: &'a mut Vm, function: FunctionId, handle: &'a Handle) -> Recorder<'a> {
        let captures = Captures { expected: Vec::new(), reads_state: false, checked_at: Stamp::NEVER, holds: true };
        Recorder { all: self, vm, handle, function, captures, seen: HashMap::new() }
    }
}

fn shape(node: &Node, vm: &mut Vm) -> Shape {
    match node.glimpse {
        Glimpse::Nil => Shape::Nil,
        Glimpse::Bool(_) => Shape::Bool,
        Glimpse::Number(_) => Shape::Number,
        Glimpse::Text(address) => Shape::Same(address),
        Glimpse::Table(_) => {
            let has_metatable =
                !vm.stack.read(&node.found, Read::Metatable, Glimpse::Nil, &vm.parts.argument).is(Glimpse::Nil);
            let is_sealed = has_metatable && node.found.get(&vm.lua).is_ok_and(|table| data::is_sealed(&table));
            if is_sealed { Shape::Unusable } else { Shape::Table }
        }
        Glimpse::Other(address) => match node.found.get::<Function>(&vm.lua) {
            Ok(_) if vm.natives.contains_key(&address) => Shape::Same(address),
            Ok(function) => vm.probe(&function).map_or(Shape::Same(address), |probed| Shape::Closure(probed.number)),
            Err(_) => Shape::Unusable,
        },
    }
}

/// Reads the VM for the compiler.
pub struct Recorder<'a> {
    all: &'a mut CapturedValues,
    vm: &'a mut Vm,
    handle: &'a Handle,
    function: FunctionId,
    captures: Captures,
    seen: HashMap<Access, (Path, Seen)>,
}

impl Recorder<'_> {
    pub fn finish(self) -> Captures {
        self.captures
    }

    /// The path that a step makes, which is added if it is new.
    fn path(&mut self, step: &Access) -> Option<Path> {
        let known_as = (step.clone(), (*step == Access::Root(Root::Function)).then_some(self.function.0));
        if let Some(&path) = self.all.known.get(&known_as) {
            return Some(path);
        }
        let node = self.node(step).ok().filter(|_| self.all.nodes.len() < MOST_IN_ALL)?;
        self.all.nodes.push(node);
        self.all.numbers.push(0.0);
        Some(*self.all.known.entry(known_as).or_insert(self.all.nodes.len() as Path - 1))
    }

    fn node(&self, step: &Access) -> mlua::Result<Node> {
        let Vm { lua, parts, functions, .. } = &*self.vm;
        let first = match step {
            Access::Root(Root::Function) => functions[self.function.0].slot.get(lua)?,
            Access::Root(Root::Globals) => Value::Table(lua.globals()),
            Access::Root(Root::ParticleMethods) => Value::Table(parts.particle_methods.clone()),
            Access::Root(Root::InstanceMethods) => Value::Table(parts.instance_methods.clone()),
            _ => Value::Nil,
        };
        let source = match *step {
            Access::Root(Root::State) => {
                Source::State { key: Slot::new(lua, "state")?, empty: Slot::new(lua, lua.create_table()?)? }
            }
            Access::Root(_) => Source::Fixed,
            Access::Field(table, Key::Item(number)) => Source::Field(table, Slot::new(lua, number as f64)?),
            Access::Field(table, Key::Name(ref name)) => Source::Field(table, Slot::new(lua, &**name)?),
            Access::Metatable(table) => Source::Metatable(table),
            Access::Length(table) => Source::Length(table),
            Access::Keys(table) => Source::Keys(table),
            Access::Upvalue(function, index) => Source::Upvalue { function, index, is_assigned: false, revision: 0 },
        };
        let parent = step.start().map(|path| &self.all.nodes[path as usize]);
        let can_change = match source {
            Source::Fixed => false,
            Source::Upvalue { .. } => parent.is_some_and(|parent| parent.can_change),
            _ => true,
        };
        Ok(Node {
            from_state: parent.map_or(*step == Access::Root(Root::State), |parent| parent.from_state),
            source,
            can_change,
            read_at: Stamp::NEVER,
            found: Slot::new(lua, first)?,
            glimpse: Glimpse::Nil,
            shape: Shape::Nil,
            revision: 0,
        })
    }

    /// Notes whether an upvalue is ever assigned to. That goes by which function is there now.
    fn note_assignment(&mut self, path: Path, step: &Access) {
        let &Access::Upvalue(function, index) = step else { return };
        let script = self.seen.values().find_map(|(at, seen)| match seen {
            Seen::Script(script) if *at == function => Some(script),
            _ => None,
        });
        let assigned = script.is_none_or(|script| {
            self.vm.state.lock().sources.loaded[script.file]
                .syntax
                .assigned
                .contains(&script.syntax.upvalues[index].name)
        });
        let node = &mut self.all.nodes[path as usize];
        if let Source::Upvalue { is_assigned, .. } = &mut node.source
            && assigned
        {
            *is_assigned = true;
            node.can_change = true;
        }
    }

    fn describe(&mut self, path: Path) -> mlua::Result<Seen> {
        let node = &self.all.nodes[path as usize];
        let lua = &self.vm.lua;
        if let Source::Keys(table) = node.source {
            return Ok(Seen::Keys(sorted_keys(&self.all.nodes[table as usize].found.get(lua)?)));
        }
        let value: Value = node.found.get(lua)?;
        if let Shape::Same(_) = node.shape {
            self.all.kept.push(Slot::new(lua, &value)?);
        }
        Ok(match (node.glimpse, value) {
            (Glimpse::Nil, _) => Seen::Nil,
            (Glimpse::Bool(holds), _) => Seen::Bool(holds),
            (Glimpse::Number(number), _) => Seen::Number(number),
            (Glimpse::Table(_), _) if node.shape == Shape::Table => Seen::Table,
            (Glimpse::Table(_), _) => Seen::Other("a part of e or p that was kept from an earlier call"),
            (_, Value::String(text)) => {
                let text = text.to_str().ok().filter(|text| text.len() <= 4096);
                text.map_or(Seen::Other("a very long or binary string"), |text| Seen::Text((*text).into()))
            }
            (Glimpse::Other(address), _) if let Some(name) = self.vm.natives.get(&address) => {
                Seen::Native(name.clone())
            }
            (Glimpse::Other(address), Value::Function(function)) => {
                let script = self.vm.probe(&function).and_then(|Probed { file, number, .. }| {
                    Some(Script { file, syntax: self.vm.state.lock().sources.function(file, number)?, address })
                });
                script.map_or(Seen::Other("a function that the compiler can't read"), Seen::Script)
            }
            _ => Seen::Other("a vector, buffer or coroutine"),
        })
    }

    fn take(&mut self, step: &Access) -> Option<(Path, Seen)> {
        let path = self.path(step).filter(|_| self.seen.len() < MOST_PATHS)?;
        self.note_assignment(path, step);
        let node = self.all.current(path, self.vm, self.handle);
        if node.can_change {
            self.captures.expected.push((path, node.shape));
            self.captures.reads_state |= node.from_state;
        }
        Some((path, self.describe(path).ok()?))
    }
}

fn sorted_keys(table: &Table) -> Option<Vec<Key>> {
    let key = |pair: mlua::Result<(Value, Value)>| match pair.ok()?.0 {
        Value::String(name) => Some(Key::Name((*name.to_str().ok().filter(|name| name.len() <= 1024)?).into())),
        other => data::number(&other).filter(|n| n.fract() == 0.0 && n.abs() < 1e15).map(|n| Key::Item(n as i64)),
    };
    let mut keys: Vec<Key> = table.pairs().take(MOST_KEYS + 1).map(key).collect::<Option<_>>()?;
    keys.sort();
    (keys.len() <= MOST_KEYS).then_some(keys)
}

impl Heap for Recorder<'_> {
    fn read(&mut self, step: Access) -> (Path, Seen) {
        if let Some(known) = self.seen.get(&step) {
            return known.clone();
        }
        let Some(found) = self.take(&step) else { return (0, Seen::Other("too many captured values")) };
        self.seen.entry(step).or_insert(found).clone()
    }
}
