//! What a compiled function read from the VM, and reading it again.

use std::{collections::HashMap, sync::atomic::Ordering::Relaxed};

use mlua::{Function, MultiValue, Table, Value};

use super::{Handle, Vm, data, is_sealed};
use crate::{
    compile::{Heap, Key, Path, Root, Script, Seen, Step},
    effect::FunctionId,
};

/// Most keys in a table that is searched, and most values that one function captures.
const MOST_KEYS: usize = 4096;
const MOST_PATHS: usize = 65_536;
/// Most references that all the rules of an effect keep. A VM has room for a million.
const MOST_REFERENCES: usize = 500_000;

/// The paths that one compilation read, in order, so that each comes after the one it starts from.
pub struct Captures {
    function: FunctionId,
    entries: Vec<Entry>,
    /// By path: the number or boolean there now.
    pub values: Vec<f64>,
    /// Whether the paths that are the same for all instances, and those from `e.state`, were as expected; with the
    /// VM's epoch and the instance when they were read.
    shared: (bool, u64),
    own: Option<(bool, u64, u64)>,
}

impl Captures {
    /// Whether some path starts from `e.state`.
    pub fn reads_state(&self) -> bool {
        self.own.is_some()
    }
}

struct Entry {
    step: Step,
    /// A field's key, made once.
    key: Value,
    expected: Expected,
    from_state: bool,
    /// The table or function last found, for the paths that go on from it.
    found: Value,
    upvalues: Vec<Value>,
}

enum Expected {
    /// Only its type, as `Value::type_name` gives it.
    Type(&'static str),
    /// That same string or function.
    Same(Value),
    /// A closure of the function that reports this number.
    Closure(usize),
    /// How many keys are numbers, and how many are not.
    Keys([usize; 2]),
}

/// Reads the VM for the compiler.
pub struct Recorder<'a> {
    vm: &'a Vm,
    handle: &'a Handle,
    captures: Captures,
    known: HashMap<Step, (Path, Seen)>,
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Integer(_) => "number",
        Value::Table(table) if is_sealed(table) => "sealed",
        other => other.type_name(),
    }
}

fn as_number(value: &Value) -> f64 {
    data::number(value).or(value.as_boolean().map(f64::from)).unwrap_or_default()
}

fn count_keys(table: &Value) -> [usize; 2] {
    let mut counts = [0; 2];
    for (key, _) in table.as_table().into_iter().flat_map(Table::pairs::<Value, Value>).flatten().take(MOST_KEYS + 1) {
        counts[usize::from(data::number(&key).is_none())] += 1;
    }
    counts
}

impl Vm {
    /// A number that changes whenever Lua runs, and so whenever a captured value may have.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Starts recording what is read of `function`, for the instance that has `handle`.
    pub fn record<'a>(&'a mut self, function: FunctionId, handle: &'a Handle) -> Recorder<'a> {
        let captures =
            Captures { function, entries: Vec::new(), values: Vec::new(), shared: (true, self.epoch), own: None };
        Recorder { vm: self, handle, captures, known: HashMap::new() }
    }

    /// Asks a script's function which it is. Gives its file, its number and its upvalues.
    pub(super) fn probe(&self, function: &Function) -> Option<(usize, usize, Vec<Value>)> {
        let shared = self.shared.lock();
        let file = shared.sources.named(&function.info().source?)?;
        if shared.sources.loaded[file].syntax.functions.is_empty() {
            return None;
        }
        self.parts.probe.raw_seti(1, true).ok()?;
        let answer = function.call::<(usize, MultiValue)>(());
        self.parts.probe.raw_seti(1, false).ok()?;
        answer.ok().map(|(number, upvalues)| (file, number, upvalues.into_vec()))
    }

    /// What a step finds now, given the entries before it.
    fn follow(&self, step: &Step, key: &Value, before: &[Entry], function: FunctionId, handle: &Handle) -> Value {
        let table = |path: &Path| before[*path as usize].found.as_table();
        let found = match step {
            Step::Root(Root::Function) => Some(Value::Function(self.functions[function.0].0.clone())),
            Step::Root(Root::Globals) => Some(Value::Table(self.lua.globals())),
            Step::Root(Root::State) => Some(match handle.state() {
                // An instance that no Lua has run for has an empty state.
                Value::Nil => Value::Table(self.parts.empty.clone()),
                state => state,
            }),
            Step::Root(Root::ParticleMethods) => Some(Value::Table(self.parts.particle_methods.clone())),
            Step::Root(Root::InstanceMethods) => Some(Value::Table(self.parts.instance_methods.clone())),
            Step::Field(path, _) => table(path).and_then(|table| table.raw_get(key).ok()),
            Step::Metatable(path) => table(path).and_then(Table::metatable).map(Value::Table),
            Step::Length(path) => table(path).map(|table| Value::Number(table.raw_len() as f64)),
            Step::Keys(path) => Some(before[*path as usize].found.clone()),
            Step::Upvalue(path, index) => before[*path as usize].upvalues.get(*index).cloned(),
        };
        found.unwrap_or_default()
    }

    /// Brings the captured numbers up to date. False if anything else is not as it was when compiling.
    #[inline]
    pub fn refresh(&self, captures: &mut Captures, handle: &Handle) -> bool {
        if captures.shared.1 != self.epoch {
            captures.shared = (self.reread(captures, handle, false), self.epoch);
        }
        match captures.own {
            Some((holds, epoch, serial)) if (epoch, serial) == (self.epoch, handle.serial()) => {
                holds && captures.shared.0
            }
            Some(_) if captures.shared.0 => {
                let holds = self.reread(captures, handle, true);
                captures.own = Some((holds, self.epoch, handle.serial()));
                holds
            }
            _ => captures.shared.0,
        }
    }

