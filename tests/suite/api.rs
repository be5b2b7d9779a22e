//! The parts of the Rust API that no test of a feature reaches, and a check that every public item has a test.

mod coverage;
mod descriptions;
mod frames;
mod sources;
mod traits;
mod values;
