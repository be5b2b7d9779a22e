//! Expressions and operators.

use super::{
    Compiler, Flow,
    flow::first,
    syntax::{Call, Expr, Operator},
    val::Val,
};
use crate::ir::{Binary, Id, Unary};

impl Compiler<'_, '_> {
    /// The values of a list of expressions, of which the last may give several.
    pub(super) fn list(&mut self, exprs: &[Expr]) -> Flow<Vec<Val>> {
        let [most @ .., last] = exprs else { return Ok(Vec::new()) };
        let mut values = most.iter().map(|expr| self.expr(expr)).collect::<Flow<Vec<_>>>()?;
        values.extend(self.spread(last)?);
        self.spend(values.len())?;
        Ok(values)
    }

    pub(super) fn spread(&mut self, expr: &Expr) -> Flow<Vec<Val>> {
        match expr {
            Expr::Call(call) => self.call_expr(call),
            Expr::Varargs => Ok(self.frame().varargs.clone()),
            _ => Ok(vec![self.expr(expr)?]),
        }
    }

    fn call_expr(&mut self, call: &Call) -> Flow<Vec<Val>> {
        let mut callee = self.expr(&call.callee)?;
        let mut args = Vec::new();
        if let Some(method) = &call.method {
            let function = self.index(&callee, &Val::Text(method.clone()))?;
            args.push(std::mem::replace(&mut callee, function));
        }
        args.extend(self.list(&call.args)?);
        self.at_line(call.line);
        self.call(&callee, args)
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Flow<Val> {
        self.spend(1)?;
        stacker::maybe_grow(256 << 10, 4 << 20, || self.evaluate(expr))
    }

    fn evaluate(&mut self, expr: &Expr) -> Flow<Val> {
        Ok(match expr {
            Expr::Nil => Val::Nil,
            Expr::Bool(holds) => Val::from_bool(*holds),
            Expr::Number(number) => self.number(*number),
            Expr::Text(text) => Val::Text(text.clone()),
            Expr::Varargs | Expr::Call(_) => first(self.spread(expr)?),
            Expr::Single(inner) => self.expr(inner)?,
            Expr::Variable(variable) => self.read_variable(variable)?,
            Expr::Function(syntax) => self.closure(syntax),
            Expr::Table(fields) => self.table(fields)?,
            Expr::Index(parts) => {
                let (table, key) = (self.expr(&parts[0])?, self.expr(&parts[1])?);
                self.index(&table, &key)?
            }
            Expr::Binary(op @ (Operator::And | Operator::Or), parts) => {
                let left = self.expr(&parts[0])?;
                let truth = left.truth(&mut self.program.graph);
                first(self.branch(truth, &mut |this, holds| match holds == (*op == Operator::And) {
                    true => Ok(vec![this.expr(&parts[1])?]),
                    false => Ok(vec![left.given(&mut this.program.graph, holds)]),
                })?)
            }
            Expr::Binary(op, parts) => {
                let (left, right) = (self.expr(&parts[0])?, self.expr(&parts[1])?);
                self.operate(*op, &left, &right)?
            }
            Expr::If(parts) => {
                let truth = self.expr(&parts[0])?.truth(&mut self.program.graph);
                first(self.branch(truth, &mut |this, holds| Ok(vec![this.expr(&parts[if holds { 1 } else { 2 }])?]))?)
            }
            Expr::Not(inner) => {
                let truth = self.expr(inner)?.truth(&mut self.program.graph);
                Val::Bool(self.program.graph.not(truth))
            }
            Expr::Negate(inner) => {
                let value = self.expr(inner)?;
                self.each_one(&value, &mut |this, value| match value {
                    Val::Num(id) => Ok(Val::Num(this.program.graph.unary(Unary::Neg, *id))),
                    other => this.overloaded("__unm", other, other),
                })?
            }
            Expr::Length(inner) => {
                let value = self.expr(inner)?;
                self.length(&value)?
            }
            Expr::Unsupported(what) => return self.refuse(format!("it uses {what}")),
        })
    }

    /// The number that `value` is, trapping where it is anything else.
    pub(super) fn as_number(&mut self, value: &Val) -> Flow<Id> {
        let number = self.each_one(value, &mut |this, value| match value {
            Val::Num(_) => Ok(value.clone()),
            _ => this.trap(),
        })?;
        if let Val::Num(id) = number { Ok(id) } else { self.trap() }
    }

    pub(super) fn operate(&mut self, op: Operator, left: &Val, right: &Val) -> Flow<Val> {
        self.each_one(left, &mut |this, left| {
            this.each_one(right, &mut |this, right| this.operate_plain(op, left, right))
        })
    }

    fn operate_plain(&mut self, op: Operator, left: &Val, right: &Val) -> Flow<Val> {
        let graph = &mut self.program.graph;
        Ok(match (op, left, right) {
            (Operator::Greater, ..) => return self.operate_plain(Operator::Less, right, left),
            (Operator::GreaterEqual, ..) => return self.operate_plain(Operator::LessEqual, right, left),
            (Operator::Equal, ..) => Val::Bool(self.equal(left, right)?),
            (Operator::NotEqual, ..) => {
                let equal = self.equal(left, right)?;
                Val::Bool(self.program.graph.not(equal))
            }
            (Operator::Arithmetic(op, _), &Val::Num(a), &Val::Num(b)) => Val::Num(graph.binary(op, a, b)),
            (Operator::Arithmetic(_, metamethod), ..) => return self.overloaded(metamethod, left, right),
            (Operator::FloorDivide, &Val::Num(a), &Val::Num(b)) => {
                let quotient = graph.div(a, b);
                Val::Num(graph.unary(Unary::Floor, quotient))
            }
            (Operator::FloorDivide, ..) => return self.overloaded("__idiv", left, right),
            (Operator::Less, &Val::Num(a), &Val::Num(b)) => Val::Bool(graph.binary(Binary::Less, a, b)),
            (Operator::LessEqual, &Val::Num(a), &Val::Num(b)) => Val::Bool(graph.binary(Binary::LessEqual, a, b)),
            (Operator::Less, Val::Text(a), Val::Text(b)) => Val::from_bool(a < b),
            (Operator::LessEqual, Val::Text(a), Val::Text(b)) => Val::from_bool(a <= b),
            (Operator::Concat, Val::Text(_) | Val::Num(_), Val::Text(_) | Val::Num(_)) => {
                let text = self.as_text(left)? + &self.as_text(right)?;
                self.spend(text.len())?;
                Val::Text(text.into())
            }
            _ if left.is_table() && right.is_table() => return self.refuse("it compares or joins tables"),
            _ => return self.trap(),
        })
    }

    fn as_text(&self, value: &Val) -> Flow<String> {
        let whole = |id: &Id| self.program.graph.as_constant(*id).filter(|n| n.fract() == 0.0 && n.abs() < 1e15);
        match value {
            Val::Text(text) => Ok(text.to_string()),
            Val::Num(id) if let Some(number) = whole(id) => Ok(number.to_string()),
            _ => self.refuse("it builds a string from a number"),
        }
    }

    /// An operator through a metamethod of either operand.
    fn overloaded(&mut self, name: &str, left: &Val, right: &Val) -> Flow<Val> {
        let mut handler = self.metamethod(left, name)?;
        if matches!(handler, Val::Nil) {
            handler = self.metamethod(right, name)?;
        }
        self.call(&handler, vec![left.clone(), right.clone()]).map(first)
    }

    fn equal(&mut self, left: &Val, right: &Val) -> Flow<Id> {
        let in_vm = |value: &Val| matches!(value, Val::Captured(_) | Val::Pick(..) | Val::Script(..));
        Ok(match (left, right) {
            (&Val::Num(a), &Val::Num(b)) | (&Val::Bool(a), &Val::Bool(b)) => {
                self.program.graph.binary(Binary::Equal, a, b)
            }
            _ if left.type_name() != right.type_name() => Id::FALSE,
            _ if !matches!(self.metamethod(left, "__eq")?, Val::Nil) => return self.refuse("it uses __eq"),
            _ if left.same(right) => Id::TRUE,
            _ if in_vm(left) && in_vm(right) => return self.refuse("it compares two captured tables or functions"),
            _ => Id::FALSE,
        })
    }
}
