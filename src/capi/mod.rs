//! The C interface, written over the public Rust API.
//!
//! `moonspark.h` is generated from the `pub` items here, so their names are C's and their doc comments are the
//! header's. The text at its top, in `cbindgen.toml`, states the rules for pointers that the `unsafe` blocks rely on.

#![allow(unsafe_code, non_camel_case_types, clippy::upper_case_acronyms)]

mod arena;
mod config;
mod lifetimes;
#[cfg(windows)]
mod pinning;
mod pointers;

// The header lists functions in this order, and the blank lines keep rustfmt from sorting it.
mod runtime;
mod status;

mod effects;
mod files;
mod instances;
mod params;
#[rustfmt::skip]
mod setters;
mod textures;

mod colliders;
mod world;

mod events;
mod value;

mod opengl;

mod frame;
mod logging;
mod snapshots;
mod stats;
mod thread_callbacks;
