//! A particle part-way through a program, and the clock and random key that it is run with.

use super::{
    column::{self, Column},
    graph::{Graph, Id, Node, Type},
    magnitude::LARGE,
    op::Binary,
    program::Program,
};

/// Where a pass finds these among its [given](Node::Given) words.
pub mod given {
    /// See [`Clock::now`](super::Clock::now). Every program that is given anything is given this.
    pub const NOW: usize = 0;
    /// The halves of the key that decides the draws.
    pub const KEY_LOW: usize = 1;
    pub const KEY_HIGH: usize = 2;
}

/// Each part of a step has its own stream of draws, so none needs to know how many another made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Keys,
    Spawn,
    Update,
    Death,
    Point,
    /// Draws that Rust makes while placing births.
    Placement,
    Collision,
}

impl Phase {
    /// This phase's key, given the key of an emitter's step.
    #[inline]
    pub fn key(self, step_key: u64) -> u64 {
        crate::random::combine(step_key, self as u64)
    }
}

/// When a pass happens.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Steps completed at the moment that ages are taken.
    pub now: u32,
    /// Seconds in a step.
    pub step: f64,
}

impl Clock {
    /// The age of a particle that was `stored` seconds old at the end of step `born`.
    #[inline]
    pub fn age(self, born: u32, stored: f32) -> f32 {
        let steps = self.now.wrapping_sub(born) as i32 as f32;
        (f64::from(steps) * self.step + f64::from(stored)) as f32
    }

    /// The same age as a rule in the VM reads it: a float's worth while it is small, and then with all its digits, as
    /// a compiled rule has it where it is [wide](Graph::is_wide).
    #[inline]
    pub fn age_for_rules(self, born: u32, stored: f32) -> f64 {
        let exact = f64::from(self.now.wrapping_sub(born) as i32) * self.step + f64::from(stored);
        if exact < LARGE { f64::from(exact as f32) } else { exact }
    }
}

/// The value that each attribute has so far.
#[derive(Clone)]
pub struct Particle {
    /// By column. Here [`column::AGE`] is the age now.
    pub values: Vec<Id>,
    pub killed: Id,
    pub teleported: Id,
    /// The age now, if no rule writes it.
    clock_age: Id,
    /// The stored age that it follows from.
    pub stored_age: Id,
}

impl Particle {
    /// The particle as its store holds it. `delay` is how far into the step it was born, in its first step.
    pub fn load(graph: &mut Graph, columns: usize, step: Id, delay: Id) -> Self {
        let mut values: Vec<Id> = (0..columns).map(|column| graph.column(column)).collect();
        let stored_age = graph.sub(values[column::AGE], delay);
        let steps = Self::steps_since(graph, values[column::BORN]);
        let clock_age = graph.add_node(Node::Age([steps, step, stored_age]));
        values[column::AGE] = clock_age;
        Self { values, killed: Id::FALSE, teleported: Id::FALSE, clock_age, stored_age }
    }

    /// How many steps ago a step number was.
    pub fn steps_since(graph: &mut Graph, step_number: Id) -> Id {
        let now = graph.given(given::NOW, Type::Integer);
        graph.add_node(Node::StepsBetween([now, step_number]))
    }

    /// Its `n`-th draw in this pass.
    pub fn draw(graph: &mut Graph, n: Id) -> Id {
        let id = graph.column(column::ID);
        let [low, high] = [given::KEY_LOW, given::KEY_HIGH].map(|half| graph.given(half, Type::Integer));
        let stream = graph.add_node(Node::Stream([id, low, high]));
        graph.add_node(Node::Draw([stream, n]))
    }

    /// Makes it `other` wherever `when` holds.
    pub fn replace_where(&mut self, graph: &mut Graph, when: Id, other: &Particle) {
        for (value, &other) in self.values.iter_mut().zip(&other.values) {
            *value = graph.select(when, other, *value);
        }
        self.killed = graph.select(when, other.killed, self.killed);
        self.teleported = graph.select(when, other.teleported, self.teleported);
    }

    /// Adds a store to `program` for each column that has changed. It has been moving for `dt` in this step.
    pub fn store(mut self, program: &mut Program, dt: Id) {
        let graph = &mut program.graph;
        let written = std::mem::replace(&mut self.values[column::AGE], self.stored_age);
        if written != self.clock_age {
            let same = graph.binary(Binary::Equal, written, self.clock_age);
            let now = graph.given(given::NOW, Type::Integer);
            let start_age = graph.sub(written, dt);
            for (column, value) in [(column::AGE, written), (column::BORN, now), (column::START_AGE, start_age)] {
                self.values[column] = graph.select(same, self.values[column], value);
            }
        }
        self.values[column::JUMPS] = graph.add(self.values[column::JUMPS], self.teleported);
        let changed = |&(column, value): &(Column, Id)| *graph.node(value) != Node::Column(column);
        program.stores.extend(self.values.into_iter().enumerate().filter(changed));
    }
}
