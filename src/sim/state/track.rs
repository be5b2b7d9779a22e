//! Where the host has an instance. Moves come once a frame and are spread over the steps by time.

use std::f64::consts::TAU;

use glam::{DAffine2, DVec2};

use crate::timing::{Timing, share_along};

/// A turn or a change of scale that nothing has come before is continued only if that adds no more than this.
const GREATEST_FIRST_GUESS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub position: DVec2,
    pub rotation: f64,
    pub scale: f64,
    /// −1 if it is mirrored left to right, which comes before its rotation; otherwise 1.
    pub facing: f64,
}

impl Default for Pose {
    fn default() -> Self {
        Self { position: DVec2::ZERO, rotation: 0.0, scale: 1.0, facing: 1.0 }
    }
}

impl Pose {
    /// The pose `back` of the way from this pose to `earlier`, turning by the shortest arc.
    #[inline]
    pub fn back_towards(self, earlier: Pose, back: f64) -> Pose {
        if self == earlier {
            return self;
        }
        Pose {
            position: self.position.lerp(earlier.position, back),
            rotation: self.rotation - self.turn_since(earlier) * back,
            scale: self.scale + (earlier.scale - self.scale) * back,
            facing: self.facing,
        }
    }

    /// Zero if two poses have the same bits. Finding that takes no branch.
    #[inline(always)]
    fn differing_bits(&self, other: &Self) -> u64 {
        let numbers = |pose: &Self| [pose.position.x, pose.position.y, pose.rotation, pose.scale, pose.facing];
        numbers(self).into_iter().zip(numbers(other)).fold(0, |bits, (a, b)| bits | a.to_bits() ^ b.to_bits())
    }

    /// The shortest turn from an earlier pose.
    #[inline]
    fn turn_since(self, earlier: Pose) -> f64 {
        let turned = self.rotation - earlier.rotation;
        turned - (turned / TAU).round() * TAU
    }

    /// How the position, the rotation and the scale have changed since an earlier pose, each as a vector.
    fn changes_since(self, earlier: Pose) -> [DVec2; 3] {
        [self.position - earlier.position, DVec2::X * self.turn_since(earlier), DVec2::X * (self.scale - earlier.scale)]
    }

    pub fn matrix(self) -> DAffine2 {
        DAffine2::from_scale_angle_translation(DVec2::new(self.facing, 1.0) * self.scale, self.rotation, self.position)
    }

    pub fn to_world(self, local: DVec2) -> DVec2 {
        self.position + DVec2::from_angle(self.rotation).rotate(local * DVec2::new(self.facing, 1.0)) * self.scale
    }

    pub fn to_local(self, world: DVec2) -> DVec2 {
        let turned = DVec2::from_angle(-self.rotation).rotate(world - self.position) * DVec2::new(self.facing, 1.0);
        if self.scale == 0.0 { DVec2::ZERO } else { turned / self.scale }
    }

