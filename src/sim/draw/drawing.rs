//! Writes a frame. Sprites are one more queue: each emitter packs the sprites of all its instances at once, straight to
//! their places in the drawing order.

use std::ops::Range;

use glam::DVec2;
use slotmap::{DefaultKey, SecondaryMap};

use super::{
    fill::{Burden, FillLimiter},
    order::{Framing, Item, Ordering},
    preloads::list_preloads,
    ribbon::Ribbon,
    sprite_order::{Reordering, SpriteSorter},
    strip::{KnotExtra, Knots, Style},
    trails::{TrailDrawer, TrailLook},
    uniforms::UniformWriter,
};
use crate::{
    Blend, Filter, Frame, ShaderInput, Sprite,
    backend::{LaunchMemory, Queue, Record},
    effect::{
        Look, Order, Part,
        look::{Moment, shaded},
    },
    frame::{GLOW_REACH, Material, Screen},
    level::Rect,
    sim::{
        code::{LookKernel, ShadedLook, input_of},
        particles::{Drawn, GpuDrawing, GpuFill, GpuSprites, Trails},
        state::{Shown, World},
        step::Simulation,
    },
    store::{Store, set_bits},
};

/// A ribbon's source that has moved less than this many pixels is at rest, and the ribbon starts at its newest particle.
const LEAST_TRAVEL: f64 = 0.01;

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Drawing {
    ordering: Ordering,
    /// The items that read the scene, with their turns. They are written last for a host that has no scene.
    deferred: Vec<(Item, usize)>,
    /// By effect and emitter: the sprites at the end of a step, and those at a moment before it.
    queues: SecondaryMap<DefaultKey, Vec<[Queue; 2]>>,
    launch: LaunchMemory,
    /// Reads the particles of one instance at a time.
    read_queue: Queue,
    uniforms: UniformWriter,
    on_gpu: GpuDrawing,
    sorter: SpriteSorter,
    fill: FillLimiter,
    ribbon: Ribbon,
    trails: TrailDrawer,
    knots: Knots,
    /// A frame that is written only to find its extent.
    measured: Frame,
}

/// One emitter of one instance, as it is drawn from a store on the CPU.
struct Subject<'a> {
    world: &'a World,
    view: Option<Rect>,
    shown: Shown<'a>,
    moment: &'a Moment,
    store: &'a Store,
    /// Whether the store holds the [points](Drawn::Points) of strands.
    are_points: bool,
    /// What gives the inputs of its shader, and the part that all those inputs share.
    shaded_look: &'a ShadedLook,
    common: ShaderInput,
}

impl Drawing {
    /// `lag` is the share of the last step to go back by, for instances that took it.
    pub fn draw(&mut self, simulation: &Simulation, framing: Framing, lag: f32, frame: &mut Frame) {
        self.ordering.take_visible(simulation, framing);
        frame.script_pixel = simulation.world.units.axes().x as f32;
        list_preloads(simulation, frame);
        frame.refill(framing.has_scene, |frame| {
            let backdrops = add_backdrops(simulation, frame);
            self.add_batches(simulation, framing, lag, frame);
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
            self.add_batches(
                simulation,
                Framing { has_scene: true, is_measuring: true, ..Framing::default() },
                lag,
                frame,
            );
            self.pack_sprites(simulation, frame);
        });
        self.measured = frame;
        GpuDrawing::extent(&self.measured, &simulation.world, self.measured.extent())
    }

