//! `moonspark pack`, and zips in place of scripts.

use std::{fs, io::Write};

use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{folder, run};

const EFFECT: &str = "local size = require 'lib.size'
    return fx.effect { children = { boom = 'boom.lua' }, start = function(e) e:play('boom') end,
      events = { late = function() require('./late') end },
      fx.emitter { rate = 30, speed = 50, size = size, texture = 'Dot.PNG' } }";
const PLAIN: &[u8] = b"return fx.emitter { burst = 1, lifetime = 9 }";

fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_pack_holds_just_what_the_effect_reads_and_every_command_opens_it() {
    let boom = "return fx.emitter { burst = 3, lifetime = 9 }";
    let folder = folder(&[
        ("fx/é.lua", EFFECT),
        ("fx/boom.lua", boom),
        ("fx/other.lua", boom),
        ("fx/late.lua", "return require 'lib.later'"),
        ("lib/later.lua", "return 1"),
        ("lib/size.lua", "return 9"),
    ]);
    image::RgbaImage::from_pixel(2, 2, [255; 4].into()).save(folder.path().join("fx/dot.png")).unwrap();
    assert_eq!(run(&folder, "pack fx/é.lua --root . -o out/a.ZIP").0, 0);
    let pack = fs::read(folder.path().join("out/a.ZIP")).unwrap();
    let names: Vec<String> =
        ZipArchive::new(std::io::Cursor::new(&pack)).unwrap().file_names().map(|it| it.unwrap().into()).collect();
    assert_eq!(names, ["fx/boom.lua", "fx/dot.png", "fx/late.lua", "fx/é.lua", "lib/later.lua", "lib/size.lua"]);

    assert_eq!(run(&folder, "dump out/a.ZIP"), run(&folder, "dump fx/é.lua --root ."));
    for words in [
        "check out/a.ZIP",
        "bench out/a.ZIP --steps 2",
        "render out/a.ZIP -o a.png --size 64x64",
        "pack out/a.ZIP -o b.zip",
    ] {
        let (status, _, errors) = run(&folder, words);
        assert_eq!(status, 0, "{words}: {errors}");
    }
    assert_eq!(fs::read(folder.path().join("b.zip")).unwrap(), pack);
}

#[test]
fn nothing_is_packed_if_the_effect_does_not_load_or_the_output_is_no_zip() {
    let folder = folder(&[("a.lua", "return fx.emitter { texture = 'gone.png' }"), ("b.lua", "return fx.emitter {}")]);
    let (status, _, errors) = run(&folder, "pack a.lua -o a.zip");
    assert!(status == 1 && errors.starts_with("a.lua:1:") && !folder.path().join("a.zip").exists(), "{errors}");
    assert_eq!(run(&folder, "pack b.lua -o b.lua"), (2, String::new(), "moonspark: b.lua must end in .zip\n".into()));
}

#[test]
fn a_folder_that_was_zipped_by_hand_opens_too() {
    let folder = folder(&[]);
    let one = [("__MACOSX/fire/._a.lua", &b"junk"[..]), ("fire\\a.lua", PLAIN), ("fire/lib.lua", b"return 1")];
    fs::write(folder.path().join("one.zip"), zip_of(&one)).unwrap();
    assert_eq!(run(&folder, "dump one.zip").1.lines().count(), 1);
    fs::write(folder.path().join("two.zip"), zip_of(&[("a.lua", PLAIN), ("b.lua", b"return fx.emitter { rat = 1 }")]))
        .unwrap();
    let (status, out, _) = run(&folder, "check two.zip");
    assert!(status == 1 && out.contains("two.zip/a.lua") && out.contains("two.zip/b.lua"), "{out}");
    assert_eq!(run(&folder, "dump two.zip").2, "moonspark: two.zip holds several effects; name one script\n");
}

#[test]
fn a_zip_that_is_too_large_damaged_or_has_a_path_that_leaves_it_is_refused() {
    let with = |path: &str| zip_of(&[("a.lua", PLAIN), (path, b"return 1")]);
    let names: Vec<String> = (0..5000).map(|number| format!("{number}.txt")).collect();
    // The size that the central directory states for its first file.
    let stating = |mut zip: Vec<u8>, size: u32| {
        let entry = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        zip[entry + 24..][..4].copy_from_slice(&size.to_le_bytes());
        zip
    };
    let mut link = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    link.add_symlink("a.lua", "../secret.lua", SimpleFileOptions::default()).unwrap();
    let cases = [
        (with("../b.lua"), "its path '../b.lua' leads out of it"),
        (with("lib\\..\\..\\b.lua"), "leads out of it"),
        (with("/tmp/b.lua"), "leads out of it"),
        (with("C:/b.lua"), "leads out of it"),
        (link.finish().unwrap().into_inner(), "'a.lua' is a symbolic link"),
        (stating(with("b.lua"), 3 << 30), "it is larger than the limit of 256 MiB"),
        (stating(zip_of(&[("a.lua", &vec![b' '; 257 << 20])]), 9), "can't open"),
        (zip_of(&names.iter().map(|name| (&**name, &[][..])).collect::<Vec<_>>()), "more than the limit of 4096 files"),
        (with("b.lua")[..90].to_vec(), "it is not a whole zip file"),
        (zip_of(&[("read me.txt", b"")]), "there is no effect's script at its top"),
    ];
    let folder = folder(&[]);
    for (zip, cause) in cases {
        fs::write(folder.path().join("a.zip"), zip).unwrap();
        let (status, _, errors) = run(&folder, "check a.zip");
        assert!(
            status == 1 && errors.starts_with("moonspark: can't open a.zip: ") && errors.contains(cause),
            "{cause}: {errors}"
        );
    }
}
