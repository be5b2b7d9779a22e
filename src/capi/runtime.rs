//! Making, finding, advancing and destroying runtimes.

use std::{
    collections::{HashMap, VecDeque},
    ffi::c_char,
    mem::MaybeUninit,
    sync::{
        Arc, LazyLock, Mutex, TryLockError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::RwLock;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

use super::{
    arena::Arena,
    config::{self, moonspark_config},
    effects::Loading,
    frame::LentBatches,
    lifetimes::Lifetimes,
    opengl::Drawing,
    pointers::output,
    status::{
        Failure, Outcome, guard, invalid,
        moonspark_status::{self, *},
    },
};
use crate::{Config, Event, Frame, Image, Limits, Runtime, Shader, Snapshot, Texture};

/// Names a runtime, which loads effects, plays instances of them, and says what to draw.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_runtime {
    /// Never 0 for a real one.
    pub id: u64,
}

/// A runtime, with what the C interface keeps beside it.
pub(super) struct Host {
    pub runtime: Runtime,
    pub limits: Limits,
    /// By their ids.
    pub textures: HashMap<u64, Texture>,
    pub snapshots: HashMap<u64, Snapshot>,
    /// Taken from the runtime, but not yet polled.
    pub events: VecDeque<Event>,
    pub frame: Frame,
    pub lent: Lent,
    pub lent_images: Lifetimes<Image>,
    pub lent_shaders: Lifetimes<Shader>,
    /// Set from moonspark_gl_create to moonspark_gl_destroy.
    pub drawing: Option<Drawing>,
}

/// What was last given out by each function that gives out pointers.
#[derive(Default)]
pub(super) struct Lent {
    pub event: Arena,
    pub frame: Arena,
    pub batches: LentBatches,
    pub params: Arena,
    pub param_value: Arena,
    pub stats: Arena,
    pub effect_stats: Arena,
    pub emitter: Arena,
    pub warning: Arena,
}

struct Entry {
    /// The standard `Mutex`, because its poisoning is what retires a runtime that has panicked.
    host: Mutex<Host>,
    /// This is for any thread at any time.
    loading: Loading,
}

impl Entry {
    fn new(config: Config) -> Self {
        let limits = config.limits.clone();
        let runtime = Runtime::new(config);
        let loading = Loading::new(runtime.loader());
        let host = Host {
            runtime,
            limits,
            textures: HashMap::new(),
            snapshots: HashMap::new(),
            events: VecDeque::new(),
            frame: Frame::new(),
            lent: Lent::default(),
            lent_images: Lifetimes::default(),
            lent_shaders: Lifetimes::default(),
            drawing: None,
        };
        Self { host: Mutex::new(host), loading }
    }
}

type Hosts = SlotMap<DefaultKey, Arc<Entry>>;

/// An id that no other texture, snapshot or prepared effect has had, in any runtime.
pub(super) fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

static HOSTS: LazyLock<RwLock<Hosts>> = LazyLock::new(RwLock::default);

impl moonspark_runtime {
    fn key(self) -> DefaultKey {
        KeyData::from_ffi(self.id).into()
    }

    fn entry(self) -> Outcome<Arc<Entry>> {
        HOSTS.read().get(self.key()).cloned().ok_or_else(gone)
    }

    pub(super) fn loading<T>(self, body: impl FnOnce(&Loading) -> Outcome<T>) -> Outcome<T> {
        body(&self.entry()?.loading)
    }

    pub(super) fn with(self, body: impl FnOnce(&mut Host) -> Outcome) -> Outcome {
        let entry = self.entry()?;
        match entry.host.try_lock() {
            Ok(mut host) => body(&mut host),
            Err(TryLockError::WouldBlock) => Err(busy()),
            Err(TryLockError::Poisoned(_)) => {
                Err(Failure(MOONSPARK_INTERNAL, "the runtime was stopped by an earlier bug in Moonspark".into()))
            }
        }
    }

    /// The whole of an exported function that is one call of the Rust interface.
    pub(super) fn try_call(self, body: impl FnOnce(&mut Runtime) -> Result<(), crate::Error>) -> moonspark_status {
        guard(|| self.with(|host| Ok(body(&mut host.runtime)?)))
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
        #[cfg(windows)]
        super::pinning::pin_library();
        let entry = Entry::new(config);
        handle.id = HOSTS.write().insert(Arc::new(entry)).data().as_ffi();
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

/// Reloads what has changed, then runs the fixed steps that bring the effects up to `dt` seconds later, or at most
/// 0.25 s. A `dt` of 0 only reloads, prewarms, and makes new instances show. A script's fault is an event, not a failure
/// of this call.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_update(runtime: moonspark_runtime, dt: f64) -> moonspark_status {
    runtime.call(|runtime| runtime.update(dt))
}

/// Reloads what has changed, then runs exactly one step, for a host with a fixed step of its own.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_step(runtime: moonspark_runtime) -> moonspark_status {
    runtime.call(Runtime::step)
}

fn set_budget(runtime: moonspark_runtime, seconds: f64, set: fn(&mut Runtime, Option<Duration>)) -> moonspark_status {
    if seconds.is_nan() || seconds < 0.0 {
        return guard(|| Err(invalid(format!("a budget must be 0 or more, not {seconds}"))));
    }
    runtime.call(|runtime| set(runtime, Duration::try_from_secs_f64(seconds).ok()))
}

/// Bounds the seconds that one update spends on its steps after the first. Past that, the effects that cost most sit
/// out the rest of the update and so run slow, while the others keep exact time. The default is 0.016, and INFINITY is no
/// bound.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_update_budget(runtime: moonspark_runtime, seconds: f64) -> moonspark_status {
    set_budget(runtime, seconds, Runtime::set_update_budget)
}

/// Bounds the seconds that one update or step spends on prewarming and on late starts. Each such instance appears once
/// it has had its turn; or with INFINITY, in its first update. Until this is called, an update has 0.004, and
/// moonspark_step has no bound.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_prewarm_budget(runtime: moonspark_runtime, seconds: f64) -> moonspark_status {
    set_budget(runtime, seconds, Runtime::set_prewarm_budget)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::{super::status::moonspark_last_error, *};

    #[test]
    fn a_panic_becomes_a_code_and_retires_its_runtime() {
        let runtime =
            moonspark_runtime { id: HOSTS.write().insert(Arc::new(Entry::new(Config::default()))).data().as_ffi() };
        assert_eq!(runtime.call(|_| panic!("out of cheese")), MOONSPARK_INTERNAL);
        // SAFETY: the message lasts until this thread's next failed call.
        assert_eq!(unsafe { CStr::from_ptr(moonspark_last_error()) }, c"a bug in Moonspark: out of cheese");
        assert_eq!(moonspark_step(runtime), MOONSPARK_INTERNAL);
        assert_eq!(moonspark_destroy(runtime), MOONSPARK_OK);
    }
}
