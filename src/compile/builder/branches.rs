//! Control flow as data flow. Both sides of a branch run, each on its own copy of the state, and the copies merge
//! through selects. A `break`, `continue` or `return` sets its copy aside until its target is reached.

use super::{Builder, Flow, Stop};
use crate::compile::values::{Results, State, Val};
use crate::ir::Id;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Break,
    Continue,
    Return,
}

/// The end of a loop, a pass or a call, where exits of one kind go.
pub struct Target {
    pub kind: Exit,
    /// How many conditions enclose the target.
    conditions: usize,
    /// How many locals stay in scope at the target. `None` if all do.
    locals: Option<usize>,
    /// In order. A particle takes the first arrival whose condition holds.
    pub arrivals: Vec<Arrival>,
    /// Holds for the particles that have taken any of the arrivals.
    pub left: Id,
}

/// A path that has been set aside.
pub struct Arrival {
    pub when: Id,
    pub state: State,
    pub values: Vec<Val>,
}

/// Turns a path that ended into `None`, so that `?` passes on only a refusal.
pub fn unless_ended<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Ended) => Ok(None),
        other => other.map(Some),
    }
}

impl Builder<'_> {
    /// Which particles reach this code, taking for granted the outermost `conditions` and `targets`.
    fn reached_since(&mut self, conditions: usize, targets: usize) -> Id {
        let graph = &mut self.program.graph;
        let needed =
            (conditions..self.conditions.len()).filter(|at| self.implied_conditions.binary_search(at).is_err());
        let inside = needed.fold(Id::TRUE, |all, at| graph.and(all, self.conditions[at]));
        let left = self.targets[targets..].iter().fold(Id::FALSE, |any, target| graph.or(any, target.left));
        let stayed = graph.not(left);
        graph.and(inside, stayed)
    }

    /// Which particles reach this code. In a loop of the IR, it takes for granted that the particle is making a pass.
    pub fn reached(&mut self) -> Id {
        self.reached_since(self.enclosing.conditions, self.enclosing.targets)
    }

    pub(super) fn reached_and(&mut self, when: Id) -> Id {
        let reached = self.reached();
        self.graph().and(reached, when)
    }

    /// The truth of a condition, if it is constant or follows from the branches that were taken.
    fn known(&mut self, when: Id) -> Option<bool> {
        let otherwise = self.graph().not(when);
        let holds = |yes: Id, no: Id| {
            yes == Id::TRUE || self.conditions.contains(&yes) || self.targets.iter().any(|target| target.left == no)
        };
        match when {
            Id::TRUE | Id::FALSE => Some(when == Id::TRUE),
            _ => holds(when, otherwise).then_some(true).or(holds(otherwise, when).then_some(false)),
        }
    }

    /// Merges in another path's state and values, where `when` holds. `ours` is `None` if the current path has ended.
    fn join(&mut self, Arrival { when, state, values: theirs }: Arrival, ours: Option<Vec<Val>>) -> Flow<Vec<Val>> {
        let Some(ours) = ours else {
            self.state = state;
            return Ok(theirs);
        };
        let graph = &mut self.program.graph;
        let work = self.state.merge(graph, when, state);
        let nth = |values: &[Val], n: usize| values.get(n).cloned().unwrap_or(Val::Absent);
        let value = |n| Val::select(graph, when, &nth(&theirs, n), &nth(&ours, n));
        let values: Vec<Val> = (0..theirs.len().max(ours.len())).map(value).collect();
        self.spend(work + values.iter().map(|value| value.alternatives().len().pow(2)).sum::<usize>())?;
        Ok(values)
    }

    /// Runs `arm` for the side where `when` holds and for the side where it doesn't, and merges the results.
    pub fn branch<T: Results>(&mut self, when: Id, mut arm: impl FnMut(&mut Self, bool) -> Flow<T>) -> Flow<T> {
        match self.known(when) {
            Some(holds) => arm(self, holds),
            None => self.fork(when, &mut |ir, holds| arm(ir, holds).map(T::into_list)).map(T::from_list),
        }
    }

    fn fork(&mut self, when: Id, arm: &mut dyn FnMut(&mut Self, bool) -> Flow<Vec<Val>>) -> Flow<Vec<Val>> {
        self.spend(self.state.cost_of_copy())?;
        let before = self.state.clone();
        let mut side = |ir: &mut Self, condition: Id, holds: bool| {
            ir.conditions.push(condition);
            let values = ir.with_stack(|ir| arm(ir, holds));
            ir.conditions.pop();
            unless_ended(values)
        };
        let yes = side(self, when, true)?;
        let state = std::mem::replace(&mut self.state, before);
        let otherwise = self.graph().not(when);
        let no = side(self, otherwise, false)?;
        match yes {
            Some(values) => self.join(Arrival { when, state, values }, no),
            None => no.ok_or(Stop::Ended),
        }
    }

    /// Unless the target `ends_scope`, the locals that are declared within it outlast it.
    pub(super) fn open_target(&mut self, kind: Exit, ends_scope: bool) {
        let (conditions, locals) = (self.conditions.len(), ends_scope.then_some(self.in_scope().len()));
        self.targets.push(Target { kind, conditions, locals, arrivals: Vec::new(), left: Id::FALSE });
    }

    pub(super) fn close_target(&mut self) -> Target {
        self.targets.pop().expect("a target is open")
    }

    /// Merges a target's arrivals into the state, and into the `values` of the path that fell through, if there is one.
    fn arrive(&mut self, target: Target, values: Option<Vec<Val>>) -> Flow<Option<Vec<Val>>> {
        target.arrivals.into_iter().try_rfold(values, |values, arrival| self.join(arrival, values).map(Some))
    }

    /// All of a target's arrivals, merged into a single arrival. Leaves the state undefined.
    pub(super) fn as_one(&mut self, target: Target) -> Flow<Option<Arrival>> {
        let when = target.left;
        Ok(self.arrive(target, None)?.map(|values| Arrival { when, state: self.state.clone(), values }))
    }

    /// Runs `body`, and then merges in every path that left it by an exit of this kind. If the body is `scoped`, its
    /// locals end with it.
    pub fn catch(&mut self, kind: Exit, scoped: bool, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<Vec<Val>> {
        self.open_target(kind, scoped);
        let fell_through = if scoped { self.scoped(body) } else { body(self) };
        let target = self.close_target();
        self.arrive(target, unless_ended(fell_through)?.map(|()| Vec::new()))?.ok_or(Stop::Ended)
    }

    /// Ends the current path, which goes on at the innermost target of this kind.
    pub fn exit(&mut self, kind: Exit, values: Vec<Val>) -> Flow<()> {
        let Some(index) = self.targets.iter().rposition(|target| target.kind == kind) else { return self.trap() };
        self.spend(self.state.cost_of_copy())?;
        self.targets[index].locals.into_iter().for_each(|keep| self.forget_locals(keep));
        let when = self.reached_since(self.targets[index].conditions, index + 1);
        let target = &mut self.targets[index];
        target.left = self.program.graph.or(target.left, when);
        target.arrivals.push(Arrival { when, state: self.state.clone(), values });
        Err(Stop::Ended)
    }

    pub fn exit_unless(&mut self, stays: Id, kind: Exit) -> Flow<()> {
        self.branch(stays, |ir, stays| if stays { Ok(()) } else { ir.exit(kind, Vec::new()) })
    }
}
