//! Puts the parts together for a rule, a key's function or a pixel rule, and tries again where that helps.

use super::api::{self, Api, PixelInputs, Surface};
use super::builder::{Builder, Flow, History, OUT_OF_TIME, Stop, Strategy, Unrolling};
use super::interface::{CompiledRule, Heap, PixelNotes, Refusal, Returned, Rule, Schema, Signature};
use super::outside::{Location, Outside};
use super::values::{Host, Val};
use super::{eval::Evaluator, tables::Tables};
use crate::clock::Budget;
use crate::ir::{Field, Id, Input, Inputs, Particle, Program, column, surface::MOST_READINGS};

/// Most times that a rule is compiled again for finding that it writes more outside.
const MOST_RESTARTS: usize = 8;
/// About how many instructions a back end makes ready to run in a second, on a slow machine.
const INSTRUCTIONS_PER_SECOND: f64 = 500_000.0;

/// The most instructions in all of one effect's compiled rules. A back end can't be stopped while it works on a rule,
/// so its share of the time for compiling is counted beforehand.
pub fn most_instructions(limits: &crate::Limits) -> usize {
    (limits.load_time.as_secs_f64() * INSTRUCTIONS_PER_SECOND) as usize
}

/// What a function is compiled against.
pub struct Context<'a> {
    pub heap: &'a mut dyn Heap,
    pub history: &'a mut History,
    pub schema: &'a Schema,
    pub emitter: usize,
    /// The inputs as they are now, for the values that a program must be specialised on.
    pub inputs: Inputs<'a>,
    pub limits: &'a crate::Limits,
    pub budget: Budget,
    /// What the effect has left of its [`most_instructions`].
    pub instructions_left: &'a mut usize,
}

/// What one try at compiling a function starts from.
#[derive(Clone)]
struct Start {
    /// `None` for a key's function.
    rule: Option<Rule>,
    particle: Particle,
    strategy: Strategy,
    /// What earlier tries found the function to write.
    locations: Vec<Location>,
}

impl Start {
    /// For a function that has no particle to write.
    fn without_particle(program: &mut Program, rule: Option<Rule>, strategy: Strategy) -> Self {
        let particle = Particle::load(&mut program.graph, column::FIRST_ATTR, Id::ZERO, Id::ZERO);
        Self { rule, particle, strategy, locations: Vec::new() }
    }
}

impl Context<'_> {
    /// The parts for one try.
    fn parts<'a>(&'a mut self, program: &'a mut Program, start: Start) -> (Builder<'a>, Tables<'a>, Api<'a>) {
        let unrolling = Unrolling::new(self.history, start.strategy, self.limits.loop_passes);
        let ir = Builder::new(program, start.rule, start.particle, unrolling, self.budget);
        let tables = Tables::new(Outside::new(self.heap, &self.schema.strings, start.locations));
        (ir, tables, Api::new(self.schema, self.emitter, self.inputs, self.limits))
    }
}

/// Ends a try. Gives `None` if the function always raises an error.
fn conclude(ir: &mut Builder, tables: &mut Tables, returned: Flow<Vec<Val>>) -> Result<Option<Vec<Val>>, Refusal> {
    tables.outside().abandon_folds(ir.program());
    match returned {
        Ok(values) => Ok(Some(values)),
        Err(Stop::Ended) => Ok(None),
        Err(Stop::Refused(refusal)) => Err(refusal),
    }
}

