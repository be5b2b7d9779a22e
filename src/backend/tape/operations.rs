//! Lowers one node, whose operands have been.

use super::{
    exact::{self, Number},
    instruction::Op,
    lowering::Lowering,
    math::{self, Coordinate},
    primitive::Primitive,
    vector::Vector,
};
use crate::ir::{Binary, Id, Node, Ternary, Unary};

/// A sum or difference with a product that nothing else uses.
pub struct Fused {
    primitive: Primitive,
    pub product: Id,
    addend: Id,
}

impl<'a> Lowering<'a> {
    pub fn fused(&self, id: Id) -> Option<Fused> {
        let fuse = |primitive, product: Id, addend| {
            let is_product = matches!(self.graph.node(product), Node::Binary(Binary::Mul | Binary::Scale, _));
            let is_private = self.plan.needs.uses[product.index()] == 1 && !self.graph.is_uniform(product);
            let is_float = |id| !self.plan.precision.is_double(self.graph, id);
            (is_product && is_private && is_float(id) && is_float(product)).then_some(Fused {
                primitive,
                product,
                addend,
            })
        };
        match *self.graph.node(id) {
            Node::Binary(Binary::Add, [a, b]) => fuse(Primitive::MulAdd, a, b).or(fuse(Primitive::MulAdd, b, a)),
            Node::Binary(Binary::Sub, [a, b]) => fuse(Primitive::MulSubFrom, b, a),
            _ => None,
        }
    }

    /// Whether a node is a [`Binary::Scale`] with a factor that this layout makes zero.
    fn vanishes(&mut self, id: Id) -> bool {
        let Node::Binary(Binary::Scale, factors) = *self.graph.node(id) else { return false };
        let is_zero = |factor: Vector| factor.builder.borrow().as_float(factor.value) == Some(0.0);
        !self.graph.is_uniform(id) && self.operands(factors).into_iter().any(is_zero)
    }

