//! The kinds of loop. Each is a first test, and then passes that each end with the test again.

use super::{
    Compiler, Flow, Key, Path, Step,
    arrays::Rows,
    flow::{Exit, Member},
    history::{Leaning, SMALL},
    natives::NEXT_ITEM,
    queries::NEXT_NEIGHBOR,
    syntax::{Block, Expr},
    val::{Object, Val},
};
use crate::ir::{Binary, Id};

/// How a loop goes from one pass to the next. Its *control* is the value that it keeps its place in.
#[derive(Clone)]
enum Iteration<'a> {
    Count {
        start: Id,
        limit: Id,
        step: Id,
    },
    /// `ipairs`, item by item.
    Items(Val),
    /// `pairs`, over keys that are compiled in. The control is a place among them.
    Keys(Val, Vec<Key>),
    /// Either of those over an array. The control is a row.
    Rows(Rows),
    /// `p:neighbors()`, with how many there are. The control is a number among them.
    Neighbors(Id),
    /// An iterator's function, its state and its first control.
    Calls([Val; 3]),
    While(&'a Expr),
    Until(&'a Expr),
}

/// A loop that is being compiled in one way.
struct Attempt<'a> {
    iteration: Iteration<'a>,
    locals: &'a [usize],
    body: &'a Block,
    /// Holds the control, and after it any other values that an iterator gave.
    state: Object,
    /// Whether it is being unrolled, and whether the number of its passes is then sure to be known.
    is_unrolled: bool,
    is_bounded: bool,
}

/// One of the ways to compile a loop. They are tried in turn.
type Way<'w, 'a, 'c> = &'w dyn Fn(&mut Compiler<'a, 'c>) -> Flow<()>;

const CONTROL: Member = Member::Local(0);

impl<'a, 'c> Compiler<'a, 'c> {
    pub(super) fn count(&mut self, counter: usize, range: &[Expr], body: &Block) -> Flow<()> {
        let mut numbers = [Id::ONE; 3];
        for (number, expr) in numbers.iter_mut().zip(range) {
            let value = self.expr(expr)?;
            *number = self.as_number(&value)?;
        }
        let [start, limit, step] = numbers;
        let graph = &self.program.graph;
        let can_change = numbers.iter().any(|&id| graph.as_constant(id).is_none());
        let passes = match numbers.map(|id| graph.sample(id)) {
            [Some(start), Some(limit), Some(step)] => Some((((limit - start) / step).floor() + 1.0).min(1e9) as usize),
            _ => None,
        };
        // In a shader, a new count is to be only a new uniform.
        let is_kept_general =
            can_change && self.pixel.is_some() && self.leaning == Leaning::General && !self.frame().is_the_runtimes();
        self.has_generalised |= is_kept_general;
        let unrolls = passes.is_some_and(|passes| !is_kept_general && self.unrolls(passes, can_change));
        let iteration = Iteration::Count { start, limit, step };
        let way = |is_unrolled: bool| {
            let iteration = &iteration;
            move |this: &mut Self| this.attempt(iteration.clone(), &[counter], body, is_unrolled.then_some(passes))
        };
        self.either(unrolls, &way(true), &way(false))
    }

    pub(super) fn conditional_loop(&mut self, condition: &Expr, is_first: bool, body: &Block) -> Flow<()> {
        self.open_ended(if is_first { Iteration::While(condition) } else { Iteration::Until(condition) }, &[], body)
    }

    fn open_ended(&mut self, iteration: Iteration, locals: &[usize], body: &Block) -> Flow<()> {
        let way = |is_unrolled: bool| {
            let iteration = &iteration;
            move |this: &mut Self| this.attempt(iteration.clone(), locals, body, is_unrolled.then_some(None))
        };
        self.either(false, &way(true), &way(false))
    }

