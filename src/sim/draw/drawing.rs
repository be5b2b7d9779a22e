//! Writes a frame. Sprites are one more queue: each emitter packs the sprites of all its instances at once, straight to
//! their places in the drawing order.

use std::ops::Range;

use slotmap::{DefaultKey, SecondaryMap};

use super::{
    fill::{Burden, FillLimiter},
    order::{Framing, Ordering},
    preloads::list_preloads,
    sprite_order::{Reordering, SpriteSorter},
    strip_items::StripItems,
    subject::{Exposure, Reader, Subject},
    uniforms::UniformWriter,
};
use crate::{
    Blend, Filter, Frame, Sprite,
    backend::{PackMemory, Queue},
    effect::{Look, Order, Part},
    frame::{Material, Screen},
    level::Rect,
    sim::{
        code::input_of,
        particles::{Drawn, GpuDrawing, GpuFill, GpuSprites},
        state::Shown,
        step::Simulation,
    },
};

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Drawing {
    ordering: Ordering,
    /// The numbers of the items that read the scene, with their turns. They are written last for a host that has no scene.
    deferred: Vec<(usize, usize)>,
    /// By effect and emitter: the sprites at the end of a step, and those at a moment before it.
    queues: SecondaryMap<DefaultKey, Vec<[Queue; 2]>>,
    /// Where the queues that have sprites are.
    waiting: Vec<(DefaultKey, usize, usize)>,
    packing: PackMemory,
    reader: Reader,
    uniforms: UniformWriter,
    on_gpu: GpuDrawing,
    sorter: SpriteSorter,
    fill: FillLimiter,
    strips: StripItems,
    /// A frame that is written only to find its extent.
    measured: Frame,
}

impl Drawing {
    /// `lag` is the share of the last step to go back by, for instances that took it.
    pub fn draw(&mut self, simulation: &Simulation, framing: Framing, lag: f32, frame: &mut Frame) {
        self.ordering.take_visible(simulation, framing);
        frame.script_pixel = simulation.world.units.axes().x as f32;
        list_preloads(simulation, frame);
        frame.refill(framing.has_scene, |frame| {
            let backdrops = add_backdrops(simulation, frame);
            self.add_batches(&Exposure { simulation, framing, lag }, frame);
            self.pack_sprites(simulation, frame);
            backdrops.enumerate().for_each(|(place, backdrop)| frame.sprites_mut()[place] = backdrop);
            self.fill.limit(simulation, frame);
            framing.seen().into_iter().for_each(|view| frame.cull_sprites(view));
        });
    }

    /// What some instances cover, in the host's units, whether or not they are visible.
    pub fn extent(&mut self, simulation: &Simulation, instances: Range<usize>, lag: f32) -> Rect {
        self.ordering.take_some(simulation, instances);
        let mut frame = std::mem::take(&mut self.measured);
        frame.refill(true, |frame| {
            let framing = Framing { has_scene: true, is_measuring: true, ..Framing::default() };
            self.add_batches(&Exposure { simulation, framing, lag }, frame);
            self.pack_sprites(simulation, frame);
        });
        self.measured = frame;
        GpuDrawing::extent(&self.measured, &simulation.world, self.measured.extent())
    }

