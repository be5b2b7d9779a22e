//! Finds a pixel rule whose loops pass their limit, which a shader has no way to report.
//!
//! The CPU runs the loops for a few pixels, with an instance's uniform values, and computes only what decides whether
//! they go on. It knows a pixel's `u` and `v`, but not its particle or the images. A loop that depends on those is left
//! after one pass, so an overrun that is found is a real one.

use std::sync::Arc;

use foldhash::HashMap;

use super::{plan::Plan, row::Row};
use crate::{
    clock::Budget,
    ir::{Array, Binary, Id, LoopId, Node, Scope, Ternary, Uniforms, surface},
};

/// The pixels tried have each of these for `u` and for `v`. None is on an edge or in the middle, where no pixel need be.
const PLACES: [f64; 3] = [0.02, 0.47, 0.98];
/// On average, the most nodes that are evaluated for one instance in one step.
const WORK_PER_STEP: usize = 200;

/// The part of a pixel rule that decides how many passes its loops make.
pub struct Probe {
    /// The limit, for all of one pixel's loops together.
    pub most_passes: usize,
    /// The nodes directly within each scope, in order.
    scopes: HashMap<Scope, Vec<(Id, Node)>>,
    uniforms: Vec<Id>,
    /// As in [`Row::arrays`].
    arrays: Vec<u32>,
    reads_arrays: bool,
    reads_place: bool,
    size: usize,
}

impl Probe {
    pub(super) fn new(plan: &Plan, row: &Row, most_passes: usize) -> Self {
        let graph = plan.graph;
        let varying = plan.varying();
        let loops = || varying.iter().filter_map(|&id| Some((id, graph.node(id).as_loop()?)));
        let variables = loops().flat_map(|(_, the_loop)| the_loop.variables().collect::<Vec<_>>());
        let variables: HashMap<Id, [Id; 2]> = variables.map(|it| (it.carried, [it.initial, it.next])).collect();
        let mut is_needed = vec![false; graph.size()];
        let mut open: Vec<Id> = loops().map(|(id, _)| id).collect();
        while let Some(id) = open.pop() {
            match graph.node(id) {
                _ if std::mem::replace(&mut is_needed[id.index()], true) || graph.is_uniform(id) => {}
                Node::Answer(..) | Node::Offset(_) => {}
                Node::Carried(..) => open.extend(variables.get(&id).into_iter().flatten()),
                node if let Some(the_loop) = node.as_loop() => open.extend([the_loop.entered, the_loop.again]),
                node => open.extend(node.operands()),
            }
        }

        let needed = || graph.ids().filter(|id| is_needed[id.index()]);
        let mut scopes: HashMap<Scope, Vec<(Id, Node)>> = HashMap::default();
        for id in needed().filter(|&id| !graph.is_uniform(id)) {
            scopes.entry(graph.scope(id)).or_default().push((id, graph.node(id).clone()));
        }
        Self {
            most_passes,
            scopes,
            uniforms: needed().filter(|&id| graph.is_uniform(id)).collect(),
            arrays: row.arrays.clone(),
            reads_arrays: needed().any(|id| matches!(graph.node(id), Node::Item { .. })),
            reads_place: needed().any(|id| matches!(graph.node(id), Node::Given(..))),
            size: needed().next_back().map_or(0, |last| last.index() + 1),
        }
    }

    /// The uniform values that it reads.
    pub fn uniforms(&self) -> impl Iterator<Item = Id> {
        self.uniforms.iter().copied()
    }
}

/// What a [`Probe`] has found for the latest uniform values.
pub struct Overrun {
    /// By id. `None` is a value that isn't known.
    values: Vec<Option<f64>>,
    /// The loop that was running when the passes ran out.
    found: Option<LoopId>,
    is_stale: bool,
    /// Work that has been done and not yet spread over the steps since. No probe is made until it has been.
    debt: usize,
}

impl Overrun {
    pub fn new(probe: &Probe) -> Self {
        Self { values: vec![None; probe.size], found: None, is_stale: true, debt: 0 }
    }

    pub fn refresh(&mut self, probe: &Probe, uniforms: &Uniforms, has_new_arrays: bool) {
        self.is_stale |= has_new_arrays && probe.reads_arrays;
        for id in probe.uniforms() {
            let latest = uniforms.get(id);
            self.is_stale |= self.values[id.index()].replace(latest).is_none_or(|old| old.total_cmp(&latest).is_ne());
        }
    }

