//! A script's syntax, reduced to what the compiler and the checks need, with every name resolved.

mod checkpoints;
mod depth;
mod instrument;
mod lower;
pub mod plain;
mod stores;
pub mod strings;

use std::sync::Arc;

use foldhash::HashSet;

use self::instrument::Store;
#[cfg(feature = "editor")]
pub use self::lower::start_of;
pub use self::{
    depth::with_room_to_parse,
    instrument::may_redirect_stores,
    plain::{first_line_with, plain_spelling},
};
use crate::ir::Binary;

pub type Name = Arc<str>;
pub type Block = Vec<Stmt>;

/// One source file.
#[derive(Debug, Default)]
pub struct Chunk {
    /// Inner functions come before the ones that hold them; the file's own body is last.
    pub functions: Vec<Arc<Function>>,
    /// Every place where a field is given a value by name.
    pub sites: Vec<Site>,
    /// The names of the variables that are assigned to anywhere. A local of another name never changes.
    pub assigned: HashSet<Name>,
    /// The globals that it assigns to, and `_G` if it so much as mentions that.
    pub changed_globals: HashSet<Name>,
    stores: Vec<Store>,
    /// The bytes where the operands start before which the time is checked.
    checkpoints: Vec<usize>,
}

/// `name = value` in a table constructor, or `something.name = value`.
#[derive(Debug)]
pub struct Site {
    pub name: Name,
    pub line: u32,
    /// If the constructor is within the arguments of a call to a function of `fx`: that call's line, and how many
    /// constructors lie between.
    pub call: Option<(u32, u32)>,
    /// A random function that is called in computing the value.
    pub draws: Option<Name>,
}

#[derive(Debug, Default)]
pub struct Function {
    pub line: u32,
    pub params: usize,
    pub variadic: bool,
    /// Parameters first.
    pub locals: Vec<Local>,
    pub upvalues: Vec<Upvalue>,
    pub body: Block,
    /// The byte just after its parameter list and return type.
    pub body_start: usize,
    /// Its assignments to variables of the whole file, globals included, or to their fields.
    pub shared_writes: Vec<(Name, u32)>,
    /// The names of the functions that it calls plainly.
    pub calls: Vec<Name>,
    /// The name that it was declared under.
    pub name: Option<Name>,
}

#[derive(Debug)]
pub struct Local {
    pub name: Name,
    /// Whether anything mentions it, and whether an inner function does.
    pub is_used: bool,
    pub is_captured: bool,
}

#[derive(Debug)]
pub struct Upvalue {
    pub name: Name,
    /// What it is in the enclosing function: a local or an upvalue.
    pub from: Variable,
    /// Whether this function, or one within it, assigns to it.
    pub is_assigned: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    Local(usize),
    Upvalue(usize),
    Global(Name),
}

#[derive(Debug)]
pub struct Stmt {
    pub line: u32,
    pub kind: StmtKind,
}

#[derive(Debug)]
pub enum StmtKind {
    Local(Vec<usize>, Vec<Expr>),
    /// A local that is in scope within its own value.
    LocalFunction(usize, Expr),
    Assign(Vec<Expr>, Vec<Expr>),
    Compound(Expr, Operator, Expr),
    Call(Expr),
    Do(Block),
    If(Vec<(Expr, Block)>, Block),
    /// The counter; its start, limit and step; the body.
    Count(usize, Vec<Expr>, Block),
    Iterate(Vec<usize>, Vec<Expr>, Block),
    While(Expr, Block),
    /// The condition sees the block's locals.
    Repeat(Block, Expr),
    Return(Vec<Expr>),
    Break,
    Continue,
    /// Something that keeps a rule in the VM, in words.
    Unsupported(&'static str),
}

#[derive(Debug)]
pub enum Expr {
    Nil,
    Bool(bool),
    Number(f64),
    Text(Name),
    Varargs,
    Variable(Variable),
    Index(Box<[Expr; 2]>),
    Call(Box<Call>),
    Function(Arc<Function>),
    /// Fields with no key make the list part.
    Table(Vec<(Option<Expr>, Expr)>),
    Binary(Operator, Box<[Expr; 2]>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Length(Box<Expr>),
    /// Cuts a call or `...` to one value.
    Single(Box<Expr>),
    If(Box<[Expr; 3]>),
    /// Its texts and its values, in order.
    Interpolated(Vec<Expr>),
    Unsupported(&'static str),
}

/// A chain of operators is a tree as deep as it is long.
impl Drop for Expr {
    fn drop(&mut self) {
        let operands: &mut [Expr] = match self {
            Self::Index(operands) | Self::Binary(_, operands) => &mut **operands,
            Self::If(operands) => &mut **operands,
            Self::Negate(operand) | Self::Not(operand) | Self::Length(operand) | Self::Single(operand) => {
                std::slice::from_mut(operand)
            }
            Self::Call(call) => std::slice::from_mut(&mut call.callee),
            _ => return,
        };
        crate::call_stack::with_room(64 << 10, || operands.fill_with(|| Self::Nil));
    }
}

#[derive(Debug)]
pub struct Call {
    pub line: u32,
    pub callee: Expr,
    pub method: Option<Name>,
    pub args: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    /// With the name of its metamethod.
    Arithmetic(Binary, &'static str),
    FloorDivide,
    Concat,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

impl Chunk {
    /// Parses Lua of the runtime's own.
    pub fn parse_own(source: &str) -> Result<Self, u32> {
        with_room_to_parse(source, &crate::Limits::default(), |_| Self::parse(source, || false))
            .map_err(|error| error.0)?
    }

    /// Parses the [`plain_spelling`] of a source that Luau has accepted within [`with_room_to_parse`]. The error is a line.
    /// If the time runs out, the chunk is incomplete and must not be used.
    pub fn parse(source: &str, is_out_of_time: fn() -> bool) -> Result<Self, u32> {
        let first_line = |errors: Vec<full_moon::Error>| errors.first().map_or(1, |e| e.range().0.line() as u32);
        let tree =
            full_moon::parse_fallible(source, full_moon::LuaVersion::luau()).into_result().map_err(first_line)?;
        Ok(lower::chunk(tree.nodes(), is_out_of_time))
    }
}
