//! Values as the compiler knows them.

use std::{rc::Rc, sync::Arc};

use super::{
    Path, Script,
    syntax::{Function, Name},
};
use crate::ir::{Graph, Id};

/// Numbers a table, a call's locals or a captured local, made while compiling.
pub type Object = u32;

#[derive(Clone, Debug, Default)]
pub enum Val {
    #[default]
    Nil,
    Bool(Id),
    Num(Id),
    Text(Name),
    /// A table in the VM.
    Captured(Path),
    /// One of several tables in the VM, by an index from 0.
    Pick(Id, Rc<[Path]>),
    /// A table made by the rule.
    Local(Object),
    Host(Host),
    Script(Path, Script),
    Closure(Rc<Closure>),
    Native(Name),
    /// A local that a closure shares. Only ever found among a call's locals.
    Cell(Object),
    /// Values of different kinds, each with where it holds. Exactly one holds, and none is itself mixed.
    Mixed(Rc<[(Id, Val)]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Particle,
    Instance,
    Bounds,
    Params,
    /// A colour param, by its first slot.
    Color(usize),
}

#[derive(Debug)]
pub struct Closure {
    pub file: usize,
    pub syntax: Arc<Function>,
    pub upvalues: Vec<UpvalueHome>,
}

/// Where an upvalue lives.
#[derive(Clone, Copy, Debug)]
pub enum UpvalueHome {
    Cell(Object),
    Captured(Path, usize),
}

impl Val {
    pub fn from_bool(holds: bool) -> Self {
        Self::Bool(if holds { Id::TRUE } else { Id::FALSE })
    }

    pub fn is_table(&self) -> bool {
        matches!(self, Self::Captured(_) | Self::Pick(..) | Self::Local(_) | Self::Host(_))
    }

    /// As `type` gives it. Not for mixed values.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "nil",
            Self::Bool(_) => "boolean",
            Self::Num(_) => "number",
            Self::Text(_) => "string",
            _ if self.is_table() => "table",
            _ => "function",
        }
    }

    /// Whether the two are certainly the same value.
    pub fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(a), Self::Bool(b)) | (Self::Num(a), Self::Num(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::Native(a), Self::Native(b)) => a == b,
            (Self::Captured(a), Self::Captured(b)) | (Self::Script(a, _), Self::Script(b, _)) => a == b,
            (Self::Local(a), Self::Local(b)) | (Self::Cell(a), Self::Cell(b)) => a == b,
            (Self::Pick(i, a), Self::Pick(j, b)) => i == j && a == b,
            (Self::Host(a), Self::Host(b)) => a == b,
            (Self::Closure(a), Self::Closure(b)) => Rc::ptr_eq(a, b),
            (Self::Mixed(a), Self::Mixed(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub fn alternatives(&self) -> Vec<(Id, Val)> {
        if let Self::Mixed(all) = self { all.to_vec() } else { vec![(Id::TRUE, self.clone())] }
    }

    /// One value from alternatives whose conditions exclude each other. Numbers join into one, as do booleans.
    pub fn mix(graph: &mut Graph, alternatives: impl IntoIterator<Item = (Id, Val)>) -> Val {
        let mut all: Vec<(Id, Val)> = Vec::new();
        for (when, value) in alternatives.into_iter().filter(|alternative| alternative.0 != Id::FALSE) {
            let joins = |known: &Val| {
                matches!((known, &value), (Self::Num(_), Self::Num(_)) | (Self::Bool(_), Self::Bool(_)))
                    || known.same(&value)
            };
            let Some((holds, known)) = all.iter_mut().find(|known| joins(&known.1)) else {
                all.push((when, value));
                continue;
            };
            if let (Self::Num(old) | Self::Bool(old), Self::Num(new) | Self::Bool(new)) = (known, value) {
                *old = graph.select(when, new, *old);
            }
            *holds = graph.or(*holds, when);
        }
        if all.len() > 1 { Self::Mixed(all.into()) } else { all.pop().map_or(Self::Nil, |only| only.1) }
    }

    pub fn select(graph: &mut Graph, when: Id, yes: &Val, no: &Val) -> Val {
        match (yes, no) {
            _ if yes.same(no) => yes.clone(),
            (&Self::Num(a), &Self::Num(b)) => Self::Num(graph.select(when, a, b)),
            (&Self::Bool(a), &Self::Bool(b)) => Self::Bool(match (a, b) {
                (_, Id::FALSE) => graph.and(when, a),
                (Id::TRUE, _) => graph.or(when, b),
                _ => graph.select(when, a, b),
            }),
            _ => {
                let sides = [(when, yes), (graph.not(when), no)].into_iter();
                let all = sides.flat_map(|(side, value)| value.alternatives().into_iter().map(move |one| (side, one)));
                let all: Vec<_> = all.map(|(side, (holds, value))| (graph.and(side, holds), value)).collect();
                Self::mix(graph, all)
            }
        }
    }

    pub fn truth(&self, graph: &mut Graph) -> Id {
        match self {
            Self::Nil => Id::FALSE,
            Self::Bool(holds) => *holds,
            Self::Mixed(all) => all.iter().fold(Id::FALSE, |any, (when, value)| {
                let truth = value.truth(graph);
                let here = graph.and(*when, truth);
                graph.or(any, here)
            }),
            _ => Id::TRUE,
        }
    }

    /// What it can be, given that its truth is `truth`.
    pub fn given(&self, graph: &mut Graph, truth: bool) -> Val {
        let narrow = |(when, value): (Id, Val)| match value {
            Self::Bool(holds) if holds == if truth { Id::FALSE } else { Id::TRUE } => None,
            Self::Bool(_) => Some((when, Self::from_bool(truth))),
            _ => (matches!(value, Self::Nil) != truth).then_some((when, value)),
        };
        Self::mix(graph, self.alternatives().into_iter().filter_map(narrow))
    }
}
