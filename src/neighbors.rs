//! Finds a particle's neighbours, in a copy of its emitter's particles that is sorted by the cells of a grid.
//!
//! Cells are as wide as the radius, so all neighbours are in three runs of three. They share the buckets of a table
//! that wraps round, so particles may be any distance apart.

use std::ops::Range;

use crate::{
    ir::Column,
    meter::Meter,
    random,
    store::{LANES, Lanes, mask_where},
};

/// The largest `max`.
pub const MOST_NEIGHBORS: usize = 256;

/// An emitter's `neighbors` key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbors {
    pub radius: f32,
    pub most: usize,
}

/// One emitter's particles, as they were after this step's motion. Each has a *row*.
#[derive(Default)]
pub struct Neighborhood {
    radius: f32,
    most: usize,
    /// By column: its place in a row, or else the value that all have.
    sources: Vec<Result<usize, f32>>,
    width: usize,
    /// These four are by row. The places have a group's worth of padding.
    values: Vec<f32>,
    xs: Vec<f32>,
    ys: Vec<f32>,
    members: Vec<Member>,
    tables: Vec<Table>,
    /// The first row of each bucket of each table, and one more for each table's end.
    starts: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Member {
    id: u32,
    table: u32,
    bucket: u32,
}

/// One instance's buckets.
#[derive(Clone, Copy)]
struct Table {
    first_start: usize,
    /// A power of two.
    buckets: u32,
    /// From a cell's bucket to that of the cell below.
    pitch: u32,
}

/// A particle that is about to be given a row.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub x: f32,
    pub y: f32,
    pub id: u32,
    /// In its store.
    pub place: u32,
    pub row: u32,
}

impl Table {
    #[inline(always)]
    fn bucket(self, x: f32, y: f32, radius: f32) -> u32 {
        // The offset makes rounding towards zero the same as rounding down.
        let cell = |at: f32| (f64::from(at) / f64::from(radius) + (1u64 << 40) as f64) as i64 as u32;
        cell(y).wrapping_mul(self.pitch).wrapping_add(cell(x)) & (self.buckets - 1)
    }
}

impl Neighborhood {
    /// Empties it. `constants` has, for each column, the value that all particles have, if they do.
    pub fn reset(&mut self, neighbors: Neighbors, constants: impl Iterator<Item = Option<f32>>) {
        self.radius = neighbors.radius;
        self.most = neighbors.most;
        let mut places = 0..;
        self.sources.clear();
        self.sources.extend(constants.map(|constant| constant.map_or_else(|| Ok(places.next().unwrap_or(0)), Err)));
        self.width = places.start;
        self.xs.clear();
        self.ys.clear();
        self.members.clear();
        self.tables.clear();
        self.starts.clear();
    }

    /// Gives a row to each of one instance's particles. Their values are yet to be [set](Self::set).
    pub fn add_instance(&mut self, arrivals: &mut [Arrival]) {
        let buckets = (2 * arrivals.len() as u32).next_power_of_two().max(16);
        let table = Table { first_start: self.starts.len(), buckets, pitch: buckets.isqrt() | 1 };
        let first_row = self.members.len();
        let end = first_row + arrivals.len();
        self.starts.resize(table.first_start + buckets as usize + 1, 0);
        let starts = &mut self.starts[table.first_start..];
        for arrival in arrivals.iter_mut() {
            arrival.row = table.bucket(arrival.x, arrival.y, self.radius);
            starts[arrival.row as usize] += 1;
        }
        let mut total = first_row as u32;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        self.xs.resize(end + LANES, 0.0);
        self.ys.resize(end + LANES, 0.0);
        self.members.resize(end, Member::default());
        self.values.resize(self.values.len().max(end * self.width), 0.0);
        for arrival in arrivals.iter_mut().rev() {
            let bucket = arrival.row;
            let start = &mut starts[bucket as usize];
            *start -= 1;
            arrival.row = *start;
            self.xs[*start as usize] = arrival.x;
            self.ys[*start as usize] = arrival.y;
            self.members[*start as usize] = Member { id: arrival.id, table: self.tables.len() as u32, bucket };
        }
        self.tables.push(table);
    }

    /// Sets a column for some particles, by their places, unless it is the same for all.
    #[inline]
    pub fn set(&mut self, column: Column, arrivals: &[Arrival], value: impl Fn(usize) -> f32) {
        if let Ok(within) = self.sources[column] {
            for arrival in arrivals {
                self.values[arrival.row as usize * self.width + within] = value(arrival.place as usize);
            }
        }
    }

    /// Reads a column in any row. One that is out of range gives 0.
    #[inline(always)]
    pub fn column(&self, column: Column) -> impl Fn(u32) -> f32 {
        let source = self.sources[column];
        move |row| match source {
            Ok(place) => self.values.get(row as usize * self.width + place).copied().unwrap_or_default(),
            Err(constant) => constant,
        }
    }

    /// The same for some columns and a row in each lane, except that one out of range gives any value.
    #[inline(always)]
    pub fn gather(&self, columns: &[u32], rows: &Lanes, answers: &mut [Lanes]) {
        let last_row = self.members.len().saturating_sub(1) as u32;
        let mut starts = [0; LANES];
        for (start, row) in starts.iter_mut().zip(rows.0) {
            *start = row.min(last_row) * self.width as u32;
        }
        for (answer, &column) in answers.iter_mut().zip(columns) {
            match self.sources[column as usize] {
                Ok(place) if !self.members.is_empty() => {
                    let values = &self.values[place..];
                    answer.0.iter_mut().zip(starts).for_each(|(out, start)| *out = values[start as usize].to_bits());
                }
                other => *answer = Lanes::splat(other.err().unwrap_or_default().to_bits()),
            }
        }
    }

