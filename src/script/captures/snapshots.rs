//! Keeps the arrays that have been made from tables, and reads a table again only once it has been touched.

use std::sync::Arc;

use foldhash::HashMap;
use slotmap::{DefaultKey, SlotMap};
use smallvec::{SmallVec, smallvec};

use super::{
    CapturedValues,
    layout::Layout,
    patch::{Change, Patch, Patching},
    reading::{Block, Reading, Sink, Spot},
    versions::Versions,
    visits::{Filling, Visits},
};
use crate::{
    compile::{Kind, Path, Step},
    script::{
        stack::{Slot, Touch},
        vm::Vm,
    },
};

/// Finding the place of a change takes about as long as reading this many words.
const WORDS_PER_CHANGE: usize = 8;

/// One table, in one layout.
struct Snapshot {
    /// Keeps the table at its address.
    table: Slot,
    address: usize,
    /// That of the layout it was made in, or 0 if it must be made again.
    revision: u64,
    /// By level.
    arrays: Vec<Versions>,
    visits: Visits,
    /// By visit.
    sources: Vec<Source>,
    /// The writes since the snapshot was last read, and the words that reading them again amounts to.
    changes: Vec<Change>,
    changed_words: usize,
    words: usize,
    holders: usize,
}

/// A table that a snapshot was made from, and its place in the list that [`Snapshots::made_from`] has for the table.
#[derive(Clone, Copy)]
struct Source {
    address: usize,
    place: usize,
}

#[derive(Default)]
pub struct Snapshots {
    all: SlotMap<DefaultKey, Snapshot>,
    /// By a table's address, the snapshots that were made from it, each with the number of a visit.
    made_from: HashMap<usize, SmallVec<[(DefaultKey, u32); 1]>>,
    words: usize,
    /// The VM's `touched_at` when touches were last taken.
    checked_at: u64,
    /// These two are scratch memory.
    new_sources: Vec<usize>,
    patch: Patch,
}

impl Snapshot {
    /// The most words that are worth patching.
    fn patching_room(&self) -> usize {
        self.words / 2
    }

    fn note(&mut self, change: Change) {
        let table_words = self.visits.all[change.visit as usize].words as usize;
        self.changed_words += WORDS_PER_CHANGE + if change.item.is_some() { 0 } else { table_words };
        if self.changed_words > self.patching_room() {
            self.revision = 0;
        } else {
            self.changes.push(change);
        }
    }
}

/// The snapshots of one layout. Instances whose state leads to the same table share one.
#[derive(Default)]
pub struct Holders {
    /// By an instance's serial number, or by 0 if the table is the same for all.
    by_instance: HashMap<u64, DefaultKey>,
    by_address: HashMap<usize, DefaultKey>,
    current: DefaultKey,
}

impl Snapshots {
    #[inline]
    pub fn take_touches(&mut self, vm: &Vm) {
        if std::mem::replace(&mut self.checked_at, vm.touched_at) == vm.touched_at {
            return;
        }
        vm.stack.barrier.take_touched(|Touch { table, item }| {
            for &(key, visit) in self.made_from.get(&table).into_iter().flatten() {
                self.all[key].note(Change { visit, item });
            }
        });
        if vm.stack.barrier.is_blind() {
            self.all.values_mut().for_each(|snapshot| snapshot.revision = 0);
        }
    }

    /// Takes an instance's snapshot from it. Gives that if it is now nobody's.
    fn let_go(&mut self, holders: &mut Holders, instance: u64) -> Option<DefaultKey> {
        let key = holders.by_instance.remove(&instance)?;
        self.all[key].holders -= 1;
        (self.all[key].holders == 0).then(|| holders.by_address.remove(&self.all[key].address))?
    }

    pub fn release(&mut self, holders: &mut Holders, instance: u64) {
        self.let_go(holders, instance).into_iter().for_each(|key| self.remove(key));
    }

    fn remove(&mut self, key: DefaultKey) {
        self.new_sources.clear();
        self.take_new_sources(key);
        self.words -= self.all.remove(key).map_or(0, |snapshot| snapshot.words);
    }

