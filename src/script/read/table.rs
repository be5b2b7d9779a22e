//! A table of keys, which knows the line of each.

use std::cell::LazyCell;

use mlua::{Function, Table, Value};

use super::{Read, values};
use crate::{
    Diagnostic,
    compile::{Place, syntax::Site},
    diagnostic,
    effect::{
        FunctionId,
        keys::{self, Bound, Owner, Setting},
    },
    script::{
        Vm,
        callbacks::{MOST_ENTRIES, declaration},
        data::{self, describe},
    },
};

/// Most names whose places are looked for, to put them in order.
const MOST_SORTED: usize = 256;
/// This limit ends the reading of a list that holds itself.
const MOST_LISTS: usize = 256;

#[derive(Clone)]
pub struct KeyTable {
    table: Table,
    /// The call of `fx` that it is part of. `None` for a behavior's values, whose call can't be told by its name.
    call: Option<Place>,
    /// How many tables lie between that call and this one.
    depth: u32,
    /// Where it starts.
    pub place: Place,
}

/// Where a key was given its value.
struct Found {
    place: Place,
    /// Orders the assignments that are on one line.
    order: usize,
    /// A random function that was called for it.
    draws: Option<String>,
}

impl KeyTable {
    pub fn new(table: Table, call: Place) -> Self {
        Self { table, call: Some(call), depth: 0, place: call }
    }

    /// The same table, for one that may be written within any call of `fx`, or within none.
    pub fn of_any_call(self) -> Self {
        Self { call: None, ..self }
    }

    /// The table that is nested `levels` deep in this table, under `key`.
    pub fn within(&self, vm: &Vm, key: &str, table: Table, levels: u32) -> Self {
        Self { table, call: self.call, depth: self.depth + levels, place: self.site(vm, key).place }
    }

    /// The same table, known to come on a later line than `previous`, if both are in one list.
    pub fn after(self, vm: &Vm, previous: Option<KeyTable>, key: &str) -> Self {
        let Some(Place { line, file }) = previous.map(|previous| previous.site(vm, key).place) else { return self };
        let next = Self { place: Place { file, line: line + 1 }, ..self.clone() };
        let continues =
            next.site(vm, key).place != next.place || vm.state.lock().sources.line(next.place).contains(key);
        if continues { next } else { Self { place: Place { file, line }, ..self } }
    }

    /// An item of this list, which has `key` as `earlier` items before it do.
    pub fn item(&self, vm: &Vm, table: Table, key: &str, earlier: usize) -> Self {
        let sources = &vm.state.lock().sources;
        let sites = sources.loaded[self.place.file].syntax.sites.iter();
        let mut lines = sites.filter(|site| &*site.name == key && site.line >= self.place.line).map(|site| site.line);
        let place = lines.nth(earlier).map_or(self.place, |line| Place { line, ..self.place });
        Self { table, call: self.call, depth: self.depth + 1, place }
    }

    /// The items of its list part, once its names are found to be among `known`. An item that is itself a list is replaced by
    /// its own items.
    pub fn flattened_items(&self, vm: &Vm, known: &[&str]) -> Read<Vec<Value>> {
        let (mut flat, mut lists) = (Vec::new(), 0);
        let mut waiting: Vec<Value> = self.items(vm, known)?.into_iter().rev().collect();
        while let Some(item) = waiting.pop() {
            let is_list = |table: &&Table| (table.raw_len() > 0 || table.is_empty()) && declaration(table).is_none();
            let Some(list) = item.as_table().filter(is_list).filter(|_| data::kind(&item).is_none()) else {
                flat.push(item);
                continue;
            };
            lists += 1;
            if lists > MOST_LISTS {
                let message = format!("the list here has more than the limit of {MOST_LISTS} lists within it");
                return Err(vm.diagnostic(self.place, message));
            }
            waiting.extend(Self::new(list.clone(), self.place).list(vm)?.into_iter().rev());
        }
        Ok(flat)
    }

    pub fn get(&self, key: &str) -> Value {
        self.table.raw_get(key).unwrap_or_default()
    }

