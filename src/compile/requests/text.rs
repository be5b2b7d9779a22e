//! Strings that a rule builds. Compiled code makes no strings: it keeps the call that would make one, as a
//! [`Val::Formatted`], and the VM makes the string if it is printed or stored.

use std::rc::Rc;

use super::Requests;
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{CONCATENATE, Request};
use crate::compile::tables::Tables;
use crate::compile::values::{Formatted, Val};
use crate::ir::{Id, Reporting};

/// The functions of `string` whose results can wait until they are printed or stored.
pub const DEFERRED: [&str; 4] = ["string.format", "string.sub", "string.upper", "string.lower"];
/// Most calls that one string is built by, one within another.
const DEEPEST: usize = 16;

/// The string that `function` would make. The caller makes sure that `args` suit the function.
pub fn formatted(ir: &mut Builder, function: &str, args: Vec<Val>) -> Flow<Val> {
    let inner = args.iter().flat_map(Val::alternatives);
    let depth = 1 + inner.map(|one| if let Val::Formatted(call) = one.1 { call.depth } else { 0 }).max().unwrap_or(0);
    ir.spend(args.len())?;
    if depth > DEEPEST {
        return ir.refuse("it builds a string in too many steps");
    }
    Ok(Val::Formatted(Rc::new(Formatted { function: function.into(), args, depth })))
}

/// `..` on strings and numbers.
pub fn concatenate(ir: &mut Builder, parts: &[Val]) -> Flow<Val> {
    let is_plain = |number: &f64| number.fract() == 0.0 && number.abs() < 1e15;
    let known = parts.iter().map(|part| match part {
        Val::Text(text) => Some(text.to_string()),
        &Val::Num(id) => ir.graph().as_constant(id).filter(is_plain).map(|number| number.to_string()),
        _ => None,
    });
    if let Some(text) = known.collect::<Option<String>>() {
        return ir.spend(text.len()).map(|()| Val::Text(text.into()));
    }
    let flattened = parts.iter().flat_map(|part| match part {
        Val::Formatted(call) if &*call.function == CONCATENATE => call.args.clone(),
        other => vec![other.clone()],
    });
    formatted(ir, CONCATENATE, flattened.collect())
}

impl Requests<'_> {
    /// A call of a [`DEFERRED`] function, for each case of its arguments. Arguments before `from` are one case each.
    pub fn defer(&mut self, ir: &mut Builder, tables: &mut Tables, name: &str, args: &[Val], from: usize) -> Flow<Val> {
        if let Some(next) = args.get(from) {
            return ir.each(next, |ir, next| {
                if matches!(next.type_name(), "table" | "function") {
                    return ir.refuse("it formats a table or a function");
                }
                let args = [&args[..from], std::slice::from_ref(next), &args[from + 1..]].concat();
                self.defer(ir, tables, name, &args, from + 1)
            });
        }
        if !matches!(args.first(), Some(Val::Text(_))) && name == "string.format" {
            return ir.refuse("its format string varies");
        }
        let call = formatted(ir, name, args.to_vec())?;
        let template = self.template(ir, tables, &call, &mut Vec::new(), 0)?;
        if tables.outside().accepts(&template) { Ok(call) } else { ir.trap() }
    }

    /// Prints strings on one line, with a space between them.
    pub fn print(&mut self, ir: &mut Builder, tables: &mut Tables, texts: Vec<Val>) -> Flow<()> {
        let parts: Vec<Val> = texts.into_iter().flat_map(|text| [Val::text(" "), text]).skip(1).collect();
        let (line, mut operands) = (concatenate(ir, &parts)?, Vec::new());
        let line = self.template(ir, tables, &line, &mut operands, 0)?;
        ir.request(Request::Print { line, place: ir.place() }, Id::TRUE, operands, Reporting::Limited);
        Ok(())
    }
}
