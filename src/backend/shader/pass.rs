//! A pass on particles, as a function of a compute shader.
//!
//! The function reads and writes private variables: one for each column, and one for each word of its segment's row. That
//! is a queue's row, followed by [what a device needs besides](Kernel::row_width_on_device). It sets `ends` where a life ends, and
//! `exported`. The kernel round it defines those, and the functions that answer queries.

use std::{fmt::Write, sync::Arc};

use super::{
    language::{self, Language},
    plan::Plan,
    writer::{Stage, Writer},
};
use crate::{
    backend::{
        Kernel,
        tape::{self, Argument},
    },
    ir::{Binary, Column, Id, LoopId, Node, Query, Ternary, Type, Unary},
};

/// What a kernel that holds passes must start with, and what follows that if any has doubles.
pub const LIBRARY: &str = concat!(include_str!("math.wgsl"), include_str!("pairs.wgsl"), include_str!("pass.wgsl"));
pub const LIBRARY_OF_DOUBLES: &str = include_str!("doubles.wgsl");

/// What a pass needs of the kernel and the device that run it.
#[derive(Default)]
pub struct PassNeeds {
    pub reads: Vec<Column>,
    pub neighbors_columns: Vec<Column>,
    pub has_neighbors: bool,
    /// The groups of colliders that it asks about.
    pub groups: Vec<Option<Arc<str>>>,
    pub has_fields: bool,
    pub has_doubles: bool,
    /// The [cost](Node::cost) of what is in its loops, and of the rest.
    pub work_in_loops: usize,
    pub work_outside_loops: usize,
}

/// How a kernel has a pass's surroundings spelled.
pub trait Surroundings {
    /// The variable for a column.
    fn column(&self, column: Column) -> String;

    /// False for one that the pass leaves as it is.
    fn varies(&self, column: Column) -> bool;

    /// A column of the neighbour at a place.
    fn of_neighbor(&self, column: Column, place: &str) -> String;

    /// The statements that carry out an action. `order` is its place among a particle's.
    fn act(&self, action: usize, order: usize, operands: &[String]) -> String;
}

fn plan_of(tape: &tape::Plan) -> Result<Plan<'_>, String> {
    let program = &tape.program;
    let stored = program.stores.iter().map(|store| store.1);
    let acted = program.actions.iter().flat_map(|action| action.operands.iter().chain([&action.when]));
    let roots = program.exports.iter().chain(acted).chain(&program.loops).chain([&program.ends]);
    let plan = Plan::new(program, &tape.precision, stored.chain(roots.copied()))?;
    let has_true_doubles = plan.varying().into_iter().any(|id| tape.precision.needs_true_doubles(plan.graph, id));
    Ok(Plan { has_true_doubles, ..plan })
}

impl PassNeeds {
    /// # Errors
    /// If it is too large.
    pub(in crate::backend) fn new(tape: &tape::Plan) -> Result<Self, String> {
        let plan = plan_of(tape)?;
        let graph = plan.graph;
        let [work_in_loops, work_outside_loops] = [plan.work_in(Option::is_some), plan.work_in(Option::is_none)];
        let mut needs =
            Self { work_in_loops, work_outside_loops, has_doubles: plan.has_true_doubles, ..Self::default() };
        for id in plan.varying() {
            match graph.node(id) {
                &Node::Column(column) => needs.reads.push(column),
                Node::Query(Query::Raycast(group) | Query::Nearest(group), _) if !needs.groups.contains(group) => {
                    needs.groups.push(group.clone());
                }
                Node::Query(Query::Field, _) => needs.has_fields = true,
                Node::Query(Query::NeighborCount | Query::Neighbor, _) => needs.has_neighbors = true,
                &Node::Answer([asked], column) if matches!(graph.node(asked), Node::Query(Query::Neighbor, _)) => {
                    needs.neighbors_columns.push(column as Column);
                }
                _ => {}
            }
        }
        Ok(needs)
    }
}

impl Kernel {
    /// The words of a row on a device. After those of a queue's row come the uniform operands of its actions; where its
    /// lookups are; for each array, where it is and the place of its last word; and two words for each group.
    pub fn row_width_on_device(&self, needs: &PassNeeds) -> usize {
        self.row_width + self.plan().doubles.len() + 1 + 2 * (self.arrays + needs.groups.len())
    }

    /// The source of a function called `name`, and of `name_load`, which takes its row from a place among `words`.
    ///
    /// # Panics
    /// Unless it has [needs](Self::shader_needs).
    pub fn function(&self, name: &str, surroundings: &dyn Surroundings) -> String {
        let tape = self.plan();
        let plan = plan_of(tape).expect("it is not too large");
        let needs = self.shader_needs().expect("it is not too large");
        let stage = Pass { name, tape, needs, surroundings };
        let mut source = String::new();
        let mut loads = String::new();
        for word in 0..self.row_width_on_device(needs) {
            _ = writeln!(source, "var<private> {name}_{word}: u32;");
            _ = writeln!(loads, "    {name}_{word} = words[row + {word}u];");
        }
        _ = write!(source, "fn {name}_load(row: u32) {{\n{loads}}}\n\nfn {name}() {{\n");
        let mut writer = Writer { plan: &plan, stage: &stage, language: Language::Wgsl, source };
        plan.uniforms.iter().for_each(|&id| stage.name_uniform(&mut writer, id));
        writer.body();
        stage.finish(&mut writer);
        writer.source + "}\n"
    }
}

