//! What each mode does with a queue, and the checks that keep a routine within its memory.

use std::sync::Arc;

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;
use crate::{
    Sprite,
    ir::{Binary, Id, Node, Reporting},
};

/// Numbers each span's particles from 0 in the first column.
fn numbered(lengths: &[usize]) -> Store {
    let mut store = store_of(lengths, 0);
    for span in 0..lengths.len() {
        store.span(span).places().enumerate().for_each(|(number, place)| store.columns.set(0, place, number as f32));
    }
    store
}

/// It ends the lives of those whose second column is at least 1.
fn culling() -> Program {
    let mut program = Program::new();
    let y = program.graph.column(1);
    program.ends = program.graph.binary(Binary::LessEqual, Id::ONE, y);
    program
}

fn sprites() -> Program {
    let mut program = Program::new();
    program.exports = program.graph.with_terms(|p| {
        let [x, y] = [0, 1].map(|column| p.column(column));
        let color = p.node(Node::Color([x.of(0.0), y, x.of(0.2), x.of(1.0)].map(|channel| channel.id)));
        let region = p.node(Node::Integer([x.min(x.of(1000.0)).id]));
        [x, y, -x, -y, x + x, color, p.given(0), region].map(|term| term.id).into()
    });
    program
}

fn sprite(x: f32, y: f32, span: usize) -> Sprite {
    Sprite {
        position: [x, y],
        size: [-x, -y],
        rotation: x + x,
        color: [0, (y * 255.0).round() as u8, 51, 255],
        intensity: span as f32,
        region: x.min(1000.0) as u32,
    }
}

#[test]
fn culling_compacting_and_packing_keep_the_living_in_order() {
    let lengths = [21, 0, 1, 16, 40_001, 33];
    for Candidate { name, cpu } in candidates(1).chain(candidates(3)) {
        let mut rng = SmallRng::seed_from_u64(2);
        let mut store = numbered(&lengths);
        let mut to_draw = queue_of(sprites(), Mode::Sprites, &store, |span| [(span as f32).to_bits()]);
        let mut wanted = Vec::new();
        for span in 0..lengths.len() {
            // A gap before each segment shows that nothing is written outside them.
            wanted.push(bytemuck::Zeroable::zeroed());
            to_draw.set_first_sprite(span, wanted.len());
            for place in store.span(span).places() {
                let y = rng.random_range(0..380) as f32 / 255.0;
                store.columns.set(1, place, y);
                wanted.extend((y < 1.0).then(|| sprite(store.columns.get(0, place), y, span)));
            }
        }
        update(&cpu, &queue_of(culling(), Mode::Living, &store, |_| []), &mut store);
        assert_eq!(store.alive(), wanted.len() - lengths.len(), "on {name}");
        for misalignment in [0, 3] {
            let mut memory = vec![0u32; misalignment + wanted.len() * 8];
            let packed: &mut [Sprite] = bytemuck::cast_slice_mut(&mut memory[misalignment..]);
            cpu.pack([(&to_draw, &store)].into_iter(), &mut Default::default(), packed);
            assert!(*packed == *wanted, "on {name}");
            cpu.compact(&mut store, &[0, 1, 2, 3, 4, 5], &mut LaunchMemory::default());
            assert!((0..lengths.len()).all(|span| store.span(span).places().len() == store.span(span).alive()));
        }
    }
}

#[test]
fn a_kernel_ends_just_the_lives_that_it_says_in_every_span() {
    let lengths = [21, 0, 1, 256, 4001, 33];
    for mut runner in runners() {
        let mut store = numbered(&lengths);
        let places: Vec<usize> = (0..lengths.len()).flat_map(|span| store.span(span).places()).collect();
        places.iter().for_each(|&place| store.columns.set(1, place, (place % 3) as f32));
        runner.run(&queue_of(culling(), Mode::Living, &store, |_| []), &mut store);
        assert!(places.iter().all(|&place| store.is_live(place) == (place % 3 == 0)), "on {}", runner.name());
    }
}

#[test]
fn a_kernel_for_the_ended_sees_just_those() {
    for Candidate { name, cpu } in candidates(1) {
        let mut store = numbered(&[40, 5, 40]);
        for (span, number) in [(0, 3), (0, 37), (2, 16)] {
            store.columns.set(1, store.span(span).places().start + number, 1.0);
        }
        update(&cpu, &queue_of(culling(), Mode::Living, &store, |_| []), &mut store);
        let mut program = Program::new();
        let operand = program.graph.column(0);
        program.add_action(Id::TRUE, vec![operand], Reporting::Each, None);
        let memory = update(&cpu, &queue_of(program, Mode::Ended, &store, |_| []), &mut store);
        let seen: Vec<_> = memory.reports().map(|report| (report.segment, report.operands[0])).collect();
        assert_eq!(seen, [(0, 3.0), (0, 37.0), (2, 16.0)], "on {name}");
    }
}

