//! Tests of the library and the command from outside. They are one program, so that they link once.

mod analytic;
mod api;
mod atlases;
mod batching;
mod behaviors;
#[cfg(feature = "capi")]
mod capi;
mod changing_tables;
mod children;
mod cli;
mod collision;
mod docs;
mod drawing;
mod editor;
mod emission;
mod examples;
mod faults;
mod files;
mod fill;
mod gallery;
mod host;
mod import;
#[cfg(feature = "capi")]
mod install;
mod instances;
mod language;
mod look_keys;
#[cfg(feature = "capi")]
mod love;
mod machine_code;
mod motion;
mod neighbors;
mod on_gpu;
mod one_way;
mod params;
mod pixel_rules;
mod pixels;
mod player;
mod properties;
mod random_pixel_rules;
mod random_rules;
mod reference;
mod reload;
mod rules;
mod runaways;
mod sampling;
mod schedules;
mod shading;
mod shared;
mod snapshots;
mod steady;
mod support;
mod threads;
mod trails;
mod view;
