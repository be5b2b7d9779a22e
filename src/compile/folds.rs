//! Counts, sums, minimums and maximums that a rule keeps outside, as in `e.state.alive += 1`.
//!
//! The rule is compiled with a placeholder for the running value. If that flows only into its own next value, and only
//! through one such operation, it is replaced by the operation's identity. The next value is then the particle's own
//! share, and the shares are folded in, in order, afterwards.

use std::collections::{HashMap, HashSet};

use super::{Compiler, Flow, Request, outside::results, val::Val};
use crate::ir::{Binary, Graph, Id, Input, Node, Reporting, Ternary, Unary, Variable};

const MOST_FOLDS: usize = 32;

/// The placeholders of one location.
#[derive(Clone, Copy)]
pub struct Fold {
    location: usize,
    running: Id,
    /// If the location is nil now, whether it still is when the particle comes.
    is_nil: Option<Id>,
}

impl Compiler<'_, '_> {
    fn refuse_carrying<T>(&mut self, location: usize) -> Flow<T> {
        self.place = self.locations[location].place;
        let name = &self.locations[location].name;
        self.refuse(format!(
            "it reads '{name}' as the last particle left it, other than to count, sum or keep an extreme"
        ))
    }

    pub(super) fn open_fold(&mut self, location: usize) -> Flow<Val> {
        let found = self.capture(self.locations[location].access.clone())?;
        if !matches!(found, Val::Num(_) | Val::Nil) || self.folds.len() == MOST_FOLDS {
            return self.refuse_carrying(location);
        }
        let graph = &mut self.program.graph;
        let [running, is_nil] = [0, 1].map(|part| graph.input(Input::Placeholder(2 * location as u32 + part), 0.0));
        self.folds.push(Fold { location, running, is_nil: matches!(found, Val::Nil).then_some(is_nil) });
        Ok(Val::select(
            graph,
            if matches!(found, Val::Nil) { is_nil } else { Id::FALSE },
            &Val::Nil,
            &Val::Num(running),
        ))
    }

    /// Makes constants of the placeholders that are left, as they are if the rule is refused or always fails.
    pub(super) fn abandon_folds(&mut self) {
        for Fold { running, is_nil, .. } in std::mem::take(&mut self.folds) {
            self.program.graph.fix_input(running, 0.0);
            is_nil.into_iter().for_each(|is_nil| self.program.graph.fix_input(is_nil, 1.0));
        }
        let graph = &self.program.graph;
        self.program.guards.iter_mut().for_each(|guard| guard.1 = graph.sample(guard.0).unwrap_or(guard.1));
    }

    pub(super) fn close_folds(&mut self) -> Flow<()> {
        while let Some(&fold) = self.folds.last() {
            self.spend(self.program.graph.size() / 8)?;
            if self.close_fold(fold).is_none() {
                return self.refuse_carrying(fold.location);
            }
            self.folds.pop();
        }
        Ok(())
    }

    fn close_fold(&mut self, fold: Fold) -> Option<()> {
        let mut others = results(self);
        for other in self.folds.iter().filter(|other| other.location != fold.location) {
            others.extend(self.written(other.location).ids());
        }
        let written = self.written(fold.location);
        let graph = &mut self.program.graph;
        let Val::Num(mut next) = written.without_nil(graph) else { return None };

        // The first particle to write finds nil. Nothing else may come of that, unless it is an error.
        let mut first = None;
        if let Some(is_nil) = fold.is_nil {
            let [if_nil, if_not] = [Id::TRUE, Id::FALSE].map(|value| graph.substitute(is_nil, value));
            for other in &mut others {
                *other = if_not[other.index()].filter(|&same| if_nil[other.index()] == Some(same))?;
            }
            if_not[written.where_nil().index()].filter(|&stays_nil| stays_nil == Id::FALSE)?;
            let trap = self.program.trap.index();
            self.program.trap = graph.or(if_nil[trap]?, if_not[trap]?);
            first = Some([graph.not(if_nil[written.where_nil().index()]?), if_nil[next.index()]?]);
            next = if_not[next.index()]?;
        } else if written.where_nil() != Id::FALSE {
            return None;
        }

        let depends = graph.dependents(fold.running);
        if others.iter().chain([&self.program.trap]).any(|id| depends[id.index()]) {
            return None;
        }
        let op = operation(graph, &self.program.loops, &depends, next)?;
        let identity = match op {
            Binary::Min => f64::INFINITY,
            Binary::Max => f64::NEG_INFINITY,
            _ => 0.0,
        };
        graph.fix_input(fold.running, identity);
        fold.is_nil.into_iter().for_each(|is_nil| graph.fix_input(is_nil, 0.0));
        let has_no_share = graph.with(Binary::Equal, next, identity);
        let has_share = graph.not(has_no_share);
        let when = graph.or(has_share, first.map_or(Id::FALSE, |[writes, _]| writes));
        let location = &self.locations[fold.location];
        let request = Request::Fold { target: location.path, op, may_be_nil: first.is_some(), place: location.place };
        self.request(
            request,
            when,
            [next].into_iter().chain(first.into_iter().flatten()).collect(),
            Reporting::Together,
        );
        Some(())
    }
}

