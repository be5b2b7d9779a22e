//! The compiler's window on the running VM.

use std::sync::Arc;

use super::syntax::{Function, Name};

/// The number of the file that holds the `fx` functions.
pub const PRELUDE: usize = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub line: u32,
}

/// Numbers a way of reaching a value. It is also that value's [`Input::Captured`](crate::ir::Input::Captured).
pub type Path = u32;

pub trait Heap {
    /// Takes a step, and remembers what it found. The same step gives the same path.
    fn read(&mut self, step: Access) -> (Path, Seen);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Root(Root),
    /// A table's own field, without metamethods.
    Field(Path, Key),
    Metatable(Path),
    Length(Path),
    Keys(Path),
    Upvalue(Path, usize),
}

impl Access {
    /// The path that it goes on from.
    pub fn start(&self) -> Option<Path> {
        match *self {
            Self::Root(_) => None,
            Self::Field(path, _)
            | Self::Metatable(path)
            | Self::Length(path)
            | Self::Keys(path)
            | Self::Upvalue(path, _) => Some(path),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// The function being compiled.
    Function,
    Globals,
    State,
    ParticleMethods,
    InstanceMethods,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Item(i64),
    Name(Name),
}

#[derive(Clone, Debug)]
pub enum Seen {
    Nil,
    Bool(bool),
    Number(f64),
    Text(Name),
    Table,
    Script(Script),
    /// A function that is not written in a script, by its full name.
    Native(Name),
    /// In order. `None` if some key is neither a string nor a whole number, or there are too many.
    Keys(Option<Vec<Key>>),
    /// Something that compiled code can't use, in words.
    Other(&'static str),
}

/// A closure in the VM.
#[derive(Clone, Debug)]
pub struct Script {
    pub file: usize,
    pub syntax: Arc<Function>,
    /// Tells it from other closures of the same syntax.
    pub address: usize,
}
