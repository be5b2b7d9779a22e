//! The tables of keys in a file, and its file-level locals, with where each value is written.

use std::{fmt, ops::Range};

use super::{Entry, Literal};

#[derive(Default)]
pub struct Outline {
    pub roots: Vec<Rooted>,
    /// In order.
    pub comments: Vec<Range<usize>>,
}

/// What tells a table or a local from the others in its file, even once lines have moved. The number counts those before
/// it that are alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// A table that is given to `fx.emitter` or `fx.beam`, or that has a `name`.
    Emitter(Option<String>, usize),
    Effect(usize),
    Local(String, usize),
}

pub struct Rooted {
    pub root: Root,
    /// For a table, from the call that it is given to until its opening brace.
    pub lines: Range<u32>,
    pub node: Node,
}

/// An expression. Spans are in the file's text.
pub struct Node {
    pub span: Range<usize>,
    pub form: Form,
}

pub enum Form {
    /// A number, a boolean or a string.
    Plain(Literal),
    Table(Vec<Field>),
    /// As in [`Literal::Call`].
    Call {
        function: String,
        args: Vec<Node>,
        has_parentheses: bool,
    },
    /// With its tokens' text, which tells whether it has been changed.
    Computed(String),
}

pub struct Field {
    pub name: Option<String>,
    pub start: usize,
    pub line: u32,
    pub value: Node,
    /// The comma or semicolon after it.
    pub separator: Option<Range<usize>>,
}

/// Leads to a value: through the names in `path`, from a root.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub root: Root,
    pub path: Vec<String>,
}

/// What a file has at an [`Address`].
#[derive(Clone, Debug, PartialEq)]
pub enum Held {
    Literal(Literal),
    Computed(String),
    /// Its table is there, but has no such key.
    Absent,
    /// Not even its table is there.
    Nowhere,
}

impl Node {
    pub fn literal(&self) -> Option<Literal> {
        let entry = |field: &Field| Some(Entry { name: field.name.clone(), value: field.value.literal()? });
        Some(match &self.form {
            Form::Plain(literal) => literal.clone(),
            Form::Table(fields) => Literal::Table(fields.iter().map(entry).collect::<Option<_>>()?),
            Form::Call { function, args, .. } => {
                Literal::call(function, args.iter().map(Self::literal).collect::<Option<Vec<_>>>()?)
            }
            Form::Computed(_) => return None,
        })
    }

    pub fn fields(&self) -> Option<&[Field]> {
        if let Form::Table(fields) = &self.form { Some(fields) } else { None }
    }

    /// As in Lua, the last of that name is the one that counts.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields()?.iter().rfind(|field| field.name.as_deref() == Some(name))
    }
}

impl Outline {
    pub fn node(&self, root: &Root, path: &[String]) -> Option<&Node> {
        let rooted = self.roots.iter().find(|rooted| rooted.root == *root)?;
        path.iter().try_fold(&rooted.node, |node, name| Some(&node.field(name)?.value))
    }

    /// The table that has an address's last name, or would, and that name.
    pub fn parent<'a>(&self, address: &'a Address) -> Option<(&Node, &'a str)> {
        let (name, path) = address.path.split_last()?;
        Some((self.node(&address.root, path).filter(|node| node.fields().is_some())?, name))
    }

    pub fn held(&self, address: &Address) -> Held {
        match self.node(&address.root, &address.path) {
            Some(Node { form: Form::Computed(text), .. }) => Held::Computed(text.clone()),
            Some(node) => {
                node.literal().map_or(Held::Computed("a table that is partly computed".into()), Held::Literal)
            }
            None if self.parent(address).is_some() => Held::Absent,
            None => Held::Nowhere,
        }
    }

    /// The table of the emitter that has this name, and was made by a call on this line.
    pub fn emitter(&self, name: &str, line: u32) -> Option<&Rooted> {
        let is_named = |rooted: &&Rooted| matches!(&rooted.root, Root::Emitter(Some(own), _) if own == name);
        let is_nameless = |rooted: &&Rooted| matches!(rooted.root, Root::Emitter(None, _));
        let is_here = |rooted: &&Rooted| rooted.lines.contains(&line);
        let named = self.roots.iter().filter(is_named);
        let nameless = self.roots.iter().filter(is_nameless);
        let only_named = || only(named.clone());
        let only_nameless =
            || only(nameless.clone()).filter(|rooted| name == "main" && rooted.node.field("name").is_none());
        named
            .clone()
            .find(is_here)
            .or_else(only_named)
            .or_else(|| only(nameless.clone().filter(is_here)))
            .or_else(only_nameless)
    }

    /// The same for an effect.
    pub fn effect(&self, line: u32) -> Option<&Rooted> {
        let effects = self.roots.iter().filter(|rooted| matches!(rooted.root, Root::Effect(_)));
        effects.clone().find(|rooted| rooted.lines.contains(&line)).or_else(|| only(effects))
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

impl Address {
    pub fn of(root: &Root) -> Self {
        Self { root: root.clone(), path: Vec::new() }
    }

    pub fn join(&self, name: &str) -> Self {
        Self { root: self.root.clone(), path: [&self.path[..], &[name.into()]].concat() }
    }

    /// The names that lead here from `outer`, if that is this or is round it.
    pub fn within(&self, outer: &Self) -> Option<&[String]> {
        self.path.strip_prefix(&outer.path[..]).filter(|_| self.root == outer.root)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match &self.root {
            Root::Emitter(Some(name), _) | Root::Local(name, _) => name,
            Root::Emitter(None, _) => "emitter",
            Root::Effect(_) => "effect",
        })?;
        self.path.iter().try_for_each(|name| write!(f, ".{name}"))
    }
}

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Literal(literal) => literal.fmt(f),
            Self::Computed(text) => f.write_str(text),
            Self::Absent => f.write_str("no such key"),
            Self::Nowhere => f.write_str("no place for it"),
        }
    }
}
