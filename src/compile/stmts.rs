//! Statements.

use super::{
    Compiler, Flow,
    flow::Exit,
    syntax::{Block, Expr, Stmt, StmtKind, Variable},
    val::Val,
};

/// The left side of an assignment, with its parts evaluated.
enum Destination<'a> {
    Variable(&'a Variable),
    Field(&'a [Expr; 2], Val, Val),
}

impl Compiler<'_, '_> {
    pub(super) fn statements(&mut self, block: &[Stmt]) -> Flow<()> {
        stacker::maybe_grow(256 << 10, 4 << 20, || block.iter().try_for_each(|stmt| self.statement(stmt)))
    }

    fn block(&mut self, block: &[Stmt]) -> Flow<()> {
        self.scoped(&mut |this| this.statements(block))
    }

    fn statement(&mut self, stmt: &Stmt) -> Flow<()> {
        self.at_line(stmt.line);
        self.spend(1)?;
        match &stmt.kind {
            StmtKind::Local(locals, values) => {
                let values = self.list(values)?;
                self.declare_all(locals, values);
            }
            StmtKind::LocalFunction(local, function) => {
                self.declare(*local, Val::Nil);
                let function = self.expr(function)?;
                self.write_variable(&Variable::Local(*local), function)?;
            }
            StmtKind::Assign(targets, values) => {
                let destinations = targets.iter().map(|target| self.destination(target)).collect::<Flow<Vec<_>>>()?;
                let mut values = self.list_for(targets, values)?.into_iter();
                let targets = destinations;
                self.at_line(stmt.line);
                targets.iter().try_for_each(|target| self.check_destination(target))?;
                targets.iter().try_for_each(|target| self.assign(target, values.next().unwrap_or_default()))?;
            }
            StmtKind::Compound(left, op, value) => {
                let target = self.destination(left)?;
                let old = match &target {
                    Destination::Variable(variable) => self.read_variable(variable)?,
                    Destination::Field(_, table, key) => self.index(table, key)?,
                };
                let value = self.expr(value)?;
                let old = self.left_operand(*op, left, old)?;
                let new = self.operate(*op, &old, &value)?;
                self.check_destination(&target)?;
                self.assign(&target, new)?;
            }
            StmtKind::Call(call) => drop(self.expr(call)?),
            StmtKind::Do(block) => self.block(block)?,
            StmtKind::If(arms, otherwise) => self.first_of(arms, otherwise)?,
            StmtKind::Count(counter, range, body) => self.count(*counter, range, body)?,
            StmtKind::Iterate(locals, values, body) => self.iterate(locals, values, body)?,
            StmtKind::While(condition, body) => self.conditional_loop(condition, true, body)?,
            StmtKind::Repeat(body, condition) => self.conditional_loop(condition, false, body)?,
            StmtKind::Return(values) => {
                let values = self.list(values)?;
                return self.exit(Exit::Return, values);
            }
            StmtKind::Break => return self.exit(Exit::Break, Vec::new()),
            StmtKind::Continue => return self.exit(Exit::Continue, Vec::new()),
            StmtKind::Unsupported(what) => return self.refuse(format!("it uses {what}")),
        }
        Ok(())
    }

    pub(super) fn declare_all(&mut self, locals: &[usize], values: Vec<Val>) {
        let mut values = values.into_iter();
        locals.iter().for_each(|&local| self.declare(local, values.next().unwrap_or_default()));
    }

    fn destination<'e>(&mut self, target: &'e Expr) -> Flow<Destination<'e>> {
        match target {
            Expr::Variable(variable) => Ok(Destination::Variable(variable)),
            Expr::Index(parts) => Ok(Destination::Field(parts, self.expr(&parts[0])?, self.expr(&parts[1])?)),
            _ => self.refuse("it uses this syntax"),
        }
    }

    fn check_destination(&mut self, target: &Destination) -> Flow<()> {
        let Destination::Field(parts, table, key) = target else { return Ok(()) };
        self.check_unchanged(&parts[0], table)?;
        self.check_unchanged(&parts[1], key)
    }

    /// The values of an assignment. Luau may set a local before it has worked out the values for those after it.
    fn list_for(&mut self, targets: &[Expr], values: &[Expr]) -> Flow<Vec<Val>> {
        let outer = self.half_assigned.len();
        for target in &targets[..targets.len() - 1] {
            if let Expr::Variable(Variable::Local(local)) = target {
                self.half_assigned.extend(self.cell_of(*local));
            }
        }
        let list = self.list(values);
        self.half_assigned.truncate(outer);
        let list = list?;
        // A local that is to go in a field isn't copied first.
        values.iter().zip(&list).try_for_each(|(expr, value)| self.check_unchanged(expr, value))?;
        Ok(list)
    }

    fn assign(&mut self, target: &Destination, value: Val) -> Flow<()> {
        let value = value.or_nil(&mut self.program.graph);
        match target {
            Destination::Variable(variable) => self.write_variable(variable, value),
            Destination::Field(_, table, key) => self.set_index(table, key, &value),
        }
    }

    fn first_of(&mut self, arms: &[(Expr, Block)], otherwise: &Block) -> Flow<()> {
        let [(when, block), rest @ ..] = arms else { return self.block(otherwise) };
        let when = self.expr(when)?.truth(&mut self.program.graph);
        let mut arm = |this: &mut Self, holds| {
            let run = || if holds { this.block(block) } else { this.first_of(rest, otherwise) };
            stacker::maybe_grow(256 << 10, 4 << 20, run).map(|()| Vec::new())
        };
        self.branch(when, &mut arm).map(drop)
    }
}
