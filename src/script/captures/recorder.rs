//! Reads the VM for the compiler, and remembers what it found.

use foldhash::HashMap;
use mlua::{Table, Value};

use super::{
    CapturedValues, Captures,
    layout::key_slot,
    node::{MOST_KEYS, Node, Shape, Source, Stamp, TOO_LARGE, Volatility},
    reading::MOST_TEXTS,
};
use crate::{
    compile::{Access, Heap, Key, Part, Path, Root, Script, Seen, Template, TextSource, Word},
    effect::FunctionId,
    script::{
        calls::Handle,
        data,
        stack::{RawValue, Slot},
        vm::{Probed, Vm},
    },
};

/// Most values that one function captures, and most that an effect's do.
const MOST_PATHS: usize = 65_536;
const MOST_IN_ALL: usize = 250_000;

pub struct Recorder<'a> {
    all: &'a mut CapturedValues,
    vm: &'a mut Vm,
    handle: &'a Handle,
    function: FunctionId,
    captures: Captures,
    seen: HashMap<Path, Seen>,
}

impl CapturedValues {
    /// Starts recording what is read of `function`, for the instance that has `handle`.
    pub fn record<'a>(&'a mut self, vm: &'a mut Vm, function: FunctionId, handle: &'a Handle) -> Recorder<'a> {
        Recorder { all: self, vm, handle, function, captures: Captures::new(), seen: HashMap::default() }
    }
}

impl Recorder<'_> {
    pub fn finish(self) -> Captures {
        // Layouts may have grown, and attributes have been given more strings.
        self.vm.note_change();
        self.captures
    }

    fn node(&self, path: Path) -> &Node {
        &self.all.nodes[path as usize]
    }

    /// The path that a step makes, which is added if it is new. What it starts from is read first.
    fn path(&mut self, step: &Access) -> Option<Path> {
        self.take_starts(step)?;
        let owner = match *step {
            Access::Root(Root::Function) => Some(self.function.0),
            Access::Upvalue(function, _) if let Shape::Closure(number) = self.node(function).shape => Some(number),
            _ => None,
        };
        if let Some(&path) = self.all.known.get(&(step.clone(), owner)) {
            return Some(path);
        }
        let node = (self.all.nodes.len() < MOST_IN_ALL).then(|| self.new_node(step))?.ok()?;
        self.all.nodes.push(node);
        self.all.numbers.push(0.0);
        Some(*self.all.known.entry((step.clone(), owner)).or_insert(self.all.nodes.len() as Path - 1))
    }

    fn new_node(&mut self, step: &Access) -> mlua::Result<Node> {
        let Vm { lua, internals, functions, .. } = &*self.vm;
        let first = match *step {
            Access::Root(Root::Function) => functions[self.function.0].slot.get(lua)?,
            Access::Root(Root::Shared) => Value::Table(self.vm.shared.table.clone()),
            Access::Root(Root::Globals) => Value::Table(lua.globals()),
            Access::Root(Root::ParticleMethods) => Value::Table(internals.particle_methods.clone()),
            Access::Root(Root::InstanceMethods) => Value::Table(internals.instance_methods.clone()),
            Access::Root(Root::Metatables) => Value::Table(internals.metatables.clone()),
            Access::Root(Root::StringMethods) => internals.hooks.environment.raw_get("string")?,
            Access::Function(series, number) => self.all.series(series).functions[number].1.get(lua)?,
            _ => Value::Nil,
        };
        let source = match *step {
            Access::Root(Root::State) => {
                Source::State { key: Slot::new(lua, "state")?, empty: Slot::new(lua, lua.create_table()?)? }
            }
            Access::Field(_, ref key) => Source::Key(key_slot(key, lua)?),
            Access::Upvalue(function, index) => {
                Source::Upvalue { is_assigned: self.is_assigned(function, index), revision: 0 }
            }
            Access::Snapshot(_) => self.all.add_layout(lua)?,
            Access::Each(parent, ref step) => self.all.add_series(parent, step, lua)?,
            _ => Source::None,
        };
        let inherited = step.starts().map(|start| self.node(start).volatility).max().unwrap_or(Volatility::Fixed);
        let volatility = match (step, &source) {
            (Access::Root(Root::State), _) => Volatility::PerInstance,
            (Access::Function(..), _) => Volatility::Fixed,
            (Access::Texts(TextSource::Attribute(_)), _) | (_, Source::Upvalue { is_assigned: true, .. }) => {
                inherited.max(Volatility::Volatile)
            }
            (Access::SameVariable(first, second), _) => {
                let functions = [first, second].into_iter().flat_map(|&upvalue| self.node(upvalue).access.starts());
                functions.map(|function| self.node(function).volatility).max().unwrap_or(inherited)
            }
            (Access::Root(_) | Access::Upvalue(..) | Access::Component(..) | Access::Address(_), _) => inherited,
            _ => inherited.max(Volatility::Watched),
        };
        Ok(Node {
            access: step.clone(),
            source,
            volatility,
            read_at: Stamp::NEVER,
            found: Slot::new(lua, first)?,
            raw: RawValue::Nil,
            shape: Shape::Nil,
            revision: 0,
            watched_at: 0,
        })
    }

    fn is_assigned(&self, function: Path, index: usize) -> bool {
        let Some(Seen::Script(script)) = self.seen.get(&function) else { return true };
        self.vm.state.lock().sources.loaded[script.file].syntax.assigned.contains(&script.syntax.upvalues[index].name)
    }

    /// Reads a path, after those that it starts from, unless it has been read.
    fn take(&mut self, path: Path) -> Option<Seen> {
        if let Some(seen) = self.seen.get(&path) {
            return Some(seen.clone());
        }
        self.take_starts(&self.node(path).access.clone())?;
        self.take_grown_layout(path);
        let node = self.all.current(path, self.vm, self.handle);
        if node.volatility > Volatility::Fixed {
            self.captures.expected.push((path, node.shape));
            self.captures.volatility = self.captures.volatility.max(node.volatility);
        }
        let seen = self.describe(path).ok().filter(|_| self.seen.len() < MOST_PATHS)?;
        Some(self.seen.entry(path).or_insert(seen).clone())
    }

    fn take_starts(&mut self, step: &Access) -> Option<()> {
        step.starts().try_for_each(|start| {
            crate::call_stack::try_with_room(64 << 10, || match step {
                // Whether two variables are one doesn't depend on what they hold.
                Access::SameVariable(..) => self.take_starts(&self.node(start).access.clone()),
                _ => self.take(start).map(drop),
            })?
        })
    }

    /// If a path is within a snapshot, brings that up to date with its layout.
    fn take_grown_layout(&mut self, path: Path) {
        let mut root = path;
        while let Access::Each(start, _) | Access::Includes(start, _) | Access::Texts(TextSource::Series(start)) =
            self.node(root).access
        {
            root = start;
        }
        if let Access::Snapshot(_) = self.node(root).access {
            [root, path].into_iter().for_each(|stale| self.all.nodes[stale as usize].read_at = Stamp::NEVER);
            self.all.current(root, self.vm, self.handle);
        }
    }

    fn describe(&mut self, path: Path) -> mlua::Result<Seen> {
        let node = &self.all.nodes[path as usize];
        let lua = &self.vm.lua;
        match (&node.access, node.shape) {
            (_, Shape::Series(kinds)) => return Ok(Seen::Series(kinds)),
            (Access::Keys(_), Shape::Unusable) => return Ok(Seen::Keys(None)),
            _ if node.raw.is(TOO_LARGE) => return Ok(Seen::Other("a shared value that doesn't fit in lua_memory")),
            (&Access::Texts(TextSource::Attribute(emitter)), _) => {
                return Ok(Seen::Texts(Some(self.vm.schema.strings.held(emitter))));
            }
            (&Access::Texts(TextSource::Series(series)), _) => {
                return Ok(Seen::Texts(
                    Some(self.all.series(series).texts.clone()).filter(|all| all.len() <= MOST_TEXTS),
                ));
            }
            (&Access::Keys(table), _) => {
                let keys = keys_in_order(&self.node(table).found.get(lua)?);
                let names = keys.iter().flatten().filter(|key| matches!(key, Key::Name(_))).map(Key::to_string);
                self.all.kept.push(Slot::new(lua, lua.create_sequence_from(names)?)?);
                return Ok(Seen::Keys(keys));
            }
            _ => {}
        }
        let value: Value = node.found.get(lua)?;
        if let Shape::Same(_) = node.shape {
            self.all.kept.push(Slot::new(lua, &value)?);
        }
        Ok(match (node.raw, value) {
            (RawValue::Nil, _) => Seen::Nil,
            (RawValue::Bool(holds), _) => Seen::Bool(holds),
            (RawValue::Number(number), _) => Seen::Number(number),
            (RawValue::Vector(_), _) => Seen::Vector,
            (RawValue::Table(_), _) if node.shape == Shape::Table => Seen::Table,
            (RawValue::Table(_), _) => Seen::Other("a part of e or p that was kept from an earlier call"),
            (_, Value::String(text)) => {
                let text = text.to_str().ok().filter(|text| text.len() <= 4096);
                text.map_or(Seen::Other("a very long or binary string"), |text| Seen::Text((*text).into()))
            }
            (RawValue::Other(address), _) if let Some(name) = self.vm.natives.get(&address) => {
                Seen::Native(name.clone())
            }
            (RawValue::Other(address), Value::Function(function)) => {
                let script = self.vm.probe(&function).and_then(|Probed { file, number, .. }| {
                    Some(Script { file, syntax: self.vm.state.lock().sources.function(file, number)?, address })
                });
                script.map_or(Seen::Other("a function that the compiler can't read"), Seen::Script)
            }
            _ => Seen::Other("a buffer or a coroutine"),
        })
    }
}

