//! The arguments that the runtime gives a rule: the fields of `p`, `e` and `s`, and their queries.

mod key_values;
mod pixel;
mod queries;
mod surface;

pub use self::{
    key_values::parse_color,
    pixel::{PixelInputs, returned_color},
    queries::{NEXT_NEIGHBOR, ask_colliders, hit, sample_field},
    surface::Surface,
};
use super::builder::{Builder, Flow};
use super::interface::{Access, Attribute, AttributeKind, Key, Names, Root, Rule, Schema, TextSource};
use super::tables::Tables;
use super::values::{Host, Member, Val};
use crate::ir::{Binary, Field, Id, Input, Inputs, Node, column};
use crate::{Limits, ParamKind, Value, curve::CurveSlots};

/// The fields of a colour.
pub const CHANNELS: [&str; 4] = ["r", "g", "b", "a"];

/// What a rule of one emitter is given: the names that it can use, their values now, and the limits. It never changes.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    schema: &'a Schema,
    emitter: usize,
    inputs: Inputs<'a>,
    limits: &'a Limits,
}

/// `value` as an attribute of `emitter` holds it, trapping where the value is of the wrong kind.
pub fn to_column(ir: &mut Builder, tables: &mut Tables, emitter: usize, kind: AttributeKind, value: &Val) -> Flow<Id> {
    ir.each(value, |ir, value| match (value, kind) {
        (&Val::Bool(id), AttributeKind::Bool) | (&Val::Num(id), AttributeKind::Number) => Ok(id),
        (_, AttributeKind::Text) => tables.outside().held_text(ir, emitter, value),
        _ => ir.trap(),
    })
}

/// A field of one of the VM's tables of methods. Lua raises an error for any other name.
fn method(ir: &mut Builder, tables: &mut Tables, root: Root, name: &str) -> Flow<Val> {
    let methods = tables.outside().capture(ir, Access::Root(root))?;
    match tables.field(ir, &methods, name.into())? {
        Val::Nil => ir.trap(),
        method => Ok(method),
    }
}

/// `p.t`.
fn share_of_life(ir: &mut Builder, [age, lifetime]: [Id; 2]) -> Val {
    let share = ir.graph().div(age, lifetime);
    let share = ir.graph().binary(Binary::Max, Id::ZERO, share);
    Val::Num(ir.graph().binary(Binary::Min, share, Id::ONE))
}

impl<'a> Api<'a> {
    pub fn new(schema: &'a Schema, emitter: usize, inputs: Inputs<'a>, limits: &'a Limits) -> Self {
        Self { schema, emitter, inputs, limits }
    }

