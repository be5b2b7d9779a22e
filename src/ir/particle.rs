//! A particle part-way through a program: the value that each of its attributes has so far.

use super::{Binary, Column, Graph, Id, Node, Phase, Program, column};

#[derive(Clone)]
pub struct Particle {
    /// By column. Here [`column::AGE`] is the age now.
    pub values: Vec<Id>,
    pub killed: Id,
    pub teleported: Id,
    /// The age now, if no rule writes it, and the stored age that it follows from.
    clock: (Id, Id),
}

impl Particle {
    /// The particle as the pool holds it. `delay` is how far into the step it was born, in its first step.
    pub fn load(graph: &mut Graph, columns: usize, delay: Id) -> Self {
        let mut values: Vec<Id> = (0..columns).map(|column| graph.column(column)).collect();
        let stored = graph.sub(values[column::AGE], delay);
        let age = graph.add_node(Node::Age([values[column::BORN], stored]));
        values[column::AGE] = age;
        Self { values, killed: Id::FALSE, teleported: Id::FALSE, clock: (age, stored) }
    }

    /// Its `n`-th draw in a phase of this step.
    pub fn draw(graph: &mut Graph, phase: Phase, n: Id) -> Id {
        let id = graph.column(column::ID);
        let stream = graph.add_node(Node::Stream(phase, [id]));
        graph.add_node(Node::Draw([stream, n]))
    }

    /// Adds a store to `program` for each column that has changed.
    pub fn store(mut self, program: &mut Program) {
        let graph = &mut program.graph;
        let (age, stored) = self.clock;
        let written = std::mem::replace(&mut self.values[column::AGE], stored);
        if written != age {
            let (same, now) = (graph.binary(Binary::Equal, written, age), graph.add_node(Node::Now));
            self.values[column::AGE] = graph.select(same, stored, written);
            self.values[column::BORN] = graph.select(same, self.values[column::BORN], now);
        }
        self.values[column::JUMPS] = graph.add(self.values[column::JUMPS], self.teleported);
        let changed = |&(column, value): &(Column, Id)| *graph.node(value) != Node::Column(column);
        program.stores.extend(self.values.into_iter().enumerate().filter(changed));
    }
}
