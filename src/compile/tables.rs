//! Reading and writing fields: of tables in the VM, of tables that the rule made, and of `p` and `e`.

use super::{
    Access, Compiler, Flow, Key, Root, Rule, Seen,
    flow::{Member, first},
    syntax::Expr,
    val::{Host, Val},
};
use crate::{
    ParamKind, Value,
    ir::{Binary, Field, Id, Input, Node, Unary, column},
};

/// Longest chain of `__index` tables followed.
const DEEPEST_INHERITANCE: usize = 16;

impl Compiler<'_, '_> {
    pub(super) fn table(&mut self, fields: &[(Option<Expr>, Expr)]) -> Flow<Val> {
        let (table, mut items) = (Val::Local(self.new_object()), 0);
        for (at, (key, value)) in fields.iter().enumerate() {
            if let Some(key) = key {
                let (key, value) = (self.expr(key)?, self.expr(value)?);
                self.set_index(&table, &key, &value)?;
                continue;
            }
            for value in if at + 1 == fields.len() { self.spread(value)? } else { vec![self.expr(value)?] } {
                items += 1;
                let key = self.number(items.into());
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

    /// The keys of a captured or local table, in order.
    pub(super) fn keys(&mut self, table: &Val) -> Flow<Vec<Key>> {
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
            _ => return self.refuse("it needs all the fields of a table that varies"),
        };
        self.spend(keys.len())?;
        Ok(keys)
    }

    fn item_keys(&mut self, table: &Val) -> Flow<Vec<i64>> {
        Ok(self.keys(table)?.iter().filter_map(|key| if let Key::Item(n) = key { Some(*n) } else { None }).collect())
    }

    pub(super) fn field(&mut self, table: &Val, key: Key) -> Flow<Val> {
        match table {
            Val::Captured(path) => self.capture(Access::Field(*path, key)),
            Val::Local(object) => Ok(self.state.get(*object, &Member::Key(key))),
            _ => self.trap(),
        }
    }

    /// The one of `items` at `index`, from 0.
    fn choose(&mut self, index: Id, items: &[Val]) -> Flow<Val> {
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
    fn through(&mut self, table: &Val, read: &mut dyn FnMut(&mut Self, &Val) -> Flow<Val>) -> Flow<Val> {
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
        Ok(Val::select(&mut self.program.graph, found, &item, &Val::Nil))
    }

    /// `table[key]` without metamethods.
    pub(super) fn raw_index(&mut self, table: &Val, key: &Val) -> Flow<Val> {
        self.each_one(key, &mut |this, key| {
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
        self.inherit(table, key, 0)
    }

    fn inherit(&mut self, table: &Val, key: &Val, depth: usize) -> Flow<Val> {
        self.each_one(table, &mut |this, table| match table {
            Val::Host(host) => this.each_one(key, &mut |this, key| match key {
                Val::Text(name) => this.host_field(*host, name),
                _ if matches!(host, Host::Color(_)) => Ok(Val::Nil),
                _ => this.trap(),
            }),
            Val::Text(_) => this.refuse("it calls a string's methods"),
            _ if !table.is_table() => this.trap(),
            _ if depth == DEEPEST_INHERITANCE => this.refuse("it follows a long chain of __index tables"),
            _ => {
                let own = this.raw_index(table, key)?;
                if !own.alternatives().iter().any(|one| matches!(one.1, Val::Nil)) {
                    return Ok(own);
                }
                let handler = this.metamethod(table, "__index")?;
                if matches!(handler, Val::Nil) {
                    return Ok(own);
                }
                this.each_one(&own, &mut |this, own| match own {
                    Val::Nil => this.each_one(&handler, &mut |this, handler| match handler.type_name() {
                        "nil" => Ok(Val::Nil),
                        "function" => this.call(handler, vec![table.clone(), key.clone()]).map(first),
                        _ => this.inherit(handler, key, depth + 1),
                    }),
                    found => Ok(found.clone()),
                })
            }
        })
    }

    pub(super) fn length(&mut self, value: &Val) -> Flow<Val> {
        if !matches!(self.metamethod(value, "__len")?, Val::Nil) {
            return self.refuse("it uses __len");
        }
        // Picked tables are usually all of one length, and a loop over one compiles only if that is known.
        let picked = value.alternatives().iter().any(|one| matches!(one.1, Val::Pick(..)));
        self.through(value, &mut |this, value| match value {
            Val::Captured(path) if picked => {
                let length = this.capture(Access::Length(*path))?;
                let length = this.as_number(&length)?;
                this.specialise(length, "the length of this table").map(|length| this.number(length))
            }
            Val::Text(text) => Ok(this.number(text.len() as f64)),
            Val::Captured(path) => this.capture(Access::Length(*path)),
            Val::Local(_) => {
                // Counts the items before the first nil, which may differ from particle to particle.
                let (mut count, mut unbroken) = (Id::ZERO, Id::TRUE);
                for key in 1.. {
                    this.spend(1)?;
                    let item = this.field(value, Key::Item(key))?.alternatives();
                    let missing = item.iter().find(|one| matches!(one.1, Val::Nil)).map_or(Id::FALSE, |one| one.0);
                    let graph = &mut this.program.graph;
                    let present = graph.not(missing);
                    unbroken = graph.and(unbroken, present);
                    if unbroken == Id::FALSE {
                        break;
                    }
                    count = graph.add(count, unbroken);
                }
                Ok(Val::Num(count))
            }
            _ => this.trap(),
        })
    }

    pub(super) fn set_index(&mut self, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        let mut set = |this: &mut Self, table: &Val| {
            this.each(key, &mut |this, key| this.set_plain(table, key, value).map(|()| Vec::new()))
        };
        self.each(table, &mut set).map(drop)
    }

    fn set_plain(&mut self, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        match (table, key) {
            (Val::Host(Host::Particle), Val::Text(name)) => self.set_attribute(name, value),
            (Val::Host(Host::Instance), Val::Text(name)) if &**name == "state" => self.refuse("it writes e.state"),
            (Val::Captured(_) | Val::Pick(..), Val::Text(name)) => {
                self.refuse(format!("it writes '{name}' in a table that is not its own"))
            }
            (Val::Captured(_) | Val::Pick(..), _) => self.refuse("it writes to a table that is not its own"),
            (Val::Local(_), _) if !matches!(self.metamethod(table, "__newindex")?, Val::Nil) => {
                self.refuse("it uses __newindex")
            }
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
                self.trap_if(elsewhere);
                Ok(())
            }
            (Val::Local(_), key) if !matches!(key, Val::Nil) => {
                self.refuse(format!("it uses a {} as a key", key.type_name()))
            }
            _ => self.trap(),
        }
    }

    pub(super) fn set_attribute(&mut self, name: &str, value: &Val) -> Flow<()> {
        let Some((column, is_bool)) = self.context.schema.emitters[self.context.emitter].attribute(name) else {
            return self.trap();
        };
        self.state.particle.values[column] = self.attribute_value(value, is_bool)?;
        Ok(())
    }

    /// `value` as a column holds it, trapping where it is of the wrong kind.
    pub(super) fn attribute_value(&mut self, value: &Val, is_bool: bool) -> Flow<Id> {
        let number = self.each_one(value, &mut |this, value| match (value, is_bool) {
            (&Val::Bool(id), true) | (&Val::Num(id), false) => Ok(Val::Num(id)),
            _ => this.trap(),
        })?;
        self.as_number(&number)
    }

    pub(super) fn input(&mut self, input: Input) -> Id {
        self.program.graph.input(input, self.context.inputs.get(input))
    }

    fn host_field(&mut self, host: Host, name: &str) -> Flow<Val> {
        let among = |fields: &[(&str, Field)]| fields.iter().find(|f| f.0 == name).map(|f| Input::Instance(f.1));
        match (host, name) {
            (Host::Particle, _) => self.particle_field(name),
            (Host::Instance, "bounds") => Ok(Val::Host(Host::Bounds)),
            (Host::Instance, "params") => Ok(Val::Host(Host::Params)),
            (Host::Instance, "state") => self.capture(Access::Root(Root::State)),
            (Host::Instance, _) if let Some(input) = among(&Field::OF_E) => Ok(Val::Num(self.input(input))),
            (Host::Instance, _) => self.method(Root::InstanceMethods, name),
            (Host::Bounds, _) if let Some(input) = among(&Field::OF_BOUNDS) => Ok(Val::Num(self.input(input))),
            (Host::Bounds, _) => self.trap(),
            (Host::Color(slot), _) => Ok(match ["r", "g", "b", "a"].iter().position(|channel| *channel == name) {
                Some(channel) => Val::Num(self.input(Input::Param((slot + channel) as u32))),
                None => Val::Nil,
            }),
            (Host::Params, _) => self.param(name),
        }
    }

    fn method(&mut self, root: Root, name: &str) -> Flow<Val> {
        let methods = self.capture(Access::Root(root))?;
        match self.field(&methods, Key::Name(name.into()))? {
            Val::Nil => self.trap(),
            method => Ok(method),
        }
    }

    fn param(&mut self, name: &str) -> Flow<Val> {
        let Ok(param) = self.context.schema.param(name) else { return self.trap() };
        let number = self.input(Input::Param(param.slot as u32));
        match &param.kind {
            ParamKind::Number { .. } => Ok(Val::Num(number)),
            ParamKind::Bool => Ok(Val::Bool(number)),
            ParamKind::Color => Ok(Val::Host(Host::Color(param.slot))),
            ParamKind::Choice(choices) => {
                let mut constant = |choice: &Value| match choice {
                    Value::Number(number) => self.number(*number),
                    Value::Bool(holds) => Val::from_bool(*holds),
                    other => Val::Text(other.as_text().unwrap_or_default().into()),
                };
                let choices: Vec<Val> = choices.iter().map(&mut constant).collect();
                self.choose(number, &choices)
            }
        }
    }

    fn particle_field(&mut self, name: &str) -> Flow<Val> {
        let names = &self.context.schema.emitters[self.context.emitter];
        let (graph, values) = (&mut self.program.graph, &self.state.particle.values);
        Ok(Val::Num(match (names.attribute(name), name) {
            (Some((column, true)), _) => return Ok(Val::Bool(values[column])),
            (Some((column, false)), _) => values[column],
            (None, "t") => {
                let share = graph.div(values[column::AGE], values[column::LIFETIME]);
                let share = graph.binary(Binary::Max, Id::ZERO, share);
                graph.binary(Binary::Min, share, Id::ONE)
            }
            (None, "id") => graph.add_node(Node::Serial([values[column::ID]])),
            (None, "index") if self.rule == Some(Rule::Spawn) => values[column::INDEX],
            (None, "u") if names.is_beam => values[column::U],
            (None, "strand") if names.is_beam => values[column::STRAND],
            _ => return self.method(Root::ParticleMethods, name),
        }))
    }
}
