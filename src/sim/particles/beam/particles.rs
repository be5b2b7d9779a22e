//! What a beam keeps: its nodes, its points, and each instance's strands.

use glam::{DVec2, Vec2};

use super::{nodes::spawn_nodes, points::make_points, spline::SplineMemory};
use crate::{
    compile::Names,
    effect::{Emitter, Key, Keys, Pass, Spline},
    ir::column::PREVIOUS_X,
    neighbors::Neighborhood,
    sim::particles::common::{EmitterStep, PassTarget, SpawnBuffer, new_store, pair, set_pair, shift_positions},
    store::{SavedStore, SpanId, Store},
};

#[derive(Default)]
pub struct BeamParticles {
    pub nodes: Store,
    pub points: Store,
    /// Whether each of those stores has ever held anything.
    pub nodes_are_used: bool,
    pub points_are_used: bool,
    /// By span. `None` until the instance's beam has been laid out.
    pub beams: Vec<Option<BeamState>>,
    pub spawn: SpawnBuffer,
    /// Nodes that have been claimed, and are yet to be born.
    pub unborn: usize,
    /// The places in all spans of `points`.
    pub point_count: usize,
    pub spline: SplineMemory,
}

/// What lasts of a beam from one step to the next.
pub struct SavedBeam {
    nodes: SavedStore,
    points: SavedStore,
    beams: Vec<Option<BeamState>>,
    point_count: usize,
}

impl BeamParticles {
    pub fn new(emitter: &Emitter, names: &Names) -> Self {
        let [nodes, points] = [0; 2].map(|spans| new_store(emitter, names, spans));
        Self { nodes, points, spawn: SpawnBuffer::new(emitter, names), ..Self::default() }
    }

    pub fn add_span(&mut self, span: SpanId) {
        self.nodes.add_span(span);
        self.points.add_span(span);
        self.beams.resize_with(self.nodes.span_count(), || None);
    }

    pub fn load(&self) -> usize {
        self.nodes.alive() + self.unborn + self.point_count
    }

    pub fn load_of(&self, span: SpanId) -> usize {
        self.nodes.span(span).alive() + self.points.span(span).places().len()
    }

    /// If the span `is_last` to have anything, the stores' spare memory is freed too.
    pub fn clear(&mut self, span: SpanId, is_last: bool) {
        self.point_count -= self.points.span(span).places().len();
        self.nodes.release(span, is_last);
        self.points.release(span, is_last);
        self.beams[span] = None;
    }

    /// Removes one instance's whole beam, with its state and its shaders.
    pub fn remove(&mut self, step: &mut EmitterStep, span: SpanId) {
        self.clear(span, false);
        step.states[span].clear();
        step.code.unbind_pixels(span);
    }

    /// Takes all the instances that are queued through their step.
    pub fn run_queues(&mut self, step: &mut EmitterStep) {
        step.run_upkeep(&mut self.nodes);
        if !self.spawn.newborns.is_empty() {
            spawn_nodes(step, self);
        }
        step.run_pass(self, Pass::Update);
        make_points(step, self);
        step.run_pass(self, Pass::Point);
        // A dead node keeps its place, where it is born again in the next step.
        step.code.programs.queue(Pass::Update).spans().for_each(|span| self.nodes.forget_ended(span));
        self.unborn = 0;
        self.spawn.clear();
    }

    /// Only the points move: the nodes are offsets from their strands, whose ends the script gives in each step.
    pub fn shift(&mut self, span: SpanId, by: DVec2) {
        shift_positions(&mut self.points, span, by);
        for place in self.points.span(span).places() {
            let previous = pair(&self.points.columns, PREVIOUS_X, place);
            set_pair(&mut self.points.columns, PREVIOUS_X, place, previous + by);
        }
    }

    pub fn save(&self) -> SavedBeam {
        let Self { nodes, points, beams, point_count, .. } = self;
        SavedBeam { nodes: nodes.save(), points: points.save(), beams: beams.clone(), point_count: *point_count }
    }

    pub fn restore(&mut self, saved: &SavedBeam) {
        self.nodes.restore(&saved.nodes);
        self.points.restore(&saved.points);
        self.beams.clone_from(&saved.beams);
        self.point_count = saved.point_count;
    }

    /// Takes the nodes and points of the beam's last version. `remap` gives a store the new version's columns.
    pub fn take_over(&mut self, old: &mut Self, remap: &dyn Fn(&mut Store)) {
        std::mem::swap(self, old);
        std::mem::swap(&mut self.spawn, &mut old.spawn);
        remap(&mut self.nodes);
        remap(&mut self.points);
    }
}

impl PassTarget for BeamParticles {
    fn store_for(&mut self, pass: Pass) -> (&mut Store, Option<&mut Option<Box<Neighborhood>>>) {
        match pass {
            Pass::Point => (&mut self.points, None),
            _ if pass.is_for_newborns() => (&mut self.spawn.store, None),
            _ => (&mut self.nodes, None),
        }
    }

    /// Until the step's points have been made, a rule runs on nodes, whose places are offsets.
    fn in_emitter_space(&self, span: SpanId, u: f32, strand: f32, point: Vec2) -> Vec2 {
        let beam = self.beams[span].as_ref().filter(|beam| !beam.has_points);
        beam.map_or(point, |beam| beam.strands[strand as usize].placer()(u, point))
    }
}

/// What one instance keeps of a beam, besides its nodes and points.
#[derive(Clone)]
pub struct BeamState {
    pub strands: Vec<Strand>,
    /// Nodes in each strand, as they were made.
    pub nodes: usize,
    /// The keys that gave the nodes their look, and which of [`Key::OF_LOOK`] have changed in this step.
    pub keys: Keys,
    pub changed: [bool; Key::OF_LOOK.len()],
    /// The `spline` and `density` keys in this step.
    pub spline: Spline,
    pub density: usize,
    /// Whether this step's points have been made yet.
    pub has_points: bool,
    /// Whether there are other points than in the last step.
    pub is_laid_out_anew: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Strand {
    /// `None` while the strand is hidden.
    pub ends: Option<[Vec2; 2]>,
    /// The sum of its nodes' teleports.
    pub jumps: f32,
}

impl BeamState {
    pub fn new(strands: usize, nodes: usize, keys: &Keys) -> Self {
        Self {
            strands: vec![Strand::default(); strands],
            nodes,
            keys: keys.clone(),
            changed: Default::default(),
            spline: Spline::Line,
            density: 0,
            has_points: false,
            is_laid_out_anew: true,
        }
    }

    /// Places in the store for each strand's nodes. A beam with no nodes has one hidden node, to give it its look.
    pub fn places_per_strand(&self) -> usize {
        self.nodes.max(1)
    }

    pub fn points_per_strand(&self) -> usize {
        (self.nodes + 1) * self.density + 1
    }
}

impl Strand {
    /// Gives where a node is, from its `u` and its offset.
    #[inline]
    pub fn placer(&self) -> impl Fn(f32, Vec2) -> Vec2 + use<> {
        let [from, to] = self.ends.unwrap_or_default();
        let direction = (to - from).try_normalize().unwrap_or(Vec2::X);
        move |u, offset| from.lerp(to, u) + direction.rotate(offset)
    }
}
