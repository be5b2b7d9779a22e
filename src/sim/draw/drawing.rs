//! Writes a frame. Sprites are one more queue: each emitter packs the sprites of all its instances at once, straight to
//! their places in the drawing order.

use std::ops::Range;

use glam::Vec2;
use slotmap::{DefaultKey, SecondaryMap};

use super::{
    arranged::{Arranger, StagedSprites},
    fill::{Burden, FillLimiter},
    held::{HeldItem, HeldPictures},
    order::{Framing, Item, Ordering},
    preloads::list_preloads,
    sprite_inputs::InputQueue,
    sprite_order::{Reordering, SpriteSorter},
    strip_items::StripItems,
    subject::{Exposure, Reader, Subject, lag_of},
    turns::Turns,
    uniforms::UniformWriter,
};
use crate::{
    Blend, Filter, Frame, Geometry, ShaderInput, Sprite,
    backend::{PackMemory, Queue},
    effect::{Look, Order, Part, look::Moment},
    frame::{CanvasRole, Material, Screen},
    level::Rect,
    sim::{
        particles::{Drawn, GpuDrawing, GpuFill, GpuSprites},
        state::Shown,
        step::Simulation,
    },
};

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Drawing {
    ordering: Ordering,
    turns: Turns,
    /// By effect and emitter: the sprites at the end of a step, and those at a moment before it.
    queues: SecondaryMap<DefaultKey, Vec<[(Queue, InputQueue); 2]>>,
    /// Where the queues that have sprites are.
    waiting: Vec<(DefaultKey, usize, usize)>,
    packing: PackMemory,
    reader: Reader,
    uniforms: UniformWriter,
    on_gpu: GpuDrawing,
    sorter: SpriteSorter,
    arranger: Arranger,
    staged: StagedSprites,
    /// Unlike the rest, these last from frame to frame.
    pub held: HeldPictures,
    fill: FillLimiter,
    strips: StripItems,
    /// A frame that is written only to find its extent.
    measured: Frame,
}

