//! Answers a compiled rule's queries, a group of particles at a time.

use glam::DVec2;

use crate::{
    backend::{Asking, CpuBackend, Oracle, OracleMemory},
    ir::Query,
    level::Level,
    neighbors::Neighborhood,
    store::{LANES, Lanes, set_bits},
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
                let groups = colliders.group(group.as_deref());
                for_each_lane(&mut asking, |[x1, y1, x2, y2]| {
                    let hit = colliders.raycast(DVec2::new(x1, y1), DVec2::new(x2, y2), groups);
                    hit.map(|hit| hit.numbers()).map_or([0.0; 6], |[x, y, nx, ny, tag]| [1.0, x, y, nx, ny, tag])
                });
            }
            (Query::Nearest(group), _) => {
                let groups = colliders.group(group.as_deref());
                for_each_lane(&mut asking, |[x, y, reach]| {
                    let nearest = colliders.nearest(DVec2::new(x, y), reach, groups);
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
            (_, None) => unreachable!("only an emitter with a neighbourhood asks about that"),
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

#[inline(always)]
fn about_neighbors(Asking { question, lanes, operands, answers, memory }: Asking, neighborhood: &Neighborhood) {
    find_neighbors(lanes, &operands[0], neighborhood, memory);
    if question.query == Query::NeighborCount {
        answers[0].0 = memory.counts.map(|count| (count as f32).to_bits());
        return;
    }
    let numbers = operands[1].floats();
    let first = numbers[lanes.trailing_zeros() as usize];
    let row_of = |number: f32| memory.neighbors.get(number as usize).copied().unwrap_or_default();
    // In a loop, all lanes are at the same number.
    let mut rows = row_of(first);
    let mut others = 0;
    for (lane, &number) in numbers.iter().enumerate() {
        others |= u16::from(number != first) << lane;
    }
    set_bits(others & lanes).for_each(|lane| rows.0[lane] = row_of(numbers[lane]).0[lane]);
    for (answer, &column) in answers.iter_mut().zip(&question.wanted) {
        *answer = neighborhood.gather(column as usize, &rows);
    }
}

/// Makes sure that `memory` has the neighbours of the particles in some rows.
#[inline(always)]
fn find_neighbors(lanes: u16, rows: &Lanes, neighborhood: &Neighborhood, memory: &mut OracleMemory) {
    let mut unknown = !memory.known;
    for lane in 0..LANES {
        unknown |= u16::from(memory.rows.0[lane] != rows.0[lane]) << lane;
    }
    for lane in set_bits(unknown & lanes) {
        let count = neighborhood.find(rows.floats()[lane] as u32, &mut memory.found);
        memory.neighbors.resize(memory.neighbors.len().max(count), Lanes::default());
        memory.neighbors.iter_mut().zip(&memory.found.0[..count]).for_each(|(nth, &row)| nth.0[lane] = row);
        memory.counts[lane] = count as u32;
        memory.rows.0[lane] = rows.0[lane];
    }
    memory.known |= lanes;
}