    pub fn operation(&mut self, id: Id) -> Number<'a> {
        let precision = &self.plan.precision;
        match *self.graph.node(id) {
            Node::Binary(op, [a, b]) if op.is_bitwise() => {
                Number::Bits(exact::bitwise(op, self.exactly(a).bits(), self.exactly(b).bits()))
            }
            Node::Binary(op, [a, b]) if precision.compares_exactly(self.graph, id) => {
                Number::Float(exact::compare(op, self.exactly(a).double(), self.exactly(b).double()))
            }
            _ if !precision.is_double(self.graph, id) => Number::Float(self.in_floats(id)),
            Node::Unary(op, [a]) => Number::Double(exact::unary(op, self.exactly(a).double())),
            Node::Binary(op, [a, b]) => {
                Number::Double(exact::binary(op, self.exactly(a).double(), self.exactly(b).double()))
            }
            Node::Ternary(Ternary::Select, [when, yes, no]) => match [yes, no].map(|arm| self.exactly(arm)) {
                [Number::Bits(yes), Number::Bits(no)] => Number::Bits(self.operand(when).select(yes, no)),
                [Number::Float(yes), Number::Float(no)] => Number::Float(self.operand(when).select(yes, no)),
                [yes, no] => Number::Double(exact::select(self.operand(when), yes.double(), no.double())),
            },
            Node::Lookup(_) => {
                let [high, middle, low] = [0, 1, 2].map(|part| self.item(id, part).widen());
                Number::Double(high + middle + low)
            }
            Node::Age([steps, step, offset]) if let Node::StepsBetween([later, earlier]) = *self.graph.node(steps) => {
                let steps = exact::from_integer(self.operand(later).wrapping_sub(self.operand(earlier)));
                Number::Double(math::age(steps, self.exactly(step).double(), self.operand(offset)))
            }
            ref other => unreachable!("{other:?} is done in floats"),
        }
    }

    /// One [part](super::Part) of the item that a lookup picks.
    fn item(&mut self, lookup: Id, part: usize) -> Vector<'a> {
        let (&index, items) = self.graph.node(lookup).operands().split_first().expect("a lookup has an index");
        let offset = self.plan.offsets[&lookup] + (part * items.len()) as u32;
        let place = math::small_integer(self.operand(index).min((items.len() - 1) as f32));
        self.add(Op::Lookup { table: 0, offset, is_shared: self.shared[index.index()] }, &[place.value])
    }

    fn coordinate(&mut self, id: Id, needs_fraction: bool) -> Coordinate<'a> {
        let Node::Offset([near, high, low]) = *self.graph.node(id) else {
            return self.as_computed(id).coordinate(needs_fraction);
        };
        let Coordinate { near, offset } = self.coordinate(near, needs_fraction);
        let whole = self.operand(high).to_int() << 16 | self.operand(low).to_int();
        Coordinate { near, offset: whole.wrapping_add(offset) }
    }

    fn in_floats(&mut self, id: Id) -> Vector<'a> {
        if let Some(Fused { primitive, product, addend }) = self.fused(id) {
            let &[a, b] = self.graph.node(product).operands() else { unreachable!("a product has two factors") };
            let [a, b, addend] = self.operands([a, b, addend]);
            return if self.vanishes(product) { addend } else { a.ternary(primitive, b, addend) };
        }
        match *self.graph.node(id) {
            _ if self.vanishes(id) => self.operand(Id::ZERO),
            Node::Binary(Binary::Add, [a, b]) if self.vanishes(a) => self.operand(b),
            Node::Binary(Binary::Add, [a, b]) if self.vanishes(b) => self.operand(a),
            Node::Unary(op @ (Unary::Sin | Unary::Cos | Unary::Tan), [a]) => {
                math::unary(op, self.as_computed(a).angle())
            }
            Node::Unary(op, [a]) => math::unary(op, self.operand(a)),
            Node::Binary(op, [a, b]) => math::binary(op, self.operand(a), self.operand(b)),
            Node::Ternary(Ternary::Select, ids) => {
                let [when, yes, no] = self.operands(ids);
                when.select(yes, no)
            }
            Node::Ternary(Ternary::Hash, ids) => math::hash(ids.map(|id| self.coordinate(id, false))),
            Node::Ternary(Ternary::Noise, ids) => math::noise(ids.map(|id| self.coordinate(id, true))),
            Node::Offset([near, ..]) => self.operand(near),
            Node::Lookup(_) => self.item(id, 0),
            Node::Item { array, word, row: [row] } => {
                let place = self.plan.arrays.iter().position(|&known| known == array).expect("it is planned");
                let [start, width] = [0, 1].map(|word| self.row_word(self.plan.array_offset(place) + word));
                let index = self.operand(row).to_int().wrapping_mul(width).wrapping_add(start);
                let is_shared = self.shared[id.index()];
                self.add(Op::Lookup { table: 1 + place as u32, offset: word, is_shared }, &[index.value])
            }
            Node::Age([steps, step, offset]) => {
                math::age(self.operand(steps).widen(), self.exactly(step).double(), self.operand(offset)).narrow()
            }
            Node::StepsBetween([later, earlier]) => self.operand(later).wrapping_sub(self.operand(earlier)).to_float(),
            Node::StepAfter([first, count]) => self.operand(first).wrapping_add(self.operand(count).to_int()),
            Node::Serial([id]) => (self.operand(id) & 0xff_ffff).to_float(),
            Node::Stream(ids) => math::stream(self.operands(ids)),
            Node::Draw([stream, n]) => math::draw(self.operand(stream), self.operand(n)),
            Node::Integer([whole]) => self.operand(whole).to_int(),
            Node::Color(channels) => math::color(self.operands(channels)),
            Node::Const(_) | Node::Input(_) | Node::Column(_) | Node::Given(..) => unreachable!("it is a leaf"),
            Node::Carried(..) | Node::Loop(..) | Node::After(_) => unreachable!("it is lowered with its loop"),
            Node::Query(..) | Node::Answer(..) => unreachable!("it is lowered with its query"),
        }
    }
}
