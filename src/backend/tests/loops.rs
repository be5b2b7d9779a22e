//! Loops, arrays and bits, held to plain Rust.

use std::sync::Arc;

use super::*;
use crate::ir::{Array, Binary, Id, Inputs, LoopId, Node, Reporting, Variable};

/// Adds a loop that counts from 1 for as long as the count is below `limit`. Gives the loop and its last count.
fn count_to(
    program: &mut Program,
    outer: Option<LoopId>,
    limit: Id,
    body: impl FnOnce(&mut Program, LoopId, Id),
) -> Id {
    let id = program.graph.open_loop(outer);
    let carried = program.graph.add_node(Node::Carried(id, 0));
    body(program, id, carried);
    let graph = &mut program.graph;
    let again = graph.binary(Binary::Less, carried, limit);
    let next = graph.add(carried, Id::ONE);
    let closed = graph.close_loop(id, Id::TRUE, again, &[Variable { carried, initial: Id::ONE, next }]);
    program.loops.push(closed);
    graph.after(closed, carried)
}

/// One span, in which each particle's first column is a function of its place.
fn numbered(length: usize, number: impl Fn(usize) -> f32) -> Store {
    let mut store = store_of(&[length], 0);
    (0..length).for_each(|place| store.columns.set(0, place, number(place)));
    store
}

#[test]
fn each_particle_makes_its_own_passes_and_reports_them_in_order_unless_it_traps() {
    for Candidate { name, cpu } in candidates(1) {
        let mut program = Program::new();
        let limit = program.graph.column(0);
        program.add_action(Id::TRUE, vec![Id::ZERO], Reporting::Each, None);
        let last = count_to(&mut program, None, limit, |program, id, count| {
            program.add_action(Id::TRUE, vec![count], Reporting::Each, Some(id));
        });
        program.stores.push((1, last));
        program.trap = program.graph.with(Binary::Equal, last, 11.0);
        let mut store = numbered(40, |place| (place * 10 + 1) as f32);
        let memory = update(&cpu, &queue_of(program, Mode::Living, &store, |_| []), &mut store);

        let got: Vec<_> = memory.reports().map(|report| (report.place, report.operands[0] as usize)).collect();
        let passes = |place: usize| (0..=if place == 1 { 0 } else { place * 10 + 1 }).map(move |pass| (place, pass));
        assert!(got.into_iter().eq((0..40).flat_map(passes)), "{name}");
        assert!((0..40).all(|place| store.columns.get(1, place) == store.columns.get(0, place)), "{name}");
    }
}

#[test]
fn each_particle_makes_its_own_passes_of_nested_loops() {
    for mut runner in runners() {
        let mut program = Program::new();
        let limit = program.graph.column(0);
        let last = count_to(&mut program, None, limit, |program, id, count| {
            _ = count_to(program, Some(id), count, |_, _, _| {})
        });
        program.stores.push((1, last));
        let mut store = numbered(70, |place| (place + 1) as f32);
        runner.run(&queue_of(program, Mode::Living, &store, |_| []), &mut store);
        assert!((0..70).all(|place| store.columns.get(1, place) == (place + 1) as f32), "{}", runner.name());
    }
}

#[test]
fn a_pause_changes_no_value() {
    for Candidate { name, cpu } in candidates(1) {
        let mut program = Program::new();
        let limit = program.graph.column(0);
        let last = count_to(&mut program, None, limit, |_, _, _| {});
        program.stores.push((1, last));
        let mut store = numbered(3, |place| 300_000.0 + place as f32);
        update(&cpu, &queue_of(program, Mode::Living, &store, |_| []), &mut store);
        assert_eq!([0, 1, 2].map(|place| store.columns.get(1, place)), [300_000.0, 300_001.0, 300_002.0], "{name}");
    }
}

#[test]
fn the_loop_that_never_ends_is_the_one_blamed() {
    for Candidate { name, cpu } in candidates(1) {
        for (endless, limits) in [[f64::INFINITY, 3.0], [3.0, f64::INFINITY]].into_iter().enumerate() {
            let mut program = Program::new();
            let [outer, inner] = limits.map(|limit| program.graph.constant(limit));
            count_to(&mut program, None, outer, |program, id, _| _ = count_to(program, Some(id), inner, |_, _, _| {}));
            let mut store = store_of(&[20], 0);
            let queue = queue_of(program, Mode::Living, &store, |_| []);
            let budget = &mut Budget::new(Duration::ZERO, Activity::Stepping);
            let launch = Launch { budget, is_scripted: true, most_reported: 0, oracle: None };
            let stopped = cpu.update(&queue, &mut store, launch, &mut LaunchMemory::default()).unwrap_err();
            assert_eq!(stopped.in_loop, Some(LoopId(endless as u32)), "{name}");
        }
    }
}

