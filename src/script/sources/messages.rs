//! Rewords the errors of Lua and mlua for a script's author.

use mlua::Value;

use crate::{
    Limits,
    compile::Place,
    diagnostic::{self, Cause},
    script::data::describe,
};

/// A script's error, before its file's name and text are added to make it a diagnostic.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub place: Option<Place>,
    pub message: String,
    pub cause: Cause,
}

impl Fault {
    pub fn at(place: Option<Place>, message: String) -> Self {
        Self { place, message, cause: Cause::Script }
    }

    pub fn unplaced(message: String) -> Self {
        Self::at(None, message)
    }
}

pub fn out_of_memory(limits: &Limits) -> String {
    format!("the script used more than the memory limit of {} (lua_memory)", diagnostic::bytes(limits.lua_memory))
}

/// The innermost cause of an error.
pub fn root(error: &mlua::Error) -> &mlua::Error {
    match error {
        mlua::Error::CallbackError { cause, .. } | mlua::Error::WithContext { cause, .. } => root(cause),
        other => other,
    }
}

/// An error's message, with no stack trace.
pub fn plain(error: &mlua::Error, limits: &Limits) -> String {
    match root(error) {
        mlua::Error::MemoryError(_) => out_of_memory(limits),
        mlua::Error::RuntimeError(message) => message.split("\nstack traceback:").next().unwrap_or_default().to_owned(),
        other => other.to_string(),
    }
}

/// The message for a value that was raised as an error.
pub fn text(error: &Value, limits: &Limits) -> String {
    match error {
        Value::Error(error) => plain(error, limits),
        Value::String(text) if *text == "not enough memory" => out_of_memory(limits),
        Value::String(text) => {
            String::from_utf8_lossy(&text.as_bytes()[..text.as_bytes().len().min(8192)]).into_owned()
        }
        other => format!("the script raised an error with {}", describe(other)),
    }
}

/// Splits `line: rest`.
pub fn numbered(text: &str) -> Option<(u32, &str)> {
    let (line, rest) = text.split_once(": ")?;
    Some((line.parse().ok()?, rest))
}

/// The line and message of an error from Luau's compiler.
pub fn syntax(error: &mlua::Error, source: &str) -> (u32, String) {
    let text = if let mlua::Error::SyntaxError { message, .. } = error { message.clone() } else { error.to_string() };
    let (line, message) = numbered(text.trim_start_matches(':')).unwrap_or((1, &text));
    let line = line.min(source.lines().count().max(1) as u32);
    let code = code_of(source.lines().nth((line as usize).wrapping_sub(1)).unwrap_or_default());
    let is_label = code.trim_start().starts_with("::");
    let hint = if names(&code).any(|name| name.1 == "goto") || is_label {
        return (line, "this Lua has no 'goto' or labels; use continue to go on to a loop's next pass".into());
    } else if message.contains("did you mean") {
        ""
    } else if code.contains("&&") || code.contains("||") || code.contains('!') {
        "; Lua writes these as and, or, not and ~="
    } else if code.contains(['&', '|'])
        || code.contains("<<")
        || code.contains(">>")
        || code.replace("~=", "").contains('~')
    {
        "; this Lua has no bitwise operators: use bit32.band, bor, bxor, lshift or rshift"
    } else if code.contains("<const>") || code.contains("<close>") {
        "; this Lua has no <const> or <close>"
    } else if message.contains("recursion depth") {
        "; it is nested too deeply (nesting)"
    } else if message.contains("Expected '}'") || message.contains("Expected ','") {
        "; is a comma missing before it?"
    } else {
        ""
    };
    (line, format!("{message}{hint}"))
}

/// A line with its comment and the insides of its strings left out.
pub fn code_of(line: &str) -> String {
    let (mut code, mut quote) = (String::new(), None);
    for c in line.chars().take(1000) {
        match (quote, c) {
            (None, '-') if code.ends_with('-') => break,
            (None, '"' | '\'') => quote = Some(c),
            (None, _) => code.push(c),
            (Some(open), _) => quote = (open != c).then_some(open),
        }
    }
    code
}

/// Each name in some code, between the code before it and the code after it.
pub fn names(code: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit())).map(|word| {
        let at = word.as_ptr().addr() - code.as_ptr().addr();
        (&code[..at], word, &code[at + word.len()..])
    })
}
