//! What one pass of a loop hands to the next: each place in the state that passes change, with the kinds of value
//! that it can hold. The nodes in those values are the loop's variables.
//!
//! A table that a pass makes and leaves behind, as in `sum = sum + v`, takes the place of the table that the pass
//! before left. Such objects are *young*. They are numbered in the order that they are found, so that they match.

use std::collections::{BTreeMap, BTreeSet};

use super::{Member, Object, State, Val};
use crate::ir::{Binary, Graph, Id, LoopId, Node, Variable};

/// A place in a [`State`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Member(Object, Member),
    /// One of [`State::numbers`].
    Number(usize),
}

pub struct Carried {
    /// The newest object that is not young.
    newest_old: Object,
    young: BTreeSet<Object>,
    /// For each slot that passes change, a value of each kind that the slot can hold.
    kinds: BTreeMap<Slot, Vec<Val>>,
}

/// `None` if the slot is in an object that the state doesn't have.
fn value_at(state: &State, slot: &Slot) -> Option<Val> {
    match slot {
        Slot::Member(object, member) => state.objects.contains_key(object).then(|| state.get(*object, member)),
        Slot::Number(number) => state.numbers().nth(*number).map(Val::Num),
    }
}

/// A value as variables: which of the kinds it is, if there are several, and then the numbers of each kind.
fn encode(value: Option<Val>, kinds: &[Val], graph: &mut Graph) -> Vec<Id> {
    let alternatives = value.map(|value| value.alternatives()).unwrap_or_default();
    let mut tag = Id::ZERO;
    let mut ids = Vec::new();
    for (number, kind) in (0..).zip(kinds) {
        let Some((when, value)) = alternatives.iter().find(|one| one.1.is_same_kind(kind)) else {
            ids.extend(kind.ids().iter().map(|_| Id::ZERO));
            continue;
        };
        let number = graph.constant(number.into());
        tag = graph.select(*when, number, tag);
        ids.extend(value.ids());
    }
    (kinds.len() > 1).then_some(tag).into_iter().chain(ids).collect()
}

impl Carried {
    pub fn new(newest_old: Object) -> Self {
        Self { newest_old, young: BTreeSet::new(), kinds: BTreeMap::new() }
    }

    /// The state as any pass starts, given the state on entry to the loop.
    pub fn state_at_start(&self, entry: &State, id: LoopId, graph: &mut Graph) -> State {
        let mut state = entry.clone();
        state.objects.extend(self.young.iter().map(|&object| (object, Default::default())));
        let mut numbers = 0..;
        let mut next = |graph: &mut Graph| graph.add_node(Node::Carried(id, numbers.next().unwrap_or_default()));
        for (slot, kinds) in &self.kinds {
            let tag = if kinds.len() > 1 { next(graph) } else { Id::ZERO };
            let alternative = |(number, kind): (u32, &Val)| {
                (graph.with(Binary::Equal, tag, number.into()), kind.map_ids(&mut |_| next(graph)))
            };
            let alternatives: Vec<_> = (0..).zip(kinds).map(alternative).collect();
            match (slot, Val::mix(graph, alternatives)) {
                (Slot::Member(object, member), value) => state.set(*object, member.clone(), value),
                (&Slot::Number(number), value) => {
                    state.numbers_mut().skip(number).zip(value.ids()).for_each(|(slot, id)| *slot = id);
                }
            }
        }
        state
    }

    /// The loop's variables, in the order that [`Carried::state_at_start`] numbers them.
    pub fn variables(&self, entry: &State, end: &State, id: LoopId, graph: &mut Graph) -> Vec<Variable> {
        let mut variables = Vec::new();
        for (slot, kinds) in &self.kinds {
            let [initial, next] = [entry, end].map(|state| encode(value_at(state, slot), kinds, graph));
            for (initial, next) in initial.into_iter().zip(next) {
                let carried = graph.add_node(Node::Carried(id, variables.len() as u32));
                variables.push(Variable { carried, initial, next });
            }
        }
        variables
    }

