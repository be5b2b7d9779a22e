//! Operators, on numbers, strings, vectors and tables with metamethods.

use super::{Compiler, Flow, syntax::Operator, val::Val};
use crate::ir::{Binary, Id, Unary};

/// Says that the operator with some metamethod doesn't take these operands.
fn undefined(metamethod: &str, left: &Val, right: &Val) -> String {
    let symbol = match metamethod {
        "__unm" => return format!("{} can't be negated", left.kind()),
        "__add" => "+",
        "__sub" => "-",
        "__mul" => "*",
        "__div" => "/",
        "__idiv" => "//",
        "__mod" => "%",
        "__pow" => "^",
        _ => "..",
    };
    let hint = match (symbol, left, right) {
        ("+" | "-", Val::Vector(_), Val::Num(_)) | ("+" | "-", Val::Num(_), Val::Vector(_)) => {
            "; multiply the number by vector.one"
        }
        _ => "",
    };
    format!("'{symbol}' can't be used on {} and {}{hint}", left.kind(), right.kind())
}

impl Compiler<'_, '_> {
    /// The number that `value` is, trapping where it is anything else.
    pub(super) fn as_number(&mut self, value: &Val) -> Flow<Id> {
        let number = self.each_one(value, &mut |this, value| match value {
            Val::Num(_) => Ok(value.clone()),
            _ => this.not_a_number(value, &[value], || format!("a number is needed here, not {}", value.kind())),
        })?;
        if let Val::Num(id) = number { Ok(id) } else { self.trap() }
    }

    /// Lua would convert `value` if it is a string, and otherwise fail on its `operands` for some reason.
    fn not_a_number<T>(&mut self, value: &Val, operands: &[&Val], reason: impl FnOnce() -> String) -> Flow<T> {
        match value.type_name() {
            "string" => self.fall_back("it uses a string as a number"),
            _ => self.fail_on(operands, reason),
        }
    }

    pub(super) fn operate(&mut self, op: Operator, left: &Val, right: &Val) -> Flow<Val> {
        self.each_one(left, &mut |this, left| {
            this.each_one(right, &mut |this, right| this.operate_plain(op, left, right))
        })
    }

    fn operate_plain(&mut self, op: Operator, left: &Val, right: &Val) -> Flow<Val> {
        let is_joinable = |value: &Val| matches!(value.type_name(), "string" | "number");
        match op {
            Operator::Greater => self.order(Binary::Less, right, left).map(Val::Bool),
            Operator::GreaterEqual => self.order(Binary::LessEqual, right, left).map(Val::Bool),
            Operator::Less => self.order(Binary::Less, left, right).map(Val::Bool),
            Operator::LessEqual => self.order(Binary::LessEqual, left, right).map(Val::Bool),
            Operator::Equal => self.equal(left, right).map(Val::Bool),
            Operator::NotEqual => self.equal(left, right).map(|equal| Val::Bool(self.program.graph.not(equal))),
            Operator::Concat if is_joinable(left) && is_joinable(right) => {
                self.concatenate(&[left.clone(), right.clone()])
            }
            Operator::Concat => self.overloaded("__concat", left, right),
            Operator::Arithmetic(_, metamethod) => self.arithmetic(op, metamethod, left, right),
            _ => self.arithmetic(op, "__idiv", left, right),
        }
    }

    fn on_numbers(&mut self, op: Operator, a: Id, b: Id) -> Id {
        let graph = &mut self.program.graph;
        match op {
            Operator::Arithmetic(Binary::Add, _) => graph.add_exactly(a, b),
            Operator::Arithmetic(op, _) => graph.reduced_binary(op, a, b),
            _ => {
                let quotient = graph.div(a, b);
                graph.reduced_unary(Unary::Floor, quotient)
            }
        }
    }

    fn arithmetic(&mut self, op: Operator, metamethod: &str, left: &Val, right: &Val) -> Flow<Val> {
        let scales = matches!(metamethod, "__mul" | "__div" | "__idiv");
        let [a, b] = match (left, right) {
            (&Val::Num(a), &Val::Num(b)) => return Ok(Val::Num(self.on_numbers(op, a, b))),
            (&Val::Vector(a), &Val::Vector(b)) if scales || matches!(metamethod, "__add" | "__sub") => [a, b],
            (&Val::Vector(a), &Val::Num(b)) if scales => [a, self.vector([b; 3])],
            (&Val::Num(a), &Val::Vector(b)) if scales => [self.vector([a; 3]), b],
            _ => return self.overloaded(metamethod, left, right),
        };
        let parts = [0, 1, 2].map(|axis| self.on_numbers(op, a[axis], b[axis]));
        Ok(Val::Vector(self.vector(parts)))
    }

    /// Numbers as a vector holds them.
    pub(super) fn vector(&mut self, parts: [Id; 3]) -> [Id; 3] {
        parts.map(|part| self.program.graph.unary(Unary::Single, part))
    }

