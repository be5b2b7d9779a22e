//! Adds, copies, moves and removes the items of a script's lists: its emitters, behaviors and colliders.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{
    Address, Document, Field, Invocation, IsBehavior, Literal, Node, Outline, Root, Script, Slot,
    layout::{Content, Layout, Spacing},
};

const KEYWORDS: &str =
    "and break do else elseif end false for function if in local nil not or repeat return then true until while";
/// The globals that a new local must not hide.
const GLOBALS: [&str; 5] = ["fx", "math", "require", "string", "table"];
const NOT_LISTED: &str = "it is not written in a list of this script";

/// The nearest thing to some text that Lua takes as a name.
pub fn lua_name(text: &str) -> String {
    let name: String = text.trim().chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect();
    let is_usable =
        name.starts_with(|first: char| !first.is_ascii_digit()) && !KEYWORDS.split(' ').any(|it| it == name);
    if is_usable { name } else { format!("_{name}") }
}

/// `name` if it is free, or else that name with the lowest number that makes it free.
pub fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit()).strip_suffix('_').unwrap_or(name);
    let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !is_taken(name)).expect("there is no end to the names")
}

impl Outline {
    fn listed(&self, slot: &Slot) -> Result<(&Node, &[Field])> {
        let table = self.node(&slot.table).and_then(Node::table).context(NOT_LISTED)?;
        Ok((table, table.fields().filter(|fields| slot.index < fields.len()).context(NOT_LISTED)?))
    }

    /// The index of the item that comes just before or after a slot's, if there is such an item of the same sort. A
    /// canvas lists both emitters and behaviors.
    pub fn neighbour(&self, slot: &Slot, is_later: bool, is_behavior: IsBehavior) -> Option<usize> {
        let table = self.node(&slot.table)?;
        let fields = Some(&table.fields()?[..self.movable_fields(table, is_behavior)])
            .filter(|fields| slot.index < fields.len())?;
        let is_in_effect = matches!(slot.table.root, Root::Effect(_));
        let sort = |field: &Field| field.name.is_none().then(|| is_in_effect || self.is_emitter(&field.value));
        let is_alike =
            |index: &usize| sort(&fields[*index]).is_some_and(|it| Some(it) == fields.get(slot.index).and_then(sort));
        if is_later { (slot.index + 1..fields.len()).find(is_alike) } else { (0..slot.index).rfind(is_alike) }
    }

    /// Whether a node makes an emitter, a beam or a canvas, or names a local that does.
    pub fn is_emitter(&self, node: &Node) -> bool {
        self.resolve(node).invocation().is_some_and(Invocation::is_emitter)
    }

    /// Where a new emitter goes in a table: after the last, or else before the behaviors, the events and the preview.
    fn index_for_emitter(&self, table: &Address) -> usize {
        let fields = self.fields(table);
        let is_in_effect = matches!(table.root, Root::Effect(_));
        let is_emitter = |field: &Field| field.name.is_none() && (is_in_effect || self.is_emitter(&field.value));
        let goes_later = |field: &Field| field.name.as_deref().is_none_or(|name| ["events", "preview"].contains(&name));
        let after_last = fields.iter().rposition(is_emitter).map(|last| last + 1);
        after_last.or(fields.iter().position(goes_later)).unwrap_or(fields.len())
    }

    fn has_emitter(&self, name: &str) -> bool {
        self.roots.iter().any(|rooted| matches!(&rooted.root, Root::Emitter(Some(own), _) if own == name))
    }
}

impl Document {
    /// The effect that the script returns. If the script returns a lone emitter, an effect is first put round it.
    pub fn effect(&mut self) -> Result<Address> {
        let script = self.script().clone();
        let outline = &script.outline;
        outline.first_statement.context("the script has a syntax error")?;
        if let Some(effect) = outline.returned_effect() {
            return Ok(Address::of(effect));
        }
        let Some(lone) = outline.returned.as_ref().filter(|node| outline.is_emitter(node)) else {
            bail!("a function makes this effect, so the script has no list of emitters to change");
        };
        self.patch("put the emitter in an effect".into(), |layout| {
            let (ending, unit, outer) = (layout.line_ending(), layout.indent_unit(), layout.indent_at(lone.span.start));
            layout.splice(lone.span.start..lone.span.start, format!("fx.effect {{{ending}{outer}{unit}"));
            layout.lines_within(lone.span.clone()).into_iter().for_each(|line| layout.splice(line..line, unit));
            layout.splice(lone.span.end..lone.span.end, format!(",{ending}{outer}}}"));
        });
        self.script().outline.returned_effect().map(Address::of).context(NOT_LISTED)
    }