    /// Tries the way that is preferred, and then the other.
    fn either(&mut self, prefers_unrolled: bool, unrolled: Way<'_, 'a, 'c>, repeated: Way<'_, 'a, 'c>) -> Flow<()> {
        // A key has no particles to run a loop on.
        if self.rule.is_none() {
            return unrolled(self);
        }
        let [first, second] = if prefers_unrolled { [unrolled, repeated] } else { [repeated, unrolled] };
        let checkpoint = self.checkpoint();
        match first(self) {
            Err(super::Stop::Refused(_)) if !self.is_spent() => {
                self.roll_back(checkpoint);
                second(self)
            }
            outcome => outcome,
        }
    }

    pub(super) fn iterate(&mut self, locals: &[usize], values: &[Expr], body: &Block) -> Flow<()> {
        let mut values = self.list(values)?.into_iter().map(|value| value.or_nil(&mut self.program.graph));
        let [function, state, control] = std::array::from_fn(|_| values.next().unwrap_or_default());
        let run = |this: &mut Self, function: &Val| {
            let handler = this.metamethod(function, "__iter")?;
            let values = match handler {
                Val::Nil => return this.iterate_with([function, &state, &control].map(Val::clone), locals, body),
                handler => this.call(&handler, vec![function.clone()])?,
            };
            let value = |at: usize| values.get(at).cloned().unwrap_or_default().or_nil(&mut this.program.graph);
            let values = std::array::from_fn(value);
            this.iterate_with(values, locals, body)
        };
        self.each(&function, &mut |this, function| run(this, function).map(|()| Vec::new())).map(drop)
    }

    fn iterate_with(&mut self, values: [Val; 3], locals: &[usize], body: &Block) -> Flow<()> {
        let (table, in_order) = match &values {
            [Val::Native(name), table, Val::Num(Id::ZERO)] if &**name == NEXT_ITEM => (table, true),
            [Val::Native(name), table, Val::Nil] if &**name == "next" => (table, false),
            &[Val::Native(ref name), Val::Num(count), Val::Nil] if &**name == NEXT_NEIGHBOR => {
                return self.attempt(Iteration::Neighbors(count), locals, body, None);
            }
            [table, ..] if table.is_table() && matches!(self.metamethod(table, "__call")?, Val::Nil) => (table, false),
            _ => return self.open_ended(Iteration::Calls(values), locals, body),
        };
        let table = if in_order { table.clone() } else { self.unpicked(table)? };
        let mut run =
            |this: &mut Self, table: &Val| this.over_table(table, in_order, locals, body).map(|()| Vec::new());
        self.each(&table, &mut run).map(drop)
    }

    /// A loop as `ipairs` makes, or else as `pairs` does.
    fn over_table(&mut self, table: &Val, in_order: bool, locals: &[usize], body: &Block) -> Flow<()> {
        let step = if in_order { Step::Items } else { Step::Entries };
        let unrolled = |this: &mut Self, passes: usize| {
            let iteration = match in_order {
                true => Iteration::Items(table.clone()),
                false => Iteration::Keys(table.clone(), this.keys_in_order(table)?),
            };
            this.attempt(iteration, locals, body, Some(Some(passes)))
        };
        match *table {
            Val::Row(series, row) => {
                let rows = self.rows(series, row, step)?;
                self.open_ended(Iteration::Rows(rows), locals, body)
            }
            Val::Captured(path) if !self.has_written(path)? => {
                let count = self.context.heap.count_keys(path, self.most_compiled_in() + 1);
                let unrolls = self.unrolls(count, true);
                let repeated = |this: &mut Self| {
                    let rows = this.rows_of_table(path, step.clone())?;
                    this.attempt(Iteration::Rows(rows), locals, body, None)
                };
                self.either(unrolls, &|this| unrolled(this, count), &repeated)
            }
            Val::Host(_) => self.refuse("it loops over p, e or a part of e"),
            _ if table.is_table() => unrolled(self, 1),
            _ => self.trap(),
        }
    }

    fn rows_of_table(&mut self, table: Path, step: Step) -> Flow<Rows> {
        let series = self.snapshot(table)?;
        self.rows(series, Id::ZERO, step)
    }

