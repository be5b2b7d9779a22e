//! Beams: nodes that live like endless particles, and points strung through them anew in each step.

use std::time::Instant;

use glam::Vec2;

use super::{emission::Emission, step::Step};
use crate::{
    Diagnostic,
    compile::Rule,
    effect::{Beam, Key, Keys, Origin, Pass, Spline},
    ir::column::*,
    simd::{LANES, Pool},
};

#[derive(Default)]
pub struct Strands {
    pub points: Pool,
    /// The points of the step before.
    earlier: Pool,
    strands: Vec<Strand>,
    /// The counts that the nodes were made for, and the keys that gave them their look.
    layout: (usize, usize),
    keys: Keys,
    /// One strand's ends and nodes.
    controls: Vec<Vec2>,
}

#[derive(Clone, Copy, Default)]
struct Strand {
    /// `None` while it is hidden.
    ends: Option<[Vec2; 2]>,
    /// The sum of its nodes' teleports, and whether that rose in this step.
    jumps: f32,
    jumped: bool,
}

impl Strand {
    /// Where a node with this `u` and offset is.
    fn place(&self, u: f32, offset: Vec2) -> Vec2 {
        let [from, to] = self.ends.unwrap_or_default();
        from.lerp(to, u) + (to - from).try_normalize().unwrap_or(Vec2::X).rotate(offset)
    }
}

impl Emission {
    pub(super) fn step_beam(
        &mut self,
        step: &mut Step,
        beam: Beam,
        nursery: &mut Pool,
        first_request: usize,
    ) -> Result<(), Diagnostic> {
        let stopped = (step.steps - 1) as f64 * step.world.step >= step.until - super::INSTANT;
        if stopped && (self.strands.is_none() || step.effect.fade_out.is_none()) {
            return Ok(());
        }
        // A beam with no nodes has one that no rule sees, to give it its look.
        let (each, density) = (beam.nodes.max(1), step.running.keys.one(Key::Density) as usize);
        let span = (beam.nodes + 1).saturating_mul(density).saturating_add(1);
        let wanted = beam.strands.saturating_mul(span.saturating_add(each));
        if wanted > step.room() + self.load() {
            step.running.counts.dropped = step.running.counts.dropped.saturating_add(wanted as u64);
            self.clear();
            self.strands = Some(Box::default());
            return Ok(());
        }
        let state = self.strands.get_or_insert_default();
        if state.layout != (beam.strands, beam.nodes) {
            self.pool.reset(step.columns());
            self.pool.grow(beam.strands * each);
            self.pool.kill_oldest(usize::MAX);
            **state =
                Strands { layout: (beam.strands, beam.nodes), keys: step.running.keys.clone(), ..Strands::default() };
            state.strands.resize(beam.strands, Strand::default());
        }
        for (index, strand) in state.strands.iter_mut().enumerate() {
            let mut end = |which: usize, key: Key| match beam.ends[which] {
                Some(function) => step.vm.end(step.turn, (function, key), index),
                None => Ok(Some([0, 1].map(|axis| step.running.keys[key][axis]))),
            };
            let ends = end(0, Key::From)?
                .zip(end(1, Key::To)?)
                .map(|(from, to)| [from, to].map(|end| Vec2::from(end.map(|n| n as f32))));
            strand.ends = ends.filter(|ends| ends.iter().all(|end| end.is_finite()));
        }

        renew_nodes(step, beam, state, &mut self.pool, nursery)?;
        if beam.nodes > 0 {
            step.advance(&mut self.pool, false)?;
        }
        for births in &mut step.turn.outbox.births[first_request..] {
            if let Origin::Particle([x, y, u, strand]) = &mut births.origin {
                [*x, *y] = state.strands[*strand as usize].place(*u, Vec2::new(*x, *y)).into();
            }
        }
        state.string(step, beam, &self.pool, span)?;
        step.rule(Rule::Point, &mut state.points, step.end())?;
        state.settle(span, step.track.teleported && !step.emitter.local);
        Ok(())
    }
}

