//! Holds each effect to [`Limits::fill`](crate::Limits::fill): the area that it may cover in a frame, in screens.
//!
//! A *shape* is a sprite, or a piece of a strip. Its *fill* is its share of the screen, times a weight for its shader, less
//! what any shape gets for free. Measuring every shape would add much to the time of writing it. So a few shapes are
//! picked at random, and only an effect that they show to be anywhere near its limit is measured in full. Its shapes that
//! don't fit are then left out.
//!
//! The passes of a pixel rule's loops can't be known beforehand. They count as a usual number, and the shader's own limit
//! on passes is lowered as far as it takes to keep the worst case within the allowance.

use std::{
    hash::{BuildHasher, RandomState},
    ops::{Range, RangeInclusive},
};

use glam::{DVec2, Vec2};
use slotmap::{DefaultKey, SecondaryMap};

use crate::{
    Frame,
    backend::shader::PixelCost,
    effect::Canvas,
    frame::{FREE_SHARE, Screen},
    random,
    sim::step::Simulation,
    store::{LANES, lanes},
};

/// Each instance that the host plays after the first adds this share of the limit to its effect's allowance.
const SHARE_PER_INSTANCE: f32 = 1.0 / 8.0;
/// A shader's instructions that take about as long as drawing a plain pixel does.
const WORK_PER_PIXEL: f32 = 512.0;
/// The passes that a pixel's loops count for in a weight, and that they are always allowed.
const USUAL_PASSES: f32 = 8.0;
/// An effect is measured in full once it seems to use this share of its allowance.
const NEAR: f32 = 0.25;
/// An effect with a large allowance is first sampled closely: each pick then stands for at most 1/128 of that allowance, for a shape of
/// weight 1. It is measured in full only if those picks show it to use this share.
const VERY_NEAR: f32 = 0.6;
const PICKS_IN_ALLOWANCE: f32 = 128.0;
/// Shorter stretches save nothing, since the picks then touch nearly all of the frame's memory.
const CLOSE_STRETCHES: RangeInclusive<usize> = 8..=32;
/// After an effect has passed its limit, it is measured in full for this many frames, whatever the picks suggest.
const FRAMES_WATCHED: u32 = 600;
/// One shape is picked from each stretch of the frame. A frame has about this many stretches, unless that would make them
/// longer than the limit is in screens, or than the longest.
const PICKS: usize = 64;
const LONGEST_STRETCH: usize = 256;
/// Shapes of a greater weight than this are all measured.
const HEAVIEST_SAMPLED: f32 = 2.0;
/// Stands for the region of a sprite that is to be left out.
const LEFT_OUT: u32 = u32::MAX;

/// How an instance's shader adds to the cost of its shapes.
#[derive(Clone, Copy, PartialEq)]
pub struct Burden {
    pub weight: f32,
    /// The instructions in its loops, and the place of its limit on passes among the frame's uniforms.
    loops: Option<(f32, u32)>,
}

impl Burden {
    pub const PLAIN: Self = Self { weight: 1.0, loops: None };

    /// `row` is where the instance's uniforms start, in fours.
    pub fn of_shader(cost: PixelCost, row: f32) -> Self {
        let in_loops = cost.in_loops as f32;
        Self {
            weight: 1.0 + (cost.outside_loops as f32 + USUAL_PASSES * in_loops) / WORK_PER_PIXEL,
            loops: cost.passes_word.map(|word| (in_loops, 4 * row as u32 + word as u32)),
        }
    }
}

/// Shapes that one emitter has added to the frame. They end where the next run's start.
#[derive(Clone, Copy)]
struct Run {
    effect: DefaultKey,
    emitter: u32,
    burden: Burden,
    /// The first sprite, and the first piece of a strip.
    starts: [u32; 2],
}

/// One effect's part in the frame.
#[derive(Default)]
struct Tally {
    /// What the picked shapes suggest that it fills, and what its measured shapes do fill.
    estimate: f32,
    filled: f64,
    /// The instructions of one pass of all its shaders' loops, for each pixel of the screen.
    pass_work: f32,
    /// Whether it is measured in full. It stays so from frame to frame, for as long as it is near its limit.
    is_near: bool,
    frames_to_watch: u32,
    allowance: f32,
}

