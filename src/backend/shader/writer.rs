//! Writes the statements of a program. A node's value is `v` and its number, its flag for NaN is `n`, the exact result of
//! a bitwise operation is `b`, and a double is `d`. What outlasts a pass of a loop has a `k` before that.

use std::fmt::Write;

use super::{
    language::{Language, Type},
    nan, operations,
    plan::Plan,
};
use crate::ir::{Binary, Id, LoopId, Node, Query, Scope, Ternary, Unary, Variable, surface::Sampled};

/// What differs from one kind of shader to another.
pub trait Stage {
    fn literal(&self, number: f64) -> String;

    fn uniform(&self, id: Id) -> String;

    /// One [part](crate::backend::tape::Part) of a uniform value that is wanted exactly.
    fn uniform_part(&self, id: Id, part: usize) -> String;

    /// One part of the item that a lookup picks.
    fn item(&self, writer: &Writer, lookup: Id, part: usize) -> String;

    /// The value of a node that is not uniform. It may leave plain [arithmetic](Writer::arithmetic) to the writer.
    fn expression(&self, writer: &Writer, id: Id) -> String;

    /// All the answers to a query, and what stands for them where it isn't asked.
    fn ask(&self, query: &Query, operands: &[String]) -> String;
    fn no_answers(&self) -> &'static str;

    /// A condition that is evaluated after each pass of a loop, and ends that loop whatever the program says.
    fn has_run_out(&self, id: LoopId, passes: &str) -> String;

    /// The statements that carry out an action.
    fn act(&self, writer: &Writer, number: usize) -> String;
}

pub struct Writer<'a> {
    pub plan: &'a Plan<'a>,
    pub stage: &'a dyn Stage,
    pub language: Language,
    pub source: String,
}

