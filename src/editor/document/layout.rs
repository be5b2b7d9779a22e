//! Puts fields into a table, and takes them out, in the file's own indentation, commas and line endings.

use std::{fmt::Display, ops::Range};

use super::{
    Field, Invocation, Node, Script,
    encoded::{Piece, Splice},
};

const LINE_ENDS: [char; 2] = ['\r', '\n'];
const BLANKS: [char; 2] = [' ', '\t'];
/// One level of indentation, in the Lua that the editor makes and in a file that has no indented line.
pub const INDENT: &str = "  ";

/// Collects the splices of one change to a script.
pub struct Layout<'a> {
    pub script: &'a Script,
    text: &'a str,
    splices: Vec<Splice>,
}

/// What a new field is made of.
pub enum Content {
    /// Lua whose lines end in `\n`, and are indented by [`INDENT`] from its first.
    Lua(String),
    /// A copy of a span of the script, which is indented to suit its new place.
    Copy(Range<usize>),
}

/// How a new field stands among its neighbours.
#[derive(Clone, Copy, PartialEq)]
pub enum Spacing {
    /// It shares the line of a table that is written on one line.
    Inline,
    /// It opens an empty table up into several lines.
    OwnLine,
    /// It also has a blank line on each side, as an emitter does.
    Paragraph,
}

impl<'a> Layout<'a> {
    pub fn new(script: &'a Script) -> Self {
        Self { script, text: script.text(), splices: Vec::new() }
    }

    /// In order.
    pub fn finish(mut self) -> Vec<Splice> {
        self.splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
        self.splices
    }

    /// A value as Lua that the file's encoding can hold.
    pub fn lua(&self, value: &impl Display) -> String {
        if self.script.file.is_unicode() { value.to_string() } else { format!("{value:#}") }
    }

    pub fn splice(&mut self, span: Range<usize>, text: impl Into<String>) {
        self.splices.push(Splice { span, piece: Piece::Text(text.into()) });
    }

    fn copy(&mut self, span: Range<usize>, source: Range<usize>) {
        self.splices.push(Splice { span, piece: Piece::Copy(source) });
    }

    /// The comments within the span, each with the space after it, come before the new text.
    pub fn replace(&mut self, mut span: Range<usize>, text: String) {
        let Range { start, end } = span;
        for comment in self.script.outline.comments.iter().filter(|comment| (start..end).contains(&comment.start)) {
            self.splice(span.start..comment.start, "");
            span.start = end - self.text[comment.end..end].trim_start().len();
        }
        self.splice(span, text);
    }

