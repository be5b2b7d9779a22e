//! The values that scripts see as `e.shared`.

use std::{collections::HashMap, sync::Arc};

use glam::DVec2;

use super::field::{Field, MOST_CHANNELS};
use crate::{Error, Limits, Value, diagnostic};

const MOST_NAMES: usize = 1024;
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum SharedValue {
    /// Nil if it isn't set.
    Data(Value),
    Field(Field),
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// A snapshot shares it.
    pub value: Arc<SharedValue>,
    /// The [`Shared::version`] in which a script's view of it last changed. A field's new numbers don't count.
    pub version: u64,
    bytes: usize,
    /// A preview only stands in for the host, so it gives way once the host has set the same name.
    is_the_hosts: bool,
}

/// A name keeps its place among the entries for as long as it is set.
#[derive(Default)]
pub struct Shared {
    pub entries: Vec<Entry>,
    pub version: u64,
    /// How often a name has been set that was not set.
    pub additions: u64,
    /// The place of each entry, by its name.
    places: HashMap<String, usize>,
}

impl Entry {
    pub fn is_set(&self) -> bool {
        *self.value != SharedValue::NIL
    }
}

impl SharedValue {
    const NIL: Self = Self::Data(Value::Nil);

    fn bytes(&self, limits: &Limits) -> Result<usize, Error> {
        match self {
            Self::Data(value) => value.shared_size(limits),
            Self::Field(field) => Ok(field.bytes()),
        }
    }
}

impl Shared {
    /// The place of a name's entry, if the name is set.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied().filter(|&place| self.entries[place].is_set())
    }

    pub fn set(&mut self, name: &str, value: SharedValue, by_host: bool, limits: &Limits) -> Result<(), Error> {
        if name.len() > LONGEST_NAME {
            return Err(Error::Invalid(format!("a shared value's name may be at most {LONGEST_NAME} bytes")));
        }
        let known = self.places.get(name).copied();
        let old = known.map(|place| &self.entries[place]);
        if old.map_or(value == SharedValue::NIL, |old| old.is_the_hosts && !by_host) {
            return Ok(());
        }
        let bytes = value.bytes(limits)?;
        let is_field = |value: &SharedValue| matches!(value, SharedValue::Field(_));
        let others =
            self.entries.iter().filter(|entry| entry.name != name && is_field(&entry.value) == is_field(&value));
        let (limit, field) =
            if is_field(&value) { (limits.field_bytes, "field") } else { (limits.shared_bytes, "shared") };
        if others.map(|entry| entry.bytes).sum::<usize>() + bytes > limit {
            let limit = diagnostic::bytes(limit);
            return Err(Error::Limit(format!("the shared values would pass the limit of {limit} ({field}_bytes)")));
        }
        let looks_the_same = old.is_some_and(|old| match (&*old.value, &value) {
            (SharedValue::Field(old), SharedValue::Field(new)) => old.channels() == new.channels(),
            (old, new) => old == new,
        });
        let place = known.map_or_else(|| self.add(name), Ok)?;
        self.version += u64::from(!looks_the_same);
        let entry = &mut self.entries[place];
        self.additions += u64::from(!entry.is_set() && !looks_the_same);
        entry.version = if looks_the_same { entry.version } else { self.version };
        entry.is_the_hosts = by_host && value != SharedValue::NIL;
        entry.bytes = bytes;
        entry.value = Arc::new(value);
        Ok(())
    }

    /// Gives a name a place, which may be that of one that is no longer set.
    fn add(&mut self, name: &str) -> Result<usize, Error> {
        let entry = Entry {
            name: name.to_owned(),
            value: Arc::new(SharedValue::NIL),
            version: 0,
            bytes: 0,
            is_the_hosts: false,
        };
        let place = match self.entries.iter().position(|entry| !entry.is_set()) {
            Some(free) => {
                self.places.retain(|_, place| *place != free);
                self.entries[free] = entry;
                free
            }
            None if self.entries.len() < MOST_NAMES => {
                self.entries.push(entry);
                self.entries.len() - 1
            }
            None => return Err(Error::Limit(format!("the shared values would pass the limit of {MOST_NAMES} names"))),
        };
        self.places.insert(name.to_owned(), place);
        Ok(place)
    }

    /// Goes back to a copy of the entries. Versions go on rising, so that every VM sees what has changed.
    pub(super) fn restore(&mut self, saved: &[Entry]) {
        for (place, entry) in self.entries.iter_mut().enumerate() {
            let unset = || Entry {
                name: String::new(),
                value: Arc::new(SharedValue::NIL),
                version: 0,
                bytes: 0,
                is_the_hosts: false,
            };
            if saved.get(place).map_or(entry.is_set(), |saved| !Arc::ptr_eq(&saved.value, &entry.value)) {
                self.version += 1;
                self.additions += 1;
                *entry = Entry { version: self.version, ..saved.get(place).cloned().unwrap_or_else(unset) };
            }
        }
        // A name that is set takes its place from any entry that once had the same name.
        self.places.clear();
        for is_set in [false, true] {
            let entries = self.entries.iter().enumerate().filter(|(_, entry)| entry.is_set() == is_set);
            self.places.extend(entries.map(|(place, entry)| (entry.name.clone(), place)));
        }
    }

    /// A field's numbers at a point, by its place among the entries. All are 0 if that is no longer a field.
    #[inline]
    pub fn sample(&self, place: usize, point: DVec2) -> [f32; MOST_CHANNELS] {
        match self.entries.get(place).map(|entry| &*entry.value) {
            Some(SharedValue::Field(field)) => field.sample(point),
            _ => [0.0; MOST_CHANNELS],
        }
    }

    pub fn shift(&mut self, by: DVec2) {
        for entry in self.entries.iter_mut().filter(|entry| matches!(*entry.value, SharedValue::Field(_))) {
            if let SharedValue::Field(field) = Arc::make_mut(&mut entry.value) {
                field.area = field.area.moved(by);
            }
        }
    }
}
