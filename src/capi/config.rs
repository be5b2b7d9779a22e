//! A runtime's settings.

use std::{ffi::c_char, mem::offset_of};

use super::{
    pointers::{array, options, text},
    status::Outcome,
};
use crate::Config;

/// A change to one limit on what scripts may use. An error for passing a limit gives its name.
///
/// In bytes: source_bytes, lua_memory, image_bytes, argument_bytes, shared_bytes, field_bytes.
/// In seconds: load_time, step_time, prewarm.
/// In screens: fill.
/// Counts: nesting, emitters, attrs, particles, image_side, loop_passes, queued_events, emit_calls,
/// prints_per_second, collider_segments.
#[repr(C)]
pub struct moonspark_limit {
    /// Which limit.
    pub name: *const c_char,
    /// From 0 to 1e15.
    pub value: f64,
}

/// Settings for a runtime. A field left at zero takes its default.
#[repr(C)]
pub struct moonspark_config {
    /// sizeof(moonspark_config).
    pub size: usize,
    /// The limits to change from their defaults.
    pub limits: *const moonspark_limit,
    /// How many there are.
    pub limit_count: usize,
    /// Steps in a second, from 1 to 10,000. Default 60.
    pub step_rate: f64,
    /// Threads that share out the work; 1 starts none. Default: one for each core, up to 8.
    pub threads: u32,
    /// A script's pixels in one of the host's units. It converts places and the frame, but not params or
    /// arguments. Default 1.
    pub pixels_per_unit: f32,
    /// Whether the host's y grows upward and its angles turn anticlockwise. Scripts see y-down either way.
    pub y_up: bool,
    /// Whether to use `seed`. Otherwise each run differs.
    pub has_seed: bool,
    /// Decides every random draw.
    pub seed: u64,
    /// Interprets compiled rules, so that no executable memory is asked for. That is slower, and gives the same
    /// particles.
    pub no_machine_code: bool,
}

/// # Safety
/// `given` and the pointers in it follow the header's rules.
pub(super) unsafe fn read(given: *const moonspark_config) -> Outcome<Config> {
    // SAFETY: the struct starts with its size, and zero is valid for each field.
    let given = unsafe { options(given, offset_of!(moonspark_config, seed) + size_of::<u64>(), "config") }?;
    let default = Config::default();
    let mut config = Config {
        step_rate: if given.step_rate == 0.0 { default.step_rate } else { given.step_rate },
        pixels_per_unit: if given.pixels_per_unit == 0.0 { default.pixels_per_unit } else { given.pixels_per_unit },
        threads: given.threads as usize,
        seed: given.has_seed.then_some(given.seed),
        y_up: given.y_up,
        machine_code: default.machine_code && !given.no_machine_code,
        ..default
    };
    // SAFETY: the host gives null or an array of that length.
    for limit in unsafe { array(given.limits, given.limit_count, "config->limits") }? {
        // SAFETY: the host gives null or a string.
        config.limits.set(unsafe { text(limit.name, "a limit's name") }?, limit.value)?;
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_built_for_the_first_header_keeps_the_default_for_later_fields() {
        let machine_code = |size: usize| {
            // SAFETY: zero is valid for each field.
            let given = moonspark_config { size, no_machine_code: true, ..unsafe { std::mem::zeroed() } };
            // SAFETY: the struct is at least as large as it says, and its one pointer is null.
            unsafe { read(&given) }.ok().map(|config| config.machine_code)
        };
        assert_eq!(machine_code(offset_of!(moonspark_config, no_machine_code)), Some(Config::default().machine_code));
        assert_eq!(machine_code(size_of::<moonspark_config>()), Some(false));
    }
}
