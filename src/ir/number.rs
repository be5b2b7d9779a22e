//! Lets a formula of the runtime's own be written once, as plain arithmetic, and then be either added to a graph or
//! run as it stands.

use std::{
    cell::RefCell,
    ops::{Add, Div, Mul, Neg, Sub},
};

use super::{Binary, Column, Graph, Id, Node, Unary};

/// A value for each particle. Zero times anything may be taken as zero.
pub trait Number:
    Copy + Neg<Output = Self> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// A constant of the same kind as this.
    fn of(self, constant: f64) -> Self;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// These two keep `self` if either is NaN.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn floor(self) -> Self;
    /// See [`Unary::PowerOfTwo`].
    fn power_of_two(self) -> Self;
    fn sin_cos(self) -> (Self, Self);
    fn atan2(self, x: Self) -> Self;
    fn if_below(self, bound: f64, yes: Self, no: Self) -> Self;
    /// The item that this whole number picks, from 0.
    fn pick(self, items: &[f32]) -> Self;
}

/// Where a formula reads particles from.
pub trait Particles: Copy {
    type Number: Number;

    fn column(self, column: Column) -> Self::Number;
    /// See [`Node::Given`].
    fn given(self, index: usize) -> Self::Number;
    /// How far the clock is past the number whose bits are in a column.
    fn since(self, column: Column) -> Self::Number;
}

/// A graph that formulas are being added to.
#[derive(Clone, Copy)]
pub struct Terms<'a>(&'a RefCell<Graph>);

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

    fn add(self, node: impl FnOnce(&mut Graph) -> Id) -> Term<'a> {
        self.term(node(&mut self.0.borrow_mut()))
    }
}

impl<'a> Particles for Terms<'a> {
    type Number = Term<'a>;

    fn column(self, column: Column) -> Term<'a> {
        self.add(|graph| graph.column(column))
    }

    fn given(self, index: usize) -> Term<'a> {
        self.add(|graph| graph.given(index))
    }

    fn since(self, column: Column) -> Term<'a> {
        let then = self.column(column).id;
        self.add(|graph| graph.add_node(Node::StepsSince([then])))
    }
}

impl Term<'_> {
    fn unary(self, op: Unary) -> Self {
        self.terms.add(|graph| graph.unary(op, self.id))
    }

    fn binary(self, op: Binary, other: Self) -> Self {
        self.terms.add(|graph| graph.binary(op, self.id, other.id))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $build:ident),*) => {$(
        impl $name for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.terms.add(|graph| graph.$build(self.id, other.id))
            }
        }
    )*};
}
operators!(Add add add, Sub sub sub, Mul mul scale, Div div div);

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl Number for Term<'_> {
    fn of(self, constant: f64) -> Self {
        self.terms.add(|graph| graph.constant(constant))
    }

    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    fn min(self, other: Self) -> Self {
        self.binary(Binary::Min, other)
    }

    fn max(self, other: Self) -> Self {
        self.binary(Binary::Max, other)
    }

    fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    fn floor(self) -> Self {
        self.unary(Unary::Floor)
    }

    fn power_of_two(self) -> Self {
        self.unary(Unary::PowerOfTwo)
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.unary(Unary::Sin), self.unary(Unary::Cos))
    }

    fn atan2(self, x: Self) -> Self {
        self.binary(Binary::Atan2, x)
    }

    fn if_below(self, bound: f64, yes: Self, no: Self) -> Self {
        let below = self.binary(Binary::Less, self.of(bound));
        self.terms.add(|graph| graph.select(below.id, yes.id, no.id))
    }

    fn pick(self, items: &[f32]) -> Self {
        let items: Vec<Id> = items.iter().map(|&item| self.of(item.into()).id).collect();
        self.terms.add(|graph| graph.lookup(self.id, &items))
    }
}
