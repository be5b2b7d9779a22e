//! Where the host has an instance. Moves come once a frame and are spread over the steps by time.

use std::f64::consts::TAU;

use glam::{DAffine2, DVec2};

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
        let turned = self.rotation - earlier.rotation;
        Pose {
            position: self.position.lerp(earlier.position, back),
            rotation: self.rotation - (turned - (turned / TAU).round() * TAU) * back,
            scale: self.scale + (earlier.scale - self.scale) * back,
            facing: self.facing,
        }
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

/// The place of a step within an update.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The step ends this many seconds before the end of the update's `span`.
    pub early: f64,
    pub span: f64,
    /// The step is the whole update.
    pub lockstep: bool,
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
        [self.from.matrix(), to, if self.to.scale == 0.0 { DAffine2::ZERO } else { to.inverse() }]
    }

    /// Teleports to the latest pose.
    pub fn jump(&mut self) {
        [self.anchor, self.from, self.to] = [self.latest; 3];
        self.teleports = self.has_stepped;
    }

    /// Moves every pose, with no travel.
    pub fn shift(&mut self, by: DVec2) {
        [&mut self.latest, &mut self.anchor, &mut self.from, &mut self.to].into_iter().for_each(|it| it.position += by);
    }

    /// Starts a step of `step` seconds, attached to a track that has started its own step.
    pub fn follow(&mut self, parent: &Track, offset: Pose, step: f64) {
        let [latest, from, to] = [parent.latest, parent.from, parent.to].map(|pose| pose.carrying(offset));
        let velocity = (to.position - from.position) / step;
        // A flip takes it to the parent's other side.
        let teleported = parent.teleported || parent.flipped && offset.position.x != 0.0;
        *self = Self { latest, anchor: latest, from, to, velocity, teleported, ..*parent };
    }

    /// Starts a step of `step` seconds, which is `time_scale` times as long as the host's.
    #[inline]
    pub fn advance(&mut self, step: f64, time_scale: f64, Timing { early, span, lockstep }: Timing) {
        self.teleported = std::mem::take(&mut self.teleports);
        self.flipped = self.to.facing != self.latest.facing;
        self.from = Pose { facing: self.latest.facing, ..self.to };
        self.to = self.latest.back_towards(self.anchor, early / span);
        self.velocity = (self.to.position - self.from.position) / step;
        if self.teleported {
            self.from = self.to;
            self.velocity = DVec2::ZERO;
        } else if !self.has_stepped && self.latest.position != self.anchor.position {
            // The instance may have been played part-way through this step, and so have travelled for only part of it.
            self.velocity = (self.latest.position - self.anchor.position) / (span * time_scale);
        }
        self.has_stepped = true;
        if lockstep {
            self.anchor = self.latest;
        }
    }
}
