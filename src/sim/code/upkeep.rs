//! The passes that the runtime makes on particles of its own accord, with no rule. Each is written once, as IR. They
//! are queued here, and each kind of particles runs the queues where its particles are.

use super::looks::set_params;
use crate::{
    backend::{Bindings, Kernel, Mode, Queue},
    ir::{Binary, Clock, Input, Node, Particle, Program, Type, Uniforms, column::*},
    store::SpanId,
};

#[derive(Default)]
pub struct Upkeep {
    /// Each kernel is made when it is first needed.
    restating: Option<(Bindings, Uniforms)>,
    ending: Option<Bindings>,
    /// The spans that wait for restating and for ending, which run in that order.
    queues: [Queue; 2],
}

impl Upkeep {
    /// Queues a span whose steps are about to be `step` seconds long.
    ///
    /// An age is worked out from the steps since an earlier age, so each is stored again as of one new step ago.
    /// Storing it as of now would make every particle a newborn, and a newborn can't die of age.
    pub fn restate_ages(&mut self, span: SpanId, old: Clock, step: f64) {
        let (bindings, uniforms) = self.restating.get_or_insert_with(|| {
            let mut program = Program::new();
            let graph = &mut program.graph;
            let [old_step, new_step] = [0, 1].map(|number| graph.input(Input::Param(number), step));
            let [born, stored, one_back] = [graph.column(BORN), graph.column(AGE), graph.constant(-1.0)];
            let steps = Particle::steps_since(graph, born);
            let age = graph.add_node(Node::Age([steps, old_step, stored]));
            let earlier_age = graph.add_node(Node::Age([one_back, new_step, age]));
            program.stores = vec![(AGE, earlier_age), (BORN, graph.given(1, Type::Integer))];
            Bindings::new(Kernel::new(program, Mode::Living, 2), [])
        });
        set_params(bindings, uniforms, &[old.step, step]);
        self.queues[0].push(span, [old.now, old.now.wrapping_sub(1)], bindings);
    }

    /// Queues a span whose particles with an infinite lifetime are to end, but for the departing. `only_lifetime` is
    /// the word that every particle has in that column, if they all have the same.
    pub fn end_the_endless(&mut self, span: SpanId, only_lifetime: Option<u32>) {
        if only_lifetime.is_some_and(|word| f32::from_bits(word) != f32::INFINITY) {
            return;
        }
        let bindings = self.ending.get_or_insert_with(|| {
            let mut program = Program::new();
            let graph = &mut program.graph;
            let [lifetime, departing] = [LIFETIME, DEPARTING].map(|column| graph.column(column));
            let largest = graph.constant(f32::MAX.into());
            let [is_endless, is_alive] = [graph.binary(Binary::Less, largest, lifetime), graph.not(departing)];
            program.ends = graph.and(is_endless, is_alive);
            Bindings::fixed(Kernel::new(program, Mode::Living, 1))
        });
        self.queues[1].push(span, [0], bindings);
    }

    /// Calls `run` on each queue that has spans waiting, and then empties that queue.
    #[inline]
    pub fn drain(&mut self, mut run: impl FnMut(&Queue)) {
        for queue in self.queues.iter_mut().filter(|queue| !queue.is_empty()) {
            run(queue);
            queue.clear();
        }
    }
}
