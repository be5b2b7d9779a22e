//! Births that many instances make together. A pass costs as much for one newborn as for sixteen, and a small
//! instance has one in a step at most. So those that no rule will see wait for others, and come out the same.

use std::convert::Infallible;

use glam::DVec2;
use smallvec::SmallVec;

use super::{Instance, World, births::Plan, emission::Emission, step::Step, track::Track};
use crate::{
    compile::{Names, Rule},
    effect::{Effect, Emitter, Keys, Lowering, Pass, Shape},
    ir::{Column, Fields, Id, Inputs, Phase, Program, Share, Uniforms, column::*},
    random,
    script::Spending,
    simd::{Clock, Kernel, LANES, Pool, Run, Scratch},
};

/// Newborns that are worth a pass.
const FULL: usize = 4 * LANES;
/// If every number that goes into a birth is smaller than this, it is sure to be tame enough to coast.
const MODEST: f64 = 4e6;

/// The numbers that all of one instance's births in a step are made from.
pub type Shares = SmallVec<[f32; 4]>;

#[inline]
pub fn is_modest(place: DVec2) -> bool {
    place.x.abs() + place.y.abs() < MODEST
}

/// One emitter's waiting births.
#[derive(Default)]
pub struct Litter {
    /// Made for the first birth. `None` within if the emitter's births can't wait.
    keys: Option<Option<Box<PooledKeys>>>,
    /// For each birth: x, y, facing, delay, step, id, stream, and then its shares.
    rows: Vec<f32>,
    /// The number of each instance that has rows, in their order, with how many.
    parents: Vec<(usize, usize)>,
    count: usize,
    nursery: Pool,
}

/// An instance in one of its steps.
#[derive(Clone, Copy)]
pub struct Parent<'a> {
    /// See [`Workspace::instance`](super::Workspace::instance).
    pub number: usize,
    pub track: &'a Track,
    /// Whether the emitter's space is local, and whether the track is known to be at rest.
    pub local: bool,
    pub still: bool,
    /// This one included, and the seconds in each.
    pub steps: u64,
    pub step: f64,
}

/// The pass that gives newborns their keys.
struct PooledKeys {
    kernel: Kernel,
    uniforms: Uniforms,
    shares: Vec<Id>,
    /// Where each number of a row goes.
    row: Vec<Column>,
    columns: usize,
}

impl PooledKeys {
    #[cold]
    fn new(emitter: &Emitter, names: &Names, inputs: Inputs, step: f64) -> Option<Box<Self>> {
        if emitter.rule(Rule::Spawn).is_some() || emitter.ribbon || matches!(emitter.shape, Shape::Mask(_)) {
            return None;
        }
        let (lowering, mut program) = (Lowering { emitter, names, inputs, step }, Program::new());
        let Ok(()) =
            lowering.lower(Pass::Keys { masked: false, aimed: false }, &mut program, |_, p, _| Ok::<_, Infallible>(p));
        let (pooled, all) = program.pooled(names.columns());
        // A stream that the pass has no use for goes where it does no harm.
        let (mut row, mut shares) = (vec![X, Y, FACING, DELAY, BORN, ID, INDEX], Vec::new());
        for (column, share) in (names.columns()..).zip(&all) {
            match *share {
                Share::Stream(Phase::Keys) => row[6] = column,
                Share::Stream(_) => unreachable!("keys draw only from their own stream"),
                Share::Uniform(id) => (_, _) = (row.push(column), shares.push(id)),
            }
        }
        let modest =
            pooled.graph.ids().filter_map(|id| pooled.graph.as_constant(id)).all(|number| number.abs() < MODEST);
        let (uniforms, columns) = (Uniforms::new(&program.graph, shares.iter().copied()), names.columns() + all.len());
        modest.then(|| Box::new(Self { kernel: Kernel::new(&pooled), uniforms, shares, row, columns }))
    }
}

impl Emission {
    /// Leaves the `count` planned births of a coasting pool to the emitter's litter. False if they can't wait.
    #[inline]
    pub(super) fn defer(&mut self, step: &mut Step, plan: &Plan, count: usize) -> bool {
        // Prewarming takes many steps in one turn, so there is no waiting for the end of each.
        let prewarming = step.turn.budget.kind == Spending::Prewarming;
        let (track, local, key) = (step.track, step.emitter.local, step.key());
        let is_near = local || is_modest(track.from.position) && is_modest(track.to.position);
        let (litter, inputs) = (&mut step.running.litter, (&step.turn.fields, &step.running.keys));
        let waits = count <= LANES
            && !prewarming
            && self.mask.is_none()
            && plan.is_plain()
            && is_near
            && litter.shares((step.effect, step.index), inputs, step.world, &mut self.flow.shares);
        if waits {
            let parent =
                Parent { number: step.instance, track, local, still: false, steps: step.steps, step: step.world.step };
            litter.add(self, parent, key, plan.delays(count));
        }
        waits
    }
}

