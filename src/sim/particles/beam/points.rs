//! Makes a beam's points from its nodes, anew in each step.

use std::ops::Range;

use glam::Vec2;
use smallvec::SmallVec;

use super::{
    particles::{BeamParticles, BeamState},
    spline::{SplineMemory, fill_cubic},
};
use crate::{
    compile::{Attribute, AttributeKind, Names},
    effect::Pass,
    ir::{Column, column::*},
    sim::particles::common::EmitterStep,
    store::{Columns, SpanId, Store},
};

/// Makes the points of every instance that waits for the `point` pass.
pub fn make_points(step: &EmitterStep, all: &mut BeamParticles) {
    let BeamParticles { nodes, points, points_are_used, point_count, beams, spline, .. } = all;
    let queue = step.code.programs.queue(Pass::Point);
    // If the rule is about to run alone, it may be selected again.
    let overwritten =
        queue.kernel().filter(|_| !step.work.is_at_once).into_iter().flat_map(|kernel| kernel.overwritten());
    let overwritten: SmallVec<[Column; 16]> = overwritten.collect();
    // If every point is to be placed anew, the columns of their places can become the columns of their previous places.
    let has_swapped =
        *point_count > 0 && queue.spans().map(|span| points.span(span).places().len()).sum::<usize>() == *point_count;
    if has_swapped {
        (0..2).for_each(|axis| points.columns.swap([X + axis, PREVIOUS_X + axis]));
    }
    for span in queue.spans() {
        let Some(beam) = beams[span].as_mut().filter(|beam| !beam.strands.is_empty()) else { continue };
        beam.has_points = true;
        let is_first_use = !std::mem::replace(points_are_used, true);
        let mut builder = PointBuilder { beam, nodes, points, span, is_first_use, overwritten: &overwritten };
        let teleported = step.instances.of(span).track.teleported && !step.emitter.local;
        step.world.cpu.vectorize(
            #[inline(always)]
            || {
                builder.keep_previous_places(teleported, has_swapped);
                builder.place(spline, step.emitter.look.aligned);
                builder.blend_attributes(&step.effect.schema.emitters[step.index]);
            },
        );
    }
}

/// Makes the points of one instance's beam.
struct PointBuilder<'a> {
    beam: &'a mut BeamState,
    nodes: &'a Store,
    points: &'a mut Store,
    span: SpanId,
    /// Whether the store has held no points yet.
    is_first_use: bool,
    /// The columns that the `point` rule will write whatever they hold.
    overwritten: &'a [Column],
}

