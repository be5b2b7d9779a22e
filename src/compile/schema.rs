//! The names that an effect's rules can use.

use crate::{
    Param, diagnostic,
    ir::{Column, Phase, column},
};

#[derive(Debug, Default)]
pub struct Schema {
    pub params: Vec<Param>,
    pub emitters: Vec<Names>,
}

/// The names of an emitter or beam.
#[derive(Debug)]
pub struct Names {
    pub name: String,
    pub attrs: Vec<Attr>,
    pub is_beam: bool,
}

#[derive(Clone, Debug)]
pub struct Attr {
    pub name: String,
    pub is_bool: bool,
    pub default: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Spawn,
    Update,
    OnDeath,
    Point,
}

impl Rule {
    pub const ALL: [Rule; 4] = [Self::Spawn, Self::Update, Self::OnDeath, Self::Point];

    pub fn name(self) -> &'static str {
        ["spawn", "update", "on_death", "point"][self as usize]
    }

    pub fn phase(self) -> Phase {
        [Phase::Spawn, Phase::Update, Phase::Death, Phase::Point][self as usize]
    }
}

impl Schema {
    pub fn emitter(&self, name: &str) -> Result<usize, String> {
        let names = self.emitters.iter().map(|emitter| &*emitter.name);
        match names.clone().position(|known| known == name) {
            Some(index) if self.emitters[index].is_beam => Err(format!("'{name}' is a beam, not an emitter")),
            Some(index) => Ok(index),
            None => Err(diagnostic::unknown("emitter", name, names)),
        }
    }

    pub fn param(&self, name: &str) -> Result<&Param, String> {
        let unknown = || diagnostic::unknown("param", name, self.params.iter().map(|param| &*param.name));
        self.params.iter().find(|param| param.name == name).ok_or_else(unknown)
    }
}

impl Names {
    pub fn columns(&self) -> usize {
        column::FIRST_ATTR + self.attrs.len()
    }

    /// Every attribute that a rule can write: its name, its column and whether it is a boolean.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, Column, bool)> + Clone {
        let own = self.attrs.iter().zip(column::FIRST_ATTR..).map(|(attr, column)| (&*attr.name, column, attr.is_bool));
        column::ATTRIBUTES.into_iter().enumerate().map(|(column, name)| (name, column, false)).chain(own)
    }

    pub fn attribute(&self, name: &str) -> Option<(Column, bool)> {
        self.attributes().find(|known| known.0 == name).map(|known| (known.1, known.2))
    }

    /// The same for all that the `values` of an `emit` can set. One of `attrs` hides a later name.
    pub fn birth_values(&self) -> impl Iterator<Item = (&str, Column, bool)> + Clone {
        self.attributes().chain([("direction", column::DIRECTION, false), ("speed", column::SPEED, false)])
    }

    /// What `name` sets when it is in the `values` of an `emit`.
    pub fn birth_value(&self, name: &str) -> Result<(Column, bool), String> {
        let known = self.birth_values();
        let unknown = || diagnostic::unknown("attribute", name, known.clone().map(|known| known.0));
        known.clone().find(|known| known.0 == name).map(|known| (known.1, known.2)).ok_or_else(unknown)
    }
}
