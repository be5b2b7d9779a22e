//! Comparing two ways to the same particles, which may round differently.

use moonspark::{Event, Frame, Runtime, Sprite};

use super::Row;

/// With this rule, which changes nothing, particles are stepped.
pub const STEPPED: &str = "update = function() end";

fn near(a: f64, b: f64, tolerance: f64) -> bool {
    a == b || (a - b).abs() <= tolerance * (1.0 + 0.02 * b.abs())
}

#[track_caller]
pub fn assert_same_particles(got: &[Row], wanted: &[Row], what: &str) {
    let names = |rows: &[Row]| rows.iter().map(|row| (row.emitter.clone(), row.id)).collect::<Vec<_>>();
    assert_eq!(names(got), names(wanted), "{what}");
    for (got, wanted) in got.iter().zip(wanted) {
        assert!(
            wanted.values.iter().all(|(name, &value)| near(got[name], value, 5e-3)),
            "{what}: {got:?}, not {wanted:?}"
        );
    }
}

#[track_caller]
pub fn assert_same_sprite(got: &Sprite, wanted: &Sprite, what: &str) {
    let numbers =
        |s: &Sprite| [s.position[0], s.position[1], s.size[0], s.size[1], s.rotation, s.intensity, s.region as f32];
    let placed = numbers(got).into_iter().zip(numbers(wanted)).all(|(a, b)| near(a.into(), b.into(), 5e-3));
    let colored = got.color.iter().zip(wanted.color).all(|(a, b)| a.abs_diff(b) <= 1);
    assert!(placed && colored, "{what}: {got:?}, not {wanted:?}");
}

pub fn frame_at(runtime: &Runtime, blend: f32) -> Frame {
    let mut frame = Frame::new();
    runtime.write_frame_at(&mut frame, blend);
    frame
}

/// Events with their ids cut to the bits that don't tell one runtime from another.
pub fn comparable(events: &[Event]) -> Vec<String> {
    let slot = |id: &moonspark::InstanceId| id.to_bits() as u32;
    let words = |event: &Event| match event {
        Event::Finished { instance, .. } => format!("{} finished", slot(instance)),
        Event::Signal { instance, name, args, step, .. } => {
            format!("{} sent {name} {args:?} in {step}", slot(instance))
        }
        Event::Error { instance, error, .. } => format!("{:?} failed: {error}", instance.as_ref().map(slot)),
        _ => "reloaded".into(),
    };
    events.iter().map(words).collect()
}
