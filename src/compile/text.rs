//! Strings that are not known while compiling: those that go by a number, and those that are only ever handed on.

use std::rc::Rc;

use super::{
    Access, CONCATENATE, Compiler, Flow, Request, Seen, TextSource,
    val::{Formatted, Val},
};
use crate::ir::{Binary, Id, Reporting};

/// The functions of `string` whose results can wait until they are printed or stored.
pub const DEFERRED: [&str; 4] = ["string.format", "string.sub", "string.upper", "string.lower"];
const DEEPEST: usize = 16;

impl Compiler<'_, '_> {
    /// The numbers of the strings that can come from `source`.
    fn texts_from(&mut self, source: TextSource) -> Flow<Vec<u32>> {
        match self.context.heap.read(Access::Texts(source)).1 {
            Seen::Texts(Some(numbers)) => Ok(numbers),
            _ => self.refuse("it looks into a string that can be any of very many"),
        }
    }

    /// `value`, with each string that it can be as a case of its own.
    pub(super) fn spelled(&mut self, value: &Val) -> Flow<Val> {
        self.each_one(value, &mut |this, value| match *value {
            Val::Symbol(id, source) => {
                let numbers = this.texts_from(source)?;
                this.spend(numbers.len() * numbers.len() / 4)?;
                let graph = &mut this.program.graph;
                let strings = &this.context.schema.strings;
                let case =
                    |&number: &u32| (graph.with(Binary::Equal, id, number.into()), Val::Text(strings.text(number)));
                let cases: Vec<_> = numbers.iter().map(case).collect();
                let is_known = cases.iter().fold(Id::FALSE, |any, case| graph.or(any, case.0));
                let is_new = graph.not(is_known);
                this.fall_back_if(is_new, "it meets a string that it was not compiled for");
                Ok(Val::mix(&mut this.program.graph, cases))
            }
            Val::Formatted(_) => this.refuse("it builds a string, other than to print it or to leave it outside"),
            _ => Ok(value.clone()),
        })
    }

    /// The number that a string goes by.
    pub(super) fn text_number(&mut self, text: &Val) -> Flow<Id> {
        match text {
            Val::Symbol(id, _) => Ok(*id),
            Val::Text(text) if let Some(number) = self.context.schema.strings.number(text) => {
                Ok(self.program.graph.constant(number.into()))
            }
            _ => self.refuse("it compares a string that it builds, or a very long one"),
        }
    }

    /// The same, for an attribute of an emitter to hold.
    pub(super) fn held_text(&mut self, emitter: usize, text: &Val) -> Flow<Id> {
        let strings = &self.context.schema.strings;
        let is_held = match *text {
            Val::Text(ref text) => strings.hold(emitter, text).is_ok(),
            Val::Symbol(_, source) if source == TextSource::Attribute(emitter) => true,
            Val::Symbol(_, source) => strings.hold_all(emitter, &self.texts_from(source)?),
            Val::Formatted(_) => return self.refuse("it builds a string for an attribute"),
            _ => return self.trap(),
        };
        if is_held {
            self.text_number(text)
        } else {
            self.fall_back("its attributes may come to hold too many strings")
        }
    }

    /// A call whose arguments must be known to suit it.
    fn formatted(&mut self, function: &str, args: Vec<Val>) -> Flow<Val> {
        let inner = args.iter().flat_map(Val::alternatives);
        let depth =
            1 + inner.map(|one| if let Val::Formatted(call) = one.1 { call.depth } else { 0 }).max().unwrap_or(0);
        self.spend(args.len())?;
        if depth > DEEPEST {
            return self.refuse("it builds a string in too many steps");
        }
        Ok(Val::Formatted(Rc::new(Formatted { function: function.into(), args, depth })))
    }

    /// One of the [`DEFERRED`] functions.
    pub(super) fn deferred(&mut self, function: &str, known: &[Val], args: &[Val]) -> Flow<Val> {
        if let [next, rest @ ..] = args {
            return self.each_one(next, &mut |this, next| match next.type_name() {
                "table" | "function" => this.refuse("it formats a table or a function"),
                _ => this.deferred(function, &[known, std::slice::from_ref(next)].concat(), rest),
            });
        }
        if !matches!(known.first(), Some(Val::Text(_))) && function == "string.format" {
            return self.refuse("its format string varies");
        }
        let call = self.formatted(function, known.to_vec())?;
        let template = self.template(&call, &mut Vec::new(), 0)?;
        if self.context.heap.accepts(&template) { Ok(call) } else { self.trap() }
    }

    /// `..` on strings and numbers.
    pub(super) fn concatenate(&mut self, parts: &[Val]) -> Flow<Val> {
        let graph = &self.program.graph;
        let is_plain = |number: &f64| number.fract() == 0.0 && number.abs() < 1e15;
        let known = parts.iter().map(|part| match part {
            Val::Text(text) => Some(text.to_string()),
            &Val::Num(id) => graph.as_constant(id).filter(is_plain).map(|number| number.to_string()),
            _ => None,
        });
        if let Some(text) = known.collect::<Option<String>>() {
            self.spend(text.len())?;
            return Ok(Val::Text(text.into()));
        }
        let flattened = parts.iter().flat_map(|part| match part {
            Val::Formatted(call) if &*call.function == CONCATENATE => call.args.clone(),
            other => vec![other.clone()],
        });
        self.formatted(CONCATENATE, flattened.collect())
    }

    /// `tostring`. A table that has no address in the VM is only ever `for_show`.
    pub(super) fn as_text(&mut self, value: &Val, for_show: bool) -> Flow<Val> {
        self.each_one(value, &mut |this, value| match (this.metamethod(value, "__tostring")?, value) {
            (Val::Nil, Val::Num(id)) if this.program.graph.as_constant(*id).is_some() => {
                this.concatenate(std::slice::from_ref(value))
            }
            (Val::Nil, _) if value.type_name() == "string" => Ok(value.clone()),
            (Val::Nil, Val::Local(_) | Val::Host(_) | Val::Closure(_) | Val::Native(_)) => match for_show {
                true => Ok(Val::Text(value.type_name().into())),
                false => this.refuse("it makes a string of a table or a function"),
            },
            (Val::Nil, _) => this.formatted("tostring", vec![value.clone()]),
            (handler, _) => {
                let text = this.call_for_one(&handler, vec![value.clone()])?;
                this.each_one(&text, &mut |this, text| match text.type_name() {
                    "string" => Ok(text.clone()),
                    _ => this.trap(),
                })
            }
        })
    }

    pub(super) fn print(&mut self, args: &[Val]) -> Flow<()> {
        let place = self.place;
        let mut parts = Vec::new();
        for arg in args {
            parts.extend((!parts.is_empty()).then(|| Val::Text(" ".into())));
            parts.push(self.as_text(arg, true)?);
        }
        let line = self.concatenate(&parts)?;
        let mut operands = Vec::new();
        let line = self.template(&line, &mut operands, 0)?;
        self.request(Request::Print { line, place }, Id::TRUE, operands, Reporting::Limited);
        Ok(())
    }
}
