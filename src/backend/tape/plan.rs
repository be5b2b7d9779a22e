//! What a program needs from its caller and gives back, whatever the layout of its store.

use std::collections::HashMap;

use super::needs::Needs;
use crate::ir::{Id, Node, Program, column};

/// Which particles a kernel runs on, and what becomes of its exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// The export that says where it happens.
    pub when: usize,
    pub arguments: Vec<Argument>,
}

pub struct Plan {
    pub program: Program,
    pub mode: Mode,
    /// A row holds this many given words, and then these uniform values as floats.
    pub given: usize,
    pub row: Vec<Id>,
    /// The items of every lookup. They are the same for all of a queue's segments.
    pub tables: Vec<Id>,
    /// The uniform operands of actions, which keep their precision.
    pub doubles: Vec<Id>,
    /// The program's own, then what its actions need. If it is packed and has any, the last is the particle's row.
    pub exports: Vec<Id>,
    pub actions: Vec<PlannedAction>,
    pub(super) needs: Needs,
    /// Where a uniform node is in a row, or where a lookup's items start.
    pub(super) offsets: HashMap<Id, u32>,
}

impl Plan {
    pub fn new(mut program: Program, mode: Mode, given: usize) -> Self {
        let mut exports = program.exports.clone();
        let mut known = HashMap::new();
        let mut export = |id: Id| {
            *known.entry(id).or_insert_with(|| {
                exports.push(id);
                exports.len() - 1
            })
        };
        let mut doubles = Vec::new();
        let mut actions = Vec::new();
        for action in &program.actions {
            let argument = |&id: &Id| match program.graph.is_uniform(id) {
                true => {
                    doubles.push(id);
                    Argument::Double(doubles.len() - 1)
                }
                false => Argument::Export(export(id)),
            };
            let arguments = action.operands.iter().map(argument).collect();
            actions.push(PlannedAction { when: export(action.when), arguments });
        }
        if mode == Mode::Packed && !exports.is_empty() {
            exports.push(program.graph.column(column::ROW));
        }

        let stored = program.stores.iter().map(|store| store.1);
        let needs = Needs::new(&program.graph, stored.chain(exports.iter().copied()).chain([program.ends]));
        let [row, tables] = Default::default();
        let mut plan =
            Self { program, mode, given, row, tables, doubles, exports, actions, needs, offsets: HashMap::new() };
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
                }
                Node::Lookup(ids) => {
                    self.offsets.insert(id, self.tables.len() as u32);
                    self.tables.extend(&ids[1..]);
                }
                &Node::Given(index, _) => assert!((index as usize) < self.given, "it reads a word that it isn't given"),
                _ => {}
            }
        }
    }

    pub fn needs(&self, id: Id) -> bool {
        self.needs.uses[id.index()] > 0
    }

    /// Words in a row.
    #[inline]
    pub fn row_width(&self) -> usize {
        self.given + self.row.len()
    }
}