impl Tally {
    /// The length of the stretches for sampling the effect closely, if its allowance is large enough for that.
    fn close_stretch(&self) -> Option<usize> {
        let stretch = (self.allowance / PICKS_IN_ALLOWANCE) as usize;
        (stretch >= *CLOSE_STRETCHES.start()).then_some(stretch.min(*CLOSE_STRETCHES.end()))
    }

    /// The fill above which the effect is measured in full.
    fn worth_measuring(&self) -> f32 {
        self.allowance * if self.close_stretch().is_some() { VERY_NEAR } else { NEAR }
    }
}

#[derive(Default)]
pub struct FillLimiter {
    pub screen: Screen,
    runs: Vec<Run>,
    tallies: SecondaryMap<DefaultKey, Tally>,
    has_allowances: bool,
    /// Decides which shapes are picked. A script can't know it, and so can't hide shapes between the picks.
    dice: Option<u32>,
}

#[derive(Clone, Copy)]
enum Kind {
    Sprites,
    Pieces,
}

/// Each run, with the numbers of its shapes of one kind. `count` is how many the frame has.
fn with_shapes(runs: &[Run], kind: Kind, count: usize) -> impl Iterator<Item = (&Run, Range<usize>)> {
    let start = move |run: &Run| run.starts[kind as usize] as usize;
    let ends = runs.iter().skip(1).map(start).chain([count]);
    runs.iter().zip(ends).map(move |(run, end)| (run, start(run)..end))
}

impl Kind {
    const ALL: [Self; 2] = [Self::Sprites, Self::Pieces];

    fn count(self, frame: &Frame) -> usize {
        frame.shape_counts()[self as usize]
    }

    /// A shape's share of the screen, and its fill.
    #[inline(always)]
    fn measure(self, shape: usize, weight: f32, screen: &Screen, frame: &Frame) -> [f32; 2] {
        let share = match self {
            Self::Sprites => screen.share_of_sprite(&frame.sprites()[shape], FREE_SHARE / weight),
            Self::Pieces => screen.share_of_piece(frame, shape, FREE_SHARE / weight),
        };
        [share, fill_of(share, weight)]
    }

    /// The sums of what [`Self::measure`] gives for some shapes.
    #[inline(never)]
    fn measure_all(self, mut shapes: Range<usize>, weight: f32, screen: &Screen, frame: &Frame) -> DVec2 {
        let (mut shares, mut fills) = ([0.0; LANES], [0.0; LANES]);
        if let Self::Sprites = self {
            let groups = frame.sprites()[shapes.clone()].as_chunks().0;
            for group in groups.iter().map(|group| screen.shares_of_sprites(group, FREE_SHARE / weight)) {
                shares = lanes(|lane| shares[lane] + f64::from(group[lane]));
                fills = lanes(|lane| fills[lane] + f64::from(fill_of(group[lane], weight)));
            }
            shapes.start += groups.len() * LANES;
        }
        let rest = shapes.map(|shape| Vec2::from(self.measure(shape, weight, screen, frame)).as_dvec2());
        DVec2::new(shares.iter().sum(), fills.iter().sum()) + rest.sum::<DVec2>()
    }
}

/// The fill of a shape that covers some share of the screen.
#[inline(always)]
fn fill_of(share: f32, weight: f32) -> f32 {
    (share * weight - FREE_SHARE).max(0.0)
}

/// One random shape from each stretch of a frame.
struct Picks<'a> {
    dice: &'a mut u32,
    stretch: usize,
    /// The first shape of the current stretch, and the shape that is picked from that stretch.
    first: usize,
    picked: usize,
}

impl<'a> Picks<'a> {
    fn new(dice: &'a mut Option<u32>, stretch: usize) -> Self {
        let dice = dice.get_or_insert_with(|| RandomState::new().hash_one(0) as u32);
        let mut picks = Self { dice, stretch, first: 0, picked: 0 };
        picks.pick_from(0);
        picks
    }

    fn pick_from(&mut self, first: usize) {
        *self.dice = self.dice.wrapping_add(1);
        let place = (u64::from(random::mix(*self.dice)) * self.stretch as u64) >> u32::BITS;
        (self.first, self.picked) = (first, first + place as usize);
    }

