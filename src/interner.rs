//! Lets effects share what is costly to make and depends only on its key, such as machine code or a module's syntax.
//!
//! A value lasts only while something uses it. A reload therefore finds what the last version made, and an unloaded effect leaves
//! nothing behind.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    ops::Deref,
    sync::{Arc, LazyLock, Weak},
};

use foldhash::HashMap;
use parking_lot::Mutex;

/// By the hash of each key. Of two keys with the same hash, only the later is shared.
type Entries<K, V> = HashMap<u64, Weak<Interned<K, V>>>;

pub struct Interner<K: 'static, V: 'static>(LazyLock<Mutex<Entries<K, V>>>);

/// A value that others with the same key can find.
pub struct Interned<K: 'static, V: 'static> {
    key: K,
    value: V,
    hash: u64,
    interner: &'static Interner<K, V>,
}

impl<K: Hash + Eq, V> Interner<K, V> {
    pub const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    /// The value that is in use for `key`, or else what `make` gives. No lock is held while `make` runs.
    pub fn get_or_make<E>(
        &'static self,
        key: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<Arc<Interned<K, V>>, E> {
        let entries = self.0.lock();
        let hash = entries.hasher().hash_one(&key);
        let known = entries.get(&hash).and_then(Weak::upgrade);
        drop(entries);
        if let Some(known) = known.filter(|known| known.key == key) {
            return Ok(known);
        }
        let made = Arc::new(Interned { value: make()?, key, hash, interner: self });
        self.0.lock().insert(hash, Arc::downgrade(&made));
        Ok(made)
    }
}

impl<K, V> Deref for Interned<K, V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

impl<K, V> Drop for Interned<K, V> {
    fn drop(&mut self) {
        let mut entries = self.interner.0.lock();
        if entries.get(&self.hash).is_some_and(|entry| entry.strong_count() == 0) {
            entries.remove(&self.hash);
        }
        if entries.is_empty() {
            entries.shrink_to_fit();
        }
    }
}

/// A key that stands for a large value, in a few bytes for each of that value's parts.
#[derive(PartialEq, Eq, Hash)]
pub struct Encoding(Vec<u8>);

impl Encoding {
    /// Two values have the same encoding only if they give a hasher the same data.
    pub fn of(value: &impl Hash) -> Self {
        let mut encoding = Self(Vec::with_capacity(4096));
        value.hash(&mut encoding);
        Self(encoding.0[..].into())
    }
}

/// Keeps all that it is given. A number takes a byte for each 7 of its bits.
impl Hasher for Encoding {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn write_usize(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn write_u32(&mut self, number: u32) {
        self.write_usize(number as usize);
    }

    fn finish(&self) -> u64 {
        unreachable!("an encoding is compared whole")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_shared_while_it_is_in_use_and_a_failure_is_not_kept() {
        static NUMBERS: Interner<&str, u32> = Interner::new();
        let get = |key, number: Option<u32>| NUMBERS.get_or_make(key, || number.ok_or(()));
        assert!(get("a", None).is_err());
        let held = [("a", 1), ("a", 2), ("b", 3)].map(|(key, number)| get(key, Some(number)).unwrap());
        assert_eq!(held.each_ref().map(|number| ***number), [1, 1, 3]);
        drop(held);
        assert!(NUMBERS.0.lock().is_empty());
        assert_eq!(**get("a", Some(4)).unwrap(), 4);
    }
}
