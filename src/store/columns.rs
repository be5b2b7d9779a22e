//! The attributes of a store's particles. A column takes no memory until two particles differ in it.

use std::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use bytemuck::{cast_slice, cast_slice_mut};

use super::lanes::{LANES, Lanes};
use crate::{
    ir::{Column, column},
    threads::ThreadPool,
};

/// Fewest runs whose columns are worth sharing among threads.
const RUNS_WORTH_SHARING: usize = 8192;

enum Values {
    /// The one word that every particle has had.
    Constant(u32),
    /// The groups are `memory[skew..]`.
    Stored { memory: Vec<Lanes>, skew: usize },
}

#[derive(Default)]
pub struct Columns {
    values: Vec<Values>,
    groups: usize,
    version: u64,
}

/// Places to copy from one store to another.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub from: usize,
    pub to: usize,
    pub count: usize,
}

fn new_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Values {
    fn stored(column: Column, groups: usize, word: u32) -> Self {
        // Large blocks all start on a page, where the same place in every column would compete for one set of the cache.
        let skew = if groups >= 1024 { column * 5 % 64 } else { 0 };
        Self::Stored { memory: vec![Lanes::splat(word); skew + groups], skew }
    }

    #[inline]
    fn stored_mut(&mut self) -> Option<&mut [Lanes]> {
        if let Self::Stored { memory, skew } = self { Some(&mut memory[*skew..]) } else { None }
    }

    fn copy_runs(&self, to: &mut [u32], runs: &[Run]) {
        match self {
            &Self::Constant(word) => runs.iter().for_each(|run| match run.count {
                1 => to[run.to] = word,
                count => to[run.to..][..count].fill(word),
            }),
            Self::Stored { memory, skew } => {
                let from: &[u32] = cast_slice(&memory[*skew..]);
                runs.iter().for_each(|run| match run.count {
                    1 => to[run.to] = from[run.from],
                    count => to[run.to..][..count].copy_from_slice(&from[run.from..][..count]),
                })
            }
        }
    }
}

