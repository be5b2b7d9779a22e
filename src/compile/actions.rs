//! What a rule asks of the world: births, children, signals and stopping.

use super::{
    AttributeKind, Compiler, Flow, Key, Path, Place,
    flow::Member,
    template::{DEEPEST, Template},
    val::{Host, Object, Val},
};
use crate::ir::{Binary, Column, Id, Reporting, column};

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
    /// This and the next take the operands of their template.
    Print {
        line: Template,
        place: Place,
    },
    /// Sets a field or an upvalue.
    Write {
        target: Path,
        value: Template,
        place: Place,
    },
    /// Combines a field or an upvalue with each particle's share. If it `may_be_nil`, two more follow each share:
    /// whether the particle would write to it if it were, and what.
    Fold {
        target: Path,
        op: Binary,
        may_be_nil: bool,
        place: Place,
    },
}

impl Request {
    /// Whether it reaches into the VM or the log, and so must come in its turn among all that Lua does.
    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Print { .. } | Self::Write { .. } | Self::Fold { .. })
    }
}

impl Compiler<'_, '_> {
    pub(super) fn action(&mut self, kind: &str, args: &[Val]) -> Flow<()> {
        let arg = |i: usize| args.get(i).unwrap_or(&Val::Nil);
        let at_particle = match (arg(0), kind) {
            (Val::Host(Host::Particle), "emit" | "play") => true,
            (Val::Host(Host::Instance), _) => false,
            _ => return self.trap(),
        };
        if kind == "stop" {
            self.request(Request::Stop(self.place), Id::TRUE, Vec::new(), Reporting::Limited);
            return Ok(());
        }
        let mut named = |this: &mut Self, name: &Val| {
            let Val::Text(name) = name else { return this.trap() };
            let mut act = |this: &mut Self, data: &Val| {
                match kind {
                    "emit" => this.emit(name, at_particle, arg(2), data)?,
                    "play" => this.play(name, at_particle, data)?,
                    _ => this.signal(name, data)?,
                }
                Ok(Vec::new())
            };
            this.each(arg(if kind == "emit" { 3 } else { 2 }), &mut |this, data| this.each_shape(data, &mut act))
        };
        let name = self.spelled(arg(1))?;
        self.each(&name, &mut named).map(drop)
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
        for slot in self.keys(value)?.into_iter().map(Member::Key).filter(|_| depth < DEEPEST) {
            match self.state.get(table, &slot) {
                field @ Val::Mixed(_) => return Ok(Some((table, slot, field))),
                field if let Some(inner) = self.mixed_field(&field, depth + 1)? => return Ok(Some(inner)),
                _ => {}
            }
        }
        Ok(None)
    }

    pub(super) fn request(&mut self, request: Request, when: Id, operands: Vec<Id>, reporting: Reporting) {
        let reached = self.reached();
        let when = self.program.graph.and(reached, when);
        self.program.add_action(when, operands, reporting, self.enclosing.scope);
        self.requests.push(request);
    }

    fn signal(&mut self, name: &str, data: &Val) -> Flow<()> {
        let mut operands = Vec::new();
        let args = self.plain_template(data, &mut operands, 0)?;
        let sample = args.fill(&mut [].iter(), &self.context.schema.strings);
        let Ok(size) = sample.size(self.context.limits) else { return self.trap() };
        let request = Request::Signal { name: name.to_owned(), args, size, place: self.place };
        self.request(request, Id::TRUE, operands, Reporting::Limited);
        Ok(())
    }

    /// Its name and values are checked as it is taken.
    fn play(&mut self, name: &str, at_particle: bool, data: &Val) -> Flow<()> {
        let mut operands = self.origin().to_vec();
        let values = self.plain_template(data, &mut operands, 0)?;
        let request = Request::Play { name: name.to_owned(), at_particle, values, place: self.place };
        self.request(request, Id::TRUE, operands, Reporting::Limited);
        Ok(())
    }

    fn origin(&self) -> [Id; 4] {
        [column::X, column::Y, column::U, column::STRAND].map(|column| self.state.particle.values[column])
    }

    fn emit(&mut self, name: &str, at_particle: bool, count: &Val, given: &Val) -> Flow<()> {
        let schema = self.context.schema;
        let Ok(emitter) = schema.emitter(self.context.names().scope, name) else { return self.trap() };
        let count = self.as_number(count)?;
        let mut operands = vec![count];
        operands.extend(self.origin());
        let keys = match given {
            Val::Nil => Vec::new(),
            table if table.is_table() => self.keys(table)?,
            _ => return self.trap(),
        };
        let mut values = Vec::new();
        for key in keys {
            let Key::Name(name) = &key else { return self.trap() };
            let Ok(attribute) = schema.emitters[emitter].birth_value(name) else { return self.trap() };
            let value = self.field(given, key)?;
            if attribute.column == column::COLOR {
                let [low, high] = self.color_range(&value)?;
                operands.extend((0..4).flat_map(|channel| [low[channel], high[channel]]));
                values.extend(column::COLOR..column::COLOR + 4);
                continue;
            }
            if matches!(value, Val::Local(_) | Val::Captured(_) | Val::Row(..))
                && attribute.kind == AttributeKind::Number
            {
                let is_range = self.is_range(&value)?;
                self.branch(is_range, &mut |this, is_range| if is_range { Ok(Vec::new()) } else { this.trap() })?;
                for end in 1..=2 {
                    let end = self.field(&value, Key::Item(end))?;
                    operands.push(self.as_number(&end)?);
                }
            } else {
                operands.extend([self.attribute_value(emitter, attribute.kind, &value)?; 2]);
            }
            values.push(attribute.column);
        }
        let any = self.program.graph.binary(Binary::LessEqual, Id::ONE, count);
        self.request(Request::Emit { emitter, at_particle, values }, any, operands, Reporting::Limited);
        Ok(())
    }
}
