//! The fields of `p` and `e`.

use super::{
    Access, Attribute, AttributeKind, Compiler, Flow, Key, Root, Rule, TextSource,
    flow::Member,
    val::{Host, Val},
};
use crate::{
    ParamKind, Value,
    ir::{Binary, Field, Id, Input, Node, column},
};

impl Compiler<'_, '_> {
    pub(super) fn set_attribute(&mut self, name: &str, value: &Val) -> Flow<()> {
        let emitter = self.context.emitter;
        let Some(attribute) = self.context.schema.emitters[emitter].attribute(name) else { return self.trap() };
        self.state.particle.values[attribute.column] = self.attribute_value(emitter, attribute.kind, value)?;
        Ok(())
    }

    /// `value` as a column of an emitter holds it, trapping where it is of the wrong kind.
    pub(super) fn attribute_value(&mut self, emitter: usize, kind: AttributeKind, value: &Val) -> Flow<Id> {
        let number = self.each_one(value, &mut |this, value| match (value, kind) {
            (&Val::Bool(id), AttributeKind::Bool) | (&Val::Num(id), AttributeKind::Number) => Ok(Val::Num(id)),
            (_, AttributeKind::Text) => this.held_text(emitter, value).map(Val::Num),
            _ => this.trap(),
        })?;
        self.as_number(&number)
    }

    pub(super) fn input(&mut self, input: Input) -> Id {
        self.program.graph.input(input, self.context.inputs.get(input))
    }

    pub(super) fn host_field(&mut self, host: Host, name: &str) -> Flow<Val> {
        if self.pixel.is_some()
            && let Some(value) = self.pixel_field(host, name)?
        {
            return Ok(value);
        }
        let among = |fields: &[(&str, Field)]| fields.iter().find(|f| f.0 == name).map(|f| Input::Instance(f.1));
        match (host, name) {
            (Host::Particle, _) => self.particle_field(name),
            (Host::Instance, "bounds") => Ok(Val::Host(Host::Bounds)),
            (Host::Instance, "params") => Ok(Val::Host(Host::Params)),
            (Host::Instance, "state") => self.capture(Access::Root(Root::State)),
            (Host::Instance, "shared") => self.capture(Access::Root(Root::Shared)),
            (Host::Instance, "gpu") => Ok(Val::Bool(self.input(Input::Instance(Field::Gpu)))),
            (Host::Instance, _) if let Some(input) = among(&Field::OF_E) => Ok(Val::Num(self.input(input))),
            (Host::Instance, _) => self.method(Root::InstanceMethods, name),
            (Host::Bounds, _) if let Some(input) = among(&Field::OF_BOUNDS) => Ok(Val::Num(self.input(input))),
            (Host::Bounds | Host::Surface, _) => self.trap(),
            (Host::Color(slot), _) => Ok(match ["r", "g", "b", "a"].iter().position(|channel| *channel == name) {
                Some(channel) => Val::Num(self.input(Input::Param((slot + channel) as u32))),
                None => Val::Nil,
            }),
            (Host::Params, _) => self.param(name),
        }
    }

    fn method(&mut self, root: Root, name: &str) -> Flow<Val> {
        let methods = self.capture(Access::Root(root))?;
        match self.field(&methods, Key::Name(name.into()))? {
            Val::Nil => self.trap(),
            method => Ok(method),
        }
    }

    fn param(&mut self, name: &str) -> Flow<Val> {
        let Ok(param) = self.context.schema.scopes[self.context.names().scope].param(name) else { return self.trap() };
        let number = self.input(Input::Param(param.slot as u32));
        match &param.kind {
            ParamKind::Number { .. } => Ok(Val::Num(number)),
            ParamKind::Bool => Ok(Val::Bool(number)),
            ParamKind::Color => Ok(Val::Host(Host::Color(param.slot))),
            ParamKind::Choice(choices) => {
                let mut constant = |choice: &Value| match choice {
                    Value::Number(number) => self.number(*number),
                    Value::Bool(holds) => Val::from_bool(*holds),
                    other => Val::Text(other.as_text().unwrap_or_default().into()),
                };
                let choices: Vec<Val> = choices.iter().map(&mut constant).collect();
                self.choose(number, &choices)
            }
            _ => {
                for slot in param.curve_slots().into_iter().flat_map(|slots| [slots.ease(), slots.count()]) {
                    let input = self.input(Input::Param(slot as u32));
                    self.specialise(input, "a param")?;
                }
                self.param_table(&param.table(self.context.inputs.params, &|slot| slot as f64).unwrap_or_default())
            }
        }
    }

    /// What [`Param::table`](crate::Param::table) describes, with a slot for each number.
    fn param_table(&mut self, written: &Value) -> Flow<Val> {
        let fields: Vec<(Key, &Value)> = match written {
            &Value::Number(slot) => return Ok(Val::Num(self.input(Input::Param(slot as u32)))),
            Value::List(items) => (1..).map(Key::Item).zip(items).collect(),
            Value::Map(fields) => {
                let key = |name: &String| name.parse().map_or(Key::Name(name.as_str().into()), Key::Item);
                fields.iter().map(|(name, field)| (key(name), field)).collect()
            }
            text => return Ok(Val::Text(text.as_text().unwrap_or_default().into())),
        };
        let object = self.new_object();
        for (key, field) in fields {
            let value = self.param_table(field)?;
            self.state.set(object, Member::Key(key), value);
        }
        if let Some(kind @ ("curve" | "gradient")) = written.get("kind").and_then(Value::as_text) {
            let metatable = self.method(Root::Metatables, kind)?;
            self.state.set(object, Member::Metatable, metatable);
        }
        self.frozen.insert(object);
        Ok(Val::Local(object))
    }

    /// The value that a column of this emitter stands for.
    pub(super) fn held(&self, kind: AttributeKind, number: Id) -> Val {
        match kind {
            AttributeKind::Number => Val::Num(number),
            AttributeKind::Bool => Val::Bool(number),
            AttributeKind::Text => Val::Symbol(number, TextSource::Attribute(self.context.emitter)),
        }
    }

    pub(super) fn share_of_life(&mut self, age: Id, lifetime: Id) -> Val {
        let graph = &mut self.program.graph;
        let share = graph.div(age, lifetime);
        let share = graph.binary(Binary::Max, Id::ZERO, share);
        Val::Num(graph.binary(Binary::Min, share, Id::ONE))
    }

    fn particle_field(&mut self, name: &str) -> Flow<Val> {
        let names = self.context.names();
        let values = &self.state.particle.values;
        Ok(match (names.attribute(name), name) {
            (Some(Attribute { column, kind, .. }), _) => self.held(kind, values[column]),
            (None, "t") => self.share_of_life(values[column::AGE], values[column::LIFETIME]),
            (None, "id") => Val::Num(self.program.graph.add_node(Node::Serial([values[column::ID]]))),
            (None, "index") if self.rule == Some(Rule::Spawn) => Val::Num(values[column::INDEX]),
            (None, "u") if names.is_beam => Val::Num(values[column::U]),
            (None, "strand") if names.is_beam => Val::Num(values[column::STRAND]),
            _ => return self.method(Root::ParticleMethods, name),
        })
    }
}
