//! The groups and the order of keys, which come from the manual, and their help, which comes from the definitions.

use std::{collections::HashMap, sync::LazyLock};

use super::definitions::API;
use crate::{
    compile::Rule,
    effect::keys::{OF_EFFECT, Owner},
};

const MANUAL: &str = include_str!("../../../docs/scripts.md");
/// The manual's headings whose tables list the keys of emitters, beams and canvases.
const GROUPS: [&str; 5] = ["Emitter", "Beam", "Look", "Height and the ground", "Canvases"];

/// Each key with its group, in the order of [`GROUPS`] and then of the manual. A key may be in several groups.
static KEYS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let keys_under = |group: &'static str| {
        let section =
            MANUAL.lines().skip_while(move |line| line.trim_start_matches('#').strip_prefix(' ') != Some(group));
        let rows = section.skip(1).take_while(|line| !line.starts_with('#')).filter_map(|line| line.split('|').nth(1));
        let names = rows.flat_map(|cell| cell.split('`').skip(1).step_by(2));
        names.map(move |name| (name.split('(').next().unwrap_or(name), group))
    };
    GROUPS.into_iter().flat_map(keys_under).collect()
});

/// The comment above each field and function of the definitions, by its class and its name. Functions are in `fx`.
static HELP: LazyLock<HashMap<(&str, &str), String>> = LazyLock::new(|| {
    let members = API.classes.iter().flat_map(|(name, class)| class.members.iter().map(move |member| (name, member)));
    members.map(|(class, it)| ((class.trim_start_matches("fx."), it.name), it.help.replace('`', ""))).collect()
});

/// The group of one of an emitter's keys. `own` is the group that is named for the emitter's sort, which has the keys that
/// are in no group shared by the sorts.
pub fn group_of(key: &str, own: &'static str) -> &'static str {
    let shared = KEYS.iter().find(|(name, group)| *name == key && GROUPS[2..4].contains(group));
    shared.map_or(own, |found| found.1)
}

/// The groups of an emitter or a beam, in order.
pub fn groups(own: &'static str) -> [&'static str; 3] {
    [own, GROUPS[2], GROUPS[3]]
}

/// Where a key of an emitter comes in the manual. `None` for a rule, or for a name that is no key.
pub fn rank_in_emitter(key: &str) -> Option<usize> {
    let is_rule = key == "pixel" || Rule::ALL.map(Rule::name).contains(&key);
    KEYS.iter().position(|(name, _)| *name == key).filter(|_| !is_rule)
}

/// Likewise for a key of an effect. `None` for the keys that come after the emitters.
pub fn rank_in_effect(key: &str) -> Option<usize> {
    OF_EFFECT.iter().position(|name| *name == key).filter(|_| !["start", "tick", "events", "preview"].contains(&key))
}

/// What a key does. `class` is its table's in the definitions, such as `TrailKeys`, or is `fx` for a function.
pub fn help(class: &str, key: &str) -> &'static str {
    let shared = ["EmitterKeys", "BeamKeys"].contains(&class).then_some("LookKeys");
    let is_its = |own: &(&str, &str)| own.1 == key && (own.0 == class || Some(own.0) == shared);
    HELP.iter().find(|entry| is_its(entry.0)).map_or("", |entry| entry.1)
}

/// The class of the definitions that has the help for a table's keys.
pub fn class_of(owner: Owner) -> &'static str {
    match owner {
        Owner::Emitter | Owner::Both => "EmitterKeys",
        Owner::Beam => "BeamKeys",
        Owner::Canvas => "CanvasKeys",
        Owner::Shadow => "ShadowKeys",
        Owner::Collide => "CollideKeys",
        Owner::Trail => "TrailKeys",
        Owner::Neighbors => "NeighborKeys",
    }
}
