//! The behaviors that can be added, and their params. They are read from the text of their files, with nothing run.

use std::sync::{Arc, LazyLock};

use super::manual;
use crate::{
    Source, catalog,
    editor::document::{Field, Invocation, Literal, Node, Outline, Root, Script, Workspace},
    script::BUILT_INS,
    source::{Files, folder_of},
};

/// How many locals and modules are followed to find where a behavior is defined.
const MOST_HOPS: u32 = 8;
/// The rules that only an emitter can have. A canvas can have no rule but `pixel`.
const OF_EMITTER: [&str; 2] = ["on_collide", "on_death"];
const OF_PARTICLES: [&str; 3] = ["spawn", "update", "point"];

#[derive(Clone)]
pub struct Behavior {
    pub help: String,
    pub params: Vec<BehaviorParam>,
    /// The names of the keys that its definition has.
    keys: Vec<String>,
}

#[derive(Clone)]
pub struct BehaviorParam {
    pub name: String,
    /// `None` if it has no default, or a default that is computed.
    pub default: Option<Literal>,
    /// Its `kind`, or empty.
    pub kind: String,
    pub choices: Vec<Literal>,
    /// Whether its declaration is written with `math.pi` or `math.rad`.
    pub is_angle: bool,
}

/// A behavior that can be added to a script.
#[derive(Clone)]
pub struct Offer {
    /// The module that the script must require, if any.
    pub module: Option<String>,
    /// The function to call. For a module, it follows the name of the module's local: it is empty, or starts with a dot.
    pub callee: String,
    pub behavior: Behavior,
}

impl Offer {
    pub fn name(&self) -> String {
        format!("{}{}", self.module.as_deref().unwrap_or_default(), self.callee.trim_start_matches("fx."))
    }
}

static BUILT_IN: LazyLock<Vec<Offer>> = LazyLock::new(|| {
    let offer = |(name, lua): &(&str, &str)| {
        let script = Script::new(*lua);
        let behavior = Behavior::of(&script, script.outline.returned.as_ref()?)?;
        let behavior = Behavior { help: manual::help("fx", name).into(), ..behavior };
        Some(Offer { module: None, callee: format!("fx.{name}"), behavior })
    };
    BUILT_INS.iter().filter_map(offer).collect()
});

impl Behavior {
    /// `None` unless the node is a call of `fx.behavior`.
    fn of(script: &Script, node: &Node) -> Option<Self> {
        node.invocation().filter(|call| call.callee == "fx.behavior")?;
        let params = node.field("params").and_then(|params| script.outline.resolve(&params.value).fields());
        Some(Self {
            help: script.comment_above(node.span.start).unwrap_or_default().into(),
            params: params.unwrap_or_default().iter().filter_map(|it| BehaviorParam::of(&script.outline, it)).collect(),
            keys: node.fields()?.iter().filter_map(|field| field.name.clone()).collect(),
        })
    }

    fn has_any(&self, rules: &[&str]) -> bool {
        self.keys.iter().any(|key| rules.contains(&key.as_str()))
    }

    /// Whether it has only a pixel rule, as each behavior of a canvas must.
    pub fn is_look(&self) -> bool {
        self.suits_beam() && !self.has_any(&OF_PARTICLES)
    }

    pub fn suits_beam(&self) -> bool {
        !self.has_any(&OF_EMITTER)
    }
}

impl BehaviorParam {
    fn of(outline: &Outline, field: &Field) -> Option<Self> {
        let declared = outline.resolve(&field.value);
        let key = |name: &str| outline.resolve(&declared.field(name)?.value).literal();
        let is_described = ["default", "kind", "choices"].iter().any(|name| declared.field(name).is_some());
        let choices: Vec<Literal> = key("choices").iter().flat_map(Literal::items).flatten().cloned().collect();
        let default = if is_described { key("default").or(choices.first().cloned()) } else { declared.literal() };
        Some(Self {
            name: field.name.clone()?,
            kind: key("kind").as_ref().and_then(Literal::as_text).unwrap_or_default().into(),
            is_angle: [key("min"), key("max"), default.clone()].iter().flatten().any(Literal::has_angle),
            default,
            choices,
        })
    }
}

