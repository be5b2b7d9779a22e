//! One emitter of one instance.

use glam::Vec2;

use super::{
    beam::Strands,
    births::{Asked, Plan},
    cruise::Flow,
    step::Step,
    trails::Trails,
};
use crate::{
    Diagnostic, Mask,
    compile::{Names, Rule},
    effect::{Coast, Drag, Emitter, Key, Origin},
    ir::column,
    simd::{Clock, LANES, Machine, Pool, Scratch, set_bits},
};

/// Four cache lines, of which drawing sprites reads the first three.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Emission {
    /// For a beam, its nodes.
    pub pool: Pool,
    /// As of the last step.
    pub intensity: f32,
    pub layer: i32,
    /// Set while the pool coasts. It starts to only when it is empty, and stops when the forces change.
    pub coast: Option<Coast>,
    /// While it coasts: the drag that suits every particle since it was last empty, if all were ordinary.
    pub ordinary: Option<Drag>,
    /// Whether the ribbon's next birth starts another piece, whether this step has a rate, and the current piece.
    pub torn: bool,
    pub flows: bool,
    pub piece: u32,
    /// While it coasts: a step before which none dies.
    pub next_death: u32,
    /// Births of this step that are still in the emitter's litter.
    pub expected: u32,
    pub next_id: u64,
    /// How much the totals of `rate` and of `rate_over_distance` must grow before their next births.
    pub due: [f64; 2],
    pub flow: Flow,
    /// The host's, in place of the emitter's shape.
    pub mask: Option<Mask>,
    pub trails: Option<Box<Trails>>,
    pub strands: Option<Box<Strands>>,
}

/// Copies of a step's dead, for `on_death`: those from before the step, and those born in it.
#[derive(Default)]
pub struct Morgue {
    old: Pool,
    young: Pool,
    /// A bit for each newborn that `spawn` killed.
    stillborn: Vec<u16>,
}

impl Morgue {
    /// Keeps the newborns that `spawn` killed as they are, because a pass changes the dead along with the living.
    fn set_aside(&mut self, nursery: &Pool, dying: &[u16]) {
        dying[nursery.groups()].clone_into(&mut self.stillborn);
        self.young.gather(nursery, &self.stillborn);
    }

    /// Returns them to their places, and adds them to `dying`, so that the dead are in birth order.
    fn put_back(&self, nursery: &mut Pool, dying: &mut [u16], others_died: bool) {
        let places = self
            .stillborn
            .iter()
            .enumerate()
            .flat_map(|(group, &bits)| set_bits(bits).map(move |lane| group * LANES + lane));
        for (from, at) in places.enumerate() {
            (0..nursery.columns()).for_each(|column| nursery.set(column, at, self.young.get(column, from)));
            // They have not aged in this step.
            nursery.set(column::BORN, at, f32::from_bits(nursery.get(column::BORN, at).to_bits().wrapping_add(1)));
        }
        dying
            .iter_mut()
            .zip(&self.stillborn)
            .for_each(|(dying, bits)| *dying = bits | if others_died { *dying } else { 0 });
    }
}

impl Emission {
    pub fn new((names, emitter): (&Names, &Emitter)) -> Self {
        Self { pool: Pool::new(names.columns()), layer: emitter.keys.one(Key::Layer) as i32, ..Self::default() }
    }

    /// Makes it as new, but for its layer and what the host gave it.
    pub fn clear(&mut self) {
        *self =
            Self { pool: Pool::new(self.pool.columns()), layer: self.layer, mask: self.mask.take(), ..Self::default() };
    }

    /// What it counts towards the runtime's limit.
    #[inline]
    pub fn load(&self) -> usize {
        let points = self.strands.as_ref().map_or(0, |strands| strands.points.places());
        self.pool.alive() + self.expected as usize + points + self.trails.as_ref().map_or(0, |trails| trails.points())
    }

    /// The particles, or a beam's points.
    #[inline]
    pub fn drawn(&self) -> &Pool {
        self.strands.as_ref().map_or(&self.pool, |strands| &strands.points)
    }

    /// Notes the longest [`SPAN`](column::SPAN) of newborns that are about to join a coasting pool.
    #[inline]
    pub(super) fn admit(&mut self, span: f32, step: f64) {
        let so_far = if self.pool.alive() == 0 { Some(Drag::None) } else { self.ordinary };
        // The shortest flash is drawn for a step.
        let drag = Drag::suiting(self.coast.unwrap_or_default().drag, span + step as f32);
        self.ordinary = so_far.filter(|_| span < f32::INFINITY).map(|so_far| so_far.max(drag));
    }

    /// Brings a coasting pool up to `clock`, to be stepped from there.
    #[cold]
    pub fn stop_coasting(&mut self, clock: Clock, machine: &Machine, scratch: &mut Scratch) {
        if let Some(coast) = self.coast.take() {
            coast.settle(&mut self.pool, clock, machine, scratch);
        }
    }

