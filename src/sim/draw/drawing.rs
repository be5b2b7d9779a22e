//! Writes a frame, item by item in the drawing order.

use std::ops::Range;

use glam::Vec2;

use super::{
    arranged::{Arranger, StagedSprites},
    fill::{Burden, FillLimiter},
    held::{HeldItem, HeldPictures},
    order::{Framing, Item, Ordering, Role},
    preloads::list_preloads,
    sprite_order::{Reordering, SpriteSorter},
    sprite_queues::SpriteQueues,
    strip_items::StripItems,
    subject::{Exposure, Reader, Subject, lag_of, material_of},
    turns::Turns,
    uniforms::UniformWriter,
};
use crate::{
    Blend, Filter, Frame, Geometry, ShaderInput, Sprite,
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
    queues: SpriteQueues,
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
    fn add_held(
        &mut self,
        exposure: &Exposure,
        (number, item): (usize, &Item),
        turn: (usize, bool),
        frame: &mut Frame,
    ) -> Option<()> {
        let Exposure { simulation, framing, lag } = *exposure;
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

        self.fill.begin_run(item.effect, item.emitter, burden, frame);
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
        self.queues.begin_frame(simulation);
        self.turns.begin_frame();
        let (items, mut number) = (std::mem::take(&mut self.ordering.items), 0);
        while let Some(item) = items.get(number) {
            let turn = self.turns.next(item.canvas);
            if item.is_plain && !framing.is_holding {
                number += self.add_plain(exposure, &items[number..], turn, frame);
            } else {
                self.add_item(exposure, (number, item), (turn, false), frame);
                number += 1;
            }
        }
        for next in 0..self.turns.deferred.len() {
            let (number, turn) = self.turns.deferred[next];
            self.add_item(exposure, (number, &items[number]), (turn, true), frame);
        }
        self.ordering.items = items;
        self.strips.copy(&world.cpu.threads, frame);
    }

    /// Adds items for as long as they are [plain](Item::is_plain) and of one effect. Gives how many it has added.
    #[inline(never)]
    fn add_plain(&mut self, exposure: &Exposure, items: &[Item], turn: usize, frame: &mut Frame) -> usize {
        let (Exposure { simulation, lag, .. }, effect) = (*exposure, items[0].effect);
        let (loaded, mut queues) = (&simulation.effects[effect], self.queues.of(effect));
        for (count, item) in items.iter().enumerate() {
            if !item.is_plain || item.effect != effect {
                return count;
            }
            let (instance, index) = (&simulation.instances[item.instance as usize], item.emitter as usize);
            let (shown, looks) = (loaded.shown(instance, index), &loaded.emitters[index].code.looks);
            let item = Item { part: Part::Particles, role: Role::Whole, canvas: CanvasRole::None, ..*item };
            self.fill.begin_run(effect, item.emitter, Burden::PLAIN, frame);
            let first = frame.add_sprites(item.count as usize, &Material { turn, ..material_of(shown, &item) });
            let moment = shown.moment(lag_of(instance, simulation, lag), simulation.world.units);
            queues.add((index, looks), (shown, &moment), first, &simulation.world);
        }
        items.len()
    }

    /// Adds the item of some number to the frame, in a turn. An item that is deferred has been given its turn already.
    #[inline(never)]
    fn add_item(
        &mut self,
        exposure: &Exposure,
        (number, item): (usize, &Item),
        (turn, is_deferred): (usize, bool),
        frame: &mut Frame,
    ) {
        let Exposure { simulation, framing, .. } = *exposure;
        let world = &simulation.world;
        if item.held > 0 {
            self.add_held(exposure, (number, item), (turn, is_deferred), frame);
            return;
        }
        let mut subject = Subject::new(exposure, item);
        let Subject { run, shown: shown @ Shown { instance, emitter, .. }, .. } = subject;
        subject.material.turn = turn;
        let mut burden = Burden::PLAIN;
        if subject.has_shader() {
            let Some(bound) = run.code.pixels_of(instance.span, item.part) else { return };
            let reads_scene = bound.shading.shader.reads_scene();
            if reads_scene && !is_deferred {
                let Some(turn) = self.turns.for_scene(number, framing.has_scene) else { return };
                subject.material.turn = turn;
            }
            let (captured, Moment { lag, fade, .. }) = (&bound.captured, subject.moment);
            let inputs = (&shown.fields(lag, world), &instance.params[..]);
            let Some(row) = self.uniforms.add(captured, inputs, fade, frame) else { return };
            (subject.shaded_look, subject.common) = (&captured.program.look, row);
            subject.material.shading = Some(&bound.shading);
            subject.material.scene_reach = reads_scene.then(|| self.uniforms.scene_reach(captured));
            burden = Burden::of_shader(captured.program.cost, row.uniforms);
            if let Some(canvas) = emitter.canvas {
                FillLimiter::limit_canvas(burden, simulation, frame);
                return frame.add_canvas(&subject.material, row, canvas.cell, world.units.flip);
            }
        }
        self.fill.begin_run(item.effect, item.emitter, burden, frame);
        if item.part == Part::Trails || emitter.ribbon {
            return self.strips.add(number, &subject, frame);
        }
        if subject.needs_arranging() {
            return self.arranger.add(&subject, &mut self.reader, &mut self.staged, frame);
        }
        let (index, count, is_shaded) =
            (item.emitter as usize, item.count as usize, subject.material.shading.is_some());
        let (Drawn::Particles(store) | Drawn::Points(store)) = run.particles.drawn() else {
            let Subject { ref moment, material, shaded_look, common, .. } = subject;
            let (looks, shading) = (&run.code.looks, is_shaded.then_some((shaded_look, common)));
            let allowance =
                if framing.is_measuring { f32::INFINITY } else { self.fill.allowance(simulation, instance.effect) };
            let fill = GpuFill { screen: self.fill.screen, weight: burden.weight, allowance };
            let sprites = GpuSprites { shown, emitter: index, moment, count, looks, shading, fill };
            return self.on_gpu.add(sprites, material, world, frame);
        };
        let (first, mut queues) = (frame.add_sprites(count, &subject.material), self.queues.of(item.effect));
        let inputs = queues.add((index, &run.code.looks), (shown, &subject.moment), first, world);
        if is_shaded {
            inputs.add(&subject, store, first, &mut self.reader.launch, frame);
        }
        if emitter.look.order != Order::Newest {
            let Look { order, pivot, .. } = emitter.look;
            self.sorter.waiting.push(Reordering { places: first..first + count, order, pivot, is_shaded });
        }
    }

    fn pack_sprites(&mut self, simulation: &Simulation, frame: &mut Frame) {
        let particles = |effect, index: usize| &simulation.effects[effect].emitters[index].particles;
        self.queues.pack(simulation, &mut self.reader.launch, frame);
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
