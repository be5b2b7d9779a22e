//! The names that an effect's rules can use.

use std::{ops::Range, sync::Arc};

use super::strings::Strings;
use crate::{
    Param, diagnostic,
    ir::{Column, Phase, column},
};

#[derive(Debug, Default)]
pub struct Schema {
    /// The effect's own scope, and then a scope for each effect that it can play as a child.
    pub scopes: Vec<Scope>,
    /// The emitters and beams of every scope.
    pub emitters: Vec<Names>,
    pub strings: Strings,
}

/// The names of one `fx.effect`.
#[derive(Debug, Default)]
pub struct Scope {
    /// The names of the children that lead to this scope, each followed by a slash.
    pub prefix: String,
    pub params: Vec<Param>,
    /// A range of [`Schema::emitters`].
    pub emitters: Range<usize>,
    pub children: Vec<Child>,
}

/// An entry of `children`.
#[derive(Clone, Debug)]
pub struct Child {
    pub name: Arc<str>,
    pub scope: usize,
}

/// The names of an emitter, a beam or a canvas.
#[derive(Debug)]
pub struct Names {
    pub name: String,
    pub attrs: Vec<Attr>,
    pub is_beam: bool,
    pub is_canvas: bool,
    pub has_neighbors: bool,
    pub scope: usize,
}

/// An entry of an emitter's `attrs`.
#[derive(Clone, Debug)]
pub struct Attr {
    pub name: String,
    pub kind: AttributeKind,
    pub default: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AttributeKind {
    Number,
    /// Its column holds 0 or 1.
    Bool,
    /// Its column holds a number from [`Strings::hold`].
    Text,
}

impl AttributeKind {
    /// As Lua's `type` gives it.
    pub fn name(self) -> &'static str {
        ["number", "boolean", "string"][self as usize]
    }
}

/// Something that a rule or an `emit` can set.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub column: Column,
    pub kind: AttributeKind,
}

impl Attribute<'_> {
    fn number(name: &'static str, column: Column) -> Self {
        Self { name, column, kind: AttributeKind::Number }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Spawn,
    Update,
    OnDeath,
    Point,
    OnCollide,
    Pixel,
}

impl Rule {
    /// The rules that run on particles.
    pub const ALL: [Rule; 5] = [Self::Spawn, Self::Update, Self::OnDeath, Self::Point, Self::OnCollide];

    pub fn name(self) -> &'static str {
        ["spawn", "update", "on_death", "point", "on_collide", "pixel"][self as usize]
    }

    /// # Panics
    /// For a pixel rule, which has no draws.
    pub fn phase(self) -> Phase {
        [Phase::Spawn, Phase::Update, Phase::Death, Phase::Point, Phase::Collision][self as usize]
    }
}

impl Schema {
    /// The scope of the effect that the host plays.
    pub const ROOT: usize = 0;

    pub fn emitter(&self, scope: usize, name: &str) -> Result<usize, String> {
        match self.emitter_or_beam(scope, name)? {
            index if self.emitters[index].is_beam => Err(format!("'{name}' is a beam, not an emitter")),
            index => Ok(index),
        }
    }

    pub fn emitter_or_beam(&self, scope: usize, name: &str) -> Result<usize, String> {
        let own = self.scopes[scope].emitters.clone().filter(|&index| !self.emitters[index].is_canvas);
        let unknown = || diagnostic::unknown("emitter", name, own.clone().map(|index| &*self.emitters[index].name));
        own.clone().find(|&index| self.emitters[index].name == name).ok_or_else(unknown)
    }

    /// An emitter's name, after the names of the children that lead to it.
    pub fn label(&self, emitter: usize) -> String {
        let names = &self.emitters[emitter];
        format!("{}{}", self.scopes[names.scope].prefix, names.name)
    }
}

impl Scope {
    pub fn param(&self, name: &str) -> Result<&Param, String> {
        let unknown = || diagnostic::unknown("param", name, self.params.iter().map(|param| &*param.name));
        self.params.iter().find(|param| param.name == name).ok_or_else(unknown)
    }

    pub fn child(&self, name: &str) -> Result<&Child, String> {
        let unknown = || diagnostic::unknown("child", name, self.children.iter().map(|child| &*child.name));
        self.children.iter().find(|child| &*child.name == name).ok_or_else(unknown)
    }
}

impl Names {
    pub fn columns(&self) -> usize {
        column::FIRST_ATTR + self.attrs.len()
    }

    /// Whether one of the `attrs` hides the built-in `z`.
    pub fn hides_z(&self) -> bool {
        self.attrs.iter().any(|attr| attr.name == column::ATTRIBUTES[column::Z])
    }

    /// Every attribute that a rule can write.
    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'_>> + Clone {
        let built_in = column::ATTRIBUTES.into_iter().zip(0..).map(|(name, column)| Attribute::number(name, column));
        let built_in = built_in.take(column::ATTRIBUTES.len() - usize::from(self.hides_z()));
        let own = self.attrs.iter().zip(column::FIRST_ATTR..);
        built_in.chain(own.map(|(attr, column)| Attribute { name: &attr.name, column, kind: attr.kind }))
    }

    pub fn attribute(&self, name: &str) -> Option<Attribute<'_>> {
        self.attributes().find(|known| known.name == name)
    }

    /// All that the `values` of an `emit` can set. An entry of `attrs` hides a key of the same name.
    pub fn birth_values(&self) -> impl Iterator<Item = Attribute<'_>> + Clone {
        let keys = [
            Attribute::number("direction", column::DIRECTION),
            Attribute::number("speed", column::SPEED),
            Attribute::number("spread", column::SPREAD),
            Attribute::number("scale", column::SCALE),
            Attribute::number("color", column::COLOR),
            Attribute { name: "on_path", column: column::ON_PATH, kind: AttributeKind::Bool },
        ];
        self.attributes().chain(keys)
    }

    /// What `name` sets when it is in the `values` of an `emit`.
    pub fn birth_value(&self, name: &str) -> Result<Attribute<'_>, String> {
        let unknown = || diagnostic::unknown("attribute", name, self.birth_values().map(|known| known.name));
        self.birth_values().find(|known| known.name == name).ok_or_else(unknown)
    }
}
