//! Writes the statements of a program. A node's value is `v` and its number, its flag for NaN is `n`, and the exact
//! result of a bitwise operation is `b`. What outlasts a pass of a loop has a `k` before that.

use std::fmt::Write;

use super::{
    language::{Language, Type, literal},
    nan, operations,
    plan::Plan,
    row::Row,
};
use crate::ir::{Binary, Id, Node, Query, Scope, Ternary, Variable};

/// A shader's loops stop after this many passes in all, whatever the program says.
const MOST_PASSES: usize = 1 << 15;

/// What differs from one kind of shader to another.
pub trait Stage {
    /// A [given](Node::Given) number.
    fn given(&self, index: usize) -> String;

    /// The four answers to a query.
    fn ask(&self, query: &Query, operands: &[String]) -> String;
}

pub struct Writer<'a> {
    pub plan: &'a Plan<'a>,
    pub row: &'a Row,
    pub stage: &'a dyn Stage,
    pub language: Language,
    pub source: String,
}

fn is_word(number: f64) -> bool {
    number.fract() == 0.0 && (1.0..=u32::MAX.into()).contains(&number)
}

impl Writer<'_> {
    pub fn value(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match graph.as_constant(id) {
            Some(number) => literal(number),
            None if graph.is_uniform(id) => Self::in_row(self.row.offsets[&id]),
            None => format!("v{}", id.index()),
        }
    }

    fn in_row(offset: usize) -> String {
        format!("u{}[{}]", offset / 4, offset % 4)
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

    fn bits(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match graph.as_constant(id) {
            Some(number) => format!("{}u", Binary::BitOr.apply(number, 0.0)),
            None if graph.node(id).is_bitwise() && !graph.is_uniform(id) => format!("b{}", id.index()),
            None => format!("ms_bits({})", self.value(id)),
        }
    }

    fn line(&mut self, depth: usize, text: std::fmt::Arguments) {
        _ = writeln!(self.source, "{:indent$}{text}", "", indent = 4 * depth);
    }

    fn define(&mut self, depth: usize, of_type: Type, name: std::fmt::Arguments, value: &str) {
        self.line(depth, format_args!("{} {name} = {value};", self.language.constant(of_type)));
    }

    /// All of the program. `first` is where its row starts among the frame's numbers, in fours.
    pub fn body(&mut self, first: &str) {
        if self.row.width() > 0 {
            self.define(1, Type::Int, format_args!("row"), first);
        }
        let arrays = self.row.width() - 3 * self.row.arrays.len()..self.row.width();
        let mut fours: Vec<usize> = (0..self.plan.uniforms.len()).chain(arrays).map(|offset| offset / 4).collect();
        fours.dedup();
        for four in fours {
            self.define(1, Type::Four, format_args!("u{four}"), &format!("moonspark_uniforms(row + {four})"));
        }
        self.line(1, format_args!("{} passes = 0;", self.language.variable(Type::Int)));
        self.scope(None, 1);
    }

    fn scope(&mut self, scope: Scope, depth: usize) {
        let graph = self.plan.graph;
        for &id in self.plan.nodes.get(&scope).into_iter().flatten() {
            match graph.node(id) {
                Node::Loop(..) => self.repeat(id, depth),
                Node::Query(query, operands) => self.ask(id, query, operands, depth),
                _ => self.operation(id, depth),
            }
        }
    }

    /// Its answers are 0 where it isn't asked.
    fn ask(&mut self, id: Id, query: &Query, operands: &[Id], depth: usize) {
        let values: Vec<String> = operands[1..].iter().map(|&operand| self.value(operand)).collect();
        let answers = self.stage.ask(query, &values);
        let number = id.index();
        if operands[0] == Id::TRUE {
            return self.define(depth, Type::Four, format_args!("q{number}"), &answers);
        }
        self.line(depth, format_args!("{} q{number} = vec4(0.0);", self.language.variable(Type::Four)));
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
        self.define(depth, Type::Float, format_args!("v{number}"), &self.expression(id));
        if self.plan.may_be_nan[number] {
            self.define(depth, Type::Bool, format_args!("n{number}"), &self.nan_condition(id));
        }
    }

    fn expression(&self, id: Id) -> String {
        let number = id.index();
        match *self.plan.graph.node(id) {
            Node::Unary(op, [a]) => operations::unary(op, &self.value(a)),
            Node::Binary(op, _) if op.is_bitwise() => format!("ms_whole(b{number})"),
            // A float has too few digits for all 32 bits.
            Node::Binary(Binary::Mod | Binary::Fmod, [a, b])
                if self.plan.graph.node(a).is_bitwise() && self.plan.graph.as_constant(b).is_some_and(is_word) =>
            {
                format!("ms_whole({} % {})", self.bits(a), self.bits(b))
            }
            Node::Binary(op, [a, b]) => {
                let ordered: String =
                    [a, b].iter().filter_map(|&it| Some(format!(" && !{}", self.is_nan(it)?))).collect();
                operations::binary(op, [&self.value(a), &self.value(b)], &ordered)
            }
            Node::Ternary(op, ids) => {
                let [a, b, c] = ids.map(|operand| self.value(operand));
                match op {
                    Ternary::Select => format!("ms_select({a} != 0.0, {b}, {c})"),
                    Ternary::Hash => format!("ms_hash({a}, {b}, {c})"),
                    Ternary::Noise => format!("ms_noise({a}, {b}, {c})"),
                }
            }
            Node::Lookup(ref ids) => {
                let [first, last] = [self.row.offsets[&id], ids.len() - 2];
                format!("ms_item(4 * row + {first}, ms_index({}), {last})", self.value(ids[0]))
            }
            Node::Item { array, word, row: [row] } => {
                let offset = self.row.array_offset(array);
                let [start, width, last] = [0, 1, 2].map(|part| format!("ms_index({})", Self::in_row(offset + part)));
                format!("ms_item({start}, ms_index({}) * {width} + {word}, {last})", self.value(row))
            }
            Node::Carried(..) | Node::After(_) => format!("kv{number}"),
            Node::Answer([asked], answer) => format!("q{}[{answer}]", asked.index()),
            Node::Given(index, _) => self.stage.given(index as usize),
            ref other => unreachable!("{other:?} is not for a shader"),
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
        let [float, boolean] = [Type::Float, Type::Bool].map(declared);
        self.line(depth, format_args!("{float}kv{number} = {};", self.value(value)));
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
        self.line(depth, format_args!("if ({} != 0.0) {{", self.value(the_loop.entered)));
        self.line(depth + 1, format_args!("while (true) {{"));
        self.scope(Some(the_loop.id), depth + 2);
        variables.iter().for_each(|variable| self.keep(depth + 2, variable.carried, variable.next, false));
        self.line(depth + 2, format_args!("passes += 1;"));
        let again = self.value(the_loop.again);
        self.line(depth + 2, format_args!("if ({again} == 0.0 || (passes >= {MOST_PASSES})) {{ break; }}"));
        self.line(depth + 1, format_args!("}}"));
        self.line(depth, format_args!("}}"));
    }
}
