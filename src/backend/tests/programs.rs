//! Seeded random programs, which must do the same to the bit whatever runs them and however a store is laid out.

use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::*;
use crate::ir::{Binary, Graph, Id, Node, Particle, Reporting, Scope, Ternary, Unary, Variable};

const COLUMNS: usize = 12;
const SEEDS: u64 = 400;
/// None is a denormal, which machine code takes as zero.
const NUMBERS: [f32; 9] = [0.0, -0.0, 1.0, -2.5, 0.5, 7.0, 3e18, f32::NEG_INFINITY, f32::NAN];

fn number(rng: &mut SmallRng) -> f32 {
    if rng.random_ratio(1, 40) { NUMBERS[rng.random_range(0..NUMBERS.len())] } else { rng.random_range(-9.0..9.0) }
}

struct Maker<'a> {
    rng: &'a mut SmallRng,
    graph: Graph,
    /// Its graph is the one above, once that is made.
    program: Program,
    values: Vec<Id>,
    /// Without them, a loop keeps more of its values in registers from one turn to the next.
    has_long_operations: bool,
}

impl Maker<'_> {
    fn any(&mut self) -> Id {
        self.values[self.rng.random_range(0..self.values.len())]
    }

    /// Some are rare enough for a skip to be taken.
    fn condition(&mut self) -> Id {
        let (a, b) = (self.any(), self.any());
        match self.rng.random_range(0..6) {
            0 | 1 => self.graph.with(Binary::Less, a, -8.7),
            2 => {
                let (op, a, b) =
                    ([Binary::And, Binary::Or][self.rng.random_range(0..2)], self.condition(), self.condition());
                let a = self.graph.not(a);
                self.graph.binary(op, a, b)
            }
            n => self.graph.binary([Binary::Less, Binary::LessEqual, Binary::Equal][n - 3], a, b),
        }
    }

    /// A function of `a`. The bits of a NaN are not held to anything, so none reaches a hash or `atan2`'s sign.
    fn after(&mut self, a: Id, may_branch: bool) -> Id {
        use {Binary::*, Unary::*};
        let (b, c) = (self.any(), self.any());
        let (a, b) = if self.rng.random() { (a, b) } else { (b, a) };
        match self.rng.random_range(0..21) {
            0..9 => self.graph.binary(*[Add, Add, Sub, Mul, Min, Max, Div].choose(self.rng).unwrap(), a, b),
            9..13 if !self.has_long_operations => {
                self.graph.unary(*[Neg, Abs, Floor, Sqrt].choose(self.rng).unwrap(), a)
            }
            9 => self.graph.binary(*[Mod, Fmod, Pow, Atan2].choose(self.rng).unwrap(), a, b),
            10 | 11 => self
                .graph
                .unary(*[Neg, Abs, Floor, Ceil, Round, Trunc, Sqrt, Sin, Cos, Log].choose(self.rng).unwrap(), a),
            12 => self.graph.add_node(Node::Ternary(Ternary::Noise, [a, b, c])),
            13 => {
                let items = [0, 1, 2, 3].map(|_| self.graph.constant(self.rng.random()));
                let index = self.graph.binary(Max, Id::ZERO, a);
                self.graph.lookup(index, &items)
            }
            14 => self.condition(),
            17 if self.has_long_operations => {
                self.graph.binary(*[BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight].choose(self.rng).unwrap(), a, b)
            }
            15 | 16 if may_branch => {
                let when = self.condition();
                let [yes, no] =
                    [a, b].map(|start| (0..self.rng.random_range(0..24)).fold(start, |a, _| self.after(a, false)));
                self.graph.select(when, yes, no)
            }
            _ => self.graph.scale_add(a, b, c),
        }
    }

    fn add_values(&mut self, most: usize, scope: Scope, depth: usize) {
        for _ in 0..self.rng.random_range(0..most) {
            match self.rng.random_range(0..40) {
                0 | 1 if depth > 0 => self.add_loop(scope, depth - 1),
                2 if scope.is_some() => self.add_action(scope),
                _ => {
                    let start = self.any();
                    let value = self.after(start, true);
                    self.values.push(value);
                }
            }
        }
    }

    fn add_action(&mut self, scope: Scope) {
        let when = self.condition();
        let operands = vec![self.any(), self.any()];
        std::mem::swap(&mut self.graph, &mut self.program.graph);
        self.program.add_action(when, operands, Reporting::Each, scope);
        std::mem::swap(&mut self.graph, &mut self.program.graph);
    }

    /// It makes up to four passes. Some have more variables than there are registers.
    fn add_loop(&mut self, outer: Scope, depth: usize) {
        let id = self.graph.open_loop(outer);
        let entered = if self.rng.random() { self.condition() } else { Id::TRUE };
        let outside = self.values.len();
        let count = [2, 3, 5, 40][self.rng.random_range(0..4)];
        let initial: Vec<Id> = (0..count).map(|number| if number == 0 { Id::ZERO } else { self.any() }).collect();
        let carried: Vec<Id> = (0..count).map(|number| self.graph.add_node(Node::Carried(id, number))).collect();
        self.values.extend(&carried);
        self.add_values(20, Some(id), depth);

        let passes = self.graph.add(carried[0], Id::ONE);
        let wants_more = if self.rng.random() { self.condition() } else { Id::TRUE };
        let has_more = self.graph.with(Binary::Less, passes, 4.0);
        let again = self.graph.and(has_more, wants_more);
        let inside = self.values.split_off(outside);
        let variable = |(&carried, initial)| Variable { carried, initial, next: *inside.choose(self.rng).unwrap() };
        let mut variables: Vec<Variable> = carried.iter().zip(initial).map(variable).collect();
        variables[0].next = passes;
        let closed = self.graph.close_loop(id, entered, again, &variables);
        self.program.loops.push(closed);
        for &value in inside.sample(self.rng, 4).chain(carried.iter().skip(5)) {
            let result = self.graph.after(closed, value);
            self.values.push(self.graph.select(entered, result, Id::ONE));
        }
    }
}

