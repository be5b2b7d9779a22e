//! The LÖVE binding, in LÖVE itself. The cases are in `tests/love/main.lua`.

use std::{fs, path::Path, process::Command};

use crate::{
    capi::{assert_generated, library_folder, run},
    support::{
        display::{Display, Running, eventually},
        repository,
    },
};

const DECLARATIONS: &str = "bindings/love/moonspark/declarations.lua";

fn love(display: &Display, game: &Path, home: &Path) -> Command {
    let mut command = Command::new("love");
    display.attach(&mut command).arg(game).env("LD_LIBRARY_PATH", library_folder());
    command.env("XDG_DATA_HOME", home).env("ALSOFT_DRIVERS", "null");
    command
}

/// Zips the binding and some of the repository's files into a game.
fn packed(folder: &Path, parts: &[&str]) -> std::path::PathBuf {
    let game = folder.join("game.love");
    for part in parts.iter().chain(&["bindings/love/moonspark"]).map(|part| repository(part)) {
        run(Command::new("zip")
            .arg("-qr")
            .arg(&game)
            .arg(part.file_name().unwrap())
            .current_dir(part.parent().unwrap()));
    }
    game
}

macro_rules! cases {
    ($($case:ident,)*) => {$(
        #[test]
        fn $case() {
            let folder = tempfile::tempdir().unwrap();
            let game = packed(folder.path(), &["tests/love/main.lua", "scripts"]);
            let printed = run(love(&Display::new([800, 600]), &game, folder.path()).arg(stringify!($case)));
            assert!(printed.ends_with("passed\n"), "{printed}");
        }
    )*};
}

cases! {
    every_blend_has_its_formula,
    sprites_and_strips_follow_the_transform_and_their_layers,
    pixel_rules_read_params_maps_strips_and_the_scene,
    pixel_rules_keep_their_digits_after_a_week,
    events_signals_and_colliders_reach_both_ways,
    a_save_reloads_and_a_bad_one_is_reported,
    mistakes_are_errors_that_name_them,
    every_effect_of_the_gallery_loads_and_has_shaders_that_link,
}

#[test]
fn the_demo_draws_sparks_in_its_window() {
    let (display, home) = (Display::new([800, 600]), tempfile::tempdir().unwrap());
    let _game = Running(love(&display, &repository("bindings/love"), home.path()).spawn().unwrap());
    let is_spark = |pixel: &&image::Rgb<u8>| matches!(pixel.0, [240..=255, 100..220, 0..120]);
    eventually("there are sparks", || display.screenshot().pixels().filter(is_spark).count() > 100);
}

#[test]
fn the_declarations_are_those_of_the_header() {
    let header = fs::read_to_string(repository("src/capi/moonspark.h")).unwrap();
    let is_left_out = |line: &str| ["//", "#", "extern", "}  //"].iter().any(|start| line.starts_with(start));
    let code: Vec<_> = header.lines().map(str::trim).filter(|line| !line.is_empty() && !is_left_out(line)).collect();
    let wanted = format!(
        "-- Generated from moonspark.h by `MOONSPARK_BLESS=1 cargo test --all-features declarations`. Don't edit it.\n\nreturn [[\n{}\n]]\n",
        code.join("\n").replace(",\n", ", ").replace("{\n", "{ ")
    );
    assert_generated(DECLARATIONS, &wanted);
}