impl Writer<'_> {
    pub fn value(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match graph.as_constant(id) {
            Some(number) => self.stage.literal(number),
            None if graph.is_uniform(id) => self.stage.uniform(id),
            None => format!("v{}", id.index()),
        }
    }

    /// The condition under which a node is NaN, if it can be.
    pub fn is_nan(&self, id: Id) -> Option<String> {
        let graph = self.plan.graph;
        self.plan.may_be_nan[id.index()].then(|| match graph.as_constant(id) {
            Some(_) => "true".into(),
            None if graph.is_uniform(id) => format!("ms_is_nan({})", self.value(id)),
            None => format!("n{}", id.index()),
        })
    }

    fn flag(&self, id: Id) -> String {
        self.is_nan(id).unwrap_or("false".into())
    }

    /// What must also hold for some nodes to compare as numbers: nothing, or `&&` and a condition.
    pub fn ordered(&self, ids: &[Id]) -> String {
        ids.iter().filter_map(|&id| Some(format!(" && !{}", self.is_nan(id)?))).collect()
    }

    pub(super) fn bits(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match graph.as_constant(id) {
            Some(number) => format!("{}u", Binary::BitOr.apply(number, 0.0)),
            None if graph.node(id).is_bitwise() && !graph.is_uniform(id) => format!("b{}", id.index()),
            None if self.has_more_digits(id) => self.call("bits", &[&self.double(id)]),
            None => format!("ms_bits({})", self.value(id)),
        }
    }

    pub fn line(&mut self, depth: usize, text: std::fmt::Arguments) {
        _ = writeln!(self.source, "{:indent$}{text}", "", indent = 4 * depth);
    }

    pub fn define(&mut self, depth: usize, of_type: Type, name: std::fmt::Arguments, value: &str) {
        self.line(depth, format_args!("{} {name} = {value};", self.language.constant(of_type)));
    }

    /// All of the program but its stores, and its actions that are in no loop.
    pub fn body(&mut self) {
        self.scope(None, 1);
    }

    fn scope(&mut self, scope: Scope, depth: usize) {
        let Plan { graph, actions, nodes, .. } = self.plan;
        let mut actions = actions.iter().enumerate().filter(|it| scope.is_some() && it.1.scope == scope).peekable();
        let mut act_until = |writer: &mut Self, position: usize| {
            while let Some((number, _)) = actions.next_if(|action| action.1.position <= position) {
                writer.act(number, depth);
            }
        };
        for &id in nodes.get(&scope).into_iter().flatten() {
            match graph.node(id) {
                Node::Loop(..) => {
                    act_until(self, id.index());
                    self.repeat(id, depth);
                }
                Node::Query(query, operands) => self.ask(id, query, operands, depth),
                _ => self.operation(id, depth),
            }
        }
        act_until(self, usize::MAX);
    }

    pub fn act(&mut self, number: usize, depth: usize) {
        let when = self.value(self.plan.actions[number].when);
        let statements = self.stage.act(self, number);
        self.line(depth, format_args!("if ({when} != 0.0) {{ {statements} }}"));
    }

    fn ask(&mut self, id: Id, query: &Query, operands: &[Id], depth: usize) {
        let repeats = matches!(query, Query::Sample(Sampled::Map(_)));
        let operand = |&id: &Id| if repeats { self.fraction(id) } else { self.value(id) };
        let values: Vec<String> = operands[1..].iter().map(operand).collect();
        let answers = self.stage.ask(query, &values);
        let number = id.index();
        if operands[0] == Id::TRUE {
            return self.define(depth, Type::Four, format_args!("q{number}"), &answers);
        }
        let variable = self.language.variable(Type::Four);
        self.line(depth, format_args!("{variable} q{number} = {};", self.stage.no_answers()));
        self.line(depth, format_args!("if ({} != 0.0) {{ q{number} = {answers}; }}", self.value(operands[0])));
    }

    fn operation(&mut self, id: Id, depth: usize) {
        let number = id.index();
        if let Node::Binary(op, ids) = *self.plan.graph.node(id)
            && op.is_bitwise()
        {
            let [a, b] = ids.map(|operand| self.bits(operand));
            self.define(depth, Type::Bits, format_args!("b{number}"), &operations::binary(op, [&a, &b], ""));
        }
        let value = self.in_doubles(id, depth).unwrap_or_else(|| self.stage.expression(self, id));
        self.define(depth, Type::Float, format_args!("v{number}"), &value);
        if self.plan.may_be_nan[number] {
            self.define(depth, Type::Bool, format_args!("n{number}"), &self.nan_condition(id));
        }
    }

    /// The value of a node that is the same in every kind of shader.
    pub fn arithmetic(&self, id: Id) -> String {
        let graph = self.plan.graph;
        let number = id.index();
        match *graph.node(id) {
            ref node
                if self.plan.must_be_exact[number]
                    && let Some(exact) = operations::exact(node, |operand| self.value(operand)) =>
            {
                exact
            }
            Node::Unary(op @ (Unary::Sin | Unary::Cos | Unary::Tan), [a]) => operations::unary(op, &self.angle(a)),
            Node::Unary(op, [a]) => operations::unary(op, &self.value(a)),
            Node::Binary(op, _) if op.is_bitwise() => format!("ms_whole(b{number})"),
            Node::Binary(op, [a, b]) => {
                operations::binary(op, [&self.value(a), &self.value(b)], &self.ordered(&[a, b]))
            }
            Node::Ternary(Ternary::Select, ids) => {
                let [when, yes, no] = ids.map(|operand| self.value(operand));
                format!("ms_select({when} != 0.0, {yes}, {no})")
            }
            Node::Ternary(op, ids) => {
                let function = if op == Ternary::Hash { "ms_hash" } else { "ms_noise" };
                format!("{function}({})", ids.map(|operand| self.coordinate(operand).join(", ")).join(", "))
            }
            Node::Offset([near, ..]) => self.value(near),
            Node::Lookup(_) => self.stage.item(self, id, 0),
            Node::Carried(..) | Node::After(_) => format!("kv{number}"),
            ref other => unreachable!("{other:?} is not for this shader"),
        }
    }

    fn nan_condition(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match *graph.node(id) {
            Node::Carried(..) | Node::After(_) => format!("kn{}", id.index()),
            Node::Ternary(Ternary::Select, [when, yes, no]) => {
                format!("ms_either({} != 0.0, {}, {})", self.value(when), self.flag(yes), self.flag(no))
            }
            ref node => {
                let passed_on = nan::sources(node).iter().filter_map(|&source| self.is_nan(source));
                let conditions: Vec<String> = passed_on.chain(nan::cause(graph, id, |it| self.value(it))).collect();
                conditions.join(" || ")
            }
        }
    }

    /// Gives a variable of a loop the value of a node, declaring it if it `is_new`.
    fn keep(&mut self, depth: usize, variable: Id, value: Id, is_new: bool) {
        let number = variable.index();
        let declared = |of_type| if is_new { format!("{} ", self.language.variable(of_type)) } else { String::new() };
        let [float, pair, boolean] = [Type::Float, Type::Pair, Type::Bool].map(declared);
        match self.plan.is_double(variable) {
            true => self.line(depth, format_args!("{pair}kd{number} = {};", self.double(value))),
            false => self.line(depth, format_args!("{float}kv{number} = {};", self.value(value))),
        }
        if self.plan.may_be_nan[number] {
            self.line(depth, format_args!("{boolean}kn{number} = {};", self.flag(value)));
        }
    }

    fn repeat(&mut self, closed: Id, depth: usize) {
        let graph = self.plan.graph;
        let the_loop = graph.node(closed).as_loop().expect("it is a loop");
        let result = |&after: &Id| match *graph.node(after) {
            Node::After([of, value]) if of == closed => {
                Some(Variable { carried: after, initial: Id::ZERO, next: value })
            }
            _ => None,
        };
        let results = self.plan.nodes[&graph.scope(closed)].iter().filter_map(result);
        let variables: Vec<Variable> = the_loop.variables().chain(results).collect();
        variables.iter().for_each(|variable| self.keep(depth, variable.carried, variable.initial, true));
        let passes = format!("passes{}", closed.index());
        let int = self.language.variable(Type::Int);
        self.line(depth, format_args!("if ({} != 0.0) {{", self.value(the_loop.entered)));
        self.line(depth + 1, format_args!("for ({int} {passes} = 1; ; {passes}++) {{"));
        self.scope(Some(the_loop.id), depth + 2);
        variables.iter().for_each(|variable| self.keep(depth + 2, variable.carried, variable.next, false));
        let has_run_out = self.stage.has_run_out(the_loop.id, &passes);
        self.line(depth + 2, format_args!("if ({has_run_out} || {} == 0.0) {{ break; }}", self.value(the_loop.again)));
        self.line(depth + 1, format_args!("}}"));
        self.line(depth, format_args!("}}"));
    }
}