    /// The loop in which some pixel passes the limit, if one is known to. Call it once for each instance in each step.
    /// No further pixel is tried once `budget` is spent.
    pub fn find(&mut self, probe: &Probe, arrays: &[Arc<Array>], budget: &Budget) -> Option<LoopId> {
        self.debt = self.debt.saturating_sub(WORK_PER_STEP);
        if self.is_stale && self.debt == 0 {
            let places = if probe.reads_place { &PLACES[..] } else { &PLACES[..1] };
            self.is_stale = false;
            let pixels = places.iter().flat_map(|&u| places.iter().map(move |&v| [u, v]));
            self.found = pixels.take_while(|_| probe.size > 0 && !budget.is_spent()).find_map(|place| {
                let Self { values, debt, .. } = self;
                Pixel { probe, arrays, place, values, work: debt, passes: 0 }.run(None).err()
            });
        }
        self.found.filter(|_| !self.is_stale)
    }
}

/// One pixel that is being tried.
struct Pixel<'a> {
    probe: &'a Probe,
    arrays: &'a [Arc<Array>],
    place: [f64; 2],
    values: &'a mut [Option<f64>],
    work: &'a mut usize,
    passes: usize,
}

impl Pixel<'_> {
    fn get(&self, id: Id) -> Option<f64> {
        *self.values.get(id.index())?
    }

    /// The error is the loop in which the passes ran out.
    fn run(&mut self, scope: Scope) -> Result<(), LoopId> {
        for (id, node) in self.probe.scopes.get(&scope).into_iter().flatten() {
            *self.work += 1;
            self.values[id.index()] = match node {
                Node::Carried(..) => continue,
                Node::Loop(..) => self.repeat(node)?,
                _ => self.evaluate(node),
            };
        }
        Ok(())
    }

    /// Gives some number if the loop was followed to its end.
    fn repeat(&mut self, node: &Node) -> Result<Option<f64>, LoopId> {
        let the_loop = node.as_loop().expect("it is a loop");
        let variables: Vec<_> = the_loop.variables().filter(|it| it.carried.index() < self.probe.size).collect();
        let mut incoming: Vec<Option<f64>> = variables.iter().map(|variable| self.get(variable.initial)).collect();
        let mut goes_on = self.get(the_loop.entered);
        while goes_on.is_some_and(|holds| holds != 0.0) {
            self.passes += 1;
            if self.passes > self.probe.most_passes {
                return Err(the_loop.id);
            }
            variables.iter().zip(&incoming).for_each(|(it, &value)| self.values[it.carried.index()] = value);
            self.run(Some(the_loop.id))?;
            variables.iter().zip(&mut incoming).for_each(|(variable, value)| *value = self.get(variable.next));
            goes_on = self.get(the_loop.again);
        }
        Ok(goes_on)
    }

    fn evaluate(&self, node: &Node) -> Option<f64> {
        let either_is = |ids: [Id; 2], truth: bool| ids.iter().any(|&id| self.get(id) == Some(truth.into()));
        match *node {
            Node::Given(index, _) => {
                [surface::U, surface::V].iter().position(|&it| it == index as usize).map(|axis| self.place[axis])
            }
            Node::After([closed, value]) => self.get(closed).and(self.get(value)),
            Node::Ternary(Ternary::Select, [when, yes, no]) => self.get(if self.get(when)? != 0.0 { yes } else { no }),
            Node::Binary(Binary::And, ids) if either_is(ids, false) => Some(0.0),
            Node::Binary(Binary::Or, ids) if either_is(ids, true) => Some(1.0),
            Node::Item { array, word, row: [row] } => {
                let array = &self.arrays[self.probe.arrays.iter().position(|&known| known == array)?];
                let place = self.get(row)? * f64::from(array.width) + f64::from(word);
                array.words.get(place as usize).map(|&bits| f32::from_bits(bits).into())
            }
            _ if node.operands().iter().any(|&id| self.get(id).is_none()) => None,
            _ => node.evaluate(|id| self.get(id).unwrap_or_default()),
        }
    }
}
