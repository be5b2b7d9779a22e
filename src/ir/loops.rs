//! Loops. A particle that enters one makes a pass, and then another for as long as `again` holds.
//!
//! The graph stays free of cycles. A pass starts from [`Node::Carried`] values, and what depends on those is *within*
//! the loop. A [`Node::Loop`] says what they start as and become, and a [`Node::After`] brings a value out.

use super::graph::{Graph, Id, Node};

/// Numbers a loop. An inner one has a higher number than those round it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub u32);

/// The innermost loop that something is within.
pub type Scope = Option<LoopId>;

/// A value that one pass hands to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub carried: Id,
    pub initial: Id,
    pub next: Id,
}

/// The parts of a [`Node::Loop`].
pub struct Loop<'a> {
    pub id: LoopId,
    pub entered: Id,
    pub again: Id,
    variables: &'a [[Id; 3]],
}

impl Loop<'_> {
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.variables.iter().map(|&[carried, initial, next]| Variable { carried, initial, next })
    }
}

impl Node {
    pub fn as_loop(&self) -> Option<Loop<'_>> {
        let Self::Loop(id, operands) = self else { return None };
        Some(Loop { id: *id, entered: operands[0], again: operands[1], variables: operands[2..].as_chunks().0 })
    }
}

impl Graph {
    /// Ends a loop that [`Graph::open_loop`] began.
    pub fn close_loop(&mut self, id: LoopId, entered: Id, again: Id, variables: &[Variable]) -> Id {
        let parts = variables.iter().flat_map(|variable| [variable.carried, variable.initial, variable.next]);
        self.add_node(Node::Loop(id, [entered, again].into_iter().chain(parts).collect()))
    }

    /// What `value` was in a particle's last pass of a closed loop. It means nothing for one that didn't enter.
    pub fn after(&mut self, closed: Id, value: Id) -> Id {
        let is_within = self.node(closed).as_loop().is_some_and(|the_loop| self.scope(value) == Some(the_loop.id));
        if is_within { self.add_node(Node::After([closed, value])) } else { value }
    }
}
