//! Reads tables that are not compiled in, but laid out as [series](crate::compile::Step) in arrays.

use super::Outside;
use crate::compile::builder::{Builder, Flow, WORK_PER_CHECK};
use crate::compile::interface::{Access, Kind, Kinds, Part, Path, Seen, Step, TextSource, Word};
use crate::compile::values::Val;
use crate::ir::{Binary, Id, Node, Unary, Variable};

/// Most steps from a table to a series within it.
const DEEPEST: usize = 16;

/// What is known of a series.
pub struct Series {
    kinds: Kinds,
    depth: usize,
    /// The series of the outermost table, which this series is reached from.
    pub snapshot: Path,
    /// The last step on the way from the snapshot.
    pub step: Option<Step>,
}

/// The rows that `ipairs` or `pairs` visits in one table.
#[derive(Clone, Copy)]
pub struct Rows {
    pub series: Path,
    pub first: Id,
    pub end: Id,
    /// Whether the rows are items 1, 2 and so on, as for `ipairs`.
    are_in_order: bool,
}

impl Outside<'_> {
    /// The series whose only row is a table in the VM.
    pub fn snapshot(&mut self, ir: &mut Builder, table: Path) -> Flow<Path> {
        if ir.rule().is_none() {
            return ir.refuse("it reads a large table");
        }
        self.read_series(ir, Access::Snapshot(table))
    }

    fn read_series(&mut self, ir: &mut Builder, access: Access) -> Flow<Path> {
        let (path, Seen::Series(kinds)) = self.heap.read(access.clone()) else {
            return ir.refuse("it uses too many captured values");
        };
        let series = match access {
            Access::Each(parent, step) => {
                Series { kinds, depth: self.series[&parent].depth + 1, step: Some(step), ..self.series[&parent] }
            }
            _ => Series { kinds, depth: 0, snapshot: path, step: None },
        };
        if series.depth > DEEPEST || kinds.has(Kind::Other) {
            return ir.refuse(
                "it reads a table that is huge, or that has keys or values which compiled code can't be given as a list",
            );
        }
        // Each new series has the whole table read again.
        let is_new = self.series.insert(path, series).is_none();
        ir.spend(if is_new { WORK_PER_CHECK } else { 1 })?;
        Ok(path)
    }

    fn part(&mut self, ir: &mut Builder, series: Path, part: Part, row: Id) -> Id {
        let Word { array, word } = self.heap.word(series, part);
        ir.graph().add_node(Node::Item { array, word, row: [row] })
    }

    /// The value in one row of a series.
    pub fn value_in_row(&mut self, ir: &mut Builder, series: Path, row: Id) -> Flow<Val> {
        let kinds = self.series[&series].kinds;
        let possible: Vec<Kind> = Kind::ALL.into_iter().filter(|&kind| kinds.has(kind)).collect();
        // A series with no kinds has never had a row, so no particle comes here.
        let [others @ .., last] = &possible[..] else { return ir.trap() };
        let mut value = self.value_of_kind(ir, series, row, *last)?;
        for &kind in others {
            let tag = self.part(ir, series, Part::Kind, row);
            let here = ir.graph().with(Binary::Equal, tag, (kind as u8).into());
            let other = self.value_of_kind(ir, series, row, kind)?;
            value = Val::select(ir.graph(), here, &other, &value);
        }
        Ok(value)
    }

    fn value_of_kind(&mut self, ir: &mut Builder, series: Path, row: Id, kind: Kind) -> Flow<Val> {
        let kinds = self.series[&series].kinds;
        let mut part = |part| self.part(ir, series, part, row);
        Ok(match kind {
            Kind::Bool => Val::Bool(part(Part::First)),
            Kind::Number if kinds.is(Kinds::COARSE) => {
                let ([high, low], program) = ([Part::First, Part::Second].map(part), ir.program());
                let sum = program.graph.add(high, low);
                if kinds.is(Kinds::LONG) { &mut program.long } else { &mut program.large }.push(sum);
                Val::Num(sum)
            }
            Kind::Number => Val::Num(part(Part::First)),
            Kind::Text => Val::Symbol(part(Part::First), TextSource::Series(series)),
            Kind::Vector => Val::Vector([Part::First, Part::Second, Part::Third].map(part)),
            Kind::Table => Val::Row(series, row),
            Kind::Function => {
                let function = |number| self.capture(ir, Access::Function(series, number));
                let functions = (0..kinds.functions.into()).map(function).collect::<Flow<Vec<_>>>()?;
                let number = if functions.len() > 1 { self.part(ir, series, Part::First, row) } else { Id::ZERO };
                ir.choose(number, &functions)?
            }
            Kind::Nil | Kind::Other => Val::Nil,
        })
    }

    /// The field, metatable, length or key that `step` leads to from one row of a series.
    pub fn step_from_row(&mut self, ir: &mut Builder, series: Path, row: Id, step: Step) -> Flow<Val> {
        let next = self.read_series(ir, Access::Each(series, step))?;
        self.value_in_row(ir, next, row)
    }

    /// The two floats whose sum tells a table or function in the VM from all others.
    pub fn address(&mut self, ir: &mut Builder, value: &Val) -> Flow<[Id; 2]> {
        match *value {
            Val::Row(series, row) => Ok([Part::First, Part::Second].map(|part| self.part(ir, series, part, row))),
            Val::Captured(path) | Val::Script(path, _) => {
                let address = self.capture_number(ir, Access::Address(path))?;
                let high = ir.graph().unary(Unary::Single, address);
                Ok([high, ir.graph().sub(address, high)])
            }
            _ => unreachable!("the value is in the VM"),
        }
    }

    /// The rows of the table in one row of a series: for `ipairs` if they `are_in_order`, or else for `pairs`.
    pub fn rows(&mut self, ir: &mut Builder, series: Path, row: Id, are_in_order: bool) -> Flow<Rows> {
        let step = if are_in_order { Step::Items } else { Step::Entries };
        let series = self.read_series(ir, Access::Each(series, step))?;
        let parts = if are_in_order { [Part::RowOfOne, Part::Border] } else { [Part::FirstRow, Part::RowCount] };
        let [first, count] = parts.map(|part| self.part(ir, series, part, row));
        Ok(Rows { series, first, end: ir.graph().add(first, count), are_in_order })
    }

    /// A key of `pairs` is read only if it `is_used`, since it may be of a kind that can't be laid out.
    pub fn key_of_row(&mut self, ir: &mut Builder, rows: &Rows, row: Id, is_used: bool) -> Flow<Val> {
        if !rows.are_in_order {
            return if is_used { self.step_from_row(ir, rows.series, row, Step::Key) } else { Ok(Val::Nil) };
        }
        let before_first = ir.graph().sub(rows.first, Id::ONE);
        Ok(Val::Num(ir.graph().sub(row, before_first)))
    }

    /// The item at `key` of the table in one row of a series.
    pub fn item_in_array(&mut self, ir: &mut Builder, series: Path, row: Id, key: Id) -> Flow<Val> {
        let items = self.read_series(ir, Access::Each(series, Step::Items))?;
        let kinds = self.series[&items].kinds;
        if !Kind::ALL.into_iter().any(|kind| kinds.has(kind)) {
            return Ok(Val::Nil);
        }
        let [first, count] = [Part::FirstRow, Part::RowCount].map(|part| self.part(ir, items, part, row));
        let (row, is_found) = if kinds.is(Kinds::SPARSE) {
            let keys = self.read_series(ir, Access::Each(items, Step::Key))?;
            self.search(ir, keys, first, count, key)
        } else {
            let (lowest, graph) = (self.part(ir, items, Part::LowestKey, row), ir.graph());
            let [end, shift] = [graph.add(lowest, count), graph.sub(first, lowest)];
            let whole = graph.unary(Unary::Floor, key);
            let raised = graph.binary(Binary::Max, whole, lowest);
            let [fits, is_below] = [graph.binary(Binary::Equal, raised, key), graph.binary(Binary::Less, key, end)];
            (graph.add(key, shift), graph.and(fits, is_below))
        };
        let item = self.value_in_row(ir, items, row)?;
        Ok(ir.item_if_found(is_found, &item))
    }

    /// A binary search among `count` rows of keys. Gives the nearest row, and whether that row has `key`.
    fn search(&mut self, ir: &mut Builder, keys: Path, first: Id, count: Id, key: Id) -> (Id, Id) {
        let (entered, id, graph) = (ir.untrapped(), ir.open_loop(), ir.graph());
        let [low, size] = [0, 1].map(|number| graph.add_node(Node::Carried(id, number)));
        let half = graph.with(Binary::Mul, size, 0.5);
        let half = graph.unary(Unary::Floor, half);
        let middle = graph.add(low, half);
        let (at_middle, graph) = (self.part(ir, keys, Part::First, middle), ir.graph());
        let is_above = graph.binary(Binary::LessEqual, at_middle, key);
        let next_low = graph.select(is_above, middle, low);
        let next_size = graph.sub(size, half);
        let again = graph.binary(Binary::Less, Id::ONE, next_size);
        let variables = [
            Variable { carried: low, initial: first, next: next_low },
            Variable { carried: size, initial: count, next: next_size },
        ];
        let closed = ir.close_loop(id, entered, again, &variables);
        let row = ir.graph().after(closed, next_low);
        let (nearest, graph) = (self.part(ir, keys, Part::First, row), ir.graph());
        let is_key = graph.binary(Binary::Equal, nearest, key);
        let has_any = graph.binary(Binary::Less, Id::ZERO, count);
        (row, graph.and(is_key, has_any))
    }
}
