//! The least change to a file's text that gives a key another value. No comment is ever lost.

use std::{fmt::Display, ops::Range};

use super::{
    Address, Entry, Field, Form, Held, Literal, Outline,
    encoded::{Encoded, Splice},
    outline::Node,
};

const LINE_ENDS: [char; 2] = ['\r', '\n'];
const BLANKS: [char; 2] = [' ', '\t'];

struct Rewriter<'a> {
    file: &'a Encoded,
    outline: &'a Outline,
    splices: Vec<Splice>,
}

/// `None` if the file has no place for the address.
pub fn rewrite(file: &Encoded, outline: &Outline, address: &Address, value: &Held) -> Option<Encoded> {
    let mut rewriter = Rewriter { file, outline, splices: Vec::new() };
    match (outline.node(&address.root, &address.path), value) {
        (Some(node), Held::Literal(literal)) => rewriter.change(node, literal),
        (None, Held::Literal(literal)) => {
            let (table, name) = outline.parent(address)?;
            rewriter.append(table, &Entry { name: Some(name.into()), value: literal.clone() });
        }
        (_, Held::Absent) => {
            let (table, name) = outline.parent(address)?;
            let fields = table.fields()?;
            let named = (0..fields.len()).filter(|&number| fields[number].name.as_deref() == Some(name));
            named.rev().take(1).for_each(|number| rewriter.remove(fields, number));
        }
        _ => return None,
    }
    rewriter.splices.sort_by_key(|splice| splice.span.start);
    Some(file.spliced(&rewriter.splices))
}

impl Rewriter<'_> {
    fn lua(&self, value: &impl Display) -> String {
        if self.file.is_unicode() { value.to_string() } else { format!("{value:#}") }
    }

    fn splice(&mut self, span: Range<usize>, text: String) {
        self.splices.push(Splice { span, text });
    }

    /// Changes only the parts that differ, while the two have the same shape.
    fn change(&mut self, node: &Node, new: &Literal) {
        match (&node.form, new) {
            _ if node.literal().as_ref() == Some(new) => {}
            (Form::Table(fields), Literal::Table(entries))
                if fields.iter().map(|field| &field.name).eq(entries.iter().map(|entry| &entry.name)) =>
            {
                fields.iter().zip(entries).for_each(|(field, entry)| self.change(&field.value, &entry.value));
            }
            (
                Form::Call { function, args, has_parentheses },
                Literal::Call { function: new_function, args: new_args },
            ) if function == new_function
                && args.len() == new_args.len()
                && (*has_parentheses || matches!(new_args[0], Literal::Table(_) | Literal::Text(_))) =>
            {
                args.iter().zip(new_args).for_each(|(arg, new)| self.change(arg, new));
            }
            _ => {
                let mut lua = self.lua(new);
                if self.file.text[node.span.start..].starts_with('\'')
                    && matches!(new, Literal::Text(text) if !text.contains(['\'', '"']))
                {
                    lua = lua.replace('"', "'");
                }
                // A word straight after a string or a bracket would run into a number.
                let touches =
                    self.file.text[node.span.end..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
                self.replace(node.span.clone(), if touches { lua + " " } else { lua });
            }
        }
    }

    /// The comments within the span, each with the space after it, come before the new text.
    fn replace(&mut self, mut span: Range<usize>, text: String) {
        let Range { start, end } = span;
        for comment in self.outline.comments.iter().filter(|comment| (start..end).contains(&comment.start)) {
            self.splice(span.start..comment.start, String::new());
            span.start = end - self.file.text[comment.end..end].trim_start().len();
        }
        self.splice(span, text);
    }

    /// The start of its line, if only blanks come between.
    fn indented_from(&self, place: usize) -> Option<usize> {
        let before = self.file.text[..place].trim_end_matches(BLANKS);
        before.ends_with(LINE_ENDS).then_some(before.len())
    }

    /// The line ending that comes just before the start of a line.
    fn ending_before(&self, line: usize) -> &str {
        &self.file.text[line - if self.file.text[..line].ends_with("\r\n") { 2 } else { 1 }..line]
    }

    /// It gets a line of its own if the table's closing brace has one.
    fn append(&mut self, table: &Node, entry: &Entry) {
        let fields = table.fields().unwrap_or_default();
        let entry = self.lua(entry);
        let brace = table.span.end - 1;
        let last = fields.last();
        let after_last =
            last.map_or(table.span.start + 1, |last| last.separator.as_ref().map_or(last.value.span.end, |it| it.end));
        let lacks_comma = last.is_some_and(|last| last.separator.is_none());
        if lacks_comma {
            self.splice(after_last..after_last, ",".into());
        }
        let comma = if last.is_some() && !lacks_comma { "," } else { "" };
        let Some(line) = self.indented_from(brace) else {
            let space = if after_last == brace && last.is_none() { " " } else { "" };
            return self.splice(after_last..after_last, format!(" {entry}{comma}{space}"));
        };
        let of_field = |field: &Field| Some(self.file.text[self.indented_from(field.start)?..field.start].to_owned());
        let indent = fields.iter().rev().find_map(of_field).unwrap_or(format!("{}  ", &self.file.text[line..brace]));
        self.splice(line..line, format!("{indent}{entry}{comma}{}", self.ending_before(line)));
    }

    /// This undoes [`Self::append`].
    fn remove(&mut self, fields: &[Field], number: usize) {
        let field = &fields[number];
        let text = &self.file.text;
        let end = field.separator.as_ref().map_or(field.value.span.end, |separator| separator.end);
        let rest = text[end..].trim_start_matches(BLANKS);
        let after_blanks = text.len() - rest.len();
        let span = match self.indented_from(field.start) {
            Some(line) if rest.starts_with(LINE_ENDS) => {
                line..after_blanks + if rest.starts_with("\r\n") { 2 } else { 1 }
            }
            Some(_) => field.start..after_blanks,
            None => text[..field.start].trim_end_matches(BLANKS).len()..end,
        };
        if let (None, [.., Field { separator: Some(comma), .. }]) = (&field.separator, &fields[..number]) {
            self.splice(comma.clone(), String::new());
        }
        let has_comments = self.outline.comments.iter().any(|comment| span.contains(&comment.start));
        self.replace(if has_comments { field.start..end } else { span }, String::new());
    }
}