    /// Goes through the order. Strips are written as they come, and sprites are given their places and queued.
    fn add_batches(&mut self, simulation: &Simulation, framing: Framing, lag: f32, frame: &mut Frame) {
        let world = &simulation.world;
        let script_pixel = world.units.axes().x as f32;
        self.uniforms.begin_frame();
        self.fill.begin_frame(Screen::new(framing.view, script_pixel));
        for (key, loaded) in &simulation.effects {
            if let Some(queues) = self.queues.entry(key) {
                queues.or_default().resize_with(loaded.emitters.len(), Default::default);
            }
        }
        let (mut next, mut turn, count) = (0, 0, self.ordering.items.len());
        self.deferred.clear();
        while next < count + self.deferred.len() {
            let is_deferred = next >= count;
            let item @ Item { layer, instance, emitter, part, .. } = match is_deferred {
                true => self.deferred[next - count].0,
                false => self.ordering.items[next],
            };
            next += 1;
            let (instance, index) = (&simulation.instances[instance as usize], emitter as usize);
            let loaded = &simulation.effects[instance.effect];
            let run = &loaded.emitters[index];
            let drawn = run.particles.drawn();
            let alive = drawn.count(instance.span);
            if alive == 0 && part == Part::Particles || run.is_hidden {
                continue;
            }
            let shown = loaded.shown(instance, index);
            let (emitter, looks) = (shown.emitter, &run.code.looks);
            let lag = instance.paused.unwrap_or(if instance.last_step == world.steps { lag } else { 0.0 });
            let moment = &shown.moment(lag, world.units);
            let mut material = Material {
                layer,
                image: shown.state.texture.as_ref().map_or(&emitter.image, |texture| &texture.image),
                blend: emitter.blend,
                filter: emitter.filter,
                instance: instance.controls.drawn_alone,
                shading: None,
                glow: shown.state.glow,
                scene_reach: None,
                turn,
            };
            let (mut shaded_look, mut common) = (&looks.unshaded, ShaderInput::default());
            let mut burden = Burden::PLAIN;
            if emitter.is_shaded && emitter.shades(part) {
                let Some(bound) = run.code.pixels_of(instance.span, part) else { continue };
                let reads_scene = bound.shading.shader.reads_scene();
                if is_deferred {
                    material.turn = self.deferred[next - 1 - count].1;
                } else if reads_scene {
                    (material.turn, turn) = (turn + 1, turn + 2);
                    if !framing.has_scene {
                        self.deferred.push((item, material.turn));
                        continue;
                    }
                }
                let Some(row) = self.uniforms.add(&bound.captured, shown, moment, world, frame) else { continue };
                (shaded_look, common) = (&bound.captured.program.look, row);
                material.shading = Some(&bound.shading);
                material.scene_reach = reads_scene.then(|| self.uniforms.scene_reach(&bound.captured));
                burden = Burden::of_shader(bound.captured.program.cost, row.uniforms);
            }
            self.fill.begin_run(instance.effect, index, burden, frame);
            let (Drawn::Particles(store) | Drawn::Points(store)) = drawn else {
                let shading = material.shading.map(|_| (shaded_look, common));
                let allowance =
                    if framing.is_measuring { f32::INFINITY } else { self.fill.allowance(simulation, instance.effect) };
                let fill = GpuFill { screen: self.fill.screen, weight: burden.weight, allowance };
                let sprites = GpuSprites { shown, emitter: index, moment, count: alive, looks, shading, fill };
                self.on_gpu.add(sprites, material, world, frame);
                continue;
            };
            let are_points = matches!(drawn, Drawn::Points(_));
            let margin = if material.glow > 0.0 { GLOW_REACH * script_pixel } else { 0.0 };
            let view = framing.seen().map(|seen| seen.grown(margin.into()));
            let subject = || Subject { world, view, shown, moment, store, are_points, shaded_look, common };
            if part == Part::Trails {
                self.draw_trails(subject(), run.particles.trails_of(instance.span), material, frame);
                continue;
            }
            let is_blended = moment.lag != 0.0;
            let look = looks.drawn(emitter, world, is_blended);
            if emitter.ribbon {
                let source = shown.ribbon_source(lag, simulation.pace.is_lockstep);
                self.draw_ribbon(subject(), look, material, source, frame);
                continue;
            }
            let queue = &mut self.queues[instance.effect][index][usize::from(is_blended)];
            let segment = look.enqueue(queue, instance, moment);
            let first = frame.add_sprites(alive, material);
            queue.set_first_sprite(segment, first);
            let is_shaded = material.shading.is_some();
            if is_shaded {
                let mut inputs = frame.sprite_inputs.at(first..first + alive).iter_mut();
                self.read_shaded(&subject(), |record, lane, _| {
                    inputs.next().into_iter().for_each(|input| *input = input_of(record, lane, common));
                });
            }
            if emitter.look.order != Order::Newest {
                let Look { order, pivot, .. } = emitter.look;
                self.sorter.waiting.push(Reordering { places: first..first + alive, order, pivot, is_shaded });
            }
        }
    }

