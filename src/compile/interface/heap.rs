//! How the compiler reads the running VM.

use std::{fmt, sync::Arc};

use super::{Kinds, Part, Step, Template, Word};
use crate::compile::syntax::{Function, Name};

/// The number of the file that holds the `fx` functions.
pub const PRELUDE: usize = 0;
/// Stands for the number of `builtins.lua`, which the VM never loads.
pub const BUILTINS: usize = usize::MAX;

/// A line of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub line: u32,
}

/// Numbers a way of reaching a value. It is also that value's [`Input::Captured`](crate::ir::Input::Captured).
pub type Path = u32;

/// The values in the VM. The heap remembers what is read, to check a compiled program against the VM's later state.
pub trait Heap {
    /// Reads a value, and remembers what it found. The same access gives the same path.
    fn read(&mut self, access: Access) -> (Path, Seen);

    /// The path that an access would give, for writing to. What is there now is not remembered.
    fn locate(&mut self, access: Access) -> Option<Path>;

    /// Makes room for a part in each row of a series.
    fn word(&mut self, series: Path, part: Part) -> Word;

    /// How many keys a table has now, counting no more than `most`. The count is not remembered.
    fn count_keys(&mut self, table: Path, most: usize) -> usize;

    /// Whether a template can be filled without an error.
    fn accepts(&mut self, template: &Template) -> bool;

    /// Forgets what has been read so far.
    fn start_again(&mut self);
}

/// One step towards a value: from a root, or from a value that has been reached already.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Root(Root),
    /// A table's own field, without metamethods.
    Field(Path, Key),
    Metatable(Path),
    Length(Path),
    Keys(Path),
    Upvalue(Path, usize),
    /// One of a vector's three numbers.
    Component(Path, usize),
    /// A number that tells a table or a function from all others.
    Address(Path),
    IsFrozen(Path),
    /// Whether two upvalues are one variable. The first upvalue's function assigns to it.
    SameVariable(Path, Path),
    /// The [series](super::series) whose only row is the table.
    Snapshot(Path),
    /// From one series to another.
    Each(Path, Step),
    /// One of the functions that a series has had.
    Function(Path, usize),
    /// Whether a table is among the tables that a snapshot is made from. The snapshot comes first.
    Includes(Path, Path),
    /// The strings that can come from a source.
    Texts(TextSource),
}

/// What a numbered string came from, and so which strings it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextSource {
    /// An attribute of this emitter.
    Attribute(usize),
    Series(Path),
}

impl Access {
    /// The paths that the access goes on from.
    pub fn starts(&self) -> impl Iterator<Item = Path> + use<> {
        use Access::*;
        let (first, second) = match *self {
            Root(_) | Texts(TextSource::Attribute(_)) => (None, None),
            SameVariable(first, second) | Includes(first, second) => (Some(first), Some(second)),
            Field(path, _) | Upvalue(path, _) | Component(path, _) | Each(path, _) | Function(path, _) => {
                (Some(path), None)
            }
            Metatable(path) | Length(path) | Keys(path) | Address(path) | IsFrozen(path) | Snapshot(path) => {
                (Some(path), None)
            }
            Texts(TextSource::Series(path)) => (Some(path), None),
        };
        first.into_iter().chain(second)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// The function being compiled.
    Function,
    Globals,
    State,
    Shared,
    ParticleMethods,
    InstanceMethods,
    StringMethods,
    /// The metatables of curves and gradients, by kind.
    Metatables,
}

/// A key of a table, of a kind that compiled code can use.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Item(i64),
    Name(Name),
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Item(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// What an [`Access`] found.
#[derive(Clone, Debug)]
pub enum Seen {
    Nil,
    Bool(bool),
    Number(f64),
    Text(Name),
    Vector,
    Table,
    Script(Script),
    /// A function that is not written in a script, by its full name.
    Native(Name),
    /// In the order of `next`. `None` if some key is neither a string nor a whole number, or there are too many.
    Keys(Option<Vec<Key>>),
    Series(Kinds),
    /// Strings, by their numbers. `None` if there are too many.
    Texts(Option<Vec<u32>>),
    /// Something that compiled code can't use, in words.
    Other(&'static str),
}

/// A closure in the VM.
#[derive(Clone, Debug)]
pub struct Script {
    pub file: usize,
    pub syntax: Arc<Function>,
    /// Tells the closure from other closures of the same syntax.
    pub address: usize,
}
