//! Finds the varying values that must be *wide*: computed in doubles, or on a GPU perhaps in pairs of floats.
//!
//! A value is widened where two things meet. It may be large, as `e.time * p.speed` or one of a list of `0xRRGGBBAA`
//! is; and it reaches a *consumer* that needs its last digits, such as a sine, a remainder or a loop's test.
//! [Range reduction](super::reduction) has already dealt with plain sums, at no cost.
//!
//! Whether a param or a captured value is large is decided by its present value. The program is guarded on that answer,
//! so a rule pays for wide arithmetic only once some number needs it.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{
    graph::{Graph, Id, Node},
    loops::Variable,
    magnitude::{LARGE, Magnitude},
    op::{Binary, Ternary, Unary},
    program::Program,
    query::Query,
    surface::Sampled,
};

/// A loop whose start, limit or step is this large may count past the whole numbers that a float holds.
const LARGE_COUNT: f64 = 65_536.0;

/// A particle's age, which is large if its lifetime is.
#[derive(Clone, Copy)]
pub struct Lifespan {
    pub age: Id,
    /// A uniform value: the longest lifetime that its emitter gives.
    pub longest: Id,
}

/// If `operand` may be large, then `widened` must be wide.
struct Consumer {
    operand: Id,
    widened: Id,
}

/// The nodes of one rule, and how values flow among them.
struct Rule<'a> {
    program: &'a mut Program,
    /// Its nodes that are not uniform, in order.
    nodes: Vec<Id>,
    /// By [`Node::Carried`].
    variables: HashMap<Id, Variable>,
    lifespan: Option<Lifespan>,
}

impl Program {
    /// Widens what needs it in a rule, whose nodes are those from index `first` on.
    pub fn widen_rule(&mut self, first: usize, lifespan: Option<Lifespan>) {
        let graph = &self.graph;
        let nodes: Vec<Id> = graph.ids().skip(first).filter(|&id| !graph.is_uniform(id)).collect();
        let loops = self.loops.iter().filter_map(|&id| graph.node(id).as_loop());
        let variables = loops.flat_map(|the_loop| the_loop.variables().collect::<Vec<_>>());
        let variables = variables.map(|variable| (variable.carried, variable)).collect();
        let mut rule = Rule { program: self, nodes, variables, lifespan };

        let mut long = rule.program.long.clone();
        long.extend(rule.long_counters());
        rule.widen_whole_numbers(&long);
        long.extend(&rule.program.large);
        rule.widen_phases(&long);
        rule.widen_roundings_of_wide_values();
    }
}

impl Graph {
    /// Widens a formula of the runtime's own, back to its columns.
    pub(super) fn widen(&mut self, id: Id) {
        if self.mark_wide(id) {
            self.node(id).digit_sources().unwrap_or_default().to_vec().into_iter().for_each(|id| self.widen(id));
        }
    }

    /// Whether a uniform value's size is at least `bound`.
    fn reaches(&mut self, id: Id, bound: f64) -> Id {
        let [bound, size] = [self.constant(bound), self.unary(Unary::Abs, id)];
        self.binary(Binary::LessEqual, bound, size)
    }
}

fn is_large(graph: &mut Graph, id: Id) -> Id {
    if graph.magnitude(id) == Magnitude::Unbounded { Id::TRUE } else { graph.reaches(id, LARGE) }
}

/// `math.huge` is no count: it says that the loop has no limit.
fn is_large_count(graph: &mut Graph, id: Id) -> Id {
    if graph.magnitude(id) == Magnitude::Unbounded {
        return Id::TRUE;
    }
    let [is_large, is_infinite] = [LARGE_COUNT, f64::INFINITY].map(|bound| graph.reaches(id, bound));
    let is_finite = graph.not(is_infinite);
    graph.and(is_large, is_finite)
}

/// Whether a float is off from a uniform value by 1 or more. A constant such as 1e30 only stands for "far".
fn is_long(graph: &mut Graph, id: Id) -> Id {
    let is_far = graph.as_constant(id).is_some_and(|number| number.abs() > u64::MAX as f64);
    if is_far || graph.magnitude(id) == Magnitude::Unbounded {
        return Id::FALSE;
    }
    let rounded = graph.unary(Unary::Single, id);
    let lost = graph.sub(id, rounded);
    graph.reaches(lost, 1.0)
}

