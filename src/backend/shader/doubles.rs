//! Writes what the CPU computes in doubles. A pass that needs [true doubles](super::plan::Plan::has_true_doubles) calls
//! `doubles.wgsl`. Any other shader has a pair of floats for each double, and calls `pairs.wgsl` or `pairs.glsl`.

use super::{language::Type, writer::Writer};
use crate::{
    backend::tape::Part,
    ir::{Binary, Id, Node, Ternary, Unary},
};

fn is_word(number: f64) -> bool {
    number.fract() == 0.0 && (1.0..=u32::MAX.into()).contains(&number)
}

impl Writer<'_> {
    /// Whether there is a double for a node that is no constant.
    pub(super) fn has_more_digits(&self, id: Id) -> bool {
        let graph = self.plan.graph;
        self.plan.is_double(id) || graph.is_uniform(id) && self.plan.precision.is_wanted_exactly(graph, id)
    }

    /// A call of one of the functions that doubles and pairs both have.
    pub(super) fn call(&self, function: &str, arguments: &[&str]) -> String {
        let form = if self.plan.has_true_doubles { "double" } else { "pair" };
        format!("ms_{form}_{function}({})", arguments.join(", "))
    }

    /// The double that is the sum of some [parts](Part).
    fn sum_of(&self, part: impl Fn(usize) -> String) -> String {
        match self.plan.has_true_doubles {
            true => format!("ms_double(vec3f({}, {}, {}))", part(0), part(1), part(2)),
            false => format!("vec2({}, {})", part(0), part(1)),
        }
    }

    fn is_bits(&self, id: Id) -> bool {
        self.plan.graph.node(id).is_bitwise() && !self.plan.graph.is_uniform(id)
    }

    pub(super) fn double(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match graph.as_constant(id) {
            Some(number) if number.is_finite() && self.plan.has_true_doubles => format!("({number:e}lf)"),
            Some(number) if (number as f32).is_finite() => {
                self.sum_of(|part| self.stage.literal(Part::split(number)[part].into()))
            }
            None if self.plan.is_double(id) => format!("d{}", id.index()),
            None if self.has_more_digits(id) => self.sum_of(|part| self.stage.uniform_part(id, part)),
            None if self.is_bits(id) => self.call("of_bits", &[&self.bits(id)]),
            _ => self.call("of_float", &[&self.value(id)]),
        }
    }

    /// A node's value as a pair of floats, whatever form the shader's doubles have.
    pub(super) fn pair(&self, id: Id) -> String {
        if self.plan.has_true_doubles { self.call("pair", &[&self.double(id)]) } else { self.double(id) }
    }

    /// A node's value as an angle. A double loses its whole turns before it is rounded.
    pub(super) fn angle(&self, id: Id) -> String {
        if self.plan.is_double(id) { format!("ms_pair_angle({})", self.pair(id)) } else { self.value(id) }
    }

    /// A node's value as a place in something that repeats. A double loses its whole part before it is rounded.
    pub(super) fn fraction(&self, id: Id) -> String {
        if self.plan.is_double(id) { format!("ms_pair_fraction({})", self.pair(id)) } else { self.value(id) }
    }

    /// A coordinate of a hash or of noise: a float, and a whole number of 32 bits to add to it.
    pub(super) fn coordinate(&self, id: Id) -> [String; 2] {
        match *self.plan.graph.node(id) {
            Node::Offset([near, high, low]) => {
                let [near, offset] = self.coordinate(near);
                [near, format!("ms_offset({}, {}) + {offset}", self.value(high), self.value(low))]
            }
            _ if self.is_bits(id) => ["0.0".into(), self.bits(id)],
            _ if self.plan.is_double(id) => {
                [self.fraction(id), format!("ms_pair_bits(ms_pair_floor({}))", self.pair(id))]
            }
            _ => [self.value(id), "0u".into()],
        }
    }

    /// Gives a node's value as a float, if doubles are needed to find it.
    pub(super) fn in_doubles(&mut self, id: Id, depth: usize) -> Option<String> {
        let graph = self.plan.graph;
        if let Node::Binary(op, ids) = *graph.node(id)
            && self.plan.precision.compares_exactly(graph, id)
        {
            let [a, b] = ids.map(|operand| self.double(operand));
            let [less, equal] = ["less", "equal"].map(|test| self.call(test, &[&a, &b]));
            let holds = match op {
                Binary::Less => less,
                Binary::Equal => equal,
                _ => format!("({less} || {equal})"),
            };
            return Some(format!("ms_flag({holds}{})", self.ordered(&ids)));
        }
        if !self.plan.is_double(id) {
            return None;
        }
        self.define(depth, Type::Pair, format_args!("d{}", id.index()), &self.double_expression(id));
        let rounded = self.call("float", &[&self.double(id)]);
        Some(match *graph.node(id) {
            Node::Binary(Binary::Mod, [_, divisor]) => format!("ms_short_of({rounded}, {})", self.value(divisor)),
            _ => rounded,
        })
    }

    fn double_expression(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match *graph.node(id) {
            Node::Unary(op, [a]) => self.double_unary(op, &self.double(a)),
            Node::Binary(Binary::Mod | Binary::Fmod, [a, b])
                if self.is_bits(a) && graph.as_constant(b).is_some_and(is_word) =>
            {
                self.call("of_bits", &[&format!("{} % {}", self.bits(a), self.bits(b))])
            }
            Node::Binary(op, ids) => self.double_binary(op, ids),
            Node::Ternary(Ternary::Select, [when, yes, no]) => {
                self.call("select", &[&format!("{} != 0.0", self.value(when)), &self.double(yes), &self.double(no)])
            }
            Node::Lookup(_) => self.sum_of(|part| self.stage.item(self, id, part)),
            Node::Age([steps, step, offset]) if let Node::StepsBetween(ids) = *graph.node(steps) => {
                let [later, earlier] = ids.map(|operand| self.value(operand));
                let age = format!("ms_pair_age({later} - {earlier}, {}, {})", self.pair(step), self.value(offset));
                if self.plan.has_true_doubles { self.call("of_pair", &[&age]) } else { age }
            }
            Node::Carried(..) | Node::After(_) => format!("kd{}", id.index()),
            ref other => unreachable!("{other:?} is done in floats"),
        }
    }

    fn double_unary(&self, op: Unary, a: &str) -> String {
        match op {
            Unary::Neg => format!("-{a}"),
            Unary::Abs => self.call("abs", &[a]),
            Unary::Floor => self.call("floor", &[a]),
            Unary::Ceil => format!("-{}", self.call("floor", &[&format!("-{a}")])),
            Unary::Round => self.call("round", &[a]),
            Unary::Trunc => self.call("trunc", &[a]),
            _ => unreachable!("{op:?} is done in floats"),
        }
    }

    fn double_binary(&self, op: Binary, ids: [Id; 2]) -> String {
        let [a, b] = &ids.map(|operand| self.double(operand));
        let second_if = |holds: String| self.call("select", &[&(holds + &self.ordered(&ids)), b, a]);
        match op {
            Binary::Add => self.call("add", &[a, b]),
            Binary::Sub => self.call("add", &[a, &format!("-{b}")]),
            Binary::Mul => self.call("multiply", &[a, b]),
            Binary::Div => self.call("divide", &[a, b]),
            Binary::Mod => self.call("mod", &[a, b]),
            Binary::Fmod => self.call("fmod", &[a, b]),
            Binary::Min => second_if(self.call("less", &[b, a])),
            Binary::Max => second_if(self.call("less", &[a, b])),
            _ => unreachable!("{op:?} is done in floats"),
        }
    }
}