    /// The fill that the picks suggest for some shapes, which come after any that it has been asked about.
    #[inline(always)]
    fn estimate(&mut self, kind: Kind, shapes: Range<usize>, weight: f32, screen: &Screen, frame: &Frame) -> f32 {
        let fill = |shape| kind.measure(shape, weight, screen, frame)[1];
        if weight > HEAVIEST_SAMPLED {
            return shapes.map(fill).sum();
        }
        if self.first + self.stretch <= shapes.start {
            self.pick_from(shapes.start);
        }
        let mut estimate = 0.0;
        while self.picked < shapes.end {
            estimate += if self.picked >= shapes.start { fill(self.picked) } else { 0.0 };
            self.pick_from(self.first + self.stretch);
        }
        estimate * self.stretch as f32
    }
}

impl FillLimiter {
    pub fn begin_frame(&mut self, screen: Screen) {
        self.screen = screen;
        self.runs.clear();
        self.has_allowances = false;
    }

    /// Says whose shapes are added to the frame from now on.
    #[inline(always)]
    pub fn begin_run(&mut self, effect: DefaultKey, emitter: u32, burden: Burden, frame: &Frame) {
        if self.runs.last().is_none_or(|last| (last.emitter, last.effect, last.burden) != (emitter, effect, burden)) {
            self.runs.push(Run { effect, emitter, burden, starts: frame.shape_counts().map(|count| count as u32) });
        }
    }

    /// The screens that an effect may fill in this frame.
    pub fn allowance(&mut self, simulation: &Simulation, effect: DefaultKey) -> f32 {
        if !std::mem::replace(&mut self.has_allowances, true) {
            let limit = simulation.world.limits.fill as f32;
            for key in simulation.effects.keys() {
                self.tally(key).allowance = limit * (1.0 - SHARE_PER_INSTANCE);
            }
            for instance in simulation.instances.iter().filter(|it| it.family.is_root() && it.is_showing()) {
                self.tallies[instance.effect].allowance += limit * SHARE_PER_INSTANCE;
            }
        }
        self.tallies[effect].allowance
    }

    /// Lowers the limit on passes of a canvas's shader, which covers the whole screen. Each canvas has an equal share of the limit.
    pub fn limit_canvas(burden: Burden, simulation: &Simulation, frame: &mut Frame) {
        if let Some((work, place)) = burden.loops {
            let allowance = simulation.world.limits.fill as f32 / Canvas::MOST as f32;
            lower_passes(frame, place, allowance / work);
        }
    }

    fn tally(&mut self, effect: DefaultKey) -> &mut Tally {
        self.tallies.entry(effect).expect("the effect is loaded").or_default()
    }

    /// Leaves out of a frame what its effects have no allowance for. The frame's sprites must have been written.
    pub fn limit(&mut self, simulation: &Simulation, frame: &mut Frame) {
        let limit = simulation.world.limits.fill as f32;
        for key in simulation.effects.keys() {
            let tally = self.tally(key);
            (tally.estimate, tally.filled, tally.pass_work) = (0.0, 0.0, 0.0);
        }
        for kind in Kind::ALL.into_iter().filter(|kind| kind.count(frame) > 0) {
            let stretch = (kind.count(frame) / PICKS).min(limit as usize).clamp(1, LONGEST_STRETCH);
            self.estimate(kind, stretch, frame);
        }
        let mut is_any_near = false;
        for key in simulation.effects.keys() {
            let Tally { estimate, is_near, .. } = self.tallies[key];
            if is_near || estimate > NEAR * limit {
                let allowance = self.allowance(simulation, key);
                self.tallies[key].is_near |= estimate > NEAR * allowance && !self.is_well_within(key, frame);
                is_any_near |= self.tallies[key].is_near;
            }
        }
        if is_any_near {
            self.measure_in_full(Kind::Pieces, simulation, frame);
            if self.measure_in_full(Kind::Sprites, simulation, frame) {
                frame.retain_sprites(|sprite, _| sprite.region != LEFT_OUT);
            }
            self.lower_passes(frame);
            for tally in self.tallies.values_mut() {
                tally.frames_to_watch = tally.frames_to_watch.saturating_sub(1);
                tally.is_near = tally.frames_to_watch > 0 || tally.filled as f32 > tally.worth_measuring();
            }
        }
    }

