//! Going back to an earlier moment.

use std::mem::MaybeUninit;

use super::{
    pointers::output,
    runtime::{moonspark_runtime, new_id},
    status::{Failure, guard, moonspark_status},
};

/// Names a copy of all that a runtime was playing at one moment.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_snapshot {
    /// Never 0 for a real one.
    pub id: u64,
}

fn gone() -> Failure {
    Failure(moonspark_status::MOONSPARK_STALE, "the snapshot was destroyed or never created".into())
}

/// Copies all that plays: instances with their handles, particles and params, scripts' variables, colliders, shared
/// values and the time. It costs about as much as copying the particles and the variables.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_create_snapshot(
    runtime: moonspark_runtime,
    snapshot: Option<&mut MaybeUninit<moonspark_snapshot>>,
) -> moonspark_status {
    guard(|| {
        let snapshot = output(snapshot, Default::default(), "snapshot")?;
        runtime.with(|host| {
            snapshot.id = new_id();
            host.snapshots.insert(snapshot.id, host.runtime.snapshot());
            Ok(())
        })
    })
}

/// Goes back to a snapshot, which can be used again. The same calls then give the same particles, bit for bit, and the
/// same handles. If an effect that was playing has since been reloaded or unloaded, it fails and changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_restore(runtime: moonspark_runtime, snapshot: moonspark_snapshot) -> moonspark_status {
    guard(|| runtime.with(|host| Ok(host.runtime.restore(host.snapshots.get(&snapshot.id).ok_or_else(gone)?)?)))
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_destroy_snapshot(
    runtime: moonspark_runtime,
    snapshot: moonspark_snapshot,
) -> moonspark_status {
    guard(|| runtime.with(|host| host.snapshots.remove(&snapshot.id).map(drop).ok_or_else(gone)))
}
