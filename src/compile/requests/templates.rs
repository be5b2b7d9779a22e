//! Turns a value into a [`Template`] and the operands that fill it.

use super::Requests;
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::Template;
use crate::compile::values::{Host, Member, Val};
use crate::compile::{api::CHANNELS, tables::Tables};
use crate::ir::{Binary, Id};

/// Deepest table that is compiled. A deeper table, or a cycle, is left to the VM.
pub const DEEPEST: usize = 8;

impl Requests<'_> {
    /// The template of a copy of `value` as plain data, for the host or a child. Adds its operands to `operands`.
    pub(super) fn plain_template(
        &mut self,
        ir: &mut Builder,
        tables: &mut Tables,
        value: &Val,
        operands: &mut Vec<Id>,
        depth: usize,
    ) -> Flow<Template> {
        let mut fields = Vec::new();
        match *value {
            Val::Nil | Val::Text(_) | Val::Num(_) | Val::Bool(_) | Val::Symbol(..) => {
                return self.template(ir, tables, value, operands, 0);
            }
            Val::Formatted(_) => return ir.refuse("it builds a string for a signal or a child"),
            Val::Local(_) | Val::Captured(_) if depth < DEEPEST.min(self.api.limits().nesting) => {
                for key in tables.keys(ir, value)? {
                    let field = tables.field(ir, value, key.clone())?;
                    fields.push((key, self.plain_template(ir, tables, &field, operands, depth + 1)?));
                }
            }
            Val::Host(color @ Host::Color(_)) => {
                for name in CHANNELS {
                    let amount = self.api.field(ir, tables, color, name)?;
                    fields.push((name.into(), self.template(ir, tables, &amount, operands, 0)?));
                }
            }
            _ => return ir.refuse("the shape of what it gives to signal or play varies, or that is not plain data"),
        }
        Ok(Template::Table(fields, Box::new(Template::Nil)))
    }

    /// The template that makes `value` itself in the VM. Adds its operands to `operands`.
    pub(super) fn template(
        &mut self,
        ir: &mut Builder,
        tables: &mut Tables,
        value: &Val,
        operands: &mut Vec<Id>,
        depth: usize,
    ) -> Flow<Template> {
        ir.spend(if let Val::Text(text) = value { text.len() / 16 } else { 1 })?;
        match value {
            Val::Row(..) => operands.extend(tables.outside().address(ir, value)?),
            Val::Mixed(all) => operands.push((1..).zip(&all[1..]).fold(Id::ZERO, |tag, (number, one)| {
                let here = ir.graph().with(Binary::Mul, one.0, number.into());
                ir.graph().add(tag, here)
            })),
            Val::Formatted(_) => {}
            _ => operands.extend(value.ids()),
        }
        let mut inner = |value: &Val| self.template(ir, tables, value, operands, depth);
        Ok(match value {
            Val::Nil | Val::Absent => Template::Nil,
            Val::Text(text) => Template::Text(text.clone()),
            Val::Num(_) => Template::Number,
            Val::Bool(_) => Template::Bool,
            Val::Symbol(..) => Template::NumberedText,
            Val::Vector(_) => Template::Vector,
            Val::Row(..) => Template::Address,
            &Val::Captured(path) | &Val::Script(path, _) => Template::Outside(path),
            Val::Pick(_, paths) => Template::OneOf(paths.iter().map(|&path| Template::Outside(path)).collect()),
            Val::Mixed(all) => Template::OneOf(all.iter().map(|one| inner(&one.1)).collect::<Flow<_>>()?),
            Val::Formatted(it) => Template::Call(it.function.clone(), it.args.iter().map(inner).collect::<Flow<_>>()?),
            &Val::Local(table) if depth < DEEPEST => {
                // Each copy would be a table of its own.
                if !self.escaped.insert(table) {
                    return ir.refuse("it leaves one of its own tables in two places outside");
                }
                let keys = tables.keys(ir, value)?;
                let mut inner = |member| self.template(ir, tables, &ir.get(table, member), operands, depth + 1);
                let fields = keys.into_iter().map(|key| Ok((key.clone(), inner(Member::Key(key))?)));
                Template::Table(fields.collect::<Flow<_>>()?, Box::new(inner(Member::Metatable)?))
            }
            _ => return ir.refuse("it lets p, e, a function of its own or a deeply nested table outlive it"),
        })
    }
}
