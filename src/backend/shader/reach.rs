//! Bounds how far from its pixel a rule reads the scene, so that only the part that is read need be copied.
//!
//! The offsets are evaluated in interval arithmetic, with an instance's uniform values and the whole range of everything
//! that varies from pixel to pixel.

use super::plan::Plan;
use crate::ir::{
    Binary, Id, Node, Query, Ternary, Unary,
    surface::{self, Sampled},
};

/// The least and the greatest that a value can be.
pub type Interval = [f64; 2];

const ANY: Interval = [f64::NEG_INFINITY, f64::INFINITY];
const SHARE: Interval = [0.0, 1.0];
const POSITIVE: Interval = [1.0, 2.0];

/// The part of a pixel rule that decides its offsets into the scene.
#[derive(Default)]
pub struct SceneReach {
    /// In order.
    steps: Vec<(Id, Step)>,
    uniforms: Vec<Id>,
    offsets: Vec<Id>,
}

/// How a value's interval is found.
enum Step {
    Uniform,
    /// The interval depends on no uniform value.
    Fixed(Interval),
    Evaluated(Node),
}

impl SceneReach {
    pub(super) fn new(plan: &Plan) -> Self {
        let graph = plan.graph;
        let reads = plan.varying().into_iter().map(|id| graph.node(id));
        let reads = reads.filter(|node| matches!(node, Node::Query(Query::Sample(Sampled::Scene), _)));
        // A query's first operand is its condition.
        let offsets: Vec<Id> = reads.flat_map(|node| node.operands()[1..].to_vec()).collect();
        // A bound that holds whatever the uniform values are is worked out here, and its operands then need no step.
        let mut fixed: Vec<Option<Interval>> = Vec::new();
        for id in graph.ids().take(offsets.iter().map(|id| id.index() + 1).max().unwrap_or(0)) {
            let node = graph.node(id);
            let mut is_fixed = matches!(node, Node::Const(_)) || !graph.is_uniform(id);
            // Some operations, such as a sine, have bounds that need no operand. A positive interval makes any other read
            // all the operands that it can.
            let interval = is_fixed.then(|| {
                evaluate(node, |operand| {
                    is_fixed &= fixed[operand.index()].is_some();
                    fixed[operand.index()].unwrap_or(POSITIVE)
                })
            });
            fixed.push(interval.filter(|_| is_fixed).map(in_order));
        }
        let mut is_needed = vec![false; graph.size()];
        offsets.iter().for_each(|id| is_needed[id.index()] = true);
        let mut steps = Vec::new();
        for id in graph.ids().rev() {
            if !is_needed[id.index()] {
                continue;
            }
            let step = match fixed[id.index()] {
                Some(interval) => Step::Fixed(interval),
                None if graph.is_uniform(id) => Step::Uniform,
                None => {
                    evaluate(graph.node(id), |operand| {
                        is_needed[operand.index()] = true;
                        POSITIVE
                    });
                    Step::Evaluated(graph.node(id).clone())
                }
            };
            steps.push((id, step));
        }
        steps.reverse();
        let uniforms = steps.iter().filter(|step| matches!(step.1, Step::Uniform)).map(|step| step.0).collect();
        Self { steps, uniforms, offsets }
    }

    pub fn reads_scene(&self) -> bool {
        !self.offsets.is_empty()
    }

    /// The uniform values that the offsets depend on, given all those values by id.
    pub fn inputs(&self, uniforms: &[f64]) -> impl Iterator<Item = f64> + Clone {
        self.uniforms.iter().map(|id| uniforms[id.index()])
    }

    /// The greatest offset along either axis, which may be infinite. `uniforms` are by id, and `memory` is to work in.
    pub fn greatest(&self, uniforms: &[f64], memory: &mut Vec<Interval>) -> f64 {
        memory.resize(memory.len().max(self.steps.last().map_or(0, |last| last.0.index() + 1)), ANY);
        for (id, step) in &self.steps {
            memory[id.index()] = match step {
                Step::Uniform => in_order([uniforms[id.index()]; 2]),
                Step::Fixed(interval) => *interval,
                Step::Evaluated(node) => in_order(evaluate(node, |operand| memory[operand.index()])),
            };
        }
        self.offsets.iter().map(|offset| magnitude(memory[offset.index()])[1]).fold(0.0, f64::max)
    }
}