/// Gives birth to the nodes that are missing. A node never dies of age, so one whose look depends on a key that has
/// changed, by its function or a reload, is given the new value too.
fn renew_nodes(
    step: &mut Step,
    beam: Beam,
    state: &mut Strands,
    nodes: &mut Pool,
    nursery: &mut Pool,
) -> Result<(), Diagnostic> {
    let changed = Key::OF_LOOK.map(|(key, _)| state.keys[key] != step.running.keys[key]);
    if nodes.alive() == nodes.places() && !changed.contains(&true) {
        return Ok(());
    }
    state.keys.clone_from(&step.running.keys);
    let (count, each) = (nodes.places(), beam.nodes.max(1));
    nursery.reset(step.columns());
    nursery.grow(count);
    nursery.fill(BORN, f32::from_bits(step.start().now));
    for at in 0..count {
        nursery.set(ID, at, f32::from_bits(at as u32));
        nursery.set(INDEX, at, (at % each) as f32);
        nursery.set(U, at, (at % each + 1) as f32 / (each + 1) as f32);
        nursery.set(STRAND, at, (at / each) as f32);
    }
    // The same draws each time, so that a node keeps its place in a range whose ends move.
    step.timeless = true;
    let keyed = step.pass(Pass::Keys { masked: false, aimed: false }, nursery, step.start());
    step.timeless = false;
    keyed?;
    for at in 0..count {
        if nodes.is_live(at) {
            let columns = Key::OF_LOOK.iter().zip(changed).filter(|key| key.1).flat_map(|key| key.0.1);
            columns.for_each(|&column| nodes.set(column, at, nursery.get(column, at)));
            nursery.kill(at);
        }
    }
    if beam.nodes > 0 {
        step.rule(Rule::Spawn, nursery, step.start())?;
    }
    for at in nursery.living() {
        (0..FIRST_TRANSIENT)
            .chain(FIRST_ATTR..nodes.columns())
            .for_each(|column| nodes.set(column, at, nursery.get(column, at)));
        nodes.revive(at / LANES, 1 << (at % LANES));
    }
    Ok(())
}

impl Strands {
    /// Makes the points from the nodes, `span` to a strand.
    fn string(&mut self, step: &Step, beam: Beam, nodes: &Pool, span: usize) -> Result<(), Diagnostic> {
        std::mem::swap(&mut self.points, &mut self.earlier);
        let (points, each) = (&mut self.points, beam.nodes.max(1));
        points.reset(nodes.columns());
        points.grow(beam.strands * span);
        let spline = Spline::CHOICES[step.running.keys.one(Key::Spline) as usize].1;
        let u = |point: usize| (point % span) as f32 / (span - 1) as f32;
        let mut work = 0;
        for (index, strand) in self.strands.iter_mut().enumerate() {
            let (own, places) = (index * each..(index + 1) * each, index * span..(index + 1) * span);
            let jumps = own.clone().map(|node| nodes.get(JUMPS, node)).sum();
            strand.jumped = std::mem::replace(&mut strand.jumps, jumps) != jumps;
            // A node that was killed or broken is born again in the next step; until then its strand is hidden.
            let Some([from, to]) = strand.ends.filter(|_| own.clone().all(|node| nodes.is_live(node))) else {
                places.for_each(|at| points.kill(at));
                continue;
            };
            let place =
                |node: usize| strand.place(nodes.get(U, node), Vec2::new(nodes.get(X, node), nodes.get(Y, node)));
            self.controls.clear();
            self.controls.extend([from].into_iter().chain(own.take(beam.nodes).map(place)).chain([to]));
            for at in places.clone() {
                let point = sample(spline, &self.controls, at % span, span - 1);
                points.set(X, at, point.x);
                points.set(Y, at, point.y);
                points.set(STRAND, at, index as f32);
                work += if spline == Spline::Bezier { self.controls.len() } else { 1 };
                if work > 1 << 16 && (std::mem::take(&mut work), Instant::now() > step.turn.budget.deadline).1 {
                    return Err(step.out_of_time(None));
                }
            }
            // A point's velocity is the way the strand runs there, which is what `align` turns it by.
            for at in places.clone().filter(|_| step.emitter.look.aligned) {
                let (before, after) = (at.saturating_sub(1).max(places.start), (at + 1).min(places.end - 1));
                points.set(VX, at, points.get(X, after) - points.get(X, before));
                points.set(VY, at, points.get(Y, after) - points.get(Y, before));
            }
        }
        (0..).zip(points.column_mut(ID)).for_each(|(at, id)| *id = f32::from_bits(at));
        points.column_mut(U).iter_mut().enumerate().for_each(|(at, out)| *out = u(at));
        points.fill(LIFETIME, f32::INFINITY);
        if nodes.places() == 0 {
            return Ok(());
        }
        points.fill(BORN, nodes.get(BORN, 0));
        points.fill(AGE, nodes.get(AGE, 0));

        let names = &step.effect.schema.emitters[step.index];
        for (_, column, is_bool) in names.attributes().filter(|attribute| attribute.1 >= SIZE) {
            if let Some(value) = nodes.shared(column).or(nodes
                .living()
                .map(|at| nodes.get(column, at))
                .try_fold(None, all_same)
                .flatten())
            {
                points.fill(column, value);
                continue;
            }
            for (at, out) in points.column_mut(column)[..beam.strands * span].iter_mut().enumerate() {
                let along = (u(at) * (each + 1) as f32 - 1.0).clamp(0.0, (each - 1) as f32);
                let node = |n: f32| nodes.get(column, at / span * each + n as usize);
                let (low, high) = (node(along.floor()), node(along.ceil()));
                *out = if is_bool { node(along.round()) } else { low + (high - low) * along.fract() };
            }
        }
        Ok(())
    }

