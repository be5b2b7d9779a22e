//! What can be added to a script, and the words that explain it.

pub mod behaviors;
pub mod definitions;
pub mod manual;
pub mod pictures;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use super::document::{Literal, Script};

/// The definitions for the Lua Language Server. The editor's help is taken from them.
pub const DEFINITIONS: &str = include_str!("../../script/lua/moonspark.d.lua");
/// The script of an effect that has nothing in it yet.
pub const EMPTY_EFFECT: &str = "return fx.effect {\n}\n";

/// An emitter, a beam or a canvas to start from.
pub struct Template {
    pub name: String,
    pub help: String,
    pub lua: String,
}

/// The first three are blank: an emitter, a beam and a canvas.
pub static TEMPLATES: LazyLock<Vec<Template>> = LazyLock::new(|| {
    let script = Script::new(include_str!("templates.lua"));
    let items = script.outline.returned.as_ref().and_then(|effect| effect.fields()).unwrap_or_default();
    let templates = items.iter().filter_map(|item| {
        let lines = script.text()[item.value.span.clone()].lines().map(|line| line.strip_prefix("  ").unwrap_or(line));
        Some(Template {
            name: item.value.field("name")?.value.literal().as_ref().and_then(Literal::as_text)?.into(),
            help: script.comment_above(item.start)?.into(),
            lua: lines.collect::<Vec<_>>().join("\n"),
        })
    });
    templates.collect()
});
