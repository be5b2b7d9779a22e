//! Raw access to tables, without metamethods: tables that the rule made, tables in the VM, and rows of arrays.
//!
//! A table that the rule made exists only while compiling. Each of its fields is a value in the builder's state, so an
//! index that varies becomes a select among the items.

mod lists;

use std::collections::BTreeSet;

use super::builder::{Builder, Flow};
use super::interface::{Access, Key, PRELUDE, Path, Step};
use super::outside::Outside;
use super::values::{Member, Object, Val};
use crate::ir::{Binary, Id, Unary};

pub struct Tables<'a> {
    outside: Outside<'a>,
    /// The tables made while compiling that stand for params, and so can't be written.
    frozen: BTreeSet<Object>,
}

impl<'a> Tables<'a> {
    pub fn new(outside: Outside<'a>) -> Self {
        Self { outside, frozen: BTreeSet::new() }
    }

    pub fn outside(&mut self) -> &mut Outside<'a> {
        &mut self.outside
    }

    pub fn freeze(&mut self, table: Object) {
        self.frozen.insert(table);
    }

    /// Whether the rule writes no field of a table in the VM. Only such a table can be read as an array.
    pub fn is_unwritten(&mut self, ir: &mut Builder, table: Path) -> Flow<bool> {
        Ok(self.outside.written_keys(ir, table)?.is_empty())
    }

    /// The keys that a captured or local table may have, sorted.
    pub fn keys(&mut self, ir: &mut Builder, table: &Val) -> Flow<Vec<Key>> {
        let mut keys = self.unsorted_keys(ir, table)?;
        if let Val::Captured(path) = *table {
            keys.extend(self.outside.written_keys(ir, path)?);
        }
        keys.sort();
        keys.dedup();
        Ok(keys)
    }

    /// The keys as `pairs` visits them. Only the VM knows the order of added keys, unless they make a list.
    pub fn keys_in_order(&mut self, ir: &mut Builder, table: &Val) -> Flow<Vec<Key>> {
        let [known, all] = [self.unsorted_keys(ir, table)?, self.keys(ir, table)?];
        match table {
            Val::Captured(_) if known.len() == all.len() => Ok(known),
            // The order makes no difference to the `fx` functions.
            _ if ir.frame().file() == PRELUDE => Ok(all),
            _ if all.len() == 1 || all.iter().zip(1..).all(|(key, number)| *key == Key::Item(number)) => Ok(all),
            _ => ir.refuse("it uses pairs or next on a table whose keys it made, in an order that only the VM knows"),
        }
    }

    fn unsorted_keys(&mut self, ir: &mut Builder, table: &Val) -> Flow<Vec<Key>> {
        let keys = match *table {
            Val::Captured(path) => self.outside.keys(ir, path)?,
            Val::Local(object) => ir.state().keys(object),
            _ if !table.is_table() => return ir.trap(),
            _ => return ir.refuse("it needs all the fields of a table that varies"),
        };
        ir.spend(keys.len())?;
        Ok(keys)
    }

    /// The whole numbers among a table's keys, sorted.
    fn item_keys(&mut self, ir: &mut Builder, table: &Val) -> Flow<Vec<i64>> {
        let keys = self.keys(ir, table)?.into_iter();
        Ok(keys.filter_map(|key| if let Key::Item(number) = key { Some(number) } else { None }).collect())
    }

    /// The field at a key that is known while compiling, of a table that is neither mixed nor picked.
    pub fn field(&mut self, ir: &mut Builder, table: &Val, key: Key) -> Flow<Val> {
        match *table {
            Val::Captured(path) => self.outside.read(ir, Access::Field(path, key.clone()), &key),
            Val::Row(series, row) => self.outside.step_from_row(ir, series, row, Step::Field(key)),
            Val::Local(object) => Ok(ir.get(object, key)),
            _ => ir.trap(),
        }
    }

    /// The item at a number that is not known until the rule runs.
    fn item_at(&mut self, ir: &mut Builder, table: &Val, number: Id) -> Flow<Val> {
        match *table {
            Val::Row(series, row) => return self.outside.item_in_array(ir, series, row, number),
            Val::Captured(path) if self.is_unwritten(ir, path)? => {
                let (count, place) = (self.outside.count_keys(ir, path), ir.place());
                if !ir.unrolling().compiles_in(place, count) {
                    let series = self.outside.snapshot(ir, path)?;
                    return self.outside.item_in_array(ir, series, Id::ZERO, number);
                }
            }
            _ => {}
        }
        let keys = self.item_keys(ir, table)?;
        let (Some(&low), Some(&high)) = (keys.first(), keys.last()) else { return Ok(Val::Nil) };
        let items = keys.iter().map(|&key| self.field(ir, table, Key::Item(key))).collect::<Flow<Vec<_>>>()?;
        let graph = ir.graph();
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
        let item = ir.choose(index, &items)?;
        Ok(ir.item_if_found(found, &item))
    }

    /// `rawget(table, key)`.
    pub fn get(&mut self, ir: &mut Builder, table: &Val, key: &Val) -> Flow<Val> {
        let key = self.outside.text_cases(ir, key)?;
        ir.each(&key, |ir, key| {
            ir.read_each(table, |ir, table| match (key.as_key(ir.graph()), key) {
                (Some(key), _) => self.field(ir, table, key),
                (None, Val::Num(number)) => self.item_at(ir, table, *number),
                (None, Val::Nil) => Ok(Val::Nil),
                (None, _) => ir.refuse(format!("it indexes a table with a {}", key.type_name())),
            })
        })
    }

    pub fn metatable(&mut self, ir: &mut Builder, value: &Val) -> Flow<Val> {
        ir.read_each(value, |ir, value| match *value {
            Val::Captured(path) => self.outside.capture(ir, Access::Metatable(path)),
            Val::Row(series, row) => self.outside.step_from_row(ir, series, row, Step::Metatable),
            Val::Local(object) => Ok(ir.get(object, Member::Metatable)),
            _ => Ok(Val::Nil),
        })
    }

    /// A field of a value's metatable, or nil.
    pub fn metamethod(&mut self, ir: &mut Builder, value: &Val, name: &str) -> Flow<Val> {
        let metatable = self.metatable(ir, value)?;
        ir.read_each(&metatable, |ir, metatable| match metatable {
            Val::Nil => Ok(Val::Nil),
            table => self.field(ir, table, name.into()),
        })
    }

    /// `rawset(table, key, value)`, for a table and a key that are each one case.
    pub fn set(&mut self, ir: &mut Builder, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        match (table, key.as_key(ir.graph()), key) {
            (&Val::Captured(table), Some(key), _) => {
                self.outside.write(ir, Access::Field(table, key.clone()), key, value.clone())?;
            }
            (Val::Captured(_), ..) => ir.refuse("it writes to a table that is not its own, at a key that varies")?,
            (Val::Row(..), ..) => ir.refuse("it writes to an item of a list that is not its own")?,
            (Val::Local(object), ..) if self.frozen.contains(object) => ir.trap()?,
            (&Val::Local(object), Some(key), _) => ir.set(object, key, value.clone()),
            (&Val::Local(object), None, &Val::Num(number)) => {
                // Any item that is there may be written, or the item after the last. Other numbers are left to the VM.
                let mut keys = self.item_keys(ir, table)?;
                keys.push(keys.last().map_or(1, |last| last.saturating_add(1)));
                let mut elsewhere = Id::TRUE;
                for key in keys {
                    let (old, graph) = (ir.get(object, Key::Item(key)), ir.graph());
                    let here = graph.with(Binary::Equal, number, key as f64);
                    let item = Val::select(graph, here, value, &old);
                    elsewhere = graph.select(here, Id::FALSE, elsewhere);
                    ir.set(object, Key::Item(key), item);
                }
                ir.fall_back_if(elsewhere, "it writes to its own table at a number that is not next in the list");
            }
            (Val::Local(_), _, Val::Nil) => ir.trap()?,
            (Val::Local(_), ..) => ir.refuse(format!("it uses a {} as a key", key.type_name()))?,
            _ => ir.trap()?,
        }
        Ok(())
    }
}
