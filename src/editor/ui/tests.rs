//! The controls, laid out with no window.

use super::{Interface, Panels, Tool, context, editing::Editing};
use crate::{
    Memory,
    catalog::{Catalog, Options},
    editor::stage::{Stage, memory::InMemory},
};

fn stage_of(catalog: Catalog, platform: InMemory) -> Stage {
    let options = Options { budget: Some(std::time::Duration::from_secs(60)), ..Options::default() };
    Stage::new(catalog, options, Box::new(platform)).unwrap()
}

/// Opens each emitter in turn, with each tool. Gives how many emitters there were.
fn look_at_all(stage: &mut Stage) -> usize {
    let (context, mut interface) = (context(), Interface::default());
    let window = egui::Rect::from_min_size(egui::Pos2::ZERO, stage.size.into());
    let names: Vec<String> = Editing::of(stage).emitters.into_iter().map(|emitter| emitter.stats.name).collect();
    for name in [None].into_iter().chain(names.iter().cloned().map(Some)) {
        (interface.tool, interface.selection.name) = (name.is_none().then_some(Tool::Move), name);
        let input = egui::RawInput { screen_rect: Some(window), ..Default::default() };
        context.run_ui(input, |ui| interface.show(ui, stage)).textures_delta.clear();
    }
    assert_eq!((stage.workspace.history(), &stage.error), ([false; 2], &None), "{}", stage.name);
    names.len()
}

#[test]
fn looking_at_the_gallery_changes_nothing() {
    let mut stage = stage_of(Catalog::open(None, None).unwrap(), InMemory::default());
    for name in stage.names.clone() {
        stage.open(name);
        assert!(look_at_all(&mut stage) > 0);
    }
}

#[test]
fn a_page_leaves_room_for_the_stage_and_keeps_the_bounds() {
    let mut stage = stage_of(Catalog::over_gallery([], "campfire.lua"), InMemory::default());
    let screens = [Panels::None, Panels::Inspector, Panels::Timeline].map(|panels| (panels, [390.0, 700.0]));
    for (panels, size) in screens.into_iter().chain([(Panels::All, [900.0, 560.0])]) {
        let (context, mut interface) = (context(), Interface { panels: Some(panels), ..Interface::default() });
        let window = egui::Rect::from_min_size(egui::Pos2::ZERO, size.into());
        let input = egui::RawInput { screen_rect: Some(window), ..Default::default() };
        context.run_ui(input, |ui| interface.show(ui, &mut stage)).textures_delta.clear();
        let area = interface.stage_area();
        assert!(window.contains_rect(area) && area.width() >= 390.0 && area.height() >= 200.0, "{area:?}");
        assert_eq!((area == window, stage.size), (panels == Panels::None, [1280.0, 720.0]));
    }
}

#[test]
fn nor_does_looking_at_odd_values() {
    let script = "local WILD, NONE = fx.curve(0, math.huge), fx.range()
        local odd = fx.behavior { params = { at = 3, emit = true, pick = { choices = { 1, 'a' } }, [('x'):rep(2)] = 1 } }
        return fx.effect {
          fx.emitter { name = 'a', speed = 1, direction = 1e30, spread = -9, tilt = 0, shape = fx.circle(1e30), odd {}, fx.wave() },
          fx.emitter { name = 'b', burst = {}, delay = 1e30, duration = 0, shape = fx.polygon { 0, 0, 9, 0, 0, 9 }, ['size'] = 1 },
          fx.emitter { name = 'c', duration = 0.001, loop = true, burst = { { count = 1 } }, texture = { 'dot', 'star' }, { odd {} } },
          preview = { colliders = { { tiles = { '#' }, cell = 9 }, { circle = { 1e6, 0, 1 } } } },
        }";
    let folder = InMemory::default();
    folder.files.insert("a.lua", script);
    assert_eq!(look_at_all(&mut stage_of(folder.catalog(None), folder)), 3);
}

#[test]
fn a_modules_function_is_not_taken_for_a_behavior() {
    let folder = InMemory::default();
    let module = "return { one = fx.behavior {}, two = function(keys) return fx.wave(keys), fx.flicker {} end }";
    folder.files.insert("kit.lua", module);
    let emitters = "fx.emitter { name = 'a', kit.one {} }, fx.emitter { name = 'b', kit.two {} }";
    folder.files.insert("a.lua", format!("local kit = require 'kit' return fx.effect {{ {emitters} }}"));
    let editing = Editing::of(&stage_of(folder.catalog(Some("a.lua")), folder));
    let is_behavior = editing.behavior_test("a.lua");
    for table in editing.emitters.iter().filter_map(|emitter| emitter.key.as_ref()) {
        editing
            .edit("add", "a.lua", |document| document.add_item(&table.address, "fx.toss {}".into(), "", &is_behavior));
    }
    let text = editing.workspace.script("a.lua").text().to_owned();
    assert!(text.contains("'a', kit.one {}, fx.toss {} }") && text.contains("'b', fx.toss {}, kit.two {} }"), "{text}");
}

#[test]
fn a_dropped_picture_becomes_the_open_emitters_texture() {
    let folder = InMemory::default();
    folder.files.insert("a.lua", "return fx.emitter { rate = 1 }");
    let (mut stage, mut interface, outside) =
        (stage_of(folder.catalog(None), folder), Interface::default(), Memory::new());
    outside.insert("l'été \"1\".png", &include_bytes!("../../../scripts/images/star.png")[..]);
    interface.selection.name = Some("main".into());
    interface.drop_file(&mut stage, &outside, "l'été \"1\".png");
    stage.take_edits();
    let wanted = r#"return fx.emitter { rate = 1, texture = "images/l'été \"1\".png" }"#;
    assert_eq!((stage.workspace.script("a.lua").text(), &stage.error), (wanted, &None));
}
