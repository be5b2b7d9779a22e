//! Statements.

use super::{
    Compiler, Flow,
    flow::Exit,
    syntax::{Block, Expr, Stmt, StmtKind, Variable},
    val::Val,
};
use crate::ir::{Binary, Id, Unary};

/// The left side of an assignment, with its parts evaluated.
enum Destination<'a> {
    Variable(&'a Variable),
    Field(Val, Val),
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
                let targets = targets.iter().map(|target| self.destination(target)).collect::<Flow<Vec<_>>>()?;
                let mut values = self.list(values)?.into_iter();
                self.at_line(stmt.line);
                targets.iter().try_for_each(|target| self.assign(target, values.next().unwrap_or_default()))?;
            }
            StmtKind::Compound(target, op, value) => {
                let target = self.destination(target)?;
                let old = match &target {
                    Destination::Variable(variable) => self.read_variable(variable)?,
                    Destination::Field(table, key) => self.index(table, key)?,
                };
                let value = self.expr(value)?;
                let new = self.operate(*op, &old, &value)?;
                self.assign(&target, new)?;
            }
            StmtKind::Call(call) => drop(self.expr(call)?),
            StmtKind::Do(block) => self.block(block)?,
            StmtKind::If(arms, otherwise) => self.first_of(arms, otherwise)?,
            StmtKind::Count(counter, range, body) => self.count(*counter, range, body)?,
            StmtKind::Iterate(locals, values, body) => self.iterate(locals, values, body)?,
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

    fn declare_all(&mut self, locals: &[usize], values: Vec<Val>) {
        let mut values = values.into_iter();
        locals.iter().for_each(|&local| self.declare(local, values.next().unwrap_or_default()));
    }

    fn destination<'e>(&mut self, target: &'e Expr) -> Flow<Destination<'e>> {
        match target {
            Expr::Variable(variable) => Ok(Destination::Variable(variable)),
            Expr::Index(parts) => Ok(Destination::Field(self.expr(&parts[0])?, self.expr(&parts[1])?)),
            _ => self.refuse("it uses this syntax"),
        }
    }

    fn assign(&mut self, target: &Destination, value: Val) -> Flow<()> {
        match target {
            Destination::Variable(variable) => self.write_variable(variable, value),
            Destination::Field(table, key) => self.set_index(table, key, &value),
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

    /// Unrolls a loop. `next` gives each pass's values, and ends the loop with [`Exit::Break`].
    fn unroll(
        &mut self,
        locals: &[usize],
        body: &Block,
        next: &mut dyn FnMut(&mut Self) -> Flow<Vec<Val>>,
    ) -> Flow<()> {
        let (place, before_loop, mut kept) = (self.place, self.objects, self.state.objects.len());
        let mut passes = |this: &mut Self| loop {
            this.place = place;
            if this.state.objects.len() > 2 * kept + 16 {
                this.spend(this.state.objects.values().map(|fields| fields.len()).sum())?;
                this.state.collect(before_loop);
                kept = this.state.objects.len();
            }
            let values = next(this)?;
            this.passes += 1;
            if this.passes > this.context.limits.loop_passes {
                let limit = this.context.limits.loop_passes;
                return this.refuse(format!("its loops make more than the limit of {limit} passes (loop_passes)"));
            }
            this.catching(Exit::Continue, &mut |this| {
                this.declare_all(locals, values.clone());
                this.statements(body)
            })?;
        };
        self.catching(Exit::Break, &mut passes).map(drop)
    }

    fn count(&mut self, counter: usize, range: &[Expr], body: &Block) -> Flow<()> {
        let mut numbers = [Id::ONE; 3];
        for (number, expr) in numbers.iter_mut().zip(range) {
            let value = self.expr(expr)?;
            *number = self.as_number(&value)?;
        }
        let [mut value, limit, step] = numbers;
        let graph = &mut self.program.graph;
        let rising = graph.binary(Binary::Less, Id::ZERO, step);
        self.unroll(&[counter], body, &mut |this| {
            // Lua's own test, pass by pass, so that a fractional step ends where the VM's loop does.
            let graph = &mut this.program.graph;
            let (up, down) =
                (graph.binary(Binary::LessEqual, value, limit), graph.binary(Binary::LessEqual, limit, value));
            let goes_on = graph.select(rising, up, down);
            if this.specialise(goes_on, "the count of this loop")? == 0.0 {
                return this.exit(Exit::Break, Vec::new());
            }
            let next = this.program.graph.add(value, step);
            Ok(vec![Val::Num(std::mem::replace(&mut value, next))])
        })
    }

    fn iterate(&mut self, locals: &[usize], values: &[Expr], body: &Block) -> Flow<()> {
        let values = self.list(values)?;
        let table = match &values[..] {
            [Val::Native(name), table, ..] if &**name == super::natives::NEXT_ITEM => table,
            _ => return self.refuse("it loops over something other than ipairs"),
        };
        let mut index = 0;
        self.unroll(locals, body, &mut |this| {
            index += 1;
            let key = this.number(index.into());
            let item = this.raw_index(table, &key)?;
            let present = item.alternatives().into_iter().filter(|one| !matches!(one.1, Val::Nil));
            let graph = &mut this.program.graph;
            let present = Val::mix(graph, present);
            let missing =
                item.alternatives().iter().find(|one| matches!(one.1, Val::Nil)).map_or(Id::FALSE, |one| one.0);
            let found = graph.unary(Unary::Not, missing);
            this.branch(found, &mut |this, found| match found {
                true => Ok(vec![key.clone(), present.clone()]),
                false => this.exit(Exit::Break, Vec::new()),
            })
        })
    }
}
