//! Case analysis: code that needs to know a value's kind is compiled once for each kind that the value may have.

use super::{Builder, Flow};
use crate::compile::values::{Results, Val, arg};
use crate::ir::{Binary, Id};

impl Builder<'_> {
    /// Runs `arm` on each kind of value that `value` may be, and merges the results.
    pub fn each<T: Results>(&mut self, value: &Val, mut arm: impl FnMut(&mut Self, &Val) -> Flow<T>) -> Flow<T> {
        let Val::Mixed(all) = value else { return arm(self, value) };
        self.pixel_errors.iter_mut().for_each(|errors| errors.open_cases += 1);
        let values = self.each_of(all, false, &mut |ir, value| arm(ir, value).map(T::into_list));
        self.pixel_errors.iter_mut().for_each(|errors| errors.open_cases -= 1);
        values.map(T::from_list)
    }

    /// `has_branched` says that the particles of some earlier case have been sent another way.
    fn each_of(
        &mut self,
        all: &[(Id, Val)],
        has_branched: bool,
        arm: &mut dyn FnMut(&mut Self, &Val) -> Flow<Vec<Val>>,
    ) -> Flow<Vec<Val>> {
        let [(when, value), rest @ ..] = all else { unreachable!("a mixed value has alternatives") };
        let depth = self.conditions.len();
        if rest.is_empty() {
            self.conditions.extend(has_branched.then_some(*when));
            let values = arm(self, value);
            self.conditions.truncate(depth);
            return values;
        }
        self.branch(*when, |ir, holds| {
            if holds {
                return arm(ir, value);
            }
            let (is_branch, implied) = (ir.conditions.len() > depth, ir.implied_conditions.len());
            ir.implied_conditions.extend(is_branch.then_some(depth));
            let values = ir.each_of(rest, has_branched || is_branch, arm);
            ir.implied_conditions.truncate(implied);
            values
        })
    }

    /// The first of a list of values, or nil.
    pub fn first(&mut self, values: Vec<Val>) -> Val {
        values.into_iter().next().unwrap_or_default().or_nil(self.graph())
    }

    /// The number that `value` is, trapping where it is anything else.
    pub fn as_number(&mut self, value: &Val) -> Flow<Id> {
        self.each(value, |ir, value| match *value {
            Val::Num(id) => Ok(id),
            _ => ir.not_a_number(value, &[value], || format!("a number is needed here, not {}", value.kind())),
        })
    }

    /// The first `count` arguments of a call, which must be numbers.
    pub fn as_numbers(&mut self, args: &[Val], count: usize) -> Flow<Vec<Id>> {
        (0..count).map(|at| self.as_number(arg(args, at))).collect()
    }

    /// Lua converts `value` if it is a string. Otherwise Lua fails on `operands`, for the given reason.
    pub fn not_a_number<T>(&mut self, value: &Val, operands: &[&Val], reason: impl FnOnce() -> String) -> Flow<T> {
        match value.type_name() {
            "string" => self.fall_back("it uses a string as a number"),
            _ => self.fail_on(operands, reason),
        }
    }

    /// The item at `index`, from 0.
    pub fn choose(&mut self, index: Id, items: &[Val]) -> Flow<Val> {
        let all = |part: fn(&Val) -> Option<Id>| items.iter().map(part).collect::<Option<Vec<Id>>>();
        let paths = items.iter().map(|item| if let Val::Captured(path) = item { Some(*path) } else { None });
        Ok(if items.iter().all(|item| item.same(&items[0])) {
            items[0].clone()
        } else if let Some(ids) = all(|item| if let Val::Num(id) = item { Some(*id) } else { None }) {
            Val::Num(self.graph().lookup(index, &ids))
        } else if let Some(ids) = all(|item| if let Val::Bool(id) = item { Some(*id) } else { None }) {
            Val::Bool(self.graph().lookup(index, &ids))
        } else if let Some(paths) = paths.collect() {
            Val::Pick(index, paths)
        } else {
            self.spend(items.len() * items.len() / 4)?;
            let (graph, mut all) = (self.graph(), Vec::new());
            for (at, item) in items.iter().enumerate() {
                let here = graph.with(Binary::Equal, index, at as f64);
                all.extend(item.alternatives().into_iter().map(|(when, value)| (graph.and(here, when), value)));
            }
            Val::mix(graph, all)
        })
    }

    /// `value`, with a case for each table of a [`Val::Pick`], for code that needs to know which table it has.
    pub fn table_cases(&mut self, value: &Val) -> Flow<Val> {
        self.each(value, |ir, value| {
            let Val::Pick(index, paths) = value else { return Ok(value.clone()) };
            ir.spend(paths.len() * paths.len() / 4)?;
            let case = |(at, &path)| (ir.graph().with(Binary::Equal, *index, at as f64), Val::Captured(path));
            Ok(Val::Mixed(paths.iter().enumerate().map(case).collect()))
        })
    }

    /// Applies `read` to each table that `table` may be. The tables of a [`Val::Pick`] are read without branching.
    pub fn read_each(&mut self, table: &Val, mut read: impl FnMut(&mut Self, &Val) -> Flow<Val>) -> Flow<Val> {
        self.each(table, |ir, table| {
            let Val::Pick(index, paths) = table else { return read(ir, table) };
            let items = paths.iter().map(|&path| read(ir, &Val::Captured(path))).collect::<Flow<Vec<_>>>()?;
            ir.choose(*index, &items)
        })
    }

    /// `item` where an index is `found` in its table, and nil elsewhere.
    pub fn item_if_found(&mut self, found: Id, item: &Val) -> Val {
        self.pixel_errors.iter_mut().for_each(|errors| errors.add_index_test(found));
        Val::select(self.graph(), found, item, &Val::Nil)
    }
}