    fn reread(&self, captures: &mut Captures, handle: &Handle, from_state: bool) -> bool {
        (0..captures.entries.len()).all(|path| {
            let (before, [entry, ..]) = captures.entries.split_at_mut(path) else { return false };
            if entry.from_state != from_state {
                return true;
            }
            let value = self.follow(&entry.step, &entry.key, before, captures.function, handle);
            let holds = match (&entry.expected, &value) {
                (Expected::Type(name), _) => value.is_table() && value == entry.found || type_of(&value) == *name,
                (Expected::Same(same), _) => *same == value,
                (Expected::Keys(counts), _) => count_keys(&value) == *counts,
                (Expected::Closure(_), _) if entry.upvalues.is_empty() && value == entry.found => true,
                (Expected::Closure(number), Value::Function(function)) => match self.probe(function) {
                    Some((_, same, upvalues)) if same == *number => {
                        entry.upvalues = upvalues;
                        true
                    }
                    _ => false,
                },
                (Expected::Closure(_), _) => false,
            };
            if holds {
                captures.values[path] = as_number(&value);
                entry.found = value;
            }
            holds
        })
    }
}

impl Recorder<'_> {
    pub fn finish(self) -> Captures {
        self.captures
    }

    /// Whether the effect's rules may keep this many more references.
    fn charge(&self, references: usize) -> bool {
        self.vm.captured.fetch_add(references, Relaxed) < MOST_REFERENCES && self.vm.keep_references(references).is_ok()
    }

    fn classify(&self, value: &Value, upvalues: &mut Vec<Value>) -> (Seen, Expected) {
        let seen = match value {
            Value::Nil => Seen::Nil,
            Value::Boolean(holds) => Seen::Bool(*holds),
            Value::Integer(_) | Value::Number(_) => Seen::Number(as_number(value)),
            Value::Table(table) if is_sealed(table) => {
                Seen::Other("a part of e or p that was kept from an earlier call")
            }
            Value::Table(_) => Seen::Table,
            Value::String(text) => {
                let text = text.to_str().ok().filter(|text| text.len() <= 4096);
                let seen = text.map_or(Seen::Other("a very long or binary string"), |text| Seen::Text((*text).into()));
                return (seen, Expected::Same(value.clone()));
            }
            Value::Function(function) => {
                if let Some(name) = self.vm.natives.get(&function.to_pointer().addr()) {
                    return (Seen::Native(name.clone()), Expected::Same(value.clone()));
                }
                let script = self.vm.probe(function).and_then(|(file, number, found)| {
                    let syntax = self.vm.shared.lock().sources.function(file, number)?;
                    *upvalues = found;
                    Some((
                        Seen::Script(Script { file, syntax, address: function.to_pointer().addr() }),
                        Expected::Closure(number),
                    ))
                });
                return script.unwrap_or((
                    Seen::Other("a function that the compiler can't read"),
                    Expected::Same(value.clone()),
                ));
            }
            _ => Seen::Other("a vector, buffer or coroutine"),
        };
        (seen, Expected::Type(type_of(value)))
    }
}

fn sorted_keys(table: &Value) -> Option<Vec<Key>> {
    let key = |pair: mlua::Result<(Value, Value)>| match pair.ok()?.0 {
        Value::String(name) => Some(Key::Name((*name.to_str().ok().filter(|name| name.len() <= 1024)?).into())),
        other => data::number(&other).filter(|n| n.fract() == 0.0 && n.abs() < 1e15).map(|n| Key::Item(n as i64)),
    };
    let mut keys: Vec<Key> = table.as_table()?.pairs().take(MOST_KEYS + 1).map(key).collect::<Option<_>>()?;
    keys.sort();
    (keys.len() <= MOST_KEYS).then_some(keys)
}

impl Heap for Recorder<'_> {
    fn read(&mut self, step: Step) -> (Path, Seen) {
        if let Some(known) = self.known.get(&step) {
            return known.clone();
        }
        let entries = &self.captures.entries;
        let key = match &step {
            Step::Field(_, Key::Item(n)) => Ok(Value::Number(*n as f64)),
            Step::Field(_, Key::Name(name)) => self.vm.lua.create_string(&**name).map(Value::String),
            _ => Ok(Value::Nil),
        };
        let Some(key) = key.ok().filter(|_| entries.len() < MOST_PATHS && self.charge(2)) else {
            return (0, Seen::Other("too many captured values"));
        };
        let found = self.vm.follow(&step, &key, entries, self.captures.function, self.handle);
        let from_state = match step {
            Step::Root(root) => root == Root::State,
            Step::Field(path, _)
            | Step::Metatable(path)
            | Step::Length(path)
            | Step::Keys(path)
            | Step::Upvalue(path, _) => entries[path as usize].from_state,
        };
        let mut upvalues = Vec::new();
        let (seen, expected) = match step {
            Step::Keys(_) => (Seen::Keys(sorted_keys(&found)), Expected::Keys(count_keys(&found))),
            _ => self.classify(&found, &mut upvalues),
        };
        if !self.charge(upvalues.len()) {
            return (0, Seen::Other("too many captured values"));
        }
        if from_state {
            self.captures.own = Some((true, self.vm.epoch, self.handle.serial()));
        }
        self.captures.values.push(as_number(&found));
        self.captures.entries.push(Entry { step: step.clone(), key, expected, from_state, found, upvalues });
        self.known.entry(step).or_insert((self.captures.entries.len() as Path - 1, seen)).clone()
    }
}