impl Columns {
    /// A constant column for each word, and no room.
    pub fn new(constants: impl IntoIterator<Item = u32>) -> Self {
        Self { values: constants.into_iter().map(Values::Constant).collect(), groups: 0, version: new_version() }
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// The length of every stored column.
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// No other set of columns has this version. It changes when a column moves, or stops being the constant that it was.
    #[inline]
    pub fn version(&self) -> u64 {
        self.version
    }

    #[inline]
    pub fn constant(&self, column: Column) -> Option<u32> {
        if let Values::Constant(word) = self.values[column] { Some(word) } else { None }
    }

    #[inline]
    pub fn stored(&self, column: Column) -> Option<&[Lanes]> {
        if let Values::Stored { memory, skew } = &self.values[column] { Some(&memory[*skew..]) } else { None }
    }

    /// Where a stored column starts, for as long as the version stays the same. It may be written by whoever has borrowed these
    /// columns mutably.
    pub fn start_of(&self, column: Column) -> Option<*mut Lanes> {
        let Values::Stored { memory, skew } = &self.values[column] else { return None };
        Some(memory.as_ptr().cast_mut().wrapping_add(*skew))
    }

    /// A column to write to. It is stored from now on.
    #[inline]
    pub fn make_stored(&mut self, column: Column) -> &mut [Lanes] {
        if let Values::Constant(word) = self.values[column] {
            std::hint::cold_path();
            self.values[column] = Values::stored(column, self.groups, word);
            self.version = new_version();
        }
        self.values[column].stored_mut().expect("it was just stored")
    }

    pub fn all_stored(&mut self) -> impl DoubleEndedIterator<Item = &mut [Lanes]> {
        self.values.iter_mut().filter_map(Values::stored_mut)
    }

    #[inline]
    pub fn word(&self, column: Column, place: usize) -> u32 {
        match &self.values[column] {
            Values::Constant(word) => *word,
            Values::Stored { memory, skew } => memory[skew + place / LANES].0[place % LANES],
        }
    }

    #[inline(always)]
    pub fn group(&self, column: Column, group: usize) -> Lanes {
        match &self.values[column] {
            Values::Constant(word) => Lanes::splat(*word),
            Values::Stored { memory, skew } => memory[skew + group],
        }
    }

    #[inline]
    pub fn get(&self, column: Column, place: usize) -> f32 {
        debug_assert!(!column::is_integer(column));
        f32::from_bits(self.word(column, place))
    }

    /// Puts what `convert` makes of the word at each of `places` in `out`.
    #[inline]
    pub fn gather<T: Copy>(&self, column: Column, places: &[usize], out: &mut [T], convert: impl Fn(u32) -> T) {
        match &self.values[column] {
            Values::Constant(word) => out[..places.len()].fill(convert(*word)),
            Values::Stored { memory, skew } => {
                let words: &[u32] = cast_slice(&memory[*skew..]);
                out.iter_mut().zip(places).for_each(|(out, &place)| *out = convert(words[place]));
            }
        }
    }

    #[inline(always)]
    pub fn set_word(&mut self, column: Column, place: usize, word: u32) {
        match &mut self.values[column] {
            Values::Stored { memory, skew } => memory[*skew + place / LANES].0[place % LANES] = word,
            Values::Constant(constant) if *constant == word => {}
            Values::Constant(_) => self.store_word(column, place, word),
        }
    }

    #[cold]
    fn store_word(&mut self, column: Column, place: usize, word: u32) {
        self.words_mut(column)[place] = word;
    }

    #[inline(always)]
    pub fn set(&mut self, column: Column, place: usize, number: f32) {
        debug_assert!(!column::is_integer(column));
        self.set_word(column, place, number.to_bits());
    }

    #[inline]
    pub fn fill(&mut self, column: Column, places: Range<usize>, word: u32) {
        match places.len() {
            _ if self.constant(column) == Some(word) => {}
            1 => self.words_mut(column)[places.start] = word,
            _ => self.words_mut(column)[places].fill(word),
        }
    }

    /// Writes `words` from the first place on.
    #[inline]
    pub fn write(&mut self, column: Column, words: impl Iterator<Item = u32> + Clone) {
        if self.constant(column).is_none_or(|constant| words.clone().any(|word| word != constant)) {
            self.words_mut(column).iter_mut().zip(words).for_each(|(place, word)| *place = word);
        }
    }

    #[inline]
    pub fn words_mut(&mut self, column: Column) -> &mut [u32] {
        cast_slice_mut(self.make_stored(column))
    }

    #[inline]
    pub fn floats_mut(&mut self, column: Column) -> &mut [f32] {
        cast_slice_mut(self.make_stored(column))
    }

    /// # Panics
    /// If they are the same column.
    #[inline]
    pub fn two_mut(&mut self, columns: [Column; 2]) -> [&mut [f32]; 2] {
        columns.into_iter().for_each(|column| _ = self.make_stored(column));
        let both = self.values.get_disjoint_mut(columns).expect("they are two columns");
        both.map(|values| cast_slice_mut(values.stored_mut().expect("it was just stored")))
    }

    /// Gives each of two columns the other's values. Both are stored from now on.
    pub fn swap(&mut self, [a, b]: [Column; 2]) {
        self.two_mut([a, b]);
        self.values.swap(a, b);
        self.version = new_version();
    }

    /// Makes a column another constant, if it is one. It is for columns that have held no particle yet.
    pub fn redefine(&mut self, column: Column, word: u32) {
        if let Values::Constant(constant) = &mut self.values[column]
            && std::mem::replace(constant, word) != word
        {
            self.version = new_version();
        }
    }

    /// Copies the lasting columns of some of `other`'s places, which all lie within `span` there.
    pub fn copy_runs(&mut self, other: &Columns, span: Range<usize>, runs: &[Run], threads: &ThreadPool) {
        for column in column::lasting(self.count()) {
            let differs = |constant: u32| match other.stored(column) {
                Some(from) => {
                    cast_slice::<_, u32>(from)[span.clone()].iter().fold(0, |bits, word| bits | word ^ constant) != 0
                }
                None => other.constant(column) != Some(constant),
            };
            if self.constant(column).is_some_and(differs) {
                self.make_stored(column);
            }
        }
        // A column that doesn't last is never stored in a store that is copied to.
        let stored = self.values.iter_mut().zip(&other.values).filter_map(|(to, from)| Some((to.stored_mut()?, from)));
        threads
            .for_each(runs.len() >= RUNS_WORTH_SHARING, stored, |(to, from)| from.copy_runs(cast_slice_mut(to), runs));
    }

    /// Gives every stored column `groups` groups, and moves ranges of them. `spare` is memory to do that in.
    pub(super) fn rearrange(&mut self, groups: usize, moves: &[Run], spare: &mut Vec<Lanes>) {
        for (column, values) in self.values.iter_mut().enumerate() {
            let Values::Stored { memory, skew } = values else { continue };
            let old = &mut memory[*skew..];
            if groups == self.groups {
                spare.clear();
                moves.iter().for_each(|run| spare.extend_from_slice(&old[run.from..][..run.count]));
                let mut rest = &spare[..];
                for run in moves {
                    old[run.to..][..run.count].copy_from_slice(rest.split_off(..run.count).unwrap_or_default());
                }
            } else {
                let mut new = Values::stored(column, groups, 0);
                if let Values::Stored { memory, skew } = &mut new {
                    for run in moves {
                        memory[*skew + run.to..][..run.count].copy_from_slice(&old[run.from..][..run.count]);
                    }
                }
                *values = new;
            }
        }
        if std::mem::replace(&mut self.groups, groups) != groups {
            self.version = new_version();
        }
    }

    /// Changes which columns there are: each is one of the old ones, or else a constant.
    pub fn remap(&mut self, sources: &[Result<Column, f32>]) {
        let mut old = std::mem::take(&mut self.values);
        let values = |source: &Result<Column, f32>| match *source {
            Ok(column) => std::mem::replace(&mut old[column], Values::Constant(0)),
            Err(default) => Values::Constant(default.to_bits()),
        };
        self.values = sources.iter().map(values).collect();
        self.version = new_version();
    }
}
