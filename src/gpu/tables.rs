//! Large things that kernels read and that seldom change: a script's lists, regions, colliders and fields. Each is
//! uploaded once.

use std::{any::Any, collections::HashMap, sync::Arc};

use super::{context::Gpu, device::Buffer, shared::LevelView};
use crate::{
    effect::Region,
    level::{Level, SharedValue, packed::PackedField},
    words::SharedStruct,
};

/// Words that may be left over from what is no longer read.
const SLACK: usize = 1 << 16;

#[derive(Default)]
pub struct Tables {
    pub buffer: Option<Buffer>,
    end: usize,
    /// By the address of what each was made from.
    known: HashMap<usize, Table>,
}

struct Table {
    start: u32,
    words: usize,
    is_read: bool,
    /// Keeps that address from being given to something else.
    _source: Box<dyn Any + Send>,
}

impl Tables {
    /// Starts afresh if most of it has not been read since the last call.
    pub fn tidy(&mut self) {
        let read =
            self.known.values_mut().filter_map(|table| std::mem::take(&mut table.is_read).then_some(table.words));
        let read: usize = read.sum();
        if read > 0 && self.end > 2 * read + SLACK {
            self.known.clear();
            self.end = 0;
        }
    }
}

impl Gpu {
    /// Where the words that `make` makes of something are among the tables. `None` if there is no room for them.
    pub(super) fn table<T: ?Sized + Send + Sync + 'static>(
        &mut self,
        source: &Arc<T>,
        make: impl FnOnce() -> Vec<u32>,
    ) -> Option<u32> {
        let address = Arc::as_ptr(source).addr();
        if let Some(table) = self.tables.known.get_mut(&address) {
            table.is_read = true;
            return Some(table.start);
        }
        let words = make();
        let start = self.tables.end;
        let old = self.tables.buffer.clone();
        let buffer = self.enlarge(&mut old.clone(), start + words.len())?;
        if let Some(old) = old.filter(|old| old.words < buffer.words) {
            self.copy(&old, 0..start, &buffer, 0);
        }
        let table = Table { start: start as u32, words: words.len(), is_read: true, _source: Box::new(source.clone()) };
        self.tables.end += words.len();
        self.tables.known.insert(address, table);
        self.write(&buffer, start, words);
        self.tables.buffer = Some(buffer);
        Some(start as u32)
    }

    pub(super) fn region(&mut self, region: &Region) -> Option<u32> {
        match region {
            Region::Mask(mask) => self.table(mask.identity(), || mask.pack()),
            Region::Polygon(polygon) => self.table(polygon, || polygon.pack()),
        }
    }

    /// Uploads a [`LevelView`], and gives where it is.
    pub(super) fn level(&mut self, Level { colliders, shared }: &Level, has_fields: bool) -> Option<u32> {
        let mut fields = Vec::new();
        for entry in shared.entries.iter().filter(|_| has_fields) {
            let packed = match &*entry.value {
                SharedValue::Field(field) => {
                    field.packed(self.table(field.values(), || bytemuck::cast_slice(field.values()).to_vec())?)
                }
                SharedValue::Data(_) => PackedField::default(),
            };
            packed.write(&mut fields);
        }
        let view = LevelView {
            colliders: self.table(&colliders.version, || colliders.pack())?,
            placement: self.upload(|words| colliders.placement().write(words)),
            has_movers: colliders.has_movers,
            appeared_least: colliders.appeared.min.as_vec2(),
            appeared_greatest: colliders.appeared.max.as_vec2(),
            field_count: (fields.len() / PackedField::WORDS) as u32,
            fields: self.upload(|words| words.append(&mut fields)),
        };
        Some(self.upload(|words| view.write(words)))
    }
}
