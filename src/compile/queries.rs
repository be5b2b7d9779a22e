//! What a rule reads of the world: colliders, fields and its neighbours.

use std::sync::Arc;

use super::{
    Compiler, Flow, Key, Rule,
    flow::Member,
    val::{Host, Val},
};
use crate::ir::{Id, Query, column};

/// Stands for the iterator that `p:neighbors()` returns.
pub const NEXT_NEIGHBOR: &str = "the iterator of p:neighbors()";

/// How many numbers a method takes before its group, and how many it gives if it finds anything.
#[derive(Clone, Copy)]
pub struct Arity {
    takes: usize,
    gives: usize,
}

impl Arity {
    pub const RAYCAST: Self = Self { takes: 4, gives: 5 };
    pub const NEAREST: Self = Self { takes: 3, gives: 3 };
}

impl Compiler<'_, '_> {
    /// The second argument of `on_collide`.
    pub(super) fn hit(&mut self) -> Val {
        let hit = self.new_object();
        for (name, column) in column::HIT.into_iter().zip(column::FIRST_HIT..) {
            self.state.set(hit, Member::Key(Key::Name(name.into())), Val::Num(self.state.particle.values[column]));
        }
        Val::Local(hit)
    }

    fn ask(&mut self, query: Query, args: &[Val], count: usize) -> Flow<Id> {
        let operands = (0..count).map(|at| self.as_number(args.get(at).unwrap_or(&Val::Nil)));
        let operands = operands.collect::<Flow<Vec<Id>>>()?;
        let when = self.reached();
        Ok(self.program.graph.ask(query, when, &operands))
    }

    fn answers(&mut self, asked: Id, numbers: std::ops::Range<usize>) -> Vec<Val> {
        numbers.map(|number| Val::Num(self.program.graph.answer(asked, number))).collect()
    }

    pub(super) fn ask_colliders(
        &mut self,
        query: fn(Option<Arc<str>>) -> Query,
        arity: Arity,
        args: &[Val],
    ) -> Flow<Vec<Val>> {
        let [Val::Host(Host::Instance), args @ ..] = args else { return self.trap() };
        let group = self.spelled(args.get(arity.takes).unwrap_or(&Val::Nil))?;
        self.each(&group, &mut |this, group| {
            let group = match group {
                Val::Nil => None,
                Val::Text(name) => Some(Arc::from(&**name)),
                _ => return this.trap(),
            };
            let asked = this.ask(query(group), args, arity.takes)?;
            let is_found = this.program.graph.answer(asked, 0);
            let answers = this.answers(asked, 1..1 + arity.gives);
            this.branch(is_found, &mut |_, is_found| Ok(if is_found { answers.clone() } else { Vec::new() }))
        })
    }

    /// It is given the field's number, `x` and `y`.
    pub(super) fn sample_field(&mut self, args: &[Val]) -> Flow<Vec<Val>> {
        let asked = self.ask(Query::Field, args, 3)?;
        Ok(self.answers(asked, 0..4))
    }

    pub(super) fn neighbors(&mut self, p: &Val) -> Flow<Vec<Val>> {
        let has_any = self.rule == Some(Rule::Update) && self.context.names().has_neighbors;
        if !(has_any && matches!(p, Val::Host(Host::Particle))) {
            return self.trap();
        }
        let graph = &mut self.program.graph;
        let row = graph.column(column::NEIGHBOR_ROW);
        let asked = graph.ask(Query::NeighborCount, Id::TRUE, &[row]);
        Ok(vec![Val::Native(NEXT_NEIGHBOR.into()), Val::Num(graph.answer(asked, 0))])
    }

    pub(super) fn neighbor_field(&mut self, number: Id, name: &str) -> Flow<Val> {
        let attribute = self.context.names().attribute(name);
        let graph = &mut self.program.graph;
        let row = graph.column(column::NEIGHBOR_ROW);
        let asked = graph.ask(Query::Neighbor, Id::TRUE, &[row, number]);
        match (attribute, name) {
            (Some(attribute), _) => {
                let held = graph.answer(asked, attribute.column);
                Ok(self.held(attribute.kind, held))
            }
            (None, "t") => {
                let [age, lifetime] = [column::AGE, column::LIFETIME].map(|column| graph.answer(asked, column));
                Ok(self.share_of_life(age, lifetime))
            }
            (None, "id") => Ok(Val::Num(graph.answer(asked, column::ID))),
            _ => self.trap(),
        }
    }
}
