//! Keeps the arrays that have been made from tables, and makes them again only once one of those is touched.

use std::{collections::HashMap, sync::Arc};

use slotmap::{DefaultKey, SlotMap};
use smallvec::{SmallVec, smallvec};

use super::{CapturedValues, layout::Layout, reading::Reading};
use crate::{
    compile::{Kind, Path},
    ir::Array,
    script::{stack::Slot, vm::Vm},
};

/// One table, in one layout.
struct Snapshot {
    /// Keeps the table at its address.
    table: Slot,
    address: usize,
    /// That of the layout it was made in, or 0 if it has been touched since.
    revision: u64,
    /// By level. The first is the latest, and the others are reused once no kernel has them.
    arrays: Vec<Vec<Arc<Array>>>,
    /// The addresses of all the tables that it was made from.
    sources: Vec<usize>,
    words: usize,
    holders: usize,
}

#[derive(Default)]
pub struct Snapshots {
    all: SlotMap<DefaultKey, Snapshot>,
    /// By a table's address, the snapshots that were made from it.
    made_from: HashMap<usize, SmallVec<[DefaultKey; 2]>>,
    words: usize,
    /// The VM's `touched_at` when touches were last taken.
    checked_at: u64,
    new_sources: Vec<usize>,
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
        vm.stack.barrier.take_touched(|table| {
            self.made_from.get(&table).into_iter().flatten().for_each(|&key| self.all[key].revision = 0);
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
                sources: Vec::new(),
                words: 0,
                holders: 0,
            }),
        };
        self.all[key].holders += 1;
        holders.by_instance.insert(instance, key);
        holders.by_address.insert(address, key);
        Some(key)
    }

    fn make(&mut self, key: DefaultKey, layout: &mut Layout, table: &Slot, vm: &mut Vm) {
        let snapshot = &mut self.all[key];
        snapshot.revision = layout.revision;
        snapshot.arrays.resize_with(layout.levels.len(), Vec::new);
        let arrays = snapshot.arrays.iter_mut().zip(&layout.levels).map(|(pool, level)| unused(pool, level.width));
        self.words -= snapshot.words;
        self.new_sources.clear();
        let room = (vm.state.lock().limits.lua_memory / size_of::<u32>()).saturating_sub(self.words);
        let mut reading = Reading {
            arrays: arrays.collect(),
            rows: smallvec![0; layout.levels.len()],
            layout,
            strings: &vm.schema.strings,
            tables: &mut self.new_sources,
            room,
        };
        vm.stack.explore(table, |cursor| {
            cursor.keep(&snapshot.table);
            reading.read(cursor);
        });
        snapshot.words = room - reading.room;
        drop(reading);
        self.words += snapshot.words;
        self.take_new_sources(key);
    }

    /// Makes `new_sources` a snapshot's. They are often the same, or the same with a few more.
    fn take_new_sources(&mut self, key: DefaultKey) {
        let sources = &mut self.all[key].sources;
        let same = sources.iter().zip(&self.new_sources).take_while(|(old, new)| old == new).count();
        for table in sources.drain(same..) {
            let Some(keys) = self.made_from.get_mut(&table) else { continue };
            keys.iter().rposition(|&other| other == key).into_iter().for_each(|at| _ = keys.swap_remove(at));
            if keys.is_empty() {
                self.made_from.remove(&table);
            }
        }
        self.new_sources[same..].iter().for_each(|&table| self.made_from.entry(table).or_default().push(key));
        sources.extend_from_slice(&self.new_sources[same..]);
    }
}

/// An empty array that nothing else has, which becomes the first of its pool.
fn unused(pool: &mut Vec<Arc<Array>>, width: u32) -> &mut Array {
    let place = pool.iter().position(|array| Arc::strong_count(array) == 1).unwrap_or(pool.len());
    pool.resize_with(pool.len().max(place + 1), Arc::default);
    pool.swap(0, place);
    let array = Arc::get_mut(&mut pool[0]).expect("nothing else has it");
    array.words.clear();
    array.width = width;
    array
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
        if self.snapshots.all[key].revision != layout.revision {
            self.snapshots.make(key, layout, &table.found, vm);
        }
        for (level, pool) in layout.levels.iter().zip(&self.snapshots.all[key].arrays) {
            if !Arc::ptr_eq(&self.arrays[level.array], &pool[0]) {
                self.arrays[level.array] = pool[0].clone();
                self.version += 1;
            }
        }
    }

    pub(super) fn includes(&self, snapshot: Path, table: Path) -> bool {
        let key = self.layouts[self.layout_of(snapshot)].holders.current;
        let address = self.nodes[table as usize].raw.address().unwrap_or_default();
        self.snapshots.made_from.get(&address).is_some_and(|keys| keys.contains(&key))
    }
}