/// Finds the behaviors that one script can use.
pub struct Finder<'a> {
    pub workspace: &'a Workspace,
    /// The script's path.
    pub file: &'a str,
}

impl Finder<'_> {
    /// The behavior that the script means by the text before a call's arguments.
    pub fn called(&self, callee: &str) -> Option<Behavior> {
        if let Some(offer) = BUILT_IN.iter().find(|offer| offer.callee == callee) {
            return Some(offer.behavior.clone());
        }
        let script = self.workspace.script(self.file);
        let (head, member) =
            callee.split_once('.').filter(|parts| !parts.0.contains(['"', '\''])).unwrap_or((callee, ""));
        match script.outline.local(callee).map(|it| (it, "")).or(script.outline.local(head).map(|it| (it, member))) {
            Some((local, member)) => self.defined(&script, &local.node, (head, member), MOST_HOPS),
            None => {
                let inline = Script::new(format!("return {callee}"));
                self.defined(&inline, inline.outline.returned.as_ref()?, ("", ""), MOST_HOPS)
            }
        }
    }

    /// The behavior that a node is; or with a `member`, that field of the node. `local` is the name that holds the node.
    fn defined(&self, script: &Script, node: &Node, (local, member): (&str, &str), hops: u32) -> Option<Behavior> {
        let (outline, hops) = (&script.outline, hops.checked_sub(1)?);
        if let Some(named) = outline.local_named_by(node) {
            let Root::Local(name, _) = &named.root else { return None };
            self.defined(script, &named.node, (name, member), hops)
        } else if let Some(module) = node.invocation().and_then(Invocation::required) {
            let (file, module) = self.module(module)?;
            Finder { file: &file, ..*self }.defined(&module, module.outline.returned.as_ref()?, ("", member), hops)
        } else if member.is_empty() {
            Behavior::of(script, node)
        } else {
            let assigned = outline.local(&format!("{local}.{member}")).map(|assigned| &assigned.node);
            self.defined(script, assigned.or(node.field(member).map(|field| &field.value))?, ("", ""), hops)
        }
    }

    fn module(&self, name: &str) -> Option<(String, Arc<Script>)> {
        let paths = Files::module_paths(name, folder_of(self.file), None).ok()?;
        let opened = paths.into_iter().map(|path| (self.workspace.script(&path), path));
        opened.filter(|(script, _)| script.outline.returned.is_some()).map(|(script, path)| (path, script)).next()
    }

    /// The built-ins, the behaviors that the script defines, and the behaviors of the modules among `files`.
    pub fn offers(&self, files: &[String]) -> Vec<Offer> {
        let mut offers = BUILT_IN.clone();
        let script = self.workspace.script(self.file);
        for local in &script.outline.roots {
            if let (Root::Local(name, _), Some(behavior)) = (&local.root, Behavior::of(&script, &local.node)) {
                offers.push(Offer { module: None, callee: name.clone(), behavior });
            }
        }
        let defines_any = |file: &&String| {
            let bytes = (catalog::is_script(file) && *file != self.file).then(|| self.workspace.read(file).ok());
            bytes.flatten().is_some_and(|bytes| crate::decode_script(&bytes).contains("fx.behavior"))
        };
        // A dot in a module's name stands for a slash, so a file with another dot in its path can't be required.
        for file in files.iter().filter(defines_any).filter(|file| !catalog::stem(file).contains('.')) {
            let script = self.workspace.script(file);
            let Some(returned) = &script.outline.returned else { continue };
            let fields = script.outline.resolve(returned).fields().unwrap_or_default();
            let assigned = script.outline.roots.iter().filter_map(|rooted| match &rooted.root {
                Root::Local(name, _) => Some(name.split_once('.')?.1),
                _ => None,
            });
            for member in [""].into_iter().chain(fields.iter().filter_map(|it| it.name.as_deref())).chain(assigned) {
                let found = Finder { file, ..*self }.defined(&script, returned, ("", member), MOST_HOPS);
                offers.extend(found.map(|behavior| Offer {
                    module: Some(catalog::stem(file).replace('/', ".")),
                    callee: if member.is_empty() { String::new() } else { format!(".{member}") },
                    behavior,
                }));
            }
        }
        offers
    }
}