impl Drawing {
    /// `lag` is the share of the last step to go back by, for instances that took it.
    pub fn draw(&mut self, simulation: &Simulation, framing: Framing, lag: f32, frame: &mut Frame) {
        self.hold_pictures(simulation);
        self.ordering.take_visible(simulation, framing, &self.held, lag);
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

    /// Takes the pictures that are due, of the effects that have a `frame_rate`. It must follow each step.
    pub fn hold_pictures(&mut self, simulation: &Simulation) {
        let mut held = std::mem::take(&mut self.held);
        held.update(simulation, |instances, lag| {
            let framing = Framing { has_scene: true, is_measuring: true, is_holding: true, ..Framing::default() };
            let (exposure, holder) = (&Exposure { simulation, framing, lag }, instances.start);
            self.ordering.take_some(simulation, instances);
            self.ordering.items.clone().into_iter().filter_map(|item| self.hold(exposure, item, holder)).collect()
        });
        self.held = held;
    }

    /// Writes one item to a frame of its own. `holder` is the number of the instance whose picture it is part of.
    fn hold(&mut self, exposure: &Exposure, item: Item, holder: usize) -> Option<HeldItem> {
        let mut frame = Frame::new();
        self.ordering.items.splice(.., [item]);
        frame.refill(true, |frame| {
            self.add_batches(exposure, frame);
            self.pack_sprites(exposure.simulation, frame);
        });
        let batch = frame.batches().first().or(frame.canvases.first().map(|canvas| &canvas.batch))?.clone();
        let Subject { run, shown: shown @ Shown { instance, emitter, .. }, moment, .. } = Subject::new(exposure, &item);
        let bound = batch.shading.as_ref().and(run.code.pixels_of(instance.span, item.part));
        let fields = shown.fields(moment.lag, &exposure.simulation.world);
        let is_attached = instance.family.link.as_ref().is_some_and(|link| link.attachment.is_some());
        Some(HeldItem {
            item: Item { layer: item.layer.saturating_sub(instance.controls.layer_offset), ..item },
            row: bound.map(|bound| (bound.captured.clone(), fields, instance.params.clone())),
            follows_instance: emitter.local && (item.instance as usize == holder || is_attached),
            batch,
            frame,
        })
    }

    /// Copies an item from the picture that is held of its instance.
    #[inline(never)]
    fn add_held(&mut self, exposure: &Exposure, number: usize, turn: (usize, bool), frame: &mut Frame) -> Option<()> {
        let Exposure { simulation, framing, lag } = *exposure;
        let item = &self.ordering.items[number];
        let (instance, units) = (&simulation.instances[item.instance as usize], simulation.world.units);
        let picture = self.held.of(instance, simulation, lag)?;
        let HeldItem { batch, frame: held, row, follows_instance, .. } = &picture.items[item.held as usize - 1];
        let (mut turn, is_deferred) = turn;
        if batch.scene_reach.is_some() && !is_deferred {
            turn = self.turns.for_scene(number, framing.has_scene)?;
        }
        let (mut burden, mut uniforms) = (Burden::PLAIN, 0.0);
        if let Some((captured, fields, params)) = row {
            uniforms = self.uniforms.add(captured, (fields, params), 1.0, frame)?.uniforms;
            burden = Burden::of_shader(captured.program.cost, uniforms);
        }
        let drawn_alone = instance.controls.drawn_alone;
        let material =
            &Material { layer: item.layer, instance: drawn_alone, turn, canvas: item.canvas, ..batch.material() };
        if let Some(canvas) = held.canvases.first() {
            FillLimiter::limit_canvas(burden, simulation, frame);
            frame.add_canvas(material, ShaderInput { uniforms, ..canvas.input }, canvas.cell, canvas.down);
            return Some(());
        }

        self.fill.begin_run(item.effect, item.emitter as usize, burden, frame);
        let travel = (instance.pose(lag_of(instance, simulation, lag)).position - picture.position) * units.axes();
        let moved =
            |place: [f32; 2]| if *follows_instance { (Vec2::from(place) + travel.as_vec2()).into() } else { place };
        if let Geometry::Strips(_) = batch.geometry {
            let start = frame.strips.end();
            let (vertices, inputs) = frame.strips.append(&held.strips, row.is_some())?;
            vertices.iter_mut().for_each(|vertex| vertex.position = moved(vertex.position));
            inputs.iter_mut().for_each(|input| input.uniforms = uniforms);
            frame.add_strips_since(start, material);
        } else {
            let sprites = held.sprites().iter().map(|sprite| Sprite { position: moved(sprite.position), ..*sprite });
            let places = self.staged.add(sprites, material, frame);
            let inputs = frame.sprite_inputs.at(if row.is_some() { places } else { 0..0 });
            inputs
                .iter_mut()
                .zip(held.sprite_inputs())
                .for_each(|(input, held)| *input = ShaderInput { uniforms, ..*held });
        }
        Some(())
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
        let count = self.ordering.items.len();
        self.turns.begin_frame();
        for next in 0.. {
            let (number, turn, is_deferred) = match next < count {
                true => (next, self.turns.next(self.ordering.items[next].canvas), false),
                false if let Some(&(number, turn)) = self.turns.deferred.get(next - count) => (number, turn, true),
                false => break,
            };
            let item = &self.ordering.items[number];
            if item.held > 0 {
                self.add_held(exposure, number, (turn, is_deferred), frame);
                continue;
            }
            let mut subject = Subject::new(exposure, item);
            let Subject { run, shown: shown @ Shown { instance, emitter, .. }, .. } = subject;
            let (index, alive) = (item.emitter as usize, item.count as usize);
            subject.material.turn = turn;
            let mut burden = Burden::PLAIN;
            if subject.has_shader() {
                let Some(bound) = run.code.pixels_of(instance.span, item.part) else { continue };
                let reads_scene = bound.shading.shader.reads_scene();
                if reads_scene && !is_deferred {
                    let Some(turn) = self.turns.for_scene(number, framing.has_scene) else { continue };
                    subject.material.turn = turn;
                }
                let (captured, Moment { lag, fade, .. }) = (&bound.captured, subject.moment);
                let inputs = (&shown.fields(lag, world), &instance.params[..]);
                let Some(row) = self.uniforms.add(captured, inputs, fade, frame) else { continue };
                (subject.shaded_look, subject.common) = (&captured.program.look, row);
                subject.material.shading = Some(&bound.shading);
                subject.material.scene_reach = reads_scene.then(|| self.uniforms.scene_reach(captured));
                burden = Burden::of_shader(captured.program.cost, row.uniforms);
                if let Some(canvas) = emitter.canvas {
                    FillLimiter::limit_canvas(burden, simulation, frame);
                    frame.add_canvas(&{ subject.material }, row, canvas.cell, world.units.flip);
                    continue;
                }
            }
            self.fill.begin_run(item.effect, index, burden, frame);
            if item.part == Part::Trails || emitter.ribbon {
                self.strips.add(number, &{ subject }, frame);
                continue;
            }
            if subject.needs_arranging() {
                self.arranger.add(&{ subject }, &mut self.reader, &mut self.staged, frame);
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
            let (queue, inputs) = &mut self.queues[item.effect][index][usize::from(is_blended)];
            let segment = looks.drawn(emitter, world, is_blended).enqueue(queue, instance, &moment);
            if segment == 0 {
                self.waiting.push((item.effect, index, is_blended.into()));
            }
            let first = frame.add_sprites(alive, &material);
            queue.set_first_sprite(segment, first);
            if is_shaded {
                inputs.add(&{ subject }, store, first, &mut self.reader.launch, frame);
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
        let store = |effect, index| match particles(effect, index).drawn() {
            Drawn::Particles(store) | Drawn::Points(store) => store,
            Drawn::OnGpu(..) => unreachable!("sprites on the GPU are queued there"),
        };
        let queues = self
            .waiting
            .iter()
            .map(|&(effect, index, which)| (&self.queues[effect][index][which].0, store(effect, index)));
        simulation.world.cpu.pack(queues, &mut self.packing, frame.sprites_mut());
        for (effect, index, which) in self.waiting.drain(..) {
            let (queue, inputs) = &mut self.queues[effect][index][which];
            queue.clear();
            inputs.write(store(effect, index), &simulation.world.cpu, &mut self.reader.launch, frame);
        }
        self.staged.write(frame);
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
            canvas: CanvasRole::None,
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
