//! Reading and writing the fields of tables: those in the VM, and those that the rule made.

use super::{
    Access, Compiler, Flow, Key, Root, Seen, Step,
    flow::Member,
    syntax::Expr,
    val::{Host, Val},
};
use crate::ir::{Binary, Id, Unary};

/// Longest chain of `__index` tables followed.
const DEEPEST_INHERITANCE: usize = 16;

impl Compiler<'_, '_> {
    pub(super) fn table(&mut self, fields: &[(Option<Expr>, Expr)]) -> Flow<Val> {
        let (table, mut items) = (Val::Local(self.new_object()), 0);
        for (at, (key, value)) in fields.iter().enumerate() {
            if let Some(key) = key {
                let (early_key, value) = (self.expr(key)?, self.expr(value)?);
                self.check_unchanged(key, &early_key)?;
                self.set_index(&table, &early_key, &value)?;
                continue;
            }
            for value in if at + 1 == fields.len() { self.spread(value)? } else { vec![self.expr(value)?] } {
                items += 1;
                let key = self.number(items.into());
                let value = value.or_nil(&mut self.program.graph);
                self.set_index(&table, &key, &value)?;
            }
        }
        Ok(table)
    }

    /// The key that `value` certainly is.
    fn fixed_key(&self, value: &Val) -> Option<Key> {
        match value {
            Val::Text(name) => Some(Key::Name(name.clone())),
            Val::Num(id) => {
                self.program.graph.as_constant(*id).filter(|n| n.fract() == 0.0).map(|n| Key::Item(n as i64))
            }
            _ => None,
        }
    }

    pub(super) fn key_value(&mut self, key: &Key) -> Val {
        match key {
            Key::Item(number) => self.number(*number as f64),
            Key::Name(name) => Val::Text(name.clone()),
        }
    }

    /// The keys that a captured or local table may have, sorted.
    pub(super) fn keys(&mut self, table: &Val) -> Flow<Vec<Key>> {
        let mut keys = self.unsorted_keys(table)?;
        if let Val::Captured(path) = *table {
            keys.extend(self.written_keys(path)?);
        }
        keys.sort();
        keys.dedup();
        Ok(keys)
    }

    /// The same, as `pairs` visits them. Only the VM knows that for keys that the rule adds, unless they make a list.
    pub(super) fn keys_in_order(&mut self, table: &Val) -> Flow<Vec<Key>> {
        let [known, all] = [self.unsorted_keys(table)?, self.keys(table)?];
        match table {
            Val::Captured(_) if known.len() == all.len() => Ok(known),
            // The order makes no difference to the `fx` functions.
            _ if self.frame().is_the_preludes() => Ok(all),
            _ if all.len() == 1 || all.iter().zip(1..).all(|(key, number)| *key == Key::Item(number)) => Ok(all),
            _ => self.refuse("it uses pairs or next on a table whose keys it made, in an order that only the VM knows"),
        }
    }

    fn unsorted_keys(&mut self, table: &Val) -> Flow<Vec<Key>> {
        let keys = match table {
            Val::Captured(path) => match self.context.heap.read(Access::Keys(*path)).1 {
                Seen::Keys(Some(keys)) => keys,
                _ => return self.refuse("it searches a table that is very large or has unusual keys"),
            },
            Val::Local(object) => {
                let fields = self.state.objects.get(object).into_iter().flat_map(|fields| fields.iter());
                let slots = fields.filter(|field| !matches!(field.1, Val::Nil)).map(|field| field.0);
                slots.filter_map(|slot| if let Member::Key(key) = slot { Some(key.clone()) } else { None }).collect()
            }
            _ if !table.is_table() => return self.trap(),
            _ => return self.refuse("it needs all the fields of a table that varies"),
        };
        self.spend(keys.len())?;
        Ok(keys)
    }

