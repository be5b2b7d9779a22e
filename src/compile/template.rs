//! Values with holes in them, which the operands of an action fill.

use std::slice::Iter;

use super::{
    Compiler, Flow, Key, Path, Strings,
    flow::Member,
    syntax::Name,
    val::{Host, Object, Val},
};
use crate::{
    Value,
    ir::{Binary, Id},
};

/// Deepest table that is compiled. Deeper ones, and cycles, are the VM's to deal with.
pub const DEEPEST: usize = 8;
/// Stands for `..` in a [`Template::Call`].
pub const CONCATENATE: &str = "..";

#[derive(Debug)]
pub enum Template {
    Nil,
    Text(Name),
    /// These three take an operand each, and a vector takes three.
    Number,
    Bool,
    NumberedText,
    Vector,
    /// A new table, with its metatable.
    Table(Vec<(Key, Template)>, Box<Template>),
    /// A value in the VM.
    Outside(Path),
    /// The table in the VM whose address is the sum of two operands.
    Address,
    /// What a function of the library returns.
    Call(Name, Vec<Template>),
    /// The one that an operand picks. The operands of all follow.
    OneOf(Vec<Template>),
}

impl Template {
    pub fn operand_count(&self) -> usize {
        let sum = |all: &[Template]| all.iter().map(Self::operand_count).sum::<usize>();
        match self {
            Self::Nil | Self::Text(_) | Self::Outside(_) => 0,
            Self::Number | Self::Bool | Self::NumberedText => 1,
            Self::Address => 2,
            Self::Vector => 3,
            Self::Table(fields, metatable) => {
                fields.iter().map(|field| field.1.operand_count()).sum::<usize>() + metatable.operand_count()
            }
            Self::Call(_, args) => sum(args),
            Self::OneOf(all) => 1 + sum(all),
        }
    }

    /// For one that [`Compiler::plain_template`] made.
    pub fn fill(&self, operands: &mut Iter<f64>, strings: &Strings) -> Value {
        let mut next = || operands.next().copied().unwrap_or_default();
        match self {
            Self::Text(text) => Value::Text(text.to_string()),
            Self::Number => Value::Number(next()),
            Self::Bool => Value::Bool(next() != 0.0),
            Self::NumberedText => Value::Text(strings.text(next() as u32).to_string()),
            Self::Table(fields, _) => {
                let is_list = !fields.is_empty() && fields.iter().zip(1..).all(|(field, n)| field.0 == Key::Item(n));
                let values = fields.iter().map(|field| field.1.fill(operands, strings));
                match is_list {
                    true => Value::List(values.collect()),
                    false => Value::map(fields.iter().map(|field| field.0.to_string()).zip(values)),
                }
            }
            _ => Value::Nil,
        }
    }
}

impl Compiler<'_, '_> {
    /// For a copy of `value` as plain data.
    pub(super) fn plain_template(&mut self, value: &Val, operands: &mut Vec<Id>, depth: usize) -> Flow<Template> {
        match value {
            Val::Nil | Val::Text(_) | Val::Num(_) | Val::Bool(_) | Val::Symbol(..) => self.template(value, operands, 0),
            Val::Formatted(_) => self.refuse("it builds a string for a signal or a child"),
            Val::Local(_) | Val::Captured(_) if depth < DEEPEST.min(self.context.limits.nesting) => {
                let mut fields = Vec::new();
                for key in self.keys(value)? {
                    let field = self.field(value, key.clone())?;
                    fields.push((key, self.plain_template(&field, operands, depth + 1)?));
                }
                Ok(Template::Table(fields, Box::new(Template::Nil)))
            }
            &Val::Host(color @ Host::Color(_)) => {
                let channel = |name: &str| {
                    let amount = self.host_field(color, name)?;
                    Ok((Key::Name(name.into()), self.template(&amount, operands, 0)?))
                };
                Ok(Template::Table(
                    ["r", "g", "b", "a"].into_iter().map(channel).collect::<Flow<_>>()?,
                    Box::new(Template::Nil),
                ))
            }
            _ => self.refuse("the shape of what it gives to signal or play varies, or that is not plain data"),
        }
    }

    /// For `value` itself, in the VM.
    pub(super) fn template(&mut self, value: &Val, operands: &mut Vec<Id>, depth: usize) -> Flow<Template> {
        self.spend(if let Val::Text(text) = value { text.len() / 16 } else { 1 })?;
        let mut taking = |ids: &[Id], template| {
            operands.extend(ids);
            template
        };
        Ok(match value {
            Val::Nil | Val::Absent => Template::Nil,
            Val::Text(text) => Template::Text(text.clone()),
            &Val::Num(id) => taking(&[id], Template::Number),
            &Val::Bool(id) => taking(&[id], Template::Bool),
            &Val::Symbol(id, _) => taking(&[id], Template::NumberedText),
            Val::Vector(parts) => taking(parts, Template::Vector),
            &Val::Captured(path) | &Val::Script(path, _) => Template::Outside(path),
            Val::Row(..) => taking(&self.address(value)?, Template::Address),
            Val::Pick(index, paths) => {
                taking(&[*index], Template::OneOf(paths.iter().map(|&path| Template::Outside(path)).collect()))
            }
            Val::Formatted(call) => Template::Call(call.function.clone(), self.templates(&call.args, operands, depth)?),
            Val::Mixed(all) => {
                let graph = &mut self.program.graph;
                let tag = (1..).zip(&all[1..]).fold(Id::ZERO, |sum, (number, one)| {
                    let here = graph.with(Binary::Mul, one.0, number.into());
                    graph.add(sum, here)
                });
                operands.push(tag);
                let values: Vec<Val> = all.iter().map(|one| one.1.clone()).collect();
                Template::OneOf(self.templates(&values, operands, depth)?)
            }
            &Val::Local(table) if depth < DEEPEST => self.table_template(table, operands, depth + 1)?,
            _ => return self.refuse("it lets p, e, a function of its own or a deeply nested table outlive it"),
        })
    }

    pub(super) fn templates(&mut self, values: &[Val], operands: &mut Vec<Id>, depth: usize) -> Flow<Vec<Template>> {
        values.iter().map(|value| self.template(value, operands, depth)).collect()
    }

    fn table_template(&mut self, table: Object, operands: &mut Vec<Id>, depth: usize) -> Flow<Template> {
        // Each copy would be a table of its own.
        if !self.escaped.insert(table) {
            return self.refuse("it leaves one of its own tables in two places outside");
        }
        let mut fields = Vec::new();
        for key in self.keys(&Val::Local(table))? {
            let field = self.state.get(table, &Member::Key(key.clone()));
            fields.push((key, self.template(&field, operands, depth)?));
        }
        let metatable = self.template(&self.state.get(table, &Member::Metatable), operands, depth)?;
        Ok(Template::Table(fields, Box::new(metatable)))
    }
}