struct Pass<'a> {
    name: &'a str,
    tape: &'a tape::Plan,
    needs: &'a PassNeeds,
    surroundings: &'a dyn Surroundings,
}

/// A value as it leaves the pass, where NaN has no flag.
fn output(writer: &Writer, id: Id) -> String {
    let value = writer.value(id);
    writer.is_nan(id).map_or(value.clone(), |is_nan| format!("ms_select({is_nan}, ms_nan(), {value})"))
}

impl Pass<'_> {
    fn word(&self, offset: usize) -> String {
        format!("{}_{offset}", self.name)
    }

    fn number(&self, offset: usize) -> String {
        format!("ms_number({})", self.word(offset))
    }

    /// Where a row says where the lookups are.
    fn lookups(&self) -> usize {
        self.tape.row_width() + self.tape.doubles.len()
    }

    fn name_uniform(&self, writer: &mut Writer, id: Id) {
        let as_operand = || Some(self.tape.row_width() + self.tape.doubles.iter().position(|&known| known == id)?);
        let offset = self.tape.offset(id).or_else(as_operand).expect("it is in the row");
        writer.line(1, format_args!("let u{} = {};", id.index(), self.number(offset)));
    }

    fn finish(&self, writer: &mut Writer) {
        let program = &self.tape.program;
        if self.needs.work_in_loops > 0 || !program.loops.is_empty() || !self.needs.groups.is_empty() {
            writer.line(1, format_args!("if (fuel < 0) {{ return; }}"));
        }
        for &(column, id) in program.stores.iter().filter(|store| self.surroundings.varies(store.0)) {
            writer.line(1, format_args!("{} = {};", self.surroundings.column(column), output(writer, id)));
        }
        for (number, &id) in program.exports.iter().enumerate() {
            let conversion = if program.graph.type_of(id) == Type::Number { "ms_word" } else { "" };
            writer.line(1, format_args!("exported[{number}] = {conversion}({});", output(writer, id)));
        }
        writer.line(1, format_args!("ends = {} != 0.0;", writer.value(program.ends)));
        let outside_loops = program.actions.iter().enumerate().filter(|action| action.1.scope.is_none());
        outside_loops.for_each(|(number, _)| writer.act(number, 1));
    }

    /// A particle's numbers may be infinite or NaN, and its sums must keep their order.
    fn exact_arithmetic(&self, writer: &Writer, id: Id) -> String {
        use {Binary::*, Unary::*};
        let graph = &self.tape.program.graph;
        let value = |id: Id| writer.value(id);
        let unless_nan = |result: String, operand: Id| format!("ms_unless_nan({result}, {})", value(operand));
        let plain = || writer.arithmetic(id);
        match *graph.node(id) {
            Node::Binary(Add, [a, Id::ZERO]) => format!("{} + ms_zero()", value(a)),
            Node::Binary(Add | Sub, _) => format!("ms_keep({})", plain()),
            Node::Binary(Equal, [a, b]) if a == b => {
                format!("ms_flag(!ms_is_nan({}){})", value(a), writer.ordered(&[a]))
            }
            Node::Binary(Less, [a, b]) if graph.as_constant(b) == Some(f64::INFINITY) => {
                format!("ms_flag((ms_is_finite({0}) || {0} < 0.0){1})", value(a), writer.ordered(&[a]))
            }
            Node::Binary(Atan2, [y, x]) => {
                unless_nan(unless_nan(format!("ms_signed_atan2({}, {})", value(y), value(x)), y), x)
            }
            Node::Binary(Pow, [a, b]) => {
                unless_nan(unless_nan(format!("ms_unbounded(ms_exact_pow({}, {}))", value(a), value(b)), a), b)
            }
            Node::Binary(Mod, [a, b]) => format!("ms_exact_mod({}, {})", value(a), value(b)),
            Node::Binary(Fmod, [a, b]) => format!("ms_exact_fmod({}, {})", value(a), value(b)),
            Node::Unary(PowerOfTwo, [a]) => format!("ms_number(u32(i32({}) + 127) << 23u)", value(a)),
            Node::Unary(Log | Log2 | Log10, [a]) => {
                unless_nan(format!("ms_select({} == 0.0, -ms_infinity(), {})", value(a), plain()), a)
            }
            Node::Unary(Sqrt | Asin | Acos | Tanh | Exp | Sinh | Cosh, [a]) => unless_nan(plain(), a),
            _ => plain(),
        }
    }
}

