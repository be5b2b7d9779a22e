//! The evaluator: Lua's expressions, statements, calls and metamethods, run on symbolic values.
//!
//! It is the only recursive part of the compiler, since any index or operator may call a script's function. It decides
//! what the syntax means, and leaves the work to the parts that it holds and to the builder.

mod builtins;
mod calls;
mod exprs;
mod loops;
mod math;
mod metamethods;
mod natives;
mod stmts;

use super::api::{Api, PixelInputs};
use super::{requests::Requests, tables::Tables, values::Object};

const UNCLEAR_ORDER: &str = "it calls a function that changes or reads a local which the same statement is using";
/// Stands for the iterator that `ipairs` returns.
const NEXT_ITEM: &str = "the iterator of ipairs";

/// The tables and the inputs of a pixel rule are borrowed, so that the caller can ask afterwards what was used.
pub struct Evaluator<'a, 'c> {
    api: Api<'c>,
    tables: &'a mut Tables<'c>,
    requests: Requests<'c>,
    /// `Some` for a pixel rule.
    pixel: Option<&'a mut PixelInputs<'c>>,
    /// The cells of the locals that the assignment being compiled may or may not have set yet.
    half_assigned: Vec<Object>,
}
