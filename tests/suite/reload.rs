//! Saving swaps a new version in under the live particles.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use moonspark::{Event, Play, Runtime};

use crate::{
    files::png,
    support::{Row, Scene, config, display::eventually, rows},
};

#[test]
fn particles_ids_state_and_host_params_carry_on_under_new_rules() {
    let script = |body: &str, attrs: &str, defaults: &str| {
        format!("return fx.effect {{ params = {{ {defaults} }},
            start = function(e) e.state.starts = (e.state.starts or 0) + 1 e.state.loop = {{ e.state, f = print }} end,
            {body} fx.emitter {{ name = 'kept', rate = 60, lifetime = 9, attrs = {{ {attrs} }}, update = function(p, dt, e)
              p.x, p.y, p.vx = e.params.set, e.params.left, e.state.loop[1].loop[1].starts end }} }}")
    };
    let mut scene = Scene::new(&script(
        "fx.emitter { name = 'gone', burst = 5 },",
        "same = 1, retyped = 2, dropped = 3",
        "set = 1, left = 1",
    ));
    scene.instance().set("set", 7).unwrap();
    scene.run(3).files.insert("main.lua", script("", "added = 4, retyped = false, same = 5", "left = 2, set = 2"));
    let rows = scene.run(1).rows();
    assert!(matches!(scene.events[..], [Event::Reloaded { .. }]));
    assert_eq!(rows.iter().map(|p| (p.id, p["same"])).collect::<Vec<_>>(), [(0, 1.0), (1, 1.0), (2, 1.0), (3, 5.0)]);
    assert_eq!(["x", "y", "vx", "added", "retyped"].map(|name| rows[0][name]), [7.0, 2.0, 1.0, 4.0, 0.0]);
    assert_eq!(scene.runtime.stats().particles, 4);
}

#[test]
fn births_that_were_asked_for_survive_a_reordering() {
    let (parent, child) = (
        "fx.emitter { burst = 1, spawn = function(p) p:emit('child', 2, { second = 9 }) end }",
        "fx.emitter { name = 'child', attrs =",
    );
    let mut scene = Scene::new(&format!("return fx.effect {{ {parent}, {child} {{ first = 0, second = 0 }} }} }}"));
    scene.run(1).files.insert("main.lua", format!("return fx.effect {{ {child} {{ second = 0 }} }}, {parent} }}"));
    assert_eq!(scene.run(1).of("child").iter().map(|p| p["second"]).collect::<Vec<_>>(), [9.0; 2]);
}

#[test]
fn a_version_that_fails_to_load_changes_nothing() {
    let script = "return fx.emitter { rate = 60, speed = 50 }";
    let mut scene = Scene::new(script);
    for bad in ["", "return fx.emitter { rate = ", "return fx.emitter { rte = 1 }", "error('no')"] {
        scene.run(1).files.insert("main.lua", bad);
        assert!(scene.try_run(1).is_err());
    }
    assert_eq!(scene.rows(), Scene::new(script).run(8).rows());
}

#[test]
fn a_halted_instance_is_reported_once_and_restarted_by_a_good_save() {
    let mut scene = Scene::new("return fx.emitter { burst = 2, update = function(p) assert(p.age < 0.04) end }");
    assert!(scene.try_run(9).is_err() && scene.events.len() == 1 && scene.instance().is_halted());
    scene.files.insert("main.lua", "return fx.emitter { burst = 3 }");
    assert_eq!((scene.run(1).rows().len(), scene.instance().time()), (3, 1.0 / 60.0));
}

#[test]
fn a_saved_image_keeps_its_id_and_an_unchanged_one_its_version() {
    let script = b"return fx.emitter { burst = 1, texture = 'a.png' }";
    let mut scene = Scene::with(config(), &[("main.lua", script), ("a.png", &png([2, 2], [1; 4]))]).unwrap();
    let mut after = |path: &str, bytes: Vec<u8>| {
        scene.files.insert(path, bytes);
        let image = scene.run(1).frame().batches()[0].image.clone();
        (image.id(), image.version(), image.pixels()[0])
    };
    let (id, version, _) = after("unrelated", Vec::new());
    assert_eq!(after("main.lua", script.to_vec()), (id, version, 1));
    assert_eq!(after("a.png", png([2, 2], [2; 4])), (id, version + 1, 2));
}

