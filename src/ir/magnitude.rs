//! How large a value can become, as far as its formula shows.

use super::{
    column,
    graph::{Graph, Id, Node},
    input::{Field, Input},
    op::{Binary, Ternary, Unary},
    surface,
};

/// Below this size, a float's spacing is under a ten-thousandth.
pub const LARGE: f64 = 1024.0;

/// What is known of a uniform value's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Magnitude {
    Small,
    /// It follows from a param, a captured value or a [large](LARGE) constant, so only its value can tell.
    Unknown,
    /// It follows from `e.time` or `e.seed`, which are large in ordinary use.
    Unbounded,
}

impl Node {
    /// The operands that make this node large by being large.
    pub fn size_sources(&self) -> &[Id] {
        use {Binary::*, Unary::*};
        match self {
            Self::Unary(Neg | Abs | Floor | Ceil | Round | Trunc | Single, ids) => ids,
            Self::Binary(Add | Sub | Mul | Scale | Max, ids) => ids,
            Self::Binary(Div | Pow, ids) => &ids[..1],
            Self::Ternary(Ternary::Select, ids) => &ids[1..],
            Self::Lookup(ids) => &ids[1..],
            Self::After(ids) => &ids[1..],
            _ => &[],
        }
    }

    /// The operands whose digits pass into this node's result. `None` if no back end can compute the node in doubles.
    pub fn digit_sources(&self) -> Option<&[Id]> {
        use {Binary::*, Unary::*};
        match self {
            Self::Unary(Neg | Abs | Floor | Ceil | Round | Trunc, ids) => Some(ids),
            Self::Binary(Add | Sub | Mul | Div | Mod | Fmod | Min | Max, ids) => Some(ids),
            Self::Ternary(Ternary::Select, ids) => Some(&ids[1..]),
            Self::Lookup(ids) => Some(&ids[1..]),
            Self::After(ids) => Some(&ids[1..]),
            Self::Carried(..) => Some(&[]),
            _ => None,
        }
    }

    pub fn is_rounding(&self) -> bool {
        matches!(self, Self::Unary(Unary::Floor | Unary::Ceil | Unary::Round | Unary::Trunc, _))
    }

    pub fn is_remainder(&self) -> bool {
        matches!(self, Self::Binary(Binary::Mod | Binary::Fmod, _))
    }

    pub fn is_comparison(&self) -> bool {
        matches!(self, Self::Binary(Binary::Less | Binary::LessEqual | Binary::Equal, _))
    }

    /// Whether this node is one of the script's own `attrs`, or in a pixel rule any number of the particle's.
    pub(super) fn is_attribute(&self) -> bool {
        match *self {
            Self::Column(column) => column >= column::FIRST_ATTR,
            Self::Given(index, _) => index as usize >= surface::FIRST_READING,
            _ => false,
        }
    }

    /// The magnitude of a uniform node, given the graph that holds its operands.
    pub(super) fn magnitude(&self, graph: &Graph) -> Magnitude {
        let largest = |ids: &[Id]| ids.iter().map(|&id| graph.magnitude(id)).max().unwrap_or(Magnitude::Small);
        match *self {
            Self::Const(bits) if f64::from_bits(bits).abs() >= LARGE => Magnitude::Unknown,
            Self::Input(Input::Instance(Field::Time | Field::Seed)) => Magnitude::Unbounded,
            Self::Input(Input::Param(_) | Input::Key(_) | Input::Captured(_)) => Magnitude::Unknown,
            Self::Binary(Binary::Min, [a, b]) => graph.magnitude(a).min(graph.magnitude(b)),
            Self::Binary(Binary::Mod, [_, divisor]) => graph.magnitude(divisor).min(Magnitude::Unknown),
            Self::Binary(op, _) if op.is_bitwise() => Magnitude::Unknown,
            _ => largest(self.size_sources()),
        }
    }
}
