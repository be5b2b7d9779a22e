//! The compiler's window on the running VM.

use std::{fmt, sync::Arc};

use super::{
    series::{Kinds, Part, Step, Word},
    syntax::{Function, Name},
    template::Template,
};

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

    /// The path that a step would give, for writing to. What is there now is not remembered.
    fn locate(&mut self, step: Access) -> Option<Path>;

    /// Makes room for a part in each row of a series.
    fn word(&mut self, series: Path, part: Part) -> Word;

    /// How many keys a table has now, counting no more than `most`. That is not remembered.
    fn count_keys(&mut self, table: Path, most: usize) -> usize;

    /// Whether a template can be filled without an error.
    fn accepts(&mut self, template: &Template) -> bool;

    /// Forgets what has been read so far.
    fn start_again(&mut self);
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
    /// One of a vector's three numbers.
    Component(Path, usize),
    /// A number that tells a table or a function from all others.
    Address(Path),
    IsFrozen(Path),
    /// Whether two upvalues are one variable. The first one's function assigns to it.
    SameVariable(Path, Path),
    /// A [series](super::series) of one, which is the table.
    Snapshot(Path),
    /// From one series to another.
    Each(Path, Step),
    /// One of the functions that a series has had.
    Function(Path, usize),
    /// Whether a table is among those that a snapshot is made from.
    Includes(Path, Path),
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
    /// The paths that it goes on from.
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
    /// Those of curves and gradients, by kind.
    Metatables,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Item(i64),
    Name(Name),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Item(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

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
    /// By their numbers. `None` if there are too many.
    Texts(Option<Vec<u32>>),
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
