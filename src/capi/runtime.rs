//! Making, finding, advancing and destroying runtimes.

use std::{
    collections::VecDeque,
    ffi::c_char,
    mem::MaybeUninit,
    sync::{Arc, LazyLock, Mutex, TryLockError},
};

use parking_lot::RwLock;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

use super::{
    arena::Arena,
    config::{self, moonspark_config},
    pointers::output,
    status::{
        Failure, Outcome, guard,
        moonspark_status::{self, *},
    },
};
use crate::{Event, Frame, Limits, Memory, Runtime};

/// Names a runtime, which loads effects, plays instances of them, and says what to draw.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_runtime {
    /// Never 0 for a real one.
    pub id: u64,
}

/// A runtime, with what the C interface keeps beside it.
#[derive(Default)]
pub(super) struct Host {
    pub runtime: Runtime,
    pub limits: Limits,
    pub files: Arc<Memory>,
    /// Taken from the runtime, but not yet polled.
    pub events: VecDeque<Event>,
    pub frame: Frame,
    pub lent: Lent,
}

/// What was last given out by each function that gives out pointers.
#[derive(Default)]
pub(super) struct Lent {
    pub event: Arena,
    pub frame: Arena,
    pub params: Arena,
}

/// The standard `Mutex`, because its poisoning is what retires a runtime that has panicked.
type Hosts = SlotMap<DefaultKey, Arc<Mutex<Host>>>;

static HOSTS: LazyLock<RwLock<Hosts>> = LazyLock::new(RwLock::default);

impl moonspark_runtime {
    fn key(self) -> DefaultKey {
        KeyData::from_ffi(self.id).into()
    }

    pub(super) fn with(self, body: impl FnOnce(&mut Host) -> Outcome) -> Outcome {
        let host = HOSTS.read().get(self.key()).cloned().ok_or_else(gone)?;
        match host.try_lock() {
            Ok(mut host) => body(&mut host),
            Err(TryLockError::WouldBlock) => Err(busy()),
            Err(TryLockError::Poisoned(_)) => {
                Err(Failure(MOONSPARK_INTERNAL, "the runtime was stopped by an earlier bug in Moonspark".into()))
            }
        }
    }

    /// The whole of an exported function that can fail only for want of the runtime.
    pub(super) fn call(self, body: impl FnOnce(&mut Runtime)) -> moonspark_status {
        guard(|| {
            self.with(|host| {
                body(&mut host.runtime);
                Ok(())
            })
        })
    }
}

fn busy() -> Failure {
    Failure(MOONSPARK_BUSY, "the runtime is inside another call".into())
}

fn gone() -> Failure {
    Failure(MOONSPARK_STALE, "the runtime was destroyed or never created".into())
}

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Makes a runtime. `config` may be NULL. An unusable step_rate or pixels_per_unit is logged, and the default used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_create(
    config: *const moonspark_config,
    runtime: Option<&mut MaybeUninit<moonspark_runtime>>,
) -> moonspark_status {
    guard(|| {
        let handle = output(runtime, Default::default(), "runtime")?;
        // SAFETY: the host gives null or a config.
        let config = unsafe { config::read(config) }?;
        let host = Host {
            limits: config.limits.clone(),
            runtime: Runtime::new(config),
            files: Arc::default(),
            events: VecDeque::new(),
            frame: Frame::new(),
            lent: Lent::default(),
        };
        handle.id = HOSTS.write().insert(Arc::new(Mutex::new(host))).data().as_ffi();
        Ok(())
    })
}

/// Frees a runtime, its effects and instances, and all the memory that it has given out, and ends its threads.
/// The threads that watch files end with the last runtime that uses them.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_destroy(runtime: moonspark_runtime) -> moonspark_status {
    guard(|| {
        let mut hosts = HOSTS.write();
        // Each call that is under way holds a reference.
        if Arc::strong_count(hosts.get(runtime.key()).ok_or_else(gone)?) > 1 {
            return Err(busy());
        }
        let host = hosts.remove(runtime.key());
        // Ending its threads takes a while, and other runtimes need not wait.
        drop(hosts);
        drop(host);
        Ok(())
    })
}

/// Reloads what has changed, then runs the fixed steps that fit in `dt` seconds and carries the rest over.
/// It simulates at most 0.25 s. A `dt` of 0 only reloads. A script's fault is an event, not a failure of this call.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_update(runtime: moonspark_runtime, dt: f64) -> moonspark_status {
    runtime.call(|runtime| runtime.update(dt))
}

/// Reloads what has changed, then runs exactly one step, for a host with a fixed step of its own.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_step(runtime: moonspark_runtime) -> moonspark_status {
    runtime.call(Runtime::step)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::{super::status::moonspark_last_error, *};

    #[test]
    fn a_panic_becomes_a_code_and_retires_its_runtime() {
        let runtime = moonspark_runtime { id: HOSTS.write().insert(Arc::default()).data().as_ffi() };
        assert_eq!(runtime.call(|_| panic!("out of cheese")), MOONSPARK_INTERNAL);
        // SAFETY: the message lasts until this thread's next failed call.
        assert_eq!(unsafe { CStr::from_ptr(moonspark_last_error()) }, c"a bug in Moonspark: out of cheese");
        assert_eq!(moonspark_step(runtime), MOONSPARK_INTERNAL);
        assert_eq!(moonspark_destroy(runtime), MOONSPARK_OK);
    }
}
