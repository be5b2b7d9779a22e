//! Corners of strips.

use glam::Vec2;

use super::*;

const CORNER: Vec2 = Vec2::new(128.3, 128.1);
const HALF_WIDTH: f32 = 12.0;
const LEG: f32 = 100.0;

/// A translucent beam with two straight legs, each of `density` segments. It turns by `turn` at the corner.
fn beam(turn: f32, density: u32, keys: &str) -> (String, [Vec2; 2]) {
    let ends = [Vec2::from_angle(0.3) * -LEG, Vec2::from_angle(0.3 + turn) * LEG];
    let [from, to] = ends.map(|end| format!("{{ {}, {} }}", end.x, end.y));
    // A node's place is along and across the beam, from its middle.
    let along = (ends[1] - ends[0]).normalize();
    let [x, y] = [along, along.perp()].map(|axis| -ends[0].midpoint(ends[1]).dot(axis));
    let script = format!(
        "return fx.beam {{ from = {from}, to = {to}, nodes = 1, spline = 'line', density = {density}, draw = 'ribbon',
          size = {}, blend = 'add', update = function(n) n.x, n.y = {x}, {y} end, {keys} }}",
        2.0 * HALF_WIDTH
    );
    (script, ends)
}

/// How far a pixel is from the beam's middle line. `None` near the beam's ends.
fn distance(x: u32, y: u32, ends: [Vec2; 2]) -> Option<f32> {
    let place = Vec2::new(x as f32, y as f32) + 0.5 - CORNER;
    let from_leg = |end: Vec2| place.distance(end * (place.dot(end) / (LEG * LEG)).clamp(0.0, 1.0));
    (place.length() < LEG - 20.0).then(|| from_leg(ends[0]).min(from_leg(ends[1])))
}

#[test]
fn a_corner_covers_each_of_its_pixels_once() {
    let mut host = Host::new();
    for degrees in [-150, -100, -60, 45, 89, 90, 91, 120, 150] {
        for density in [1, 7, 40] {
            let (script, ends) =
                beam((degrees as f32).to_radians(), density, "pixel = function() return 0.4, 0, 0 end");
            for (x, y, pixel) in host.render(&frame(&[(&script, CORNER.into())])).enumerate_pixels() {
                let wanted = match distance(x, y, ends) {
                    Some(distance) if distance < HALF_WIDTH - 1.5 => &[102][..],
                    Some(distance) if distance > 1.42 * HALF_WIDTH => &[0],
                    _ => &[0, 102],
                };
                assert!(wanted.contains(&pixel[0]), "{degrees} degrees, density {density}: {pixel:?} at {x}, {y}");
            }
        }
    }
}

#[test]
fn a_texture_stays_centred_round_a_corner() {
    let mut host = Host::new();
    for degrees in [-140, 100] {
        let (script, ends) =
            beam((degrees as f32).to_radians(), 9, "pixel = function(s) return math.abs(2 * s.v - 1), 0, 0 end");
        for (x, y, pixel) in host.render(&frame(&[(&script, CORNER.into())])).enumerate_pixels() {
            if let Some(distance) = distance(x, y, ends).filter(|&distance| distance < HALF_WIDTH - 1.5) {
                let shown = f32::from(pixel[0]) / 255.0 * HALF_WIDTH;
                assert!((shown - distance).abs() < 0.7, "{degrees} degrees: {shown} for {distance} at {x}, {y}");
            }
        }
    }
}

#[test]
fn a_hairpin_has_no_hole_and_no_spike() {
    let mut host = Host::new();
    for degrees in [170, -176, 179] {
        let (script, ends) = beam((degrees as f32).to_radians(), 20, "pixel = function() return 0.4, 0, 0 end");
        for (x, y, pixel) in host.render(&frame(&[(&script, CORNER.into())])).enumerate_pixels() {
            let wanted = match distance(x, y, ends) {
                Some(distance) if distance < HALF_WIDTH - 1.5 => 102..=204,
                Some(distance) if distance > HALF_WIDTH + 0.5 => 0..=0,
                _ => 0..=204,
            };
            assert!(wanted.contains(&pixel[0]), "{degrees} degrees: {pixel:?} at {x}, {y}");
        }
    }
}
