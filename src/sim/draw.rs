//! Writes an instance's emitters to a frame.

use super::{
    Instance, Loaded, Status, Units, World,
    emission::Emission,
    moment::Setting,
    strip::{Knot, Strips},
};
use crate::{
    Frame,
    effect::{Between, Effect, Emitter, SpritePress},
    frame::Material,
    ir::column,
    simd::{SLACK, Scratch, prefetch},
};

/// Emitters whose presses are kept at once.
const PRESSES: usize = 8;

/// What drawing one frame needs, besides the instances.
pub struct View<'a> {
    world: &'a World,
    units: Units,
    /// The share of the last step to go back by.
    lag: f32,
    easel: &'a mut Easel,
    presses: [Option<Held<'a>>; PRESSES],
}

/// A press, and what it is set for.
struct Held<'a> {
    emitter: &'a Emitter,
    setting: Setting,
    press: SpritePress<'a>,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(world: &'a World, units: Units, lag: f32, easel: &'a mut Easel) -> Self {
        Self { world, units, lag, easel, presses: [const { None }; PRESSES] }
    }
}

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Easel {
    knots: Vec<Knot>,
    scratch: Scratch,
}

impl Instance {
    /// Each emitter with its layer. One that is over has none, and may be of an earlier version of its effect.
    #[inline]
    pub fn layers(&self) -> impl ExactSizeIterator<Item = (usize, i32)> {
        let shown = if self.status == Status::Playing { &self.emissions[..] } else { &[] };
        shown.iter().enumerate().map(|(index, emission)| (index, emission.layer.saturating_add(self.layer_offset)))
    }

    /// Whether its layers are those of another instance of an effect whose own are fixed.
    #[inline(always)]
    pub fn is_layered_like(&self, other: &Instance) -> bool {
        (self.status, self.layer_offset) == (other.status, other.layer_offset)
    }

    /// Asks for what drawing reads first of it and of an emitter.
    #[inline(always)]
    pub fn prefetch_to_draw(&self, index: usize) {
        let emission = self.emissions.as_ptr().wrapping_add(index);
        (0..3).for_each(|line| prefetch(emission.wrapping_byte_add(64 * line)));
        prefetch(&self.track.latest);
    }

    /// Asks for what is found through that.
    #[inline(always)]
    pub fn prefetch_look(&self, index: usize) {
        self.emissions[index].pool.prefetch_look();
    }
}

/// An instance as the runtime holds it.
pub trait Shown {
    fn instance(&self) -> &Instance;
    /// The share of its last step to go back by, given that of those that are not paused.
    fn lag(&self, usual: f32) -> f32;
}

impl Loaded {
    /// Draws one emitter of each of `all` in turn.
    pub fn draw<'a>(
        &'a self,
        (index, layer): (usize, i32),
        mut all: &[impl Shown],
        view: &mut View<'a>,
        frame: &mut Frame,
    ) {
        let (effect, mut start) = (&self.effect, frame.sprites().len());
        let (emitter, View { world, units, lag, easel, presses }) = (&effect.emitters[index], view);
        let material = Material { layer, image: &emitter.image, blend: emitter.blend, filter: emitter.filter };
        let has_strips = emitter.ribbon || emitter.trail.is_some();
        // Emitters that are drawn in turns are neighbours in memory, so each has a press of its own.
        let held = &mut presses[std::ptr::from_ref(emitter).addr() / size_of::<Emitter>() % PRESSES];
        held.take_if(|held| !std::ptr::eq(held.emitter, emitter));
        loop {
            if let Some(held) = held {
                all = &all[held.press_alike((effect, index), all, (world, *lag), &mut easel.scratch, frame)..];
            }
            let Some(shown) = all.first() else { break };
            let (instance, emission) = (shown.instance(), &shown.instance().emissions[index]);
            let (pool, setting) =
                (emission.drawn(), instance.setting((effect, emitter), emission, world, shown.lag(*lag)));
            if pool.alive() > 0 || emission.trails.is_some() {
                let at = instance.between(setting, emission, (world, *units));
                if has_strips {
                    frame.close_sprites(start, material);
                    draw_strips(emitter, emission, (&at, material), (world, *units, easel), frame);
                    start = frame.sprites().len();
                } else if pool.is_small() && emitter.beam.is_none() {
                    *held = emitter.look.press(pool, &at, &world.machine).map(|press| Held { emitter, setting, press });
                    if held.is_some() {
                        continue;
                    }
                }
                if !emitter.ribbon && pool.alive() > 0 {
                    emitter.look.pack(
                        pool,
                        &at,
                        &world.machine,
                        &mut easel.scratch,
                        frame.add_sprites(pool.alive(), SLACK),
                    );
                }
            }
            all = &all[1..];
        }
        frame.close_sprites(start, material);
    }
}

