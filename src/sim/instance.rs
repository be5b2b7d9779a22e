//! One playing of an effect.

use rand::{SeedableRng, rngs::SmallRng};

use super::{
    INSTANT, Loaded, Pose, Timing, Workspace, World, cruise::Cruise, emission::Emission, step::Step, track::Track,
};
use crate::{
    Diagnostic, Limits, Mask, Value,
    effect::Effect,
    ir::{Fields, column},
    script::{Budget, Handle, Spending, Turn},
    simd::{prefetch, prefetch_all},
};

/// What the host has asked for, in order. It is done at the start of the next step.
#[derive(Debug)]
pub enum Message {
    Event(String, Value),
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Playing,
    /// Its script raised an error. It waits for a reload.
    Halted,
    Finished,
}

/// What cruising and drawing read comes first, to share a cache line.
#[repr(C)]
pub struct Instance {
    pub status: Status,
    /// Whether the preview's `drive` runs, and whether it may move the instance.
    pub driven: bool,
    pub drive_moves: bool,
    pub layer_offset: i32,
    pub(super) cruise: Cruise,
    pub(super) emissions: Box<[Emission]>,
    pub(super) life: Life,
    pub(super) track: Track,
    /// Left, top, right and bottom.
    pub bounds: [f64; 4],
    pub params: Vec<f64>,
    /// What has been set, to be set again after a reload; each with whether the host set it, or a preview did.
    pub(super) settings: Vec<(String, Value, bool)>,
    pub(super) seed: u64,
}

/// What a restart throws away.
#[repr(C)]
pub(super) struct Life {
    pub steps: u64,
    /// How many of the steps were prewarming.
    prewarmed: u64,
    /// The time at which it stopped.
    pub stopped: Option<f64>,
    pub handle: Handle,
    rng: SmallRng,
    inbox: Vec<Message>,
    inbox_bytes: usize,
    /// The births that rules asked for in the last step, and their values.
    pub pending: super::births::Asked,
}

impl Life {
    pub fn new(seed: u64) -> Self {
        let (handle, inbox, pending) = Default::default();
        Self {
            steps: 0,
            prewarmed: 0,
            stopped: None,
            handle,
            rng: SmallRng::seed_from_u64(seed),
            inbox,
            inbox_bytes: 0,
            pending,
        }
    }
}

impl Instance {
    pub fn new(effect: &Effect, pose: Pose, bounds: [f64; 4], seed: u64) -> Self {
        Self {
            status: Status::Playing,
            cruise: Cruise::default(),
            track: Track::new(pose),
            bounds,
            params: effect.defaults.clone(),
            settings: Vec::new(),
            layer_offset: 0,
            driven: false,
            drive_moves: true,
            seed,
            life: Life::new(seed),
            emissions: effect.schema.emitters.iter().zip(&effect.emitters).map(Emission::new).collect(),
        }
    }

    pub fn time(&self, world: &World) -> f64 {
        self.life.steps as f64 * world.step
    }

    /// Its track, for the host to move.
    #[inline]
    pub fn track(&mut self) -> &mut Track {
        self.cruise.still = false;
        &mut self.track
    }

    /// Ends an update: the host's next move starts from where it has it now.
    #[inline]
    pub fn anchor(&mut self) {
        if !self.cruise.still {
            self.track.anchor = self.track.latest;
        }
    }

    /// Asks for what describes its first emitter, and for where it is.
    #[inline(always)]
    pub fn prefetch_emission(&self) {
        self.emissions.first().into_iter().for_each(prefetch_all);
        prefetch(&self.track.latest);
    }

    /// The same with its params, well ahead of a full step.
    #[inline(always)]
    pub fn prefetch(&self) {
        self.prefetch_emission();
        prefetch(self.params.as_ptr());
    }

    /// Asks for what describes its pools, which is found through that.
    #[inline(always)]
    pub fn prefetch_pools(&self) {
        self.emissions.iter().for_each(|emission| emission.pool.prefetch());
    }

    /// Asks for what a step needs of the particles, which are found through that.
    #[inline(always)]
    pub fn prefetch_particles(&self) {
        self.emissions.iter().for_each(|emission| match emission.coast {
            Some(_) if self.life.steps + 1 < emission.next_death.into() => {}
            Some(_) => emission.pool.prefetch_column(column::DIES),
            None => emission.pool.prefetch_particles(),
        });
    }

    /// Its particles, beam points and trail points.
    pub fn load(&self) -> usize {
        self.emissions.iter().map(Emission::load).sum()
    }

    /// The particles or beam points of one emitter.
    pub fn live(&self, emitter: usize) -> usize {
        self.emissions[emitter].drawn().alive()
    }

