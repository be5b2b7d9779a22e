//! Questions that a program asks of the runtime, about what is too irregular to be a part of the graph.

use std::sync::Arc;

use super::{
    graph::{Graph, Id, Node},
    surface::Sampled,
};

/// Each has its operands and its answers, in order. A group of `None` is all of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// From `x1, y1, x2, y2`: whether it hits, and `x, y, nx, ny, tag`.
    Raycast(Option<Arc<str>>),
    /// From `x, y, reach`: whether there is a surface, and `distance, nx, ny`.
    Nearest(Option<Arc<str>>),
    /// From a field's number and `x, y`: four numbers.
    Field,
    /// From a particle's row in its neighbourhood: how many neighbours it has.
    NeighborCount,
    /// From that row and a neighbour's number: each of the neighbour's columns.
    Neighbor,
    /// Only a shader asks this.
    Sample(Sampled),
}

impl Query {
    pub const MOST_OPERANDS: usize = 4;
}

impl Graph {
    /// Its answers mean nothing unless `when` holds.
    pub fn ask(&mut self, query: Query, when: Id, operands: &[Id]) -> Id {
        self.add_node(Node::Query(query, [&[when], operands].concat().into()))
    }

    pub fn answer(&mut self, asked: Id, number: usize) -> Id {
        self.add_node(Node::Answer([asked], number as u32))
    }
}
