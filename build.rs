//! Arguments for the linker.

use std::{env, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |what: &str| env::var(format!("CARGO_CFG_TARGET_{what}")).unwrap_or_default();
    // A thread that has said it is done still has a few instructions to run, so the library's code stays mapped.
    if target("OS") == "linux" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    // The command and the shared library would otherwise both write their symbols to moonspark.pdb.
    if target("ENV") == "msvc"
        && let Some(out) = env::var_os("OUT_DIR")
        && let Some(profile) = Path::new(&out).ancestors().nth(3)
    {
        println!("cargo::rustc-link-arg-bins=/PDB:{}", profile.join("moonspark-command.pdb").display());
    }
}
