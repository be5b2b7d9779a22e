//! Expressions.

use std::slice::from_ref;

use super::{Evaluator, UNCLEAR_ORDER};
use crate::compile::builder::{Builder, Flow};
use crate::compile::syntax::{Call, Expr, Operator, Variable};
use crate::compile::{requests::concatenate, values::Val};
use crate::ir::Id;

impl Evaluator<'_, '_> {
    /// The values of a list of expressions, of which the last may give several.
    pub(super) fn list(&mut self, ir: &mut Builder, exprs: &[Expr]) -> Flow<Vec<Val>> {
        let [most @ .., last] = exprs else { return Ok(Vec::new()) };
        let mut values = most.iter().map(|expr| self.expr(ir, expr)).collect::<Flow<Vec<_>>>()?;
        values.extend(self.values(ir, last)?);
        ir.spend(values.len())?;
        Ok(values)
    }

    /// The values of one expression. A call or `...` may have any number.
    fn values(&mut self, ir: &mut Builder, expr: &Expr) -> Flow<Vec<Val>> {
        match expr {
            Expr::Call(call) => self.call_expr(ir, call),
            Expr::Varargs => Ok(ir.frame().varargs().to_vec()),
            _ => Ok(vec![self.expr(ir, expr)?]),
        }
    }

    fn call_expr(&mut self, ir: &mut Builder, call: &Call) -> Flow<Vec<Val>> {
        let (mut callee, mut args) = (self.expr(ir, &call.callee)?, self.list(ir, &call.args)?);
        ir.at_line(call.line);
        if let Some(method) = &call.method {
            let object = self.read_late(ir, &call.callee, callee)?;
            callee = self.index(ir, &object, &Val::Text(method.clone()))?;
            args.insert(0, object);
        } else if let Val::Native(_) = callee {
            self.check_unchanged(ir, &call.args, &args)?;
        }
        self.call(ir, &callee, args)
    }

    pub(super) fn expr(&mut self, ir: &mut Builder, expr: &Expr) -> Flow<Val> {
        ir.spend(1)?;
        ir.with_stack(|ir| self.evaluate(ir, expr))
    }

    /// Where an expression is neither nil nor false.
    pub(super) fn condition(&mut self, ir: &mut Builder, expr: &Expr) -> Flow<Id> {
        Ok(self.expr(ir, expr)?.truth(ir.graph()))
    }

    fn evaluate(&mut self, ir: &mut Builder, expr: &Expr) -> Flow<Val> {
        match expr {
            Expr::Nil => Ok(Val::Nil),
            Expr::Bool(holds) => Ok(Val::from_bool(*holds)),
            Expr::Number(number) => Ok(ir.number(*number)),
            Expr::Text(text) => Ok(Val::Text(text.clone())),
            Expr::Varargs | Expr::Call(_) => self.values(ir, expr).map(|values| ir.first(values)),
            Expr::Single(inner) => self.expr(ir, inner),
            Expr::Variable(variable) => self.read_variable(ir, variable),
            Expr::Function(syntax) => Ok(ir.closure(syntax)),
            Expr::Table(fields) => self.table(ir, fields),
            Expr::Index(parts) => {
                let (table, key) = (self.expr(ir, &parts[0])?, self.expr(ir, &parts[1])?);
                let table = self.read_late(ir, &parts[0], table)?;
                self.index(ir, &table, &key)
            }
            Expr::Binary(op @ (Operator::And | Operator::Or), parts) => {
                let left = self.expr(ir, &parts[0])?;
                let truth = left.truth(ir.graph());
                ir.branch(truth, |ir, holds| match holds == (*op == Operator::And) {
                    true => self.expr(ir, &parts[1]),
                    false => Ok(left.given(ir.graph(), holds)),
                })
            }
            Expr::Binary(op, parts) => {
                let left = self.expr(ir, &parts[0])?;
                self.binary(ir, *op, [&parts[0], &parts[1]], left)
            }
            Expr::If(parts) => {
                let truth = self.condition(ir, &parts[0])?;
                ir.branch(truth, |ir, holds| self.expr(ir, &parts[if holds { 1 } else { 2 }]))
            }
            Expr::Not(inner) => self.condition(ir, inner).map(|truth| Val::Bool(ir.graph().not(truth))),
            Expr::Negate(inner) => self.expr(ir, inner).and_then(|value| self.negate(ir, &value)),
            Expr::Length(inner) => self.expr(ir, inner).and_then(|value| self.length(ir, &value)),
            Expr::Interpolated(parts) => {
                let values = parts.iter().map(|part| self.expr(ir, part)).collect::<Flow<Vec<_>>>()?;
                let texts = values.iter().map(|value| self.tostring(ir, value, false)).collect::<Flow<Vec<_>>>()?;
                concatenate(ir, &texts)
            }
            Expr::Unsupported(what) => ir.refuse(format!("it uses {what}")),
        }
    }

    /// A binary operator whose left operand has been evaluated to `early`.
    pub(super) fn binary(&mut self, ir: &mut Builder, op: Operator, operands: [&Expr; 2], early: Val) -> Flow<Val> {
        let right = self.expr(ir, operands[1])?;
        let left = if op == Operator::Concat { early } else { self.read_late(ir, operands[0], early)? };
        self.operate(ir, op, &left, &right)
    }

    /// A table constructor.
    fn table(&mut self, ir: &mut Builder, fields: &[(Option<Expr>, Expr)]) -> Flow<Val> {
        let (table, mut items) = (Val::Local(ir.new_object()), 0);
        for (at, (key, value)) in fields.iter().enumerate() {
            if let Some(key) = key {
                let (early_key, value) = (self.expr(ir, key)?, self.expr(ir, value)?);
                self.check_unchanged(ir, from_ref(key), from_ref(&early_key))?;
                self.set_index(ir, &table, &early_key, &value)?;
                continue;
            }
            for value in if at + 1 == fields.len() { self.values(ir, value)? } else { vec![self.expr(ir, value)?] } {
                items += 1;
                let (key, value) = (ir.number(items.into()), value.or_nil(ir.graph()));
                self.set_index(ir, &table, &key, &value)?;
            }
        }
        Ok(table)
    }

    /// Luau doesn't copy a local that is an operand, so the local has whatever value the later operands left it with.
    fn read_late(&mut self, ir: &mut Builder, mut expr: &Expr, early: Val) -> Flow<Val> {
        while let Expr::Single(inner) = expr {
            expr = inner;
        }
        if let Expr::Variable(local @ Variable::Local(_)) = expr { self.read_variable(ir, local) } else { Ok(early) }
    }

    /// Refuses if any of `exprs` is a local that has changed since it gave its value in `early`. It is for the places
    /// where Luau's optimiser decides whether a local is [read late](Self::read_late).
    pub(super) fn check_unchanged(&mut self, ir: &mut Builder, exprs: &[Expr], early: &[Val]) -> Flow<()> {
        exprs.iter().zip(early).try_for_each(|(expr, early)| {
            if self.read_late(ir, expr, early.clone())?.same(early) { Ok(()) } else { ir.refuse(UNCLEAR_ORDER) }
        })
    }
}
