//! The tables of keys in a file, and its file-level locals, with where each value is written.

use std::{collections::HashMap, fmt, ops::Range};

use super::{Address, Entry, Literal, Root, Step};

/// All spans are in the file's text.
#[derive(Default)]
pub struct Outline {
    pub roots: Vec<Rooted>,
    /// The expression that the file returns.
    pub returned: Option<Node>,
    /// In order.
    pub comments: Vec<Range<usize>>,
    /// The strings that run over several lines, whose indentation is part of their text.
    pub long_strings: Vec<Range<usize>>,
    /// The strings that ask for an emitter by its name, as in a call of `emit`, each with its line.
    pub mentions: Vec<(Node, u32)>,
    /// How many times each identifier is written.
    pub identifiers: HashMap<String, usize>,
    /// How many locals, parameters and loop variables have each name.
    pub declarations: HashMap<String, usize>,
    /// Where the first statement starts. `None` if the file has none, or has a syntax error.
    pub first_statement: Option<usize>,
}

pub struct Rooted {
    pub root: Root,
    /// For a table, from the call that it is given to until its opening brace.
    pub lines: Range<u32>,
    pub node: Node,
    /// For a local that has a statement to itself, that statement.
    pub statement: Option<Range<usize>>,
}

/// An expression.
pub struct Node {
    pub span: Range<usize>,
    pub form: Form,
}

pub enum Form {
    /// A number, an angle, a boolean or a string.
    Plain(Literal),
    Table(Vec<Field>),
    /// As in [`Literal::Call`].
    Call {
        function: String,
        args: Vec<Node>,
        has_parentheses: bool,
    },
    /// A call of any other function, with its text in brief.
    Invocation(Invocation, String),
    /// With its text in brief, which tells whether it has been changed.
    Computed(String),
}

/// A call such as `fx.emitter { ... }`, `wobble { amount = 2 }` or `false and fx.wave {}`.
pub struct Invocation {
    /// The text before the arguments.
    pub callee: String,
    pub args: Vec<Node>,
    /// The text before `and`, if the call is made only on a condition.
    pub condition: Option<String>,
    /// Where the call starts, after any condition.
    pub start: usize,
}

pub struct Field {
    pub name: Option<String>,
    pub start: usize,
    pub line: u32,
    pub value: Node,
    /// The comma or semicolon after it.
    pub separator: Option<Range<usize>>,
}

/// Whether the text before a call's arguments names a behavior that a module defines. An outline is of one file, and can't tell.
pub type IsBehavior<'a> = &'a dyn Fn(&str) -> bool;

/// A field's place in a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub table: Address,
    /// Among all the table's fields, named or not.
    pub index: usize,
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

impl Field {
    /// Where it ends, with its separator.
    pub fn end(&self) -> usize {
        self.separator.as_ref().map_or(self.value.span.end, |separator| separator.end)
    }
}

impl Invocation {
    /// Whether it makes an emitter, a beam or a canvas.
    pub fn is_emitter(&self) -> bool {
        ["fx.emitter", "fx.beam", "fx.canvas"].contains(&self.callee.as_str())
    }

    /// The module's name, if this is a call of `require`.
    pub fn required(&self) -> Option<&str> {
        match &self.args[..] {
            [Node { form: Form::Plain(Literal::Text(name)), .. }] if self.callee == "require" => Some(name),
            _ => None,
        }
    }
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
            Form::Invocation(..) | Form::Computed(_) => return None,
        })
    }

    pub fn invocation(&self) -> Option<&Invocation> {
        if let Form::Invocation(invocation, _) = &self.form { Some(invocation) } else { None }
    }

    /// The table that it is, or the first table that it passes to a function.
    pub fn table(&self) -> Option<&Self> {
        let candidates = self.invocation().map_or(std::slice::from_ref(self), |invocation| &invocation.args);
        candidates.iter().find(|node| matches!(node.form, Form::Table(_)))
    }

    /// The fields of its [table](Self::table).
    pub fn fields(&self) -> Option<&[Field]> {
        if let Form::Table(fields) = &self.table()?.form { Some(fields) } else { None }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields()?.get(self.index_of(&name.into())?)
    }

    /// The number of the field that a step leads to. As in Lua, the last field of a name is the field that counts.
    pub fn index_of(&self, step: &Step) -> Option<usize> {
        let fields = self.fields()?;
        let mut items = (0..fields.len()).filter(|&index| fields[index].name.is_none());
        let calls = |index: usize, callee: &str| fields[index].value.invocation().is_some_and(|it| it.callee == callee);
        match step {
            Step::Name(name) => fields.iter().rposition(|field| field.name.as_ref() == Some(name)),
            Step::Item(number) => items.nth(*number),
            Step::Call(callee, number) => items.filter(|&index| calls(index, callee)).nth(*number),
        }
    }

    fn child(&self, step: &Step) -> Option<&Self> {
        match (self.invocation(), step) {
            (Some(invocation), Step::Item(number)) => invocation.args.get(*number),
            _ => Some(&self.fields()?[self.index_of(step)?].value),
        }
    }
}

