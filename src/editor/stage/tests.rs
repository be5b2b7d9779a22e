//! Edits to an effect that is too heavy to replay in a frame. Its cost is set, so no test here depends on the clock.

use std::{path::Path, time::Duration};

use super::{Stage, memory::InMemory};
use crate::{
    Memory, Source,
    catalog::{Catalog, Options},
    editor::document::{Address, Held, Key, Literal, Root},
};

const SCRIPT: &str = "local SIZE = 5
local DEPTH = 1
local PULL = 1
return fx.effect {
  params = { wind = 0 },
  fx.emitter {
    name = 'birds', population = function(e) return 3 + e.time // 100 end, lifetime = math.huge,
    size = SIZE, speed = 0, color = '#ff0000', shape = fx.line(10, 0, 10, 0), alpha = fx.range(1, 1), space = 'local',
    update = function(p) p.rotation = PULL end,
  },
  fx.emitter { name = 'sparks', rate = 60, lifetime = 2, size = 3 },
}";
const STEPS: u64 = 30;

struct Playing {
    stage: Stage,
    folder: InMemory,
}

impl Playing {
    fn new(script: &str) -> Self {
        let folder = InMemory::default();
        folder.files.insert("a.lua", script);
        let options = Options { budget: Some(Duration::from_secs(60)), ..Options::default() };
        let mut stage = Stage::new(folder.catalog(Some("a.lua")), options, Box::new(folder.clone())).unwrap();
        assert_eq!(stage.error, None);
        (0..STEPS).for_each(|_| stage.step());
        stage.moment = STEPS as f64;
        stage.time_stepping = Duration::from_secs(1);
        Self { stage, folder }
    }

    /// Drags a value and lets go. Gives whether the effect was then played again.
    fn drag(&mut self, address: Address, lua: &str) -> bool {
        let stage = &mut self.stage;
        let instance = stage.instance;
        stage.workspace.set(&Key { file: stage.file(), address }, Held::Literal(Literal::parse(lua).unwrap()));
        stage.take_edits();
        assert_eq!(stage.workspace.unsaved().len(), 1);
        assert_eq!((stage.instance, stage.steps), (instance, STEPS), "it plays on during the drag");
        stage.workspace.end_gesture();
        stage.take_edits();
        stage.step();
        stage.instance != instance
    }

    fn of_birds(&mut self, attribute: &str) -> Vec<f32> {
        let mut values = Vec::new();
        crate::tools::for_each_particle_of(&self.stage.instance().unwrap(), 0, |particle| {
            values.extend(particle.attributes().filter(|(name, _)| *name == attribute).map(|(_, value)| value));
        });
        values
    }
}

fn key(emitter: &str, name: &str) -> Address {
    Address::of(&Root::Emitter(Some(emitter.into()), 0)).join(name)
}

fn local(name: &str) -> Address {
    Address::of(&Root::Local(name.into(), 0))
}

#[test]
fn an_edit_reaches_particles_that_live_on() {
    let cases = [
        (key("birds", "color"), "'#00ff00'", "g", 1.0),
        (key("birds", "alpha"), "fx.range(0.5, 0.5)", "alpha", 0.5),
        (key("birds", "shape"), "fx.line(20, 0, 20, 0)", "x", 20.0),
        (local("SIZE"), "9", "size", 9.0),
    ];
    for lifetime in ["math.huge", "600"] {
        for (address, lua, attribute, value) in cases.clone() {
            let mut playing = Playing::new(&SCRIPT.replace("math.huge", lifetime));
            playing.drag(address, lua);
            assert_eq!(playing.of_birds(attribute), [value; 3], "{lua}, with a lifetime of {lifetime}");
        }
    }
}

fn with_spawn() -> Playing {
    Playing::new(&SCRIPT.replace("update =", "spawn = function(p) p.y = DEPTH end, update ="))
}

#[test]
fn so_does_a_local_that_only_spawn_reads() {
    let mut playing = with_spawn();
    playing.drag(local("DEPTH"), "7");
    assert_eq!(playing.of_birds("y"), [7.0; 3]);
}

#[test]
fn an_edit_that_soon_shows_by_itself_starts_nothing_again() {
    assert!(!with_spawn().drag(key("sparks", "size"), "8"));

    let mut playing = with_spawn();
    assert!(!playing.drag(playing.stage.param_key("wind").unwrap().address, "4"));
    assert_eq!(playing.stage.get("wind"), Some(4.0.into()));

    let mut playing = Playing::new(SCRIPT);
    assert!(!playing.drag(local("PULL"), "2"));
    assert_eq!(playing.of_birds("rotation"), [2.0; 3]);
}