impl Rule<'_> {
    /// The counters of loops that may pass 2²⁴, where adding 1 to a float changes nothing.
    fn long_counters(&mut self) -> Vec<Id> {
        let graph = &self.program.graph;
        let counts = |variable: &&Variable| matches!(graph.node(variable.next), Node::Binary(Binary::Add | Binary::Sub, ids) if ids.contains(&variable.carried));
        let counters = self.variables.values().filter(counts);
        let counters: HashMap<Id, Variable> = counters.flat_map(|&it| [(it.carried, it), (it.next, it)]).collect();
        let mut long = Vec::new();
        let mut consumers = Vec::new();
        for node in self.nodes.iter().map(|&id| graph.node(id)).filter(|node| node.is_comparison()) {
            for counter in node.operands().iter().filter_map(|operand| counters.get(operand)) {
                long.extend(graph.is_made_from(counter.initial, Node::is_attribute).then_some(counter.carried));
                consumers.extend(node.operands().iter().map(|&operand| Consumer { operand, widened: counter.carried }));
            }
        }
        let seeds = self.program.long.clone();
        let large = self.find_large(&consumers, &seeds, is_large_count);
        long.extend(consumers.iter().filter(|it| large.contains(&it.operand)).map(|it| it.widened));
        long
    }

    /// Widens the roundings, differences and comparisons of numbers that have more bits than a float.
    fn widen_whole_numbers(&mut self, long: &[Id]) {
        let graph = &self.program.graph;
        let mut consumers = Vec::new();
        for &id in &self.nodes {
            let node = graph.node(id);
            if node.is_rounding() || node.is_comparison() || matches!(node, Node::Binary(Binary::Sub, _)) {
                let varying = node.operands().iter().filter(|&&operand| !graph.is_uniform(operand));
                consumers.extend(varying.map(|&operand| Consumer { operand, widened: id }));
            }
        }
        let large = self.find_large(&consumers, long, is_long);
        let widened = consumers.iter().filter(|it| large.contains(&it.operand)).map(|it| it.widened);
        self.widen(widened.collect(), &BTreeSet::new());
    }

    /// Widens the large operands of functions that look at only the last digits.
    fn widen_phases(&mut self, seeds: &[Id]) {
        let graph = &self.program.graph;
        let mut consumers = Vec::new();
        for &id in &self.nodes {
            let phases = match graph.node(id) {
                Node::Unary(Unary::Sin | Unary::Cos | Unary::Tan, ids) => &ids[..],
                Node::Ternary(Ternary::Noise | Ternary::Hash, ids) => ids,
                Node::Offset(ids) => &ids[..1],
                Node::Query(Query::Sample(Sampled::Map(_)), ids) => &ids[1..],
                _ => &[],
            };
            consumers.extend(phases.iter().map(|&operand| Consumer { operand, widened: operand }));
            match *graph.node(id) {
                Node::Binary(Binary::Mod | Binary::Fmod, [operand, _]) => {
                    consumers.push(Consumer { operand, widened: id });
                }
                // What is left of `x - math.floor(x)` or of `e.time - p.born` is small. `math.modf` compares `x` with
                // its whole part.
                Node::Binary(op @ (Binary::Sub | Binary::Equal), [a, b])
                    if [a, b].map(|id| graph.as_constant(id)) == [None; 2] =>
                {
                    let cancels = |&[operand, other]: &[Id; 2]| {
                        let is_time = op == Binary::Sub && graph.may_hold_a_time(other);
                        is_time || graph.is_made_from(operand, Node::is_rounding)
                    };
                    let sides = [[a, b], [b, a]].into_iter().filter(cancels);
                    consumers.extend(sides.map(|[operand, _]| Consumer { operand, widened: id }));
                }
                _ => {}
            }
        }
        let large = self.find_large(&consumers, seeds, is_large);
        let widened = consumers.iter().filter(|it| large.contains(&it.operand)).map(|it| it.widened);
        self.widen(widened.collect(), &large);
    }

    /// `math.floor(x)` must agree with `x % 1`, so neither may be given `x` rounded to a float.
    fn widen_roundings_of_wide_values(&mut self) {
        let graph = &self.program.graph;
        let rounds_a_wide_value = |&id: &Id| {
            let node = graph.node(id);
            let is_varying_and_wide = |operand: Id| graph.is_wide(operand) && !graph.is_uniform(operand);
            (node.is_rounding() || node.is_remainder()) && !graph.is_wide(id) && is_varying_and_wide(node.operands()[0])
        };
        let roundings = self.nodes.iter().copied().filter(rounds_a_wide_value).collect();
        self.widen(roundings, &BTreeSet::new());
    }

    fn is_own(&self, id: Id) -> bool {
        self.nodes.binary_search(&id).is_ok()
    }

    /// What a varying value takes its size from.
    fn size_sources(&self, id: Id) -> Vec<Id> {
        match (self.lifespan, self.variables.get(&id)) {
            (Some(Lifespan { age, longest }), _) if id == age => vec![longest],
            (_, Some(variable)) => vec![variable.initial, variable.next],
            _ if self.is_own(id) => self.program.graph.node(id).size_sources().to_vec(),
            _ => Vec::new(),
        }
    }

    /// Among the values that lead to the consumers, those that take their size from one of `seeds` or from a uniform
    /// value that passes `test`. One guard covers all the uniform values that can change, so they add only one variant.
    fn find_large(&mut self, consumers: &[Consumer], seeds: &[Id], test: fn(&mut Graph, Id) -> Id) -> BTreeSet<Id> {
        let mut users: HashMap<Id, Vec<Id>> = HashMap::default();
        let mut reached = BTreeSet::new();
        let mut open: Vec<Id> = consumers.iter().map(|consumer| consumer.operand).collect();
        while let Some(id) = open.pop() {
            if reached.insert(id) {
                for source in self.size_sources(id) {
                    users.entry(source).or_default().push(id);
                    open.push(source);
                }
            }
        }

        let Program { graph, guards, .. } = self.program;
        let mut open = seeds.to_vec();
        let mut guarded = Vec::new();
        let mut any_passes = Id::FALSE;
        reached.retain(|&id| graph.is_uniform(id) && graph.magnitude(id) != Magnitude::Small);
        for id in reached {
            match test(graph, id) {
                Id::FALSE => {}
                Id::TRUE => open.push(id),
                passes => {
                    any_passes = graph.or(any_passes, passes);
                    guarded.push(id);
                }
            }
        }
        let holds = graph.sample(any_passes).expect("it is uniform");
        guards.extend((any_passes != Id::FALSE).then_some((any_passes, holds)));
        open.extend(guarded.into_iter().filter(|_| holds != 0.0));

        let mut large = BTreeSet::new();
        while let Some(id) = open.pop() {
            if large.insert(id) {
                open.extend(users.remove(&id).unwrap_or_default());
            }
        }
        large
    }

    /// Widens some values and what they are computed from. In a sum that is `large`, the small terms can stay floats.
    fn widen(&mut self, mut open: Vec<Id>, large: &BTreeSet<Id>) {
        let mut visited = BTreeSet::new();
        while let Some(id) = open.pop() {
            let is_age = self.lifespan.is_some_and(|it| it.age == id && large.contains(&id));
            let is_own = self.is_own(id);
            let graph = &mut self.program.graph;
            if !(is_own || is_age || graph.is_uniform(id)) || !visited.insert(id) {
                continue;
            }
            graph.mark_wide(id);
            let node = graph.node(id);
            let is_large_sum = large.contains(&id) && matches!(node, Node::Binary(Binary::Add | Binary::Sub, _));
            let matters = |source: &&Id| !is_large_sum || large.contains(source) || graph.is_uniform(**source);
            match self.variables.get(&id) {
                _ if !is_own => {}
                Some(variable) => open.extend([variable.initial, variable.next]),
                None if node.is_comparison() => open.extend(node.operands()),
                None => open.extend(node.digit_sources().unwrap_or_default().iter().filter(matters)),
            }
        }
    }
}
