//! A pixel rule's shader: the function that [`Shader`] describes.

use super::{
    language::Language,
    plan::Plan,
    row::Row,
    writer::{Stage, Writer},
};
use crate::{
    Shader,
    ir::{
        Node, Program, Query,
        surface::{self, Sampled},
    },
};

pub struct PixelShader {
    pub shader: Shader,
    pub row: Row,
}

struct Pixel;

/// The columns of `inputs` are the fours of a [`ShaderInput`](crate::ShaderInput).
impl Stage for Pixel {
    fn given(&self, index: usize) -> String {
        const OF_SURFACE: [&str; surface::FIRST_READING] = [
            "uv.x",
            "uv.y",
            "inputs[3].w",
            "position.x",
            "position.y",
            "color.r",
            "color.g",
            "color.b",
            "inputs[2].x",
            "inputs[3].x",
        ];
        match index.checked_sub(surface::FIRST_READING) {
            Some(number) => format!("inputs[{}][{}]", number / 4, number % 4),
            None => OF_SURFACE[index].into(),
        }
    }

    fn ask(&self, query: &Query, operands: &[String]) -> String {
        let place = format!("vec2({}, {})", operands[0], operands[1]);
        match query {
            Query::Sample(Sampled::Texture) => format!("moonspark_texture({place}, ms_index({}))", operands[2]),
            Query::Sample(Sampled::Map(number)) => format!("moonspark_map({place}, {number})"),
            Query::Sample(Sampled::Scene) => format!("moonspark_scene({place})"),
            other => unreachable!("a pixel rule can't ask {other:?}"),
        }
    }
}

impl PixelShader {
    /// The program exports red, green, blue and alpha.
    ///
    /// # Errors
    /// If it is too large.
    pub fn new(program: &Program) -> Result<Self, String> {
        let plan = Plan::new(program)?;
        let row = Row::new(&plan);
        let [wgsl, glsl] = [Language::Wgsl, Language::Glsl].map(|language| {
            let source = [language.library(), heading(language)].concat();
            let mut writer = Writer { plan: &plan, row: &row, stage: &Pixel, language, source };
            writer.body("ms_index(inputs[2].w + 0.5)");
            let color: Vec<String> = program.exports.iter().map(|&id| writer.value(id)).collect();
            let flags: String = program.exports.iter().filter_map(|&id| Some(writer.is_nan(id)? + " || ")).collect();
            writer.source
                + &format!("    return ms_finish(vec4({}), {flags}false, inputs[2].y);\n}}\n", color.join(", "))
        });
        let is_scene = |id| matches!(plan.graph.node(id), Node::Query(Query::Sample(Sampled::Scene), _));
        Ok(Self { shader: Shader::new(wgsl, glsl, plan.varying().into_iter().any(is_scene)), row })
    }
}

fn heading(language: Language) -> &'static str {
    match language {
        Language::Wgsl => {
            "\nfn moonspark_pixel(uv: vec2f, position: vec2f, color: vec3f, inputs: mat4x4f) -> vec4f {\n"
        }
        Language::Glsl => "\nvec4 moonspark_pixel(vec2 uv, vec2 position, vec3 color, mat4 inputs) {\n",
    }
}
