//! The script API as data, read from the annotations of the definitions for the Lua Language Server.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Serialize;

use super::DEFINITIONS;

/// The classes and aliases of the definitions.
#[derive(Default, Serialize)]
pub struct Api {
    /// By name, such as `fx.EmitterKeys`. The globals `fx` and `math` count as classes.
    pub classes: BTreeMap<String, Class>,
    /// The type that each alias stands for.
    pub aliases: BTreeMap<&'static str, &'static str>,
}

/// A table of keys, or an object that functions are given.
#[derive(Default, Serialize)]
pub struct Class {
    /// The class whose members it has too.
    pub parent: Option<&'static str>,
    /// In the order that they are declared.
    pub members: Vec<Member>,
}

/// A field, a function or a method.
#[derive(Serialize)]
pub struct Member {
    /// Its name. For the items of a list, it is `[integer]`.
    pub name: &'static str,
    /// Its type, as the annotations write it. That of a function is `fun(x: number): number`.
    pub annotation: String,
    /// The comment above it.
    pub help: &'static str,
    /// Whether it is called with a colon.
    pub is_method: bool,
}

/// The whole API.
pub static API: LazyLock<Api> = LazyLock::new(|| {
    let (mut api, mut class, mut help) = (Api::default(), "", "");
    let (mut params, mut results) = (Vec::new(), Vec::new());
    for line in DEFINITIONS.lines() {
        let (keyword, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (name, annotation) = rest.split_once(' ').unwrap_or((rest, ""));
        match keyword {
            "---@class" => {
                class = name.trim_end_matches(':');
                api.classes.entry(class.into()).or_default().parent = Some(annotation).filter(|it| !it.is_empty());
            }
            "---@alias" => _ = api.aliases.insert(name, annotation),
            "---@field" => {
                let member =
                    Member { name: name.trim_end_matches('?'), annotation: annotation.into(), help, is_method: false };
                api.classes.entry(class.into()).or_default().members.push(member);
            }
            "---@param" => params.push(format!("{name}: {}", without_comment(annotation))),
            "---@return" => results.push(rest),
            "function" => {
                let path = name.split('(').next().unwrap_or(name);
                let Some((table, name)) = path.split_once(['.', ':']) else { continue };
                let (is_method, params) = (path.contains(':'), std::mem::take(&mut params).join(", "));
                let annotation = match std::mem::take(&mut results).join(", ") {
                    results if results.is_empty() => format!("fun({params})"),
                    results => format!("fun({params}): {results}"),
                };
                let owner = if is_method { format!("fx.{table}") } else { table.into() };
                api.classes.entry(owner).or_default().members.push(Member { name, annotation, help, is_method });
            }
            _ => help = line.strip_prefix("---").filter(|rest| !rest.starts_with('@')).unwrap_or(help),
        }
    }
    api
});

/// The type that starts a param's annotation. It ends at a space that is in no brackets and follows no colon or comma.
fn without_comment(annotation: &str) -> &str {
    let mut depth = 0;
    let end = annotation.char_indices().find(|&(at, letter)| {
        depth += i32::from("({<".contains(letter)) - i32::from(")}>".contains(letter));
        letter == ' ' && depth == 0 && !annotation[..at].ends_with([':', ','])
    });
    &annotation[..end.map_or(annotation.len(), |end| end.0)]
}
