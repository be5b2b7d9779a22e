//! No command replaces a file that an effect reads.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{folder, run};
use crate::support::moonspark;

const PLAIN: &str = "return fx.emitter { rate = 9 }";
const FIRE: &str = "return fx.emitter { rate = 9, texture = 'fire.png' }";

/// A folder of scripts, with an image at `image`.
fn with_image(scripts: &[(&str, &str)], image: &str) -> TempDir {
    let folder = folder(&[scripts, &[(image, "")]].concat());
    let pixels = image::RgbaImage::from_pixel(4, 4, [255, 0, 0, 255].into());
    pixels.save_with_format(folder.path().join(image), image::ImageFormat::Png).unwrap();
    folder
}

/// Every file and folder under `folder`, with each file's bytes.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        all.insert(entry.path(), fs::read(entry.path()).unwrap_or_default());
        if entry.file_type().unwrap().is_dir() {
            all.extend(snapshot(&entry.path()));
        }
    }
    all
}

#[track_caller]
fn assert_refused(folder: &TempDir, words: &str, reader: &str) {
    let before = snapshot(folder.path());
    let (status, _, log) = run(folder, &format!("render {words} --size 8x8"));
    assert!(status == 1 && log.contains(&format!("{reader} reads that file")), "{words}: {status} {log}");
    assert!(snapshot(folder.path()) == before, "{words} wrote something");
}

#[test]
fn render_refuses_every_kind_of_image_that_an_effect_reads() {
    let drive = |body: &str| {
        format!(
            "return fx.effect {{ fx.emitter {{ rate = 9 }}, preview = {{ drive = function(host, t) {body} end }} }}"
        )
    };
    let scripts = [
        FIRE,
        "return fx.emitter { rate = 9, texture = { 'dot', 'fi' .. 're.PNG' } }",
        "return fx.emitter { rate = 9, maps = { a = 'fire.png' }, pixel = function(s) return s:sample('a', 0, 0) end }",
        "return fx.emitter { rate = 9, shape = fx.mask(('%s.%s'):format('fire', 'png')) }",
        "return fx.effect { preview = { backdrop = 'fire.png' } }",
        "return fx.effect { children = { a = 'sub/child.lua' } }",
        &drive("if t > 5 then host:set_mask('main', ('%s.%s'):format('fire', 'png')) end"),
        &drive("if t > 5000 then host:set_mask('main', 'fire.png') end"),
        "return fx.emitter { rat = 9, texture = 'fire.png' }",
        "return fx.emitter { name = 'unfinished,\n texture = 'fire.png' }",
    ];
    for script in scripts {
        let child = FIRE.replace("fire.png", "../fire.png");
        let folder = with_image(&[("a.lua", PLAIN), ("fire.lua", script), ("sub/child.lua", &child)], "fire.png");
        for words in ["fire.lua -o fire.png", "a.lua -o fire.png", ". -o ."] {
            assert_refused(&folder, words, "fire.lua");
        }
    }
}

#[test]
fn render_refuses_every_kind_of_output_by_every_path() {
    let cases = [
        ("fire.png", "fx/fire.lua -o fx/fire.png --sheet 2x2"),
        ("fire.gif", "fx/fire.lua -o fx/fire.gif"),
        ("f07.png", "fx/fire.lua -o fx/f%02d.png"),
        ("fire/0029.png", "fx -o fx --format frames"),
        ("fire.png", "fx/fire.lua -o FX/Fire.PNG"),
        ("fire.png", "fx/fire.lua -o new/deeper/../../fx/fire.png"),
        ("fire.png", "fx/fire.lua -o fx/fire.png --root ."),
        ("images/fire.png", "other/a.lua -o fx/images/fire.png"),
        ("rain.png", "-o fx"),
    ];
    for (image, words) in cases {
        let scripts = [("fx/fire.lua", &*FIRE.replace("fire.png", image)), ("other/a.lua", PLAIN)];
        assert_refused(&with_image(&scripts, &format!("fx/{image}")), words, "fire.lua");
    }
}

#[cfg(unix)]
#[test]
fn render_sees_through_links() {
    use std::os::unix::fs::symlink;
    let folder = with_image(&[("fx/fire.lua", FIRE)], "fx/real.png");
    let path = |name: &str| folder.path().join(name);
    symlink("real.png", path("fx/fire.png")).unwrap();
    symlink("fx/real.png", path("soft.png")).unwrap();
    symlink("fx", path("alias")).unwrap();
    symlink("fx/fire.lua", path("script.png")).unwrap();
    fs::hard_link(path("fx/real.png"), path("hard.png")).unwrap();
    for output in ["fx/real.png", "soft.png", "alias/fire.png", "script.png", "hard.png"] {
        assert_refused(&folder, &format!("fx/fire.lua -o {output}"), "fire.lua");
    }
}

#[test]
fn render_replaces_a_picture_that_no_effect_reads() {
    let folder = with_image(&[("fire.lua", &FIRE.replace("fire.png", "f30.png")), ("fire.png", "old")], "f30.png");
    for words in ["fire.lua -o fire.png", ". -o .", "fire.lua -o f%02d.png", "fire.lua -o f%02d.png"] {
        let (status, _, log) = run(&folder, &format!("render {words} --size 8x8"));
        assert_eq!(status, 0, "{words}: {log}");
    }
    let width = |name: &str| image::open(folder.path().join(name)).unwrap().width();
    assert_eq!(["fire.png", "f29.png", "f30.png"].map(width), [8, 8, 4]);
}

#[test]
fn new_and_import_neither_replace_a_file_nor_hide_it_with_another_letter_case() {
    let pex = "<particleEmitterConfig><texture name='fire.png'/><maxParticles value='9'/><particleLifeSpan value='1'/>
        </particleEmitterConfig>";
    let folder = with_image(&[("a.pex", pex), ("fx/Fire.png", "theirs"), ("fx/wind.lua", "return 1")], "fire.png");
    let status = |words: &str| moonspark(folder.path()).args(words.split(' ')).output().unwrap().status.code();
    let before = snapshot(folder.path());
    for words in ["new fx/wind", "new fx/Wind", "import a.pex -o fx/wind.lua"] {
        assert_eq!((status(words), snapshot(folder.path()) == before), (Some(1), true), "{words}");
    }
    assert_eq!(status("import a.pex -o fx/a.lua"), Some(0));
    assert!(fs::read_to_string(folder.path().join("fx/a.lua")).unwrap().contains("fire-2.png"));
    assert_eq!(fs::read(folder.path().join("fx/Fire.png")).unwrap(), b"theirs");
}