    /// Compiles a loop in one way. If it is to be `unrolled`, that holds about how many passes it makes, if known.
    fn attempt(
        &mut self,
        iteration: Iteration,
        locals: &[usize],
        body: &Block,
        unrolled: Option<Option<usize>>,
    ) -> Flow<()> {
        let control = match &iteration {
            Iteration::Count { start, .. } => Val::Num(*start),
            Iteration::Items(_) => Val::Num(Id::ONE),
            Iteration::Keys(..) | Iteration::Neighbors(_) => Val::Num(Id::ZERO),
            Iteration::Rows(rows) => Val::Num(rows.first),
            Iteration::Calls([.., control]) => control.clone(),
            Iteration::While(_) | Iteration::Until(_) => Val::Nil,
        };
        let state = self.new_object();
        self.state.set(state, CONTROL, control);
        let passes = unrolled.flatten();
        let attempt =
            Attempt { iteration, locals, body, state, is_unrolled: unrolled.is_some(), is_bounded: passes.is_some() };
        let round = self.unrolled_round;
        self.unrolled_round = round.saturating_mul(passes.unwrap_or(1).max(1));
        let place = self.place;
        let mut whole = |this: &mut Self| {
            this.test(&attempt)?;
            let mut pass = |this: &mut Self| {
                this.pass(&attempt)?;
                this.place = place;
                this.test(&attempt)
            };
            if attempt.is_unrolled { this.unroll(attempt.is_bounded, &mut pass) } else { this.repeat(&mut pass) }
        };
        let outcome = self.catching(Exit::Break, &mut whole);
        self.unrolled_round = round;
        self.state.objects.remove(&state);
        outcome.map(drop)
    }

    fn unroll(&mut self, is_bounded: bool, pass: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        let before_loop = self.objects;
        let mut kept = self.state.objects.len();
        for made in 0.. {
            if self.state.objects.len() > 2 * kept + 16 {
                self.spend(self.state.objects.values().map(|fields| fields.len()).sum())?;
                self.state.collect(before_loop);
                kept = self.state.objects.len();
            }
            if made >= SMALL && !is_bounded && self.some_have_left() {
                return self.fall_back(format!("its loop changes the shape of a table in more than {SMALL} passes"));
            }
            self.passes += 1;
            if self.passes > self.context.limits.loop_passes {
                break;
            }
            pass(self)?;
        }
        let limit = self.context.limits.loop_passes;
        self.refuse(format!("its loops must be unrolled, to more than the limit of {limit} passes (loop_passes)"))
    }

    fn control(&mut self, attempt: &Attempt) -> Flow<Id> {
        self.as_number(&self.state.get(attempt.state, &CONTROL))
    }