impl Held<'_> {
    /// Draws the first of `all`, for as long as they are like the one that the press was set for. Gives how many.
    #[inline(never)]
    fn press_alike(
        &mut self,
        (effect, index): (&Effect, usize),
        all: &[impl Shown],
        (world, lag): (&World, f32),
        scratch: &mut Scratch,
        frame: &mut Frame,
    ) -> usize {
        let (emitter, model, mut press) = (self.emitter, &self.setting, self.press.start(scratch));
        for (n, shown) in all.iter().enumerate() {
            let (instance, emission) = (shown.instance(), &shown.instance().emissions[index]);
            // Each part of an instance's memory is found through the last.
            if let Some([_, _, near, _, middle, _, far]) = all[n..].first_chunk() {
                prefetch(far);
                middle.instance().prefetch_to_draw(index);
                near.instance().prefetch_look(index);
            }
            let (pool, next) = (&emission.pool, &all.get(n + 1).unwrap_or(shown).instance().emissions[index].pool);
            if pool.alive() == 0 {
                continue;
            }
            if !(press.suits(pool) && instance.setting((effect, emitter), emission, world, shown.lag(lag)).is(model)) {
                return n;
            }
            let out = frame.add_sprites(pool.alive(), SLACK);
            press.pack([pool, next], instance.life.steps as u32, emission.brightness(), out);
        }
        all.len()
    }
}

/// An emitter's trails, and its ribbon.
#[inline(never)]
fn draw_strips(
    emitter: &Emitter,
    emission: &Emission,
    (at, material): (&Between, Material),
    (world, units, easel): (&World, Units, &mut Easel),
    frame: &mut Frame,
) {
    let (pool, machine) = (emission.drawn(), &world.machine);
    let Easel { knots, scratch } = easel;
    let mut strips = |material: Material, backwards: bool, add: &mut dyn FnMut(&mut Strips)| {
        let (start, grain) = (frame.indices.len(), 0.01 / units.pixels_per_unit as f32);
        add(&mut Strips {
            frame,
            knots,
            image: material.image,
            intensity: at.intensity,
            grain,
            flip: at.flip,
            backwards,
        });
        frame.close_strips(start, material);
    };
    if let Some((trail, trails)) = emitter.trail.as_ref().zip(emission.trails.as_ref()) {
        strips(Material { image: &trail.image, ..material }, false, &mut |strips| trails.draw(trail, at, strips));
    }
    if emitter.ribbon {
        // An emitter's ribbon has its newest particle at its head; a beam's starts at `from`.
        strips(material, emitter.beam.is_none(), &mut |strips| {
            let mut last = None;
            emitter.look.each(pool, at, machine, scratch, &mut |place, drawn| {
                let piece = (pool.get(column::STRAND, place), pool.get(column::JUMPS, place));
                let gap = |before: usize| emitter.beam.is_some() && before + 1 != place;
                if last.replace((piece, place)).is_some_and(|(other, before)| other != piece || gap(before)) {
                    strips.end();
                }
                strips.add(Knot {
                    position: drawn.position.into(),
                    width: drawn.size[0],
                    color: drawn.color,
                    frame: drawn.frame as u32,
                });
            });
            strips.end();
        });
    }
}