    /// Goes through the order. Strips are written, and sprites are given their places and queued.
    fn add_batches(&mut self, exposure: &Exposure, frame: &mut Frame) {
        let Exposure { simulation, framing, .. } = *exposure;
        let world = &simulation.world;
        self.uniforms.begin_frame();
        self.fill.begin_frame(Screen::new(framing.view, world.units.axes().x as f32));
        self.strips.draw_ahead(exposure, &self.ordering.items);
        for (key, loaded) in &simulation.effects {
            if let Some(queues) = self.queues.entry(key) {
                queues.or_default().resize_with(loaded.emitters.len(), Default::default);
            }
        }
        let (mut turn, count) = (0, self.ordering.items.len());
        self.deferred.clear();
        for number in 0.. {
            let (item, deferred_turn) = match number < count {
                true => (&self.ordering.items[number], None),
                false if let Some(&(place, turn)) = self.deferred.get(number - count) => {
                    (&self.ordering.items[place], Some(turn))
                }
                false => break,
            };
            let mut subject = Subject::new(exposure, item);
            let Subject { run, shown: shown @ Shown { instance, emitter, .. }, .. } = subject;
            let (index, alive) = (item.emitter as usize, item.count as usize);
            subject.material.turn = deferred_turn.unwrap_or(turn);
            let mut burden = Burden::PLAIN;
            if subject.has_shader() {
                let Some(bound) = run.code.pixels_of(instance.span, item.part) else { continue };
                let reads_scene = bound.shading.shader.reads_scene();
                if reads_scene && deferred_turn.is_none() {
                    (subject.material.turn, turn) = (turn + 1, turn + 2);
                    if !framing.has_scene {
                        self.deferred.push((number, subject.material.turn));
                        continue;
                    }
                }
                let captured = &bound.captured;
                let Some(row) = self.uniforms.add(captured, shown, &{ subject.moment }, world, frame) else { continue };
                (subject.shaded_look, subject.common) = (&captured.program.look, row);
                subject.material.shading = Some(&bound.shading);
                subject.material.scene_reach = reads_scene.then(|| self.uniforms.scene_reach(captured));
                burden = Burden::of_shader(captured.program.cost, row.uniforms);
            }
            self.fill.begin_run(item.effect, index, burden, frame);
            if item.part == Part::Trails || emitter.ribbon {
                self.strips.add(number, &{ subject }, frame);
                continue;
            }
            let Subject { moment, material, shaded_look, common, .. } = subject;
            let (looks, is_shaded) = (&run.code.looks, material.shading.is_some());
            let (Drawn::Particles(store) | Drawn::Points(store)) = run.particles.drawn() else {
                let shading = is_shaded.then_some((shaded_look, common));
                let allowance =
                    if framing.is_measuring { f32::INFINITY } else { self.fill.allowance(simulation, instance.effect) };
                let fill = GpuFill { screen: self.fill.screen, weight: burden.weight, allowance };
                let sprites =
                    GpuSprites { shown, emitter: index, moment: &{ moment }, count: alive, looks, shading, fill };
                self.on_gpu.add(sprites, material, world, frame);
                continue;
            };
            let is_blended = moment.lag != 0.0;
            let queue = &mut self.queues[item.effect][index][usize::from(is_blended)];
            let segment = looks.drawn(emitter, world, is_blended).enqueue(queue, instance, &moment);
            if segment == 0 {
                self.waiting.push((item.effect, index, is_blended.into()));
            }
            let first = frame.add_sprites(alive, &material);
            queue.set_first_sprite(segment, first);
            if is_shaded {
                let mut inputs = frame.sprite_inputs.at(first..first + alive).iter_mut();
                { subject }.read_shaded(store, &mut self.reader, |record, lane| {
                    inputs.next().into_iter().for_each(|input| *input = input_of(record, lane, common));
                });
            }
            if emitter.look.order != Order::Newest {
                let Look { order, pivot, .. } = emitter.look;
                self.sorter.waiting.push(Reordering { places: first..first + alive, order, pivot, is_shaded });
            }
        }
        self.strips.copy(&world.cpu.threads, frame);
    }

    fn pack_sprites(&mut self, simulation: &Simulation, frame: &mut Frame) {
        let particles = |effect, index: usize| &simulation.effects[effect].emitters[index].particles;
        let queues = self.waiting.iter().map(|&(effect, index, which)| match particles(effect, index).drawn() {
            Drawn::Particles(store) | Drawn::Points(store) => (&self.queues[effect][index][which], store),
            Drawn::OnGpu(_) => unreachable!("sprites on the GPU are queued there"),
        });
        simulation.world.cpu.pack(queues, &mut self.packing, frame.sprites_mut());
        self.waiting.drain(..).for_each(|(effect, index, which)| self.queues[effect][index][which].clear());
        self.on_gpu.pack(&simulation.world, frame, particles);
        self.sorter.sort(simulation.world.units.flip as f32, frame);
    }
}

/// Adds a batch for the backdrop of each preview that is playing, and gives their sprites.
fn add_backdrops<'a>(simulation: &'a Simulation, frame: &mut Frame) -> impl Iterator<Item = Sprite> + use<'a> {
    let backdrops = simulation.effects.iter().filter_map(|(key, loaded)| {
        let image = loaded.effect.scenery.backdrop.as_ref()?;
        Some((image, simulation.instances.iter().find(|instance| instance.driven && instance.effect == key)?))
    });
    for (image, _) in backdrops.clone() {
        let material = Material {
            layer: i32::MIN,
            image,
            blend: Blend::Alpha,
            filter: Filter::Nearest,
            instance: None,
            shading: None,
            glow: 0.0,
            scene_reach: None,
            turn: 0,
        };
        frame.add_sprites(1, &material);
    }
    let axes = simulation.world.units.axes();
    backdrops.map(move |(image, instance)| Sprite {
        position: (instance.controls.bounds.centre() * axes).as_vec2().into(),
        size: (glam::UVec2::new(image.width(), image.height()).as_dvec2() * axes).as_vec2().into(),
        color: [u8::MAX; 4],
        intensity: 1.0,
        ..Sprite::default()
    })
}
