//! Starts the children that instances have asked for, and ends families.

use glam::Vec2;

use super::simulation::Simulation;
use crate::{
    effect::{ChildPlay, MOST_CHILDREN, Origin},
    random,
    sim::state::{DEEPEST, Instance, Link, Order, Pose, Status, family_of, parent_of, root_of},
};

/// Where a child starts: in the world, or if it is attached, from its parent.
fn placed(play: &ChildPlay, parent: Pose) -> Pose {
    let at = match play.origin {
        Origin::Instance => parent.position,
        Origin::Particle { position, .. } => Vec2::from(position).into(),
    };
    let unless_given = if play.is_attached { Pose::default() } else { Pose { position: at, ..parent } };
    Pose {
        position: [0, 1].map(|axis| play.position[axis].unwrap_or(unless_given.position[axis])).into(),
        rotation: play.rotation.unwrap_or(unless_given.rotation),
        scale: play.scale.unwrap_or(unless_given.scale),
        facing: unless_given.facing,
    }
}

impl Simulation {
    /// Makes the children that an instance has asked for. They wait among the newcomers.
    pub(super) fn start_children(&mut self, number: usize) {
        let outbox = &mut self.instances[number].script.outbox;
        self.dropped_children += std::mem::take(&mut outbox.lost_plays);
        if outbox.plays.is_empty() {
            return;
        }
        let mut plays = std::mem::take(&mut outbox.plays);
        let root = root_of(&self.instances, number);
        for play in plays.drain(..) {
            if self.instances[root].family.descendants == MOST_CHILDREN
                || self.instances[number].family.depth() == DEEPEST
            {
                self.dropped_children += 1;
                continue;
            }
            self.instances[root].family.descendants += 1;
            let child = self.new_child(number, play);
            self.newcomers.push(child);
        }
        self.instances[number].script.outbox.plays = plays;
    }

    fn new_child(&mut self, parent: usize, play: ChildPlay) -> Instance {
        let parent = &mut self.instances[parent];
        parent.family.children += 1;
        parent.family.played += 1;
        self.serials += 1;
        let pose = placed(&play, parent.track.to);
        let attachment = play.is_attached.then_some(pose);
        let pose = attachment.map_or(pose, |offset| parent.track.to.carrying(offset));
        let seed = random::combine(parent.seed, parent.family.played);
        let mut child = Instance::new(parent.effect, pose, seed, &self.world);
        child.id = parent.id;
        child.controls = parent.controls;
        child.is_new = parent.is_new && parent.steps == 1;
        child.is_confined = play.is_confined;
        child.family.order = Order { own: self.serials, ..parent.family.order };
        child.family.link = Some(Box::new(Link {
            parent: parent.family.order.own,
            depth: parent.family.depth() + 1,
            name: play.child.name,
            attachment,
            duration: play.duration,
        }));
        let loaded = &mut self.effects[parent.effect];
        loaded.add(&mut child, play.child.scope);
        for (name, value) in play.params {
            // The value was checked when the child was asked for.
            _ = child.set(&loaded.effect, &name, value, true);
        }
        child.has_begun = true;
        child.prewarm_left = parent.prewarm_left + child.prewarm_steps(&loaded.effect, &self.world);
        self.has_prewarming |= child.prewarm_left > 0;
        child
    }

    /// Gives the newcomers their places in the order.
    pub(super) fn admit_newcomers(&mut self) {
        self.newcomers.sort_unstable_by_key(|child| child.family.order);
        let Some(first) = self.newcomers.first() else { return };
        let kept = self.instances.partition_point(|instance| instance.family.order < first.family.order);
        self.is_reordered |= kept < self.instances.len();
        self.displaced.extend(self.instances.drain(kept..));
        let mut newcomers = self.newcomers.drain(..).peekable();
        for instance in self.displaced.drain(..) {
            let earlier = std::iter::from_fn(|| newcomers.next_if(|child| child.family.order < instance.family.order));
            self.instances.extend(earlier);
            self.instances.push(instance);
        }
        self.instances.extend(newcomers);
    }

    /// Ends a root's descendants, and ends or halts the root. None of their particles may be queued.
    pub fn retire_family(&mut self, root: usize, status: Status) {
        let family = family_of(&self.instances, root);
        let serial = self.instances[root].family.order.root;
        let loaded = &mut self.effects[self.instances[root].effect];
        let newcomers = self.newcomers.iter_mut().filter(|child| child.family.order.root == serial);
        for member in self.instances[family].iter_mut().chain(newcomers) {
            let status = if member.family.is_root() { status } else { Status::Finished };
            if member.status != Status::Finished {
                loaded.retire(member, status, &mut self.budget);
                self.ended += 1;
            }
        }
    }

    /// Finishes an instance that has no children. Gives its parent, if that now has no children either.
    pub(in crate::sim) fn finish(&mut self, number: usize) -> Option<usize> {
        let instance = &mut self.instances[number];
        self.effects[instance.effect].retire(instance, Status::Finished, &mut self.budget);
        self.ended += 1;
        let parent = parent_of(&self.instances, number)?;
        let root = root_of(&self.instances, number);
        self.instances[root].family.descendants -= 1;
        self.instances[parent].family.children -= 1;
        (self.instances[parent].family.children == 0).then_some(parent)
    }
}
