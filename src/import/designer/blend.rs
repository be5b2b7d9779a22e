//! OpenGL's blend factors, as a `blend` key.

use super::Settings;
use crate::import::{Import, lua, numbers::NumberFormat, quoted, script::Emitter};

/// Each by its number, and by its name with no underscores.
const FACTORS: [(f64, &str); 10] = [
    (0.0, "zero"),
    (1.0, "one"),
    (768.0, "srccolor"),
    (769.0, "oneminussrccolor"),
    (770.0, "srcalpha"),
    (771.0, "oneminussrcalpha"),
    (772.0, "dstalpha"),
    (773.0, "oneminusdstalpha"),
    (774.0, "dstcolor"),
    (775.0, "oneminusdstcolor"),
];

/// From a number, or a name such as `GL_SRC_ALPHA` or `sourceAlpha`.
fn factor(text: &str) -> Option<&'static str> {
    let name = text.to_lowercase().replace(['_', ' ', '-'], "").replace("source", "src").replace("destination", "dst");
    let name = name.trim_start_matches("gl");
    let parsed = NumberFormat::default().parse("", text).ok();
    FACTORS.into_iter().find(|&(number, known)| known == name || parsed == Some(number)).map(|(_, known)| known)
}

/// Says whether a particle's alpha counts. Both engines premultiply the texture by its own alpha, but leave the particle's
/// alpha to the blend factors.
pub fn add(settings: &Settings, emitter: &mut Emitter, import: &mut Import) -> bool {
    let source = settings.text("blendFuncSource").unwrap_or("one");
    let destination = settings.text("blendFuncDestination").unwrap_or("oneMinusSourceAlpha");
    let factors = factor(source).zip(factor(destination));
    let blend = match factors {
        Some(("one" | "srcalpha", "oneminussrcalpha")) => return true,
        // A screen's own alpha is 1.
        Some(("one" | "srcalpha" | "dstalpha", "one" | "dstalpha")) => "add",
        Some(("one" | "srcalpha", "oneminussrccolor") | ("oneminusdstcolor", "one")) => "screen",
        Some(("dstcolor", "oneminussrcalpha" | "zero") | ("zero", "srccolor")) => "multiply",
        Some(("dstcolor", "one")) => "light",
        _ => {
            let nearest = if matches!(factors, Some((_, "one"))) { "add" } else { "alpha" };
            let [source, destination] = [source, destination].map(quoted);
            import.warn(format!(
                "blendFuncSource {source} with blendFuncDestination {destination} can't be expressed, so the blend is '{nearest}'"
            ));
            nearest
        }
    };
    emitter.set("blend", lua::text(blend));
    factors.is_none_or(|(source, destination)| source.ends_with("srcalpha") || destination.ends_with("srcalpha"))
}