/// A script on disk whose one endless particle shows what its module returns.
struct OnDisk {
    runtime: Runtime,
    folder: tempfile::TempDir,
    id: moonspark::InstanceId,
    errors: usize,
    reloads: usize,
}

const ROOT: &str = "mods/sparks";

fn write_effect(root: &Path, n: u32) {
    fs::create_dir_all(root.join("lib")).unwrap();
    fs::write(root.join("lib/n.lua"), format!("return {n}")).unwrap();
    fs::write(root.join("main.lua"), main_script("lib.n")).unwrap();
}

fn main_script(module: &str) -> String {
    format!(
        "local n = require '{module}' return fx.emitter {{ burst = 1, lifetime = math.huge, update = function(p) p.x = n + 0 p.y += 1 end }}"
    )
}

impl OnDisk {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_effect(&folder.path().join(ROOT), 0);
        let mut runtime = Runtime::new(config());
        let effect = runtime.load(folder.path().join(ROOT).join("main.lua")).unwrap();
        let id = runtime.play(effect, Play::at([0.0; 2])).unwrap();
        Self { folder, runtime, id, errors: 0, reloads: 0 }
    }

    fn at(&self, path: &str) -> PathBuf {
        self.folder.path().join(ROOT).join(path)
    }

    fn step(&mut self) -> Row {
        self.runtime.step();
        for event in self.runtime.take_events() {
            self.errors += usize::from(matches!(event, Event::Error { .. }));
            self.reloads += usize::from(matches!(event, Event::Reloaded { .. }));
        }
        let particle = rows(&mut self.runtime, self.id).remove(0);
        assert_eq!(particle["y"], self.runtime.stats().steps as f64, "the particle was lost");
        particle
    }

    fn shows(&mut self, n: u32) {
        eventually(&format!("the particle shows {n}"), || self.step()["x"] == f64::from(n));
    }

    fn fails(&mut self) {
        let before = self.errors;
        eventually("an error is reported", || (self.step(), self.errors > before).1);
    }
}

#[test]
fn every_way_of_saving_is_followed() {
    let mut disk = OnDisk::new();
    let module = disk.at("lib/n.lua");
    for round in [0, 10] {
        fs::write(&module, format!("return {}", round + 1)).unwrap();
        disk.shows(round + 1);
        fs::write(disk.at("lib/n.lua.tmp"), format!("return {}", round + 2)).unwrap();
        fs::rename(disk.at("lib/n.lua.tmp"), &module).unwrap();
        disk.shows(round + 2);
        fs::rename(&module, disk.at("lib/n.lua~")).unwrap();
        fs::write(&module, format!("return {}", round + 3)).unwrap();
        disk.shows(round + 3);
    }
    for n in 100..=300 {
        fs::write(&module, format!("return {n}")).unwrap();
        disk.step();
    }
    disk.shows(300);
}

#[test]
fn a_half_written_deleted_or_missing_file_is_picked_up_once_it_is_whole() {
    let mut disk = OnDisk::new();
    let mut file = fs::File::create(disk.at("lib/n.lua")).unwrap();
    file.write_all(b"retu").unwrap();
    disk.fails();
    file.write_all(b"rn 1").unwrap();
    drop(file);
    disk.shows(1);

    fs::remove_file(disk.at("lib/n.lua")).unwrap();
    disk.fails();
    fs::write(disk.at("lib/n.lua"), "return 2").unwrap();
    disk.shows(2);

    fs::write(disk.at("main.lua"), main_script("new.deep.n")).unwrap();
    disk.fails();
    fs::create_dir_all(disk.at("New/deep")).unwrap();
    fs::write(disk.at("New/deep/N.lua"), "return 4").unwrap();
    disk.shows(4);
}