    pub(super) fn item_keys(&mut self, table: &Val) -> Flow<Vec<i64>> {
        Ok(self.keys(table)?.iter().filter_map(|key| if let Key::Item(n) = key { Some(*n) } else { None }).collect())
    }

    pub(super) fn field(&mut self, table: &Val, key: Key) -> Flow<Val> {
        match table {
            Val::Captured(path) => self.read_outside(Access::Field(*path, key.clone()), &key),
            &Val::Row(series, row) => self.beside(series, row, Step::Field(key)),
            Val::Local(object) => Ok(self.state.get(*object, &Member::Key(key))),
            _ => self.trap(),
        }
    }

    /// The one of `items` at `index`, from 0.
    pub(super) fn choose(&mut self, index: Id, items: &[Val]) -> Flow<Val> {
        let all = |part: fn(&Val) -> Option<Id>| items.iter().map(part).collect::<Option<Vec<Id>>>();
        let paths = items.iter().map(|item| if let Val::Captured(path) = item { Some(*path) } else { None });
        let graph = &mut self.program.graph;
        Ok(if items.iter().all(|item| item.same(&items[0])) {
            items[0].clone()
        } else if let Some(ids) = all(|item| if let Val::Num(id) = item { Some(*id) } else { None }) {
            Val::Num(graph.lookup(index, &ids))
        } else if let Some(ids) = all(|item| if let Val::Bool(id) = item { Some(*id) } else { None }) {
            Val::Bool(graph.lookup(index, &ids))
        } else if let Some(paths) = paths.collect() {
            Val::Pick(index, paths)
        } else {
            self.spend(items.len() * items.len() / 4)?;
            let graph = &mut self.program.graph;
            let mut all = Vec::new();
            for (at, item) in items.iter().enumerate() {
                let here = graph.with(Binary::Equal, index, at as f64);
                all.extend(item.alternatives().into_iter().map(|(when, value)| (graph.and(here, when), value)));
            }
            Val::mix(graph, all)
        })
    }

    /// `value` with any pick among tables spelled out as a case for each, for work that needs to know the table.
    pub(super) fn unpicked(&mut self, value: &Val) -> Flow<Val> {
        self.each_one(value, &mut |this, value| match value {
            Val::Pick(index, paths) => {
                this.spend(paths.len() * paths.len() / 4)?;
                let graph = &mut this.program.graph;
                let case =
                    |(at, &path): (usize, _)| (graph.with(Binary::Equal, *index, at as f64), Val::Captured(path));
                Ok(Val::Mixed(paths.iter().enumerate().map(case).collect()))
            }
            plain => Ok(plain.clone()),
        })
    }

    /// Applies `read` to a table, or to each of the tables that it may be.
    pub(super) fn through(&mut self, table: &Val, read: &mut dyn FnMut(&mut Self, &Val) -> Flow<Val>) -> Flow<Val> {
        self.each_one(table, &mut |this, table| match table {
            Val::Pick(index, paths) => {
                let items = paths.iter().map(|&path| read(this, &Val::Captured(path))).collect::<Flow<Vec<_>>>()?;
                this.choose(*index, &items)
            }
            plain => read(this, plain),
        })
    }

    /// A table's own item at a number that is not known until the rule runs.
    fn item_at(&mut self, table: &Val, number: Id) -> Flow<Val> {
        match *table {
            Val::Row(series, row) => return self.item_in_array(series, row, number),
            Val::Captured(path) if !self.has_written(path)? => {
                let count = self.context.heap.count_keys(path, self.most_compiled_in() + 1);
                if !self.compiles_in(count) {
                    let series = self.snapshot(path)?;
                    return self.item_in_array(series, Id::ZERO, number);
                }
            }
            _ => {}
        }
        let keys = self.item_keys(table)?;
        let (Some(&low), Some(&high)) = (keys.first(), keys.last()) else { return Ok(Val::Nil) };
        let items = keys.iter().map(|&key| self.field(table, Key::Item(key))).collect::<Flow<Vec<_>>>()?;
        let graph = &mut self.program.graph;
        let (found, index) = if high.checked_sub(low) == Some(keys.len() as i64 - 1) {
            let whole = graph.unary(Unary::Floor, number);
            let above = graph.with(Binary::Max, whole, low as f64);
            let within = graph.with(Binary::Min, above, high as f64);
            (graph.binary(Binary::Equal, within, number), graph.with(Binary::Sub, within, low as f64))
        } else {
            keys.iter().enumerate().fold((Id::FALSE, Id::ZERO), |(found, index), (at, &key)| {
                let (here, at) = (graph.with(Binary::Equal, number, key as f64), graph.constant(at as f64));
                (graph.or(found, here), graph.select(here, at, index))
            })
        };
        let item = self.choose(index, &items)?;
        Ok(self.item_if_found(found, &item))
    }

