//! Gives each of Lua's errors a place, a cause and a suggestion.

use mlua::{Lua, Table, Value};

use super::{
    CallbackState, Vm,
    messages::{Fault, code_of, names, numbered, root, text},
};
use crate::{
    Diagnostic,
    compile::{PRELUDE, Place},
    diagnostic::{self, Cause},
    script::{
        sources::PRELUDE_NAME,
        stack::{Arg, RawValue, Returned, spent_budget},
    },
};

const WITHHELD: [&str; 10] =
    ["io", "os", "debug", "package", "load", "loadstring", "dofile", "loadfile", "getfenv", "setfenv"];
const KEYWORDS: &str = "and break continue do else elseif end false for function if in local nil not or repeat return then true until while";

/// Finds the line of an error. The error handler calls this before the stack is unwound.
pub fn locate(lua: &Lua, state: &CallbackState, error: &Value) -> Fault {
    // A callback's error may have a more exact place than the stack gives.
    if let Value::Error(error) = error
        && let Some(fault @ Fault { place: Some(_), .. }) = root(error).downcast_ref()
    {
        return fault.clone();
    }
    let message = text(error, &state.limits);
    let after = |name: &str| numbered(message.strip_prefix(name)?.strip_prefix(':')?);
    let mut scripts = state.sources.loaded.iter().enumerate().skip(PRELUDE + 1).rev();
    if let Some((file, (line, rest))) = scripts.find_map(|(index, file)| Some((index, after(&file.path)?))) {
        return Fault::at(Some(Place { file, line }), rest.to_owned());
    }
    let own = ["[fx]", "[host]", "[sandbox]", "[rows]"].into_iter().find_map(after);
    let cause = own.map_or(&*message, |own| own.1);
    // An error that Lua itself raised within an `fx` function would otherwise speak only of that function's insides.
    let within = own.filter(|_| message.starts_with("[fx]")).and_then(|_| prelude_entry(lua));
    Fault {
        place: state.sources.caller(lua),
        message: within.map_or(cause.to_owned(), |name| format!("wrong arguments to '{name}': {cause}")),
        cause: Cause::Script,
    }
}

/// The name of the prelude function that a script called most recently, among the calls still on the stack.
fn prelude_entry(lua: &Lua) -> Option<String> {
    let frame = |level| {
        lua.inspect_stack(level, |frame| {
            (frame.source().source.as_deref() == Some(PRELUDE_NAME), frame.names().name.map(String::from))
        })
    };
    (0..).map_while(frame).skip_while(|frame| !frame.0).take_while(|frame| frame.0).last()?.1
}

fn keys_of(table: &Table) -> Vec<String> {
    let keys = table.pairs::<Value, Value>().take(1000);
    keys.filter_map(|pair| Some(pair.ok()?.0.as_string()?.to_string_lossy())).collect()
}

impl Vm {
    /// Follows each call into Lua. Returns a diagnostic if the call raised an error or passed a limit, at `fallback` if
    /// no better place is known.
    #[inline]
    pub(in crate::script) fn check(
        &mut self,
        outcome: Result<Returned, RawValue>,
        fallback: Place,
    ) -> Result<Returned, Diagnostic> {
        self.end_epoch();
        match (self.watchdog.take_fault(), outcome) {
            (None, Ok(returned)) => Ok(returned),
            (limit, outcome) => Err(self.recover(limit, outcome.err(), fallback)),
        }
    }

    /// Makes the VM usable again after a failed call, and explains the failure.
    #[cold]
    fn recover(&mut self, limit: Option<Fault>, raised: Option<RawValue>, fallback: Place) -> Diagnostic {
        let limits = self.state.lock().limits.clone();
        let caught = self.state.lock().fault.take();
        let fault = limit
            .or(caught)
            .unwrap_or_else(|| Fault::unplaced(text(&self.stack.result(raised.unwrap_or(RawValue::Nil)), &limits)));
        // A rule that failed has left its particle current.
        self.stack.set_fields(&self.internals.now, [(c"p", Arg::Bool(false))].into_iter());
        if self.lua.used_memory() > limits.lua_memory / 2 {
            // Collecting needs no memory, and can fail only through a finalizer, which Luau doesn't have.
            let _ = self.lua.gc_collect();
        }
        self.explain(fault, fallback)
    }

    /// The diagnostic for a fault, with a hint where there is one. A fault with no place is reported at `fallback`.
    pub(in crate::script) fn explain(&self, fault: Fault, fallback: Place) -> Diagnostic {
        let place = fault.place.unwrap_or(fallback);
        // A callback that runs out of time has only its message to say so with.
        let is_overrun = spent_budget().is_some_and(|budget| fault.message.contains(&budget.message()));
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
            .because(if is_overrun { Cause::TimeLimit } else { fault.cause })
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
        let syntax = self.state.lock().sources.loaded[place.file].syntax.clone();
        let function =
            syntax.functions.iter().filter(|f| f.line <= place.line && f.params > 0).max_by_key(|f| f.line)?;
        let is_key = |name: &str| syntax.sites.iter().any(|site| site.line == function.line && &*site.name == name);
        let (key, wanted) = SIGNATURES.into_iter().find(|signature| is_key(signature.0))?;
        let mut given = function.locals[..function.params].iter().map(|local| &*local.name).enumerate();
        let misplaced = given.any(|(at, name)| ["dt", "e"].contains(&name) && wanted.get(at) != Some(&name));
        misplaced.then(|| format!("{key} is called with ({})", wanted.join(", ")))
    }

    /// Advice about an undefined name on the line. Luau's own error doesn't say which name was nil.
    fn undefined(&self, place: Place) -> Option<String> {
        let state = self.state.lock();
        let code = code_of(state.sources.line(place));
        let functions = &state.sources.loaded[place.file].syntax.functions;
        let locals: Vec<&str> = functions.iter().flat_map(|f| &f.locals).map(|local| &*local.name).collect();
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
        let assigns = |after: &str| after.trim_start().starts_with('=') && !after.trim_start().starts_with("==");
        names(&code).find_map(|(before, name, after)| {
            let assigned = assigns(after) || names(before).any(|earlier| earlier.1 == name && assigns(earlier.2));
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
