//! Compiles programs, and says where their textures and blocks are bound.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glow::{Context, FRAGMENT_SHADER, HasContext, VERTEX_SHADER};

use crate::{Shader, frame::MOST_MAPS, render::list::Program};

/// The GLSL of each entry point, from `translate.rs`.
const ENTRY_POINTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/glsl.rs"));

/// The texture unit of each of the shaders' textures.
#[derive(Clone, Copy)]
pub enum Unit {
    Image,
    /// No program reads both the scene and the glow's unblurred picture.
    SceneOrUnblurred,
    Uniforms,
    FirstMap,
}

pub const UNITS: usize = Unit::FirstMap as usize + MOST_MAPS;

/// The binding of each of the shaders' uniform blocks.
#[derive(Clone, Copy, PartialEq)]
pub enum Block {
    Camera,
    Regions,
    Means,
    Material,
    Glow,
}

/// Their names in the WGSL.
pub const BLOCKS: [&str; 5] = ["camera", "regions", "means", "material", "glow"];

#[derive(Default)]
pub struct Programs {
    /// `None` for a program that the driver refused.
    made: HashMap<Program, Option<glow::Program>>,
    /// By id, the effects' shaders that have that source.
    shaders: HashMap<u64, Vec<Weak<Shader>>>,
}

impl Programs {
    pub fn add_shader(&mut self, shader: &Arc<Shader>) {
        let owners = self.shaders.entry(shader.id()).or_default();
        if !owners.iter().any(|owner| owner.as_ptr() == Arc::as_ptr(shader)) {
            owners.push(Arc::downgrade(shader));
        }
    }

    /// Frees the programs of the shaders that no effect or frame holds any more.
    pub unsafe fn forget_unused(&mut self, gl: &Context) {
        self.shaders.values_mut().for_each(|owners| owners.retain(|owner| owner.strong_count() > 0));
        for (id, _) in self.shaders.extract_if(|_, owners| owners.is_empty()) {
            let unused = self.made.extract_if(|program, _| program.shader == Some(id));
            unused.filter_map(|(_, made)| made).for_each(|made| gl.delete_program(made));
        }
    }

    /// Its shader must have been [added](Self::add_shader). Making it changes the program in use.
    pub unsafe fn get(&mut self, gl: &Context, program: Program) -> Option<glow::Program> {
        *self.made.entry(program).or_insert_with(|| {
            let shader = program.shader.and_then(|id| self.shaders[&id].iter().find_map(Weak::upgrade));
            let linked = link(gl, program, shader.as_deref().map_or("", Shader::glsl));
            linked
                .inspect_err(|log| log::error!("OpenGL refused a shader, so its emitter is left out: {}", log.trim()))
                .ok()
        })
    }

    pub unsafe fn delete(self, gl: &Context) {
        self.made.into_values().flatten().for_each(|made| gl.delete_program(made));
    }
}

unsafe fn link(gl: &Context, program: Program, rule: &str) -> Result<glow::Program, String> {
    let mut top = String::from(match gl.version().is_embedded {
        true => "#version 300 es\nprecision highp float;\nprecision highp int;\n",
        false => "#version 330 core\n",
    });
    for (name, value) in program.constants() {
        let of_type = if name == "BLEND" { "uint" } else { "bool" };
        top += &format!("const {of_type} {name} = {of_type}({value});\n");
    }
    let linked = gl.create_program()?;
    let mut log = String::new();
    for ((kind, rule), entry) in [(VERTEX_SHADER, ""), (FRAGMENT_SHADER, rule)].into_iter().zip(program.entry_points())
    {
        let source = ENTRY_POINTS.iter().find(|known| known.0 == entry).expect("every entry point is translated").1;
        let shader = gl.create_shader(kind)?;
        gl.shader_source(shader, &[&top, source, rule].concat());
        gl.compile_shader(shader);
        gl.attach_shader(linked, shader);
        log += &gl.get_shader_info_log(shader);
        gl.delete_shader(shader);
    }
    gl.link_program(linked);
    if !gl.get_program_link_status(linked) {
        log += &gl.get_program_info_log(linked);
        gl.delete_program(linked);
        return Err(log);
    }

    gl.use_program(Some(linked));
    for (binding, name) in (0..).zip(BLOCKS) {
        let indices =
            ["Vertex", "Fragment"].map(|stage| gl.get_uniform_block_index(linked, &format!("{name}_of_{stage}")));
        indices.into_iter().flatten().for_each(|index| gl.uniform_block_binding(linked, index, binding));
    }
    let named = [
        ("image", Unit::Image),
        ("scene", Unit::SceneOrUnblurred),
        ("unblurred", Unit::SceneOrUnblurred),
        ("uniforms", Unit::Uniforms),
    ];
    let maps = (0..MOST_MAPS).map(|map| (format!("map_{map}"), Unit::FirstMap as usize + map));
    for (name, unit) in named.into_iter().map(|(name, unit)| (name.to_owned(), unit as usize)).chain(maps) {
        gl.get_uniform_location(linked, &format!("{name}_unit"))
            .iter()
            .for_each(|place| gl.uniform_1_i32(Some(place), unit as i32));
    }
    Ok(linked)
}
