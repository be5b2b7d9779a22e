//! A host that uses every public item of release 0.1.0. Frozen: see `../README.md`.

mod effects;
mod errors;
mod frames;
mod host;
mod instances;
mod rendering;
mod runtimes;
mod signatures;
mod sources;
mod traits;
mod values;
