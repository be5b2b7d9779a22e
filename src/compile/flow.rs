//! Control flow as data flow. Both sides of a branch run, each on its own copy of the state, and the copies merge
//! through selects. A `break`, `continue` or `return` sets its copy aside until its target is reached.

use std::{collections::BTreeMap, rc::Rc};

use super::{
    Compiler, Flow, Key, Place, Refusal, Stop,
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
    /// How many conditions enclose it, and how many locals stay in scope if some don't.
    conditions: usize,
    locals: Option<usize>,
    /// In order; the first whose condition holds is the one taken.
    arrivals: Vec<Arrival>,
    /// Where some arrival holds.
    pub left: Id,
}

/// A path that has been set aside.
pub struct Arrival {
    pub when: Id,
    pub state: State,
    pub values: Vec<Val>,
}

/// Enough to undo the compiling of a loop.
pub struct Checkpoint {
    pub place: Place,
    state: State,
    trap: Id,
    fallbacks: Vec<(Id, Refusal)>,
    passes: usize,
    /// For each target, its number of arrivals and where they hold.
    targets: Vec<(usize, Id)>,
    actions: usize,
    loops: usize,
    guards: usize,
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

    /// In a loop of the IR, it takes for granted that the particle is making a pass.
    pub(super) fn reached(&mut self) -> Id {
        self.reached_since(self.enclosing.conditions, self.enclosing.targets)
    }

    /// Whether any particle may have left the innermost loop, or its function.
    pub(super) fn some_have_left(&self) -> bool {
        let function = self.targets.iter().rposition(|target| target.kind == Exit::Return).unwrap_or(0);
        self.targets.last().into_iter().chain(self.targets.get(function)).any(|target| target.left != Id::FALSE)
    }

    /// What a condition is known to be here, from the branches that were taken.
    fn known(&mut self, when: Id) -> Option<bool> {
        let otherwise = self.program.graph.not(when);
        let holds = |yes: Id, no: Id| {
            yes == Id::TRUE || self.conditions.contains(&yes) || self.targets.iter().any(|target| target.left == no)
        };
        match when {
            Id::TRUE | Id::FALSE => Some(when == Id::TRUE),
            _ => holds(when, otherwise).then_some(true).or(holds(otherwise, when).then_some(false)),
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            place: self.place,
            state: self.state.clone(),
            trap: self.program.trap,
            fallbacks: self.fallbacks.clone(),
            passes: self.passes,
            targets: self.targets.iter().map(|target| (target.arrivals.len(), target.left)).collect(),
            actions: self.program.actions.len(),
            loops: self.program.loops.len(),
            guards: self.program.guards.len(),
        }
    }

