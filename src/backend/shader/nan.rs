//! A GPU need not make NaN, or pass it on. So each value that may be one has a flag beside it, which says that it is.

use crate::ir::{Binary, Graph, Id, Node, Ternary, Unary};

/// The condition under which a node makes NaN of operands that are not. `value` spells an operand.
pub fn cause(graph: &Graph, id: Id, value: impl Fn(Id) -> String) -> Option<String> {
    use {Binary::*, Unary::*};
    let is_nonzero = |id: Id| graph.as_constant(id).is_some_and(|number| number as f32 != 0.0);
    Some(match *graph.node(id) {
        Node::Const(bits) if f64::from_bits(bits).is_nan() => "true".into(),
        Node::Unary(Sqrt | Log | Log2 | Log10, [a]) => format!("({} < 0.0)", value(a)),
        Node::Unary(Asin | Acos, [a]) => format!("(abs({}) > 1.0)", value(a)),
        Node::Binary(Div, [a, b]) if !is_nonzero(a) && !is_nonzero(b) => {
            format!("({} == 0.0 && {} == 0.0)", value(a), value(b))
        }
        Node::Binary(Mod | Fmod, [_, b]) if !is_nonzero(b) => format!("({} == 0.0)", value(b)),
        Node::Binary(Pow, [a, b]) => format!("(({} < 0.0) && fract({}) != 0.0)", value(a), value(b)),
        _ => return None,
    })
}

/// The operands that make a node NaN by being so. Of those of a select, only the one that is chosen does.
pub fn sources(node: &Node) -> &[Id] {
    use Binary::*;
    match node {
        Node::Binary(Min | Max, ids) => &ids[..1],
        Node::Ternary(Ternary::Select, ids) => &ids[1..],
        Node::After(ids) => &ids[1..],
        Node::Offset(ids) => &ids[..1],
        Node::Unary(..) | Node::Ternary(Ternary::Noise, _) => node.operands(),
        Node::Binary(Add | Sub | Mul | Scale | Div | Mod | Fmod | Pow | Atan2, ids) => ids,
        _ => &[],
    }
}

/// By id, whether a node needs a flag.
pub fn possible(graph: &Graph) -> Vec<bool> {
    let mut flags: Vec<bool> = graph.ids().map(|id| cause(graph, id, |_| String::new()).is_some()).collect();
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for id in graph.ids() {
            flags[id.index()] |= sources(graph.node(id)).iter().any(|source| flags[source.index()]);
            for variable in graph.node(id).as_loop().iter().flat_map(|the_loop| the_loop.variables()) {
                if flags[variable.initial.index()] || flags[variable.next.index()] {
                    is_settled &= std::mem::replace(&mut flags[variable.carried.index()], true);
                }
            }
        }
    }
    flags
}
