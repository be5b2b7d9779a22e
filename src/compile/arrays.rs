//! Reads tables that are not compiled in, but laid out as [series](super::series).

use super::{Access, Compiler, Flow, Kind, Kinds, Part, Path, Seen, Step, TextSource, Word, val::Val};
use crate::ir::{Binary, Id, Node, Unary, Variable};

/// Most steps from a table to a series within it.
const DEEPEST: usize = 16;

/// What is known of a series.
#[derive(Clone)]
pub struct Series {
    kinds: Kinds,
    depth: usize,
    pub snapshot: Path,
    pub step: Option<Step>,
}

/// The rows that `ipairs` or `pairs` visits in one table.
#[derive(Clone)]
pub struct Rows {
    pub series: Path,
    pub first: Id,
    pub end: Id,
    are_in_order: bool,
}

impl Compiler<'_, '_> {
    /// The series whose only row is a table in the VM.
    pub(super) fn snapshot(&mut self, table: Path) -> Flow<Path> {
        if self.rule.is_none() {
            return self.refuse("it reads a large table");
        }
        self.read_series(Access::Snapshot(table))
    }

    pub(super) fn each_in(&mut self, series: Path, step: Step) -> Flow<Path> {
        self.read_series(Access::Each(series, step))
    }

    fn read_series(&mut self, access: Access) -> Flow<Path> {
        let (path, Seen::Series(kinds)) = self.context.heap.read(access.clone()) else {
            return self.refuse("it uses too many captured values");
        };
        let series = match access {
            Access::Each(parent, step) => {
                Series { kinds, depth: self.series[&parent].depth + 1, step: Some(step), ..self.series[&parent] }
            }
            _ => Series { kinds, depth: 0, snapshot: path, step: None },
        };
        if series.depth > DEEPEST || kinds.has(Kind::Other) {
            return self.refuse(
                "it reads a table that is huge, or that has keys or values which compiled code can't be given as a list",
            );
        }
        // Each new one has the whole table read again.
        let is_new = self.series.insert(path, series).is_none();
        self.spend(if is_new { super::WORK_PER_CHECK } else { 1 })?;
        Ok(path)
    }

    fn part(&mut self, series: Path, part: Part, row: Id) -> Id {
        let Word { array, word } = self.context.heap.word(series, part);
        self.program.graph.add_node(Node::Item { array, word, row: [row] })
    }

    /// The value in one row of a series.
    pub(super) fn cell(&mut self, series: Path, row: Id) -> Flow<Val> {
        let kinds = self.series[&series].kinds;
        let possible: Vec<Kind> = Kind::ALL.into_iter().filter(|&kind| kinds.has(kind)).collect();
        // It has never had a row, so nothing comes here.
        let [others @ .., last] = &possible[..] else { return self.trap() };
        let mut value = self.cell_of_kind(series, row, *last)?;
        for &kind in others {
            let tag = self.part(series, Part::Kind, row);
            let here = self.program.graph.with(Binary::Equal, tag, (kind as u8).into());
            let other = self.cell_of_kind(series, row, kind)?;
            value = Val::select(&mut self.program.graph, here, &other, &value);
        }
        Ok(value)
    }

    fn cell_of_kind(&mut self, series: Path, row: Id, kind: Kind) -> Flow<Val> {
        let kinds = self.series[&series].kinds;
        Ok(match kind {
            Kind::Bool => Val::Bool(self.part(series, Part::First, row)),
            Kind::Number if kinds.is(Kinds::COARSE) => {
                let [high, low] = [Part::First, Part::Second].map(|part| self.part(series, part, row));
                let sum = self.program.graph.add(high, low);
                if kinds.is(Kinds::LONG) { &mut self.program.long } else { &mut self.program.large }.push(sum);
                Val::Num(sum)
            }
            Kind::Number => Val::Num(self.part(series, Part::First, row)),
            Kind::Text => Val::Symbol(self.part(series, Part::First, row), TextSource::Series(series)),
            Kind::Vector => {
                Val::Vector([Part::First, Part::Second, Part::Third].map(|part| self.part(series, part, row)))
            }
            Kind::Table => Val::Row(series, row),
            Kind::Function => {
                let functions =
                    (0..kinds.functions.into()).map(|number| self.capture(Access::Function(series, number)));
                let functions = functions.collect::<Flow<Vec<_>>>()?;
                let number = if functions.len() > 1 { self.part(series, Part::First, row) } else { Id::ZERO };
                self.choose(number, &functions)?
            }
            Kind::Nil | Kind::Other => Val::Nil,
        })
    }