impl Outline {
    pub fn node(&self, address: &Address) -> Option<&Node> {
        let rooted = self.roots.iter().find(|rooted| rooted.root == address.root)?;
        address.path.iter().try_fold(&rooted.node, Node::child)
    }

    /// The fields of the table at an address, or none.
    pub fn fields(&self, table: &Address) -> &[Field] {
        self.node(table).and_then(Node::fields).unwrap_or_default()
    }

    pub fn held(&self, address: &Address) -> Held {
        let has_table = |(table, _)| self.node(&table).and_then(Node::table).is_some();
        match self.node(address) {
            Some(Node { form: Form::Computed(text) | Form::Invocation(_, text), .. }) => Held::Computed(text.clone()),
            Some(node) => {
                node.literal().map_or(Held::Computed("a table that is partly computed".into()), Held::Literal)
            }
            None if address.split().is_some_and(has_table) => Held::Absent,
            None => Held::Nowhere,
        }
    }

    pub fn literal(&self, address: &Address) -> Option<Literal> {
        self.node(address)?.literal()
    }

    /// The file-level local of this name, if there is just one.
    pub fn local(&self, name: &str) -> Option<&Rooted> {
        only(self.roots.iter().filter(|rooted| matches!(&rooted.root, Root::Local(own, _) if own == name)))
    }

    /// The file-level local that a node is the name of, unless another variable has that name too.
    pub fn local_named_by(&self, node: &Node) -> Option<&Rooted> {
        let Form::Computed(name) = &node.form else { return None };
        let is_declared_once = self.declarations.get(name).is_none_or(|&count| count == 1);
        self.local(name).filter(|local| is_declared_once && local.node.span.end <= node.span.start)
    }

    /// The value of the local that a node names, or else the node itself.
    pub fn resolve<'a>(&'a self, node: &'a Node) -> &'a Node {
        self.local_named_by(node).map_or(node, |local| &local.node)
    }

    /// The root whose table a node is, is given, or names.
    pub fn root_of(&self, node: &Node) -> Option<&Root> {
        let table = self.resolve(node).table()?;
        let is_table = |rooted: &&Rooted| matches!(rooted.root, Root::Emitter(..) | Root::Effect(_));
        Some(&self.roots.iter().filter(is_table).find(|rooted| rooted.node.span == table.span)?.root)
    }

    /// How many of a table's fields may have a field put after them. That is all of them, unless the last is a call that may
    /// return several items: Lua keeps only the first result of a call that is not last.
    pub fn movable_fields(&self, table: &Node, is_modules_behavior: IsBehavior) -> usize {
        let fields = table.fields().unwrap_or_default();
        let is_in_effect = matches!(self.root_of(table), Some(Root::Effect(_)));
        let is_behavior = |call: &Invocation| {
            let local = call.callee.split('.').next().and_then(|name| self.local(name)?.node.invocation());
            let is_defined = local.is_some_and(|it| {
                it.callee == "fx.behavior" || it.required().is_some() && is_modules_behavior(&call.callee)
            });
            !is_in_effect && is_defined && matches!(&call.args[..], [Node { form: Form::Table(_), .. }])
        };
        let may_give_several = |last: &Field| match &last.value.form {
            Form::Invocation(call, _) => {
                call.condition.is_none() && !call.callee.starts_with("fx.") && !is_behavior(call)
            }
            form => matches!(form, Form::Computed(text) if text == "..."),
        };
        fields.len() - usize::from(fields.last().is_some_and(|last| last.name.is_none() && may_give_several(last)))
    }

    /// Where an emitter is listed: in an effect, or in a canvas.
    pub fn slot_of(&self, emitter: &Root) -> Option<Slot> {
        let lists = |field: &Field| field.name.is_none() && self.root_of(&field.value) == Some(emitter);
        let mut holders = self.roots.iter().filter(|rooted| matches!(rooted.root, Root::Emitter(..) | Root::Effect(_)));
        holders.find_map(|holder| {
            Some(Slot { index: holder.node.fields()?.iter().position(lists)?, table: Address::of(&holder.root) })
        })
    }

    /// The effect that lists an emitter, itself or through a canvas.
    pub fn effect_of(&self, emitter: &Root) -> Option<Root> {
        let holder = self.slot_of(emitter)?.table.root;
        let outer = if let Root::Effect(_) = holder { holder } else { self.slot_of(&holder)?.table.root };
        matches!(outer, Root::Effect(_)).then_some(outer)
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
            .or_else(|| only(nameless.clone().filter(is_here)))
            .or_else(only_named)
            .or_else(only_nameless)
    }

    /// The effect that the file returns.
    pub fn returned_effect(&self) -> Option<&Root> {
        self.root_of(self.returned.as_ref()?).filter(|root| matches!(root, Root::Effect(_)))
    }

    /// The table of the effect that was made by a call on this line.
    pub fn effect(&self, line: u32) -> Option<&Rooted> {
        let effects = self.roots.iter().filter(|rooted| matches!(rooted.root, Root::Effect(_)));
        effects.clone().find(|rooted| rooted.lines.contains(&line)).or_else(|| only(effects))
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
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
