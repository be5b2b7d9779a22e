//! Pixel rules. They have no VM to fall back on, and can change nothing outside themselves.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    AttributeKind, Compiler, Context, Flow, Place, Refusal, Rule,
    history::Leaning,
    surface::{Surface, TexturePlace},
    val::{Host, Val},
};
use crate::{
    diagnostic::{printable, unknown},
    ir::{
        Binary, Field, Id, LoopId, Node, Particle, Program, Ternary, Unary, column,
        surface::{self, MOST_READINGS, Reading},
    },
};

const MOST_DOUBTS: usize = 8;

const FIELDS: [(&str, usize); 9] = [
    ("u", surface::U),
    ("v", surface::V),
    ("distance", surface::DISTANCE),
    ("x", surface::X),
    ("y", surface::Y),
    ("r", surface::COLOR),
    ("g", surface::COLOR + 1),
    ("b", surface::COLOR + 2),
    ("alpha", surface::COLOR + 3),
];
/// The methods of `s`, with their arguments.
const METHODS: [(&str, &[&str]); 3] =
    [("texture", &["u", "v", "frame"]), ("sample", &["name", "u", "v"]), ("scene", &["dx", "dy"])];
/// Those of `p` and `e`.
const OTHER_METHODS: [&str; 9] =
    ["kill", "teleport", "emit", "play", "neighbors", "signal", "stop", "raycast", "nearest"];

/// What compiling a pixel rule finds, besides its program.
#[derive(Default)]
pub struct PixelNotes {
    pub readings: Vec<Reading>,
    /// The error that Lua would raise for every pixel, with the values that the rule can read now.
    pub error: Option<Refusal>,
    /// Lines at which it would raise one for any pixel that came there.
    pub doubts: Vec<Refusal>,
    pub loop_places: BTreeMap<LoopId, Place>,
}

pub(super) struct PixelState {
    surface: Surface,
    notes: PixelNotes,
    /// The likely cause of an error at a place.
    clue: Option<(Place, String)>,
    last_error: Option<Refusal>,
    /// How many values of several kinds are being gone through. An error for one kind may never be raised.
    pub cases: usize,
    /// The conditions that say whether a varying index is in its table. The script may well have made sure that it is.
    pub index_tests: BTreeSet<Id>,
}

/// Makes `program` export a pixel's red, green, blue and alpha.
pub fn pixel(mut context: Context, program: &mut Program, surface: &Surface) -> Result<PixelNotes, Refusal> {
    let mut leaning = Leaning::General;
    let mut surface = surface.clone();
    let outcome = loop {
        *program = Program::new();
        let nobody = Particle::load(&mut program.graph, column::FIRST_ATTR, Id::ZERO, Id::ZERO);
        let mut compiler = Compiler::new(&mut context, program, Some(Rule::Pixel), nobody);
        compiler.leaning = leaning;
        compiler.pixel = Some(PixelState {
            surface: surface.clone(),
            notes: PixelNotes::default(),
            clue: None,
            last_error: None,
            cases: 0,
            index_tests: BTreeSet::new(),
        });
        let args = [Host::Surface, Host::Particle, Host::Instance].map(Val::Host);
        match compiler.enter(args.into(), Compiler::returned_color) {
            // An age's residual gives up its place to a number that the rule itself reads.
            Err(_) if surface.has_long_ages && compiler.pixel_state().notes.readings.len() == MOST_READINGS => {
                surface.has_long_ages = false;
            }
            Err(_) if compiler.has_generalised && leaning == Leaning::General => leaning = Leaning::Specialised,
            outcome => break outcome.map(|color| compiler.export(color)),
        }
        context.heap.start_again();
    };
    context.history.end_compilation();
    outcome
}

impl Compiler<'_, '_> {
    fn pixel_state(&mut self) -> &mut PixelState {
        self.pixel.as_mut().expect("it is a pixel rule")
    }

