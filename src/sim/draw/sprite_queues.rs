//! The sprites that have their places in a frame, and wait to be packed there. Each emitter packs the sprites of all its
//! instances at once.

use slotmap::{DefaultKey, SecondaryMap};

use super::sprite_inputs::InputQueue;
use crate::{
    Frame,
    backend::{LaunchMemory, PackMemory, Queue},
    effect::look::Moment,
    sim::{
        code::Looks,
        particles::Drawn,
        state::{Shown, World},
        step::Simulation,
    },
};

/// An emitter's sprites at the end of a step, and its sprites at a moment before that end.
type EmitterQueues = [(Queue, InputQueue); 2];

#[derive(Default)]
pub struct SpriteQueues {
    /// By effect and emitter.
    all: SecondaryMap<DefaultKey, Vec<EmitterQueues>>,
    /// Where the queues that have sprites are.
    waiting: Vec<(DefaultKey, usize, usize)>,
    packing: PackMemory,
}

/// The queues of one effect.
pub struct EffectQueues<'a> {
    effect: DefaultKey,
    emitters: &'a mut [EmitterQueues],
    waiting: &'a mut Vec<(DefaultKey, usize, usize)>,
}

impl SpriteQueues {
    pub fn begin_frame(&mut self, simulation: &Simulation) {
        for (key, loaded) in &simulation.effects {
            if let Some(queues) = self.all.entry(key) {
                queues.or_default().resize_with(loaded.emitters.len(), Default::default);
            }
        }
    }

    #[inline(always)]
    pub fn of(&mut self, effect: DefaultKey) -> EffectQueues<'_> {
        EffectQueues { effect, emitters: &mut self.all[effect], waiting: &mut self.waiting }
    }

    /// Writes the sprites and their inputs, and empties the queues.
    pub fn pack(&mut self, simulation: &Simulation, memory: &mut LaunchMemory, frame: &mut Frame) {
        let store = |effect, index: usize| match simulation.effects[effect].emitters[index].particles.drawn() {
            Drawn::Particles(store) | Drawn::Points(store) => store,
            Drawn::OnGpu(..) => unreachable!("sprites on the GPU are queued there"),
        };
        let queues = self
            .waiting
            .iter()
            .map(|&(effect, index, which)| (&self.all[effect][index][which].0, store(effect, index)));
        simulation.world.cpu.pack(queues, &mut self.packing, frame.sprites_mut());
        for (effect, index, which) in self.waiting.drain(..) {
            let (queue, inputs) = &mut self.all[effect][index][which];
            queue.clear();
            inputs.write(store(effect, index), &simulation.world.cpu, memory, frame);
        }
    }
}

impl EffectQueues<'_> {
    /// Queues an instance's sprites of the emitter of some number, whose places start at `first`. Gives the queue for their inputs.
    #[inline(always)]
    pub fn add(
        &mut self,
        (index, looks): (usize, &Looks),
        (shown, moment): (Shown, &Moment),
        first: usize,
        world: &World,
    ) -> &mut InputQueue {
        let is_blended = moment.lag != 0.0;
        let (queue, inputs) = &mut self.emitters[index][usize::from(is_blended)];
        let segment = looks.drawn(shown.emitter, world, is_blended).enqueue(queue, shown.instance, moment);
        queue.set_first_sprite(segment, first);
        if segment == 0 {
            self.waiting.push((self.effect, index, is_blended.into()));
        }
        inputs
    }
}
