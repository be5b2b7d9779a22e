//! The arguments and the result of a pixel rule. It is given `s`, and may read only a few numbers of `p`.

use super::{
    Api, Surface,
    surface::{Moved, TexturePlace},
};
use crate::compile::builder::{Builder, Flow};
use crate::compile::values::{Host, Val, arg};
use crate::compile::{interface::AttributeKind, outside::Outside};
use crate::diagnostic::unknown;
use crate::ir::surface::{self, MOST_READINGS, Reading};
use crate::ir::{Binary, Field, Id, column};

/// The fields of `s`, each with its place among the words that the shader is given.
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
/// The other fields of `s`, which are worked out.
const DERIVED: [&str; 6] = ["width", "height", "du", "dv", "frame", "cell"];
/// The methods of `s`, with their arguments.
const METHODS: [(&str, &[&str]); 5] = [
    ("texture", &["u", "v", "frame"]),
    ("sample", &["name", "u", "v"]),
    ("scene", &["dx", "dy"]),
    ("below", &["u", "v"]),
    ("turn", &["x", "y"]),
];
/// The methods of `p` and `e`, which a pixel rule may not call.
const OTHER_METHODS: [&str; 9] =
    ["kill", "teleport", "emit", "play", "neighbors", "signal", "stop", "raycast", "nearest"];

/// What a pixel rule can read, and which numbers of its particle it has read.
pub struct PixelInputs<'a> {
    api: Api<'a>,
    surface: &'a Surface,
    readings: Vec<Reading>,
    /// By the number of each [`Host::Surface`].
    views: Vec<View>,
}

/// One `s`. Each pixel rule in a chain of behaviors has its own, for each place that the next rule asks it about.
#[derive(Clone, Default)]
struct View {
    moved: Moved,
    /// The function that is its `s:below`. `None` for the first rule.
    below: Option<Val>,
}

/// Red, green, blue and alpha, for whatever a pixel rule returns.
pub fn returned_color(ir: &mut Builder, values: &[Val]) -> Flow<Vec<Val>> {
    let values = [0, 1, 2, 3].map(|channel| arg(values, channel).clone().or_nil(ir.graph()));
    let is_drawn = values[0].truth(ir.graph());
    let can_be_number = |value: &Val| value.alternatives().iter().any(|one| matches!(one.1, Val::Num(_)));
    if is_drawn != Id::FALSE && !values[..3].iter().all(can_be_number) {
        let hint = if can_be_number(&values[0]) { "" } else { "; fx.rgb gives the numbers of a color" };
        return ir.refuse(format!("it must return r, g, b and perhaps a, or else nothing{hint}"));
    }
    ir.branch(is_drawn, |ir, is_drawn| {
        let channel = |(number, value)| {
            ir.each(value, |ir, value| match value {
                _ if !is_drawn => Ok(Val::Num(Id::ZERO)),
                Val::Nil if number == 3 => Ok(Val::Num(Id::ONE)),
                other => ir.as_number(other).map(Val::Num),
            })
        };
        values.iter().enumerate().map(channel).collect()
    })
}

impl<'a> PixelInputs<'a> {
    pub fn new(api: Api<'a>, surface: &'a Surface) -> Self {
        Self { api, surface, readings: Vec::new(), views: vec![View::default()] }
    }

    /// The rule's `s`, `p` and `e`.
    pub fn arguments(&self) -> [Val; 3] {
        let particle = if self.surface.is_canvas { Val::Nil } else { Val::Host(Host::Particle) };
        [Val::Host(Host::Surface(0)), particle, Val::Host(Host::Instance)]
    }

    /// The numbers of `p` that the rule reads, in the order that the shader is given them.
    pub fn into_readings(self) -> Vec<Reading> {
        self.readings
    }

