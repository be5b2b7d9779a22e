//! Translates the WGSL shaders to GLSL. This file is part of the build script, and not of the library.
//!
//! The result suits GLSL 3.30 and GLSL ES 3.00 alike, and lacks three things that `programs.rs` supplies: the lines at the
//! top, the constants that were `override`s, and the body of `moonspark_pixel`.

use naga::{
    back::glsl,
    valid::{Capabilities, ValidationFlags, Validator},
};

use crate::sources;

/// It calls all that a pixel rule can call, so that those functions are translated too.
const STUB: &str = "fn moonspark_pixel(uv: vec2f, position: vec2f, color: vec3f, inputs: mat4x4f) -> vec4f {
    return moonspark_uniforms(0) + moonspark_texture(uv, 0) + moonspark_map(uv, 0) + moonspark_scene(uv);
}";

/// Rust for a slice that pairs the name of each entry point with its GLSL.
pub fn table_of_entry_points() -> String {
    let mut table = Vec::new();
    for source in [sources::shaded(STUB), sources::glow()] {
        // naga would fold an `override` into the code. A private variable keeps its name.
        let source = source.replace("\noverride ", "\nvar<private> ");
        let module =
            naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        table.extend(module.entry_points.iter().map(|entry| (entry.name.clone(), translate(module.clone(), entry))));
    }
    format!("&{table:?}")
}

fn translate(mut module: naga::Module, entry: &naga::EntryPoint) -> String {
    let validate = |module: &naga::Module| {
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(module).expect("the shaders are valid")
    };
    validate(&module);
    module.entry_points.retain(|other| other.name == entry.name);
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    let info = validate(&module);
    let options = glsl::Options {
        version: glsl::Version::new_gles(300),
        writer_flags: glsl::WriterFlags::empty(),
        ..Default::default()
    };
    let pipeline =
        glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut text = String::new();
    let writer = glsl::Writer::new(&mut text, &module, &info, &options, &pipeline, Default::default());
    let reflection = writer.and_then(|mut writer| writer.write()).expect("the shaders need no more than GLSL ES 3.00");

    let name_of = |global: naga::Handle<naga::GlobalVariable>| {
        module.global_variables[global].name.as_deref().expect("WGSL names every global")
    };
    for (&global, generated) in &reflection.uniforms {
        text = text.replace(generated, &format!("{}_of_{:?}", name_of(global), entry.stage));
    }
    for (generated, mapping) in &reflection.texture_mapping {
        text = text.replace(generated, &format!("{}_unit", name_of(mapping.texture)));
    }
    if let Some(start) = text.find("vec4 moonspark_pixel(") {
        let [open, close] = [" {\n", "\n}\n"].map(|mark| start + text[start..].find(mark).expect("it has a body"));
        text.replace_range(open..close + 2, ";");
    }
    text.lines().filter(|line| !is_supplied(line)).map(|line| line.trim().to_owned() + "\n").collect()
}

/// The `override`s are the only variables with names in capitals.
fn is_supplied(line: &str) -> bool {
    match line.split(' ').collect::<Vec<_>>()[..] {
        ["" | "#version" | "precision", ..] => !line.starts_with(' '),
        ["bool" | "uint", name, "=", _] => !name.contains(char::is_lowercase),
        _ => false,
    }
}
