//! Draws the items that are strips: trails, ribbons and beams.
//!
//! Where an item's vertices go is known only once the items before it are drawn. So if a frame has many strips, the threads
//! draw them *ahead*, each into a list of its own. Room is made for each item in its turn, and the threads then copy them.

use std::ops::Range;

use super::{
    order::Item,
    ribbon::Ribbon,
    strip::{StripWriter, Style},
    subject::{Exposure, Reader, Subject},
    trails::{TrailDrawer, TrailLook},
};
use crate::{
    Frame,
    backend::dispatch,
    effect::{Part, look::shaded},
    frame::{GLOW_REACH, StripCopy, StripMark, Strips},
    sim::{code::input_of, particles::Drawn},
    threads::ThreadPool,
};

/// A ribbon's source that has moved less than this many pixels is at rest, and the ribbon starts at its newest particle.
const LEAST_TRAVEL: f64 = 0.01;
/// The fewest knots that are worth drawing ahead, besides those of the item that has most.
const KNOTS_WORTH_SHARING: usize = 12_000;

#[derive(Default)]
pub struct StripItems {
    in_turn: StripDrawer,
    /// For each thread, what draws ahead and what it has drawn.
    ahead: Vec<(StripDrawer, Strips)>,
    /// The items that have been drawn ahead, in order, and how many of them have had their turn.
    drawn: Vec<DrawnAhead>,
    reached: usize,
}

struct DrawnAhead {
    /// Its number in the drawing order.
    item: usize,
    /// The address of the list that it is in, and its place there.
    list: usize,
    strips: Range<StripMark>,
    /// Its place in the frame, once it has one.
    place: Option<StripMark>,
}

/// Memory that drawing strips reuses.
#[derive(Default)]
struct StripDrawer {
    reader: Reader,
    ribbon: Ribbon,
    trails: TrailDrawer,
    writer: StripWriter,
}

impl DrawnAhead {
    fn list<'a>(&self, ahead: &'a [(StripDrawer, Strips)]) -> &'a Strips {
        let mut lists = ahead.iter().map(|(_, list)| list);
        lists.find(|&list| std::ptr::from_ref(list).addr() == self.list).expect("some thread has drawn it")
    }
}

impl StripItems {
    /// Begins a frame. A strip with a shader waits for its turn, since that gives it its uniforms.
    pub fn draw_ahead(&mut self, exposure: &Exposure, items: &[Item]) {
        self.drawn.clear();
        self.reached = 0;
        let threads = &exposure.simulation.world.cpu.threads;
        let plain = items.iter().enumerate().filter(|(_, item)| threads.count() > 1 && item.plain_knots > 0);
        let knots = plain.clone().map(|(_, item)| item.plain_knots as usize);
        if threads.count() == 1 || knots.clone().sum::<usize>() - knots.max().unwrap_or(0) < KNOTS_WORTH_SHARING {
            return;
        }
        let strips = StripMark::default()..StripMark::default();
        self.drawn.extend(plain.map(|(item, _)| DrawnAhead { item, list: 0, strips: strips.clone(), place: None }));
        self.ahead.iter_mut().for_each(|(_, list)| list.clear());
        threads.run_jobs(true, self.drawn.iter_mut(), &mut self.ahead, |(drawer, list), _, drawn| {
            let start = list.end();
            drawer.draw(&Subject::new(exposure, &items[drawn.item]), list);
            (drawn.list, drawn.strips) = (std::ptr::from_ref(list).addr(), start..list.end());
        });
    }

    /// Adds the item of some number in the drawing order to a frame.
    #[inline(never)]
    pub fn add(&mut self, number: usize, subject: &Subject, frame: &mut Frame) {
        let start = frame.strips.end();
        match self.drawn.get_mut(self.reached).filter(|drawn| drawn.item == number) {
            Some(drawn) => {
                drawn.place = frame.strips.reserve(drawn.list(&self.ahead), &drawn.strips);
                self.reached += 1;
            }
            None => self.in_turn.draw(subject, &mut frame.strips),
        }
        frame.add_strips_since(start, &subject.material);
    }

