//! What the runtime does to particles between steps. On the CPU these are loops; here they are passes.

use super::moves::NO_ROOM;
use crate::{
    backend::{Bindings, Kernel, Mode},
    ir::{Binary, Clock, Node, Particle, Program, Type, column::*},
    sim::{loaded::Loaded, resident::Resident, world::World},
    store::SpanId,
};

/// Gives each age again, as of one step of `seconds` ago.
pub fn restate_ages(resident: &mut Resident, span: SpanId, old: Clock, seconds: f64) {
    let given = [old.now, old.now.wrapping_sub(1), (old.step as f32).to_bits(), (seconds as f32).to_bits()];
    let upkeep = &mut resident.restating_ages;
    let bindings = upkeep.bindings.get_or_insert_with(|| {
        let mut program = Program::new();
        let graph = &mut program.graph;
        let born = graph.column(BORN);
        let steps = Particle::steps_since(graph, born);
        let [old_step, new_step] = [2, 3].map(|word| graph.given(word, Type::Number));
        let stored = graph.column(AGE);
        let age = graph.add_node(Node::Age([steps, old_step, stored]));
        program.stores = vec![(AGE, graph.sub(age, new_step)), (BORN, graph.given(1, Type::Integer))];
        Bindings::fixed(Kernel::new(program, Mode::Living, given.len()))
    });
    upkeep.queue.push(span, given, bindings);
}

pub fn end_the_endless(resident: &mut Resident, span: SpanId) {
    let layout = &resident.pool.layout;
    if !layout.varies(LIFETIME) && f32::from_bits(layout.usual(LIFETIME)).is_finite() {
        return;
    }
    let upkeep = &mut resident.ending_the_endless;
    let bindings = upkeep.bindings.get_or_insert_with(|| {
        let mut program = Program::new();
        let lifetime = program.graph.column(LIFETIME);
        let has_end = program.graph.with(Binary::Less, lifetime, f64::INFINITY);
        program.ends = program.graph.not(has_end);
        Bindings::fixed(Kernel::new(program, Mode::Living, 1))
    });
    upkeep.queue.push(span, [0], bindings);
}

/// Runs what those have queued.
pub fn run_upkeep(loaded: &mut Loaded, world: &World) {
    for index in 0..loaded.emitters.len() {
        let Some(resident) = loaded.emitters[index].resident.as_deref_mut() else { continue };
        let mut has_failed = false;
        for queue in [&mut resident.restating_ages.queue, &mut resident.ending_the_endless.queue] {
            if !queue.is_empty() {
                has_failed |=
                    resident.pool.run_pass(&mut world.gpu(), queue, &[], &world.level.read_recursive()).is_none();
                loaded.residency.has_news = true;
                queue.clear();
            }
        }
        if has_failed {
            loaded.residency.mishap = Some((index, loaded.shortage(index, NO_ROOM)));
        }
    }
}