    /// The snapshot that an instance has of the table at `address`. It may be yet to be made.
    fn hold(&mut self, holders: &mut Holders, instance: u64, address: usize, vm: &Vm) -> Option<DefaultKey> {
        if let Some(&key) = holders.by_instance.get(&instance).filter(|&&key| self.all[key].address == address) {
            return Some(key);
        }
        let unused = self.let_go(holders, instance);
        let key = match (holders.by_address.get(&address), unused) {
            (Some(&shared), unused) => {
                unused.into_iter().for_each(|key| self.remove(key));
                shared
            }
            (None, Some(key)) => {
                self.all[key].address = address;
                self.all[key].revision = 0;
                key
            }
            (None, None) => self.all.insert(Snapshot {
                table: Slot::new(&vm.lua, false).ok()?,
                address,
                revision: 0,
                arrays: Vec::new(),
                visits: Visits::default(),
                sources: Vec::new(),
                changes: Vec::new(),
                changed_words: 0,
                words: 0,
                holders: 0,
            }),
        };
        self.all[key].holders += 1;
        holders.by_instance.insert(instance, key);
        holders.by_address.insert(address, key);
        Some(key)
    }

    fn is_made_from(&self, key: DefaultKey, address: usize) -> bool {
        self.made_from.get(&address).is_some_and(|visits| visits.iter().any(|visit| visit.0 == key))
    }

    /// Brings a snapshot up to date with its table and its layout.
    fn refresh(&mut self, key: DefaultKey, layout: &mut Layout, table: &Slot, vm: &mut Vm) {
        let is_patchable = self.all[key].revision == layout.revision;
        if is_patchable && self.all[key].changes.is_empty() {
            return;
        }
        let unreadable = (!vm.shared.is_complete()).then_some(vm.shared.address);
        if !(is_patchable && self.patch(key, layout, unreadable, vm)) {
            self.make(key, layout, table, unreadable, vm);
        }
        if unreadable.is_some_and(|shared| self.is_made_from(key, shared)) {
            match vm.complete_shared() {
                true => self.make(key, layout, table, None, vm),
                false => layout.series[0].kinds.add(Kind::Other),
            }
        }
        self.all[key].changes.clear();
        self.all[key].changed_words = 0;
    }

    fn make(&mut self, key: DefaultKey, layout: &mut Layout, table: &Slot, unreadable: Option<usize>, vm: &mut Vm) {
        let snapshot = &mut self.all[key];
        snapshot.revision = layout.revision;
        snapshot.arrays.resize_with(layout.levels.len(), Versions::default);
        snapshot.visits.reset(layout.series.len());
        self.words -= snapshot.words;
        self.new_sources.clear();
        let room = (vm.state.lock().limits.lua_memory / size_of::<u32>()).saturating_sub(self.words);
        let levels = snapshot.arrays.iter_mut().zip(&layout.levels);
        let sink = Filling {
            arrays: levels.map(|(versions, level)| versions.start_afresh(level.width)).collect(),
            rows: smallvec![0; layout.levels.len()],
            visits: &mut snapshot.visits,
            addresses: &mut self.new_sources,
            // No rule is compiled for a layout that has once been too large, so its tables needn't be read.
            room: Some(room).filter(|_| !layout.series[0].kinds.has(Kind::Other)),
        };
        let mut reading = Reading { layout, strings: &vm.schema.strings, unreadable, sink, tables: 0 };
        vm.stack.explore(table, |cursor| {
            cursor.keep(&snapshot.table);
            if reading.sink.reserve(0, 0, &Step::Items, Block { first: 0, count: 1 }) {
                reading.value(Spot::default(), cursor);
            }
        });
        let left = reading.sink.room;
        drop(reading);
        if left.is_none() {
            layout.series.iter_mut().for_each(|series| series.kinds.add(Kind::Other));
            snapshot.arrays.iter_mut().for_each(Versions::discard);
            snapshot.visits = Visits::default();
            self.new_sources = Vec::new();
        }
        snapshot.words = left.map_or(0, |left| room - left);
        self.words += snapshot.words;
        self.take_new_sources(key);
    }

