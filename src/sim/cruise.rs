//! Instances with nothing to decide. One that runs no Lua, whose keys hold still and whose particles all coast has
//! only births at a steady rate, and deaths. It *cruises*: it takes a far shorter step, with the same results, until
//! its schedule or the host has something else for it.

use std::{ops::Range, time::Instant};

use super::{
    Instance, Loaded, Running, Status, Workspace, World,
    emission::Emission,
    litter::{Parent, Shares, is_modest},
    schedule::Stream,
    track::Timing,
};
use crate::{
    compile::Rule,
    effect::{Emitter, Key, Shape},
    ir::column,
    random,
    simd::{LANES, LONGEST_COAST, prefetch},
};

/// An instance tries to start cruising in one step out of this many, so one that never can wastes little.
const STEPS_PER_TRY: u64 = 4;
/// Up to this many places, a pool takes at once those that its rate will fill within `SOON` seconds. Pools that grow at
/// different times end up scattered over memory, which slows the steps and frames of thousands of them.
const MOST_RESERVED: usize = 64;
const SOON: f64 = 4.0;
/// Most instances in one call of [`Loaded::cruise`].
pub const CONVOY: usize = 32;

/// By default, it is not cruising.
#[derive(Clone, Copy, Default)]
pub struct Cruise {
    /// What [`Loaded::keys_epoch`] must still be.
    epoch: u64,
    /// The last step that it may cruise through.
    until: u32,
    /// Its track is at rest, so that advancing it would change nothing.
    pub still: bool,
    /// Its births depend on where it is and how it is turned, but not on how it moves.
    may_move: bool,
}

/// What one emitter does while its instance cruises.
#[derive(Default)]
pub struct Flow {
    rate: f64,
    /// With more alive than this, a step's births might not fit.
    most_alive: usize,
    /// What decides its draws, together with the step.
    key: u64,
    pub shares: Shares,
}

impl Instance {
    /// Whether its next step is likely to be a short one.
    #[inline(always)]
    pub fn is_cruising(&self) -> bool {
        self.life.steps < self.cruise.until.into()
    }

    /// Makes its next step a full one.
    #[inline]
    pub fn wake(&mut self) {
        self.cruise = Cruise::default();
    }

    /// Starts cruising if it can. It must just have taken a full step, so that the emitters hold its keys.
    #[inline]
    pub(super) fn try_to_cruise(&mut self, loaded: &mut Loaded, world: &World) {
        if self.life.steps % STEPS_PER_TRY == STEPS_PER_TRY / 2 && loaded.effect.tick.is_none() {
            self.cruise = self.plan_cruise(loaded, world).unwrap_or_default();
        }
    }

    fn plan_cruise(&mut self, loaded: &mut Loaded, world: &World) -> Option<Cruise> {
        if self.status != Status::Playing || !self.life.pending.0.is_empty() {
            return None;
        }
        let (epoch, fields, now, stopped) =
            (loaded.keys_epoch(), self.fields(world), self.time(world), self.life.stopped);
        let Loaded { effect, emitters, .. } = loaded;
        // The steps on each side of a time are full ones, which leaves them to decide which one it falls in.
        let recent = now - world.step;
        let ends = [stopped.or(effect.duration), stopped.zip(effect.fade_out).map(|(stopped, fade)| stopped + fade)];
        let mut next = ends.into_iter().flatten().filter(|&time| time >= recent).fold(f64::INFINITY, f64::min);
        let mut may_move = true;
        for (index, (emission, running)) in self.emissions.iter_mut().zip(emitters).enumerate() {
            let (emitter, Running { keys, keyed_for, litter, .. }) = (&effect.emitters[index], running);
            if !emission.is_left_alone(emitter) || !emitter.functions.is_empty() && keyed_for.0 != Some(epoch) {
                return None;
            }
            let emits = stopped.is_none() && emitter.schedule.window(now, world.step, f64::INFINITY).is_some();
            next = if stopped.is_none() { next.min(emitter.schedule.next_change(recent)) } else { next };
            if emits && keys.one(Key::Population) > 0.0 {
                return None;
            }
            may_move &= !emits || keys.one(Key::RateOverDistance) == 0.0 && keys.one(Key::InheritVelocity) == 0.0;

            let (flow, rate) = (&mut emission.flow, if emits { keys.one(Key::Rate) } else { 0.0 });
            (flow.rate, flow.most_alive, flow.key) = (rate, usize::MAX, random::combine(self.seed, emitter.name_key));
            if rate > 0.0 {
                let most_births = (rate * world.step).ceil() + 1.0;
                flow.most_alive = emitter.max_particles.checked_sub(most_births as usize)?;
                let masked = emission.mask.is_some() || matches!(emitter.shape, Shape::Mask(_));
                let unseen = emission.coast.is_some() && emitter.rule(Rule::OnDeath).is_none() && !masked;
                let fits = most_births <= LANES as f64 && emission.pool.alive() <= flow.most_alive;
                if !(unseen && fits && litter.shares((effect, index), (&fields, keys), world, &mut flow.shares)) {
                    return None;
                }
                let [shortest, longest, ..] = keys[Key::Lifetime] else { unreachable!("it is a range") };
                let filling = (0.5 * (shortest + longest)).min(next - now).min(SOON);
                emission.pool.reserve(((rate * filling) as usize).min(emitter.max_particles).min(MOST_RESERVED));
            }
        }
        let until = ((next / world.step).floor() - 1.0).min((LONGEST_COAST - 1).into()) as u32;
        let cruise = Cruise { epoch, until, still: self.track.is_still(), may_move };
        self.track_suits(cruise).then_some(cruise)
    }

