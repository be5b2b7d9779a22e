//! Compiles a Lua function to the IR by running it symbolically.
//!
//! Numbers and booleans become nodes. Everything else (tables, strings, which function is called) is known while
//! compiling, so calls inline, loops unroll and tables dissolve. Whatever is read from the running VM goes through
//! [`Heap`], which remembers it so that the result can be checked against the VM's later state.

mod actions;
mod calls;
mod exprs;
mod flow;
mod heap;
mod math;
mod natives;
mod schema;
mod stmts;
pub mod syntax;
mod tables;
mod val;

pub use self::{
    actions::Request,
    heap::{Access, Heap, Key, PRELUDE, Path, Place, Root, Script, Seen},
    schema::{Attr, Names, Rule, Schema},
};
use self::{
    calls::Frame,
    flow::{State, Target},
    val::{Host, Val},
};
use crate::{
    clock::Budget,
    ir::{Id, Inputs, Particle, Program},
};

/// Why a function stays in the VM.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub place: Place,
    pub reason: String,
}

/// What a function is compiled against.
pub struct Context<'a> {
    pub heap: &'a mut dyn Heap,
    pub schema: &'a Schema,
    pub emitter: usize,
    /// Today's inputs, for the values that a program must be specialised on.
    pub inputs: Inputs<'a>,
    pub limits: &'a crate::Limits,
    pub budget: Budget,
}

/// Adds a rule to `program`. Gives the particle as the rule leaves it, and what each of its actions asks for.
pub fn rule(
    context: Context,
    program: &mut Program,
    rule: Rule,
    particle: Particle,
    dt: Id,
) -> Result<(Particle, Vec<Request>), Refusal> {
    let (p, e) = (Val::Host(Host::Particle), Val::Host(Host::Instance));
    let args = if rule == Rule::Update { vec![p, Val::Num(dt), e] } else { vec![p, e] };
    let mut compiler = Compiler::new(context, program, Some(rule), particle.clone());
    let finished = compiler.enter(args)?.is_some();
    Ok((if finished { compiler.state.particle } else { particle }, compiler.requests))
}

/// What a key's function returns. All of it is uniform.
pub struct Returned {
    /// How many numbers there are before the first nil.
    pub count: Id,
    pub numbers: Vec<Id>,
}

/// How a key's function is called, and what it gives.
#[derive(Clone, Copy, Default)]
pub struct Signature<'a> {
    pub takes_strand: bool,
    /// If there are any, it returns one of these names, which stands for its place among them.
    pub choices: &'a [&'a str],
}

/// Adds a `function(e)` key to `program`. It traps where it returns something that the VM must read.
pub fn key(context: Context, program: &mut Program, signature: Signature) -> Result<Returned, Refusal> {
    let nobody = Particle::load(&mut program.graph, crate::ir::column::FIRST_ATTR, 0.0, Id::ZERO);
    let mut compiler = Compiler::new(context, program, None, nobody);
    let mut args = vec![Val::Host(Host::Instance)];
    if signature.takes_strand {
        args.push(Val::Num(compiler.input(crate::ir::Input::Instance(crate::ir::Field::Strand))));
    }
    let values = compiler.enter(args)?.unwrap_or_default();

    let graph = &mut program.graph;
    let mut returned = Returned { count: Id::ZERO, numbers: Vec::new() };
    let mut unbroken = Id::TRUE;
    for value in values.iter().take(4) {
        let mut number = Id::ZERO;
        let mut is_number = Id::FALSE;
        for (when, alternative) in value.alternatives() {
            let choice = |text: &str| signature.choices.iter().position(|choice| *choice == text);
            let here = match alternative {
                Val::Num(id) if signature.choices.is_empty() => id,
                Val::Text(text) if let Some(place) = choice(&text) => graph.constant(place as f64),
                Val::Nil => continue,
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

struct Compiler<'a, 'c> {
    context: Context<'c>,
    program: &'a mut Program,
    /// `None` for a key, which has no particle.
    rule: Option<Rule>,
    state: State,
    /// The conditions of the branches that enclose this place.
    conditions: Vec<Id>,
    /// The loops and calls that enclose it.
    targets: Vec<Target>,
    frames: Vec<Frame>,
    requests: Vec<Request>,
    /// The statement being compiled, or the nearest caller of it that is in a script.
    place: Place,
    objects: u32,
    passes: usize,
    work: usize,
}

impl<'a, 'c> Compiler<'a, 'c> {
    fn new(context: Context<'c>, program: &'a mut Program, rule: Option<Rule>, particle: Particle) -> Self {
        let (conditions, targets, frames, requests, place) = Default::default();
        let state = State { objects: Default::default(), particle, draws: Id::ZERO };
        Self {
            context,
            program,
            rule,
            state,
            conditions,
            targets,
            frames,
            requests,
            place,
            objects: 0,
            passes: 0,
            work: 0,
        }
    }

    /// Calls the function being compiled. `None` if it always raises an error.
    fn enter(&mut self, args: Vec<Val>) -> Result<Option<Vec<Val>>, Refusal> {
        match self.capture(Access::Root(Root::Function)).and_then(|function| self.call(&function, args)) {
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

    fn spend(&mut self, work: usize) -> Flow<()> {
        let before = self.work;
        self.work += work;
        if self.work > FUEL || self.program.graph.size() > MOST_NODES || self.program.graph.cost() > MOST_INSTRUCTIONS {
            return self.refuse("it is too large to compile, with its loops unrolled and its calls inlined");
        }
        if before / 4096 != self.work / 4096 && self.context.budget.is_spent() {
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
