//! Tables as lists: their length, and the functions of `table`.

use super::{
    Access, Compiler, Flow, Key, Step,
    flow::Member,
    val::{Object, Val},
};
use crate::ir::{Binary, Id, Unary};

impl Compiler<'_, '_> {
    /// `#value`.
    pub(super) fn length(&mut self, value: &Val) -> Flow<Val> {
        self.each_one(value, &mut |this, value| {
            let handler = this.metamethod(value, "__len")?;
            this.each_one(&handler, &mut |this, handler| match handler {
                Val::Nil => this.raw_length(value).map(Val::Num),
                handler => {
                    let length = this.call_for_one(handler, vec![value.clone()])?;
                    this.as_number(&length).map(Val::Num)
                }
            })
        })
    }

    pub(super) fn raw_length(&mut self, value: &Val) -> Flow<Id> {
        // Picked tables are usually all of one length, and a loop over one is then unrolled.
        let picked = value.alternatives().iter().any(|one| matches!(one.1, Val::Pick(..)));
        let value = self.spelled(value)?;
        let length = self.through(&value, &mut |this, value| match *value {
            Val::Text(ref text) => Ok(this.number(text.len() as f64)),
            Val::Captured(path) if !this.has_written(path)? => {
                let length = this.capture(Access::Length(path))?;
                let length = this.as_number(&length)?;
                match picked {
                    true => this.specialise(length, "the length of this table").map(|length| this.number(length)),
                    false => Ok(Val::Num(length)),
                }
            }
            Val::Row(series, row) => this.beside(series, row, Step::Length),
            Val::Local(_) | Val::Captured(_) => this.count_items(value).map(Val::Num),
            _ => this.fail_on(&[value], || format!("{} has no length", value.kind())),
        })?;
        self.as_number(&length)
    }

    /// Counts the items before the first nil, which may differ from particle to particle. Past a gap, Luau's answer
    /// depends on how the table came to be, so that is left to the VM.
    fn count_items(&mut self, table: &Val) -> Flow<Id> {
        const REASON: &str = "it takes the length of a list that has a nil in it";
        let mut count = Id::ZERO;
        let mut unbroken = Id::TRUE;
        let mut has_gap = Id::FALSE;
        for (key, wanted) in self.item_keys(table)?.into_iter().filter(|&key| key > 0).zip(1..) {
            let missing = self.field(table, Key::Item(key))?.where_nil();
            let graph = &mut self.program.graph;
            let present = graph.not(missing);
            let broken = if key == wanted { graph.not(unbroken) } else { Id::TRUE };
            let is_past_gap = graph.and(broken, present);
            has_gap = graph.or(has_gap, is_past_gap);
            unbroken = if key == wanted { graph.and(unbroken, present) } else { Id::FALSE };
            count = graph.add(count, unbroken);
        }
        if has_gap == Id::TRUE {
            return self.refuse(REASON);
        }
        self.fall_back_if(has_gap, REASON);
        Ok(count)
    }

    /// Runs `change` on each of the rule's own tables that `table` may be.
    fn change_own(
        &mut self,
        table: &Val,
        change: &mut dyn FnMut(&mut Self, Object) -> Flow<Vec<Val>>,
    ) -> Flow<Vec<Val>> {
        self.each(table, &mut |this, table| match *table {
            Val::Local(object) => change(this, object),
            _ if table.is_table() => this.refuse("it adds to or takes from a list that is not its own"),
            _ => this.trap(),
        })
    }

    /// A place in a list as `table` takes it, or else `default`.
    fn position(&mut self, given: Option<&Val>, default: Id) -> Flow<Id> {
        let Some(given) = given.filter(|given| !matches!(given, Val::Nil)) else { return Ok(default) };
        let position = self.as_number(given)?;
        Ok(self.program.graph.unary(Unary::Trunc, position))
    }

    /// The items from 1 to the last that there may be, and then nil.
    fn own_items(&mut self, table: Object) -> Flow<Vec<Val>> {
        let keys = self.item_keys(&Val::Local(table))?;
        let count = keys.iter().filter(|&&key| key > 0).count() as i64;
        Ok((1..=count + 1).map(|key| self.state.get(table, &Member::Key(Key::Item(key)))).collect())
    }

