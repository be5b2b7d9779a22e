//! What compiled code asks the simulation to do. An action reports numbers, and its request says what they mean.

use std::slice::Iter;

use super::{Key, Path, Place, Strings};
use crate::ir::{Binary, Column};
use crate::{Value, compile::syntax::Name};

/// The meaning of an action's operands.
#[derive(Debug)]
pub enum Request {
    /// The count; the particle's `x`, `y`, `u` and `strand`; then the low and high end of each value.
    Emit {
        emitter: usize,
        at_particle: bool,
        values: Vec<Column>,
    },
    /// The particle's `x`, `y`, `u` and `strand`; then the operands of the template.
    Play {
        name: String,
        at_particle: bool,
        values: Template,
        place: Place,
    },
    /// The numbers and booleans of the template, in order.
    Signal {
        name: String,
        args: Template,
        size: usize,
        place: Place,
    },
    Stop(Place),
    /// The operands of the template.
    Print {
        line: Template,
        place: Place,
    },
    /// Sets a field or an upvalue. The operands are those of the template.
    Write {
        target: Path,
        value: Template,
        place: Place,
    },
    /// Combines a field or an upvalue with each particle's share. If it `may_be_nil`, two more operands follow
    /// each share: whether the particle would write to the target if the target were nil, and what it would write.
    Fold {
        target: Path,
        op: Binary,
        may_be_nil: bool,
        place: Place,
    },
}

impl Request {
    /// Whether the request reaches into the VM or the log, and so must come in its turn among all that Lua does.
    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Print { .. } | Self::Write { .. } | Self::Fold { .. })
    }
}

/// Stands for `..` in a [`Template::Call`].
pub const CONCATENATE: &str = "..";

/// A value with holes in it, which the operands of an action fill.
#[derive(Debug)]
pub enum Template {
    Nil,
    Text(Name),
    /// A number, a boolean and a numbered string take an operand each. A vector takes three.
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
    /// The template that an operand picks. The operands of all the templates follow.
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

    /// The value of a template of plain data, such as a signal or a child is given.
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