    /// `item` where an index is `found` in its table, and nil elsewhere.
    pub(super) fn item_if_found(&mut self, found: Id, item: &Val) -> Val {
        self.pixel.iter_mut().for_each(|pixel| _ = pixel.index_tests.insert(found));
        Val::select(&mut self.program.graph, found, item, &Val::Nil)
    }

    /// `table[key]` without metamethods.
    pub(super) fn raw_index(&mut self, table: &Val, key: &Val) -> Flow<Val> {
        let key = self.spelled(key)?;
        self.each_one(&key, &mut |this, key| {
            this.through(table, &mut |this, table| match (this.fixed_key(key), key) {
                (Some(key), _) => this.field(table, key),
                (None, Val::Num(number)) => this.item_at(table, *number),
                (None, Val::Nil) => Ok(Val::Nil),
                (None, _) => this.refuse(format!("it indexes a table with a {}", key.type_name())),
            })
        })
    }

    pub(super) fn metatable(&mut self, value: &Val) -> Flow<Val> {
        self.through(value, &mut |this, value| match value {
            Val::Captured(path) => this.capture(Access::Metatable(*path)),
            &Val::Row(series, row) => this.beside(series, row, Step::Metatable),
            Val::Local(object) => Ok(this.state.get(*object, &Member::Metatable)),
            _ => Ok(Val::Nil),
        })
    }

    pub(super) fn metamethod(&mut self, value: &Val, name: &str) -> Flow<Val> {
        let metatable = self.metatable(value)?;
        self.through(&metatable, &mut |this, metatable| match metatable {
            Val::Nil => Ok(Val::Nil),
            table => this.field(table, Key::Name(name.into())),
        })
    }

    pub(super) fn index(&mut self, table: &Val, key: &Val) -> Flow<Val> {
        let key = self.spelled(key)?;
        let value = self.inherit(table, &key, 0)?;
        if let (Val::Nil, Val::Text(name)) = (&value, &key) {
            self.leave_clue(|| format!("'{name}' is nil"));
        }
        Ok(value)
    }