#[test]
fn a_save_is_questioned_only_for_a_shared_module_or_a_script_that_would_not_load() {
    let mut playing = Playing::new(SCRIPT);
    let variant = "local RATE = 5 return require 'preset' { rate = RATE }";
    let preset = "return function(keys) return fx.emitter { name = 'puff', rate = keys.rate, size = 3 } end";
    for (name, text) in [("preset.lua", preset), ("red.lua", variant), ("blue.lua", variant)] {
        playing.folder.files.insert(name, text);
    }
    let stage = &mut playing.stage;
    stage.open("red.lua".into());
    let review_after = |file: &str, address: Address, lua: &str| {
        stage.workspace.set(&Key { file: file.into(), address }, Held::Literal(Literal::parse(lua).unwrap()));
        stage.review_save()
    };
    assert_eq!(review_after("red.lua", local("RATE"), "9"), None);
    assert_eq!(review_after("a.lua", local("SIZE"), "9"), None);

    let broken = review_after("red.lua", local("RATE"), "-1").unwrap();
    assert!(broken.shared.is_empty() && broken.errors[0].contains("'rate' must be 0 or more"), "{broken:?}");
    review_after("red.lua", local("RATE"), "9");

    let shared = review_after("preset.lua", key("puff", "size"), "4").unwrap();
    assert_eq!(shared.shared, [("preset.lua".to_owned(), vec!["red.lua".to_owned(), "blue.lua".to_owned()])].into());
    assert!(shared.errors.is_empty(), "{shared:?}");
}

#[test]
fn a_copy_has_the_masks_that_a_preview_reads_later() {
    let drive = "preview = { drive = function(host, t) if t > 60 then host:set_mask('birds', 'mask.png') end end },";
    let mut playing = Playing::new(&SCRIPT.replace("params =", &format!("{drive} params =")));
    playing.folder.files.insert("Mask.png", png(2));
    playing.stage.save_copy(Path::new("copy")).unwrap();
    assert_eq!(playing.folder.read("copy/Mask.png").unwrap(), png(2));
}

#[test]
fn the_list_follows_what_a_module_comes_to_return() {
    let playing = Playing::new(SCRIPT);
    let write = |name: &str, text: &str| playing.folder.files.insert(name, text);
    let catalog = playing.folder.catalog(None);
    write("base.lua", "return function(keys) return keys end");
    write("red.lua", "return require 'base' { rate = 1 }");
    assert_eq!(catalog.names(&playing.stage.runtime), ["a.lua"]);
    write("base.lua", "return fx.emitter");
    assert_eq!(catalog.names(&playing.stage.runtime), ["a.lua", "red.lua"]);
}

#[test]
fn scrubbing_goes_to_a_checkpoint_unless_the_effect_has_been_changed_on_the_way() {
    let mut stage = Playing::new(SCRIPT).stage;
    let sprites_at = |stage: &mut Stage, steps: u64| {
        stage.seek(steps as f64 / 60.0);
        let resumed_from = stage.steps;
        (stage.steps..steps).for_each(|_| stage.step());
        let mut frame = crate::Frame::new();
        stage.write_frame(&mut frame);
        (resumed_from, frame.sprites().to_vec())
    };
    let (_, first) = sprites_at(&mut stage, 70);
    let (_, last) = sprites_at(&mut stage, 100);
    assert_eq!(sprites_at(&mut stage, 70), (60, first));
    assert_eq!(sprites_at(&mut stage, 0).0, 1);
    assert_eq!(sprites_at(&mut stage, 100), (90, last), "it goes forward by a checkpoint too");
    stage.paused = false;
    stage.set("wind", 1.0.into());
    assert_eq!(sprites_at(&mut stage, 65).0, 0);
}

#[test]
fn a_drag_along_the_timeline_shows_a_frame_before_the_effect_has_caught_up() {
    let mut stage = Playing::new(SCRIPT).stage;
    let mut frame = crate::Frame::new();
    stage.seek(100.0);
    stage.write_frame(&mut frame);
    assert!(!stage.has_caught_up() && frame.sprites().len() > 3);
}

