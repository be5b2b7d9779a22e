//! The state on one path through a function. A branch copies it, and the copies are merged where the paths meet.

use std::{collections::BTreeMap, rc::Rc};

use super::{Object, Val};
use crate::compile::interface::Key;
use crate::ir::{Graph, Id, Particle};

/// The contents of an object. A missing member is nil.
type Fields = BTreeMap<Member, Val>;

/// A place in an [`Object`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    Key(Key),
    Local(usize),
    Metatable,
}

impl Member {
    /// The only member of a [cell](Val::Cell).
    pub const CONTENT: Self = Self::Local(0);
}

impl From<Key> for Member {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

/// Everything that a rule can change.
#[derive(Clone)]
pub struct State {
    pub objects: BTreeMap<Object, Rc<Fields>>,
    pub particle: Particle,
    /// How many random numbers have been drawn.
    pub draws: Id,
}

impl State {
    /// The particle's values, and the count of draws.
    pub fn numbers(&self) -> impl Iterator<Item = Id> {
        self.particle.values.iter().copied().chain([self.particle.killed, self.particle.teleported, self.draws])
    }

    pub fn numbers_mut(&mut self) -> impl Iterator<Item = &mut Id> {
        let Particle { values, killed, teleported, .. } = &mut self.particle;
        values.iter_mut().chain([killed, teleported, &mut self.draws])
    }

    pub fn map_ids(&mut self, map: &mut dyn FnMut(Id) -> Id) {
        self.numbers_mut().for_each(|id| *id = map(*id));
        for fields in self.objects.values_mut() {
            let mapped: Vec<Val> = fields.values().map(|value| value.map_ids(map)).collect();
            if !fields.values().zip(&mapped).all(|(old, new)| old.same(new)) {
                Rc::make_mut(fields).values_mut().zip(mapped).for_each(|(old, new)| *old = new);
            }
        }
    }

    pub fn get(&self, object: Object, member: &Member) -> Val {
        self.objects.get(&object).and_then(|fields| fields.get(member)).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, object: Object, member: Member, value: Val) {
        let fields = Rc::make_mut(self.objects.entry(object).or_default());
        match value {
            Val::Nil => fields.remove(&member),
            value => fields.insert(member, value),
        };
    }

    /// The keys that a table may have.
    pub fn keys(&self, table: Object) -> Vec<Key> {
        let fields = self.objects.get(&table).into_iter().flat_map(|fields| fields.iter());
        let members = fields.filter(|field| !matches!(field.1, Val::Nil)).map(|field| field.0);
        members.filter_map(|member| if let Member::Key(key) = member { Some(key.clone()) } else { None }).collect()
    }

    /// A measure of the work of copying the state.
    pub fn cost_of_copy(&self) -> usize {
        4 + self.objects.len() / 4
    }

    /// Drops the objects made after `newest_kept` that no earlier object leads to. A loop that makes a table in each
    /// pass would otherwise make every later branch slower to copy and merge.
    pub fn collect(&mut self, newest_kept: Object) {
        let mut young = self.objects.split_off(&(newest_kept + 1));
        let mut open: Vec<Val> = self.objects.values().flat_map(|fields| fields.values()).cloned().collect();
        while let Some(value) = open.pop() {
            match value {
                Val::Local(object) | Val::Cell(object) if let Some(fields) = young.remove(&object) => {
                    open.extend(fields.values().cloned());
                    self.objects.insert(object, fields);
                }
                Val::Closure(closure) => open.extend(closure.cells().map(Val::Cell)),
                Val::Mixed(all) => open.extend(all.iter().map(|one| one.1.clone())),
                _ => {}
            }
        }
    }

    /// Becomes `other` where `when` holds. Gives a measure of the work.
    pub fn merge(&mut self, graph: &mut Graph, when: Id, other: State) -> usize {
        let mut work = self.cost_of_copy();
        for (object, theirs) in other.objects {
            let ours = self.objects.entry(object).or_insert_with(|| theirs.clone());
            if !Rc::ptr_eq(ours, &theirs) {
                let ours = Rc::make_mut(ours);
                for member in theirs.keys() {
                    ours.entry(member.clone()).or_default();
                }
                for (member, value) in ours {
                    *value = Val::select(graph, when, theirs.get(member).unwrap_or(&Val::Nil), value);
                    work += if let Val::Mixed(all) = value { all.len() * all.len() } else { 1 };
                }
            }
        }
        let (ours, theirs) = (&mut self.particle, other.particle);
        for (ours, theirs) in ours.values.iter_mut().zip(theirs.values).chain([(&mut self.draws, other.draws)]) {
            *ours = graph.select(when, theirs, *ours);
        }
        for (ours, theirs) in [(&mut ours.killed, theirs.killed), (&mut ours.teleported, theirs.teleported)] {
            *ours = if theirs == Id::TRUE { graph.or(when, *ours) } else { graph.select(when, theirs, *ours) };
        }
        work
    }
}