    /// The rows of the nine cells round a particle. A run that wraps round the table is in two parts.
    #[inline(always)]
    pub fn candidates(&self, row: u32) -> Runs {
        let Some(&Member { table, bucket: own, .. }) = self.members.get(row as usize) else { return Runs::default() };
        let table = self.tables[table as usize];
        let starts = &self.starts[table.first_start..][..=table.buckets as usize];
        let mut runs = [0..0, 0..0, 0..0, 0..0];
        for line in 0..3 {
            let first = (own + table.buckets + line * table.pitch - table.pitch - 1) & (table.buckets - 1);
            let end = first + 3;
            runs[line as usize] = starts[first as usize]..starts[end.min(table.buckets) as usize];
            if end > table.buckets {
                runs[3] = starts[0]..starts[(end - table.buckets) as usize];
            }
        }
        runs
    }

    /// Reads a little of each run, to bring it into the cache.
    #[inline(always)]
    pub fn touch(&self, runs: &Runs) -> u32 {
        let read = |run: &Range<u32>| {
            let [first, last] = [run.start, run.end.saturating_sub(1)].map(|row| row as usize);
            let value = |row: usize| self.values.get(row * self.width).map_or(0, |value| value.to_bits());
            self.xs[first].to_bits() ^ self.ys[first].to_bits() ^ value(first) ^ value((first + last) / 2) ^ value(last)
        };
        if self.members.is_empty() { 0 } else { read(&runs[0]) ^ read(&runs[1]) ^ read(&runs[2]) }
    }

    /// Puts the rows of a particle's neighbours at the start of `found`, and gives how many there are.
    #[inline(always)]
    pub fn find(&self, row: u32, found: &mut Found, meter: &Meter) -> usize {
        self.find_among(row, &self.candidates(row), found, meter)
    }

    /// The same, given its [candidates](Self::candidates).
    #[inline(always)]
    pub fn find_among(&self, row: u32, runs: &Runs, found: &mut Found, meter: &Meter) -> usize {
        let Some(member) = self.members.get(row as usize) else { return 0 };
        let [x, y] = [self.xs[row as usize], self.ys[row as usize]];
        let reach = self.radius * self.radius;
        let is_near = |other: u32, other_x: f32, other_y: f32| {
            let [dx, dy] = [other_x - x, other_y - y];
            (dx * dx + dy * dy <= reach) & (other != row)
        };
        let total: usize = runs.iter().map(Range::len).sum();
        let chance = || random::mix(member.id);
        if total >= ROOM.min(CROWD_PER_NEIGHBOR * self.most + LEAST_CROWD) {
            let is_near = |other: u32| is_near(other, self.xs[other as usize], self.ys[other as usize]);
            let near = scattered(runs, total, chance()).take_while(|_| meter.spend(1)).filter(|&other| is_near(other));
            return found.0[..self.most].iter_mut().zip(near).map(|(place, other)| *place = other).count();
        }
        let mut count = 0;
        for run in runs {
            for first in run.clone().step_by(LANES) {
                let [xs, ys] = [&self.xs[first as usize..][..LANES], &self.ys[first as usize..][..LANES]];
                let in_run = !u16::MAX.unbounded_shl(run.end - first);
                let near = in_run & mask_where(|lane| is_near(first + lane as u32, xs[lane], ys[lane]));
                for (bits, first) in near.to_le_bytes().into_iter().zip([first, first + 8]) {
                    for (out, lane) in found.0[count..][..8].iter_mut().zip(SET_BITS[usize::from(bits)]) {
                        *out = first + u32::from(lane);
                    }
                    count += bits.count_ones() as usize;
                }
            }
        }
        if count > self.most {
            // They lie in order across the cells, so evenly spaced ones come from all sides.
            let offset = chance() as usize % count;
            (0..self.most).for_each(|kept| found.0[kept] = found.0[(kept * count + offset) / self.most]);
        }
        count.min(self.most)
    }
}

/// The rows that may be a particle's neighbours.
pub type Runs = [Range<u32>; 4];

pub const ROOM: usize = 2 * MOST_NEIGHBORS;
/// A particle is crowded, and only samples its candidates, if it has this many for each neighbour wanted and this many
/// more.
pub const CROWD_PER_NEIGHBOR: usize = 8;
pub const LEAST_CROWD: usize = 32;
/// The stride of that sampling, in thousandths of the candidates. It is the golden ratio's share.
pub const STRIDE_PER_MILLE: usize = 618;

/// For each byte, the numbers of its set bits. With it, the near are listed with no branch for each.
static SET_BITS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let [byte, bit] = [entry / 8, entry % 8];
        table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        entry += 1;
    }
    table
};

/// Memory for one particle's neighbours.
#[derive(Clone)]
pub struct Found(pub [u32; ROOM + LANES]);

impl Default for Found {
    fn default() -> Self {
        Self([0; _])
    }
}

/// Each of the `total` rows of some runs once, in strides that spread any first few over them all.
fn scattered(runs: &[Range<u32>], total: usize, start: u32) -> impl Iterator<Item = u32> {
    let gcd = |mut a: usize, mut b: usize| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let golden = (total as f64 * (STRIDE_PER_MILLE as f64 / 1000.0)) as usize;
    let stride = (golden..).find(|&stride| gcd(stride, total) == 1).unwrap_or(1);
    let places = std::iter::successors(Some(start as usize % total), move |at| Some((at + stride) % total));
    places.take(total).filter_map(|place| runs.iter().cloned().flatten().nth(place))
}
