//! The instructions round a loop's body. A group goes on until the last of its particles has finished.

use super::{
    builder::{Assignment, Condition},
    exact::{self, Number},
    instruction::Op,
    lowering::Lowering,
    vector::{Vector, Wide},
};
use crate::ir::{Id, Node, Variable};

/// A loop whose body is being lowered.
pub struct OpenLoop<'a> {
    closed: Id,
    /// Whether each particle is still making passes.
    pub active: Vector<'a>,
    /// The [`Node::After`]s that have variables of their own, with those variables.
    results: Vec<(Id, Number<'a>)>,
}

/// The vectors that hold a variable.
fn parts(variable: Number) -> Vec<Vector> {
    match variable {
        Number::Double(Wide(halves)) => halves.into(),
        Number::Float(one) | Number::Bits(one) => vec![one],
    }
}

impl<'a> Lowering<'a> {
    /// The value of `id` in the form that the node `held_by` has.
    fn as_held_by(&mut self, held_by: Id, id: Id) -> Number<'a> {
        match self.plan.precision.is_double(self.graph, held_by) {
            true => Number::Double(self.exactly(id).double()),
            false => Number::Float(self.operand(id)),
        }
    }

    fn new_variable(&mut self, held_by: Id, initial: Id) -> Number<'a> {
        let initial = self.as_held_by(held_by, initial);
        let copy = |part: Vector| self.add(Op::Variable, &[part.value]);
        match initial {
            Number::Double(Wide(halves)) => Number::Double(Wide(halves.map(copy))),
            other => Number::Float(copy(other.float())),
        }
    }

    /// `outer` says which particles are making a pass of the loop round this one.
    pub fn enter_loop(&mut self, closed: Id, afters: &[Id], outer: Option<Vector<'a>>) -> OpenLoop<'a> {
        let the_loop = self.graph.node(closed).as_loop().expect("it is a loop");
        let entered = self.operand(the_loop.entered);
        let entered = outer.map_or(entered, |outer| outer.select(entered, 0f32));
        for variable in the_loop.variables() {
            let held = self.new_variable(variable.carried, variable.initial);
            self.values.insert(variable.carried, held);
        }
        let mut results = Vec::new();
        for &after in afters {
            // If all particles leave together, a variable ends with the result of its last pass, and needs no copy.
            let is_double = |id| self.plan.precision.is_double(self.graph, id);
            let is_its_result = |variable: &Variable| {
                *self.graph.node(after) == Node::After([closed, variable.next])
                    && is_double(after) == is_double(variable.carried)
            };
            match the_loop.variables().find(is_its_result).filter(|_| self.shared[closed.index()]) {
                Some(variable) => _ = self.values.insert(after, self.values[&variable.carried]),
                None => results.push((after, self.new_variable(after, Id::ZERO))),
            }
        }
        let active = if self.shared[closed.index()] { entered } else { self.add(Op::Variable, &[entered.value]) };
        let condition = entered.condition();
        self.builder.borrow_mut().begin_loop(condition);
        OpenLoop { closed, active, results }
    }

    pub fn end_loop(&mut self, OpenLoop { closed, active, results }: OpenLoop<'a>) {
        let the_loop = self.graph.node(closed).as_loop().expect("it is a loop");
        let all_stay_together = self.shared[closed.index()];
        let mut assignments = Vec::new();
        let mut assign = |variable: Number, value: Number| {
            let pairs = parts(variable).into_iter().zip(parts(value));
            assignments.extend(pairs.map(|(part, value)| Assignment { variable: part.value, value: value.value }));
        };
        // A particle that has finished goes on with the rest, but its results stay as they were.
        for variable in the_loop.variables() {
            assign(self.values[&variable.carried], self.as_held_by(variable.carried, variable.next));
        }
        for (after, result) in results {
            let Node::After([_, value]) = *self.graph.node(after) else { unreachable!("it is a loop's result") };
            let latest = match self.as_held_by(after, value) {
                value if all_stay_together => value,
                Number::Double(value) => Number::Double(exact::select(active, value, result.double())),
                value => Number::Float(active.select(value.float(), result.float())),
            };
            assign(result, latest);
            self.values.insert(after, result);
        }
        let mut again = self.operand(the_loop.again);
        if !all_stay_together {
            again = active.select(again, 0f32);
            assign(Number::Float(active), Number::Float(again));
        }
        let again = again.condition();
        self.builder.borrow_mut().end_loop(the_loop.id, &assignments, again);
    }

    /// Makes the record of an action in a loop.
    pub fn report(&mut self, action: usize, active: Vector<'a>) {
        let plan = self.plan;
        let when = self.operand(plan.program.actions[action].when);
        let Condition { test, a, b, wanted } = active.select(when, 0f32).condition();
        let arguments: Vec<_> = plan.actions[action].own_exports.iter().map(|&id| self.operand(id).value).collect();
        (0..).zip(arguments).for_each(|(number, value)| _ = self.add(Op::Argument(number), &[value]));
        self.add(Op::Report { action: action as u32, test, wanted }, &[a, b]);
    }
}
