//! Names for the values in a script that hold good when lines move.

use std::fmt;

/// What tells a table, a local or a call from the others in its file. The number counts the roots before it that are alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// A table that is given to `fx.emitter`, `fx.beam` or `fx.canvas`, or that has a `name`.
    Emitter(Option<String>, usize),
    Effect(usize),
    /// A file-level local, or a field that is assigned at file level, such as `M.wobble`.
    Local(String, usize),
    /// A call of a preset, by the text of the function: the script returns its result, or lists it in an effect.
    Preset(String, usize),
}

/// One step from a table, or from a call, to a value within it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Name(String),
    /// An item of a table's list, or an argument of a call, counted from 0.
    Item(usize),
    /// The item of a list that calls this function, as a behavior does. The number counts the like items before it.
    Call(String, usize),
}

/// Leads to a value: along `path`, from a root.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub root: Root,
    pub path: Vec<Step>,
}

impl From<&str> for Step {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl Address {
    pub fn of(root: &Root) -> Self {
        Self { root: root.clone(), path: Vec::new() }
    }

    pub fn join(&self, step: impl Into<Step>) -> Self {
        Self { root: self.root.clone(), path: [&self.path[..], &[step.into()]].concat() }
    }

    /// The address of the table that holds this value, and the last step. `None` for a root.
    pub fn split(&self) -> Option<(Self, &Step)> {
        let (last, path) = self.path.split_last()?;
        Some((Self { root: self.root.clone(), path: path.to_vec() }, last))
    }

    /// The steps that lead here from `outer`, if `outer` is this address or encloses it.
    pub fn within(&self, outer: &Self) -> Option<&[Step]> {
        self.path.strip_prefix(&outer.path[..]).filter(|_| self.root == outer.root)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match &self.root {
            Root::Emitter(Some(name), _) | Root::Local(name, _) | Root::Preset(name, _) => name,
            Root::Emitter(None, _) => "emitter",
            Root::Effect(_) => "effect",
        })?;
        self.path.iter().try_for_each(|step| match step {
            Step::Name(name) | Step::Call(name, _) => write!(f, ".{}", name.trim_start_matches("fx.")),
            Step::Item(number) => write!(f, "[{}]", number + 1),
        })
    }
}
