//! Compiles a Lua function to the IR by running it symbolically.
//!
//! Numbers and booleans become nodes. Most else (the rule's own tables, which function is called) is known while
//! compiling, so calls inline and tables dissolve. Whatever is read from the running VM goes through [`Heap`], which
//! remembers it so that the result can be checked against the VM's later state.

mod actions;
mod arrays;
mod builtins;
mod calls;
mod carried;
mod exprs;
mod flow;
mod folds;
mod heap;
mod history;
mod hosts;
mod key_values;
mod lists;
mod loops;
mod math;
mod natives;
mod operators;
mod outside;
mod pixel;
mod queries;
mod repeat;
mod schema;
mod series;
mod stmts;
mod strings;
mod surface;
pub mod syntax;
mod tables;
mod template;
mod text;
mod val;

use std::collections::{BTreeMap, BTreeSet};

pub use self::{
    actions::Request,
    heap::{Access, Heap, Key, PRELUDE, Path, Place, Root, Script, Seen, TextSource},
    history::History,
    pixel::{PixelNotes, pixel},
    schema::{Attr, Attribute, AttributeKind, Child, Names, Rule, Schema, Scope},
    series::{Kind, Kinds, Part, Step, Word},
    strings::Strings,
    surface::Surface,
    template::{CONCATENATE, Template},
};
use self::{
    arrays::Series,
    calls::Frame,
    flow::{State, Target},
    folds::Fold,
    history::Leaning,
    outside::Location,
    pixel::PixelState,
    repeat::Enclosing,
    val::{Host, Object, Val},
};
use crate::{
    clock::Budget,
    ir::{Id, Inputs, LoopId, Particle, Program},
};

/// Why a function is not compiled.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub place: Place,
    pub reason: String,
}

/// What a function is compiled against.
pub struct Context<'a> {
    pub heap: &'a mut dyn Heap,
    pub history: &'a mut History,
    pub schema: &'a Schema,
    pub emitter: usize,
    /// Today's inputs, for the values that a program must be specialised on.
    pub inputs: Inputs<'a>,
    pub limits: &'a crate::Limits,
    pub budget: Budget,
}

impl<'a> Context<'a> {
    fn names(&self) -> &'a Names {
        &self.schema.emitters[self.emitter]
    }
}

/// What a rule adds to a program, besides its nodes and its actions.
pub struct CompiledRule {
    /// As the rule leaves it.
    pub particle: Particle,
    /// What each of its actions asks for.
    pub requests: Vec<Request>,
    /// Where it traps for something that is no error, and what that is.
    pub fallbacks: Vec<(Id, Refusal)>,
    pub loop_places: BTreeMap<LoopId, Place>,
}

impl CompiledRule {
    /// One that does nothing.
    pub fn new(particle: Particle) -> Self {
        Self { particle, requests: Vec::new(), fallbacks: Vec::new(), loop_places: BTreeMap::new() }
    }
}

/// Most times that a rule is compiled again for finding that it writes more outside.
const MOST_RESTARTS: usize = 8;

/// Adds a rule to `program`.
pub fn rule(
    mut context: Context,
    program: &mut Program,
    rule: Rule,
    particle: Particle,
    dt: Id,
) -> Result<CompiledRule, Refusal> {
    let before = program.clone();
    let mut locations = Vec::new();
    let mut leaning = Leaning::General;
    let mut restarts = 0;
    let outcome = loop {
        let mut compiler = Compiler::new(&mut context, program, Some(rule), particle.clone());
        compiler.locations = locations;
        compiler.leaning = leaning;
        let between = match rule {
            Rule::Update => Some(Val::Num(dt)),
            Rule::OnCollide => Some(compiler.hit()),
            _ => None,
        };
        let args = [Some(Val::Host(Host::Particle)), between, Some(Val::Host(Host::Instance))];
        let outcome = compiler.enter(args.into_iter().flatten().collect(), |_, values| Ok(values));
        restarts += usize::from(compiler.has_news);
        match outcome {
            _ if restarts > MOST_RESTARTS => break Err(compiler.refusal("it writes too much that is not its own")),
            _ if compiler.has_news => locations = compiler.locations,
            Err(_) if compiler.has_generalised && leaning == Leaning::General => {
                leaning = Leaning::Specialised;
                locations = Vec::new();
            }
            outcome => {
                let Compiler { state, requests, fallbacks, loop_places, .. } = compiler;
                let particle = if matches!(outcome, Ok(Some(_))) { state.particle } else { particle };
                break outcome.map(|_| CompiledRule { particle, requests, fallbacks, loop_places });
            }
        }
        *program = before.clone();
        context.heap.start_again();
    };
    context.history.end_compilation();
    outcome
}