    pub(super) fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.place = checkpoint.place;
        self.state = checkpoint.state;
        self.program.trap = checkpoint.trap;
        self.fallbacks = checkpoint.fallbacks;
        self.passes = checkpoint.passes;
        for (target, (arrivals, left)) in self.targets.iter_mut().zip(checkpoint.targets) {
            target.arrivals.truncate(arrivals);
            target.left = left;
        }
        self.program.actions.truncate(checkpoint.actions);
        self.requests.truncate(checkpoint.actions);
        self.program.loops.truncate(checkpoint.loops);
        self.program.guards.truncate(checkpoint.guards);
    }

    /// Hands the particles that are here and for which `when` holds to the VM.
    pub(super) fn trap_if(&mut self, when: Id) {
        let reached = self.reached();
        let trapped = self.program.graph.and(reached, when);
        self.program.trap = self.program.graph.or(self.program.trap, trapped);
        if self.pixel.is_some() && trapped != Id::FALSE {
            self.note_pixel_error(trapped, when == Id::TRUE);
        }
    }

    /// Lua raises an error here. The VM will say which.
    pub(super) fn trap<T>(&mut self) -> Flow<T> {
        self.trap_if(Id::TRUE);
        Err(Stop::Ended)
    }

    /// Like [`Compiler::trap_if`], for something that is no error but that only the VM can do.
    pub(super) fn fall_back_if(&mut self, when: Id, reason: impl Into<String>) {
        let reached = self.reached();
        let here = self.program.graph.and(reached, when);
        self.note_fallback(here, self.refusal(reason));
        self.trap_if(when);
    }

    pub(super) fn fall_back<T>(&mut self, reason: impl Into<String>) -> Flow<T> {
        if self.pixel.is_some() {
            return self.refuse(reason);
        }
        self.fall_back_if(Id::TRUE, reason);
        Err(Stop::Ended)
    }

    pub(super) fn note_fallback(&mut self, when: Id, reason: Refusal) {
        match self.fallbacks.iter_mut().find(|known| known.1.place == reason.place) {
            Some(known) => known.0 = self.program.graph.or(known.0, when),
            None => self.fallbacks.extend((when != Id::FALSE).then_some((when, reason))),
        }
    }

    /// Merges in another path's state and values, where `when` holds.
    fn join(&mut self, when: Id, (state, theirs): (State, Vec<Val>), ours: Option<Vec<Val>>) -> Flow<Vec<Val>> {
        let Some(ours) = ours else {
            self.state = state;
            return Ok(theirs);
        };
        let graph = &mut self.program.graph;
        let work = self.state.merge(graph, when, state);
        let nth = |values: &[Val], n: usize| values.get(n).cloned().unwrap_or(Val::Absent);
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
        if let Some(holds) = self.known(when) {
            return arm(self, holds);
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
        let Val::Mixed(all) = value else { return arm(self, value) };
        self.pixel.iter_mut().for_each(|pixel| pixel.cases += 1);
        let values = self.each_of(all, arm);
        self.pixel.iter_mut().for_each(|pixel| pixel.cases -= 1);
        values
    }

    pub(super) fn each_one(&mut self, value: &Val, arm: &mut dyn FnMut(&mut Self, &Val) -> Flow<Val>) -> Flow<Val> {
        self.each(value, &mut |this, value| Ok(vec![arm(this, value)?])).map(|mut values| values.remove(0))
    }

    fn each_of(&mut self, all: &[(Id, Val)], arm: &mut dyn FnMut(&mut Self, &Val) -> Flow<Vec<Val>>) -> Flow<Vec<Val>> {
        match all {
            [(when, value), rest @ ..] if !rest.is_empty() => {
                self.branch(*when, &mut |this, holds| if holds { arm(this, value) } else { this.each_of(rest, arm) })
            }
            _ => arm(self, &all[0].1),
        }
    }

    /// Unless it `ends_scope`, the locals that are declared within it outlast it.
    pub(super) fn open_target(&mut self, kind: Exit, ends_scope: bool) {
        let locals = ends_scope.then_some(self.frame().in_scope.len());
        self.targets.push(Target {
            kind,
            conditions: self.conditions.len(),
            locals,
            arrivals: Vec::new(),
            left: Id::FALSE,
        });
    }

    pub(super) fn close_target(&mut self) -> Target {
        self.targets.pop().expect("one is open")
    }

    /// Merges a target's arrivals into the state, and into the values of the path that fell through if one did.
    fn arrive(&mut self, target: Target, mut values: Option<Vec<Val>>) -> Flow<Option<Vec<Val>>> {
        for Arrival { when, state, values: theirs } in target.arrivals.into_iter().rev() {
            values = Some(self.join(when, (state, theirs), values)?);
        }
        Ok(values)
    }

    /// All of a target's arrivals as one. It leaves the state undefined.
    pub(super) fn merged(&mut self, target: Target) -> Flow<Option<Arrival>> {
        let when = target.left;
        Ok(self.arrive(target, None)?.map(|values| Arrival { when, state: self.state.clone(), values }))
    }

    /// Runs `body` in a scope of its own, and then merges in every path that left it by an exit of this kind.
    pub(super) fn catching(&mut self, kind: Exit, body: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<Vec<Val>> {
        self.open_target(kind, true);
        let fell_through = self.scoped(body);
        self.catch(fell_through)
    }

    /// The same, but in the scope that there is.
    pub(super) fn catching_in_scope(&mut self, kind: Exit, body: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        self.open_target(kind, false);
        let fell_through = body(self);
        self.catch(fell_through).map(drop)
    }

    fn catch(&mut self, fell_through: Flow<()>) -> Flow<Vec<Val>> {
        let target = self.close_target();
        self.arrive(target, settle(fell_through)?.map(|()| Vec::new()))?.ok_or(Stop::Ended)
    }

    pub(super) fn exit<T>(&mut self, kind: Exit, values: Vec<Val>) -> Flow<T> {
        let Some(index) = self.targets.iter().rposition(|target| target.kind == kind) else { return self.trap() };
        self.spend(4 + self.state.objects.len() / 4)?;
        self.targets[index].locals.into_iter().for_each(|keep| self.forget_locals(keep));
        let when = self.reached_since(self.targets[index].conditions, index + 1);
        let target = &mut self.targets[index];
        target.left = self.program.graph.or(target.left, when);
        target.arrivals.push(Arrival { when, state: self.state.clone(), values });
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

    pub(super) fn first(&mut self, values: Vec<Val>) -> Val {
        values.into_iter().next().unwrap_or_default().or_nil(&mut self.program.graph)
    }
}