    /// Four numbers for whatever the rule returns.
    fn returned_color(&mut self, mut values: Vec<Val>) -> Flow<Vec<Val>> {
        values.resize(4, Val::Nil);
        let graph = &mut self.program.graph;
        let values: Vec<Val> = values.into_iter().map(|value| value.or_nil(graph)).collect();
        let is_drawn = values[0].truth(graph);
        let can_be = |value: &Val, kind: &str| value.alternatives().iter().any(|one| one.1.type_name() == kind);
        if is_drawn != Id::FALSE && !values[..3].iter().all(|value| can_be(value, "number")) {
            let hint = if can_be(&values[0], "number") { "" } else { "; fx.rgb gives the numbers of a color" };
            return self.refuse(format!("it must return r, g, b and perhaps a, or else nothing{hint}"));
        }
        self.branch(is_drawn, &mut |this, is_drawn| {
            let channel = |(number, value): (usize, &Val)| {
                this.each_one(value, &mut |this, value| match value {
                    _ if !is_drawn => Ok(Val::Num(Id::ZERO)),
                    Val::Nil if number == 3 => Ok(Val::Num(Id::ONE)),
                    other => this.as_number(other).map(Val::Num),
                })
            };
            values.iter().enumerate().map(channel).collect()
        })
    }

    /// A pixel for which Lua would raise an error is not drawn.
    fn export(mut self, color: Option<Vec<Val>>) -> PixelNotes {
        let PixelState { mut notes, last_error, .. } = self.pixel.take().expect("it is a pixel rule");
        if color.is_none() {
            notes.error = notes.error.or(last_error).or_else(|| Some(self.refusal("Lua would raise an error")));
        }
        let Program { graph, exports, trap, .. } = self.program;
        *exports = color.map_or(vec![Id::ZERO; 4], |color| color.iter().flat_map(Val::ids).collect());
        exports[3] = graph.select(*trap, Id::ZERO, exports[3]);
        self.program.widen_rule(0, None);
        PixelNotes { loop_places: self.loop_places, ..notes }
    }

    pub(super) fn leave_clue(&mut self, clue: impl FnOnce() -> String) {
        if let Some(pixel) = &mut self.pixel {
            pixel.clue = Some((self.place, printable(&clue(), 200)));
        }
    }

    pub(super) fn forget_clue(&mut self) {
        self.pixel.iter_mut().for_each(|pixel| pixel.clue = None);
    }

    /// Lua raises an error here, for a reason that a pixel rule has no VM to give. If one of `operands` is nil, then a
    /// clue that names it says more.
    pub(super) fn fail_on<T>(&mut self, operands: &[&Val], reason: impl FnOnce() -> String) -> Flow<T> {
        let clue = self.pixel.as_ref().and_then(|pixel| pixel.clue.as_ref());
        let has_clue = clue.is_some_and(|clue| clue.0 == self.place);
        if !(has_clue && operands.iter().any(|operand| matches!(operand, Val::Nil))) {
            self.leave_clue(reason);
        }
        self.trap()
    }

    /// Whether this place is reached according to whether some index is in its table.
    fn depends_on_an_index(&self) -> bool {
        let index_tests = &self.pixel.as_ref().expect("it is a pixel rule").index_tests;
        let mut open: Vec<Id> = self.targets.iter().map(|target| target.left).chain(self.conditions.clone()).collect();
        let mut visited = BTreeSet::new();
        while let Some(id) = open.pop() {
            let node = self.program.graph.node(id);
            let is_logic = matches!(
                node,
                Node::Unary(Unary::Not, _)
                    | Node::Binary(Binary::And | Binary::Or, _)
                    | Node::Ternary(Ternary::Select, _)
            );
            if visited.insert(id) && is_logic {
                open.extend(node.operands());
            }
        }
        visited.iter().any(|id| index_tests.contains(id) && self.program.graph.as_constant(*id).is_none())
    }