    pub fn limits(&self) -> &'a Limits {
        self.limits
    }

    pub fn schema(&self) -> &'a Schema {
        self.schema
    }

    pub fn names(&self) -> &'a Names {
        &self.schema.emitters[self.emitter]
    }

    pub fn input(&self, ir: &mut Builder, input: Input) -> Id {
        ir.graph().input(input, self.inputs.get(input))
    }

    fn param_slot(&self, ir: &mut Builder, slot: usize) -> Id {
        self.input(ir, Input::Param(slot as u32))
    }

    /// `p[name] = value`.
    pub fn set_attribute(&self, ir: &mut Builder, tables: &mut Tables, name: &str, value: &Val) -> Flow<()> {
        let Some(Attribute { column, kind, .. }) = self.names().attribute(name) else { return ir.trap() };
        ir.state().particle.values[column] = to_column(ir, tables, self.emitter, kind, value)?;
        Ok(())
    }

    /// The value that a number in an attribute's column stands for.
    fn attribute_value(&self, kind: AttributeKind, number: Id) -> Val {
        match kind {
            AttributeKind::Number => Val::Num(number),
            AttributeKind::Bool => Val::Bool(number),
            AttributeKind::Text => Val::Symbol(number, TextSource::Attribute(self.emitter)),
        }
    }

    /// `host[name]`.
    pub fn field(&self, ir: &mut Builder, tables: &mut Tables, host: Host, name: &str) -> Flow<Val> {
        let among = |fields: &[(&str, Field)]| fields.iter().find(|f| f.0 == name).map(|f| Input::Instance(f.1));
        match (host, name) {
            (Host::Particle, _) => self.particle_field(ir, tables, name),
            (Host::Instance, "bounds") => Ok(Val::Host(Host::Bounds)),
            (Host::Instance, "params") => Ok(Val::Host(Host::Params)),
            (Host::Instance, "state") => tables.outside().capture(ir, Access::Root(Root::State)),
            (Host::Instance, "shared") => tables.outside().capture(ir, Access::Root(Root::Shared)),
            (Host::Instance, "gpu") => Ok(Val::Bool(self.input(ir, Input::Instance(Field::Gpu)))),
            (Host::Instance, _) if let Some(input) = among(&Field::OF_E) => Ok(Val::Num(self.input(ir, input))),
            (Host::Instance, _) => method(ir, tables, Root::InstanceMethods, name),
            (Host::Bounds, _) if let Some(input) = among(&Field::OF_BOUNDS) => Ok(Val::Num(self.input(ir, input))),
            (Host::Bounds | Host::Surface(_), _) => ir.trap(),
            (Host::Color(slot), _) => {
                let channel = CHANNELS.iter().position(|channel| *channel == name);
                Ok(channel.map_or(Val::Nil, |channel| Val::Num(self.param_slot(ir, slot + channel))))
            }
            (Host::Params, _) => self.param(ir, tables, name),
        }
    }

    fn particle_field(&self, ir: &mut Builder, tables: &mut Tables, name: &str) -> Flow<Val> {
        let (names, rule) = (self.names(), ir.rule());
        let values = &ir.state().particle.values;
        let [age, lifetime, id] = [column::AGE, column::LIFETIME, column::ID].map(|column| values[column]);
        Ok(match (names.attribute(name), name) {
            (Some(Attribute { column, kind, .. }), _) => self.attribute_value(kind, values[column]),
            (None, "t") => share_of_life(ir, [age, lifetime]),
            (None, "id") => Val::Num(ir.graph().add_node(Node::Serial([id]))),
            (None, "index") if rule == Some(Rule::Spawn) => Val::Num(values[column::INDEX]),
            (None, "u") if names.is_beam => Val::Num(values[column::U]),
            (None, "strand") if names.is_beam => Val::Num(values[column::STRAND]),
            _ => method(ir, tables, Root::ParticleMethods, name)?,
        })
    }

    fn param(&self, ir: &mut Builder, tables: &mut Tables, name: &str) -> Flow<Val> {
        let Ok(param) = self.schema.scopes[self.names().scope].param(name) else { return ir.trap() };
        let number = self.param_slot(ir, param.slot);
        match &param.kind {
            ParamKind::Number { .. } => Ok(Val::Num(number)),
            ParamKind::Bool => Ok(Val::Bool(number)),
            ParamKind::Color => Ok(Val::Host(Host::Color(param.slot))),
            ParamKind::Choice(choices) => {
                let constant = |choice: &Value| match choice {
                    Value::Number(number) => ir.number(*number),
                    Value::Bool(holds) => Val::from_bool(*holds),
                    other => Val::text(other.as_text().unwrap_or_default()),
                };
                let choices: Vec<Val> = choices.iter().map(constant).collect();
                ir.choose(number, &choices)
            }
            _ => {
                let shape =
                    |slots: CurveSlots| (0..slots.capacity).map(move |key| slots.ease(key)).chain([slots.count()]);
                for slot in param.curve_slots().into_iter().flat_map(shape) {
                    let input = self.param_slot(ir, slot);
                    ir.specialise(input, "a param")?;
                }
                self.param_table(ir, tables, &param.table(self.inputs.params, &|slot| slot as f64).unwrap_or_default())
            }
        }
    }

    /// Makes the table that [`Param::table`](crate::Param::table) describes. Each number in `layout` is a slot.
    fn param_table(&self, ir: &mut Builder, tables: &mut Tables, layout: &Value) -> Flow<Val> {
        let key = |name: &str| name.parse().map_or(name.into(), Key::Item);
        let fields: Vec<(Key, &Value)> = match layout {
            &Value::Number(slot) => return Ok(Val::Num(self.param_slot(ir, slot as usize))),
            Value::List(items) => (1..).map(Key::Item).zip(items).collect(),
            Value::Map(fields) => fields.iter().map(|(name, field)| (key(name), field)).collect(),
            text => return Ok(Val::text(text.as_text().unwrap_or_default())),
        };
        let object = ir.new_object();
        for (key, field) in fields {
            let value = self.param_table(ir, tables, field)?;
            ir.set(object, key, value);
        }
        if let Some(kind @ ("curve" | "gradient")) = layout.get("kind").and_then(Value::as_text) {
            let metatable = method(ir, tables, Root::Metatables, kind)?;
            ir.set(object, Member::Metatable, metatable);
        }
        tables.freeze(object);
        Ok(Val::Local(object))
    }
}