#[test]
fn packed_particles_read_their_own_rows_and_never_past_the_last() {
    for Candidate { name, cpu } in candidates(1) {
        let mut program = Program::new();
        program.stores.push((0, program.graph.with_terms(|terms| terms.given(1).id)));
        let bindings = Bindings::fixed(Kernel::new(program, Mode::Packed, 2));
        let mut queue = Queue::default();
        (0..3).for_each(|row| _ = queue.push(row, [0, (10.0 * row as f32).to_bits()], &bindings));
        let mut store = store_of(&[5], 0);
        store.columns.write(column::ROW, [0, 0, 1, 2, u32::MAX].into_iter());
        update(&cpu, &queue, &mut store);
        assert_eq!(store.columns.floats_mut(0)[..5], [0.0, 0.0, 10.0, 20.0, 20.0], "on {name}");
    }
}

#[test]
fn a_kernel_may_have_any_number_of_attributes() {
    for mut runner in runners() {
        let name = runner.name().to_owned();
        let columns = column::FIRST_ATTR..column::FIRST_ATTR + 200;
        let mut program = Program::new();
        for column in columns.clone() {
            let value = program.graph.column(column);
            program.stores.push((column, program.graph.with(Binary::Add, value, column as f64)));
        }
        let mut store = store_of(&[20], columns.len());
        runner.run(&queue_of(program, Mode::Living, &store, |_| []), &mut store);
        assert!(columns.into_iter().all(|column| store.columns.get(column, 19) == column as f32), "on {name}");
    }
}

#[test]
fn a_kernel_is_linked_again_when_a_column_that_it_reads_starts_to_vary() {
    for mut runner in runners() {
        let name = runner.name().to_owned();
        let mut program = Program::new();
        program.stores.push((1, program.graph.column(0)));
        let mut store = store_of(&[20], 0);
        let queue = queue_of(program, Mode::Living, &store, |_| []);
        runner.run(&queue, &mut store);
        assert_eq!(store.columns.constant(1), Some(0), "on {name}");
        store.columns.set(0, 17, 4.0);
        runner.run(&queue, &mut store);
        assert_eq!([16, 17].map(|place| store.columns.get(1, place)), [0.0, 4.0], "on {name}");
    }
}

#[cfg(panic = "unwind")]
fn pack_at(first_sprites: [usize; 2], room: usize) {
    let store = numbered(&[10, 10]);
    let mut queue = queue_of(sprites(), Mode::Sprites, &store, |_| [0]);
    (0..2).for_each(|segment| queue.set_first_sprite(segment, first_sprites[segment]));
    let mut packed = vec![bytemuck::Zeroable::zeroed(); room];
    CpuBackend::new(1, true).pack([(&queue, &store)].into_iter(), &mut Default::default(), &mut packed);
}

#[cfg(panic = "unwind")]
#[test]
#[should_panic = "they don't fit"]
fn sprites_that_do_not_fit_are_refused() {
    pack_at([0, 10], 19);
}

#[cfg(panic = "unwind")]
#[test]
#[should_panic = "sprites overlap"]
fn sprites_that_overlap_are_refused() {
    pack_at([0, 9], 20);
}

#[cfg(panic = "unwind")]
#[test]
#[should_panic = "given other words"]
fn a_row_that_is_too_short_is_refused() {
    let mut store = numbered(&[10]);
    let mut queue = Queue::default();
    queue.push(0, [0], &Bindings::fixed(Kernel::new(culling(), Mode::Living, 2)));
    update(&CpuBackend::new(1, true), &queue, &mut store);
}

#[cfg(panic = "unwind")]
#[test]
#[should_panic = "queued twice"]
fn a_span_that_two_threads_could_write_is_refused() {
    let mut store = numbered(&[10]);
    let bindings = Bindings::fixed(Kernel::new(culling(), Mode::Living, 0));
    let mut queue = Queue::default();
    (0..2).for_each(|_| _ = queue.push(0, [], &bindings));
    update(&CpuBackend::new(2, true), &queue, &mut store);
}

#[test]
fn kernels_of_one_program_share_a_routine_only_if_their_stores_have_the_same_constants() {
    for Candidate { name, cpu } in candidates(1) {
        let runs = [0.5, 0.5, 2.0].map(|y: f32| {
            let mut defaults = vec![0; column::FIRST_ATTR];
            defaults[1] = y.to_bits();
            let mut store = Store::new(defaults);
            store.add_span(0);
            store.grow(0, 20);
            let queue = queue_of(culling(), Mode::Living, &store, |_| []);
            update(&cpu, &queue, &mut store);
            let lowered = queue.kernel().unwrap().linked_for(&store.columns, &cpu).as_ref().unwrap().lowered.clone();
            (store.alive(), lowered, queue)
        });
        assert_eq!(runs.each_ref().map(|run| run.0), [20, 20, 0], "on {name}");
        assert!(Arc::ptr_eq(&runs[0].1, &runs[1].1) && !Arc::ptr_eq(&runs[0].1, &runs[2].1), "on {name}");
    }
}