    /// Ends a frame, by copying what was drawn ahead.
    pub fn copy(&self, threads: &ThreadPool, frame: &mut Frame) {
        let reserved = self.drawn.iter().filter_map(|it| Some((it.list(&self.ahead), it.strips.clone(), it.place?)));
        threads.for_each(!self.drawn.is_empty(), frame.strips.copies(reserved).into_iter(), StripCopy::make);
    }
}

impl StripDrawer {
    fn draw(&mut self, subject: &Subject, out: &mut Strips) {
        let Subject { exposure, material, .. } = subject;
        let units = exposure.simulation.world.units;
        let margin = if material.glow > 0.0 { f64::from(GLOW_REACH) * units.axes().x } else { 0.0 };
        let style = Style {
            image: material.image,
            is_shaded: material.shading.is_some(),
            pixels_per_unit: units.pixels_per_unit as f32,
            flip: units.flip as f32,
            view: exposure.framing.seen().map(|seen| seen.grown(margin)),
        };
        match subject.part {
            Part::Trails => self.draw_trails(subject, style, out),
            Part::Particles => self.draw_ribbon(subject, style, out),
        }
    }

    fn draw_trails(&mut self, subject: &Subject, style: Style, out: &mut Strips) {
        let Subject { exposure, run, shown, moment, common, .. } = *subject;
        let trails = run.particles.trails_of(shown.instance.span);
        let Some((trail, trails)) = shown.emitter.trail.as_ref().zip(trails) else { return };
        let look = TrailLook {
            trail: &trail.for_instance(&shown.instance.params),
            moment,
            style,
            common,
            is_behind: subject.role.side(),
        };
        dispatch!(exposure.simulation.world.cpu.level, simd => self.trails.draw(simd, trails, &look, &mut self.writer, out));
    }

    fn draw_ribbon(&mut self, subject: &Subject, style: Style, out: &mut Strips) {
        let Subject { exposure, run, shown, ref moment, common, .. } = *subject;
        let Self { reader, ribbon, writer, .. } = self;
        let (world, drawn) = (&exposure.simulation.world, run.particles.drawn());
        let (Drawn::Particles(store) | Drawn::Points(store)) = drawn else { return };
        let are_points = matches!(drawn, Drawn::Points(_));
        let (knots, count) = (&mut writer.knots, store.span(shown.instance.span).alive());
        knots.reserve(count + 1);
        ribbon.clear();
        let look = run.code.looks.drawn(shown.emitter, world, moment.lag != 0.0);
        look.enqueue(&mut reader.queue, shown.instance, moment);
        world.cpu.read(&reader.queue, store, &mut reader.launch, |record| ribbon.add(record, are_points, knots));
        reader.queue.clear();
        knots.inputs.clear();
        knots.intensity[..count].fill(moment.intensity);
        if style.is_shaded || shown.emitter.look.intensity.is_some() {
            let mut intensities = knots.intensity.iter_mut();
            subject.read_shaded(store, reader, |record, lane| {
                let intensity = intensities.next().expect("there is room for each particle");
                *intensity = record.exports[shaded::INTENSITY].floats()[lane];
                knots.inputs.extend(style.is_shaded.then(|| input_of(record, lane, common)));
            });
        }
        let source = shown.ribbon_source(moment.lag, exposure.simulation.pace.is_lockstep);
        if let Some((source, travel)) = source.filter(|source| source.1 > LEAST_TRAVEL) {
            let axes = world.units.axes();
            let reach = ((2.0 * travel + 1.0) * axes.x) as f32;
            ribbon.join_to((source * axes).as_vec2(), reach, shown.state.piece, knots);
        }
        dispatch!(world.cpu.level, simd => ribbon.draw(simd, are_points, &style, writer, out));
    }
}