    /// What one step from a table in a series leads to, in the same row.
    pub(super) fn beside(&mut self, series: Path, row: Id, step: Step) -> Flow<Val> {
        let next = self.each_in(series, step)?;
        self.cell(next, row)
    }

    /// The two floats whose sum tells a table or function in the VM from all others.
    pub(super) fn address(&mut self, value: &Val) -> Flow<[Id; 2]> {
        match *value {
            Val::Row(series, row) => Ok([Part::First, Part::Second].map(|part| self.part(series, part, row))),
            Val::Captured(path) | Val::Script(path, _) => {
                let address = self.capture(Access::Address(path))?;
                let address = self.as_number(&address)?;
                let high = self.program.graph.unary(Unary::Single, address);
                Ok([high, self.program.graph.sub(address, high)])
            }
            _ => unreachable!("it is in the VM"),
        }
    }

    pub(super) fn rows(&mut self, series: Path, row: Id, step: Step) -> Flow<Rows> {
        let are_in_order = step == Step::Items;
        let series = self.each_in(series, step)?;
        let parts = if are_in_order { [Part::RowOfOne, Part::Border] } else { [Part::FirstRow, Part::RowCount] };
        let [first, count] = parts.map(|part| self.part(series, part, row));
        Ok(Rows { series, first, end: self.program.graph.add(first, count), are_in_order })
    }

    /// Keys that are not used are not read, since they may be of any kind.
    pub(super) fn key_of_row(&mut self, rows: &Rows, row: Id, is_used: bool) -> Flow<Val> {
        if !rows.are_in_order {
            return if is_used { self.beside(rows.series, row, Step::Key) } else { Ok(Val::Nil) };
        }
        let graph = &mut self.program.graph;
        let before_first = graph.sub(rows.first, Id::ONE);
        Ok(Val::Num(graph.sub(row, before_first)))
    }

    /// The item at `key` of a table in a series.
    pub(super) fn item_in_array(&mut self, series: Path, row: Id, key: Id) -> Flow<Val> {
        let items = self.each_in(series, Step::Items)?;
        let kinds = self.series[&items].kinds;
        if !Kind::ALL.into_iter().any(|kind| kinds.has(kind)) {
            return Ok(Val::Nil);
        }
        let [first, count] = [Part::FirstRow, Part::RowCount].map(|part| self.part(items, part, row));
        let Found { row, exists } = if kinds.is(Kinds::SPARSE) {
            let keys = self.each_in(items, Step::Key)?;
            self.search(keys, first, count, key)
        } else {
            let lowest = self.part(items, Part::LowestKey, row);
            let graph = &mut self.program.graph;
            let [end, shift] = [graph.add(lowest, count), graph.sub(first, lowest)];
            let whole = graph.unary(Unary::Floor, key);
            let raised = graph.binary(Binary::Max, whole, lowest);
            let [fits, is_below] = [graph.binary(Binary::Equal, raised, key), graph.binary(Binary::Less, key, end)];
            Found { row: graph.add(key, shift), exists: graph.and(fits, is_below) }
        };
        let item = self.cell(items, row)?;
        Ok(self.item_if_found(exists, &item))
    }

    /// A binary search among `count` rows of keys.
    fn search(&mut self, keys: Path, first: Id, count: Id, key: Id) -> Found {
        let entered = self.untrapped();
        let graph = &mut self.program.graph;
        let id = graph.open_loop(self.enclosing.scope);
        let [low, size] = [0, 1].map(|number| graph.add_node(Node::Carried(id, number)));
        let half = graph.with(Binary::Mul, size, 0.5);
        let half = graph.unary(Unary::Floor, half);
        let middle = graph.add(low, half);
        let at_middle = self.part(keys, Part::First, middle);
        let graph = &mut self.program.graph;
        let is_above = graph.binary(Binary::LessEqual, at_middle, key);
        let next_low = graph.select(is_above, middle, low);
        let next_size = graph.sub(size, half);
        let again = graph.binary(Binary::Less, Id::ONE, next_size);
        let variables = [
            Variable { carried: low, initial: first, next: next_low },
            Variable { carried: size, initial: count, next: next_size },
        ];
        let closed = self.add_loop(id, entered, again, &variables);
        let row = self.program.graph.after(closed, next_low);
        let nearest = self.part(keys, Part::First, row);
        let graph = &mut self.program.graph;
        let [matches, has_any] =
            [graph.binary(Binary::Equal, nearest, key), graph.binary(Binary::Less, Id::ZERO, count)];
        Found { row, exists: graph.and(matches, has_any) }
    }
}

struct Found {
    row: Id,
    exists: Id,
}
