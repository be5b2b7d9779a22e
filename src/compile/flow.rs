//! Control flow as data flow. Both sides of a branch run, each on its own copy of the state, and the copies merge
//! through selects. A `break`, `continue` or `return` sets its copy aside until its target is reached.

use std::{collections::BTreeMap, rc::Rc};

use super::{
    Compiler, Flow, Key, Stop,
    val::{Object, UpvalueHome, Val},
};
use crate::ir::{Graph, Id, Particle};

/// A missing key is nil.
pub type Fields = BTreeMap<Member, Val>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    Key(Key),
    Local(usize),
    Metatable,
}

/// Everything that a rule can change.
#[derive(Clone)]
pub struct State {
    pub objects: BTreeMap<Object, Rc<Fields>>,
    pub particle: Particle,
    /// How many random numbers have been drawn.
    pub draws: Id,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Break,
    Continue,
    Return,
}

/// A place that exits go to.
pub struct Target {
    kind: Exit,
    /// How many conditions enclose it, and how many locals were in scope.
    conditions: usize,
    locals: usize,
    /// In order; the first whose condition holds is the one taken.
    arrivals: Vec<(Id, State, Vec<Val>)>,
    /// Where some arrival holds.
    left: Id,
}

impl State {
    pub fn get(&self, object: Object, slot: &Member) -> Val {
        self.objects.get(&object).and_then(|fields| fields.get(slot)).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, object: Object, slot: Member, value: Val) {
        let fields = Rc::make_mut(self.objects.entry(object).or_default());
        match value {
            Val::Nil => fields.remove(&slot),
            value => fields.insert(slot, value),
        };
    }

