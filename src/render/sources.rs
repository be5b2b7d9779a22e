//! The WGSL of each module of shaders. The build script includes this file too, to translate them.

/// The sizes that `wgsl/draw.wgsl` and `wgsl/shaded.wgsl` are written for.
const SIZES: &str = "const MAX_REGIONS = 1024;\nconst UNIFORMS_WIDTH = 1024u;\n";
const SRGB: &str = include_str!("wgsl/srgb.wgsl");
const COMMON: &str = include_str!("wgsl/common.wgsl");

/// Sprites and strips that have no shader of their own.
pub fn plain() -> String {
    [SIZES, SRGB, COMMON, include_str!("wgsl/draw.wgsl")].concat()
}

/// `rule` defines `moonspark_pixel`.
pub fn shaded(rule: &str) -> String {
    [&plain(), include_str!("wgsl/shaded.wgsl"), rule].concat()
}

pub fn glow() -> String {
    [SRGB, COMMON, include_str!("wgsl/glow.wgsl")].concat()
}