    /// The key that an unrolled `pairs` has got to.
    fn key_at<'k>(&mut self, attempt: &Attempt, keys: &'k [Key]) -> Flow<Option<&'k Key>> {
        let control = self.control(attempt)?;
        Ok(keys.get(self.specialise(control, "the place in this loop")? as usize))
    }

    /// Leaves the loop where it is not to make another pass.
    fn test(&mut self, attempt: &Attempt) -> Flow<()> {
        let mut goes_on = match &attempt.iteration {
            &Iteration::Count { limit, step, .. } => {
                // Lua's own test, pass by pass, so that a fractional step ends where the VM's loop does.
                let value = self.control(attempt)?;
                let graph = &mut self.program.graph;
                let rising = graph.binary(Binary::Less, Id::ZERO, step);
                let [up, down] = [[value, limit], [limit, value]].map(|[a, b]| graph.binary(Binary::LessEqual, a, b));
                graph.select(rising, up, down)
            }
            Iteration::Items(table) => {
                let item = self.raw_index(table, &self.state.get(attempt.state, &CONTROL))?;
                self.program.graph.not(item.where_nil())
            }
            Iteration::Keys(_, keys) => Id::from(self.key_at(attempt, keys)?.is_some()),
            &Iteration::Rows(Rows { end, .. }) | &Iteration::Neighbors(end) => {
                let number = self.control(attempt)?;
                self.program.graph.binary(Binary::Less, number, end)
            }
            Iteration::Calls([function, state, _]) => return self.call_iterator(attempt, function, state),
            Iteration::While(condition) => self.expr(condition)?.truth(&mut self.program.graph),
            Iteration::Until(_) => Id::TRUE,
        };
        if attempt.is_unrolled && self.program.graph.is_uniform(goes_on) {
            goes_on = Id::from(self.specialise(goes_on, "the count of this loop")? != 0.0);
        }
        self.leave_unless(goes_on, Exit::Break)
    }

    fn leave_unless(&mut self, stays: Id, exit: Exit) -> Flow<()> {
        self.branch(stays, &mut |this, stays| if stays { Ok(Vec::new()) } else { this.exit(exit, Vec::new()) })
            .map(drop)
    }

    fn call_iterator(&mut self, attempt: &Attempt, function: &Val, state: &Val) -> Flow<()> {
        let mut values = self.call(function, vec![state.clone(), self.state.get(attempt.state, &CONTROL)])?;
        values.resize(attempt.locals.len(), Val::Nil);
        let graph = &mut self.program.graph;
        let control = values[0].clone().or_nil(graph);
        let goes_on = graph.not(control.where_nil());
        self.leave_unless(goes_on, Exit::Break)?;
        values[0] = control.without_nil(&mut self.program.graph);
        (0..).zip(values).for_each(|(at, value)| self.state.set(attempt.state, Member::Local(at), value));
        Ok(())
    }

    /// The values of the loop's variables in this pass.
    fn values(&mut self, attempt: &Attempt) -> Flow<Vec<Val>> {
        let control = self.state.get(attempt.state, &CONTROL);
        let (key, value) = match &attempt.iteration {
            Iteration::Items(table) => (control.clone(), self.raw_index(table, &control)?),
            Iteration::Keys(table, keys) => {
                let key = self.key_at(attempt, keys)?.expect("the test found one");
                let value = self.field(table, key.clone())?;
                let is_there = self.program.graph.not(value.where_nil());
                self.leave_unless(is_there, Exit::Continue)?;
                (self.key_value(key), value)
            }
            Iteration::Rows(rows) => {
                let row = self.control(attempt)?;
                let value = if attempt.locals.len() > 1 { self.cell(rows.series, row)? } else { Val::Nil };
                (self.key_of_row(rows, row, self.frame().is_used(attempt.locals[0]))?, value)
            }
            Iteration::Neighbors(_) => return Ok(vec![Val::Neighbor(self.control(attempt)?)]),
            _ => {
                return Ok((0..attempt.locals.len())
                    .map(|at| self.state.get(attempt.state, &Member::Local(at)))
                    .collect());
            }
        };
        Ok(vec![key, value.without_nil(&mut self.program.graph)])
    }

    /// Runs the body, and moves the control on.
    fn pass(&mut self, attempt: &Attempt) -> Flow<()> {
        let mut body = |this: &mut Self| {
            let values = this.values(attempt)?;
            this.declare_all(attempt.locals, values);
            this.statements(attempt.body)
        };
        let step = match attempt.iteration {
            Iteration::Until(condition) => {
                return self.scoped(&mut |this| {
                    this.catching_in_scope(Exit::Continue, &mut body)?;
                    let is_done = this.expr(condition)?.truth(&mut this.program.graph);
                    let goes_on = this.program.graph.not(is_done);
                    this.leave_unless(goes_on, Exit::Break)
                });
            }
            Iteration::Count { step, .. } => Some(step),
            Iteration::Items(_) | Iteration::Keys(..) | Iteration::Rows(_) | Iteration::Neighbors(_) => Some(Id::ONE),
            Iteration::Calls(_) | Iteration::While(_) => None,
        };
        self.catching(Exit::Continue, &mut body)?;
        if let Some(step) = step {
            let control = self.control(attempt)?;
            let next = self.program.graph.add(control, step);
            self.state.set(attempt.state, CONTROL, Val::Num(next));
        }
        Ok(())
    }
}