/// Adds a rule to `program`.
pub fn rule(
    mut context: Context,
    program: &mut Program,
    rule: Rule,
    particle: Particle,
    dt: Id,
) -> Result<CompiledRule, Refusal> {
    let (before, mut restarts) = (program.clone(), 0);
    let mut start = Start { rule: Some(rule), particle, strategy: Strategy::General, locations: Vec::new() };
    let outcome = loop {
        let most_instructions = *context.instructions_left;
        let (mut ir, mut tables, api) = context.parts(program, start.clone());
        let second = match rule {
            Rule::Update => Some(Val::Num(dt)),
            Rule::OnCollide => Some(api::hit(&mut ir)),
            _ => None,
        };
        let args = [Some(Val::Host(Host::Particle)), second, Some(Val::Host(Host::Instance))].into_iter().flatten();
        let returned = Evaluator::new(api, &mut tables, None).run(&mut ir, args.collect());
        let (outcome, outside) = (conclude(&mut ir, &mut tables, returned), tables.outside());
        restarts += usize::from(outside.has_new_locations());
        match outcome {
            _ if restarts > MOST_RESTARTS => break Err(ir.refusal("it writes too much that is not its own")),
            _ if outside.has_new_locations() => start.locations = outside.locations().to_vec(),
            Err(_) if ir.unrolling().can_specialise_more() => {
                start = Start { strategy: Strategy::Specialised, locations: Vec::new(), ..start };
            }
            Ok(_) if ir.graph().cost() > most_instructions => break Err(ir.refusal(OUT_OF_TIME)),
            Ok(None) => break Ok(CompiledRule { particle: start.particle, ..ir.finish() }),
            outcome => break outcome.map(|_| ir.finish()),
        }
        *program = before.clone();
        context.heap.start_again();
    };
    context.history.end_compilation();
    *context.instructions_left -= if outcome.is_ok() { program.graph.cost() } else { 0 };
    outcome
}

/// Adds a `function(e)` key to `program`. The program traps where the function returns what only the VM can read.
pub fn key(mut context: Context, program: &mut Program, signature: Signature) -> Result<Returned, Refusal> {
    let start = Start::without_particle(program, None, Strategy::Key);
    let (mut ir, mut tables, api) = context.parts(program, start);
    let mut args = vec![Val::Host(Host::Instance)];
    args.extend(signature.takes_strand.then(|| Val::Num(api.input(&mut ir, Input::Instance(Field::Strand)))));
    let mut returned = Evaluator::new(api, &mut tables, None).run(&mut ir, args);
    if !signature.kinds.is_empty() {
        let table = returned.map(|values| ir.first(values));
        returned = table.and_then(|table| api.kind_and_items(&mut ir, &mut tables, &table, signature.kinds));
    }
    let values = conclude(&mut ir, &mut tables, returned)?.unwrap_or_default();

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

/// Makes `program` export a pixel's red, green, blue and alpha. A pixel that traps is not drawn.
pub fn pixel(mut context: Context, program: &mut Program, surface: &Surface) -> Result<PixelNotes, Refusal> {
    let (mut strategy, mut surface) = (Strategy::General, surface.clone());
    let outcome = loop {
        *program = Program::new();
        let start = Start::without_particle(program, Some(Rule::Pixel), strategy);
        let (mut ir, mut tables, api) = context.parts(program, start);
        let mut inputs = PixelInputs::new(api, &surface);
        let args = inputs.arguments();
        let returned = Evaluator::new(api, &mut tables, Some(&mut inputs)).run(&mut ir, args.into());
        let color = returned.and_then(|values| api::returned_color(&mut ir, &values));
        let readings = inputs.into_readings();
        match conclude(&mut ir, &mut tables, color) {
            // An age's residual gives up its place to a number that the rule itself reads.
            Err(_) if surface.has_long_ages && readings.len() == MOST_READINGS => surface.has_long_ages = false,
            Err(_) if ir.unrolling().can_specialise_more() => strategy = Strategy::Specialised,
            Err(refusal) => break Err(refusal),
            Ok(color) => {
                let (error, warnings) = ir.take_pixel_errors(color.is_none());
                let Program { graph, exports, trap, .. } = ir.program();
                *exports = color.map_or(vec![Id::ZERO; 4], |color| color.iter().flat_map(Val::ids).collect());
                exports[3] = graph.select(*trap, Id::ZERO, exports[3]);
                ir.program().widen_rule(0, None);
                break Ok(PixelNotes { readings, error, warnings, loop_places: ir.finish().loop_places });
            }
        }
        context.heap.start_again();
    };
    context.history.end_compilation();
    outcome
}
