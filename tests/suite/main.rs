//! Tests of the library and the command from outside. They are one program, so that they link once.

mod analytic;
mod batching;
#[cfg(feature = "capi")]
mod capi;
mod cli;
mod docs;
mod emission;
mod examples;
mod faults;
mod files;
mod gallery;
mod host;
mod language;
mod machine_code;
mod motion;
mod pixels;
mod player;
mod properties;
mod random_rules;
mod reference;
mod release;
mod reload;
mod rules;
mod sampling;
mod support;