    /// Where `key` was given its value. A table doesn't record that, so this takes the likeliest of the places that
    /// assign to the name.
    fn site(&self, vm: &Vm, key: &str) -> Found {
        if self.call.is_none() && self.get(key).is_nil() {
            return Found { place: self.place, order: 0, draws: None };
        }
        let sources = &vm.state.lock().sources;
        let is_literal = LazyCell::new(|| sources.line(self.place).contains('{'));
        let unlikeliness = |file: usize, site: &Site| {
            let (here, after) = (file == self.place.file, site.line >= self.place.line);
            let rank = match (site.call, self.call) {
                (_, None) if here && after && *is_literal => 0,
                (Some((line, depth)), Some(call)) if here && line == call.line && after && depth == self.depth => 0,
                (Some(_), _) => return None,
                (None, _) if here && after == *is_literal => 1,
                (None, _) => 3 - u8::from(here),
            };
            Some((rank, site.line.abs_diff(self.place.line)))
        };
        let files = sources.loaded.iter().enumerate().skip(1);
        let sites = files.flat_map(|(file, source)| (0..).zip(&source.syntax.sites).map(move |site| (file, site)));
        let ranked = sites
            .filter(|(_, (_, site))| &*site.name == key)
            .filter_map(|(file, (order, site))| Some((unlikeliness(file, site)?, file, order, site)));
        match ranked.min_by_key(|ranked| ranked.0) {
            Some(((rank, _), file, order, site)) => Found {
                place: Place { file, line: site.line },
                order,
                draws: site.draws.as_deref().filter(|_| rank == 0).map(str::to_owned),
            },
            None => Found { place: self.place, order: 0, draws: None },
        }
    }

    pub fn place_of(&self, vm: &Vm, key: &str) -> Place {
        self.site(vm, key).place
    }

    /// An error at the key's line. `problem` ends a sentence that starts with the key.
    pub fn error(&self, vm: &Vm, key: &str, problem: impl AsRef<str>) -> Diagnostic {
        vm.diagnostic(self.site(vm, key).place, format!("'{key}' {}", problem.as_ref()))
    }

    pub fn warn_of_draw(&self, vm: &mut Vm, key: &str, advice: &str) {
        if let Found { place, draws: Some(function), .. } = self.site(vm, key) {
            let message =
                format!("'{function}' is called once, when the script loads, so '{key}' never varies; {advice}");
            vm.warnings.push(vm.diagnostic(place, message));
        }
    }

    /// Its names in order, and its list part.
    pub fn entries(&self, vm: &Vm) -> Read<(Vec<String>, Vec<Value>)> {
        vm.check_time(self.place)?;
        let (mut names, mut items) = (Vec::new(), Vec::new());
        for (key, value) in self.table.pairs::<Value, Value>().flatten() {
            match (&key, data::number(&key)) {
                _ if names.len() + items.len() == MOST_ENTRIES => {
                    let message = format!("this table has more than the limit of {MOST_ENTRIES} entries");
                    return Err(vm.diagnostic(self.place, message));
                }
                (Value::String(name), _) => names.push(diagnostic::printable(&data::start_of(name), 256)),
                (_, Some(index)) => items.push((index, value)),
                _ => return Err(vm.diagnostic(self.place, format!("{} can't be a key here", describe(&key)))),
            }
        }
        names.sort();
        items.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A `false` is skipped like a nil, so that `wanted and fx.emitter { ... }` works.
        Ok((names, items.into_iter().map(|item| item.1).filter(|item| *item != Value::Boolean(false)).collect()))
    }

    /// The items of a list that has no names.
    fn list(&self, vm: &Vm) -> Read<Vec<Value>> {
        let (names, items) = self.entries(vm)?;
        let problem = |name| format!("a list within a list holds only items, but this has the key '{name}'");
        names.first().map_or(Ok(items), |name| Err(vm.diagnostic(self.place, problem(name))))
    }

    /// Its list part, once its names are found to be among `known`.
    pub fn items(&self, vm: &Vm, known: &[&str]) -> Read<Vec<Value>> {
        let (names, items) = self.entries(vm)?;
        let unknown = names.iter().filter(|name| !known.contains(&name.as_str()));
        let Some((place, name)) =
            unknown.map(|name| (self.site(vm, name).place, name)).min_by_key(|first| first.0.line)
        else {
            return Ok(items);
        };
        let owners = [
            ("fx.effect", keys::OF_EFFECT.to_vec()),
            ("fx.emitter", Owner::Emitter.names()),
            ("fx.beam", Owner::Beam.names()),
        ];
        let message = match owners
            .iter()
            .find(|owner| self.depth == 0 && self.call.is_some() && owner.1.contains(&name.as_str()))
        {
            Some((owner, _)) => format!("unknown key '{name}' here; it is a key of {owner}"),
            None => diagnostic::unknown("key", name, known.iter().copied()),
        };
        Err(vm.diagnostic(place, message))
    }