    /// Removes the points with no finite place, and notes how far each of the others has moved.
    fn settle(&mut self, span: usize, teleported: bool) {
        let (points, earlier) = (&mut self.points, &self.earlier);
        let blends = !teleported && earlier.places() == points.places();
        for at in 0..points.places() {
            if !(points.get(X, at) + points.get(Y, at)).is_finite() {
                points.kill(at);
            } else if blends && earlier.is_live(at) && !self.strands[at / span].jumped {
                points.set(MOVED_X, at, points.get(X, at) - earlier.get(X, at));
                points.set(MOVED_Y, at, points.get(Y, at) - earlier.get(Y, at));
            }
        }
    }
}

fn all_same(so_far: Option<f32>, value: f32) -> Option<Option<f32>> {
    so_far.is_none_or(|same| same == value).then_some(Some(value))
}

/// Point `index` of the `last + 1` that are evenly spaced in a spline's parameter.
fn sample(spline: Spline, controls: &[Vec2], index: usize, last: usize) -> Vec2 {
    let spans = controls.len() - 1;
    let density = last / spans;
    let (span, s) = (index / density, (index % density) as f32 / density as f32);
    let at = |offset: isize| controls[span.saturating_add_signed(offset).min(spans)];
    match spline {
        _ if index == 0 || index == last => at(0),
        Spline::Line => at(0).lerp(at(1), s),
        Spline::CatmullRom => {
            let [a, b, c, d] = [-1, 0, 1, 2].map(at);
            b + 0.5 * s * (c - a + s * (2.0 * a - 5.0 * b + 4.0 * c - d + s * (3.0 * (b - c) + d - a)))
        }
        Spline::Bezier => {
            // Bernstein weights, by their logarithms so that a long chain of nodes can't underflow them all.
            let u = index as f64 / last as f64;
            let (mut log, mut sum) = (spans as f64 * (1.0 - u).ln(), glam::DVec2::ZERO);
            for (i, control) in controls.iter().enumerate() {
                sum += control.as_dvec2() * log.exp();
                log += ((spans - i) as f64 / (i + 1) as f64 * u / (1.0 - u)).ln();
            }
            sum.as_vec2()
        }
    }
}
