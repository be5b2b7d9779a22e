//! Makes a loop of the IR. A pass is compiled from a state in which all that passes change is carried. What that is
//! comes to light by compiling it, so that is done over again until nothing new does.

use super::{
    Compiler, Flow, Refusal, Stop,
    carried::Carried,
    flow::{Arrival, Exit, State},
};
use crate::ir::{Id, LoopId, Scope, Variable};

const MOST_ROUNDS: usize = 6;

/// The loop of the IR that code is being compiled in, if any.
#[derive(Clone, Copy, Default)]
pub struct Enclosing {
    pub scope: Scope,
    /// How many conditions and targets are outside it.
    pub conditions: usize,
    pub targets: usize,
}

/// Where the particles that make one pass end up. Its conditions take for granted that they make it.
struct Pass {
    again: Option<Arrival>,
    broken: Option<Arrival>,
    returned: Option<Arrival>,
    trap: Id,
    fallbacks: Vec<(Id, Refusal)>,
}

impl Compiler<'_, '_> {
    /// It ends only by leaving: through the innermost target for `break`, or by returning.
    pub(super) fn repeat(&mut self, pass: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        let entry = self.state.clone();
        let entered = self.untrapped();
        let mut carried = Carried::new(self.objects);
        for _ in 0..MOST_ROUNDS {
            let checkpoint = self.checkpoint();
            let id = self.program.graph.open_loop(self.enclosing.scope);
            self.state = carried.state_at_start(&entry, id, &mut self.program.graph);
            let start = self.state.clone();
            let mut outcome = self.one_pass(id, pass)?;
            let graph = &mut self.program.graph;
            if let Some(again) = &mut outcome.again {
                if carried.renumber(&mut again.state, graph).is_none() {
                    return self.refuse("its loop keeps a function that it made in an earlier pass");
                }
                if carried.widen(&start, &again.state) {
                    self.roll_back(checkpoint);
                    continue;
                }
            }
            let variables = carried.variables(&entry, outcome.again.as_ref().map_or(&start, |it| &it.state), id, graph);
            self.place = checkpoint.place;
            return self.close(id, entered, &variables, outcome);
        }
        self.refuse("its loop changes the shape of a table")
    }

    /// Where this place is reached by particles that have not trapped.
    pub(super) fn untrapped(&mut self) -> Id {
        let reached = self.reached();
        let goes_on = self.program.graph.not(self.program.trap);
        self.program.graph.and(reached, goes_on)
    }

    fn one_pass(&mut self, id: LoopId, pass: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<Pass> {
        let enclosing = Enclosing { scope: Some(id), conditions: self.conditions.len(), targets: self.targets.len() };
        let outer = std::mem::replace(&mut self.enclosing, enclosing);
        let outer_trap = std::mem::replace(&mut self.program.trap, Id::FALSE);
        let outer_fallbacks = std::mem::take(&mut self.fallbacks);
        self.open_target(Exit::Return, true);
        self.open_target(Exit::Break, true);
        let again =
            pass(self).map(|()| Arrival { when: self.untrapped(), state: self.state.clone(), values: Vec::new() });
        let [broken, returned] = [(); 2].map(|()| self.close_target());
        self.enclosing = outer;
        let trap = std::mem::replace(&mut self.program.trap, outer_trap);
        let fallbacks = std::mem::replace(&mut self.fallbacks, outer_fallbacks);
        if let Err(refused @ Stop::Refused(_)) = again {
            return Err(refused);
        }
        Ok(Pass { again: again.ok(), broken: self.merged(broken)?, returned: self.merged(returned)?, trap, fallbacks })
    }

    /// Adds a loop to the program, and gives its node.
    pub(super) fn add_loop(&mut self, id: LoopId, entered: Id, again: Id, variables: &[Variable]) -> Id {
        let closed = self.program.graph.close_loop(id, entered, again, variables);
        self.program.loops.push(closed);
        self.loop_places.insert(id, self.place);
        closed
    }

    fn close(&mut self, id: LoopId, entered: Id, variables: &[Variable], pass: Pass) -> Flow<()> {
        let closed = self.add_loop(id, entered, pass.again.map_or(Id::FALSE, |again| again.when), variables);
        for (when, reason) in pass.fallbacks {
            let when = self.program.graph.after(closed, when);
            let when = self.program.graph.and(entered, when);
            self.note_fallback(when, reason);
        }
        let trapped = self.program.graph.after(closed, pass.trap);
        self.trap_if(trapped);

        let graph = &mut self.program.graph;
        let mut bring_out = |Arrival { when, mut state, values }: Arrival| {
            let mut after = |id: Id| graph.after(closed, id);
            state.map_ids(&mut after);
            Arrival { when: after(when), state, values: values.iter().map(|value| value.map_ids(&mut after)).collect() }
        };
        let [broken, returned] = [pass.broken, pass.returned].map(|arrival| arrival.map(&mut bring_out));
        let has_returned = match (&broken, &returned) {
            (Some(_), Some(returned)) => returned.when,
            _ => Id::from(broken.is_none()),
        };
        let mut leave = |this: &mut Self, has_returned: bool| {
            let (arrival, exit) = if has_returned { (&returned, Exit::Return) } else { (&broken, Exit::Break) };
            let Some(Arrival { state, values, .. }) = arrival else { return Err(Stop::Ended) };
            this.state = State::clone(state);
            this.exit(exit, values.clone())
        };
        self.branch(has_returned, &mut leave).map(drop)
    }
}
