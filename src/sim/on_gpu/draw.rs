//! Queues the sprites of emitters on the GPU, and packs them there.

use slotmap::DefaultKey;

use crate::{
    Frame, ResidentSprites, ShaderInput,
    effect::{Order, look::Moment},
    frame::Material,
    gpu::{PackedSpan, PackingJob},
    sim::{looks::LookKernel, moment::Shown, simulation::Simulation},
};

/// A frame has a buffer for each of the jobs that are in use.
#[derive(Default)]
pub struct ResidentDrawing {
    jobs: Vec<Job>,
    in_use: usize,
}

#[derive(Default)]
struct Job {
    effect: DefaultKey,
    emitter: usize,
    packing: PackingJob,
}

/// One instance of one emitter.
pub struct ResidentInstance<'a> {
    pub shown: Shown<'a>,
    pub emitter: usize,
    pub moment: &'a Moment,
    /// Its places, whether or not they are live.
    pub count: usize,
    pub look: &'a LookKernel,
    /// The kernel for its shader's inputs, and what all of those share.
    pub shading: Option<(&'a LookKernel, ShaderInput)>,
    /// −1 in a y-up frame, else 1.
    pub down: f32,
}

impl ResidentDrawing {
    pub fn add(&mut self, sprites: ResidentInstance, material: Material, frame: &mut Frame) {
        let ResidentInstance { shown, emitter, moment, count, look, shading, down } = sprites;
        let effect = shown.instance.effect;
        let suits = |job: &Job| {
            (job.effect, job.emitter) == (effect, emitter)
                && shading.is_none_or(|it| it.0.can_join(&job.packing.shading))
        };
        let number = self.jobs[..self.in_use].iter().rposition(suits).unwrap_or(self.in_use);
        self.in_use = self.in_use.max(number + 1);
        self.jobs.resize_with(self.jobs.len().max(self.in_use), Job::default);
        let job = &mut self.jobs[number];
        job.effect = effect;
        job.emitter = emitter;

        let packing = &mut job.packing;
        look.enqueue(&mut packing.look, shown.instance, moment);
        shading.iter().for_each(|shading| _ = shading.0.enqueue(&mut packing.shading, shown.instance, moment));
        let common = shading.map_or(ShaderInput::default(), |shading| shading.1);
        packing.spans.push(PackedSpan {
            first_sprite: packing.sprites as u32,
            is_reversed: shown.emitter.look.order == Order::Oldest,
            fade: common.fade,
            uniforms: common.uniforms,
            down,
            pivot: shown.emitter.look.pivot.into(),
        });
        packing.is_sorted = shown.emitter.look.order == Order::Lowest;
        let range = packing.sprites as u32..(packing.sprites + count) as u32;
        frame.add_resident(ResidentSprites { buffer: number, range }, material);
        packing.sprites += count;
    }

    pub fn pack(&mut self, simulation: &Simulation, frame: &mut Frame) {
        let count = std::mem::take(&mut self.in_use);
        frame.packed.resize_with(count, Default::default);
        if count == 0 {
            return;
        }
        let gpu = &mut simulation.world.gpu();
        // A host that is paused takes no step, which would otherwise find that the device is lost.
        let is_working = gpu.failure().is_none();
        let level = &simulation.world.level.read_recursive();
        for (job, packed) in self.jobs.iter_mut().zip(frame.packed.iter_mut()) {
            match &simulation.effects[job.effect].emitters[job.emitter].resident {
                Some(resident) if is_working => resident.pool.pack(gpu, &job.packing, level, packed),
                _ => *packed = Default::default(),
            }
            job.packing.clear();
            gpu.submit_if_long();
        }
        gpu.submit();
    }
}
