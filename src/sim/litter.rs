//! Births that many instances make together. A pass costs as much for one newborn as for sixteen, and a small
//! instance has one in a step at most. So those that no rule will see wait for others, and come out the same.

use std::convert::Infallible;

use super::{Instance, World, births::Plan, emission::Emission, step::Step};
use crate::{
    compile::Rule,
    effect::{Lowering, Pass, Shape},
    ir::{Inputs, Program, Share, Uniforms, column::*},
    random,
    script::Spending,
    simd::{Clock, Kernel, LANES, Pool, Run, Scratch},
};

/// Newborns that are worth a pass.
const FULL: usize = 4 * LANES;
/// If every number that goes into a birth is smaller than this, it is sure to be tame enough to coast.
const MODEST: f64 = 4e6;
/// What each row starts with. The shares follow.
const HEAD: [usize; 6] = [X, Y, FACING, DELAY, BORN, ID];

/// One emitter's waiting births.
#[derive(Default)]
pub struct Litter {
    /// Made for the first birth. `None` within if the emitter's births can't wait.
    keys: Option<Option<Box<PooledKeys>>>,
    rows: Vec<f32>,
    /// The number of each instance that has rows, in their order, with how many.
    parents: Vec<(usize, usize)>,
    count: usize,
    nursery: Pool,
}

/// The pass that gives newborns their keys.
struct PooledKeys {
    kernel: Kernel,
    uniforms: Uniforms,
    shares: Vec<Share>,
    /// The emitter's own; one for each share follows.
    columns: usize,
}

impl PooledKeys {
    #[cold]
    fn new(step: &Step) -> Option<Box<Self>> {
        let (emitter, names) = (step.emitter, &step.effect.schema.emitters[step.index]);
        if emitter.rule(Rule::Spawn).is_some() || emitter.ribbon || matches!(emitter.shape, Shape::Mask(_)) {
            return None;
        }
        let inputs = Inputs { instance: &step.turn.fields, params: &[], keys: &step.running.keys.0, captured: &[] };
        let (lowering, mut program) = (Lowering { emitter, names, inputs, step: step.world.step }, Program::new());
        let Ok(()) =
            lowering.lower(Pass::Keys { masked: false, aimed: false }, &mut program, |_, p, _| Ok::<_, Infallible>(p));
        let (pooled, shares) = program.pooled(names.columns());
        let modest =
            pooled.graph.ids().filter_map(|id| pooled.graph.as_constant(id)).all(|number| number.abs() < MODEST);
        let wanted = shares.iter().filter_map(|share| if let Share::Uniform(id) = *share { Some(id) } else { None });
        let uniforms = Uniforms::new(&program.graph, wanted);
        modest.then(|| Box::new(Self { kernel: Kernel::new(&pooled), uniforms, shares, columns: names.columns() }))
    }
}

impl Emission {
    /// Leaves the `count` planned births of a coasting pool to the emitter's litter. False if they can't wait.
    #[inline]
    pub(super) fn defer(&mut self, step: &mut Step, plan: &Plan, count: usize) -> bool {
        // Prewarming takes many steps in one turn, so there is no waiting for the end of each.
        let prewarming = step.turn.budget.kind == Spending::Prewarming;
        if count > LANES || prewarming || self.mask.is_some() || !plan.is_plain() {
            return false;
        }
        if step.running.litter.keys.is_none() {
            step.running.litter.keys = Some(step.world.machine.set_up(|| PooledKeys::new(step)));
        }
        let (key, born, track, running) =
            (step.key(), f32::from_bits(step.start().now), step.track, &mut *step.running);
        let Litter { keys: Some(Some(keys)), rows, parents, count: waiting, .. } = &mut running.litter else {
            return false;
        };
        keys.uniforms.update(&Inputs {
            instance: &step.turn.fields,
            params: &[],
            keys: &running.keys.0,
            captured: &[],
        });
        let (first, mut modest) = (rows.len(), true);
        for (id, delay) in (self.next_id..).map(|id| id as u32).zip(plan.delays(count)) {
            let pose = delay.map_or(track.to, |delay| track.at(delay / step.world.step));
            let [x, y] = if step.emitter.local { [0.0; 2] } else { pose.position.into() };
            modest &= x.abs() + y.abs() < MODEST;
            rows.extend([
                x as f32,
                y as f32,
                pose.rotation as f32,
                delay.unwrap_or(0.0) as f32,
                born,
                f32::from_bits(id),
            ]);
            rows.extend(keys.shares.iter().map(|share| match *share {
                Share::Stream(phase) => f32::from_bits(random::stream(phase.key(key), id)),
                Share::Uniform(id) => {
                    modest &= keys.uniforms.get(id).abs() < MODEST;
                    keys.uniforms.get(id) as f32
                }
            }));
        }
        if !modest {
            rows.truncate(first);
            return false;
        }
        parents.push((step.instance, count));
        (*waiting, self.expected, self.next_id) = (*waiting + count, count, self.next_id.wrapping_add(count as u64));
        true
    }
}

impl Litter {
    /// Whether its births should happen now. By the end of a step they all must.
    #[inline]
    pub fn is_due(&self, step_is_over: bool) -> bool {
        self.count >= if step_is_over { 1 } else { FULL }
    }

    /// Gives the waiting births to emitter `index` of their instances, which are found in `all` by their numbers.
    pub fn deliver<T: AsMut<Instance>>(&mut self, index: usize, all: &mut [T], world: &World, scratch: &mut Scratch) {
        let Self { keys: Some(Some(keys)), rows, parents, count, nursery } = self else { return };
        let width = HEAD.len() + keys.shares.len();
        nursery.reset(keys.columns + keys.shares.len());
        nursery.grow(std::mem::take(count));
        for (slot, column) in HEAD.into_iter().chain(keys.columns..nursery.columns()).enumerate() {
            nursery.column_mut(column).iter_mut().zip(rows.chunks_exact(width)).for_each(|(out, row)| *out = row[slot]);
        }
        rows.clear();
        let (groups, clock) = (nursery.groups(), Clock { now: 0, step: world.step });
        keys.kernel.run(nursery, groups, &Run::plain(&world.machine, clock, &[]), scratch);
        nursery.launch(world.step, &world.machine);
        let mut first = 0;
        for (instance, count) in parents.drain(..) {
            let emission = &mut all[instance].as_mut().emissions[index];
            // An instance that has ended since expects none.
            let places = first..first + std::mem::take(&mut emission.expected);
            emission.next_death =
                places.clone().map(|at| nursery.get(DIES, at).to_bits()).fold(emission.next_death, u32::min);
            emission.pool.extend(nursery, places, &world.machine);
            first += count;
        }
    }
}