    /// Adds the emitter that `template` makes to an effect or a canvas. `taken` has the names of the effect's emitters.
    /// Gives the name of the new emitter.
    pub fn add_emitter(&mut self, holder: &Address, template: &str, taken: &[String]) -> Result<String> {
        let script = self.script().clone();
        let table = script.outline.node(holder).and_then(Node::table).context(NOT_LISTED)?;
        let template_script = Script::new(format!("return {template}"));
        let own = template_script.outline.returned.as_ref().and_then(|call| call.field("name")?.value.literal());
        let own = own.as_ref().and_then(Literal::as_text).context("the template has no name")?;
        let name = unused_name(own, |name| taken.iter().any(|it| it == name) || script.outline.has_emitter(name));
        let lua = template.replacen(&format!("\"{own}\""), &format!("\"{name}\""), 1);
        let index = script.outline.index_for_emitter(holder);
        self.patch(format!("add {name}"), |layout| layout.insert(table, index, Content::Lua(lua), Spacing::Paragraph));
        Ok(name)
    }

    /// Where an emitter is listed, once a lone emitter has been put in an effect.
    fn slot_of(&mut self, emitter: &Root) -> Result<Slot> {
        let outline = &self.script().outline;
        if outline.returned.as_ref().and_then(|node| outline.root_of(node)) == Some(emitter) {
            self.effect()?;
        }
        self.script().outline.slot_of(emitter).context(NOT_LISTED)
    }

    /// Lists a copy of an emitter after it, and gives the name of the copy. `name` is the emitter's own.
    pub fn duplicate(&mut self, emitter: &Root, name: &str, taken: &[String]) -> Result<String> {
        let slot = self.slot_of(emitter)?;
        let before = self.script().clone();
        let (table, fields) = before.outline.listed(&slot)?;
        let original = before.outline.resolve(&fields[slot.index].value);
        let copy = Content::Copy(original.span.clone());
        self.patch(format!("duplicate {name}"), |layout| {
            layout.insert(table, slot.index + 1, copy, Spacing::Paragraph)
        });

        // A canvas's emitters are copied with it, and need new names too.
        let mut taken = taken.to_vec();
        let mut name_copy = |document: &mut Self, inner: Option<usize>, default: &str| {
            let script = document.script().clone();
            let copy = &script.outline.listed(&slot)?.1[slot.index + 1].value;
            let copy = inner.map_or(copy, |index| &copy.fields().unwrap_or_default()[index].value);
            let own = copy.field("name").and_then(|name| name.value.literal());
            let own = own.as_ref().and_then(Literal::as_text).unwrap_or(default);
            let name = unused_name(own, |name| taken.iter().any(|it| it == name) || script.outline.has_emitter(name));
            document.patch(format!("name the copy {name}"), |layout| super::rename::set_name(layout, copy, &name));
            taken.push(name.clone());
            anyhow::Ok(name)
        };
        for (index, member) in original.fields().unwrap_or_default().iter().enumerate() {
            if before.outline.is_emitter(&member.value) {
                member.value.invocation().context("its canvas lists a local, which can be in only one canvas")?;
                name_copy(self, Some(index), "main")?;
            }
        }
        name_copy(self, None, name)
    }

    pub fn delete_emitter(&mut self, emitter: &Root) -> Result<()> {
        let slot = self.slot_of(emitter)?;
        self.delete(&slot, &Address::of(emitter).to_string())
    }

    /// Removes an item from its list. A local that only this item used goes too. `name` is for the list of changes.
    pub fn delete(&mut self, slot: &Slot, name: &str) -> Result<()> {
        let script = self.script().clone();
        let outline = &script.outline;
        let fields = outline.listed(slot)?.1;
        let item = &fields[slot.index].value;
        let called = item.invocation().and_then(|call| outline.local(call.callee.split('.').next()?));
        let module = called.filter(|local| local.node.invocation().and_then(Invocation::required).is_some());
        let unused = outline.local_named_by(item).or(module).filter(|local| {
            let written = if let Root::Local(name, _) = &local.root { outline.identifiers.get(name) } else { None };
            written == Some(&2)
        });
        self.patch(format!("delete {name}"), |layout| {
            layout.delete(fields, slot.index);
            unused.and_then(|local| local.statement.clone()).into_iter().for_each(|it| layout.delete_statement(it));
        });
        Ok(())
    }

    /// Exchanges an item with its [neighbour](Outline::neighbour).
    pub fn reorder(&mut self, slot: &Slot, is_later: bool, name: &str, is_behavior: IsBehavior) -> Result<()> {
        let script = self.script().clone();
        let fields = script.outline.listed(slot)?.1;
        let other = script.outline.neighbour(slot, is_later, is_behavior).context("it is at the end of its list")?;
        self.patch(format!("move {name}"), |layout| layout.swap(&fields[slot.index], &fields[other]));
        Ok(())
    }