/// What a key's function returns. All of it is uniform.
pub struct Returned {
    /// How many numbers there are before the first nil.
    pub count: Id,
    pub numbers: Vec<Id>,
}

impl Returned {
    /// One more than any key takes, so that a surplus shows.
    pub const MOST: usize = 6;
}

/// How a key's function is called, and what it gives.
#[derive(Clone, Copy, Default)]
pub struct Signature<'a> {
    pub takes_strand: bool,
    /// If there are any, it returns one of these names, which stands for its place among them.
    pub choices: &'a [&'a str],
    /// If there are any, it returns a table of one of these kinds. That stands for its place among them, and its items.
    pub kinds: &'a [&'a str],
}

/// Adds a `function(e)` key to `program`. It traps where it returns something that the VM must read.
pub fn key(mut context: Context, program: &mut Program, signature: Signature) -> Result<Returned, Refusal> {
    let nobody = Particle::load(&mut program.graph, crate::ir::column::FIRST_ATTR, Id::ZERO, Id::ZERO);
    let mut compiler = Compiler::new(&mut context, program, None, nobody);
    compiler.leaning = Leaning::Specialised;
    let mut args = vec![Val::Host(Host::Instance)];
    if signature.takes_strand {
        args.push(Val::Num(compiler.input(crate::ir::Input::Instance(crate::ir::Field::Strand))));
    }
    let finish = |this: &mut Compiler, values: Vec<Val>| match signature.kinds {
        [] => Ok(values),
        kinds => {
            let table = this.first(values);
            this.kind_and_items(&table, kinds)
        }
    };
    let values = compiler.enter(args, finish)?.unwrap_or_default();

    let graph = &mut program.graph;
    let mut returned = Returned { count: Id::ZERO, numbers: Vec::new() };
    let mut unbroken = Id::TRUE;
    for value in values.iter().take(if signature.kinds.is_empty() { 4 } else { Returned::MOST }) {
        let mut number = Id::ZERO;
        let mut is_number = Id::FALSE;
        for (when, alternative) in value.alternatives() {
            let choice = |text: &str| signature.choices.iter().position(|choice| *choice == text);
            let here = match alternative {
                Val::Num(id) if signature.choices.is_empty() => id,
                Val::Text(text) if let Some(place) = choice(&text) => graph.constant(place as f64),
                Val::Nil | Val::Absent => continue,
                _ => {
                    program.trap = graph.or(program.trap, when);
                    continue;
                }
            };
            number = graph.select(when, here, number);
            is_number = graph.or(is_number, when);
        }
        unbroken = graph.and(unbroken, is_number);
        returned.count = graph.add(returned.count, unbroken);
        returned.numbers.push(number);
    }
    Ok(returned)
}

/// Why a path through the function goes no further.
enum Stop {
    /// It returned, broke out or raised an error, and that has been recorded.
    Ended,
    Refused(Refusal),
}

type Flow<T> = Result<T, Stop>;

/// Most work for one function, in steps of the compiler, nodes of the graph and vector instructions.
const FUEL: usize = 3_000_000;
const MOST_NODES: usize = 200_000;
const MOST_INSTRUCTIONS: usize = 2_000_000;
/// The clock is read once in this much work.
const WORK_PER_CHECK: usize = 4096;

struct Compiler<'a, 'c> {
    context: &'a mut Context<'c>,
    program: &'a mut Program,
    /// `None` for a key, which has no particle.
    rule: Option<Rule>,
    pixel: Option<PixelState>,
    state: State,
    /// The conditions of the branches that enclose this place.
    conditions: Vec<Id>,
    /// The loops and calls that enclose it.
    targets: Vec<Target>,
    frames: Vec<Frame>,
    enclosing: Enclosing,
    /// The statement being compiled, or the nearest caller of it that is in a script.
    place: Place,
    /// The cells of the locals that an assignment may or may not have set yet.
    half_assigned: Vec<Object>,

