//! What a rule asks of the world: births, children, signals, stopping, printing, and writes to the VM.
//!
//! Compiled code can do none of these itself. Each becomes an action of the program, which reports some numbers for a
//! particle, and a [`Request`], which tells the simulation what those numbers mean.

mod templates;
mod text;

use std::collections::BTreeSet;

use self::templates::DEEPEST;
pub use self::text::{DEFERRED, concatenate, formatted};
use super::api::{Api, to_column};
use super::builder::{Builder, Flow};
use super::interface::{AttributeKind, Key, Request};
use super::tables::Tables;
use super::values::{Host, Object, Val, arg};

use crate::ir::{Binary, Id, Reporting, column};

pub struct Requests<'a> {
    api: Api<'a>,
    /// The rule's own tables that it has left in the VM.
    escaped: BTreeSet<Object>,
}

/// One case of a call of `emit`, `play` or `signal`.
#[derive(Clone, Copy)]
struct Call<'a> {
    /// Whether the method is called on `p`, and not on `e`.
    at_particle: bool,
    name: &'a str,
    /// The table of values, or a signal's argument.
    data: &'a Val,
}

/// The operands that say where a particle is, for the births or the child that it asks for.
fn origin(ir: &mut Builder) -> [Id; 4] {
    [column::X, column::Y, column::U, column::STRAND].map(|column| ir.state().particle.values[column])
}

/// Runs `act` once for each shape that `data` may have: a field that may be a number or nil makes two shapes.
fn each_shape(
    ir: &mut Builder,
    tables: &mut Tables,
    data: &Val,
    act: &mut dyn FnMut(&mut Builder, &mut Tables) -> Flow<()>,
) -> Flow<()> {
    let Some((table, key)) = mixed_field(ir, tables, data, 0)? else { return act(ir, tables) };
    ir.each(&ir.get(table, key.clone()), |ir, case| {
        ir.set(table, key.clone(), case.clone());
        each_shape(ir, tables, data, act)
    })
}

/// The first field, at any depth in a table of the rule's own, that has values of several kinds.
fn mixed_field(ir: &mut Builder, tables: &mut Tables, value: &Val, depth: usize) -> Flow<Option<(Object, Key)>> {
    let &Val::Local(table) = value else { return Ok(None) };
    for key in tables.keys(ir, value)?.into_iter().filter(|_| depth < DEEPEST) {
        match ir.get(table, key.clone()) {
            Val::Mixed(_) => return Ok(Some((table, key))),
            field if let Some(inner) = mixed_field(ir, tables, &field, depth + 1)? => return Ok(Some(inner)),
            _ => {}
        }
    }
    Ok(None)
}

impl<'a> Requests<'a> {
    pub fn new(api: Api<'a>) -> Self {
        Self { api, escaped: BTreeSet::new() }
    }

    /// A call of `emit`, `play`, `signal` or `stop`, as a method of `p` or `e`.
    pub fn call(&mut self, ir: &mut Builder, tables: &mut Tables, method: &str, args: &[Val]) -> Flow<()> {
        match (arg(args, 0), method) {
            (Val::Host(Host::Instance), "stop") => {
                ir.request(Request::Stop(ir.place()), Id::TRUE, Vec::new(), Reporting::Limited);
                return Ok(());
            }
            (Val::Host(Host::Particle), "emit" | "play") | (Val::Host(Host::Instance), _) => {}
            _ => return ir.trap(),
        }
        let name = tables.outside().text_cases(ir, arg(args, 1))?;
        ir.each(&name, |ir, name| {
            let Val::Text(name) = name else { return ir.trap() };
            ir.each(arg(args, if method == "emit" { 3 } else { 2 }), |ir, data| {
                let call = Call { at_particle: matches!(args[0], Val::Host(Host::Particle)), name, data };
                each_shape(ir, tables, data, &mut |ir, tables| match method {
                    "emit" => self.emit(ir, tables, call, arg(args, 2)),
                    "play" => self.play(ir, tables, call),
                    _ => self.signal(ir, tables, call),
                })
            })
        })
    }

