//! A pixel rule's shader: the function that [`Shader`] describes.

use super::{
    language::{Language, Type, literal},
    plan::Plan,
    probe::Probe,
    reach::SceneReach,
    row::Row,
    writer::{Stage, Writer},
};
use crate::{
    Shader,
    backend::tape::Precision,
    ir::{
        Id, LoopId, Node, Program, Query,
        surface::{self, Sampled},
    },
};

/// One pixel's loops may make as many passes as would do this much [work](Node::cost), if each ran all that is in loops.
const MOST_WORK_OF_PASSES: usize = 1 << 22;
/// Mesa's software drivers end a shader's loops themselves after twice this many passes.
const MOST_PASSES: usize = 1 << 15;
/// The time that those drivers take to compile a shader doubles with each loop that follows another, unless the loops are
/// within a loop. So a rule with more loops than this is put in a loop of one pass.
const MOST_BARE_LOOPS: usize = 6;

pub struct PixelShader {
    pub shader: Shader,
    pub row: Row,
    pub probe: Probe,
    pub reach: SceneReach,
    pub cost: PixelCost,
}

/// The [work](Node::cost) that a shader does for one pixel.
#[derive(Clone, Copy)]
pub struct PixelCost {
    pub outside_loops: usize,
    /// For one pass of each loop.
    pub in_loops: usize,
    /// The place in a row of the most passes that the loops may make, if there are loops. A frame may lower the number.
    pub passes_word: Option<usize>,
}

struct Pixel<'a>(&'a Row);

/// The columns of `inputs` are the fours of a [`ShaderInput`](crate::ShaderInput).
fn given(index: usize) -> String {
    const OF_SURFACE: [&str; surface::FIRST_READING] = [
        "clamp(uv.x, 0.0, 1.0)",
        "clamp(uv.y, 0.0, 1.0)",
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
        _ if let Some(slope) = index.checked_sub(surface::UV_SLOPES) => format!("slopes{}[{}]", slope / 4, slope % 4),
        Some(number) => format!("inputs[{}][{}]", number / 4, number % 4),
        None => OF_SURFACE[index].into(),
    }
}

fn in_row(offset: usize) -> String {
    format!("u{}[{}]", offset / 4, offset % 4)
}

/// Reads the fours of a row that are not the items of lookups.
fn read_row(writer: &mut Writer, row: &Row) {
    if row.width() > 0 {
        writer.define(1, Type::Int, format_args!("row"), "ms_index(inputs[2].w + 0.5)");
    }
    let mut fours: Vec<usize> = (0..row.uniform_words).chain(row.tail()).map(|offset| offset / 4).collect();
    fours.dedup();
    for four in fours {
        writer.define(1, Type::Four, format_args!("u{four}"), &format!("moonspark_uniforms(row + {four})"));
    }
}

/// Takes the derivatives, if the rule needs them. That must come before any branch.
fn take_slopes(writer: &mut Writer) {
    if writer.plan.count(|node| matches!(*node, Node::Given(index, _) if index as usize >= surface::UV_SLOPES)) > 0 {
        let [right, below] = if writer.language == Language::Wgsl { ["dpdx", "dpdy"] } else { ["dFdx", "dFdy"] };
        for (number, of) in ["uv", "position"].into_iter().enumerate() {
            writer.define(
                1,
                Type::Four,
                format_args!("slopes{number}"),
                &format!("vec4({right}({of}), {below}({of}))"),
            );
        }
    }
}

