//! Statements, other than loops.

use super::Evaluator;
use crate::compile::builder::{Builder, Exit, Flow};
use crate::compile::syntax::{Block, Expr, Stmt, StmtKind, Variable};
use crate::compile::values::{UpvalueHome, Val};

/// The left side of an assignment, with its parts evaluated.
enum Destination<'a> {
    Variable(&'a Variable),
    /// The table and the key, as syntax and as values.
    Field(&'a [Expr; 2], [Val; 2]),
}

impl Evaluator<'_, '_> {
    pub(super) fn statements(&mut self, ir: &mut Builder, block: &[Stmt]) -> Flow<()> {
        ir.with_stack(|ir| block.iter().try_for_each(|stmt| self.statement(ir, stmt)))
    }

    fn block(&mut self, ir: &mut Builder, block: &[Stmt]) -> Flow<()> {
        ir.scoped(|ir| self.statements(ir, block))
    }

    fn statement(&mut self, ir: &mut Builder, stmt: &Stmt) -> Flow<()> {
        ir.at_line(stmt.line);
        ir.spend(1)?;
        match &stmt.kind {
            StmtKind::Local(locals, list) => self.list(ir, list).map(|list| ir.declare(locals.iter().copied(), list)),
            StmtKind::LocalFunction(local, function) => {
                ir.declare([*local], []);
                let function = self.expr(ir, function)?;
                self.write_variable(ir, &Variable::Local(*local), function)
            }
            StmtKind::Assign(targets, values) => {
                let destinations = targets.iter().map(|to| self.destination(ir, to)).collect::<Flow<Vec<_>>>()?;
                let mut values = self.assigned_values(ir, targets, values)?.into_iter();
                ir.at_line(stmt.line);
                destinations.iter().try_for_each(|to| self.check_destination(ir, to))?;
                destinations.iter().try_for_each(|to| self.assign(ir, to, values.next().unwrap_or_default()))
            }
            StmtKind::Compound(left, op, right) => {
                let to = self.destination(ir, left)?;
                let old = match &to {
                    Destination::Variable(variable) => self.read_variable(ir, variable)?,
                    Destination::Field(_, [table, key]) => self.index(ir, table, key)?,
                };
                let new = self.binary(ir, *op, [left, right], old)?;
                self.check_destination(ir, &to)?;
                self.assign(ir, &to, new)
            }
            StmtKind::Call(call) => self.expr(ir, call).map(drop),
            StmtKind::Do(block) => self.block(ir, block),
            StmtKind::If(arms, otherwise) => self.if_chain(ir, arms, otherwise),
            StmtKind::Count(counter, range, body) => self.numeric_for(ir, *counter, range, body),
            StmtKind::Iterate(locals, values, body) => self.generic_for(ir, locals, values, body),
            StmtKind::While(condition, body) => self.conditional_loop(ir, condition, true, body),
            StmtKind::Repeat(body, condition) => self.conditional_loop(ir, condition, false, body),
            StmtKind::Return(values) => self.list(ir, values).and_then(|values| ir.exit(Exit::Return, values)),
            StmtKind::Break => ir.exit(Exit::Break, Vec::new()),
            StmtKind::Continue => ir.exit(Exit::Continue, Vec::new()),
            StmtKind::Unsupported(what) => ir.refuse(format!("it uses {what}")),
        }
    }

    fn destination<'e>(&mut self, ir: &mut Builder, target: &'e Expr) -> Flow<Destination<'e>> {
        match target {
            Expr::Variable(variable) => Ok(Destination::Variable(variable)),
            Expr::Index(parts) => Ok(Destination::Field(parts, [self.expr(ir, &parts[0])?, self.expr(ir, &parts[1])?])),
            _ => ir.refuse("it uses this syntax"),
        }
    }

    fn check_destination(&mut self, ir: &mut Builder, to: &Destination) -> Flow<()> {
        if let Destination::Field(parts, values) = to { self.check_unchanged(ir, *parts, values) } else { Ok(()) }
    }

    /// The right side of an assignment. Luau may set a local before it has worked out the values for later targets.
    fn assigned_values(&mut self, ir: &mut Builder, targets: &[Expr], values: &[Expr]) -> Flow<Vec<Val>> {
        let outer = self.half_assigned.len();
        for target in &targets[..targets.len() - 1] {
            if let Expr::Variable(local @ Variable::Local(_)) = target
                && let Some(UpvalueHome::Cell(cell)) = ir.shared_home(local)
            {
                self.half_assigned.push(cell);
            }
        }
        let list = self.list(ir, values);
        self.half_assigned.truncate(outer);
        // A local that is to go in a field isn't copied first.
        list.and_then(|list| self.check_unchanged(ir, values, &list).map(|()| list))
    }

    fn assign(&mut self, ir: &mut Builder, to: &Destination, value: Val) -> Flow<()> {
        let value = value.or_nil(ir.graph());
        match to {
            Destination::Variable(variable) => self.write_variable(ir, variable, value),
            Destination::Field(_, [table, key]) => self.set_index(ir, table, key, &value),
        }
    }

    fn if_chain(&mut self, ir: &mut Builder, arms: &[(Expr, Block)], otherwise: &Block) -> Flow<()> {
        let [(when, block), rest @ ..] = arms else { return self.block(ir, otherwise) };
        let when = self.condition(ir, when)?;
        ir.branch(when, |ir, holds| {
            ir.with_stack(|ir| if holds { self.block(ir, block) } else { self.if_chain(ir, rest, otherwise) })
        })
    }
}