fn program(seed: u64) -> Program {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut whole = Graph::new();
    let graph = &mut whole;
    let step = graph.constant(1.0 / 60.0);
    let mut values = Particle::load(graph, column::FIRST_ATTR, step, Id::ZERO).values[..COLUMNS].to_vec();
    values.extend([3, 4].map(|index| graph.with_terms(|terms| terms.given(index).id)));
    values.extend([0; 3].map(|_| graph.constant(number(rng).into())));
    let id = graph.column(column::ID);
    values.push(graph.add_node(Node::Serial([id])));
    values.extend([Id::ZERO, Id::ONE].map(|n| Particle::draw(graph, n)));
    let mut maker = Maker { has_long_operations: rng.random(), rng, graph: whole, program: Program::new(), values };
    maker.add_values(60, None, if seed.is_multiple_of(3) { 0 } else { 2 });
    for column in 0..COLUMNS {
        // The least of many values keeps more of them alive than there are registers.
        let terms: Vec<Id> = (0..[0, 0, 1, 1, 2, 40][maker.rng.random_range(0..6)]).map(|_| maker.any()).collect();
        let value = terms.into_iter().reduce(|a, b| maker.graph.binary(Binary::Min, a, b));
        let changed = value.filter(|&value| *maker.graph.node(value) != Node::Column(column));
        maker.program.stores.extend(changed.map(|value| (column, value)));
    }
    if maker.rng.random() {
        maker.program.ends = maker.condition();
    }
    for _ in 0..maker.rng.random_range(0..3) {
        maker.add_action(None);
    }
    Program { graph: maker.graph, ..maker.program }
}

/// Some of its columns are constant, and some of its places dead.
fn store(seed: u64, lengths: &[usize]) -> Store {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut store = store_of(lengths, 0);
    let varying: Vec<usize> = (0..COLUMNS).filter(|_| rng.random_ratio(3, 4)).collect();
    (0..COLUMNS).for_each(|column| store.columns.redefine(column, number(rng).to_bits()));
    for span in 0..lengths.len() {
        for place in store.span(span).places() {
            varying.iter().for_each(|&column| store.columns.set(column, place, number(rng)));
            store.columns.set_word(column::BORN, place, rng.random_range(0..100));
            store.columns.set_word(column::ID, place, rng.random());
            store.set_live(span, place, rng.random_ratio(4, 5));
        }
    }
    store
}

fn given(span: usize) -> [u32; 5] {
    let span = span as u32;
    [100 + span, 7 * span, 11, (0.25 + span as f32).to_bits(), (-3f32).to_bits()]
}

/// Zero has no sign here. A denormal is zero too, since Valgrind doesn't honour the mode that flushes them.
fn plain(number: f32) -> f32 {
    if number.abs() < f32::MIN_POSITIVE { 0.0 } else { number }
}

