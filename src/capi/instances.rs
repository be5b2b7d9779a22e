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
use crate::{Instance, InstanceId, Mask, Play};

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
    /// The script's e.bounds, as x and y of two opposite corners. Default 0, 0 to 1280, 720 pixels.
    pub bounds: [f32; 4],
    /// Added to every emitter's layer.
    pub layer_offset: i32,
    /// Whether to use `seed`. Otherwise each instance differs.
    pub has_seed: bool,
    /// Fixes its random draws.
    pub seed: u64,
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

/// The whole of an exported function whose only arguments to check are `numbers`.
fn control(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    numbers: &[f32],
    body: impl FnOnce(Instance<'_>),
) -> moonspark_status {
    guard(|| match numbers.iter().find(|number| !number.is_finite()) {
        Some(number) => Err(invalid(format!("{number} is not a finite number"))),
        None => runtime.with(|host| host.instance(instance).map(body)),
    })
}

/// Starts an instance at `x`, `y`. It appears after the next step, so params set before then are the ones that it
/// starts with. `options` and `instance` may be NULL.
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

/// Says where an instance is now. It travels there in a straight line during the next update.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_move_to(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    x: f32,
    y: f32,
) -> moonspark_status {
    control(runtime, instance, &[x, y], |mut instance| instance.move_to([x, y]))
}

/// Puts an instance somewhere with no travel: no velocity, no births on the way and no ribbon across the gap.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_teleport(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    x: f32,
    y: f32,
) -> moonspark_status {
    control(runtime, instance, &[x, y], |mut instance| instance.teleport([x, y]))
}

/// Turns an instance to an angle, by the shortest arc during the next update.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_rotation(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    radians: f32,
) -> moonspark_status {
    control(runtime, instance, &[radians], |mut instance| instance.set_rotation(radians))
}

/// Makes an instance `scale` times its own size.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_scale(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    scale: f32,
) -> moonspark_status {
    control(runtime, instance, &[scale], |mut instance| instance.set_scale(scale))
}

/// Mirrors an instance left to right, as when a character turns, or puts it back. That comes before its rotation.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_flip(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    flipped: bool,
) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_flip(flipped))
}

/// Makes an instance's steps `factor` times as long, from 0 to 16. At 0 it is paused.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_time_scale(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    factor: f32,
) -> moonspark_status {
    guard(|| runtime.with(|host| Ok(host.instance(instance)?.set_time_scale(factor)?)))
}

/// At the limit on particles, an instance's births replace the oldest of instances with a lower priority. Default 0.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_priority(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    priority: i32,
) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_priority(priority))
}

/// Leaves an instance out of frames, or puts it back. It plays on meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_visible(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    visible: bool,
) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_visible(visible))
}

/// Gives an instance batches of its own, which name it, for sorting among the host's sprites.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_drawn_alone(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    alone: bool,
) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_drawn_alone(alone))
}

/// If `pauses`, an instance waits while both its position and all that it draws are more than `margin` outside the view.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_paused_out_of_view(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    pauses: bool,
    margin: f32,
) -> moonspark_status {
    control(runtime, instance, &[margin], |mut instance| instance.set_paused_out_of_view(pauses.then_some(margin)))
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

/// Gives the script's e.bounds by two opposite corners.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_bounds(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    x1: f32,
    y1: f32,
    x2: f32,
    y2: f32,
) -> moonspark_status {
    control(runtime, instance, &[x1, y1, x2, y2], |mut instance| instance.set_bounds([x1, y1], [x2, y2]))
}

/// Sets what is added to the layer of each of an instance's emitters.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_layer_offset(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    offset: i32,
) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_layer_offset(offset))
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

/// Freezes an instance, or lets it go on. It is still drawn.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_paused(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    paused: bool,
) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_paused(paused))
}

/// Ends an instance's emission. What is alive plays out, and then it is reported as finished.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_stop(runtime: moonspark_runtime, instance: moonspark_instance) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.stop())
}

/// Takes an instance away at once, with its particles and with no report.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_remove(runtime: moonspark_runtime, instance: moonspark_instance) -> moonspark_status {
    control(runtime, instance, &[], |instance| instance.remove())
}
