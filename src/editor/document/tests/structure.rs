//! Edits of structure give the file that a careful author would have saved, and can all be undone.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::{GAPS, Saved, loads, *};
use crate::editor::reference::TEMPLATES;

/// An effect, as a list that the test can change by itself and write out with no parsing.
#[derive(Clone, Debug)]
struct Model {
    emitters: Vec<Emitter>,
    /// The name that the effect's `start` emits into.
    target: String,
    made: usize,
}

#[derive(Clone, Debug)]
struct Emitter {
    name: String,
    comment: Option<String>,
    keys: Vec<&'static str>,
    /// Each is its name, and whether it is on.
    behaviors: Vec<(&'static str, bool)>,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Add,
    Duplicate,
    Rename,
    MoveDown,
    Delete,
    AddBehavior(&'static str),
    SwitchBehavior(usize),
    MoveBehaviorDown(usize),
    RemoveBehavior(usize),
}

impl Model {
    fn new() -> Self {
        let emitter = |name: &str, keys: &[&'static str]| Emitter {
            name: name.into(),
            comment: Some(format!("-- Très épais, the {name}.")),
            keys: keys.into(),
            behaviors: vec![("wave", true), ("flicker", false)],
        };
        let emitters = vec![
            emitter("smoke", &["texture = \"smoke\", -- As its name.", "update = function(p) p.x += #[[a\nb]] end,"]),
            emitter("b", &["size   = 0x10;"]),
        ];
        Self { emitters, target: "smoke".into(), made: 0 }
    }

    /// A tab stands for one level of indentation.
    fn text(&self) -> String {
        let start = format!("\tstart = function(e) e:emit(\"{}\", 1) end,\n", self.target);
        let emitters = self.emitters.iter().map(|Emitter { name, comment, keys, behaviors }| {
            let keys = keys.iter().map(|key| format!("\t\t{key}\n"));
            let listed = behaviors
                .iter()
                .map(|(name, on)| format!("\t\t{}fx.{name} {{}},\n", if *on { "" } else { "false and " }));
            let (comment, body) = (comment.iter().map(|it| format!("\t{it}\n")), keys.chain(listed));
            format!(
                "{}\tfx.emitter {{\n\t\tname = \"{name}\",\n{}\t}},\n",
                comment.collect::<String>(),
                body.collect::<String>()
            )
        });
        let paragraphs: Vec<String> = [start].into_iter().chain(emitters).chain(["\tpreview = {},\n".into()]).collect();
        format!("-- Déjà vu.\nreturn fx.effect {{\n{}}}\n", paragraphs.join("\n"))
    }

    /// Does an action to both itself and the file. False if the action doesn't apply.
    fn act(&mut self, workspace: &Workspace, action: Action, number: usize) -> bool {
        let taken: Vec<String> = self.emitters.iter().map(|emitter| emitter.name.clone()).collect();
        let at = number % self.emitters.len().max(1);
        let name = taken.get(at).cloned().unwrap_or_default();
        let root = Root::Emitter(Some(name.clone()), 0);
        let (script, table) = (workspace.script("a.lua"), Address::of(&root));
        let count = self.emitters.get(at).map_or(0, |emitter| emitter.behaviors.len());
        let behavior = |n| Slot {
            index: script.outline.node(&table).unwrap().index_of(&Step::Item(n)).unwrap(),
            table: table.clone(),
        };
        let edit = |change: &dyn Fn(&mut Document) -> anyhow::Result<()>| workspace.edit("a.lua", change).unwrap();
        match action {
            Action::Add => {
                let name = workspace
                    .edit("a.lua", |it| it.effect().and_then(|to| it.add_emitter(&to, &TEMPLATES[0].lua, &taken)));
                let keys = vec!["rate = 20,", "speed = 60,"];
                self.emitters.push(Emitter { name: name.unwrap(), comment: None, keys, behaviors: Vec::new() });
            }
            _ if self.emitters.is_empty() => return false,
            Action::Duplicate => {
                let name = workspace.edit("a.lua", |it| it.duplicate(&root, &name, &taken)).unwrap();
                self.emitters.insert(at + 1, Emitter { name, comment: None, ..self.emitters[at].clone() });
            }
            Action::Rename => {
                self.made += 1;
                let new = format!("new {}", self.made);
                edit(&|it| it.rename(&root, [&name, &new], &taken));
                self.target = if self.target == name { new.clone() } else { self.target.clone() };
                self.emitters[at].name = new;
            }
            Action::MoveDown if at + 1 < self.emitters.len() => {
                edit(&|it| it.reorder(&script.outline.slot_of(&root).unwrap(), true, &name, &|_| true));
                self.emitters.swap(at, at + 1);
            }
            Action::Delete => {
                edit(&|it| it.delete_emitter(&root));
                self.emitters.remove(at);
            }
            Action::AddBehavior(name) => {
                edit(&|it| it.add_item(&table, format!("fx.{name} {{}}"), name, &|_| true));
                self.emitters[at].behaviors.push((name, true));
            }
            Action::SwitchBehavior(n) if n < count => {
                self.emitters[at].behaviors[n].1 ^= true;
                edit(&|it| it.switch(&behavior(n), self.emitters[at].behaviors[n].1, ""));
            }
            Action::MoveBehaviorDown(n) if n + 1 < count => {
                edit(&|it| it.reorder(&behavior(n), true, "", &|_| true));
                self.emitters[at].behaviors.swap(n, n + 1);
            }
            Action::RemoveBehavior(n) if n < count => {
                edit(&|it| it.delete(&behavior(n), ""));
                self.emitters[at].behaviors.remove(n);
            }
            _ => return false,
        }
        true
    }
}

/// Each action comes with the number of its emitter, and with whether the file is then saved.
fn actions() -> impl Strategy<Value = Vec<(Action, usize, bool)>> {
    use Action::*;
    let of_behaviors = (0..3).flat_map(|n| [SwitchBehavior(n), MoveBehaviorDown(n), RemoveBehavior(n)]);
    let of_emitters = [Add, Duplicate, Rename, MoveDown, Delete, AddBehavior("wave"), AddBehavior("attract")];
    let all: Vec<Action> = of_emitters.into_iter().chain(of_emitters).chain(of_behaviors).collect();
    vec((select(all), 0..8usize, proptest::bool::weighted(0.15)), 1..10)
}

fn style() -> impl Strategy<Value = (&'static str, &'static str, Saved)> {
    use Saved::*;
    (
        select(&["\n", "\r\n", "\r"][..]),
        select(&["  ", "\t", "    "][..]),
        select(&[Utf8, Utf8WithMark, Utf16Be, Windows1252][..]),
    )
}

/// Does the actions, gives `check` the model and the file after each, then undoes and redoes them all.
fn act_and_undo(original: Vec<u8>, actions: &[(Action, usize, bool)], check: impl Fn(&Model, &[u8])) {
    let editing = Editing::of(original.clone());
    let (mut model, mut versions) = (Model::new(), vec![original]);
    for &(action, number, is_saved) in actions {
        if model.act(&editing.workspace, action, number) {
            versions.push(editing.workspace.read("a.lua").unwrap());
            check(&model, &versions[versions.len() - 1]);
        }
        if is_saved {
            editing.save();
        }
    }
    for version in versions.iter().rev().skip(1) {
        editing.workspace.undo();
        assert_eq!(editing.workspace.read("a.lua").unwrap(), *version);
    }
    for version in &versions[1..] {
        editing.workspace.redo();
        assert_eq!(editing.workspace.read("a.lua").unwrap(), *version);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_tidy_file_stays_byte_for_byte_what_its_author_would_have_saved(actions in actions(), (ending, indent, saved) in style()) {
        let file = |model: &Model| saved.encode(&model.text().replace('\t', indent).replace('\n', ending));
        act_and_undo(file(&Model::new()), &actions, |model, bytes| {
            assert_eq!(Script::new(bytes).text(), Script::new(file(model)).text());
            assert_eq!(bytes, file(model));
        });
    }

    #[test]
    fn a_file_in_any_layout_gets_the_right_lists_and_keeps_what_is_round_them(
        actions in actions(),
        (ending, _, saved) in style(),
        gaps in vec(select(GAPS), 30),
        comma in select(&["", ",", ";"][..]),
    ) {
        let emitter = |name| format!("fx.emitter~{{~name = '{name}'~,~fx.wave~{{}}~;~false and ~fx.flicker {{}}~{comma}~}}");
        let head = "-- Déjà vu.\nreturn fx.effect { start = function(e) e:emit('smoke', 1) end";
        let script = format!("{head}~,~{}~,~{}~{comma}~}} -- The end.\n", emitter("smoke"), emitter("b"));
        let text: String = script.split('~').zip(gaps.into_iter().chain([""])).flat_map(<[_; 2]>::from).collect();
        act_and_undo(saved.encode(&text.replace('\n', ending)), &actions, |model, bytes| {
            let script = Script::new(bytes);
            let head = head.replace("smoke", &model.target).replace('\n', ending);
            assert!(script.text().starts_with(&head) && script.text().contains("} -- The end."), "{}", script.text());
            let runtime = loads(bytes).unwrap_or_else(|error| panic!("{error}\n{}", script.text()));
            assert_eq!(runtime.stats().instances, 1);
            let items = |node: &'_ Node| node.fields().unwrap().iter().filter(|it| it.name.is_none()).count();
            let effect = script.outline.returned.as_ref().unwrap();
            assert_eq!(items(effect), model.emitters.len());
            for (field, emitter) in effect.fields().unwrap()[1..].iter().zip(&model.emitters) {
                assert_eq!(field.value.field("name").unwrap().value.literal(), Some(Literal::text(&emitter.name)));
                let calls = field.value.fields().unwrap().iter().filter_map(|it| it.value.invocation());
                let listed: Vec<_> = calls.map(|call| (&call.callee[3..], call.condition.is_none())).collect();
                assert_eq!(listed, emitter.behaviors, "{}", script.text());
            }
        });
    }
}

fn changed(script: &str, change: impl FnOnce(&mut Document) -> anyhow::Result<()>) -> String {
    let mut document = Document::new(script.into());
    change(&mut document).map_or_else(|error| error.to_string(), |()| document.script().text().into())
}

fn root(name: &str) -> Root {
    Root::Emitter(Some(name.into()), 0)
}

#[test]
fn a_second_emitter_puts_a_lone_emitter_in_an_effect() {
    let script = "-- A.\nreturn fx.emitter {\n\trate = 1, --[[ two\nlines ]]\n\n\tsize = #[[\n]],\n}\n";
    let wanted = "-- A.\nreturn fx.effect {\n\tfx.emitter {\n\t\trate = 1, --[[ two\nlines ]]\n\n\t\tsize = #[[\n]],\n\t},\n\n\
                  \tfx.canvas {\n\t\tname = \"canvas\",\n\t},\n}\n";
    let add = |it: &mut Document| it.effect().and_then(|to| it.add_emitter(&to, &TEMPLATES[2].lua, &[])).map(drop);
    assert_eq!(changed(script, add), wanted);
    assert!(changed("return require 'preset' {}", add).starts_with("a function makes this effect"));
    let copy = changed("return fx.emitter { rate = 1 }", |it| {
        it.duplicate(&Root::Emitter(None, 0), "main", &["main".into()]).map(drop)
    });
    assert_eq!(
        copy,
        "return fx.effect {\n  fx.emitter { rate = 1 },\n\n  fx.emitter { name = \"main_2\", rate = 1 },\n}"
    );
}

#[test]
fn a_rename_follows_every_way_of_asking_for_the_emitter_and_nothing_else() {
    let script = "local FIRST, IMAGE, ALL, DUST = '@', 'ring', { 'flash', '@' }, '@'
        local child = fx.effect { fx.emitter { name = 'ring' }, start = function(e) e:emit('ring', 1) end }
        return fx.effect {
          fx.emitter { name = '@', texture = 'ring', fx.toss { emit = '@' }, fx.toss { emit = DUST }, on_death = function(p) p:emit('@', 1) end },
          start = function(e)
            for _, name in ipairs { 'flash', '@' } do e:emit(name, 1) end
            for _, each in ipairs(ALL) do e:emit(each, 1) end
            if e.params.mode == 'ring' then e:emit(FIRST, 1) end
          end,
          preview = { drive = function(host) host:set_mask('@', 'ring') end },
        }";
    let rename = |new: &str| {
        changed(&script.replace('@', "ring"), |it| {
            it.rename(&Root::Emitter(Some("ring".into()), 1), ["ring", new], &["flash".into()])
        })
    };
    assert_eq!(rename("halo"), script.replace('@', "halo"));
    assert_eq!(rename("a' os.exit() --"), script.replace("'@'", "\"a' os.exit() --\""));
    assert_eq!([rename("flash"), rename("")], ["another emitter is called 'flash'", "an emitter needs a name"]);
}

#[test]
fn an_emitter_moves_into_a_canvas_and_out_again_and_a_copy_of_a_canvas_has_new_names() {
    let canvas = |members: &str| format!("  fx.canvas {{\n    name = \"c\",\n{members}    fx.threshold {{}},\n  }},\n");
    let outside =
        format!("return fx.effect {{\n{}\n  -- Drops.\n  fx.emitter {{\n    name = \"a\",\n  }},\n}}", canvas(""));
    let inside = format!(
        "return fx.effect {{\n{}}}",
        canvas("\n    -- Drops.\n    fx.emitter {\n      name = \"a\",\n    },\n\n")
    );
    assert_eq!(changed(&outside, |it| it.move_into(&root("a"), &Address::of(&root("c")))), inside);
    let out_again = changed(&inside, |it| it.move_into(&root("a"), &Address::of(&Root::Effect(0))));
    assert_eq!(out_again, outside.replace("\"c\",\n", "\"c\",\n\n"));
    let copied = changed(&inside, |it| it.duplicate(&root("c"), "c", &[]).map(drop));
    assert!(copied.contains("\"c_2\"") && copied.contains("\"a_2\"") && loads(copied.as_bytes()).is_ok(), "{copied}");
}

#[test]
fn a_local_comes_and_goes_with_the_item_that_uses_it() {
    let table = Address::of(&root("a"));
    let plain = "-- A.\n\n-- B.\nreturn fx.emitter { name = 'a' }";
    let with = changed(plain, |it| {
        it.require("lib.end", &table).and_then(|name| it.add_item(&table, name + " {}", "", &|_| true))
    });
    assert_eq!(with, "-- A.\nlocal _end = require \"lib.end\"\n\n-- B.\nreturn fx.emitter { name = 'a', _end {} }");
    assert_eq!(changed(&with, |it| it.delete(&Slot { table: table.clone(), index: 1 }, "")), plain);
    let listed = "local a = fx.emitter { name = 'a' }\nreturn fx.effect { a, fx.beam {} }";
    assert_eq!(changed(listed, |it| it.delete_emitter(&root("a"))), "return fx.effect { fx.beam {} }");
}

#[test]
fn a_change_of_structure_merges_with_a_save_elsewhere_unless_both_touch_the_same_text() {
    let emitter = |name: &str, size: u32| format!("  fx.emitter {{\n    name = '{name}',\n    size = {size},\n  }},\n");
    let effect = |emitters: [String; 3]| format!("return fx.effect {{\n{}}}\n", emitters.concat());
    let swapped = |theirs: [u32; 3]| {
        let editing = Editing::of(effect(["a", "b", "c"].map(|name| emitter(name, 1))));
        let slot = Slot { table: Address::of(&Root::Effect(0)), index: 0 };
        editing.workspace.edit("a.lua", |it| it.reorder(&slot, true, "a", &|_| true)).unwrap();
        editing.write(&effect([emitter("a", theirs[0]), emitter("b", theirs[1]), emitter("c", theirs[2])]));
        editing
    };
    assert_eq!(swapped([1, 1, 7]).save(), effect([emitter("b", 1), emitter("a", 1), emitter("c", 7)]));
    for (is_mine, wanted) in [(true, [emitter("b", 1), emitter("a", 1)]), (false, [emitter("a", 5), emitter("b", 1)])] {
        let editing = swapped([5, 1, 7]);
        assert!(editing.save().ends_with("the text that 'move a' changes was changed there too; choose which to keep"));
        let settle = if is_mine { Workspace::keep_edit } else { Workspace::drop_edit };
        settle(&editing.workspace, &editing.workspace.unsaved()[0]);
        assert_eq!(editing.save(), effect([wanted[0].clone(), wanted[1].clone(), emitter("c", 7)]));
    }
}

#[test]
fn nothing_is_put_where_it_would_hide_other_items() {
    let spread = changed("return fx.effect { table.unpack(list) }", |it| {
        let preview = it.effect()?.join("preview");
        it.set(&preview, held("{}"));
        Ok(())
    });
    assert_eq!(spread, "return fx.effect { preview = {}, table.unpack(list) }");
    let helper = "local function both(keys) return fx.wave(keys), fx.flicker {} end
        local sway, pair = fx.behavior {}, require 'pair'\n";
    let lists = [
        ("fx.effect { fx.beam {}, pair {} }", "fx.effect { fx.beam {}, new, pair {} }"),
        ("fx.emitter { fx.toss {}, both {} }", "fx.emitter { fx.toss {}, new, both {} }"),
        ("fx.emitter { fx.toss {}, sway {} }", "fx.emitter { fx.toss {}, sway {}, new }"),
        ("fx.emitter { fx.toss {}, pair {} }", "fx.emitter { fx.toss {}, new, pair {} }"),
        ("fx.emitter { fx.toss {}, pair.one {} }", "fx.emitter { fx.toss {}, pair.one {}, new }"),
    ];
    let is_behavior = |callee: &str| callee == "pair.one";
    for (before, after) in lists {
        let added = changed(&format!("{helper}return {before}"), |it| {
            let outline = &it.script().outline;
            let table = Address::of(outline.root_of(outline.returned.as_ref().unwrap()).unwrap());
            let may_pass_last =
                outline.neighbour(&Slot { table: table.clone(), index: 0 }, true, &is_behavior).is_some();
            assert_eq!(may_pass_last, after.ends_with("new }"));
            it.add_item(&table, "new".into(), "", &is_behavior)
        });
        assert_eq!(added, format!("{helper}return {after}"));
    }
    let locals = "local c = fx.canvas { name = 'c' } local a = fx.emitter { name = 'a' } return fx.effect { c, a }";
    assert!(changed(locals, |it| it.move_into(&root("a"), &Address::of(&root("c")))).starts_with("the canvas is"));
}

#[test]
fn a_key_is_not_taken_for_a_local_or_a_table_that_only_shares_a_name() {
    let script = Script::new(
        "local size, spin = 40, 2
        local row = { name = 'a' }
        return function(size) return fx.emitter { name = row.name, size = size, spin = spin } end",
    );
    let table = &script.outline.emitter("a", 3).unwrap().node;
    let value = |name| script.outline.resolve(&table.field(name).unwrap().value).literal();
    assert_eq!([value("size"), value("spin")], [None, Literal::parse("2")]);
}

#[test]
fn a_behavior_that_takes_the_place_of_another_is_not_marked_as_edited() {
    let editing = Editing::of("return fx.emitter { name = 'a', fx.wave { phase = 1 }, fx.wave { phase = 2 } }");
    let table = Key { file: "a.lua".into(), address: Address::of(&root("a")) };
    let phase = table.join(Step::Call("fx.wave".into(), 0)).join("phase");
    editing.workspace.set(&phase, held("3"));
    editing.workspace.edit("a.lua", |it| it.delete(&Slot { table: table.address.clone(), index: 1 }, "")).unwrap();
    assert_eq!(editing.workspace.saved_if_changed(&phase), None);
    editing.workspace.set(&phase, held("4"));
    editing.workspace.revert(&phase);
    assert_eq!(editing.played(), "return fx.emitter { name = 'a', fx.wave { phase = 2 } }");
}
