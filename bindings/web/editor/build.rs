//! Translates the bloom's WGSL to GLSL, so that the playground and the desktop editor have one shader.

use std::{env, fs, path::Path};

use naga::{
    ShaderStage,
    back::{glsl, pipeline_constants::process_overrides},
    valid::{Capabilities, ValidationFlags, Validator},
};

const WGSL: &str =
    concat!(include_str!("../../../src/render/wgsl/srgb.wgsl"), include_str!("../../../src/render/wgsl/bloom.wgsl"));

/// Each file to write, with its entry point and whether its scene holds linear light.
const FILES: [(&str, &str, bool); 6] = [
    ("cover.glsl", "cover", false),
    ("gather.glsl", "gather", false),
    ("shrink.glsl", "shrink", false),
    ("spread.glsl", "spread", false),
    ("finish.glsl", "finish", false),
    ("finish_linear.glsl", "finish", true),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let module = naga::front::wgsl::parse_str(WGSL)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)?;
    // The default options flip y, so that a row of a texture is drawn to the same row of the target.
    let options = glsl::Options { version: glsl::Version::new_gles(300), ..Default::default() };
    for (file, entry, is_linear) in FILES {
        let stage = if entry == "cover" { ShaderStage::Vertex } else { ShaderStage::Fragment };
        let constants = [("SCENE_LINEAR".into(), is_linear.into()), ("OUTPUT_LINEAR".into(), 0.0)];
        let (module, info) = process_overrides(&module, &info, Some((stage, entry)), &constants.into_iter().collect())?;
        let pipeline = glsl::PipelineOptions { shader_stage: stage, entry_point: entry.into(), multiview: None };
        let mut text = String::new();
        let reflection =
            glsl::Writer::new(&mut text, &module, &info, &options, &pipeline, Default::default())?.write()?;
        for (generated, mapping) in &reflection.texture_mapping {
            let name = module.global_variables[mapping.texture].name.as_deref().unwrap_or_default();
            text = text.replace(generated, &format!("{name}_unit"));
        }
        fs::write(Path::new(&env::var("OUT_DIR")?).join(file), text)?;
    }
    Ok(())
}