    /// Lua would raise an error here for the pixels that are `trapped`. It `is_certain` if all that come here are.
    pub(super) fn note_pixel_error(&mut self, trapped: Id, is_certain: bool) {
        let graph = &self.program.graph;
        let is_ruled_out = self.conditions.iter().any(|&condition| graph.sample(condition) == Some(0.0))
            || self.targets.iter().any(|target| graph.sample(target.left) == Some(1.0));
        let is_certain = is_certain && !self.is_in_a_branch_of_the_runtimes() && !self.depends_on_an_index();
        let is_uniform = self.enclosing.scope.is_none() && graph.is_uniform(trapped);
        let is_for_all = is_uniform && self.specialise(trapped, "this").is_ok_and(|holds| holds != 0.0);
        let place = self.place;
        let PixelState { notes, clue, last_error, cases, .. } = self.pixel_state();
        let clue = clue.take().filter(|clue| clue.0 == place).map(|clue| format!(": {}", clue.1));
        let error =
            Refusal { place, reason: format!("Lua would raise an error{}", clue.as_deref().unwrap_or_default()) };
        let is_new = notes.doubts.len() < MOST_DOUBTS && notes.doubts.iter().all(|known| known.place != place);
        if is_for_all {
            notes.error.get_or_insert(error.clone());
        } else if is_certain && clue.is_some() && *cases == 0 && !is_ruled_out && is_new {
            notes.doubts.push(error.clone());
        }
        *last_error = Some(error);
    }

