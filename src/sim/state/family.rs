//! Child effects. A child is an instance like any other, and comes after its parent in the order of play.
//!
//! One of the host's instances is a *root*. With its descendants, which follow it with no gap, it is a *family*.

use std::{ops::Range, sync::Arc};

use super::{
    effect::OwnInstances,
    instance::{Instance, Message, Status},
    track::Pose,
};
use crate::Limits;

/// The most ancestors that a child may have.
pub const DEEPEST: u8 = 8;

/// An instance's place in its family.
#[derive(Clone, Default)]
pub struct Family {
    pub order: Order,
    pub link: Option<Box<Link>>,
    /// How many children are playing; and for a root, how many descendants.
    pub children: usize,
    pub descendants: usize,
    /// How many children it has ever played.
    pub played: u64,
}

/// Instances are sorted by their root's serial number and then their own. Serial numbers rise as instances are played.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order {
    pub root: u64,
    pub own: u64,
}

/// What ties a child to its parent.
#[derive(Clone)]
pub struct Link {
    /// The parent's serial number.
    pub parent: u64,
    pub depth: u8,
    pub name: Arc<str>,
    /// The child's pose from its parent, if it is attached.
    pub attachment: Option<Pose>,
    pub duration: Option<f64>,
}

impl Family {
    pub fn of_root(serial: u64) -> Self {
        Self { order: Order { root: serial, own: serial }, ..Self::default() }
    }

    #[inline]
    pub fn is_root(&self) -> bool {
        self.link.is_none()
    }

    pub fn depth(&self) -> u8 {
        self.link.as_ref().map_or(0, |link| link.depth)
    }
}

/// The number of the instance with this serial number, which is in `member`'s family and comes no later. `instance` need
/// give only the members of that family.
fn find<'a>(instance: impl Fn(usize) -> Option<&'a Instance>, member: usize, serial: u64) -> usize {
    let order = |number| instance(number).map(|it| it.family.order);
    let wanted = order(member).map(|order| Order { own: serial, ..order });
    let (mut first, mut last) = (0, member);
    while first < last {
        let middle = first.midpoint(last);
        (first, last) = if order(middle) < wanted { (middle + 1, last) } else { (first, middle) };
    }
    first
}

pub fn parent_of(instances: &[Instance], number: usize) -> Option<usize> {
    instances[number].family.link.as_ref().map(|link| find(|at| instances.get(at), number, link.parent))
}

pub fn root_of(instances: &[Instance], number: usize) -> usize {
    let family = &instances[number].family;
    if family.is_root() { number } else { find(|at| instances.get(at), number, family.order.root) }
}

pub fn family_of(instances: &[Instance], root: usize) -> Range<usize> {
    root..root + 1 + instances[root + 1..].iter().take_while(|instance| !instance.family.is_root()).count()
}

/// The names of the children that lead to an instance, each followed by a slash.
pub fn prefix_of(instances: &[Instance], number: usize) -> String {
    let link = parent_of(instances, number).zip(instances[number].family.link.as_ref());
    link.map_or_else(String::new, |(parent, link)| format!("{}{}/", prefix_of(instances, parent), link.name))
}

/// Calls `change` on a root and all its descendants.
pub fn for_family(instances: &mut [Instance], root: usize, change: impl FnMut(&mut Instance)) {
    let family = family_of(instances, root);
    instances[family].iter_mut().for_each(change);
}

/// Shows the children that are attached under a root where the host has just put it.
pub fn carry_attached(instances: &mut [Instance], root: usize) {
    for number in family_of(instances, root).skip(1) {
        if let Some((parent, offset)) = attachment(|at| instances.get(at), number) {
            instances[number].track.latest = instances[parent].track.latest.carrying(offset);
            instances[number].moves_by_steps = instances[parent].moves_by_steps;
        }
    }
}

/// The parent that a playing instance follows, and its pose from there.
fn attachment<'a>(instance: impl Fn(usize) -> Option<&'a Instance>, number: usize) -> Option<(usize, Pose)> {
    let link = instance(number).filter(|it| it.status == Status::Playing)?.family.link.as_ref()?;
    link.attachment.map(|offset| (find(instance, number, link.parent), offset))
}

/// Makes a child follow its parent in this step, and stop with it. False if the child isn't attached.
#[inline(never)]
pub fn follow_parent(instances: &mut OwnInstances, number: usize, limits: &Limits) -> bool {
    let attachment = attachment(|at| instances.get(at), number);
    let mut must_stop = instances[number].controls.is_told_to_stop;
    if let Some((parent, offset)) = attachment {
        let Instance { track, moves_by_steps, stopped, .. } = instances[parent];
        let child = instances.get_mut(number);
        child.track.follow(&track, offset, child.timeline.step);
        child.moves_by_steps = moves_by_steps;
        must_stop |= stopped.is_some();
    }
    // A child always takes its first step, so that a burst which was asked for is seen.
    if must_stop && instances[number].steps > 0 {
        instances.get_mut(number).post(Message::Stop, 0, limits);
    }
    attachment.is_some()
}