fn keys_in_order(table: &Table) -> Option<Vec<Key>> {
    let key = |pair: mlua::Result<(Value, Value)>| match pair.ok()?.0 {
        Value::String(name) => Some(Key::Name((*name.to_str().ok().filter(|name| name.len() <= 1024)?).into())),
        other => data::number(&other).filter(|n| n.fract() == 0.0 && n.abs() < 1e15).map(|n| Key::Item(n as i64)),
    };
    let keys: Vec<Key> = table.pairs().take(MOST_KEYS + 1).map(key).collect::<Option<_>>()?;
    (keys.len() <= MOST_KEYS).then_some(keys)
}

impl Heap for Recorder<'_> {
    fn read(&mut self, step: Access) -> (Path, Seen) {
        let found = self.path(&step).and_then(|path| Some((path, self.take(path)?)));
        found.unwrap_or((0, Seen::Other("too many captured values")))
    }

    fn locate(&mut self, step: Access) -> Option<Path> {
        self.path(&step)
    }

    fn word(&mut self, series: Path, part: Part) -> Word {
        self.all.word(series, part)
    }

    fn count_keys(&mut self, table: Path, most: usize) -> usize {
        if self.node(table).is_shared(self.vm) {
            self.vm.complete_shared();
        }
        self.vm.stack.count_keys(&self.all.nodes[table as usize].found, most)
    }

    fn accepts(&mut self, template: &Template) -> bool {
        self.all.fill(template, &mut [].iter(), self.vm).is_ok()
    }

    fn start_again(&mut self) {
        self.captures = Captures::new();
        self.seen.clear();
    }
}
