//! Edits to an effect that is too heavy to replay in a frame. Its cost is set, so no test here depends on the clock.

use std::{fs, time::Duration};

use clap::Parser;

use super::Stage;
use crate::{
    args::Cli,
    catalog::Catalog,
    editor::{Address, Held, Key, Literal, Root},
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
    folder: tempfile::TempDir,
}

impl Playing {
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.lua");
        fs::write(&path, script).unwrap();
        let shared = Cli::parse_from(["moonspark", "--budget", "60"]).play.shared;
        let mut stage = Stage::new(Catalog::open(Some(&path), None).unwrap(), shared).unwrap();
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
        stage.workspace.outline(&stage.file());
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
        moonspark::tools::for_each_particle_of(&self.stage.instance().unwrap(), 0, |particle| {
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
        fs::write(playing.folder.path().join(name), text).unwrap();
    }
    let stage = &mut playing.stage;
    stage.open("red.lua".into());
    let review_after = |file: &str, address: Address, lua: &str| {
        stage.workspace.outline(file);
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
    let [mask, copy] = ["mask.png", "copy"].map(|name| playing.folder.path().join(name));
    image::RgbaImage::new(2, 2).save(&mask).unwrap();
    playing.stage.save_copy(&copy).unwrap();
    assert_eq!(fs::read(copy.join("mask.png")).unwrap(), fs::read(mask).unwrap());
}

#[test]
fn the_list_follows_what_a_module_comes_to_return() {
    let playing = Playing::new(SCRIPT);
    let write = |name: &str, text: &str| fs::write(playing.folder.path().join(name), text).unwrap();
    let catalog = Catalog::open(Some(playing.folder.path()), None).unwrap();
    write("base.lua", "return function(keys) return keys end");
    write("red.lua", "return require 'base' { rate = 1 }");
    assert_eq!(catalog.names(&playing.stage.runtime), ["a.lua"]);
    write("base.lua", "return fx.emitter");
    assert_eq!(catalog.names(&playing.stage.runtime), ["a.lua", "red.lua"]);
}

#[test]
fn scrubbing_back_goes_to_a_checkpoint_unless_the_effect_has_been_changed_on_the_way() {
    let mut stage = Playing::new(SCRIPT).stage;
    let sprites_at = |stage: &mut Stage, steps: u64| {
        stage.seek(steps as f64 / 60.0);
        let resumed_from = stage.steps;
        (stage.steps..steps).for_each(|_| stage.step());
        let mut frame = moonspark::Frame::new();
        stage.write_frame(&mut frame);
        (resumed_from, frame.sprites().to_vec())
    };
    let (_, first) = sprites_at(&mut stage, 70);
    sprites_at(&mut stage, 100);
    assert_eq!(sprites_at(&mut stage, 70), (60, first));
    stage.paused = false;
    stage.set("wind", 1.0.into());
    assert_eq!(sprites_at(&mut stage, 65).0, 0);
}