    pub(super) fn negate(&mut self, value: &Val) -> Flow<Val> {
        self.each_one(value, &mut |this, value| match value {
            Val::Num(_) | Val::Vector(_) => Ok(value.map_ids(&mut |id| this.program.graph.unary(Unary::Neg, id))),
            other => this.overloaded("__unm", other, other),
        })
    }

    /// An operator through a metamethod of either operand.
    fn overloaded(&mut self, name: &str, left: &Val, right: &Val) -> Flow<Val> {
        let own = self.metamethod(left, name)?;
        let handler = self.each_one(&own, &mut |this, own| match own {
            Val::Nil => this.metamethod(right, name),
            _ => Ok(own.clone()),
        })?;
        match handler {
            Val::Nil => {
                let suspect = if left.type_name() == "string" { left } else { right };
                self.not_a_number(suspect, &[left, right], || undefined(name, left, right))
            }
            handler => self.call_for_one(&handler, vec![left.clone(), right.clone()]),
        }
    }

    /// Calls a metamethod where both operands have the same one, and gives its truth. Elsewhere, `otherwise` decides.
    fn compare_through(
        &mut self,
        name: &str,
        [left, right]: [&Val; 2],
        otherwise: &mut dyn FnMut(&mut Self) -> Flow<Id>,
    ) -> Flow<Id> {
        let own = self.metamethod(left, name)?;
        let holds = self.each_one(&own, &mut |this, own| {
            let other = if matches!(own, Val::Nil) { Val::from_bool(false) } else { this.metamethod(right, name)? };
            let is_shared = this.raw_equal(own, &other)?;
            let values = this.branch(is_shared, &mut |this, is_shared| {
                let holds = match is_shared {
                    true => this.call_for_one(own, vec![left.clone(), right.clone()])?.truth(&mut this.program.graph),
                    false => otherwise(this)?,
                };
                Ok(vec![Val::Bool(holds)])
            })?;
            Ok(this.first(values))
        })?;
        Ok(holds.truth(&mut self.program.graph))
    }

    /// `<` or `<=`.
    fn order(&mut self, op: Binary, left: &Val, right: &Val) -> Flow<Id> {
        let mut unordered = |this: &mut Self| {
            this.fail_on(&[left, right], || format!("{} can't be compared with {}", left.kind(), right.kind()))
        };
        match (left, right) {
            (&Val::Num(a), &Val::Num(b)) => Ok(self.program.graph.binary(op, a, b)),
            (Val::Text(a), Val::Text(b)) => Ok(Id::from(if op == Binary::Less { a < b } else { a <= b })),
            _ if left.type_name() != right.type_name() => unordered(self),
            _ if left.type_name() == "string" => {
                let [left, right] = [self.spelled(left)?, self.spelled(right)?];
                let op = if op == Binary::Less { Operator::Less } else { Operator::LessEqual };
                Ok(self.operate(op, &left, &right)?.truth(&mut self.program.graph))
            }
            _ if op == Binary::Less => self.compare_through("__lt", [left, right], &mut unordered),
            _ => self.compare_through("__le", [left, right], &mut |this| {
                let is_greater = this.compare_through("__lt", [right, left], &mut unordered)?;
                Ok(this.program.graph.not(is_greater))
            }),
        }
    }

    fn equal(&mut self, left: &Val, right: &Val) -> Flow<Id> {
        match left.is_table() && right.is_table() {
            true => self.compare_through("__eq", [left, right], &mut |this| this.raw_equal(left, right)),
            false => self.raw_equal(left, right),
        }
    }

    pub(super) fn raw_equal(&mut self, left: &Val, right: &Val) -> Flow<Id> {
        let [left, right] = [self.unpicked(left)?, self.unpicked(right)?];
        let equal = self.each_one(&left, &mut |this, left| {
            this.each_one(&right, &mut |this, right| this.identical(left, right).map(Val::Bool))
        })?;
        Ok(equal.truth(&mut self.program.graph))
    }

    /// Neither may be mixed or picked.
    pub(super) fn identical(&mut self, left: &Val, right: &Val) -> Flow<Id> {
        let in_vm = |value: &Val| matches!(value, Val::Captured(_) | Val::Row(..) | Val::Script(..));
        let [a, b] = match (left, right) {
            _ if left.type_name() != right.type_name() => return Ok(Id::FALSE),
            (Val::Num(_) | Val::Bool(_) | Val::Vector(_), _) => [left.ids(), right.ids()],
            (Val::Neighbor(_), Val::Neighbor(_)) => [left.ids(), right.ids()],
            _ if left.same(right) => return Ok(Id::TRUE),
            (Val::Text(_), Val::Text(_)) => return Ok(Id::FALSE),
            _ if left.type_name() == "string" => [vec![self.text_number(left)?], vec![self.text_number(right)?]],
            _ if in_vm(left) && in_vm(right) => [self.address(left)?.into(), self.address(right)?.into()],
            _ => return Ok(Id::FALSE),
        };
        let graph = &mut self.program.graph;
        Ok(a.into_iter().zip(b).fold(Id::TRUE, |all, (a, b)| {
            let equal = graph.binary(Binary::Equal, a, b);
            graph.and(all, equal)
        }))
    }
}
