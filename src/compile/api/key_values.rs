//! Reads the values that an emitter's keys take, where a script makes them as it runs: colours, ranges and shapes.

use super::{Api, CHANNELS};
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{Key, Returned};
use crate::compile::tables::Tables;
use crate::compile::values::{Host, Val};
use crate::ir::Id;

/// The four channels of a colour that is written as a string.
pub fn parse_color(ir: &mut Builder, tables: &mut Tables, text: &Val) -> Flow<Vec<Val>> {
    let text = tables.outside().text_cases(ir, text)?;
    ir.each(&text, |ir, text| match text {
        Val::Text(text) if let Some(color) = crate::parse_color(text) => Ok(color.map(|c| ir.number(c)).into()),
        _ => ir.trap(),
    })
}

impl Api<'_> {
    /// A table's field, without metamethods. The channels of a colour param count as fields.
    fn own_field(&self, ir: &mut Builder, tables: &mut Tables, table: &Val, key: impl Into<Key>) -> Flow<Val> {
        let key = Val::from_key(ir.graph(), &key.into());
        ir.each(table, |ir, table| match (table, &key) {
            (&Val::Host(color @ Host::Color(_)), Val::Text(name)) => self.field(ir, tables, color, name),
            (Val::Host(Host::Color(_)), _) => Ok(Val::Nil),
            _ => tables.get(ir, table, &key),
        })
    }

    /// Whether a table was made by `fx.range`.
    pub fn is_range(&self, ir: &mut Builder, tables: &mut Tables, table: &Val) -> Flow<Id> {
        let kind = self.own_field(ir, tables, table, "kind")?;
        tables.outside().raw_equal(ir, &kind, &Val::text("range"))
    }

    /// The four channels of each end of a range of colours, or of one colour twice.
    pub fn color_range(&self, ir: &mut Builder, tables: &mut Tables, value: &Val) -> Flow<Vec<Id>> {
        let channels = ir.each(value, |ir, value| {
            let is_range = if value.is_table() { self.is_range(ir, tables, value)? } else { Id::FALSE };
            ir.branch(is_range, |ir, is_range| {
                let mut end = |n: i64| {
                    let end = if is_range { self.own_field(ir, tables, value, Key::Item(n))? } else { value.clone() };
                    ir.each(&end, |ir, end| self.color(ir, tables, end))
                };
                Ok([end(1)?, end(2)?].concat())
            })
        })?;
        ir.as_numbers(&channels, 8)
    }

    fn color(&self, ir: &mut Builder, tables: &mut Tables, value: &Val) -> Flow<Vec<Val>> {
        if !value.is_table() {
            return parse_color(ir, tables, value);
        }
        let has_names = self.own_field(ir, tables, value, Key::Item(1))?.where_nil();
        ir.branch(has_names, |ir, has_names| {
            let channel = |(number, name): (i64, &str)| {
                let key = if has_names { name.into() } else { Key::Item(number) };
                let part = self.own_field(ir, tables, value, key)?;
                let amount = ir.each(&part, |ir, part| match *part {
                    Val::Nil if name == "a" => Ok(Id::ONE),
                    Val::Num(amount) => Ok(amount),
                    _ => ir.trap(),
                })?;
                let fits = ir.is_between(Id::ZERO, amount, Id::ONE);
                let is_wrong = ir.graph().not(fits);
                ir.trap_if(is_wrong);
                Ok(Val::Num(amount))
            };
            (1..).zip(CHANNELS).map(channel).collect()
        })
    }

    /// For a table whose `kind` is among `kinds`: the index of that kind, and then the table's items. For nil: nothing.
    pub fn kind_and_items(&self, ir: &mut Builder, tables: &mut Tables, value: &Val, kinds: &[&str]) -> Flow<Vec<Val>> {
        ir.each(value, |ir, table| {
            if matches!(table, Val::Nil) {
                return Ok(Vec::new());
            }
            let kind = self.own_field(ir, tables, table, "kind")?;
            let index = ir.each(&kind, |ir, kind| match kind {
                Val::Text(text) if let Some(at) = kinds.iter().position(|k| *k == &**text) => Ok(ir.number(at as f64)),
                _ => ir.trap(),
            })?;
            let items = (1..Returned::MOST as i64).map(|number| self.own_field(ir, tables, table, Key::Item(number)));
            std::iter::once(Ok(index)).chain(items).collect()
        })
    }
}
