//! Builds the program for one function: control flow, local variables and traps.
//!
//! The [`Builder`] knows nothing of Lua's syntax or of the VM. Its callers pass it closures, such as the two sides of a
//! branch, and each closure is handed the builder again. By convention the builder is called `ir`.

mod branches;
mod cases;
mod frames;
mod loops;
mod pixel_errors;
mod traps;
mod unrolling;

use std::collections::BTreeMap;

pub use self::{
    branches::Exit,
    loops::LoopForm,
    unrolling::{History, Strategy, Unrolling},
};
use self::{branches::Target, frames::Frame, loops::Enclosing, pixel_errors::PixelErrors};
use super::interface::{CompiledRule, Place, Refusal, Request, Rule};
use super::values::{Member, Object, State, Val};
use crate::clock::Budget;
use crate::ir::{Binary, Graph, Id, LoopId, Particle, Program, Reporting};

/// Most work for one function, in steps of the compiler, nodes of the graph and vector instructions.
const FUEL: usize = 3_000_000;
const MOST_NODES: usize = 200_000;
const MOST_INSTRUCTIONS: usize = 2_000_000;
/// The clock is read once in this much work.
pub const WORK_PER_CHECK: usize = 4096;
/// The reason for refusing a function once the effect has no time left to compile it.
pub const OUT_OF_TIME: &str = "the effect has used up its time for compiling (load_time)";

/// Why a path through the function goes no further.
pub enum Stop {
    /// The path returned, broke out of a loop or raised an error, and the builder has recorded which.
    Ended,
    Refused(Refusal),
}

/// The result of compiling some code: its value, if any path reaches its end.
pub type Flow<T> = Result<T, Stop>;

pub struct Builder<'a> {
    program: &'a mut Program,
    /// `None` for a key's function, which has no particle.
    rule: Option<Rule>,
    /// The state on the path being compiled.
    state: State,
    newest_object: Object,
    /// The statement being compiled, or its nearest caller that is in a script.
    place: Place,

    /// The conditions of the branches that enclose the code being compiled.
    conditions: Vec<Id>,
    /// The places of those conditions that only rule out an earlier case. The current case's own condition implies them.
    implied_conditions: Vec<usize>,
    /// Where a `break`, `continue` or `return` can go from here, innermost last.
    targets: Vec<Target>,
    frames: Vec<Frame>,
    enclosing: Enclosing,

    /// `requests`, `fallbacks` and `loop_places` become the fields of the [`CompiledRule`].
    requests: Vec<Request>,
    fallbacks: Vec<(Id, Refusal)>,
    loop_places: BTreeMap<LoopId, Place>,
    /// `Some` for a pixel rule.
    pixel_errors: Option<PixelErrors>,

    unrolling: Unrolling<'a>,
    work: usize,
    budget: Budget,
}

impl<'a> Builder<'a> {
    pub fn new(
        program: &'a mut Program,
        rule: Option<Rule>,
        particle: Particle,
        unrolling: Unrolling<'a>,
        budget: Budget,
    ) -> Self {
        Self {
            program,
            rule,
            state: State { objects: BTreeMap::new(), particle, draws: Id::ZERO },
            newest_object: 0,
            place: Place::default(),
            conditions: Vec::new(),
            implied_conditions: Vec::new(),
            targets: Vec::new(),
            frames: Vec::new(),
            enclosing: Enclosing::default(),
            requests: Vec::new(),
            fallbacks: Vec::new(),
            loop_places: BTreeMap::new(),
            pixel_errors: (rule == Some(Rule::Pixel)).then(PixelErrors::default),
            unrolling,
            work: 0,
            budget,
        }
    }

    pub fn finish(self) -> CompiledRule {
        let Self { state, requests, fallbacks, loop_places, .. } = self;
        CompiledRule { particle: state.particle, requests, fallbacks, loop_places }
    }

    pub fn program(&mut self) -> &mut Program {
        self.program
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.program.graph
    }

    pub fn state(&mut self) -> &mut State {
        &mut self.state
    }

    pub fn unrolling(&mut self) -> &mut Unrolling<'a> {
        &mut self.unrolling
    }

    /// `None` for a key's function.
    pub fn rule(&self) -> Option<Rule> {
        self.rule
    }

    pub fn place(&self) -> Place {
        self.place
    }

    pub fn set_place(&mut self, place: Place) {
        self.place = place;
    }

    pub fn new_object(&mut self) -> Object {
        self.newest_object += 1;
        self.state.objects.insert(self.newest_object, Default::default());
        self.newest_object
    }

    pub fn get(&self, object: Object, member: impl Into<Member>) -> Val {
        self.state.get(object, &member.into())
    }

    pub fn set(&mut self, object: Object, member: impl Into<Member>, value: Val) {
        self.state.set(object, member.into(), value);
    }

    pub fn number(&mut self, value: f64) -> Val {
        Val::Num(self.graph().constant(value))
    }

    /// `low <= value and value <= high`.
    pub fn is_between(&mut self, low: Id, value: Id, high: Id) -> Id {
        let [above, below] = [[low, value], [value, high]].map(|[a, b]| self.graph().binary(Binary::LessEqual, a, b));
        self.graph().and(above, below)
    }

    /// Adds an action, for the particles that reach this code and for which `when` holds.
    pub fn request(&mut self, request: Request, when: Id, operands: Vec<Id>, reporting: Reporting) {
        let when = self.reached_and(when);
        self.program.add_action(when, operands, reporting, self.enclosing.scope);
        self.requests.push(request);
    }

    /// The value that a uniform node has now. A guard is added, so the program is used only while the value stays.
    pub fn specialise(&mut self, id: Id, what: &str) -> Flow<f64> {
        let Some(value) = self.graph().sample(id) else {
            return self.refuse(format!("{what} depends on the particle"));
        };
        if self.graph().as_constant(id).is_none() && !self.program.guards.contains(&(id, value)) {
            self.program.guards.push((id, value));
        }
        Ok(value)
    }

    /// Runs `work`, on a new stack if the current stack is nearly full. A script decides how deep the compiler recurses.
    pub fn with_stack<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        crate::call_stack::try_with_room(256 << 10, || work(self))
            .unwrap_or_else(|| self.refuse("it nests too deeply for a browser's stack, with its calls inlined"))
    }

    fn is_too_large(&self) -> bool {
        self.work > FUEL || self.program.graph.size() > MOST_NODES || self.program.graph.cost() > MOST_INSTRUCTIONS
    }

    /// Counts work, and refuses a function that has taken too much work or time.
    pub fn spend(&mut self, work: usize) -> Flow<()> {
        let before = self.work;
        self.work += work;
        if self.is_too_large() {
            return self.refuse("it is too large to compile, with its calls inlined");
        }
        if before / WORK_PER_CHECK != self.work / WORK_PER_CHECK && self.budget.is_spent() {
            return self.refuse(OUT_OF_TIME);
        }
        Ok(())
    }
}
