//! Playing and controlling instances.

use std::{
    ffi::c_char,
    mem::{MaybeUninit, offset_of},
};

use super::{
    effects::moonspark_effect,
    pointers::{self, output, pixels, text},
    runtime::{Host, moonspark_runtime},
    status::{Failure, Outcome, guard, invalid, moonspark_status},
};
use crate::{Error, Instance, InstanceId, Mask, Play, Runtime};

/// Names one playing of an effect within its runtime.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_instance {
    /// Never 0 for a real one.
    pub id: u64,
}

/// How an instance starts. A field left at zero takes its default.
#[repr(C)]
pub struct moonspark_play_options {
    /// sizeof(moonspark_play_options).
    pub size: usize,
    /// In radians.
    pub rotation: f32,
    /// Default 1.
    pub scale: f32,
    /// The script's e.bounds, as x and y of two opposite corners. By default, those of moonspark_set_default_bounds, or
    /// 0, 0 to 1280, 720 pixels.
    pub bounds: [f32; 4],
    /// Added to every emitter's layer.
    pub layer_offset: i32,
    /// Whether to use `seed`. Otherwise each instance differs.
    pub has_seed: bool,
    /// Fixes its random draws.
    pub seed: u64,
    /// Starts as if it had been playing for so many seconds, as moonspark_get_time counts them. It is simulated up to
    /// then as for prewarm, with no signals.
    pub time: f64,
    /// Its group, whose time scale multiplies its own.
    pub group: u32,
}

impl From<InstanceId> for moonspark_instance {
    fn from(instance: InstanceId) -> Self {
        Self { id: instance.to_bits() }
    }
}

impl Host {
    pub(super) fn instance(&mut self, instance: moonspark_instance) -> Outcome<Instance<'_>> {
        let gone = || Failure(moonspark_status::MOONSPARK_STALE, "the instance is not playing".into());
        self.runtime.instance(InstanceId::from_bits(instance.id)).ok_or_else(gone)
    }
}

/// What a setter may return.
pub(super) trait Returned: Sized {
    fn into_result(self) -> Result<(), Error> {
        Ok(())
    }
}

impl Returned for () {}

impl Returned for Result<(), Error> {
    fn into_result(self) -> Self {
        self
    }
}

/// The whole of an exported function whose only arguments to check are `numbers`.
pub(super) fn control<R: Returned>(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    numbers: &[f32],
    body: impl FnOnce(Instance<'_>) -> R,
) -> moonspark_status {
    guard(|| match numbers.iter().find(|number| !number.is_finite()) {
        Some(number) => Err(invalid(format!("{number} is not a finite number"))),
        None => runtime.with(|host| Ok(body(host.instance(instance)?).into_result()?)),
    })
}

/// Starts an instance at `x`, `y`. It appears after the next update or step, so params set before then are the ones
/// that it starts with. `options` and `instance` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_play(
    runtime: moonspark_runtime,
    effect: moonspark_effect,
    x: f32,
    y: f32,
    options: *const moonspark_play_options,
    instance: Option<&mut MaybeUninit<moonspark_instance>>,
) -> moonspark_status {
    guard(|| {
        let mut unwanted = MaybeUninit::uninit();
        let instance = instance.unwrap_or(&mut unwanted).write(Default::default());
        let first_size = offset_of!(moonspark_play_options, seed) + size_of::<u64>();
        // SAFETY: the host gives null or options, which start with their size and are valid when zeroed.
        let options = unsafe { pointers::options(options, first_size, "options") }?;
        let mut play = Play::at([x, y]).rotation(options.rotation).layer_offset(options.layer_offset);
        play = play.group(options.group).time(options.time);
        if options.scale != 0.0 {
            play = play.scale(options.scale);
        }
        if options.bounds != [0.0; 4] {
            let [x1, y1, x2, y2] = options.bounds;
            play = play.bounds([x1, y1], [x2, y2]);
        }
        if options.has_seed {
            play = play.seed(options.seed);
        }
        runtime.with(|host| {
            *instance = host.runtime.play(effect.into(), play)?.into();
            Ok(())
        })
    })
}