    pub fn line_ending(&self) -> &'a str {
        let Some(first) = self.text.find(LINE_ENDS) else { return "\n" };
        &self.text[first..self.after_line_ending(first)]
    }

    /// One level of the file's indentation.
    pub fn indent_unit(&self) -> &'a str {
        let tables = self.script.outline.roots.iter().filter_map(|rooted| rooted.node.table());
        let mut units = tables.filter_map(|table| {
            self.indent_of_fields(table)?.strip_prefix(self.indent_at(table.span.start)).filter(|it| !it.is_empty())
        });
        units.next().unwrap_or(INDENT)
    }

    fn line_start(&self, place: usize) -> usize {
        self.text[..place].rfind(LINE_ENDS).map_or(0, |end| end + 1)
    }

    /// The indentation of the line that has this place.
    pub fn indent_at(&self, place: usize) -> &'a str {
        let line = &self.text[self.line_start(place)..];
        &line[..line.len() - line.trim_start_matches(BLANKS).len()]
    }

    fn indent_of_fields(&self, table: &Node) -> Option<&'a str> {
        table.fields()?.iter().rev().find_map(|field| Some(&self.text[self.indented_from(field.start)?..field.start]))
    }

    /// The start of a place's line, if only blanks come between.
    pub fn indented_from(&self, place: usize) -> Option<usize> {
        let before = self.text[..place].trim_end_matches(BLANKS);
        (before.is_empty() || before.ends_with(LINE_ENDS)).then_some(before.len())
    }

    fn after_blanks(&self, place: usize) -> usize {
        self.text.len() - self.text[place..].trim_start_matches(BLANKS).len()
    }

    fn after_line_ending(&self, end: usize) -> usize {
        end + if self.text[end..].starts_with("\r\n") { 2 } else { 1 }
    }

    /// The end of a place's line, if only blanks and comments come between.
    fn line_end(&self, place: usize) -> Option<usize> {
        let place = self.after_blanks(place);
        match self.script.outline.comments.iter().find(|comment| comment.start == place) {
            Some(comment) => self.line_end(self.text[..comment.end].trim_end_matches(LINE_ENDS).len()),
            None => self.text[place..].starts_with(LINE_ENDS).then_some(place),
        }
    }

    /// The start of the line after a place's, if only blanks and comments come between.
    pub fn next_line(&self, place: usize) -> Option<usize> {
        self.line_end(place).map(|end| self.after_line_ending(end))
    }

    pub fn is_blank_line(&self, start: usize) -> bool {
        self.text[self.after_blanks(start)..].starts_with(LINE_ENDS)
    }

    /// The start of the line before the line that starts here, if that line is blank.
    fn blank_line_before(&self, line: usize) -> Option<usize> {
        let before = &self.text[..line];
        self.indented_from(before.strip_suffix("\r\n").or(before.strip_suffix(LINE_ENDS))?.len())
    }

    /// The starts of the lines that begin within a span and may be indented: not blank, nor in a long string or comment.
    pub fn lines_within(&self, span: Range<usize>) -> Vec<usize> {
        let outline = &self.script.outline;
        let is_text = |line: &usize| {
            outline.comments.iter().chain(&outline.long_strings).any(|it| it.start < *line && *line < it.end)
        };
        let starts = self.text[span.clone()].match_indices(LINE_ENDS).map(|(at, _)| span.start + at + 1);
        starts.filter(|line| !self.is_blank_line(*line) && !is_text(line)).collect()
    }

    /// Writes some content at a place on a line that has this indentation.
    fn write(&mut self, at: usize, content: Content, indent: &str) {
        match content {
            Content::Lua(lua) => {
                let (unit, ending) = (self.indent_unit(), self.line_ending());
                let line = |(number, line): (usize, &str)| {
                    let bare = line.trim_start_matches(INDENT);
                    let levels = unit.repeat((line.len() - bare.len()) / INDENT.len());
                    if number == 0 || bare.is_empty() { bare.into() } else { format!("{indent}{levels}{bare}") }
                };
                self.splice(at..at, lua.lines().enumerate().map(line).collect::<Vec<_>>().join(ending));
            }
            Content::Copy(span) => {
                let (text, old) = (self.text, self.indent_at(span.start));
                let mut kept = span.start;
                for line in self.lines_within(span.clone()).into_iter().filter(|&line| text[line..].starts_with(old)) {
                    self.copy(at..at, kept..line);
                    self.splice(at..at, indent);
                    kept = line + old.len();
                }
                self.copy(at..at, kept..span.end);
            }
        }
    }

    /// Adds a field to a table, so that it has this index. It gets its own line if the field after it starts a line.
    pub fn insert(&mut self, table: &Node, index: usize, content: Content, spacing: Spacing) {
        self.insert_exactly(table, index.min(self.script.outline.movable_fields(table, &|_| false)), content, spacing);
    }

    /// As [`Self::insert`], for a caller that has seen to it that a last call with several results stays last.
    pub fn insert_exactly(&mut self, table: &Node, index: usize, content: Content, spacing: Spacing) {
        let (fields, ending) = (table.fields().unwrap_or_default(), self.line_ending());
        let (previous, next) = (fields[..index].last(), fields.get(index));
        let (inside, brace) = (table.span.start + 1, table.span.end - 1);
        let after_previous = previous.map_or(inside, Field::end);
        let lacks_comma = previous.is_some_and(|previous| previous.separator.is_none());
        if lacks_comma {
            self.splice(after_previous..after_previous, ",");
        }
        let comma = if lacks_comma { "" } else { "," };
        let outer = self.indent_at(table.span.start);
        let indent = self.indent_of_fields(table).map_or(format!("{outer}{}", self.indent_unit()), str::to_owned);
        let is_empty = self.text[inside..brace].trim_matches(BLANKS).is_empty();

        let line = if next.is_some() { self.next_line(after_previous) } else { self.indented_from(brace) };
        let (at, before, after) = match line {
            Some(line) => {
                let is_emitter = |field: &Field| field.value.invocation().is_some_and(Invocation::is_emitter);
                let has_blank_lines =
                    fields.iter().filter_map(|it| self.next_line(it.end())).any(|it| self.is_blank_line(it));
                let is_spaced = |field: Option<&Field>| {
                    field.is_some_and(|field| spacing == Spacing::Paragraph || is_emitter(field))
                        && (fields.iter().filter(|field| is_emitter(field)).count() < 2 || has_blank_lines)
                };
                let gap_before =
                    if is_spaced(previous) && self.blank_line_before(line).is_none() { ending } else { "" };
                let gap_after = if is_spaced(next) && !self.is_blank_line(line) { ending } else { "" };
                (line, format!("{gap_before}{indent}"), format!("{comma}{ending}{gap_after}"))
            }
            None if is_empty && spacing != Spacing::Inline => {
                self.splice(inside..brace, "");
                (inside, format!("{ending}{indent}"), format!(",{ending}{outer}"))
            }
            None if fields.is_empty() => (inside, " ".into(), if inside == brace { " " } else { "" }.into()),
            None => (after_previous, " ".into(), comma.into()),
        };
        self.splice(at..at, before);
        self.write(at, content, &indent);
        self.splice(at..at, after);
    }

    /// Removes a field, and keeps every comment.
    pub fn remove(&mut self, fields: &[Field], index: usize) {
        let field = &fields[index];
        let span = self.with_space_round(field);
        self.remove_last_comma(fields, index);
        let has_comments = self.script.outline.comments.iter().any(|comment| span.contains(&comment.start));
        self.replace(if has_comments { field.start..field.end() } else { span }, String::new());
    }

    /// Removes a field, with the comments that are its own and a blank line that set it apart.
    pub fn delete(&mut self, fields: &[Field], index: usize) {
        let field = &fields[index];
        self.remove_last_comma(fields, index);
        let Some([above, beside]) = self.own_comments(field) else {
            return self.splice(self.with_space_round(field), "");
        };
        let mut lines = self.line_start(above.start)..self.after_line_ending(beside.end);
        let is_blank_after = self.is_blank_line(lines.end);
        match self.blank_line_before(lines.start) {
            Some(blank) if is_blank_after || index + 1 == fields.len() => lines.start = blank,
            None if is_blank_after && index == 0 => lines.end = self.next_line(lines.end).unwrap_or(lines.end),
            _ => {}
        }
        self.splice(lines, "");
    }

    /// Removes a statement, with its line if it has the line to itself.
    pub fn delete_statement(&mut self, statement: Range<usize>) {
        let lines = self.indented_from(statement.start).zip(self.next_line(statement.end));
        self.splice(lines.map_or(statement, |(start, end)| start..end), "");
    }

    /// Exchanges two fields, each with the comments that are its own.
    pub fn swap(&mut self, first: &Field, second: &Field) {
        let values = [first, second].map(|field| field.start..field.value.span.end);
        let comments = self.own_comments(first).zip(self.own_comments(second));
        let comments = comments.into_iter().flat_map(|(first, second)| first.into_iter().zip(second));
        for (first, second) in comments.chain([values.into()]) {
            self.copy(first.clone(), second.clone());
            self.copy(second, first);
        }
    }

    /// The span to cut with a field, so that no gap is left.
    fn with_space_round(&self, field: &Field) -> Range<usize> {
        let after = self.after_blanks(field.end());
        match self.indented_from(field.start) {
            Some(line) if self.is_blank_line(after) => line..self.after_line_ending(after),
            Some(_) => field.start..after,
            None => self.text[..field.start].trim_end_matches(BLANKS).len()..field.end(),
        }
    }

    /// A table whose last field has no comma stays so.
    fn remove_last_comma(&mut self, fields: &[Field], index: usize) {
        if let (None, [.., Field { separator: Some(comma), .. }]) = (&fields[index].separator, &fields[..index]) {
            self.splice(comma.clone(), "");
        }
    }

    /// For a field that has its lines to itself: the comments just above it, and the rest of its last line. Either may be
    /// empty. Comments above the first of several close fields may be about them all, so they are not the field's own.
    pub fn own_comments(&self, field: &Field) -> Option<[Range<usize>; 2]> {
        let end = self.indented_from(field.start).and(self.line_end(field.end()))?;
        let after = self.after_blanks(self.after_line_ending(end));
        let is_alone = self.is_blank_line(after) || self.text[after..].starts_with(['}', '-']);
        let mut start = field.start;
        for comment in self.script.outline.comments.iter().rev().filter(|it| is_alone && it.end <= field.start) {
            let is_just_above = self.next_line(comment.start) == Some(self.line_start(start));
            if !is_just_above || self.indented_from(comment.start).is_none() {
                break;
            }
            start = comment.start;
        }
        Some([start..field.start, field.end()..end])
    }
}
