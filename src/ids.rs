//! The ids that a host holds.
//!
//! An id is a slot's number and version, so an id that has outlived its effect, instance or collider names nothing, even
//! once the slot is used again. Each runtime also flips its own pattern of bits in the version, so that an id which is
//! given to the wrong runtime names nothing there either.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use slotmap::{DefaultKey, Key, KeyData};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(DefaultKey);

        impl $name {
            /// The id as a number, which is never 0.
            pub fn to_bits(self) -> u64 {
                self.0.data().as_ffi()
            }

            /// The id that gave `bits`. Any other number makes an id that is safe to use but has no set meaning.
            pub fn from_bits(bits: u64) -> Self {
                Self(KeyData::from_ffi(bits).into())
            }
        }

        impl Id for $name {
            fn new(marked: DefaultKey) -> Self {
                Self(marked)
            }

            fn marked(self) -> DefaultKey {
                self.0
            }
        }
    };
}

id! {
    /// Names a loaded effect. It names nothing in another runtime, or once the effect is unloaded.
    EffectId
}
id! {
    /// Names an instance. It names nothing in another runtime, or once the instance is gone.
    InstanceId
}
id! {
    /// Names a collider. It names nothing in another runtime, or once the collider is removed.
    ColliderId
}

pub(crate) trait Id {
    fn new(marked: DefaultKey) -> Self;
    fn marked(self) -> DefaultKey;
}

/// Turns one runtime's keys into ids, and back.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Ids {
    /// Flips bits of a key's version, all but the lowest, which is always set.
    mark: u64,
}

impl Ids {
    pub fn new() -> Self {
        static RUNTIMES: AtomicU32 = AtomicU32::new(0);
        // Versions count up from the low bits, so runtimes count down from the high ones.
        Self { mark: u64::from(RUNTIMES.fetch_add(1, Relaxed).reverse_bits() & !1) << 32 }
    }

    pub fn id<I: Id>(self, key: DefaultKey) -> I {
        I::new(self.flip(key))
    }

    pub fn key(self, id: impl Id) -> DefaultKey {
        self.flip(id.marked())
    }

    fn flip(self, key: DefaultKey) -> DefaultKey {
        KeyData::from_ffi(key.data().as_ffi() ^ self.mark).into()
    }
}