    fn signal(&mut self, ir: &mut Builder, tables: &mut Tables, Call { name, data, .. }: Call) -> Flow<()> {
        let mut operands = Vec::new();
        let args = self.plain_template(ir, tables, data, &mut operands, 0)?;
        let sample = args.fill(&mut [].iter(), &self.api.schema().strings);
        let Ok(size) = sample.size(self.api.limits()) else {
            return ir.trap();
        };
        let request = Request::Signal { name: name.to_owned(), args, size, place: ir.place() };
        ir.request(request, Id::TRUE, operands, Reporting::Limited);
        Ok(())
    }

    /// The child's name and values are checked when the request is carried out.
    fn play(&mut self, ir: &mut Builder, tables: &mut Tables, Call { at_particle, name, data }: Call) -> Flow<()> {
        let mut operands = origin(ir).to_vec();
        let values = self.plain_template(ir, tables, data, &mut operands, 0)?;
        let request = Request::Play { name: name.to_owned(), at_particle, values, place: ir.place() };
        ir.request(request, Id::TRUE, operands, Reporting::Limited);
        Ok(())
    }

    fn emit(&self, ir: &mut Builder, tables: &mut Tables, call: Call, count: &Val) -> Flow<()> {
        let (schema, Call { at_particle, name, data }) = (self.api.schema(), call);
        let Ok(emitter) = schema.emitter(self.api.names().scope, name) else { return ir.trap() };
        let count = ir.as_number(count)?;
        let (mut operands, mut values) = ([&[count], &origin(ir)[..]].concat(), Vec::new());
        for key in if matches!(data, Val::Nil) { Vec::new() } else { tables.keys(ir, data)? } {
            let Key::Name(name) = &key else { return ir.trap() };
            let Ok(attribute) = schema.emitters[emitter].birth_value(name) else { return ir.trap() };
            let value = tables.field(ir, data, key)?;
            if attribute.column == column::COLOR {
                let ends = self.api.color_range(ir, tables, &value)?;
                operands.extend((0..4).flat_map(|channel| [ends[channel], ends[4 + channel]]));
                values.extend(column::COLOR..column::COLOR + 4);
                continue;
            }
            if let (Val::Local(_) | Val::Captured(_) | Val::Row(..), AttributeKind::Number) = (&value, attribute.kind) {
                let is_range = self.api.is_range(ir, tables, &value)?;
                ir.assert(is_range)?;
                for end in 1..=2 {
                    let end = tables.field(ir, &value, Key::Item(end))?;
                    operands.push(ir.as_number(&end)?);
                }
            } else {
                operands.extend([to_column(ir, tables, emitter, attribute.kind, &value)?; 2]);
            }
            values.push(attribute.column);
        }
        let any = ir.graph().binary(Binary::LessEqual, Id::ONE, count);
        ir.request(Request::Emit { emitter, at_particle, values }, any, operands, Reporting::Limited);
        Ok(())
    }

    /// Adds the actions that leave each field and upvalue that the rule writes as Lua would leave it.
    pub fn write_back(&mut self, ir: &mut Builder, tables: &mut Tables) -> Flow<()> {
        for (number, target) in tables.outside().locations().iter().map(|it| it.path).enumerate().collect::<Vec<_>>() {
            let written = tables.outside().close_location(ir, number)?;
            if !matches!(written, Val::Absent) {
                let when = ir.graph().not(written.where_absent());
                let (written, mut operands) = (written.without_absent(ir.graph()), Vec::new());
                let value = self.template(ir, tables, &written, &mut operands, 0)?;
                ir.request(Request::Write { target, value, place: ir.place() }, when, operands, Reporting::Last);
            }
        }
        tables.outside().close_folds(ir)
    }
}
