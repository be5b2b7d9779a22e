//! Counts, sums, minimums and maximums that a rule keeps outside, as in `e.state.alive += 1`.
//!
//! The rule is compiled with a placeholder for the running value. If that flows only into its own next value, and only
//! through one such operation, it is replaced by the operation's identity. The next value is then the particle's own
//! share, and the shares are folded in, in order, afterwards.

use foldhash::{HashMap, HashSet};

use super::{Location, Outside, writes::written};
use crate::compile::builder::{Builder, Flow};
use crate::compile::{interface::Request, values::Val};
use crate::ir::{Binary, Graph, Id, Input, Node, Program, Reporting, Ternary, Unary, Variable};

const MOST_FOLDS: usize = 32;

/// The placeholders of one location.
#[derive(Clone, Copy)]
pub struct Fold {
    location: usize,
    running: Id,
    /// If the location is nil now, whether it still is when the particle comes.
    is_nil: Option<Id>,
}

impl Outside<'_> {
    fn refuse_fold<T>(&self, ir: &mut Builder, location: usize) -> Flow<T> {
        let Location { name, place, .. } = &self.locations[location];
        ir.set_place(*place);
        let uses = "count, sum or keep an extreme";
        ir.refuse(format!("it reads '{name}' as the last particle left it, other than to {uses}"))
    }

    /// The placeholder for what a particle finds in a location that is read before it is written.
    pub(super) fn open_fold(&mut self, ir: &mut Builder, location: usize) -> Flow<Val> {
        let found = self.capture(ir, self.locations[location].access.clone())?;
        if !matches!(found, Val::Num(_) | Val::Nil) || self.folds.len() == MOST_FOLDS {
            return self.refuse_fold(ir, location);
        }
        let graph = ir.graph();
        let [running, is_nil] = [0, 1].map(|part| graph.input(Input::Placeholder(2 * location as u32 + part), 0.0));
        let is_nil = matches!(found, Val::Nil).then_some(is_nil);
        self.folds.push(Fold { location, running, is_nil });
        Ok(Val::select(graph, is_nil.unwrap_or(Id::FALSE), &Val::Nil, &Val::Num(running)))
    }

    /// Makes constants of any placeholders that are left. Some are if the rule is refused or always fails.
    pub fn abandon_folds(&mut self, Program { graph, guards, .. }: &mut Program) {
        for Fold { running, is_nil, .. } in self.folds.drain(..) {
            graph.fix_input(running, 0.0);
            is_nil.into_iter().for_each(|is_nil| graph.fix_input(is_nil, 1.0));
        }
        guards.iter_mut().for_each(|guard| guard.1 = graph.sample(guard.0).unwrap_or(guard.1));
    }

    /// Adds the action of each fold. Refuses a location that turns out not to be a fold.
    pub fn close_folds(&mut self, ir: &mut Builder) -> Flow<()> {
        while let Some(&fold) = self.folds.last() {
            let work = ir.graph().size() / 8;
            ir.spend(work)?;
            if self.close_fold(ir, fold).is_none() {
                return self.refuse_fold(ir, fold.location);
            }
            self.folds.pop();
        }
        Ok(())
    }

    fn close_fold(&self, ir: &mut Builder, fold: Fold) -> Option<()> {
        // The rule's other results, none of which may depend on the running value.
        let mut others: Vec<Id> = ir.state().numbers().collect();
        for other in self.folds.iter().filter(|other| other.location != fold.location) {
            others.extend(written(ir, other.location).ids());
        }
        let written = written(ir, fold.location);
        let Program { graph, trap, actions, guards, loops, .. } = ir.program();
        others.extend(actions.iter().flat_map(|action| action.operands.iter().chain([&action.when])));
        others.extend(guards.iter().map(|guard| &guard.0).chain(&*loops));
        let Val::Num(mut next) = written.without_nil(graph) else { return None };

        // The first particle to write finds nil. Nothing else may depend on that, except a trap.
        let mut first = None;
        if let Some(is_nil) = fold.is_nil {
            let [if_nil, if_not] = [Id::TRUE, Id::FALSE].map(|value| graph.substitute(is_nil, value));
            for other in &mut others {
                *other = if_not[other.index()].filter(|&same| if_nil[other.index()] == Some(same))?;
            }
            if_not[written.where_nil().index()].filter(|&stays_nil| stays_nil == Id::FALSE)?;
            *trap = graph.or(if_nil[trap.index()]?, if_not[trap.index()]?);
            first = Some([graph.not(if_nil[written.where_nil().index()]?), if_nil[next.index()]?]);
            next = if_not[next.index()]?;
        } else if written.where_nil() != Id::FALSE {
            return None;
        }

        let depends = graph.dependents(fold.running);
        if others.iter().chain([&*trap]).any(|id| depends[id.index()]) {
            return None;
        }
        let op = operation(graph, loops, &depends, next)?;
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
        let Location { path: target, place, .. } = self.locations[fold.location];
        let request = Request::Fold { target, op, may_be_nil: first.is_some(), place };
        let operands = [next].into_iter().chain(first.into_iter().flatten()).collect();
        ir.request(request, when, operands, Reporting::Together);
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
    let mut seen = HashSet::default();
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
