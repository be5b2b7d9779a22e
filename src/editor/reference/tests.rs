//! All that the editor offers has its help, and loads.

use std::sync::Arc;

use super::{TEMPLATES, behaviors::Finder, definitions::API, manual};
use crate::{
    Memory, Play, Runtime, catalog,
    editor::document::Workspace,
    script::BUILT_INS,
    tools::{Owner, guides},
};

#[test]
fn every_key_has_its_help_and_its_place_in_the_manual() {
    let nested = [Owner::Shadow, Owner::Trail, Owner::Collide, Owner::Neighbors];
    for owner in [Owner::Emitter, Owner::Beam, Owner::Canvas].into_iter().chain(nested) {
        for guide in guides(owner) {
            assert!(manual::help(manual::class_of(owner), guide.name).ends_with('.'), "{owner:?} {}", guide.name);
            assert!(nested.contains(&owner) || manual::rank_in_emitter(guide.name).is_some(), "{}", guide.name);
        }
    }
    let groups = ["rate", "size", "tilt"].map(|key| manual::group_of(key, "Emitter"));
    assert_eq!(groups, manual::groups("Emitter"));
}

#[test]
fn the_api_has_the_types_of_keys_functions_and_methods() {
    let member = |class: &str, name| API.classes[class].members.iter().find(|member| member.name == name).unwrap();
    assert_eq!(member("fx.EmitterKeys", "overflow").annotation, r#""recycle"|"drop""#);
    assert_eq!(API.classes["fx.EmitterKeys"].parent, Some("fx.LookKeys"));
    assert_eq!(member("fx", "emitter").annotation, "fun(keys: fx.EmitterKeys): fx.Emitter");
    let set_mask = member("fx.Host", "set_mask");
    assert_eq!(set_mask.annotation, "fun(emitter: string, path: string, options?: { color: boolean })");
    assert!(set_mask.is_method && set_mask.help.starts_with("Gives an emitter"));
    assert_eq!(API.aliases["fx.Amount"], "fx.Curve|fx.Ranged");
}

#[test]
fn every_template_plays_with_no_warning() {
    assert_eq!(TEMPLATES.len(), include_str!("templates.lua").matches("name = ").count());
    for template in TEMPLATES.iter() {
        let mut runtime = Runtime::default();
        let effect = runtime.load_str("a.lua", &format!("return fx.effect {{ {} }}", template.lua)).unwrap();
        runtime.play(effect, Play::at([0.0; 2])).unwrap();
        (0..20).for_each(|_| runtime.step());
        assert_eq!(runtime.effect(effect).unwrap().warnings(), []);
        assert_eq!(runtime.stats().particles == 0, template.name == "canvas", "{}", template.name);
    }
}

#[test]
fn behaviors_are_found_however_a_module_hands_them_out() {
    let behavior = |param: &str| format!("fx.behavior {{ params = {{ {param} = {{ default = 1, max = math.pi }} }} }}");
    let files = Memory::new();
    files.insert("plain.lua", format!("-- Sways.\nreturn {}", behavior("a")));
    files.insert("lib/named.lua", format!("local it = {}\nreturn it", behavior("b")));
    files.insert("set.lua", format!("local M = {{ c = {} }}\nM.d = {}\nreturn M", behavior("c"), behavior("d")));
    files.insert("effect.lua", format!("local own = {}\nreturn fx.emitter {{}}", behavior("x")));
    files.insert(
        "a.lua",
        format!("local set, named = require 'set', require './lib/named'\nlocal e = {}", behavior("e")),
    );
    let workspace = Workspace::new(Arc::new(files));
    let finder = Finder { workspace: &workspace, file: "a.lua" };

    let offers = finder.offers(&catalog::paths(&workspace));
    let (built_in, own) = offers.split_at(BUILT_INS.len());
    assert!(built_in.iter().all(|it| !it.behavior.help.is_empty() && !it.behavior.params.is_empty()));
    let lacks_control =
        built_in.iter().flat_map(|it| &it.behavior.params).find(|it| it.default.is_none() && it.kind.is_empty());
    assert_eq!(lacks_control.map(|param| &param.name), None);
    let own: Vec<String> =
        own.iter().map(|offer| format!("{} {}", offer.name(), offer.behavior.params[0].name)).collect();
    assert_eq!(own, ["e e", "plain a", "set.c c", "set.d d", "lib.named b"]);
    for (callee, param) in [("set.d", "d"), ("named", "b"), ("e", "e"), ("require 'plain'", "a")] {
        let found = finder.called(callee).unwrap_or_else(|| panic!("{callee}"));
        assert!(found.params[0].name == param && found.params[0].is_angle);
    }
    assert_eq!(finder.called("require 'plain'").unwrap().help, "Sways.");
}
