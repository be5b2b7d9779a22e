//! The C interface: its header, its symbols, and the cases in `src/capi/tests.c`.

mod limits;
mod setters;

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::repository;

const HEADER: &str = "src/capi/moonspark.h";
const CASES: &str = "src/capi/tests.c";

/// Cargo builds the shared library beside this program.
pub fn library_folder() -> PathBuf {
    env::current_exe().unwrap().parent().unwrap().to_owned()
}

/// Runs a command that must succeed, and gives what it printed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("can't run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn compiler(name: &str) -> Command {
    let mut command = Command::new(name);
    command.args(["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I"]).arg(repository("src/capi"));
    command
}

/// Builds a C file of the repository against the shared library, and gives a command that runs it.
pub fn c_program(source: &str, flags: &[&str], folder: &Path) -> Command {
    let (program, library) = (folder.join("program"), library_folder());
    let mut cc = compiler("cc");
    cc.arg("-std=c99").arg(repository(source)).arg("-o").arg(&program).args(flags);
    run(cc.arg("-L").arg(&library).args(["-lmoonspark", "-lm"]));
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", library).current_dir(folder);
    command
}

/// Checks that a generated file of the repository is current. `MOONSPARK_BLESS=1` rewrites it first.
#[track_caller]
pub fn assert_generated(path: &str, wanted: &str) {
    if env::var_os("MOONSPARK_BLESS").is_some_and(|bless| bless == "1") {
        fs::write(repository(path), wanted).unwrap();
    }
    assert!(fs::read_to_string(repository(path)).unwrap() == wanted, "{path} is stale; MOONSPARK_BLESS=1 rewrites it");
}

fn generate() -> cbindgen::Bindings {
    let config = cbindgen::Config::from_file(repository("src/capi/cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    builder.with_src(repository("src/capi/mod.rs")).with_src(repository("src/frame/mod.rs")).generate().unwrap()
}

#[test]
fn the_header_is_current() {
    let mut header = Vec::new();
    generate().write(&mut header);
    assert_generated(HEADER, str::from_utf8(&header).unwrap());
}

#[test]
fn the_header_compiles_as_cpp() {
    run(compiler("c++").args(["-std=c++11", "-fsyntax-only", "-x", "c++"]).arg(repository(HEADER)));
}

#[test]
fn the_library_exports_its_own_functions_and_nothing_else() {
    let listing = run(Command::new("nm").args(["-D", "--defined-only"]).arg(library_folder().join("libmoonspark.so")));
    let exported: BTreeSet<&str> = listing.lines().filter_map(|line| line.split(' ').next_back()).collect();
    assert_eq!(exported, generate().dynamic_symbols_names().collect());
    assert!(exported.contains("moonspark_create") && exported.iter().all(|name| name.starts_with("moonspark_")));
}

#[test]
fn the_library_takes_no_lua_from_its_host() {
    let listing = run(Command::new("nm").args(["-D", "-u"]).arg(library_folder().join("libmoonspark.so")));
    assert!(listing.contains(" malloc") && !listing.contains(" lua"), "{listing}");
}

#[test]
fn the_library_stays_loaded_once_it_has_been_used() {
    run(&mut c_program("tests/suite/capi/unloading.c", &["-Wl,--as-needed"], tempfile::tempdir().unwrap().path()));
}

#[test]
fn the_options_of_a_draw_take_effect() {
    let flags = ["-Wl,--no-as-needed", "-lEGL", "-lGL"];
    run(&mut c_program("tests/suite/capi/opengl.c", &flags, tempfile::tempdir().unwrap().path()));
}

/// The cases are static, so one that is missing from `all` is unused, and fails to compile.
fn run_case(name: &str, all: &str) {
    let case = format!("-DCASE={name}");
    let cases = format!("-DCASES={all}");
    let version = format!("-DVERSION={:?}", env!("CARGO_PKG_VERSION"));
    let flags = [&case, &cases, &version, "-Wmissing-prototypes", "-pthread"];
    run(&mut c_program(CASES, &flags, tempfile::tempdir().unwrap().path()));
}

macro_rules! cases {
    ($($case:ident,)*) => {
        const EVERY_CASE: &str = concat!($(stringify!($case), ","),*);

        $(
            #[test]
            fn $case() {
                run_case(stringify!($case), EVERY_CASE);
            }
        )*
    };
}

cases! {
    a_frame_holds_sprites_strips_and_images,
    an_instance_follows_its_controls,
    a_script_sees_bounds_and_travel,
    time_advances_pauses_and_runs_out,
    seeds_fix_the_draws,
    a_config_sets_units_rate_and_limits,
    a_newer_header_works_until_it_asks_for_more,
    params_are_listed_and_set,
    each_param_gives_its_kind,
    a_shaded_strip_has_inputs_for_its_vertices,
    births_fall_on_a_mask,
    a_frame_lists_the_images_and_shaders_that_have_died,
    drawing_with_no_context_is_an_error,
    a_batch_has_its_shader_maps_inputs_and_uniforms,
    arguments_reach_a_script_and_come_back,
    malformed_arguments_are_refused,
    a_file_put_again_reloads,
    a_script_on_disk_loads_and_reloads,
    no_thread_outlives_the_last_runtime,
    colliders_are_added_moved_dug_and_removed,
    a_one_way_line_is_passed_from_below,
    shared_values_fields_and_quality_reach_a_script,
    an_instance_is_flipped_slowed_and_given_a_texture,
    a_view_and_an_order_shape_the_frame,
    a_priority_and_a_prewarm_budget_take_effect,
    statistics_warnings_and_params_can_be_read,
    files_come_from_a_callback_and_load_on_another_thread,
    a_threads_own_callbacks_serve_no_other_thread,
    the_log_reaches_a_callback,
    a_callback_cannot_disturb_the_call_it_is_in,
    null_pointers_and_bad_text_are_errors,
    stale_handles_are_errors_even_once_their_slots_are_reused,
    the_hosts_float_mode_changes_nothing_and_is_left_as_it_was,
    a_host_that_flushes_denormals_changes_no_number_of_lua,
    a_game_can_roll_back_pause_a_group_and_change_level,
    an_effect_that_is_slowed_is_reported,
    layouts_stay_as_built_hosts_expect,
}