impl Stage for Pixel<'_> {
    fn literal(&self, number: f64) -> String {
        literal(number)
    }

    fn uniform(&self, id: Id) -> String {
        in_row(self.0.offsets[&id])
    }

    fn uniform_part(&self, id: Id, part: usize) -> String {
        in_row(self.0.offsets[&id] + part)
    }

    fn item(&self, writer: &Writer, lookup: Id, part: usize) -> String {
        let (&index, items) = writer.plan.graph.node(lookup).operands().split_first().expect("a lookup has an index");
        let first = self.0.offsets[&lookup] + part * items.len();
        format!("ms_item(4 * row + {first}, ms_index({}), {})", writer.value(index), items.len() - 1)
    }

    fn expression(&self, writer: &Writer, id: Id) -> String {
        match *writer.plan.graph.node(id) {
            Node::Given(index, _) => given(index as usize),
            Node::Item { array, word, row: [row] } => {
                let offset = self.0.array_offset(array);
                let [start, width, last] = [0, 1, 2].map(|part| format!("ms_index({})", in_row(offset + part)));
                format!("ms_item({start}, ms_index({}) * {width} + {word}, {last})", writer.value(row))
            }
            Node::Answer([asked], answer) => format!("q{}[{answer}]", asked.index()),
            _ => writer.arithmetic(id),
        }
    }

    fn no_answers(&self) -> &'static str {
        "vec4(0.0)"
    }

    fn has_run_out(&self, _: LoopId, _: &str) -> String {
        "ms_has_run_out()".into()
    }

    fn act(&self, _: &Writer, _: usize) -> String {
        unreachable!("a pixel rule has no actions")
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
    /// The program exports red, green, blue and alpha. `owner` names the emitter in warnings.
    ///
    /// # Errors
    /// If it is too large.
    pub fn new(program: &Program, owner: String) -> Result<Self, String> {
        let results = || program.exports.iter().chain(&program.loops).copied();
        let precision = Precision::of_pixel_rule(&program.graph, results());
        let plan = Plan::new(program, &precision, results())?;
        let [outside_loops, in_loops] = [plan.work_in(Option::is_none), plan.work_in(Option::is_some)];
        let most_passes = (MOST_WORK_OF_PASSES / in_loops.max(1)).min(MOST_PASSES);
        let mut row = Row::new(&plan);
        row.most_passes = (in_loops > 0).then_some(most_passes);
        let cost = PixelCost { outside_loops, in_loops, passes_word: row.most_passes.map(|_| row.width() - 1) };
        // A host's wrong uniforms must not lift the limit.
        let passes_in_row = |word| format!("min(ms_index({}), {most_passes})", in_row(word));
        let passes = cost.passes_word.map_or(most_passes.to_string(), passes_in_row);
        let is_enclosed = plan.count(|node| node.as_loop().is_some()) > MOST_BARE_LOOPS;
        let [wgsl, glsl] = [Language::Wgsl, Language::Glsl].map(|language| {
            let source = [language.library(), heading(language)].concat();
            let mut writer = Writer { plan: &plan, stage: &Pixel(&row), language, source };
            take_slopes(&mut writer);
            read_row(&mut writer, &row);
            writer.line(1, format_args!("ms_begin(inputs[2].w, {passes});"));
            if is_enclosed {
                let [four, bits] = [Type::Four, Type::Bits].map(|of_type| language.variable(of_type));
                writer.line(1, format_args!("{four} result = vec4(0.0, 0.0, 0.0, 0.0);"));
                writer.line(1, format_args!("for ({bits} once = 0u; once <= ms_hidden_zero; once++) {{"));
            }
            writer.body();
            let color: Vec<String> = program.exports.iter().map(|&id| writer.value(id)).collect();
            let flags: String = program.exports.iter().filter_map(|&id| Some(writer.is_nan(id)? + " || ")).collect();
            let result = format!("ms_finish(vec4({}), {flags}false, inputs[2].y)", color.join(", "));
            match is_enclosed {
                true => writer.source + &format!("    result = {result};\n    }}\n    return result;\n}}\n"),
                false => writer.source + &format!("    return {result};\n}}\n"),
            }
        });
        let reach = SceneReach::new(&plan);
        let shader = Shader::new(wgsl, glsl, reach.reads_scene(), owner);
        Ok(Self { shader, probe: Probe::new(&plan, &row, most_passes), reach, row, cost })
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
