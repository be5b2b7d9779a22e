//! Turns Lua's errors into ones that give a place, a cause and a suggestion.

use mlua::{Lua, Table, Value};

use super::{Fault, Shared, Vm, sources::PRELUDE_NAME};
use crate::{
    Diagnostic, Limits,
    compile::{PRELUDE, Place},
    diagnostic,
};

const WITHHELD: [&str; 10] =
    ["io", "os", "debug", "package", "load", "loadstring", "dofile", "loadfile", "getfenv", "setfenv"];
const KEYWORDS: &str = "and break continue do else elseif end false for function if in local nil not or repeat return then true until while";

/// A fault raised by one of the runtime's callbacks, which knows its place better than the stack does.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Placed(pub Fault);

pub fn out_of_memory(limits: &Limits) -> String {
    format!("the script used more than the memory limit of {} (lua_memory)", diagnostic::bytes(limits.lua_memory))
}

fn root(error: &mlua::Error) -> &mlua::Error {
    match error {
        mlua::Error::CallbackError { cause, .. } | mlua::Error::WithContext { cause, .. } => root(cause),
        other => other,
    }
}

pub fn plain(error: &mlua::Error, limits: &Limits) -> String {
    match root(error) {
        mlua::Error::MemoryError(_) => out_of_memory(limits),
        mlua::Error::RuntimeError(message) => message.split("\nstack traceback:").next().unwrap_or_default().to_owned(),
        other => other.to_string(),
    }
}

/// The words of a value that was raised as an error.
pub fn text(error: &Value, limits: &Limits) -> String {
    match error {
        Value::Error(error) => plain(error, limits),
        Value::String(text) if *text == "not enough memory" => out_of_memory(limits),
        Value::String(text) => {
            String::from_utf8_lossy(&text.as_bytes()[..text.as_bytes().len().min(8192)]).into_owned()
        }
        other => format!("the script raised an error with {}", super::data::describe(other)),
    }
}

/// Splits `line: rest`.
fn numbered(text: &str) -> Option<(u32, &str)> {
    let (line, rest) = text.split_once(": ")?;
    Some((line.parse().ok()?, rest))
}

/// Places an error while its stack is still there.
pub fn locate(lua: &Lua, shared: &Shared, error: &Value) -> Fault {
    if let Value::Error(error) = error
        && let Some(Placed(fault @ Fault { place: Some(_), .. })) = root(error).downcast_ref()
    {
        return fault.clone();
    }
    let message = text(error, &shared.limits);
    let after = |name: &str| numbered(message.strip_prefix(name)?.strip_prefix(':')?);
    let mut scripts = shared.sources.loaded.iter().enumerate().skip(PRELUDE + 1).rev();
    if let Some((file, (line, rest))) = scripts.find_map(|(index, file)| Some((index, after(&file.path)?))) {
        return Fault { place: Some(Place { file, line }), message: rest.to_owned() };
    }
    let own = ["[fx]", "[host]", "[sandbox]", "[rows]"].into_iter().find_map(after);
    let cause = own.map_or(&*message, |own| own.1);
    // An error that Lua itself raised within an `fx` function would otherwise speak only of that function's insides.
    let within = own.filter(|_| message.starts_with("[fx]")).and_then(|_| prelude_entry(lua));
    Fault {
        place: shared.sources.caller(lua),
        message: within.map_or(cause.to_owned(), |name| format!("wrong arguments to '{name}': {cause}")),
    }
}

/// The name of the outermost prelude function in the innermost run of them on the stack.
fn prelude_entry(lua: &Lua) -> Option<String> {
    let frame = |level| {
        lua.inspect_stack(level, |frame| {
            (frame.source().source.as_deref() == Some(PRELUDE_NAME), frame.names().name.map(String::from))
        })
    };
    (0..).map_while(frame).skip_while(|frame| !frame.0).take_while(|frame| frame.0).last()?.1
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
fn code_of(line: &str) -> String {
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
fn names(code: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit())).map(|word| {
        let at = word.as_ptr().addr() - code.as_ptr().addr();
        (&code[..at], word, &code[at + word.len()..])
    })
}

fn keys_of(table: &Table) -> Vec<String> {
    table
        .pairs::<Value, Value>()
        .take(1000)
        .filter_map(|pair| Some(pair.ok()?.0.as_string()?.to_string_lossy()))
        .collect()
}

