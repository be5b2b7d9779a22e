//! Finds the values whose last digit matters.
//!
//! A GPU's quotient may be off by a few units of the last place, so `21 / 7` can be just over 3. So may its roots,
//! powers and logarithms. That is harmless in a force or a colour, but `math.ceil` would make it 4. The slower
//! [exact forms](super::operations::exact) are used only on the way to something that rounds, compares or stores.

use crate::ir::{Binary, Graph, Id, Node, Program, Ternary, Unary};

/// A comparison with a constant this large only tests whether a number is finite.
const HUGE: f64 = 1e15;

/// By id, whether a node must be exact. `is_needed` says which nodes the shader computes.
pub fn needed(program: &Program, is_needed: &[bool]) -> Vec<bool> {
    let graph = &program.graph;
    // A later rule can round what this one stores or emits.
    let stored = program.stores.iter().map(|store| &store.1);
    let emitted = program.actions.iter().flat_map(|action| &action.operands);
    let tested = graph.ids().filter(|id| is_needed[id.index()]).flat_map(|id| tested_operands(graph, id));
    let mut open: Vec<Id> = stored.chain(emitted).chain(tested).copied().collect();

    let loops = program.loops.iter().filter_map(|&id| graph.node(id).as_loop());
    let variables: Vec<_> = loops.flat_map(|the_loop| the_loop.variables().collect::<Vec<_>>()).collect();
    let mut must_be_exact = vec![false; graph.size()];
    while let Some(id) = open.pop() {
        if std::mem::replace(&mut must_be_exact[id.index()], true) {
            continue;
        }
        open.extend(exact_sources(graph, id));
        if let Node::Carried(..) = graph.node(id) {
            open.extend(variables.iter().filter(|it| it.carried == id).flat_map(|it| [it.initial, it.next]));
        }
    }
    must_be_exact
}

fn has_constant(graph: &Graph, ids: &[Id], is_wanted: fn(f64) -> bool) -> bool {
    ids.iter().any(|&id| graph.as_constant(id).is_some_and(is_wanted))
}

/// The operands at which a node's result jumps.
fn tested_operands(graph: &Graph, id: Id) -> &[Id] {
    let node = graph.node(id);
    let jumps = match node {
        Node::Ternary(Ternary::Hash, _) | Node::Item { .. } | Node::Lookup(_) => true,
        _ if node.is_comparison() => !has_constant(graph, node.operands(), |number| number.abs() >= HUGE),
        _ => node.is_rounding() || node.is_remainder() || node.is_bitwise(),
    };
    if jumps { node.operands() } else { &[] }
}

/// The operands that must be exact for a node to be. A product with a number such as `dt` is not exact in any case.
fn exact_sources(graph: &Graph, id: Id) -> &[Id] {
    match graph.node(id) {
        Node::Binary(Binary::Mul, ids) if has_constant(graph, ids, |number| f64::from(number as f32) != number) => &[],
        Node::Unary(Unary::Sqrt | Unary::Log2 | Unary::Log10, ids) => ids,
        Node::Binary(Binary::Pow, ids) => ids,
        Node::Offset(ids) => ids,
        node => node.digit_sources().unwrap_or_default(),
    }
}
