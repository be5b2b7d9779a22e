//! `make install`, and hosts that are built against what it installs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use crate::{
    capi::{c_program, run},
    support::{
        display::{Display, Running, eventually},
        repository,
    },
};

const PREFIX: &str = "/opt/moonspark";

fn make(target: &str, root: &Path) {
    let places = [format!("PREFIX={PREFIX}"), format!("DESTDIR={}", root.display())];
    run(Command::new("make").args([target, "PROFILE=dev"]).args(places).current_dir(repository("")));
}

struct Installed {
    root: TempDir,
    prefix: PathBuf,
}

fn install() -> Installed {
    let root = tempfile::tempdir().unwrap();
    make("install", root.path());
    Installed { prefix: root.path().join(&PREFIX[1..]), root }
}

fn needs(program: &Path, library: &str) -> bool {
    run(Command::new("readelf").arg("-d").arg(program)).contains(&format!("Shared library: [{library}]"))
}

#[test]
#[ignore = "it builds the library again; `make test-install` runs it"]
fn pkg_config_links_to_the_versioned_name_and_uninstalling_leaves_no_file() {
    let Installed { root, prefix } = install();
    let mut pkg_config = Command::new("pkg-config");
    pkg_config.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).env("PKG_CONFIG_SYSROOT_DIR", root.path());
    let flags = run(pkg_config.args(["--cflags", "--libs", "moonspark"]));
    let folder = tempfile::tempdir().unwrap();
    let host = "#include <stdio.h>\n#include <moonspark.h>\nint main(void) { printf(\"%s\", moonspark_version()); }";
    fs::write(folder.path().join("host.c"), host).unwrap();
    run(Command::new("cc").args(["host.c", "-o", "host"]).args(flags.split_whitespace()).current_dir(&folder));
    let host = folder.path().join("host");
    assert!(needs(&host, "libmoonspark.so.0"));
    assert_eq!(run(Command::new(host).env("LD_LIBRARY_PATH", prefix.join("lib"))), env!("CARGO_PKG_VERSION"));

    make("uninstall", root.path());
    assert_eq!(run(Command::new("find").arg(root.path()).args(["-not", "-type", "d"])), "");
}

#[test]
#[ignore = "it builds the library again; `make test-install` runs it"]
fn a_host_that_was_linked_with_no_soname_still_runs() {
    let (installed, folder) = (install(), tempfile::tempdir().unwrap());
    let mut host = c_program("tests/suite/capi/limits.c", &[], folder.path());
    fs::write(folder.path().join("main.lua"), "return fx.emitter { burst = 3 }").unwrap();
    assert!(needs(host.get_program().as_ref(), "libmoonspark.so"));
    assert_eq!(run(host.env("LD_LIBRARY_PATH", installed.prefix.join("lib"))), "sprites: 3.\nsignals: 0.\n");
}

#[test]
#[ignore = "it builds the library again; `make test-install` runs it"]
fn the_demo_is_built_by_cmake_and_draws() {
    let (installed, folder) = (install(), tempfile::tempdir().unwrap());
    let mut cmake = Command::new("cmake");
    run(cmake
        .arg("-S")
        .arg(repository("bindings/c"))
        .args(["-B", "."])
        .env("CMAKE_PREFIX_PATH", &installed.prefix)
        .current_dir(&folder));
    run(Command::new("cmake").args(["--build", "."]).current_dir(&folder));
    let script = folder.path().join("a.lua");
    fs::write(
        &script,
        "return fx.emitter { burst = 1, lifetime = 999, size = 99, texture = 'square', color = '#00ff00' }",
    )
    .unwrap();
    let (display, mut demo) = (Display::new([960, 540]), Command::new(folder.path().join("demo")));
    display.attach(&mut demo).arg(script).env_remove("LD_LIBRARY_PATH");
    let _demo = Running(demo.spawn().unwrap());
    eventually("it draws", || display.screenshot().get_pixel(480, 270).0 == [0, 255, 0]);
}
