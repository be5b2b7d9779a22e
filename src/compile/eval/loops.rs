//! Lua's kinds of loop. Each is a first test, and then passes that each end with the test again.

use super::{Evaluator, NEXT_ITEM};
use crate::compile::builder::{Builder, Exit, Flow, LoopForm};
use crate::compile::interface::{Key, Rule};
use crate::compile::syntax::{Block, Expr};
use crate::compile::values::{Member, Object, Val, arg};
use crate::compile::{api::NEXT_NEIGHBOR, outside::Rows};
use crate::ir::{Binary, Id};

/// How a loop goes from one pass to the next. The loop keeps its position in a value called the *control*.
enum Iteration<'a> {
    /// A numeric `for`, with its start, limit and step.
    Count([Id; 3]),
    /// `ipairs`, item by item.
    Items(&'a Val),
    /// `pairs`, over keys that are compiled in. The control is an index among the keys.
    Keys(&'a Val, Vec<Key>),
    /// `ipairs` or `pairs` over an array. The control is a row.
    Rows(Rows),
    /// `p:neighbors()`, with how many there are. The control is the number of a neighbour.
    Neighbors(Id),
    /// An iterator's function, its state and its first control.
    Calls(&'a [Val; 3]),
    While(&'a Expr),
    Until(&'a Expr),
}

/// A loop's variables, and its statements.
#[derive(Clone, Copy)]
struct Body<'a>(&'a [usize], &'a Block);

/// A loop that is being compiled in one form.
struct Loop<'a> {
    iteration: &'a Iteration<'a>,
    locals: &'a [usize],
    block: &'a Block,
    form: LoopForm,
    /// Holds the control, and after the control any other values that an iterator gave.
    state: Object,
}

const CONTROL: Member = Member::Local(0);

impl Loop<'_> {
    fn control(&self, ir: &mut Builder) -> Flow<Id> {
        ir.as_number(&ir.get(self.state, CONTROL))
    }

    /// The key that an unrolled `pairs` has got to.
    fn key<'k>(&self, ir: &mut Builder, keys: &'k [Key]) -> Flow<Option<&'k Key>> {
        let control = self.control(ir)?;
        Ok(keys.get(ir.specialise(control, "the place in this loop")? as usize))
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn numeric_for(&mut self, ir: &mut Builder, counter: usize, range: &[Expr], block: &Block) -> Flow<()> {
        let mut numbers = [Id::ONE; 3];
        for (number, expr) in numbers.iter_mut().zip(range) {
            *number = self.expr(ir, expr).and_then(|value| ir.as_number(&value))?;
        }
        let can_change = numbers.iter().any(|&id| ir.graph().as_constant(id).is_none());
        let passes = match numbers.map(|id| ir.graph().sample(id)) {
            [Some(start), Some(limit), Some(step)] => Some((((limit - start) / step).floor() + 1.0).min(1e9) as usize),
            _ => None,
        };
        // In a shader, a new count is to be only a new uniform.
        let is_in_shader = ir.rule() == Some(Rule::Pixel) && ir.frame().is_in_script();
        let (is_general, place) = (can_change && is_in_shader && ir.unrolling().keeps_general(), ir.place());
        let unrolls = passes.is_some_and(|passes| !is_general && ir.unrolling().unrolls(place, passes, can_change));
        let body = Body(&[counter], block);
        ir.in_either_form(unrolls, passes, |ir, form| self.run_loop(ir, &Iteration::Count(numbers), body, form))
    }

    /// A `while` loop, or else a `repeat` loop.
    pub(super) fn conditional_loop(&mut self, ir: &mut Builder, test: &Expr, is_while: bool, body: &Block) -> Flow<()> {
        self.open_ended(ir, if is_while { Iteration::While(test) } else { Iteration::Until(test) }, Body(&[], body))
    }

    /// A loop whose number of passes is not known.
    fn open_ended(&mut self, ir: &mut Builder, iteration: Iteration, body: Body) -> Flow<()> {
        ir.in_either_form(false, None, |ir, form| self.run_loop(ir, &iteration, body, form))
    }

    pub(super) fn generic_for(&mut self, ir: &mut Builder, locals: &[usize], exprs: &[Expr], body: &Block) -> Flow<()> {
        let three = |ir: &mut Builder, list: Vec<Val>| [0, 1, 2].map(|at| arg(&list, at).clone().or_nil(ir.graph()));
        let [function, state, control] = self.list(ir, exprs).map(|values| three(ir, values))?;
        ir.each(&function, |ir, function| {
            let values = match self.tables.metamethod(ir, function, "__iter")? {
                Val::Nil => [function, &state, &control].map(Val::clone),
                handler => self.call(ir, &handler, vec![function.clone()]).map(|values| three(ir, values))?,
            };
            self.iterate(ir, &values, Body(locals, body))
        })
    }

    /// A generic `for`, given its function, state and first control.
    fn iterate(&mut self, ir: &mut Builder, values: &[Val; 3], body: Body) -> Flow<()> {
        let (table, in_order) = match values {
            [Val::Native(name), table, Val::Num(Id::ZERO)] if &**name == NEXT_ITEM => (table, true),
            [Val::Native(name), table, Val::Nil] if &**name == "next" => (table, false),
            [Val::Native(name), Val::Num(count), Val::Nil] if &**name == NEXT_NEIGHBOR => {
                return self.run_loop(ir, &Iteration::Neighbors(*count), body, LoopForm::InIr);
            }
            [it, ..] if it.is_table() && matches!(self.tables.metamethod(ir, it, "__call")?, Val::Nil) => (it, false),
            _ => return self.open_ended(ir, Iteration::Calls(values), body),
        };
        let table = if in_order { table.clone() } else { ir.table_cases(table)? };
        ir.each(&table, |ir, table| self.over_table(ir, table, in_order, body))
    }

    /// A loop as `ipairs` makes if it is `in_order`, or else as `pairs` does.
    fn over_table(&mut self, ir: &mut Builder, table: &Val, in_order: bool, body: Body) -> Flow<()> {
        let in_form = |this: &mut Self, ir: &mut Builder, form| {
            let iteration = match (form, table) {
                (LoopForm::InIr, &Val::Captured(path)) => {
                    let series = this.tables.outside().snapshot(ir, path)?;
                    Iteration::Rows(this.tables.outside().rows(ir, series, Id::ZERO, in_order)?)
                }
                _ if in_order => Iteration::Items(table),
                _ => Iteration::Keys(table, this.tables.keys_in_order(ir, table)?),
            };
            this.run_loop(ir, &iteration, body, form)
        };
        match *table {
            Val::Row(series, row) => {
                let rows = self.tables.outside().rows(ir, series, row, in_order)?;
                self.open_ended(ir, Iteration::Rows(rows), body)
            }
            Val::Captured(path) if self.tables.is_unwritten(ir, path)? => {
                let (count, place) = (self.tables.outside().count_keys(ir, path), ir.place());
                let unrolls = ir.unrolling().unrolls(place, count, true);
                ir.in_either_form(unrolls, Some(count), |ir, form| in_form(self, ir, form))
            }
            Val::Host(_) => ir.refuse("it loops over p, e or a part of e"),
            _ if table.is_table() => in_form(self, ir, LoopForm::Unrolled(Some(1))),
            _ => ir.trap(),
        }
    }

    fn run_loop(&mut self, ir: &mut Builder, iteration: &Iteration, body: Body, form: LoopForm) -> Flow<()> {
        let control = match *iteration {
            Iteration::Count([first, ..]) | Iteration::Rows(Rows { first, .. }) => Val::Num(first),
            Iteration::Items(_) => Val::Num(Id::ONE),
            Iteration::Keys(..) | Iteration::Neighbors(_) => Val::Num(Id::ZERO),
            Iteration::Calls([.., control]) => control.clone(),
            Iteration::While(_) | Iteration::Until(_) => Val::Nil,
        };
        let (state, place, Body(locals, block)) = (ir.new_object(), ir.place(), body);
        ir.set(state, CONTROL, control);
        let the_loop = Loop { iteration, locals, block, form, state };
        let outcome = ir.build_loop(form, |ir, is_first_test| {
            if !is_first_test {
                self.pass(ir, &the_loop)?;
                ir.set_place(place);
            }
            self.test(ir, &the_loop)
        });
        ir.state().objects.remove(&state);
        outcome
    }

    /// Leaves the loop where it is not to make another pass.
    fn test(&mut self, ir: &mut Builder, the_loop: &Loop) -> Flow<()> {
        let mut goes_on = match *the_loop.iteration {
            Iteration::Count([_, limit, step]) => {
                // Lua's own test, pass by pass, so that a fractional step ends where the VM's loop does.
                let (value, graph) = (the_loop.control(ir)?, ir.graph());
                let rising = graph.binary(Binary::Less, Id::ZERO, step);
                let [up, down] = [[value, limit], [limit, value]].map(|[a, b]| graph.binary(Binary::LessEqual, a, b));
                graph.select(rising, up, down)
            }
            Iteration::Items(table) => {
                let item = self.tables.get(ir, table, &ir.get(the_loop.state, CONTROL))?;
                ir.graph().not(item.where_nil())
            }
            Iteration::Keys(_, ref keys) => Id::from(the_loop.key(ir, keys)?.is_some()),
            Iteration::Rows(Rows { end, .. }) | Iteration::Neighbors(end) => {
                the_loop.control(ir).map(|number| ir.graph().binary(Binary::Less, number, end))?
            }
            Iteration::Calls([function, state, _]) => return self.call_iterator(ir, the_loop, function, state),
            Iteration::While(condition) => self.condition(ir, condition)?,
            Iteration::Until(_) => Id::TRUE,
        };
        if the_loop.form != LoopForm::InIr && ir.graph().is_uniform(goes_on) {
            goes_on = Id::from(ir.specialise(goes_on, "the count of this loop")? != 0.0);
        }
        ir.exit_unless(goes_on, Exit::Break)
    }

    fn call_iterator(&mut self, ir: &mut Builder, the_loop: &Loop, function: &Val, state: &Val) -> Flow<()> {
        let mut values = self.call(ir, function, vec![state.clone(), ir.get(the_loop.state, CONTROL)])?;
        values.resize(the_loop.locals.len(), Val::Nil);
        let control = values[0].clone().or_nil(ir.graph());
        let goes_on = ir.graph().not(control.where_nil());
        ir.exit_unless(goes_on, Exit::Break)?;
        values[0] = control.without_nil(ir.graph());
        (0..).zip(values).for_each(|(at, value)| ir.set(the_loop.state, Member::Local(at), value));
        Ok(())
    }

    /// The values of the loop's variables in this pass.
    fn loop_values(&mut self, ir: &mut Builder, the_loop: &Loop) -> Flow<Vec<Val>> {
        let Loop { locals, state, .. } = *the_loop;
        let (key, value) = match the_loop.iteration {
            Iteration::Items(table) => (ir.get(state, CONTROL), self.tables.get(ir, table, &ir.get(state, CONTROL))?),
            Iteration::Keys(table, keys) => {
                let key = the_loop.key(ir, keys)?.expect("the test found a key");
                let value = self.tables.field(ir, table, key.clone())?;
                let is_there = ir.graph().not(value.where_nil());
                ir.exit_unless(is_there, Exit::Continue)?;
                (Val::from_key(ir.graph(), key), value)
            }
            Iteration::Rows(rows) => {
                let (row, outside) = (the_loop.control(ir)?, self.tables.outside());
                let value = if locals.len() > 1 { outside.value_in_row(ir, rows.series, row)? } else { Val::Nil };
                (outside.key_of_row(ir, rows, row, ir.frame().syntax().locals[locals[0]].is_used)?, value)
            }
            Iteration::Neighbors(_) => return Ok(vec![Val::Neighbor(the_loop.control(ir)?)]),
            _ => return Ok((0..locals.len()).map(|at| ir.get(state, Member::Local(at))).collect()),
        };
        Ok(vec![key, value.without_nil(ir.graph())])
    }

    /// Runs the body, and moves the control on.
    fn pass(&mut self, ir: &mut Builder, the_loop: &Loop) -> Flow<()> {
        let body = |this: &mut Self, ir: &mut Builder| {
            let values = this.loop_values(ir, the_loop)?;
            ir.declare(the_loop.locals.iter().copied(), values);
            this.statements(ir, the_loop.block)
        };
        if let Iteration::Until(condition) = the_loop.iteration {
            // The condition sees the body's locals.
            return ir.scoped(|ir| {
                ir.catch(Exit::Continue, false, |ir| body(self, ir))?;
                let goes_on = self.condition(ir, condition).map(|is_done| ir.graph().not(is_done))?;
                ir.exit_unless(goes_on, Exit::Break)
            });
        }
        ir.catch(Exit::Continue, true, |ir| body(self, ir))?;
        let step = match *the_loop.iteration {
            Iteration::Count([.., step]) => step,
            Iteration::Items(_) | Iteration::Keys(..) | Iteration::Rows(_) | Iteration::Neighbors(_) => Id::ONE,
            Iteration::Calls(_) | Iteration::While(_) | Iteration::Until(_) => return Ok(()),
        };
        let next = the_loop.control(ir).map(|control| ir.graph().add(control, step))?;
        ir.set(the_loop.state, CONTROL, Val::Num(next));
        Ok(())
    }
}