impl PointBuilder<'_> {
    #[inline(always)]
    fn nodes_of(&self, strand: usize) -> Range<usize> {
        let first = self.nodes.span(self.span).places().start + strand * self.beam.places_per_strand();
        first..first + self.beam.places_per_strand()
    }

    #[inline(always)]
    fn points_of(&self, strand: usize) -> Range<usize> {
        let first = self.points.span(self.span).places().start + strand * self.beam.points_per_strand();
        first..first + self.beam.points_per_strand()
    }

    #[inline(always)]
    fn fill(&mut self, column: Column, word: u32) {
        if self.is_first_use {
            self.points.columns.redefine(column, word);
        }
        self.points.columns.fill(column, self.points.span(self.span).places(), word);
    }

    /// Notes where each point was, if it is to be blended from there, and brings them all to life.
    #[inline(always)]
    fn keep_previous_places(&mut self, teleported: bool, has_swapped: bool) {
        let span = self.points.span(self.span);
        let is_new = std::mem::take(&mut self.beam.is_laid_out_anew);
        if is_new {
            self.number_points();
        }
        for axis in 0..2 {
            let [now, previous] = self.points.columns.two_mut([X + axis, PREVIOUS_X + axis]);
            match is_new || teleported {
                true => previous[span.places()].fill(f32::NAN),
                false if has_swapped => {}
                false => previous[span.places()].copy_from_slice(&now[span.places()]),
            }
        }
        if span.alive() < span.places().len() {
            let (columns, masks) = self.points.open();
            for axis in 0..2 {
                let groups =
                    columns.make_stored(PREVIOUS_X + axis)[span.groups()].iter_mut().zip(&masks.live[span.groups()]);
                for (previous, live) in groups {
                    for (lane, word) in previous.0.iter_mut().enumerate() {
                        *word = if live >> lane & 1 == 0 { f32::NAN.to_bits() } else { *word };
                    }
                }
            }
        }
        self.points.reset(self.span, span.places().len());
    }

    fn number_points(&mut self) {
        let each = self.beam.points_per_strand();
        for (id, place) in self.points.span(self.span).places().enumerate() {
            let columns = &mut self.points.columns;
            columns.set_word(ID, place, id as u32);
            columns.set(STRAND, place, (id / each) as f32);
            columns.set(U, place, (id % each) as f32 / (each - 1) as f32);
        }
    }

    /// Lays each strand's spline through its ends and nodes.
    #[inline(always)]
    fn place(&mut self, memory: &mut SplineMemory, is_aligned: bool) {
        let nodes = &self.nodes.columns;
        if !is_aligned {
            self.fill(VX, 0);
            self.fill(VY, 0);
        }
        for index in 0..self.beam.strands.len() {
            let own_nodes = self.nodes_of(index);
            let places = self.points_of(index);
            let strand = &mut self.beam.strands[index];
            let jumps = own_nodes.clone().map(|node| nodes.get(JUMPS, node)).sum();
            if std::mem::replace(&mut strand.jumps, jumps) != jumps {
                (PREVIOUS_X..=PREVIOUS_Y)
                    .for_each(|column| self.points.columns.fill(column, places.clone(), f32::NAN.to_bits()));
            }
            // A node that was killed or broken is born again in the next step. Until then its strand is hidden.
            let Some([from, to]) = strand.ends.filter(|_| own_nodes.clone().all(|node| self.nodes.is_live(node)))
            else {
                self.points.kill(self.span, places);
                continue;
            };
            let placer = strand.placer();
            let place = |node| placer(nodes.get(U, node), Vec2::new(nodes.get(X, node), nodes.get(Y, node)));
            memory.controls.clear();
            memory.controls.push(from);
            memory.controls.extend(own_nodes.take(self.beam.nodes).map(place));
            memory.controls.push(to);
            // The strands after this one are yet to be placed, so the spline may overwrite their points.
            let rest = places.start..self.points.span(self.span).groups().end * crate::store::LANES;
            let [xs, ys] = self.points.columns.two_mut([X, Y]);
            memory.sample(self.beam.spline, self.beam.density, [&mut xs[rest.clone()], &mut ys[rest]]);
            if is_aligned {
                point_along(&mut self.points.columns, places);
            }
        }
    }

    /// Gives each point the attributes of the nodes on either side.
    #[inline(always)]
    fn blend_attributes(&mut self, names: &Names) {
        let nodes = self.nodes;
        let places = nodes.span(self.span).places();
        self.fill(LIFETIME, f32::INFINITY.to_bits());
        self.fill(BORN, nodes.columns.word(BORN, places.start));
        self.fill(AGE, nodes.columns.word(AGE, places.start));
        let additive = Attribute { name: "", column: ADDITIVE, kind: AttributeKind::Number };
        let hidden_z = names.hides_z().then_some(Attribute { column: Z, ..additive });
        let blended = names.attributes().filter(|attribute| attribute.column >= SIZE).chain([additive]).chain(hidden_z);
        for Attribute { column, kind, .. } in blended.filter(|attribute| !self.overwritten.contains(&attribute.column))
        {
            let first = nodes.columns.word(column, places.start);
            if nodes.columns.constant(column).is_some()
                || places.clone().all(|node| nodes.columns.word(column, node) == first)
            {
                self.fill(column, first);
            } else {
                for strand in 0..self.beam.strands.len() {
                    self.blend(column, kind, strand);
                }
            }
        }
    }

    /// The ends of a strand look like the nodes next to them.
    #[inline(always)]
    fn blend(&mut self, column: Column, kind: AttributeKind, strand: usize) {
        let nodes = self.nodes_of(strand);
        let places = self.points_of(strand);
        let density = self.beam.density;
        let value = |node: usize| self.nodes.columns.get(column, node.clamp(nodes.start + 1, nodes.end) - 1);
        let out = &mut self.points.columns.floats_mut(column)[places];
        for span in 0..=self.beam.nodes {
            let [from, to] = [value(nodes.start + span), value(nodes.start + span + 1)];
            let out = &mut out[span * density..];
            if kind != AttributeKind::Number {
                out[..density].fill(to);
                out[..density.div_ceil(2)].fill(from);
            } else {
                fill_cubic(out, density, [from, to - from, 0.0, 0.0]);
            }
        }
        out[out.len() - 1] = value(nodes.end);
    }
}

/// A point's velocity is the way the strand runs there, which is what `align` turns it by.
#[inline(always)]
fn point_along(columns: &mut Columns, places: Range<usize>) {
    for axis in 0..2 {
        let [positions, velocities] = columns.two_mut([X + axis, VX + axis]).map(|column| &mut column[places.clone()]);
        let last = positions.len() - 1;
        velocities[0] = positions[1] - positions[0];
        velocities[last] = positions[last] - positions[last - 1];
        for (velocity, (before, after)) in velocities[1..].iter_mut().zip(positions.iter().zip(&positions[2..])) {
            *velocity = after - before;
        }
    }
}
