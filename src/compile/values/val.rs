//! Values as the compiler knows them.

use std::{rc::Rc, sync::Arc};

use crate::compile::interface::{Key, Path, Script, TextSource};
use crate::compile::syntax::{Function, Name};
use crate::ir::{Graph, Id};

/// Numbers a table, a call's locals or a captured local, made while compiling.
pub type Object = u32;

/// A Lua value. Its kind is known while compiling, and whatever else varies is held in nodes of the graph.
#[derive(Clone, Debug, Default)]
pub enum Val {
    #[default]
    Nil,
    Bool(Id),
    Num(Id),
    /// A string that is known while compiling.
    Text(Name),
    /// A string, by its [number](crate::compile::Strings).
    Symbol(Id, TextSource),
    /// A string that is made only if it is printed or left outside.
    Formatted(Rc<Formatted>),
    Vector([Id; 3]),
    /// A table in the VM.
    Captured(Path),
    /// One of several tables in the VM, by an index from 0.
    Pick(Id, Rc<[Path]>),
    /// The table in one row of a [series](crate::compile::Step).
    Row(Path, Id),
    /// A table made by the rule.
    Local(Object),
    Host(Host),
    /// One of the particle's neighbours, by its number from 0.
    Neighbor(Id),
    /// A closure in the VM.
    Script(Path, Script),
    /// A closure made by the rule.
    Closure(Rc<Closure>),
    /// A function that is not written in a script, by its full name.
    Native(Name),
    /// A local that a closure shares. Only ever found among a call's locals.
    Cell(Object),
    /// No value at all: past the end of a list of values, or in an outside place that has not been written.
    Absent,
    /// Values of different kinds, each with where it holds. Exactly one holds, and none is itself mixed.
    Mixed(Rc<[(Id, Val)]>),
}

/// The call of a library function that would make a string.
#[derive(Debug)]
pub struct Formatted {
    pub function: Name,
    pub args: Vec<Val>,
    /// How deep such calls nest in it.
    pub depth: usize,
}

/// A table that the runtime gives a rule: `p`, `s`, `e` or a part of `e`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Particle,
    /// A pixel rule's `s`, by its number among those of a chain of rules.
    Surface(usize),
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

impl Closure {
    /// A closure in the VM, whose upvalues are reached through `path`.
    pub fn in_vm(path: Path, script: &Script) -> Self {
        let upvalues = (0..script.syntax.upvalues.len()).map(|index| UpvalueHome::Captured(path, index)).collect();
        Self { file: script.file, syntax: script.syntax.clone(), upvalues }
    }

    /// The locals of the rule that the closure shares.
    pub fn cells(&self) -> impl Iterator<Item = Object> {
        self.upvalues.iter().filter_map(|home| if let UpvalueHome::Cell(cell) = home { Some(*cell) } else { None })
    }
}

/// One of a list of values, or nil past the end of the list.
pub fn arg(args: &[Val], at: usize) -> &Val {
    args.get(at).unwrap_or(&Val::Nil)
}

impl Val {
    pub fn from_bool(holds: bool) -> Self {
        Self::Bool(holds.into())
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn from_key(graph: &mut Graph, key: &Key) -> Self {
        match key {
            Key::Item(number) => Self::Num(graph.constant(*number as f64)),
            Key::Name(name) => Self::Text(name.clone()),
        }
    }

    /// The key that the value certainly is.
    pub fn as_key(&self, graph: &Graph) -> Option<Key> {
        match self {
            Self::Text(name) => Some(Key::Name(name.clone())),
            Self::Num(id) => graph.as_constant(*id).filter(|n| n.fract() == 0.0).map(|n| Key::Item(n as i64)),
            _ => None,
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(
            self,
            Self::Captured(_) | Self::Pick(..) | Self::Row(..) | Self::Local(_) | Self::Host(_) | Self::Neighbor(_)
        )
    }

    /// As `type` gives it. Not for mixed values.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "nil",
            Self::Bool(_) => "boolean",
            Self::Num(_) => "number",
            Self::Text(_) | Self::Symbol(..) | Self::Formatted(_) => "string",
            Self::Vector(_) => "vector",
            _ if self.is_table() => "table",
            _ => "function",
        }
    }