    pub fn end_the_endless(&mut self) {
        if self.strands.is_some() {
            return self.clear();
        }
        if self.pool.shared(column::LIFETIME).is_none_or(f32::is_infinite) {
            for at in 0..self.pool.places() {
                if self.pool.get(column::LIFETIME, at) == f32::INFINITY {
                    self.pool.kill(at);
                }
            }
        }
    }

    #[inline]
    pub fn step(
        &mut self,
        step: &mut Step,
        asked: &Asked,
        plan: &mut Plan,
        pools: (&mut Pool, &mut Morgue),
    ) -> Result<(), Diagnostic> {
        let first_request = step.turn.outbox.births.len();
        step.read_keys()?;
        let keys = &step.running.keys;
        (self.intensity, self.layer) = (keys.one(Key::Intensity) as f32, keys.one(Key::Layer) as i32);
        match step.emitter.beam {
            Some(beam) => self.step_beam(step, beam, pools.0, first_request)?,
            None => self.step_particles(step, asked, plan, pools)?,
        }
        if step.turn.outbox.births.len() > first_request {
            convert_places(step, first_request);
        }
        step.running.counts.dropped =
            step.running.counts.dropped.saturating_add(std::mem::take(&mut step.turn.outbox.lost_births));
        Ok(())
    }

    /// Takes out the coasting particles whose last step is `now`. Gives how many there were.
    #[inline]
    pub(super) fn expire(&mut self, now: u32, machine: &Machine, scratch: &mut Scratch) -> usize {
        scratch.reserve(self.pool.groups().end);
        let (died, next) = self.pool.expire(now, &mut scratch.dying, machine);
        self.next_death = next;
        died
    }

    #[inline]
    fn step_particles(
        &mut self,
        step: &mut Step,
        asked: &Asked,
        plan: &mut Plan,
        (nursery, morgue): (&mut Pool, &mut Morgue),
    ) -> Result<(), Diagnostic> {
        let (before, mourns) = (self.load(), step.emitter.rule(Rule::OnDeath).is_some());
        let (coast, machine) = (step.coast(), &step.world.machine);
        if coast != self.coast && self.pool.alive() == 0 {
            self.pool.reset(step.columns());
            self.coast = coast;
        } else if coast != self.coast && self.coast.is_some() {
            step.excused(before, |step| self.stop_coasting(step.start(), machine, step.scratch));
        }
        let mut born = self.plan(step, asked, plan);
        if born > 0 && self.coast.is_some() && self.defer(step, plan, born) {
            born = 0;
        }
        let mut stillborn = 0;
        if born > 0 {
            step.excused(born, |step| self.conceive(step, asked, plan, nursery))?;
            stillborn = step.rule(Rule::Spawn, nursery, step.start())?;
            if mourns && stillborn > 0 {
                morgue.set_aside(nursery, &step.scratch.dying);
            }
            if self.coast.is_some() && nursery.can_coast(machine) {
                let span = step.excused(born, |step| nursery.launch(step.world.step, machine));
                self.admit(span, step.world.step);
            } else if self.coast.is_some() {
                step.excused(before, |step| self.stop_coasting(step.start(), machine, step.scratch));
            }
        }
        let mut died = [0; 2];
        died[0] = match self.coast {
            Some(_) if step.end().now < self.next_death => 0,
            Some(_) => self.expire(step.end().now, machine, step.scratch),
            None => step.advance(&mut self.pool, false)?,
        };
        if mourns && died[0] > 0 {
            morgue.old.gather(&self.pool, &step.scratch.dying[self.pool.groups()]);
            self.coast.inspect(|coast| coast.settle(&mut morgue.old, step.end(), machine, step.scratch));
        }
        if born > 0 {
            died[1] = if self.coast.is_some() { 0 } else { step.advance(nursery, true)? };
            if mourns && stillborn > 0 {
                morgue.put_back(nursery, &mut step.scratch.dying, died[1] > 0);
            }
            died[1] += stillborn;
            if mourns && died[1] > 0 {
                morgue.young.gather(nursery, &step.scratch.dying[nursery.groups()]);
            }
            step.excused(born, |_| self.pool.append(nursery, machine));
            self.next_death = 0;
        }
        for (pool, _) in [&mut morgue.old, &mut morgue.young].into_iter().zip(died).filter(|dead| mourns && dead.1 > 0)
        {
            step.rule(Rule::OnDeath, pool, step.end())?;
        }
        self.pool.tidy(machine);
        if let Some(trail) = &step.emitter.trail {
            let room = (step.room() + before).saturating_sub(self.load());
            self.trails.get_or_insert_default().record(step, trail, &self.pool, room);
        }
        Ok(())
    }
}

/// Puts the places of this emitter's new requests in the spaces of the emitters that they are for.
fn convert_places(step: &mut Step, first: usize) {
    let (pose, local) = (step.track.to, step.emitter.local);
    for births in &mut step.turn.outbox.births[first..] {
        if let Origin::Particle([x, y, ..]) = &mut births.origin
            && step.effect.emitters[births.emitter].local != local
        {
            let place = Vec2::new(*x, *y).as_dvec2();
            [*x, *y] = (if local { pose.to_world(place) } else { pose.to_local(place) }).as_vec2().into();
        }
    }
}
