//! Textures from the JSON of Aseprite and TexturePacker.

use image::RgbaImage;
use serde_json::{Value, json};

use crate::{
    pixel_rules::scene_with,
    pixels::{assert_pixel, png_of},
    support::{Scene, config, moonspark, screen::Screen},
};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// Columns of red, red, green and blue, 2 pixels high, in which the last pixel of the second row is red.
fn image() -> Vec<u8> {
    png_of(4, 2, |x, y| match (x, y) {
        (2, _) => [0, 255, 0, 255],
        (3, 0) => [0, 0, 255, 255],
        _ => [255, 0, 0, 255],
    })
}

/// Frames of 2 by 2: all red; green in the right half; and a top row that was turned into the last column.
fn frames() -> [Value; 3] {
    let size = json!({ "w": 2, "h": 2 });
    let area = |x, y, w, h| json!({ "x": x, "y": y, "w": w, "h": h });
    [
        json!({ "filename": "z", "frame": area(0, 0, 2, 2) }),
        json!({ "filename": "y", "frame": area(2, 0, 1, 2), "spriteSourceSize": area(1, 0, 1, 2), "sourceSize": size }),
        json!({ "filename": "x", "frame": area(3, 0, 2, 1), "rotated": true, "spriteSourceSize": area(0, 0, 2, 1), "sourceSize": size }),
    ]
}

fn script(texture: &str, frame: u32) -> String {
    format!(
        "return fx.emitter {{ burst = 1, lifetime = 9, size = 64, filter = 'nearest', texture = {texture}, frame = {frame} }}"
    )
}

fn picture(screen: &mut Screen, atlas: &[u8], texture: &str, frame: u32) -> RgbaImage {
    let files = [("art/a.json", atlas), ("art/a.png", &image())];
    screen.draw(&scene_with(config(), &script(texture, frame), &files).frame())
}

#[test]
fn frames_are_upright_untrimmed_and_in_order_however_the_file_was_saved() {
    let array = format!("{:#}", json!({ "frames": frames(), "meta": { "image": "C:\\work\\a.png" } }));
    let entries = frames().map(|frame| format!("{}: {frame}", frame["filename"]));
    let hash = format!("{{ \"frames\": {{ {} }} }}", entries.join(","));
    let from_notepad = format!("\u{feff}{}", array.replace('\n', "\r\n"));
    let wide: Vec<u8> = from_notepad.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut screen = Screen::new();
    for atlas in [array.as_bytes(), hash.as_bytes(), from_notepad.as_bytes(), &wide] {
        for (frame, corners) in (0..).zip([[RED; 3], [[0; 3], GREEN, GREEN], [BLUE, RED, [0; 3]]]) {
            let shown = picture(&mut screen, atlas, "'art/a.json'", frame);
            [(16, 16), (48, 16), (48, 48)]
                .into_iter()
                .zip(corners)
                .for_each(|(at, color)| assert_pixel(&shown, at, color));
        }
    }
}

#[test]
fn a_tag_picks_an_animation_in_its_direction() {
    let tags = json!([{ "name": "back", "from": 1, "to": 2, "direction": "reverse" }, { "name": "both", "from": 0, "to": 2, "direction": "pingpong" }]);
    let atlas =
        json!({ "frames": frames(), "animations": { "odd": ["y", "z"] }, "meta": { "frameTags": tags } }).to_string();
    let mut screen = Screen::new();
    for (tag, frame, color) in
        [("back", 0, BLUE), ("back", 1, [0; 3]), ("both", 3, [0; 3]), ("both", 4, RED), ("odd", 1, RED)]
    {
        assert_pixel(
            &picture(&mut screen, atlas.as_bytes(), &format!("{{ 'art/a.json', tag = '{tag}' }}"), frame),
            (16, 16),
            color,
        );
    }
}

#[test]
fn a_broken_or_huge_atlas_is_refused_with_its_cause() {
    let frame = |w: u32, size: u32| json!({ "frame": { "x": 0, "y": 0, "w": w, "h": 1 }, "sourceSize": { "w": size, "h": size } });
    let of = |frames: Vec<Value>| json!({ "frames": frames }).to_string();
    let cases = [
        ("{ \"frames\": [".into(), "", "not an atlas"),
        ("[".repeat(100_000), "", "not an atlas"),
        ("{}".into(), "", "frames"),
        (" ".repeat(9 << 20), "", "8 MiB"),
        (of(vec![]), "", "from 1"),
        (of(vec![frame(1, 1); 1025]), "", "1024"),
        (of(vec![frame(5, 5)]), "", "outside the image"),
        (of(vec![frame(1, 1_000_000)]), "", "frame 0"),
        (of(vec![frame(1, 1)]), ", tag = 'idle'", "idle"),
        (json!({ "frames": [frame(1, 1)], "meta": { "image": "gone.png" } }).to_string(), "", "gone.png"),
    ];
    for (atlas, options, words) in cases {
        let script = script(&format!("{{ 'a.json'{options} }}"), 0);
        let files = [("main.lua", script.as_bytes()), ("a.json", atlas.as_bytes()), ("a.png", &image())];
        let error = Scene::with(config(), &files).err().expect(words);
        assert!(error.message().contains(words) && error.line() == Some(1), "{error} lacks {words:?}");
    }
}

#[test]
fn an_atlas_that_the_command_writes_plays_back_as_the_effect() {
    let folder = tempfile::tempdir().unwrap();
    let mover = "return fx.emitter { burst = 1, lifetime = 9, texture = 'square', size = 10, direction = 0, speed = 60, color = '#ff8000' }";
    std::fs::write(folder.path().join("mover.lua"), mover).unwrap();
    std::fs::write(folder.path().join("played.lua"), script("'sheet.json'", 2)).unwrap();
    let render = |words: &str| {
        let done = moonspark(folder.path())
            .args(["render", "--size", "64x64", "--budget", "60"])
            .args(words.split(' '))
            .output()
            .unwrap();
        assert!(done.status.success(), "{done:?}");
    };
    render("mover.lua -o sheet.png --sheet 2x2 --fps 10 --atlas");
    render("mover.lua -o wanted.png --time 0.3");
    render("played.lua -o played.png");
    let [sheet, wanted, played] = ["sheet.png", "wanted.png", "played.png"]
        .map(|name| image::open(folder.path().join(name)).unwrap().into_rgba8());
    assert!(sheet.width() < 64, "the frames are not trimmed");
    assert_pixel(&wanted, (50, 32), [255, 128, 0]);
    assert!(played.iter().zip(wanted.iter()).all(|(played, wanted)| played.abs_diff(*wanted) <= 2));
}
