//! Finds the effects that a script can play as children. Each is read once, so one may name itself.

use mlua::Value;

use super::{KeyTable, Read, declared, values};
use crate::{
    Diagnostic,
    compile::{Child, Place},
    script::{Vm, data::describe, stack::Slot},
    source::folder_of,
};

const MOST_MEMBERS: usize = 256;

/// An effect of a *family*: the script's own effect, its children, and theirs.
#[derive(Clone)]
pub struct Member {
    /// What `fx.effect`, `fx.emitter` or `fx.beam` gave.
    pub value: Value,
    /// The file that returned it, if it was named by path.
    file: Option<usize>,
    /// The folder that the effect's paths start from.
    pub folder: String,
    /// As in its [`Scope`](crate::compile::Scope).
    pub prefix: String,
}

/// Runs a file, and gives the value that it returns.
fn run(vm: &mut Vm, file: usize, is_child: bool) -> Read<Value> {
    let mut state = vm.state.lock();
    let source = &state.sources.loaded[file];
    let folder = folder_of(&source.path).to_owned();
    let body = source.body.clone();
    state.images.folder.clone_from(&folder);
    state.child_folder = is_child.then_some(folder);
    drop(state);

    let start = Place { file, line: 1 };
    let body = Slot::new(&vm.lua, body).map_err(|error| vm.failed(&error, start))?;
    let returned = vm.stack.call(&body, &vm.internals.on_error, &[]);
    vm.state.lock().child_folder = None;
    let [first, ..] = vm.check(returned, start)?;
    Ok(vm.stack.result(first))
}

/// The error for a file that should have returned an effect, and returned `value`.
fn no_effect(vm: &Vm, file: usize, value: &Value) -> Diagnostic {
    let last_line = vm.state.lock().sources.loaded[file].text.trim_end().lines().count() as u32;
    let got = if value.is_nil() { "nothing; is 'return' missing?".into() } else { describe(value) };
    let message = format!("a script must return fx.effect {{ ... }} or fx.emitter {{ ... }}, but this returns {got}");
    vm.diagnostic(Place { file, line: last_line }, message)
}

/// Runs a file, and says whether it returns something other than an effect. It is an error for the file to make an
/// effect or an emitter and return nothing.
#[cfg(feature = "editor")]
pub fn is_module(vm: &mut Vm, file: usize) -> Read<bool> {
    let value = run(vm, file, false)?;
    if value.is_nil() && vm.state.lock().has_declared {
        return Err(no_effect(vm, file, &value));
    }
    Ok(declared(&value).is_none())
}

impl Member {
    /// Runs a file, which must return an effect.
    pub fn from_file(vm: &mut Vm, file: usize, prefix: String) -> Read<Self> {
        let value = run(vm, file, !prefix.is_empty())?;
        if declared(&value).is_none() {
            return Err(no_effect(vm, file, &value));
        }
        let folder = folder_of(&vm.state.lock().sources.loaded[file].path).to_owned();
        Ok(Self { value, file: Some(file), folder, prefix })
    }
}

/// Reads the `children` among a member's keys, and adds the new ones to `family`, which is in the order of scopes.
pub fn read(vm: &mut Vm, family: &mut Vec<Member>, keys: &KeyTable, parent: &Member) -> Read<Vec<Child>> {
    let Some(children) = keys.table(vm, "children", "{ name = \"path.lua\" }")? else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for name in children.names_as_written(vm, "child")? {
        let prefix = format!("{}{name}/", parent.prefix);
        let member = match children.get(&name) {
            value if declared(&value).is_some() => Member { value, file: None, folder: parent.folder.clone(), prefix },
            value => {
                let file = open(vm, &children, &name, &value, &parent.folder)?;
                let known = family.iter().find(|member| member.file == Some(file)).cloned();
                known.map_or_else(|| Member::from_file(vm, file, prefix), Ok)?
            }
        };
        let known = family.iter().position(|known| known.value == member.value);
        let scope = known.unwrap_or(family.len());
        if scope == MOST_MEMBERS {
            return Err(children.error(vm, &name, format!("passes the limit of {MOST_MEMBERS} effects in a family")));
        }
        family.extend(known.is_none().then_some(member));
        found.push(Child { name: name.into(), scope });
    }
    Ok(found)
}

/// The number of the file that an entry of `children` names.
fn open(vm: &Vm, children: &KeyTable, name: &str, value: &Value, folder: &str) -> Read<usize> {
    let unusable = |problem: String| children.error(vm, name, format!("is unusable: {problem}"));
    let wrong = |_| children.error(vm, name, values::not("the path of a script, or an effect", value));
    let written = values::text(value).map_err(wrong)?;
    let path = vm.state.lock().images.resolve(folder, &written);
    let path = path.map_err(unusable)?;
    let paths = ["", ".lua", ".luau"].map(|ending| format!("{path}{ending}"));
    let has_ending = [".lua", ".luau"].iter().any(|ending| path.to_lowercase().ends_with(ending));
    let opened = {
        let state = &mut *vm.state.lock();
        state.sources.open(
            &vm.lua,
            &vm.internals.hooks,
            if has_ending { &paths[..1] } else { &paths[1..] },
            &state.limits,
        )
    };
    match opened {
        Ok((file, _)) => Ok(file),
        Err(fault) if fault.place.is_some() => Err(vm.explain(fault, children.place)),
        Err(fault) => Err(unusable(fault.message)),
    }
}