    /// Sets a param. A preview only stands in for the host, so it gives way once the host has set the same one.
    pub fn set(&mut self, effect: &Effect, name: &str, value: Value, by_host: bool) -> Result<(), String> {
        let known = self.settings.iter_mut().find(|setting| setting.0 == name);
        if !by_host && known.as_ref().is_some_and(|setting| setting.2) {
            return Ok(());
        }
        effect.schema.param(name)?.write(&value, &mut self.params)?;
        self.cruise = Cruise::default();
        match known {
            Some(setting) => (setting.1, setting.2) = (value, by_host),
            None => self.settings.push((name.to_owned(), value, by_host)),
        }
        Ok(())
    }

    pub fn set_mask(&mut self, emitter: usize, mask: Mask) {
        self.emissions[emitter].mask = Some(mask);
        self.wake();
    }

    /// Queues a message of `size` bytes. False if too many are waiting.
    pub fn post(&mut self, message: Message, size: usize, limits: &Limits) -> bool {
        self.wake();
        let life = &mut self.life;
        let stopping = life.stopped.is_some() || matches!(life.inbox.last(), Some(Message::Stop));
        match message {
            Message::Stop if self.status == Status::Halted => self.status = Status::Finished,
            _ if stopping || self.status != Status::Playing => {}
            Message::Event(..) if life.inbox.len() >= limits.queued_events || life.inbox_bytes > limits.lua_memory => {
                return false;
            }
            message => {
                life.inbox.push(message);
                life.inbox_bytes += size;
            }
        }
        true
    }

    /// Ends it or halts it, and frees its particles.
    pub fn retire(&mut self, status: Status, world: &mut World) {
        self.wake();
        world.live -= self.load();
        self.emissions.iter_mut().for_each(Emission::clear);
        // One that was told to stop would never be told again.
        let stopping = self.life.stopped.is_some() || matches!(self.life.inbox.last(), Some(Message::Stop));
        self.status = if stopping { Status::Finished } else { status };
        self.life = Life { steps: self.life.steps, ..Life::new(self.seed) };
    }

    /// Runs its next step. `budget` is moved on by any time that is not the script's to answer for.
    pub fn step(
        &mut self,
        loaded: &mut Loaded,
        (world, work): (&mut World, &mut Workspace),
        timing: Timing,
        budgets: [&mut Budget; 2],
    ) -> Result<(), Diagnostic> {
        let [budget, prewarming] = budgets;
        let drive = loaded.effect.drive.filter(|_| self.driven);
        self.wake();
        if self.life.steps == 0 {
            std::hint::cold_path();
            if drive.is_some() {
                self.drive(loaded, (world, work), 0.0, *budget)?;
                self.track.jump();
            }
            self.prewarm(loaded, (world, work), [budget, prewarming])?;
        }
        if drive.is_some() {
            let time = (self.life.steps - self.life.prewarmed + 1) as f64 * world.step;
            self.drive(loaded, (world, work), time, *budget)?;
        }
        if self.status == Status::Playing {
            self.track.advance(world.step, timing);
            if self.life.inbox.is_empty() {
                self.advance(loaded, (world, work), &[], budget)?;
                if drive.is_none() {
                    self.try_to_cruise(loaded, world);
                }
                return Ok(());
            }
            let inbox = std::mem::take(&mut self.life.inbox);
            let result = self.advance(loaded, (world, work), &inbox, budget);
            (self.life.inbox, self.life.inbox_bytes) = (inbox, 0);
            result?;
            self.life.inbox.clear();
        }
        Ok(())
    }

    fn prewarm(
        &mut self,
        loaded: &mut Loaded,
        (world, work): (&mut World, &mut Workspace),
        budgets: [&mut Budget; 2],
    ) -> Result<(), Diagnostic> {
        let [budget, prewarming] = budgets;
        let steps = (loaded.effect.prewarm / world.step + INSTANT).floor() as u64;
        if steps == 0 {
            return Ok(());
        }
        let (start, room) = (std::time::Instant::now(), std::mem::take(&mut work.outbox.signal_room));
        let lost = work.outbox.lost_signals;
        let result = (0..steps).try_for_each(|_| match self.status {
            Status::Playing if std::time::Instant::now() > prewarming.deadline => {
                Err(loaded.vm.diagnostic(loaded.effect.place, prewarming.message()))
            }
            Status::Playing => self.advance(loaded, (world, work), &[], prewarming),
            _ => Ok(()),
        });
        (work.outbox.signal_room, work.outbox.lost_signals, self.life.prewarmed) = (room, lost, self.life.steps);
        budget.deadline += start.elapsed();
        result
    }

    pub(super) fn fields(&self, world: &World) -> Fields {
        let Track { to: Pose { position, rotation, scale }, velocity, .. } = self.track;
        let [left, top, right, bottom] = self.bounds;
        let seed = (self.seed & 0xff_ffff) as f64;
        [
            self.time(world),
            position.x,
            position.y,
            rotation,
            scale,
            velocity.x,
            velocity.y,
            seed,
            left,
            top,
            right,
            bottom,
        ]
    }

