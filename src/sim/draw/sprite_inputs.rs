//! Writes what a shader reads of each sprite, in one launch for all the instances of an emitter.

use super::subject::Subject;
use crate::{
    Frame, ShaderInput,
    backend::{CpuBackend, LaunchMemory, Queue},
    sim::code::input_of,
    store::{Store, set_bits},
};

/// The instances of one emitter whose sprites have no inputs yet.
#[derive(Default)]
pub struct InputQueue {
    queue: Queue,
    /// For each segment: the place of its next input in the frame, and the part that all its inputs share.
    targets: Vec<(usize, ShaderInput)>,
    /// The place after the last segment's inputs.
    end: usize,
}

impl InputQueue {
    /// Adds an instance whose sprites start at `first`. If the waiting instances have another shader, their inputs are written.
    #[inline(never)]
    pub fn add(
        &mut self,
        subject: &Subject,
        store: &Store,
        first: usize,
        memory: &mut LaunchMemory,
        frame: &mut Frame,
    ) {
        let Subject { shown, moment, shaded_look, common, exposure, .. } = subject;
        let kernel = shaded_look.kernel(shown.emitter, moment.lag != 0.0);
        if !kernel.can_join(&self.queue) {
            self.write(store, &exposure.simulation.world.cpu, memory, frame);
        }
        kernel.enqueue(&mut self.queue, shown.instance, moment);
        self.targets.push((first, *common));
        self.end = first + store.span(shown.instance.span).alive();
    }

    pub fn write(&mut self, store: &Store, cpu: &CpuBackend, memory: &mut LaunchMemory, frame: &mut Frame) {
        if self.targets.is_empty() {
            return;
        }
        let inputs = frame.sprite_inputs.at(0..self.end);
        cpu.read(&self.queue, store, memory, |record| {
            let (next, common) = &mut self.targets[record.segment];
            for lane in set_bits(record.mask) {
                inputs[*next] = input_of(&record, lane, *common);
                *next += 1;
            }
        });
        self.queue.clear();
        self.targets.clear();
    }
}
