//! What a program needs from its caller and gives back, whatever the layout of its store.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::{
    needs::Needs,
    precision::{Part, Precision},
    sharing::shared_values,
};
use crate::ir::{Id, Node, Program, Reporting, column};

/// Which particles a kernel runs on, and what becomes of its exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// The living of each segment.
    Living,
    /// Those of each segment whose lives have ended in this step. It changes nothing.
    Ended,
    /// The living of a spawn buffer, where instances share groups. Each particle names its [row](column::ROW).
    Packed,
    /// The living of each segment. It changes nothing, and its exports are the words of a [`Sprite`](crate::Sprite).
    Sprites,
}

/// An operand of an action.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Export(usize),
    /// One of [`Plan::doubles`].
    Double(usize),
}

pub struct PlannedAction {
    /// The export that says where it happens. One in a loop has none: it makes records of its own.
    pub when: Option<usize>,
    pub arguments: Vec<Argument>,
    pub reporting: Reporting,
    /// The exports of those records. If the plan is packed, the last is the particle's row.
    pub own_exports: Vec<Id>,
    /// Its place among a particle's reports. The actions of one loop share one, and keep the order they happened in.
    pub order: usize,
}

pub struct Plan {
    pub program: Program,
    pub mode: Mode,
    /// A row holds this many given words, these uniform values as floats, these as the sums of three, and then for each of
    /// these arrays, where it starts in its table and its width.
    pub given: usize,
    pub row: Vec<Id>,
    pub wide_row: Vec<Id>,
    pub arrays: Vec<u32>,
    /// The items of every lookup. They are a queue's first table, and the same for all its segments.
    pub lookups: Vec<Part>,
    /// The uniform operands of actions, which keep their precision.
    pub doubles: Vec<Id>,
    /// The program's own, then what its actions need. If it is packed and has any, the last is the particle's row.
    pub exports: Vec<Id>,
    pub actions: Vec<PlannedAction>,
    /// If there are actions in loops, the export that says where they are void.
    pub trapped: Option<usize>,
    pub(super) needs: Needs,
    pub precision: Precision,
    /// The [shared values](shared_values) of particles that have rows of their own, and of particles that share a row.
    shared: [OnceLock<Vec<bool>>; 2],
    /// Where a uniform node is in a row, or where a lookup's items start.
    pub(super) offsets: HashMap<Id, u32>,
}

/// The place of `id` in a list, where it is added if it is new.
fn place_in(list: &mut Vec<Id>, id: Id) -> usize {
    // Looking further back would take too long in a large program, and a repeat does no harm.
    let recent = list.iter().rev().take(256).position(|&known| known == id);
    list.extend(recent.is_none().then_some(id));
    list.len() - 1 - recent.unwrap_or(0)
}

impl Plan {
    pub fn new(mut program: Program, mode: Mode, given: usize) -> Self {
        assert!(mode != Mode::Sprites || program.exports.len() * size_of::<u32>() == size_of::<crate::Sprite>());
        let own_row = (mode == Mode::Packed).then(|| program.graph.column(column::ROW));
        program.graph.seal();
        let graph = &program.graph;
        let mut exports = program.exports.clone();
        let mut doubles = Vec::new();
        let mut actions = Vec::new();
        let mut first_in_loop = HashMap::default();
        for (number, action) in program.actions.iter().enumerate() {
            let outermost = graph.loops_round(action.scope).last();
            let mut own_exports = Vec::new();
            let record = if outermost.is_some() { &mut own_exports } else { &mut exports };
            let argument = |&id: &Id| match graph.is_uniform(id) {
                true => Argument::Double(place_in(&mut doubles, id)),
                false => Argument::Export(place_in(record, id)),
            };
            let arguments = action.operands.iter().map(argument).collect();
            own_exports.extend(outermost.and(own_row));
            actions.push(PlannedAction {
                when: outermost.is_none().then(|| place_in(&mut exports, action.when)),
                arguments,
                reporting: action.reporting,
                own_exports,
                order: outermost.map_or(number, |outermost| *first_in_loop.entry(outermost).or_insert(number)),
            });
        }
        let trapped = (!first_in_loop.is_empty()).then(|| place_in(&mut exports, program.trap));
        exports.extend(own_row.filter(|_| !exports.is_empty()));

        let stored = program.stores.iter().map(|store| store.1);
        let in_loops = program.actions.iter().zip(&actions).filter(|each| each.1.when.is_none());
        let in_loops = in_loops.flat_map(|(action, planned)| planned.own_exports.iter().chain([&action.when]));
        let others = exports.iter().chain(in_loops).chain(&program.loops).chain([&program.ends]);
        let needs = Needs::new(graph, stored.chain(others.copied()));
        let shared = shared_values(graph, &needs, true);
        let mut plan = Self {
            precision: Precision::new(graph, &needs, &shared),
            shared: [OnceLock::new(), shared.into()],
            program,
            mode,
            given,
            row: Vec::new(),
            wide_row: Vec::new(),
            arrays: Vec::new(),
            lookups: Vec::new(),
            doubles,
            exports,
            actions,
            trapped,
            needs,
            offsets: HashMap::default(),
        };
        plan.place_uniforms();
        plan
    }

    fn place_uniforms(&mut self) {
        let graph = &self.program.graph;
        for id in graph.ids().filter(|id| self.needs.uses[id.index()] > 0) {
            match graph.node(id) {
                Node::Const(_) => {}
                _ if graph.is_uniform(id) => {
                    self.offsets.insert(id, (self.given + self.row.len()) as u32);
                    self.row.push(id);
                    self.wide_row.extend(self.precision.is_wanted_exactly(graph, id).then_some(id));
                }
                Node::Lookup(ids) => {
                    self.offsets.insert(id, self.lookups.len() as u32);
                    let parts = if self.precision.is_double(graph, id) { Part::COUNT } else { 1 };
                    self.lookups.extend(Part::of_each(&ids[1..], parts));
                }
                Node::Item { array, .. } if !self.arrays.contains(array) => self.arrays.push(*array),
                &Node::Given(index, _) => assert!((index as usize) < self.given, "it reads a word that it isn't given"),
                _ => {}
            }
        }
    }

    pub(super) fn shared_values(&self, share_a_row: bool) -> &[bool] {
        self.shared[usize::from(share_a_row)]
            .get_or_init(|| shared_values(&self.program.graph, &self.needs, share_a_row))
    }

    pub fn needs(&self, id: Id) -> bool {
        self.needs.uses[id.index()] > 0
    }

    /// Where a uniform node is in a row, or where a lookup's items start.
    pub fn offset(&self, id: Id) -> Option<usize> {
        self.offsets.get(&id).map(|&offset| offset as usize)
    }

    /// Where the first of the three parts of a uniform double is in a row.
    pub fn wide_offset(&self, id: Id) -> u32 {
        let place = self.wide_row.binary_search(&id).expect("it is wanted exactly");
        (self.given + self.row.len() + 3 * place) as u32
    }

    /// Where the two words for the array at `place` among [`Plan::arrays`] are in a row.
    pub fn array_offset(&self, place: usize) -> u32 {
        (self.given + self.row.len() + 3 * self.wide_row.len() + 2 * place) as u32
    }

    /// Words in a row.
    #[inline]
    pub fn row_width(&self) -> usize {
        self.array_offset(self.arrays.len()) as usize
    }
}