#[test]
fn reloading_goes_on_after_a_folder_within_has_been_away() {
    let mut disk = OnDisk::new();
    fs::remove_dir_all(disk.at("lib")).unwrap();
    disk.fails();
    fs::create_dir(disk.at("lib")).unwrap();
    for n in [1, 2] {
        fs::write(disk.at("lib/n.lua"), format!("return {n}")).unwrap();
        disk.shows(n);
    }
}

#[test]
fn reloading_goes_on_after_the_folders_above_have_been_away() {
    let mut disk = OnDisk::new();
    let [mods, aside, root] = ["mods", "aside", ROOT].map(|path| disk.folder.path().join(path));
    let departures: [&dyn Fn(); 2] = [&|| fs::remove_dir_all(&mods).unwrap(), &|| fs::rename(&mods, &aside).unwrap()];
    for (n, depart) in [10, 20].into_iter().zip(departures) {
        depart();
        disk.fails();
        write_effect(&root, n);
        disk.shows(n);
        fs::write(disk.at("lib/n.lua"), format!("return {}", n + 1)).unwrap();
        disk.shows(n + 1);
    }
}

#[cfg(unix)]
#[test]
fn touching_a_folder_reloads_nothing() {
    let mut disk = OnDisk::new();
    for folder in ["", "lib", ".."] {
        fs::File::open(disk.at(folder)).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    }
    fs::write(disk.at("lib/unused.lua"), "return 1").unwrap();
    // Files take turns, so once another effect has seen two later saves, this effect's files have been looked at.
    for _ in 0..2 {
        let mut other = OnDisk::new();
        fs::write(other.at("lib/n.lua"), "return 1").unwrap();
        other.shows(1);
    }
    disk.step();
    assert_eq!(disk.reloads, 0);
}

#[cfg(unix)]
#[test]
fn a_save_is_seen_through_a_link_wherever_that_comes_to_point() {
    let mut disk = OnDisk::new();
    let link = disk.at("lib/n.lua");
    for (n, target) in [(10, "first.lua"), (20, "second.lua")] {
        fs::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(disk.at(target), &link).unwrap();
        disk.fails();
        for n in [n, n + 1] {
            fs::write(disk.at(target), format!("return {n}")).unwrap();
            disk.shows(n);
        }
    }
}

/// No system tells the watchers of this folder, just as a network's file system doesn't for another machine's save.
#[test]
fn a_save_through_a_hard_link_in_another_folder_is_seen() {
    let (mut disk, elsewhere) = (OnDisk::new(), tempfile::tempdir().unwrap());
    let link = elsewhere.path().join("n.lua");
    fs::hard_link(disk.at("lib/n.lua"), &link).unwrap();
    for n in [1, 2] {
        fs::write(&link, format!("return {n}")).unwrap();
        disk.shows(n);
    }
}

#[test]
fn each_of_many_effects_sees_its_own_folder_and_a_shared_module_reloads_them_all() {
    let folder = tempfile::tempdir().unwrap();
    let mut runtime = Runtime::new(config());
    let files = std::sync::Arc::new(moonspark::Folder::new(folder.path()));
    let save = |path: &str, text: &str| {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), text).unwrap();
    };
    save("base.lua", "return fx.emitter {}");
    let mut effects = Vec::new();
    for n in 0..40 {
        save(&format!("{n}/main.lua"), "return require 'base'");
        effects.push(runtime.load_from(files.clone(), "", &format!("{n}/main.lua")).unwrap());
    }
    for (path, wanted) in [("33/main.lua", &effects[33..34]), ("base.lua", &effects[..])] {
        // A rename, so that the file is never seen half written.
        save("new", &(fs::read_to_string(folder.path().join(path)).unwrap() + " -- saved"));
        fs::rename(folder.path().join("new"), folder.path().join(path)).unwrap();
        let mut events = Vec::new();
        eventually("an effect is reloaded", || {
            runtime.update(0.0);
            events = runtime.take_events();
            !events.is_empty()
        });
        let is_reload_of = |(event, wanted)| matches!(event, &Event::Reloaded { effect, .. } if effect == wanted);
        assert!(events.len() == wanted.len() && events.iter().zip(wanted.iter().copied()).all(is_reload_of));
    }
}
