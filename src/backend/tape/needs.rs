//! Finds which nodes are needed, and which only on one side of a select.

use foldhash::HashMap;

use crate::ir::{Graph, Id, Node, Ternary};

/// One arm of a select, within the arm that holds the select.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arm {
    within: usize,
    pub when: Id,
    pub wanted: bool,
}

pub const ALWAYS: usize = 0;

/// How often each node is used, and the innermost arm that holds all its uses.
pub struct Needs {
    pub uses: Vec<u32>,
    pub arm: Vec<usize>,
    /// An arm comes after the one that it is within.
    pub arms: Vec<Arm>,
}

impl Needs {
    pub fn new(graph: &Graph, roots: impl Iterator<Item = Id>) -> Self {
        let always = Arm { within: ALWAYS, when: Id::TRUE, wanted: true };
        let mut needs = Self { uses: vec![0; graph.size()], arm: vec![ALWAYS; graph.size()], arms: vec![always] };
        let mut known: HashMap<Arm, usize> = HashMap::default();
        let mut depths = vec![0];
        roots.for_each(|root| needs.add(root, ALWAYS));
        for id in graph.ids().rev() {
            let within = needs.arm[id.index()];
            match *graph.node(id) {
                _ if needs.uses[id.index()] == 0 || graph.is_uniform(id) => {}
                // The depth is capped so that finding a common arm stays cheap in a long unrolled loop.
                Node::Ternary(Ternary::Select, [when, yes, no]) if depths[within] < 16 => {
                    needs.add(when, within);
                    for (value, wanted) in [(yes, true), (no, false)] {
                        let arm = *known.entry(Arm { within, when, wanted }).or_insert_with_key(|arm| {
                            needs.arms.push(*arm);
                            depths.push(depths[within] + 1);
                            needs.arms.len() - 1
                        });
                        needs.add(value, arm);
                    }
                }
                // Nothing that a loop needs is skipped for a reason outside it.
                ref node @ (Node::Loop(..) | Node::After(_)) => {
                    node.operands().iter().for_each(|&operand| needs.add(operand, ALWAYS));
                }
                Node::Lookup(ref ids) => needs.add(ids[0], within),
                ref node => node.operands().iter().for_each(|&operand| needs.add(operand, within)),
            }
        }
        needs
    }

    fn add(&mut self, id: Id, mut arm: usize) {
        let mut other = if self.uses[id.index()] == 0 { arm } else { self.arm[id.index()] };
        while arm != other {
            (arm, other) = (self.arms[arm.max(other)].within, arm.min(other));
        }
        self.arm[id.index()] = arm;
        self.uses[id.index()] += 1;
    }
}
