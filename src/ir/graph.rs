//! The graph of operations. Constants fold and equal nodes merge as it is built.

use std::{
    collections::BTreeSet,
    fmt,
    hash::{Hash, Hasher},
};

use foldhash::{HashMap, HashMapExt};

use super::{
    column::{self, Column},
    input::Input,
    loops::{LoopId, Scope},
    magnitude::Magnitude,
    op::{Binary, Ternary, Unary},
    query::Query,
};

/// A shift leaves none of these only if it leaves none of any.
const SOME_BITS: f64 = u32::MAX as f64;
/// Most graphs have no more nodes than this.
const USUAL_SIZE: usize = 400;

/// A node of a [`Graph`]. Operands always have smaller ids than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

impl Id {
    pub const ZERO: Id = Id(0);
    pub const ONE: Id = Id(1);
    pub const FALSE: Id = Id::ZERO;
    pub const TRUE: Id = Id::ONE;

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<bool> for Id {
    fn from(holds: bool) -> Self {
        if holds { Self::TRUE } else { Self::FALSE }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of a double.
    Const(u64),
    Input(Input),
    Unary(Unary, [Id; 1]),
    Binary(Binary, [Id; 2]),
    Ternary(Ternary, [Id; 3]),
    /// An index from 0, then the uniform values that it chooses among. It is clamped to them.
    Lookup(Box<[Id]>),
    /// A coordinate of a hash or of noise, which nothing else takes: the first operand plus a whole number of 32 bits.
    /// The other two operands are that number's high and low 16 bits.
    Offset([Id; 3]),
    /// One float of a row of an [`Array`](super::Array), given the row's number. Any may result from one out of range.
    Item {
        array: u32,
        word: u32,
        row: [Id; 1],
    },
    /// One of a loop's variables, as a pass starts.
    Carried(LoopId, u32),
    /// See [`Node::as_loop`]. It has no value.
    Loop(LoopId, Box<[Id]>),
    /// See [`Graph::after`].
    After([Id; 2]),
    /// See [`Graph::ask`]. It has no value.
    Query(Query, Box<[Id]>),
    /// One of the answers to a query.
    Answer([Id; 1], u32),
    /// A column as it was before the program ran.
    Column(Column),
    /// One of the words that the caller gives with each segment. They cost nothing to change, unlike an input, but
    /// nothing is folded or computed ahead from them.
    Given(u32, Type),
    /// `count × step + offset` for a count of steps, a step's length and an offset. It is rounded only once.
    Age([Id; 3]),
    /// How far the first step number is past the second.
    StepsBetween([Id; 2]),
    /// The step number that is a whole number of steps after another.
    StepAfter([Id; 2]),
    /// An id as a number below 2²⁴.
    Serial([Id; 1]),
    /// The stream of draws for an id, under the low and high halves of a key.
    Stream([Id; 3]),
    /// The n-th draw of a stream.
    Draw([Id; 2]),
    /// A whole number from 0 to 2²³, as an integer.
    Integer([Id; 1]),
    /// Red, green, blue and alpha from 0 to 1, as four bytes.
    Color([Id; 4]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A float. Booleans are 0 and 1.
    Number,
    /// 32 bits that wrap round: an id, a step number, a random key or a colour.
    Integer,
}

impl Node {
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Const(_) | Self::Input(_) | Self::Column(_) | Self::Given(..) | Self::Carried(..) => &[],
            Self::Unary(_, ids) | Self::Serial(ids) | Self::Integer(ids) | Self::Item { row: ids, .. } => ids,
            Self::After(ids) => ids,
            Self::Answer(ids, _) => ids,
            Self::Binary(_, ids) | Self::StepsBetween(ids) | Self::StepAfter(ids) | Self::Draw(ids) => ids,
            Self::Ternary(_, ids) | Self::Age(ids) | Self::Stream(ids) | Self::Offset(ids) => ids,
            Self::Color(ids) => ids,
            Self::Lookup(ids) | Self::Loop(_, ids) | Self::Query(_, ids) => ids,
        }
    }

    pub fn is_bitwise(&self) -> bool {
        matches!(self, Self::Binary(op, _) if op.is_bitwise())
    }

    /// Roughly how many vector instructions it takes.
    pub fn cost(&self) -> usize {
        use {Binary::*, Unary::*};
        match self {
            Self::Const(_) | Self::Input(_) | Self::Column(_) | Self::Given(..) => 0,
            Self::Query(Query::Sample(_), _) => 40,
            Self::Ternary(Ternary::Noise, _) | Self::Query(..) => 180,
            Self::Binary(Pow, _) | Self::Unary(Sinh | Cosh | Tanh, _) => 90,
            Self::Ternary(Ternary::Hash, _) | Self::Unary(Log | Log2 | Log10 | Asin | Acos, _) => 40,
            Self::Binary(Mod | Fmod | Atan2, _) | Self::Unary(Sin | Cos | Tan | Exp, _) => 25,
            Self::Age(_) | Self::Draw(_) | Self::Stream(_) | Self::Lookup(_) | Self::Color(_) => 12,
            Self::Item { .. } => 8,
            Self::Unary(Sqrt, _) | Self::Binary(Div, _) => 4,
            _ => 1,
        }
    }

    /// The value of a uniform operation, given those of its operands.
    #[inline]
    pub fn evaluate(&self, value: impl Fn(Id) -> f64) -> Option<f64> {
        Some(match self {
            Self::Const(bits) => f64::from_bits(*bits),
            &Self::Unary(op, [a]) => op.apply(value(a)),
            &Self::Binary(op, [a, b]) => op.apply(value(a), value(b)),
            &Self::Ternary(op, [a, b, c]) => op.apply(value(a), value(b), value(c)),
            Self::Lookup(ids) => value(ids[1 + (value(ids[0]) as usize).min(ids.len() - 2)]),
            _ => return None,
        })
    }
}

#[derive(Clone)]
pub struct Graph {
    nodes: Vec<Node>,
    /// For a uniform node, its value under the inputs that the graph was built with.
    samples: Vec<Option<f64>>,
    types: Vec<Type>,
    magnitudes: Vec<Magnitude>,
    /// See [`Graph::is_wide`].
    wide: BTreeSet<Id>,
    scopes: Vec<Scope>,
    /// By loop, the one round it.
    outer_loops: Vec<Scope>,
    known: HashMap<Node, Id>,
    cost: usize,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::with_capacity(USUAL_SIZE),
            samples: Vec::with_capacity(USUAL_SIZE),
            types: Vec::with_capacity(USUAL_SIZE),
            magnitudes: Vec::with_capacity(USUAL_SIZE),
            wide: BTreeSet::new(),
            scopes: Vec::with_capacity(USUAL_SIZE),
            outer_loops: Vec::new(),
            known: HashMap::with_capacity(USUAL_SIZE),
            cost: 0,
        };
        graph.constant(0.0);
        graph.constant(1.0);
        graph
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The sum of [`Node::cost`] over the nodes that are not uniform.
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn type_of(&self, id: Id) -> Type {
        self.types[id.index()]
    }

