//! The built-in textures: white shapes that fill their quad.

use std::sync::{Arc, LazyLock, OnceLock};

use super::{Image, Pixels};
use crate::random;

pub const BUILTIN_NAMES: [&str; 8] = ["dot", "glow", "disc", "square", "ring", "star", "smoke", "line"];

/// A built-in by name. Each is made once, so effects that use the same one batch together.
pub fn builtin(name: &str) -> Option<&'static Arc<Image>> {
    static IMAGES: [OnceLock<Arc<Image>>; 8] = [const { OnceLock::new() }; 8];
    let index = BUILTIN_NAMES.iter().position(|known| *known == name)?;
    Some(IMAGES[index].get_or_init(|| match name {
        "dot" => paint(64, 64, |x, y| fade(0.1, 1.0, x.hypot(y))),
        "glow" => paint(128, 128, |x, y| fade(0.3, 1.0, x.hypot(y)) / (1.0 + 22.0 * (x * x + y * y))),
        "disc" => paint(128, 128, |x, y| (1.0 - x.hypot(y)) * 64.0 + 0.5),
        "square" => paint(8, 8, |_, _| 1.0),
        "ring" => paint(128, 128, |x, y| fade(0.02, 0.2, (x.hypot(y) - 0.8).abs())),
        "star" => paint(128, 128, star),
        "smoke" => paint(128, 128, smoke),
        // Stored less long than it is drawn: a streak squeezed to a speck would otherwise be sampled from a level too
        // small to have soft edges.
        _ => paint(32, 16, |x, y| fade(0.6, 1.0, x.abs()) * fade(0.25, 1.05, y.abs())),
    }))
}

/// A built-in's height for a width of 1.
pub fn builtin_height(name: &str) -> f32 {
    if name == "line" { 1.0 / 8.0 } else { 1.0 }
}

/// A strip's default texture: even along its length, soft across it.
pub fn band() -> &'static Arc<Image> {
    static BAND: LazyLock<Arc<Image>> = LazyLock::new(|| paint(4, 64, |_, y| fade(0.15, 1.0, y.abs())));
    &BAND
}

/// A white image whose alpha is a function of x and y, each from −1 to 1.
fn paint(width: u32, height: u32, alpha: fn(f32, f32) -> f32) -> Arc<Image> {
    let centred = |at: u32, side: u32| (2 * at + 1) as f32 / side as f32 - 1.0;
    let pixel = |x, y| [255, 255, 255, (alpha(centred(x, width), centred(y, height)) * 255.0).round() as u8].into();
    Arc::new(Image::whole(Pixels::from_fn(width, height, pixel)))
}

/// 1 up to `full`, easing to 0 at `gone`.
fn fade(full: f32, gone: f32, at: f32) -> f32 {
    let t = ((gone - at) / (gone - full)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn star(x: f32, y: f32) -> f32 {
    let ray =
        |along: f32, across: f32| fade(0.0, 1.0, along.abs()) * fade(0.0, 0.17 - 0.13 * along.abs(), across.abs());
    ray(x, y).max(ray(y, x)) + 0.6 * fade(0.0, 0.45, x.hypot(y))
}

fn smoke(x: f32, y: f32) -> f32 {
    let octave = |scale: f32| {
        let at = [x * scale + 20.3, y * scale + 20.7, scale + 0.5];
        random::noise(at.map(|c| c as u32), at.map(f32::fract))
    };
    let billow = 0.55 * octave(1.7) + 0.3 * octave(3.9) + 0.15 * octave(8.3);
    fade(0.0, 0.9, x.hypot(y) - 0.3 * billow) * fade(0.7, 1.0, x.hypot(y)) * (0.85 + 0.5 * billow)
}