    /// A field of one of the rule's arguments. `None` if the field is the same as in other rules.
    pub fn field(&mut self, ir: &mut Builder, host: Host, name: &str) -> Flow<Option<Val>> {
        let fields_of = |fields: &'static [(&'static str, Field)]| fields.iter().map(|field| field.0);
        let names = self.api.names();
        let of_e = fields_of(&Field::OF_E).chain(["bounds", "params", "state", "shared"]);
        let problem = match host {
            Host::Surface(view) => return self.surface_field(ir, view, name).map(Some),
            Host::Particle | Host::Instance if OTHER_METHODS.contains(&name) && names.attribute(name).is_none() => {
                format!("it calls {}:{name}, which is for other rules", if host == Host::Particle { "p" } else { "e" })
            }
            Host::Particle => return self.particle_field(ir, name).map(Some),
            Host::Instance if !of_e.clone().any(|known| known == name) => unknown("field of e", name, of_e),
            Host::Bounds if !fields_of(&Field::OF_BOUNDS).any(|known| known == name) => {
                unknown("side of the bounds", name, fields_of(&Field::OF_BOUNDS))
            }
            Host::Params if let Err(problem) = self.api.schema.scopes[names.scope].param(name) => problem,
            _ => return Ok(None),
        };
        ir.refuse(problem)
    }

    fn surface_field(&mut self, ir: &mut Builder, view: usize, name: &str) -> Flow<Val> {
        let (surface, View { moved, below }) = (self.surface, &self.views[view]);
        let (methods, axis) = (METHODS.iter().map(|method| method.0), usize::from(matches!(name, "height" | "dv")));
        Ok(Val::Num(match name {
            _ if let Some(&(_, given)) = FIELDS.iter().find(|field| field.0 == name) => {
                surface.field(ir.graph(), given, *moved)
            }
            "width" | "height" if let Some(size) = surface.size(ir.graph(), axis) => size,
            "width" | "height" => {
                let size = self.read(ir, Reading::Side(axis))?;
                ir.graph().with(Binary::Div, size, surface.axes[0])
            }
            "du" | "dv" => surface.pixel(ir.graph(), axis),
            "frame" => surface.frame(ir.graph()),
            "cell" => ir.graph().constant(surface.cell),
            "below" if let Some(below) = below => return Ok(below.clone()),
            _ if methods.clone().any(|method| method == name) => return Ok(Val::Native(format!("s:{name}").into())),
            _ => {
                let known = FIELDS.iter().map(|field| field.0).chain(DERIVED).chain(methods);
                return ir.refuse(unknown("field of s", name, known));
            }
        }))
    }

    /// The primitive `view(s, u, v, below)` of `compose.lua`. It gives another `s`, whether that is on the surface, `p` and `e`.
    fn view(&mut self, ir: &mut Builder, args: &[Val]) -> Flow<Vec<Val>> {
        let &Val::Host(Host::Surface(from)) = arg(args, 0) else {
            return ir.refuse("it must be called with a colon, as in s:below(...)");
        };
        let mut given = Moved::default();
        for (axis, uv) in [1, 2].map(|at| arg(args, at)).into_iter().enumerate().filter(|uv| !matches!(uv.1, Val::Nil))
        {
            let own = self.surface.field(ir.graph(), axis, self.views[from].moved);
            given[axis] = Some(ir.each(uv, |ir, uv| if matches!(uv, Val::Nil) { Ok(own) } else { ir.as_number(uv) })?);
        }
        let moved = [0, 1].map(|axis| given[axis].or(self.views[from].moved[axis]));
        self.views.push(View { moved, below: Some(arg(args, 3).clone()).filter(|below| !matches!(below, Val::Nil)) });
        let [_, particle, instance] = self.arguments();
        let is_inside = Val::Bool(self.surface.has(ir.graph(), given));
        Ok(vec![Val::Host(Host::Surface(self.views.len() - 1)), is_inside, particle, instance])
    }

    fn particle_field(&mut self, ir: &mut Builder, name: &str) -> Flow<Val> {
        let names = self.api.names();
        let (reading, kind) = match (names.attribute(name), name) {
            (Some(attribute), _) => (Reading::Column(attribute.column), attribute.kind),
            (None, "t") => (Reading::ShareOfLife, AttributeKind::Number),
            (None, "id") => (Reading::Id, AttributeKind::Number),
            (None, "u") if names.is_beam => (Reading::Column(column::U), AttributeKind::Number),
            (None, "strand") if names.is_beam => (Reading::Column(column::STRAND), AttributeKind::Number),
            _ => {
                let of_beams = column::READ_ONLY_IN_BEAMS.into_iter().filter(|_| names.is_beam);
                let known = names.attributes().map(|attribute| attribute.name).chain(["t", "id"]).chain(of_beams);
                return ir.refuse(unknown("attribute", name, known));
            }
        };
        let mut number = self.read(ir, reading)?;
        if reading == Reading::Column(column::AGE) && self.surface.has_long_ages {
            let residual = self.read(ir, Reading::AgeResidual)?;
            number = ir.graph().add(number, residual);
            ir.program().large.push(number);
        } else if kind != AttributeKind::Number {
            number = self.surface.unblended(ir.graph(), number);
        }
        Ok(self.api.attribute_value(kind, number))
    }

    /// The word that the shader is given for one number of the particle.
    fn read(&mut self, ir: &mut Builder, reading: Reading) -> Flow<Id> {
        let number = self.readings.iter().position(|known| *known == reading).unwrap_or(self.readings.len());
        if number == MOST_READINGS {
            return ir.refuse(format!("it reads more than the limit of {MOST_READINGS} different numbers of p"));
        }
        self.readings.extend((number == self.readings.len()).then_some(reading));
        Ok(self.surface.field(ir.graph(), surface::FIRST_READING + number, Moved::default()))
    }

    /// A call of a native function. `None` if the function is the same as in other rules.
    pub fn call(
        &mut self,
        ir: &mut Builder,
        outside: &mut Outside,
        name: &str,
        args: &[Val],
    ) -> Flow<Option<Vec<Val>>> {
        match (name, args) {
            ("draw", _) => ir.refuse("it draws a random number; use fx.hash")?,
            ("field", _) => ir.refuse("it reads a shared field; read that in update, and keep it in attrs")?,
            ("view", _) => return self.view(ir, args).map(Some),
            ("print", _) => ir.refuse("it calls print")?,
            ("error", [Val::Text(message), ..]) => ir.hint(|| message.to_string()),
            (_, [Val::Host(Host::Surface(view)), args @ ..]) if let Some(method) = name.strip_prefix("s:") => {
                let wanted = METHODS.iter().find(|known| known.0 == method).expect("it is a method of s").1;
                if args.iter().skip(wanted.len()).any(|surplus| !matches!(surplus, Val::Nil)) {
                    let [most, given] = [wanted.len(), args.len()];
                    return ir.refuse(format!("{name}({}) takes {most} arguments, not {given}", wanted.join(", ")));
                }
                let call = (method, self.views[*view].moved);
                return self.sample_each(ir, outside, call, [0, 1, 2].map(|at| arg(args, at)), 0).map(Some);
            }
            _ if name.starts_with("s:") => ir.refuse(format!("it must be called with a colon, as in {name}(...)"))?,
            _ => {}
        }
        Ok(None)
    }

    /// Samples with each combination of cases of the arguments. The arguments before `from` are one case each.
    fn sample_each(
        &self,
        ir: &mut Builder,
        outside: &mut Outside,
        call: (&str, Moved),
        args: [&Val; 3],
        from: usize,
    ) -> Flow<Vec<Val>> {
        let Some(next) = args.get(from) else { return self.sample(ir, call, args) };
        let next = outside.text_cases(ir, next)?;
        ir.each(&next, |ir, case| {
            let args = std::array::from_fn(|at| if at == from { case } else { args[at] });
            self.sample_each(ir, outside, call, args, from + 1)
        })
    }

    fn sample(&self, ir: &mut Builder, (method, moved): (&str, Moved), args: [&Val; 3]) -> Flow<Vec<Val>> {
        let optional = |arg: &&Val| if matches!(arg, Val::Nil) { Ok(None) } else { ir.as_number(arg).map(Some) };
        let numbers = args[usize::from(method == "sample")..].iter().map(optional).collect::<Flow<Vec<_>>>()?;
        let (when, graph, uv) = (ir.reached(), ir.graph(), [0, 1].map(|axis| numbers[axis].or(moved[axis])));
        let offset = [0, 1].map(|axis| numbers[axis].unwrap_or(Id::ZERO));
        let channels: Vec<Id> = match (method, args[0]) {
            ("texture", _) => self.surface.texture(graph, TexturePlace { uv, frame: numbers[2] }).into(),
            ("scene", _) => {
                // The offset is from the place that the rule is asked about.
                let offset = [0, 1].map(|axis| {
                    let [there, here] =
                        [moved, Moved::default()].map(|it| self.surface.field(graph, surface::X + axis, it));
                    let way = if there == here { Id::ZERO } else { graph.sub(there, here) };
                    graph.add(offset[axis], way)
                });
                self.surface.scene(graph, when, offset).into()
            }
            ("below", _) => self.surface.tinted(graph, uv).into(),
            ("turn", _) => self.surface.turn(graph, offset).into(),
            (_, Val::Text(name)) if let Some(map) = self.surface.maps.iter().position(|known| **known == **name) => {
                let uv = [surface::U, surface::V].map(|axis| self.surface.field(graph, axis, uv));
                Surface::map(graph, map, uv).into()
            }
            (_, Val::Text(name)) => ir.refuse(unknown("map", name, self.surface.maps.iter().map(String::as_str)))?,
            _ => ir.refuse("s:sample needs the name of one of the maps")?,
        };
        Ok(channels.into_iter().map(Val::Num).collect())
    }
}
