//! One suite, which every back end must pass on every instruction set that the processor has.
//!
//! A GPU runs those tests that look at a store. It gives the CPU no reports, and rounds in its own way.

#[cfg(feature = "wgpu30")]
mod device;
mod gpu_accuracy;
mod launches;
mod loops;
mod operations;
mod programs;

use std::time::Duration;

use fearless_simd::{Fallback, Level};

use super::*;
use crate::{
    clock::{Activity, Budget},
    ir::{Program, column},
    store::Store,
};

struct Candidate {
    name: String,
    cpu: CpuBackend,
}

fn interpreters(threads: usize) -> Vec<Candidate> {
    let mut levels = vec![Level::Fallback(Fallback::new())];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    levels.push(Level::new());
    let candidate = |level| Candidate { name: format!("{level:?}"), cpu: CpuBackend::interpreting(level, threads) };
    levels.into_iter().map(candidate).collect()
}

/// They have no interpreter to fall back on, so a kernel that gets no machine code is a panic.
#[cfg(target_arch = "x86_64")]
fn compilers(threads: usize) -> Vec<Candidate> {
    let candidate = |x86: x86::X86, worth_unrolling| Candidate {
        name: format!("{x86:?}, unrolled after {worth_unrolling} groups"),
        cpu: CpuBackend {
            worth_unrolling,
            wide: x86.is_wide(),
            backends: vec![Box::new(x86)],
            ..CpuBackend::interpreting(Level::new(), threads)
        },
    };
    let mut candidates: Vec<_> = x86::X86::supported().into_iter().map(|x86| candidate(x86, usize::MAX)).collect();
    candidates.extend(x86::X86::supported().into_iter().filter(x86::X86::is_wide).map(|x86| candidate(x86, 0)));
    assert_eq!(candidates.is_empty(), Level::new().as_avx2().is_none());
    candidates
}

#[cfg(target_family = "wasm")]
fn compilers(threads: usize) -> Vec<Candidate> {
    moonspark_web_support::start_test();
    let candidate = |wasm: wasm::Wasm| Candidate {
        name: format!("{wasm:?}"),
        cpu: CpuBackend { backends: vec![Box::new(wasm)], ..CpuBackend::interpreting(Level::new(), threads) },
    };
    wasm::Wasm::supported().map(candidate).collect()
}

#[cfg(not(any(target_arch = "x86_64", target_family = "wasm")))]
fn compilers(_: usize) -> Vec<Candidate> {
    Vec::new()
}

fn candidates(threads: usize) -> impl Iterator<Item = Candidate> {
    interpreters(threads).into_iter().chain(compilers(threads))
}

/// Anything that can run a queue on a store.
trait Runner {
    fn name(&self) -> &str;
    fn run(&mut self, queue: &Queue, store: &mut Store);

    /// Whether its operations are only as precise as WGSL demands.
    fn is_gpu(&self) -> bool {
        false
    }
}

impl Runner for Candidate {
    fn name(&self) -> &str {
        &self.name
    }

    fn run(&mut self, queue: &Queue, store: &mut Store) {
        update(&self.cpu, queue, store);
    }
}

fn runners() -> impl Iterator<Item = Box<dyn Runner>> {
    let runners = candidates(1).map(|candidate| Box::new(candidate) as Box<dyn Runner>);
    #[cfg(feature = "wgpu30")]
    let runners = runners.chain([Box::new(device::OnDevice) as Box<dyn Runner>]);
    runners
}

/// A store with a span of each length, all of whose columns are 0.
fn store_of(lengths: &[usize], attrs: usize) -> Store {
    let mut store = Store::new(vec![0; column::FIRST_ATTR + attrs]);
    for (span, &length) in lengths.iter().enumerate() {
        store.add_span(span);
        store.grow(span, length);
    }
    store
}

/// A queue of every span of a store. `given` is called with each.
fn queue_of<const GIVEN: usize>(
    program: Program,
    mode: Mode,
    store: &Store,
    given: impl Fn(usize) -> [u32; GIVEN],
) -> Queue {
    let bindings = Bindings::fixed(Kernel::new(program, mode, GIVEN));
    let mut queue = Queue::default();
    (0..store.span_count()).for_each(|span| _ = queue.push(span, given(span), &bindings));
    queue
}

/// Gives what it reported.
fn update(cpu: &CpuBackend, queue: &Queue, store: &mut Store) -> LaunchMemory {
    let budget = &mut Budget::new(Duration::MAX, Activity::Stepping);
    let mut memory = LaunchMemory::default();
    cpu.update(queue, store, Launch { budget, is_scripted: true, most_reported: 0, oracle: None }, &mut memory)
        .unwrap();
    memory
}
