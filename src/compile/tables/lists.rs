//! Tables as lists: their length, and the functions of `table`.

use super::Tables;
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{Access, Key, Step};
use crate::compile::values::{Object, Val};
use crate::ir::{Binary, Id, Unary};

/// The table that `table.insert` or `table.remove` is to change, which the rule must have made.
fn own_list(ir: &mut Builder, table: &Val) -> Flow<Object> {
    match *table {
        Val::Local(object) => Ok(object),
        _ if table.is_table() => ir.refuse("it adds to or takes from a list that is not its own"),
        _ => ir.trap(),
    }
}

/// A position in a list as the functions of `table` take it, or `default` for nil.
fn position(ir: &mut Builder, given: &Val, default: Id) -> Flow<Id> {
    if matches!(given, Val::Nil) {
        return Ok(default);
    }
    ir.as_number(given).map(|position| ir.graph().unary(Unary::Trunc, position))
}

impl Tables<'_> {
    /// `rawlen(value)`.
    pub fn length(&mut self, ir: &mut Builder, value: &Val) -> Flow<Id> {
        // Picked tables are usually all of one length, and a loop over the picked table is then unrolled.
        let picked = value.alternatives().iter().any(|one| matches!(one.1, Val::Pick(..)));
        let value = self.outside.text_cases(ir, value)?;
        let length = ir.read_each(&value, |ir, value| match *value {
            Val::Text(ref text) => Ok(ir.number(text.len() as f64)),
            Val::Captured(path) if self.is_unwritten(ir, path)? => {
                let length = self.outside.capture_number(ir, Access::Length(path))?;
                match picked {
                    true => ir.specialise(length, "the length of this table").map(|length| ir.number(length)),
                    false => Ok(Val::Num(length)),
                }
            }
            Val::Row(series, row) => self.outside.step_from_row(ir, series, row, Step::Length),
            Val::Local(_) | Val::Captured(_) => self.count_items(ir, value).map(Val::Num),
            _ => ir.fail_on(&[value], || format!("{} has no length", value.kind())),
        })?;
        ir.as_number(&length)
    }

    /// Counts the items before the first nil, which may differ from particle to particle. Past a gap, Luau's answer
    /// depends on how the table came to be, so a list with a gap is left to the VM.
    fn count_items(&mut self, ir: &mut Builder, table: &Val) -> Flow<Id> {
        const REASON: &str = "it takes the length of a list that has a nil in it";
        let (mut count, mut unbroken, mut has_gap) = (Id::ZERO, Id::TRUE, Id::FALSE);
        for (key, wanted) in self.item_keys(ir, table)?.into_iter().filter(|&key| key > 0).zip(1..) {
            let (missing, graph) = (self.field(ir, table, Key::Item(key))?.where_nil(), ir.graph());
            let present = graph.not(missing);
            let broken = if key == wanted { graph.not(unbroken) } else { Id::TRUE };
            let is_past_gap = graph.and(broken, present);
            has_gap = graph.or(has_gap, is_past_gap);
            unbroken = if key == wanted { graph.and(unbroken, present) } else { Id::FALSE };
            count = graph.add(count, unbroken);
        }
        if has_gap == Id::TRUE {
            return ir.refuse(REASON);
        }
        ir.fall_back_if(has_gap, REASON);
        Ok(count)
    }

    /// The items from 1 to the last that there may be, and then nil.
    fn own_items(&mut self, ir: &mut Builder, table: Object) -> Flow<Vec<Val>> {
        let count = self.item_keys(ir, &Val::Local(table))?.iter().filter(|&&key| key > 0).count() as i64;
        Ok((1..=count + 1).map(|key| ir.get(table, Key::Item(key))).collect())
    }

    /// `table.insert`. If `at` is nil, the item goes at the end.
    pub fn insert(&mut self, ir: &mut Builder, table: &Val, at: &Val, item: &Val) -> Flow<Vec<Val>> {
        ir.each(table, |ir, table| {
            let (list, length) = (own_list(ir, table)?, self.length(ir, table)?);
            let end = ir.graph().add(length, Id::ONE);
            let (position, items) = (position(ir, at, end)?, self.own_items(ir, list)?);
            let mut is_elsewhere = Id::TRUE;
            for (key, old) in (1..).zip(&items) {
                let graph = ir.graph();
                let is_here = graph.with(Binary::Equal, position, key as f64);
                let is_after = if position == end { Id::FALSE } else { graph.with(Binary::Less, position, key as f64) };
                let moved = Val::select(graph, is_after, &items[(key as usize).saturating_sub(2)], old);
                is_elsewhere = graph.select(is_here, Id::FALSE, is_elsewhere);
                let new = Val::select(graph, is_here, item, &moved);
                ir.set(list, Key::Item(key), new);
            }
            if position != end {
                ir.fall_back_if(is_elsewhere, "it inserts an item outside of its list");
            }
            Ok(Vec::new())
        })
    }

    /// `table.remove`.
    pub fn remove(&mut self, ir: &mut Builder, table: &Val, at: &Val) -> Flow<Vec<Val>> {
        ir.each(table, |ir, table| {
            let (list, length) = (own_list(ir, table)?, self.length(ir, table)?);
            let position = position(ir, at, length)?;
            let is_within = ir.is_between(Id::ONE, position, length);
            ir.branch(is_within, |ir, is_within| {
                if !is_within {
                    return Ok(Vec::new());
                }
                let removed = self.get(ir, table, &Val::Num(position))?;
                for (key, pair) in (1..).zip(self.own_items(ir, list)?.windows(2)) {
                    let (graph, is_last) = (ir.graph(), matches!(pair[1], Val::Nil));
                    let key_number = graph.constant(key as f64);
                    let moves = if is_last { Id::TRUE } else { graph.binary(Binary::LessEqual, position, key_number) };
                    let new = Val::select(graph, moves, &pair[1], &pair[0]);
                    ir.set(list, Key::Item(key), new);
                }
                Ok(vec![removed.without_nil(ir.graph())])
            })
        })
    }

    /// `table.unpack`.
    pub fn unpack(&mut self, ir: &mut Builder, table: &Val, from: &Val, to: &Val) -> Flow<Vec<Val>> {
        ir.each(table, |ir, table| {
            let from = position(ir, from, Id::ONE)?;
            let length = match to {
                _ if !table.is_table() => return ir.trap(),
                Val::Nil => self.length(ir, table)?,
                _ => Id::ZERO,
            };
            let to = position(ir, to, length)?;
            let from = ir.specialise(from, "the start of this unpack")?;
            let most = match *table {
                _ if ir.graph().is_uniform(to) => ir.specialise(to, "the end of this unpack")?,
                Val::Local(object) if to == length => (self.own_items(ir, object)?.len() - 1) as f64,
                Val::Pick(..) if to == length => {
                    let [tables, from] = [ir.table_cases(table)?, ir.number(from)];
                    return self.unpack(ir, &tables, &from, &Val::Nil);
                }
                _ => return ir.refuse("the number of values that it unpacks depends on the particle"),
            };
            let item = |key: i64| {
                ir.spend(1)?;
                let key = ir.graph().constant(key as f64);
                let (item, graph) = (self.get(ir, table, &Val::Num(key))?, ir.graph());
                let is_given = if graph.is_uniform(to) { Id::TRUE } else { graph.binary(Binary::LessEqual, key, to) };
                Ok(Val::select(graph, is_given, &item, &Val::Absent))
            };
            (from as i64..=most as i64).map(item).collect()
        })
    }

    /// `table.clear`.
    pub fn clear(&mut self, ir: &mut Builder, table: &Val) -> Flow<()> {
        ir.each(table, |ir, table| {
            self.keys(ir, table)?.iter().try_for_each(|key| {
                let key = Val::from_key(ir.graph(), key);
                self.set(ir, table, &key, &Val::Nil)
            })
        })
    }
}