/// The one operation by which `next` follows from the running value, on every path.
fn operation(graph: &Graph, loops: &[Id], depends: &[bool], next: Id) -> Option<Binary> {
    let variables =
        loops.iter().filter_map(|&id| graph.node(id).as_loop()).flat_map(|it| it.variables().collect::<Vec<_>>());
    let variables: HashMap<Id, Variable> = variables.map(|variable| (variable.carried, variable)).collect();
    let depends = |id: Id| depends[id.index()];
    let mut found = None;
    let mut seen = HashSet::new();
    let mut open = vec![next];
    while let Some(id) = open.pop() {
        if !seen.insert(id) {
            continue;
        }
        let (op, earlier) = match *graph.node(id) {
            _ if !depends(id) => return None,
            Node::Input(_) => continue,
            Node::Binary(Binary::Add | Binary::Sub, [a, b]) if !depends(b) => (Some(Binary::Add), vec![a]),
            Node::Binary(Binary::Add, [a, b]) if !depends(a) => (Some(Binary::Add), vec![b]),
            Node::Binary(op @ (Binary::Min | Binary::Max), ids) => {
                (Some(op), ids.into_iter().filter(|&id| depends(id)).collect())
            }
            Node::Ternary(Ternary::Select, [when, yes, no]) if !depends(when) => (None, vec![yes, no]),
            Node::Ternary(Ternary::Select, [when, yes, no]) if !depends(yes) => {
                (Some(extreme(graph, &depends, when, true, [yes, no])?), vec![no])
            }
            Node::Ternary(Ternary::Select, [when, yes, no]) if !depends(no) => {
                (Some(extreme(graph, &depends, when, false, [no, yes])?), vec![yes])
            }
            Node::After([closed, value]) if !depends(closed) => (None, vec![value]),
            Node::Carried(..) => (None, variables.get(&id).map(|variable| vec![variable.initial, variable.next])?),
            _ => return None,
        };
        if op.is_some_and(|op| *found.get_or_insert(op) != op) {
            return None;
        }
        open.extend(earlier);
    }
    Some(found.unwrap_or(Binary::Add))
}

/// Which extreme is kept if `new` replaces `running` where `when` is `wanted`.
fn extreme(
    graph: &Graph,
    depends: &dyn Fn(Id) -> bool,
    mut when: Id,
    mut wanted: bool,
    [new, running]: [Id; 2],
) -> Option<Binary> {
    loop {
        match *graph.node(when) {
            Node::Unary(Unary::Not, [inner]) => (when, wanted) = (inner, !wanted),
            Node::Binary(op @ (Binary::And | Binary::Or), [a, b]) if wanted == (op == Binary::And) => {
                when = (depends(a) != depends(b)).then_some(if depends(a) { a } else { b })?;
            }
            Node::Binary(Binary::Less | Binary::LessEqual, ids) if ids == [new, running] || ids == [running, new] => {
                return Some(if (ids[0] == new) == wanted { Binary::Min } else { Binary::Max });
            }
            _ => return None,
        }
    }
}
