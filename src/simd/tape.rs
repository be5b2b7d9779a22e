//! Turns a program's graph into a list of instructions on registers that each hold a block of particles.

use std::collections::{BTreeSet, HashMap};

use super::needs::{ALWAYS, Arm, Needs, cost};
use crate::ir::{Binary, Column, Graph, Id, Node, Phase, Program, Ternary, Unary};

/// Groups in a block. At 1 KiB a register, a typical rule's registers and columns stay in the L1 cache.
pub const BLOCK: usize = 16;
/// Groups from one register to the next. The spare one spreads them over the cache's sets.
pub const REGISTER: usize = BLOCK + 1;
/// Least work, in simple instructions, that is worth a test to skip.
const WORTH_SKIPPING: usize = 6;

/// Where an instruction reads or writes: `offset` groups into one of the run's areas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operand {
    pub area: u32,
    pub offset: u32,
}

pub const REGISTERS: u32 = 0;
/// One group for each uniform value, read for every group of particles.
pub const SPLATS: u32 = 1;
/// The same for each given value.
pub const GIVEN: u32 = 2;
/// The areas from here are [`Tape::columns`].
pub const COLUMNS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Copy,
    Unary(Unary),
    Binary(Binary),
    Ternary(Ternary),
    /// `a × b + c`
    MulAdd,
    /// `c − a × b`
    MulSubFrom,
    /// `(a op b) op c`, or `c op (a op b)` if `swapped`. Keeping the first result in a register saves a store.
    Chain {
        first: Simple,
        second: Simple,
        swapped: bool,
    },
    /// `if a < b then c else d`
    SelectLess,
    /// Chooses from a range of [`Tape::tables`].
    Lookup {
        start: u32,
        len: u32,
    },
    Now,
    Age,
    StepsSince,
    Serial,
    Stream(Phase),
    Draw,
    /// Passes over the next `count` instructions unless some particle's operand equals `wanted`.
    Skip {
        wanted: bool,
        count: u32,
    },
    /// Abandons the block if the operand holds for a live particle. Nothing before it writes a column.
    Trap,
    /// Applies the program's fate.
    Cull,
}

/// The operations that cost less than the store of their result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Simple {
    Add,
    Sub,
    Mul,
    Min,
    Max,
}