    /// Its type as a message names it, such as "a number". Not for mixed values.
    pub fn kind(&self) -> String {
        if matches!(self, Self::Nil) { "nil".into() } else { format!("a {}", self.type_name()) }
    }

    /// Whether the two are certainly the same value.
    pub fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Num(a), Self::Num(b)) | (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Mixed(a), Self::Mixed(b)) => {
                Rc::ptr_eq(a, b)
                    || a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && a.1.same(&b.1))
            }
            _ => self.is_same_kind(other) && self.ids() == other.ids(),
        }
    }

    /// Whether the two differ in nothing but their [ids](Self::ids).
    pub fn is_same_kind(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) | (Self::Absent, Self::Absent) | (Self::Neighbor(_), Self::Neighbor(_)) => true,
            (Self::Bool(_), Self::Bool(_)) | (Self::Num(_), Self::Num(_)) | (Self::Vector(_), Self::Vector(_)) => true,
            (Self::Text(a), Self::Text(b)) | (Self::Native(a), Self::Native(b)) => a == b,
            (Self::Symbol(_, a), Self::Symbol(_, b)) => a == b,
            (Self::Captured(a), Self::Captured(b)) | (Self::Script(a, _), Self::Script(b, _)) => a == b,
            (Self::Row(a, _), Self::Row(b, _)) => a == b,
            (Self::Local(a), Self::Local(b)) | (Self::Cell(a), Self::Cell(b)) => a == b,
            (Self::Pick(_, a), Self::Pick(_, b)) => a == b,
            (Self::Host(a), Self::Host(b)) => a == b,
            (Self::Closure(a), Self::Closure(b)) => Rc::ptr_eq(a, b),
            (Self::Formatted(a), Self::Formatted(b)) => {
                let are_alike = a.function == b.function && a.args.len() == b.args.len();
                are_alike && a.args.iter().zip(&b.args).all(|(a, b)| a.is_same_kind(b))
            }
            (Self::Mixed(a), Self::Mixed(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.1.is_same_kind(&b.1))
            }
            _ => false,
        }
    }

    /// The value with each of its nodes replaced, in order.
    pub fn map_ids(&self, map: &mut dyn FnMut(Id) -> Id) -> Val {
        match self {
            Self::Bool(id) => Self::Bool(map(*id)),
            Self::Num(id) => Self::Num(map(*id)),
            Self::Neighbor(id) => Self::Neighbor(map(*id)),
            Self::Symbol(id, source) => Self::Symbol(map(*id), *source),
            Self::Vector(parts) => Self::Vector(parts.map(map)),
            Self::Pick(id, paths) => Self::Pick(map(*id), paths.clone()),
            Self::Row(series, id) => Self::Row(*series, map(*id)),
            Self::Formatted(call) => {
                let args = call.args.iter().map(|arg| arg.map_ids(map)).collect();
                Self::Formatted(Rc::new(Formatted { function: call.function.clone(), args, depth: call.depth }))
            }
            Self::Mixed(all) => Self::Mixed(all.iter().map(|(when, value)| (map(*when), value.map_ids(map))).collect()),
            other => other.clone(),
        }
    }

    /// The nodes in the value.
    pub fn ids(&self) -> Vec<Id> {
        let mut ids = Vec::new();
        self.map_ids(&mut |id| {
            ids.push(id);
            id
        });
        ids
    }

    /// `yes` where `when` holds, and otherwise `no`, which is of the same kind.
    fn select_ids(graph: &mut Graph, when: Id, yes: &Val, no: &Val) -> Val {
        let mut others = no.ids().into_iter();
        yes.map_ids(&mut |id| graph.select(when, id, others.next().expect("the two are of one kind")))
    }

    fn where_is(&self, is_wanted: impl Fn(&Val) -> bool) -> Id {
        self.alternatives().iter().find(|one| is_wanted(&one.1)).map_or(Id::FALSE, |one| one.0)
    }

    pub fn where_nil(&self) -> Id {
        self.where_is(|value| matches!(value, Self::Nil))
    }

    pub fn where_absent(&self) -> Id {
        self.where_is(|value| matches!(value, Self::Absent))
    }

    /// What the value can be, given that it is not of some kind.
    fn without(&self, graph: &mut Graph, is_unwanted: impl Fn(&Val) -> bool) -> Val {
        Self::mix(graph, self.alternatives().into_iter().filter(|one| !is_unwanted(&one.1)))
    }

    pub fn without_nil(&self, graph: &mut Graph) -> Val {
        self.without(graph, |value| matches!(value, Self::Nil))
    }

    pub fn without_absent(&self, graph: &mut Graph) -> Val {
        self.without(graph, |value| matches!(value, Self::Absent))
    }

    /// A value taken out of a list of values: nil wherever it is absent.
    pub fn or_nil(self, graph: &mut Graph) -> Val {
        let present = |(when, value)| (when, if matches!(value, Self::Absent) { Self::Nil } else { value });
        match self {
            Self::Absent | Self::Mixed(_) if self.where_absent() != Id::FALSE => {
                Self::mix(graph, self.alternatives().into_iter().map(present))
            }
            _ => self,
        }
    }

    /// Each kind that the value may be, with the condition on which it is.
    pub fn alternatives(&self) -> Vec<(Id, Val)> {
        if let Self::Mixed(all) = self { all.to_vec() } else { vec![(Id::TRUE, self.clone())] }
    }

    /// One value from alternatives whose conditions exclude each other. Alternatives of one kind are joined.
    pub fn mix(graph: &mut Graph, alternatives: impl IntoIterator<Item = (Id, Val)>) -> Val {
        let mut all: Vec<(Id, Val)> = Vec::new();
        for (when, value) in alternatives.into_iter().filter(|alternative| alternative.0 != Id::FALSE) {
            let Some((holds, known)) = all.iter_mut().find(|known| known.1.is_same_kind(&value)) else {
                all.push((when, value));
                continue;
            };
            *known = Self::select_ids(graph, when, &value, known);
            *holds = graph.or(*holds, when);
        }
        if all.len() > 1 { Self::Mixed(all.into()) } else { all.pop().map_or(Self::Nil, |only| only.1) }
    }

    /// `yes` where `when` holds, and otherwise `no`.
    pub fn select(graph: &mut Graph, when: Id, yes: &Val, no: &Val) -> Val {
        match (yes, no) {
            _ if when == Id::TRUE || yes.same(no) => yes.clone(),
            _ if when == Id::FALSE => no.clone(),
            (&Self::Num(a), &Self::Num(b)) => Self::Num(graph.select(when, a, b)),
            (&Self::Bool(a), &Self::Bool(b)) => Self::Bool(match (a, b) {
                (_, Id::FALSE) => graph.and(when, a),
                (Id::TRUE, _) => graph.or(when, b),
                _ => graph.select(when, a, b),
            }),
            _ if !matches!(yes, Self::Mixed(_)) && yes.is_same_kind(no) => Self::select_ids(graph, when, yes, no),
            _ => {
                let sides = [(when, yes), (graph.not(when), no)].into_iter();
                let all = sides.flat_map(|(side, value)| value.alternatives().into_iter().map(move |one| (side, one)));
                let all: Vec<_> = all.map(|(side, (holds, value))| (graph.and(side, holds), value)).collect();
                Self::mix(graph, all)
            }
        }
    }

    /// Where the value is neither nil nor false.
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

    /// What the value can be, given that its truth is `truth`.
    pub fn given(&self, graph: &mut Graph, truth: bool) -> Val {
        let narrow = |(when, value): (Id, Val)| match value {
            Self::Bool(holds) if holds == if truth { Id::FALSE } else { Id::TRUE } => None,
            Self::Bool(_) => Some((when, Self::from_bool(truth))),
            _ => (matches!(value, Self::Nil) != truth).then_some((when, value)),
        };
        Self::mix(graph, self.alternatives().into_iter().filter_map(narrow))
    }
}