    fn no_items(&self, vm: &Vm, items: &[Value], what: &str) -> Read<()> {
        let problem = |item| format!("each {what} here is written name = value, but {} has no name", describe(item));
        items.first().map_or(Ok(()), |item| Err(vm.diagnostic(self.place, problem(item))))
    }

    /// Checks that it has no keys but `known`.
    pub fn only(&self, vm: &Vm, known: &[&str]) -> Read<()> {
        self.no_items(vm, &self.items(vm, known)?, "key")
    }

    /// The names of a table whose names are the script's own, by line where that is known, and then alphabetically.
    /// Attributes take their draws in this order, so it can't change.
    pub fn names(&self, vm: &Vm, what: &str) -> Read<Vec<String>> {
        let (mut names, items) = self.entries(vm)?;
        self.no_items(vm, &items, what)?;
        if names.len() <= MOST_SORTED {
            names.sort_by_cached_key(|name| self.site(vm, name).place);
        }
        Ok(names)
    }

    /// Like [`Self::names`], but names on one line are in the order written.
    pub fn names_as_written(&self, vm: &Vm, what: &str) -> Read<Vec<String>> {
        let mut names = self.names(vm, what)?;
        if names.len() <= MOST_SORTED {
            names.sort_by_cached_key(|name| {
                let found = self.site(vm, name);
                (found.place, found.order)
            });
        }
        Ok(names)
    }

    /// Reads a key's value, if it has one.
    pub fn with<T>(&self, vm: &Vm, key: &str, read: impl FnOnce(&Value) -> Result<T, String>) -> Read<Option<T>> {
        match self.get(key) {
            Value::Nil => Ok(None),
            value => {
                let result = read(&value);
                vm.check_time(self.place)?;
                result.map(Some).map_err(|problem| self.error(vm, key, problem))
            }
        }
    }

    pub fn number(&self, vm: &Vm, key: &str, bound: Bound) -> Read<Option<f64>> {
        self.with(vm, key, |value| values::number(value, bound))
    }

    /// A setting's number, or its default. The default is NaN if the setting is required.
    pub fn amount(&self, vm: &Vm, Setting { spec, .. }: Setting) -> Read<f64> {
        Ok(self.number(vm, spec.name, spec.bound)?.unwrap_or(spec.default))
    }

    pub fn pair(&self, vm: &Vm, Setting { spec, .. }: Setting) -> Read<[f64; 2]> {
        Ok(self.with(vm, spec.name, values::pair)?.unwrap_or([spec.default; 2]))
    }

    pub fn flag(&self, vm: &Vm, Setting { spec, .. }: Setting) -> Read<bool> {
        let read = |value: &Value| value.as_boolean().ok_or_else(|| values::not("true or false", value));
        Ok(self.with(vm, spec.name, read)?.unwrap_or(spec.default != 0.0))
    }

    /// What the word that a setting was given stands for, or its default.
    pub fn choice<T: Copy>(&self, vm: &Vm, Setting { spec, meanings }: Setting<T>) -> Read<T> {
        let index = self.with(vm, spec.name, |value| values::choice(value, spec.words))?;
        Ok(meanings[index.unwrap_or(spec.default as usize)])
    }

    pub fn table(&self, vm: &Vm, key: &str, form: &str) -> Read<Option<KeyTable>> {
        let read =
            |value: &Value| value.as_table().cloned().ok_or_else(|| values::not(&format!("a table, {form}"), value));
        Ok(self.with(vm, key, read)?.map(|table| self.within(vm, key, table, 1)))
    }

    pub fn lua_function(&self, vm: &Vm, key: &str) -> Read<Option<Function>> {
        self.with(vm, key, |value| value.as_function().cloned().ok_or_else(|| values::not("a function", value)))
    }

    pub fn function(&self, vm: &mut Vm, key: &str) -> Read<Option<FunctionId>> {
        let Some(function) = self.lua_function(vm, key)? else { return Ok(None) };
        vm.keep_function(function, self.site(vm, key).place).map(Some)
    }
}
