//! A C host that is built with the released header runs against the current library.

use crate::{
    capi::{c_program, run},
    support::repository,
};

#[test]
fn a_host_of_the_released_header_works() {
    let parts = ["effects", "frames", "host", "instances", "runtimes", "values"];
    let parts = parts.map(|part| repository(&format!("tests/release/c/{part}.c")));
    let parts = parts.each_ref().map(|path| path.to_str().unwrap());
    let folder = tempfile::tempdir().unwrap();
    // A quoted include looks beside its own file first, so these get the frozen header.
    assert_eq!(run(&mut c_program("tests/release/c/main.c", &parts, folder.path())), "passed\n");
}