    /// Calls `visit` with what is [`shaded`] for each of an instance's particles, as a record and a lane.
    #[inline(never)]
    fn read_shaded(&mut self, subject: &Subject, mut visit: impl FnMut(&Record, usize, &mut Knots)) {
        let Subject { world, shown, moment, store, shaded_look, .. } = *subject;
        shaded_look.kernel(shown.emitter, moment.lag != 0.0).enqueue(&mut self.read_queue, shown.instance, moment);
        world.cpu.read(&self.read_queue, store, &mut self.launch, |record| {
            set_bits(record.mask).for_each(|lane| visit(&record, lane, &mut self.knots));
        });
        self.read_queue.clear();
    }

    #[inline(never)]
    fn draw_trails(&mut self, subject: Subject, trails: Option<&Trails>, material: Material, frame: &mut Frame) {
        let Subject { world, shown, moment, common, .. } = subject;
        let Some((trail, trails)) = shown.emitter.trail.as_ref().zip(trails) else { return };
        let style = subject.style(Material { image: &trail.image, ..material });
        let look = TrailLook { trail: &trail.for_instance(&shown.instance.params), moment: *moment, style, common };
        world.cpu.vectorize(
            #[inline(always)]
            || self.trails.draw(trails, &look, &mut self.knots, frame),
        );
    }

    #[inline(never)]
    fn draw_ribbon(
        &mut self,
        subject: Subject,
        look: &LookKernel,
        material: Material,
        source: Option<(DVec2, f64)>,
        frame: &mut Frame,
    ) {
        let Subject { world, shown, moment, store, common, are_points, .. } = subject;
        let mut style = subject.style(material);
        self.knots.reserve(store.span(shown.instance.span).alive() + 1);
        self.ribbon.clear();
        look.enqueue(&mut self.read_queue, shown.instance, moment);
        world.cpu.read(&self.read_queue, store, &mut self.launch, |record| {
            self.ribbon.add(record, are_points, &mut self.knots)
        });
        self.read_queue.clear();
        style.has_extras |= shown.emitter.look.intensity.is_some();
        if style.has_extras {
            self.knots.extras.clear();
            self.read_shaded(&subject, |record, lane, knots| {
                let intensity = record.exports[shaded::INTENSITY].floats()[lane];
                knots.extras.push(KnotExtra { input: input_of(record, lane, common), intensity });
            });
        }
        if let Some((source, travel)) = source.filter(|source| source.1 > LEAST_TRAVEL) {
            let axes = world.units.axes();
            let reach = ((2.0 * travel + 1.0) * axes.x) as f32;
            self.ribbon.join_to((source * axes).as_vec2(), reach, shown.state.piece, &mut self.knots, style.has_extras);
        }
        world.cpu.vectorize(
            #[inline(always)]
            || self.ribbon.draw(are_points, moment.intensity, &style, &mut self.knots, frame),
        );
    }

    fn pack_sprites(&mut self, simulation: &Simulation, frame: &mut Frame) {
        let sprites = frame.sprites_mut();
        for (key, loaded) in &simulation.effects {
            for (run, queues) in loaded.emitters.iter().zip(&mut self.queues[key]) {
                let (Drawn::Particles(store) | Drawn::Points(store)) = run.particles.drawn() else { continue };
                for queue in queues.iter_mut().filter(|queue| !queue.is_empty()) {
                    simulation.world.cpu.pack(queue, store, &mut self.launch, sprites);
                    queue.clear();
                }
            }
        }
        self.on_gpu
            .pack(&simulation.world, frame, |effect, index| &simulation.effects[effect].emitters[index].particles);
        self.sorter.sort(simulation.world.units.flip as f32, frame);
    }
}

impl Subject<'_> {
    fn style<'a>(&self, material: Material<'a>) -> Style<'a> {
        let (has_extras, view) = (material.shading.is_some(), self.view);
        let [pixels_per_unit, flip] = [self.world.units.pixels_per_unit, self.world.units.flip].map(|it| it as f32);
        Style { material, has_extras, pixels_per_unit, flip, view }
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
        frame.add_sprites(1, material);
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