impl Simple {
    pub fn of(op: Binary) -> Option<Self> {
        Some(match op {
            Binary::Add => Self::Add,
            Binary::Sub => Self::Sub,
            Binary::Mul | Binary::And => Self::Mul,
            Binary::Min => Self::Min,
            Binary::Max | Binary::Or => Self::Max,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// Memory to ask for meanwhile: the next block of some column.
    pub fetch: Operand,
    pub out: Operand,
    pub args: [Operand; 4],
}

/// An operand of an action.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// The number of an export.
    Export(usize),
    /// Kept as a double.
    Uniform(Id),
}

#[derive(Debug, Default)]
pub struct Tape {
    pub instructions: Vec<Instruction>,
    pub registers: usize,
    /// How many registers, from the first, are left holding values for the caller: the program's exports in order,
    /// then what its actions need.
    pub exports: usize,
    /// How many given values it needs.
    pub given: usize,
    pub phases: Vec<Phase>,
    pub columns: Vec<Column>,
    /// The columns that instructions write.
    pub written: Vec<Column>,
    /// The columns that take one value for all, after the instructions have run.
    pub fills: Vec<(Column, Id)>,
    pub splats: Vec<Id>,
    pub tables: Vec<Id>,
    /// For each, the export that says where it happens, and its operands.
    pub actions: Vec<(usize, Vec<Argument>)>,
}

/// An instruction before its values have places.
struct Step {
    op: Op,
    /// The value that it defines.
    value: Option<Id>,
    reads: Vec<Id>,
    /// Where it writes, if that is not free to choose.
    into: Option<Target>,
}

#[derive(Clone, Copy)]
enum Target {
    Column(Column),
    Export(usize),
}

impl Step {
    fn effect(op: Op, reads: Vec<Id>) -> Self {
        Self { op, value: None, reads, into: None }
    }
}

impl Tape {
    pub fn new(program: &Program) -> Self {
        let graph = &program.graph;
        let (fills, stores): (Vec<_>, Vec<(Column, Id)>) =
            program.stores.iter().partition(|store| graph.is_uniform(store.1));
        let mut tape = Tape { written: stores.iter().map(|store| store.0).collect(), fills, ..Tape::default() };

        let (mut exports, mut known) = (program.exports.clone(), HashMap::new());
        let mut export = |id: Id| {
            *known.entry(id).or_insert_with(|| {
                exports.push(id);
                exports.len() - 1
            })
        };
        for action in &program.actions {
            let argument =
                |&id: &Id| if graph.is_uniform(id) { Argument::Uniform(id) } else { Argument::Export(export(id)) };
            let arguments = action.operands.iter().map(argument).collect();
            tape.actions.push((export(action.when), arguments));
        }
        (tape.exports, tape.registers) = (exports.len(), exports.len());
        let stores: Vec<(Target, Id)> = (stores.into_iter().map(|(column, id)| (Target::Column(column), id)))
            .chain(exports.into_iter().enumerate().map(|(number, id)| (Target::Export(number), id)))
            .collect();

        let mut ending =
            Vec::from_iter(program.fate.map(|f| Step::effect(Op::Cull, vec![f.age, f.lifetime, f.killed, f.check])));
        let trap = (program.trap != Id::FALSE).then_some(program.trap);
        let roots = ending.iter().flat_map(|step| &step.reads).copied().chain(stores.iter().map(|s| s.1)).chain(trap);
        let needs = Needs::new(graph, roots);

        // A column that is copied to another is saved first, in case it is overwritten too.
        let saved = stores.iter().map(|store| store.1).filter(|&id| matches!(graph.node(id), Node::Column(_)));
        let saved: BTreeSet<Id> = saved.collect();
        let save = |&id: &Id| Step { op: Op::Copy, value: Some(id), reads: vec![id], into: None };
        let mut steps: Vec<Step> = saved.iter().map(save).collect();
        tape.schedule(graph, &needs, &mut steps);
        if let Some(trap) = trap {
            let after = steps.iter().rposition(|step| step.value == Some(trap)).map_or(0, |at| at + 1);
            steps.insert(after, Step::effect(Op::Trap, vec![trap]));
        }
        steps.append(&mut ending);
        place_stores(graph, &stores, &mut steps);
        tape.allocate(graph, &steps);
        tape.spread_fetches();
        tape
    }

    /// Adds a step for each value that needs one, with skips round the runs that only one arm of a select needs.
    fn schedule(&mut self, graph: &Graph, needs: &Needs, steps: &mut Vec<Step>) {
        let mut absorbed = vec![false; graph.size()];
        let mut values = Vec::new();
        for id in graph.ids().rev().filter(|&id| needs.uses[id.index()] > 0 && !graph.is_uniform(id)) {
            if !absorbed[id.index()] && !matches!(graph.node(id), Node::Column(_) | Node::Given(_)) {
                let (op, reads) = self.instruction(graph, id, needs, &mut absorbed);
                values.push((needs.arm[id.index()], Step { op, value: Some(id), reads, into: None }));
            }
        }
        while let Some(&(arm, ref first)) = values.last() {
            let run = values.iter().rev().take_while(|value| value.0 == arm).count();
            let work: usize =
                values[values.len() - run..].iter().filter_map(|value| Some(cost(graph.node(value.1.value?)))).sum();
            let Arm { when, wanted, .. } = needs.arms[arm];
            if arm != ALWAYS && work >= WORTH_SKIPPING && Some(when) < first.value && !absorbed[when.index()] {
                steps.push(Step::effect(Op::Skip { wanted, count: run as u32 }, vec![when]));
            }
            steps.extend(values.drain(values.len() - run..).rev().map(|value| value.1));
        }
    }

    /// The instruction for a node, which may absorb an operand that nothing else uses.
    fn instruction(&mut self, graph: &Graph, id: Id, needs: &Needs, absorbed: &mut [bool]) -> (Op, Vec<Id>) {
        let is_product = |id: Id| {
            matches!(graph.node(id), Node::Binary(Binary::Mul, _))
                && needs.uses[id.index()] == 1
                && !graph.is_uniform(id)
        };
        let is_mul_add = |id: Id| match *graph.node(id) {
            Node::Binary(Binary::Add, [a, b]) => is_product(a) || is_product(b),
            Node::Binary(Binary::Sub, [_, b]) => is_product(b),
            _ => false,
        };
        let mut absorb = |id: Id, wanted: Binary| match *graph.node(id) {
            Node::Binary(op, operands) if op == wanted && needs.uses[id.index()] == 1 && !graph.is_uniform(id) => {
                absorbed[id.index()] = true;
                Some(operands)
            }
            _ => None,
        };
        let op = match *graph.node(id) {
            Node::Binary(Binary::Add, [a, b]) => {
                let product = absorb(a, Binary::Mul).map(|p| (p, b)).or_else(|| Some((absorb(b, Binary::Mul)?, a)));
                match product {
                    Some(([x, y], addend)) => return (Op::MulAdd, vec![x, y, addend]),
                    None => Op::Binary(Binary::Add),
                }
            }
            Node::Binary(Binary::Sub, [a, b]) => match absorb(b, Binary::Mul) {
                Some([x, y]) => return (Op::MulSubFrom, vec![x, y, a]),
                None => Op::Binary(Binary::Sub),
            },
            Node::Ternary(Ternary::Select, [when, yes, no]) => {
                let cheap = |arm: Id| {
                    needs.arm[arm.index()] == needs.arm[id.index()]
                        || needs.work[needs.arm[arm.index()]] < WORTH_SKIPPING
                };
                match (cheap(yes) && cheap(no)).then(|| absorb(when, Binary::Less)).flatten() {
                    Some([a, b]) => return (Op::SelectLess, vec![a, b, yes, no]),
                    None => Op::Ternary(Ternary::Select),
                }
            }
            Node::Lookup(ref ids) => {
                let op = Op::Lookup { start: self.tables.len() as u32, len: ids.len() as u32 - 1 };
                self.tables.extend(&ids[1..]);
                return (op, vec![ids[0]]);
            }
            Node::Unary(op, _) => Op::Unary(op),
            Node::Binary(op, _) => Op::Binary(op),
            Node::Ternary(op, _) => Op::Ternary(op),
            Node::Now => Op::Now,
            Node::Age(_) => Op::Age,
            Node::Serial(_) => Op::Serial,
            Node::StepsSince(_) => Op::StepsSince,
            Node::Stream(phase, _) => {
                self.phases.push(phase);
                Op::Stream(phase)
            }
            Node::Draw(_) => Op::Draw,
            Node::Const(_) | Node::Input(_) | Node::Column(_) | Node::Given(_) => {
                unreachable!("leaves need no instruction")
            }
        };
        if let Node::Binary(op, [a, b]) = *graph.node(id)
            && let Some(second) = Simple::of(op)
        {
            for (inner, other) in [(a, b), (b, a)] {
                if let Node::Binary(first, _) = *graph.node(inner)
                    && let Some(simple) = Simple::of(first)
                    && !is_mul_add(inner)
                    && let Some([x, y]) = absorb(inner, first)
                {
                    return (
                        Op::Chain { first: simple, second, swapped: inner != a && !op.commutes() },
                        vec![x, y, other],
                    );
                }
            }
        }
        (op, graph.node(id).operands().to_vec())
    }

    /// Gives each value a register, which is free again after its last read.
    fn allocate(&mut self, graph: &Graph, steps: &[Step]) {
        let mut last_read = vec![0; graph.size()];
        for (at, step) in steps.iter().enumerate() {
            step.reads.iter().for_each(|id| last_read[id.index()] = at);
        }
        let mut places: Vec<Option<Operand>> = vec![None; graph.size()];
        let mut free: Vec<Operand> = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            let mut args = [Operand::default(); 4];
            for (i, &id) in step.reads.iter().enumerate() {
                let place = *places[id.index()].get_or_insert_with(|| self.leaf(graph, id));
                args[i] = place;
            }
            for id in step.reads.iter().filter(|id| last_read[id.index()] == at) {
                free.extend(
                    places[id.index()].take().filter(|place| place.area == REGISTERS && self.export(*place).is_none()),
                );
            }
            let out = match (step.into, step.value) {
                (Some(Target::Column(column)), _) => self.column(column),
                (Some(Target::Export(number)), _) => Operand { area: REGISTERS, offset: (number * REGISTER) as u32 },
                (None, Some(_)) => free.pop().unwrap_or_else(|| {
                    self.registers += 1;
                    Operand { area: REGISTERS, offset: ((self.registers - 1) * REGISTER) as u32 }
                }),
                (None, None) => Operand::default(),
            };
            if let Some(value) = step.value {
                places[value.index()] = Some(out);
            }
            self.instructions.push(Instruction { op: step.op, fetch: Operand::default(), out, args });
        }
    }

    /// Shares the fetching of the next block's columns among the instructions, so that memory is never idle.
    fn spread_fetches(&mut self) {
        let loops = |instruction: &&mut Instruction| !matches!(instruction.op, Op::Skip { .. } | Op::Trap | Op::Cull);
        let mut loops: Vec<_> = self.instructions.iter_mut().filter(loops).collect();
        for column in 0..self.columns.len().min(loops.len()) {
            let at = column * loops.len().max(self.columns.len()) / self.columns.len();
            loops[at].fetch = Operand { area: COLUMNS + column as u32, offset: BLOCK as u32 };
        }
    }

    fn leaf(&mut self, graph: &Graph, id: Id) -> Operand {
        match *graph.node(id) {
            Node::Column(column) => self.column(column),
            Node::Given(offset) => {
                self.given = self.given.max(offset as usize + 1);
                Operand { area: GIVEN, offset }
            }
            _ => {
                debug_assert!(graph.is_uniform(id), "{id:?} is read before it is computed");
                self.splats.push(id);
                Operand { area: SPLATS, offset: self.splats.len() as u32 - 1 }
            }
        }
    }

    /// The number of the export that an operand is, if it is one.
    pub fn export(&self, operand: Operand) -> Option<usize> {
        Some(operand.offset as usize / REGISTER).filter(|&number| operand.area == REGISTERS && number < self.exports)
    }

    fn column(&mut self, column: Column) -> Operand {
        let index = self.columns.iter().position(|&known| known == column).unwrap_or_else(|| {
            self.columns.push(column);
            self.columns.len() - 1
        });
        Operand { area: COLUMNS + index as u32, offset: 0 }
    }
}

/// Computes each stored value straight into its target. If that is a column, the old one must be finished with by
/// then, and no trap still to come. The others are copied there at the end.
fn place_stores(graph: &Graph, stores: &[(Target, Id)], steps: &mut Vec<Step>) {
    let defined: HashMap<Id, usize> = steps.iter().zip(0..).filter_map(|(step, at)| Some((step.value?, at))).collect();
    for &(target, value) in stores {
        let blocks = |step: &Step, column| {
            step.op == Op::Trap || step.reads.iter().any(|&id| *graph.node(id) == Node::Column(column))
        };
        let is_free = |&&at: &&usize| match target {
            _ if steps[at].into.is_some() => false,
            Target::Column(column) => !steps[at + 1..].iter().any(|step| blocks(step, column)),
            Target::Export(_) => true,
        };
        match defined.get(&value).filter(is_free) {
            Some(&at) => steps[at].into = Some(target),
            None => steps.push(Step { op: Op::Copy, value: None, reads: vec![value], into: Some(target) }),
        }
    }
}
