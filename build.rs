//! Arguments for the linker, and the shaders in GLSL.

#[cfg(feature = "opengl")]
#[path = "src/render/sources.rs"]
mod sources;
#[cfg(feature = "opengl")]
#[path = "src/render/opengl/translate.rs"]
mod translate;

use std::{env, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "opengl")]
    {
        let path = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("glsl.rs");
        std::fs::write(path, translate::table_of_entry_points()).expect("the build's folder can be written to");
    }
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