    /// Takes in how a pass has changed the state. True if the pass changed it in any way that was not allowed for.
    pub fn widen(&mut self, start: &State, end: &State) -> bool {
        let changed = end.objects.iter().filter(|(object, fields)| {
            start.objects.get(object).is_none_or(|before| !std::rc::Rc::ptr_eq(before, fields))
        });
        let members = changed.flat_map(|(object, fields)| {
            let earlier = start.objects.get(object).into_iter().flat_map(|fields| fields.keys());
            fields.keys().chain(earlier).map(|member| Slot::Member(*object, member.clone()))
        });
        let mut has_grown = false;
        for slot in members.chain((0..end.numbers().count()).map(Slot::Number)) {
            let [before, after] = [start, end].map(|state| value_at(state, &slot));
            if before.as_ref().zip(after.as_ref()).is_some_and(|(before, after)| before.same(after)) {
                continue;
            }
            let kinds = self.kinds.entry(slot).or_default();
            for (_, value) in before.iter().chain(&after).flat_map(Val::alternatives) {
                if !kinds.iter().any(|kind| kind.is_same_kind(&value)) {
                    kinds.push(value);
                    has_grown = true;
                }
            }
        }
        end.objects.range(self.newest_old + 1..).fold(has_grown, |grown, young| self.young.insert(*young.0) | grown)
    }

    /// Leaves only the young objects that can be reached, numbered in order. `None` if a closure shares any.
    pub fn renumber(&self, state: &mut State, graph: &mut Graph) -> Option<()> {
        state.collect(self.newest_old);
        let mut young = State { objects: state.objects.split_off(&(self.newest_old + 1)), ..state.clone() };
        let values = state.objects.values().chain(young.objects.values()).flat_map(|fields| fields.values());
        let mut references: BTreeMap<Object, usize> = BTreeMap::new();
        for (_, value) in values.flat_map(Val::alternatives) {
            match value {
                Val::Local(object) if object > self.newest_old => *references.entry(object).or_default() += 1,
                Val::Closure(closure) if closure.cells().any(|cell| cell > self.newest_old) => return None,
                Val::Cell(cell) if cell > self.newest_old => return None,
                _ => {}
            }
        }

        let mut numbers: BTreeMap<Object, Object> = BTreeMap::new();
        let mut next = Some(0).filter(|_| !references.is_empty());
        while let Some((&object, fields)) = next.and_then(|next| state.objects.range(next..).next()) {
            next = Some(object + 1);
            for (member, value) in fields.clone().iter() {
                let mut alternatives = join_unshared(value.alternatives(), &references, &mut young, graph);
                let mut has_young = false;
                for (_, value) in &mut alternatives {
                    let Val::Local(table) = value else { continue };
                    if references.contains_key(table) {
                        let number = self.newest_old + 1 + numbers.len() as Object;
                        state.objects.extend(young.objects.remove(table).map(|fields| (number, fields)));
                        *table = *numbers.entry(*table).or_insert(number);
                        has_young = true;
                    }
                }
                if has_young {
                    state.set(object, member.clone(), Val::mix(graph, alternatives));
                }
            }
        }
        Some(())
    }
}

/// Makes one table of the young tables that a value may be and that nothing else leads to.
fn join_unshared(
    alternatives: Vec<(Id, Val)>,
    references: &BTreeMap<Object, usize>,
    young: &mut State,
    graph: &mut Graph,
) -> Vec<(Id, Val)> {
    let mut joined: Option<Object> = None;
    let mut join = |(when, value): (Id, Val)| {
        let Val::Local(table) = value else { return (when, value) };
        if references.get(&table) != Some(&1) {
            return (when, value);
        }
        let first = *joined.get_or_insert(table);
        let both = [first, table].into_iter().filter_map(|object| young.objects.get(&object));
        let members: BTreeSet<Member> = both.flat_map(|fields| fields.keys().cloned()).collect();
        for member in members {
            let either = Val::select(graph, when, &young.get(table, &member), &young.get(first, &member));
            young.set(first, member, either);
        }
        (when, Val::Local(first))
    };
    alternatives.into_iter().map(&mut join).collect()
}
