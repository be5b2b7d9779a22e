//! The least change to a file's text that gives a key another value. No comment is ever lost.

use super::{
    Address, Entry, Field, Form, Held, Literal, Node, Root, Script, Step,
    encoded::Encoded,
    layout::{Content, INDENT, Layout, Spacing},
};
use crate::editor::reference::manual;

/// The tables that are written with a line for each entry.
const LONG_TABLES: [&str; 3] = ["params", "preview", "colliders"];

/// `None` if the file has no place for the address.
pub fn rewrite(script: &Script, address: &Address, value: &Held) -> Option<Encoded> {
    let mut layout = Layout::new(script);
    let table = || address.split().and_then(|(table, step)| Some((script.outline.node(&table)?.table()?, step)));
    match (script.outline.node(address), value) {
        (Some(node), Held::Literal(literal)) => change(&mut layout, node, literal),
        (None, Held::Literal(literal)) => {
            let (table, Step::Name(name)) = table()? else { return None };
            let lua = entry_in_lines(&layout, &Entry { name: Some(name.clone()), value: literal.clone() });
            let fields = table.fields()?;
            let (index, spacing) = match (&address.root, address.path.len()) {
                (Root::Effect(_), 1) if name == "preview" => (fields.len(), Spacing::OwnLine),
                (Root::Effect(_), 1) => (index_for(fields, name, manual::rank_in_effect), Spacing::OwnLine),
                (Root::Emitter(..), 1) => (index_for(fields, name, manual::rank_in_emitter), Spacing::OwnLine),
                _ => (fields.len(), Spacing::Inline),
            };
            layout.insert(table, index, Content::Lua(lua), spacing);
        }
        (Some(_), Held::Absent) => {
            let (table, step) = table()?;
            layout.remove(table.fields()?, table.index_of(step)?);
        }
        _ => return None,
    }
    Some(script.file.spliced(&layout.finish()))
}

/// A new key goes after the last of the keys that come before it in the manual. Rules stay at the end.
fn index_for(fields: &[Field], name: &str, rank: fn(&str) -> Option<usize>) -> usize {
    let Some(own) = rank(name) else { return fields.len() };
    let comes_before = |field: &Field| field.name.as_deref().and_then(rank).is_some_and(|other| other < own);
    fields.iter().rposition(comes_before).map_or(0, |before| before + 1)
}

fn entry_in_lines(layout: &Layout, entry: &Entry) -> String {
    match (entry.name.as_deref(), &entry.value) {
        (Some(name), Literal::Table(entries)) if LONG_TABLES.contains(&name) && !entries.is_empty() => {
            let lines = entries.iter().map(|entry| format!("\n{},", entry_in_lines(layout, entry)));
            format!("{name} = {{{}\n}}", lines.collect::<String>().replace('\n', &format!("\n{INDENT}")))
        }
        _ => layout.lua(entry),
    }
}

/// Changes only the parts that differ, while the two have the same shape.
pub fn change(layout: &mut Layout, node: &Node, new: &Literal) {
    match (&node.form, new) {
        _ if node.literal().as_ref() == Some(new) => {}
        (Form::Table(fields), Literal::Table(entries))
            if fields.iter().map(|field| &field.name).eq(entries.iter().map(|entry| &entry.name)) =>
        {
            fields.iter().zip(entries).for_each(|(field, entry)| change(layout, &field.value, &entry.value));
        }
        (Form::Call { function, args, has_parentheses }, Literal::Call { function: new_function, args: new_args })
            if function == new_function
                && args.len() == new_args.len()
                && (*has_parentheses || matches!(new_args[0], Literal::Table(_) | Literal::Text(_))) =>
        {
            args.iter().zip(new_args).for_each(|(arg, new)| change(layout, arg, new));
        }
        _ => {
            let mut lua = layout.lua(new);
            if layout.script.text()[node.span.start..].starts_with('\'')
                && matches!(new, Literal::Text(text) if !text.contains(['\'', '"']))
            {
                lua = lua.replace('"', "'");
            }
            // A word straight after a string or a bracket would run into a number.
            let touches =
                layout.script.text()[node.span.end..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
            layout.replace(node.span.clone(), if touches { lua + " " } else { lua });
        }
    }
}
