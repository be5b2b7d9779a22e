//! One call of `play`, on either tier, once it has been checked.

use std::collections::BTreeMap;

use super::outbox::Origin;
use crate::{
    Value,
    compile::{Child, Schema},
    diagnostic,
};

/// Most children that live under one of the host's instances.
pub const MOST_CHILDREN: usize = 4096;

const NAMES: [&str; 7] = ["x", "y", "rotation", "scale", "duration", "params", "attach"];

#[derive(Clone, Debug)]
pub struct ChildPlay {
    pub child: Child,
    pub origin: Origin,
    /// Whether its origin is in the world's space. That of a rule's call is put there once the rule has run.
    pub is_placed: bool,
    /// These two are as for an [`Emit`](super::Emit).
    pub particle: u32,
    pub is_confined: bool,
    pub position: [Option<f64>; 2],
    pub rotation: Option<f64>,
    pub scale: Option<f64>,
    pub duration: Option<f64>,
    pub params: BTreeMap<String, Value>,
    pub is_attached: bool,
}

impl ChildPlay {
    /// `scope` is that of the instance which plays it.
    pub fn new(schema: &Schema, scope: usize, name: &str, values: Value, origin: Origin) -> Result<Self, String> {
        let child = schema.scopes[scope].child(name)?.clone();
        let mut values = fields(values, "the values of play are a table, as in { x = 10, y = 20 }")?;
        if let Some(stranger) = values.keys().find(|name| !NAMES.contains(&name.as_str())) {
            return Err(diagnostic::unknown("value of play", stranger, NAMES));
        }
        let params = fields(values.remove("params").unwrap_or_default(), "'params' must be a table, { name = value }")?;
        for (name, value) in &params {
            let param = schema.scopes[child.scope].param(name)?;
            param.write(value, &mut vec![0.0; param.slot + param.width()])?;
        }
        let number = |name: &str| match values.get(name) {
            None => Ok(None),
            Some(&Value::Number(number)) if name == "duration" && number >= 0.0 => Ok(Some(number)),
            _ if name == "duration" => Err("'duration' must be a number of seconds, 0 or more".to_owned()),
            Some(&Value::Number(number)) if (number as f32).is_finite() => Ok(Some(number)),
            _ => Err(format!("'{name}' must be a finite number")),
        };
        let is_attached = match values.get("attach") {
            None | Some(Value::Bool(false)) => false,
            Some(Value::Bool(true)) if origin == Origin::Instance => true,
            Some(Value::Bool(true)) => return Err("'attach' is for e:play; a child can't follow a particle".into()),
            Some(_) => return Err("'attach' must be true or false".into()),
        };
        if let Origin::Particle { position, .. } = origin
            && !position.iter().all(|part| part.is_finite())
        {
            return Err("play needs the particle's x and y to be finite numbers".into());
        }
        Ok(Self {
            child,
            origin,
            is_placed: false,
            particle: 0,
            is_confined: false,
            position: [number("x")?, number("y")?],
            rotation: number("rotation")?,
            scale: number("scale")?,
            duration: number("duration")?,
            params,
            is_attached,
        })
    }
}

fn fields(table: Value, usage: &str) -> Result<BTreeMap<String, Value>, String> {
    match table {
        Value::Nil => Ok(BTreeMap::new()),
        Value::Map(mut fields) => {
            fields.retain(|_, value| *value != Value::Nil);
            Ok(fields)
        }
        _ => Err(usage.into()),
    }
}
