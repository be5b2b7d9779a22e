//! The two forms of a loop: unrolled, or a loop of the IR.
//!
//! For a loop of the IR, one pass is compiled from a state in which everything that passes change is
//! [carried](Carried). Only compiling a pass shows what changes, so the pass is compiled again until nothing new does.

use std::mem::{replace, take};

use super::branches::{Arrival, unless_ended};
use super::{Builder, Exit, Flow, Stop, unrolling::SMALL};
use crate::compile::interface::{Place, Refusal};
use crate::compile::values::{Carried, State};
use crate::ir::{Id, LoopId, Scope, Variable};

/// Most times that a pass is compiled to find what it changes.
const MOST_ROUNDS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum LoopForm {
    /// With about how many passes it makes, if that is known.
    Unrolled(Option<usize>),
    InIr,
}

/// The loop of the IR that code is being compiled in, if any.
#[derive(Clone, Copy, Default)]
pub struct Enclosing {
    pub scope: Scope,
    /// How many conditions and how many targets are outside the loop.
    pub conditions: usize,
    pub targets: usize,
}

/// Where the particles that make one pass end up. The conditions take for granted that a particle makes the pass.
struct Pass {
    again: Option<Arrival>,
    broken: Option<Arrival>,
    returned: Option<Arrival>,
    trap: Id,
    fallbacks: Vec<(Id, Refusal)>,
}

/// Enough to undo the compiling of a loop.
struct Checkpoint {
    place: Place,
    state: State,
    trap: Id,
    fallbacks: Vec<(Id, Refusal)>,
    passes: usize,
    /// For each target, its number of arrivals and where they hold.
    targets: Vec<(usize, Id)>,
    actions: usize,
    loops: usize,
    guards: usize,
}