    /// A field of one of the rule's arguments. `None` if it is the same as in other rules.
    pub(super) fn pixel_field(&mut self, host: Host, name: &str) -> Flow<Option<Val>> {
        let fields_of = |fields: &'static [(&'static str, Field)]| fields.iter().map(|field| field.0);
        let names = self.context.names();
        let of_e = fields_of(&Field::OF_E).chain(["bounds", "params", "state", "shared"]);
        let problem = match host {
            Host::Surface => return self.surface_field(name).map(Some),
            Host::Particle | Host::Instance if OTHER_METHODS.contains(&name) && names.attribute(name).is_none() => {
                format!("it calls {}:{name}, which is for other rules", if host == Host::Particle { "p" } else { "e" })
            }
            Host::Particle => return self.reading(name).map(Some),
            Host::Instance if !of_e.clone().any(|known| known == name) => unknown("field of e", name, of_e),
            Host::Bounds if !fields_of(&Field::OF_BOUNDS).any(|known| known == name) => {
                unknown("side of the bounds", name, fields_of(&Field::OF_BOUNDS))
            }
            Host::Params if let Err(problem) = self.context.schema.scopes[names.scope].param(name) => problem,
            _ => return Ok(None),
        };
        self.refuse(problem)
    }

    fn surface_field(&mut self, name: &str) -> Flow<Val> {
        let surface = &self.pixel.as_ref().expect("it is a pixel rule").surface;
        let methods = METHODS.iter().map(|method| method.0);
        match FIELDS.iter().find(|field| field.0 == name) {
            Some(&(_, given)) => Ok(Val::Num(surface.field(&mut self.program.graph, given))),
            None if methods.clone().any(|method| method == name) => Ok(Val::Native(format!("s:{name}").into())),
            None => self.refuse(unknown("field of s", name, FIELDS.iter().map(|field| field.0).chain(methods))),
        }
    }

    fn reading(&mut self, name: &str) -> Flow<Val> {
        let names = self.context.names();
        let attribute = names.attribute(name);
        let reading = match (attribute, name) {
            (Some(attribute), _) => Reading::Column(attribute.column),
            (None, "t") => Reading::ShareOfLife,
            (None, "id") => Reading::Id,
            (None, "u") if names.is_beam => Reading::Column(column::U),
            (None, "strand") if names.is_beam => Reading::Column(column::STRAND),
            _ => {
                let of_beams = column::READ_ONLY_IN_BEAMS.into_iter().filter(|_| names.is_beam);
                let known = names.attributes().map(|attribute| attribute.name).chain(["t", "id"]).chain(of_beams);
                return self.refuse(unknown("attribute", name, known));
            }
        };
        let given = self.given_for(reading)?;
        if reading == Reading::Column(column::AGE) && self.pixel_state().surface.has_long_ages {
            let residual = self.given_for(Reading::AgeResidual)?;
            let age = self.program.graph.add(given, residual);
            self.program.large.push(age);
            return Ok(Val::Num(age));
        }
        let kind = attribute.map_or(AttributeKind::Number, |attribute| attribute.kind);
        let surface = &self.pixel.as_ref().expect("it is a pixel rule").surface;
        let held =
            if kind == AttributeKind::Number { given } else { surface.unblended(&mut self.program.graph, given) };
        Ok(self.held(kind, held))
    }

    /// The value that the shader is given for a reading.
    fn given_for(&mut self, reading: Reading) -> Flow<Id> {
        let PixelState { notes, surface, .. } = self.pixel.as_mut().expect("it is a pixel rule");
        let number = notes.readings.iter().position(|known| *known == reading).unwrap_or(notes.readings.len());
        if number == MOST_READINGS {
            return self.refuse(format!("it reads more than the limit of {MOST_READINGS} different numbers of p"));
        }
        notes.readings.extend((number == notes.readings.len()).then_some(reading));
        Ok(surface.field(&mut self.program.graph, surface::FIRST_READING + number))
    }

    /// A call of a native function. `None` if it is the same as in other rules.
    pub(super) fn pixel_native(&mut self, name: &str, args: &[Val]) -> Flow<Option<Vec<Val>>> {
        match (name, args) {
            ("draw", _) => self.refuse("it draws a random number; use fx.hash"),
            ("field", _) => self.refuse("it reads a shared field; read that in update, and keep it in attrs"),
            ("print", _) => self.refuse("it calls print"),
            ("error", [Val::Text(message), ..]) => {
                self.leave_clue(|| message.to_string());
                Ok(None)
            }
            (_, [Val::Host(Host::Surface), args @ ..]) if let Some(method) = name.strip_prefix("s:") => {
                let wanted = METHODS.iter().find(|known| known.0 == method).expect("it is a method of s").1;
                if args.iter().skip(wanted.len()).any(|surplus| !matches!(surplus, Val::Nil)) {
                    let [most, given] = [wanted.len(), args.len()];
                    return self.refuse(format!("{name}({}) takes {most} arguments, not {given}", wanted.join(", ")));
                }
                self.sample_each(name, args, &mut Vec::new()).map(Some)
            }
            _ if name.starts_with("s:") => self.refuse(format!("it must be called with a colon, as in {name}(...)")),
            _ => Ok(None),
        }
    }

    /// Samples with each combination of kinds that three arguments may be, after those that are `settled`.
    fn sample_each(&mut self, method: &str, args: &[Val], settled: &mut Vec<Val>) -> Flow<Vec<Val>> {
        if settled.len() == 3 {
            return self.sample(method, settled);
        }
        let next = self.spelled(args.get(settled.len()).unwrap_or(&Val::Nil))?;
        self.each(&next, &mut |this, value| {
            settled.push(value.clone());
            let values = this.sample_each(method, args, settled);
            settled.pop();
            values
        })
    }

    fn sample(&mut self, method: &str, args: &[Val]) -> Flow<Vec<Val>> {
        let numeric = &args[usize::from(method == "s:sample")..];
        let optional = |arg: &Val| if matches!(arg, Val::Nil) { Ok(None) } else { self.as_number(arg).map(Some) };
        let numbers = numeric.iter().map(optional).collect::<Flow<Vec<Option<Id>>>>()?;
        let when = self.reached();
        let surface = &self.pixel.as_ref().expect("it is a pixel rule").surface;
        let graph = &mut self.program.graph;
        let answers: Vec<Id> = match method {
            "s:texture" => {
                surface.texture(graph, TexturePlace { uv: [numbers[0], numbers[1]], frame: numbers[2] }).into()
            }
            "s:scene" => surface.scene(graph, when, [0, 1].map(|axis| numbers[axis].unwrap_or(Id::ZERO))).into(),
            _ => {
                let Val::Text(name) = &args[0] else {
                    return self.refuse("s:sample needs the name of one of the maps");
                };
                let Some(number) = surface.maps.iter().position(|known| **known == **name) else {
                    return self.refuse(unknown("map", name, surface.maps.iter().map(String::as_str)));
                };
                let uv =
                    [surface::U, surface::V].map(|axis| numbers[axis].unwrap_or_else(|| surface.field(graph, axis)));
                Surface::map(graph, number, uv).into()
            }
        };
        Ok(answers.into_iter().map(Val::Num).collect())
    }
}