/// Everything that a launch did, in words, where a NaN has no bits.
fn outcome(cpu: &CpuBackend, queue: &Queue, mut store: Store) -> Vec<String> {
    let memory = update(cpu, queue, &mut store);
    let describe = |report: Report| {
        let operands: Vec<f64> = report.operands.iter().map(|&operand| plain(operand as f32).into()).collect();
        format!("{:?}", Report { operands: &operands, ..report })
    };
    let mut lines: Vec<String> = memory.reports().map(describe).collect();
    for span in 0..store.span_count() {
        lines.push(format!("{} alive and {} ended", store.span(span).alive(), store.span(span).ended()));
        for place in store.span(span).places().filter(|&place| store.is_live(place) || store.has_ended(span, place)) {
            let numbers: [f32; COLUMNS] = std::array::from_fn(|column| plain(store.columns.get(column, place)));
            lines.push(format!("{place} {}: {numbers:?}", store.is_live(place)));
        }
    }
    lines
}

#[track_caller]
fn assert_same(wanted: &[String], got: &[String], seed: u64, name: &str) {
    let difference = wanted.iter().zip(got).find(|(wanted, got)| wanted != got);
    assert!(wanted == got, "seed {seed} on {name}: {difference:#?}");
}

fn lengths(seed: u64) -> &'static [usize] {
    [&[1][..], &[9, 0, 40], &[16, 17, 15, 1], &[700]][seed as usize % 4]
}

#[test]
fn the_best_back_end_and_all_machine_code_do_exactly_what_the_interpreter_does() {
    let reference = CpuBackend::new(1, false);
    let mut others = compilers(1);
    others.push(Candidate { name: "the best".into(), cpu: CpuBackend::new(1, true) });
    for seed in 0..SEEDS {
        let run = |cpu: &CpuBackend| {
            let store = store(seed, lengths(seed));
            outcome(cpu, &queue_of(program(seed), Mode::Living, &store, given), store)
        };
        let wanted = run(&reference);
        others.iter().for_each(|other| assert_same(&wanted, &run(&other.cpu), seed, &other.name));
    }
}

#[test]
fn it_makes_no_difference_whether_a_column_is_stored() {
    let cpu = CpuBackend::new(1, true);
    for seed in 0..SEEDS {
        let [wanted, got] = [0, COLUMNS].map(|stored| {
            let mut store = store(seed, lengths(seed));
            (0..stored).for_each(|column| _ = store.columns.make_stored(column));
            outcome(&cpu, &queue_of(program(seed), Mode::Living, &store, given), store)
        });
        assert_same(&wanted, &got, seed, "stored columns");
    }
}

#[test]
fn threads_change_no_result_and_no_order() {
    let lengths: Vec<usize> = (0..150).map(|span| span * 7 % 90).chain([9000]).collect();
    let cpus = [1, 3].map(|threads| CpuBackend::new(threads, true));
    for seed in 0..SEEDS / 40 {
        let [wanted, got] = cpus.each_ref().map(|cpu| {
            let store = store(seed, &lengths);
            outcome(cpu, &queue_of(program(seed), Mode::Living, &store, given), store)
        });
        assert_same(&wanted, &got, seed, "three threads");
    }
}

/// Rounding can tip a comparison or a floor, and then a whole particle differs. A sine, a remainder or noise of a huge
/// number would magnify it.
#[cfg(feature = "wgpu30")]
#[test]
fn a_gpu_gives_nearly_all_particles_the_interpreters_numbers() {
    let mut counts = [0; 2];
    for seed in 0..SEEDS / 4 {
        let [mut wanted, mut got] = [(); 2].map(|()| store(seed, &[90, 0, 300]));
        let queue = queue_of(program(seed), Mode::Living, &wanted, given);
        let kernel = queue.kernel().unwrap();
        let graph = &kernel.program().graph;
        let magnifies = |id| {
            matches!(
                graph.node(id),
                Node::Unary(Unary::Sin | Unary::Cos, _)
                    | Node::Binary(Binary::Mod | Binary::Fmod, _)
                    | Node::Ternary(Ternary::Noise, _)
            )
        };
        if kernel.shader_needs().is_err() || graph.ids().any(magnifies) {
            continue;
        }
        update(&CpuBackend::new(1, false), &queue, &mut wanted);
        device::OnDevice.run(&queue, &mut got);
        let is_near = |a: f32, b: f32| a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= 1e-3 * a.abs().max(1.0);
        let is_alike = |&place: &usize| {
            let mut pairs = (0..COLUMNS).map(|column| [&wanted, &got].map(|store| store.columns.get(column, place)));
            wanted.is_live(place) == got.is_live(place) && (!got.is_live(place) || pairs.all(|[a, b]| is_near(a, b)))
        };
        let places = (0..wanted.span_count()).flat_map(|span| wanted.span(span).places());
        let alike = places.clone().filter(is_alike).count();
        counts = [counts[0] + alike, counts[1] + places.count()];
    }
    assert!(counts[1] > 10_000 && counts[0] * 100 > counts[1] * 98, "{counts:?}");
}
