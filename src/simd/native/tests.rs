//! Machine code against the interpreter, bit for bit, on seeded random programs.

use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::*;
use crate::{
    ir::{Action, Binary, Fate, Graph, Id, Node, Particle, Program, Ternary, Unary, column},
    simd::{Clock, Kernel, Machine, Pool, Run, Scratch},
};

const COLUMNS: usize = 12;
const NUMBERS: [f32; 10] = [0.0, -0.0, 1.0, -2.5, 0.5, 7.0, 1e-40, 3e38, f32::NEG_INFINITY, f32::NAN];

fn number(rng: &mut SmallRng) -> f32 {
    if rng.random_ratio(1, 40) { NUMBERS[rng.random_range(0..NUMBERS.len())] } else { rng.random_range(-9.0..9.0) }
}

struct Maker<'a> {
    rng: &'a mut SmallRng,
    graph: &'a mut Graph,
    values: Vec<Id>,
    /// A loop with no calls keeps values in registers from one turn to the next.
    calls: bool,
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
        match self.rng.random_range(0..20) {
            0..9 => self.graph.binary(*[Add, Add, Sub, Mul, Min, Max, Div].choose(self.rng).unwrap(), a, b),
            9..13 if !self.calls => self.graph.unary(*[Neg, Abs, Floor, Sqrt].choose(self.rng).unwrap(), a),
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
            15 | 16 if may_branch => {
                let when = self.condition();
                let [yes, no] =
                    [a, b].map(|start| (0..self.rng.random_range(0..24)).fold(start, |a, _| self.after(a, false)));
                self.graph.select(when, yes, no)
            }
            _ => self.graph.scale_add(a, b, c),
        }
    }
}

fn program(rng: &mut SmallRng) -> Program {
    let mut program = Program::new();
    let graph = &mut program.graph;
    let mut values: Vec<Id> = (0..COLUMNS).map(|column| graph.column(column)).collect();
    values.extend([0, 1, 2].map(|index| graph.given(index)));
    values.extend([0; 3].map(|_| graph.constant(number(rng).into())));
    let (born, id) = (graph.column(column::BORN), graph.column(column::ID));
    values.extend(
        [Node::Age([born, values[0]]), Node::StepsSince([born]), Node::Serial([id])].map(|node| graph.add_node(node)),
    );
    values.extend([Phase::Keys, Phase::Update].map(|phase| Particle::draw(graph, phase, Id::ONE)));
    let mut maker = Maker { calls: rng.random(), rng, graph, values };
    for _ in 0..maker.rng.random_range(0..60) {
        let start = maker.any();
        let value = maker.after(start, true);
        maker.values.push(value);
    }
    for column in 0..COLUMNS {
        // A sum of many values keeps more of them alive than there are registers.
        let terms: Vec<Id> = (0..[0, 0, 1, 1, 2, 40][maker.rng.random_range(0..6)]).map(|_| maker.any()).collect();
        let value = terms.into_iter().reduce(|a, b| maker.graph.binary(Binary::Min, a, b));
        program.stores.extend(
            value.filter(|&value| *maker.graph.node(value) != Node::Column(column)).map(|value| (column, value)),
        );
    }
    if maker.rng.random() {
        let killed = if maker.rng.random() { maker.condition() } else { Id::FALSE };
        program.fate = Some(Fate { age: maker.any(), lifetime: maker.any(), killed, check: maker.any() });
    }
    if maker.rng.random_ratio(1, 3) {
        let value = maker.any();
        program.trap = maker.graph.with(Binary::Less, value, -8.95);
    }
    for _ in 0..maker.rng.random_range(0..3) {
        program.actions.push(Action { when: maker.condition(), operands: vec![maker.any(), maker.any()] });
    }
    program
}

fn pool(seed: u64) -> Pool {
    let (rng, mut pool) = (&mut SmallRng::seed_from_u64(seed), Pool::new(column::FIRST_ATTR));
    pool.grow([1, 9, 40, 700][rng.random_range(0..4)]);
    for column in 0..COLUMNS {
        pool.fill(column, number(rng));
        (0..pool.places() * usize::from(rng.random_ratio(3, 4))).for_each(|at| pool.set(column, at, number(rng)));
    }
    for at in 0..pool.places() {
        pool.set(column::BORN, at, f32::from_bits(rng.random_range(0..100)));
        pool.set(column::ID, at, f32::from_bits(rng.random()));
        if rng.random_ratio(1, 5) {
            pool.kill(at);
        }
    }
    pool
}

/// Everything that a pass did.
fn outcome(program: &Program, seed: u64, machine: &Machine) -> Vec<String> {
    let (kernel, mut pool, mut scratch) = (Kernel::new(program), pool(seed), Scratch::default());
    let clock = Clock { now: 100, step: 1.0 / 60.0 };
    let run = Run { machine, clock, key: seed, given: &[0.25, -3.0, 8.0], deadline: None, most_records: usize::MAX };
    let groups = pool.groups();
    let outcome = kernel.run(&mut pool, groups, &run, &mut scratch);
    let mut lines = vec![format!("{outcome:?} {:?} {:?}", scratch.trapped().collect::<Vec<_>>(), scratch.dying)];
    lines.extend(kernel.actions(&scratch).map(|action| format!("{action:?}")));
    lines.extend(
        pool.living().map(|at| format!("{at}: {:?}", std::array::from_fn::<_, COLUMNS, _>(|c| pool.get(c, at)))),
    );
    lines
}

#[test]
fn machine_code_does_exactly_what_the_interpreter_does() {
    for seed in 0..600 {
        let program = program(&mut SmallRng::seed_from_u64(seed));
        for [interpreting, native] in Machine::at_every_level().as_chunks().0 {
            let (wanted, got) = (outcome(&program, seed, interpreting), outcome(&program, seed, native));
            let difference = wanted.iter().zip(&got).find(|(wanted, got)| wanted != got);
            assert!(wanted == got, "seed {seed} on {:?}: {difference:#?}", (native.level, native.wide));
        }
    }
}

#[test]
fn each_layout_gets_its_own_code_up_to_a_point() {
    let mut program = Program::new();
    let columns = [0, 1, 2, 3].map(|column| program.graph.column(column));
    program.exports.extend(columns);
    let (tape, machine) = (Tape::new(&program), Machine::new(1, true));
    let variants = Variants::new(&tape);
    let has_code = |layout: usize| {
        let mut pool = Pool::new(4);
        (0..4).filter(|column| layout >> column & 1 != 0).for_each(|column| pool.ensure(column));
        variants.find(&tape, pool.view(), &machine, Ending::Exports).is_some()
    };
    for layout in (0..16).chain(0..16) {
        assert_eq!(has_code(layout), layout < MOST_VARIANTS && machine.level.as_avx2().is_some(), "{layout}");
    }
    let (start, mut deadline) = [std::time::Instant::now(); 2].into();
    machine.excuse(&mut deadline);
    assert_eq!(deadline > start, has_code(0), "making code is not charged to the script");
    assert!(machine.set_up_time().is_zero(), "and it is made once");
}