#[test]
fn a_long_loop_makes_few_passes_once_its_time_is_up_however_many_threads_share_it() {
    for Candidate { name, cpu } in candidates(4) {
        let mut program = Program::new();
        let endless = program.graph.constant(f64::INFINITY);
        count_to(&mut program, None, endless, |program, id, count| {
            let long = (0..200).fold(count, |value, _| program.graph.unary(crate::ir::Unary::Sin, value));
            program.add_action(Id::TRUE, vec![long], Reporting::Each, Some(id));
        });
        // A browser has one thread, and so shares out nothing.
        let shared = (cpu.threads.count() > 1).then_some((100_000, 0..1));
        for (particles, passes) in [(1, 1..1000)].into_iter().chain(shared) {
            let (mut store, mut memory) = (store_of(&[particles], 0), LaunchMemory::default());
            let queue = queue_of(program.clone(), Mode::Living, &store, |_| []);
            let budget = &mut Budget::new(Duration::ZERO, Activity::Stepping);
            while !budget.is_spent() {}
            let launch = Launch { budget, is_scripted: true, most_reported: 0, oracle: None };
            cpu.update(&queue, &mut store, launch, &mut memory).unwrap_err();
            assert!(passes.contains(&memory.reports().count()), "{name}: {}", memory.reports().count());
        }
    }
}

#[test]
fn each_segment_reads_its_own_array_and_no_index_leaves_the_table() {
    for mut runner in runners() {
        let name = runner.name().to_owned();
        let mut program = Program::new();
        let rows = [program.graph.column(0), Id::ONE];
        for (column, row) in (1..).zip(rows) {
            program.stores.push((column, program.graph.add_node(Node::Item { array: 0, word: 1, row: [row] })));
        }
        let indices = [0.0, 2.0, 1e9, -7.0, f32::NAN];
        let mut store = store_of(&[indices.len(); 3], 0);
        let (mut bindings, mut uniforms) = Bindings::new(Kernel::new(program, Mode::Living, 0), []);
        let mut queue = Queue::default();
        for (span, width) in [2, 3, 0].into_iter().enumerate() {
            store.span(span).places().zip(indices).for_each(|(place, index)| store.columns.set(0, place, index));
            let words = (0..3 * width).map(|word| ((100 * width + word) as f32).to_bits()).collect();
            let arrays = &[Arc::new(Array { words, width })];
            let inputs = Inputs {
                instance: &[0.0; _],
                params: &[],
                keys: &[],
                captured: &[],
                arrays,
                captured_version: span as u64,
            };
            let changed = uniforms.update(&inputs);
            bindings.refresh(&uniforms, changed);
            queue.push(span, [], &bindings);
        }
        runner.run(&queue, &mut store);
        let read = |span: usize| {
            let first = store.span(span).places().start;
            [store.columns.get(1, first), store.columns.get(1, first + 1), store.columns.get(2, first)]
        };
        assert_eq!([read(0), read(1)], [[201.0, 205.0, 203.0], [301.0, 307.0, 304.0]], "{name}");
    }
}

#[test]
fn a_hash_keeps_all_its_bits() {
    let seeds = [0.0, 1.0, 7.5, -3.0, 16_777_215.0, -1e9, 3e19, f32::INFINITY, f32::NAN];
    let steps = [(Binary::Mul, 2_654_435_761.0), (Binary::BitXor, 4_294_967_295.0), (Binary::Mul, 1021.0)];
    for mut runner in runners() {
        let name = runner.name().to_owned();
        for op in [Binary::BitAnd, Binary::BitOr, Binary::BitXor, Binary::ShiftLeft, Binary::ShiftRight] {
            let steps = steps.into_iter().chain([(op, 13.0), (Binary::Mod, 65_521.0)]);
            let mut program = Program::new();
            let seed = program.graph.column(0);
            program.stores.push((1, steps.clone().fold(seed, |hash, (op, by)| program.graph.with(op, hash, by))));
            let mut store = numbered(seeds.len(), |place| seeds[place]);
            runner.run(&queue_of(program, Mode::Living, &store, |_| []), &mut store);
            for (place, seed) in seeds.into_iter().enumerate() {
                let wanted = steps.clone().fold(f64::from(seed), |hash, (op, by)| op.apply(hash, by));
                assert_eq!(f64::from(store.columns.get(1, place)), wanted, "{op:?} from {seed} on {name}");
            }
        }
    }
}
