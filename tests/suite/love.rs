//! The LÖVE binding, in LÖVE itself. Each test runs one file of `tests/love/cases`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use image::{Rgb, RgbImage};

use crate::{
    capi::{assert_generated, library_folder, run},
    support::{
        display::{Display, Running, eventually},
        moonspark, repository,
    },
};

const DECLARATIONS: &str = "bindings/love/moonspark/declarations.lua";

fn love(display: &Display, game: &Path, home: &Path) -> Command {
    let mut command = Command::new("love");
    display.attach(&mut command).arg(game).env("LD_LIBRARY_PATH", library_folder());
    command.env("XDG_DATA_HOME", home).env("ALSOFT_DRIVERS", "null");
    command
}

/// Zips the cases, the binding, its demo and the gallery into a game.
fn packed(folder: &Path) -> PathBuf {
    let game = folder.join("game.love");
    let parts = [("bindings/love", "."), ("tests/love", "."), ("", "scripts")];
    for (parent, part) in parts {
        // The demo's main.lua and conf.lua would stand in place of the tests' own.
        let left_out: &[&str] = if parent == "bindings/love" { &["-x", "main.lua", "conf.lua"] } else { &[] };
        run(Command::new("zip").arg("-qr").arg(&game).arg(part).args(left_out).current_dir(repository(parent)));
    }
    game
}

/// Runs the cases of one file. Gives the home folder, in which LÖVE has its save directory.
fn run_cases(file: &str, environment: &[(&str, &str)]) -> tempfile::TempDir {
    let (display, home) = (Display::new([800, 600]), tempfile::tempdir().unwrap());
    let printed = run(love(&display, &packed(home.path()), home.path()).arg(file).envs(environment.iter().copied()));
    assert!(printed.ends_with("passed\n"), "{printed}");
    home
}

macro_rules! cases {
    ($($test:ident: $file:literal $(with $name:literal = $value:literal)*,)*) => {$(
        #[test]
        fn $test() {
            run_cases($file, &[$(($name, $value)),*]);
        }
    )*};
}

cases! {
    effects_are_drawn_as_their_keys_say: "drawing",
    effects_are_drawn_on_opengl_es: "drawing" with "LOVE_GRAPHICS_USE_OPENGLES" = "1",
    every_kind_of_target_is_drawn_to: "targets",
    a_gamma_correct_game_blends_in_linear_light: "gamma" with "GAMMA_CORRECT" = "1",
    the_camera_decides_bounds_and_culling: "camera",
    an_old_opengl_is_an_error_that_says_what_to_do: "old_opengl" with "LOVE_GRAPHICS_USE_GL2" = "1"
        with "MESA_GL_VERSION_OVERRIDE" = "2.1",
    a_game_with_no_window_updates: "windowless" with "WINDOWLESS" = "1",
    the_runtime_is_controlled: "runtime",
    instances_are_controlled: "instances",
    values_cross_both_ways: "values",
    files_are_found_loaded_and_reloaded: "files",
    mistakes_are_errors_that_name_them: "mistakes",
    the_calls_of_a_frame_make_no_garbage: "garbage",
    every_function_of_c_is_bound: "coverage",
    the_demo_can_be_played: "demo",
}

/// How many pixels differ by more than `most` in some channel.
fn differing(first: &RgbImage, second: &RgbImage, most: u8) -> usize {
    let differs = |(a, b): &(&Rgb<u8>, &Rgb<u8>)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > most);
    first.pixels().zip(second.pixels()).filter(differs).count()
}

#[test]
fn every_effect_of_the_gallery_looks_as_render_draws_it() {
    let home = run_cases("gallery", &[]);
    let mut shares = Vec::new();
    for shot in fs::read_dir(home.path().join("love/moonspark-tests/gallery")).unwrap() {
        let shot = shot.unwrap().path();
        let name = shot.file_stem().unwrap().to_str().unwrap().to_owned();
        let shown = image::open(&shot).unwrap().to_rgb8();
        let (width, height) = shown.dimensions();
        let options = format!("-o wanted.png --no-preview --time 0.5 --size {width}x{height} --background #333333");
        run(moonspark(home.path()).arg("render").arg(repository(&format!("scripts/{name}"))).args(options.split(' ')));
        let wanted = image::open(home.path().join("wanted.png")).unwrap().to_rgb8();
        let covered = differing(&wanted, &RgbImage::from_pixel(width, height, Rgb([0x33; 3])), 2);
        shares.push((name, differing(&shown, &wanted, 24) as f64 / covered.max(1) as f64));
    }
    assert!(shares.len() > 20);
    shares.retain(|(_, share)| *share >= 0.02);
    assert!(shares.is_empty(), "these shares of the effects' pixels differ: {shares:?}");
}

#[test]
fn the_demo_draws_fire_in_its_window() {
    let (display, home) = (Display::new([960, 540]), tempfile::tempdir().unwrap());
    let _game = Running(love(&display, &repository("bindings/love"), home.path()).spawn().unwrap());
    let is_fire = |pixel: &&Rgb<u8>| matches!(pixel.0, [240..=255, 100..220, 0..120]);
    eventually("there is fire", || display.screenshot().pixels().filter(is_fire).count() > 100);
}

/// LuaJIT makes an object of each enum that it reads, which would be garbage. So a line's uses of an enum become `int`.
fn with_plain_integers(line: &str) -> String {
    if line.starts_with("typedef enum") {
        return line.to_owned();
    }
    let mut parts = line.split("enum ");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |line, part| line + "int " + part.split_once(' ').unwrap().1)
}

#[test]
fn the_declarations_are_those_of_the_header() {
    let header = fs::read_to_string(repository("src/capi/moonspark.h")).unwrap();
    let is_left_out = |line: &str| ["//", "#", "extern", "}  //"].iter().any(|start| line.starts_with(start));
    let lines = header.lines().map(str::trim).filter(|line| !line.is_empty() && !is_left_out(line));
    let code: Vec<_> = lines.map(with_plain_integers).collect();
    let wanted = format!(
        "-- Generated from moonspark.h by `MOONSPARK_BLESS=1 cargo test --all-features declarations`. Don't edit it.\n\nreturn [[\n{}\n]]\n",
        code.join("\n").replace(",\n", ", ").replace("{\n", "{ ")
    );
    assert_generated(DECLARATIONS, &wanted);
}
