//! Answers a compiled rule's queries, a group of particles at a time.

use glam::DVec2;

use crate::{
    backend::{Asking, CpuBackend, Oracle, OracleMemory},
    clock::Budget,
    ir::Query,
    level::Level,
    meter::Meter,
    neighbors::{MOST_NEIGHBORS, Neighborhood, Runs},
    store::{LANES, Lanes, mask_where, set_bits},
};

pub struct Answers<'a> {
    pub level: &'a Level,
    pub neighborhood: Option<&'a Neighborhood>,
    pub cpu: &'a CpuBackend,
}

impl Oracle for Answers<'_> {
    fn answer(&self, mut asking: Asking) {
        let Level { colliders, shared } = self.level;
        match (&asking.question.query, self.neighborhood) {
            (Query::Raycast(group), _) => {
                let (groups, meter) = (colliders.group(group.as_deref()), Meter::new(asking.budget));
                for_each_lane(&mut asking, |[x1, y1, x2, y2]| {
                    let hit = colliders.raycast(DVec2::new(x1, y1), DVec2::new(x2, y2), groups, &meter);
                    hit.map(|hit| hit.numbers()).map_or([0.0; 6], |[x, y, nx, ny, tag]| [1.0, x, y, nx, ny, tag])
                });
            }
            (Query::Nearest(group), _) => {
                let (groups, meter) = (colliders.group(group.as_deref()), Meter::new(asking.budget));
                for_each_lane(&mut asking, |[x, y, reach]| {
                    let nearest = colliders.nearest(DVec2::new(x, y), reach, groups, &meter);
                    nearest.map(|it| it.numbers()).map_or([0.0; 4], |[distance, nx, ny]| [1.0, distance, nx, ny])
                });
            }
            (Query::Field, _) => {
                for_each_lane(&mut asking, |[place, x, y]| {
                    shared.sample(place as usize, DVec2::new(x, y)).map(f64::from)
                });
            }
            (Query::NeighborCount | Query::Neighbor, Some(neighborhood)) => self.cpu.vectorize(
                #[inline(always)]
                || about_neighbors(asking, neighborhood),
            ),
            (Query::Sample(_), _) => unreachable!("only a shader samples"),
            (_, None) => unreachable!("only an emitter with a neighbourhood asks about neighbours"),
        }
    }
}

#[inline(always)]
fn for_each_lane<const OPERANDS: usize, const ANSWERS: usize>(
    asking: &mut Asking,
    answer: impl Fn([f64; OPERANDS]) -> [f64; ANSWERS],
) {
    for lane in set_bits(asking.lanes) {
        let all = answer(std::array::from_fn(|number| asking.operands[number].floats()[lane].into()));
        for (out, &number) in asking.answers.iter_mut().zip(&asking.question.wanted) {
            out.0[lane] = (all[number as usize] as f32).to_bits();
        }
    }
}

/// Adding this leaves a whole number in a float's low bits.
const TO_BITS: f32 = (1 << 23) as f32;

#[inline(always)]
fn about_neighbors(Asking { question, lanes, operands, answers, memory, budget }: Asking, neighborhood: &Neighborhood) {
    find_neighbors(lanes, &operands[0], neighborhood, memory, budget);
    if question.query == Query::NeighborCount {
        answers[0].0 = memory.counts.map(|count| (count as f32).to_bits());
        return;
    }
    let mut rows = Lanes::default();
    for ((row, found), &number) in rows.0.iter_mut().zip(&*memory.found).zip(operands[1].floats()) {
        *row = found.0[(number + TO_BITS).to_bits() as usize % MOST_NEIGHBORS];
    }
    neighborhood.gather(&question.wanted, &rows, answers);
}

/// Makes sure that `memory` has the neighbours of the particles in some rows.
#[inline(always)]
fn find_neighbors(
    lanes: u16,
    rows: &Lanes,
    neighborhood: &Neighborhood,
    memory: &mut OracleMemory,
    budget: Option<&Budget>,
) {
    if lanes & !memory.known == 0 && memory.rows.0 == rows.0 {
        return;
    }
    let unknown = !memory.known | mask_where(|lane| memory.rows.0[lane] != rows.0[lane]);
    // All are looked up before any is searched, so that they wait for memory together.
    let mut runs: [Runs; LANES] = Default::default();
    let row = |lane: usize| rows.floats()[lane] as u32;
    set_bits(unknown & lanes).for_each(|lane| runs[lane] = neighborhood.candidates(row(lane)));
    std::hint::black_box(runs.iter().fold(0, |sum, runs| sum ^ neighborhood.touch(runs)));
    let meter = Meter::new(budget);
    for lane in set_bits(unknown & lanes) {
        let count = neighborhood.find_among(row(lane), &runs[lane], &mut memory.found[lane], &meter);
        memory.counts[lane] = count as u32;
    }
    memory.rows = *rows;
    memory.known = !unknown | lanes;
}
