//! Renames an emitter, along with the strings that ask for it.

use anyhow::{Context, Result, bail};

use super::{
    Address, Document, Entry, Literal, Node, Outline, Root,
    layout::{Content, Layout, Spacing},
    rewrite::change,
};

impl Outline {
    /// The strings that ask for an emitter by this name, each with its line.
    pub fn mentions_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a (Node, u32)> {
        self.mentions
            .iter()
            .filter(move |mention| mention.0.literal().as_ref().and_then(Literal::as_text) == Some(name))
    }

    /// The innermost effect that a place is written in.
    fn effect_round(&self, place: usize) -> Option<&Root> {
        let effects = self.roots.iter().filter(|rooted| matches!(rooted.root, Root::Effect(_)));
        let round = effects.filter(|effect| effect.node.span.contains(&place));
        round.max_by_key(|effect| effect.node.span.start).map(|effect| &effect.root)
    }
}

/// Writes the `name` of an emitter's table, or adds one.
pub fn set_name(layout: &mut Layout, emitter: &Node, name: &str) {
    match (emitter.field("name"), emitter.table()) {
        (Some(field), _) => change(layout, &field.value, &Literal::text(name)),
        (None, Some(table)) => {
            let lua = layout.lua(&Entry { name: Some("name".into()), value: Literal::text(name) });
            layout.insert(table, 0, Content::Lua(lua), Spacing::OwnLine);
        }
        (None, None) => {}
    }
}

impl Document {
    /// `taken` has the names of the effect's emitters.
    ///
    /// # Errors
    /// If the new name is empty or taken, or the script computes the old name.
    pub fn rename(&mut self, emitter: &Root, [old, new]: [&str; 2], taken: &[String]) -> Result<()> {
        let script = self.script().clone();
        let outline = &script.outline;
        let table = outline.node(&Address::of(emitter)).context("it is not written in this script")?;
        if new.is_empty() {
            bail!("an emitter needs a name");
        } else if taken.iter().any(|name| name == new) {
            bail!("another emitter is called '{new}'");
        } else if let Some(name) = table.field("name").filter(|name| name.value.literal().is_none()) {
            bail!("its name is computed, at line {}", name.line);
        }
        // A child effect in the same file has its own names, and may use this name too.
        let effect = outline.effect_of(emitter);
        let is_its = |mention: &&(Node, u32)| {
            outline.effect_round(mention.0.span.start).zip(effect.as_ref()).is_none_or(|(round, own)| round == own)
        };
        self.patch(format!("rename {old} to {new}"), |layout| {
            set_name(layout, table, new);
            outline.mentions_of(old).filter(is_its).for_each(|mention| change(layout, &mention.0, &Literal::text(new)));
        });
        Ok(())
    }
}