    /// Reads only what has changed. False if the whole snapshot must be made again.
    fn patch(&mut self, key: DefaultKey, layout: &mut Layout, unreadable: Option<usize>, vm: &mut Vm) -> bool {
        let (snapshot, patch) = (&mut self.all[key], &mut self.patch);
        patch.words.resize_with(patch.words.len().max(layout.levels.len()), Vec::new);
        patch.words.iter_mut().for_each(Vec::clear);
        patch.addresses.clear();
        let room = Some(snapshot.patching_room());
        let widths = layout.levels.iter().map(|level| level.width).collect();
        let sink = Patching { patch, visits: &mut snapshot.visits, widths, room };
        let mut reading = Reading { layout, strings: &vm.schema.strings, unreadable, sink, tables: 0 };
        if !vm.stack.explore(&snapshot.table, |root| reading.patch(root, &mut snapshot.changes)) {
            return false;
        }
        drop(reading);
        snapshot.arrays.iter_mut().zip(&patch.words).for_each(|(versions, words)| versions.change(words));
        for number in 0..self.patch.addresses.len() {
            let (visit, address) = self.patch.addresses[number];
            let old = self.all[key].sources[visit as usize];
            if old.address != address {
                self.unlink(old);
                self.all[key].sources[visit as usize] = self.link(key, visit, address);
            }
        }
        true
    }

    /// Makes `new_sources` a snapshot's. They are often the same, or the same with a few more.
    fn take_new_sources(&mut self, key: DefaultKey) {
        let pairs = self.all[key].sources.iter().zip(&self.new_sources);
        let same = pairs.take_while(|(old, new)| old.address == **new).count();
        for visit in (same..self.all[key].sources.len()).rev() {
            self.unlink(self.all[key].sources[visit]);
        }
        self.all[key].sources.truncate(same);
        for visit in same..self.new_sources.len() {
            let source = self.link(key, visit as u32, self.new_sources[visit]);
            self.all[key].sources.push(source);
        }
    }

    fn link(&mut self, key: DefaultKey, visit: u32, address: usize) -> Source {
        let visits = self.made_from.entry(address).or_default();
        visits.push((key, visit));
        Source { address, place: visits.len() - 1 }
    }

    fn unlink(&mut self, Source { address, place }: Source) {
        let visits = self.made_from.get_mut(&address).expect("every source is linked");
        visits.swap_remove(place);
        if let Some(&(moved, visit)) = visits.get(place) {
            self.all[moved].sources[visit as usize].place = place;
        } else if visits.is_empty() {
            self.made_from.remove(&address);
        }
    }
}

impl CapturedValues {
    /// Makes the arrays of the snapshot at `path` those of what `table` is now.
    pub(super) fn take_snapshot(&mut self, path: Path, table: Path, vm: &mut Vm) {
        self.snapshots.take_touches(vm);
        let instance = self.nodes[path as usize].read_at.instance;
        let layout = self.layout_of(path);
        let layout = &mut self.layouts[layout];
        let table = &self.nodes[table as usize];
        let address = table.raw.address().unwrap_or_default();
        let Some(key) = self.snapshots.hold(&mut layout.holders, instance, address, vm) else {
            return layout.series[0].kinds.add(Kind::Other);
        };
        layout.holders.current = key;
        self.snapshots.refresh(key, layout, &table.found, vm);
        for (level, versions) in layout.levels.iter().zip(&self.snapshots.all[key].arrays) {
            if !Arc::ptr_eq(&self.arrays[level.array], versions.latest()) {
                self.arrays[level.array] = versions.latest().clone();
                self.version += 1;
            }
        }
    }

    pub(super) fn includes(&self, snapshot: Path, table: Path) -> bool {
        let key = self.layouts[self.layout_of(snapshot)].holders.current;
        let address = self.nodes[table as usize].raw.address().unwrap_or_default();
        self.snapshots.is_made_from(key, address)
    }
}
