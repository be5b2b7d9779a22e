//! Every operation on every instruction set, against its meaning in doubles.

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;
use crate::{
    Sprite,
    ir::{Binary, Fate, Graph, Id, Node, Number, Particles, Program, Ternary, Unary, column},
};

const CLOCK: Clock = Clock { now: 0, step: 1.0 / 60.0 };
const EDGES: [f32; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    1.5,
    -2.5,
    2.0,
    3.0,
    -3.0,
    10.0,
    1000.0,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

fn pool_of(rows: &[[f32; 3]]) -> Pool {
    let mut pool = Pool::new(column::FIRST_ATTR);
    pool.grow(rows.len());
    for (at, row) in rows.iter().enumerate() {
        (0..3).for_each(|column| pool.set(column, at, row[column]));
    }
    pool
}

fn run(program: &Program, pool: &mut Pool, machine: &Machine) -> Outcome {
    let run = Run { machine, clock: CLOCK, key: 0, given: &[], deadline: None, most_records: 0 };
    Kernel::new(program).run(pool, pool.groups(), &run, &mut Scratch::default())
}

/// Holds a function of the first three columns to `exact`, within `units` of the last place of the larger of the
/// result and `floor`.
#[track_caller]
fn hold(
    name: &dyn std::fmt::Debug,
    rows: &[[f32; 3]],
    (units, floor): (f64, f64),
    build: impl Fn(&mut Graph, [Id; 3]) -> Id,
    exact: impl Fn([f64; 3]) -> f64,
) {
    let mut program = Program::new();
    let inputs = [0, 1, 2].map(|column| program.graph.column(column));
    program.stores.push((3, build(&mut program.graph, inputs)));
    for machine in Machine::at_every_level() {
        let mut pool = pool_of(rows);
        run(&program, &mut pool, &machine);
        for (at, row) in rows.iter().enumerate() {
            let (got, wanted) = (pool.get(3, at), exact(row.map(f64::from)));
            let near =
                (f64::from(got) - wanted).abs() <= units * f64::from(f32::EPSILON) * wanted.abs().max(floor) + 2e-38;
            assert!(
                got == wanted as f32 || wanted.is_finite() && near || got.is_nan() && wanted.is_nan(),
                "{name:?}{row:?} is {got}, not {wanted}, on {:?}",
                machine.level
            );
        }
    }
}

/// Every pair of edge cases, then numbers of either sign whose sizes are spread from 2^`low` to 2^`high`.
fn samples(low: f32, high: f32) -> Vec<[f32; 3]> {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut number = || rng.random_range(low..high).exp2() * if rng.random() { 1.0 } else { -1.0 };
    let edges = EDGES.into_iter().flat_map(|a| EDGES.map(|b| [a, b, 7.0]));
    edges.chain((0..20_000).map(|_| [number(), number(), number()])).collect()
}

#[test]
fn unary_operations_match_std_over_their_range() {
    use Unary::*;
    let cases = [
        (&[Neg, Abs, Floor, Ceil, Round, Trunc, Sqrt, Log, Log2, Log10, Tanh][..], (-120.0, 127.0), (1.0, 0.0)),
        (&[Floor, Ceil, Round, Log, Exp, Sinh, Cosh, Tanh], (-20.0, 8.0), (1.0, 0.0)),
        (&[Sin, Cos], (-30.0, 24.0), (2.0, 0.1)),
        (&[Sin, Tan], (-100.0, 4.0), (4.0, 0.0)),
        (&[Asin, Acos], (-30.0, 0.5), (3.0, 0.0)),
    ];
    for (ops, (low, high), tolerance) in cases {
        for &op in ops {
            hold(&op, &samples(low, high), tolerance, |graph, [a, ..]| graph.unary(op, a), |[a, ..]| op.apply(a));
        }
    }
}

#[test]
fn binary_operations_match_std_over_their_range() {
    use Binary::*;
    let cases = [
        (&[Add, Sub, Mul, Div, Min, Max, Less, LessEqual, Equal][..], (-60.0, 60.0), 1.0),
        (&[Atan2], (-60.0, 60.0), 3.0),
        (&[Mod, Fmod], (-10.0, 14.0), 1.0),
        (&[Pow], (-8.0, 6.0), 1.0),
    ];
    for (ops, (low, high), units) in cases {
        for &op in ops {
            hold(
                &op,
                &samples(low, high),
                (units, 0.0),
                |graph, [a, b, _]| graph.binary(op, a, b),
                |[a, b, _]| op.apply(a, b),
            );
        }
    }
}

#[test]
fn whole_powers_and_their_logarithms_are_exact() {
    let rows: Vec<[f32; 3]> = (-9..=9).flat_map(|base| (0..=7).map(move |n| [base as f32, n as f32, 0.0])).collect();
    hold(&"pow", &rows, (0.0, 0.0), |graph, [a, b, _]| graph.binary(Binary::Pow, a, b), |[a, b, _]| a.powi(b as i32));
    let tens: Vec<[f32; 3]> = (0..=10).map(|n| [10f32.powi(n), n as f32, 0.0]).collect();
    hold(&"log10", &tens, (0.0, 0.0), |graph, [a, ..]| graph.unary(Unary::Log10, a), |[_, n, _]| n);
}

#[test]
fn modulo_never_rounds_up_to_the_divisor() {
    hold(
        &"mod",
        &[[-1e-9, 1.0, 0.0]; 2],
        (0.0, 0.0),
        |graph, [a, b, _]| graph.binary(Binary::Mod, a, b),
        |_| 1f32.next_down().into(),
    );
}

#[test]
fn hash_and_noise_match_the_vm() {
    for (op, units) in [(Ternary::Hash, 0.0), (Ternary::Noise, 400.0)] {
        let rows = &samples(-8.0, 6.0)[EDGES.len().pow(2)..];
        hold(
            &op,
            rows,
            (units, 1.0),
            |graph, ids| graph.add_node(Node::Ternary(op, ids)),
            |[a, b, c]| op.apply(a, b, c),
        );
    }
}

#[test]
fn fused_pairs_of_operations_mean_the_same() {
    use Binary::*;
    let whole: Vec<[f32; 3]> = samples(0.0, 8.0)[..1000].iter().map(|row| row.map(f32::round)).collect();
    for (first, second) in [Add, Sub, Mul, Min, Max].into_iter().flat_map(|a| [Add, Sub, Mul, Min, Max].map(|b| (a, b)))
    {
        for swapped in [false, true] {
            let build = |graph: &mut Graph, [a, b, c]: [Id; 3]| {
                let inner = graph.binary(first, a, b);
                if swapped { graph.binary(second, c, inner) } else { graph.binary(second, inner, c) }
            };
            let exact = |[a, b, c]: [f64; 3]| {
                if swapped { second.apply(c, first.apply(a, b)) } else { second.apply(first.apply(a, b), c) }
            };
            hold(&(first, second, swapped), &whole, (0.0, 0.0), build, exact);
        }
    }
}

#[test]
fn a_trapped_block_is_left_untouched_and_the_others_run() {
    let mut program = Program::new();
    let (x, graph) = (program.graph.column(0), &mut program.graph);
    program.stores = vec![(0, graph.add(x, Id::ONE)), (1, Id::ONE)];
    program.trap = graph.with(Binary::Equal, x, 300.0);
    let mut pool = pool_of(&(0..600).map(|n| [n as f32, 0.0, 0.0]).collect::<Vec<_>>());
    assert!(run(&program, &mut pool, &Machine::new(1, true)).trapped);
    assert_eq!([10, 299, 599].map(|at| [pool.get(0, at), pool.get(1, at)]), [[11.0, 1.0], [299.0, 0.0], [600.0, 1.0]]);
}

#[test]
fn culling_compacting_and_packing_keep_the_living_in_order() {
    // Too few to pack in place; enough for threads; and enough to be streamed.
    [21, 70_001, 400_001].into_iter().for_each(keeps_the_living_in_order);
}

fn keeps_the_living_in_order(count: usize) {
    let mut program = Program::new();
    let [x, y] = [0, 1].map(|column| program.graph.column(column));
    program.stores.push((2, program.graph.add(x, x)));
    program.fate = Some(Fate { age: y, lifetime: Id::ONE, killed: Id::FALSE, check: x });
    let mut rng = SmallRng::seed_from_u64(2);
    let rows: Vec<[f32; 3]> = (0..count).map(|n| [n as f32, rng.random_range(0..380) as f32 / 255.0, 0.0]).collect();
    let wanted: Vec<[f32; 2]> = rows.iter().filter(|row| row[1] < 1.0).map(|row| [row[0], row[1]]).collect();
    struct Numbered;
    impl Painter for Numbered {
        fn paint<P: Particles>(&self, p: P) -> Drawn<P::Number> {
            let (x, y) = (p.column(0), p.column(1));
            let color = [x.of(0.0), y, x.of(0.2), x.of(1.0)];
            Drawn { position: [x, y], size: [-x, -y], rotation: p.column(2), color, frame: x.min(x.of(1000.0)) }
        }
    }
    let look = Numbered.kernel();
    for machine in Machine::at_every_level().into_iter().chain([Machine::new(3, false), Machine::new(3, true)]) {
        let mut pool = pool_of(&rows);
        assert_eq!(run(&program, &mut pool, &machine).died, rows.len() - wanted.len());
        for misalignment in [0, 3] {
            let mut memory = vec![0u32; misalignment + pool.alive() * 8];
            let sprites: &mut [Sprite] = bytemuck::cast_slice_mut(&mut memory[misalignment..]);
            look.pack(&Numbered, &pool, &Run::plain(&machine, CLOCK, &[]), &mut Scratch::default(), (3.0, sprites));
            let sprite = |&[x, y]: &[f32; 2]| Sprite {
                position: [x, y],
                size: [-x, -y],
                rotation: x + x,
                color: [0, (y * 255.0).round() as u8, 51, 255],
                intensity: 3.0,
                region: x.min(1000.0) as u32,
            };
            assert!(sprites.iter().copied().eq(wanted.iter().map(sprite)), "on {:?}", machine.level);
            pool.tidy(&machine);
            assert_eq!(pool.places(), wanted.len());
        }
    }
}

#[test]
fn a_column_is_stored_only_once_it_varies() {
    let (machine, mut pool) = (Machine::new(1, true), Pool::new(column::FIRST_ATTR));
    pool.append(&mut pool_of(&[[5.0, 1.0, 0.0], [5.0, 2.0, 0.0]]), &machine);
    assert_eq!((pool.shared(0), pool.shared(1)), (Some(5.0), None));
    pool.append(&mut pool_of(&[[6.0, 3.0, 0.0]; 100]), &machine);
    assert_eq!([0, 1, 2, 101].map(|at| pool.get(0, at)), [5.0, 5.0, 6.0, 6.0]);
}