impl Stage for Pass<'_> {
    fn literal(&self, number: f64) -> String {
        match number as f32 {
            f32::INFINITY => "ms_infinity()".into(),
            f32::NEG_INFINITY => "(-ms_infinity())".into(),
            _ => language::literal(number),
        }
    }

    fn uniform(&self, id: Id) -> String {
        format!("u{}", id.index())
    }

    fn uniform_part(&self, id: Id, part: usize) -> String {
        self.number(self.tape.wide_offset(id) as usize + part)
    }

    fn item(&self, writer: &Writer, lookup: Id, part: usize) -> String {
        let (&index, items) = writer.plan.graph.node(lookup).operands().split_first().expect("a lookup has an index");
        let offset = self.tape.offset(lookup).expect("it is needed") + part * items.len();
        let place = format!("min(u32(ms_index({})), {}u)", writer.value(index), items.len() - 1);
        format!("ms_number(words[{} + {offset}u + {place}])", self.word(self.lookups()))
    }

    fn expression(&self, writer: &Writer, id: Id) -> String {
        let graph = &self.tape.program.graph;
        let value = |id: Id| writer.value(id);
        let index = |id: Id| format!("u32(ms_index({}))", value(id));
        match *graph.node(id) {
            Node::Column(column) => self.surroundings.column(column),
            Node::Given(index, Type::Integer) => self.word(index as usize),
            Node::Given(index, Type::Number) => self.number(index as usize),
            Node::Item { array, word, row: [row] } => {
                let place = self.tape.arrays.iter().position(|&known| known == array).expect("it is planned");
                let [start, width] = [0, 1].map(|part| self.word(self.tape.array_offset(place) as usize + part));
                let [table, last] = [1, 2].map(|part| self.word(self.lookups() + 2 * place + part));
                format!("ms_number(tables[{table} + min({start} + {} * {width} + {word}u, {last})])", index(row))
            }
            Node::Answer([asked], column) if matches!(graph.node(asked), Node::Query(Query::Neighbor, _)) => {
                self.surroundings.of_neighbor(column as Column, &format!("q{}.place", asked.index()))
            }
            Node::Answer([asked], number) => format!("q{}.numbers[{number}]", asked.index()),
            Node::Ternary(Ternary::Select, [when, yes, no]) if graph.type_of(id) == Type::Integer => {
                format!("select({}, {}, {} != 0.0)", value(no), value(yes), value(when))
            }
            Node::Age([steps, step, offset]) => {
                format!("ms_age({}, {}, {})", value(steps), writer.pair(step), value(offset))
            }
            Node::StepsBetween([later, earlier]) => format!("f32(i32({} - {}))", value(later), value(earlier)),
            Node::StepAfter([first, count]) => format!("{} + {}", value(first), index(count)),
            Node::Serial([id]) => format!("f32({} & 0xffffffu)", value(id)),
            Node::Stream(ids) => format!("ms_stream({})", ids.map(value).join(", ")),
            Node::Draw([stream, n]) => format!("ms_draw({}, {})", value(stream), index(n)),
            Node::Integer([whole]) => index(whole),
            Node::Color(channels) => format!("pack4x8unorm(vec4f({}))", channels.map(value).join(", ")),
            _ => self.exact_arithmetic(writer, id),
        }
    }

    fn ask(&self, query: &Query, operands: &[String]) -> String {
        let groups = |group: &Option<Arc<str>>| {
            let place = self.needs.groups.iter().position(|known| known == group).expect("it is needed");
            let first = self.lookups() + 1 + 2 * (self.tape.arrays.len() + place);
            format!("vec2u({}, {})", self.word(first), self.word(first + 1))
        };
        match query {
            Query::Raycast(group) => format!("ask_raycast(vec4f({}), {})", operands.join(", "), groups(group)),
            Query::Nearest(group) => format!("ask_nearest(vec3f({}), {})", operands.join(", "), groups(group)),
            Query::Field => format!("ask_field(vec3f({}))", operands.join(", ")),
            Query::NeighborCount => "ask_neighbor_count()".into(),
            Query::Neighbor => format!("ask_neighbor({})", operands[1]),
            Query::Sample(_) => unreachable!("only a pixel rule samples"),
        }
    }

    fn no_answers(&self) -> &'static str {
        "Answers()"
    }

    fn has_run_out(&self, id: LoopId, passes: &str) -> String {
        format!("has_run_out({}u, {passes})", id.0)
    }

    fn act(&self, writer: &Writer, number: usize) -> String {
        let planned = &self.tape.actions[number];
        let operand = |(&id, argument): (&Id, &Argument)| match *argument {
            Argument::Double(place) => self.number(self.tape.row_width() + place),
            Argument::Export(_) => output(writer, id),
        };
        let operands = self.tape.program.actions[number].operands.iter().zip(&planned.arguments);
        self.surroundings.act(number, planned.order, &operands.map(operand).collect::<Vec<_>>())
    }
}