    fn advance(
        &mut self,
        loaded: &mut Loaded,
        (world, work): (&mut World, &mut Workspace),
        inbox: &[Message],
        budget: &mut Budget,
    ) -> Result<(), Diagnostic> {
        let start = self.time(world);
        self.life.steps += 1;
        let (fields, end) = (self.fields(world), self.time(world));
        let Life { steps, stopped, handle, rng, pending, .. } = &mut self.life;
        let Workspace { outbox, instance, asked, plan, nursery, morgue, scratch, .. } = work;
        (outbox.stop, outbox.room) = (false, world.limits.emit_calls);
        outbox.births.clear();
        outbox.values.clear();
        if !pending.0.is_empty() {
            outbox.births.append(&mut pending.0);
            outbox.values.append(&mut pending.1);
        }
        let mut turn = Turn { handle, fields, params: &self.params, rng, outbox, budget: *budget };
        if stopped.is_none() {
            run_script(loaded, &mut turn, *steps == 1, inbox, world.step)?;
            *stopped = turn.outbox.stop.then_some(start);
        }
        asked.0.clear();
        if !turn.outbox.births.is_empty() {
            asked.1.clear();
            std::mem::swap(&mut asked.0, &mut turn.outbox.births);
            std::mem::swap(&mut asked.1, &mut turn.outbox.values);
        }
        if !loaded.warm {
            loaded.compile_for(world, &mut turn)?;
        }

        let Loaded { effect, vm, emitters, compile_time, .. } = loaded;
        let until = stopped.or(effect.duration).unwrap_or(f64::INFINITY);
        for (index, (emission, running)) in self.emissions.iter_mut().zip(emitters).enumerate() {
            let emitter = &effect.emitters[index];
            let timer = world.timed.then(std::time::Instant::now);
            let mut step = Step {
                world: &*world,
                effect,
                emitter,
                index,
                instance: *instance,
                vm,
                running,
                compile_time,
                turn: &mut turn,
                scratch,
                track: &self.track,
                steps: *steps,
                until,
                seed: self.seed,
                timeless: false,
            };
            let before = emission.load();
            let result = emission.step(&mut step, asked, plan, (nursery, morgue));
            world.machine.excuse(&mut turn.budget.deadline);
            if let Some(timer) = timer {
                running.counts.time += timer.elapsed();
            }
            world.live = world.live - before + emission.load();
            result?;
        }
        if budget.kind == Spending::Stepping {
            *budget = turn.budget;
        }
        if !outbox.births.is_empty() {
            pending.0.append(&mut outbox.births);
            pending.1.append(&mut outbox.values);
        }
        if stopped.is_none() && (outbox.stop || end >= until - INSTANT) {
            *stopped = Some(end.min(until));
        }
        self.wind_down(effect, world, end);
        Ok(())
    }

    /// Ends what a stop ends, and finishes the instance if nothing is left or to come.
    pub(super) fn wind_down(&mut self, effect: &Effect, world: &mut World, now: f64) {
        let lasts = match (self.life.stopped, effect.fade_out) {
            (Some(stopped), Some(fade)) if now >= stopped + fade - INSTANT => {
                return self.retire(Status::Finished, world);
            }
            (Some(_), Some(_)) => false,
            (Some(_), None) => {
                world.live -= self.load();
                self.emissions.iter_mut().for_each(Emission::end_the_endless);
                world.live += self.load();
                false
            }
            (None, _) if self.emissions.first().is_some_and(|first| first.pool.alive() > 0) => true,
            (None, _) => {
                effect.tick.is_some()
                    || !effect.events.is_empty()
                    || effect.emitters.iter().any(|e| super::schedule::continues(e, now))
            }
        };
        if !lasts && self.life.pending.0.is_empty() && self.load() == 0 {
            self.retire(Status::Finished, world);
        }
    }
}

/// Runs `start`, the events and `tick`, until one of them stops the instance.
fn run_script(
    loaded: &mut Loaded,
    turn: &mut Turn,
    is_first: bool,
    inbox: &[Message],
    dt: f64,
) -> Result<(), Diagnostic> {
    let Loaded { effect, vm, .. } = loaded;
    if let Some(start) = effect.start.filter(|_| is_first) {
        vm.run(turn, start, None)?;
    }
    for message in inbox {
        match message {
            _ if turn.outbox.stop => break,
            Message::Stop => turn.outbox.stop = true,
            Message::Event(name, args) => {
                if let Some(&(_, handler)) = effect.events.iter().find(|event| event.0 == *name) {
                    vm.send(turn, handler, args)?;
                }
            }
        }
    }
    match effect.tick {
        Some(tick) if !turn.outbox.stop => vm.run(turn, tick, Some(dt)),
        _ => Ok(()),
    }
}