impl Litter {
    /// Works out an instance's shares for an emitter. False if its births can't wait.
    #[inline]
    pub(super) fn shares(
        &mut self,
        (effect, index): (&Effect, usize),
        (instance, keys): (&Fields, &Keys),
        world: &World,
        shares: &mut Shares,
    ) -> bool {
        let inputs = Inputs { instance, params: &[], keys: &keys.0, captured: &[] };
        let make = || PooledKeys::new(&effect.emitters[index], &effect.schema.emitters[index], inputs, world.step);
        let Some(pooled) = self.keys.get_or_insert_with(|| world.machine.set_up(make)) else { return false };
        pooled.uniforms.update(&inputs);
        shares.clear();
        pooled.shares.iter().map(|&id| pooled.uniforms.get(id)).all(|share| {
            shares.push(share as f32);
            share.abs() < MODEST
        })
    }

    /// Adds a birth for each of `delays`, as [`Plan::delays`] gives them. The emission holds its shares, and `key`
    /// decides its draws in this step.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        emission: &mut Emission,
        parent: Parent,
        key: u64,
        delays: impl Iterator<Item = Option<f64>>,
    ) {
        let (key, born, before) = (Phase::Keys.key(key), f32::from_bits((parent.steps - 1) as u32), self.count);
        for delay in delays {
            let pose = match delay {
                _ if parent.still => parent.track.latest,
                Some(delay) => parent.track.at(delay / parent.step),
                None => parent.track.to,
            };
            let ([x, y], id) =
                (if parent.local { [0.0; 2] } else { pose.position.as_vec2().into() }, emission.next_id as u32);
            let [id, stream] = [id, random::stream(key, id)].map(f32::from_bits);
            self.rows.extend_from_slice(&[x, y, pose.rotation as f32, delay.unwrap_or(0.0) as f32, born, id, stream]);
            emission.flow.shares.iter().for_each(|&share| self.rows.push(share));
            (self.count, emission.next_id) = (self.count + 1, emission.next_id.wrapping_add(1));
        }
        emission.expected = (self.count - before) as u32;
        self.parents.push((parent.number, self.count - before));
        emission.pool.prefetch();
    }

    /// Whether its births should happen now. By the end of a step they all must.
    #[inline]
    pub fn is_due(&self, step_is_over: bool) -> bool {
        self.count >= if step_is_over { 1 } else { FULL }
    }

    /// Gives the waiting births to emitter `index` of their instances, which are found in `all` by their numbers.
    pub fn deliver<T: AsMut<Instance>>(&mut self, index: usize, all: &mut [T], world: &World, scratch: &mut Scratch) {
        let Self { keys: Some(Some(keys)), rows, parents, count, nursery } = self else { return };
        nursery.reset(keys.columns);
        nursery.grow(std::mem::take(count));
        for (slot, &column) in keys.row.iter().enumerate() {
            let values = rows.chunks_exact(keys.row.len()).map(|row| row[slot]);
            nursery.column_mut(column).iter_mut().zip(values).for_each(|(out, value)| *out = value);
        }
        rows.clear();
        let (groups, clock) = (nursery.groups(), Clock { now: 0, step: world.step });
        keys.kernel.run(nursery, groups, &Run::plain(&world.machine, clock, &[]), scratch);
        nursery.launch(world.step, &world.machine);
        let (mut first, [dies, spans]) = (0, [DIES, SPAN].map(|column| nursery.stored(column).unwrap_or_default()));
        for (instance, count) in parents.drain(..) {
            let (emission, places) = (&mut all[instance].as_mut().emissions[index], first..first + count);
            first += count;
            // An instance that has ended since expects none.
            if std::mem::take(&mut emission.expected) == 0 {
                continue;
            }
            for at in places {
                emission.next_death = emission.next_death.min(dies[at].to_bits());
                emission.admit(spans[at], world.step);
                emission.pool.push(nursery, at, &world.machine);
            }
        }
    }
}