    /// Drops the objects made after `newest_kept` that no earlier one leads to. A loop that makes a table in each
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
                Val::Closure(closure) => {
                    open.extend(closure.upvalues.iter().filter_map(|shared| {
                        if let UpvalueHome::Cell(cell) = shared { Some(Val::Cell(*cell)) } else { None }
                    }));
                }
                Val::Mixed(all) => open.extend(all.iter().map(|one| one.1.clone())),
                _ => {}
            }
        }
    }

    /// Becomes `other` where `when` holds. Gives a measure of the work.
    fn merge(&mut self, graph: &mut Graph, when: Id, other: State) -> usize {
        let mut work = 4 + self.objects.len() / 4;
        for (object, theirs) in other.objects {
            let ours = self.objects.entry(object).or_insert_with(|| theirs.clone());
            if !Rc::ptr_eq(ours, &theirs) {
                let ours = Rc::make_mut(ours);
                for slot in theirs.keys() {
                    ours.entry(slot.clone()).or_default();
                }
                for (slot, value) in ours {
                    *value = Val::select(graph, when, theirs.get(slot).unwrap_or(&Val::Nil), value);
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

/// Separates a path that ended from a refusal.
fn settle<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Ended) => Ok(None),
        Err(refused) => Err(refused),
    }
}

impl Compiler<'_, '_> {
    pub(super) fn new_object(&mut self) -> Object {
        self.objects += 1;
        self.state.objects.insert(self.objects, Rc::default());
        self.objects
    }

    /// Where this place is reached, among the particles that were within `conditions` and reached `targets`.
    fn reached_since(&mut self, conditions: usize, targets: usize) -> Id {
        let graph = &mut self.program.graph;
        let inside = self.conditions[conditions..].iter().fold(Id::TRUE, |all, &one| graph.and(all, one));
        let left = self.targets[targets..].iter().fold(Id::FALSE, |any, target| graph.or(any, target.left));
        let stayed = graph.not(left);
        graph.and(inside, stayed)
    }

    pub(super) fn reached(&mut self) -> Id {
        self.reached_since(0, 0)
    }

    /// Hands the particles that are here and for which `when` holds to the VM.
    pub(super) fn trap_if(&mut self, when: Id) {
        let reached = self.reached();
        let trapped = self.program.graph.and(reached, when);
        self.program.trap = self.program.graph.or(self.program.trap, trapped);
    }

    /// Lua raises an error here. The VM will say which.
    pub(super) fn trap<T>(&mut self) -> Flow<T> {
        self.trap_if(Id::TRUE);
        Err(Stop::Ended)
    }

    /// Merges in another path's state and values, where `when` holds.
    fn join(&mut self, when: Id, (state, theirs): (State, Vec<Val>), ours: Option<Vec<Val>>) -> Flow<Vec<Val>> {
        let Some(ours) = ours else {
            self.state = state;
            return Ok(theirs);
        };
        let graph = &mut self.program.graph;
        let work = self.state.merge(graph, when, state);
        let nth = |values: &[Val], n: usize| values.get(n).cloned().unwrap_or_default();
        let value = |n| Val::select(graph, when, &nth(&theirs, n), &nth(&ours, n));
        let values: Vec<Val> = (0..theirs.len().max(ours.len())).map(value).collect();
        self.spend(work + values.iter().map(|value| value.alternatives().len().pow(2)).sum::<usize>())?;
        Ok(values)
    }

    /// Runs `arm` for the side where `when` holds and for the side where it doesn't.
    pub(super) fn branch(
        &mut self,
        when: Id,
        arm: &mut dyn FnMut(&mut Self, bool) -> Flow<Vec<Val>>,
    ) -> Flow<Vec<Val>> {
        if when == Id::TRUE || when == Id::FALSE {
            return arm(self, when == Id::TRUE);
        }
        self.spend(4 + self.state.objects.len() / 4)?;
        let before = self.state.clone();
        let mut side = |this: &mut Self, condition: Id, holds: bool| {
            this.conditions.push(condition);
            let values = stacker::maybe_grow(256 << 10, 4 << 20, || arm(this, holds));
            this.conditions.pop();
            settle(values)
        };
        let yes = side(self, when, true)?;
        let taken = std::mem::replace(&mut self.state, before);
        let otherwise = self.program.graph.not(when);
        let no = side(self, otherwise, false)?;
        match yes {
            Some(yes) => self.join(when, (taken, yes), no),
            None => no.ok_or(Stop::Ended),
        }
    }

    /// Runs `arm` on each kind of value that `value` may be.
    pub(super) fn each(
        &mut self,
        value: &Val,
        arm: &mut dyn FnMut(&mut Self, &Val) -> Flow<Vec<Val>>,
    ) -> Flow<Vec<Val>> {
        match value {
            Val::Mixed(all) => self.each_of(all, arm),
            plain => arm(self, plain),
        }
    }

    pub(super) fn each_one(&mut self, value: &Val, arm: &mut dyn FnMut(&mut Self, &Val) -> Flow<Val>) -> Flow<Val> {
        self.each(value, &mut |this, value| Ok(vec![arm(this, value)?])).map(first)
    }

    fn each_of(&mut self, all: &[(Id, Val)], arm: &mut dyn FnMut(&mut Self, &Val) -> Flow<Vec<Val>>) -> Flow<Vec<Val>> {
        match all {
            [(when, value), rest @ ..] if !rest.is_empty() => {
                self.branch(*when, &mut |this, holds| if holds { arm(this, value) } else { this.each_of(rest, arm) })
            }
            _ => arm(self, &all[0].1),
        }
    }

    /// Runs `body`, and then merges in every path that left it by an exit of this kind.
    pub(super) fn catching(&mut self, kind: Exit, body: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<Vec<Val>> {
        let (conditions, locals) = (self.conditions.len(), self.frame().in_scope.len());
        self.targets.push(Target { kind, conditions, locals, arrivals: Vec::new(), left: Id::FALSE });
        let fell_through = self.scoped(body);
        let target = self.targets.pop().expect("it was pushed above");
        let mut values = settle(fell_through)?.map(|()| Vec::new());
        for (when, state, theirs) in target.arrivals.into_iter().rev() {
            values = Some(self.join(when, (state, theirs), values)?);
        }
        values.ok_or(Stop::Ended)
    }

    pub(super) fn exit<T>(&mut self, kind: Exit, values: Vec<Val>) -> Flow<T> {
        let Some(index) = self.targets.iter().rposition(|target| target.kind == kind) else { return self.trap() };
        self.spend(4 + self.state.objects.len() / 4)?;
        self.forget_locals(self.targets[index].locals);
        let when = self.reached_since(self.targets[index].conditions, index + 1);
        let target = &mut self.targets[index];
        target.left = self.program.graph.or(target.left, when);
        target.arrivals.push((when, self.state.clone(), values));
        Err(Stop::Ended)
    }

    /// Runs `body` and ends the scope of the locals that it declares.
    pub(super) fn scoped(&mut self, body: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        let outer = self.frame().in_scope.len();
        let result = body(self);
        self.forget_locals(outer);
        self.frame_mut().in_scope.truncate(outer);
        result
    }

    /// Clears locals that are going out of scope, so that no merge spends work on them.
    fn forget_locals(&mut self, keep: usize) {
        let frame = self.frames.last().expect("code runs within a call");
        frame.in_scope[keep..].iter().for_each(|&local| self.state.set(frame.locals, Member::Local(local), Val::Nil));
    }
}

pub fn first(values: Vec<Val>) -> Val {
    values.into_iter().next().unwrap_or_default()
}