fn png(side: u32) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::new(side, side).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn a_dropped_file_is_copied_in_once_and_replaces_nothing() {
    let Playing { stage, folder } = Playing::new(SCRIPT);
    let outside = Memory::new();
    let atlas = r#"{ "frames": [{ "frame": { "x": 0, "y": 0, "w": 1, "h": 1 } }], "meta": { "image": "a.png" } }"#;
    outside.insert("boom.json", atlas);
    let drop = |name: &str, bytes: &[u8]| {
        outside.insert(name, bytes);
        stage.copy_in(&outside, name).unwrap_or_else(|error| error.to_string())
    };
    assert_eq!([drop("a.png", &png(2)), drop("a.png", &png(2))], ["images/a.png"; 2]);
    assert_eq!([drop("A.PNG", &png(3)), drop("a.png", &png(4))], ["images/A_2.PNG", "images/a_3.png"]);
    assert_eq!(drop("boom.json", atlas.as_bytes()), "images/boom_2/boom.json");
    assert_eq!(["a.png", "boom_2/a.png"].map(|name| folder.read(&format!("images/{name}")).unwrap()), [png(2), png(4)]);
    assert_eq!(drop("a.lua", b"return 1"), "a_2.lua");
    assert_eq!(drop("b.png", b"GIF89a"), "it is not a PNG or JPEG image");
    assert!(drop("b.psd", b"").starts_with("it is not a PNG or JPEG image, an atlas"));
}

#[test]
fn a_file_that_is_dropped_on_a_pack_goes_with_the_copy_that_is_saved() {
    let Playing { stage, folder } = Playing::new(SCRIPT);
    let pack = std::io::Cursor::new(stage.catalog.pack("a.lua", &stage.options, 0.0).unwrap());
    let mut stage =
        Stage::new(Catalog::unpack("a.zip", pack).unwrap(), stage.options, Box::new(folder.clone())).unwrap();
    let outside = Memory::new();
    outside.insert("b.png", png(2));
    let path = stage.copy_in(&outside, "b.png").unwrap();
    stage
        .workspace
        .set(&Key { file: stage.file(), address: key("sparks", "texture") }, Held::Literal(Literal::Text(path)));
    stage.save_copy(Path::new("copy")).unwrap();
    assert_eq!((folder.read("copy/images/b.png").unwrap(), &stage.error), (png(2), &None));
}

#[test]
fn a_moving_camera_takes_the_bounds_the_instance_and_the_character_with_it() {
    let mut stage = Playing::new(SCRIPT).stage;
    let scene = super::Scene { has_character: true, is_camera_moving: true };
    stage.set_scene(scene);
    (0..100).for_each(|_| stage.step());
    stage.moment = 100.0;
    let [corner, opposite] = stage.bounds();
    let middle = [0, 1].map(|axis| (corner[axis] + opposite[axis]) / 2.0);
    let place = crate::tools::origin(&stage.instance().unwrap()).0;
    assert!(middle[0] > 1000.0 && (place[0] - middle[0]).hypot(place[1] - middle[1]) < 0.01, "{place:?} {middle:?}");
    assert_eq!(stage.runtime.stats().instances, 2);
    stage.set_scene(super::Scene::default());
    assert_eq!((stage.runtime.stats().instances, stage.bounds()), (1, [[0.0; 2], [1280.0, 720.0]]));
}

#[test]
fn typing_keeps_the_particles_and_the_line_endings() {
    let mut playing = Playing::new(&SCRIPT.replace('\n', "\r\n"));
    let (instance, typed) = (playing.stage.instance, SCRIPT.replace("PULL = 1", "PULL = 2"));
    for text in ["return fx.effect {\n", &typed] {
        playing.stage.workspace.retype("a.lua", text, true);
        playing.stage.reload_in_place();
        assert_eq!(playing.stage.error.is_none(), text == typed);
    }
    playing.stage.take_edits();
    playing.stage.step();
    assert_eq!((playing.stage.instance, playing.of_birds("rotation")), (instance, vec![2.0; 3]));
    assert_eq!(playing.stage.workspace.script("a.lua").text(), typed.replace('\n', "\r\n"));
}

#[test]
fn typing_and_drags_are_undone_in_the_order_that_they_were_made() {
    let workspace = Playing::new(SCRIPT).stage.workspace;
    let text = || workspace.script("a.lua").text().to_owned();
    let mut versions = vec![text()];
    for (word, goes_on) in [("-- a", false), ("b", true)] {
        workspace.retype("a.lua", &(text() + word), goes_on);
    }
    versions.push(text());
    workspace.set(&Key { file: "a.lua".into(), address: local("SIZE") }, Held::Literal(Literal::Number(7.0)));
    versions.push(text());
    workspace.retype("a.lua", &(text() + "c"), true);
    assert_eq!(text(), SCRIPT.replace("SIZE = 5", "SIZE = 7") + "-- abc");
    for version in versions.iter().rev() {
        workspace.undo();
        assert_eq!(text(), *version);
    }
    assert_eq!((workspace.history(), workspace.take_touched()), ([false, true], ["a.lua".to_owned()].into()));
}
