//! Errors and warnings that point at a place in a script.
//!
//! A host's call fails with an [`Error`]. If a script is at fault, that error holds a [`Diagnostic`]: a path, a line and a
//! message, which prints as `fire.lua:12: unknown key 'sise'`, followed by a suggestion. Warnings are diagnostics too.
//!
//! Scripts are untrusted, and choose some of that text. Every part is therefore cut to a length and made [`printable`] as
//! the diagnostic is built, so no later code has to remember to.

use std::{fmt, ops::Range};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Longest message kept, in characters. Scripts choose the text of their own errors.
const MESSAGE_CHARS: usize = 2000;
/// Characters of a source line kept on each side of the marked place.
const CONTEXT_CHARS: usize = 120;

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A script, module or image is at fault.
    #[error(transparent)]
    Script(#[from] Diagnostic),
    /// The effect was unloaded, or belongs to another runtime.
    #[error("the effect is not loaded")]
    NotLoaded,
    /// An argument is unusable: an unknown name, a value of the wrong kind, a number that is not finite.
    #[error("{0}")]
    Invalid(String),
    /// One of the [`Limits`](crate::Limits) would be passed.
    #[error("{0}")]
    Limit(String),
    /// The collider was removed, or belongs to another runtime.
    #[error("the collider is not in the world")]
    NoCollider,
}

/// An error or warning in a script.
///
/// `Display` gives `path:line: message`. The alternate form, `{:#}`, adds the source line with the place marked.
/// Control characters are replaced in every part, so the text is safe to write to a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    path: String,
    line: Option<u32>,
    message: String,
    excerpt: Option<(String, Range<usize>)>,
    cause: Cause,
}

/// The kinds of error that the runtime deals with differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Script,
    /// A pixel rule fails with the values that it reads now, and may not with others.
    Values,
    /// The time is shared, so this halts all of an effect's instances.
    TimeLimit,
}

