//! Reads the values that keys take, where a script makes them as it runs: colours, ranges and shapes.

use super::{
    Compiler, Flow, Key, Returned,
    val::{Host, Val},
};
use crate::ir::{Binary, Id};

impl Compiler<'_, '_> {
    /// One of a table's own fields. Those of a colour param count as its own.
    fn own(&mut self, table: &Val, key: Key) -> Flow<Val> {
        let key = self.key_value(&key);
        self.each_one(table, &mut |this, table| match table {
            Val::Host(Host::Color(_)) => this.index(table, &key),
            _ => this.raw_index(table, &key),
        })
    }

    pub(super) fn is_range(&mut self, table: &Val) -> Flow<Id> {
        let kind = self.own(table, Key::Name("kind".into()))?;
        self.raw_equal(&kind, &Val::Text("range".into()))
    }

    /// The ends of a range of colours, or one colour twice.
    pub(super) fn color_range(&mut self, value: &Val) -> Flow<[[Id; 4]; 2]> {
        let parts = self.each(value, &mut |this, value| {
            let is_range = if value.is_table() { this.is_range(value)? } else { Id::FALSE };
            this.branch(is_range, &mut |this, is_range| {
                let mut end = |number: i64| {
                    let end = if is_range { this.own(value, Key::Item(number))? } else { value.clone() };
                    this.each(&end, &mut Self::color)
                };
                Ok([end(1)?, end(2)?].concat())
            })
        })?;
        let ids = parts.iter().map(|part| self.as_number(part)).collect::<Flow<Vec<Id>>>()?;
        Ok([0, 4].map(|first| std::array::from_fn(|channel| ids[first + channel])))
    }

    fn color(&mut self, value: &Val) -> Flow<Vec<Val>> {
        if !value.is_table() {
            return self.native("parse_color", std::slice::from_ref(value));
        }
        let has_names = self.own(value, Key::Item(1))?.where_nil();
        self.branch(has_names, &mut |this, has_names| {
            let mut parts = Vec::new();
            for (number, name) in (1..).zip(["r", "g", "b", "a"]) {
                let part = this.own(value, if has_names { Key::Name(name.into()) } else { Key::Item(number) })?;
                let part = this.each_one(&part, &mut |this, part| match part {
                    Val::Nil if name == "a" => Ok(Val::Num(Id::ONE)),
                    Val::Num(_) => Ok(part.clone()),
                    _ => this.trap(),
                })?;
                let number = this.as_number(&part)?;
                let graph = &mut this.program.graph;
                let bounds =
                    [[Id::ZERO, number], [number, Id::ONE]].map(|[a, b]| graph.binary(Binary::LessEqual, a, b));
                let fits = graph.and(bounds[0], bounds[1]);
                let is_wrong = graph.not(fits);
                this.trap_if(is_wrong);
                parts.push(part);
            }
            Ok(parts)
        })
    }

    /// For a table that has one of `kinds`, the place of that and then its items. For nil, nothing.
    pub(super) fn kind_and_items(&mut self, value: &Val, kinds: &[&str]) -> Flow<Vec<Val>> {
        self.each(value, &mut |this, table| {
            if matches!(table, Val::Nil) {
                return Ok(Vec::new());
            }
            let kind = this.own(table, Key::Name("kind".into()))?;
            let place = this.each_one(&kind, &mut |this, kind| match kind {
                Val::Text(text) if let Some(place) = kinds.iter().position(|known| *known == &**text) => {
                    Ok(this.number(place as f64))
                }
                _ => this.trap(),
            })?;
            let items = (1..Returned::MOST as i64).map(|number| this.own(table, Key::Item(number)));
            std::iter::once(Ok(place)).chain(items).collect()
        })
    }
}