    /// Whether the host's moves allow a short step.
    fn track_suits(&self, cruise: Cruise) -> bool {
        let track = &self.track;
        (cruise.may_move && track.keeps_its_scale_and_path() || track.is_still())
            && [track.latest, track.anchor, track.to].iter().all(|pose| is_modest(pose.position))
    }
}

impl Emission {
    /// Whether a step does nothing to the particles that it has but to take out the dead.
    fn is_left_alone(&self, emitter: &Emitter) -> bool {
        emitter.beam.is_none() && (self.load() == 0 || self.coast.is_some() && emitter.rule(Rule::OnDeath).is_none())
    }

    /// Leaves the births of a short step to the litter. Gives how many there are.
    #[inline(always)]
    fn flow_on(&mut self, parent: Parent, running: &mut Running) -> usize {
        let stream = Stream::new(self.flow.rate, (0.0, parent.step), &mut self.due[0]);
        let count = stream.count as usize;
        if count > 0 {
            let key = random::combine(self.flow.key, parent.steps);
            running.litter.add(self, parent, key, (0..count).map(|n| Some(stream.delay(n as u64))));
        }
        count
    }
}

impl Loaded {
    /// Changes whenever a key that goes by params alone might.
    fn keys_epoch(&self) -> u64 {
        if self.effect.emitters.iter().all(|emitter| emitter.functions.is_empty()) { 0 } else { self.vm.epoch() }
    }

    /// Takes a short step for the instances numbered `run`, of which there are at most [`CONVOY`], up to the first
    /// that needs a full one. Gives that one's number, and how many have finished.
    #[inline]
    pub fn cruise<T: AsMut<Instance>>(
        &mut self,
        (all, run): (&mut [T], Range<usize>),
        (world, work): (&mut World, &mut Workspace),
        timing: Timing,
    ) -> (usize, usize) {
        // Deaths are counted afterwards, so births must be sure to fit without them.
        if world.limits.particles.saturating_sub(world.live) < run.len() * self.emitters.len() * LANES {
            return (run.start, 0);
        }
        let (epoch, mut next, mut mortal) = (self.keys_epoch(), run.start, 0);
        let timer = world.timed.then(Instant::now);
        work.mortal.resize(work.mortal.len().max(CONVOY * self.emitters.len()), (0, 0));
        while next < run.end {
            if let Some([.., near, _, _, _, _, _, far]) = all[next..].first_chunk_mut::<14>() {
                prefetch(far);
                near.as_mut().prefetch_emission();
            }
            let instance = all[next].as_mut();
            let crowded = instance.emissions.iter().any(|emission| emission.pool.alive() > emission.flow.most_alive);
            if !instance.is_cruising() || instance.cruise.epoch != epoch || crowded {
                break;
            }
            if !instance.cruise.still {
                if !instance.track_suits(instance.cruise) {
                    break;
                }
                instance.track.advance(world.step, timing);
                instance.cruise.still = instance.track.is_still();
            }
            instance.life.steps += 1;
            let Instance { emissions, life, track, cruise, .. } = instance;
            for (index, (emission, running)) in emissions.iter_mut().zip(&mut self.emitters).enumerate() {
                let (local, still, steps) = (self.effect.emitters[index].local, cruise.still, life.steps);
                world.live +=
                    emission.flow_on(Parent { number: next, track, local, still, steps, step: world.step }, running);
                // Which instances have a death can't be predicted, so they are listed without a branch.
                work.mortal[mortal] = (next, index);
                mortal += usize::from(emission.coast.is_some() & (steps >= emission.next_death.into()));
            }
            next += 1;
        }
        let finished = self.bury(all, mortal, (world, work));
        // Timing each emitter would take longer than stepping it.
        if let Some(each) = timer.and_then(|timer| timer.elapsed().checked_div(self.emitters.len() as u32)) {
            self.emitters.iter_mut().for_each(|running| running.counts.time += each);
        }
        (next, finished)
    }

    /// Takes the dead out of the first `count` emitters in `work.mortal`. Gives how many instances that finished.
    #[inline]
    fn bury<T: AsMut<Instance>>(
        &mut self,
        all: &mut [T],
        count: usize,
        (world, work): (&mut World, &mut Workspace),
    ) -> usize {
        let (mortal, mut finished) = (&work.mortal[..count], 0);
        for &(number, index) in mortal {
            all[number].as_mut().emissions[index].pool.prefetch_column(column::DIES);
        }
        for &(number, index) in mortal {
            let instance = all[number].as_mut();
            let emission = &mut instance.emissions[index];
            world.live -= emission.expire(instance.life.steps as u32, &world.machine, &mut work.scratch);
            emission.pool.tidy(&world.machine);
            if emission.pool.alive() == 0 && instance.status == Status::Playing {
                instance.wind_down(&self.effect, world, instance.time(world));
                finished += usize::from(instance.status != Status::Playing);
            }
        }
        finished
    }
}
