//! Expressions.

use super::{
    Compiler, Flow,
    calls::UNCLEAR_ORDER,
    syntax::{Call, Expr, Operator, Variable},
    val::Val,
};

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
        let mut args = self.list(&call.args)?;
        self.at_line(call.line);
        if let Some(method) = &call.method {
            let object = self.read_late(&call.callee, callee)?;
            callee = self.index(&object, &Val::Text(method.clone()))?;
            args.insert(0, object);
        } else if let Val::Native(_) = callee {
            call.args.iter().zip(&args).try_for_each(|(expr, value)| self.check_unchanged(expr, value))?;
        }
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
            Expr::Varargs | Expr::Call(_) => self.spread(expr).map(|values| self.first(values))?,
            Expr::Single(inner) => self.expr(inner)?,
            Expr::Variable(variable) => self.read_variable(variable)?,
            Expr::Function(syntax) => self.closure(syntax),
            Expr::Table(fields) => self.table(fields)?,
            Expr::Index(parts) => {
                let (table, key) = (self.expr(&parts[0])?, self.expr(&parts[1])?);
                let table = self.read_late(&parts[0], table)?;
                self.index(&table, &key)?
            }
            Expr::Binary(op @ (Operator::And | Operator::Or), parts) => {
                let left = self.expr(&parts[0])?;
                let truth = left.truth(&mut self.program.graph);
                let values = self.branch(truth, &mut |this, holds| match holds == (*op == Operator::And) {
                    true => Ok(vec![this.expr(&parts[1])?]),
                    false => Ok(vec![left.given(&mut this.program.graph, holds)]),
                })?;
                self.first(values)
            }
            Expr::Binary(op, parts) => {
                let (left, right) = (self.expr(&parts[0])?, self.expr(&parts[1])?);
                let left = self.left_operand(*op, &parts[0], left)?;
                self.operate(*op, &left, &right)?
            }
            Expr::If(parts) => {
                let truth = self.expr(&parts[0])?.truth(&mut self.program.graph);
                let mut arm = |this: &mut Self, holds| Ok(vec![this.expr(&parts[if holds { 1 } else { 2 }])?]);
                self.branch(truth, &mut arm).map(|values| self.first(values))?
            }
            Expr::Not(inner) => {
                let truth = self.expr(inner)?.truth(&mut self.program.graph);
                Val::Bool(self.program.graph.not(truth))
            }
            Expr::Negate(inner) => {
                let value = self.expr(inner)?;
                self.negate(&value)?
            }
            Expr::Interpolated(parts) => {
                let values = parts.iter().map(|part| self.expr(part)).collect::<Flow<Vec<_>>>()?;
                let texts = values.iter().map(|value| self.as_text(value, false)).collect::<Flow<Vec<_>>>()?;
                self.concatenate(&texts)?
            }
            Expr::Length(inner) => {
                let value = self.expr(inner)?;
                self.length(&value)?
            }
            Expr::Unsupported(what) => return self.refuse(format!("it uses {what}")),
        })
    }

    /// Luau doesn't copy a local that is an operand, so it has whatever value the later operands left it with.
    fn read_late(&mut self, mut expr: &Expr, early: Val) -> Flow<Val> {
        while let Expr::Single(inner) = expr {
            expr = inner;
        }
        match expr {
            Expr::Variable(local @ Variable::Local(_)) => self.read_variable(local),
            _ => Ok(early),
        }
    }

    pub(super) fn left_operand(&mut self, op: Operator, expr: &Expr, early: Val) -> Flow<Val> {
        if op == Operator::Concat { Ok(early) } else { self.read_late(expr, early) }
    }

    /// For the places where it is up to Luau's optimiser whether a local is [read late](Self::read_late).
    pub(super) fn check_unchanged(&mut self, expr: &Expr, early: &Val) -> Flow<()> {
        match self.read_late(expr, early.clone())?.same(early) {
            true => Ok(()),
            false => self.refuse(UNCLEAR_ORDER),
        }
    }
}