    /// Moves an emitter to the list of a canvas, or of the effect.
    pub fn move_into(&mut self, emitter: &Root, holder: &Address) -> Result<()> {
        let slot = self.slot_of(emitter)?;
        let script = self.script().clone();
        let fields = script.outline.listed(&slot)?.1;
        let table = script.outline.node(holder).and_then(Node::table).context(NOT_LISTED)?;
        let (field, index) = (&fields[slot.index], script.outline.index_for_emitter(holder));
        let effect = script.outline.effect_of(emitter).and_then(|effect| script.outline.node(&Address::of(&effect)));
        if table.span.start < field.start && effect.is_none_or(|effect| !effect.span.contains(&table.span.start)) {
            bail!("the canvas is written in a local, above locals that the emitter may need");
        }
        let label = format!("move {} into {holder}", Address::of(emitter));
        self.patch(label, |layout| {
            // The comments above the emitter move with it. A comment beside it stays where it is.
            let comments = layout.own_comments(field);
            let start = comments.as_ref().map_or(field.start, |[above, _]| above.start);
            let has_comment_beside = comments.is_some_and(|[_, beside]| !script.text()[beside].trim().is_empty());
            layout.insert(table, index, Content::Copy(start..field.value.span.end), Spacing::Paragraph);
            if has_comment_beside { layout.splice(start..field.end(), "") } else { layout.delete(fields, slot.index) }
        });
        Ok(())
    }

    /// Adds some Lua to the end of a table's list.
    pub fn add_item(&mut self, table: &Address, lua: String, name: &str, is_behavior: IsBehavior) -> Result<()> {
        let script = self.script().clone();
        let node = script.outline.node(table).and_then(Node::table).context(NOT_LISTED)?;
        let fields = node.fields().unwrap_or_default();
        let index = fields.iter().rposition(|field| field.name.is_none()).map_or(fields.len(), |last| last + 1);
        let index = index.min(script.outline.movable_fields(node, is_behavior));
        self.patch(format!("add {name}"), |layout| {
            layout.insert_exactly(node, index, Content::Lua(lua), Spacing::OwnLine)
        });
        Ok(())
    }

    /// Switches a listed call off by writing `false and` before it, or on again.
    pub fn switch(&mut self, slot: &Slot, is_on: bool, name: &str) -> Result<()> {
        let script = self.script().clone();
        let item = &script.outline.listed(slot)?.1[slot.index].value;
        let call = item.invocation().context(NOT_LISTED)?;
        let (label, prefix) = if is_on { ("on", "") } else { ("off", "false and ") };
        self.patch(format!("switch {name} {label}"), |layout| {
            layout.replace(item.span.start..call.start, prefix.into())
        });
        Ok(())
    }

    /// The name of a local that holds a module. If the script has no such local before `user`, it is given one at its top.
    pub fn require(&mut self, module: &str, user: &Address) -> Result<String> {
        let script: Arc<Script> = self.script().clone();
        let outline = &script.outline;
        let limit = outline.node(user).context(NOT_LISTED)?.span.start;
        let mut required = outline.roots.iter().filter(|local| local.node.span.end < limit).filter_map(|local| {
            let Root::Local(name, _) = &local.root else { return None };
            Some((name, local.node.invocation()?.required()?, local.statement.as_ref()?))
        });
        if let Some((name, ..)) = required.clone().find(|local| local.1 == module) {
            return Ok(name.clone());
        }
        let stem = lua_name(module.rsplit(['.', '/']).next().unwrap_or(module));
        let name = unused_name(&stem, |name| outline.identifiers.contains_key(name) || GLOBALS.contains(&name));
        self.patch(format!("require {module}"), |layout| {
            let after_others = required.next_back().and_then(|local| layout.next_line(local.2.end));
            let at = after_others.unwrap_or_else(|| after_heading(layout));
            let ending = layout.line_ending();
            let gap = if after_others.is_none() && !layout.is_blank_line(at) { ending } else { "" };
            let statement = format!("local {name} = require {}", layout.lua(&Literal::text(module)));
            layout.splice(at..at, format!("{statement}{ending}{gap}"));
        });
        Ok(name)
    }
}

/// The place after the comments that open a file.
fn after_heading(layout: &Layout) -> usize {
    let Outline { comments, first_statement, .. } = &layout.script.outline;
    let first = first_statement.unwrap_or_default();
    let lines = comments.iter().take_while(|comment| comment.end <= first).map(|it| layout.next_line(it.start));
    lines.flatten().find(|&line| layout.is_blank_line(line)).unwrap_or(layout.indented_from(first).unwrap_or(first))
}