/// An interval with a NaN may be anything.
fn in_order(interval: Interval) -> Interval {
    if interval[0] <= interval[1] { interval } else { ANY }
}

fn magnitude([low, high]: Interval) -> Interval {
    [greatest(greatest(low, -high), 0.0), greatest(high, -low)]
}

/// For an operation whose extremes are at the ends of its operands.
#[inline(always)]
fn at_ends(a: Interval, b: Interval, op: impl Fn(f64, f64) -> f64) -> Interval {
    let [a, b, c, d] = [op(a[0], b[0]), op(a[0], b[1]), op(a[1], b[0]), op(a[1], b[1])];
    if a.is_nan() | b.is_nan() | c.is_nan() | d.is_nan() {
        return ANY;
    }
    [least(least(a, b), least(c, d)), greatest(greatest(a, b), greatest(c, d))]
}

/// `least` and `greatest` are for numbers that are not NaN, and take a third of the instructions of `f64::min` and `f64::max`.
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn greatest(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn evaluate(node: &Node, mut of: impl FnMut(Id) -> Interval) -> Interval {
    use {Binary::*, Unary::*};
    match *node {
        Node::Const(bits) => [f64::from_bits(bits); 2],
        Node::Given(index, _) if matches!(index as usize, surface::U | surface::V) => SHARE,
        Node::Given(index, _) if (surface::COLOR..surface::FRAME).contains(&(index as usize)) => SHARE,
        Node::Unary(Not, _) | Node::Binary(Less | LessEqual | Equal | And | Or, _) => SHARE,
        Node::Ternary(Ternary::Hash, _) => SHARE,
        Node::Unary(Sin | Cos | Tanh, _) | Node::Ternary(Ternary::Noise, _) => [-1.0, 1.0],
        Node::Unary(Neg, [a]) => [-of(a)[1], -of(a)[0]],
        Node::Unary(Abs, [a]) => magnitude(of(a)),
        Node::Unary(Sqrt, [a]) => of(a).map(|end| end.max(0.0).sqrt()),
        Node::Unary(op @ (Floor | Ceil | Round | Trunc | Exp | Single), [a]) => of(a).map(|end| op.apply(end)),
        Node::Binary(Mul, [a, b]) if a == b => magnitude(of(a)).map(|end| end * end),
        Node::Binary(Add, [a, b]) => [of(a)[0] + of(b)[0], of(a)[1] + of(b)[1]],
        Node::Binary(Sub, [a, b]) => [of(a)[0] - of(b)[1], of(a)[1] - of(b)[0]],
        Node::Binary(Mul | Scale, [a, b]) => at_ends(of(a), of(b), |a, b| a * b),
        Node::Binary(Min, [a, b]) => [least(of(a)[0], of(b)[0]), least(of(a)[1], of(b)[1])],
        Node::Binary(Max, [a, b]) => [greatest(of(a)[0], of(b)[0]), greatest(of(a)[1], of(b)[1])],
        Node::Binary(Div, [a, b]) if magnitude(of(b))[0] > 0.0 => at_ends(of(a), of(b), |a, b| a / b),
        Node::Binary(Pow, [a, b]) if of(a)[0] >= 0.0 => at_ends(of(a), of(b), |a, b| Pow.apply(a, b)),
        Node::Binary(Mod, [_, b]) => [of(b)[0].min(0.0), of(b)[1].max(0.0)],
        Node::Ternary(Ternary::Select, [_, a, b]) => [least(of(a)[0], of(b)[0]), greatest(of(a)[1], of(b)[1])],
        _ => ANY,
    }
}