    /// These three are as in [`CompiledRule`].
    requests: Vec<Request>,
    fallbacks: Vec<(Id, Refusal)>,
    loop_places: BTreeMap<LoopId, Place>,

    series: BTreeMap<Path, Series>,
    /// What it writes outside, and whether this compilation has learnt more of that.
    locations: Vec<Location>,
    has_news: bool,
    folds: Vec<Fold>,
    /// Its own tables that it leaves outside.
    escaped: BTreeSet<Object>,
    /// Those that stand for params.
    frozen: BTreeSet<Object>,

    leaning: Leaning,
    /// Whether leaning the other way would have made any difference.
    has_generalised: bool,
    /// The passes that have been unrolled in all, and how many times over this place is being.
    passes: usize,
    unrolled_round: usize,
    objects: Object,
    work: usize,
}

impl<'a, 'c> Compiler<'a, 'c> {
    fn new(context: &'a mut Context<'c>, program: &'a mut Program, rule: Option<Rule>, particle: Particle) -> Self {
        Self {
            context,
            program,
            rule,
            pixel: None,
            state: State { objects: Default::default(), particle, draws: Id::ZERO },
            conditions: Vec::new(),
            targets: Vec::new(),
            frames: Vec::new(),
            enclosing: Enclosing::default(),
            place: Place::default(),
            half_assigned: Vec::new(),
            requests: Vec::new(),
            fallbacks: Vec::new(),
            loop_places: BTreeMap::new(),
            series: BTreeMap::new(),
            locations: Vec::new(),
            has_news: false,
            folds: Vec::new(),
            escaped: BTreeSet::new(),
            frozen: BTreeSet::new(),
            leaning: Leaning::General,
            has_generalised: false,
            passes: 0,
            unrolled_round: 1,
            objects: 0,
            work: 0,
        }
    }

    /// Calls the function being compiled, and then `finish` with what it returns. `None` if it always raises an error.
    fn enter(
        &mut self,
        args: Vec<Val>,
        finish: impl FnOnce(&mut Self, Vec<Val>) -> Flow<Vec<Val>>,
    ) -> Result<Option<Vec<Val>>, Refusal> {
        let run = || {
            self.open_locations()?;
            let function = self.capture(Access::Root(Root::Function))?;
            let values = self.call(&function, args)?;
            if !self.has_news {
                self.close_locations()?;
            }
            finish(self, values)
        };
        let outcome = run();
        self.abandon_folds();
        match outcome {
            Ok(values) => Ok(Some(values)),
            Err(Stop::Ended) => Ok(None),
            Err(Stop::Refused(refusal)) => Err(refusal),
        }
    }

    fn refusal(&self, reason: impl Into<String>) -> Refusal {
        Refusal { place: self.place, reason: reason.into() }
    }

    fn refuse<T>(&self, reason: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(self.refusal(reason)))
    }

    fn is_spent(&self) -> bool {
        self.work > FUEL || self.program.graph.size() > MOST_NODES || self.program.graph.cost() > MOST_INSTRUCTIONS
    }

    fn spend(&mut self, work: usize) -> Flow<()> {
        let before = self.work;
        self.work += work;
        if self.is_spent() {
            return self.refuse("it is too large to compile, with its calls inlined");
        }
        if before / WORK_PER_CHECK != self.work / WORK_PER_CHECK && self.context.budget.is_spent() {
            return self.refuse("the effect has used up its time for compiling (load_time)");
        }
        Ok(())
    }

    fn number(&mut self, value: f64) -> Val {
        Val::Num(self.program.graph.constant(value))
    }

    /// The value that a uniform node has now. The program is only good while it keeps that value.
    fn specialise(&mut self, id: Id, what: &str) -> Flow<f64> {
        let Some(value) = self.program.graph.sample(id) else {
            return self.refuse(format!("{what} depends on the particle"));
        };
        if self.program.graph.as_constant(id).is_none() && !self.program.guards.contains(&(id, value)) {
            self.program.guards.push((id, value));
        }
        Ok(value)
    }
}
