//! Finds what a shader needs of its program, and whether a device can be trusted with it.

use foldhash::HashMap;

use super::{exactness, nan};
use crate::{
    backend::tape::Precision,
    ir::{Action, Graph, Id, Node, Program, Query, Scope},
};

/// The most [cost](Node::cost) of a shader, and of the part that is in loops; and how deep those may nest. They bound
/// the time that a driver takes to compile it, and with the limit on passes, the time that it takes to run.
const MOST_WORK: usize = 20_000;
const MOST_WORK_IN_LOOPS: usize = 2_500;
const DEEPEST_LOOP: usize = 8;
/// A driver takes far longer over these than their cost says, and longer still for each as there are more. At any of
/// these limits, Mesa's software driver takes a few seconds.
const MOST_LOOPS: usize = 40;
const MOST_TABLE_READS: usize = 256;
const MOST_SEARCHES: usize = 6;
const MOST_ACTIONS: usize = 128;

pub struct Plan<'a> {
    pub graph: &'a Graph,
    pub actions: &'a [Action],
    pub precision: &'a Precision,
    /// Whether its doubles are the device's own. Otherwise each is a pair of floats.
    pub has_true_doubles: bool,
    /// The nodes that are not uniform and are directly within each scope, in order.
    pub nodes: HashMap<Scope, Vec<Id>>,
    /// The uniform values that those read, other than constants and the items of lookups.
    pub uniforms: Vec<Id>,
    /// These two are by id. See [`nan`] and [`exactness`].
    pub may_be_nan: Vec<bool>,
    pub must_be_exact: Vec<bool>,
}

impl<'a> Plan<'a> {
    /// # Errors
    /// If it is too large.
    pub fn new(
        program: &'a Program,
        precision: &'a Precision,
        results: impl Iterator<Item = Id>,
    ) -> Result<Self, String> {
        let graph = &program.graph;
        let mut is_needed = vec![false; graph.size()];
        results.for_each(|id| is_needed[id.index()] = true);
        for id in graph.ids().rev() {
            if is_needed[id.index()] && !graph.is_uniform(id) {
                let node = graph.node(id);
                let operands = if let Node::Lookup(ids) = node { &ids[..1] } else { node.operands() };
                operands.iter().for_each(|operand| is_needed[operand.index()] = true);
            }
        }
        let mut plan = Self {
            graph,
            actions: &program.actions,
            precision,
            has_true_doubles: false,
            nodes: HashMap::default(),
            uniforms: Vec::new(),
            may_be_nan: nan::possible(graph),
            must_be_exact: exactness::needed(program, &is_needed),
        };
        for id in graph.ids().filter(|&id| is_needed[id.index()] && graph.as_constant(id).is_none()) {
            if graph.is_uniform(id) {
                plan.uniforms.push(id)
            } else {
                plan.nodes.entry(graph.scope(id)).or_default().push(id)
            }
        }
        plan.check_size().map(|()| plan)
    }

    pub fn is_double(&self, id: Id) -> bool {
        self.precision.is_double(self.graph, id)
    }

    /// The cost of what is directly within some scopes.
    pub fn work_in(&self, is_wanted: fn(&Scope) -> bool) -> usize {
        let ids = self.nodes.iter().filter(|scope| is_wanted(scope.0)).flat_map(|scope| scope.1);
        ids.map(|&id| self.graph.node(id).cost().max(1)).sum()
    }

    /// How many of the nodes that are not uniform are of some kind.
    pub fn count(&self, is_wanted: fn(&Node) -> bool) -> usize {
        self.nodes.values().flatten().filter(|&&id| is_wanted(self.graph.node(id))).count()
    }

    fn check_size(&self) -> Result<(), String> {
        let work = self.work_in(|_| true) + self.uniforms.len();
        let in_loops = self.work_in(Option::is_some);
        if work > MOST_WORK {
            return Err(format!("it takes {work} instructions, with its calls inlined, and the limit is {MOST_WORK}"));
        }
        if in_loops > MOST_WORK_IN_LOOPS {
            return Err(format!("its loops hold {in_loops} instructions, and the limit is {MOST_WORK_IN_LOOPS}"));
        }
        let is_search = |node: &Node| matches!(node, Node::Query(Query::Raycast(_) | Query::Nearest(_), _));
        let counts = [
            (self.count(|node| node.as_loop().is_some()), MOST_LOOPS, "loops"),
            (
                self.count(|node| matches!(node, Node::Item { .. } | Node::Lookup(_))),
                MOST_TABLE_READS,
                "reads of tables",
            ),
            (self.count(is_search), MOST_SEARCHES, "calls of e:raycast and e:nearest"),
            (self.actions.len(), MOST_ACTIONS, "calls of emit"),
        ];
        if let Some((count, most, what)) = counts.into_iter().find(|(count, most, _)| count > most) {
            return Err(format!("it has {count} {what}, with its calls inlined, and the limit is {most}"));
        }
        match self.nodes.keys().any(|&scope| self.graph.loops_round(scope).count() > DEEPEST_LOOP) {
            true => Err(format!("its loops nest deeper than the limit of {DEEPEST_LOOP}")),
            false => Ok(()),
        }
    }

    /// All that are not uniform, in order.
    pub fn varying(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.nodes.values().flatten().copied().collect();
        ids.sort_unstable();
        ids
    }
}
