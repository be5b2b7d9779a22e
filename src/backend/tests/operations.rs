//! Every operation, against its meaning in doubles.

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;
use crate::ir::{Binary, Graph, Id, Node, Ternary, Unary};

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

/// So many units of the last place of the larger of the result and `floor`.
#[derive(Clone, Copy)]
struct Tolerance {
    units: f64,
    floor: f64,
}

const EXACT: Tolerance = Tolerance { units: 0.0, floor: 0.0 };

/// Holds a function of the first three columns to `exact`.
#[track_caller]
fn hold(
    name: &dyn std::fmt::Debug,
    rows: &[[f32; 3]],
    tolerance: Tolerance,
    build: impl Fn(&mut Graph, [Id; 3]) -> Id,
    exact: impl Fn([f64; 3]) -> f64,
) {
    for mut runner in runners() {
        let mut program = Program::new();
        let inputs = [0, 1, 2].map(|column| program.graph.column(column));
        let result = build(&mut program.graph, inputs);
        let node = program.graph.node(result).clone();
        program.stores.push((3, result));
        let mut store = store_of(&[rows.len()], 0);
        for column in 0..3 {
            store.columns.floats_mut(column).iter_mut().zip(rows).for_each(|(place, row)| *place = row[column]);
        }
        runner.run(&queue_of(program, Mode::Living, &store, |_| []), &mut store);
        let is_rough = runner.is_gpu() && tolerance.units > 0.0;
        let mistake = |(place, row): (usize, &[f32; 3])| {
            let (got, operands) = (store.columns.get(3, place), row.map(f64::from));
            let wanted = exact(operands);
            let allowed = match is_rough {
                true => gpu_accuracy::allowed_error(&node, operands, wanted),
                false => tolerance.units * f64::from(f32::EPSILON) * wanted.abs().max(tolerance.floor),
            };
            // A denormal may be flushed to zero.
            let is_near = wanted.is_finite() && (f64::from(got) - wanted).abs() <= allowed + 2e-38;
            let holds = got == wanted as f32 || is_near || got.is_nan() && wanted.is_nan();
            let is_excused = is_rough && gpu_accuracy::is_undefined(&node, operands, wanted);
            (!holds && !is_excused).then(|| format!("{row:?} is {got:e}, not {wanted:e} ± {allowed:e}"))
        };
        let mistakes: Vec<String> = rows.iter().enumerate().filter_map(mistake).collect();
        let first = &mistakes[..mistakes.len().min(8)];
        assert!(first.is_empty(), "{name:?} is wrong {} times on {}: {first:#?}", mistakes.len(), runner.name());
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
        (
            &[Neg, Abs, Floor, Ceil, Round, Trunc, Sqrt, Log, Log2, Log10, Tanh][..],
            (-120.0, 127.0),
            Tolerance { units: 1.0, floor: 0.0 },
        ),
        (&[Floor, Ceil, Round, Log, Exp, Sinh, Cosh, Tanh], (-20.0, 8.0), Tolerance { units: 1.0, floor: 0.0 }),
        (&[Sin, Cos], (-30.0, 24.0), Tolerance { units: 2.0, floor: 0.1 }),
        (&[Sin, Tan], (-100.0, 4.0), Tolerance { units: 4.0, floor: 0.0 }),
        (&[Asin, Acos], (-30.0, 0.5), Tolerance { units: 3.0, floor: 0.0 }),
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
                Tolerance { units, floor: 0.0 },
                |graph, [a, b, _]| graph.binary(op, a, b),
                |[a, b, _]| op.apply(a, b),
            );
        }
    }
}

#[test]
fn whole_powers_and_their_logarithms_are_exact() {
    let rows: Vec<[f32; 3]> = (-9..=9).flat_map(|base| (0..=7).map(move |n| [base as f32, n as f32, 0.0])).collect();
    hold(&"pow", &rows, EXACT, |graph, [a, b, _]| graph.binary(Binary::Pow, a, b), |[a, b, _]| a.powi(b as i32));
    let tens: Vec<[f32; 3]> = (0..=10).map(|n| [10f32.powi(n), n as f32, 0.0]).collect();
    hold(&"log10", &tens, EXACT, |graph, [a, ..]| graph.unary(Unary::Log10, a), |[_, n, _]| n);
}

#[test]
fn modulo_never_rounds_up_to_the_divisor() {
    hold(
        &"mod",
        &[[-1e-9, 1.0, 0.0]; 2],
        EXACT,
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
            Tolerance { units, floor: 1.0 },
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
            hold(&(first, second, swapped), &whole, EXACT, build, exact);
        }
    }
}