    /// Picks one shape from each stretch of the frame, to stand for the stretch.
    fn estimate(&mut self, kind: Kind, stretch: usize, frame: &Frame) {
        let mut picks = Picks::new(&mut self.dice, stretch);
        for (run, shapes) in with_shapes(&self.runs, kind, kind.count(frame)) {
            if run.burden.loops.is_some() {
                self.tallies[run.effect].is_near = true;
                continue;
            }
            let estimate = picks.estimate(kind, shapes, run.burden.weight, &self.screen, frame);
            if estimate > 0.0 {
                self.tallies[run.effect].estimate += estimate;
            }
        }
    }

    /// Whether close picks show that an effect needs no measuring in full. Its allowance must be known.
    fn is_well_within(&mut self, effect: DefaultKey, frame: &Frame) -> bool {
        let tally = &self.tallies[effect];
        let Some(stretch) = tally.close_stretch().filter(|_| !tally.is_near) else { return false };
        let mut estimate = 0.0;
        for kind in Kind::ALL {
            let mut picks = Picks::new(&mut self.dice, stretch);
            for (run, shapes) in with_shapes(&self.runs, kind, kind.count(frame)).filter(|it| it.0.effect == effect) {
                estimate += picks.estimate(kind, shapes, run.burden.weight, &self.screen, frame);
            }
        }
        estimate <= tally.worth_measuring()
    }

    /// Goes through the shapes of the effects that are near their limits, in order. True if any shape doesn't fit.
    #[inline(always)]
    fn measure_in_full(&mut self, kind: Kind, simulation: &Simulation, frame: &mut Frame) -> bool {
        let mut has_left_out = false;
        for (run, shapes) in with_shapes(&self.runs, kind, kind.count(frame)) {
            let tally = &mut self.tallies[run.effect];
            if !tally.is_near {
                continue;
            }
            // A run nearly always fits whole, and adding it up is quicker than trying each of its shapes.
            let whole = kind.measure_all(shapes.clone(), run.burden.weight, &self.screen, frame);
            let fits_whole = tally.filled + whole.y <= tally.allowance.into();
            let (mut left_out, mut covered) = (0, if fits_whole { whole.x } else { 0.0 });
            tally.filled += if fits_whole { whole.y } else { 0.0 };
            for shape in if fits_whole { 0..0 } else { shapes } {
                let [share, fill] = kind.measure(shape, run.burden.weight, &self.screen, frame).map(f64::from);
                if tally.filled + fill <= tally.allowance.into() {
                    tally.filled += fill;
                    covered += share;
                    continue;
                }
                left_out += 1;
                match kind {
                    Kind::Sprites => frame.sprites_mut()[shape].region = LEFT_OUT,
                    Kind::Pieces => frame.collapse_piece(shape),
                }
            }
            tally.pass_work += run.burden.loops.map_or(0.0, |(work, _)| work * covered as f32);
            if left_out > 0 {
                let loaded = &simulation.effects[run.effect];
                let overfill = &loaded.state.overfill;
                overfill.note(run.emitter as usize, left_out, &loaded.effect, loaded.vm(), &simulation.world.limits);
                tally.frames_to_watch = FRAMES_WATCHED;
                has_left_out = true;
            }
        }
        has_left_out
    }

    /// Lowers the shaders' limits on passes, so that all of an effect's loops can do no more than its allowance.
    fn lower_passes(&self, frame: &mut Frame) {
        for run in &self.runs {
            let Some((_, place)) = run.burden.loops else { continue };
            let Tally { allowance, pass_work, .. } = self.tallies[run.effect];
            lower_passes(frame, place, allowance / pass_work);
        }
    }
}

/// Lowers the limit on passes that is at a place among the uniforms, given the screens that are allowed for each instruction of a pass.
fn lower_passes(frame: &mut Frame, place: u32, screens: f32) {
    let passes = &mut frame.uniforms[place as usize];
    *passes = passes.min((screens * WORK_PER_PIXEL).max(USUAL_PASSES).floor());
}
