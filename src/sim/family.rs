//! Child effects. A child is an instance like any other, and comes after its parent in the order of play.
//!
//! One of the host's instances is a *root*. With all that are under it, which follow it with no gap, it is a *family*.

use std::{ops::Range, sync::Arc};

use glam::{DVec2, Vec2};

use super::{
    instance::{Instance, Message, Status},
    simulation::Simulation,
    step::Step,
    track::Pose,
};
use crate::{
    effect::{ChildPlay, MOST_CHILDREN, Origin},
    random,
};

const DEEPEST: u8 = 8;

/// An instance's place in its family.
#[derive(Default)]
pub struct Family {
    pub(super) order: Order,
    pub(super) link: Option<Box<Link>>,
    /// How many live directly under it; and for a root, at any depth.
    pub(super) children: usize,
    pub(super) descendants: usize,
    /// How many it has played.
    played: u64,
}

/// Instances are sorted by this. Serial numbers rise as they are played.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order {
    root: u64,
    own: u64,
}

/// What ties a child to its parent.
pub struct Link {
    parent: u64,
    depth: u8,
    pub name: Arc<str>,
    /// Where it is from its parent, if it follows that.
    attachment: Option<Pose>,
    pub duration: Option<f64>,
}

impl Family {
    pub(super) fn of_root(serial: u64) -> Self {
        Self { order: Order { root: serial, own: serial }, ..Self::default() }
    }

    #[inline]
    pub fn is_root(&self) -> bool {
        self.link.is_none()
    }

    fn depth(&self) -> u8 {
        self.link.as_ref().map_or(0, |link| link.depth)
    }
}

/// The number of the one in an instance's family that has a serial number, and comes no later.
fn find(instances: &[Instance], member: usize, serial: u64) -> usize {
    let wanted = Order { own: serial, ..instances[member].family.order };
    instances[..member].partition_point(|instance| instance.family.order < wanted)
}

pub fn parent_of(instances: &[Instance], number: usize) -> Option<usize> {
    instances[number].family.link.as_ref().map(|link| find(instances, number, link.parent))
}

pub fn root_of(instances: &[Instance], number: usize) -> usize {
    let family = &instances[number].family;
    if family.is_root() { number } else { find(instances, number, family.order.root) }
}

pub fn family_of(instances: &[Instance], root: usize) -> Range<usize> {
    root..root + 1 + instances[root + 1..].iter().take_while(|instance| !instance.family.is_root()).count()
}

/// The names of the children that lead to an instance, each followed by a slash.
pub fn prefix_of(instances: &[Instance], number: usize) -> String {
    let link = parent_of(instances, number).zip(instances[number].family.link.as_ref());
    link.map_or_else(String::new, |(parent, link)| format!("{}{}/", prefix_of(instances, parent), link.name))
}

/// Calls `change` on a root and all that are under it.
pub fn for_family(instances: &mut [Instance], root: usize, change: impl FnMut(&mut Instance)) {
    let family = family_of(instances, root);
    instances[family].iter_mut().for_each(change);
}

/// Shows the children that are attached under a root where the host has just put it.
pub fn carry_attached(instances: &mut [Instance], root: usize) {
    for number in family_of(instances, root).skip(1) {
        if let Some((parent, offset)) = attachment(instances, number) {
            instances[number].track.latest = instances[parent].track.latest.carrying(offset);
            instances[number].moves_by_steps = instances[parent].moves_by_steps;
        }
    }
}

/// The parent that a playing instance follows, and its pose from there.
fn attachment(instances: &[Instance], number: usize) -> Option<(usize, Pose)> {
    let instance = &instances[number];
    let offset = instance.family.link.as_ref()?.attachment.filter(|_| instance.status == Status::Playing)?;
    Some((parent_of(instances, number)?, offset))
}

/// Makes a child follow its parent in this step, and stop with it. False if it isn't attached.
#[inline(never)]
pub fn follow_parent(step: &mut Step, number: usize) -> bool {
    let attachment = attachment(step.instances, number);
    let (earlier, [child, ..]) = step.instances.split_at_mut(number) else { unreachable!("it is an instance") };
    let mut must_stop = child.controls.is_told_to_stop;
    if let Some((parent, offset)) = attachment {
        let parent = &earlier[parent];
        child.track.follow(&parent.track, offset, child.timeline.step);
        child.moves_by_steps = parent.moves_by_steps;
        must_stop |= parent.stopped.is_some();
    }
    // Its first step is its own whatever happens, so that a burst which was asked for is seen.
    if must_stop && child.steps > 0 {
        child.post(Message::Stop, 0, &step.world.limits);
    }
    attachment.is_some()
}

fn placed(play: &ChildPlay, parent: Pose) -> Pose {
    let at = match play.origin {
        Origin::Instance => parent.position,
        Origin::Particle { position, .. } => Vec2::from(position).into(),
    };
    let unless_given = match play.is_attached {
        true => Pose { position: DVec2::ZERO, rotation: 0.0, scale: 1.0, facing: 1.0 },
        false => Pose { position: at, ..parent },
    };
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
            // It was checked as it was asked for.
            _ = child.set(&loaded.effect, &name, value, true);
        }
        child.has_begun = true;
        child.prewarm_left = parent.prewarm_left + loaded.prewarm_steps(&child, &self.world);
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

    /// Ends all that are under a root, and then ends or halts that. None of their particles may be queued.
    pub fn retire_family(&mut self, root: usize, status: Status) {
        let family = family_of(&self.instances, root);
        let serial = self.instances[root].family.order.root;
        let loaded = &mut self.effects[self.instances[root].effect];
        let newcomers = self.newcomers.iter_mut().filter(|child| child.family.order.root == serial);
        for member in self.instances[family].iter_mut().chain(newcomers) {
            let status = if member.family.is_root() { status } else { Status::Finished };
            if member.status != Status::Finished {
                loaded.retire(member, status, &mut self.world);
                self.ended += 1;
            }
        }
    }

    /// Takes note that a child has finished. Gives its parent, if that now has no others.
    pub(super) fn disown(&mut self, number: usize) -> Option<usize> {
        let parent = parent_of(&self.instances, number)?;
        let root = root_of(&self.instances, number);
        self.instances[root].family.descendants -= 1;
        self.instances[parent].family.children -= 1;
        (self.instances[parent].family.children == 0).then_some(parent)
    }
}
