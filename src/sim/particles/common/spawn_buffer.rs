//! Where the newborns of all an emitter's instances spend their first step, sharing groups.

use std::ops::Range;

use glam::Vec2;

use crate::{
    compile::{Names, Rule},
    effect::{EmitValue, Emitter, Key},
    ir::{Column, column::*},
    store::{Columns, Run, SpanId, Store},
    threads::ThreadPool,
};

/// With more newborns than this in a step, the memory isn't kept for the next.
const MOST_KEPT: usize = 1 << 18;

/// The only span of a buffer that all instances share.
pub const ALL: SpanId = 0;

/// What is known of a birth before any pass.
#[derive(Clone, Copy, Default)]
pub struct Newborn {
    /// The number of its [`Parent`].
    pub row: u32,
    pub id: u32,
    /// The steps that its instance had taken before this one.
    pub born: u32,
    pub position: [f32; 2],
    /// The instance's rotation at its birth.
    pub aim: f32,
    /// Seconds into the step.
    pub delay: f32,
    /// Seconds until its instance is at `position`, if the instance placed it.
    pub lead: f32,
    /// Its number in its burst or `emit` call.
    pub index: f32,
    /// Its piece of ribbon; or for a beam's node, its strand and how far along the strand it is.
    pub strand: f32,
    pub u: f32,
}

/// An instance with births in this step. Its newborns follow those of the previous parent.
#[derive(Clone, Copy)]
pub struct Parent {
    pub span: SpanId,
    pub count: usize,
    /// The random key of its emitter's step.
    pub key: u64,
}

/// The `values` of one `emit` call.
pub struct Overrides {
    pub newborns: Range<usize>,
    /// A range of [`SpawnBuffer::values`].
    pub values: Range<usize>,
}

#[derive(Default)]
pub struct SpawnBuffer {
    pub store: Store,
    pub newborns: Vec<Newborn>,
    pub parents: Vec<Parent>,
    pub overrides: Vec<Overrides>,
    pub values: Vec<EmitValue>,
    /// If the emitter collides: each newborn's place before its shape moved it, and in order, the newborns whose `emit`
    /// calls are [confined](crate::effect::Emit::is_confined).
    pub origins: Vec<Vec2>,
    pub confined: Vec<Range<usize>>,
    /// The newborns that `spawn` killed, and for `on_death`, their words as it left them.
    pub stillborn: Vec<usize>,
    pub stillborn_words: Vec<u32>,
}

/// The word that each column most likely has in all of an emitter's particles. A wrong guess costs only memory.
pub fn usual_words(emitter: &Emitter, names: &Names) -> impl Iterator<Item = u32> + use<> {
    let mut numbers = vec![0.0; names.columns()];
    for (key, columns) in
        Key::OF_LOOK.into_iter().chain(Key::OF_COLLIDE).chain([(Key::Lifetime, &[LIFETIME][..])]).rev()
    {
        for (part, &column) in columns.iter().enumerate() {
            numbers[column] = emitter.keys[key][if key == Key::Color { part } else { 0 }] as f32;
        }
    }
    for (column, key) in [(SCALE_X, Key::ScaleX), (SCALE_Y, Key::ScaleY)] {
        numbers[column] = (emitter.keys.one(Key::Scale) * emitter.keys.one(key)) as f32;
    }
    numbers[FACING] = 1.0;
    numbers[PICKED_X..=SPEED].fill(f32::NAN);
    numbers[FIRST_ATTR..].iter_mut().zip(&names.attrs).for_each(|(number, attr)| *number = attr.default);
    numbers.into_iter().map(f32::to_bits)
}

/// An empty store for an emitter's particles, with spans up to `count`.
pub fn new_store(emitter: &Emitter, names: &Names, count: usize) -> Store {
    let mut store = Store::new(usual_words(emitter, names));
    // The second step's births would make it vary, and so have each pass compiled twice.
    if emitter.beam.is_none() {
        store.columns.make_stored(BORN);
    }
    (0..count).for_each(|span| store.add_span(span));
    store
}

impl SpawnBuffer {
    pub fn new(emitter: &Emitter, names: &Names) -> Self {
        Self { store: new_store(emitter, names, 1), ..Self::default() }
    }

    /// Writes what is known of the newborns to the buffer's store. Their `strand` and `u` count only if `has_strands`.
    pub fn fill(&mut self, emitter: &Emitter, has_strands: bool) {
        #[inline(always)]
        fn write(columns: &mut Columns, column: Column, newborns: &[Newborn], word: impl Fn(&Newborn) -> u32 + Clone) {
            columns.write(column, newborns.iter().map(word));
        }
        let SpawnBuffer { store, newborns, .. } = self;
        store.reset(ALL, newborns.len());
        let columns = &mut store.columns;
        write(columns, ROW, newborns, |newborn| newborn.row);
        write(columns, ID, newborns, |newborn| newborn.id);
        write(columns, BORN, newborns, |newborn| newborn.born);
        write(columns, X, newborns, |newborn| newborn.position[0].to_bits());
        write(columns, Y, newborns, |newborn| newborn.position[1].to_bits());
        write(columns, AIM, newborns, |newborn| newborn.aim.to_bits());
        write(columns, DELAY, newborns, |newborn| newborn.delay.to_bits());
        if emitter.inherits_in_the_world() {
            write(columns, LEAD, newborns, |newborn| newborn.lead.to_bits());
        }
        if emitter.rule(Rule::Spawn).is_some() {
            write(columns, INDEX, newborns, |newborn| newborn.index.to_bits());
        }
        if has_strands {
            write(columns, STRAND, newborns, |newborn| newborn.strand.to_bits());
            write(columns, U, newborns, |newborn| newborn.u.to_bits());
        }
        (PICKED_X..=SPEED).for_each(|column| columns.fill(column, 0..newborns.len(), f32::NAN.to_bits()));
    }

    /// Copies newborns to places that have been made for them. `is_used` says whether `store` has ever held a particle.
    pub fn copy_to(&self, store: &mut Store, is_used: &mut bool, runs: &[Run], threads: &ThreadPool) {
        let newborns = &self.store.columns;
        if let Some(first) = runs.first().filter(|_| !*is_used) {
            *is_used = true;
            lasting(newborns.count()).for_each(|it| store.columns.redefine(it, newborns.word(it, first.from)));
        }
        store.columns.copy_runs(newborns, 0..self.newborns.len(), runs, threads);
    }

    pub fn clear(&mut self) {
        if self.newborns.len() > MOST_KEPT {
            self.store.release(ALL, true);
            *self = Self { store: std::mem::take(&mut self.store), ..Self::default() };
        }
        self.newborns.clear();
        self.parents.clear();
        self.overrides.clear();
        self.values.clear();
        self.origins.clear();
        self.confined.clear();
        self.stillborn.clear();
        self.stillborn_words.clear();
    }
}
