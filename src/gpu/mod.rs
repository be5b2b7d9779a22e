//! Runs the same queues as the CPU's back ends do, in compute shaders. It knows no graphics API: a [`Device`] does.
//!
//! An emitter's particles stay on the device, in a [`Pool`]. The CPU can't know how many there are, so it gives a
//! bound, and the device does the rest of counting births. What `p:emit` asks for stays there too, as
//! [`Requests`](requests::Requests).
//!
//! The fixed code in `wgsl/` is a port of the CPU's. Each file that has a twin in `sim/particles/cpu/` has the twin's
//! name.

mod available;
mod context;
mod device;
mod drawing;
mod launch;
mod layout;
mod pool;
mod report;
mod requests;
mod residency;
mod shared;
mod sort;
mod source;
mod step;
mod tables;
mod timing;
mod transfer;

pub use self::{
    available::Available,
    context::Gpu,
    device::{Abilities, Command, Commands, Device, LAUNCH_WORDS, PassTimer, Readback, STORAGE_BINDINGS},
    drawing::PackingJob,
    pool::Pool,
    report::{Fault, FaultCause, Report},
    requests::{Calls, Demand},
    residency::{AwaitedReport, AwaitedReports, Blocker, CountChange, EmitLink, Residency},
    shared::{InstanceStep, MOST_BIRTHS, Mailbox, PackedSpan, THREADS},
    source::Role,
    step::{QueuedInstance, StepJob},
    transfer::{Arrival, Download},
};
