//! Generated from `src/runtime/instance.rs` by `MOONSPARK_BLESS=1 cargo test --all-features setters`. Don't edit it.

use super::{instances::{control, moonspark_instance}, runtime::moonspark_runtime, status::moonspark_status};

/// Says where the instance is now. It travels there in a straight line during the next update.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_move_to(runtime: moonspark_runtime, instance: moonspark_instance, x: f32, y: f32) -> moonspark_status {
    control(runtime, instance, &[x, y], |mut instance| instance.move_to([x, y]))
}

/// Puts the instance somewhere with no travel: no velocity, no births along the way and no ribbon across the gap.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_teleport(runtime: moonspark_runtime, instance: moonspark_instance, x: f32, y: f32) -> moonspark_status {
    control(runtime, instance, &[x, y], |mut instance| instance.teleport([x, y]))
}

/// Turns the instance to an angle in radians, by the shortest arc during the next update.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_rotation(runtime: moonspark_runtime, instance: moonspark_instance, radians: f32) -> moonspark_status {
    control(runtime, instance, &[radians], |mut instance| instance.set_rotation(radians))
}

/// Makes the instance `scale` times its own size.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_scale(runtime: moonspark_runtime, instance: moonspark_instance, scale: f32) -> moonspark_status {
    control(runtime, instance, &[scale], |mut instance| instance.set_scale(scale))
}

/// Mirrors the instance left to right, as when a character turns, or puts it back. A flip comes before the rotation.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_flip(runtime: moonspark_runtime, instance: moonspark_instance, is_flipped: bool) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_flip(is_flipped))
}

/// Makes the instance's steps `factor` times as long, from 0 to 16. At 0 it is paused.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_time_scale(runtime: moonspark_runtime, instance: moonspark_instance, factor: f32) -> moonspark_status {
    control(runtime, instance, &[factor], |mut instance| instance.set_time_scale(factor))
}

/// Moves the instance to a group, whose time scale then multiplies the instance's own. The default is group 0.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_group(runtime: moonspark_runtime, instance: moonspark_instance, group: u32) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_group(group))
}

/// At the limit on particles, the instance's births replace the oldest particles of instances with a lower
/// priority, where they would otherwise be dropped. The default is 0.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_priority(runtime: moonspark_runtime, instance: moonspark_instance, priority: i32) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_priority(priority))
}

/// Leaves the instance out of frames, or puts it back. It plays on meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_visible(runtime: moonspark_runtime, instance: moonspark_instance, is_visible: bool) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_visible(is_visible))
}

/// Gives the instance batches of its own, so that the host can sort it among its own sprites.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_drawn_alone(runtime: moonspark_runtime, instance: moonspark_instance, is_alone: bool) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_drawn_alone(is_alone))
}

/// Makes the instance pause while both its position and all that it draws are more than `margin` outside the view.
/// With no margin, it plays on wherever it is. A one-shot never pauses, and any other instance first plays out what
/// it emits only once. It also takes a step for each event, and every step once it has been stopped.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_paused_out_of_view(runtime: moonspark_runtime, instance: moonspark_instance, has_margin: bool, margin: f32) -> moonspark_status {
    control(runtime, instance, &[margin], |mut instance| instance.set_paused_out_of_view(has_margin.then_some(margin)))
}

/// Gives the script's `e.bounds` by two opposite corners.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_bounds(runtime: moonspark_runtime, instance: moonspark_instance, corner_x: f32, corner_y: f32, opposite_x: f32, opposite_y: f32) -> moonspark_status {
    control(runtime, instance, &[corner_x, corner_y, opposite_x, opposite_y], |mut instance| instance.set_bounds([corner_x, corner_y], [opposite_x, opposite_y]))
}

/// Sets the number that is added to the `layer` of each of the instance's emitters.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_layer_offset(runtime: moonspark_runtime, instance: moonspark_instance, offset: i32) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_layer_offset(offset))
}

/// Freezes the instance, or lets it go on. It is still drawn, and a move made while it is paused is a teleport.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_paused(runtime: moonspark_runtime, instance: moonspark_instance, paused: bool) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.set_paused(paused))
}

/// Ends the instance's emission, `tick` and events, after the events already sent. What is alive plays out, and then
/// the instance is reported as finished. An instance that has taken no step yet still gives its first burst.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_stop(runtime: moonspark_runtime, instance: moonspark_instance) -> moonspark_status {
    control(runtime, instance, &[], |mut instance| instance.stop())
}
