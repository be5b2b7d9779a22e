//! The tests of the library that need no files, threads or GPU, as a program for a browser. `make test-web` runs it.

#![cfg(target_family = "wasm")]

#[macro_use]
extern crate moonspark_web_support;

mod analytic;
mod batching;
mod changing_tables;
mod collision;
mod faults;
mod host;
mod motion;
mod neighbors;
mod one_way;
mod rules;
mod runaways;
mod schedules;
mod shared;
#[allow(dead_code, reason = "the other tests use the rest")]
mod support;
mod trails;
