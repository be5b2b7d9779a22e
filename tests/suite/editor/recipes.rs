//! Builds two effects of the gallery by mouse, from an empty effect, with no Lua typed.
//!
//! `tests/recipes` has the steps for each, and the script that they must save. In the steps, a line that is not indented
//! adds an emitter, a line in capitals chooses a group of keys, and a line that starts with `+` adds a behavior. Any other
//! line is a key or a param, with the form to choose for it in brackets, and the values to type or choose.

use std::fs;

use super::{FIELD, open_script};
use crate::support::{moonspark, repository, window::Window};

struct Artist {
    window: Window,
    /// The path to the heading or the behavior that the next rows are under.
    group: Vec<String>,
}

impl Artist {
    fn follow(&mut self, step: &str) {
        let (window, line) = (&self.window, step.trim());
        if line.chars().all(|letter| letter.is_ascii_uppercase() || letter == ' ') {
            self.group = vec![format!("Label:{line}")];
        } else if !step.starts_with(' ') {
            window.choose(&["Label:EMITTERS", "+ Add an emitter"], "emitter");
            window.type_in(&["Label:EMITTERS", "Label:name", FIELD], line);
        } else if let Some(behavior) = line.strip_prefix("+ ") {
            window.choose(&["Label:BEHAVIORS", "+ Add a behavior"], behavior);
            self.group = vec!["Label:BEHAVIORS".into(), format!("Label:{behavior}")];
        } else {
            let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
            let (form, values) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", rest));
            self.set(name, form, &values.split_whitespace().collect::<Vec<_>>());
        }
    }

    /// A key within another is written as `trail.width`.
    fn set(&self, name: &str, form: &str, values: &[&str]) {
        let window = &self.window;
        let group: Vec<&str> = self.group.iter().map(String::as_str).collect();
        let labels: Vec<String> = name.split('.').map(|part| format!("Label:{part}")).collect();
        let row = [&group[..], &labels.iter().map(String::as_str).collect::<Vec<_>>()].concat();
        let within = |more: &[&'static str]| [&row[..], more].concat();
        let options = |key: &str| format!("Options of {key}");
        if !window.has(&row) {
            match name.split_once('.') {
                Some((outer, key)) => window.choose(&[group[0], &options(outer)], &format!("Add {key}")),
                None => window.choose(&[group[0], "+ Add a key"], name),
            }
        }
        if !form.is_empty() {
            window.choose(&[&row[..], &[&options(name.rsplit('.').next().unwrap())]].concat(), form);
        }
        match values {
            _ if ["A curve", "A gradient"].contains(&form) => self.keyframes(&row, values),
            ["on"] => window.click_on(&within(&["CheckBox:"])),
            [picture, sheet @ ..] if name == "texture" => {
                window.choose(&within(&["Choose texture"]), picture);
                for columns in sheet {
                    window.click_on(&within(&["Sheet"]));
                    let picture = window.reach(&["Sheet's picture"]);
                    window.drag(picture.at([0.6, 0.3]), picture.at([1.0 / columns.parse::<f32>().unwrap(), 0.98]));
                    window.press("Escape");
                }
            }
            [word] if word.starts_with(char::is_alphabetic) && name != "color" => {
                window.choose(&within(&["ComboBox:"]), word)
            }
            _ => (0..values.len()).for_each(|at| window.type_in(&within(&vec![FIELD; at + 1]), values[at])),
        }
    }

    /// A value may be followed by `@` and its time. The last word may be an ease.
    fn keyframes(&self, row: &[&str], values: &[&str]) {
        let window = &self.window;
        let within = |more: &[&'static str]| [row, more].concat();
        let (values, ease) = values.split_at(values.len() - usize::from(values[values.len() - 1] == "out"));
        (2..values.len()).for_each(|_| window.click_on(&within(&["Add a curve key"])));
        if values.len() > 3 {
            window.click_on(&within(&["Even"]));
        }
        for (number, value) in values.iter().enumerate() {
            window.click_on(&[row, &[&format!("Key {}", number + 1)]].concat());
            value.split('@').enumerate().for_each(|(at, part)| window.type_in(&within(&vec![FIELD; at + 1]), part));
        }
        ease.iter().for_each(|ease| window.choose(&within(&["ComboBox:"]), ease));
    }
}

/// Follows the steps, and holds the saved script to its file and its picture to the gallery's.
fn build(name: &str, images: &[&str]) {
    let window = open_script("a.lua --seed 0", moonspark::editor::EMPTY_EFFECT);
    let folder = window.folder.path().to_owned();
    fs::create_dir(folder.join("images")).unwrap();
    for image in images.iter().map(|image| format!("images/{image}.png")) {
        fs::copy(repository(&format!("scripts/{image}")), folder.join(image)).unwrap();
    }
    // At its first step the effect costs little to draw and to play again.
    window.click_on(&["Pause"]);
    window.press("r");
    let mut artist = Artist { window, group: Vec::new() };
    let steps = fs::read_to_string(repository(&format!("tests/recipes/{name}.txt"))).unwrap();
    steps.lines().filter(|step| !step.is_empty()).for_each(|step| artist.follow(step));
    let saved = artist.window.saved();
    artist.window.press("period");
    artist.window.settle();
    artist.window.keep_screenshot(name);
    let wanted = fs::read_to_string(repository(&format!("tests/recipes/{name}.lua"))).unwrap();
    assert!(saved == wanted.replace("\r\n", "\n"), "it saved:\n{saved}");

    let render = |script: &std::path::Path| {
        let mut command = moonspark(&folder);
        command.arg("render").arg(script).args("-o out.png --no-preview --time 1 --scale 0.25 --budget 60".split(' '));
        assert!(command.status().unwrap().success());
        image::open(folder.join("out.png")).unwrap().into_rgb8()
    };
    let [own, gallery] =
        [folder.join("a.lua"), repository(&format!("scripts/{name}.lua"))].map(|script| render(&script));
    let differs = |a: &image::Rgb<u8>, b: &image::Rgb<u8>| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 24);
    let drawn = gallery.pixels().filter(|pixel| differs(pixel, &gallery[(0, 0)])).count();
    let wrong = own.pixels().zip(gallery.pixels()).filter(|(own, gallery)| differs(own, gallery)).count();
    assert!(drawn > 1000 && wrong * 20 < drawn, "{wrong} pixels differ, of {drawn} that are drawn");
}

#[test]
fn the_campfire_is_made_by_mouse() {
    build("campfire", &["logs"]);
}

#[test]
fn the_isometric_spell_is_made_by_mouse() {
    build("spell", &["spell_circle", "runes"]);
}
