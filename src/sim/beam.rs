//! What an instance keeps of a beam, besides its nodes and points.

use glam::Vec2;

use crate::effect::{Key, Keys, Spline};

pub struct BeamState {
    pub strands: Vec<Strand>,
    /// Nodes in each strand, as they were made.
    pub nodes: usize,
    /// The keys that gave the nodes their look, and which of [`Key::OF_LOOK`] have changed in this step.
    pub keys: Keys,
    pub changed: [bool; Key::OF_LOOK.len()],
    /// These three are for this step.
    pub spline: Spline,
    pub density: usize,
    /// Whether its points have been made yet.
    pub is_strung: bool,
    /// Whether there are other points than in the last step.
    pub is_laid_out_anew: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Strand {
    /// `None` while it is hidden.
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
            is_strung: false,
            is_laid_out_anew: true,
        }
    }

    /// Places in the store for each strand's nodes. A beam with none has one that no rule sees, to give it its look.
    pub fn places_per_strand(&self) -> usize {
        self.nodes.max(1)
    }

    pub fn points_per_strand(&self) -> usize {
        (self.nodes + 1) * self.density + 1
    }
}

impl Strand {
    /// Where a node with this `u` and offset is.
    #[inline]
    pub fn place(&self, u: f32, offset: Vec2) -> Vec2 {
        let [from, to] = self.ends.unwrap_or_default();
        from.lerp(to, u) + (to - from).try_normalize().unwrap_or(Vec2::X).rotate(offset)
    }
}