impl Vm {
    pub(super) fn explain(&self, fault: Fault, fallback: Place) -> Diagnostic {
        let place = fault.place.unwrap_or(fallback);
        let hint = if fault.message.contains("readonly table") {
            Some("e.params and e.bounds are read-only; keep your own values in e.state".into())
        } else if fault.message.contains("stack overflow") {
            Some("is there a recursion with no end?".into())
        } else if let Some(signature) =
            self.misplaced_parameter(place).filter(|_| fault.message.starts_with("attempt to"))
        {
            Some(signature)
        } else if fault.message.contains("nil") || fault.message.contains("missing argument") {
            self.undefined(place)
        } else {
            None
        };
        self.diagnostic(place, hint.map_or(fault.message.clone(), |hint| format!("{}; {hint}", fault.message)))
    }

    /// Advice, if the function round `place` is a rule or `tick` with its parameters named out of order.
    fn misplaced_parameter(&self, place: Place) -> Option<String> {
        const SIGNATURES: [(&str, &[&str]); 5] = [
            ("update", &["p", "dt", "e"]),
            ("spawn", &["p", "e"]),
            ("on_death", &["p", "e"]),
            ("point", &["p", "e"]),
            ("tick", &["e", "dt"]),
        ];
        let syntax = self.shared.lock().sources.loaded[place.file].syntax.clone();
        let function =
            syntax.functions.iter().filter(|f| f.line <= place.line && f.params > 0).max_by_key(|f| f.line)?;
        let is_key = |name: &str| syntax.sites.iter().any(|site| site.line == function.line && &*site.name == name);
        let (key, wanted) = SIGNATURES.into_iter().find(|signature| is_key(signature.0))?;
        let mut given = function.locals[..function.params].iter().map(|local| &*local.0).enumerate();
        let misplaced = given.any(|(at, name)| ["dt", "e"].contains(&name) && wanted.get(at) != Some(&name));
        misplaced.then(|| format!("{key} is called with ({})", wanted.join(", ")))
    }

    /// Luau doesn't say which name was nil, so this looks on the line for one that is not defined.
    fn undefined(&self, place: Place) -> Option<String> {
        let shared = self.shared.lock();
        let code = code_of(shared.sources.line(place));
        let functions = &shared.sources.loaded[place.file].syntax.functions;
        let locals: Vec<&str> = functions.iter().flat_map(|f| &f.locals).map(|local| &*local.0).collect();
        let globals = self.lua.globals();
        let suggest = |shown: String, name: &str, known: &[String]| {
            let holds = |library: &&str| {
                globals.raw_get::<Table>(*library).is_ok_and(|table| keys_of(&table).iter().any(|key| key == name))
            };
            let elsewhere = ["math", "fx"].into_iter().find(holds).map(|library| format!("{library}.{name}"));
            match elsewhere.as_deref().or(diagnostic::nearest(name, known.iter().map(String::as_str))) {
                Some(near) => format!("'{shown}' is not defined; did you mean '{near}'?"),
                None => format!("'{shown}' is not defined"),
            }
        };
        names(&code).find_map(|(before, name, after)| {
            let assigned = after.trim_start().starts_with('=') && !after.trim_start().starts_with("==");
            let is_field = before.ends_with(['.', ':']) && !before.ends_with("..");
            if is_field || assigned || locals.contains(&name) || KEYWORDS.split(' ').any(|word| word == name) {
                return None;
            }
            match globals.raw_get(name).ok()? {
                Value::Nil if WITHHELD.contains(&name) => Some(format!("'{name}' is not available to effects")),
                Value::Nil => {
                    let known: Vec<String> =
                        locals.iter().map(|&local| local.to_owned()).chain(keys_of(&globals)).collect();
                    Some(suggest(name.to_owned(), name, &known))
                }
                Value::Table(table) if !table.has_metatable() => {
                    let field = names(after.strip_prefix('.')?).next()?.1;
                    let missing = table.raw_get::<Value>(field).ok()?.is_nil();
                    missing.then(|| suggest(format!("{name}.{field}"), field, &keys_of(&table)))
                }
                _ => None,
            }
        })
    }
}
