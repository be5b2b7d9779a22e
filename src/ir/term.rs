//! Lets a formula of the runtime's own be added to a graph as plain arithmetic.

use std::{
    cell::RefCell,
    ops::{Add, Div, Mul, Neg, Sub},
};

use super::{
    column::Column,
    graph::{Graph, Id, Node, Type},
    op::{Binary, Unary},
};

/// A graph that formulas are being added to.
#[derive(Clone, Copy)]
pub struct Terms<'a>(&'a RefCell<Graph>);

/// A value for each particle. Its products are [`Binary::Scale`].
#[derive(Clone, Copy)]
pub struct Term<'a> {
    terms: Terms<'a>,
    pub id: Id,
}

impl Graph {
    pub fn with_terms<T>(&mut self, add: impl FnOnce(Terms) -> T) -> T {
        let graph = RefCell::new(std::mem::replace(self, Graph::new()));
        let result = add(Terms(&graph));
        *self = graph.into_inner();
        result
    }
}

impl<'a> Terms<'a> {
    pub fn term(self, id: Id) -> Term<'a> {
        Term { terms: self, id }
    }

    pub fn build(self, node: impl FnOnce(&mut Graph) -> Id) -> Term<'a> {
        self.term(node(&mut self.0.borrow_mut()))
    }

    pub fn node(self, node: Node) -> Term<'a> {
        self.build(|graph| graph.add_node(node))
    }

    pub fn constant(self, value: impl Into<f64>) -> Term<'a> {
        self.build(|graph| graph.constant(value.into()))
    }

    pub fn column(self, column: Column) -> Term<'a> {
        self.build(|graph| graph.column(column))
    }

    /// A number that is [given](Node::Given).
    pub fn given(self, index: usize) -> Term<'a> {
        self.build(|graph| graph.given(index, Type::Number))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl $name for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$op, other)
            }
        }

        impl $name<f64> for Term<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.binary(Binary::$op, self.of(other))
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Scale, Div div Div);

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl<'a> Term<'a> {
    pub fn terms(self) -> Terms<'a> {
        self.terms
    }

    pub fn unary(self, op: Unary) -> Self {
        self.terms.build(|graph| graph.unary(op, self.id))
    }

    pub fn binary(self, op: Binary, other: Self) -> Self {
        self.terms.build(|graph| graph.binary(op, self.id, other.id))
    }

    /// A constant in the same graph.
    pub fn of(self, constant: f64) -> Self {
        self.terms.constant(constant)
    }

    /// This and [`Term::max`] keep `self` if either is NaN.
    pub fn min(self, other: Self) -> Self {
        self.binary(Binary::Min, other)
    }

    pub fn max(self, other: Self) -> Self {
        self.binary(Binary::Max, other)
    }

    /// Kept from 0 to 1, with NaN as 0.
    pub fn saturate(self) -> Self {
        self.of(0.0).max(self).min(self.of(1.0))
    }

    pub fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    pub fn floor(self) -> Self {
        self.unary(Unary::Floor)
    }

    /// Has this value and all that it is computed from keep [more digits](Graph::is_wide).
    pub fn wide(self) -> Self {
        self.terms.0.borrow_mut().widen(self.id);
        self
    }

    pub fn is_below(self, bound: f64) -> Self {
        self.binary(Binary::Less, self.of(bound))
    }

    /// `yes` where this boolean holds, and `no` elsewhere.
    pub fn select(self, yes: Self, no: Self) -> Self {
        self.terms.build(|graph| graph.select(self.id, yes.id, no.id))
    }

    /// The item that this whole number picks, from 0.
    pub fn pick(self, items: &[f32]) -> Self {
        let items: Vec<Id> = items.iter().map(|&item| self.of(item.into()).id).collect();
        self.terms.build(|graph| graph.lookup(self.id, &items))
    }
}
