//! Finds the values that all of an instance's particles share. Within a loop, those need not be uniform.

use super::needs::Needs;
use crate::ir::{Graph, Id, Node};

/// Gives each needed node to `visit`, in order and over again, until it says of none that it has changed.
pub fn until_settled(graph: &Graph, needs: &Needs, mut visit: impl FnMut(Id) -> bool) {
    let ids: Vec<Id> = graph.ids().filter(|id| needs.uses[id.index()] > 0).collect();
    while ids.iter().fold(false, |changed, &id| visit(id) | changed) {}
}

/// By id, whether all of a group's particles have the same value, given whether they have the same row.
pub fn shared_values(graph: &Graph, needs: &Needs, share_a_row: bool) -> Vec<bool> {
    let mut shared = vec![true; graph.size()];
    until_settled(graph, needs, |id| {
        let node = graph.node(id);
        let mut changed = false;
        let is_shared = match node {
            Node::Const(_) => true,
            Node::Column(_) | Node::Query(..) => false,
            Node::Given(..) => share_a_row,
            _ if graph.is_uniform(id) => share_a_row,
            Node::Item { row: [row], .. } => share_a_row && shared[row.index()],
            // A loop is shared if all who enter it make the same number of passes.
            _ if let Some(the_loop) = node.as_loop() => {
                for variable in the_loop.variables() {
                    if !(shared[variable.initial.index()] && shared[variable.next.index()]) {
                        changed |= std::mem::take(&mut shared[variable.carried.index()]);
                    }
                }
                shared[the_loop.again.index()]
            }
            _ => node.operands().iter().all(|operand| shared[operand.index()]),
        };
        changed | (!is_shared && std::mem::take(&mut shared[id.index()]))
    });
    shared
}