impl Diagnostic {
    pub(crate) fn new(path: &str, line: Option<u32>, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref(), MESSAGE_CHARS);
        Self(Box::new(Parts {
            path: printable(path, MESSAGE_CHARS),
            line,
            message,
            excerpt: None,
            cause: Cause::Script,
        }))
    }

    pub(crate) fn because(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    pub(crate) fn cause(&self) -> Cause {
        self.0.cause
    }

    /// Attaches this diagnostic's line of `source`, marking the first name that the message quotes and the line
    /// holds, or else the whole line.
    pub(crate) fn with_source(mut self, source: &str) -> Self {
        let Some(line) = self.0.line.and_then(|n| source.lines().nth(n.checked_sub(1)? as usize)) else {
            return self;
        };
        let line = printable(line, usize::MAX);
        let mut quoted = self.0.message.split('\'').skip(1).step_by(2);
        let whole = line.len() - line.trim_start().len()..line.trim_end().len();
        let mark = quoted.find_map(|name| find_word(&line, name)).unwrap_or(whole);
        if mark.start < mark.end {
            let start = line.floor_char_boundary(mark.start.saturating_sub(CONTEXT_CHARS));
            let end = line.floor_char_boundary(mark.start + 2 * CONTEXT_CHARS);
            self.0.excerpt = Some((line[start..end].to_owned(), mark.start - start..mark.end.min(end) - start));
        }
        self
    }

    /// The file at fault.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The line at fault, from 1, unless the whole file is.
    pub fn line(&self) -> Option<u32> {
        self.0.line
    }

    /// The cause, followed by a suggestion where there is one.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The source line with the place marked under it, in a few lines of fixed-width text.
    pub fn excerpt(&self) -> Option<String> {
        let (text, mark) = self.0.excerpt.as_ref()?;
        let snippet = Snippet::source(text)
            .line_start(self.0.line? as usize)
            .annotation(AnnotationKind::Primary.span(mark.clone()));
        Some(Renderer::plain().render(&[annotate_snippets::Group::with_level(Level::ERROR).element(snippet)]))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line() {
            Some(line) => write!(f, "{}:{line}: {}", self.path(), self.message())?,
            None => write!(f, "{}: {}", self.path(), self.message())?,
        }
        match f.alternate().then(|| self.excerpt()).flatten() {
            Some(excerpt) => write!(f, "\n{excerpt}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// Where `word` stands in `line`, other than inside a longer name.
fn find_word(line: &str, word: &str) -> Option<Range<usize>> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let found = line.match_indices(word).map(|(at, _)| at..at + word.len()).find(|at| {
        !(word.starts_with(in_name) && line[..at.start].ends_with(in_name)
            || word.ends_with(in_name) && line[at.end..].starts_with(in_name))
    });
    found.filter(|at| !at.is_empty())
}

/// Whether a terminal or a viewer would obey a character: a C0 or C1 code, a line separator or a bidi control.
pub fn is_control_code(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `limit` characters of `text`, on one line, with nothing that a terminal would obey.
pub fn printable(text: &str, limit: usize) -> String {
    let shown = |c: char| match c {
        '\t' | '\n' => ' ',
        c if is_control_code(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    let mut chars = text.chars();
    let mut out: String = chars.by_ref().take(limit).map(shown).collect();
    if chars.next().is_some() {
        out.push('…');
    }
    out
}

/// The one of `known` that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > 256 {
        return None;
    }
    let name = name.to_lowercase();
    let distance = |other: &str| {
        let other = other.to_lowercase();
        let edits = strsim::osa_distance(&name, &other);
        let extends = name.len().min(other.len()) > 2 && (name.starts_with(&other) || other.starts_with(&name));
        // Two slips in a short name make another word, not a misspelling.
        let close = edits <= (name.len().max(other.len()) + 1) / 3 && edits < name.len();
        (close || extends).then_some(edits)
    };
    known.into_iter().filter(|other| other.len() <= 256).filter_map(|o| Some((distance(o)?, o))).min().map(|n| n.1)
}

/// "unknown key 'x'", followed by the nearest of the `known` names, or by all of them.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let name = printable(name, 100);
    match nearest(&name, known.iter().copied()) {
        Some(near) => format!("unknown {what} '{name}'; did you mean '{near}'?"),
        None if known.is_empty() => format!("unknown {what} '{name}'; there are none"),
        None => format!("unknown {what} '{name}'; the choices are {}", known.join(", ")),
    }
}

/// A number to four decimal places at most.
pub(crate) fn brief(number: f64) -> String {
    if number.abs() < 1e9 { ((number * 1e4).round() / 1e4).to_string() } else { format!("{number:e}") }
}

/// A byte count as people write it.
pub(crate) fn bytes(count: usize) -> String {
    match count {
        n if n > 0 && n % (1 << 20) == 0 => format!("{} MiB", n >> 20),
        n if n > 0 && n % (1 << 10) == 0 => format!("{} KiB", n >> 10),
        n => format!("{n} bytes"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quoted_name_is_marked() {
        let error = Diagnostic::new("a.lua", Some(2), "unknown key 'rat'").with_source("x\n rate = 1, rat = 2");
        let text = format!("{error:#}");
        let lines: Vec<&str> = text.lines().collect();
        assert_eq!(lines[0], "a.lua:2: unknown key 'rat'");
        assert_eq!(lines[lines.len() - 1].find("^^^"), lines[lines.len() - 2].find("rat = 2"));
    }

    #[test]
    fn control_codes_never_reach_a_terminal() {
        let error = Diagnostic::new("\x1b[2J", Some(1), "a\x07\u{9b}\u{202e}").with_source("x = '\x1b]0;t\x07'");
        assert!(format!("{error:#}").chars().all(|c| c == '\n' || !c.is_control() && c != '\u{202e}'));
    }

    #[test]
    fn slips_get_the_nearest_name() {
        let known = ["alpha", "age", "lifetime", "x"];
        assert_eq!(nearest("aplha", known), Some("alpha"));
        assert_eq!(nearest("life", ["size", "lifetime"]), Some("lifetime"));
        assert_eq!(nearest("cols", ["rows", "columns"]), None);
        assert_eq!(nearest("q", known), None);
    }
}