    /// The pose of something that is attached to this pose at `offset`.
    pub fn carrying(self, offset: Pose) -> Pose {
        Pose {
            position: self.to_world(offset.position),
            rotation: self.rotation + offset.rotation * self.facing,
            scale: self.scale * offset.scale,
            facing: self.facing,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Track {
    /// Where the host has the instance now, and where it was at the last update.
    pub latest: Pose,
    pub anchor: Pose,
    /// The poses at the start and the end of the step.
    pub from: Pose,
    pub to: Pose,
    pub velocity: DVec2,
    /// Whether the instance teleported in this step, and whether it has teleported since.
    pub teleported: bool,
    teleports: bool,
    /// Whether the instance was mirrored as this step began. That takes no time, so the whole step has the new facing.
    pub flipped: bool,
    has_stepped: bool,
    /// Whether the last step had no travel, turn, flip or teleport, and predicted none.
    was_still: bool,
    /// Where the host had the instance at the update before the last, unless it has teleported since.
    last_anchor: Option<Pose>,
    /// How far `to` has been predicted beyond where the host had the instance.
    predicted: DVec2,
    /// The part of the last step's prediction that turned out wrong. This step starts that far back, with no travel.
    overshoot: DVec2,
}

impl Track {
    pub fn new(pose: Pose) -> Self {
        let [latest, anchor, from, to] = [pose; 4];
        Self { latest, anchor, from, to, ..Self::default() }
    }

    /// The pose when a share of the step has passed.
    #[inline]
    pub fn at(&self, share: f64) -> Pose {
        self.to.back_towards(self.from, 1.0 - share)
    }

    /// The transforms from local space to the world's at the start and the end of the step, and back from the end.
    #[inline]
    pub fn matrices(&self) -> [DAffine2; 3] {
        let to = self.to.matrix();
        let from = Pose { position: self.from.position + self.overshoot, ..self.from };
        [from.matrix(), to, if self.to.scale == 0.0 { DAffine2::ZERO } else { to.inverse() }]
    }

    /// Teleports to the latest pose.
    pub fn jump(&mut self) {
        [self.anchor, self.from, self.to] = [self.latest; 3];
        self.teleports = self.has_stepped;
        (self.last_anchor, self.predicted) = (None, DVec2::ZERO);
    }

    /// Whether the host has teleported or flipped the instance since its last step.
    pub fn has_jumped_since(&self) -> bool {
        self.teleports || self.latest.facing != self.to.facing
    }

    /// The host's next move starts from where it has the instance now.
    #[inline]
    pub fn end_update(&mut self) {
        self.last_anchor = Some(std::mem::replace(&mut self.anchor, self.latest));
    }

    /// Moves every pose, with no travel.
    pub fn shift(&mut self, by: DVec2) {
        let poses = [&mut self.latest, &mut self.anchor, &mut self.from, &mut self.to];
        poses.into_iter().chain(&mut self.last_anchor).for_each(|pose| pose.position += by);
    }

    /// Starts a step of `step` seconds, attached to a track that has started its own step.
    pub fn follow(&mut self, parent: &Track, offset: Pose, step: f64) {
        let [latest, from, to] = [parent.latest, parent.from, parent.to].map(|pose| pose.carrying(offset));
        let velocity = (to.position - from.position) / step;
        // A flip takes it to the parent's other side.
        let teleported = parent.teleported || parent.flipped && offset.position.x != 0.0;
        *self = Self { latest, anchor: latest, from, to, velocity, teleported, was_still: false, ..*parent };
    }

    /// Starts a step of `step` seconds, which is `time_scale` times as long as the host's.
    #[inline(always)]
    pub fn advance(&mut self, step: f64, time_scale: f64, timing: Timing) {
        let has_moved = || self.latest.differing_bits(&self.to) | self.latest.differing_bits(&self.anchor) != 0;
        if !self.was_still || self.teleports || has_moved() {
            self.travel(step, time_scale, timing);
        }
        if timing.lockstep {
            self.last_anchor = None;
        }
    }

    #[inline(never)]
    fn travel(&mut self, step: f64, time_scale: f64, timing: Timing) {
        self.teleported = std::mem::take(&mut self.teleports);
        self.flipped = self.to.facing != self.latest.facing;
        self.from = Pose { facing: self.latest.facing, ..self.to };
        self.to = self.latest;
        self.overshoot = DVec2::ZERO;
        if self.latest != self.anchor || self.predicted != DVec2::ZERO {
            self.place_end(timing);
        }
        let travel = self.to.position - self.from.position;
        self.velocity = if travel == DVec2::ZERO { travel } else { travel / step };
        if self.teleported {
            self.from = self.to;
            self.velocity = DVec2::ZERO;
        } else if !self.has_stepped && self.latest.position != self.anchor.position {
            // The instance may have been played part-way through this step, and so have travelled for only part of it.
            self.velocity = (self.latest.position - self.anchor.position) / (timing.span * time_scale);
        }
        self.has_stepped = true;
        self.was_still = !(self.teleported || self.flipped)
            && self.from == self.to
            && [self.velocity, self.predicted, self.overshoot] == [DVec2::ZERO; 3];
        if timing.lockstep {
            self.anchor = self.latest;
        }
    }

    /// Puts the end of the step where a moving instance is at that time.
    fn place_end(&mut self, timing: Timing) {
        let last_predicted = std::mem::take(&mut self.predicted);
        if timing.early >= 0.0 {
            self.to = self.latest.back_towards(self.anchor, timing.share_left());
        } else {
            let changes = self.latest.changes_since(self.anchor);
            let earlier = self.last_anchor.map(|last_anchor| self.anchor.changes_since(last_anchor));
            let predict = |part: usize, most: f64| timing.predict(changes[part], earlier.map(|it| it[part]), most);
            self.predicted = predict(0, Timing::LONGEST_FIRST_GUESS);
            self.to.position += self.predicted;
            self.to.rotation += predict(1, GREATEST_FIRST_GUESS).x;
            let scale = self.to.scale + predict(2, GREATEST_FIRST_GUESS).x;
            self.to.scale = if scale * self.to.scale > 0.0 { scale } else { self.to.scale };
        }
        // An instance that has stopped short of a prediction must not seem to travel backwards.
        let known = self.from.position - last_predicted;
        self.overshoot = last_predicted * (1.0 - share_along(self.to.position - known, last_predicted));
        self.from.position -= self.overshoot;
    }
}
