//! What a rule asks of the world: births, signals and stopping.

use super::{
    Compiler, Flow, Key,
    flow::Member,
    val::{Host, Object, Val},
};
use crate::{
    Value,
    ir::{Binary, Column, Id, column},
};

/// Deepest table compiled as a signal's arguments. Deeper ones, and cycles, are the VM's to deal with.
const DEEPEST_ARGS: usize = 8;

/// The meaning of an action's operands.
#[derive(Debug)]
pub enum Request {
    /// The count; the particle's `x`, `y`, `u` and `strand`; then the low and high end of each value.
    Emit {
        emitter: usize,
        at_particle: bool,
        values: Vec<Column>,
    },
    /// The numbers and booleans of the template, in order.
    Signal {
        name: String,
        args: Template,
        size: usize,
    },
    Stop,
}

/// Plain data with holes in it.
#[derive(Debug)]
pub enum Template {
    Fixed(Value),
    Number,
    Bool,
    List(Vec<Template>),
    Map(Vec<(String, Template)>),
}

impl Template {
    pub fn fill(&self, operands: &mut std::slice::Iter<f64>) -> Value {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Number => Value::Number(operands.next().copied().unwrap_or_default()),
            Self::Bool => Value::Bool(operands.next() != Some(&0.0)),
            Self::List(items) => Value::List(items.iter().map(|item| item.fill(operands)).collect()),
            Self::Map(fields) => Value::map(fields.iter().map(|(key, field)| (key.clone(), field.fill(operands)))),
        }
    }
}

impl Compiler<'_, '_> {
    pub(super) fn action(&mut self, kind: &str, args: &[Val]) -> Flow<()> {
        let arg = |i: usize| args.get(i).unwrap_or(&Val::Nil);
        let at_particle = match (arg(0), kind) {
            (Val::Host(Host::Particle), "emit") => true,
            (Val::Host(Host::Instance), _) => false,
            _ => return self.trap(),
        };
        if kind == "stop" {
            self.request(Request::Stop, Id::TRUE, Vec::new());
            return Ok(());
        }
        let mut named = |this: &mut Self, name: &Val| {
            let Val::Text(name) = name else { return this.trap() };
            let mut act = |this: &mut Self, data: &Val| {
                if kind == "emit" {
                    this.emit(name, at_particle, arg(2), data)?;
                } else {
                    let mut operands = Vec::new();
                    let args = this.template(data, &mut operands, 0)?;
                    let Ok(size) = args.fill(&mut [].iter()).size(this.context.limits) else { return this.trap() };
                    this.request(Request::Signal { name: name.to_string(), args, size }, Id::TRUE, operands);
                }
                Ok(Vec::new())
            };
            this.each(arg(if kind == "emit" { 3 } else { 2 }), &mut |this, data| this.each_shape(data, &mut act))
        };
        self.each(arg(1), &mut named).map(drop)
    }

    /// Runs `act` once for each shape that `data` may have: a field that may be a number or nil makes two.
    fn each_shape(&mut self, data: &Val, act: &mut dyn FnMut(&mut Self, &Val) -> Flow<Vec<Val>>) -> Flow<Vec<Val>> {
        let Some((table, slot, field)) = self.mixed_field(data, 0)? else { return act(self, data) };
        self.each(&field, &mut |this, one| {
            this.state.set(table, slot.clone(), one.clone());
            this.each_shape(data, act)
        })
    }

    fn mixed_field(&mut self, value: &Val, depth: usize) -> Flow<Option<(Object, Member, Val)>> {
        let &Val::Local(table) = value else { return Ok(None) };
        for slot in self.keys(value)?.into_iter().map(Member::Key).filter(|_| depth < DEEPEST_ARGS) {
            match self.state.get(table, &slot) {
                field @ Val::Mixed(_) => return Ok(Some((table, slot, field))),
                field if let Some(inner) = self.mixed_field(&field, depth + 1)? => return Ok(Some(inner)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn request(&mut self, request: Request, when: Id, operands: Vec<Id>) {
        let reached = self.reached();
        let when = self.program.graph.and(reached, when);
        self.program.add_action(when, operands, crate::ir::Reporting::Limited, None);
        self.requests.push(request);
    }

    fn emit(&mut self, name: &str, at_particle: bool, count: &Val, given: &Val) -> Flow<()> {
        let schema = self.context.schema;
        let Ok(emitter) = schema.emitter(name) else { return self.trap() };
        let count = self.as_number(count)?;
        let mut operands = vec![count];
        operands.extend([column::X, column::Y, column::U, column::STRAND].map(|c| self.state.particle.values[c]));
        let keys = match given {
            Val::Nil => Vec::new(),
            table if table.is_table() => self.keys(table)?,
            _ => return self.trap(),
        };
        let mut values = Vec::new();
        for key in keys {
            let Key::Name(name) = &key else { return self.trap() };
            let Ok((column, is_bool)) = schema.emitters[emitter].birth_value(name) else { return self.trap() };
            let value = self.field(given, key)?;
            if matches!(value, Val::Local(_) | Val::Captured(_)) && !is_bool {
                let kind = self.field(&value, Key::Name("kind".into()))?;
                if !kind.same(&Val::Text("range".into())) {
                    return self.trap();
                }
                for end in 1..=2 {
                    let end = self.field(&value, Key::Item(end))?;
                    operands.push(self.as_number(&end)?);
                }
            } else {
                operands.extend([self.attribute_value(&value, is_bool)?; 2]);
            }
            values.push(column);
        }
        let any = self.program.graph.binary(Binary::LessEqual, Id::ONE, count);
        self.request(Request::Emit { emitter, at_particle, values }, any, operands);
        Ok(())
    }

    fn template(&mut self, value: &Val, operands: &mut Vec<Id>, depth: usize) -> Flow<Template> {
        self.spend(if let Val::Text(text) = value { text.len() / 16 } else { 1 })?;
        Ok(match value {
            Val::Nil => Template::Fixed(Value::Nil),
            Val::Text(text) => Template::Fixed(Value::Text(text.to_string())),
            Val::Num(id) | Val::Bool(id) => {
                operands.push(*id);
                if matches!(value, Val::Num(_)) { Template::Number } else { Template::Bool }
            }
            Val::Local(_) | Val::Captured(_) if depth < DEEPEST_ARGS => {
                let keys = self.keys(value)?;
                let is_list = !keys.is_empty() && keys.iter().zip(1..).all(|(key, n)| *key == Key::Item(n));
                let mut fields = Vec::new();
                for key in keys {
                    let field = self.field(value, key.clone())?;
                    let name = match key {
                        Key::Item(n) => n.to_string(),
                        Key::Name(name) => name.to_string(),
                    };
                    fields.push((name, self.template(&field, operands, depth + 1)?));
                }
                if is_list { Template::List(fields.into_iter().map(|f| f.1).collect()) } else { Template::Map(fields) }
            }
            _ => return self.refuse("the shape of this signal's arguments varies, or they are not plain data"),
        })
    }
}