    /// It is [`Magnitude::Small`] for every node that is not uniform.
    pub(super) fn magnitude(&self, id: Id) -> Magnitude {
        self.magnitudes[id.index()]
    }

    /// Whether a node is to keep more digits than a float has, if it is of a kind that can. A wide comparison is made
    /// on all the digits of its operands.
    pub fn is_wide(&self, id: Id) -> bool {
        self.wide.contains(&id)
    }

    /// False if the node was wide already.
    pub(super) fn mark_wide(&mut self, id: Id) -> bool {
        self.wide.insert(id)
    }

    pub fn scope(&self, id: Id) -> Scope {
        self.scopes[id.index()]
    }

    /// Begins a loop within another, or within none.
    pub fn open_loop(&mut self, outer: Scope) -> LoopId {
        self.outer_loops.push(outer);
        LoopId(self.outer_loops.len() as u32 - 1)
    }

    /// A loop and those round it, innermost first.
    pub fn loops_round(&self, scope: Scope) -> impl Iterator<Item = LoopId> {
        std::iter::successors(scope, |inner| self.outer_loops[inner.0 as usize])
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn sample(&self, id: Id) -> Option<f64> {
        self.samples[id.index()]
    }

    pub fn is_uniform(&self, id: Id) -> bool {
        self.sample(id).is_some()
    }

    pub fn as_constant(&self, id: Id) -> Option<f64> {
        if let Node::Const(bits) = self.node(id) { Some(f64::from_bits(*bits)) } else { None }
    }

    /// Frees the memory that only adding nodes needs. A node that is added after this is not merged with an equal node.
    pub fn seal(&mut self) {
        self.known = HashMap::default();
        self.nodes.shrink_to_fit();
        self.samples.shrink_to_fit();
        self.types.shrink_to_fit();
        self.magnitudes.shrink_to_fit();
        self.scopes.shrink_to_fit();
    }

    fn intern(&mut self, node: Node, sample: Option<f64>) -> Id {
        if let Some(&id) = self.known.get(&node) {
            return id;
        }
        let result = self.check(&node);
        let scope = match node {
            Node::Carried(of, _) => Some(of),
            Node::Loop(id, _) => self.outer_loops[id.0 as usize],
            Node::After([closed, _]) => self.scope(closed),
            _ => node.operands().iter().map(|&id| self.scope(id)).max().flatten(),
        };
        let magnitude = sample.map_or(Magnitude::Small, |_| node.magnitude(self));
        let id = Id(self.nodes.len() as u32);
        self.samples.push(sample);
        self.types.push(result);
        self.magnitudes.push(magnitude);
        self.scopes.push(scope);
        self.cost += if sample.is_none() { node.cost() } else { 0 };
        self.nodes.push(node.clone());
        self.known.insert(node, id);
        id
    }

    /// The type of a node's result.
    ///
    /// # Panics
    /// If an operand has the wrong type. Scripts reach only numbers, so that is a fault of the runtime's.
    fn check(&self, node: &Node) -> Type {
        use Type::{Integer, Number};
        let (first_operands, result): (&[Type], Type) = match *node {
            Node::Column(column) if column::is_integer(column) => (&[], Integer),
            Node::Given(_, given) => (&[], given),
            Node::Ternary(Ternary::Select, [_, yes, _]) if self.type_of(yes) == Integer => {
                (&[Number, Integer, Integer], Integer)
            }
            Node::StepsBetween(_) => (&[Integer; 2], Number),
            Node::StepAfter(_) => (&[Integer], Integer),
            Node::Serial(_) | Node::Draw(_) => (&[Integer], Number),
            Node::Stream(_) => (&[Integer; 3], Integer),
            Node::Integer(_) | Node::Color(_) => (&[], Integer),
            _ => (&[], Number),
        };
        let mut wanted = first_operands.iter().chain(std::iter::repeat(&Number));
        assert!(node.operands().iter().all(|&id| Some(&self.type_of(id)) == wanted.next()), "{node:?} is mistyped");
        result
    }

    /// Adds a node as it is, unless all its operands are constants.
    pub fn add_node(&mut self, node: Node) -> Id {
        let uniform = node.operands().iter().all(|&id| self.is_uniform(id));
        let sample = uniform.then(|| node.evaluate(|id| self.sample(id).unwrap_or_default())).flatten();
        match sample {
            Some(value) if node.operands().iter().all(|&id| self.as_constant(id).is_some()) => self.constant(value),
            _ => self.intern(node, sample),
        }
    }

    pub fn constant(&mut self, value: f64) -> Id {
        self.intern(Node::Const(value.to_bits()), Some(value))
    }

    pub fn input(&mut self, input: Input, sample: f64) -> Id {
        self.intern(Node::Input(input), Some(sample))
    }

    /// Makes an input a constant, after the fact. What was built on it doesn't fold any further.
    pub fn fix_input(&mut self, input: Id, value: f64) {
        let old = std::mem::replace(&mut self.nodes[input.index()], Node::Const(value.to_bits()));
        self.known.remove(&old);
        for index in input.index()..self.size() {
            let sample = |id: Id| self.sample(id).unwrap_or_default();
            self.samples[index] = self.samples[index].map(|old| self.nodes[index].evaluate(sample).unwrap_or(old));
        }
    }

    pub fn column(&mut self, column: Column) -> Id {
        self.add_node(Node::Column(column))
    }

    pub fn given(&mut self, index: usize, of_type: Type) -> Id {
        self.add_node(Node::Given(index as u32, of_type))
    }

    pub fn unary(&mut self, op: Unary, a: Id) -> Id {
        match (op, self.node(a)) {
            (Unary::Not, &Node::Unary(Unary::Not, [inner])) | (Unary::Neg, &Node::Unary(Unary::Neg, [inner])) => inner,
            // What is not uniform has 32 bits already.
            (Unary::Single, _) if !self.is_uniform(a) => a,
            _ => self.add_node(Node::Unary(op, [a])),
        }
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::*;
        let (a, b) = if op.commutes() && b > a { (b, a) } else { (a, b) };
        let opposite = |graph: &Self| *graph.node(a) == Node::Unary(Unary::Not, [b]);
        match (op, b) {
            (Add | Sub | Or, Id::ZERO) | (Mul | Scale | Div | Pow | And, Id::ONE) => return a,
            (And | Scale, Id::ZERO) | (Or, Id::TRUE) => return b,
            (BitOr | BitXor | ShiftLeft | ShiftRight, Id::ZERO) if self.node(a).is_bitwise() => return a,
            (BitOr, _) if a == b && self.node(a).is_bitwise() => return a,
            (ShiftLeft | ShiftRight, _) if self.as_constant(b).is_some_and(|by| op.apply(SOME_BITS, by) == 0.0) => {
                return Id::ZERO;
            }
            (And | Or | Min | Max, _) if a == b => return a,
            (And, _) if opposite(self) => return Id::FALSE,
            (Or, _) if opposite(self) => return Id::TRUE,
            _ => {}
        }
        if op == Pow && !self.is_uniform(a) {
            match self.as_constant(b) {
                Some(0.5) => return self.unary(Unary::Sqrt, a),
                Some(n @ (2.0 | 3.0 | 4.0)) => {
                    let lower = self.constant(n - 1.0);
                    let lower = self.binary(Pow, a, lower);
                    return self.mul(lower, a);
                }
                _ => {}
            }
        }
        self.add_node(Node::Binary(op, [a, b]))
    }

    pub fn select(&mut self, when: Id, yes: Id, no: Id) -> Id {
        match *self.node(when) {
            _ if yes == no || when == Id::TRUE => yes,
            _ if when == Id::FALSE => no,
            _ if (yes, no) == (Id::TRUE, Id::FALSE) => when,
            Node::Unary(Unary::Not, [inner]) => self.select(inner, no, yes),
            _ => self.add_node(Node::Ternary(Ternary::Select, [when, yes, no])),
        }
    }

    /// The item at `index`, from 0. Any item may result from an index that is out of range.
    pub fn lookup(&mut self, index: Id, items: &[Id]) -> Id {
        if items.len() > 2 && items.iter().all(|&item| self.is_uniform(item)) {
            return self.add_node(Node::Lookup(std::iter::once(index).chain(items.iter().copied()).collect()));
        }
        (1..).zip(&items[1..]).fold(items[0], |rest, (at, &item)| {
            let here = self.with(Binary::Equal, index, at.into());
            self.select(here, item, rest)
        })
    }

    /// `a op b`, for a constant `b`.
    pub fn with(&mut self, op: Binary, a: Id, b: f64) -> Id {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Id) -> Id {
        self.unary(Unary::Not, a)
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Or, a, b)
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Add, a, b)
    }

    /// A script's `a + b`. Unlike [`Graph::add`], it keeps the adding of 0, which makes 0 of −0.
    pub fn add_exactly(&mut self, a: Id, b: Id) -> Id {
        self.add_node(Node::Binary(Binary::Add, [a.max(b), a.min(b)]))
    }

    pub fn sub(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Sub, a, b)
    }

    pub fn mul(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Mul, a, b)
    }

    pub fn div(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Div, a, b)
    }

    /// See [`Binary::Scale`].
    pub fn scale(&mut self, a: Id, b: Id) -> Id {
        self.binary(Binary::Scale, a, b)
    }

    /// `a × b + c`, with the product as in [`Graph::scale`].
    pub fn scale_add(&mut self, a: Id, b: Id, c: Id) -> Id {
        let product = self.scale(a, b);
        self.add(product, c)
    }
}

