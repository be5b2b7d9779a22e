//! Queues the sprites of emitters on the GPU, and packs them there.

use slotmap::DefaultKey;

use super::particles::Movable;
use crate::{
    Frame, ResidentSprites, ShaderInput,
    effect::{Order, look::Moment},
    frame::{Material, Screen},
    gpu::{PackedSpan, PackingJob},
    level::Rect,
    sim::{
        code::{Looks, ShadedLook},
        state::{Shown, World},
    },
};

/// A frame has a buffer for each of the jobs that are in use.
#[derive(Default)]
pub struct GpuDrawing {
    jobs: Vec<Job>,
    in_use: usize,
}

#[derive(Default)]
struct Job {
    effect: DefaultKey,
    emitter: usize,
    packing: PackingJob,
}

/// The sprites of one emitter of one instance.
pub struct GpuSprites<'a> {
    pub shown: Shown<'a>,
    pub emitter: usize,
    pub moment: &'a Moment,
    /// The instance's places, whether or not they are live.
    pub count: usize,
    pub looks: &'a Looks,
    /// If the sprites have a shader: what gives its inputs, and the part that all those inputs share.
    pub shading: Option<(&'a ShadedLook, ShaderInput)>,
    pub fill: GpuFill,
}

/// What holds sprites to the limit on the area that they fill.
pub struct GpuFill {
    pub screen: Screen,
    /// What their shader multiplies their area by.
    pub weight: f32,
    /// The screens that all the effect's sprites on the GPU may fill.
    pub allowance: f32,
}

impl GpuDrawing {
    pub fn add(&mut self, sprites: GpuSprites, material: Material, world: &World, frame: &mut Frame) {
        let GpuSprites { shown, emitter, moment, count, looks, shading, fill } = sprites;
        // The kernels that blend between steps serve for every moment, so that one pipeline does.
        let look = looks.drawn(shown.emitter, world, true);
        let shading = shading.map(|(look, common)| (look.kernel(shown.emitter, true), common));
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
            down: world.units.flip as f32,
            pivot: shown.emitter.look.pivot.into(),
            has_view: fill.screen.corner.is_some(),
            screen_corner: fill.screen.corner.unwrap_or_default(),
            screen_size: fill.screen.size,
            weight: fill.weight,
            allowance: fill.allowance.min(f32::MAX),
        });
        packing.is_sorted = shown.emitter.look.order == Order::Lowest;
        let range = packing.sprites as u32..(packing.sprites + count) as u32;
        frame.add_resident(ResidentSprites { buffer: number, range }, material);
        packing.sprites += count;
    }

    /// Waits for what a frame's sprites on the GPU cover, and adds that to `extent`.
    pub fn extent(frame: &Frame, world: &World, extent: Rect) -> Rect {
        frame.packed.iter().filter_map(|packed| packed.extent(&mut world.gpu())).fold(extent, Rect::union)
    }

    /// Packs all that has been added. `find` gives an emitter's particles, by its effect and its number.
    pub fn pack<'a, P: Movable + 'a>(
        &mut self,
        world: &World,
        frame: &mut Frame,
        find: impl Fn(DefaultKey, usize) -> &'a P,
    ) {
        let count = std::mem::take(&mut self.in_use);
        frame.packed.resize_with(count, Default::default);
        if count == 0 {
            return;
        }
        let gpu = &mut world.gpu();
        // A host that is paused takes no step, which would otherwise find that the device is lost.
        let is_working = gpu.failure().is_none();
        let level = &world.level.read_recursive();
        let pool_of = |job: &Job| find(job.effect, job.emitter).on_gpu().map(|on_gpu| &on_gpu.pool);
        for (number, packed) in frame.packed.iter_mut().enumerate() {
            let (earlier, [job, ..]) = self.jobs.split_at_mut(number) else { unreachable!("it is in use") };
            match pool_of(job).filter(|_| is_working) {
                Some(pool) => {
                    pool.take_over_fill(gpu, earlier.iter().rfind(|it| it.effect == job.effect).and_then(pool_of));
                    pool.pack(gpu, &job.packing, level, packed);
                }
                None => *packed = Default::default(),
            }
            job.packing.clear();
            gpu.submit_if_long();
        }
        gpu.submit();
    }
}
