//! Where the newborns of all an emitter's instances spend their first step, sharing groups.

use std::ops::Range;

use glam::Vec2;

use crate::{
    compile::Names,
    effect::{EmitValue, Emitter, Key},
    ir::column::*,
    store::{SpanId, Store},
};

/// With more newborns than this in a step, the memory isn't kept for the next.
const MOST_KEPT: usize = 1 << 18;

/// The one span of its store.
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
    /// Seconds until its instance is at `position`, if it was placed by that.
    pub lead: f32,
    /// Its number in its burst or `emit` call.
    pub index: f32,
    /// Its piece of ribbon; or for a beam's node, its strand and how far along that it is.
    pub strand: f32,
    pub u: f32,
}

/// An instance with births in this step. They follow those of the one before.
#[derive(Clone, Copy)]
pub struct Parent {
    pub span: SpanId,
    pub count: usize,
    /// Decides the draws of its emitter's step.
    pub key: u64,
}

/// The `values` of one `emit` call.
pub struct Overrides {
    pub newborns: Range<usize>,
    /// A range of [`SpawnBuffer::values`].
    pub values: Range<usize>,
}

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
    /// Those that `spawn` killed, and for `on_death`, their words as it left them.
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

impl SpawnBuffer {
    pub fn new(emitter: &Emitter, names: &Names) -> Self {
        let mut store = Store::new(usual_words(emitter, names));
        store.add_span(ALL);
        Self {
            store,
            newborns: Vec::new(),
            parents: Vec::new(),
            overrides: Vec::new(),
            values: Vec::new(),
            origins: Vec::new(),
            confined: Vec::new(),
            stillborn: Vec::new(),
            stillborn_words: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        if self.newborns.len() > MOST_KEPT {
            self.store.release(ALL, true);
            self.newborns = Vec::new();
            self.overrides = Vec::new();
            self.values = Vec::new();
            self.origins = Vec::new();
            self.confined = Vec::new();
            self.stillborn_words = Vec::new();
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