impl Hash for Graph {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The rest follow from these.
        let Self { nodes, samples, magnitudes, wide, outer_loops, types: _, scopes: _, known: _, cost: _ } = self;
        (nodes, wide, outer_loops).hash(state);
        for ((node, sample), magnitude) in nodes.iter().zip(samples).zip(magnitudes) {
            if let Some(sample) = sample {
                (matches!(node, Node::Input(_)).then(|| sample.to_bits()), magnitude).hash(state);
            }
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ids().try_for_each(|id| match self.as_constant(id) {
            Some(value) => writeln!(f, "{id:?} = {value}"),
            None => writeln!(f, "{id:?} = {:?}", self.node(id)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_fold_and_equal_nodes_merge() {
        let mut graph = Graph::new();
        let (x, two) = (graph.column(0), graph.add(Id::ONE, Id::ONE));
        assert_eq!(graph.as_constant(two), Some(2.0));
        assert_eq!(graph.mul(x, two), graph.mul(two, x));
        assert_eq!(graph.mul(Id::ONE, x), x);
    }

    #[test]
    #[should_panic(expected = "mistyped")]
    fn an_id_is_not_a_number() {
        let mut graph = Graph::new();
        let id = graph.column(column::ID);
        graph.add(id, Id::ONE);
    }

    #[test]
    fn zero_times_a_particle_value_is_kept_because_it_may_be_nan() {
        let mut graph = Graph::new();
        let x = graph.column(0);
        assert_ne!(graph.mul(x, Id::ZERO), Id::ZERO);
    }
}