    fn inherit(&mut self, table: &Val, key: &Val, depth: usize) -> Flow<Val> {
        self.each_one(table, &mut |this, table| match table {
            Val::Host(host) => this.each_one(key, &mut |this, key| match key {
                Val::Text(name) => this.host_field(*host, name),
                _ if matches!(host, Host::Color(_)) => Ok(Val::Nil),
                _ => this.trap(),
            }),
            &Val::Neighbor(number) => this.each_one(key, &mut |this, key| match key {
                Val::Text(name) => this.neighbor_field(number, name),
                _ => this.trap(),
            }),
            Val::Text(_) | Val::Symbol(..) | Val::Formatted(_) => {
                let methods = this.capture(Access::Root(Root::StringMethods))?;
                this.inherit(&methods, key, depth + 1)
            }
            Val::Vector(parts) => this.each_one(key, &mut |this, key| match key {
                Val::Text(name)
                    if let Some(axis) = ["x", "y", "z"].iter().position(|it| it.eq_ignore_ascii_case(name)) =>
                {
                    Ok(Val::Num(parts[axis]))
                }
                _ => this.fail_on(&[], || "a vector has only x, y and z".into()),
            }),
            Val::Native(library) if let (Val::Text(name), true) = (key, this.frame().is_builtin()) => {
                Ok(Val::Native(format!("{library}.{name}").into()))
            }
            _ if !table.is_table() => this.fail_on(&[table], || format!("{} can't be indexed", table.kind())),
            _ if depth == DEEPEST_INHERITANCE => this.refuse("it follows a long chain of __index tables"),
            _ => {
                let own = this.raw_index(table, key)?;
                if own.where_nil() == Id::FALSE {
                    return Ok(own);
                }
                let handler = this.metamethod(table, "__index")?;
                if matches!(handler, Val::Nil) {
                    return Ok(own);
                }
                this.each_one(&own, &mut |this, own| match own {
                    Val::Nil => this.each_one(&handler, &mut |this, handler| match handler.type_name() {
                        "nil" => Ok(Val::Nil),
                        "function" => this.call_for_one(handler, vec![table.clone(), key.clone()]),
                        _ => this.inherit(handler, key, depth + 1),
                    }),
                    found => Ok(found.clone()),
                })
            }
        })
    }

    pub(super) fn set_index(&mut self, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        let mut set = |this: &mut Self, table: &Val| match this.metamethod(table, "__newindex")? {
            Val::Nil => this.raw_set(table, key, value).map(|()| Vec::new()),
            _ => this.refuse("it uses __newindex"),
        };
        self.each(table, &mut set).map(drop)
    }

    pub(super) fn raw_set(&mut self, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        let key = self.spelled(key)?;
        let table = self.unpicked(table)?;
        let mut set = |this: &mut Self, table: &Val| {
            this.each(&key, &mut |this, key| this.set_plain(table, key, value).map(|()| Vec::new()))
        };
        self.each(&table, &mut set).map(drop)
    }

    fn set_plain(&mut self, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        match (table, key) {
            (Val::Host(_), Val::Text(name)) if self.pixel.is_some() => self.refuse_to_write(name),
            (Val::Host(Host::Particle), Val::Text(name)) => self.set_attribute(name, value),
            (Val::Host(Host::Instance), Val::Text(name)) if &**name == "state" => self.refuse("it replaces e.state"),
            (&Val::Captured(table), _) if let Some(key) = self.fixed_key(key) => {
                self.write_outside(Access::Field(table, key.clone()), key, value.clone())
            }
            (Val::Captured(_), _) => self.refuse("it writes to a table that is not its own, at a key that varies"),
            (Val::Row(..), _) => self.refuse("it writes to an item of a list that is not its own"),
            (Val::Local(object), _) if self.frozen.contains(object) => self.trap(),
            (&Val::Local(object), _) if let Some(key) = self.fixed_key(key) => {
                self.state.set(object, Member::Key(key), value.clone());
                Ok(())
            }
            (&Val::Local(object), &Val::Num(number)) => {
                // Any item that is there may be written, or the one after them. Others are left to the VM.
                let mut keys = self.item_keys(table)?;
                keys.push(keys.last().map_or(1, |last| last.saturating_add(1)));
                let mut elsewhere = Id::TRUE;
                for key in keys {
                    let (graph, slot) = (&mut self.program.graph, Member::Key(Key::Item(key)));
                    let here = graph.with(Binary::Equal, number, key as f64);
                    let item = Val::select(graph, here, value, &self.state.get(object, &slot));
                    self.state.set(object, slot, item);
                    elsewhere = graph.select(here, Id::FALSE, elsewhere);
                }
                self.fall_back_if(elsewhere, "it writes to its own table at a number that is not next in the list");
                Ok(())
            }
            (Val::Local(_), key) if !matches!(key, Val::Nil) => {
                self.refuse(format!("it uses a {} as a key", key.type_name()))
            }
            _ => self.trap(),
        }
    }
}