    pub(super) fn insert(&mut self, table: &Val, position: Option<&Val>, item: &Val) -> Flow<Vec<Val>> {
        self.change_own(table, &mut |this, table| {
            let length = this.raw_length(&Val::Local(table))?;
            let end = this.program.graph.add(length, Id::ONE);
            let position = this.position(position, end)?;
            let items = this.own_items(table)?;
            let mut is_elsewhere = Id::TRUE;
            for (key, old) in (1..).zip(&items) {
                let graph = &mut this.program.graph;
                let is_here = graph.with(Binary::Equal, position, key as f64);
                let is_after = if position == end { Id::FALSE } else { graph.with(Binary::Less, position, key as f64) };
                let moved = Val::select(graph, is_after, &items[(key as usize).saturating_sub(2)], old);
                is_elsewhere = graph.select(is_here, Id::FALSE, is_elsewhere);
                this.state.set(table, Member::Key(Key::Item(key)), Val::select(graph, is_here, item, &moved));
            }
            if position != end {
                this.fall_back_if(is_elsewhere, "it inserts an item outside of its list");
            }
            Ok(Vec::new())
        })
    }

    pub(super) fn remove(&mut self, table: &Val, position: Option<&Val>) -> Flow<Vec<Val>> {
        self.change_own(table, &mut |this, table| {
            let length = this.raw_length(&Val::Local(table))?;
            let position = this.position(position, length)?;
            let graph = &mut this.program.graph;
            let [above, below] =
                [[Id::ONE, position], [position, length]].map(|[a, b]| graph.binary(Binary::LessEqual, a, b));
            let is_within = graph.and(above, below);
            this.branch(is_within, &mut |this, is_within| {
                if !is_within {
                    return Ok(Vec::new());
                }
                let removed = this.raw_index(&Val::Local(table), &Val::Num(position))?;
                for (key, pair) in (1..).zip(this.own_items(table)?.windows(2)) {
                    let graph = &mut this.program.graph;
                    let is_last = matches!(pair[1], Val::Nil);
                    let key_number = graph.constant(key as f64);
                    let moves = if is_last { Id::TRUE } else { graph.binary(Binary::LessEqual, position, key_number) };
                    this.state.set(table, Member::Key(Key::Item(key)), Val::select(graph, moves, &pair[1], &pair[0]));
                }
                Ok(vec![removed.without_nil(&mut this.program.graph)])
            })
        })
    }

    pub(super) fn unpack(&mut self, table: &Val, from: Option<&Val>, to: Option<&Val>) -> Flow<Vec<Val>> {
        self.each(table, &mut |this, table| {
            let from = this.position(from, Id::ONE)?;
            let length = match to {
                None | Some(Val::Nil) if table.is_table() => this.raw_length(table)?,
                _ if table.is_table() => Id::ZERO,
                _ => return this.trap(),
            };
            let to = this.position(to, length)?;
            let from = this.specialise(from, "the start of this unpack")?;
            let most = match *table {
                _ if this.program.graph.is_uniform(to) => this.specialise(to, "the end of this unpack")?,
                Val::Local(object) if to == length => (this.own_items(object)?.len() - 1) as f64,
                Val::Pick(..) if to == length => {
                    let [tables, from] = [this.unpicked(table)?, this.number(from)];
                    return this.unpack(&tables, Some(&from), None);
                }
                _ => return this.refuse("the number of values that it unpacks depends on the particle"),
            };
            let item = |key: i64| {
                this.spend(1)?;
                let key = this.program.graph.constant(key as f64);
                let item = this.raw_index(table, &Val::Num(key))?;
                let graph = &mut this.program.graph;
                let is_given = if graph.is_uniform(to) { Id::TRUE } else { graph.binary(Binary::LessEqual, key, to) };
                Ok(Val::select(graph, is_given, &item, &Val::Absent))
            };
            (from as i64..=most as i64).map(item).collect()
        })
    }

    /// `table.clear`.
    pub(super) fn clear(&mut self, table: &Val) -> Flow<Vec<Val>> {
        self.each(table, &mut |this, table| {
            for key in this.keys(table)? {
                let key = this.key_value(&key);
                this.raw_set(table, &key, &Val::Nil)?;
            }
            Ok(Vec::new())
        })
    }
}