impl Builder<'_> {
    fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            place: self.place,
            state: self.state.clone(),
            trap: self.program.trap,
            fallbacks: self.fallbacks.clone(),
            passes: self.unrolling.passes,
            targets: self.targets.iter().map(|target| (target.arrivals.len(), target.left)).collect(),
            actions: self.program.actions.len(),
            loops: self.program.loops.len(),
            guards: self.program.guards.len(),
        }
    }

    fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.place = checkpoint.place;
        self.state = checkpoint.state;
        self.program.trap = checkpoint.trap;
        self.fallbacks = checkpoint.fallbacks;
        self.unrolling.passes = checkpoint.passes;
        for (target, (arrivals, left)) in self.targets.iter_mut().zip(checkpoint.targets) {
            target.arrivals.truncate(arrivals);
            target.left = left;
        }
        self.program.actions.truncate(checkpoint.actions);
        self.requests.truncate(checkpoint.actions);
        self.program.loops.truncate(checkpoint.loops);
        self.program.guards.truncate(checkpoint.guards);
    }

    /// Compiles a loop of about `passes` in the form that is preferred. If that is refused, tries the other form.
    pub fn in_either_form(
        &mut self,
        prefers_unrolled: bool,
        passes: Option<usize>,
        mut compile: impl FnMut(&mut Self, LoopForm) -> Flow<()>,
    ) -> Flow<()> {
        let unrolled = LoopForm::Unrolled(passes);
        // A key has no particles to run a loop on.
        if self.rule.is_none() {
            return compile(self, unrolled);
        }
        let [first, second] = if prefers_unrolled { [unrolled, LoopForm::InIr] } else { [LoopForm::InIr, unrolled] };
        let checkpoint = self.checkpoint();
        match compile(self, first) {
            Err(Stop::Refused(_)) if !self.is_too_large() => {
                self.roll_back(checkpoint);
                compile(self, second)
            }
            outcome => outcome,
        }
    }

    /// Compiles a loop, which ends only by an [`Exit`]. `code` is called with true for the test before the first pass,
    /// and with false for a pass and the test after it.
    pub fn build_loop(&mut self, form: LoopForm, mut code: impl FnMut(&mut Self, bool) -> Flow<()>) -> Flow<()> {
        let outer_copies = self.unrolling.copies;
        if let LoopForm::Unrolled(Some(passes)) = form {
            self.unrolling.copies = outer_copies.saturating_mul(passes.max(1));
        }
        let outcome = self.catch(Exit::Break, true, |ir| {
            code(ir, true)?;
            match form {
                LoopForm::Unrolled(passes) => ir.unroll(passes.is_some(), &mut |ir| code(ir, false)),
                LoopForm::InIr => ir.repeat(&mut |ir| code(ir, false)),
            }
        });
        self.unrolling.copies = outer_copies;
        outcome.map(drop)
    }

    fn unroll(&mut self, is_bounded: bool, pass: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        let (before_loop, limit) = (self.newest_object, self.unrolling.most_passes);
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
            self.unrolling.passes += 1;
            if self.unrolling.passes > limit {
                break;
            }
            pass(self)?;
        }
        self.refuse(format!("its loops must be unrolled, to more than the limit of {limit} passes (loop_passes)"))
    }

    /// Whether any particle may have left the innermost loop, or its function.
    fn some_have_left(&self) -> bool {
        let function = self.targets.iter().rposition(|target| target.kind == Exit::Return).unwrap_or(0);
        self.targets.last().into_iter().chain(self.targets.get(function)).any(|target| target.left != Id::FALSE)
    }

    /// Makes a loop of the IR.
    fn repeat(&mut self, pass: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        let (entry, place, entered) = (self.state.clone(), self.place, self.untrapped());
        let mut carried = Carried::new(self.newest_object);
        for _ in 0..MOST_ROUNDS {
            let (checkpoint, id) = (self.checkpoint(), self.open_loop());
            self.state = carried.state_at_start(&entry, id, self.graph());
            let start = self.state.clone();
            let mut outcome = self.one_pass(id, pass)?;
            if let Some(again) = &mut outcome.again {
                if carried.renumber(&mut again.state, self.graph()).is_none() {
                    return self.refuse("its loop keeps a function that it made in an earlier pass");
                }
                if carried.widen(&start, &again.state) {
                    self.roll_back(checkpoint);
                    continue;
                }
            }
            let (again, end) = outcome.again.as_ref().map_or((Id::FALSE, &start), |again| (again.when, &again.state));
            let variables = carried.variables(&entry, end, id, self.graph());
            self.place = place;
            let closed = self.close_loop(id, entered, again, &variables);
            return self.leave_loop(closed, entered, outcome);
        }
        self.refuse("its loop changes the shape of a table")
    }

    /// Which particles reach this code without having trapped.
    pub fn untrapped(&mut self) -> Id {
        let reached = self.reached();
        let goes_on = self.program.graph.not(self.program.trap);
        self.graph().and(reached, goes_on)
    }

    fn one_pass(&mut self, id: LoopId, pass: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<Pass> {
        let enclosing = Enclosing { scope: Some(id), conditions: self.conditions.len(), targets: self.targets.len() };
        let outer = replace(&mut self.enclosing, enclosing);
        let (outer_trap, outer_fallbacks) = (replace(&mut self.program.trap, Id::FALSE), take(&mut self.fallbacks));
        self.open_target(Exit::Return, true);
        self.open_target(Exit::Break, true);
        let again = pass(self).map(|()| Arrival { when: self.untrapped(), state: self.state.clone(), values: vec![] });
        let [broken, returned] = [(); 2].map(|()| self.close_target());
        self.enclosing = outer;
        let trap = replace(&mut self.program.trap, outer_trap);
        let fallbacks = replace(&mut self.fallbacks, outer_fallbacks);
        let (again, broken, returned) = (unless_ended(again)?, self.as_one(broken)?, self.as_one(returned)?);
        Ok(Pass { again, broken, returned, trap, fallbacks })
    }

    /// Begins a loop of the IR, within the loop of the IR that encloses this code.
    pub fn open_loop(&mut self) -> LoopId {
        self.program.graph.open_loop(self.enclosing.scope)
    }

    /// Adds a loop to the program, and gives its node.
    pub fn close_loop(&mut self, id: LoopId, entered: Id, again: Id, variables: &[Variable]) -> Id {
        let closed = self.graph().close_loop(id, entered, again, variables);
        self.program.loops.push(closed);
        self.loop_places.insert(id, self.place);
        closed
    }

    /// Brings the traps and exits of a particle's last pass out of a closed loop, and takes those exits.
    fn leave_loop(&mut self, closed: Id, entered: Id, pass: Pass) -> Flow<()> {
        for (when, reason) in pass.fallbacks {
            let when = self.graph().after(closed, when);
            let when = self.graph().and(entered, when);
            self.note_fallback(when, reason);
        }
        let trapped = self.graph().after(closed, pass.trap);
        self.trap_if(trapped);

        let mut bring_out = |Arrival { when, mut state, values }: Arrival| {
            let mut after = |id: Id| self.graph().after(closed, id);
            state.map_ids(&mut after);
            Arrival { when: after(when), state, values: values.iter().map(|value| value.map_ids(&mut after)).collect() }
        };
        let [broken, returned] = [pass.broken, pass.returned].map(|arrival| arrival.map(&mut bring_out));
        let has_returned = match (&broken, &returned) {
            (Some(_), Some(returned)) => returned.when,
            _ => Id::from(broken.is_none()),
        };
        self.branch(has_returned, |ir, has_returned| {
            let (arrival, exit) = if has_returned { (&returned, Exit::Return) } else { (&broken, Exit::Break) };
            let Some(Arrival { state, values, .. }) = arrival else { return Err(Stop::Ended) };
            ir.state = state.clone();
            ir.exit(exit, values.clone())
        })
    }
}