/// The upright rectangle round all that an instance draws.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_extent {
    /// If it draws nothing, the corners are zero.
    pub is_empty: bool,
    /// The least x and y, and the greatest.
    pub min: [f32; 2],
    pub max: [f32; 2],
}

/// Finds what an instance covers now, whether or not it is visible or in view. That costs about as much as drawing it.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_get_extent(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    extent: Option<&mut MaybeUninit<moonspark_extent>>,
) -> moonspark_status {
    guard(|| {
        let extent = output(extent, Default::default(), "extent")?;
        runtime.with(|host| {
            let found = host.instance(instance)?.extent();
            let [min, max] = found.unwrap_or_default();
            *extent = moonspark_extent { is_empty: found.is_none(), min, max };
            Ok(())
        })
    })
}

/// Makes an emitter's births fall on the pixels whose alpha is above 0, centred on the instance, in place of its
/// shape. `rgba` is `width` * `height` * 4 bytes, in rows from the top.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_mask(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    emitter: *const c_char,
    width: u32,
    height: u32,
    rgba: *const u8,
) -> moonspark_status {
    guard(|| {
        // SAFETY: for each, the host gives null, or a string and that many pixels.
        let (rgba, emitter) = unsafe { (pixels(rgba, width, height)?, text(emitter, "emitter")?) };
        let mask = Mask::from_rgba(width, height, rgba)?;
        runtime.with(|host| Ok(host.instance(instance)?.set_mask(emitter, &mask)?))
    })
}

/// Like moonspark_set_mask, but each birth takes its pixel's colour, multiplied by the emitter's own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_mask_with_colors(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    emitter: *const c_char,
    width: u32,
    height: u32,
    rgba: *const u8,
) -> moonspark_status {
    guard(|| {
        // SAFETY: for each, the host gives null, or a string and that many pixels.
        let (rgba, emitter) = unsafe { (pixels(rgba, width, height)?, text(emitter, "emitter")?) };
        let mask = Mask::from_rgba(width, height, rgba)?.with_colors();
        runtime.with(|host| Ok(host.instance(instance)?.set_mask(emitter, &mask)?))
    })
}

/// Gives an emitter its own shape again, after moonspark_set_mask.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_clear_mask(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    emitter: *const c_char,
) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or a string.
        let emitter = unsafe { text(emitter, "emitter") }?;
        runtime.with(|host| Ok(host.instance(instance)?.clear_mask(emitter)?))
    })
}

/// Takes an instance away at once, with its particles and with no report.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_remove(runtime: moonspark_runtime, instance: moonspark_instance) -> moonspark_status {
    control(runtime, instance, &[], |instance| instance.remove())
}

/// Gives an instance's e.time: the seconds that it has run, prewarming included.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_get_time(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    seconds: Option<&mut MaybeUninit<f64>>,
) -> moonspark_status {
    guard(|| {
        let seconds = output(seconds, 0.0, "seconds")?;
        runtime.with(|host| host.instance(instance).map(|instance| *seconds = instance.time()))
    })
}

/// Takes all instances away at once, with no report, as for a change of level. The effects stay loaded.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_remove_all(runtime: moonspark_runtime) -> moonspark_status {
    runtime.call(Runtime::remove_all)
}

/// Takes a group's instances away at once, with no report.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_remove_group(runtime: moonspark_runtime, group: u32) -> moonspark_status {
    runtime.call(|runtime| runtime.remove_group(group))
}

/// Multiplies the time scales of a group's instances by `factor`, from 0 to 16, now and as more join it.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_group_time_scale(
    runtime: moonspark_runtime,
    group: u32,
    factor: f32,
) -> moonspark_status {
    runtime.try_call(|runtime| runtime.set_group_time_scale(group, factor))
}
