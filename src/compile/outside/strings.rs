//! Strings that vary from particle to particle, and that compiled code holds as [numbers](crate::compile::Strings).

use super::Outside;
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{Access, Seen, TextSource};
use crate::compile::values::Val;
use crate::ir::{Binary, Id};

impl Outside<'_> {
    /// The numbers of the strings that can come from `source`.
    fn texts_from(&mut self, ir: &Builder, source: TextSource) -> Flow<Vec<u32>> {
        match self.heap.read(Access::Texts(source)).1 {
            Seen::Texts(Some(numbers)) => Ok(numbers),
            _ => ir.refuse("it looks into a string that can be any of very many"),
        }
    }

    /// `value`, with a case for each string that it can be, for code that needs to know the text.
    pub fn text_cases(&mut self, ir: &mut Builder, value: &Val) -> Flow<Val> {
        ir.each(value, |ir, value| match *value {
            Val::Symbol(id, source) => {
                let numbers = self.texts_from(ir, source)?;
                ir.spend(numbers.len().saturating_pow(2) / 4)?;
                let graph = ir.graph();
                let case = |n: u32| (graph.with(Binary::Equal, id, n.into()), Val::Text(self.strings.text(n)));
                let cases: Vec<_> = numbers.into_iter().map(case).collect();
                let is_known = cases.iter().fold(Id::FALSE, |any, case| graph.or(any, case.0));
                let is_new = graph.not(is_known);
                ir.fall_back_if(is_new, "it meets a string that it was not compiled for");
                Ok(Val::mix(ir.graph(), cases))
            }
            Val::Formatted(_) => ir.refuse("it builds a string, other than to print it or to leave it outside"),
            _ => Ok(value.clone()),
        })
    }

    /// The node that holds a string's number.
    pub(super) fn text_id(&self, ir: &mut Builder, text: &Val) -> Flow<Id> {
        match text {
            Val::Symbol(id, _) => Ok(*id),
            Val::Text(text) if let Some(number) = self.strings.number(text) => Ok(ir.graph().constant(number.into())),
            _ => ir.refuse("it compares a string that it builds, or a very long one"),
        }
    }

    /// The number of a string that an attribute of `emitter` is to hold.
    pub fn held_text(&mut self, ir: &mut Builder, emitter: usize, text: &Val) -> Flow<Id> {
        let is_held = match *text {
            Val::Text(ref text) => self.strings.hold(emitter, text).is_ok(),
            Val::Symbol(_, source) if source == TextSource::Attribute(emitter) => true,
            Val::Symbol(_, source) => self.strings.hold_all(emitter, &self.texts_from(ir, source)?),
            Val::Formatted(_) => return ir.refuse("it builds a string for an attribute"),
            _ => return ir.trap(),
        };
        if is_held { self.text_id(ir, text) } else { ir.fall_back("its attributes may come to hold too many strings") }
    }
}
