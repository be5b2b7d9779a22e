//! Adds to a script the lines through which the runtime reads its functions and learns of its writes.
//!
//! Lines keep their numbers. The result starts by taking four values: the *probe*, the set of *watched* tables, the
//! function to *touch* one with, and the globals. `watched ^ value` gives `value`, and checks the time limit.

use std::{fmt::Write as _, ops::Range};

use foldhash::HashSet;

use super::{Chunk, Function, Name};

/// A statement that stores into tables.
#[derive(Debug)]
pub struct Store {
    pub statement: Range<usize>,
    pub tables: Vec<StoredTable>,
}

#[derive(Debug)]
pub enum StoredTable {
    Globals,
    /// The expression at these bytes, with its name if it is just a variable; and its key if that is in brackets.
    Expression(Range<usize>, Option<Name>, Option<StoredKey>),
    /// The dotted name that a function is declared in.
    Path(String),
}

#[derive(Debug)]
pub enum StoredKey {
    Variable(Name),
    /// Any other expression, at these bytes.
    Expression(Range<usize>),
}

/// Whether a store may land in a table that it doesn't name, as it does if a `__newindex` is not a function.
pub fn may_redirect_stores(source: &str) -> bool {
    let is_function =
        |after: &str| after.trim_start_matches([' ', '=']).starts_with("function") || after.starts_with('(');
    !source.split("__newindex").skip(1).all(is_function)
}

/// A start for names that no name in the source has.
fn unused_prefix(source: &str) -> String {
    let number = |(at, start): (usize, &str)| source[at + start.len()..].split('_').next()?.parse().ok();
    let taken: HashSet<usize> = source.match_indices("_m").filter_map(number).collect();
    format!("__m{}_", (0..).find(|number| !taken.contains(number)).expect("numbers are endless"))
}

/// One place where the source is added to.
enum Edit<'a> {
    Probe(usize, &'a Function),
    Store(&'a Store),
    Checkpoint,
}

struct Rewriter<'a> {
    chunk: &'a Chunk,
    source: &'a str,
    /// Starts every name that is added.
    prefix: String,
    /// Each with the byte where it starts, in order.
    edits: Vec<(usize, Edit<'a>)>,
    out: String,
}

impl Chunk {
    /// A chunk that takes those four values and returns the file's body. Its functions are numbered from `first`.
    /// Without `has_checkpoints`, the time is not checked between operators.
    pub fn instrument(&self, source: &str, first: usize, has_checkpoints: bool) -> String {
        let prefix = unused_prefix(source);
        let functions = self.functions.iter().enumerate().rev().skip(1);
        let probes = functions.map(|(index, function)| (function.body_start, Edit::Probe(first + index, function)));
        let stores = self.stores.iter().map(|store| (store.statement.start, Edit::Store(store)));
        let checkpoints = self.checkpoints.iter().filter(|_| has_checkpoints).map(|&at| (at, Edit::Checkpoint));
        let mut edits: Vec<_> = probes.chain(stores).chain(checkpoints).collect();
        edits.sort_by_key(|edit| edit.0);
        let out = format!("local {prefix}probe, {prefix}watched, {prefix}touch, {prefix}globals = ... ");
        let mut rewriter = Rewriter { chunk: self, source, prefix, edits, out: out + "return function(...) " };
        rewriter.copy(0..source.len(), 0);
        rewriter.out + "\nend"
    }
}

impl Rewriter<'_> {
    /// Copies some of the source, with the edits in it from number `first_edit` on.
    fn copy(&mut self, Range { mut start, end }: Range<usize>, first_edit: usize) {
        let mut next = first_edit;
        loop {
            next = next.max(self.edits.partition_point(|edit| edit.0 < start));
            let Some((at, edit)) = self.edits.get(next).filter(|edit| edit.0 < end) else { break };
            self.out += &self.source[start..*at];
            next += 1;
            start = match *edit {
                Edit::Probe(number, function) => self.probe(number, function),
                Edit::Store(store) => self.store(store, next),
                Edit::Checkpoint => {
                    _ = write!(self.out, " {}watched ^ ", self.prefix);
                    *at
                }
            };
        }
        self.out += &self.source[start..end];
    }

    /// While `probe[1]` is set, a call returns the function's number and its upvalues instead of running. If that is
    /// the number of an upvalue that it assigns, from 1, it first sets that to its `probe[2]`.
    ///
    /// Debug information can't serve: it can't tell two functions on one line apart, and Luau folds constant upvalues
    /// away.
    fn probe(&mut self, number: usize, function: &Function) -> usize {
        let Self { prefix, out, .. } = self;
        _ = write!(out, " if {prefix}probe[1] then");
        for (index, upvalue) in (1..).zip(&function.upvalues).filter(|each| each.1.is_assigned) {
            _ = write!(out, " if {prefix}probe[1] == {index} then {} = {prefix}probe[2] end", upvalue.name);
        }
        _ = write!(out, " return {number}");
        out.extend(function.upvalues.iter().flat_map(|upvalue| [",", &upvalue.name]));
        *out += " end; ";
        function.body_start
    }

    /// Follows a statement with a touch of each watched table that it has stored into. That can't come first, because
    /// a coroutine may yield in between. A table that might be another by then is first put in a local, as is a key
    /// in brackets.
    ///
    /// Most stores are into the particle, which is never watched. It is kept in `probe[3]`, which saves looking it up.
    fn store(&mut self, store: &Store, first_edit: usize) -> usize {
        let prefix = self.prefix.clone();
        let mut touches: Vec<(String, String)> = Vec::new();
        let mut moved = Vec::new();
        self.out += " do ";
        for (number, table) in store.tables.iter().enumerate() {
            let name = match table {
                StoredTable::Globals => format!("{prefix}globals"),
                StoredTable::Path(path) => path.clone(),
                StoredTable::Expression(_, Some(name), _) if !self.chunk.assigned.contains(name) => name.to_string(),
                StoredTable::Expression(range, ..) => {
                    _ = write!(self.out, "local {prefix}{number} = ");
                    self.copy(range.clone(), first_edit);
                    self.out += "; ";
                    moved.push((range, format!("{prefix}{number}")));
                    format!("{prefix}{number}")
                }
            };
            let key = format!("{prefix}key{number}");
            let keys = match table {
                // The statement may change the variable, so the touch is given its values from before and after.
                StoredTable::Expression(.., Some(StoredKey::Variable(variable))) => {
                    _ = write!(self.out, "local {key} = {variable}; ");
                    format!(", {key}, {variable}")
                }
                StoredTable::Expression(.., Some(StoredKey::Expression(range))) => {
                    _ = write!(self.out, "local {key} = ");
                    self.copy(range.clone(), first_edit);
                    self.out += "; ";
                    moved.push((range, key.clone()));
                    format!(", {key}, {key}")
                }
                _ => String::new(),
            };
            let touch = (name, keys);
            touches.extend((!touches.contains(&touch)).then_some(touch));
        }
        let mut copied = store.statement.start;
        for (range, local) in moved {
            self.copy(copied..range.start, first_edit);
            _ = write!(self.out, " {local}");
            copied = range.end;
        }
        self.copy(copied..store.statement.end, first_edit);
        for (table, keys) in &touches {
            _ = write!(
                self.out,
                " if {table} ~= {prefix}probe[3] and {prefix}watched[{table}] then {prefix}touch({table}{keys}) end"
            );
        }
        self.out += " end ";
        store.statement.end
    }
}
